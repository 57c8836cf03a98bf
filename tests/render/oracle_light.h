// The studio's light for the oracle: glTF's formulas, integrated afresh for each point, with no
// tables, maps or polynomials.
#pragma once

#include "render/world.h"

// The renderer's form of the one sky that the oracle knows. Its top is +y.
tumble_environment *oracle_sky(void);

// A point of a face. The directions are unit vectors in the scene's axes, and the normal is on the
// side that is seen.
typedef struct surface_point {
    const pbr *pbr;
    double color[3]; // The base colour, as linear red, green and blue.
    vector position, normal, to_eye;
    vector along_u, along_v; // How the position changes, or 0 without texture coordinates.
} surface_point;

// The light that a surface sends, and the share that it passes from behind.
typedef struct response {
    double light[3], passing[3];
} response;

// In the sky's light and the world's lamps.
response oracle_light(const world *world, const surface_point *point);

// The Khronos PBR Neutral curve, on linear light.
void oracle_tone_map(double color[3]);

double oracle_to_linear(double stored);
double oracle_to_stored(double linear);
