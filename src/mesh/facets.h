// What smoothing needs to know of each triangle.
#pragma once

#include "mesh/corners.h"

// All zero when the triangle has no area.
typedef struct facet {
    float normal[3];
    float weights[3]; // How much it counts at each corner.
} facet;

// Fills in `facets` for those of the mesh's triangles.
void facets_measure(facet *facets, const mesh *mesh, job_range triangles);

// Tells a scan from a designed shape. There is a facet for each triangle.
bool facets_look_scanned(const facet *facets, const corner_lists *corners);
