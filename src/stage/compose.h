// Puts a frame together: the model in each pane, its annotations over that, and last the legends.
// The viewer and the pictures in files differ only in how they get the model's pixels.
#pragma once

#include "overlay/font.h"
#include "stage/stage.h"

typedef enum background_rule {
    BACKGROUND_AS_SET,
    BACKGROUND_OPAQUE, // Nothing can show through the frame.
    BACKGROUND_CLEAR,  // The front end puts the background behind the frame itself.
} background_rule;

// All that the renderer is told about one pane.
typedef struct render_request {
    const tumble_model *model;
    uint64_t revision; // The stage's revision.
    pane pane;
    tumble_look look;
} render_request;

// Two requests with the same hash give the same pixels.
uint64_t render_request_hash(const render_request *request);

// Fills the pane's share of `frame`, with depth if the frame has any.
typedef bool pane_renderer(void *context, int pane, const render_request *request,
                           const tumble_image *frame, tumble_error *error);

typedef struct composition {
    const stage *stage;
    const pane *panes; // PANE_COUNT of them. A single view uses only the main pane.
    ruler ruler;       // The ruler to draw: the settings', or one that the user is placing.
    bool needs_depth;  // The frame must have a depth buffer, for the lines drawn over the model.
    background_rule background;
    pool *workers; // The threads that draw the grid.
    pane_renderer *render_pane;
    void *context; // For `render_pane`.
} composition;

// Gives what the stage's settings ask for.
composition composition_of(const stage *stage, const pane panes[PANE_COUNT],
                           tumble_renderer *renderer, pane_renderer *render_pane, void *context);

// Draws into the frame that `overlay` has begun on, and leaves the text there as items.
bool compose_frame(const composition *composition, overlay *overlay, tumble_error *error);

// Gives the background that a front end with this rule needs in its frame.
uint32_t compose_background(uint32_t color, background_rule rule);

// Passes TUMBLE_OK, and turns any other status into the renderer's own error.
bool compose_check_render(const tumble_renderer *renderer, tumble_status status,
                          tumble_error *error);

// Finished pictures for files: no time, no panels and no display.

// A renderer, fonts and working memory, for one thread at a time.
typedef struct picture_maker {
    tumble_renderer *renderer;
    // Unless this is NULL, text has this metric and is left as items in the overlay, for a terminal
    // to print.
    const text_metric *metric;
    font *font;
    overlay overlay;
    LIST_OF(float) depth; // Room that the annotations use when the caller wants no depth.
} picture_maker;

// Call picture_maker_free() whether or not this succeeds. A zeroed maker may be freed too.
bool picture_maker_create(picture_maker *maker, const tumble_renderer_options *options,
                          tumble_error *error);
void picture_maker_free(picture_maker *maker);

// Writes every pixel of `image`, and its depth if it has any: the model and the overlays that the
// settings ask for, with whatever analyses the stage has. In the quad view `camera` is the
// perspective pane's.
bool picture_draw(picture_maker *maker, const stage *stage, const tumble_camera *camera,
                  const tumble_image *image, tumble_error *error);

// Does the same through panes that are already laid out and aimed.
bool picture_draw_panes(picture_maker *maker, const stage *stage, const pane panes[PANE_COUNT],
                        const tumble_image *image, tumble_error *error);
