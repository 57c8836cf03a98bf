// How the studio's light falls in one frame.
#pragma once

#include "render/lighting/environment.h"
#include "render/lighting/ground.h"
#include "render/lighting/shadow_map.h"

typedef struct lighting {
    const tumble_environment *environment;
    float rows[3][3]; // From the camera's axes to the environment's.
    bool is_turned;   // False when those are the same.
    float gain;       // What the exposure multiplies light by.
    // Toward the key light, in the camera's axes and in the scene's.
    float to_key[3];
    vector to_key_in_scene;

    // Only a still has these, and only if its look asks for them.
    const shadow_map *shadow_map;
    const ground *ground;
} lighting;

// Sets up all but the shadows. The camera's `up` is a unit vector. False is out of memory.
bool lighting_create(lighting *lighting, const tumble_look *look, const tumble_camera *camera);
