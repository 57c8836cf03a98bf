// What a reader gives: geometry, and the names, materials and textures that go with it.
#pragma once

#include "base/string_list.h"
#include "mesh/mesh.h"
#include "model/material.h"

// Everything but the geometry. It passes unchanged from a scene to its model.
typedef struct catalog {
    string_list part_names, material_names;
    // For each part, or for none: the object that an OBJ group is in, which may be "". Any other
    // part is its own object.
    string_list part_objects;
    material *materials; // One for each name.
    texture **textures;  // Those that the materials point to.
    size_t texture_count;
    string_list warnings;
    string_list source_paths; // Every file read: models, material libraries and textures.
} catalog;

// Owns all that it points to. Zero is the empty scene.
typedef struct scene {
    mesh mesh;
    catalog catalog;
} scene;

void catalog_free(catalog *catalog);
void scene_free(scene *scene);
