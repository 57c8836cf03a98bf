#include "render/view.h"

#include "base/error.h"
#include "camera/camera.h"

static const float BEYOND_ANY_Z = 2;

// The row that gives scale x the distance from `zero` along `direction`.
static view_row row_along(const view *view, vector direction, vector zero, double scale)
{
    return (view_row){vector_scale(direction, scale),
                      vector_dot(direction, vector_subtract(view->reference, zero)) * scale};
}

// w is the distance along the view axis and z is 1, so depth is the distance's reciprocal.
static void set_perspective(view *view, const pose *pose, const tumble_camera *camera,
                            uint32_t height)
{
    const vector eye = view->reference = camera_eye(camera);
    const double gap = vector_length(vector_subtract(eye, bounds_clamp(pose->bounds, eye)));
    const double size = vector_length(bounds_size(pose->bounds));
    // Distances are counted in a unit that suits the view, so that floats neither overflow nor
    // vanish whatever the model's own unit is.
    const double unit = fmax(gap, size > 0 ? fmin(size, camera->distance) : camera->distance);
    const double focal_length = height / (2 * tan(camera->field_of_view * (M_PI / 360)));

    view->x = row_along(view, view->right, eye, focal_length / unit);
    view->y = row_along(view, view->up, eye, -focal_length / unit);
    view->w = row_along(view, view->back, eye, -1 / unit);
    view->z.constant = 1;
    view->near_z = BEYOND_ANY_Z;
    view->distance_scale = (float)unit;
    view->pixel_depth = (float)(1 / focal_length);
}

// The search, among the instances that the picture may show, for the point nearest to the target.
typedef struct nearest_search {
    const view *view;
    vector target, nearest;
    double half_width, half_height, least_square;
} nearest_search;

static bool may_be_nearer(void *context, tumble_bounds box)
{
    const nearest_search *search = context;
    const view *view = search->view;
    const vector center = vector_subtract(bounds_center(box), search->target);
    const vector gap = vector_subtract(bounds_clamp(box, search->target), search->target);
    return vector_dot(gap, gap) < search->least_square &&
           fabs(vector_dot(center, view->right)) <=
               bounds_reach(box, view->right) + search->half_width &&
           fabs(vector_dot(center, view->up)) <= bounds_reach(box, view->up) + search->half_height;
}

static void keep_nearest(void *context, const placement *placement)
{
    nearest_search *search = context;
    search->nearest = bounds_clamp(placement->bounds, search->target);
    const vector gap = vector_subtract(search->nearest, search->target);
    search->least_square = vector_dot(gap, gap);
}

// w is 1, and z is 0 at what is being looked at. A float is finest near 0, so objects far behind or
// far in front cost the subject no precision.
static void set_orthographic(view *view, const pose *pose, const tumble_camera *camera,
                             uint32_t width, uint32_t height)
{
    const double unit = camera->orthographic_height, pixels_per_unit = height / unit;
    const vector target = vector_from(camera->target);
    nearest_search search = {view, target, target, width / pixels_per_unit / 2, unit / 2, INFINITY};
    pose_visit_placements(pose, may_be_nearer, keep_nearest, &search);
    view->reference = search.nearest;
    const double eye_distance =
        camera->distance + vector_dot(view->back, vector_subtract(target, view->reference));

    view->x = row_along(view, view->right, target, pixels_per_unit);
    view->y = row_along(view, view->up, target, -pixels_per_unit);
    view->z = row_along(view, view->back, view->reference, 1 / unit);
    view->w.constant = 1;
    view->is_orthographic = true;
    view->near_z = (float)(eye_distance / unit);
    view->distance_scale = (float)-unit;
    view->distance_offset = (float)eye_distance;
    view->pixel_depth = 1 / (float)height;
}

// The rows are sheared, so that the guard band and the frustum stay centred on the picture
// wherever the principal point is.
static void apply_intrinsics(view *view, const tumble_camera *camera, uint32_t height)
{
    const double ratio = camera_focal_ratio(camera);
    const double scales[2] = {ratio, 1};
    view_row *rows[2] = {&view->x, &view->y};
    for (int i = 0; i < 2; i++) {
        const double shift = camera->principal_offset[i] * height;
        rows[i]->gradient = vector_add(vector_scale(rows[i]->gradient, scales[i]),
                                       vector_scale(view->w.gradient, shift));
        rows[i]->constant = rows[i]->constant * scales[i] + view->w.constant * shift;
    }
    view->principal_x = (float)(camera->principal_offset[0] * height);
    view->principal_y = (float)(camera->principal_offset[1] * height);
    view->pixel_height = view->pixel_depth * (view->is_orthographic ? -view->distance_scale : 1);
    view->pixel_width = (float)(view->pixel_height / ratio);
}

static bool check_camera(const tumble_camera *camera, tumble_error *error)
{
    const double *q = camera->orientation;
    const double length = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
    const char *fault = NULL;
    if (!(fabs(length - 1) < 1e-3))
        fault = "orientation is not a unit quaternion";
    else if (!isfinite(camera->target[0] + camera->target[1] + camera->target[2] +
                       camera->distance + camera->orthographic_height))
        fault = "target, distance or height is not finite";
    else if (!(fabs(camera->principal_offset[0]) + fabs(camera->principal_offset[1]) < 1e6))
        fault = "principal point is not within a million heights of the picture";
    else if (!(camera_focal_ratio(camera) > 1e-6 && camera_focal_ratio(camera) < 1e6))
        fault = "focal lengths are not within a million times each other";
    else if (camera_is_orthographic(camera))
        return true;
    else if (!(camera->field_of_view > 0 && camera->field_of_view < 180))
        fault = "field of view is not between 0 and 180 degrees";
    else if (camera->distance <= 0)
        fault = "distance is not above 0";
    return !fault || error_set(error, TUMBLE_ERROR_ARGUMENT, "the camera's %s", fault);
}

bool view_create(view *view, const pose *pose, const tumble_camera *camera, uint32_t width,
                 uint32_t height, tumble_error *error)
{
    if (!check_camera(camera, error))
        return false;
    *view = (struct view){
        .axis_x = (int32_t)(width - 1) * (SUBPIXELS / 2),
        .axis_y = (int32_t)(height - 1) * (SUBPIXELS / 2),
    };
    camera_axes(camera, &view->right, &view->up, &view->back);
    if (camera_is_orthographic(camera))
        set_orthographic(view, pose, camera, width, height);
    else
        set_perspective(view, pose, camera, height);
    apply_intrinsics(view, camera, height);
    return true;
}

void view_coarsen(view *view, float factor)
{
    view_row *rows[2] = {&view->x, &view->y};
    int32_t *axes[2] = {&view->axis_x, &view->axis_y};
    for (int i = 0; i < 2; i++) {
        rows[i]->gradient = vector_scale(rows[i]->gradient, 1.0 / factor);
        rows[i]->constant /= factor;
        *axes[i] = (int32_t)lround((*axes[i] + SUBPIXELS / 2.0) / factor) - SUBPIXELS / 2;
    }
    view->principal_x /= factor;
    view->principal_y /= factor;
    view->pixel_width *= factor;
    view->pixel_height *= factor;
    view->pixel_depth *= factor;
}
