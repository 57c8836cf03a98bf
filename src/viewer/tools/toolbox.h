// The tools, such as the ruler, and their state for one model.
#pragma once

#include "stage/compose.h"
#include "viewer/widgets.h"
#include "viewer/workspace.h"

// A tool's functions, most of which may be NULL. What a picture in a file can show too, such as a
// finished ruler, is kept in the stage's settings and drawn by stage/annotations.c. The rest is in
// the tool's `state`, which starts as zeros with each model.
typedef struct tool {
    size_t state_size;
    // Frees what the state points to.
    void (*release)(void *state);

    // Comes first in each frame, and may change how that frame is composed.
    void (*prepare)(const workspace *workspace, void *state, composition *composition);
    // Opens the tool or closes it. This function is never NULL.
    void (*toggle)(workspace *workspace, void *state);
    // Tells whether the tool is open. This function is never NULL.
    bool (*is_on)(const workspace *workspace, const void *state);
    // Runs the widgets of a tool that is open: either one strip, or the room in the dock.
    void (*run_strip)(workspace *workspace, void *state, ui *ui);
    void (*run_dock)(workspace *workspace, void *state, ui *ui, rectangle room);
    // Sees each event before the camera and the table of actions do, Esc included. Returning true
    // takes the event, and asks for a frame.
    bool (*handle)(workspace *workspace, void *state, const input_event *event);
} tool;

extern const tool parts_tool, measure_tool, defects_tool, section_tool;

// The tools are offered events in this order.
typedef enum tool_id { TOOL_PARTS, TOOL_MEASURE, TOOL_DEFECTS, TOOL_SECTION, TOOL_COUNT } tool_id;

typedef struct toolbox {
    void *states[TOOL_COUNT];
} toolbox;

// Returns false when memory runs out, and then there is nothing to close.
bool toolbox_open(toolbox *toolbox);
// A zeroed toolbox may be closed.
void toolbox_close(toolbox *toolbox);

void toolbox_toggle(toolbox *toolbox, workspace *workspace, tool_id tool);
bool toolbox_is_on(const toolbox *toolbox, const workspace *workspace, tool_id tool);
// Counts the open tools that have a strip.
int toolbox_strip_count(const toolbox *toolbox, const workspace *workspace);

// Each of these calls the function of that name in every tool that has one.
void toolbox_prepare(toolbox *toolbox, const workspace *workspace, composition *composition);
void toolbox_run_strips(toolbox *toolbox, workspace *workspace, ui *ui);
void toolbox_run_dock(toolbox *toolbox, workspace *workspace, ui *ui, rectangle room);
bool toolbox_handle(toolbox *toolbox, workspace *workspace, const input_event *event);
