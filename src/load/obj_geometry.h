// Gathers the vertices and elements of an OBJ file's chunks into one mesh.
#pragma once

#include "load/obj_state.h"

typedef struct obj_elements {
    column indices[OBJ_ATTRIBUTE_COUNT]; // An item is an element's corners. Empty when not needed.
    // Elements with an index that was out of range when they were read. Its vertex may yet come.
    column suspects;
    uint32_t usage;
} obj_elements;

// Zero is empty.
typedef struct obj_geometry {
    column attributes[OBJ_ATTRIBUTE_COUNT];
    column colors, diagonals;
    obj_elements elements[ELEMENT_KIND_COUNT];
} obj_geometry;

// Makes room for the next chunk, and sets where its vertices and elements go.
bool obj_geometry_reserve(obj_geometry *geometry, reader *reader, const obj_chunk *chunk,
                          obj_offsets *offsets, uint64_t remaining_chunks);

// Fills that room, on any thread.
void obj_geometry_store(const obj_geometry *geometry, const obj_chunk *chunk,
                        const obj_offsets *offsets);

// Moves it all into the scene's mesh, and warns of indices that are out of range. Those become
// MESH_NO_INDEX, and so do the position indices of the rest of such a face.
bool obj_geometry_finish(obj_geometry *geometry, reader *reader);

void obj_geometry_free(obj_geometry *geometry);
