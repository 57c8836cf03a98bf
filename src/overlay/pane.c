#include "overlay/pane.h"

#include "render/image.h"

#include <assert.h>

lens pane_lens(const pane *pane)
{
    const tumble_camera *camera = &pane->camera;
    const camera_intrinsics k = camera_get_intrinsics(camera, pane->area.width, pane->area.height);
    lens lens = {
        .target = vector_from(camera->target),
        .distance = camera->distance,
        .center_x = pane->area.x + k.center_x,
        .center_y = pane->area.y + k.center_y,
        .focal_ratio = camera_focal_ratio(camera),
    };
    camera_axes(camera, &lens.right, &lens.up, &lens.back);
    if (camera_is_orthographic(camera))
        lens.pixel_size = pane_pixel_size(pane, 1);
    else
        lens.pixel_size_per_depth = pane_pixel_size(pane, 1);
    return lens;
}

bool pane_project(const pane *pane, vector point, screen_point *projected)
{
    const lens lens = pane_lens(pane);
    return lens_project(&lens, lens_view_point(&lens, point), projected);
}

vector pane_unproject(const pane *pane, screen_point point)
{
    const vector projected = {point.x - pane->area.x, point.y - pane->area.y, point.depth};
    return camera_unproject(&pane->camera, pane->area.width, pane->area.height, projected);
}

double pane_pixel_size(const pane *pane, double depth)
{
    return camera_view_height(&pane->camera, depth) / pane->area.height;
}

tumble_ray pane_pick_ray(const pane *pane, double x, double y, double radius)
{
    return camera_pixel_ray(&pane->camera, pane->area.width, pane->area.height, x - pane->area.x,
                            y - pane->area.y, radius);
}

tumble_image pane_image(const pane *pane, const tumble_image *frame)
{
    assert(pane->area.x + pane->area.width <= frame->width &&
           pane->area.y + pane->area.height <= frame->height);
    const size_t stride = image_stride(frame);
    const size_t start = (size_t)pane->area.y * stride + (size_t)pane->area.x;
    return (tumble_image){
        .pixels = frame->pixels + start,
        .depth = frame->depth ? frame->depth + start : NULL,
        .width = (uint32_t)pane->area.width,
        .height = (uint32_t)pane->area.height,
        .stride = stride,
        .normals = frame->normals ? frame->normals + 3 * start : NULL,
        .parts = frame->parts ? frame->parts + start : NULL,
    };
}

void panes_arrange(pane panes[PANE_COUNT], int count, uint32_t width, uint32_t height)
{
    const int first = PANE_COUNT - count;
    for (int i = 0; i < PANE_COUNT; i++) {
        // A pane that does not show has its place in the quad view.
        const int total = i < first ? PANE_COUNT : count, place = i < first ? i : i - first;
        const int columns = total == PANE_COUNT ? 2 : width >= height ? total : 1;
        const int rows = total / columns, column = place % columns, row = place / columns;
        const double left = floor((double)width * column / columns);
        const double top = floor((double)height * row / rows);
        // In a frame one pixel across, the panes overlap.
        panes[i].area =
            (rectangle){left, top, fmax(1, floor((double)width * (column + 1) / columns) - left),
                        fmax(1, floor((double)height * (row + 1) / rows) - top)};
    }
}

void panes_aim_sides(pane panes[PANE_COUNT], tumble_bounds bounds)
{
    static const camera_view views[] = {
        [PANE_TOP] = VIEW_TOP, [PANE_FRONT] = VIEW_FRONT, [PANE_LEFT] = VIEW_LEFT};
    double height = 0;
    for (int i = 0; i < PANE_MAIN; i++) {
        tumble_camera *camera = &panes[i].camera;
        *camera = panes[PANE_MAIN].camera;
        camera_set_angles(camera, camera_view_angles(views[i]));
        camera_set_orthographic(camera, true);
        tumble_camera_frame(camera, bounds, pane_aspect(&panes[i]));
        height = fmax(height, camera->orthographic_height);
    }
    for (int i = 0; i < PANE_MAIN; i++)
        tumble_camera_zoom(&panes[i].camera, panes[i].camera.orthographic_height / height);
}

bool pane_camera_has_view(const tumble_camera *camera, camera_view view)
{
    tumble_camera named = *camera;
    camera_set_angles(&named, camera_view_angles(view));
    double cosine = 0; // Of half the angle between the two orientations.
    for (int i = 0; i < 4; i++)
        cosine += named.orientation[i] * camera->orientation[i];
    return fabs(cosine) > 1 - 1e-9;
}
