// Runs passes. A pass draws one frame into one target, on all of the renderer's threads. A pass
// that fails returns false. It has then set the pipeline's error, unless memory ran out.
#pragma once

#include "render/behind.h"
#include "render/cap.h"
#include "render/cull.h"
#include "render/residency.h"
#include "render/schedule.h"

#include <stdatomic.h>

// The threads and the working memory that one pass after another uses.
typedef struct pipeline {
    pool *pool;
    const kernels *kernels;
    tile *tiles; // Each worker has its own.
    residency *residency;
    bool streams_textures;
    tumble_error error;

    // When not NULL, the calling thread asks this between its jobs, and true cancels the pass.
    // `tile_share` is how far the pass has come, from 0 to 1.
    bool (*wants_stop)(void *context, double tile_share);
    void *stop_context;
    atomic_bool is_stopped;

    // Owns the arrays of all that follows, and of the renderer's other passes. They grow to suit
    // the
    // largest frame so far, so a warm frame allocates nothing.
    arena memory;
    draw_list list;
    material_table materials;
    selection selection;
    cap cap;
    behind behind;
    schedule schedules[2]; // For passes without colours, such as shadows, and with them.
} pipeline;

// Fills a zeroed pipeline. Returns false when out of memory, and pipeline_free() is then still due.
bool pipeline_create(pipeline *pipeline, const kernels *kernels, uint32_t thread_count);
void pipeline_free(pipeline *pipeline);

// Forgets any failure of an earlier picture.
void pipeline_clear_error(pipeline *pipeline);

// Draws the frame, having chosen and decoded the mip levels that its pixels need.
bool pipeline_draw(pipeline *pipeline, const frame *frame, const target *target);

// Draws a frame that is all but the same as the previous frame, with that frame's mip levels.
bool pipeline_draw_again(pipeline *pipeline, const frame *frame, const target *target);

// Copies the frame with its draw list and the previous frame's mip levels, for a caller that draws
// in the pipeline's tiles itself. The copy serves until the next pass. This cannot be cancelled.
bool pipeline_cull(pipeline *pipeline, const frame *given, frame *culled);

// Runs a kernel that needs no draw list over the target's tiles. It cannot be cancelled.
void pipeline_run(pipeline *pipeline, tile_kernel *kernel, const frame *frame,
                  const target *target);
