// Blends only the splats between two distances, for what must go between them.
#pragma once

#include "render/passes/stages.h"
#include "render/splats/splats.h"

// What splats make of a bin's pixels: a premultiplied colour, and the share of light that passes.
typedef float bin_floats[BIN_SIZE][BIN_SIZE];
typedef struct splat_sums {
    alignas(CACHE_LINE) bin_floats colors[3];
    bin_floats clear;
} splat_sums;

// At each pixel of a bin, the splats from the near distance up to, but not including, the far.
typedef struct splat_slab {
    alignas(CACHE_LINE) bin_floats nears;
    bin_floats fars;
    splat_sums sums;
} splat_slab;

#define blend_slab KERNEL(blend_slab)
#define lay_sums_over KERNEL(lay_sums_over)
#define draw_veiled KERNEL(draw_veiled)

// Fills the slab's sums, where its near distance is less than its far. Returns false, and fills
// nothing, if no splat lies within the slab.
bool blend_slab(const splat_pass *pass, int32_t x, int32_t y, const splat_key *keys, uint32_t count,
                splat_slab *slab);

// Lays the sums over the target's pixels.
void lay_sums_over(const splat_pass *pass, int32_t x, int32_t y, splat_sums *sums);

// The `blend_veiled` of splat_kernels.
void draw_veiled(const splat_pass *pass, tile *tile, const splat_key *keys, uint32_t count);
