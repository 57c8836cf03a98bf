// Finished pictures for files: no time, no panels and no display.
#pragma once

#include "overlay/font.h"
#include "stage/stage.h"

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
