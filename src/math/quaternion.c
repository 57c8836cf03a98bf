#include "math/quaternion.h"

static double dot(quaternion a, quaternion b)
{
    return vector_dot(a.v, b.v) + a.w * b.w;
}

quaternion quaternion_normalize(quaternion q)
{
    const double length = sqrt(dot(q, q));
    return length > 0 ? (quaternion){vector_scale(q.v, 1 / length), q.w / length}
                      : (quaternion){.w = 1};
}

void quaternion_store(double xyzw[4], quaternion q)
{
    const double scale = 1 / sqrt(dot(q, q));
    vector_store(xyzw, vector_scale(q.v, scale));
    xyzw[3] = q.w * scale;
}

quaternion quaternion_about(vector axis, double angle)
{
    // The cosine as a sine makes both equal at a quarter turn, which then comes out exact.
    const double half = remainder(angle, 360) / 2;
    return (quaternion){vector_scale(vector_normalize(axis), sin(radians(half))),
                        sin(radians(90 - fabs(half)))};
}

// Shepperd, "Quaternion from rotation matrix", 1978. Sums of the matrix's entries give the
// quaternion times any one of its own components; the largest of those loses the least.
quaternion quaternion_from_axes(vector x, vector y, vector z)
{
    quaternion q;
    if (x.x + y.y + z.z > 0)
        q = (quaternion){{y.z - z.y, z.x - x.z, x.y - y.x}, 1 + x.x + y.y + z.z};
    else if (x.x >= y.y && x.x >= z.z)
        q = (quaternion){{1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z}, y.z - z.y};
    else if (y.y >= z.z)
        q = (quaternion){{x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y}, z.x - x.z};
    else
        q = (quaternion){{z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z}, x.y - y.x};
    double unit[4];
    quaternion_store(unit, q);
    return quaternion_from(unit);
}

quaternion quaternion_multiply(quaternion second, quaternion first)
{
    const vector scaled =
        vector_add(vector_scale(first.v, second.w), vector_scale(second.v, first.w));
    return (quaternion){vector_add(scaled, vector_cross(second.v, first.v)),
                        second.w * first.w - vector_dot(second.v, first.v)};
}

// q p q* / |q|^2, multiplied out: ((w^2 - v.v) p + 2 (v.p) v + 2 w (v x p)) / |q|^2.
vector quaternion_rotate(quaternion q, vector point)
{
    const vector kept = vector_scale(point, q.w * q.w - vector_dot(q.v, q.v));
    const vector along = vector_scale(q.v, 2 * vector_dot(q.v, point));
    const vector around = vector_scale(vector_cross(q.v, point), 2 * q.w);
    const vector sum = vector_add(kept, vector_add(along, around));
    const double norm = dot(q, q);
    return (vector){sum.x / norm, sum.y / norm, sum.z / norm};
}

// Shoemake, "Animating rotation with quaternion curves", 1985.
quaternion quaternion_slerp(quaternion from, quaternion to, double fraction)
{
    const double cosine = dot(from, to);
    const double angle = acos(fmin(fabs(cosine), 1));
    if (angle == 0)
        return to;
    const double from_weight = sin((1 - fraction) * angle) / sin(angle);
    // q and -q are the same rotation, and the nearer of them is the short way.
    const double to_weight = copysign(sin(fraction * angle) / sin(angle), cosine);
    return (quaternion){
        vector_add(vector_scale(from.v, from_weight), vector_scale(to.v, to_weight)),
        from.w * from_weight + to.w * to_weight};
}
