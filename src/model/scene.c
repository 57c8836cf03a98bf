#include "model/scene.h"

#include <stdlib.h>

void catalog_free(catalog *catalog)
{
    string_list_free(&catalog->part_names);
    string_list_free(&catalog->part_objects);
    string_list_free(&catalog->material_names);
    free(catalog->materials);
    for (size_t i = 0; i < catalog->texture_count; i++)
        texture_destroy(catalog->textures[i]);
    free(catalog->textures);
    string_list_free(&catalog->warnings);
    string_list_free(&catalog->source_paths);
    *catalog = (struct catalog){0};
}

void scene_free(scene *scene)
{
    mesh_free(&scene->mesh);
    catalog_free(&scene->catalog);
}
