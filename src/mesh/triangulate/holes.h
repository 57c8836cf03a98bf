// Joins a polygon's holes to its outline, so that it can be cut into triangles like any other.
#pragma once

#include "math/vector.h"

#include <stdint.h>

// `corners` holds `loop_count` loops, end to end: the outline, and then the holes, which may run
// either way. Writes one outline that reaches each hole along a doubled edge, as places among the
// corners. `order` needs room for every corner and two more for each hole. A hole outside the
// outline is left out. The time is the count of corners times the count of holes.
//
// Returns the outline's length, or 0 when out of memory. The first loop must not be empty.
uint32_t holes_bridge(uint32_t *order, const vector *corners, const uint32_t *sizes,
                      uint32_t loop_count);
