// A triangle's box is walked in rows of blocks. From one block to the next, each edge function is
// one addition away.
#include "render/visibility/walk.h"

#include "render/visibility/cutout.h"
#include "render/visibility/depth_test.h"

#include <math.h>

enum { STAMPS_IN_BLOCK = BLOCK_PIXELS / LANES, BLOCK_ROWS = TILE_HEIGHT / BLOCK_SIZE };

_Static_assert(BLOCK_ROWS <= 32, "a bit for each row of blocks");

// A box with more columns of blocks than this is worth trimming row by row.
enum { NARROW = 4 };

// The triangles' boxes, widened to whole blocks.
typedef struct boxes {
    ints first_index;   // Of the first block, in the tile's buffers.
    ints columns, rows; // Counted in blocks.
    floats i, j;        // The first block's first pixel, from the corner of the true box.
    ints edges[3];      // The edge functions there.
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

// One row a lane: where each edge crosses it, give or take a pixel. Without this a long diagonal
// triangle would cost as much as its whole box.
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

// Keeps the pixels that are clearly nearer, without a branch. Gives true if any may have tied, and
// those are left as they were.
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

// With ties settled, and whatever other tests the triangle needs.
static void walk_row_carefully(const raster *raster, const walker *walker, cursor cursor,
                               int32_t count, bool has_holes)
{
    tile *tile = raster->tile;
    for (int32_t block = 0; block < count; block++, move_right(&cursor, walker, 1)) {
#pragma GCC unroll 4
        for (int32_t stamp = 0; stamp < STAMPS_IN_BLOCK; stamp++) {
            const size_t index = cursor.index + (size_t)stamp * LANES;
            const floats depth = depth_of(&cursor, walker, stamp);
            mask passes = equal(outside_at(&cursor, walker, stamp), splat_int(0));
            if (tile->is_peeling)
                passes =
                    test_ceilings(raster, passes, depth, walker->tolerance, splat_int(walker->id),
                                  load_floats(tile->layers.ceilings + index),
                                  load_ints(tile->layers.ceiling_ids + index));
            passes = test_depths(raster, index, passes, depth, walker->tolerance, walker->id);
            if (!has_holes)
                keep_where(tile, index, passes, depth, walker->id);
            else if (any(passes))
                queue_cutout(raster, index, passes, depth, walker->tolerance, walker->id);
        }
    }
}

// Only the rows of blocks that have a bit in `rows`.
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
        walk_row_carefully(raster, &walker, cursor, end - begin, has_holes);
    }
}

INLINE void walk_quickly(const raster *raster, const setups *setups, const boxes *boxes,
                         uint32_t lane, bool is_wide)
{
    spans spans;
    if (is_wide)
        find_spans(&spans, setups, boxes, lane);
    tile *tile = raster->tile;
    const walker walker = start_walker(raster, setups, lane);
    cursor row_start = start_cursor(&walker, boxes, lane);
    const int32_t columns = boxes->columns[lane], rows = boxes->rows[lane];
    uint32_t tied_rows = 0;
    int32_t row = 0;
    do {
        cursor cursor = row_start;
        if (is_wide)
            move_right(&cursor, &walker, spans.begins[row]);
        const int32_t count = is_wide ? spans.ends[row] - spans.begins[row] : columns;
        if (!is_wide || (count > 0 && !is_row_hidden(tile, &walker, &cursor, count)))
            tied_rows |= (uint32_t)walk_row_quickly(tile, &walker, cursor, count) << row;
        move_down(&row_start, &walker);
    } while (++row < rows);
    if (tied_rows)
        walk_carefully(raster, setups, boxes, lane, tied_rows, false);
}

void walk_opaque(const raster *raster, const setups *setups, uint32_t lanes)
{
    boxes boxes;
    align_boxes(&boxes, setups);
    const uint32_t wide_lanes = mask_bits(less(splat_int(NARROW), boxes.columns));
    for (uint32_t narrow = lanes & ~wide_lanes; narrow;)
        walk_quickly(raster, setups, &boxes, next_lane(&narrow), false);
    for (uint32_t wide = lanes & wide_lanes; wide;)
        walk_quickly(raster, setups, &boxes, next_lane(&wide), true);
}

void walk_with_tests(const raster *raster, const setups *setups, uint32_t lanes)
{
    boxes boxes;
    align_boxes(&boxes, setups);
    while (lanes) {
        const uint32_t lane = next_lane(&lanes);
        walk_carefully(raster, setups, &boxes, lane, UINT32_MAX,
                       element_has_holes(raster, (uint32_t)setups->numbers[lane]));
    }
}
