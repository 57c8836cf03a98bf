// The lamps and cameras that stand in a scene. Each points along its node's -z, with +y up.
#pragma once

#include <stdint.h>

// Past any sensible intensity or length.
#define MAX_FIXTURE_NUMBER 1e15

typedef enum lamp_kind { LAMP_DIRECTIONAL, LAMP_POINT, LAMP_SPOT } lamp_kind;

// A light of glTF's KHR_lights_punctual. Its node's scale does not change it.
typedef struct lamp {
    uint32_t node;
    uint32_t source; // Which of its file's lights it is.
    lamp_kind kind;
    float color[3];                 // Linear.
    float intensity;                // In lux when directional, and otherwise in candela.
    float range;                    // In metres; 0 has no end.
    float inner_angle, outer_angle; // In radians from a spot's axis: where it fades, and ends.
    double metre;                   // In the scene's unit, which a transform at loading changes.
} lamp;

typedef struct viewpoint {
    uint32_t node;
    uint32_t source;     // Which of its file's cameras it is.
    uint32_t target;     // One more than a node that the camera always faces, or 0.
    float field_of_view; // Vertical, in radians; 0 is the default.
    float half_height;   // Of an orthographic camera's picture, or 0 for perspective.
    double scale;        // What the transform at loading has multiplied `half_height` by.
} viewpoint;
