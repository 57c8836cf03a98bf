#pragma once

#include "model/scene.h"

#include <tumble/common.h>

// Makes one scene of several, in their order. The caller still frees them all, `merged` too.
bool merge_scenes(scene *merged, scene *scenes, size_t count, tumble_error *error);
