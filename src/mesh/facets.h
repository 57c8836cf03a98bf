// What a triangle adds to the normal at each of its corners. It is worked out where it is needed,
// since a table of them would be the largest array of a load.
#pragma once

#include "mesh/corners.h"

// All zero when the triangle has no area.
typedef struct facet {
    float normal[3];
    float weight; // The area times the angle at the corner.
} facet;

enum { MAX_FACETS = 512 };

// For up to MAX_FACETS corners. Many at once are quicker, as their loads overlap.
void facets_measure(facet *facets, const mesh *mesh, const uint32_t *corners, uint32_t count);

// Guesses whether the mesh is a scan rather than a designed shape.
bool facets_look_scanned(const corner_lists *corners);
