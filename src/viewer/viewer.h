// The interactive viewer, without a screen. A front end loops:
//
//     viewer_handle() for every event that is waiting
//     viewer_advance(now)
//     if viewer_needs_frame(): viewer_draw(), and show the frame
//     wait for an event, at most viewer_idle_time() seconds
//
// until viewer_has_ended().
#pragma once

#include "options/arguments.h"
#include "overlay/overlay.h"
#include "viewer/front_end.h"
#include "viewer/input.h"

typedef struct viewer viewer;

// Borrows `arguments`, which must outlive the viewer, and starts to load their files in the
// background. With none it loads the sample of `assets`, and spins it.
viewer *viewer_create(const arguments *arguments, const assets *assets, const front_end *front_end,
                      tumble_error *error);
// Cancels any load, and does not wait for a check or a comparison: the assets' reference must last
// as long as the process. NULL is allowed.
void viewer_destroy(viewer *viewer);

// Sets the frame's size in square pixels, and asks for a frame. Call this before any function
// below.
void viewer_resize(viewer *viewer, uint32_t width, uint32_t height, const text_metric *metric);

void viewer_handle(viewer *viewer, const input_event *event);
// Tells whether the gallery is on show, in place of the model.
bool viewer_is_browsing(const viewer *viewer);
// Tells whether a list or a field is waiting for typed text.
bool viewer_wants_text(const viewer *viewer);

// Loads these files in place of the model on show, which stays if the load fails. An .hdr or an
// .exr among them becomes the light.
void viewer_open(viewer *viewer, const char *const *paths, size_t path_count);

// Moves on to `now`, in seconds on any steady clock: flight, spin, eased moves, loads and reloads.
void viewer_advance(viewer *viewer, double now);

bool viewer_needs_frame(const viewer *viewer);

// Gives how long the front end may sleep when no event comes, which is 0 while anything moves or
// refines.
double viewer_idle_time(const viewer *viewer);

// Writes every pixel of a frame of viewer_resize()'s size, with `stride` pixels a row. Gives the
// text that goes over it, which lasts until the next call.
const overlay *viewer_draw(viewer *viewer, uint32_t *pixels, size_t stride);

// Tells whether the last frame was a step of refinement with more to come. A slow link may drop
// such a frame.
bool viewer_is_refining(const viewer *viewer);

// Tells whether the user quit, or the first load failed.
bool viewer_has_ended(const viewer *viewer);
// Gives the unreported error that ended the viewer, or NULL when the user quit.
const tumble_error *viewer_failure(const viewer *viewer);

// Gives the name of the file on show, as printable UTF-8.
const char *viewer_title(const viewer *viewer);

void viewer_request_frame(viewer *viewer);
// Shows a line for a few seconds.
void viewer_announce(viewer *viewer, const char *message);
