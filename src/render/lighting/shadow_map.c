#include "render/lighting/shadow_map.h"

#include "camera/camera.h"
#include "math/affine.h"
#include "math/quaternion.h"
#include "os/memory.h"

// A border this wide stays empty, so that taps past the edge find nothing.
enum { LEAST_SIZE = 64, MOST_SIZE = 2048, BORDER = 4 };

tumble_camera camera_outside(tumble_bounds bounds, vector right, vector back, double side)
{
    tumble_camera camera = {.distance = bounds_reach(bounds, back) + side / 16,
                            .orthographic_height = side};
    vector_store(camera.target, bounds_center(bounds));
    vector_store(camera.up, vector_cross(back, right));
    quaternion_store(camera.orientation,
                     quaternion_from_axes(right, vector_cross(back, right), back));
    return camera;
}

bool shadow_map_aim(shadow_map *map, tumble_bounds bounds, vector to_light, float spread,
                    const tumble_camera *eye, size_t pixel_count, tumble_camera *camera,
                    tumble_image *image)
{
    const uint32_t size = (uint32_t)fmin(fmax(sqrt((double)pixel_count), LEAST_SIZE), MOST_SIZE);
    float *distances =
        memory_grow(map->distances, &map->capacity, (size_t)size * size, sizeof *distances);
    if (!distances)
        return false;
    const vector right = vector_perpendicular(to_light), down = vector_cross(right, to_light);
    const double per_unit =
        (size / 2.0 - BORDER) / fmax(bounds_reach(bounds, right), bounds_reach(bounds, down));
    *camera = camera_outside(bounds, right, to_light, size / per_unit);
    *image = (tumble_image){.depth = distances, .width = size, .height = size};
    map->distances = distances;
    map->size = (int32_t)size;
    map->texels_per_unit = (float)per_unit;
    map->spread = fminf(spread, 0.25f);
    map->widest = 2 + (float)size / 32;

    affine view = {0};
    camera_axes(eye, &view.x, &view.y, &view.z);
    const vector axes[3] = {right, down, vector_scale(to_light, -1)};
    const vector offset = vector_subtract(camera_eye(eye), camera_eye(camera));
    for (int i = 0; i < 3; i++) {
        vector_store_floats(map->rows[i],
                            affine_transposed(&view, vector_scale(axes[i], per_unit)));
        map->rows[i][3] =
            (float)(vector_dot(axes[i], offset) * per_unit + (i < 2 ? size / 2.0 : 0));
    }
    return true;
}

// Each step has its share of the radii, at angles a golden section apart. The search crowds toward
// the middle, so that it finds thin blockers that are close.
void shadow_map_choose_taps(shadow_map *map, uint32_t step, uint32_t step_count)
{
    for (uint32_t i = 0; i < SHADOW_SEARCH_TAPS + SHADOW_FILTER_TAPS; i++) {
        const bool is_search = i < SHADOW_SEARCH_TAPS;
        const uint32_t own = is_search ? i : i - SHADOW_SEARCH_TAPS,
                       count = is_search ? SHADOW_SEARCH_TAPS : SHADOW_FILTER_TAPS;
        const double radius =
            pow((own * step_count + step + 0.5) / (count * step_count), is_search ? 1.5 : 0.5);
        const double angle = (step * count + own) * M_PI * (3 - sqrt(5));
        (is_search ? map->search_taps : map->filter_taps)[own] =
            (shadow_tap){(float)(radius * cos(angle)), (float)(radius * sin(angle)), (float)radius};
    }
}
