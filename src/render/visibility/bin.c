// Each tile finds its own clusters, by scanning the groups' rectangles and then those of the
// clusters in the groups that it meets. No thread writes to another's list, and nothing is serial.
#include "render/passes/stages.h"

#include <float.h>

// Near clusters go first, to hide far ones. A rough order does that as well as an exact one.
enum { DEPTH_BUCKETS = 32 };

INLINE mask touches(const tile *tile, const rectangles *rectangles, uint32_t first)
{
    return less(load_ints(rectangles->left + first), splat_int(tile->x + tile->width)) &
           less(splat_int(tile->x), load_ints(rectangles->right + first)) &
           less(load_ints(rectangles->top + first), splat_int(tile->y + tile->height)) &
           less(splat_int(tile->y), load_ints(rectangles->bottom + first));
}

static uint32_t find_clusters(const frame *frame, const tile *tile, uint32_t *found)
{
    const draw_list *list = &frame->list;
    const uint32_t group_count = list->group_count;
    uint32_t count = 0;
    for (uint32_t first_group = 0; first_group < group_count; first_group += LANES) {
        uint32_t groups = mask_bits(touches(tile, &list->group_rectangles, first_group) &
                                    first_lanes(group_count - first_group));
        while (groups) {
            const uint32_t begin = (first_group + next_lane(&groups)) * GROUP_SIZE;
            for (uint32_t first = begin; first < begin + GROUP_SIZE; first += LANES)
                count += store_selected(found + count, lane_numbers() + (int32_t)first,
                                        mask_bits(touches(tile, &list->entry_rectangles, first)));
        }
    }
    return count;
}

// A float's bits are close to its logarithm, which spreads a deep interior over all the buckets.
// An orthographic depth is a plain distance, and may be negative.
static float sort_depth(const frame *frame, uint32_t entry)
{
    const float nearest = frame->list.entries[entry].farthest;
    int32_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    return frame->view.is_orthographic ? nearest : (float)bits;
}

// A counting sort.
void bin_clusters(const frame *frame, tile *tile)
{
    const uint32_t *found = tile->unsorted_draws;
    const uint32_t count = find_clusters(frame, tile, tile->unsorted_draws);
    tile->draw_count = tile->opaque_count = count;
    if (count == 0)
        return;

    float nearest = -FLT_MAX, farthest = FLT_MAX;
    for (uint32_t i = 0; i < count; i++) {
        const float depth = sort_depth(frame, found[i]);
        nearest = depth > nearest ? depth : nearest;
        farthest = depth < farthest ? depth : farthest;
    }
    const float buckets_per_unit = DEPTH_BUCKETS / (nearest - farthest);
    uint32_t places[TURN_COUNT * DEPTH_BUCKETS + 1] = {0};
    for (uint32_t i = 0; i < count; i++) {
        const float bucket = (nearest - sort_depth(frame, found[i])) * buckets_per_unit;
        // Written so that a NaN goes last.
        tile->sort_keys[i] = (uint32_t)frame->list.entries[found[i]].turn * DEPTH_BUCKETS +
                             (bucket < DEPTH_BUCKETS ? (uint32_t)bucket : DEPTH_BUCKETS - 1);
        places[tile->sort_keys[i] + 1]++;
    }
    for (uint32_t key = 1; key < COUNT_OF(places); key++)
        places[key] += places[key - 1];
    tile->opaque_count = places[TURN_TRANSLUCENT * DEPTH_BUCKETS];
    for (uint32_t i = 0; i < count; i++)
        tile->draws[places[tile->sort_keys[i]]++] = found[i];
}
