// A refined still is the average of several frames, each shifted by a fraction of a pixel, and in
// the studio darkened where little of the sky can be seen.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { REFINEMENT_STEPS = 8, OCCLUSION_TAPS = 16 };

typedef struct displacement {
    int32_t x, y;
} displacement;

typedef struct row_range {
    int32_t begin, end;
} row_range;

// Zero is a refinement with no memory yet.
typedef struct refinement {
    uint32_t step;
    int32_t width, height;
    row_range rows, depth_rows; // Those in memory. Depths are wanted as far as the taps reach.
    bool has_occlusion;
    int32_t dome_reach;                // How far eye-dome lighting looks, which is within `reach`.
    int32_t reach;                     // Of the farthest tap.
    displacement taps[OCCLUSION_TAPS]; // Where to look for what shades a pixel, in pixels from it.

    // Rows are `stride` apart, which is a whole number of vectors.
    size_t stride;
    uint32_t *pixels; // This step's frame.
    // Sums of premultiplied channels, two to a word.
    uint32_t *red_blue, *alpha_green;
    float *occlusions;
    // This step's depths, with `reach` or more of NO_DEPTH before and after each row.
    float *depths;
    size_t depth_stride;

    void *memory;
    size_t memory_size;
} refinement;

// Makes room for the first step of a picture's `rows`, which start on a tile. False is out of
// memory.
bool refinement_start(refinement *refinement, int32_t width, int32_t height, row_range rows,
                      bool has_occlusion);

static inline float *refinement_depth_row(const refinement *refinement, int32_t y)
{
    return refinement->depths +
           (size_t)(y - refinement->depth_rows.begin) * refinement->depth_stride;
}

// Where the row starts in each of the other arrays.
static inline size_t refinement_row_start(const refinement *refinement, int32_t y)
{
    return (size_t)(y - refinement->rows.begin) * refinement->stride;
}

// Chooses the step's taps, and gives its shift in subpixels.
displacement refinement_prepare_step(refinement *refinement, uint32_t step);

void refinement_free(refinement *refinement);
