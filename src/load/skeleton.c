#include "load/skeleton.h"

#include "load/instances.h"
#include "load/rigging.h"

// Other nodes may lie between two joints.
static bool find_bones(scene *scene)
{
    uint32_t *nearest = memory_allocate(scene->node_count, sizeof *nearest);
    bool has_memory = nearest;
    for (uint32_t i = 0; has_memory && i < scene->node_count; i++) {
        const node *node = &scene->nodes[i];
        const uint32_t above = node->parent == NO_NODE ? NO_NODE : nearest[node->parent];
        nearest[i] = node->is_joint ? i : above;
        if (node->is_joint && above != NO_NODE)
            has_memory = LIST_ADD(scene->rig.bones, (bone){above, i});
    }
    free(nearest);
    return has_memory;
}

// Each end of a bone is a vertex, which is skinned to its node alone.
static bool add_bone_ends(reader *reader, rigging *rigging, const affine *in_scene)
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
        if (!reader_add_joint(reader, node, &inverse_bind) ||
            !rigging_add_weight(rigging, reader, i, i, 1))
            return false;
    }
    return rigging_finish(rigging, reader, true);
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
    affine *in_scene = memory_allocate(scene->node_count, sizeof *in_scene);
    rigging rigging = {0};
    bool is_made = mesh->positions && lines->positions && lines->runs && in_scene;
    if (is_made) {
        lines->runs->material = (uint32_t)scene->metadata.material_names.count;
        scene_compose(scene, NULL, in_scene);
        is_made = add_bone_ends(reader, &rigging, in_scene);
    } else {
        reader_out_of_memory(reader);
    }
    rigging_free(&rigging);
    free(in_scene);
    return is_made;
}

static bool show_skeleton(reader *reader)
{
    static const char name[] = "skeleton";
    const scene *scene = reader->scene;
    const uint32_t count = (uint32_t)scene->rig.bones.count;
    deformer deformer = {.first_joint = (uint32_t)scene->rig.joints.count,
                         .joint_count = 2 * count};
    instance instance = {.first_part = (uint32_t)scene->metadata.part_names.count};
    if (!make_skeleton_mesh(reader, count) || !reader_add_mesh(reader, &deformer.mesh) ||
        !reader_add_default_material(reader) || !reader_add_part(reader, name, sizeof name - 1) ||
        !reader_add_deformer(reader, deformer, &instance.deformer))
        return false;
    instance.mesh = deformer.mesh;
    return reader_place(reader, instance);
}

bool reader_finish_skeleton(reader *reader)
{
    scene *scene = reader->scene;
    if (scene->node_count > 0 && !find_bones(scene))
        return reader_out_of_memory(reader);
    return scene->instance_count > 0 || scene->rig.bones.count == 0 || show_skeleton(reader);
}
