// The studio's light for the oracle: glTF's formulas, integrated afresh for each point, with no
// tables, maps or polynomials.
#pragma once

#include "render/world.h"

// The renderer's form of the one sky that the oracle knows. Its top is +y.
tumble_environment *oracle_sky(void);

// Turns a base colour into the light that the surface sends, both as linear red, green and blue.
// The directions are unit vectors in the scene's axes.
void oracle_light(double color[3], const pbr *pbr, vector normal, vector to_eye, double exposure);

// The Khronos PBR Neutral curve, on linear light.
void oracle_tone_map(double color[3]);

double oracle_to_linear(double stored);
double oracle_to_stored(double linear);
