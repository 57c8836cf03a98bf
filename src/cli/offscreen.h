// What one thread needs to draw pictures, model after model.
#pragma once

#include "options/arguments.h"
#include "stage/picture.h"

typedef struct offscreen {
    const arguments *arguments;
    const assets *assets;
    uint32_t threads; // 0 is all cores.
    tumble_renderer *renderer;
    picture_maker *maker;
    tumble_image image; // It has the arrays that --depth, --normals and --ids ask for.

    stage stage;
    uint32_t frame_count; // The outputs have this many frames of the model.
    tumble_camera first_camera;
    tumble_camera camera; // The frame in `image` was drawn with this.
} offscreen;

// Call offscreen_close() whether or not this succeeds.
bool offscreen_open(offscreen *offscreen, const arguments *arguments, const assets *assets,
                    uint32_t threads, tumble_error *error);
// A zeroed struct may be closed.
void offscreen_close(offscreen *offscreen);

// The model must last until offscreen_remove_model() or offscreen_close(). A warning about it
// begins with `name`.
bool offscreen_set_model(offscreen *offscreen, const tumble_model *model, const char *name,
                         tumble_error *error);
void offscreen_remove_model(offscreen *offscreen);

// Draws one of --cameras' frames. Otherwise it is one of `count` that are evenly spaced round the
// model, and through its clip unless --time holds that. With --fps only the clip moves.
bool offscreen_draw(offscreen *offscreen, uint32_t frame, uint32_t count, tumble_error *error);
