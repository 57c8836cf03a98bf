// Triangulates an outline in n log n time, whatever its shape, but with no care for slivers.
#pragma once

#include "mesh/triangulate/outline.h"

// Gives up on an outline that crosses itself, and on some that only touch. It then leaves
// `triangles` as they were.
cut_result sweep_cut(outline outline, outline_triangle *triangles);
