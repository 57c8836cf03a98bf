#include "viewer/tools/tools.h"

const tool *const TOOLS[TOOL_COUNT] = {
    [TOOL_MEASURE] = &measure_tool,
    [TOOL_DEFECTS] = &defects_tool,
    [TOOL_SECTION] = &section_tool,
};

int tools_count_open(const workspace *workspace)
{
    int count = 0;
    for (int i = 0; workspace->stage.model && i < TOOL_COUNT; i++)
        count += TOOLS[i]->is_open(workspace);
    return count;
}

bool tools_handle(workspace *workspace, const input_event *event)
{
    for (int i = 0; workspace->stage.model && i < TOOL_COUNT; i++) {
        if (TOOLS[i]->is_open(workspace) && TOOLS[i]->handle(workspace, event)) {
            workspace->wants_frame = true;
            return true;
        }
    }
    return false;
}
