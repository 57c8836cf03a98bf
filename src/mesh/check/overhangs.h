// The faces that a printer would have to support.
#pragma once

#include "mesh/check/shells.h"

// Sets `overhangs[i]` for each triangle that leans out more than `max_degrees` from upright and is
// not on the lowest plane, and gives their area. `up` has unit length.
double overhangs_find(bool *overhangs, const mesh *mesh, const shells *shells, vector up,
                      double max_degrees);
