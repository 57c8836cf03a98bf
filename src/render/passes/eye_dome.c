// Points without normals have no light of their own to show a shape by. Eye-dome lighting, after
// Boucheny (2009), darkens each pixel by how far its neighbours stand in front of it.
#include "render/passes/stages.h"
#include "render/shading/color.h"

INLINE ints shade_pixels_at(const frame *frame, const refinement *refinement, int32_t x, int32_t y,
                            ints packed)
{
    static const displacement around[] = {{1, 0}, {-1, 0}, {0, 1},  {0, -1},
                                          {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
    const view *view = &frame->view;
    const floats depth = load_floats(refinement_depth_row(refinement, y) + x);
    const mask is_drawn = less(splat(NO_DEPTH), depth);
    if (!any(is_drawn))
        return packed;
    // It looks past the pixel's own point, which is flat.
    const int32_t reach = refinement->dome_reach;
    const floats to_slope =
        1 / ((float)reach * view->pixel_depth * (view->is_orthographic ? splat(1) : depth));
    floats sum = splat(0);
    for (size_t i = 0; i < COUNT_OF(around); i++) {
        const int32_t row = y + reach * around[i].y;
        if (row < 0 || row >= refinement->height)
            continue;
        const floats there =
            load_floats(refinement_depth_row(refinement, row) + x + reach * around[i].x);
        const floats slope = (choose(less(depth, there), there, depth) - depth) * to_slope;
        sum += slope / (slope + 2);
    }
    const floats light = 1 / mul_add(sum, splat(0.45f), splat(1));
    return choose(is_drawn,
                  pack_color(scale(unpack_color(packed), light), unpack_channel(packed, 24)),
                  packed);
}

void light_eye_dome(const frame *frame, const refinement *refinement, int32_t y, uint32_t *row)
{
    int32_t x = 0;
    for (; x + LANES <= refinement->width; x += LANES)
        store_ints(row + x, shade_pixels_at(frame, refinement, x, y, load_ints(row + x)));
    if (x < refinement->width) {
        const size_t size = (size_t)(refinement->width - x) * sizeof *row;
        ints last = splat_int(0);
        memcpy(&last, row + x, size);
        last = shade_pixels_at(frame, refinement, x, y, last);
        memcpy(row + x, &last, size);
    }
}
