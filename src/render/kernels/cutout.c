#include "render/kernels/cutout.h"

static void fetch_alpha_test(alpha_test *test, const frame *frame, int32_t id)
{
    const tumble_model *model = frame->model;
    columns paints[3];
    identities identities;
    identify(&identities, model, splat_int(id));
    fetch_triangles(&test->triangles, frame, &identities);
    fetch_paints(paints, model, &identities);
    test->mapping = map_triangles(&test->triangles, paints);
    const surface *surface = &model->surfaces[identities.surfaces[0]];
    test->map = &model->catalog.materials[surface->material].color_map;
}

mask are_solid(alpha_test *test, const frame *frame, int32_t id, int32_t x, int32_t y)
{
    if (!test->map)
        fetch_alpha_test(test, frame, id);
    const weights weights = weigh_corners(&test->triangles, stamp_at(&frame->view, x, y));
    const footprint at = footprint_at(&test->mapping, &weights);
    lookup lookup;
    plan_trilinear(&lookup, test->map, &at);
    return less(splat_int(127), (ints)sample(&lookup).alpha_green >> 16);
}
