#include "camera/camera.h"
#include "math/quaternion.h"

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
