// A still is the average of several frames, called its steps, each shifted by a fraction of a
// pixel. In the studio a still also has shadows and ambient occlusion.
//
// Most of a picture is smooth, and every step would find the same colour there. So in the studio
// only the first step is shaded in full. It is then *surveyed* for its occlusion and its edges. A
// later step shades a pixel only at such an edge, or where the step sees other surfaces.
#pragma once

#include "render/pipeline.h"

enum { STILL_STEPS = 8 };

// A pixel's *tone* is the square roots of its red, green and blue light, which are about as even to
// the eye as sRGB is. Each has this many bits, so that its rounding hardly shows in the picture.
enum { TONE_BITS = 10 };

// What the survey finds for a pixel is one word, its *guide*. From the lowest bits, these are:
enum {
    // How far apart the tones around the pixel are, up to this.
    MOST_CONTRAST = (1 << TONE_BITS) - 1,
    // How far the same surface's depth may differ between steps, in parts of a pixel's width.
    TOLERANCE_SHIFT = TONE_BITS,
    TOLERANCE_PER_PIXEL = 8,
    // The share of reflected light that occlusion leaves, in units of 1 / SUM_UNIT.
    OPENNESS_SHIFT = TOLERANCE_SHIFT + 8,
};

// One tile's part of a still, in the tile's order of pixels. A word holds two values in the order
// of its name, high half first, and in units of 1 / SUM_UNIT. Colours are premultiplied by alpha.
typedef struct tile_sums {
    alignas(CACHE_LINE) uint32_t step_count; // The steps before this number have been added.

    // What the first step shows.
    alignas(CACHE_LINE) float first_depths[TILE_PIXELS];
    uint32_t first_red_blue[TILE_PIXELS], first_alpha_green[TILE_PIXELS];

    // The sums over all the steps, in which the first step stands in for any sample that has not
    // been shaded. Until the survey, they hold the first step's emitted colour instead.
    uint32_t red_blue[TILE_PIXELS], alpha_green[TILE_PIXELS];
    // The guide's openness, and below that the same sum, of 1 wherever something is drawn.
    uint32_t openness_coverage[TILE_PIXELS];

    // What later steps read for every pixel, besides its depth: the low bits of its guide, and
    // above those a name for what the first step shows. Only the studio has memory for these.
    uint32_t checks[TILE_PIXELS];
} tile_sums;

// As fine as half a word allows, which is finer than sRGB's darkest step.
enum { SUM_UNIT = 255 * 32 };
_Static_assert((SUM_UNIT * STILL_STEPS) <= UINT16_MAX, "a sum fits in half a word");

// Rows take turns at TAP_SETS sets of taps, which look for what occludes a pixel: some nearby, and
// indoors some more across the room.
enum { TAP_SETS = 4, NEAR_PAIRS = 14, ROOM_PAIRS = 8 };

typedef struct displacement {
    int32_t x, y;
} displacement;

// Occlusion looks this far to one side of a pixel, and as far to the other side.
typedef struct tap_pair {
    displacement step;
    float x, y, squared_length; // The same, in pixels.
} tap_pair;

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

    // In the studio, the first step's depths, for the band and the rows that taps reach beyond it.
    // Each row has as much of NO_DEPTH on both sides.
    float *depths;
    uint32_t *tones; // The first step's, for the band alone, and laid out likewise.
    size_t stride;
    row_range depth_rows;
    tap_pair near_taps[TAP_SETS][NEAR_PAIRS], room_taps[TAP_SETS][ROOM_PAIRS];
    // How far the taps of each kind may be from their pixel. `room_reach` is 0 out of doors.
    int32_t near_reach, room_reach, eye_dome_reach;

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
    return accumulator->depths + (size_t)(y - accumulator->depth_rows.begin) * accumulator->stride;
}

static inline uint32_t *accumulator_tone_row(const accumulator *accumulator, int32_t y)
{
    return accumulator->tones + (size_t)(y - accumulator->rows.begin) * accumulator->stride;
}

// A still's sums are several times the size of its pixels, so a still that is taller than a display
// may be drawn in bands of this height.
static inline int32_t still_band_height(int32_t height)
{
    enum { TALLEST_WHOLE_STILL = 2304, BAND_COUNT = 8 };
    return height > TALLEST_WHOLE_STILL ? height / BAND_COUNT / TILE_HEIGHT * TILE_HEIGHT : height;
}

// Lines and ink can be thinner than a pixel, and lie flat on a surface, so every step shades them.
static inline bool frame_shades_all(const frame *frame)
{
    return frame->has_lines || frame->look.style != TUMBLE_SOLID;
}

// Adds step number `step` to the still, for the target's rows, and writes the picture so far if
// `shows_picture`. Only step 0 writes the target's other arrays. A step that was cancelled may be
// drawn again.
bool still_draw_step(accumulator *accumulator, pipeline *pipeline, const frame *frame,
                     const target *picture, uint32_t step, bool shows_picture);
