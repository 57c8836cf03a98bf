// The filaments that a user of PrusaSlicer, Bambu Studio or OrcaSlicer painted on a mesh.
#pragma once

#include "load/3mf/document.h"

// Whether the brush split the triangle into pieces, each with a filament of its own.
bool paint_is_split(const document *document, const paint *paint);

// The filament of a triangle that is not split, from 1; 0 is unpainted.
uint32_t paint_filament(const document *document, const paint *paint);

// A triangle that the brush split.
typedef struct split_triangle {
    const paint *paint;
    uint32_t plain_color; // 0xAARRGGBB, for the pieces that are unpainted.
    double sides[3]; // The length from each corner to the next, as a share of the mesh's diagonal.
    uint32_t first_texcoord; // Of its three corners.
} split_triangle;

// What a split triangle takes of an atlas at the least, and the most such triangles that fit.
enum { ATLAS_LEAST_CELL_PIXELS = 8 * 8, ATLAS_MAX_TRIANGLES = 1 << 22 };

// Draws the triangles' pieces into a new image, which the caller frees, and writes the corners'
// texture coordinates. The cells are made smaller until they fit `pixel_budget`, or are the least.
// Returns false when out of memory.
bool painting_bake(image *atlas, float (*texcoords)[2], const document *document,
                   const split_triangle *triangles, size_t count, uint64_t pixel_budget);
