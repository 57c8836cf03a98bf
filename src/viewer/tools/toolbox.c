#include "viewer/tools/toolbox.h"

#include "os/memory.h"

#include <assert.h>

static const tool *const TOOLS[TOOL_COUNT] = {
    [TOOL_PARTS] = &parts_tool,
    [TOOL_MEASURE] = &measure_tool,
    [TOOL_DEFECTS] = &defects_tool,
    [TOOL_SECTION] = &section_tool,
};

bool toolbox_open(toolbox *toolbox)
{
    bool has_memory = true;
    for (tool_id i = 0; i < TOOL_COUNT; i++) {
        toolbox->states[i] = memory_zeroed(1, TOOLS[i]->state_size);
        has_memory &= toolbox->states[i] != NULL;
    }
    if (!has_memory)
        toolbox_close(toolbox);
    return has_memory;
}

void toolbox_close(toolbox *toolbox)
{
    for (tool_id i = 0; i < TOOL_COUNT; i++) {
        if (toolbox->states[i] && TOOLS[i]->release)
            TOOLS[i]->release(toolbox->states[i]);
        free(toolbox->states[i]);
        toolbox->states[i] = NULL;
    }
}

void toolbox_toggle(toolbox *toolbox, workspace *workspace, tool_id tool)
{
    assert(tool < TOOL_COUNT && workspace->stage.model);
    TOOLS[tool]->toggle(workspace, toolbox->states[tool]);
}

bool toolbox_is_on(const toolbox *toolbox, const workspace *workspace, tool_id tool)
{
    assert(tool < TOOL_COUNT && workspace->stage.model);
    return TOOLS[tool]->is_on(workspace, toolbox->states[tool]);
}

void toolbox_prepare(toolbox *toolbox, const workspace *workspace, composition *composition)
{
    for (tool_id i = 0; i < TOOL_COUNT; i++)
        if (TOOLS[i]->prepare)
            TOOLS[i]->prepare(workspace, toolbox->states[i], composition);
}

int toolbox_strip_count(const toolbox *toolbox, const workspace *workspace)
{
    int count = 0;
    for (tool_id i = 0; i < TOOL_COUNT; i++)
        count += TOOLS[i]->run_strip && toolbox_is_on(toolbox, workspace, i);
    return count;
}

void toolbox_run_strips(toolbox *toolbox, workspace *workspace, ui *ui)
{
    for (tool_id i = 0; i < TOOL_COUNT; i++)
        if (TOOLS[i]->run_strip && toolbox_is_on(toolbox, workspace, i))
            TOOLS[i]->run_strip(workspace, toolbox->states[i], ui);
}

void toolbox_run_dock(toolbox *toolbox, workspace *workspace, ui *ui, rectangle room)
{
    for (tool_id i = 0; i < TOOL_COUNT; i++)
        if (TOOLS[i]->run_dock && toolbox_is_on(toolbox, workspace, i))
            TOOLS[i]->run_dock(workspace, toolbox->states[i], ui, room);
}

bool toolbox_handle(toolbox *toolbox, workspace *workspace, const input_event *event)
{
    for (tool_id i = 0; workspace->stage.model && i < TOOL_COUNT; i++) {
        if (TOOLS[i]->handle && TOOLS[i]->handle(workspace, toolbox->states[i], event)) {
            workspace->wants_frame = true;
            return true;
        }
    }
    return false;
}
