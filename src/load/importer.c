#include "load/importer.h"

#include "base/importer_protocol.h"
#include "os/clock.h"
#include "os/process.h"

#include <stdio.h>

// Assimp's slowest formats are read at several megabytes a second.
const importer assimp_importer = {"assimp",         "libassimp-dev",
                                  .seconds = 5,     .seconds_per_megabyte = 2,
                                  .megabytes = 256, .memory_ratio = 64};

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
    process process;
    double max_seconds, max_bytes; // Of processor time and of memory.
    double waited_seconds;
    uint64_t sent_size; // Of all files.
    char missing[256];  // The name of the last file that was not found, or empty.
    bool has_died;      // The importer has gone without a last message, and no error is set yet.
} conversation;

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
        if (talk->has_died || (count == 0 && !reader_progress(talk->reader, 0)))
            return false;
        // Time that the whole job spends suspended does not count.
        talk->waited_seconds += fmin(clock_seconds() - start, WAIT_MILLISECONDS / 1000.0);
        if (talk->waited_seconds > PATIENCE * talk->max_seconds)
            return fail_as_too_slow(talk);
        done += (size_t)count;
    }
    return true;
}

static bool send_source(conversation *talk, const source *source)
{
    talk->sent_size += source->size;
    if (!transfer(talk, true, &(message_header){MESSAGE_FILE, source->size},
                  sizeof(message_header)))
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

static bool send_file(conversation *talk, const char *name)
{
    reader *reader = talk->reader;
    if (strcmp(name, path_file_name(reader->source.path)) == 0)
        return send_source(talk, &reader->source);
    char path[PATH_SIZE];
    source source;
    if (!finder_find(reader->finder, FIND_DATA, name, reader->source.path, path) ||
        !source_open(&source, path, reader->options, NULL)) {
        snprintf(talk->missing, sizeof talk->missing, "%.200s", name);
        return transfer(talk, true, &(message_header){MESSAGE_MISSING, 0}, sizeof(message_header));
    }
    const bool is_sent = reader_add_source_path(reader, path) && send_source(talk, &source);
    source_close(&source);
    return is_sent;
}

static bool receive_scene(conversation *talk, uint64_t size, byte_span *glb)
{
    if (size > SCENE_ALLOWANCE + SCENE_MAX_RATIO * talk->sent_size)
        return reader_fail(talk->reader, TUMBLE_ERROR_LIMIT,
                           "expands past the limit of %d MiB and %d times its own size",
                           SCENE_ALLOWANCE >> 20, SCENE_MAX_RATIO);
    uint8_t *bytes = memory_allocate((size_t)size, 1);
    if (!bytes)
        return reader_out_of_memory(talk->reader);
    if (!transfer(talk, false, bytes, (size_t)size)) {
        free(bytes);
        return false;
    }
    *glb = (byte_span){bytes, (size_t)size};
    return true;
}

// Serves the importer's requests until it sends its last message.
static bool converse(conversation *talk, byte_span *glb)
{
    reader *reader = talk->reader;
    for (message_header header; transfer(talk, false, &header, sizeof header);) {
        if (header.kind == MESSAGE_SCENE)
            return receive_scene(talk, header.size, glb);
        if (header.kind == MESSAGE_OUT_OF_MEMORY)
            return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                               "was not read within the importer's %.0f MB; it may be damaged",
                               talk->max_bytes / 1e6);
        char text[PATH_SIZE] = "";
        talk->has_died = header.size >= sizeof text ||
                         (header.kind != MESSAGE_OPEN && header.kind != MESSAGE_FAILURE);
        if (talk->has_died || !transfer(talk, false, text, (size_t)header.size))
            return false;
        if (header.kind == MESSAGE_FAILURE && *talk->missing)
            return reader_fail(reader, TUMBLE_ERROR_FORMAT, "%.300s; '%s' %s", text, talk->missing,
                               finder_not_found(reader->finder));
        if (header.kind == MESSAGE_FAILURE)
            return reader_fail(reader, TUMBLE_ERROR_FORMAT, "%.600s", text);
        if (!send_file(talk, text))
            return false;
    }
    return false;
}

bool importer_run(reader *reader, const importer *importer, byte_span *glb)
{
    char name[64], path[PATH_SIZE];
    snprintf(name, sizeof name, "tumble-import-%s", importer->name);
    if (!process_find_helper(name, path))
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "needs the program %s, which was not found; install %s and build tumble "
                           "again (-D%s=enabled), or set TUMBLE_IMPORTERS to the program's folder",
                           name, importer->package, importer->name);
    const double size = (double)reader->source.size;
    conversation talk = {
        .reader = reader,
        .max_seconds = round(importer->seconds + importer->seconds_per_megabyte * size / 1e6),
        .max_bytes = importer->megabytes * 1e6 + importer->memory_ratio * size,
    };
    char seconds[32], bytes[32];
    snprintf(seconds, sizeof seconds, "%.0f", talk.max_seconds);
    snprintf(bytes, sizeof bytes, "%.0f", talk.max_bytes);
    const char *arguments[] = {path, path_file_name(reader->source.path), seconds, bytes, NULL};
    const int cause = process_start(&talk.process, arguments);
    if (cause != 0)
        return reader_fail(reader, TUMBLE_ERROR_FILE,
                           "needs %.300s, which could not be started: %s", path, strerror(cause));
    const bool is_converted = converse(&talk, glb);
    if (process_end(&talk.process) && talk.has_died)
        return fail_as_too_slow(&talk);
    if (talk.has_died)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "crashes %s; it may be damaged", name);
    return is_converted;
}
