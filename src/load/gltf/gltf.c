// The reader goes from the container to the JSON document, walks the nodes, and reads each mesh
// when a node first shows it. Buffers are fetched as accessors reach them.
#include "load/gltf/gltf.h"

#include "load/assimp/assimp.h"
#include "load/gltf/scene.h"
#include "os/memory.h"

#include <stdio.h>
#include <string.h>

static bool is_among(const char *name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

// Each of these is read, or is reported where it is met, or has no bearing on the model at rest.
static bool is_handled(const char *extension)
{
    static const char *const prefixes[] = {
        "EXT_mesh_gpu_instancing",
        "EXT_meshopt_compression",
        "EXT_texture_",
        "KHR_animation_pointer",
        "KHR_draco_mesh_compression",
        "KHR_lights_punctual",
        "KHR_materials_clearcoat",
        "KHR_materials_ior",
        "KHR_materials_sheen",
        "KHR_materials_specular",
        "KHR_materials_unlit",
        "KHR_materials_volume",
        "KHR_materials_emissive_strength",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_materials_transmission",
        "KHR_materials_variants",
        "KHR_mesh_quantization",
        "KHR_meshopt_compression",
        "KHR_node_visibility",
        "KHR_texture_basisu",
        "KHR_texture_transform",
        "KHR_xmp",
        "MSFT_texture_dds",
    };
    return is_among(extension, prefixes, COUNT_OF(prefixes));
}

// Most optional extensions are metadata, sound, physics or behaviour.
static bool affects_picture(const char *extension)
{
    static const char *const words[] = {"_materials_", "_technique",  "_splatting", "_displacement",
                                        "_blend",      "_primitive_", "_RTC"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(extension, words[i]))
            return true;
    return false;
}

static void warn_of_extensions(const gltf_document *document)
{
    reader *reader = document->reader;
    for (int is_required = 0; is_required < 2; is_required++) {
        GLTF_FOR_EACH (item, gltf_member(gltf_root(document),
                                         is_required ? "extensionsRequired" : "extensionsUsed")) {
            // One that is required is listed as used too, and gets only one warning.
            const char *name = cJSON_GetStringValue(item.json);
            if (name && !is_handled(name) && affects_picture(name) != is_required)
                reader_warn(reader, TUMBLE_WARNING_UNSUPPORTED, reader->source.path, 0,
                            "the extension %.100s is not supported; the model is shown without it",
                            name);
        }
    }
}

// These are the things that are no cause for a warning.
static bool note_ignored(const gltf_document *document)
{
    reader *reader = document->reader;
    const gltf_value root = gltf_root(document);
    GLTF_FOR_EACH (item, gltf_member(root, "extensionsUsed")) {
        const char *name = cJSON_GetStringValue(item.json);
        if (!name || is_handled(name) || affects_picture(name))
            continue;
        char words[128];
        snprintf(words, sizeof words, "the extension %.100s", name);
        if (!reader_ignore(reader, words))
            return false;
    }
    return (!gltf_first(gltf_member(root, "cameras")).json || reader_ignore(reader, "cameras")) &&
           (!gltf_extension(root, "KHR_lights_punctual").json || reader_ignore(reader, "lights")) &&
           (cJSON_GetArraySize(gltf_member(root, "scenes").json) < 2 ||
            reader_ignore(reader, "scenes other than the default one"));
}

static bool read_document(const gltf_document *document, const gltf_container *container)
{
    warn_of_extensions(document);
    gltf_storage storage;
    gltf_hierarchy hierarchy = {0};
    gltf_materials materials = {0};
    const bool is_read = gltf_storage_open(&storage, document, container) &&
                         gltf_hierarchy_read(&hierarchy, document) &&
                         gltf_materials_open(&materials, &storage) &&
                         gltf_scene_read(&storage, &hierarchy, &materials) &&
                         gltf_textures_load(&materials.textures) && note_ignored(document);
    gltf_materials_close(&materials);
    gltf_hierarchy_free(&hierarchy);
    gltf_storage_close(&storage);
    return is_read;
}

// Version 1 is a different format under the same name.
static bool read_version_1(reader *reader)
{
#ifdef HAVE_ASSIMP
    return assimp_read(reader);
#else
    return reader_fail(
        reader, TUMBLE_ERROR_UNSUPPORTED,
        "is glTF 1.0, which needs Assimp, and this build is without it (-Dassimp=enabled)");
#endif
}

static bool read_any_version(const gltf_document *document, const gltf_container *container)
{
    const gltf_value root = gltf_root(document), asset = gltf_member(root, "asset");
    const char *version = gltf_string(asset, "version", "2.0");
    if (version[0] == '1' || cJSON_IsObject(gltf_member(root, "meshes").json))
        return read_version_1(document->reader);
    if (version[0] != '2')
        return gltf_fail(root, "is glTF of version '%.20s', not 2", version);
    if (!asset.json && document->counts[GLTF_MESHES] == 0)
        return gltf_fail(root, "is JSON, but not glTF: it has no 'asset' and no 'meshes'");
    return read_document(document, container);
}

bool gltf_read(reader *reader)
{
    reader->scene->metadata.frame = (file_frame){.up = {0, 1, 0}, .unit = TUMBLE_UNIT_METER};
    gltf_container container;
    gltf_document document = {0};
    bool is_read = gltf_container_read(&container, reader);
    if (is_read && container.version == 1)
        return read_version_1(reader);
    is_read =
        is_read && gltf_document_parse(&document, reader, container.json, container.json_size);
    free(container.json);
    container.json = NULL;
    is_read = is_read && read_any_version(&document, &container);
    gltf_document_free(&document);
    return is_read;
}
