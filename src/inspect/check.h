#pragma once

#include "mesh/check/topology.h"

#include <tumble/model.h>

// A model's defects, and where they are.
typedef struct inspection {
    mesh mesh; // Every instance, in the scene's coordinates. The defects refer to this.
    topology topology;
} inspection;

// 0 threads is all cores. False is out of memory, and then there is nothing to free.
bool inspection_run(inspection *inspection, const tumble_model *model, uint32_t threads);

void inspection_free(inspection *inspection);
