#include "render/draw_list.h"

#include "os/memory.h"
#include "os/pool.h"

#include <assert.h>

enum { GROUPS_IN_BLOCK = BLOCK_OF_ENTRIES / GROUP_SIZE };

// All four arrays are in one allocation, which `left` owns.
static bool allocate_rectangles(rectangles *rectangles, size_t count)
{
    int32_t *sides = memory_allocate(4 * count, sizeof *sides);
    if (sides)
        *rectangles =
            (struct rectangles){sides, sides + count, sides + 2 * count, sides + 3 * count};
    return sides;
}

bool draw_list_reserve(draw_list *list, size_t instance_count, size_t cluster_count)
{
    const size_t entry_count =
        (size_t)job_count_for(cluster_count, BLOCK_OF_ENTRIES) * BLOCK_OF_ENTRIES;
    if (instance_count > list->instance_capacity || entry_count > list->entry_capacity) {
        const size_t instances =
            instance_count > list->instance_capacity ? instance_count : list->instance_capacity;
        const size_t entries =
            entry_count > list->entry_capacity ? entry_count : list->entry_capacity;
        draw_list_free(list);
        list->instances = memory_allocate(instances, sizeof *list->instances);
        list->entries = memory_allocate(entries, sizeof *list->entries);
        if (!list->instances || !list->entries ||
            !allocate_rectangles(&list->entry_rectangles, entries) ||
            !allocate_rectangles(&list->group_rectangles, entries / GROUP_SIZE))
            return false;
        list->instance_capacity = instances;
        list->entry_capacity = entries;
    }
    list->group_count = (uint32_t)(entry_count / GROUP_SIZE);
    return true;
}

static void clear_rectangle(const rectangles *rectangles, size_t number)
{
    rectangles->left[number] = rectangles->top[number] = INT32_MAX;
    rectangles->right[number] = rectangles->bottom[number] = 0;
}

static void bound_group(const draw_list *list, size_t group)
{
    const rectangles *entries = &list->entry_rectangles;
    int32_t left = INT32_MAX, top = INT32_MAX, right = 0, bottom = 0;
    for (size_t i = group * GROUP_SIZE; i < (group + 1) * GROUP_SIZE; i++) {
        left = entries->left[i] < left ? entries->left[i] : left;
        top = entries->top[i] < top ? entries->top[i] : top;
        right = entries->right[i] > right ? entries->right[i] : right;
        bottom = entries->bottom[i] > bottom ? entries->bottom[i] : bottom;
    }
    list->group_rectangles.left[group] = left;
    list->group_rectangles.top[group] = top;
    list->group_rectangles.right[group] = right;
    list->group_rectangles.bottom[group] = bottom;
}

void draw_list_close_block(const draw_list *list, uint32_t block, uint32_t end)
{
    assert(end >= block * BLOCK_OF_ENTRIES && end <= (block + 1) * BLOCK_OF_ENTRIES);
    for (size_t i = end; i % GROUP_SIZE; i++)
        clear_rectangle(&list->entry_rectangles, i);
    for (size_t group = block * GROUPS_IN_BLOCK; group < (block + 1) * GROUPS_IN_BLOCK; group++) {
        if (group * GROUP_SIZE < end)
            bound_group(list, group);
        else
            clear_rectangle(&list->group_rectangles, group);
    }
}

void draw_list_free(draw_list *list)
{
    free(list->instances);
    free(list->entries);
    free(list->entry_rectangles.left);
    free(list->group_rectangles.left);
    *list = (draw_list){0};
}
