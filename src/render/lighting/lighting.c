#include "render/lighting/lighting.h"

#include "camera/camera.h"
#include "math/affine.h"
#include "math/quaternion.h"

bool lighting_create(lighting *lighting, const tumble_look *look, const tumble_camera *camera)
{
    *lighting = (struct lighting){
        .environment = look->environment ? look->environment : environment_studio(),
        .is_turned = look->environment || look->light_angle != 0,
        .gain = exp2f(look->exposure),
    };
    if (!lighting->environment)
        return false;
    // The camera's axes and the environment's, both in the scene.
    affine eye = {0};
    camera_axes(camera, &eye.x, &eye.y, &eye.z);
    affine own = eye;
    if (look->environment) {
        own.y = vector_from(camera->up);
        camera_ground_axes(camera, &own.x, &own.z);
    }
    const quaternion turn = quaternion_about(vector_from(camera->up), look->light_angle);
    vector *axes[3] = {&own.x, &own.y, &own.z};
    for (int i = 0; i < 3; i++) {
        *axes[i] = quaternion_rotate(turn, *axes[i]);
        vector_store_floats(lighting->rows[i], affine_transposed(&eye, *axes[i]));
    }
    lighting->to_key_in_scene = affine_direction(&own, lighting->environment->key.direction);
    vector_store_floats(lighting->to_key, affine_transposed(&eye, lighting->to_key_in_scene));
    return true;
}
