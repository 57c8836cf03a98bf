// Decides what the viewer renders, and when. While a pane changes, drafts go straight into the
// front end's pixels. Once a pane rests it is refined in a separate still, so that overlays can
// change without the model being drawn again.
#pragma once

#include "stage/compose.h"
#include "viewer/front_end.h"

typedef struct pane_progress {
    uint64_t request_hash;
    enum { HOLDS_NOTHING, HOLDS_DRAFT, HOLDS_FINISHED } holds; // What the still has of the pane.
    bool has_depth;
    bool wants_refinement;
    bool is_on_show; // The latest frame included the pane.
    uint32_t step;   // The next step of refinement, for tumble_render_step().
} pane_progress;

typedef struct frames {
    tumble_renderer *renderer;
    const front_end *front_end;
    double patience;             // Input ends a step that has taken longer than this many seconds.
    double step_start;           // In seconds, on the real clock.
    const tumble_detail *detail; // For drafts; or NULL.
    tumble_image still;          // The model without annotations.
    pane_progress panes[PANE_COUNT];
    double now, last_change; // In seconds, on the viewer's clock.
    bool may_refine, has_just_refined;
    bool awaits_textures;      // Some pane was drawn while a texture was still being decoded.
    double texture_poll;       // When to look for those textures again, on the viewer's clock.
    const tumble_model *model; // The model of the last draft. It is only compared.
    bool is_timed;             // The statistics are showing `draft_seconds`.
    uint64_t draft_count;
    double draft_seconds; // The last draft took this long.
} frames;

// The frames must be zero, and must not move afterwards.
void frames_start(frames *frames, tumble_renderer *renderer, const front_end *front_end);
// Frees the still, and leaves the renderer.
void frames_free(frames *frames);

// Starts a frame, and with `needs_depth` gives it a depth buffer. Returns false when memory runs
// out.
bool frames_begin(frames *frames, tumble_image *frame, bool needs_depth, double now,
                  bool is_moving);
// A pane_renderer whose context is the frames.
bool frames_render_pane(void *context, int pane, const render_request *request,
                        const tumble_image *frame, tumble_error *error);

// Returns true when textures have come in the background, and the panes must be drawn again.
bool frames_poll_textures(frames *frames, double now);
// Gives the time at which to call that again, or infinity.
double frames_next_poll(const frames *frames);

// Gives the time at which the next step of refinement is due, or infinity.
double frames_next_time(const frames *frames);
