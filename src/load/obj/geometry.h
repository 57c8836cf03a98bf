// Gathers the vertices and elements of an OBJ file's chunks into the reader's mesh.
#pragma once

#include "load/obj/parse.h"
#include "load/reader.h"

// Where in the whole file a chunk starts.
typedef struct obj_offsets {
    uint64_t line;
    uint32_t attributes[OBJ_ATTRIBUTE_COUNT], elements[ELEMENT_KIND_COUNT];
} obj_offsets;

// An element with an index that was out of range when it was read. Its vertex may yet come.
typedef struct obj_pending {
    uint64_t line;
    uint32_t element;
} obj_pending;

static inline bool is_out_of_range(uint32_t index, size_t count)
{
    return index != MESH_NO_INDEX && index >= count;
}

typedef struct obj_elements {
    array indices[OBJ_ATTRIBUTE_COUNT]; // An item is an element's corners. Empty when not needed.
    array pending;
    uint32_t usage;
} obj_elements;

// A zeroed one is empty.
typedef struct obj_geometry {
    array attributes[OBJ_ATTRIBUTE_COUNT];
    array colors, diagonals;
    obj_elements elements[ELEMENT_KIND_COUNT];
} obj_geometry;

// Makes room for the next chunk, and sets where its vertices and elements go.
bool obj_geometry_reserve(obj_geometry *geometry, reader *reader, const obj_chunk *chunk,
                          obj_offsets *offsets, uint64_t remaining_chunks);

// Fills that room, on any thread.
void obj_geometry_store(const obj_geometry *geometry, const obj_chunk *chunk,
                        const obj_offsets *offsets);

void obj_geometry_free(obj_geometry *geometry);

// Moves it all into the scene's mesh, and warns of indices that are out of range. Those become
// MESH_NO_INDEX, and so do the position indices of the rest of such a face.
bool obj_finish_mesh(obj_geometry *geometry, reader *reader);
