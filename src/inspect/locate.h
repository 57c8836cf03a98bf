// Where things are in a model, in the scene's coordinates.
#pragma once

#include "math/vector.h"
#include "model/model.h"

// The boxes around each part, of which one without elements has its minimum above its maximum.
// NULL is out of memory, and free() releases the array.
tumble_bounds *locate_parts(const tumble_model *model);

// The position in the file that was rounded to this vertex of the clusters; or else `rounded`.
vector locate_in_source(const tumble_model *model, vector rounded);
