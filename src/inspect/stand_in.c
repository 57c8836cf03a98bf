#include "inspect/stand_in.h"

#include "base/error.h"
#include "mesh/normals.h"
#include "model/model.h"
#include "os/memory.h"

#include <string.h>

static bool copy_strings(string_list *copy, const string_list *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        if (!string_list_add(copy, strings->items[i], strlen(strings->items[i])))
            return false;
    return true;
}

static bool fill_metadata(metadata *metadata, const struct metadata *original,
                          const stand_in_material *materials, size_t count)
{
    metadata->frame = original->frame;
    metadata->materials = memory_allocate(count, sizeof *metadata->materials);
    for (size_t i = 0; metadata->materials && i < count; i++) {
        metadata->materials[i] = material_default();
        for (int k = 0; k < 3; k++)
            metadata->materials[i].base_color[k] =
                (float)(materials[i].color >> (16 - 8 * k) & 255) / 255;
        if (!string_list_add(&metadata->material_names, materials[i].name,
                             strlen(materials[i].name)))
            return false;
    }
    return metadata->materials && copy_strings(&metadata->part_names, &original->part_names) &&
           copy_strings(&metadata->part_objects, &original->part_objects);
}

tumble_model *stand_in_create(const tumble_model *original, mesh *mesh,
                              const stand_in_material *materials, size_t material_count, pool *pool,
                              tumble_error *error)
{
    scene scene = {.meshes = malloc(sizeof *scene.meshes),
                   .nodes = malloc(sizeof *scene.nodes),
                   .instances = malloc(sizeof *scene.instances)};
    if (!scene.meshes || !scene.nodes || !scene.instances ||
        !fill_metadata(&scene.metadata, &original->scene.metadata, materials, material_count) ||
        !normals_generate(mesh, NULL, pool)) {
        mesh_free(mesh);
        scene_free(&scene);
        error_out_of_memory(error);
        return NULL;
    }
    scene.meshes[scene.mesh_count++] = *mesh;
    *mesh = (struct mesh){0};
    scene.nodes[scene.node_count++] = (node){.transform = affine_identity(), .parent = NO_NODE};
    scene.instances[scene.instance_count++] = (instance){0};
    return model_build(&scene, pool, error);
}
