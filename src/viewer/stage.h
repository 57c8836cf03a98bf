// A model, and how it is to be shown: what the viewer and the pictures in files have in common.
#pragma once

#include "options/settings.h"
#include "viewer/tools/tool.h"

struct stage {
    const tumble_model *model; // The caller's.
    settings *settings;        // The caller's. Only a viewer changes them.
    bool *hidden_parts;        // One for each part; at first, as --hide and --only say.
    void *tool_states[MAX_TOOLS];
};

// False is out of memory, and then there is nothing to close.
bool stage_open(stage *stage, const tumble_model *model, settings *settings);
// Zero is allowed.
void stage_close(stage *stage);

// The state of one of `tools`.
void *stage_tool_state(const stage *stage, const tool *tool);

// What to ask of the renderer, and of picking, for a picture of this height.
tumble_look stage_look(const stage *stage, uint32_t height);

// The same for a front end: a terminal's lines must be wide enough to survive shrinking to cells.
tumble_look stage_look_for(const stage *stage, uint32_t height, const text_metric *metric);

// Puts the renderer's status into words. Gives false.
bool stage_render_failed(tumble_status status, tumble_error *error);

// Whether stage_draw_overlays() wants the frame's depth.
bool stage_needs_depth(const stage *stage);

// The grid, axes, labels and tools that the settings ask for. False is out of memory.
bool stage_draw_overlays(const stage *stage, const pane panes[PANE_COUNT], bool is_quad,
                         overlay *overlay);
