// The colour pass, which shades each visible pixel once, while the tile is still in cache. It lists
// the stamps that show anything, sets up their triangles' planes, and shades the stamps in batches.
#include "render/passes/stages.h"
#include "render/shading/planes.h"
#include "render/shading/stamp.h"

enum { SEEN = UINT16_MAX };

_Static_assert((MAX_VISIBLE + LANES) * PLANES_ROWS < SEEN,
               "a place among the planes is never taken for SEEN");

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

// A branch on a stamp's kind would often be mispredicted. So a stamp is appended to two lists, and
// counted in one.

// Adds the stamp to the uniform stamps, or else to the list of mixed stamps. `count` stamps have
// been added so far, and the function returns how many are then uniform.
INLINE size_t list_stamp(tile *tile, size_t index, size_t count, size_t uniform_count)
{
    stamp_list *uniform = &tile->shading.lists[STAMP_UNIFORM],
               *others = &tile->shading.lists[STAMP_MIXED];
    const int32_t first = uniform->ids[uniform_count] = tile->ids[index];
    uniform->indices[uniform_count] = others->indices[count - uniform_count] = (uint16_t)index;
    return uniform_count + all(equal(load_ints(tile->ids + index), splat_int(first)));
}

// Lists the stamps that show anything. The tile's `layers` know those of a layer.
static void list_stamps(tile *tile, destination destination, uint32_t background)
{
    const bool is_listed = destination == TO_LAYER_STACK;
    const size_t row_size =
        tile->is_packed ? BLOCK_SIZE * TILE_WIDTH
                        : (size_t)(tile->width + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_PIXELS;
    const size_t end = tile->is_packed ? tile->packed_count
                                       : MIN((size_t)tile->height * TILE_WIDTH, slice_end(tile));
    size_t uniform_count = 0, count = 0;
    for (; is_listed && count < tile->layers.stamp_count; count++)
        uniform_count = list_stamp(tile, tile->layers.stamps[count], count, uniform_count);
    for (size_t row = slice_begin(tile); !is_listed && row < end; row += BLOCK_SIZE * TILE_WIDTH) {
        const size_t row_end = tile->is_packed ? MIN(row + row_size, end) : row + row_size;
        for (size_t index = row; index < row_end; index += LANES) {
            if (any(is_covered(tile, index)))
                uniform_count = list_stamp(tile, index, count++, uniform_count);
            else if (destination == TO_COLORS)
                store_ints(tile->colors + index, splat_int((int32_t)background));
        }
    }
    tile->shading.lists[STAMP_UNIFORM].count = (uint32_t)uniform_count;
    tile->shading.lists[STAMP_MIXED].count = (uint32_t)(count - uniform_count);
}

// Puts each of the stamps at `indices` in the list of those with few triangles, or else in the list
// of mixed stamps, where `indices` may be. Empty lanes borrow the stamp's first triangle, so that
// every load is of something.
static void list_varied_stamps(tile *tile, const uint16_t *indices, size_t count)
{
    stamp_list *few = &tile->shading.lists[STAMP_FEW], *mixed = &tile->shading.lists[STAMP_MIXED];
    size_t few_count = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t index = indices[i];
        const bool has_few = find_few(few->ids + few_count * QUADS, load_ints(tile->ids + index),
                                      is_covered(tile, index));
        few->indices[few_count] = mixed->indices[i - few_count] = (uint16_t)index;
        few_count += has_few;
    }
    few->count = (uint32_t)few_count;
    mixed->count = (uint32_t)(count - few_count);
    for (size_t i = 0; i < count - few_count; i++) {
        const int32_t *ids = tile->ids + mixed->indices[i];
        const mask covered = is_covered(tile, mixed->indices[i]);
        store_ints(
            mixed->ids + i * LANES,
            choose(covered, load_ints(ids), splat_int(ids[__builtin_ctz(mask_bits(covered))])));
    }
}

static void mark_ids(uint16_t *restrict marks, const int32_t *ids, uint32_t count)
{
    uint16_t seen = SEEN;
    reload(&seen); // Or GCC would make the constant afresh for each store.
#pragma GCC unroll 8
    for (uint32_t i = 0; i < count; i++)
        marks[ids[i]] = seen;
}

// Writes the numbers of one cluster's marked elements, and returns their count. Their marks become
// the places of their planes, from `first_place` on. A lane holds two marks.
static uint32_t list_marked(int32_t *numbers, uint16_t *marks, uint32_t first_place)
{
    ints any_seen = splat_int(0);
    for (int32_t first = 0; first < CLUSTER_MAX_ELEMENTS; first += 2 * LANES)
        any_seen |= (ints)((words)load_ints(marks + first) == SEEN);
    if (!any(has_bits(any_seen, -1)))
        return 0;
    uint32_t count = 0;
    for (int32_t first = 0; first < CLUSTER_MAX_ELEMENTS; first += 2 * LANES) {
        const uints pairs = (uints)load_ints(marks + first);
        uints places = {0};
#pragma GCC unroll 2
        for (int32_t odd = 0; odd < 2; odd++) {
            const uint32_t seen =
                mask_bits(equal((ints)(pairs >> 16 * odd & SEEN), splat_int(SEEN)));
            places |= ((uints)count_bits_below(seen) + (first_place + count)) << 16 * odd;
            count += store_selected(numbers + count, 2 * lane_numbers() + (first + odd), seen);
        }
        store_ints(marks + first, (ints)(places * PLANES_ROWS));
    }
    return count;
}

void find_visible(const frame *frame, tile *tile, destination destination, visible_cluster *set_up,
                  const void *context)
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

    stamp_list *lists = shading->lists;
    list_stamps(tile, destination, frame->look.background);
    list_varied_stamps(tile, lists[STAMP_MIXED].indices, lists[STAMP_MIXED].count);
    for (stamp_kind kind = 0; kind < STAMP_KIND_COUNT; kind++)
        mark_ids(shading->marks, lists[kind].ids, lists[kind].count * ids_in_stamp(kind));
    shading->plane_count = 0;
    for (uint32_t i = 0; i < draw_count; i++) {
        uint16_t *marks = shading->marks + i * CLUSTER_MAX_ELEMENTS;
        int32_t numbers[CLUSTER_MAX_ELEMENTS + LANES];
        const uint32_t count = list_marked(numbers, marks, shading->plane_count);
        if (count == 0)
            continue;
        const draw draw = draw_list_get(&frame->list, draws[i]);
        set_up(frame, tile, &draw, numbers, count, context);
    }
}

static void shade_list(batch *batch, stamp_kind kind)
{
    const stamp_list *list = &batch->tile->shading.lists[kind];
    const tumble_look *look = &batch->frame->look;
    batch->kind = kind;
    for (uint32_t first = 0; first < list->count; first += BATCH_SIZE) {
        batch->indices = list->indices + first;
        batch->ids = list->ids + first * ids_in_stamp(kind);
        batch->count = MIN(list->count - first, BATCH_SIZE);
        fill_blanks(batch->tile, 2);
        interpolate_stamps(batch);
        fill_blanks(batch->tile, 2);
        if (look->channel)
            paint_channel(batch);
        if (look_is_physical(look)) {
            light_in_studio(batch);
        } else {
            if (!look->channel)
                paint_stamps(batch);
            fill_blanks(batch->tile, 2);
            light_stamps(batch);
        }
    }
}

void shade_pixels(const frame *frame, tile *tile, destination destination)
{
    assert(destination != TO_OPAQUE_LIGHT || look_is_physical(&frame->look));
    find_visible(frame, tile, destination, set_up_planes, NULL);
    batch batch;
    batch.frame = frame;
    batch.tile = tile;
    batch.destination = destination;
    for (stamp_kind kind = 0; kind < STAMP_KIND_COUNT; kind++)
        shade_list(&batch, kind);
}
