#include "render/levels.h"

#include "os/memory.h"

// In pixels. A vertex slides along the surface by a third of a cell or so, which shows only in the
// shading. Points grow to fill their cells, unless their size is given.
static const double MOST_ERROR = 1, WIDEST_BLUR = 3, CELL_PER_POINT_SIZE = 0.8;

typedef struct chooser {
    levels *levels;
    const frame *frame;
    const patch *patches;
    const placement *placement;
    double widest_blur;
    // A pixel's width at a point p of the geometry's floats, in their unit, is gradient . p +
    // constant.
    vector gradient;
    double constant;
} chooser;

static bool add_placement(levels *levels, const placement *whole, const geometry *geometry)
{
    if (!geometry->bvh)
        return true;
    placement added = *whole;
    added.geometry = geometry;
    added.first_cluster = levels->pose.cluster_count;
    levels->pose.cluster_count += geometry->bvh->cluster_count;
    return LIST_ADD(levels->placements, added);
}

static bool choose_among(const chooser *chooser, patch_range range)
{
    for (uint32_t i = range.first; i < range.first + range.count; i++) {
        const patch *patch = &chooser->patches[i];
        const tumble_bounds box = bvh_bounds(patch->region);
        const double middle = vector_dot(chooser->gradient, bounds_center(box)) + chooser->constant;
        const double reach = bounds_reach(box, chooser->gradient), pixel = middle - reach;
        if (middle + reach < 0) // It is behind the eye.
            continue;
        const bool is_fine_enough =
            patch->child_count == 0 ||
            (patch->error <= MOST_ERROR * pixel && patch->blur <= chooser->widest_blur * pixel);
        if (!(is_fine_enough
                  ? add_placement(chooser->levels, chooser->placement, &patch->geometry)
                  : choose_among(chooser, (patch_range){patch->first_child, patch->child_count})))
            return false;
    }
    return true;
}

static bool choose_for(chooser *chooser, const patch_roots *roots)
{
    const frame *frame = chooser->frame;
    const view *view = &frame->view;
    const affine map = placement_from_floats(chooser->placement);
    const double per_w = fminf(view->pixel_width, view->pixel_height) *
                         (view->is_orthographic ? 1 : view->distance_scale) /
                         affine_largest_scale(&map);
    chooser->gradient = vector_scale(affine_transposed(&map, view->w.gradient), per_w);
    chooser->constant = view_apply(view, &view->w, map.origin) * per_w;
    for (element_kind kind = ELEMENT_KIND_COUNT; kind-- > 0;) {
        chooser->widest_blur = kind == POINTS && frame->largest_point_size == frame->point_size
                                   ? CELL_PER_POINT_SIZE * frame->point_size
                                   : WIDEST_BLUR;
        if (!choose_among(chooser, roots->of_kind[kind]))
            return false;
    }
    return true;
}

const pose *levels_choose(levels *levels, const frame *frame, const pose *whole)
{
    const tumble_detail *detail = frame->look.detail;
    if (!tumble_detail_has_levels(detail))
        return whole;
    levels->pose = *whole;
    levels->pose.cluster_count = 0;
    levels->placements.count = 0;
    chooser chooser = {levels, frame, .patches = detail->patches.items};
    for (uint32_t i = 0; i < whole->placement_count; i++) {
        const placement *placement = chooser.placement = &whole->placements[i];
        const patch_roots *roots =
            &detail->roots[whole->scene->instances[placement->instance].mesh];
        const bool has_levels = roots->of_kind[TRIANGLES].count + roots->of_kind[POINTS].count > 0;
        if (!(has_levels ? choose_for(&chooser, roots)
                         : add_placement(levels, placement, placement->geometry)))
            return NULL;
    }
    levels->pose.placements = levels->placements.items;
    levels->pose.placement_count = (uint32_t)levels->placements.count;
    return &levels->pose;
}

void levels_free(levels *levels)
{
    free(levels->placements.items);
}
