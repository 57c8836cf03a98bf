// Runs of frames, which are encoded on every core while the next are drawn.
#pragma once

#include "write/output.h"

#include <tumble/render.h>

typedef struct animation {
    uint32_t frame_count;
    double seconds;            // The length of the whole loop.
    uint32_t background;       // 0xAARRGGBB. A GIF's palette keeps this colour exactly.
    const tumble_image *image; // `draw` leaves each frame here, with no gaps between rows.
    // For a GIF, a few frames are drawn first as previews, to choose the palette from. Then each
    // frame is drawn in turn, on any thread.
    bool (*draw)(void *context, uint32_t frame, bool is_preview, tumble_error *error);
    void *context;
    uint32_t threads; // 0 is all cores.
} animation;

typedef struct frame_writer {
    // Called for several frames at once.
    bool (*encode)(void *context, const tumble_image *image, uint32_t frame, output *encoded,
                   tumble_error *error);
    // Called in the frames' order, and never while a frame is drawn. `encoded` has its bytes.
    bool (*deliver)(void *context, uint32_t frame, output *encoded, tumble_error *error);
    void *context;
    output *joined; // In place of `deliver`: the one output that each frame's bytes are added to.
} frame_writer;

// Draws, encodes and delivers each frame, and stops at the first failure.
bool animation_write(const animation *animation, const frame_writer *writer, tumble_error *error);

// Each of these writes into an output that has begun. When its library or program is absent, it
// fails and says so.

// All the frames share one palette, so that colours do not flicker. An alpha under 128 is
// transparent.
bool encode_gif(const animation *animation, output *output, tumble_error *error);
// Runs the `ffmpeg` on the PATH. Alpha is ignored, and an odd width or height grows by a pixel.
bool encode_mp4(const animation *animation, output *output, tumble_error *error);
