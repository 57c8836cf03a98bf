// What a file describes: meshes, where copies of them stand, and what they are made of.
#pragma once

#include "mesh/mesh.h"
#include "model/file_frame.h"
#include "model/info.h"
#include "model/material.h"
#include "model/rig.h"

#include <tumble/model.h>

// The names, materials and textures that go with the geometry.
typedef struct metadata {
    string_list part_names, material_names;
    // Empty, or for each part the object that the part is in, which may be "". Only an OBJ file
    // tells objects from parts; elsewhere a part is its own object.
    string_list part_objects;
    material *materials; // One for each name.
    texture **textures;  // The textures that the materials point to.
    size_t texture_count;
    string_list variant_names; // Of glTF materials.
    string_list node_names;
    string_list scene_names; // Of a glTF's scenes, only one of which is read.
    uint32_t shown_scene;
    string_list ignored; // What the files have and nothing uses, in words.
    string_list warnings;
    LIST_OF(tumble_warning_code) warning_codes; // One for each warning.
    string_list source_paths; // Every file read: models, material libraries and textures.
    // For each texture that was not found, three strings: the model's path, the path of the file
    // that names the texture, and that name.
    string_list missing_images;
    // In a scene of several files, each file's path, first part and first node. Otherwise all are
    // empty. A tumble_scene has no paths, and a first part for each object.
    string_list file_paths;
    LIST_OF(uint32_t) file_first_parts, file_first_nodes;
    file_frame frame;
    point_scalars scalars;
    // The file's solid has cuts or additions that its triangles lack, so its volume is unknown.
    bool is_shape_partial;
} metadata;

// A frame of reference in the scene graph.
typedef struct node {
    affine transform; // At rest, from its own coordinates to its parent's.
    uint32_t parent;  // An earlier node, or NO_NODE.
    uint32_t name;    // One more than an index into `node_names`, or 0 for none.
    bool is_joint;    // The node is part of a skeleton.
} node;

// One copy of a mesh. Each copy may have its own parts and materials.
typedef struct instance {
    uint32_t mesh, node;
    uint32_t first_part; // The parts in the mesh's runs count from here.
    // One more than an index into the rig's deformers, or 0 for a rigid mesh. The node does not
    // move a skinned mesh.
    uint32_t deformer;
    // One more than the index in the scene's `bindings` where this instance's table starts. With
    // 0, each of the mesh's slots is the scene's material of the same number.
    uint32_t bindings;
    // A slicer's negative part. A ghost is drawn, but is left out of the bounds and the checks, and
    // the metadata's `is_shape_partial` must be set.
    bool is_ghost;
    bool is_aside; // On another build plate than the first. The default camera does not frame it.
} instance;

// While a variant is chosen, one slot of one table of bindings has another material.
typedef struct variant_binding {
    uint32_t variant;  // An index into the metadata's `variant_names`.
    uint32_t bindings; // The table, as an instance names it.
    uint32_t slot, material;
} variant_binding;

// Owns all that it points to. Zero is the empty scene.
typedef struct scene {
    mesh *meshes; // NULL in a model, which has a geometry in place of each.
    node *nodes;
    instance *instances; // In the file's order.
    uint32_t mesh_count, node_count, instance_count;
    // A mesh's runs name material slots. These are tables, end to end, that give the material for
    // each slot.
    LIST_OF(uint32_t) bindings;
    LIST_OF(variant_binding) variant_bindings;
    uint32_t variant; // One more than the index of the variant chosen at loading, or 0 for none.
    bool has_callers_lamps; // A tumble_scene was given lights, which are never dimmed or left out.
    metadata metadata;
    rig rig;
} scene;

// A transform with a larger number would overflow the renderer's floats.
static inline bool transform_is_usable(const affine *map)
{
    const vector sizes =
        vector_add(vector_add(vector_absolute(map->x), vector_absolute(map->y)),
                   vector_add(vector_absolute(map->z), vector_absolute(map->origin)));
    return sizes.x + sizes.y + sizes.z <= 1e20;
}

// Returns a map that shrinks everything to a point if a clip has sent this map out of range.
static inline affine transform_or_nothing(affine map)
{
    return transform_is_usable(&map) ? map : (affine){0};
}

// Finds the maps of the first `count` nodes to the scene's coordinates. `transforms` replaces the
// nodes' own, or is NULL.
void scene_compose(const scene *scene, uint32_t count, const affine *transforms, affine *in_scene);

// Gives a table of bindings to each instance that has none. Returns false when out of memory.
bool scene_bind_all(scene *scene);

// Returns, for each mesh, the table of bindings that every instance has in every variant, or 0
// where they differ. Every instance must have a table. The caller frees the array; NULL is out of
// memory.
uint32_t *scene_find_fixed_bindings(const scene *scene);

// Moves all of the scene, by its roots.
void scene_transform(scene *scene, const affine *transform);

// Returns false when out of memory, after which the metadata is only fit to be freed.
bool metadata_add_warning(metadata *metadata, tumble_warning_code code, const char *message);

void scene_free(scene *scene);
