#include "model/scene.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void scene_compose(const scene *scene, const affine *transforms, affine *in_scene)
{
    for (uint32_t i = 0; i < scene->node_count; i++) {
        const uint32_t parent = scene->nodes[i].parent;
        assert(parent == NO_NODE || parent < i);
        const affine *own = transforms ? &transforms[i] : &scene->nodes[i].transform;
        in_scene[i] = parent == NO_NODE ? *own : affine_multiply(&in_scene[parent], own);
    }
}

void scene_transform(scene *scene, const affine *transform)
{
    for (uint32_t i = 0; i < scene->node_count; i++)
        if (scene->nodes[i].parent == NO_NODE)
            scene->nodes[i].transform = affine_multiply(transform, &scene->nodes[i].transform);
    file_frame_transform(&scene->catalog.frame, transform);
}

bool catalog_add_warning(catalog *catalog, tumble_warning_code code, const char *message)
{
    tumble_warning_code *added = array_push(&catalog->warning_codes, sizeof code);
    if (added)
        *added = code;
    return added && string_list_add(&catalog->warnings, message, strlen(message));
}

void catalog_free(catalog *catalog)
{
    string_list_free(&catalog->part_names);
    string_list_free(&catalog->part_objects);
    string_list_free(&catalog->material_names);
    free(catalog->materials);
    for (size_t i = 0; i < catalog->texture_count; i++)
        texture_destroy(catalog->textures[i]);
    free(catalog->textures);
    string_list_free(&catalog->variant_names);
    string_list_free(&catalog->node_names);
    string_list_free(&catalog->ignored);
    string_list_free(&catalog->warnings);
    array_free(&catalog->warning_codes);
    string_list_free(&catalog->source_paths);
    *catalog = (struct catalog){0};
}

void scene_free(scene *scene)
{
    for (uint32_t i = 0; scene->meshes && i < scene->mesh_count; i++)
        mesh_free(&scene->meshes[i]);
    free(scene->meshes);
    free(scene->nodes);
    free(scene->instances);
    catalog_free(&scene->catalog);
    rig_free(&scene->rig);
    *scene = (struct scene){0};
}
