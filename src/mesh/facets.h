// What smoothing needs to know of each triangle.
#pragma once

#include "mesh/corners.h"

// All zero when the triangle has no area.
typedef struct facet {
    float normal[3];
    float weights[3]; // How much it counts at each corner.
} facet;

facet facet_measure(const mesh *mesh, const uint32_t corners[3]);

// Tells a scan from a designed shape. There is a facet for each triangle.
bool facets_look_scanned(const facet *facets, const corner_lists *corners);
