// Sorts a cluster's triangles, one a lane, into those that miss every pixel centre of the tile,
// those that need clipping, and those that can be filled as they are. In a dense mesh most end
// here, at the cost of three small loads.
#include "render/passes/stages.h"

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

// For each vector of elements, the lanes whose boxes hold a pixel centre, and those to be clipped.
typedef struct verdicts {
    uint32_t kept[MAX_VECTORS], cut[MAX_VECTORS];
} verdicts;

INLINE void judge(verdicts *out, const raster *raster, uint32_t count, bool needs_clipping)
{
    const uint32_t *elements = raster->draw.elements;
    const int32_t *cells = raster->tile->scratch.cells;
    // Spare lanes hold the next cluster's elements, whose cells can be read and mean nothing.
    lanes corners[MAX_VECTORS][3];
    for (uint32_t i = 0; i < count; i++)
        store_corners(corners[i], load_ints(elements + i * LANES), 1);
    for (uint32_t i = 0; i < count; i++) {
        const ints a = gather_at(cells, corners[i][0].at), b = gather_at(cells, corners[i][1].at),
                   c = gather_at(cells, corners[i][2].at);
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
    if (needs_clipping)
        judge(&verdicts, raster, vector_count, true);
    else
        judge(&verdicts, raster, vector_count, false);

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
