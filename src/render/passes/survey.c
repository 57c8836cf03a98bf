// The survey of a still's first step, which gives each pixel its guide.
//
// Ambient occlusion, and eye-dome lighting for bare points, come from the depths alone. Both take
// the depths around a pixel as a landscape, with its heights measured in pixels.
#include "render/passes/stages.h"
#include "render/shading/color.h"
#include "render/still.h"

// A tap counts for nothing until its angle above the surface has this sine. That keeps the facets
// of a coarse mesh from shading one another.
#define OCCLUSION_LEAST_SINE 0.12f

// What is this many times the taps' reach from a pixel is some other object, and does not occlude.
#define OCCLUSION_RANGE 2.5f

// The brightness lost for each unit of mean occlusion, nearby and across a room, and the least that
// is left.
#define NEAR_STRENGTH 1.5f
#define ROOM_STRENGTH 1.3f
#define LEAST_BRIGHTNESS 0.35f

// A neighbour at this slope darkens half as much as it can, and at most it adds this strength to
// the divisor of the pixel's brightness.
#define EYE_DOME_HALF_SLOPE 2.0f
#define EYE_DOME_STRENGTH 0.45f

// The gentler of the slopes to either side, so that a silhouette is not taken for a steep surface.
INLINE floats gentler_slope(floats before, floats center, floats after)
{
    const floats rise_before = center - before, rise_after = after - center;
    return choose(less(absolute(rise_before), absolute(rise_after)), rise_before, rise_after);
}

// A vector of pixels in one row, and the surface that they show.
typedef struct landscape {
    const float *depths; // The first pixel's, among the accumulator's.
    int32_t y;
    floats depth;
    floats to_height;        // Takes a difference of depths to pixels.
    floats slope_x, slope_y; // The height gained for each pixel to the right, and down.
} landscape;

INLINE landscape landscape_at(const view *view, const accumulator *band, int32_t x, int32_t y)
{
    const float *here = accumulator_depth_row(band, y) + x;
    const floats depth = load_floats(here);
    const floats above = y > 0 ? load_floats(here - band->stride) : splat(NO_DEPTH);
    const floats below = y + 1 < band->height ? load_floats(here + band->stride) : splat(NO_DEPTH);
    const floats to_height = 1 / (view->pixel_depth * depth_scale(view, depth));
    return (landscape){here,
                       y,
                       depth,
                       to_height,
                       gentler_slope(load_floats(here - 1), depth, load_floats(here + 1)) *
                           to_height,
                       gentler_slope(above, depth, below) * to_height};
}

// After McGuire and others, "The Alchemy Screen-Space Ambient Obscurance Algorithm" (2011). A tap
// counts by how far it rises above the pixel's own plane. Returns the taps' mean, from 0 to 1.
INLINE floats find_occlusion(const accumulator *band, const landscape *at, const tap_pair *pairs,
                             int32_t count, int32_t reach)
{
    const vec3 normal = normalize((vec3){-at->slope_x, -at->slope_y, splat(1)});
    const float range = OCCLUSION_RANGE * (float)reach;
    const floats falloff = splat(-1 / (range * range));
    floats sums[2] = {splat(0), splat(0)};
    for (const tap_pair *pair = pairs; pair < pairs + count; pair++) {
        const floats aside = mul_add(normal.x, splat(pair->x), normal.y * pair->y);
        const ptrdiff_t step = pair->step.y * (ptrdiff_t)band->stride + pair->step.x;
#pragma GCC unroll 2
        for (int32_t side = -1; side <= 1; side += 2) {
            if ((uint32_t)(at->y + side * pair->step.y) >= (uint32_t)band->height)
                continue;
            const floats height =
                (load_floats(at->depths + side * step) - at->depth) * at->to_height;
            const floats squared = mul_add(height, height, splat(pair->squared_length));
            const floats rise = mul_add(mul_add(normal.z, height, side > 0 ? aside : -aside),
                                        rough_inverse_sqrt(squared), splat(-OCCLUSION_LEAST_SINE));
            // Where nothing is drawn the tap is endlessly far, and its rise may not be a number.
            sums[side > 0] =
                mul_add(maximum(rise, splat(0)),
                        maximum(mul_add(squared, falloff, splat(1)), splat(0)), sums[side > 0]);
        }
    }
    return (sums[0] + sums[1]) * (0.5f / (float)count);
}

// The rows within this many of a pixel hold every set of taps, and the two outermost share a set.
// The same blur along a row hides the stairs of the depths' edges.
enum { BLUR_RADIUS = TAP_SETS / 2, BLUR_SIZE = 2 * BLUR_RADIUS + 1 };

// In pixels: a neighbour that is farther than this from a pixel's plane is on another surface.
#define BLUR_THICKNESS 6.0f

// Averages a pixel's loss with its neighbours' along one axis, as far as they are on the same
// surface. Their depths are `stride` apart, and a neighbour outside the picture has no `losses`.
INLINE floats blur(const landscape *at, const float *const losses[BLUR_SIZE], ptrdiff_t stride,
                   floats slope)
{
    floats sum = load_floats(losses[BLUR_RADIUS]), total = splat(1);
#pragma GCC unroll 5
    for (int32_t i = -BLUR_RADIUS; i <= BLUR_RADIUS; i++) {
        if (i == 0 || !losses[BLUR_RADIUS + i])
            continue;
        const floats there = load_floats(at->depths + i * stride);
        const floats height = (there - at->depth) * at->to_height - slope * (float)i;
        const mask is_same = is_drawn(there) & less(absolute(height), splat(BLUR_THICKNESS));
        const float weight = abs(i) == BLUR_RADIUS ? 0.5f : 1;
        sum =
            choose(is_same, mul_add(load_floats(losses[BLUR_RADIUS + i]), splat(weight), sum), sum);
        total = choose(is_same, total + weight, total);
    }
    return sum / total;
}

INLINE bool shows_anything(const accumulator *band, int32_t x, int32_t y)
{
    return any(is_drawn(load_floats(accumulator_depth_row(band, y) + x)));
}

// Finds the brightness that the taps of row `y` take away in the tile's columns, blurred along the
// row. Where nothing is drawn, the losses mean nothing.
NOINLINE void occlude_row(float *losses, const view *view, const accumulator *band,
                          const tile *tile, int32_t y)
{
    // The next row that has these taps will look across the room, at depths that are not in cache.
    for (int32_t i = 0; band->room_reach > 0 && i < 2 * ROOM_PAIRS; i++) {
        const displacement step = band->room_taps[y % TAP_SETS][i / 2].step;
        const int32_t side = i % 2 * 2 - 1, row = y + TAP_SETS + side * step.y;
        if (row >= band->depth_rows.begin && row < band->depth_rows.end)
            prefetch_bytes(accumulator_depth_row(band, row) + tile->x + side * step.x - BLUR_RADIUS,
                           (TILE_WIDTH + 2 * LANES) * sizeof(float));
    }
    float sharp[TILE_WIDTH + 2 * MAX_LANES] = {0}; // This starts BLUR_RADIUS before the tile.
    for (int32_t x = -BLUR_RADIUS; x < tile->width + BLUR_RADIUS; x += LANES) {
        if (!shows_anything(band, tile->x + x, y))
            continue;
        const landscape at = landscape_at(view, band, tile->x + x, y);
        floats loss = NEAR_STRENGTH * find_occlusion(band, &at, band->near_taps[y % TAP_SETS],
                                                     NEAR_PAIRS, band->near_reach);
        if (band->room_reach > 0)
            loss += ROOM_STRENGTH * find_occlusion(band, &at, band->room_taps[y % TAP_SETS],
                                                   ROOM_PAIRS, band->room_reach);
        store_floats(sharp + BLUR_RADIUS + x, loss);
    }
    for (int32_t x = 0; x < tile->width; x += LANES) {
        if (!shows_anything(band, tile->x + x, y))
            continue;
        const landscape at = landscape_at(view, band, tile->x + x, y);
        const float *around[BLUR_SIZE];
        for (int32_t i = 0; i < BLUR_SIZE; i++)
            around[i] = sharp + x + i;
        store_floats(losses + x, blur(&at, around, 1, at.slope_x));
    }
}

// Row `y` has its losses at `losses[y % BLUR_SIZE]`.
INLINE floats blur_down(const accumulator *band, const landscape *at, float (*losses)[TILE_WIDTH],
                        int32_t x)
{
    const float *around[BLUR_SIZE];
    for (int32_t i = 0, y = at->y - BLUR_RADIUS; i < BLUR_SIZE; i++, y++)
        around[i] = y >= 0 && y < band->height ? losses[y % BLUR_SIZE] + x : NULL;
    return blur(at, around, (ptrdiff_t)band->stride, at->slope_y);
}

// Points without normals cannot be lit, and so show no shape. Eye-dome lighting, after Boucheny
// (2009), darkens each pixel by how far its neighbours stand in front of it. The neighbours lie
// beyond the pixel's own point, which is flat. Returns the brightness that is left, from 0 to 1.
INLINE floats find_eye_dome(const accumulator *band, const landscape *at)
{
    static const displacement around[] = {{1, 0}, {-1, 0}, {0, 1},  {0, -1},
                                          {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
    const ptrdiff_t stride = (ptrdiff_t)band->stride, reach = band->eye_dome_reach;
    const floats to_slope = at->to_height * (1 / (float)reach);
    floats sum = splat(0);
    for (const displacement *tap = around; tap < around + COUNT_OF(around); tap++) {
        if (at->y + reach * tap->y < 0 || at->y + reach * tap->y >= band->height)
            continue;
        const floats there = load_floats(at->depths + reach * (tap->y * stride + tap->x));
        const floats slope = (maximum(there, at->depth) - at->depth) * to_slope;
        sum += slope / (slope + EYE_DOME_HALF_SLOPE);
    }
    return 1 / mul_add(sum, splat(EYE_DOME_STRENGTH), splat(1));
}

// Returns the greatest difference, in any channel, among the tones of the 3x3 pixels around.
INLINE ints find_contrast(const accumulator *band, int32_t x, int32_t y)
{
    // A band has no tones beyond its edges. The picture is the same if it is drawn in one piece.
    const int32_t band_height = still_band_height(band->height);
    if (y % band_height == 0 || (y + 1) % band_height == 0 || y + 1 == band->height)
        return splat_int(MOST_CONTRAST);
    const uint32_t *here = accumulator_tone_row(band, y) + x;
    ints span = splat_int(0);
#pragma GCC unroll 3
    for (int32_t shift = 0; shift < 3 * TONE_BITS; shift += TONE_BITS) {
        ints least = splat_int(INT32_MAX), greatest = splat_int(0);
#pragma GCC unroll 9
        for (ptrdiff_t i = 0; i < 9; i++) {
            const ints tones = load_ints(here + (i / 3 - 1) * (ptrdiff_t)band->stride + i % 3 - 1);
            least = minimum(least, tones & MOST_CONTRAST << shift);
            greatest = maximum(greatest, tones & MOST_CONTRAST << shift);
        }
        span = maximum(span, (greatest - least) >> shift);
    }
    const ints column = lane_numbers() + x;
    const mask is_inside = less(splat_int(0), column) & less(column, splat_int(band->width - 1));
    return choose(is_inside, span, splat_int(MOST_CONTRAST));
}

// In pixels: how far a step's shift moves the depth of a surface that faces the eye, allowing for
// its curves, and the most that any slope is allowed.
#define LEAST_TOLERANCE 1.0f
#define MOST_TOLERANCE 24.0f

// A step's shift is at most half a pixel each way, and a slope is only an estimate.
#define SLOPE_TOLERANCE 0.7f

void survey_tile(const frame *frame, const accumulator *band, tile *tile)
{
    assert(band->is_physical && band->eye_dome_reach <= band->near_reach);
    const bool shades_all = frame_shades_all(frame);
    float losses[BLUR_SIZE][TILE_WIDTH] = {0};
    for (int32_t row = -2 * BLUR_RADIUS; row < tile->height; row++) {
        const int32_t y = tile->y + row, ahead = y + BLUR_RADIUS;
        if (ahead >= 0 && ahead < band->height && !frame->look.draft)
            occlude_row(losses[ahead % BLUR_SIZE], &frame->view, band, tile, ahead);
        for (int32_t x = 0; row >= 0 && x < TILE_WIDTH; x += LANES) {
            uint32_t *guides = tile->colors + row * TILE_WIDTH + x;
            if (x >= tile->width || !shows_anything(band, tile->x + x, y)) {
                store_ints(guides, splat_int(0));
                continue;
            }
            const landscape at = landscape_at(&frame->view, band, tile->x + x, y);
            floats brightness =
                maximum(1 - blur_down(band, &at, losses, x), splat(LEAST_BRIGHTNESS));
            if (frame->has_eye_dome)
                brightness *= find_eye_dome(band, &at);
            // That is brightness as the eye judges it. Light is close to its power of 2.2.
            const floats openness =
                brightness * brightness * mul_add(brightness, splat(0.2f), splat(0.8f));
            const floats tolerance = minimum(
                (absolute(at.slope_x) + absolute(at.slope_y)) * SLOPE_TOLERANCE + LEAST_TOLERANCE,
                splat(MOST_TOLERANCE));
            const ints contrast =
                shades_all ? splat_int(MOST_CONTRAST) : find_contrast(band, tile->x + x, y);
            const ints guide = round_to_ints(clamp(openness, 0, 1) * SUM_UNIT) << OPENNESS_SHIFT |
                               to_ints(tolerance * TOLERANCE_PER_PIXEL) << TOLERANCE_SHIFT |
                               contrast;
            store_ints(guides, choose(is_drawn(at.depth), guide, splat_int(0)));
        }
    }
    memset(tile->colors + tile->height * TILE_WIDTH, 0,
           (size_t)(TILE_HEIGHT - tile->height) * TILE_WIDTH * sizeof *tile->colors);
}
