// The lines of TUMBLE_OUTLINE, which are inked over a finished picture.
#pragma once

#include "render/pipeline.h"

// A zeroed pass has no memory yet.
typedef struct outline_pass {
    // What hides the lines, laid out as the image is. A still keeps them from its first step.
    ARENA_LIST(float) distances;
    ARENA_LIST(_Atomic uint8_t) inks;
} outline_pass;

// Inks the image's pixels, against the pass's distances. Returns false when out of memory.
bool outline_draw(outline_pass *pass, pipeline *pipeline, const frame *frame,
                  const tumble_image *image);
