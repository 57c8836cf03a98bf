// A still is the average of several frames, called its steps, each shifted by a fraction of a
// pixel. In the studio a still also has shadows and ambient occlusion.
#pragma once

#include "render/pipeline.h"

enum { STILL_STEPS = 8, OCCLUSION_TAPS = 16 };

// One tile's sums over the steps so far. Each word holds two sums, in the order of its name, high
// half first. A step adds a value from 0 to 1 to each, in units of 1 / SUM_UNIT.
typedef struct tile_sums {
    alignas(CACHE_LINE) uint32_t step_count; // The steps before this number have been added.

    // These are in the tile's order of pixels. Colours are premultiplied by alpha. Where a step
    // draws nothing it adds nothing, and `coverage` counts the steps that did draw.
    alignas(CACHE_LINE) uint32_t red_blue[TILE_PIXELS];
    uint32_t alpha_green[TILE_PIXELS], coverage_emitted_green[TILE_PIXELS];

    // Only the studio has memory for the rest. The emitted colour is the part of the colour that
    // occlusion leaves alone.
    uint32_t emitted_red_blue[TILE_PIXELS];
    uint32_t occlusion_eye_dome[TILE_PIXELS]; // Row after row.
} tile_sums;

// As fine as half a word allows, which is finer than sRGB's darkest step.
enum { SUM_UNIT = 255 * 32 };
_Static_assert((SUM_UNIT * STILL_STEPS) <= UINT16_MAX, "a sum fits in half a word");

typedef struct displacement {
    int32_t x, y;
} displacement;

// What a still keeps from one step to the next. A zeroed accumulator has no memory yet.
typedef struct accumulator {
    uint32_t step; // The step being drawn, from 0.
    int32_t width, height;
    bool is_physical;
    row_range rows; // The band that is being summed.

    // For each tile of the band, its sums, or NULL while nothing has been drawn there. Tiles take
    // their memory in turn from `sums`, so the background costs neither time nor pages.
    tile_sums **tiles;
    char *sums;
    _Atomic uint32_t claimed_count;
    size_t tile_size; // In bytes.

    // In the studio, the step's depths, for the band and `reach` rows beyond it. Each row has
    // `reach` or more of NO_DEPTH on both sides.
    float *depths;
    size_t depth_stride;
    row_range depth_rows;
    displacement taps[OCCLUSION_TAPS]; // Where this step looks for what occludes a pixel.
    int32_t reach;                     // No tap is farther from its pixel than this.
    int32_t eye_dome_reach;            // The same for eye-dome lighting, and never more.

    void *memory;
    size_t memory_size;
} accumulator;

static inline tile_sums **accumulator_tile(const accumulator *accumulator, const tile *tile)
{
    return accumulator->tiles + tile->x / TILE_WIDTH +
           count_tiles(accumulator->width, (row_range){accumulator->rows.begin, tile->y});
}

static inline float *accumulator_depth_row(const accumulator *accumulator, int32_t y)
{
    return accumulator->depths +
           (size_t)(y - accumulator->depth_rows.begin) * accumulator->depth_stride;
}

// Adds step number `step` to the still, for the target's rows, and writes the picture so far if
// `shows_picture`. Only step 0 writes the target's other arrays. A step that was cancelled may be
// drawn again.
bool still_draw_step(accumulator *accumulator, pipeline *pipeline, const frame *frame,
                     const target *picture, uint32_t step, bool shows_picture);
