// A looping GIF. All its frames share one palette, so that colours do not flicker.
#pragma once

#include <tumble/render.h>

typedef struct animation {
    uint32_t frame_count;
    uint32_t duration;   // Of the whole loop, in hundredths of a second. A frame gets at least two.
    uint32_t background; // 0xAARRGGBB. The palette keeps this colour exactly.
    // `draw` leaves each frame here, with no gaps between rows. An alpha under 128 is transparent.
    const tumble_image *image;
    // A few frames are drawn first as previews, to choose the palette from; then each in turn.
    bool (*draw)(void *context, uint32_t frame, bool is_preview, tumble_error *error);
    void *context;
} animation;

// Saves as output_save() does. In a build without giflib it fails, and says so.
bool gif_save(const animation *animation, const char *path, tumble_error *error);
