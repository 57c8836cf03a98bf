// Turns the mouse's presses and moves into clicks and drags, for the tools and the camera.
#pragma once

#include "viewer/tools/toolbox.h"

// Zero it, and then set the first two fields.
typedef struct pointer {
    workspace *workspace;
    toolbox *toolbox;
    double x, y;
    input_button button; // This is the first of those that are down.
    input_event press, last_click;
} pointer;

void pointer_handle(pointer *pointer, const input_event *event);
// Ends any drag, as when the window loses the focus.
void pointer_let_go(pointer *pointer);
