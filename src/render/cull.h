// Fills a frame's draw list from a pose, in two rounds of jobs.
#pragma once

#include "render/kernels.h"

// The first round: works out how one instance's floats reach the picture.
void cull_prepare_instance(const frame *frame, const pose *pose, uint32_t number);

// The second: lists what may be seen of one block of the pose's clusters.
void cull_block(const frame *frame, const pose *pose, const kernels *kernels, uint32_t block);
