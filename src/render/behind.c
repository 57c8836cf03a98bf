#include "render/behind.h"

#include "base/list.h"

// Only the first element's material is looked at, unless the cluster has several.
static bool entry_refracts(const frame *frame, uint32_t entry)
{
    const draw draw = draw_list_get(&frame->list, entry);
    return draw.cluster->surface == MIXED_SURFACES ||
           pbr_refracts(&frame_material(frame, &draw, 0)->source->pbr);
}

// Returns the pixels that glass may cover, which may be none.
static behind_level find_glass(const frame *frame)
{
    const draw_list *list = &frame->list;
    const rectangles *all = &list->entry_rectangles, *bundles = &list->bundle_rectangles;
    behind_level box = {.left = frame->width, .top = frame->height};
    for (uint32_t bundle = 0; bundle < list->bundle_count; bundle++) {
        if (bundles->right[bundle] <= bundles->left[bundle])
            continue;
        for (uint32_t i = bundle * BUNDLE_SIZE; i < (bundle + 1) * BUNDLE_SIZE; i++) {
            if (all->right[i] <= all->left[i] || list->entries[i].phase != PHASE_TRANSLUCENT ||
                !entry_refracts(frame, i))
                continue;
            box.left = MIN(box.left, all->left[i]);
            box.top = MIN(box.top, all->top[i]);
            box.right = MAX(box.right, all->right[i]);
            box.bottom = MAX(box.bottom, all->bottom[i]);
        }
    }
    return box;
}

bool behind_prepare(behind *behind, const frame *frame)
{
    behind->level_count = 0;
    behind_level level = find_glass(frame);
    if (level.right <= level.left)
        return true;
    // A ray seldom strays from the glass by more than half the size of the glass.
    const int32_t margin = MAX(level.right - level.left, level.bottom - level.top) / 2;
    level.left = MAX(level.left - margin, 0) / TILE_WIDTH * TILE_WIDTH;
    level.top = MAX(level.top - margin, 0) / TILE_HEIGHT * TILE_HEIGHT;
    level.right = MIN(((level.right + margin) / TILE_WIDTH + 1) * TILE_WIDTH, frame->width);
    level.bottom = MIN(((level.bottom + margin) / TILE_HEIGHT + 1) * TILE_HEIGHT, frame->height);

    const float widest_blur = 1 + (exp2f(FROST_DOUBLINGS * frame->materials.most_frost) - 1) *
                                      (float)frame->height / exp2f(FROST_DOUBLINGS);
    const int32_t count = MIN((int32_t)ceilf(log2f(widest_blur)) + 1, BEHIND_MAX_LEVELS);
    size_t starts[BEHIND_MAX_LEVELS], size = 0;
    for (int32_t i = 0; i < count; i++) {
        // Each row has room for a whole vector past its end.
        level.stride = (level.right / MAX_LANES + 2) * MAX_LANES;
        behind->levels[i] = level;
        starts[i] = size;
        size += (size_t)level.stride * (size_t)level.bottom;
        level = (behind_level){.left = level.left / 2,
                               .top = level.top / 2,
                               .right = (level.right + 1) / 2,
                               .bottom = (level.bottom + 1) / 2};
    }
    if (!ITEMS_RESERVE(behind->memory, behind->capacity, size))
        return false;
    for (int32_t i = 0; i < count; i++)
        behind->levels[i].texels = behind->memory + starts[i];
    behind->level_count = count;
    return true;
}
