#include "load/gltf/gltf.h"

#include "load/assimp/assimp.h"
#include "load/gltf/animation.h"
#include "load/gltf/meshes.h"
#include "os/memory.h"

#include <stdio.h>
#include <string.h>

// The latest submeshes that were made from one of the file's meshes. Nodes share them unless they
// need other things to bend them by, and share their deformers if they bend them alike.
typedef struct made_mesh {
    bool has_materials, has_joints, is_made;
    gltf_bending bending;
    gltf_span submeshes, fixed_weights;
} made_mesh;

typedef struct builder {
    reader *reader;
    gltf_storage *storage;
    const gltf_hierarchy *hierarchy;
    gltf_materials *materials;
    made_mesh *meshes; // For each of the file's meshes.
    gltf_meshes store;
    gltf_rig rig;
} builder;

static gltf_value node_at(const builder *builder, size_t placement)
{
    return gltf_item(builder->storage->document, GLTF_NODES,
                     builder->hierarchy->placements[placement].node);
}

static bool survey_mesh(builder *builder, gltf_value mesh)
{
    made_mesh *made = &builder->meshes[mesh.index];
    if (made->has_materials)
        return true;
    made->has_materials = true;
    GLTF_FOR_EACH (primitive, gltf_member(mesh, "primitives")) {
        made->has_joints |=
            gltf_member(gltf_member(primitive, "attributes"), "JOINTS_0").json != NULL;
        if (!gltf_materials_use(builder->materials, primitive))
            return false;
    }
    return true;
}

// Materials are listed in the order of their first use, with a node's children before the node.
static bool survey_nodes(builder *builder)
{
    const gltf_placement *placements = builder->hierarchy->placements;
    const size_t count = builder->hierarchy->count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t next_parent = i + 1 < count ? placements[i + 1].parent : GLTF_NO_PLACEMENT;
        for (uint32_t at = i; at != next_parent; at = placements[at].parent) {
            const gltf_value reference = gltf_member(node_at(builder, at), "mesh");
            gltf_value mesh;
            if (placements[at].is_shown && reference.json &&
                !(gltf_follow(reference, GLTF_MESHES, &mesh) && survey_mesh(builder, mesh)))
                return false;
        }
    }
    return true;
}

static bool find_joints(builder *builder, gltf_value node, gltf_value mesh, gltf_span *joints)
{
    *joints = (gltf_span){0};
    const gltf_value reference = gltf_member(node, "skin");
    gltf_value skin;
    return !reference.json || !builder->meshes[mesh.index].has_joints ||
           (gltf_follow(reference, GLTF_SKINS, &skin) &&
            gltf_rig_skin(&builder->rig, skin, joints));
}

static bool make_mesh(builder *builder, gltf_value mesh, gltf_bending bending)
{
    made_mesh *made = &builder->meshes[mesh.index];
    if (made->is_made && made->bending.joint_count == bending.joint_count &&
        made->bending.is_morphed == bending.is_morphed)
        return true;
    made->is_made = true;
    made->bending = bending;
    made->submeshes.first = (uint32_t)builder->store.submeshes.count;
    const bool is_made = gltf_meshes_add(&builder->store, mesh, bending);
    made->submeshes.count = (uint32_t)builder->store.submeshes.count - made->submeshes.first;
    return is_made;
}

// Gives the instance the submesh, and a deformer if it bends.
static bool use_submesh(builder *builder, gltf_submesh submesh, gltf_span joints, gltf_span weights,
                        instance *instance)
{
    gltf_stored_mesh *stored = &builder->store.stored.items[submesh.stored];
    const scene *scene = builder->reader->scene;
    instance->mesh = stored->number;
    instance->bindings = submesh.bindings;
    instance->deformer = 0;
    if (deformation_is_rigid(&scene->meshes[stored->number].deformation))
        return true;
    const deformer wanted = {stored->number, joints.first, joints.count, weights.first};
    const bool is_known =
        stored->deformer &&
        memcmp(&wanted, &scene->rig.deformers.items[stored->deformer - 1], sizeof wanted) == 0;
    if (!is_known && !reader_add_deformer(builder->reader, wanted, &stored->deformer))
        return false;
    instance->deformer = stored->deformer;
    return true;
}

static bool add_part(reader *reader, gltf_value owner, uint32_t *part)
{
    char numbered[32];
    snprintf(numbered, sizeof numbered, "%s[%u]", owner.collection, owner.index);
    const char *name = gltf_string(owner, "name", "");
    name = *name ? name : numbered;
    *part = (uint32_t)reader->scene->metadata.part_names.count;
    return reader_add_part(reader, name, strlen(name));
}

// Each instance's translation, rotation and scale.
enum { TRANSLATION, ROTATION, SCALE, PROPERTY_COUNT };

static bool open_instances(gltf_storage *storage, gltf_value attributes,
                           gltf_accessor accessors[PROPERTY_COUNT], uint32_t *count)
{
    static const char *const names[PROPERTY_COUNT] = {"TRANSLATION", "ROTATION", "SCALE"};
    *count = 1;
    for (int i = PROPERTY_COUNT - 1; i >= 0; i--) {
        if (!gltf_accessor_open(&accessors[i], storage, gltf_member(attributes, names[i]),
                                i == ROTATION ? 4 : 3) ||
            !gltf_accessor_check_backed(&accessors[i]))
            return false;
        *count = accessors[i].place.json ? accessors[i].count : *count;
    }
    for (int i = 0; i < PROPERTY_COUNT; i++)
        if (!gltf_accessor_require(&accessors[i], *count))
            return false;
    return true;
}

// EXT_mesh_gpu_instancing's transforms apply before the node's own, as those of children would.
static bool add_instances(builder *builder, gltf_value attributes, instance instance)
{
    reader *reader = builder->reader;
    gltf_accessor accessors[PROPERTY_COUNT];
    uint32_t count;
    if (!open_instances(builder->storage, attributes, accessors, &count))
        return false;
    float(*values)[4] = memory_zeroed(count, PROPERTY_COUNT * sizeof *values);
    if (!values)
        return reader_out_of_memory(reader);
    for (size_t property = 0; property < PROPERTY_COUNT; property++)
        if (accessors[property].place.json)
            gltf_accessor_read(&accessors[property], (gltf_selection){.count = count},
                               values[property * count], 4);
    static const int starts[PROPERTY_COUNT + 1] = {TRS_TRANSLATION, TRS_ROTATION, TRS_SCALE,
                                                   TRS_SIZE};
    const uint32_t parent = instance.node;
    bool is_added = true;
    for (uint32_t i = 0; is_added && i < count; i++) {
        double trs[TRS_SIZE] = {[TRS_ROTATION + 3] = 1, 1, 1, 1};
        for (size_t property = 0; property < PROPERTY_COUNT; property++)
            for (int at = starts[property];
                 accessors[property].place.json && at < starts[property + 1]; at++)
                trs[at] = values[property * count + i][at - starts[property]];
        const affine transform = trs_to_affine(trs);
        is_added = reader_add_node(reader, parent, &transform, &instance.node) &&
                   reader_place(reader, instance);
    }
    free(values);
    return is_added;
}

// `owner` names the part. It is a node, or the mesh itself in a file where no node shows one.
static bool show_mesh(builder *builder, gltf_value owner, gltf_value mesh, uint32_t node)
{
    made_mesh *made = &builder->meshes[mesh.index];
    instance instance = {.node = node};
    gltf_span joints, weights;
    if (!find_joints(builder, owner, mesh, &joints) ||
        !gltf_rig_weights(&builder->rig, owner, mesh, &made->fixed_weights, &weights) ||
        !make_mesh(builder, mesh, (gltf_bending){joints.count, weights.count > 0}) ||
        (made->submeshes.count > 0 && !add_part(builder->reader, owner, &instance.first_part)))
        return false;
    const gltf_value attributes =
        gltf_member(gltf_extension(owner, "EXT_mesh_gpu_instancing"), "attributes");
    bool is_shown = true;
    for (uint32_t i = 0; is_shown && i < made->submeshes.count; i++)
        is_shown = use_submesh(builder, builder->store.submeshes.items[made->submeshes.first + i],
                               joints, weights, &instance) &&
                   (attributes.json ? add_instances(builder, attributes, instance)
                                    : reader_place(builder->reader, instance));
    return is_shown;
}

static bool show_nodes(builder *builder)
{
    const gltf_hierarchy *hierarchy = builder->hierarchy;
    for (uint32_t i = 0; i < hierarchy->count; i++) {
        const gltf_value node = node_at(builder, i),
                         mesh = gltf_lookup(gltf_member(node, "mesh"), GLTF_MESHES);
        if (hierarchy->placements[i].is_shown && mesh.json &&
            !(show_mesh(builder, node, mesh, gltf_scene_node(i)) &&
              reader_progress(builder->reader, (double)(i + 1) / (double)hierarchy->count)))
            return false;
    }
    return true;
}

// A file with no mesh may still have a skeleton: its skins' joints, and all that its clips move.
static bool mark_joints(builder *builder)
{
    const gltf_document *document = builder->storage->document;
    const scene *scene = builder->reader->scene;
    const bool is_bare = scene->instance_count == 0;
    for (uint32_t i = 0; is_bare && i < document->counts[GLTF_SKINS]; i++)
        if (!gltf_rig_skin(&builder->rig, gltf_item(document, GLTF_SKINS, i), &(gltf_span){0}))
            return false;
    for (size_t i = 0; i < scene->rig.joints.count; i++)
        scene->nodes[scene->rig.joints.items[i].node].is_joint = true;
    for (size_t i = 0; is_bare && i < scene->rig.tracks.count; i++)
        if (scene->rig.tracks.items[i].node != NO_NODE)
            scene->nodes[scene->rig.tracks.items[i].node].is_joint = true;
    return true;
}

// A file without nodes is a library of meshes, and each is shown as it is stored.
static bool build(builder *builder)
{
    const gltf_document *document = builder->storage->document;
    const uint32_t loose_count = builder->hierarchy->count ? 0 : document->counts[GLTF_MESHES];
    for (uint32_t i = 0; i < loose_count; i++)
        if (!survey_mesh(builder, gltf_item(document, GLTF_MESHES, i)))
            return false;
    if (!survey_nodes(builder) || !gltf_materials_add_default(builder->materials))
        return false;
    for (uint32_t i = 0; i < loose_count; i++) {
        const gltf_value mesh = gltf_item(document, GLTF_MESHES, i);
        if (!show_mesh(builder, mesh, mesh, GLTF_ROOT_NODE))
            return false;
    }
    return show_nodes(builder) && gltf_clips_read(&builder->rig) && mark_joints(builder);
}

// Adds the materials that those meshes use, too.
static bool gltf_scene_read(gltf_storage *storage, const gltf_hierarchy *hierarchy,
                            gltf_materials *materials)
{
    const gltf_document *document = storage->document;
    builder builder = {
        .reader = document->reader,
        .storage = storage,
        .hierarchy = hierarchy,
        .materials = materials,
        .meshes = memory_zeroed(document->counts[GLTF_MESHES], sizeof(made_mesh)),
    };
    const bool is_read = builder.meshes ? gltf_meshes_open(&builder.store, storage, materials) &&
                                              gltf_rig_open(&builder.rig, storage, hierarchy) &&
                                              build(&builder)
                                        : reader_out_of_memory(builder.reader);
    gltf_meshes_close(&builder.store);
    gltf_rig_close(&builder.rig);
    free(builder.meshes);
    return is_read;
}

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
