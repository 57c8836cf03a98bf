// Draws lines, one a lane, into the same visibility buffer as triangles. Each steps along its
// longer axis, and covers the pixel centres within reach on the other. A point is a short, wide
// line.
#include "render/visibility/depth_test.h"

enum { MAX_STROKE_VECTORS = 3 * MAX_VECTORS };

// In pixels. A steep line has its x and y exchanged, and every line runs toward increasing x.
typedef struct segments {
    floats from_x, from_y, from_depth;
    floats run, rise, depth_change;
    floats per_pixel, reach;    // The share of the line in a column, and half its height there.
    floats begin, end, breadth; // The columns that it has in the tile, and the tile's rows.
    ints numbers;
    mask is_steep;
} segments;

INLINE void set_up_segments(segments *out, const projected_vertex *vertices, const lanes ends[2])
{
    const columns a = load_rows_at(vertices, &ends[0]), b = load_rows_at(vertices, &ends[1]);
    const floats a_x = to_floats((ints)a.x) / SUBPIXELS, a_y = to_floats((ints)a.y) / SUBPIXELS;
    const floats b_x = to_floats((ints)b.x) / SUBPIXELS, b_y = to_floats((ints)b.y) / SUBPIXELS;
    const mask is_steep = less(absolute(b_x - a_x), absolute(b_y - a_y));
    const floats a_along = choose(is_steep, a_y, a_x), a_across = choose(is_steep, a_x, a_y);
    const floats b_along = choose(is_steep, b_y, b_x), b_across = choose(is_steep, b_x, b_y);
    // Always the same way along, so that the two faces on an edge tie at every pixel of it.
    const mask is_backward = less(b_along, a_along);
    out->from_x = minimum(a_along, b_along);
    out->from_y = choose(is_backward, b_across, a_across);
    out->from_depth = choose(is_backward, b.z, a.z);
    out->run = absolute(b_along - a_along);
    out->rise = choose(is_backward, a_across - b_across, b_across - a_across);
    out->depth_change = choose(is_backward, a.z - b.z, b.z - a.z);
    out->is_steep = is_steep;
}

INLINE void find_columns(segments *line, const raster *raster, bool are_points, mask is_listed)
{
    const frame *frame = raster->frame;
    const floats width = splat((float)raster->tile->width),
                 height = splat((float)raster->tile->height);
    const floats length = choose(line->is_steep, height, width);
    const floats radius =
        (are_points ? point_size_at(frame, raster->draw.instance, line->from_depth)
                    : splat(frame->line_width)) /
        2;
    line->breadth = choose(line->is_steep, width, height);
    line->per_pixel = 1 / maximum(line->run, splat(1.0f / SUBPIXELS));
    // A slanting line is taller than it is thick. In a draft that would only make it lumpy.
    const floats slope = line->rise * line->per_pixel;
    line->reach = frame->look.draft ? radius : radius * square_root(1 + slope * slope);

    const floats to_y = line->from_y + line->rise;
    const mask is_near_tile = is_listed &
                              less(minimum(line->from_y, to_y) - line->reach, line->breadth) &
                              less(-line->reach, maximum(line->from_y, to_y));
    line->begin = next_center(line->from_x - radius, length);
    line->end =
        choose(is_near_tile, next_center(line->from_x + line->run + radius, length), splat(0));
}

// A thin line has at most one pixel in each column, which saves a loop that is hard to foresee.
INLINE void walk_segments(const raster *raster, const segments *at, const segments *end,
                          bool is_thin)
{
    raster_scratch *scratch = &raster->tile->scratch;
    uint32_t count = 0;
    for (; at < end; at++) {
        const segments line = *at;
        for (floats x = line.begin; any(less(x, line.end)); x += 1) {
            const floats along = clamp((x - line.from_x) * line.per_pixel, 0, 1);
            const floats middle = line.from_y + line.rise * along;
            const floats depth = lift(raster->frame, line.from_depth + line.depth_change * along);
            const floats end_y =
                choose(less(x, line.end), next_center(middle + line.reach, line.breadth), splat(0));
            floats y = next_center(middle - line.reach, line.breadth);
            do {
                count = queue_fragments(scratch, count, mask_bits(less(y, end_y)),
                                        to_ints(choose(line.is_steep, y, x)),
                                        to_ints(choose(line.is_steep, x, y)), depth, line.numbers);
                if (count > MAX_FRAGMENTS - LANES) {
                    scratch->fragment_count = count;
                    test_queued_strokes(raster);
                    count = 0;
                }
                y += 1;
            } while (!is_thin && any(less(y, end_y)));
        }
    }
    scratch->fragment_count = count;
    test_queued_strokes(raster);
}

void draw_strokes(const raster *raster, const stroke_list *list)
{
    lanes ends[MAX_STROKE_VECTORS][3];
    segments all[MAX_STROKE_VECTORS];
    const uint32_t count = list->count, vector_count = (count + LANES - 1) / LANES;
    for (uint32_t i = 0; i < vector_count; i++) {
        const ints strokes = choose(first_lanes(count - i * LANES),
                                    load_ints(list->strokes + i * LANES), splat_int(0));
        store_corners(ends[i], strokes, ROW_OFFSET);
        all[i].numbers = strokes >> STROKE_NUMBER_SHIFT;
    }
    for (uint32_t i = 0; i < vector_count; i++)
        set_up_segments(&all[i], raster->tile->scratch.vertices, ends[i]);
    for (uint32_t i = 0; i < vector_count; i++)
        find_columns(&all[i], raster, list->are_points, first_lanes(count - i * LANES));
    const frame *frame = raster->frame;
    if (frame->look.draft && frame->line_width <= 1 && !list->are_points)
        walk_segments(raster, all, all + vector_count, true);
    else
        walk_segments(raster, all, all + vector_count, false);
}
