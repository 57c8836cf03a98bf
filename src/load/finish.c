// What follows every reader, to make its scene fit to be built into a model.
#include "load/rigging.h"

#include <assert.h>

// Other nodes may lie between two joints.
static bool find_bones(reader *reader)
{
    scene *scene = reader->scene;
    SCOPED_FREE uint32_t *nearest = memory_allocate(scene->node_count, sizeof *nearest);
    if (!nearest)
        return reader_out_of_memory(reader);
    for (uint32_t i = 0; i < scene->node_count; i++) {
        const node *node = &scene->nodes[i];
        const uint32_t above = node->parent == NO_NODE ? NO_NODE : nearest[node->parent];
        nearest[i] = node->is_joint ? i : above;
        if (node->is_joint && above != NO_NODE && !LIST_ADD(scene->rig.bones, (bone){above, i}))
            return reader_out_of_memory(reader);
    }
    return true;
}

// Each end of a bone is a vertex, which is skinned to its node alone.
static bool add_bone_ends(reader *reader, const affine *in_scene)
{
    mesh *mesh = reader->mesh;
    for (uint32_t i = 0; i < mesh->position_count; i++) {
        const bone bone = reader->scene->rig.bones.items[i / 2];
        const uint32_t node = i % 2 ? bone.child : bone.parent;
        float rounded[3];
        vector_store_floats(rounded, transform_or_nothing(in_scene[node]).origin);
        const vector end = vector_from_floats(rounded);
        const affine inverse_bind = affine_translation(vector_scale(end, -1));
        vector_store(mesh->positions[i], end);
        mesh->elements[LINES].positions[i] = i;
        if (!reader_add_joint(reader, node, &inverse_bind) || !rigging_add_weight(reader, i, i, 1))
            return false;
    }
    return rigging_finish(reader, true);
}

static bool make_skeleton_mesh(reader *reader, uint32_t count)
{
    const scene *scene = reader->scene;
    mesh *mesh = reader->mesh;
    mesh_free(mesh);
    mesh->position_count = 2 * count;
    mesh->positions = memory_allocate(count, 2 * sizeof *mesh->positions);
    mesh_elements *lines = &mesh->elements[LINES];
    *lines = (mesh_elements){count, memory_allocate(count, 2 * sizeof(uint32_t)),
                             .runs = memory_zeroed(1, sizeof(mesh_run)), .run_count = 1};
    affine *in_scene = arena_allocate(reader->arena, scene->node_count, sizeof *in_scene);
    if (!mesh->positions || !lines->positions || !lines->runs || !in_scene)
        return reader_out_of_memory(reader);
    lines->runs->material = (uint32_t)scene->metadata.material_names.count;
    scene_compose(scene, scene->node_count, NULL, in_scene);
    return add_bone_ends(reader, in_scene);
}

static bool show_skeleton(reader *reader)
{
    const scene *scene = reader->scene;
    const uint32_t count = (uint32_t)scene->rig.bones.count;
    deformer deformer = {.first_joint = (uint32_t)scene->rig.joints.count,
                         .joint_count = 2 * count};
    instance instance = {.first_part = (uint32_t)scene->metadata.part_names.count};
    if (!make_skeleton_mesh(reader, count) || !reader_add_mesh(reader, &deformer.mesh) ||
        !reader_add_default_material(reader) || !reader_add_part(reader, "skeleton") ||
        !reader_add_deformer(reader, deformer, &instance.deformer))
        return false;
    instance.mesh = deformer.mesh;
    return reader_place(reader, instance);
}

// Lists the bones between the joints, and shows them as lines if the file has no mesh.
static bool finish_skeleton(reader *reader)
{
    const scene *scene = reader->scene;
    return find_bones(reader) &&
           (scene->instance_count > 0 || scene->rig.bones.count == 0 || show_skeleton(reader));
}

// Scales the file to the first unit that any file of the scene states, and then transforms it.
// Normalizing needs the bounds of every file, so in that case the transform is applied later.
static void move_roots(reader *reader)
{
    file_frame *frame = &reader->scene->metadata.frame;
    file_frame *common = &reader->common_frame;
    if (common->unit == TUMBLE_UNIT_NONE)
        *common = *frame;
    if (!common->geographic.is_set)
        common->geographic = frame->geographic;
    if (frame->unit != TUMBLE_UNIT_NONE) {
        const affine conversion = file_frame_conversion(frame, common);
        scene_transform(reader->scene, &conversion);
        *frame = (file_frame){frame->up, common->unit, common->is_survey_foot,
                              .geographic = common->geographic};
    }
    const tumble_load_options *options = reader->options;
    if (options->transform && !(options->flags & TUMBLE_LOAD_NORMALIZE)) {
        const affine transform = affine_from_rows(options->transform);
        scene_transform(reader->scene, &transform);
    }
}

static bool is_usable(const scene *scene, const instance *instance, const affine *in_scene)
{
    const deformer *deformer =
        instance->deformer ? &scene->rig.deformers.items[instance->deformer - 1] : NULL;
    if (!deformer || deformer->joint_count == 0)
        return transform_is_usable(&in_scene[instance->node]);
    const joint *first = &scene->rig.joints.items[deformer->first_joint];
    const affine map = affine_multiply(&in_scene[first->node], &first->inverse_bind);
    return transform_is_usable(&map);
}

// Instances of empty meshes are dropped too, without a warning.
static bool drop_unusable_instances(reader *reader)
{
    scene *scene = reader->scene;
    SCOPED_FREE affine *in_scene = memory_allocate(scene->node_count, sizeof *in_scene);
    if (!in_scene)
        return reader_out_of_memory(reader);
    scene_compose(scene, scene->node_count, NULL, in_scene);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        const instance instance = scene->instances[i];
        if (mesh_element_count(&scene->meshes[instance.mesh]) == 0)
            continue;
        if (is_usable(scene, &instance, in_scene))
            scene->instances[kept++] = instance;
        else
            READER_WARN(reader, TUMBLE_WARNING_BAD_GEOMETRY,
                        "the transform of '%.300s' is not a number or is huge; skipped it",
                        scene->metadata.part_names.items[instance.first_part]);
    }
    scene->instance_count = kept;
    return true;
}

// A warning would be lost with the scene, and the first one usually names the cause.
static bool fail_without_geometry(reader *reader)
{
    const scene *scene = reader->scene;
    if (reader->options->flags & TUMBLE_LOAD_FACES_ONLY)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "has no faces, and only faces were asked for");
    if (scene->metadata.warnings.count == 0 ||
        (scene->mesh_count && scene->meshes[0].position_count == 0))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no geometry");
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no usable geometry (%s)",
                       scene->metadata.warnings.items[0]);
}

bool reader_finish(reader *reader)
{
    if (reader->arena->has_failed)
        return false;
    assert(mesh_element_count(reader->mesh) == 0); // The reader has added its last mesh.
    if (!finish_skeleton(reader))
        return false;
    move_roots(reader);
    return drop_unusable_instances(reader) &&
           (reader->scene->instance_count > 0 || fail_without_geometry(reader)) &&
           reader_finish_warnings(reader) && reader_texture_progress(reader, 1);
}
