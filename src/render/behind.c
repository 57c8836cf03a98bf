#include "render/behind.h"

// Only the first element's material is looked at, unless the cluster has several.
static bool entry_refracts(const frame *frame, uint32_t entry)
{
    const draw draw = draw_list_get(&frame->list, entry);
    return draw.cluster->surface == MIXED_SURFACES ||
           pbr_refracts(&frame_material(frame, &draw, 0)->source->pbr);
}

// Returns the pixels that glass may cover, or none if there is nothing opaque for it to show.
static behind_level find_glass(const frame *frame)
{
    const draw_list *list = &frame->list;
    const rectangles *all = &list->entry_rectangles, *bundles = &list->bundle_rectangles;
    behind_level box = {.left = frame->width, .top = frame->height};
    bool has_opaque = frame->has_section || frame->has_swarms;
    for (uint32_t bundle = 0; bundle < list->bundle_count; bundle++) {
        if (bundles->right[bundle] <= bundles->left[bundle])
            continue;
        for (uint32_t i = bundle * BUNDLE_SIZE; i < (bundle + 1) * BUNDLE_SIZE; i++) {
            if (all->right[i] <= all->left[i])
                continue;
            has_opaque |= list->entries[i].phase != PHASE_TRANSLUCENT;
            if (list->entries[i].phase != PHASE_TRANSLUCENT || !entry_refracts(frame, i))
                continue;
            box.left = MIN(box.left, all->left[i]);
            box.top = MIN(box.top, all->top[i]);
            box.right = MAX(box.right, all->right[i]);
            box.bottom = MAX(box.bottom, all->bottom[i]);
        }
    }
    return has_opaque ? box : (behind_level){0};
}

// In pixels, from 1.
static float blur_width(const frame *frame, float frost)
{
    return 1 + (exp2f(FROST_DOUBLINGS * frost) - 1) * (float)frame->height / exp2f(FROST_DOUBLINGS);
}

// A draft spends about this many texels on what its glass covers, and at least one on four pixels.
enum { DRAFT_TEXELS = 1 << 19 };

// Culling an instance or a cluster twice more takes about as long as shading this many pixels.
enum { PIXELS_PER_INSTANCE = 128, PIXELS_PER_CLUSTER = 16 };

// Where all the glass is frosted, the size also puts the least blur exactly on a later level.
static float choose_texel_size(const frame *frame, behind_level glass)
{
    const float area = (float)(glass.right - glass.left) * (float)(glass.bottom - glass.top);
    if (area < (float)frame->pose->placement_count * PIXELS_PER_INSTANCE +
                   (float)frame->pose->cluster_count * PIXELS_PER_CLUSTER)
        return 1;
    const float finest = frame->look.draft ? CLAMP(sqrtf(area / DRAFT_TEXELS), 1, 2) : 1;
    const float blur = blur_width(frame, frame->materials.least_frost);
    return blur < 2 * finest ? finest : blur / exp2f(floorf(log2f(blur / finest)));
}

static int32_t in_texels(const behind *behind, int32_t pixels)
{
    return (int32_t)ceilf((float)pixels / behind->texel_size);
}

frame behind_frame(const behind *behind, const frame *frame)
{
    struct frame coarse = *frame;
    coarse.look.background = 0;
    coarse.lighting.ground = NULL;
    coarse.width = in_texels(behind, frame->width);
    coarse.height = in_texels(behind, frame->height);
    view_coarsen(&coarse.view, behind->texel_size);
    coarse.line_lift *= behind->texel_size;
    float *sizes[] = {&coarse.line_width, &coarse.point_size, &coarse.largest_point_size};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        *sizes[i] = fmaxf(*sizes[i] / behind->texel_size, fminf(*sizes[i], 1));
    return coarse;
}

// Returns the whole tiles of the first level that the glass may look at. A ray seldom strays from
// the glass by more than half the size of the glass.
static behind_level surround(const behind *behind, const frame *frame, behind_level glass)
{
    const int32_t margin = MAX(glass.right - glass.left, glass.bottom - glass.top) / 2;
    return (behind_level){
        .left = (int32_t)((float)MAX(glass.left - margin, 0) / behind->texel_size) / TILE_WIDTH *
                TILE_WIDTH,
        .top = (int32_t)((float)MAX(glass.top - margin, 0) / behind->texel_size) / TILE_HEIGHT *
               TILE_HEIGHT,
        .right = MIN((in_texels(behind, glass.right + margin) / TILE_WIDTH + 1) * TILE_WIDTH,
                     in_texels(behind, frame->width)),
        .bottom = MIN((in_texels(behind, glass.bottom + margin) / TILE_HEIGHT + 1) * TILE_HEIGHT,
                      in_texels(behind, frame->height))};
}

bool behind_prepare(behind *behind, arena *memory, const frame *frame)
{
    behind->level_count = 0;
    const behind_level glass = find_glass(frame);
    if (glass.right <= glass.left)
        return true;
    behind->texel_size = choose_texel_size(frame, glass);
    behind_level level = surround(behind, frame, glass);
    const float coarsest =
        log2f(blur_width(frame, frame->materials.most_frost) / behind->texel_size);
    const int32_t count = CLAMP((int32_t)ceilf(coarsest - 0.01f) + 1, 1, BEHIND_MAX_LEVELS);
    // Each row has room for a whole vector past its end, and each level has a spare row. A window
    // of texels at an edge also reaches into the rows before and after the levels.
    enum { ROWS_BEFORE = 2, ROWS_AFTER = 3 };
    int32_t stride = 4 * MAX_LANES;
    while (stride < level.right + 2 * MAX_LANES)
        stride *= 2;
    size_t size = ROWS_BEFORE * (size_t)stride;
    for (int32_t i = 0; i < count; i++) {
        level.stride = stride;
        behind->levels[i] = level;
        behind->starts[i] = (int32_t)size;
        size += (size_t)stride * (size_t)(level.bottom + 1);
        level = (behind_level){.left = level.left / 2,
                               .top = level.top / 2,
                               .right = (level.right + 1) / 2,
                               .bottom = (level.bottom + 1) / 2};
    }
    if (!ARENA_ITEMS_RESERVE(memory, behind->memory, behind->capacity,
                             size + ROWS_AFTER * (size_t)stride))
        return false;
    for (int32_t i = 0; i < count; i++)
        behind->levels[i].texels = behind->memory + behind->starts[i];
    behind->level_count = count;
    return true;
}
