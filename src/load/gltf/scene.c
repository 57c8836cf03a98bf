#include "load/gltf/scene.h"

#include "load/gltf/mesh.h"
#include "load/instances.h"
#include "os/memory.h"

#include <stdio.h>
#include <string.h>

#define EMPTY_MESH UINT32_MAX

// The latest of the scene's meshes that was made from one of the file's. Nodes share it unless they
// pose it differently.
typedef struct made_mesh {
    bool has_materials, has_joints, is_made;
    gltf_pose pose;
    uint32_t number; // In the scene, or EMPTY_MESH.
} made_mesh;

typedef struct builder {
    reader *reader;
    gltf_storage *storage;
    const gltf_hierarchy *hierarchy;
    gltf_materials *materials;
    made_mesh *meshes;     // For each of the file's meshes,
    gltf_skin *skins;      // each of its skins,
    uint32_t *scene_nodes; // and each placement.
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

static bool find_pose(builder *builder, gltf_value node, gltf_value mesh, gltf_pose *pose)
{
    *pose = (gltf_pose){.weights = gltf_member(node, "weights")};
    if (!pose->weights.json)
        pose->weights = gltf_member(mesh, "weights");
    const gltf_value reference = gltf_member(node, "skin");
    gltf_value place;
    if (!reference.json || !builder->meshes[mesh.index].has_joints)
        return true;
    if (!gltf_follow(reference, GLTF_SKINS, &place))
        return false;
    gltf_skin *skin = &builder->skins[place.index];
    if (!skin->joints && !gltf_skin_read(skin, builder->storage, builder->hierarchy, place))
        return false;
    pose->skin = skin->joint_count ? skin : NULL;
    return true;
}

static bool are_same(gltf_pose a, gltf_pose b)
{
    return a.skin == b.skin && (a.weights.json == b.weights.json ||
                                cJSON_Compare(a.weights.json, b.weights.json, true));
}

static bool make_mesh(builder *builder, gltf_value mesh, gltf_pose pose, uint32_t *number)
{
    made_mesh *made = &builder->meshes[mesh.index];
    if (!made->is_made || !are_same(made->pose, pose)) {
        made->is_made = true;
        made->pose = pose;
        made->number = EMPTY_MESH;
        if (!gltf_mesh_read(builder->storage, builder->materials, mesh, pose) ||
            (builder->reader->mesh->position_count &&
             !reader_add_mesh(builder->reader, &made->number)))
            return false;
    }
    *number = made->number;
    return true;
}

static bool add_part(reader *reader, gltf_value owner, uint32_t *part)
{
    char numbered[32];
    snprintf(numbered, sizeof numbered, "%s[%u]", owner.collection, owner.index);
    const char *name = gltf_string(owner, "name", "");
    name = *name ? name : numbered;
    *part = (uint32_t)reader->scene->catalog.part_names.count;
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
static bool add_instances(builder *builder, gltf_value attributes, uint32_t mesh, uint32_t parent,
                          uint32_t part)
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
    bool is_added = true;
    for (uint32_t i = 0; is_added && i < count; i++) {
        double own[PROPERTY_COUNT][4] = {[ROTATION] = {0, 0, 0, 1}, [SCALE] = {1, 1, 1}};
        for (size_t property = 0; property < PROPERTY_COUNT; property++)
            for (int axis = 0; accessors[property].place.json && axis < 4; axis++)
                own[property][axis] = values[property * count + i][axis];
        const affine transform = gltf_compose(own[TRANSLATION], own[ROTATION], own[SCALE]);
        uint32_t node;
        is_added = reader_add_node(reader, parent, &transform, &node) &&
                   reader_add_instance(reader, mesh, node, part);
    }
    free(values);
    return is_added;
}

// `owner` names the part. It is a node, or the mesh itself in a file where no node shows one.
static bool show_mesh(builder *builder, gltf_value owner, gltf_value mesh, uint32_t node)
{
    reader *reader = builder->reader;
    gltf_pose pose;
    uint32_t number, part;
    if (!find_pose(builder, owner, mesh, &pose) || !make_mesh(builder, mesh, pose, &number))
        return false;
    if (number == EMPTY_MESH)
        return true;
    // Only its joints place a skinned mesh.
    const affine identity = affine_identity();
    if (((pose.skin || node == NO_NODE) && !reader_add_node(reader, NO_NODE, &identity, &node)) ||
        !add_part(reader, owner, &part))
        return false;
    const gltf_value attributes =
        gltf_member(gltf_extension(owner, "EXT_mesh_gpu_instancing"), "attributes");
    return attributes.json ? add_instances(builder, attributes, number, node, part)
                           : reader_add_instance(reader, number, node, part);
}

static bool add_nodes(builder *builder)
{
    const gltf_hierarchy *hierarchy = builder->hierarchy;
    for (size_t i = 0; i < hierarchy->count; i++) {
        const gltf_placement *placement = &hierarchy->placements[i];
        if (!placement->is_shown)
            continue;
        const uint32_t parent = placement->parent == GLTF_NO_PLACEMENT
                                    ? NO_NODE
                                    : builder->scene_nodes[placement->parent];
        if (!reader_add_node(builder->reader, parent, &placement->local, &builder->scene_nodes[i]))
            return false;
        const gltf_value node = node_at(builder, i),
                         mesh = gltf_lookup(gltf_member(node, "mesh"), GLTF_MESHES);
        if (mesh.json &&
            !(show_mesh(builder, node, mesh, builder->scene_nodes[i]) &&
              reader_progress(builder->reader, (double)(i + 1) / (double)hierarchy->count)))
            return false;
    }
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
        if (!show_mesh(builder, mesh, mesh, NO_NODE))
            return false;
    }
    return add_nodes(builder);
}

bool gltf_scene_read(gltf_storage *storage, const gltf_hierarchy *hierarchy,
                     gltf_materials *materials)
{
    const gltf_document *document = storage->document;
    builder builder = {
        .reader = document->reader,
        .storage = storage,
        .hierarchy = hierarchy,
        .materials = materials,
        .meshes = memory_zeroed(document->counts[GLTF_MESHES], sizeof(made_mesh)),
        .skins = memory_zeroed(document->counts[GLTF_SKINS], sizeof(gltf_skin)),
        .scene_nodes = memory_allocate(hierarchy->count, sizeof(uint32_t)),
    };
    const bool is_read = builder.meshes && builder.skins && builder.scene_nodes
                             ? build(&builder)
                             : reader_out_of_memory(builder.reader);
    for (uint32_t i = 0; builder.skins && i < document->counts[GLTF_SKINS]; i++)
        free(builder.skins[i].joints);
    free(builder.meshes);
    free(builder.skins);
    free(builder.scene_nodes);
    return is_read;
}
