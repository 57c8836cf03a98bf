// The lines of TUMBLE_OUTLINE, which are inked over a finished picture.
#pragma once

#include "base/list.h"
#include "render/frame.h"

// A zeroed pass has no memory yet.
typedef struct outline_pass {
    // What hides the lines, laid out as the image is. A still keeps them from its first step.
    LIST_OF(float) distances;
    LIST_OF(_Atomic uint8_t) inks;
} outline_pass;

// Inks the image's pixels, against the pass's distances. Returns false when out of memory.
bool outline_draw(outline_pass *pass, pool *pool, const frame *frame, const tumble_image *image);

void outline_pass_free(outline_pass *pass);
