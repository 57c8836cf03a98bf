// How far apart the points of a cloud are.
#pragma once

#include "model/geometry.h"

// The side of the square of surface that a point usually has to itself, or 0 if there are no
// points.
double point_spacing(const geometry *geometry);
