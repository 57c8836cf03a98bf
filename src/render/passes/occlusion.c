// Shading from a step's depths alone: ambient occlusion, and eye-dome lighting for bare points.
// Both take the depths around a pixel as a landscape, with its heights measured in pixels.
#include "render/passes/stages.h"
#include "render/shading/color.h"
#include "render/still.h"

// A tap counts for nothing until its angle above the surface has this sine. That keeps the facets
// of a coarse mesh from shading one another.
#define OCCLUSION_LEAST_SINE 0.12f

// What is this many times the taps' reach from a pixel is some other object, and does not occlude.
#define OCCLUSION_RANGE 2.5f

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

// After McGuire and others, "The Alchemy Screen-Space Ambient Obscurance Algorithm" (2011). A tap
// counts by how far it rises above the pixel's own plane. Returns the taps' mean, from 0 to 1.
INLINE floats find_occlusion(const accumulator *band, const float *here, int32_t y,
                             floats to_height)
{
    const ptrdiff_t stride = (ptrdiff_t)band->depth_stride;
    const floats depth = load_floats(here);
    const floats above = y > 0 ? load_floats(here - stride) : splat(NO_DEPTH);
    const floats below = y + 1 < band->height ? load_floats(here + stride) : splat(NO_DEPTH);
    const vec3 normal = normalize(
        (vec3){gentler_slope(load_floats(here - 1), depth, load_floats(here + 1)) * -to_height,
               gentler_slope(above, depth, below) * -to_height, splat(1)});
    const float range = OCCLUSION_RANGE * (float)band->reach;

    floats sum = splat(0);
    for (const displacement *tap = band->taps; tap < band->taps + OCCLUSION_TAPS; tap++) {
        if (y + tap->y < 0 || y + tap->y >= band->height)
            continue;
        const floats there = load_floats(here + tap->y * stride + tap->x);
        const vec3 offset = {splat((float)tap->x), splat((float)tap->y),
                             (there - depth) * to_height};
        const floats squared = dot(offset, offset);
        const floats rise =
            mul_add(dot(normal, offset), rough_inverse_sqrt(squared), splat(-OCCLUSION_LEAST_SINE));
        const floats nearness = mul_add(squared, splat(-1 / (range * range)), splat(1));
        const floats shade = maximum(rise, splat(0)) * maximum(nearness, splat(0));
        sum += choose(is_drawn(there), shade, splat(0));
    }
    return sum * (1.0f / OCCLUSION_TAPS);
}

// Points without normals cannot be lit, and so show no shape. Eye-dome lighting, after Boucheny
// (2009), darkens each pixel by how far its neighbours stand in front of it. The neighbours lie
// beyond the pixel's own point, which is flat. Returns the brightness that is left, from 0 to 1.
INLINE floats find_eye_dome(const accumulator *band, const float *here, int32_t y, floats to_height)
{
    static const displacement around[] = {{1, 0}, {-1, 0}, {0, 1},  {0, -1},
                                          {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
    const ptrdiff_t stride = (ptrdiff_t)band->depth_stride, reach = band->eye_dome_reach;
    const floats depth = load_floats(here), to_slope = to_height * (1 / (float)reach);
    floats sum = splat(0);
    for (const displacement *tap = around; tap < around + COUNT_OF(around); tap++) {
        if (y + reach * tap->y < 0 || y + reach * tap->y >= band->height)
            continue;
        const floats there = load_floats(here + reach * (tap->y * stride + tap->x));
        const floats slope = (maximum(there, depth) - depth) * to_slope;
        sum += slope / (slope + EYE_DOME_HALF_SLOPE);
    }
    return 1 / mul_add(sum, splat(EYE_DOME_STRENGTH), splat(1));
}

void add_occlusion(const frame *frame, const accumulator *band, const tile *tile, tile_sums *sums)
{
    assert(band->is_physical && band->eye_dome_reach <= band->reach);
    const view *view = &frame->view;
    for (int32_t row = 0; row < tile->height; row++) {
        const int32_t y = tile->y + row;
        const float *depths = accumulator_depth_row(band, y) + tile->x;
        for (int32_t x = 0; x < tile->width; x += LANES) {
            const floats depth = load_floats(depths + x);
            if (!any(is_drawn(depth)))
                continue;
            const floats to_height = 1 / (view->pixel_depth * depth_scale(view, depth));
            add_to_sums(
                sums->occlusion_eye_dome + row * TILE_WIDTH + x, is_drawn(depth),
                frame->look.draft ? splat(0) : find_occlusion(band, depths + x, y, to_height),
                frame->has_eye_dome ? find_eye_dome(band, depths + x, y, to_height) : splat(1));
        }
    }
}
