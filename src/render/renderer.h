// What a renderer keeps, and how it draws its `frame` of its `pose`.
#pragma once

#include "render/cap.h"
#include "render/cull.h"
#include "render/kernels.h"
#include "render/lighting/shadows.h"
#include "render/residency.h"

#include <stdatomic.h>

struct tumble_renderer {
    pool *pool;
    tumble_cpu cpu;
    const kernels *kernels;
    tile *tiles; // One for each worker.
    tumble_error error;

    // These grow to suit the largest model, so that a warm frame allocates nothing.
    draw_list list;
    material_table materials;
    uint32_t *tile_lists;
    size_t tile_list_length;

    residency *residency;
    bool streams_textures;

    const pose *pose;
    const pose *drawn; // That, or the patches that stand for it.
    levels levels;
    frame frame;
    frame margin_frame; // The same for depths alone, above and below a band.
    cap cap;
    refinement refinement;
    shadows shadows;
    uint32_t next_step; // Of the refinement in progress, or 0.

    bool (*wants_stop)(void *context);
    void *stop_context;
    bool may_stop; // This picture is a step.
    atomic_bool is_stopped;
};

// Each sets the renderer's error when it returns false. The first uses the textures as they are.
bool renderer_draw_frame(tumble_renderer *renderer);
bool renderer_draw_with_textures(tumble_renderer *renderer);
