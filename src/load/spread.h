// Lays out the files of one scene on the ground, for models that would hide each other.
#pragma once

#include "model/model.h"

// Moves each file's roots, and poses the model again. Returns false when out of memory.
bool spread_files(tumble_model *model, pool *pool);
