#include "render/visibility/depth_test.h"

#include <math.h>

static uint64_t file_order(const raster *raster, int32_t id)
{
    assert((uint32_t)(id >> CLUSTER_BITS) < raster->tile->draw_count);
    return draw_list_file_order(&raster->frame->list, raster->tile->draws[id >> CLUSTER_BITS],
                                (uint32_t)id % CLUSTER_MAX_ELEMENTS);
}

// A depth without an id is a section's cap, or, while peeling, the opaque surface behind.
static bool wins_tie(const raster *raster, uint32_t index, float depth, int32_t id)
{
    const tile *tile = raster->tile;
    if (tile->ids[index] == NO_ID)
        return tile->is_peeling || depth > tile->depths[index];
    return file_order(raster, id) > file_order(raster, tile->ids[index]);
}

uint32_t settle_ties(const raster *raster, size_t index, uint32_t ties, const float *depths,
                     int32_t id)
{
    uint32_t wins = 0;
    while (ties) {
        const uint32_t lane = next_lane(&ties);
        if (!isnan(depths[lane]))
            wins |= (uint32_t)wins_tie(raster, (uint32_t)index + lane, depths[lane], id) << lane;
    }
    return wins;
}

uint32_t settle_ceiling_ties(const raster *raster, uint32_t ties, const int32_t *ids,
                             const int32_t *ceiling_ids)
{
    uint32_t behind = 0;
    while (ties) {
        const uint32_t lane = next_lane(&ties);
        if (ceiling_ids[lane] != NO_ID &&
            file_order(raster, ids[lane]) < file_order(raster, ceiling_ids[lane]))
            behind |= 1u << lane;
    }
    return behind;
}

INLINE void test_queue(const raster *raster, bool has_tolerances)
{
    tile *tile = raster->tile;
    raster_scratch *scratch = &tile->scratch;
    const int32_t first_id = raster->first_id;
    for (uint32_t i = 0, count = scratch->fragment_count; i < count; i++) {
        const uint32_t place = (uint32_t)scratch->fragment_places[i], index = place >> CLUSTER_BITS;
        const int32_t id = first_id | (int32_t)(place % CLUSTER_MAX_ELEMENTS);
        const float depth = scratch->fragment_depths[i], old_depth = tile->depths[index];
        if (has_tolerances &&
            __builtin_expect(fabsf(depth - old_depth) <= scratch->fragment_tolerances[i], 0)) {
            if (wins_tie(raster, index, depth, id)) {
                tile->depths[index] = depth;
                tile->ids[index] = id;
            }
            continue;
        }
        keep_nearer(tile, index, depth, id, !has_tolerances);
    }
    scratch->fragment_count = 0;
}

void test_queued_fragments(const raster *raster)
{
    test_queue(raster, true);
}

void test_queued_strokes(const raster *raster)
{
    test_queue(raster, false);
}
