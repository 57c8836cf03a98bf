// For formats that colour faces or corners. A mesh's colours belong to its positions.
#pragma once

#include "mesh/mesh.h"

#include <stdbool.h>

// `colors` has, for each kind of element that the mesh has, a colour or 0 for each corner. A
// position whose corners differ is repeated. The mesh must have no colours or normals yet. Returns
// false when out of memory.
bool corner_colors_apply(mesh *mesh, uint32_t *const colors[ELEMENT_KIND_COUNT]);
