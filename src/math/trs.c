#include "math/trs.h"

#include "math/quaternion.h"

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
