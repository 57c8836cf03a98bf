#include "camera/camera.h"

#include "base/error.h"
#include "math/affine.h"
#include "math/quaternion.h"

#include <float.h>
#include <string.h>
#include <tumble/inspect.h>

// Orientation

static const vector X = {1, 0, 0}, Y = {0, 1, 0}, Z = {0, 0, 1};

// Closer than this to the up axis, in radians, a direction's azimuth is only rounding error.
static const double POLE = 1e-9;

void camera_axes(const tumble_camera *camera, vector *right, vector *up, vector *back)
{
    const quaternion orientation = quaternion_from(camera->orientation);
    *right = quaternion_rotate(orientation, X);
    *up = quaternion_rotate(orientation, Y);
    *back = quaternion_rotate(orientation, Z);
}

vector camera_eye(const tumble_camera *camera)
{
    const vector back = quaternion_rotate(quaternion_from(camera->orientation), Z);
    return vector_add(vector_from(camera->target), vector_scale(back, camera->distance));
}

void tumble_camera_eye(const tumble_camera *camera, double eye[3])
{
    vector_store(eye, camera_eye(camera));
}

void camera_ground_axes(const tumble_camera *camera, vector *side, vector *front)
{
    // +x is to the side, unless it is up.
    const vector up = vector_from(camera->up);
    const vector across = vector_cross(X, up);
    *front = vector_length(across) > POLE ? vector_normalize(across) : Z;
    *side = vector_cross(up, *front);
}

// The direction in the ground's axes, where y is up and z is the front.
static vector from_ground(const tumble_camera *camera, vector direction)
{
    vector side, front;
    camera_ground_axes(camera, &side, &front);
    return (vector){vector_dot(direction, side), vector_dot(direction, vector_from(camera->up)),
                    vector_dot(direction, front)};
}

// Of a unit vector in the ground's axes.
static camera_angles direction_angles(vector direction)
{
    const double level = hypot(direction.x, direction.z);
    if (level < POLE)
        return (camera_angles){.elevation = copysign(90, direction.y)};
    return (camera_angles){.azimuth = degrees(atan2(direction.x, direction.z)),
                           .elevation = degrees(atan2(direction.y, level))};
}

camera_angles camera_get_angles(const tumble_camera *camera)
{
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    right = from_ground(camera, right);
    camera_angles angles = direction_angles(from_ground(camera, back));
    if (fabs(angles.elevation) == 90)
        angles.azimuth = degrees(atan2(-right.z, right.x));
    else
        angles.roll = degrees(atan2(-right.y, from_ground(camera, up).y));
    return angles;
}

void camera_set_angles(tumble_camera *camera, camera_angles angles)
{
    vector side, front;
    camera_ground_axes(camera, &side, &front);
    quaternion turn = quaternion_from_axes(side, vector_from(camera->up), front);
    turn = quaternion_multiply(turn, quaternion_about(Y, angles.azimuth));
    turn = quaternion_multiply(turn, quaternion_about(X, -angles.elevation));
    turn = quaternion_multiply(turn, quaternion_about(Z, -angles.roll));
    quaternion_store(camera->orientation, turn);
}

camera_angles camera_view_angles(camera_view view)
{
    static const camera_angles angles[] = {
        [VIEW_FRONT] = {0, 0, 0},           [VIEW_BACK] = {180, 0, 0}, [VIEW_LEFT] = {-90, 0, 0},
        [VIEW_RIGHT] = {90, 0, 0},          [VIEW_TOP] = {0, 90, 0},   [VIEW_BOTTOM] = {0, -90, 0},
        [VIEW_THREE_QUARTER] = {35, 25, 0},
    };
    return angles[view];
}

void tumble_camera_set_up(tumble_camera *camera, const double up[3])
{
    const camera_angles angles = camera_get_angles(camera);
    vector_store(camera->up, vector_normalize(vector_from(up)));
    camera_set_angles(camera, angles);
}

void tumble_camera_look_at(tumble_camera *camera, const double eye[3], const double target[3])
{
    const vector back = vector_subtract(vector_from(eye), vector_from(target));
    vector_store(camera->target, vector_from(target));
    camera->distance = vector_length(back);
    camera_set_angles(camera, direction_angles(from_ground(camera, vector_normalize(back))));
}

// Projection

double camera_view_height(const tumble_camera *camera, double depth)
{
    if (camera_is_orthographic(camera))
        return camera->orthographic_height;
    return 2 * depth * tan(radians(camera->field_of_view) / 2);
}

camera_intrinsics camera_get_intrinsics(const tumble_camera *camera, double width, double height)
{
    const double focal = height / camera_view_height(camera, 1);
    return (camera_intrinsics){focal * camera_focal_ratio(camera), focal,
                               width / 2 + camera->principal_offset[0] * height,
                               height / 2 + camera->principal_offset[1] * height};
}

// Measured from the target first: the eye itself may be too far out to keep a tiny model's digits.
vector camera_view_point(const tumble_camera *camera, vector point)
{
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    const vector offset = vector_subtract(point, vector_from(camera->target));
    return (vector){vector_dot(offset, right), vector_dot(offset, up),
                    camera->distance - vector_dot(offset, back)};
}

tumble_ray camera_pixel_ray(const tumble_camera *camera, double width, double height, double x,
                            double y, double radius)
{
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    const camera_intrinsics k = camera_get_intrinsics(camera, width, height);
    const vector across = vector_add(vector_scale(right, (x - k.center_x) / k.focal_x),
                                     vector_scale(up, (k.center_y - y) / k.focal_y));
    const bool is_parallel = camera_is_orthographic(camera);
    const vector zero = {0};
    tumble_ray ray = {0};
    vector_store(ray.origin, vector_add(camera_eye(camera), is_parallel ? across : zero));
    vector_store(ray.direction, vector_subtract(is_parallel ? zero : across, back));
    *(is_parallel ? &ray.radius : &ray.radius_slope) = radius / k.focal_y;
    return ray;
}

tumble_ray tumble_camera_ray(const tumble_camera *camera, uint32_t width, uint32_t height, double x,
                             double y, double radius)
{
    return camera ? camera_pixel_ray(camera, width, height, x, y, radius) : (tumble_ray){0};
}

vector camera_unproject(const tumble_camera *camera, double width, double height, vector projected)
{
    const tumble_ray ray = camera_pixel_ray(camera, width, height, projected.x, projected.y, 0);
    return vector_add(vector_from(ray.origin),
                      vector_scale(vector_from(ray.direction), projected.z));
}

// Motion

// Zooming stays within these, so that it can always be undone.
static const double NEAREST = 1e-15, FARTHEST = 1e18;
// Nor may the eye come so close to a far-off target that their coordinates round to the same.
static const double NEAREST_PART_OF_TARGET = 1e-12;

static void move_target(tumble_camera *camera, vector direction, double distance)
{
    vector_store(camera->target,
                 vector_add(vector_from(camera->target), vector_scale(direction, distance)));
}

void tumble_camera_orbit(tumble_camera *camera, double azimuth, double elevation)
{
    camera_angles angles = camera_get_angles(camera);
    angles.azimuth += azimuth;
    angles.elevation = fmax(-90, fmin(90, angles.elevation + elevation));
    camera_set_angles(camera, angles);
}

void camera_trackball(tumble_camera *camera, double right, double up)
{
    const quaternion turn = quaternion_about((vector){-up, right, 0}, hypot(right, up));
    quaternion_store(camera->orientation,
                     quaternion_multiply(quaternion_from(camera->orientation), turn));
}

void camera_look_around(tumble_camera *camera, double right, double up)
{
    const vector eye = camera_eye(camera);
    tumble_camera_orbit(camera, -right, -up);
    move_target(camera, vector_subtract(eye, camera_eye(camera)), 1);
}

void tumble_camera_pan(tumble_camera *camera, double right, double up)
{
    vector right_axis, up_axis, back;
    camera_axes(camera, &right_axis, &up_axis, &back);
    const double height = camera_view_height(camera, camera->distance);
    move_target(camera, right_axis, right * height);
    move_target(camera, up_axis, up * height);
}

void camera_fly(tumble_camera *camera, double right, double up, double forward)
{
    vector right_axis, up_axis, back;
    camera_axes(camera, &right_axis, &up_axis, &back);
    move_target(camera, right_axis, right);
    move_target(camera, vector_from(camera->up), up);
    move_target(camera, back, -forward);
}

// Zooming scales the whole camera about the point. An orthographic eye stays at its depth, where
// the model is in front of it.
void camera_zoom_toward(tumble_camera *camera, double factor, vector point)
{
    const vector target = vector_from(camera->target);
    double *size = &camera->distance;
    vector offset = vector_subtract(point, target);
    if (camera_is_orthographic(camera)) {
        vector right, up, back;
        camera_axes(camera, &right, &up, &back);
        size = &camera->orthographic_height;
        offset = vector_subtract(offset, vector_scale(back, vector_dot(offset, back)));
    }
    const double nearest = fmax(NEAREST, vector_length(target) * NEAREST_PART_OF_TARGET);
    const double zoomed = fmax(nearest, fmin(FARTHEST, *size / factor));
    move_target(camera, offset, 1 - zoomed / *size);
    *size = zoomed;
}

void tumble_camera_zoom(tumble_camera *camera, double factor)
{
    camera_zoom_toward(camera, factor, vector_from(camera->target));
}

void camera_set_orthographic(tumble_camera *camera, bool is_orthographic)
{
    if (is_orthographic == camera_is_orthographic(camera))
        return;
    const double height = camera_view_height(camera, camera->distance);
    camera->orthographic_height = is_orthographic ? height : 0;
    if (!is_orthographic)
        camera->distance = height / camera_view_height(camera, 1);
}

// Sizes change by equal ratios, which the eye takes for a steady zoom.
static double between_sizes(double from, double to, double fraction)
{
    return from * pow(to / from, fraction);
}

tumble_camera camera_interpolate(const tumble_camera *from, const tumble_camera *to,
                                 double fraction)
{
    tumble_camera start = *from, camera = *to;
    if (fraction >= 1)
        return camera;
    camera_set_orthographic(&start, camera_is_orthographic(to));
    quaternion_store(camera.orientation,
                     quaternion_slerp(quaternion_from(start.orientation),
                                      quaternion_from(to->orientation), fraction));
    move_target(&camera, vector_subtract(vector_from(start.target), vector_from(to->target)),
                1 - fraction);
    camera.distance = between_sizes(start.distance, to->distance, fraction);
    camera.field_of_view = between_sizes(start.field_of_view, to->field_of_view, fraction);
    if (camera_is_orthographic(to))
        camera.orthographic_height =
            between_sizes(start.orthographic_height, to->orthographic_height, fraction);
    return camera;
}

// Between a camera and the two matrices that computer vision describes one with.

// Matrices are often printed to four or five digits.
#define ROTATION_TOLERANCE 1e-3

// The quaternion leaves about 1e-17 where a level camera's axes have zeros.
static double without_residue(double cosine)
{
    return fabs(cosine) < 4 * DBL_EPSILON ? 0 : cosine;
}

tumble_pinhole tumble_camera_to_pinhole(const tumble_camera *camera, uint32_t width,
                                        uint32_t height)
{
    const camera_intrinsics k = camera_get_intrinsics(camera, width, height);
    tumble_pinhole pinhole = {
        .k = {{k.focal_x, 0, k.center_x}, {0, k.focal_y, k.center_y}, {0, 0, 1}},
        .world_to_camera[3][3] = 1,
        .width = width,
        .height = height,
        .is_orthographic = camera_is_orthographic(camera),
    };
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    const vector axes[3] = {right, vector_scale(up, -1), vector_scale(back, -1)};
    // Going by the eye would leave the distance's rounding in all three rows.
    const double target_in_camera[3] = {0, 0, camera->distance};
    for (int row = 0; row < 3; row++) {
        const vector axis = {without_residue(axes[row].x), without_residue(axes[row].y),
                             without_residue(axes[row].z)};
        vector_store(pinhole.world_to_camera[row], axis);
        pinhole.world_to_camera[row][3] =
            target_in_camera[row] - vector_dot(axis, vector_from(camera->target));
    }
    return pinhole;
}

static affine extrinsics_of(const tumble_pinhole *pinhole)
{
    double rows[12];
    memcpy(rows, pinhole->world_to_camera, sizeof rows);
    return affine_from_rows(rows);
}

bool camera_check_pinhole(const tumble_pinhole *pinhole, tumble_error *error)
{
    const double(*k)[3] = pinhole->k, *last_row = pinhole->world_to_camera[3];
    const affine map = extrinsics_of(pinhole);
    const char *fault = NULL;
    if (pinhole->width == 0 || pinhole->height == 0)
        fault = "picture has no size";
    else if (!isfinite(k[0][0] + k[1][1] + k[0][2] + k[1][2] + vector_length(map.origin)))
        fault = "numbers are not all finite";
    else if (k[1][0] != 0 || k[2][0] != 0 || k[2][1] != 0 || !(fabs(k[2][2] - 1) < 1e-6))
        fault = "K is not [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]; is it transposed?";
    else if (k[0][0] <= 0 || k[1][1] <= 0)
        fault = "focal lengths are not above 0";
    else if (!(fabs(k[0][1]) <= 1e-6 * k[0][0]))
        fault = "K has skew, which is not drawn";
    else if (!(vector_length(vector_from(last_row)) + fabs(last_row[3] - 1) < 1e-6))
        fault = "pose does not end with the row 0, 0, 0, 1; is it transposed?";
    else if (!affine_is_rigid(&map, ROTATION_TOLERANCE))
        fault = "pose scales or shears, and must only turn and move";
    else if (affine_determinant(&map) < 0)
        fault = "pose is a mirror, and must only turn and move";
    return !fault || error_set(error, TUMBLE_ERROR_ARGUMENT, "the camera's %s", fault);
}

// The target is put at the model's depth, since that is where the renderer's floats are finest.
static void place(tumble_camera *camera, const affine *world_to_camera, tumble_bounds bounds)
{
    affine pose;
    affine_invert(&pose, world_to_camera);
    const vector back = vector_normalize(vector_scale(pose.z, -1));
    const vector up = vector_normalize(vector_cross(back, pose.x));
    quaternion_store(camera->orientation, quaternion_from_axes(vector_cross(up, back), up, back));
    const double depth = affine_point(world_to_camera, bounds_center(bounds)).z;
    const double distance = fmax(depth, vector_length(bounds_size(bounds)) / 100);
    camera->distance = distance > 0 ? distance : 1;
    vector_store(camera->target,
                 vector_subtract(pose.origin, vector_scale(back, camera->distance)));
}

tumble_status tumble_camera_set_pinhole(tumble_camera *camera, const tumble_pinhole *pinhole,
                                        const tumble_model *model, tumble_error *error)
{
    if (!camera || !pinhole || !model)
        return error_refuse(error, "the camera, pinhole or model is NULL");
    if (!camera_check_pinhole(pinhole, error))
        return TUMBLE_ERROR_ARGUMENT;
    const double(*k)[3] = pinhole->k, width = pinhole->width, height = pinhole->height;
    *camera = (tumble_camera){
        .field_of_view = pinhole->is_orthographic ? 45 : degrees(2 * atan(height / (2 * k[1][1]))),
        .orthographic_height = pinhole->is_orthographic ? height / k[1][1] : 0,
        .principal_offset = {(k[0][2] - width / 2) / height, (k[1][2] - height / 2) / height},
        .focal_ratio = k[0][0] / k[1][1],
    };
    tumble_model_up(model, camera->up);
    const affine world_to_camera = extrinsics_of(pinhole);
    place(camera, &world_to_camera, tumble_model_bounds(model));
    return TUMBLE_OK;
}
