// The short way for most of a cloud: points that need no clipping, one a lane. It covers the same
// pixels as draw_strokes.c would.
#include "render/visibility/depth_test.h"

// A wide point goes through its blocks a stamp at a time.
static void fill_square(tile *tile, int32_t left, int32_t right, int32_t top, int32_t bottom,
                        float depth, int32_t id)
{
    for (int32_t y = top & -BLOCK_SIZE; y < bottom; y += BLOCK_SIZE)
        for (int32_t x = left & -BLOCK_SIZE; x < right; x += BLOCK_SIZE)
            for (int32_t i = 0; i < BLOCK_PIXELS; i += LANES) {
                const ints column = ((lane_numbers() + i) & 3) + x,
                           row = ((lane_numbers() + i) >> 2) + y;
                const size_t index = (size_t)(PIXEL_INDEX(x, y) + i);
                const mask is_outside =
                    less(column, splat_int(left)) | less(splat_int(right - 1), column) |
                    less(row, splat_int(top)) | less(splat_int(bottom - 1), row);
                keep_where(tile, index,
                           negate(is_outside) &
                               less(load_floats(tile->depths + index), splat(depth)),
                           splat(depth), id);
            }
}

void draw_points(const raster *raster)
{
    const frame *frame = raster->frame;
    tile *tile = raster->tile;
    const uint32_t count = raster->draw.cluster->element_count;
    for (uint32_t first = 0; first < count; first += LANES) {
        const mask is_listed = first_lanes(count - first);
        const ints elements =
            choose(is_listed, load_ints(raster->draw.elements + first), splat_int(0));
        const columns point = load_rows(tile->scratch.vertices, elements & CORNER_MASK);
        const floats x = to_floats((ints)point.x) / SUBPIXELS,
                     y = to_floats((ints)point.y) / SUBPIXELS;
        const floats radius = point_size_at(frame, raster->draw.instance, point.z) / 2;
        const floats depth = lift(frame, point.z);
        const ints left = to_ints(next_center(x - radius, splat((float)tile->width))),
                   right = to_ints(next_center(x + radius, splat((float)tile->width)));
        const ints top = to_ints(next_center(y - radius, splat((float)tile->height))),
                   bottom = to_ints(next_center(y + radius, splat((float)tile->height)));
        const mask shows = is_listed & less(left, right) & less(top, bottom);
        const mask is_wide = less(left + 2, right) | less(top + 2, bottom);
        const int32_t id = raster->first_id | (int32_t)first;
        // A narrow one is its four corners, of which some may be the same.
        const ints corners[4] = {PIXEL_INDEX(left, top), PIXEL_INDEX(right - 1, top),
                                 PIXEL_INDEX(left, bottom - 1), PIXEL_INDEX(right - 1, bottom - 1)};
        // In order, so that a tie goes the same way whatever the width of a vector.
        for (uint32_t remaining = mask_bits(shows), wide = mask_bits(is_wide); remaining;) {
            const uint32_t lane = next_lane(&remaining);
            if (wide >> lane & 1) {
                fill_square(tile, left[lane], right[lane], top[lane], bottom[lane], depth[lane],
                            id + (int32_t)lane);
                continue;
            }
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++)
                keep_nearer(tile, (uint32_t)corners[i][lane], depth[lane], id + (int32_t)lane,
                            false);
        }
    }
}
