// What a tool such as the ruler gives the viewer. Any of its functions may be NULL.
#pragma once

#include "overlay/overlay.h"
#include "viewer/input.h"

typedef struct stage stage;
typedef struct viewer viewer;

// What must come out of `C` and reach a file, such as the ruler's ends, lives in the stage's
// settings. The rest is the tool's `state`, which starts as zeros with each model.
typedef struct tool {
    size_t state_size;
    // Frees what the state points to.
    void (*release)(void *state);

    // These three also serve pictures in files, and so have no viewer.
    bool (*needs_depth)(const stage *stage, const void *state);
    // Once for each pane. False is out of memory.
    bool (*draw)(const stage *stage, void *state, overlay *overlay);
    // Once for each frame, after the panes: a legend.
    void (*draw_legend)(const stage *stage, void *state, overlay *overlay);

    // Once for each frame of a viewer: lists and hints.
    void (*draw_panels)(viewer *viewer, void *state, overlay *overlay);
    // Sees each event before the camera and the table of actions do, Esc included. True keeps it
    // from them and from later tools, and asks for a frame.
    bool (*handle)(viewer *viewer, void *state, const input_event *event);
} tool;

enum { MAX_TOOLS = 8 };

// Every tool, in tools.c, up to the first NULL.
extern const tool *const tools[MAX_TOOLS + 1];
