// Rasterises lines and points, which are together called strokes, into the visibility buffer.
#include "render/passes/stages.h"
#include "render/simd/vec3.h"
#include "render/visibility/depth_test.h"

// A stroke is two corners, as in an element, and then its element's number within the cluster.
enum { STROKE_NUMBER_SHIFT = 2 * CORNER_BITS };

typedef struct stroke_list {
    uint32_t count;
    bool are_points;
    int32_t strokes[3 * CLUSTER_MAX_ELEMENTS + LANES];
} stroke_list;

// The short way for most of a cloud: points that need no clipping, one a lane. This covers the same
// pixels as draw_strokes() would.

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

static void draw_points(const raster *raster)
{
    const frame *frame = raster->frame;
    tile *tile = raster->tile;
    const uint32_t count = raster->draw.cluster->element_count;
    const bool may_hide_some = draw_may_hide_some(&raster->draw);
    for (uint32_t first = 0; first < count; first += LANES) {
        const mask is_listed = first_lanes(count - first);
        const ints elements =
            choose(is_listed, load_ints(raster->draw.elements + first), splat_int(0));
        const columns point = load_rows(tile->scratch.vertices, corner_of(elements, 0));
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
        // A narrow point is just its four corner pixels, some of which may be the same pixel.
        const ints corners[4] = {PIXEL_INDEX(left, top), PIXEL_INDEX(right - 1, top),
                                 PIXEL_INDEX(left, bottom - 1), PIXEL_INDEX(right - 1, bottom - 1)};
        // Points are drawn in order, so that a tie goes the same way whatever the width of a
        // vector.
        uint32_t remaining = mask_bits(shows);
        if (remaining && may_hide_some)
            remaining &= ~hidden_lanes(&raster->draw, first);
        for (const uint32_t wide = mask_bits(is_wide); remaining;) {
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

// Lines are drawn one a lane. Each steps along its longer axis, and covers the pixel centres within
// reach on the other axis. A point is a short, wide line.

enum { MAX_STROKE_VECTORS = 3 * MAX_VECTORS };

// A line in each lane, in pixels. A steep line has its x and y exchanged, and every line runs
// toward increasing x.
typedef struct segments {
    floats from_x, from_y, from_depth;
    floats run, rise, depth_change;
    // The share of the line that one column takes, and half the line's height in a column.
    floats per_pixel, reach;
    floats begin, end, breadth; // The line's columns within the tile, and the tile's count of rows.
    ints numbers;
    mask is_steep;
} segments;

INLINE void set_up_segments(segments *out, const projected_vertex *vertices,
                            const lane_array ends[2])
{
    const columns a = load_rows_at(vertices, &ends[0]), b = load_rows_at(vertices, &ends[1]);
    const floats a_x = to_floats((ints)a.x) / SUBPIXELS, a_y = to_floats((ints)a.y) / SUBPIXELS;
    const floats b_x = to_floats((ints)b.x) / SUBPIXELS, b_y = to_floats((ints)b.y) / SUBPIXELS;
    const mask is_steep = less(absolute(b_x - a_x), absolute(b_y - a_y));
    const floats a_along = choose(is_steep, a_y, a_x), a_across = choose(is_steep, a_x, a_y);
    const floats b_along = choose(is_steep, b_y, b_x), b_across = choose(is_steep, b_x, b_y);
    // A line always runs the same way, so that the two faces on an edge tie at every pixel of the
    // edge.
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
    // A slanting line is taller than it is thick. Without antialiasing, drawing it so would look
    // lumpy.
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
                if (count > CLUSTER_MAX_ELEMENTS * BLOCK_PIXELS) {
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

static void draw_strokes(const raster *raster, const stroke_list *list)
{
    assert(list->count <= MAX_STROKE_VECTORS * LANES);
    lane_array ends[MAX_STROKE_VECTORS][3];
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

// The rest of this file lists a cluster's strokes, one element a lane: the model's own lines and
// points, or a triangle's edges or corners in the styles that show them.

enum { SLOT_BITS = 11, NO_SLOT = 1 << SLOT_BITS, ENDS_MASK = (1 << STROKE_NUMBER_SHIFT) - 1 };

// Up to three strokes for each element, each with its slot in a hash table that is keyed by the
// stroke's ends. A stroke that is not to be drawn has NO_SLOT.
typedef struct candidates {
    uint32_t element_count;
    int32_t strokes[3][CLUSTER_MAX_ELEMENTS];
    uint32_t slots[3][CLUSTER_MAX_ELEMENTS];
    uint32_t count_each;
} candidates;

// The edges are scaled first, so that a tiny model's products do not round to nothing.
INLINE mask faces_away(const draw *draw, const lane_array corners[3])
{
    const draw_instance *instance = draw->instance;
    const vec3 a = position_at(draw, &corners[0]),
               to_b = subtract(position_at(draw, &corners[1]), a);
    const floats size = absolute(to_b.x) + absolute(to_b.y) + absolute(to_b.z);
    const vec3 normal =
        exact_cross(scale(to_b, 1 / size), subtract(position_at(draw, &corners[2]), a));
    return less(exact_dot(normal, direction_to_eye(instance, a)), splat(0));
}

static uint32_t culling_lanes(const raster *raster, uint32_t first)
{
    const draw *draw = &raster->draw;
    if (cluster_element_kind(draw->cluster) != TRIANGLES)
        return 0;
    if (draw->cluster->surface != MIXED_SURFACES)
        return frame_material(raster->frame, draw, 0)->culls_back_faces ? ALL_LANES : 0;
    uint32_t culling = 0;
    for (uint32_t i = first; i < first + LANES && i < draw->cluster->element_count; i++)
        culling |= (uint32_t)frame_material(raster->frame, draw, i)->culls_back_faces
                   << (i - first);
    return culling;
}

// The elements that may have strokes to draw, side by side.
enum { CULLS_BACK = CLUSTER_MAX_ELEMENTS };
typedef struct element_list {
    uint32_t count;
    int32_t elements[CLUSTER_MAX_ELEMENTS + LANES];
    int32_t numbers[CLUSTER_MAX_ELEMENTS + LANES]; // Within the cluster, and perhaps CULLS_BACK.
} element_list;

// `spared` has a bit for each element to leave out, in a word for each vector.
static void list_elements(element_list *list, const raster *raster, const uint32_t *spared)
{
    const draw *draw = &raster->draw;
    uint32_t listed = 0;
    for (uint32_t first = 0, count = draw->cluster->element_count; first < count; first += LANES) {
        uint32_t kept = mask_bits(first_lanes(count - first)) & ~spared[first / LANES];
        if (draw_may_hide_some(draw))
            kept &= ~hidden_lanes(draw, first);
        const ints numbers = lane_numbers() + (int32_t)first;
        store_selected(list->elements + listed, load_ints(draw->elements + first), kept);
        listed += store_selected(
            list->numbers + listed,
            choose(mask_from_bits(culling_lanes(raster, first)), numbers | CULLS_BACK, numbers),
            kept);
    }
    store_ints(list->elements + listed, splat_int(0));
    store_ints(list->numbers + listed, splat_int(0));
    list->count = listed;
}

static void find_candidates(candidates *out, const draw *draw, const element_list *list,
                            bool are_points)
{
    const element_kind kind = cluster_element_kind(draw->cluster);
    const uint32_t count = out->element_count = list->count;
    out->count_each = are_points || kind == TRIANGLES ? corner_count(kind) : 1;
    lane_array corners[MAX_VECTORS][3];
    for (uint32_t first = 0; first < count; first += LANES)
        store_corners(corners[first / LANES], load_ints(list->elements + first), ROW_OFFSET);
    for (uint32_t first = 0; first < count; first += LANES) {
        const ints elements = load_ints(list->elements + first),
                   numbers = load_ints(list->numbers + first);
        const mask culls = has_bits(numbers, CULLS_BACK);
        mask is_shown = first_lanes(count - first);
        if (any(culls))
            is_shown &= negate(culls & faces_away(draw, corners[first / LANES]));
        for (int32_t i = 0; i < (int32_t)out->count_each; i++) {
            const ints a = corner_of(elements, i);
            const ints b = are_points ? a : corner_of(elements, (i + 1) % 3);
            const ints ends = minimum(a, b) | maximum(a, b) << CORNER_BITS;
            const mask is_diagonal =
                has_bits(elements, are_points ? 0 : 1 << (ELEMENT_DIAGONAL_SHIFT + i));
            const ints slot = (ints)((uints)ends * 0x9e3779b1u >> (32 - SLOT_BITS));
            store_ints(out->strokes[i] + first, ends | (numbers & ~CULLS_BACK)
                                                           << STROKE_NUMBER_SHIFT);
            store_ints(out->slots[i] + first,
                       choose(is_shown & negate(is_diagonal), slot, splat_int(NO_SLOT)));
        }
    }
}

static void clip_and_draw(const raster *raster, bool are_points, int32_t stroke)
{
    enum { FIRST = CLUSTER_MAX_VERTICES };
    tile *tile = raster->tile;
    if (!clip_line(raster->frame, tile, element_corner((uint32_t)stroke, 0),
                   element_corner((uint32_t)stroke, 1), tile->scratch.vertices + FIRST))
        return;
    stroke_list one;
    one.are_points = are_points;
    one.count = 1;
    store_ints(one.strokes, splat_int(FIRST | (FIRST + 1) << CORNER_BITS | (stroke & ~ENDS_MASK)));
    draw_strokes(raster, &one);
}

// Draws the `kept` strokes that must be clipped, and returns the lanes that need no clipping.
static uint32_t clip_strokes(const raster *raster, bool are_points, ints strokes, uint32_t kept)
{
    const int32_t *codes = raster->tile->scratch.codes;
    const ints from = gather(codes, corner_of(strokes, 0)),
               to = gather(codes, corner_of(strokes, 1));
    kept &= ~mask_bits(has_bits(from & to, OUTSIDE_ONE_PLANE << OUTCODE_SHIFT));
    const uint32_t cut =
        kept & mask_bits(has_bits(from | to, OUTSIDE_CLIP_VOLUME << OUTCODE_SHIFT));
    for (uint32_t remaining = cut; remaining;)
        clip_and_draw(raster, are_points, strokes[next_lane(&remaining)]);
    return kept & ~cut;
}

// Neighbouring triangles share corners and edges. The table is written backward, so a slot keeps
// its first stroke, and later strokes with the same ends are left out.
static void list_firsts(stroke_list *list, const raster *raster, const candidates *all)
{
    int32_t firsts[NO_SLOT + 1];
    firsts[NO_SLOT] = 0;
    const uint32_t count = all->element_count, count_each = all->count_each;
    for (uint32_t number = count; number-- > 0;)
#pragma GCC unroll 3
        for (uint32_t i = 0; i < 3; i++)
            if (i < count_each)
                firsts[all->slots[i][number]] = all->strokes[i][number];
    uint32_t listed = 0;
    for (uint32_t first = 0; first < count; first += LANES) {
        for (uint32_t i = 0; i < count_each; i++) {
            const ints strokes = load_ints(all->strokes[i] + first);
            const ints difference = gather_at(firsts, all->slots[i] + first) ^ strokes;
            uint32_t kept =
                mask_bits(less(load_ints(all->slots[i] + first), splat_int(NO_SLOT)) &
                          (equal(difference, splat_int(0)) | has_bits(difference, ENDS_MASK)));
            if (raster->draw.needs_clipping)
                kept = clip_strokes(raster, list->are_points, strokes, kept);
            listed += store_selected(list->strokes + listed, strokes, kept);
        }
    }
    list->count = listed;
}

// The most that a filled triangle's perimeter, squared, is of twice its area. The least is 10.4.
#define THINNEST_FILLED 96.0f
#define SHORT_PERIMETER 8.0f // In line widths.

enum { FEW_ELEMENTS = 32 };

// Without the table, which is not worth filling for a few strokes. The picture is the same.
static void list_all(stroke_list *list, const candidates *all)
{
    list->count = 0;
    for (uint32_t first = 0; first < all->element_count; first += LANES)
        for (uint32_t i = 0; i < all->count_each; i++)
            list->count += store_selected(
                list->strokes + list->count, load_ints(all->strokes[i] + first),
                mask_bits(less(load_ints(all->slots[i] + first), splat_int(NO_SLOT))));
}

// The shapes of a vector of triangles in the picture, in subpixels.
typedef struct shapes {
    floats perimeter, twice_area; // The area's sign says which way a triangle faces.
} shapes;

INLINE shapes measure_shapes(columns a, columns b, columns c)
{
    const floats ab_x = to_floats((ints)b.x - (ints)a.x), ab_y = to_floats((ints)b.y - (ints)a.y);
    const floats ac_x = to_floats((ints)c.x - (ints)a.x), ac_y = to_floats((ints)c.y - (ints)a.y);
    const floats bc_x = ac_x - ab_x, bc_y = ac_y - ab_y;
    const floats perimeter = square_root(ab_x * ab_x + ab_y * ab_y) +
                             square_root(ac_x * ac_x + ac_y * ac_y) +
                             square_root(bc_x * bc_x + bc_y * bc_y);
    return (shapes){perimeter, ab_x * ac_y - ab_y * ac_x};
}

// A triangle's wires cover all of it when no point inside is over half their width from a side.
// Filling such a triangle is far quicker, and hides what is behind a dense mesh. But a sliver's
// wires reach well past it, and so are kept if it is long, or may be at a silhouette.
INLINE mask is_covered_by_wires(const frame *frame, shapes shape, ints elements, bool has_fold)
{
    // Twice the area is the perimeter times the radius of the largest circle inside. A polygon's
    // diagonal has no wire, so its triangles must be half the size.
    const float width = frame->line_width * SUBPIXELS;
    const floats twice_area = absolute(shape.twice_area);
    const floats reach =
        choose(has_bits(elements, 7 << ELEMENT_DIAGONAL_SHIFT), splat(width / 4), splat(width / 2));
    return less(twice_area, shape.perimeter * reach) &
           (less(shape.perimeter * shape.perimeter, twice_area * THINNEST_FILLED) |
            less(shape.perimeter, splat(has_fold ? 0 : SHORT_PERIMETER * width)));
}

// A dense wireframe has pinholes, so a cluster behind it is seldom all hidden. These are the few
// pixels where the cluster can still show, in subpixels.
enum { MAX_PINHOLES = 32 };

typedef struct pinholes {
    int32_t x[MAX_PINHOLES + LANES], y[MAX_PINHOLES + LANES];
    uint32_t count;
} pinholes;

// How far a wire can reach from its ends along x or y, in subpixels.
static inline int32_t wire_reach(const frame *frame)
{
    return (int32_t)(0.75f * SUBPIXELS * frame->line_width);
}

// Returns false when there are too many.
static bool find_pinholes(pinholes *holes, const raster *raster)
{
    const tile *tile = raster->tile;
    const projected_vertex *vertices = tile->scratch.vertices;
    // The vertices are read as they lie, so every fourth lane is an x, the next a y, and so on.
    const uint32_t count = raster->draw.cluster->vertex_count;
    if (count < LANES / 4)
        return false;
    ints low = load_ints(vertices + count - LANES / 4), high = low;
    floats nearest = (floats)low;
    for (uint32_t i = 0; i + LANES / 4 < count; i += LANES / 4) {
        const ints rows = load_ints(vertices + i);
        low = minimum(low, rows);
        high = maximum(high, rows);
        nearest = maximum((floats)rows, nearest);
    }
    int32_t left = low[0], right = high[0], top = low[1], bottom = high[1];
    float depth = nearest[2];
    for (int32_t lane = 4; lane < LANES; lane += 4) {
        left = MIN(left, low[lane]), right = MAX(right, high[lane]);
        top = MIN(top, low[lane + 1]), bottom = MAX(bottom, high[lane + 1]);
        depth = MAX(depth, nearest[lane + 2]);
    }
    const int32_t reach = wire_reach(raster->frame);
    left = MAX(left - reach + SUBPIXELS - 1, 0) >> SUBPIXEL_BITS;
    top = MAX(top - reach + SUBPIXELS - 1, 0) >> SUBPIXEL_BITS;
    right = MIN((right + reach) >> SUBPIXEL_BITS, tile->width - 1);
    bottom = MIN((bottom + reach) >> SUBPIXEL_BITS, tile->height - 1);
    holes->count = 0;
    for (int32_t y = top & -BLOCK_SIZE; y <= bottom; y += BLOCK_SIZE)
        for (int32_t x = left & -BLOCK_SIZE; x <= right; x += BLOCK_SIZE)
            for (int32_t i = 0; i < BLOCK_PIXELS; i += LANES) {
                const ints column = ((lane_numbers() + i) & 3) + x,
                           row = ((lane_numbers() + i) >> 2) + y;
                const uint32_t open = mask_bits(
                    negate(less(splat(depth), load_floats(tile->depths + PIXEL_INDEX(x, y) + i)) |
                           less(column, splat_int(left)) | less(splat_int(right), column) |
                           less(row, splat_int(top)) | less(splat_int(bottom), row)));
                store_selected(holes->x + holes->count, column * SUBPIXELS, open);
                holes->count += store_selected(holes->y + holes->count, row * SUBPIXELS, open);
                if (holes->count > MAX_PINHOLES)
                    return false;
            }
    return true;
}

INLINE mask misses_pinholes(const pinholes *holes, int32_t reach, columns a, columns b, columns c)
{
    const ints left = minimum((ints)a.x, minimum((ints)b.x, (ints)c.x)) - reach,
               right = maximum((ints)a.x, maximum((ints)b.x, (ints)c.x)) + reach,
               top = minimum((ints)a.y, minimum((ints)b.y, (ints)c.y)) - reach,
               bottom = maximum((ints)a.y, maximum((ints)b.y, (ints)c.y)) + reach;
    ints misses = splat_int(-1); // Negative while every pinhole is outside the box.
    for (uint32_t i = 0; i < holes->count; i++)
        misses &= (holes->x[i] - left) | (right - holes->x[i]) | (holes->y[i] - top) |
                  (bottom - holes->y[i]);
    return less(misses, splat_int(0));
}

// Marks the triangles whose wires need not be walked: those that are near no pinhole, and those
// that their wires would cover, which this fills. Returns false if the whole cluster is hidden.
static bool spare_wires(const raster *raster, uint32_t spared[MAX_VECTORS])
{
    const uint32_t count = raster->draw.cluster->element_count, *elements = raster->draw.elements;
    pinholes holes;
    const bool is_nearly_hidden = find_pinholes(&holes, raster);
    if (is_nearly_hidden && holes.count == 0)
        return false;
    lane_array corners[MAX_VECTORS][3];
    for (uint32_t first = 0; first < count; first += LANES)
        store_corners(corners[first / LANES],
                      choose(first_lanes(count - first), load_ints(elements + first), splat_int(0)),
                      ROW_OFFSET);
    const projected_vertex *vertices = raster->tile->scratch.vertices;
    shapes all[MAX_VECTORS];
    uint32_t fronts = 0, backs = 0, hidden_count = 0;
    for (uint32_t i = 0; i * LANES < count; i++) {
        const columns a = load_rows_at(vertices, &corners[i][0]),
                      b = load_rows_at(vertices, &corners[i][1]),
                      c = load_rows_at(vertices, &corners[i][2]);
        all[i] = measure_shapes(a, b, c);
        fronts |= mask_bits(less(all[i].twice_area, splat(0)));
        backs |= mask_bits(less(splat(0), all[i].twice_area));
        if (is_nearly_hidden)
            spared[i] = mask_bits(first_lanes(count - i * LANES) &
                                  misses_pinholes(&holes, wire_reach(raster->frame), a, b, c));
        hidden_count += (uint32_t)__builtin_popcount(spared[i]);
    }
    if (4 * hidden_count > 3 * count)
        return hidden_count < count;
    uint32_t filled[CLUSTER_MAX_ELEMENTS], fills_any = 0;
    for (uint32_t i = 0; i * LANES < count; i++) {
        const ints own = load_ints(elements + i * LANES);
        const uint32_t fills = ~spared[i] & mask_bits(first_lanes(count - i * LANES) &
                                                      is_covered_by_wires(raster->frame, all[i],
                                                                          own, fronts && backs));
        store_ints(filled + i * LANES, choose(mask_from_bits(fills), own, splat_int(0)));
        spared[i] |= fills;
        fills_any |= fills;
    }
    struct raster solid = *raster;
    solid.draw.elements = filled;
    if (fills_any)
        rasterize_triangles(&solid);
    return true;
}

void rasterize_lines_and_points(const raster *raster)
{
    const draw *draw = &raster->draw;
    const element_kind kind = cluster_element_kind(draw->cluster);
    if (kind == POINTS && !draw->needs_clipping) {
        draw_points(raster);
        return;
    }
    stroke_list list;
    list.are_points = kind == POINTS || raster->frame->look.style == TUMBLE_POINTS;
    uint32_t spared[MAX_VECTORS] = {0};
    if (kind == TRIANGLES && !list.are_points && !draw->needs_clipping &&
        !raster->frame->materials.uses_alpha && !spare_wires(raster, spared))
        return;
    element_list elements;
    list_elements(&elements, raster, spared);
    if (elements.count == 0)
        return;
    candidates candidates;
    find_candidates(&candidates, draw, &elements, list.are_points);
    if (!draw->needs_clipping && elements.count <= FEW_ELEMENTS)
        list_all(&list, &candidates);
    else
        list_firsts(&list, raster, &candidates);
    draw_strokes(raster, &list);
}
