// What a tool such as the ruler gives the viewer. Any of its functions may be NULL.
#pragma once

#include "viewer/input.h"
#include "viewer/workspace.h"

// The model that the renderer is given, which may be a painted copy of the stage's.
typedef struct drawn_model {
    const tumble_model *model;
    uint64_t paint_hash; // It tells apart copies that come to have the same address.
} drawn_model;

// What must come out of `C` and reach a file, such as the ruler's ends, lives in the stage's
// settings. The rest is the tool's `state`, which starts as zeros with each model.
typedef struct tool {
    size_t state_size;
    // Frees what the state points to.
    void (*release)(void *state);

    // These four also serve pictures in files, and so have no workspace. The first comes first in
    // each frame, and may replace the model with a copy that has the same parts.
    bool (*paint)(const stage *stage, void *state, drawn_model *drawn, tumble_error *error);
    bool (*needs_depth)(const stage *stage, const void *state);
    // Draws in the overlay's pane. Returns false when memory runs out.
    bool (*draw)(const stage *stage, void *state, overlay *overlay);
    // Draws once for each frame, after the panes.
    void (*draw_legend)(const stage *stage, void *state, overlay *overlay);

    // Opens the tool or closes it.
    void (*toggle)(workspace *workspace, void *state);
    // Draws the lists and hints that only a viewer has, once for each frame.
    void (*draw_panels)(workspace *workspace, void *state, overlay *overlay);
    // Sees each event before the camera and the table of actions do, Esc included. True keeps it
    // from them and from later tools, and asks for a frame.
    bool (*handle)(workspace *workspace, void *state, const input_event *event);
} tool;

extern const tool parts_tool, measure_tool, defects_tool, section_tool, compare_tool;
