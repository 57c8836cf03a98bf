// What a file describes: meshes, where copies of them stand, and what they are made of.
#pragma once

#include "base/array.h"
#include "base/string_list.h"
#include "math/affine.h"
#include "mesh/mesh.h"
#include "model/file_frame.h"
#include "model/material.h"

#include <tumble/model.h>

// The names, materials and textures that go with the geometry.
typedef struct catalog {
    string_list part_names, material_names;
    // For each part, or for none: the object that an OBJ group is in, which may be "". Any other
    // part is its own object.
    string_list part_objects;
    material *materials; // One for each name.
    texture **textures;  // Those that the materials point to.
    size_t texture_count;
    string_list variant_names; // Of glTF materials.
    string_list warnings;
    array warning_codes;      // A tumble_warning_code for each.
    string_list source_paths; // Every file read: models, material libraries and textures.
    file_frame frame;
} catalog;

#define NO_NODE UINT32_MAX

// A frame of reference in the scene graph.
typedef struct node {
    affine transform; // At rest, from its own coordinates to its parent's.
    uint32_t parent;  // An earlier node, or NO_NODE.
} node;

// One copy of a mesh. The parts in the mesh's runs count from `first_part`, so that each copy can
// have parts of its own.
typedef struct instance {
    uint32_t mesh, node, first_part;
} instance;

// Owns all that it points to. Zero is the empty scene.
typedef struct scene {
    mesh *meshes; // NULL in a model, which has a geometry in place of each.
    node *nodes;
    instance *instances; // In the file's order.
    uint32_t mesh_count, node_count, instance_count;
    catalog catalog;
} scene;

// Finds each node's map to the scene's coordinates. `transforms` replaces the nodes' own, or is
// NULL.
void scene_compose(const scene *scene, const affine *transforms, affine *in_scene);

// Moves all of the scene, by its roots.
void scene_transform(scene *scene, const affine *transform);

// Returns false when out of memory, after which the catalog is only fit to be freed.
bool catalog_add_warning(catalog *catalog, tumble_warning_code code, const char *message);

void catalog_free(catalog *catalog);
void scene_free(scene *scene);
