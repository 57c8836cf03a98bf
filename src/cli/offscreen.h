// What one thread needs to draw pictures, model after model.
#pragma once

#include "viewer/picture.h"

typedef struct easel {
    settings *settings;
    tumble_renderer *renderer;
    picture_maker *maker;
    tumble_image image; // It has depth when --depth asks for that.

    stage stage;
    tumble_camera first_camera;
    tumble_camera camera; // Of the frame in `image`.
} easel;

// Call easel_close() whether or not this succeeds.
bool easel_open(easel *easel, settings *settings, tumble_error *error);
// Zero is allowed.
void easel_close(easel *easel);

// The model must last until easel_remove_model() or easel_close().
bool easel_set_model(easel *easel, const tumble_model *model, tumble_error *error);
void easel_remove_model(easel *easel);

// Draws one of `count` frames that are evenly spaced round the model.
bool easel_draw(easel *easel, uint32_t frame, uint32_t count, tumble_error *error);
