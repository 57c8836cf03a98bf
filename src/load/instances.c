#include "load/instances.h"

#include "load/repair.h"
#include "mesh/transform.h"
#include "model/geometry.h"
#include "os/memory.h"

// Gives `items` with room for one more, or NULL after setting the reader's error.
static void *grow(reader *reader, void *items, size_t *capacity, uint32_t count, size_t size)
{
    if (count >= LOAD_MAX_INSTANCES) {
        reader_fail(reader, TUMBLE_ERROR_LIMIT,
                    "is past the limit of %d meshes, nodes or instances", LOAD_MAX_INSTANCES);
        return NULL;
    }
    void *grown = memory_grow(items, capacity, (size_t)count + 1, size);
    if (!grown)
        reader_out_of_memory(reader);
    return grown;
}

static bool wants_faces_only(const reader *reader)
{
    return reader->options->flags & TUMBLE_LOAD_FACES_ONLY;
}

bool reader_add_mesh(reader *reader, uint32_t *index)
{
    scene *scene = reader->scene;
    mesh *meshes =
        grow(reader, scene->meshes, &reader->mesh_capacity, scene->mesh_count, sizeof *meshes);
    if (!meshes)
        return false;
    scene->meshes = meshes;
    for (element_kind kind = 0; wants_faces_only(reader) && kind < TRIANGLES; kind++)
        mesh_elements_free(&reader->mesh->elements[kind]);
    if (!repair_mesh(reader))
        return reader_out_of_memory(reader);
    free(reader->smoothing_groups);
    reader->smoothing_groups = NULL;
    *index = scene->mesh_count++;
    meshes[*index] = *reader->mesh;
    *reader->mesh = (mesh){0};
    return true;
}

bool reader_add_node(reader *reader, uint32_t parent, const affine *transform, uint32_t *index)
{
    scene *scene = reader->scene;
    node *nodes =
        grow(reader, scene->nodes, &reader->node_capacity, scene->node_count, sizeof *nodes);
    if (!nodes)
        return false;
    scene->nodes = nodes;
    *index = scene->node_count++;
    nodes[*index] = (node){*transform, .parent = parent};
    return true;
}

bool reader_name_node(reader *reader, uint32_t node, const char *name)
{
    string_list *names = &reader->scene->metadata.node_names;
    if (*name && !string_list_add(names, name, strlen(name)))
        return reader_out_of_memory(reader);
    reader->scene->nodes[node].name = *name ? (uint32_t)names->count : 0;
    return true;
}

bool reader_add_instance(reader *reader, uint32_t mesh, uint32_t node, uint32_t first_part)
{
    return reader_place(reader, (instance){mesh, node, .first_part = first_part});
}

bool reader_place(reader *reader, instance added)
{
    scene *scene = reader->scene;
    instance *instances = grow(reader, scene->instances, &reader->instance_capacity,
                               scene->instance_count, sizeof *instances);
    if (!instances)
        return false;
    scene->instances = instances;
    instances[scene->instance_count++] = added;
    reader->instanced_element_count += mesh_element_count(&scene->meshes[added.mesh]);
    // A lone mesh's reader has checked each kind by itself.
    return scene->instance_count == 1 ||
           reader_check_count(reader, reader->instanced_element_count, "elements");
}

bool reader_add_bindings(reader *reader, const uint32_t *materials, uint32_t slot_count,
                         uint32_t *bindings)
{
    scene *scene = reader->scene;
    if (!reader_check_count(reader, scene->bindings.count + slot_count, "bound materials"))
        return false;
    if (!LIST_RESERVE(scene->bindings, slot_count))
        return reader_out_of_memory(reader);
    *bindings = (uint32_t)scene->bindings.count + 1;
    for (uint32_t slot = 0; slot < slot_count; slot++)
        scene->bindings.items[scene->bindings.count++] = materials[slot];
    return true;
}

static bool make_point_cloud(scene *scene, mesh *mesh)
{
    // Any that are listed belonged to elements that were skipped.
    string_list_free(&scene->metadata.part_names);
    string_list_free(&scene->metadata.part_objects);
    string_list_free(&scene->metadata.material_names);
    mesh_elements *points = &mesh->elements[POINTS];
    mesh_elements_free(points);
    points->count = mesh->position_count;
    if (mesh->normal_count != mesh->position_count) {
        free(mesh->normals);
        mesh->normals = NULL;
        mesh->normal_count = 0;
    }
    // A cloud forgets the file's order, which shows where a few large dots overlap.
    return points->count >= LEAST_CLOUD_POINTS || mesh_index_points(mesh);
}

static bool add_default_runs(reader *reader)
{
    const metadata *metadata = &reader->scene->metadata;
    const mesh_run run = {0, (uint32_t)metadata->material_names.count,
                          (uint32_t)metadata->part_names.count};
    bool is_needed = false;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &reader->mesh->elements[kind];
        if (elements->count == 0 || elements->run_count)
            continue;
        free(elements->runs);
        elements->runs = malloc(sizeof run);
        if (!elements->runs)
            return false;
        elements->runs[elements->run_count++] = run;
        is_needed = true;
    }
    return !is_needed || (reader_add_default_part(reader) && reader_add_default_material(reader));
}

// Normalizing comes first and needs every file's bounds, so then the transform waits for it.
static const double *transform_now(const reader *reader)
{
    return reader->options->flags & TUMBLE_LOAD_NORMALIZE ? NULL : reader->options->transform;
}

// The transform goes into its positions, where no stretch can cost the normals their precision.
static bool place_lone_mesh(reader *reader)
{
    mesh *mesh = reader->mesh;
    if ((mesh_element_count(mesh) == 0 && !make_point_cloud(reader->scene, mesh)) ||
        !add_default_runs(reader))
        return reader_out_of_memory(reader);
    if (transform_now(reader))
        transform_mesh(mesh, transform_now(reader));
    const affine identity = affine_identity();
    uint32_t mesh_index = 0, node = 0;
    return reader_add_mesh(reader, &mesh_index) &&
           reader_add_node(reader, NO_NODE, &identity, &node) &&
           reader_add_instance(reader, mesh_index, node, 0);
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

// Those of an empty mesh go too, and in silence.
static bool drop_unusable_instances(reader *reader)
{
    scene *scene = reader->scene;
    affine *in_scene = memory_allocate(scene->node_count, sizeof *in_scene);
    if (!in_scene)
        return reader_out_of_memory(reader);
    scene_compose(scene, NULL, in_scene);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        const instance instance = scene->instances[i];
        if (mesh_element_count(&scene->meshes[instance.mesh]) == 0)
            continue;
        if (is_usable(scene, &instance, in_scene))
            scene->instances[kept++] = instance;
        else
            reader_warn(reader, TUMBLE_WARNING_BAD_GEOMETRY, reader->source.path, 0,
                        "the transform of '%.300s' is not a number or is huge; skipped it",
                        scene->metadata.part_names.items[instance.first_part]);
    }
    scene->instance_count = kept;
    free(in_scene);
    return true;
}

// A warning would be lost with the scene, and the first one usually names the cause.
static bool fail_without_geometry(reader *reader)
{
    const scene *scene = reader->scene;
    if (wants_faces_only(reader))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "has no faces, and only faces were asked for");
    if (scene->metadata.warnings.count == 0 || scene->meshes[0].position_count == 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no geometry");
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no usable geometry (%s)",
                       scene->metadata.warnings.items[0]);
}

bool reader_finish_scene(reader *reader)
{
    scene *scene = reader->scene;
    // A lone mesh has no node yet, and is transformed as it gets one.
    if (transform_now(reader)) {
        const affine transform = affine_from_rows(transform_now(reader));
        scene_transform(scene, &transform);
    }
    if (scene->mesh_count == 0 && !place_lone_mesh(reader))
        return false;
    return drop_unusable_instances(reader) &&
           (scene->instance_count > 0 || fail_without_geometry(reader));
}
