// KHR_animation_pointer, for what is not a node: the numbers of materials, lights and cameras.
#pragma once

#include "load/gltf/materials.h"

// Set the materials, and zero the rest.
typedef struct gltf_pointers {
    const gltf_materials *materials;
    // For each item of a collection and each property, one more than the property's first value in
    // the rig, or 0. Each table is NULL until a channel points into that collection.
    uint32_t *firsts[GLTF_COLLECTION_COUNT];
} gltf_pointers;

// Splits a pointer such as "/nodes/2/scale" into an item, which is absent unless the pointer leads
// into that collection, and the path that follows.
gltf_value gltf_pointer_item(const gltf_document *document, const char *pointer,
                             gltf_collection collection, const char **path);

// Aims the track at what the pointer names. The track is left without a width if that does not
// show, with a warning where that changes the picture.
bool gltf_pointers_aim(gltf_pointers *pointers, const char *pointer, track *track);

// Adds the drives from the tracks' values to their owners, once every track is aimed.
bool gltf_pointers_add_drives(const gltf_pointers *pointers);
void gltf_pointers_free(gltf_pointers *pointers);
