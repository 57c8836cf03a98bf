// Assimp reads through our sources, so that it sees memory files and never opens a pipe.
#include "load/assimp.h"

#include "base/memory.h"
#include "load/assimp_scene.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <pthread.h>
#include <string.h>

typedef struct open_file {
    struct aiFile file; // First, so that its address is this one's.
    source source;
    size_t offset;
} open_file;

static size_t read_file(struct aiFile *file, char *bytes, size_t size, size_t count)
{
    open_file *open = (open_file *)file;
    const size_t held = size ? (size_t)(open->source.size - open->offset) / size : 0;
    count = count < held ? count : held;
    if (count == 0 || !source_read(&open->source, open->offset, bytes, count * size))
        return 0;
    open->offset += count * size;
    return count;
}

static size_t tell_offset(struct aiFile *file)
{
    return ((open_file *)file)->offset;
}

static size_t tell_size(struct aiFile *file)
{
    return (size_t)((open_file *)file)->source.size;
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

static void close_file(struct aiFileIO *files, struct aiFile *file)
{
    (void)files;
    source_close(&((open_file *)file)->source);
    free(file);
}

// A glTF's buffers, so that a change to one reloads the model.
static bool note_path(reader *reader, const char *path)
{
    const string_list *paths = &reader->scene->catalog.source_paths;
    return strcmp(path, reader->source.path) == 0 ||
           (paths->count && strcmp(path, paths->items[paths->count - 1]) == 0) ||
           reader_add_source_path(reader, path);
}

static struct aiFile *open_path(struct aiFileIO *files, const char *path, const char *mode)
{
    (void)mode;
    reader *reader = (struct reader *)files->UserData;
    open_file *open = memory_zeroed(1, sizeof *open);
    if (!open || !source_open(&open->source, path, reader->options, NULL)) {
        free(open);
        return NULL;
    }
    open->file = (struct aiFile){
        .ReadProc = read_file,
        .TellProc = tell_offset,
        .FileSizeProc = tell_size,
        .SeekProc = seek_file,
    };
    if (note_path(reader, path))
        return &open->file;
    close_file(files, &open->file);
    return NULL;
}

static const struct aiScene *import(reader *reader)
{
    struct aiPropertyStore *properties = aiCreatePropertyStore();
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, 0);
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, 1);
    struct aiFileIO files = {open_path, close_file, (aiUserData)reader};

    // Assimp's C interface keeps its last error in a global string, which this guards.
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    const struct aiScene *imported =
        aiImportFileExWithProperties(reader->source.path, 0, &files, properties);
    if (!imported && strcmp(aiGetErrorString(), "std::bad_alloc") == 0)
        reader_out_of_memory(reader);
    else if (!imported)
        reader_fail(reader, TUMBLE_ERROR_FORMAT, "Assimp cannot read it: %s", aiGetErrorString());
    pthread_mutex_unlock(&mutex);
    aiReleasePropertyStore(properties);
    return imported;
}

bool assimp_read(reader *reader)
{
    const struct aiScene *imported = import(reader);
    if (!imported)
        return false;
    assimp_material *materials = memory_zeroed(imported->mNumMaterials, sizeof *materials);
    const bool is_read = (materials || reader_out_of_memory(reader)) &&
                         reader_progress(reader, 0.5) &&
                         assimp_add_materials(reader, imported, materials) &&
                         assimp_add_geometry(reader, imported, materials);
    free(materials);
    aiReleaseImport(imported);
    return is_read;
}
