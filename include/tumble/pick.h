// What is under the pointer: the first thing that a ray meets, as the picture shows the model.
#ifndef TUMBLE_PICK_H
#define TUMBLE_PICK_H

#include "render.h"

// In the scene's coordinates.
typedef struct tumble_ray {
    double origin[3];
    double direction[3]; // Of any length but 0.
    // Lines and points are hit within `radius + radius_slope * distance` of the ray.
    double radius, radius_slope;
} tumble_ray;

typedef struct tumble_hit {
    bool is_hit; // When it is false, all the rest is zero.
    bool is_cap; // It is on the face that closes a section's cut.
    double point[3];
    double distance;       // From the ray's origin, in the scene's units.
    size_t part, material; // For tumble_model_part() and tumble_model_material().
    size_t object;         // As in an image's `objects`.
} tumble_hit;

// The line of sight through a point of a picture of this size. `x` and `y` are in pixels from its
// top left corner, so the first pixel's centre is (0.5, 0.5). The ray is `radius` pixels wide each
// way. A NULL camera gives a ray with no direction, which tumble_model_pick() refuses.
TUMBLE_API tumble_ray tumble_camera_ray(const tumble_camera *camera, uint32_t width,
                                        uint32_t height, double x, double y, double radius);

// Honours the look's hidden parts, culling and section, and passes through the holes of cut-out
// textures. `look` may be NULL. A miss is TUMBLE_OK too; the errors are TUMBLE_ERROR_MEMORY and
// TUMBLE_ERROR_ARGUMENT.
TUMBLE_API tumble_status tumble_model_pick(const tumble_model *model, const tumble_look *look,
                                           const tumble_ray *ray, tumble_hit *hit);

#endif
