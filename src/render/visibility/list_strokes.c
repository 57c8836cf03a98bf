// Lists a cluster's lines and points, one element a lane: the model's own, or a triangle's edges or
// corners in the styles that show them.
#include "render/passes/stages.h"
#include "render/simd/vec3.h"

enum { SLOT_BITS = 11, NO_SLOT = 1 << SLOT_BITS, ENDS_MASK = (1 << STROKE_NUMBER_SHIFT) - 1 };

// Up to three strokes for each element, with their slots in a hash table by their ends. One that is
// not to be drawn has NO_SLOT.
typedef struct candidates {
    int32_t strokes[3][CLUSTER_MAX_ELEMENTS];
    uint32_t slots[3][CLUSTER_MAX_ELEMENTS];
    uint32_t count_each;
} candidates;

INLINE vec3 position_at(const draw *draw, const lanes *offsets)
{
    const columns at = load_rows_at(draw->vertices, offsets);
    return (vec3){at.x, at.y, at.z};
}

// The edges are scaled first, so that a tiny model's products do not round to nothing.
INLINE mask faces_away(const draw *draw, const lanes corners[3])
{
    const draw_instance *instance = draw->instance;
    const vec3 a = position_at(draw, &corners[0]),
               to_b = subtract(position_at(draw, &corners[1]), a);
    const floats size = absolute(to_b.x) + absolute(to_b.y) + absolute(to_b.z);
    const vec3 normal = cross(scale(to_b, 1 / size), subtract(position_at(draw, &corners[2]), a));
    const vec3 to_eye =
        subtract(splat_vec3(instance->eye),
                 scale(subtract(a, splat_vec3(instance->pivot)), splat(instance->eye[3])));
    return less(normal.x * to_eye.x + normal.y * to_eye.y + normal.z * to_eye.z, splat(0));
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

static void find_candidates(candidates *out, const raster *raster, bool are_points)
{
    const draw *draw = &raster->draw;
    const element_kind kind = cluster_element_kind(draw->cluster);
    const uint32_t count = draw->cluster->element_count;
    out->count_each = are_points || kind == TRIANGLES ? corner_count(kind) : 1;
    lanes corners[MAX_VECTORS][3];
    for (uint32_t first = 0; first < count; first += LANES)
        store_corners(
            corners[first / LANES],
            choose(first_lanes(count - first), load_ints(draw->elements + first), splat_int(0)),
            ROW_OFFSET);
    for (uint32_t first = 0; first < count; first += LANES) {
        const uint32_t culling = culling_lanes(raster, first);
        uint32_t dropped = draw_may_hide_some(draw) ? hidden_lanes(draw, first) : 0;
        if (culling)
            dropped |= culling & mask_bits(faces_away(draw, corners[first / LANES]));
        const mask is_shown = first_lanes(count - first) & negate(mask_from_bits(dropped));
        const ints elements = load_ints(draw->elements + first);
        for (int32_t i = 0; i < (int32_t)out->count_each; i++) {
            const ints a = elements >> i * CORNER_BITS & CORNER_MASK;
            const ints b = are_points ? a : elements >> (i + 1) % 3 * CORNER_BITS & CORNER_MASK;
            const ints ends = minimum(a, b) | maximum(a, b) << CORNER_BITS;
            const mask is_diagonal =
                has_bits(elements, are_points ? 0 : 1 << (ELEMENT_DIAGONAL_SHIFT + i));
            const ints slot = (ints)((uints)ends * 0x9e3779b1u >> (32 - SLOT_BITS));
            store_ints(out->strokes[i] + first, ends | (lane_numbers() + (int32_t)first)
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

// Of the lanes in `kept`, draws those that must be clipped, and gives those that need not be.
static uint32_t clip_strokes(const raster *raster, bool are_points, ints strokes, uint32_t kept)
{
    const int32_t *cells = raster->tile->scratch.cells;
    const ints from = gather(cells, strokes & CORNER_MASK),
               to = gather(cells, strokes >> CORNER_BITS & CORNER_MASK);
    kept &= ~mask_bits(has_bits(from & to, OUTSIDE_ONE_PLANE << OUTCODE_SHIFT));
    const uint32_t cut =
        kept & mask_bits(has_bits(from | to, OUTSIDE_CLIP_VOLUME << OUTCODE_SHIFT));
    for (uint32_t remaining = cut; remaining;)
        clip_and_draw(raster, are_points, strokes[next_lane(&remaining)]);
    return kept & ~cut;
}

// Neighbouring triangles share corners and edges. The table is written backward, so a slot keeps
// its first stroke, and later ones with the same ends are left out.
static void list_firsts(stroke_list *list, const raster *raster, const candidates *all)
{
    int32_t firsts[NO_SLOT + 1];
    firsts[NO_SLOT] = 0;
    const uint32_t count = raster->draw.cluster->element_count, count_each = all->count_each;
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

void rasterize_lines_and_points(const raster *raster)
{
    const draw *draw = &raster->draw;
    const element_kind kind = cluster_element_kind(draw->cluster);
    if (kind == POINTS && !draw->needs_clipping && !draw_may_hide_some(draw)) {
        draw_points(raster);
        return;
    }
    stroke_list list;
    list.are_points = kind == POINTS || raster->frame->look.style == TUMBLE_POINTS;
    candidates candidates;
    find_candidates(&candidates, raster, list.are_points);
    list_firsts(&list, raster, &candidates);
    draw_strokes(raster, &list);
}
