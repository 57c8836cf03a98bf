// Finds equal positions. Minus zero equals zero, and the threads do not change the result.
#pragma once

#include "os/pool.h"

// Gives, for each position, the index of the first one equal to it. Positions are x, y and z, and
// start `stride` numbers apart. Returns NULL when out of memory, and free() releases the array.
uint32_t *weld_floats(const float *positions, size_t stride, uint32_t count, pool *pool);
uint32_t *weld_doubles(const double *positions, size_t stride, uint32_t count, pool *pool);

// Rewrites such an array to number the distinct positions from 0, in the order in which they first
// appear, and gives their count.
uint32_t weld_renumber(uint32_t *firsts, uint32_t count);
