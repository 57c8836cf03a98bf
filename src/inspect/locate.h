// Where things are in a model, in the scene's coordinates.
#pragma once

#include "model/section.h"

// The boxes around each part, of which one without elements has its minimum above its maximum.
// NULL is out of memory, and free() releases the array.
tumble_bounds *locate_parts(const tumble_model *model);

// The plane at which a look's section cuts the model.
section_plane locate_section(const tumble_model *model, const double coefficients[4]);
