// Rotations in double precision.
#pragma once

#include "math/vector.h"

// A turn by an angle about a unit axis is (axis * sin(angle / 2), cos(angle / 2)).
typedef struct quaternion {
    vector v;
    double w;
} quaternion;

static inline double radians(double angle)
{
    return angle * (M_PI / 180);
}

static inline double degrees(double angle)
{
    return angle * (180 / M_PI);
}

static inline quaternion quaternion_from(const double xyzw[4])
{
    return (quaternion){vector_from(xyzw), xyzw[3]};
}

// Zero becomes no rotation.
quaternion quaternion_normalize(quaternion q);

// Normalises, so that rounding errors cannot build up over many turns.
void quaternion_store(double xyzw[4], quaternion q);

// By the right-hand rule, in degrees. The axis has any length but 0.
quaternion quaternion_about(vector axis, double angle);

// The rotation that takes x, y and z to three right-handed, perpendicular unit vectors.
quaternion quaternion_from_axes(vector x, vector y, vector z);

// `first`, and then `second`.
quaternion quaternion_multiply(quaternion second, quaternion first);

vector quaternion_rotate(quaternion q, vector point);

// Turns at a steady rate, the short way round.
quaternion quaternion_slerp(quaternion from, quaternion to, double fraction);
