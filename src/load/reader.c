// What a reader reports: errors, warnings, progress, and what it has read or ignored.
#include "load/reader.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

enum { MESSAGE_SIZE = sizeof((tumble_error *)0)->message };

// The geometry's share of one file's progress. The textures have the rest.
#define GEOMETRY_SHARE 0.75

reader reader_helper(const reader *reader, arena *arena, mesh *mesh, tumble_error *error)
{
    return (struct reader){.options = reader->options,
                           .source = reader->source,
                           .arena = arena,
                           .scene = reader->scene,
                           .mesh = mesh,
                           .error = error,
                           .chunk_size = reader->chunk_size,
                           .is_helper = true};
}

typedef struct range_reading {
    const source *source;
    uint64_t offset;
    char *bytes;
    atomic_bool has_failed;
} range_reading;

static void read_piece(void *context, job_range range)
{
    range_reading *reading = context;
    if (!source_read(reading->source, reading->offset + range.begin, reading->bytes + range.begin,
                     range.end - range.begin))
        reading->has_failed = true;
}

bool reader_read_range(reader *reader, const source *source, uint64_t offset, void *bytes,
                       size_t size)
{
    enum { PIECE_SIZE = 4 << 20 };
    range_reading reading = {source, offset, bytes, false};
    pool_run_ranges(reader->pool, size, PIECE_SIZE, read_piece, &reading);
    return !reading.has_failed || source_fail(source, reader->error);
}

char *reader_read_whole(reader *reader, bool is_text, size_t *size)
{
    tumble_error cause;
    char *bytes = source_read_whole(&reader->source, is_text, size, &cause);
    if (!bytes)
        reader_fail(reader, cause.status, "%s", cause.message);
    return bytes ? arena_keep(reader->arena, bytes) : NULL;
}

// If the table fills, its last entry counts all further kinds.
static warning_kind *find_kind(reader *reader, const char *format)
{
    warning_kind *kind = reader->warning_kinds;
    while (kind->format && kind->format != format &&
           kind < &reader->warning_kinds[WARNING_KIND_COUNT - 1])
        kind++;
    kind->format = format;
    return kind;
}

void reader_warn(reader *reader, tumble_warning_code code, const char *path, uint64_t line,
                 const char *format, ...)
{
    warning_kind *kind = find_kind(reader, format);
    reader->lost_warning |= reader->is_helper;
    if (reader->is_helper || ++kind->count > WARNINGS_SHOWN)
        return;
    char what[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);

    tumble_error warning;
    if (line)
        error_set(&warning, TUMBLE_OK, "%s:%" PRIu64 ": %s", path, line, what);
    else
        error_set(&warning, TUMBLE_OK, "%s: %s", path, what);
    metadata *metadata = &reader->scene->metadata;
    kind->last_shown = metadata->warnings.count;
    if (!metadata_add_warning(metadata, code, warning.message) ||
        (code == TUMBLE_WARNING_UNSUPPORTED && !reader_ignore(reader, what)))
        reader->arena->has_failed = true;
}

bool reader_finish_warnings(reader *reader)
{
    if (reader->arena->has_failed)
        return false;
    for (size_t i = 0; i < WARNING_KIND_COUNT; i++) {
        const warning_kind *kind = &reader->warning_kinds[i];
        if (kind->count <= WARNINGS_SHOWN)
            continue;
        char **last = &reader->scene->metadata.warnings.items[kind->last_shown];
        const size_t size = strlen(*last) + 64;
        char *counted = malloc(size);
        if (!counted)
            return reader_out_of_memory(reader);
        snprintf(counted, size, "%s (and %" PRIu64 " more like it)", *last,
                 kind->count - WARNINGS_SHOWN);
        free(*last);
        *last = counted;
    }
    return true;
}

bool reader_fail(reader *reader, tumble_status status, const char *format, ...)
{
    char what[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    return error_set(reader->error, status, "%s: %s", reader->source.path, what);
}

bool reader_out_of_memory(reader *reader)
{
    return reader_fail(reader, TUMBLE_ERROR_MEMORY, "out of memory");
}

bool reader_forgive(reader *reader, const char *consequence)
{
    tumble_error *error = reader->error;
    if (error->status != TUMBLE_ERROR_FORMAT)
        return false;
    // The warning will start with the path, as the message does.
    const size_t skipped = strnlen(error->message, strlen(reader->source.path) + 2);
    READER_WARN(reader, TUMBLE_WARNING_UNREADABLE_FILE, "%.600s; %s", error->message + skipped,
                consequence);
    *error = (tumble_error){0};
    return true;
}

bool reader_check_count(reader *reader, uint64_t count, const char *things)
{
    return count <= LOAD_MAX_ELEMENTS ||
           reader_fail(reader, TUMBLE_ERROR_LIMIT, "%" PRIu64 " %s are past the limit of %d", count,
                       things, LOAD_MAX_ELEMENTS);
}

static bool report_progress(reader *reader, double fraction)
{
    const tumble_load_options *options = reader->options;
    const double overall = reader->progress_start + fraction * reader->progress_span;
    return !reader->arena->has_failed &&
           (!options->progress || options->progress(options->progress_context, overall) ||
            reader_fail(reader, TUMBLE_ERROR_CANCELLED, "loading was cancelled"));
}

bool reader_progress(reader *reader, double fraction)
{
    return report_progress(reader, GEOMETRY_SHARE * fraction);
}

void reader_restart_progress(reader *reader, double fraction)
{
    reader->progress_start += GEOMETRY_SHARE * fraction * reader->progress_span;
    reader->progress_span *= 1 - GEOMETRY_SHARE * fraction;
}

bool reader_texture_progress(reader *reader, double fraction)
{
    return report_progress(reader, GEOMETRY_SHARE + (1 - GEOMETRY_SHARE) * fraction);
}

bool reader_add_source_path(reader *reader, const char *path)
{
    return string_list_add(&reader->scene->metadata.source_paths, path, strlen(path)) ||
           reader_out_of_memory(reader);
}

bool reader_ignore(reader *reader, const char *what)
{
    enum { MAX_IGNORED = 100 };
    string_list *ignored = &reader->scene->metadata.ignored;
    for (size_t i = 0; i < ignored->count; i++)
        if (strcmp(ignored->items[i], what) == 0)
            return true;
    return ignored->count == MAX_IGNORED || string_list_add(ignored, what, strlen(what)) ||
           reader_out_of_memory(reader);
}
