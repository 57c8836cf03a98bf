// Removes elements from a mesh.
#pragma once

#include "mesh/mesh.h"

#include <stdbool.h>

typedef bool position_test(const void *context, uint32_t position);

// Keeps, in order, the elements whose position indices all pass `test`, and gives the count of the
// rest. `triangle_tags` is NULL, or has a value for each triangle that stays with it.
uint32_t filter_elements(mesh *mesh, element_kind kind, uint32_t *triangle_tags,
                         position_test *test, const void *context);
