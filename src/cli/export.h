// Draws frames with no screen, and saves them as --output and its companions ask, or times them.
#pragma once

#include "cli/outputs.h"
#include "stage/picture.h"

// What one thread needs to draw pictures, model after model.
typedef struct offscreen {
    const arguments *arguments;
    const assets *assets;
    uint32_t threads; // 0 is all cores.
    tumble_renderer *renderer;
    picture_maker *maker;
    tumble_image image; // Includes the arrays that --depth, --normals and --ids ask for.

    stage stage;
    uint32_t frame_count; // The frames that the outputs take of the model.
    tumble_camera first_camera;
    tumble_camera camera; // The camera of the frame in `image`.
} offscreen;

// Call offscreen_close() whether or not this succeeds.
bool offscreen_open(offscreen *offscreen, const arguments *arguments, const assets *assets,
                    uint32_t threads, tumble_error *error);
// A zeroed struct may be closed.
void offscreen_close(offscreen *offscreen);

// The model must last until offscreen_remove_model() or offscreen_close(). A warning about the
// model begins with `name`.
bool offscreen_set_model(offscreen *offscreen, const tumble_model *model, const char *name,
                         tumble_error *error);
void offscreen_remove_model(offscreen *offscreen);

// Draws the model and saves its files. `stem` is as for names_format(). Unless `replacements`
// is NULL, a file that would replace another waits in that list.
bool export_frames(offscreen *offscreen, const char *stem, replacements *replacements,
                   tumble_error *error);

// Does --benchmark on the model that `offscreen` has, and prints its JSON.
bool benchmark_run(offscreen *offscreen, tumble_error *error);
