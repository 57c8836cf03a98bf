// Chooses the point that a geometry's floats are measured from.
#pragma once

#include "math/vector.h"
#include "mesh/mesh.h"

// The mesh has elements. `widest_spread` gets the greatest distance between the quartiles of its
// vertices along an axis.
vector origin_choose(const mesh *mesh, double *widest_spread);
