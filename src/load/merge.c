// Meshes and textures change hands whole. Only the numbers that refer to them are rewritten.
#include "load/merge.h"

#include "base/error.h"
#include "load/reader.h"
#include "os/memory.h"

#include <string.h>

static bool make_room(scene *merged, const scene *scenes, size_t count, tumble_error *error)
{
    size_t meshes = 0, nodes = 0, instances = 0, materials = 0, textures = 0;
    for (const scene *scene = scenes; scene < scenes + count; scene++) {
        meshes += scene->mesh_count;
        nodes += scene->node_count;
        instances += scene->instance_count;
        materials += scene->metadata.material_names.count;
        textures += scene->metadata.texture_count;
    }
    if (meshes > LOAD_MAX_INSTANCES || nodes > LOAD_MAX_INSTANCES || instances > LOAD_MAX_INSTANCES)
        return error_set(error, TUMBLE_ERROR_LIMIT,
                         "together the files are past the limit of %d meshes, nodes or instances",
                         LOAD_MAX_INSTANCES);
    merged->meshes = memory_allocate(meshes, sizeof *merged->meshes);
    merged->nodes = memory_allocate(nodes, sizeof *merged->nodes);
    merged->instances = memory_allocate(instances, sizeof *merged->instances);
    merged->metadata.materials = memory_allocate(materials, sizeof(material));
    merged->metadata.textures = memory_allocate(textures, sizeof(texture *));
    return (merged->meshes && merged->nodes && merged->instances && merged->metadata.materials &&
            merged->metadata.textures) ||
           error_out_of_memory(error);
}

static void append_instances(scene *all, const scene *added)
{
    for (uint32_t i = 0; i < added->instance_count; i++) {
        const instance *instance = &added->instances[i];
        all->instances[all->instance_count++] = (struct instance){
            .mesh = all->mesh_count + instance->mesh,
            .node = all->node_count + instance->node,
            .bindings = (uint32_t)all->bindings.count + instance->bindings,
            .first_part = (uint32_t)all->metadata.part_names.count + instance->first_part,
            .deformer =
                instance->deformer ? (uint32_t)all->rig.deformers.count + instance->deformer : 0,
            .is_ghost = instance->is_ghost,
            .is_aside = instance->is_aside,
        };
    }
}

static void append_nodes(scene *all, const scene *added)
{
    const uint32_t first = all->node_count;
    for (uint32_t i = 0; i < added->node_count; i++) {
        node *node = &all->nodes[all->node_count++];
        *node = added->nodes[i];
        if (node->parent != NO_NODE)
            node->parent += first;
        if (node->name)
            node->name += (uint32_t)all->metadata.node_names.count;
    }
}

static void append_meshes(scene *all, scene *added)
{
    for (uint32_t i = 0; i < added->mesh_count; i++)
        all->meshes[all->mesh_count++] = added->meshes[i];
    added->mesh_count = 0;
}

static bool append_bindings(scene *all, const scene *added)
{
    const uint32_t first_material = (uint32_t)all->metadata.material_names.count,
                   first_variant = (uint32_t)all->metadata.variant_names.count;
    if (added->variant)
        all->variant = first_variant + added->variant;
    for (size_t i = 0; i < added->variant_bindings.count; i++) {
        variant_binding binding = added->variant_bindings.items[i];
        binding.variant += first_variant;
        binding.bindings += (uint32_t)all->bindings.count;
        binding.material += first_material;
        if (!LIST_ADD(all->variant_bindings, binding))
            return false;
    }
    for (size_t i = 0; i < added->bindings.count; i++)
        if (!LIST_ADD(all->bindings, first_material + added->bindings.items[i]))
            return false;
    return true;
}

static bool append_strings(string_list *all, const string_list *added)
{
    for (size_t i = 0; i < added->count; i++)
        if (!string_list_add(all, added->items[i], strlen(added->items[i])))
            return false;
    return true;
}

static bool append_metadata(metadata *all, metadata *added)
{
    for (size_t i = 0; i < added->material_names.count; i++)
        all->materials[all->material_names.count + i] = added->materials[i];
    for (size_t i = 0; i < added->texture_count; i++)
        all->textures[all->texture_count++] = added->textures[i];
    added->texture_count = 0;
    all->is_shape_partial |= added->is_shape_partial;
    all->scalars.has_survey_classes |= added->scalars.has_survey_classes;
    const tumble_warning_code *codes = added->warning_codes.items;
    for (size_t i = 0; i < added->warnings.count; i++)
        if (!metadata_add_warning(all, codes[i], added->warnings.items[i]))
            return false;
    return append_strings(&all->material_names, &added->material_names) &&
           append_strings(&all->part_names, &added->part_names) &&
           append_strings(&all->part_objects, &added->part_objects) &&
           append_strings(&all->variant_names, &added->variant_names) &&
           append_strings(&all->node_names, &added->node_names) &&
           append_strings(&all->ignored, &added->ignored) &&
           append_strings(&all->source_paths, &added->source_paths);
}

bool merge_scenes(scene *merged, scene *scenes, size_t count, tumble_error *error)
{
    if (count == 1) {
        *merged = scenes[0];
        scenes[0] = (scene){0};
        return true;
    }
    if (!make_room(merged, scenes, count, error))
        return false;
    merged->metadata.frame = scenes[0].metadata.frame;
    // Each step numbers from the counts that the later steps then raise.
    for (scene *scene = scenes; scene < scenes + count; scene++) {
        file_frame_merge(&merged->metadata.frame, &scene->metadata.frame);
        if (!scene_bind_all(scene))
            return error_out_of_memory(error);
        append_instances(merged, scene);
        if (!append_bindings(merged, scene) ||
            !rig_append(&merged->rig, &scene->rig, merged->mesh_count, merged->node_count))
            return error_out_of_memory(error);
        append_nodes(merged, scene);
        append_meshes(merged, scene);
        if (!append_metadata(&merged->metadata, &scene->metadata))
            return error_out_of_memory(error);
    }
    return true;
}
