// Adds one step's frame to a refined still, a row at a time.
#include "render/lighting/shadows.h"
#include "render/passes/stages.h"
#include "render/shading/color.h"

// The gentler of the slopes to either side, so that a silhouette is not taken for a steep surface.
INLINE floats gentler_slope(floats before, floats center, floats after)
{
    const floats rise_before = center - before, rise_after = after - center;
    return choose(less(absolute(rise_before), absolute(rise_after)), rise_before, rise_after);
}

// Screen-space ambient occlusion, after McGuire and others, "The Alchemy Screen-Space Ambient
// Obscurance Algorithm" (2011). Around a pixel the depths are taken as a landscape, with heights
// in pixels. A tap counts by how far it rises above the pixel's own plane, unless it is so far in
// front as to be some other thing.
INLINE floats find_occlusion(const view *view, const refinement *refinement, int32_t x, int32_t y)
{
    const ptrdiff_t stride = (ptrdiff_t)refinement->depth_stride;
    const float *here = refinement_depth_row(refinement, y) + x;
    const floats depth = load_floats(here);
    const mask is_drawn = less(splat(NO_DEPTH), depth);
    if (!any(is_drawn))
        return splat(0);
    const floats to_height = 1 / (view->pixel_depth * (view->is_orthographic ? splat(1) : depth));
    const floats above = y > 0 ? load_floats(here - stride) : splat(NO_DEPTH);
    const floats below = y + 1 < refinement->height ? load_floats(here + stride) : splat(NO_DEPTH);
    const vec3 normal = normalize(
        (vec3){gentler_slope(load_floats(here - 1), depth, load_floats(here + 1)) * -to_height,
               gentler_slope(above, depth, below) * -to_height, splat(1)});
    const float range = 2.5f * (float)refinement->reach;

    floats sum = splat(0);
    for (const displacement *tap = refinement->taps; tap < refinement->taps + OCCLUSION_TAPS;
         tap++) {
        if (y + tap->y < 0 || y + tap->y >= refinement->height)
            continue;
        const floats there = load_floats(here + tap->y * stride + tap->x);
        const vec3 offset = {splat((float)tap->x), splat((float)tap->y),
                             (there - depth) * to_height};
        const floats squared = dot(offset, offset);
        // The allowance keeps the facets of a coarse mesh from shading one another.
        const floats rise =
            mul_add(dot(normal, offset), rough_inverse_sqrt(squared), splat(-0.12f));
        const floats nearness = mul_add(squared, splat(-1 / (range * range)), splat(1));
        const floats shade = maximum(rise, splat(0)) * maximum(nearness, splat(0));
        sum += choose(less(splat(NO_DEPTH), there), shade, splat(0));
    }
    return choose(is_drawn, sum, splat(0));
}

// Occlusion is divided by the count of all the steps, not of those so far, and so fades in.
INLINE floats add_occlusion(const frame *frame, const refinement *refinement, int32_t x, int32_t y)
{
    float *sums = refinement->occlusions + refinement_row_start(refinement, y) + x;
    const floats sum = find_occlusion(&frame->view, refinement, x, y) +
                       (refinement->step ? load_floats(sums) : splat(0));
    store_floats(sums, sum);
    const float strength = 1.5f;
    return maximum(mul_add(sum, splat(-strength / (REFINEMENT_STEPS * OCCLUSION_TAPS)), splat(1)),
                   splat(0.35f));
}

// Follows each pixel's line of sight down to the ground.
INLINE floats find_ground_shadow(const view *view, const ground *ground, int32_t x, int32_t y)
{
    const pixels seen = from_view_axis(view, to_floats(lane_numbers() + x), splat((float)y));
    floats from[3], along[3];
    for (int i = 0; i < 3; i++) {
        const float *row = ground->rows[i];
        const floats aside = seen.x * row[0] + seen.y * row[1];
        from[i] = view->is_orthographic ? aside + row[3] : splat(row[3]);
        along[i] = view->is_orthographic ? splat(-row[2]) : aside - row[2];
    }
    const floats distance = -from[2] / along[2];
    const floats column = clamp(from[0] + distance * along[0], 0, GROUND_SIZE - 1.5f),
                 row = clamp(from[1] + distance * along[1], 0, GROUND_SIZE - 1.5f);
    const mask is_inside = less(along[2], splat(0)) & less(splat(0), minimum(column, row)) &
                           less(maximum(column, row), splat(GROUND_SIZE - 1.5f));
    if (!any(is_inside))
        return splat(0);
    const ints at = to_ints(row) * GROUND_SIZE + to_ints(column);
    const floats across = column - round_down(column), down = row - round_down(row);
    floats sides[2];
    for (int i = 0; i < 2; i++) {
        const floats left = (floats)gather(ground->darkness[i], at);
        sides[i] = mul_add((floats)gather(ground->darkness[i] + 1, at) - left, across, left);
    }
    return choose(is_inside, mul_add(sides[1] - sides[0], down, sides[0]), splat(0));
}

// Each channel of each step is rounded to this, which even linear light can bear.
enum { SUM_STEPS = 255 * 32 };
_Static_assert(SUM_STEPS *REFINEMENT_STEPS <= UINT16_MAX, "a sum fits in half a word");

INLINE uints add_channels(uint32_t *sums, bool is_first, floats high, floats low)
{
    const uints sum = (uints)(round_to_ints(high * (float)SUM_STEPS) << 16 |
                              round_to_ints(low * (float)SUM_STEPS)) +
                      (uints)(is_first ? splat_int(0) : load_ints(sums));
    store_ints(sums, (ints)sum);
    return sum;
}

// Colours are weighted by their alpha, so that a transparent background leaves no fringe. The
// studio averages linear light, and other shadings the stored values.
INLINE ints refine_pixels(const frame *frame, const refinement *refinement, int32_t x, int32_t y)
{
    const size_t index = refinement_row_start(refinement, y) + (size_t)x;
    const ints packed = load_ints(refinement->pixels + index);
    const bool is_linear = refinement->has_occlusion;
    floats alpha = unpack_channel(packed, 24);
    vec3 color = unpack_color(packed);
    if (frame->lighting.ground) {
        const floats depth = load_floats(refinement_depth_row(refinement, y) + x);
        const mask is_drawn = less(splat(NO_DEPTH), depth);
        const floats shadow =
            all(is_drawn) ? splat(0)
                          : choose(is_drawn, splat(0),
                                   find_ground_shadow(&frame->view, frame->lighting.ground, x, y));
        // It is black laid over the background, which comes out the same if that is added later.
        const floats kept = alpha * (1 - shadow);
        alpha = kept + shadow;
        color = scale(color, kept / maximum(alpha, splat(1e-6f)));
    }
    color = scale(is_linear ? decode_srgb(color) : color, alpha);
    const bool is_first = refinement->step == 0;
    const uints red_blue = add_channels(refinement->red_blue + index, is_first, color.x, color.z);
    const uints alpha_green =
        add_channels(refinement->alpha_green + index, is_first, alpha, color.y);

    const floats light =
        refinement->has_occlusion ? add_occlusion(frame, refinement, x, y) : splat(1);
    const floats total_alpha = to_floats((ints)(alpha_green >> 16));
    const vec3 total = {to_floats((ints)(red_blue >> 16)), to_floats((ints)(alpha_green & 0xffff)),
                        to_floats((ints)(red_blue & 0xffff))};
    const vec3 mean = scale(total, 1 / maximum(total_alpha, splat(1)));
    return pack_color(scale(is_linear ? encode_srgb(mean) : mean, light),
                      total_alpha * (1.0f / SUM_STEPS / (float)(refinement->step + 1)));
}

void refine_row(const frame *frame, const refinement *refinement, int32_t y, uint32_t *row)
{
    int32_t x = 0;
    for (; x + LANES <= refinement->width; x += LANES)
        store_ints(row + x, refine_pixels(frame, refinement, x, y));
    if (x < refinement->width) {
        const ints last = refine_pixels(frame, refinement, x, y);
        memcpy(row + x, &last, (size_t)(refinement->width - x) * sizeof *row);
    }
}
