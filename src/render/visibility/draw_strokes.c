// Draws lines, one a lane, into the same visibility buffer as triangles. Each steps along its
// longer axis, and covers the pixel centres within reach on the other. A point is a short, wide
// line.
#include "render/visibility/depth_test.h"

// In pixels. A steep line has its x and y exchanged, and every line runs toward increasing x.
typedef struct segments {
    floats from_x, from_y, from_depth;
    floats run, rise, depth_change;
    mask is_steep;
} segments;

INLINE segments set_up_segments(const projected_vertex *vertices, ints strokes)
{
    const columns a = load_rows(vertices, strokes & CORNER_MASK);
    const columns b = load_rows(vertices, strokes >> CORNER_BITS & CORNER_MASK);
    const floats a_x = to_floats((ints)a.x) / SUBPIXELS, a_y = to_floats((ints)a.y) / SUBPIXELS;
    const floats b_x = to_floats((ints)b.x) / SUBPIXELS, b_y = to_floats((ints)b.y) / SUBPIXELS;
    const mask is_steep = less(absolute(b_x - a_x), absolute(b_y - a_y));
    const floats a_along = choose(is_steep, a_y, a_x), a_across = choose(is_steep, a_x, a_y);
    const floats b_along = choose(is_steep, b_y, b_x), b_across = choose(is_steep, b_x, b_y);
    // Always the same way along, so that the two faces on an edge tie at every pixel of it.
    const mask is_backward = less(b_along, a_along);
    return (segments){
        .from_x = minimum(a_along, b_along),
        .from_y = choose(is_backward, b_across, a_across),
        .from_depth = choose(is_backward, b.z, a.z),
        .run = absolute(b_along - a_along),
        .rise = choose(is_backward, a_across - b_across, b_across - a_across),
        .depth_change = choose(is_backward, a.z - b.z, b.z - a.z),
        .is_steep = is_steep,
    };
}

static void walk_segments(const raster *raster, const stroke_list *list, uint32_t first)
{
    const frame *frame = raster->frame;
    tile *tile = raster->tile;
    const mask is_listed = first_lanes(list->count - first);
    const ints strokes = choose(is_listed, load_ints(list->strokes + first), splat_int(0));
    const segments line = set_up_segments(tile->scratch.vertices, strokes);
    const floats width = splat((float)tile->width), height = splat((float)tile->height);
    const floats length = choose(line.is_steep, height, width),
                 breadth = choose(line.is_steep, width, height);
    const floats per_pixel = 1 / maximum(line.run, splat(1.0f / SUBPIXELS)),
                 slope = line.rise * per_pixel;
    const floats radius =
        (list->are_points ? point_size_at(frame, raster->draw.instance, line.from_depth)
                          : splat(frame->line_width)) /
        2;
    // A slanting line is taller than it is thick. In a draft that would only make it lumpy.
    const floats reach =
        radius * square_root(1 + slope * slope * (frame->look.draft ? 0.0f : 1.0f));

    const floats to_y = line.from_y + line.rise;
    const mask is_near_tile = is_listed & less(minimum(line.from_y, to_y) - reach, breadth) &
                              less(-reach, maximum(line.from_y, to_y));
    const floats end_x =
        choose(is_near_tile, next_center(line.from_x + line.run + radius, length), splat(0));
    for (floats x = next_center(line.from_x - radius, length); any(less(x, end_x)); x += 1) {
        const floats along = clamp((x - line.from_x) * per_pixel, 0, 1);
        const floats middle = line.from_y + line.rise * along;
        const floats depth = lift(frame, line.from_depth + line.depth_change * along);
        const floats end_y = choose(less(x, end_x), next_center(middle + reach, breadth), splat(0));
        for (floats y = next_center(middle - reach, breadth); any(less(y, end_y)); y += 1) {
            tile->scratch.fragment_count = queue_fragments(
                &tile->scratch, tile->scratch.fragment_count, mask_bits(less(y, end_y)),
                to_ints(choose(line.is_steep, y, x)), to_ints(choose(line.is_steep, x, y)), depth,
                strokes >> STROKE_NUMBER_SHIFT);
            if (tile->scratch.fragment_count > MAX_FRAGMENTS - LANES)
                test_queued_strokes(raster);
        }
    }
}

void draw_strokes(const raster *raster, const stroke_list *list)
{
    for (uint32_t first = 0; first < list->count; first += LANES)
        walk_segments(raster, list, first);
    test_queued_strokes(raster);
}
