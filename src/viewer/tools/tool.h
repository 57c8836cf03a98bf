// What a tool such as the ruler gives the viewer. Any of its functions may be NULL.
#pragma once

#include "stage/compose.h"
#include "viewer/input.h"
#include "viewer/workspace.h"

// What must come out of `C` and reach a file, such as the ruler's ends, lives in the stage's
// settings. The rest is the tool's `state`, which starts as zeros with each model.
typedef struct tool {
    size_t state_size;
    // Frees what the state points to.
    void (*release)(void *state);

    // Comes first in each frame, and may change how that frame is composed.
    void (*prepare)(const workspace *workspace, void *state, composition *composition);
    // Opens the tool or closes it.
    void (*toggle)(workspace *workspace, void *state);
    // Draws the lists and hints that only a viewer has, once for each frame.
    void (*draw_panels)(workspace *workspace, void *state, overlay *overlay);
    // Sees each event before the camera and the table of actions do, Esc included. True keeps it
    // from them and from later tools, and asks for a frame.
    bool (*handle)(workspace *workspace, void *state, const input_event *event);
} tool;

extern const tool parts_tool, measure_tool, defects_tool, section_tool;
