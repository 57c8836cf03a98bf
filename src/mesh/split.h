// A mesh's colours and second texture coordinates belong to its positions. Where a format gives
// them to faces or corners, a position whose corners differ must be repeated.
#pragma once

#include "mesh/mesh.h"

// `keys` has a number for each corner, of each kind of element that the mesh has. Repeats
// positions, with their colours and deformation, until all the corners at a position have one key.
// The mesh must have no second texture coordinates, tangents or attributes.
//
// Returns each position's key, which is `unused_key` where there is no corner. The caller frees the
// array. NULL is out of memory, after which the mesh is only fit to be freed.
uint32_t *split_positions(mesh *mesh, uint32_t *const keys[ELEMENT_KIND_COUNT],
                          uint32_t unused_key);

// Colours a mesh that has no colours yet, from a colour or 0 for each corner. Returns false when
// out of memory.
bool split_by_colors(mesh *mesh, uint32_t *const colors[ELEMENT_KIND_COUNT]);

// The same from a colour or 0 for each triangle, in a mesh without points. Lines get no colour.
bool split_by_face_colors(mesh *mesh, const uint32_t *face_colors);
