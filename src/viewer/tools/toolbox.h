// Every tool, with its state for one model.
#pragma once

#include "viewer/tools/tool.h"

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

// Each of these calls the function of that name in every tool that has one.
void toolbox_prepare(toolbox *toolbox, const workspace *workspace, composition *composition);
void toolbox_draw_panels(toolbox *toolbox, workspace *workspace, overlay *overlay);
bool toolbox_handle(toolbox *toolbox, workspace *workspace, const input_event *event);
