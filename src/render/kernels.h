// The inner loops. The files in passes/, visibility/ and shading/ are compiled once for each
// instruction set.
#pragma once

#include "render/frame.h"
#include "render/refinement.h"

typedef struct kernels {
    // Tests an instance's clusters from `begin` up to `end`, and lists those that may be seen from
    // `next_entry` on. Gives the entry after them.
    uint32_t (*cull)(const frame *frame, uint32_t instance, uint32_t begin, uint32_t end,
                     uint32_t next_entry);
    // Writes the frame's pixels in the tile's rectangle.
    void (*draw)(const frame *frame, tile *tile);
    // Shades a row of pixels by the refinement's depths around them.
    void (*eye_dome)(const frame *frame, const refinement *refinement, int32_t y, uint32_t *row);
    // Adds a row of the step's frame to the still, and writes that row as it now stands.
    void (*refine)(const frame *frame, const refinement *refinement, int32_t y, uint32_t *row);
} kernels;

extern const kernels kernels_baseline, kernels_avx2, kernels_avx512;

// The kernels for `*cpu`, or NULL when the build or the processor lacks them. TUMBLE_CPU_BEST is
// replaced by the choice.
const kernels *kernels_choose(tumble_cpu *cpu);
