// Fills a frame's draw list from a pose, in two rounds of jobs.
#pragma once

#include "model/detail/detail.h"
#include "render/frame.h"
#include "render/kernels.h"

// The first round: works out how one instance's floats reach the picture.
void cull_prepare_instance(const frame *frame, const pose *pose, uint32_t number);

// The second: lists what may be seen of one block of the pose's clusters.
void cull_block(const frame *frame, const pose *pose, const kernels *kernels, uint32_t block);

// Chooses what a frame draws of its pose: the instances that may be in view, and of each the
// patches that the frame's pixels can tell from the model itself. A patch is drawn as an instance
// of its own, so nothing after this knows of levels of detail.

// Zero is ready. It keeps its memory from frame to frame.
typedef struct levels {
    pose pose;
    LIST_OF(placement) placements;
    LIST_OF(bool) is_in_view; // For each of the whole pose's placements.
} levels;

// Gives the pose to draw, which may be the frame's own and may be empty. Only its placements and
// their counts are its own. NULL is out of memory.
const pose *levels_choose(levels *levels, const frame *frame);

void levels_free(levels *levels);
