#include "render/view.h"

#include "camera/camera.h"
#include "math/vector.h"

static const float BEYOND_ANY_Z = 2;

// The model's box and the camera, measured from the model's origin.
typedef struct placement {
    vector min, max, eye, target, pivot;
    vector right, up, back;
} placement;

static vector nearest_in_box(const placement *place, vector point)
{
    return (vector){fmin(fmax(point.x, place->min.x), place->max.x),
                    fmin(fmax(point.y, place->min.y), place->max.y),
                    fmin(fmax(point.z, place->min.z), place->max.z)};
}

static void set_pivot(view *view, placement *place, vector near)
{
    vector_store_floats(view->pivot, nearest_in_box(place, near));
    place->pivot = vector_from_floats(view->pivot);
}

// The row that gives scale x the distance from `zero` along `direction`.
static void set_row(float row[4], const placement *place, vector zero, vector direction,
                    double scale)
{
    vector_store_floats(row, vector_scale(direction, scale));
    row[3] = (float)(vector_dot(direction, vector_subtract(place->pivot, zero)) * scale);
}

// w is the distance along the view axis and z is 1, so depth is the distance's reciprocal.
static void set_perspective(view *view, placement *place, const tumble_camera *camera,
                            uint32_t height)
{
    set_pivot(view, place, place->eye);
    const vector to_eye = vector_subtract(place->eye, place->pivot);
    const double size = vector_length(vector_subtract(place->max, place->min));
    // Distances are counted in a unit that suits the view, so that floats neither overflow nor
    // vanish whatever the model's own unit is.
    const double unit =
        fmax(vector_length(to_eye), size > 0 ? fmin(size, camera->distance) : camera->distance);
    const double focal_length = height / (2 * tan(camera->field_of_view * (M_PI / 360)));

    set_row(view->x, place, place->eye, place->right, focal_length / unit);
    set_row(view->y, place, place->eye, place->up, -focal_length / unit);
    set_row(view->w, place, place->eye, place->back, -1 / unit);
    view->z[3] = 1;
    view->near_z = BEYOND_ANY_Z;
    vector_store_floats(view->eye, to_eye);
    view->eye[3] = 1;
    view->distance_scale = (float)unit;
    view->pixel_depth = (float)(1 / focal_length);
}

// w is 1, and z rises from near 0 behind the model to near 1 in front of it.
static void set_orthographic(view *view, placement *place, const tumble_camera *camera,
                             uint32_t height)
{
    set_pivot(view, place, place->target);
    const double pixels_per_unit = height / camera->orthographic_height;
    const double size = vector_length(vector_subtract(place->max, place->min));
    const double range = 1.01 * size + 8 / pixels_per_unit;
    const vector center = vector_scale(vector_add(place->min, place->max), 0.5);
    const vector far = vector_subtract(center, vector_scale(place->back, range / 2));

    set_row(view->x, place, place->target, place->right, pixels_per_unit);
    set_row(view->y, place, place->target, place->up, -pixels_per_unit);
    set_row(view->z, place, far, place->back, 1 / range);
    view->w[3] = 1;
    vector_store_floats(view->eye, place->back);
    view->is_orthographic = true;
    view->distance_scale = (float)-range;
    const double far_distance = vector_dot(place->back, vector_subtract(place->eye, far));
    view->distance_offset = (float)far_distance;
    view->near_z = (float)fmax(0, fmin(far_distance / range, BEYOND_ANY_Z));
    view->pixel_depth = (float)(1 / (range * pixels_per_unit));
}

static bool is_meaningful(const tumble_camera *camera)
{
    const double *q = camera->orientation;
    const double length = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
    const bool has_lens =
        camera_is_orthographic(camera) ||
        (camera->field_of_view > 0 && camera->field_of_view < 180 && camera->distance > 0);
    return has_lens && fabs(length - 1) < 1e-3 &&
           isfinite(camera->target[0] + camera->target[1] + camera->target[2] + camera->distance +
                    camera->orthographic_height);
}

bool view_create(view *view, const tumble_model *model, const tumble_camera *camera, uint32_t width,
                 uint32_t height)
{
    if (!is_meaningful(camera))
        return false;
    const vector origin = vector_from(model->origin);
    placement place = {
        .min = vector_subtract(vector_from(model->bounds.min), origin),
        .max = vector_subtract(vector_from(model->bounds.max), origin),
        .target = vector_subtract(vector_from(camera->target), origin),
    };
    camera_axes(camera, &place.right, &place.up, &place.back);
    place.eye = vector_add(place.target, vector_scale(place.back, camera->distance));

    *view = (struct view){
        .axis_x = (int32_t)(width - 1) * (SUBPIXELS / 2),
        .axis_y = (int32_t)(height - 1) * (SUBPIXELS / 2),
    };
    vector_store_floats(view->right, place.right);
    vector_store_floats(view->up, place.up);
    vector_store_floats(view->back, place.back);
    if (camera_is_orthographic(camera))
        set_orthographic(view, &place, camera, height);
    else
        set_perspective(view, &place, camera, height);
    return true;
}
