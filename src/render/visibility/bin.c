// Each tile finds its own clusters, by scanning the groups' rectangles and then those of the
// clusters in the groups that it meets. No thread writes to another's list, and nothing is serial.
#include "render/passes/stages.h"

// Near clusters go first, to hide far ones. A rough order does that as well as an exact one.
enum { DEPTH_BUCKETS = 32 };

// Within the depth order, what is likely to be hidden or costly to test is put off.
typedef enum turn { TURN_FRONT, TURN_BACK, TURN_CUTOUT, TURN_TRANSLUCENT, TURN_COUNT } turn;

INLINE mask touches(const tile *tile, const rectangles *rectangles, uint32_t first)
{
    return less(load_ints(rectangles->left + first), splat_int(tile->x + tile->width)) &
           less(splat_int(tile->x), load_ints(rectangles->right + first)) &
           less(load_ints(rectangles->top + first), splat_int(tile->y + tile->height)) &
           less(splat_int(tile->y), load_ints(rectangles->bottom + first));
}

static uint32_t find_clusters(const frame *frame, const tile *tile, uint32_t *found)
{
    const footprints *footprints = &frame->footprints;
    const uint32_t group_count = frame_group_count(frame);
    uint32_t count = 0;
    for (uint32_t first_group = 0; first_group < group_count; first_group += LANES) {
        uint32_t groups = mask_bits(touches(tile, &footprints->groups, first_group) &
                                    first_lanes(group_count - first_group));
        while (groups) {
            const uint32_t begin = (first_group + next_lane(&groups)) * GROUP_SIZE;
            for (uint32_t first = begin; first < begin + GROUP_SIZE; first += LANES)
                count += store_selected(found + count, lane_numbers() + (int32_t)first,
                                        mask_bits(touches(tile, &footprints->clusters, first)));
        }
    }
    return count;
}

static turn turn_of(const frame *frame, uint32_t number)
{
    const cluster_kind kind = frame->model->clusters[number].kind;
    if (kind == CLUSTER_TRANSLUCENT && is_style_filled(frame))
        return TURN_TRANSLUCENT;
    if (kind == CLUSTER_CUTOUT)
        return TURN_CUTOUT;
    return frame->footprints.flags[number] & FOOTPRINT_FACES_AWAY ? TURN_BACK : TURN_FRONT;
}

// A float's bits are close to its logarithm, which spreads a deep interior over all the buckets.
static int32_t depth_bits(const frame *frame, uint32_t number)
{
    int32_t bits;
    memcpy(&bits, &frame->footprints.nearest[number], sizeof bits);
    return bits & INT32_MAX;
}

// A counting sort.
void bin_clusters(const frame *frame, tile *tile)
{
    const uint32_t *found = tile->unsorted_clusters;
    const uint32_t count = find_clusters(frame, tile, tile->unsorted_clusters);
    tile->cluster_count = tile->opaque_count = count;
    if (count == 0)
        return;

    int32_t nearest = 0, farthest = INT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        const int32_t depth = depth_bits(frame, found[i]);
        nearest = depth > nearest ? depth : nearest;
        farthest = depth < farthest ? depth : farthest;
    }
    const float buckets_per_bit = (DEPTH_BUCKETS - 0.5f) / ((float)(nearest - farthest) + 1);
    uint32_t places[TURN_COUNT * DEPTH_BUCKETS + 1] = {0};
    for (uint32_t i = 0; i < count; i++) {
        const float bucket = (float)(nearest - depth_bits(frame, found[i])) * buckets_per_bit;
        tile->sort_keys[i] = turn_of(frame, found[i]) * DEPTH_BUCKETS + (uint32_t)bucket;
        places[tile->sort_keys[i] + 1]++;
    }
    for (uint32_t key = 1; key < COUNT_OF(places); key++)
        places[key] += places[key - 1];
    tile->opaque_count = places[TURN_TRANSLUCENT * DEPTH_BUCKETS];
    for (uint32_t i = 0; i < count; i++)
        tile->clusters[places[tile->sort_keys[i]]++] = found[i];
}
