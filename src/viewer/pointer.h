// Turns the mouse's presses and moves into clicks and drags, for the tools and the camera.
#pragma once

#include "viewer/tools/parts.h"

// Start from zeros, and set `workspace` and `parts`.
typedef struct pointer {
    workspace *workspace;
    parts *parts;
    double x, y;         // In pixels from the frame's top left corner.
    input_button button; // The first button that went down and is still down.
    input_event press, last_click;
    bool awaits_floor; // The next click chooses where to stand.
} pointer;

#define WALKING_HINT "Walking: drag to look. Click a floor, scroll or W A S D to go"

void pointer_handle(pointer *pointer, const input_event *event);
// Ends any drag, as when the window loses the focus.
void pointer_let_go(pointer *pointer);
