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

static const struct aiScene *call_assimp(reader *reader)
{
    struct aiPropertyStore *properties = aiCreatePropertyStore();
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, 1);
#ifdef AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION
    // Later versions would turn the model, and its coordinates are to stay the file's own.
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION, 1);
#endif
    struct aiFileIO interface = assimp_files_interface(reader);
    const struct aiScene *imported =
        aiImportFileExWithProperties(reader->source.path, 0, &interface, properties);
    aiReleasePropertyStore(properties);
    return imported;
}

// With the release, since a crash there would end the real process too.
static void probe_import(void *context)
{
    // Another thread may have held a shared folder cache's lock at the fork.
    reader *reader = context;
    tumble_load_options options = *reader->options;
    options.folder_cache = NULL;
    reader->finder = finder_create(reader->source.path, &options);
    if (reader->finder)
        aiReleaseImport(call_assimp(reader));
}

static bool is_safe_to_import(reader *reader)
{
    // Assimp's slowest formats go at several megabytes a second.
    const double seconds = 20 + 2e-6 * (double)reader->source.size;
    switch (crash_probe(probe_import, reader, seconds)) {
    case PROBE_FINISHED:
        return true;
    case PROBE_CRASHED:
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "Assimp crashes on it; it may be damaged");
    case PROBE_TOO_SLOW:
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "Assimp had not read it after %.0f seconds; it may be damaged", seconds);
    default:
        return reader_fail(reader, TUMBLE_ERROR_FILE,
                           "the process that Assimp is first tried in could not be run");
    }
}

static const struct aiScene *import_with(reader *reader)
{
    if (reader->options->fork_for_assimp && !is_safe_to_import(reader))
        return NULL;
    const struct aiScene *imported = call_assimp(reader);
    if (!imported && strcmp(aiGetErrorString(), "std::bad_alloc") == 0)
        reader_out_of_memory(reader);
    else if (!imported)
        reader_fail(reader, TUMBLE_ERROR_FORMAT, "Assimp cannot read it: %s", aiGetErrorString());
    return imported;
}

static const struct aiScene *import(reader *reader)
{
    // Assimp's C interface keeps its last error in a global, which this guards.
    static mutex mutex = MUTEX_INITIALIZER;
    mutex_lock(&mutex);
    const struct aiScene *imported = import_with(reader);
    mutex_unlock(&mutex);
    return imported;
}

// NaN when the scene has no such number.
static double metadata_number(const struct aiScene *imported, const char *key)
{
    const struct aiMetadata *metadata = imported->mMetaData;
    for (unsigned i = 0; metadata && i < metadata->mNumProperties; i++) {
        const struct aiMetadataEntry *entry = &metadata->mValues[i];
        if (strcmp(metadata->mKeys[i].data, key) != 0)
            continue;
        if (entry->mType == AI_INT32)
            return *(const int32_t *)entry->mData;
        if (entry->mType == AI_FLOAT)
            return *(const float *)entry->mData;
        if (entry->mType == AI_DOUBLE)
            return *(const double *)entry->mData;
    }
    return NAN;
}

// Assimp turns every format but FBX to have y up, and scales Collada to metres.
static void state_frame(file_frame *frame, const struct aiScene *imported, const char *path)
{
    const double axis = metadata_number(imported, "UpAxis");
    double up[3] = {0};
    up[axis == 0 ? 0 : axis == 2 ? 2 : 1] = metadata_number(imported, "UpAxisSign") < 0 ? -1 : 1;
    frame->up = vector_from(up);
    if (path_has_extension(path, ".dae"))
        frame->unit = TUMBLE_UNIT_METER;
    else if (path_has_extension(path, ".fbx"))
        frame->unit = unit_of_length(metadata_number(imported, "UnitScaleFactor") / 100);
}

bool assimp_read(reader *reader)
{
    const struct aiScene *imported = import(reader);
    if (!imported)
        return false;
    state_frame(&reader->scene->metadata.frame, imported, reader->source.path);
    assimp_material *materials = memory_zeroed(imported->mNumMaterials, sizeof *materials);
    const bool is_read = (materials || reader_out_of_memory(reader)) &&
                         reader_progress(reader, 0.5) &&
                         assimp_add_materials(reader, imported, materials) &&
                         assimp_add_geometry(reader, imported, materials) &&
                         (!imported->mNumCameras || reader_ignore(reader, "cameras")) &&
                         (!imported->mNumLights || reader_ignore(reader, "lights"));
    free(materials);
    aiReleaseImport(imported);
    return is_read;
}
