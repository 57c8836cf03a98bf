// Finds the corners that are one vertex but for rounding.
#pragma once

#include "mesh/mesh.h"
#include "os/pool.h"

// Gives, for each position that a triangle uses, the lowest such position that it reaches by steps
// of at most `tolerance`. The threads do not change the result. NULL is out of memory, and free()
// releases the array.
uint32_t *weld_near(const mesh *mesh, double tolerance, pool *pool);
