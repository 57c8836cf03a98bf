// Finished pictures for files: no time, no panels and no display.
#pragma once

#include "overlay/overlay.h"
#include "stage/stage.h"

// Fonts and working memory. A maker serves one thread at a time.
typedef struct picture_maker picture_maker;

// `renderer` stays the caller's. Returns NULL when memory runs out.
picture_maker *picture_maker_create(tumble_renderer *renderer);
// Passing NULL does nothing.
void picture_maker_destroy(picture_maker *maker);

// Writes every pixel of `image`, and its depth if it has any: the model and the overlays that the
// settings ask for, with whatever analyses the stage has. In the quad view `camera` is the
// perspective pane's.
bool picture_draw(picture_maker *maker, const stage *stage, const tumble_camera *camera,
                  const tumble_image *image, tumble_error *error);

// Does the same through panes that are already laid out and aimed.
bool picture_draw_panes(picture_maker *maker, const stage *stage, const pane panes[PANE_COUNT],
                        const tumble_image *image, tumble_error *error);

// Does the same as picture_draw(), but leaves the text as items in `overlay`, for a terminal to
// print.
bool picture_draw_with_items(picture_maker *maker, const stage *stage, const tumble_camera *camera,
                             const tumble_image *image, const text_metric *metric, overlay *overlay,
                             tumble_error *error);
