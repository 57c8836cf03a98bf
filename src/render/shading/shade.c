// The colour pass, which shades each visible pixel once, while the tile is still in cache. It lists
// the stamps that show anything, sets up their triangles' planes, and shades the stamps in batches.
#include "render/passes/stages.h"
#include "render/shading/planes.h"
#include "render/shading/stamp.h"

enum { SEEN = UINT16_MAX };

_Static_assert(MAX_VISIBLE *PLANES_ROWS < SEEN, "a place among the planes is never taken for SEEN");

// A crowded tile has more clusters than there are marks for, but most are hidden. This renumbers
// the ids to count only the visible clusters, and returns how many there are.
static uint32_t renumber_draws(tile *tile)
{
    uint32_t *new_numbers = memset(tile->sort_keys, 0, tile->draw_count * sizeof *new_numbers);
    uint32_t count = 0;
    for (int32_t *id = tile->ids; id < tile->ids + TILE_PIXELS; id++) {
        if (*id == NO_ID)
            continue;
        const int32_t old = *id >> CLUSTER_BITS;
        if (new_numbers[old] == 0) {
            tile->shading.renumbered[count++] = tile->draws[old];
            new_numbers[old] = count;
        }
        *id = (int32_t)(new_numbers[old] - 1) << CLUSTER_BITS | *id % CLUSTER_MAX_ELEMENTS;
    }
    return count;
}

// How many stamps are in the tile's two lists. These stay in registers while the lists are made.
typedef struct stamp_counts {
    size_t uniform, mixed;
} stamp_counts;

// The stamp is appended to both lists, and counted in one. A branch would often be mispredicted.
INLINE stamp_counts list_stamp(tile *tile, stamp_counts counts, size_t index)
{
    stamp_list *uniform = &tile->shading.uniform, *mixed = &tile->shading.mixed;
    const mask covered = is_covered(tile, index);
    // Empty lanes borrow a neighbour's triangle, so that every load is of something.
    const int32_t first = tile->ids[index + (size_t)__builtin_ctz(mask_bits(covered))];
    const ints filled = choose(covered, load_ints(tile->ids + index), splat_int(first));
    const bool is_uniform = all(equal(filled, splat_int(first)));
    uniform->indices[counts.uniform] = mixed->indices[counts.mixed] = (uint16_t)index;
    uniform->ids[counts.uniform] = first;
    store_ints(mixed->ids + counts.mixed * LANES, filled);
    return (stamp_counts){counts.uniform + is_uniform, counts.mixed + !is_uniform};
}

static stamp_counts list_opaque_stamps(tile *tile, bool has_background, uint32_t background)
{
    const size_t row_size = (size_t)(tile->width + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_PIXELS;
    const size_t end = (size_t)tile->height * TILE_WIDTH;
    stamp_counts counts = {0};
    for (size_t row = 0; row < end; row += BLOCK_SIZE * TILE_WIDTH) {
        for (size_t index = row; index < row + row_size; index += LANES) {
            if (any(is_covered(tile, index)))
                counts = list_stamp(tile, counts, index);
            else if (has_background)
                store_ints(tile->colors + index, splat_int((int32_t)background));
        }
    }
    return counts;
}

static stamp_counts list_layer_stamps(tile *tile)
{
    stamp_counts counts = {0};
    for (uint32_t i = 0, count = tile->layers.stamp_count; i < count; i++)
        counts = list_stamp(tile, counts, tile->layers.stamps[i]);
    return counts;
}

static void mark_ids(uint16_t *restrict marks, const int32_t *ids, uint32_t count)
{
#pragma GCC unroll 8
    for (uint32_t i = 0; i < count; i++)
        marks[ids[i]] = SEEN;
}

// Writes the numbers of one cluster's marked elements, and returns their count. A lane holds two
// marks.
static uint32_t list_marked(int32_t *numbers, const uint16_t *marks)
{
    ints any_seen = splat_int(0);
    for (int32_t first = 0; first < CLUSTER_MAX_ELEMENTS; first += 2 * LANES)
        any_seen |= (ints)((words)load_ints(marks + first) == SEEN);
    if (!any(has_bits(any_seen, -1)))
        return 0;
    uint32_t count = 0;
    for (int32_t first = 0; first < CLUSTER_MAX_ELEMENTS; first += 2 * LANES) {
        const ints is_seen = (ints)((words)load_ints(marks + first) == SEEN);
        const ints even = 2 * lane_numbers() + first;
        count += store_selected(numbers + count, even, mask_bits(has_bits(is_seen, 1)));
        count += store_selected(numbers + count, even + 1, mask_bits(less(is_seen, splat_int(0))));
    }
    return count;
}

// Fills the tile's `shading`, and gives the stamps that show nothing their background.
static void find_visible(const frame *frame, tile *tile, destination destination)
{
    shading_scratch *shading = &tile->shading;
    const bool is_crowded = tile->draw_count > MAX_VISIBLE;
    const uint32_t *draws = is_crowded ? shading->renumbered : tile->draws;
    const uint32_t draw_count = is_crowded ? renumber_draws(tile) : tile->draw_count;
    // A mark left by an earlier tile is never SEEN, so marks are cleared only before their first
    // use.
    for (; shading->cleared_count < draw_count; shading->cleared_count++)
        memset(shading->marks + shading->cleared_count * CLUSTER_MAX_ELEMENTS, 0,
               CLUSTER_MAX_ELEMENTS * sizeof *shading->marks);

    const stamp_counts counts =
        destination == TO_LAYER_STACK
            ? list_layer_stamps(tile)
            : list_opaque_stamps(tile, destination == TO_COLORS, frame->look.background);
    shading->uniform.count = (uint32_t)counts.uniform;
    shading->mixed.count = (uint32_t)counts.mixed;
    mark_ids(shading->marks, shading->uniform.ids, shading->uniform.count);
    mark_ids(shading->marks, shading->mixed.ids, shading->mixed.count * LANES);
    shading->plane_count = 0;
    for (uint32_t i = 0; i < draw_count; i++) {
        uint16_t *marks = shading->marks + i * CLUSTER_MAX_ELEMENTS;
        int32_t numbers[CLUSTER_MAX_ELEMENTS + LANES];
        const uint32_t count = list_marked(numbers, marks);
        if (count == 0)
            continue;
        for (uint32_t k = 0; k < count; k++)
            marks[numbers[k]] = (uint16_t)((shading->plane_count + k) * PLANES_ROWS);
        const draw draw = draw_list_get(&frame->list, draws[i]);
        set_up_planes(frame, tile, &draw, numbers, count);
    }
}

static void shade_list(batch *batch, const stamp_list *list, bool is_uniform)
{
    const tumble_look *look = &batch->frame->look;
    batch->is_uniform = is_uniform;
    for (uint32_t first = 0; first < list->count; first += BATCH_SIZE) {
        batch->indices = list->indices + first;
        batch->ids = list->ids + first * (is_uniform ? 1 : LANES);
        batch->count = MIN(list->count - first, BATCH_SIZE);
        interpolate_stamps(batch);
        if (look->channel)
            paint_channel(batch);
        if (look_is_physical(look)) {
            light_in_studio(batch);
        } else {
            if (!look->channel)
                paint_stamps(batch);
            light_stamps(batch);
        }
    }
}

void shade_pixels(const frame *frame, tile *tile, destination destination)
{
    assert(destination != TO_OPAQUE_LIGHT || look_is_physical(&frame->look));
    find_visible(frame, tile, destination);
    batch batch;
    batch.frame = frame;
    batch.tile = tile;
    batch.destination = destination;
    shade_list(&batch, &tile->shading.uniform, true);
    shade_list(&batch, &tile->shading.mixed, false);
}
