#include "load/reader.h"

#include "base/error.h"
#include "os/memory.h"
#include "os/path.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_SIZE = sizeof((tumble_error *)0)->message };

// Of one file's progress; its textures are the rest.
#define GEOMETRY_SHARE 0.75

static const char *find_fault(const tumble_load_options *options)
{
    const uint64_t for_textures =
        options->flags & ~(uint64_t)(TUMBLE_LOAD_FACES_ONLY | TUMBLE_LOAD_NORMALIZE);
    if (for_textures != 0 && for_textures != TUMBLE_LOAD_SKIP_TEXTURES &&
        for_textures != TUMBLE_LOAD_DECODE_TEXTURES)
        return "their flags are unknown, or contradict each other";
    for (size_t i = 0; i < options->memory_file_count; i++) {
        const tumble_memory_file *files = options->memory_files;
        if (!files || !files[i].name || (!files[i].bytes && files[i].size > 0))
            return "a memory file, its name or its bytes are NULL";
    }
    if (options->confine && file_kind(options->confine) == ENTRY_MISSING)
        return "the folder to confine the model to does not exist";
    return NULL;
}

const tumble_load_options *reader_check_options(const tumble_load_options *options,
                                                tumble_error *error)
{
    static const tumble_load_options defaults = {0};
    if (!options)
        return &defaults;
    const char *fault = find_fault(options);
    if (fault)
        error_set(error, TUMBLE_ERROR_ARGUMENT, "the load options cannot be used: %s", fault);
    return fault ? NULL : options;
}

// Should the table fill, its last entry counts all further kinds.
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
    if (++kind->count > WARNINGS_SHOWN)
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
        reader->lost_warning = true;
}

bool reader_finish_warnings(reader *reader)
{
    if (reader->lost_warning)
        return reader_out_of_memory(reader);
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
    reader_warn(reader, TUMBLE_WARNING_UNREADABLE_FILE, reader->source.path, 0, "%.600s; %s",
                error->message + skipped, consequence);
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
    return !options->progress || options->progress(options->progress_context, overall) ||
           reader_fail(reader, TUMBLE_ERROR_CANCELLED, "loading was cancelled");
}

bool reader_progress(reader *reader, double fraction)
{
    return report_progress(reader, GEOMETRY_SHARE * fraction);
}

bool reader_texture_progress(reader *reader, double fraction)
{
    return report_progress(reader, GEOMETRY_SHARE + (1 - GEOMETRY_SHARE) * fraction);
}

bool reader_add_group(reader *reader, const char *name, size_t length, const char *object,
                      size_t object_length)
{
    metadata *metadata = &reader->scene->metadata;
    return (string_list_add(&metadata->part_names, name, length) &&
            string_list_add(&metadata->part_objects, object, object_length)) ||
           reader_out_of_memory(reader);
}

bool reader_add_part(reader *reader, const char *name, size_t length)
{
    return reader_add_group(reader, name, length, name, length);
}

bool reader_add_default_part(reader *reader)
{
    const char *name = path_file_name(reader->source.path);
    return reader_add_part(reader, name, (size_t)(path_extension(name) - name));
}

bool reader_add_material(reader *reader, const char *name, size_t length, material material)
{
    metadata *metadata = &reader->scene->metadata;
    const size_t count = metadata->material_names.count;
    struct material *materials =
        memory_grow(metadata->materials, &reader->material_capacity, count + 1, sizeof material);
    if (!materials)
        return reader_out_of_memory(reader);
    metadata->materials = materials;
    materials[count] = material;
    return string_list_add(&metadata->material_names, name, length) || reader_out_of_memory(reader);
}

bool reader_add_default_material(reader *reader)
{
    return reader_add_material(reader, DEFAULT_MATERIAL_NAME, strlen(DEFAULT_MATERIAL_NAME),
                               material_colorless());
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
