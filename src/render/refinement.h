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

// Zero is a refinement with no memory yet.
typedef struct refinement {
    uint32_t step;
    int32_t width, height;
    bool has_occlusion;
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

// Makes room for a picture's first step. False is out of memory.
bool refinement_start(refinement *refinement, int32_t width, int32_t height, bool has_occlusion);

// Chooses the step's taps, and gives its shift in subpixels.
displacement refinement_prepare_step(refinement *refinement, uint32_t step);

void refinement_free(refinement *refinement);
