// Reads a glTF from its nodes down. The trees of nodes are copied into the scene first. The meshes
// that nodes show are then listed, read on all threads, and placed.
#include "load/gltf/animation.h"
#include "load/gltf/meshes.h"
#include "load/importer.h"
#include "load/rigging.h"

#include <stdio.h>

// The scene's first node is a root that the file does not have.
enum { ROOT_NODE = 0 };

// Nodes with several parents can double the walk at each level.
enum { MAX_REPEATED_NODES = 1 << 18 };

// What one of the scene's nodes was made from. glTF allows a node only one parent, but some files
// give it several, and then the scene has a copy of the node under each.
typedef struct placement {
    uint32_t node; // Among the file's nodes.
    bool is_shown; // The node is in the chosen scene, and visible.
} placement;

// The walk's state at one of the file's nodes. It needs no recursion, since a chain of nodes may be
// deeper than the thread's stack.
typedef struct visit {
    const json_node *next_child;
    bool is_child, is_on_path;
} visit;

// The latest submeshes that were made from one of the file's meshes. Nodes share the submeshes
// unless they bend them by different attributes, and share deformers if they bend them alike.
typedef struct made_mesh {
    bool is_made, is_searched_for_joints, has_joints;
    gltf_bending bending;
    gltf_span submeshes, fixed_weights;
} made_mesh;

// A mesh at one of the scene's nodes.
typedef struct showing {
    gltf_value owner; // It names the part: a node, or the mesh itself where no node shows one.
    uint32_t node;
    gltf_span submeshes, joints, weights;
} showing;

typedef struct builder {
    reader *reader;
    const gltf_document *document;
    gltf_materials materials;
    gltf_meshes store;
    gltf_rig rig;
    ARENA_LIST(placement) placements; // For each of the scene's nodes, until meshes are shown.
    ARENA_LIST(showing) showings;
    visit *visits;     // For each of the file's nodes.
    made_mesh *meshes; // For each of the file's meshes.
} builder;

// The choice of scene

// "#2" is the second scene, unless there are fewer.
static uint32_t find_scene(const string_list *names, const char *wanted)
{
    char *end = NULL;
    const unsigned long place = *wanted == '#' ? strtoul(wanted + 1, &end, 10) : 0;
    if (place - 1 < names->count && *end == '\0')
        return (uint32_t)place - 1;
    uint32_t index = 0;
    while (index < names->count && strcmp(names->items[index], wanted) != 0)
        index++;
    return index;
}

// Lists the file's scenes, and finds the scene that the load options name, or else the default.
// Without a name the scene may be absent.
static bool choose_scene(const gltf_document *document, gltf_value *scene)
{
    reader *reader = document->reader;
    const uint32_t count = document->counts[GLTF_SCENES];
    string_list *names = &reader->scene->metadata.scene_names;
    for (uint32_t i = 0; i < count; i++) {
        const char *name = gltf_string(gltf_item(document, GLTF_SCENES, i), "name", "");
        if (!string_list_add(names, name, strlen(name)))
            return reader_out_of_memory(reader);
    }
    const char *wanted = reader->options->scene;
    if (wanted) {
        const uint32_t index = find_scene(names, wanted);
        if (index == count)
            return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "has no scene '%.100s' among its %u",
                               wanted, count);
        *scene = gltf_item(document, GLTF_SCENES, index);
        if (!gltf_first(gltf_member(*scene, "nodes")).json)
            return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "has nothing in its scene '%.100s'",
                               wanted);
    } else {
        // A default scene with no nodes gives way to the first scene that has any.
        *scene = gltf_lookup(gltf_member(gltf_root(document), "scene"), GLTF_SCENES);
        for (uint32_t i = 0; i < count && !gltf_first(gltf_member(*scene, "nodes")).json; i++)
            *scene = gltf_item(document, GLTF_SCENES, i);
    }
    reader->scene->metadata.shown_scene = scene->json ? scene->index : 0;
    return true;
}

// Lights and cameras

static bool add_lamp(gltf_value node, gltf_value light, uint32_t scene_node)
{
    const char *type = gltf_string(light, "type", "");
    lamp lamp = {
        .node = scene_node,
        .source = light.index,
        .kind = strcmp(type, "directional") == 0 ? LAMP_DIRECTIONAL
                : strcmp(type, "spot") == 0      ? LAMP_SPOT
                                                 : LAMP_POINT,
    };
    if (lamp.kind == LAMP_POINT && strcmp(type, "point") != 0) {
        GLTF_WARN(node, TUMBLE_WARNING_UNSUPPORTED,
                  "has a light of the unknown type '%.40s'; it is left out", type);
        return true;
    }
    gltf_read_light(&lamp, light);
    return reader_add_lamp(node.document->reader, gltf_string(light, "name", ""), lamp);
}

static bool add_camera(gltf_value camera, uint32_t scene_node)
{
    const bool is_orthographic = strcmp(gltf_string(camera, "type", ""), "orthographic") == 0;
    const double angle = gltf_number(gltf_member(camera, "perspective"), "yfov", 0);
    const viewpoint viewpoint = {
        .node = scene_node,
        .source = camera.index,
        .field_of_view = (float)CLAMP(angle, 0, M_PI),
        .half_height =
            is_orthographic
                ? (float)fmin(fabs(gltf_number(gltf_member(camera, "orthographic"), "ymag", 1)),
                              MAX_FIXTURE_NUMBER)
                : 0,
    };
    return reader_add_camera(camera.document->reader, gltf_string(camera, "name", ""), viewpoint);
}

// Adds the light and the camera that the file's node has, if any, at one of the scene's nodes.
static bool add_fixtures(gltf_value node, uint32_t scene_node)
{
    const gltf_value light_index =
                         gltf_member(gltf_extension(node, GLTF_LIGHTS_EXTENSION), "light"),
                     camera_index = gltf_member(node, "camera");
    const gltf_value light = gltf_lookup(light_index, GLTF_LIGHTS),
                     camera = gltf_lookup(camera_index, GLTF_CAMERAS);
    if ((light_index.json && !light.json) || (camera_index.json && !camera.json))
        GLTF_WARN(node, TUMBLE_WARNING_BAD_INDEX, "names a %s that the file lacks",
                  camera_index.json && !camera.json ? "camera" : "light");
    return (!light.json || add_lamp(node, light, scene_node)) &&
           (!camera.json || add_camera(camera, scene_node));
}

// Nodes

static bool add_node(builder *builder, gltf_value node, uint32_t parent, bool is_shown,
                     uint32_t *added)
{
    reader *reader = builder->reader;
    visit *visit = &builder->visits[node.index];
    if (visit->is_on_path)
        return gltf_fail(node, "is its own ancestor, as a child of nodes[%u]",
                         builder->placements.items[parent].node);
    if (builder->placements.count >
        (size_t)builder->document->counts[GLTF_NODES] + MAX_REPEATED_NODES)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "its nodes have several parents each, and repeat over %d times",
                           MAX_REPEATED_NODES);
    const affine transform = gltf_node_transform(node);
    if (!reader_add_node(reader, parent, &transform, added) ||
        !reader_name_node(reader, *added, gltf_string(node, "name", "")))
        return false;
    uint32_t *first = &builder->rig.nodes[node.index].scene_node;
    *first = *first ? *first : *added;
    visit->is_on_path = true;
    visit->next_child = gltf_first(gltf_member(node, "children")).json;
    is_shown &= gltf_boolean(gltf_extension(node, "KHR_node_visibility"), "visible", true);
    if (is_shown && !add_fixtures(node, *added))
        return false;
    return ARENA_ADD(builder->reader->arena, builder->placements,
                     (placement){node.index, is_shown});
}

static bool add_tree(builder *builder, gltf_value root, bool is_shown)
{
    uint32_t at = ROOT_NODE;
    bool is_added = add_node(builder, root, ROOT_NODE, is_shown, &at);
    while (is_added && at != ROOT_NODE) {
        const placement placement = builder->placements.items[at];
        visit *visit = &builder->visits[placement.node];
        gltf_value reference = gltf_item(builder->document, GLTF_NODES, placement.node), child;
        reference.json = visit->next_child;
        if (reference.json) {
            visit->next_child = gltf_next(reference).json;
            is_added = gltf_follow(reference, GLTF_NODES, &child) &&
                       add_node(builder, child, at, placement.is_shown, &at);
        } else {
            visit->is_on_path = false;
            at = builder->reader->scene->nodes[at].parent;
        }
    }
    return is_added;
}

// A VRM 0.x avatar faces -z, where glTF and VRM 1.0 face +z, so it is given half a turn.
static affine root_transform(const gltf_document *document)
{
    const gltf_value root = gltf_root(document);
    if (gltf_extension(root, "VRM").json && !gltf_extension(root, "VRMC_vrm").json)
        return (affine){.x = {-1, 0, 0}, .y = {0, 1, 0}, .z = {0, 0, -1}};
    return affine_identity();
}

// Nodes outside the chosen scene are added too, since they may be joints.
static bool add_nodes(builder *builder)
{
    const gltf_document *document = builder->document;
    const uint32_t count = document->counts[GLTF_NODES];
    const affine transform = root_transform(document);
    if (!reader_add_node(builder->reader, NO_NODE, &transform, &(uint32_t){0}) ||
        !ARENA_ADD(builder->reader->arena, builder->placements, (placement){0}))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        GLTF_FOR_EACH (reference, gltf_member(gltf_item(document, GLTF_NODES, i), "children")) {
            const gltf_value child = gltf_lookup(reference, GLTF_NODES);
            if (child.json)
                builder->visits[child.index].is_child = true;
        }
    }
    gltf_value scene = {0}, root;
    if (!choose_scene(document, &scene))
        return false;
    GLTF_FOR_EACH (reference, gltf_member(scene, "nodes"))
        if (!gltf_follow(reference, GLTF_NODES, &root) || !add_tree(builder, root, true))
            return false;
    // Without a scene, every tree is shown. What is left after the trees is on or under a cycle.
    const bool has_scene = builder->placements.count > 1;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < count; i++)
            if (!builder->rig.nodes[i].scene_node && (pass == 1 || !builder->visits[i].is_child) &&
                !add_tree(builder, gltf_item(document, GLTF_NODES, i), !has_scene))
                return false;
    return true;
}

// Instances

// A skin does not move a mesh that has no joints among its attributes.
static bool find_joints(builder *builder, gltf_value node, gltf_value mesh, gltf_span *joints)
{
    made_mesh *made = &builder->meshes[mesh.index];
    if (!made->is_searched_for_joints)
        GLTF_FOR_EACH (primitive, gltf_member(mesh, "primitives"))
            made->has_joints |=
                gltf_member(gltf_member(primitive, "attributes"), "JOINTS_0").json != NULL;
    made->is_searched_for_joints = true;
    *joints = (gltf_span){0};
    const gltf_value reference = gltf_member(node, "skin");
    gltf_value skin;
    return !reference.json || !made->has_joints ||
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
static bool use_submesh(builder *builder, gltf_submesh *submesh, gltf_span joints,
                        gltf_span weights, instance *instance)
{
    gltf_stored_mesh *stored = &builder->store.stored.items[submesh->stored];
    if (!submesh->bindings &&
        !gltf_materials_bind(&builder->materials, submesh->first, submesh->count,
                             stored->has_alphas, &submesh->bindings))
        return false;
    const scene *scene = builder->reader->scene;
    instance->mesh = stored->number;
    instance->bindings = submesh->bindings;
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
    char numbered[32] = "";
    const char *name = gltf_string(owner, "name", "");
    if (!*name)
        snprintf(numbered, sizeof numbered, "%s[%u]", owner.collection, owner.index);
    name = *name ? name : numbered;
    *part = (uint32_t)reader->scene->metadata.part_names.count;
    return reader_add_part(reader, name);
}

// Each instance's translation, rotation and scale.
enum { TRANSLATION, ROTATION, SCALE, PROPERTY_COUNT };

static bool open_instances(gltf_value attributes, gltf_accessor accessors[PROPERTY_COUNT],
                           uint32_t *count)
{
    static const char *const names[PROPERTY_COUNT] = {"TRANSLATION", "ROTATION", "SCALE"};
    *count = 1;
    for (int i = PROPERTY_COUNT - 1; i >= 0; i--) {
        if (!gltf_accessor_open(&accessors[i], gltf_member(attributes, names[i]),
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
    if (!open_instances(attributes, accessors, &count))
        return false;
    SCOPED_FREE float(*values)[4] = memory_zeroed(count, PROPERTY_COUNT * sizeof *values);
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
    return is_added;
}

static bool show_mesh(builder *builder, const showing *showing)
{
    const gltf_value attributes =
        gltf_member(gltf_extension(showing->owner, "EXT_mesh_gpu_instancing"), "attributes");
    instance instance = {.node = showing->node};
    bool is_shown = true, has_part = false;
    for (uint32_t i = 0; is_shown && i < showing->submeshes.count; i++) {
        gltf_submesh *submesh = &builder->store.submeshes.items[showing->submeshes.first + i];
        if (builder->store.stored.items[submesh->stored].is_empty)
            continue;
        is_shown = (has_part || add_part(builder->reader, showing->owner, &instance.first_part)) &&
                   use_submesh(builder, submesh, showing->joints, showing->weights, &instance) &&
                   (attributes.json ? add_instances(builder, attributes, instance)
                                    : reader_place(builder->reader, instance));
        has_part = true;
    }
    return is_shown;
}

static bool list_mesh(builder *builder, gltf_value owner, gltf_value mesh, uint32_t node)
{
    made_mesh *made = &builder->meshes[mesh.index];
    gltf_span joints, weights;
    return find_joints(builder, owner, mesh, &joints) &&
           gltf_rig_weights(&builder->rig, owner, mesh, &made->fixed_weights, &weights) &&
           make_mesh(builder, mesh, (gltf_bending){joints.count, weights.count > 0}) &&
           ARENA_ADD(builder->reader->arena, builder->showings,
                     (showing){owner, node, made->submeshes, joints, weights});
}

// A file without nodes is a library of meshes, and each is shown as it is stored.
static bool list_meshes(builder *builder)
{
    const gltf_document *document = builder->document;
    const size_t count = builder->placements.count;
    for (uint32_t i = 0; count == 1 && i < document->counts[GLTF_MESHES]; i++) {
        const gltf_value mesh = gltf_item(document, GLTF_MESHES, i);
        if (!list_mesh(builder, mesh, mesh, ROOT_NODE))
            return false;
    }
    for (uint32_t i = 1; i < count; i++) {
        const gltf_value node = gltf_item(document, GLTF_NODES, builder->placements.items[i].node),
                         reference = gltf_member(node, "mesh");
        gltf_value mesh;
        if (builder->placements.items[i].is_shown && reference.json &&
            !(gltf_follow(reference, GLTF_MESHES, &mesh) && list_mesh(builder, node, mesh, i)))
            return false;
    }
    return true;
}

static bool show_meshes(builder *builder)
{
    bool is_shown = list_meshes(builder) && gltf_meshes_read(&builder->store);
    for (size_t i = 0; is_shown && i < builder->showings.count; i++)
        is_shown = show_mesh(builder, &builder->showings.items[i]);
    return is_shown;
}

// The whole file

// A file with no mesh may still have a skeleton: its skins' joints, and all that its clips move.
static bool mark_joints(builder *builder)
{
    const gltf_document *document = builder->document;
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

// glTF is in metres with y up. An importer passes on what its own format says.
static bool describe_scene(const gltf_document *document)
{
    reader *reader = document->reader;
    const gltf_value about = gltf_extension(gltf_root(document), GLTF_IMPORT);
    file_frame *frame = &reader->scene->metadata.frame;
    frame->up =
        strcmp(gltf_string(about, "up", "y"), "z") == 0 ? (vector){0, 0, 1} : (vector){0, 1, 0};
    frame->unit = unit_of_length(gltf_number(about, "metersPerUnit", 1));
    GLTF_FOR_EACH (item, gltf_member(about, "ignored"))
        if (json_is(item.json, JSON_STRING) && !reader_ignore(reader, item.json->string))
            return false;
    return true;
}

static bool read_scene(const gltf_document *document)
{
    reader *reader = document->reader;
    builder builder = {
        .reader = reader,
        .document = document,
        .visits = gltf_table(document, GLTF_NODES, sizeof(visit)),
        .meshes = gltf_table(document, GLTF_MESHES, sizeof(made_mesh)),
    };
    gltf_materials *materials = &builder.materials;
    return builder.visits && builder.meshes && describe_scene(document) &&
           gltf_materials_open(materials, document) &&
           gltf_meshes_open(&builder.store, materials) && gltf_rig_open(&builder.rig, document) &&
           add_nodes(&builder) && show_meshes(&builder) &&
           gltf_clips_read(&builder.rig, materials) && mark_joints(&builder) &&
           textures_load(reader, materials->requests.items, materials->requests.count);
}

static bool read_imported(reader *reader, byte_span glb)
{
    SCOPED(source_close)
    source source = {reader->source.path, glb.size, .bytes = (const char *)glb.bytes};
    gltf_document document;
    return gltf_document_read(&document, reader, &source) && read_scene(&document);
}

bool gltf_read_imported(reader *reader, const importer *importer)
{
    return importer_run(reader, importer, read_imported);
}

bool gltf_read(reader *reader)
{
    gltf_document document;
    return gltf_document_read(&document, reader, &reader->source) &&
           (document.is_version_1 ? gltf_read_imported(reader, &assimp_importer)
                                  : read_scene(&document));
}
