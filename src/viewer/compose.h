// Puts a frame together: in each pane the model, and over it the grid, the tools and the labels.
// The viewer and the pictures in files differ only in how they get the model's pixels.
#pragma once

#include "viewer/tools/toolbox.h"

// All that the renderer is told about one pane.
typedef struct render_request {
    drawn_model drawn;
    uint64_t revision; // This is the stage's.
    pane pane;
    tumble_look look;
} render_request;

// Two requests with the same hash give the same pixels. It covers every byte of the request and
// what its look points to, so a new field needs no thought here.
uint64_t render_request_hash(const render_request *request);

// Fills the pane's share of `frame`, with depth if the frame has any.
typedef bool pane_renderer(void *context, int pane, const render_request *request,
                           const tumble_image *frame, tumble_error *error);

typedef struct composition {
    const stage *stage;
    toolbox *toolbox;
    const pane *panes; // There are PANE_COUNT, though a single view uses only the main one.
    background_rule background;
    pane_renderer *render_pane;
    void *context;
    pool *workers; // They share out the grid.
} composition;

// Tells whether the overlays want the frame to have depth.
bool compose_needs_depth(const stage *stage, const toolbox *toolbox);

// Draws into the frame that `overlay` has begun on, and leaves the text there as items.
bool compose_frame(const composition *composition, overlay *overlay, tumble_error *error);

// Gives the background that a front end with this rule needs in its frame.
uint32_t compose_background(uint32_t color, background_rule rule);

// Passes TUMBLE_OK, and turns any other status into the renderer's own error.
bool compose_check_render(const tumble_renderer *renderer, tumble_status status,
                          tumble_error *error);
