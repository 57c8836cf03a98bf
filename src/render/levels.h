// Chooses the patches that a frame's pixels can tell from the model itself. Each is drawn as an
// instance of its own, so nothing after this knows of levels of detail.
#pragma once

#include "model/detail/detail.h"
#include "render/frame.h"

// Zero is ready. It keeps its memory from frame to frame.
typedef struct levels {
    pose pose;
    LIST_OF(placement) placements;
} levels;

// Gives the pose to draw: `whole` itself, unless the look has levels for it. NULL is out of memory.
const pose *levels_choose(levels *levels, const frame *frame, const pose *whole);

void levels_free(levels *levels);
