#include "load/assimp/assimp.h"

#include "load/assimp/files.h"
#include "load/assimp/scene.h"
#include "os/crash_probe.h"
#include "os/memory.h"
#include "os/path.h"
#include "os/thread.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <string.h>

static const struct aiScene *call_assimp(finder *finder)
{
    struct aiPropertyStore *properties = aiCreatePropertyStore();
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, 0);
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, 1);
    struct aiFileIO interface = assimp_files_interface(finder);
    const struct aiScene *imported =
        aiImportFileExWithProperties(finder->reader->source.path, 0, &interface, properties);
    aiReleasePropertyStore(properties);
    return imported;
}

// With the release, since a crash there would end the real process too.
static void probe_import(void *finder)
{
    aiReleaseImport(call_assimp(finder));
}

static const struct aiScene *import_with(reader *reader, finder *finder)
{
    if (reader->options->fork_for_assimp && crash_probe_crashes(probe_import, finder)) {
        reader_fail(reader, TUMBLE_ERROR_FORMAT, "Assimp crashes on it; it may be damaged");
        return NULL;
    }
    const struct aiScene *imported = call_assimp(finder);
    if (!imported &&
        (finder->is_out_of_memory || strcmp(aiGetErrorString(), "std::bad_alloc") == 0))
        reader_out_of_memory(reader);
    else if (!imported)
        reader_fail(reader, TUMBLE_ERROR_FORMAT, "Assimp cannot read it: %s", aiGetErrorString());
    return imported;
}

static const struct aiScene *import(reader *reader)
{
    finder finder = {.reader = reader};
    // Assimp's C interface keeps its last error in a global, which this guards.
    static mutex mutex = MUTEX_INITIALIZER;
    mutex_lock(&mutex);
    const struct aiScene *imported = import_with(reader, &finder);
    mutex_unlock(&mutex);
    finder_free(&finder);
    return imported;
}

static bool check_3mf_has_meshes(reader *reader, const struct aiScene *imported)
{
    return imported->mNumMeshes > 0 || !path_has_extension(reader->source.path, ".3mf") ||
           reader_fail(reader, TUMBLE_ERROR_FORMAT,
                       "Assimp finds no mesh in it. It is damaged, or is a slicer's project with "
                       "each object in a file of its own; export that as STL or generic 3MF");
}

bool assimp_read(reader *reader)
{
    const struct aiScene *imported = import(reader);
    if (!imported)
        return false;
    assimp_material *materials = memory_zeroed(imported->mNumMaterials, sizeof *materials);
    const bool is_read = (materials || reader_out_of_memory(reader)) &&
                         check_3mf_has_meshes(reader, imported) && reader_progress(reader, 0.5) &&
                         assimp_add_materials(reader, imported, materials) &&
                         assimp_add_geometry(reader, imported, materials);
    free(materials);
    aiReleaseImport(imported);
    return is_read;
}
