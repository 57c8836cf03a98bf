// A window, and the memory through which pixels reach it.
#pragma once

#include "base/list.h"
#include "window/desktop.h"

typedef struct display {
    SDL_Window *window;
    // Frames are drawn straight into `surface` where that is possible, and else into the texture.
    SDL_Surface *surface;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    uint32_t width, height;        // In pixels.
    int exact_width, exact_height; // The pixels that the user asked for, or 0.
    double pixels_per_point;       // SDL measures the window and the pointer in points.
    double scale;                  // That times the desktop's own scale, for text: 2 on HiDPI.
    double refresh_seconds;        // The time from one refresh to the next.

    LIST_OF(uint64_t) block_hashes; // Of what the screen shows of the surface. Empty if unknown.
    int timed_count;                // The first frames are presented whole, and timed.
    bool is_quick; // One of those frames took less time to present than it would have to compare.
} display;

// Unless `is_size_exact`, the size grows with the display's scale and is kept within the screen.
// Call display_close() whether or not it succeeds.
bool display_open(display *display, const char *title, uint32_t width, uint32_t height,
                  bool is_size_exact, tumble_error *error);
void display_close(display *display);

// Measures the window again, and gives the frames its size.
bool display_fit(display *display, tumble_error *error);

// Gives the memory of a frame, which must be filled completely; or NULL.
uint32_t *display_begin_frame(display *display, size_t *stride, tumble_error *error);
// Presents the frame, or where that is quicker only the blocks that differ from the last.
void display_end_frame(display *display);
// Has the next frame presented whole, as when the window has been uncovered.
void display_forget_frame(display *display);
