#include "cli/streams.h"

#include "base/error.h"
#include "base/list.h"
#include "os/file.h"

#include <errno.h>
#include <stdio.h>

enum { CHUNK_SIZE = 1 << 20, MAX_GIGABYTES = 2 };

static LIST_OF(tumble_memory_file) streams;

static bool read_to_end(tumble_memory_file *file, FILE *stream, tumble_error *error)
{
    LIST_OF(char) bytes = {0};
    bool is_read = true;
    while (is_read && !feof(stream)) {
        is_read = LIST_RESERVE(bytes, CHUNK_SIZE) || error_out_of_memory(error);
        if (is_read)
            bytes.count += fread(bytes.items + bytes.count, 1, CHUNK_SIZE, stream);
        if (ferror(stream))
            is_read = error_set(error, TUMBLE_ERROR_FILE, "%s: could not be read: %s", file->name,
                                strerror(errno));
        else if (bytes.count >> 30 >= MAX_GIGABYTES)
            is_read = error_set(error, TUMBLE_ERROR_LIMIT,
                                "%s: is past a pipe's limit of %d GiB; save it as a file",
                                file->name, MAX_GIGABYTES);
    }
    file->size = bytes.count;
    file->bytes = bytes.items;
    return is_read;
}

static bool read_if_stream(const char *path, tumble_error *error)
{
    const bool is_standard = strcmp(path, "-") == 0;
    const file_state state = file_state_of(path);
    if (!is_standard && (state.kind != ENTRY_SPECIAL || state.is_device))
        return true;
    for (size_t i = 0; i < streams.count; i++)
        if (strcmp(streams.items[i].name, path) == 0)
            return true;
    if (is_standard && stream_is_terminal(stdin))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "- reads a model from standard input, which is the terminal");
    if (!LIST_ADD(streams, (tumble_memory_file){.name = path}))
        return error_out_of_memory(error);
    FILE *stream = is_standard ? stdin : fopen(path, "rb");
    if (!stream)
        return error_set(error, TUMBLE_ERROR_FILE, "%s: could not be opened: %s", path,
                         strerror(errno));
    const bool is_read = read_to_end(&streams.items[streams.count - 1], stream, error);
    if (!is_standard)
        fclose(stream);
    return is_read;
}

bool streams_read(arguments *arguments, tumble_error *error)
{
    if (arguments->job == JOB_HELP || arguments->job == JOB_VERSION)
        return true;
    for (size_t i = 0; i < arguments->files.count; i++)
        if (!read_if_stream(arguments->files.items[i], error))
            return false;
    if (arguments->reference_path && !read_if_stream(arguments->reference_path, error))
        return false;
    arguments->streams = streams.items;
    arguments->stream_count = streams.count;
    return true;
}
