// Rasterises a projected cluster's triangles into the visibility buffer. rasterize_triangles(), at
// the end, keeps the triangles that may cover a pixel. fill_triangles() then sets them up, covers
// the tiny and the middling ones one a lane, and walks the others a block at a time.
#include "render/passes/stages.h"
#include "render/visibility/depth_test.h"
#include "render/visibility/layers.h"

#include <math.h>

// Triangle setup, one triangle a lane: Pineda's edge functions ("A Parallel Algorithm for Polygon
// Rasterization", 1988) and a plane of depth.

// Triangles of the cluster that may cover a pixel.
typedef struct triangle_list {
    uint32_t count;
    int32_t elements[CLUSTER_MAX_ELEMENTS + LANES];
    int32_t numbers[CLUSTER_MAX_ELEMENTS + LANES]; // Within the cluster.
} triangle_list;

// A pixel i columns and j rows from the corner of the box is inside the edge exactly when at_corner
// + i x step_x + j x step_y is not negative.
typedef struct edges {
    ints at_corner, step_x, step_y;
} edges;

typedef struct setups {
    // For corners a, b and c: the edges from a, in subpixels.
    ints ab_x, ab_y, ac_x, ac_y;
    ints reach; // The largest of those four, without its sign.
    ints x, y;  // From the first corner to the corner of the box.
    floats depths[3];
    floats area; // Twice the area: negative when the corners run anticlockwise in the picture.

    ints left, top, width, height; // The box of pixel centres, within the tile.
    edges edges[3];
    floats depth_at_corner, depth_step_x, depth_step_y;
    floats nearest;
    floats tolerance; // A depth that is this close to the triangle's is a tie.
    ints numbers;
    mask is_drawn;
} setups;

// A step past the last pixel may overflow, where it does no harm.
INLINE ints wrapping_sum(ints a, ints b)
{
    return (ints)((uints)a + (uints)b);
}

// Every path works depth out this way, so the choice of path never shows. A sliver's steep plane
// can overshoot, and `nearest` keeps the depth within the bounds that culling found.
INLINE floats depth_at(floats at_corner, floats step_x, floats step_y, floats nearest, floats i,
                       floats j)
{
    return minimum(at_corner + step_y * j + step_x * i, nearest);
}

// Each step of setup is a loop over all of a cluster's triangles. In one long loop the processor
// would wait on each step in turn, and could not see far enough ahead to start on the next vector.

// Returns a x b + c x d, right in its low 32 bits even where it overflows.
INLINE ints wrapping_products(ints a, ints b, ints c, ints d)
{
    return (ints)((uints)a * (uints)b + (uints)c * (uints)d);
}

INLINE floats rough_products(ints a, ints b, ints c, ints d)
{
    return to_floats(a) * to_floats(b) + to_floats(c) * to_floats(d);
}

// The edge runs (dx, dy), clockwise around the inside, from a vertex that is (x, y) before the
// corner of the box. The edge function at that corner is dx y - dy x, in subpixels squared. From
// one pixel to the next the function changes by a multiple of SUBPIXELS, so dividing it by
// SUBPIXELS, rounding down, changes no pixel's sign.
INLINE edges set_up_edge(ints dx, ints dy, ints x, ints y, bool is_any_large)
{
    // The top-left rule: a centre exactly on any other edge is left to the neighbour.
    const ints bias = (2 * -dy - (-dx >> 31) - 1) >> 31;
    if (!is_any_large)
        return (edges){(wrapping_products(dx, y, -dy, x) + bias) >> SUBPIXEL_BITS, -dy, dx};

    // The value needs 46 bits. Past 2^30, only its sign matters in this tile, and floats get the
    // sign right. Short of 2^30, the wrapped sum of its two parts is the true value.
    const ints whole = wrapping_products(dx, y >> SUBPIXEL_BITS, -dy, x >> SUBPIXEL_BITS);
    const ints part = wrapping_products(dx, y & (SUBPIXELS - 1), -dy, x & (SUBPIXELS - 1));
    const ints exact = (ints)((uints)whole + (uints)((part + bias) >> SUBPIXEL_BITS));
    const floats rough = rough_products(dx, y, -dy, x) * (1.0f / SUBPIXELS);
    const float limit = 0x1p30f;
    const mask fits = less(absolute(rough), splat(limit));
    return (edges){choose(fits, exact, to_ints(clamp(rough, -limit, limit))), -dy, dx};
}

INLINE floats signed_area(const setups *at, bool is_any_large)
{
    const floats exact = to_floats(wrapping_products(at->ab_x, at->ac_y, -at->ab_y, at->ac_x));
    if (!is_any_large)
        return exact;
    const floats rough = rough_products(at->ab_x, at->ac_y, -at->ab_y, at->ac_x);
    return choose(less(absolute(rough), splat(0x1p30f)), exact, rough);
}

NOINLINE void fetch_corners(setups *out, const projected_vertex *vertices,
                            const triangle_list *list)
{
    const uint32_t count = list->count;
    lane_array offsets[MAX_VECTORS][3];
    for (uint32_t first = 0; first < count; first += LANES)
        store_corners(offsets[first / LANES], load_ints(list->elements + first), ROW_OFFSET);
    for (uint32_t first = 0; first < count; first += LANES, out++) {
        const lane_array *corners = offsets[first / LANES];
        const columns a = load_rows_at(vertices, &corners[0]),
                      b = load_rows_at(vertices, &corners[1]),
                      c = load_rows_at(vertices, &corners[2]);
        const ints low = minimum_bytes(a.w, minimum_bytes(b.w, c.w));
        const ints size = maximum_bytes(a.w, maximum_bytes(b.w, c.w)) - low;
        out->left = low & 255;
        out->top = low >> 8 & 255;
        out->width = size & 255;
        out->height = size >> 8 & 255;
        out->ab_x = (ints)b.x - (ints)a.x;
        out->ab_y = (ints)b.y - (ints)a.y;
        out->ac_x = (ints)c.x - (ints)a.x;
        out->ac_y = (ints)c.y - (ints)a.y;
        out->reach = maximum(maximum(out->ab_x, out->ab_y), maximum(out->ac_x, out->ac_y));
        out->reach = maximum(
            out->reach, -minimum(minimum(out->ab_x, out->ab_y), minimum(out->ac_x, out->ac_y)));
        out->x = out->left * SUBPIXELS - (ints)a.x;
        out->y = out->top * SUBPIXELS - (ints)a.y;
        out->depths[0] = a.z;
        out->depths[1] = b.z;
        out->depths[2] = c.z;
        out->numbers = load_ints(list->numbers + first);
    }
}

INLINE void set_up_edges(setups *at, bool is_any_large)
{
    at->area = signed_area(at, is_any_large);
    // Reversing an anticlockwise triangle's edges makes it clockwise too.
    const ints flip = (ints)at->area >> 31;
    const ints u_x = (at->ab_x ^ flip) - flip, u_y = (at->ab_y ^ flip) - flip;
    const ints v_x = (at->ac_x ^ flip) - flip, v_y = (at->ac_y ^ flip) - flip;
    at->edges[0] = set_up_edge(u_x, u_y, at->x, at->y, is_any_large);
    at->edges[1] =
        set_up_edge(v_x - u_x, v_y - u_y, at->x - at->ab_x, at->y - at->ab_y, is_any_large);
    at->edges[2] = set_up_edge(-v_x, -v_y, at->x, at->y, is_any_large);
}

// The lanes whose second and third corners are less than `limit` subpixels from the first.
INLINE mask is_within(const setups *at, int32_t limit)
{
    return less(at->reach, splat_int(limit));
}

NOINLINE void set_up_all_edges(setups *at, const setups *end)
{
    // With sides this short, no product overflows.
    enum { SHORT = 1 << 13 };
    for (; at < end; at++) {
        if (all(is_within(at, SHORT)))
            set_up_edges(at, false);
        else
            set_up_edges(at, true);
    }
}

// Sets up one depth plane in doubles, for a triangle so long that floats would lose the plane on
// the way from the first corner to the tile.
static void set_up_long_depth_plane(setups *at, uint32_t lane)
{
    const double ab_x = at->ab_x[lane], ab_y = at->ab_y[lane];
    const double ac_x = at->ac_x[lane], ac_y = at->ac_y[lane];
    const double first = at->depths[0][lane], per_area = SUBPIXELS / (ab_x * ac_y - ab_y * ac_x);
    const double ab = at->depths[1][lane] - first, ac = at->depths[2][lane] - first;
    const double step_x = (ab * ac_y - ac * ab_y) * per_area;
    const double step_y = (ac * ab_x - ab * ac_x) * per_area;
    at->depth_step_x[lane] = (float)step_x;
    at->depth_step_y[lane] = (float)step_y;
    at->depth_at_corner[lane] =
        (float)(first + (step_x * at->x[lane] + step_y * at->y[lane]) / SUBPIXELS);
}

NOINLINE void set_up_depth_planes(setups *at, const setups *end)
{
    enum { LONG = 256 * SUBPIXELS };
    for (; at < end; at++) {
        const floats per_area = (float)SUBPIXELS / at->area;
        const floats ab = at->depths[1] - at->depths[0], ac = at->depths[2] - at->depths[0];
        const floats step_x = (ab * to_floats(at->ac_y) - ac * to_floats(at->ab_y)) * per_area;
        const floats step_y = (ac * to_floats(at->ab_x) - ab * to_floats(at->ac_x)) * per_area;
        at->depth_step_x = step_x;
        at->depth_step_y = step_y;
        at->depth_at_corner =
            at->depths[0] +
            (step_x * to_floats(at->x) + step_y * to_floats(at->y)) * (1.0f / SUBPIXELS);
        for (uint32_t lanes = mask_bits(negate(is_within(at, LONG))); lanes;)
            set_up_long_depth_plane(at, next_lane(&lanes));
    }
}

// How far snapping and rounding can have moved a triangle's depth from the depth of another
// triangle in the same plane.
INLINE floats depth_tolerance(const setups *at, const raster *raster)
{
    const floats farthest = minimum(at->depths[0], minimum(at->depths[1], at->depths[2]));
    const floats slope = absolute(at->depth_step_x) + absolute(at->depth_step_y);
    const floats nearby = minimum(maximum(at->depth_at_corner, farthest), at->nearest);
    return minimum(slope * (2.0f / SUBPIXELS),
                   minimum(at->nearest - farthest, splat(raster->widest_tie))) +
           depth_rounding(raster->draw.instance, nearby);
}

// The lanes whose back faces are drawn.
INLINE mask two_sided_lanes(const raster *raster, const setups *at)
{
    uint32_t bits = 0;
    for (uint32_t lane = 0; lane < LANES; lane++)
        bits |= (uint32_t)!frame_material(raster->frame, &raster->draw, (uint32_t)at->numbers[lane])
                    ->culls_back_faces
                << lane;
    return mask_from_bits(bits);
}

NOINLINE void choose_sides(setups *at, const setups *end, const raster *raster)
{
    const draw *draw = &raster->draw;
    const bool is_mixed =
        raster->frame->materials.has_mixed_culling && draw->cluster->surface == MIXED_SURFACES;
    const mask is_two_sided =
        equal(splat_int(frame_material(raster->frame, draw, 0)->culls_back_faces), splat_int(0));
    const ints mirror = splat_int(-draw->instance->is_mirrored);
    raster_scratch *scratch = &raster->tile->scratch;
    for (uint32_t first = 0; at < end; at++, first += LANES) {
        const floats facing = flip_sign(at->area, mirror);
        const mask is_front = less(facing, splat(0));
        const mask is_back =
            less(splat(0), facing) & (is_mixed ? two_sided_lanes(raster, at) : is_two_sided);
        const ints rows = minimum(at->top + at->height, splat_int(raster->tile->slice_bottom)) -
                          maximum(at->top, splat_int(raster->tile->slice_top));
        at->is_drawn = (is_front | is_back) & less(splat_int(0), minimum(at->width, rows));
        at->nearest = maximum(at->depths[0], maximum(at->depths[1], at->depths[2]));
        at->tolerance = depth_tolerance(at, raster);
        store_ints(scratch->listed_numbers + first, at->numbers);
        store_floats(scratch->listed_tolerances + first, at->tolerance);
        // A back face is pushed away by more than a tie, so that a front face in its plane always
        // wins.
        at->depth_at_corner -= choose(is_back, at->tolerance + at->tolerance, splat(0));
    }
}

// Fills one `setups` for each vector of the list, and returns the end of the array.
static setups *set_up_triangles(setups *first, const raster *raster, const triangle_list *list)
{
    assert(list->count <= CLUSTER_MAX_ELEMENTS);
    setups *end = first + (list->count + LANES - 1) / LANES;
    fetch_corners(first, raster->tile->scratch.vertices, list);
    set_up_all_edges(first, end);
    set_up_depth_planes(first, end);
    choose_sides(first, end, raster);
    raster->tile->scratch.listed_count = list->count;
    return end;
}

// A triangle that is larger than a block is walked, one triangle at a time, in rows of blocks. From
// one block to the next, each edge function is one addition away.

enum { STAMPS_IN_BLOCK = BLOCK_PIXELS / LANES, BLOCK_ROWS = TILE_HEIGHT / BLOCK_SIZE };

_Static_assert(BLOCK_ROWS <= 32, "a bit for each row of blocks");

// A box with more columns of blocks than this is worth trimming row by row.
enum { NARROW = 4 };

// The triangles' boxes, widened to whole blocks.
typedef struct boxes {
    ints first_index;   // Of the first block, in the tile's buffers.
    ints columns, rows; // Counted in blocks.
    floats i, j;        // The first block's first pixel, from the corner of the true box.
    ints edges[3];      // The edge functions at that pixel.
} boxes;

INLINE void align_boxes(boxes *out, const setups *setups)
{
    const ints i = -(setups->left & (BLOCK_SIZE - 1)), j = -(setups->top & (BLOCK_SIZE - 1));
    out->first_index = (setups->top + j) * TILE_WIDTH + (setups->left + i) * BLOCK_SIZE;
    out->columns = (setups->width - i + (BLOCK_SIZE - 1)) >> 2;
    out->rows = (setups->height - j + (BLOCK_SIZE - 1)) >> 2;
    out->i = to_floats(i);
    out->j = to_floats(j);
    for (int32_t k = 0; k < 3; k++)
        out->edges[k] =
            setups->edges[k].at_corner + i * setups->edges[k].step_x + j * setups->edges[k].step_y;
}

// For each row of blocks, the columns of blocks outside which a triangle has no pixel.
typedef struct spans {
    int32_t begins[BLOCK_ROWS + LANES], ends[BLOCK_ROWS + LANES];
} spans;

// Finds where each edge crosses each row of blocks, give or take a pixel, one row a lane. Without
// spans a long diagonal triangle would cost as much as its whole box.
static void find_spans(spans *spans, const setups *setups, const boxes *boxes, uint32_t lane)
{
    const float columns = (float)boxes->columns[lane];
    int32_t row = 0;
    do {
        const ints y = minimum(lane_numbers() + row, splat_int(boxes->rows[lane] - 1)) * BLOCK_SIZE;
        floats begin = splat(0), end = splat(columns);
#pragma GCC unroll 3
        for (int32_t k = 0; k < 3; k++) {
            const int32_t step_x = setups->edges[k].step_x[lane],
                          step_y = setups->edges[k].step_y[lane];
            const ints best_row = y + (step_y > 0 ? BLOCK_SIZE - 1 : 0);
            const floats value = to_floats(boxes->edges[k][lane] + best_row * step_y);
            // A level edge is taken as leaning slightly, so that it cuts off whole rows.
            const floats slope = splat((float)step_x + 1e-3f);
            const floats crossing = value * (-1.0f / BLOCK_SIZE) / slope;
            const mask opens = less(splat(0), slope);
            begin = choose(opens, maximum(begin, crossing - 0.1f), begin);
            end = choose(opens, end, minimum(end, crossing + 1.1f));
        }
        store_ints(spans->begins + row, to_ints(minimum(begin, splat(columns))));
        store_ints(spans->ends + row, to_ints(maximum(end, splat(0))));
        row += LANES;
    } while (row < boxes->rows[lane]);
}

// One triangle, repeated in every lane.
typedef struct walker {
    ints step_x[3], step_y[3];
    floats depth_at_corner, depth_step_x, depth_step_y, nearest, tolerance;
    int32_t id;
} walker;

INLINE walker start_walker(const raster *raster, const setups *setups, uint32_t lane)
{
    walker walker = {
        .depth_at_corner = splat(setups->depth_at_corner[lane]),
        .depth_step_x = splat(setups->depth_step_x[lane]),
        .depth_step_y = splat(setups->depth_step_y[lane]),
        .nearest = splat(setups->nearest[lane]),
        .tolerance = splat(setups->tolerance[lane]),
        .id = raster->first_id | setups->numbers[lane],
    };
#pragma GCC unroll 3
    for (int32_t k = 0; k < 3; k++) {
        walker.step_x[k] = splat_int(setups->edges[k].step_x[lane]);
        walker.step_y[k] = splat_int(setups->edges[k].step_y[lane]);
    }
    return walker;
}

INLINE ints stamp_x(void)
{
    return lane_numbers() & (STAMP_WIDTH - 1);
}

INLINE ints stamp_y(void)
{
    return lane_numbers() >> 2;
}

// The first stamp of some block.
typedef struct cursor {
    ints edges[3];
    floats i, j;
    size_t index;
} cursor;

INLINE cursor start_cursor(const walker *walker, const boxes *boxes, uint32_t lane)
{
    cursor cursor = {.i = to_floats(stamp_x()) + boxes->i[lane],
                     .j = to_floats(stamp_y()) + boxes->j[lane],
                     .index = (uint32_t)boxes->first_index[lane]};
#pragma GCC unroll 3
    for (int32_t k = 0; k < 3; k++)
        cursor.edges[k] =
            boxes->edges[k][lane] + stamp_x() * walker->step_x[k] + stamp_y() * walker->step_y[k];
    return cursor;
}

INLINE void move_right(cursor *cursor, const walker *walker, int32_t blocks)
{
#pragma GCC unroll 3
    for (int32_t k = 0; k < 3; k++)
        cursor->edges[k] =
            wrapping_sum(cursor->edges[k], walker->step_x[k] * (blocks * BLOCK_SIZE));
    cursor->i += (float)(blocks * BLOCK_SIZE);
    cursor->index += (size_t)blocks * BLOCK_PIXELS;
}

INLINE void move_down(cursor *cursor, const walker *walker)
{
#pragma GCC unroll 3
    for (int32_t k = 0; k < 3; k++)
        cursor->edges[k] = wrapping_sum(cursor->edges[k], walker->step_y[k] * BLOCK_SIZE);
    cursor->j += (float)BLOCK_SIZE;
    cursor->index += BLOCK_SIZE * TILE_WIDTH;
}

// All ones in the lanes of the block's stamp number `stamp` that are outside the triangle.
INLINE ints outside_at(const cursor *cursor, const walker *walker, int32_t stamp)
{
    const int32_t down = stamp * STAMP_HEIGHT;
    return ((cursor->edges[0] + walker->step_y[0] * down) |
            (cursor->edges[1] + walker->step_y[1] * down) |
            (cursor->edges[2] + walker->step_y[2] * down)) >>
           31;
}

INLINE floats depth_of(const cursor *cursor, const walker *walker, int32_t stamp)
{
    const floats j = stamp ? cursor->j + (float)(stamp * STAMP_HEIGHT) : cursor->j;
    return depth_at(walker->depth_at_corner, walker->depth_step_x, walker->depth_step_y,
                    walker->nearest, cursor->i, j);
}

// Keeps the pixels that are clearly nearer, without a branch. Returns true if any pixel may have
// tied, and leaves such pixels as they were.
INLINE bool walk_row_quickly(tile *tile, const walker *walker, cursor cursor, int32_t count)
{
    floats closest_call = splat(INFINITY);
    const size_t end = cursor.index + (size_t)count * BLOCK_PIXELS;
    do {
#pragma GCC unroll 4
        for (int32_t stamp = 0; stamp < STAMPS_IN_BLOCK; stamp++) {
            const size_t index = cursor.index + (size_t)stamp * LANES;
            const floats depth = depth_of(&cursor, walker, stamp);
            // All ones is a NaN, which no comparison passes and minimum() ignores.
            const floats lead = (floats)((ints)(depth - load_floats(tile->depths + index)) |
                                         outside_at(&cursor, walker, stamp));
            closest_call = minimum(absolute(lead), closest_call);
            keep_where(tile, index, less(walker->tolerance, lead), depth, walker->id);
        }
        move_right(&cursor, walker, 1);
    } while (cursor.index < end);
    return !all(less(walker->tolerance, closest_call));
}

// A wide triangle is often behind others, and reading depths costs little beside drawing.
INLINE bool is_row_hidden(const tile *tile, const walker *walker, const cursor *first,
                          int32_t count)
{
    cursor last = *first;
    last.i += (float)((count - 1) * BLOCK_SIZE);
    floats nearest = maximum(depth_of(first, walker, 0), depth_of(&last, walker, 0));
    nearest += maximum(walker->depth_step_y, splat(0)) * (float)(BLOCK_SIZE - STAMP_HEIGHT) +
               2 * walker->tolerance;
    const float *depths = tile->depths + first->index, *end = depths + count * BLOCK_PIXELS;
    floats farthest = minimum(load_floats(depths), load_floats(end - LANES));
    if (!all(less(nearest, farthest)))
        return false;
    for (; depths < end; depths += BLOCK_PIXELS)
#pragma GCC unroll 4
        for (int32_t stamp = 0; stamp < STAMPS_IN_BLOCK; stamp++)
            farthest = minimum(farthest, load_floats(depths + stamp * LANES));
    return all(less(nearest, farthest));
}

// Walks a row with ties settled, and with the test for holes.
static void walk_row_carefully(const raster *raster, const walker *walker, cursor cursor,
                               int32_t count, bool has_holes)
{
    for (int32_t block = 0; block < count; block++, move_right(&cursor, walker, 1)) {
#pragma GCC unroll 4
        for (int32_t stamp = 0; stamp < STAMPS_IN_BLOCK; stamp++) {
            const size_t index = cursor.index + (size_t)stamp * LANES;
            const floats depth = depth_of(&cursor, walker, stamp);
            const mask passes =
                test_depths(raster, index, equal(outside_at(&cursor, walker, stamp), splat_int(0)),
                            depth, walker->tolerance, walker->id);
            if (!has_holes)
                keep_where(raster->tile, index, passes, depth, walker->id);
            else if (any(passes))
                queue_cutout(raster, index, passes, depth, walker->tolerance, walker->id);
        }
    }
}

// The same for a translucent triangle, whose fragments go to the lists.
INLINE void walk_row_into_lists(const raster *raster, const walker *walker, cursor cursor,
                                int32_t count, bool has_holes)
{
    for (int32_t block = 0; block < count; block++, move_right(&cursor, walker, 1)) {
#pragma GCC unroll 4
        for (int32_t stamp = 0; stamp < STAMPS_IN_BLOCK; stamp++) {
            const size_t index = cursor.index + (size_t)stamp * LANES;
            const fragments added = {depth_of(&cursor, walker, stamp), walker->tolerance,
                                     splat_int(walker->id)};
            const mask passes = test_range(
                raster, index, equal(outside_at(&cursor, walker, stamp), splat_int(0)), added);
            if (!any(passes))
                continue;
            if (has_holes)
                queue_cutout(raster, index, passes, added.depth, added.tolerance, walker->id);
            else
                append_fragments(raster->frame, raster->tile, index, passes, added);
        }
    }
}

// Returns a bit for each of the box's rows of blocks that is in the tile's slice.
static uint32_t rows_in_slice(const tile *tile, const boxes *boxes, uint32_t lane)
{
    const uint64_t slice = (UINT64_C(1) << tile->slice_bottom / BLOCK_SIZE) -
                           (UINT64_C(1) << tile->slice_top / BLOCK_SIZE);
    return (uint32_t)(slice >> boxes->first_index[lane] / (BLOCK_SIZE * TILE_WIDTH));
}

// Walks only the rows of blocks that have a bit in `rows`.
static void walk_carefully(const raster *raster, const setups *setups, const boxes *boxes,
                           uint32_t lane, uint32_t rows, bool has_holes)
{
    const bool is_wide = boxes->columns[lane] > NARROW;
    spans spans;
    if (is_wide)
        find_spans(&spans, setups, boxes, lane);
    const walker walker = start_walker(raster, setups, lane);
    cursor row_start = start_cursor(&walker, boxes, lane);
    for (int32_t row = 0; row < boxes->rows[lane]; row++, move_down(&row_start, &walker)) {
        if (!(rows >> row & 1))
            continue;
        const int32_t begin = is_wide ? spans.begins[row] : 0,
                      end = is_wide ? spans.ends[row] : boxes->columns[lane];
        cursor cursor = row_start;
        move_right(&cursor, &walker, begin);
        if (is_wide && (end <= begin || is_row_hidden(raster->tile, &walker, &cursor, end - begin)))
            continue;
        if (raster->tile->is_layering)
            walk_row_into_lists(raster, &walker, cursor, end - begin, has_holes);
        else
            walk_row_carefully(raster, &walker, cursor, end - begin, has_holes);
    }
}

static void walk_quickly(const raster *raster, const setups *setups, const boxes *boxes,
                         uint32_t lane)
{
    spans spans;
    find_spans(&spans, setups, boxes, lane);
    tile *tile = raster->tile;
    const walker walker = start_walker(raster, setups, lane);
    cursor row_start = start_cursor(&walker, boxes, lane);
    const int32_t rows = boxes->rows[lane];
    const uint32_t wanted_rows = rows_in_slice(tile, boxes, lane);
    uint32_t tied_rows = 0;
    int32_t row = 0;
    do {
        cursor cursor = row_start;
        move_right(&cursor, &walker, spans.begins[row]);
        const int32_t count = spans.ends[row] - spans.begins[row];
        if (count > 0 && wanted_rows >> row & 1 && !is_row_hidden(tile, &walker, &cursor, count))
            tied_rows |= (uint32_t)walk_row_quickly(tile, &walker, cursor, count) << row;
        move_down(&row_start, &walker);
    } while (++row < rows);
    if (tied_rows)
        walk_carefully(raster, setups, boxes, lane, tied_rows, false);
}

// A middling triangle leaves half of its box empty, and its loops would be too short to predict. So
// a whole vector of such triangles is scanned at once, one a lane, into a list of the stamps that
// they touch. A touch has a bit for each pixel that is covered, and in its high 16 bits the stamp's
// index plus the triangle's lane.

enum { MIDDLING_PIXELS = MIDDLING_BLOCKS * BLOCK_SIZE };
enum { MAX_TOUCHES = MIDDLING_PIXELS * MIDDLING_PIXELS };

// With sides this short, floats hold the edge functions exactly.
enum { MIDDLING_REACH = 64 * SUBPIXELS };

// One edge, on its way down the rows of pixels. The function is a whole number, so a half is added,
// and then it is never 0 at a pixel's centre. It crosses 0 at least 1 / (2 step_x) from any centre,
// which is further than rounding can move the crossing.
typedef struct scanner {
    floats value, step_y, per_step_x;
    ints closes; // All ones where the inside is to the left.
} scanner;

INLINE scanner start_scanner(const edges *edge, ints at_first_pixel)
{
    // A level edge is taken as leaning slightly, so that it cuts off whole rows.
    const floats step_x = to_floats(edge->step_x) + 0x1p-26f;
    return (scanner){to_floats(at_first_pixel) + 0.5f, to_floats(edge->step_y), -1 / step_x,
                     edge->step_x >> 31};
}

// Returns a bit for each pixel of the row that is inside the edge, and moves down a row.
INLINE ints scan_row(scanner *edge)
{
    const floats next_column = mul_add(edge->value, edge->per_step_x, splat(1));
    edge->value += edge->step_y;
    return bits_from(to_ints(clamp(next_column, 0, MIDDLING_PIXELS))) ^ edge->closes;
}

// Returns the number of touches.
NOINLINE uint32_t list_touches(uint32_t *touches, const setups *setups, const boxes *boxes,
                               uint32_t lanes)
{
    scanner edges[3];
#pragma GCC unroll 3
    for (int32_t k = 0; k < 3; k++)
        edges[k] = start_scanner(&setups->edges[k], boxes->edges[k]);
    const ints columns = choose(mask_from_bits(lanes), boxes->columns, splat_int(0));
    ints in_box = ~bits_from(columns * BLOCK_SIZE);
    uint32_t count = 0;
    for (int32_t y = 0; any(has_bits(in_box, -1));) {
        ints rows[STAMP_HEIGHT];
#pragma GCC unroll 4
        for (int32_t j = 0; j < STAMP_HEIGHT; j++)
            rows[j] = in_box & scan_row(&edges[0]) & scan_row(&edges[1]) & scan_row(&edges[2]);
        ints place = (boxes->first_index + PIXEL_INDEX(0, y) + lane_numbers()) << 16;
        for (int32_t column = 0; any(less(splat_int(column), columns)); column++) {
            ints covered = splat_int(0);
#pragma GCC unroll 4
            for (int32_t j = 0; j < STAMP_HEIGHT; j++) {
                covered |= (rows[j] & 15) << j * STAMP_WIDTH;
                rows[j] >>= STAMP_WIDTH;
            }
            count += store_selected(touches + count, place | covered,
                                    mask_bits(less(splat_int(0), covered)));
            place += BLOCK_PIXELS << 16;
        }
        y += STAMP_HEIGHT;
        in_box = choose(less(splat_int(y / BLOCK_SIZE), boxes->rows), in_box, splat_int(0));
    }
    assert(count <= MAX_TOUCHES);
    return count;
}

// Opaque triangles go straight into the visibility buffer. Of any others, the pixels that may show
// are queued as fragments, and so fill whole vectors when their holes are looked up.
INLINE void draw_touches(const raster *raster, const setups *at, const uint32_t *touches,
                         uint32_t count, bool is_opaque)
{
    tile *tile = raster->tile;
    raster_scratch *scratch = &tile->scratch;
    uint32_t queued = scratch->fragment_count;
    struct {
        floats left, top;
        ints ids;
    } each = {to_floats(at->left), to_floats(at->top), at->numbers | raster->first_id};
    reload(&each);
    for (const uint32_t *touch = touches; touch < touches + count; touch++) {
        const size_t lane = (*touch >> 16) % LANES, index = *touch >> 16 & -(size_t)LANES;
        const mask inside = mask_from_bits(*touch);
        const pixel_centers center = grid_centers(tile, index);
        const floats tolerance = splat(at->tolerance[lane]);
        const floats depth =
            depth_at(splat(at->depth_at_corner[lane]), splat(at->depth_step_x[lane]),
                     splat(at->depth_step_y[lane]), splat(at->nearest[lane]),
                     center.x - each.left[lane], center.y - each.top[lane]);
        if (is_opaque) {
            const mask passes =
                test_depths(raster, index, inside, depth, tolerance, each.ids[lane]);
            // The id is read again, so that it can go straight from memory to every lane.
            reload(&each);
            keep_where(tile, index, passes, depth, each.ids[lane]);
            continue;
        }
        const uint32_t passes = mask_bits(test_range(
            raster, index, inside, (fragments){depth, tolerance, splat_int(each.ids[lane])}));
        store_floats(scratch->fragment_tolerances + queued, tolerance);
        store_selected(scratch->fragment_depths + queued, (ints)depth, passes);
        queued += store_selected(
            scratch->fragment_places + queued,
            (lane_numbers() + (int32_t)index) << CLUSTER_BITS | at->numbers[lane], passes);
    }
    assert(queued <= MAX_FRAGMENTS);
    scratch->fragment_count = queued;
}

INLINE mask is_middling(const setups *setups, const boxes *boxes)
{
    return is_within(setups, MIDDLING_REACH) &
           less(maximum(boxes->columns, boxes->rows), splat_int(MIDDLING_BLOCKS + 1));
}

NOINLINE void fill_middling(const raster *raster, const setups *setups, const boxes *boxes,
                            uint32_t lanes)
{
    uint32_t touches[MAX_TOUCHES + LANES];
    const uint32_t count = list_touches(touches, setups, boxes, lanes);
    if (raster->draw.is_opaque)
        draw_touches(raster, setups, touches, count, true);
    else
        draw_touches(raster, setups, touches, count, false);
}

// Draws the triangles in `lanes`, which are opaque and have no holes.
NOINLINE void fill_opaque(const raster *raster, const setups *setups, uint32_t lanes)
{
    assert(!raster->tile->is_layering);
    boxes boxes;
    align_boxes(&boxes, setups);
    const uint32_t middling = lanes & mask_bits(is_middling(setups, &boxes));
    if (middling)
        fill_middling(raster, setups, &boxes, middling);
    for (uint32_t large = lanes & ~middling; large;)
        walk_quickly(raster, setups, &boxes, next_lane(&large));
}

// A tiny triangle's box is no larger than a block. If its sides are also this short, its edge
// functions fit in 16 bits, and each half of a lane can try a different pixel.
enum { TINY_REACH = 5 * SUBPIXELS };

// Returns a bit for each pixel of a block-sized box, set where the triangle covers the pixel. Only
// `size` rows and columns are tried: the upper rows in each lane's low half, and the lower rows in
// its high half. Each pixel pushes its bit in from above.
INLINE ints cover_tiny(const setups *setups, int32_t size)
{
    const int32_t half = size / 2;
    words rows[3], steps_x[3], steps_y[3];
#pragma GCC unroll 3
    for (int32_t k = 0; k < 3; k++) {
        const edges *edge = &setups->edges[k];
        rows[k] =
            repeat_low_word(edge->at_corner) + (words)((uints)edge->step_y * (uint32_t)half << 16);
        steps_x[k] = repeat_low_word(edge->step_x);
        steps_y[k] = repeat_low_word(edge->step_y);
    }
    words outside = {0};
#pragma GCC unroll 2
    for (int32_t j = 0; j < half; j++) {
        words a = rows[0], b = rows[1], c = rows[2];
#pragma GCC unroll 4
        for (int32_t i = 0; i < size; i++, a += steps_x[0], b += steps_x[1], c += steps_x[2])
            outside = outside >> 1 | ((a | b | c) & 0x8000);
#pragma GCC unroll 3
        for (int32_t k = 0; k < 3; k++)
            rows[k] += steps_y[k];
    }
    const ints halves = (ints)(outside >> (16 - size * half));
    const ints columns = ~bits_from(minimum(setups->width, splat_int(size)));
    const ints rows_in_box = ~bits_from(minimum(setups->height, splat_int(size)) * BLOCK_SIZE);
    const ints two_rows = columns | columns << BLOCK_SIZE;
    return ~(halves | halves >> (16 - half * BLOCK_SIZE)) &
           (two_rows | two_rows << 2 * BLOCK_SIZE) & rows_in_box;
}

// Finds the pixels of the tiny triangles, which are then no longer left to be drawn.
NOINLINE void cover_all_tiny(ints *covered, setups *at, const setups *end)
{
    for (; at < end; at++, covered++) {
        const ints longer_side = maximum(at->width, at->height);
        const mask is_tiny =
            at->is_drawn & less(longer_side, splat_int(BLOCK_SIZE + 1)) & is_within(at, TINY_REACH);
        at->is_drawn &= negate(is_tiny);
        *covered = splat_int(0);
        if (any(is_tiny & less(splat_int(2), longer_side)))
            *covered = choose(is_tiny, cover_tiny(at, BLOCK_SIZE), splat_int(0));
        else if (any(is_tiny))
            *covered = choose(is_tiny, cover_tiny(at, 2), splat_int(0));
    }
}

// Each round takes one pixel from every triangle that has any left.
NOINLINE void queue_tiny(raster_scratch *scratch, const ints *covered, const setups *at,
                         const setups *end)
{
    uint32_t count = 0;
    for (; at < end; at++, covered++) {
        ints left_over = *covered;
        for (uint32_t active; (active = mask_bits(less(splat_int(0), left_over)));) {
            const ints lowest = left_over & -left_over;
            left_over ^= lowest;
            const ints bit = ((ints)to_floats(lowest) >> 23) - 127; // A power of two's exponent.
            const ints i = bit & (BLOCK_SIZE - 1), j = bit >> 2;
            const floats depth = depth_at(at->depth_at_corner, at->depth_step_x, at->depth_step_y,
                                          at->nearest, to_floats(i), to_floats(j));
            store_selected(scratch->fragment_tolerances + count, (ints)at->tolerance, active);
            count = queue_fragments(scratch, count, active, at->left + i, at->top + j, depth,
                                    at->numbers);
        }
    }
    assert(count <= MAX_FRAGMENTS);
    scratch->fragment_count = count;
}

static bool may_have_holes(const raster *raster)
{
    return raster->draw.cluster->surface == MIXED_SURFACES
               ? raster->frame->materials.has_holes
               : frame_material(raster->frame, &raster->draw, 0)->has_holes;
}

// Takes out of the queue the fragments that are hidden, or that belong to an earlier round of
// layers.
static void drop_hidden_fragments(const raster *raster)
{
    tile *tile = raster->tile;
    raster_scratch *scratch = &tile->scratch;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < scratch->fragment_count; i += LANES) {
        mask passes = first_lanes(scratch->fragment_count - i);
        const ints places = choose(passes, load_ints(scratch->fragment_places + i), splat_int(0));
        const ints index = places >> CLUSTER_BITS;
        const fragments tested = {load_floats(scratch->fragment_depths + i),
                                  load_floats(scratch->fragment_tolerances + i),
                                  raster->first_id | (places & (CLUSTER_MAX_ELEMENTS - 1))};
        passes &=
            reaches_floor(tested.depth, tested.tolerance, (floats)gather(tile->depths, index));
        if (has_ceilings(tile))
            passes =
                test_ceilings(raster, passes, tested, (floats)gather(tile->layers.ceilings, index),
                              gather(tile->layers.ceiling_ids, index));
        kept = keep_fragments(scratch, kept, i, passes);
    }
    scratch->fragment_count = kept;
}

// Takes the solid fragments to the visibility buffer or to the lists, and empties the queue.
static void empty_queue(const raster *raster)
{
    if (raster->tile->scratch.fragment_count > 0 && may_have_holes(raster))
        drop_holes(raster);
    if (raster->tile->is_layering)
        add_queued_fragments(raster);
    else
        test_queued_fragments(raster);
}

// Whether an edge has the whole box on its outer side, as when a long triangle passes the tile by.
INLINE mask misses_box(const setups *setups)
{
    ints worst = splat_int(0);
    for (const edges *edge = setups->edges; edge < setups->edges + 3; edge++)
        worst |= edge->at_corner + maximum(edge->step_x, splat_int(0)) * (setups->width - 1) +
                 maximum(edge->step_y, splat_int(0)) * (setups->height - 1);
    return less(worst, splat_int(0));
}

// Draws triangles that have holes or are translucent. The lookups that are made count toward the
// choice of mip levels, so a queue is emptied at places that depend on neither the slices nor the
// width of a vector.
static void fill_with_tests(const raster *raster, setups *first, const setups *end)
{
    // Each pixel has a list of its own length, so only a small triangle gains nothing from stamps.
    const float most_pixels = raster->tile->is_layering ? 24 : INFINITY;
    if (may_have_holes(raster) || has_ceilings(raster->tile))
        drop_hidden_fragments(raster);
    boxes all_boxes[MAX_VECTORS], *boxes = all_boxes;
    for (setups *at = first; at < end; at++, boxes++) {
        if (any(at->is_drawn)) {
            align_boxes(boxes, at);
            const mask is_small =
                at->is_drawn & is_middling(at, boxes) &
                less(absolute(at->area), splat(2 * most_pixels * SUBPIXELS * SUBPIXELS));
            at->is_drawn &= negate(is_small | misses_box(at));
            if (any(is_small))
                fill_middling(raster, at, boxes, mask_bits(is_small));
        }
        if ((at + 1 - first) % (MAX_LANES / LANES) == 0 || at + 1 == end)
            empty_queue(raster);
    }
    for (const setups *at = first; at < end; at++) {
        for (uint32_t lanes = mask_bits(at->is_drawn); lanes;) {
            const uint32_t lane = next_lane(&lanes), number = (uint32_t)at->numbers[lane];
            boxes = &all_boxes[at - first];
            walk_carefully(raster, at, boxes, lane, rows_in_slice(raster->tile, boxes, lane),
                           shows_holes(frame_material(raster->frame, &raster->draw, number),
                                       raster->draw.elements[number] & ELEMENT_HAS_TEXCOORDS));
            if (raster->tile->scratch.cutout_count)
                test_queued_cutouts(raster);
        }
    }
}

static void fill_triangles(const raster *raster, triangle_list *list)
{
    if (list->count == 0)
        return;
    // Spare lanes become a triangle with all its corners at the first vertex.
    store_ints(list->elements + list->count, splat_int(0));
    store_ints(list->numbers + list->count, splat_int(0));
    setups all[MAX_VECTORS];
    ints covered[MAX_VECTORS];
    const setups *end = set_up_triangles(all, raster, list);
    cover_all_tiny(covered, all, end);
    queue_tiny(&raster->tile->scratch, covered, all, end);
    if (!raster->draw.is_opaque) {
        fill_with_tests(raster, all, end);
        return;
    }
    for (const setups *at = all; at < end; at++)
        if (any(at->is_drawn))
            fill_opaque(raster, at, mask_bits(at->is_drawn & negate(misses_box(at))));
    test_queued_fragments(raster);
}

// The rest of this file sorts a cluster's triangles, one a lane, into three kinds: missing every
// pixel centre of the tile, needing to be clipped, and ready to fill. In a dense mesh most
// triangles end here, at the cost of three small loads.

// What clipping leaves is convex, and is drawn as a fan under the triangle's own id.
static void clip_and_fill(const raster *raster, uint32_t number)
{
    enum { FIRST = CLUSTER_MAX_VERTICES };
    tile *tile = raster->tile;
    const uint32_t corners = clip_triangle(raster->frame, tile, raster->draw.elements[number],
                                           tile->scratch.vertices + FIRST);
    triangle_list fan;
    fan.count = 0;
    for (int32_t i = FIRST + 1; i + 1 < FIRST + (int32_t)corners; i++) {
        fan.elements[fan.count] = FIRST | i << CORNER_BITS | (i + 1) << 2 * CORNER_BITS;
        fan.numbers[fan.count++] = (int32_t)number;
    }
    fill_triangles(raster, &fan);
}

// For each vector of elements: the lanes whose boxes hold a pixel centre, and the lanes to clip.
typedef struct verdicts {
    uint32_t kept[MAX_VECTORS], cut[MAX_VECTORS];
} verdicts;

INLINE ints code_at(const int32_t *codes, const lane_array *corners, bool has_few_vertices)
{
    // NOLINTNEXTLINE(bugprone-branch-clone): the two are the same in some instruction sets.
    return has_few_vertices ? gather_small(codes, corners->at) : gather_at(codes, corners->at);
}

INLINE void judge(verdicts *out, const raster *raster, uint32_t count, bool needs_clipping,
                  bool has_few_vertices)
{
    const uint32_t *elements = raster->draw.elements;
    const int32_t *codes = raster->tile->scratch.codes;
    // Spare lanes hold the next cluster's elements, whose codes can be read and mean nothing.
    lane_array corners[MAX_VECTORS][3];
    for (uint32_t i = 0; i < count; i++)
        store_corners(corners[i], load_ints(elements + i * LANES), 1);
    for (uint32_t i = 0; i < count; i++) {
        const ints a = code_at(codes, &corners[i][0], has_few_vertices),
                   b = code_at(codes, &corners[i][1], has_few_vertices),
                   c = code_at(codes, &corners[i][2], has_few_vertices);
        const ints size =
            maximum_bytes(a, maximum_bytes(b, c)) - minimum_bytes(a, minimum_bytes(b, c));
        out->kept[i] =
            ~mask_bits(equal(size & 0x00ff, splat_int(0)) | equal(size & 0xff00, splat_int(0)));
        if (!needs_clipping)
            continue;
        const mask is_cut = has_bits(a | b | c, OUTSIDE_CLIP_VOLUME << OUTCODE_SHIFT);
        const mask is_outside = has_bits(a & b & c, OUTSIDE_ONE_PLANE << OUTCODE_SHIFT);
        out->kept[i] &= ~mask_bits(is_cut);
        out->cut[i] = mask_bits(is_cut & negate(is_outside));
    }
}

void rasterize_triangles(const raster *raster)
{
    const draw *draw = &raster->draw;
    const uint32_t count = draw->cluster->element_count, vector_count = (count + LANES - 1) / LANES;
    const bool needs_clipping = draw->needs_clipping;
    verdicts verdicts;
    const bool has_few_vertices = draw->cluster->vertex_count <= SMALL_TABLE;
    if (has_few_vertices && !needs_clipping)
        judge(&verdicts, raster, vector_count, false, true);
    else
        judge(&verdicts, raster, vector_count, needs_clipping, has_few_vertices);

    const bool may_hide_some = draw_may_hide_some(draw);
    triangle_list list;
    uint32_t listed = 0;
    for (uint32_t i = 0, first = 0; i < vector_count; i++, first += LANES) {
        uint32_t shown = count - first < LANES ? (1u << (count - first)) - 1 : ALL_LANES;
        if (may_hide_some)
            shown &= ~hidden_lanes(draw, first);
        for (uint32_t cut = needs_clipping ? verdicts.cut[i] & shown : 0; cut;)
            clip_and_fill(raster, first + next_lane(&cut));
        const uint32_t kept = verdicts.kept[i] & shown;
        store_selected(list.elements + listed, load_ints(draw->elements + first), kept);
        listed += store_selected(list.numbers + listed, lane_numbers() + (int32_t)first, kept);
    }
    list.count = listed;
    fill_triangles(raster, &list);
}
