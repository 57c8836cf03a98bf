// What a triangle adds to the normal at each of its corners. It is worked out where it is needed,
// since a table of them would be the largest array of a load.
#pragma once

#include "math/vector.h"
#include "mesh/corners.h"

// All zero when the triangle has no area.
typedef struct facet {
    float normal[3];
    float weight; // The area times the angle at the corner.
} facet;

static inline facet facet_at(const mesh *mesh, uint32_t corner)
{
    static const uint8_t around[5] = {0, 1, 2, 0, 1};
    const uint32_t place = corner % 3;
    const uint32_t *corners = mesh->elements[TRIANGLES].positions + (corner - place);
    const vector tip = vector_from(mesh->positions[corners[place]]);
    const vector out =
        vector_subtract(vector_from(mesh->positions[corners[around[place + 1]]]), tip);
    const vector in =
        vector_subtract(tip, vector_from(mesh->positions[corners[around[place + 2]]]));
    const vector cross = vector_cross(in, out);
    const double area = vector_length(cross), dot = vector_dot(in, out);
    facet facet = {0};
    if (!(area > 0 && area < INFINITY))
        return facet;
    vector_store_floats(facet.normal, vector_scale(cross, 1 / area));
    // Close to the angle in right angles, and exact for two that make up a right angle.
    facet.weight = (float)(area * (1 + dot / (fabs(dot) + area)));
    return facet;
}

// Guesses whether the mesh is a scan rather than a designed shape.
bool facets_look_scanned(const corner_lists *corners);
