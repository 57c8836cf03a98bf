// Fills a frame's draw list from a pose, in two rounds of jobs.
#pragma once

#include "model/detail.h"
#include "render/kernels.h"

// What a frame selects from its pose: the instances that may be in view, and of each instance the
// patches of detail that the frame's pixels can tell from the model itself. A patch is placed as an
// instance of its own, so nothing later knows of levels of detail. A zeroed selection is ready.
typedef struct selection {
    pose pose;
    LIST_OF(placement) placements;
    LIST_OF(bool) is_in_view; // For each of the whole pose's placements.
} selection;

// Returns the pose to draw, which may be the frame's own pose, or NULL when out of memory.
const pose *selection_fill(selection *selection, const frame *frame);

void selection_free(selection *selection);

// Makes room for this many instances and clusters. Returns false when out of memory.
bool draw_list_reserve(draw_list *list, size_t instance_count, size_t cluster_count);

void draw_list_free(draw_list *list);

// The first round: fills in the draw list's instance for the pose's placement `number`.
void cull_prepare_instance(const frame *frame, const pose *pose, uint32_t number);

// The second round: lists the clusters that may show, out of one block of the pose's clusters.
void cull_block(const frame *frame, const pose *pose, const kernels *kernels, uint32_t block);
