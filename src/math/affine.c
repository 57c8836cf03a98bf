#include "math/affine.h"

#include "math/quaternion.h"

affine affine_from_rows(const double rows[12])
{
    return (affine){{rows[0], rows[4], rows[8]},
                    {rows[1], rows[5], rows[9]},
                    {rows[2], rows[6], rows[10]},
                    {rows[3], rows[7], rows[11]}};
}

void affine_store_rows(double rows[12], const affine *map)
{
    const vector columns[4] = {map->x, map->y, map->z, map->origin};
    for (int i = 0; i < 4; i++) {
        rows[i] = columns[i].x;
        rows[4 + i] = columns[i].y;
        rows[8 + i] = columns[i].z;
    }
}

affine affine_multiply(const affine *outer, const affine *inner)
{
    return (affine){affine_direction(outer, inner->x), affine_direction(outer, inner->y),
                    affine_direction(outer, inner->z), affine_point(outer, inner->origin)};
}

// The inverse transpose times the determinant, which exists even when that is 0.
static affine cofactors_of(const affine *map)
{
    return (affine){vector_cross(map->y, map->z), vector_cross(map->z, map->x),
                    vector_cross(map->x, map->y), .origin = {0}};
}

static affine scaled(affine map, double factor)
{
    return (affine){vector_scale(map.x, factor), vector_scale(map.y, factor),
                    vector_scale(map.z, factor), vector_scale(map.origin, factor)};
}

bool affine_invert(affine *inverse, const affine *map)
{
    const double factor = 1 / affine_determinant(map);
    if (!isfinite(factor))
        return false;
    const affine rows = scaled(cofactors_of(map), factor);
    *inverse = (affine){{rows.x.x, rows.y.x, rows.z.x},
                        {rows.x.y, rows.y.y, rows.z.y},
                        {rows.x.z, rows.y.z, rows.z.z},
                        vector_scale(affine_transposed(&rows, map->origin), -1)};
    return true;
}

affine affine_for_normals(const affine *map)
{
    const affine cofactors = cofactors_of(map);
    const double longest = fmax(fmax(vector_length(cofactors.x), vector_length(cofactors.y)),
                                vector_length(cofactors.z));
    const double sign = affine_determinant(map) < 0 ? -1 : 1;
    return longest > 0 ? scaled(cofactors, sign / longest) : cofactors;
}

bool affine_keeps_axes(const affine *map)
{
    return (map->x.x != 0) + (map->y.x != 0) + (map->z.x != 0) <= 1 &&
           (map->x.y != 0) + (map->y.y != 0) + (map->z.y != 0) <= 1 &&
           (map->x.z != 0) + (map->y.z != 0) + (map->z.z != 0) <= 1;
}

bool affine_keeps_angles(const affine *map)
{
    const double x = vector_dot(map->x, map->x);
    const double distortion = fabs(vector_dot(map->y, map->y) - x) +
                              fabs(vector_dot(map->z, map->z) - x) +
                              fabs(vector_dot(map->x, map->y)) + fabs(vector_dot(map->y, map->z)) +
                              fabs(vector_dot(map->z, map->x));
    return distortion < 1e-4 * x;
}

bool affine_is_rigid(const affine *map, double tolerance)
{
    const vector axes[3] = {map->x, map->y, map->z};
    for (int i = 0; i < 3; i++)
        for (int k = i; k < 3; k++)
            if (!(fabs(vector_dot(axes[i], axes[k]) - (i == k)) < tolerance))
                return false;
    return true;
}

tumble_bounds affine_bounds(const affine *map, tumble_bounds bounds)
{
    const vector center = affine_point(map, bounds_center(bounds));
    const affine lengths = {vector_absolute(map->x), vector_absolute(map->y),
                            vector_absolute(map->z), .origin = {0}};
    return bounds_around(center,
                         affine_direction(&lengths, vector_scale(bounds_size(bounds), 0.5)));
}

affine trs_to_affine(const double trs[TRS_SIZE])
{
    const double *scale = trs + TRS_SCALE, *rotation = trs + TRS_ROTATION;
    const double x = rotation[0], y = rotation[1], z = rotation[2];
    const double w = x == 0 && y == 0 && z == 0 ? 1 : rotation[3];
    const double xx = x * x, yy = y * y, zz = z * z, ww = w * w, norm = xx + yy + zz + ww;
    // In this form a quarter turn comes out exact.
    const vector columns[3] = {
        {(ww + xx - yy - zz) / norm, 2 * (x * y + w * z) / norm, 2 * (x * z - w * y) / norm},
        {2 * (x * y - w * z) / norm, (ww - xx + yy - zz) / norm, 2 * (y * z + w * x) / norm},
        {2 * (x * z + w * y) / norm, 2 * (y * z - w * x) / norm, (ww - xx - yy + zz) / norm},
    };
    return (affine){vector_scale(columns[0], scale[0]), vector_scale(columns[1], scale[1]),
                    vector_scale(columns[2], scale[2]), vector_from(trs + TRS_TRANSLATION)};
}

void trs_from_affine(double trs[TRS_SIZE], const affine *map)
{
    const double sign = affine_determinant(map) < 0 ? -1 : 1;
    vector_store(trs + TRS_TRANSLATION, map->origin);
    quaternion_store(trs + TRS_ROTATION,
                     quaternion_from_axes(vector_scale(vector_normalize(map->x), sign),
                                          vector_normalize(map->y), vector_normalize(map->z)));
    vector_store(trs + TRS_SCALE, (vector){sign * vector_length(map->x), vector_length(map->y),
                                           vector_length(map->z)});
}

affine affine_rigid(const affine *map)
{
    const vector z = vector_length(map->z) > 0 ? vector_normalize(map->z) : (vector){.z = 1};
    const vector side = vector_cross(map->y, z);
    const vector x = vector_length(side) > 1e-9 * vector_length(map->y) ? vector_normalize(side)
                                                                        : vector_perpendicular(z);
    return (affine){x, vector_cross(z, x), z, map->origin};
}
