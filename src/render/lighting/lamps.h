// The file's own lights, as one frame uses them.
#pragma once

#include "render/frame.h"

enum { MAX_SHADOWED_LAMPS = 8, CUBE_FACES = 6 };

// The model's distances from a lamp. A map of one face looks along the lamp's -z. A cube's faces
// look along -x, +x, -y, +y, -z and +z, and each has the next axis to its right.
typedef struct lamp_shadow {
    float *distances; // Face after face, each as tumble_image's `depth`.
    size_t capacity;
    int32_t size, face_count; // The size is even.
    float rows[3][4];         // From the camera's axes, measured from the eye, to the map's.
    // Texels for each unit across: at a distance of 1, or at any from a directional lamp.
    float focal_length;
} lamp_shadow;

// Vectors are in the camera's axes, and points are measured from the eye.
typedef struct lit_lamp {
    lamp_kind kind;
    float position[3], back[3]; // `back` is the unit vector against the way that the lamp points.
    // What a white, matte surface that faces the lamp shows: at a distance of 1, unless
    // directional.
    float color[3];
    float range; // Nothing farther is lit.
    // The cosine from a spot's axis times the scale, plus the offset, fades from 1 to 0.
    float cone_scale, cone_offset;
    const lamp_shadow *shadow; // Or NULL.

    affine place;      // The lamp's unit axes and its position, in the scene.
    float outer_angle; // In radians.
    double importance; // How much of the model's light comes from this lamp.
} lit_lamp;

// Zeroed lamps have no memory yet.
typedef struct lamps {
    ARENA_LIST(lit_lamp) lit;
    lamp_shadow shadows[MAX_SHADOWED_LAMPS];
} lamps;

// Lights the lamps that the frame's look asks for, or indoors a sun, with no shadows. Returns false
// when out of memory.
bool lamps_light(lamps *lamps, arena *memory, const frame *frame);
