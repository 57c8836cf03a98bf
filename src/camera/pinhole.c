// Between a camera and the two matrices that computer vision describes one with.
#include "base/error.h"
#include "camera/camera.h"
#include "math/affine.h"
#include "math/quaternion.h"

#include <float.h>
#include <string.h>
#include <tumble/inspect.h>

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

static bool is_rotation(const affine *map)
{
    const vector axes[3] = {map->x, map->y, map->z};
    for (int i = 0; i < 3; i++)
        for (int k = i; k < 3; k++)
            if (!(fabs(vector_dot(axes[i], axes[k]) - (i == k)) < ROTATION_TOLERANCE))
                return false;
    return true;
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
    else if (!is_rotation(&map))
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

bool tumble_camera_from_pinhole(tumble_camera *camera, const tumble_pinhole *pinhole,
                                const tumble_model *model, tumble_error *error)
{
    if (!camera || !pinhole || !model)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "the camera, pinhole or model is NULL");
    if (!camera_check_pinhole(pinhole, error))
        return false;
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
    return true;
}
