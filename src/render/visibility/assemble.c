// Sorts a cluster's triangles, one a lane, into those that miss every pixel centre of the tile,
// those that need clipping, and those that can be filled as they are. In a dense mesh most end
// here, at the cost of three small loads.
#include "render/passes/stages.h"

static uint32_t hidden_lanes(const draw *draw, uint32_t first)
{
    uint32_t hidden = 0;
    for (uint32_t i = first; i < first + LANES && i < draw->cluster->element_count; i++)
        hidden |= (uint32_t)draw_hides(draw, i) << (i - first);
    return hidden;
}

// What is left is convex, and is drawn as a fan under the triangle's own id.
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

void rasterize_triangles(const raster *raster)
{
    const draw *draw = &raster->draw;
    const cluster *cluster = draw->cluster;
    const uint32_t *elements = draw->elements;
    const bool may_hide_some = draw->instance->hidden_parts && cluster->surface == MIXED_SURFACES;
    const bool needs_clipping = draw->needs_clipping;
    const int32_t *cells = raster->tile->scratch.cells;
    triangle_list list;
    uint32_t listed = 0;

    for (uint32_t first = 0, count = cluster->element_count; first < count; first += LANES) {
        // Spare lanes become a triangle with all its corners at the first vertex.
        const ints element =
            choose(first_lanes(count - first), load_ints(elements + first), splat_int(0));
        const ints a = gather(cells, element & CORNER_MASK);
        const ints b = gather(cells, element >> CORNER_BITS & CORNER_MASK);
        const ints c = gather(cells, element >> 2 * CORNER_BITS & CORNER_MASK);
        const ints size =
            maximum_bytes(a, maximum_bytes(b, c)) - minimum_bytes(a, minimum_bytes(b, c));
        const uint32_t shown = may_hide_some ? ~hidden_lanes(draw, first) : ALL_LANES;
        uint32_t kept = mask_bits(has_bits(size, 0x00ff) & has_bits(size, 0xff00)) & shown;

        if (needs_clipping) {
            const mask is_cut = has_bits(a | b | c, OUTSIDE_CLIP_VOLUME << OUTCODE_SHIFT);
            const mask is_outside = has_bits(a & b & c, OUTSIDE_ONE_PLANE << OUTCODE_SHIFT);
            kept &= ~mask_bits(is_cut);
            uint32_t cut =
                mask_bits(is_cut & negate(is_outside) & first_lanes(count - first)) & shown;
            while (cut)
                clip_and_fill(raster, first + next_lane(&cut));
        }
        store_selected(list.elements + listed, element, kept);
        listed += store_selected(list.numbers + listed, lane_numbers() + (int32_t)first, kept);
    }
    list.count = listed;
    fill_triangles(raster, &list);
}
