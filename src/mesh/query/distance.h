// How far points are from a mesh's surface.
#pragma once

#include "mesh/query/box_tree.h"

// Sets distances[i] for each position i in the tree `points`. A distance is positive in front of
// the nearest triangle, and negative behind it. The threads do not change the result.
void distances_measure(double *distances, const box_tree *points, const box_tree *triangles,
                       pool *pool);
