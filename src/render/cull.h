// Fills a frame's draw list from a pose, in two rounds of jobs.
#pragma once

#include "model/detail/detail.h"
#include "render/frame.h"
#include "render/kernels.h"

// The first round: works out how one instance's floats reach the picture.
void cull_prepare_instance(const frame *frame, const pose *pose, uint32_t number);

// The second: lists what may be seen of one block of the pose's clusters.
void cull_block(const frame *frame, const pose *pose, const kernels *kernels, uint32_t block);

// Chooses the patches that a frame's pixels can tell from the model itself. Each is drawn as an
// instance of its own, so nothing after this knows of levels of detail.

// Zero is ready. It keeps its memory from frame to frame.
typedef struct levels {
    pose pose;
    LIST_OF(placement) placements;
} levels;

// Gives the pose to draw: `whole` itself, unless the look has levels for it. NULL is out of memory.
const pose *levels_choose(levels *levels, const frame *frame, const pose *whole);

void levels_free(levels *levels);
