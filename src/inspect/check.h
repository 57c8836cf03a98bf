#pragma once

#include "mesh/topology.h"
#include "model/model.h"

// The defects of `model->source`, and where they are. 0 threads is all cores. False is out of
// memory.
bool check_model(topology *result, const tumble_model *model, uint32_t threads);
