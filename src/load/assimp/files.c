#include "load/assimp/files.h"

#include "os/memory.h"
#include "os/path.h"

#include <SDL_stdinc.h>
#include <string.h>

typedef struct open_file {
    struct aiFile file; // First, so that its address is this one's.
    source source;
    size_t offset;
    char path[PATH_SIZE];
} open_file;

static size_t tell_offset(struct aiFile *file)
{
    return ((open_file *)file)->offset;
}

static size_t tell_size(struct aiFile *file)
{
    return (size_t)((open_file *)file)->source.size;
}

static size_t read_file(struct aiFile *file, char *bytes, size_t size, size_t count)
{
    open_file *open = (open_file *)file;
    const size_t held = size ? (tell_size(file) - open->offset) / size : 0;
    count = count < held ? count : held;
    if (!source_read(&open->source, open->offset, bytes, count * size))
        return 0;
    open->offset += count * size;
    return count;
}

// A step back arrives as a huge offset, which wraps around.
static enum aiReturn seek_file(struct aiFile *file, size_t offset, enum aiOrigin origin)
{
    if (origin != aiOrigin_SET)
        offset += origin == aiOrigin_CUR ? tell_offset(file) : tell_size(file);
    if (offset > tell_size(file))
        return aiReturn_FAILURE;
    ((open_file *)file)->offset = offset;
    return aiReturn_SUCCESS;
}

static void close_file(struct aiFileIO *interface, struct aiFile *file)
{
    (void)interface;
    source_close(&((open_file *)file)->source);
    free(file);
}

// Notes a file that the model names, so that a change to it reloads the model.
static bool note_path(reader *reader, const char *path)
{
    const string_list *paths = &reader->scene->metadata.source_paths;
    return strcmp(path, reader->source.path) == 0 ||
           (paths->count && strcmp(path, paths->items[paths->count - 1]) == 0) ||
           reader_add_source_path(reader, path);
}

// Assimp has put the model's folder before the name, and has decoded nothing.
static bool open_source(const reader *reader, open_file *open, const char *path)
{
    const char *model = reader->source.path;
    if (strcmp(path, model) == 0)
        return source_open(&open->source, model, reader->options, NULL);
    const size_t folder_length = (size_t)path_folder_length(model);
    path += strncmp(path, model, folder_length) == 0 ? folder_length : 0;
    return finder_find(reader->finder, FIND_DATA, path, model, open->path) &&
           source_open(&open->source, open->path, reader->options, NULL);
}

static struct aiFile *open_path(struct aiFileIO *interface, const char *path, const char *mode)
{
    (void)mode;
    reader *reader = (struct reader *)interface->UserData;
    open_file *open = memory_zeroed(1, sizeof *open);
    if (!open || !open_source(reader, open, path)) {
        free(open);
        return NULL;
    }
    open->file = (struct aiFile){
        .ReadProc = read_file,
        .TellProc = tell_offset,
        .FileSizeProc = tell_size,
        .SeekProc = seek_file,
    };
    if (note_path(reader, open->source.path))
        return &open->file;
    close_file(interface, &open->file);
    return NULL;
}

struct aiFileIO assimp_files_interface(reader *reader)
{
    return (struct aiFileIO){open_path, close_file, (aiUserData)reader};
}
