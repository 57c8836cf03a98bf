#include "model/scene.h"

#include "base/arena.h"

#include <assert.h>

void scene_compose(const scene *scene, uint32_t count, const affine *transforms, affine *in_scene)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t parent = scene->nodes[i].parent;
        assert(parent == NO_NODE || parent < i);
        const affine *own = transforms ? &transforms[i] : &scene->nodes[i].transform;
        in_scene[i] = parent == NO_NODE ? *own : affine_multiply(&in_scene[parent], own);
    }
}

bool scene_bind_all(scene *scene)
{
    const uint32_t count = (uint32_t)scene->metadata.material_names.count;
    if (!LIST_RESERVE(scene->bindings, count))
        return false;
    for (uint32_t i = 0; i < scene->instance_count; i++)
        if (!scene->instances[i].bindings)
            scene->instances[i].bindings = (uint32_t)scene->bindings.count + 1;
    for (uint32_t material = 0; material < count; material++)
        scene->bindings.items[scene->bindings.count++] = material;
    return true;
}

uint32_t *scene_find_fixed_bindings(const scene *scene)
{
    SCOPED_FREE bool *has_variants = memory_zeroed(scene->bindings.count + 1, sizeof *has_variants);
    uint32_t *fixed = has_variants ? memory_zeroed(scene->mesh_count, sizeof *fixed) : NULL;
    if (!fixed)
        return NULL;
    for (size_t i = 0; i < scene->variant_bindings.count; i++)
        has_variants[scene->variant_bindings.items[i].bindings] = true;
    for (uint32_t i = 0; i < scene->instance_count; i++)
        fixed[scene->instances[i].mesh] = scene->instances[i].bindings;
    for (uint32_t i = 0; i < scene->instance_count; i++) {
        const instance *instance = &scene->instances[i];
        assert(instance->bindings > 0);
        // A drive may change any material's alpha mode, as a variant does.
        if (fixed[instance->mesh] != instance->bindings || has_variants[instance->bindings] ||
            scene->rig.drives.count > 0)
            fixed[instance->mesh] = 0;
    }
    return fixed;
}

void scene_transform(scene *scene, const affine *transform)
{
    for (uint32_t i = 0; i < scene->node_count; i++)
        if (scene->nodes[i].parent == NO_NODE)
            scene->nodes[i].transform = affine_multiply(transform, &scene->nodes[i].transform);
    file_frame_transform(&scene->metadata.frame, transform);
    const double scale = cbrt(fabs(affine_determinant(transform)));
    for (size_t i = 0; i < scene->rig.lamps.count; i++)
        scene->rig.lamps.items[i].metre *= scale;
    for (size_t i = 0; i < scene->rig.cameras.count; i++)
        scene->rig.cameras.items[i].scale *= scale;
}

bool metadata_add_warning(metadata *metadata, tumble_warning_code code, const char *message)
{
    return LIST_ADD(metadata->warning_codes, code) &&
           string_list_add(&metadata->warnings, message, strlen(message));
}

static void metadata_free(metadata *metadata)
{
    string_list_free(&metadata->part_names);
    string_list_free(&metadata->part_objects);
    string_list_free(&metadata->material_names);
    free(metadata->materials);
    for (size_t i = 0; i < metadata->texture_count; i++)
        texture_destroy(metadata->textures[i]);
    free(metadata->textures);
    string_list_free(&metadata->variant_names);
    string_list_free(&metadata->node_names);
    string_list_free(&metadata->scene_names);
    string_list_free(&metadata->ignored);
    string_list_free(&metadata->warnings);
    LIST_FREE(metadata->warning_codes);
    string_list_free(&metadata->source_paths);
    string_list_free(&metadata->missing_images);
    string_list_free(&metadata->file_paths);
    LIST_FREE(metadata->file_first_parts);
    LIST_FREE(metadata->file_first_nodes);
}

void scene_free(scene *scene)
{
    for (uint32_t i = 0; scene->meshes && i < scene->mesh_count; i++)
        mesh_free(&scene->meshes[i]);
    free(scene->meshes);
    free(scene->nodes);
    free(scene->instances);
    free(scene->bindings.items);
    free(scene->variant_bindings.items);
    metadata_free(&scene->metadata);
    rig_free(&scene->rig);
    *scene = (struct scene){0};
}
