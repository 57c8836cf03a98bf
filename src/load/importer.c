#include "load/importer.h"

#include "base/importer_protocol.h"
#include "os/clock.h"
#include "os/process.h"

#include <stdio.h>

// Assimp's slowest formats are read at several megabytes a second.
const importer assimp_importer = {"assimp",         "libassimp-dev",
                                  .seconds = 5,     .seconds_per_megabyte = 2,
                                  .megabytes = 256, .memory_ratio = 64};

// OCCT usually reads 2 MB a second, but a small file of free-form surfaces may take long to mesh.
const importer step_importer = {"step",
                                "libocct-data-exchange-dev",
                                .seconds = 30,
                                .seconds_per_megabyte = 20,
                                .megabytes = 1024,
                                .memory_ratio = 100,
                                .megabytes_per_thread = 32,
                                .default_quality = 2e-4};

// A crate file is compressed, and may hold many frames.
const importer usd_importer = {"usd",
                               "OpenUSD",
                               .seconds = 20,
                               .seconds_per_megabyte = 4,
                               .megabytes = 1024,
                               .memory_ratio = 100,
                               .megabytes_per_thread = 32};

// A megabyte is usually 200,000 points, and is decoded in a twentieth of a second.
const importer laz_importer = {"laz",
                               "LASzip",
                               .seconds = 5,
                               .seconds_per_megabyte = 4,
                               .megabytes = 256,
                               .memory_ratio = 2,
                               .megabytes_per_thread = 64};

enum {
    WAIT_MILLISECONDS = 100, // The longest that a cancellation goes unnoticed.
    // An importer that is starved or blocked uses no processor time. It is given up after this many
    // times its limit.
    PATIENCE = 10,
    // The scene may have this many bytes, plus the ratio times the bytes that the importer was
    // sent.
    SCENE_ALLOWANCE = 32 << 20,
    SCENE_MAX_RATIO = 200,
};

typedef struct conversation {
    reader *reader;
    const importer *importer;
    process process;
    double effort;                 // At least 1. It multiplies every limit.
    double max_seconds, max_bytes; // Of processor time and of memory.
    double waited_seconds;
    double progress;    // From 0 to 1.
    uint64_t sent_size; // Of all files.
    key_table paths;    // Of the files that were found, and so may be opened.
    char clue[768];     // For a failure: the last missing file, or the first warning, or empty.
    bool has_died;      // The importer has gone without a last message, and no error is set yet.
    // One of these two is NULL.
    bool (*read_scene)(reader *, byte_span);
    point_taker *take_points;
    void *context;
    ARENA_LIST(uint8_t) records;
} conversation;

// ---- The socket

static bool fail_as_too_slow(const conversation *talk)
{
    return reader_fail(talk->reader, TUMBLE_ERROR_LIMIT,
                       "was not read within the importer's %.0f seconds; it may be damaged",
                       talk->max_seconds);
}

// Sends or receives exactly `size` bytes, while the caller does not cancel.
static bool transfer(conversation *talk, bool sends, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        char *rest = (char *)bytes + done;
        const double start = clock_seconds();
        const int64_t count =
            sends ? process_send(&talk->process, rest, size - done, WAIT_MILLISECONDS)
                  : process_receive(&talk->process, rest, size - done, WAIT_MILLISECONDS);
        talk->has_died = count < 0;
        if (talk->has_died || (count == 0 && !reader_progress(talk->reader, talk->progress)))
            return false;
        // Time that the whole job spends suspended does not count.
        talk->waited_seconds += fmin(clock_seconds() - start, WAIT_MILLISECONDS / 1000.0);
        if (talk->waited_seconds > PATIENCE * talk->max_seconds)
            return fail_as_too_slow(talk);
        done += (size_t)count;
    }
    return true;
}

// ---- Files

static void raise_limits(conversation *talk, uint64_t file_size)
{
    const importer *importer = talk->importer;
    talk->sent_size += file_size;
    const double megabytes = (double)talk->sent_size / 1e6;
    talk->max_seconds =
        round(talk->effort * (importer->seconds + importer->seconds_per_megabyte * megabytes));
    talk->max_bytes =
        1e6 * (talk->effort * (importer->megabytes + importer->memory_ratio * megabytes) +
               importer->megabytes_per_thread * pool_worker_count(talk->reader->pool));
}

static bool answer(conversation *talk, bool is_found, uint64_t size)
{
    answer_header header = {is_found, size, (uint64_t)talk->max_seconds, (uint64_t)talk->max_bytes};
    return transfer(talk, true, &header, sizeof header);
}

static bool send_path(conversation *talk, const char *name, const char *named_in)
{
    char path[PATH_SIZE];
    if (!finder_find(talk->reader->finder, FIND_DATA, name, named_in, path)) {
        snprintf(talk->clue, sizeof talk->clue, "; '%.200s' %.500s", name,
                 finder_not_found(talk->reader->finder));
        return answer(talk, false, 0);
    }
    if (key_table_add(talk->reader->arena, &talk->paths, text_key(0, path), 0) == NO_VALUE)
        return false;
    return answer(talk, true, strlen(path)) && transfer(talk, true, path, strlen(path));
}

static bool send_source(conversation *talk, const source *source)
{
    raise_limits(talk, source->size);
    if (!answer(talk, true, source->size))
        return false;
    char block[32 << 10];
    for (uint64_t offset = 0; offset < source->size; offset += sizeof block) {
        const size_t size = (size_t)MIN(source->size - offset, sizeof block);
        if (!source_read(source, offset, block, size))
            return source_fail(source, talk->reader->error);
        if (!transfer(talk, true, block, size))
            return false;
    }
    return true;
}

static bool send_file(conversation *talk, const char *path)
{
    reader *reader = talk->reader;
    if (strcmp(path, reader->source.path) == 0)
        return send_source(talk, &reader->source);
    SCOPED(source_close) source source = {0};
    if (key_table_find(&talk->paths, text_key(0, path)) == NO_VALUE ||
        !source_open(&source, path, reader->options, NULL))
        return answer(talk, false, 0);
    return reader_add_source_path(reader, path) && send_source(talk, &source);
}

// ---- Messages

static bool receive_scene(conversation *talk, uint64_t size)
{
    if ((double)size > talk->effort * (double)(SCENE_ALLOWANCE + SCENE_MAX_RATIO * talk->sent_size))
        return reader_fail(talk->reader, TUMBLE_ERROR_LIMIT,
                           "expands past the limit of %d MiB and %d times its own size",
                           SCENE_ALLOWANCE >> 20, SCENE_MAX_RATIO);
    uint8_t *bytes = arena_allocate(talk->reader->arena, (size_t)size, 1);
    if (!bytes || !transfer(talk, false, bytes, (size_t)size))
        return false;
    // Meanwhile the system takes the importer's process apart, which takes milliseconds.
    reader_restart_progress(talk->reader, talk->progress);
    return talk->read_scene(talk->reader, (byte_span){bytes, (size_t)size});
}

static bool receive_points(conversation *talk, uint64_t size)
{
    talk->has_died = !talk->take_points || size > MESSAGE_MAX_POINTS * sizeof(point_record);
    return !talk->has_died && ARENA_RESERVE(talk->reader->arena, talk->records, size) &&
           transfer(talk, false, talk->records.items, (size_t)size) &&
           talk->take_points(talk->context, (byte_span){talk->records.items, (size_t)size});
}

// Acts on a message whose content is text, or nothing. Returns whether more messages may follow.
static bool receive_text(conversation *talk, message_header header)
{
    reader *reader = talk->reader;
    char text[2 * PATH_SIZE] = "";
    talk->has_died = header.size >= sizeof text - 1;
    if (talk->has_died || !transfer(talk, false, text, (size_t)header.size))
        return false;
    switch (header.kind) {
    case MESSAGE_FIND:
        return send_path(talk, text, text + strlen(text) + 1);
    case MESSAGE_OPEN:
        return send_file(talk, text);
    case MESSAGE_PROGRESS:
        talk->progress = CLAMP((double)header.detail / PROGRESS_DONE, talk->progress, 1);
        return reader_progress(reader, talk->progress);
    case MESSAGE_WARNING:
        if (!*talk->clue)
            snprintf(talk->clue, sizeof talk->clue, "; it %.600s", text);
        READER_WARN(reader, MIN(header.detail, TUMBLE_WARNING_CONVERTED), "%.600s", text);
        return true;
    case MESSAGE_LACK:
        READER_WARN(reader, TUMBLE_WARNING_MISSING_FILE, "'%.200s' %s; it is left out", text,
                    finder_not_found(reader->finder));
        return true;
    case MESSAGE_FAILURE:
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "%.600s%s", text, talk->clue);
    case MESSAGE_OUT_OF_MEMORY:
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "was not read within the importer's %.0f MB; it may be damaged",
                           talk->max_bytes / 1e6);
    default:
        talk->has_died = true;
        return false;
    }
}

// Serves the importer's requests until it sends its last message.
static bool converse(conversation *talk)
{
    for (message_header header; transfer(talk, false, &header, sizeof header);) {
        if (header.kind == MESSAGE_SCENE)
            return !talk->read_scene || receive_scene(talk, header.size);
        if (!(header.kind == MESSAGE_POINTS ? receive_points(talk, header.size)
                                            : receive_text(talk, header)))
            return false;
    }
    return false;
}

// ---- The program

static bool run(conversation *talk)
{
    reader *reader = talk->reader;
    const importer *importer = talk->importer;
    char name[64], path[PATH_SIZE];
    snprintf(name, sizeof name, "tumble-import-%s", importer->name);
    if (!process_find_helper(name, path))
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "needs the program %s, which was not found; './dev add %s' in tumble's "
                           "source installs %s and builds it (-D%s=enabled), or set "
                           "TUMBLE_IMPORTERS to the program's folder",
                           name, importer->name, importer->package, importer->name);
    const double asked = reader->options->quality;
    const double wanted = asked > 0 ? CLAMP(asked, 1e-6, 0.1) : importer->default_quality;
    talk->effort = wanted < importer->default_quality ? importer->default_quality / wanted : 1;
    raise_limits(talk, 0);
    char threads[32], quality[32], flags[32];
    snprintf(flags, sizeof flags, "%u", (unsigned)reader->options->flags);
    snprintf(threads, sizeof threads, "%u", pool_worker_count(reader->pool));
    // The caller's locale may have a decimal comma, so the number is written without a point.
    snprintf(quality, sizeof quality, "%.0fe-12", 1e12 * wanted);
    const char *arguments[] = {path, reader->source.path, threads, quality, flags, NULL};
    const int cause = process_start(&talk->process, arguments);
    if (cause != 0)
        return reader_fail(reader, TUMBLE_ERROR_FILE,
                           "needs %.300s, which could not be started: %s", path, strerror(cause));
    const bool is_converted = converse(talk);
    if (process_end(&talk->process) && talk->has_died)
        return fail_as_too_slow(talk);
    // An importer asks for the model before it does anything else.
    if (talk->has_died && talk->sent_size == 0)
        return reader_fail(reader, TUMBLE_ERROR_FILE,
                           "needs %.300s, which does not start; './dev add %s' builds it again",
                           path, importer->name);
    if (talk->has_died)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "crashes %s%s", name,
                           *talk->clue ? talk->clue : "; it may be damaged");
    return is_converted;
}

bool importer_run(reader *reader, const importer *importer,
                  bool (*read)(struct reader *, byte_span))
{
    return run(&(conversation){reader, importer, .read_scene = read});
}

bool importer_read_points(reader *reader, const importer *importer, point_taker *take,
                          void *context)
{
    return run(&(conversation){reader, importer, .take_points = take, .context = context});
}
