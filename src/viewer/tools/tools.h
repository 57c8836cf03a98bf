// The tools, each of which has a strip at the top of the view while it is open.
#pragma once

#include "viewer/widgets.h"
#include "viewer/workspace.h"

// What a picture in a file can show too, such as a finished ruler, is kept in the stage's settings
// and drawn by stage/annotations.c.
typedef struct tool {
    bool (*is_open)(const workspace *workspace);
    void (*toggle)(workspace *workspace);
    // The other two are called only while the tool is open.
    void (*run_strip)(workspace *workspace, ui *ui);
    // Sees each event before the camera and the table of actions do, Esc included. Returning true
    // takes the event, and asks for a frame.
    bool (*handle)(workspace *workspace, const input_event *event);
} tool;

extern const tool measure_tool, defects_tool, section_tool;

// The tools are offered events in this order.
enum { TOOL_MEASURE, TOOL_DEFECTS, TOOL_SECTION, TOOL_COUNT };
extern const tool *const TOOLS[TOOL_COUNT];

// Without a model no tool is open.
int tools_count_open(const workspace *workspace);
bool tools_handle(workspace *workspace, const input_event *event);

// Comes first in each frame, and adds the ruler that is being placed.
void measure_prepare(workspace *workspace, composition *composition);
