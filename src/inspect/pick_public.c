// Picking as <tumble/pick.h> offers it, with plain arrays and checked arguments.
#include "base/error.h"
#include "camera/camera.h"
#include "inspect/pick.h"
#include "render/look.h"

#include <tumble/pick.h>

tumble_ray tumble_camera_ray(const tumble_camera *camera, uint32_t width, uint32_t height, double x,
                             double y, double radius)
{
    tumble_ray result = {0};
    if (!camera)
        return result;
    const camera_ray ray = camera_pixel_ray(camera, width, height, x, y);
    vector_store(result.origin, ray.origin);
    vector_store(result.direction, ray.direction);
    const double spread = radius * camera_view_height(camera, 1) / height;
    *(camera_is_orthographic(camera) ? &result.radius : &result.radius_slope) = spread;
    return result;
}

static bool is_meaningful(const tumble_ray *ray)
{
    const double length = vector_length(vector_from(ray->direction));
    return length > 0 && ray->radius >= 0 && ray->radius_slope >= 0 &&
           isfinite(length + vector_length(vector_from(ray->origin)) + ray->radius +
                    ray->radius_slope);
}

tumble_status tumble_model_pick(const tumble_model *model, const tumble_look *look,
                                const tumble_ray *ray, tumble_hit *hit)
{
    const tumble_look plain = {0};
    look = look ? look : &plain;
    if (!model || !ray || !hit || !is_meaningful(ray) || !look_check(look, NULL))
        return TUMBLE_ERROR_ARGUMENT;
    *hit = (tumble_hit){0};
    const pick_ray own_ray = {vector_from(ray->origin), vector_from(ray->direction), ray->radius,
                              ray->radius_slope};
    picker picker;
    pick_hit found;
    const bool has_memory = picker_open(&picker, model, look);
    if (has_memory && picker_cast(&picker, &own_ray, &found)) {
        *hit = (tumble_hit){.is_hit = true,
                            .is_cap = found.is_cap,
                            .distance = found.distance,
                            .part = found.part,
                            .material = found.material};
        vector_store(hit->point, found.point);
    }
    picker_close(&picker);
    return has_memory ? TUMBLE_OK : TUMBLE_ERROR_MEMORY;
}
