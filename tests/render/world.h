// A scene as a plain list of faces, which the oracle reads and a model is made from.
#pragma once

#include "math/vector.h"
#include "model/material.h"
#include "model/rig.h"
#include "render/suite.h"
#include "support/scenes.h"

enum { WORLD_MATERIALS = 8, WORLD_PARTS = 8, WORLD_LAMPS = 256, IMAGE_SIDE = 32 };

typedef struct corner {
    vector position, normal; // A zero normal is the face's.
    double u, v;
    uint32_t color;
} corner;

typedef struct face {
    corner corners[3];
    uint32_t material, part;
    bool is_textured;
    uint8_t diagonals;
} face;

// A lamp shines against its `back`, which is a unit vector.
typedef struct placed_lamp {
    lamp lamp;
    vector position, back;
} placed_lamp;

typedef struct world {
    face *faces;
    size_t count, capacity;
    // A material has a colour map or a normal map when its image here is not all zero.
    material materials[WORLD_MATERIALS];
    uint32_t color_images[WORLD_MATERIALS][IMAGE_SIDE * IMAGE_SIDE];
    uint32_t normal_images[WORLD_MATERIALS][IMAGE_SIDE * IMAGE_SIDE];
    vector line[2]; // One segment, of the last material, unless its ends are the same.
    placed_lamp lamps[WORLD_LAMPS];
    uint32_t lamp_count;
} world;

world *world_create(void);
void world_destroy(world *world);

face *world_add(world *world, vector a, vector b, vector c, uint32_t material);

// From `corner` along `across` and `up`, which are also its u and v. Gives the first of two faces.
face *world_add_quad(world *world, vector corner, vector across, vector up, uint32_t material);

void world_paint(world *world, uint32_t material, float red, float green, float blue);

// Crossing triangles about the origin, with every kind of material.
world *world_at_random(uint64_t seed, uint32_t face_count, double face_size);

// One mesh, shown once.
scene world_scene(const world *world);
tumble_model *scene_model(scene scene);
tumble_model *world_model(const world *world);

// Looks along -z at the origin; a unit there is `pixels_per_unit` wide.
tumble_camera camera_facing(uint32_t height, double pixels_per_unit);
tumble_camera camera_between(vector eye, vector target, double field_of_view);

// With depth. free() releases its `pixels`, which the depths follow.
tumble_image draw(tumble_renderer *renderer, const tumble_model *model, tumble_camera camera,
                  tumble_look look, uint32_t width, uint32_t height);

// 0 is blue and 3 is alpha.
static inline int32_t channel_of(uint32_t pixel, int32_t channel)
{
    return (int32_t)(pixel >> 8 * channel & 255);
}

// In the channel that differs most.
int32_t color_difference(uint32_t a, uint32_t b);
