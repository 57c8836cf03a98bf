#pragma once

#include "mesh/mesh.h"

// Applies the rows of a 3x4 matrix. Normals stay at right angles to the surface, and under a mirror
// the outside stays the outside.
void transform_mesh(mesh *mesh, const double matrix[12]);
