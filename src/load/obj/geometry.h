// Gathers the vertices and elements of an OBJ file's chunks into the reader's mesh.
#pragma once

#include "load/obj/parse.h"
#include "load/reader.h"

// Where in the whole file a chunk starts.
typedef struct obj_offsets {
    uint64_t line;
    uint32_t attributes[OBJ_ATTRIBUTE_COUNT], elements[ELEMENT_KIND_COUNT];
} obj_offsets;

// An element with an index that was out of range when it was read. The vertex that it names may
// come later in the file.
typedef struct obj_pending {
    uint64_t line;
    uint32_t element;
} obj_pending;

typedef struct obj_elements {
    index_list indices[OBJ_ATTRIBUTE_COUNT]; // For each corner. A list that is not needed is empty.
    LIST_OF(obj_pending) pending;
    uint32_t usage; // Bits of obj_usage.
} obj_elements;

// Zero is the empty geometry.
typedef struct obj_geometry {
    obj_vertices vertices;
    LIST_OF(uint8_t) diagonals; // Empty until a face has more than three corners.
    obj_elements elements[ELEMENT_KIND_COUNT];
} obj_geometry;

// Makes room for the next chunk, and sets where its vertices and elements go.
bool obj_geometry_reserve(obj_geometry *geometry, reader *reader, const obj_chunk *chunk,
                          obj_offsets *offsets, uint64_t remaining_chunks);

// Copies the chunk into the room that was made for it. Any thread may call this.
void obj_geometry_store(const obj_geometry *geometry, const obj_chunk *chunk,
                        const obj_offsets *offsets);

void obj_geometry_free(obj_geometry *geometry);

// Moves the geometry into the reader's mesh, and warns of indices that are out of range. Those
// become MESH_NO_INDEX, and so do the position indices of the rest of such a face.
bool obj_finish_mesh(obj_geometry *geometry, reader *reader);
