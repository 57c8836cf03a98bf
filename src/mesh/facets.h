// Each triangle's face normal and corner weights, from which vertex normals are averaged.
#pragma once

#include "mesh/corners.h"

// All zero when the triangle has no area.
typedef struct facet {
    float normal[3];
    float weights[3]; // The area times the angle at each corner.
} facet;

// Fills in the entries of `facets` for a range of the mesh's triangles.
void facets_measure(facet *facets, const mesh *mesh, job_range triangles);

// Guesses whether the mesh is a scan rather than a designed shape. There is a facet for each
// triangle.
bool facets_look_scanned(const facet *facets, const corner_lists *corners);
