// A transform as a translation, a rotation and a scale (TRS), which can each be interpolated.
#pragma once

#include "math/affine.h"

// Where each starts among ten numbers. The rotation is a quaternion (x, y, z, w) of any length.
enum { TRS_TRANSLATION = 0, TRS_ROTATION = 3, TRS_SCALE = 7, TRS_SIZE = 10 };

// Scales, then rotates, then translates.
affine trs_to_affine(const double trs[TRS_SIZE]);

// The reverse, which loses any shear.
void trs_from_affine(double trs[TRS_SIZE], const affine *map);
