#include "render/look.h"

#include "base/error.h"

#include <math.h>

bool look_check(const tumble_look *look, tumble_error *error)
{
    const double *section = look->section;
    if ((uint32_t)look->shading > TUMBLE_NORMALS)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "there is no shading %u",
                         (uint32_t)look->shading);
    if ((uint32_t)look->style > TUMBLE_POINTS)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "there is no style %u",
                         (uint32_t)look->style);
    if ((uint32_t)look->cull > TUMBLE_CULL_BACK)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "there is no culling %u",
                         (uint32_t)look->cull);
    if ((uint32_t)look->channel > TUMBLE_CHANNEL_DEVIATION)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "there is no channel %u",
                         (uint32_t)look->channel);
    if (!isfinite(look->height_range[1] - look->height_range[0]) || !(look->point_size >= 0))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "the range of heights is not finite, or the point size is not from 0");
    if (!(fabsf(look->exposure) <= TUMBLE_MAX_EXPOSURE) || !isfinite(look->light_angle))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "the exposure is not from -%d to %d, or the light's angle is not finite",
                         TUMBLE_MAX_EXPOSURE, TUMBLE_MAX_EXPOSURE);
    return (isfinite(section[0]) && isfinite(section[1]) && isfinite(section[2]) &&
            isfinite(section[3])) ||
           error_set(error, TUMBLE_ERROR_ARGUMENT, "the section has a number that is not finite");
}
