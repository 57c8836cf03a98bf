#include "viewer/tools/toolbox.h"

#include "os/memory.h"

static const tool *const TOOLS[TOOL_COUNT] = {
    [TOOL_PARTS] = &parts_tool,     [TOOL_MEASURE] = &measure_tool, [TOOL_DEFECTS] = &defects_tool,
    [TOOL_SECTION] = &section_tool, [TOOL_COMPARE] = &compare_tool,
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
    TOOLS[tool]->toggle(workspace, toolbox->states[tool]);
}

bool toolbox_paint(toolbox *toolbox, const stage *stage, drawn_model *drawn, tumble_error *error)
{
    *drawn = (drawn_model){.model = stage->model};
    for (tool_id i = 0; i < TOOL_COUNT; i++)
        if (TOOLS[i]->paint && !TOOLS[i]->paint(stage, toolbox->states[i], drawn, error))
            return false;
    return true;
}

bool toolbox_needs_depth(const toolbox *toolbox, const stage *stage)
{
    for (tool_id i = 0; i < TOOL_COUNT; i++)
        if (TOOLS[i]->needs_depth && TOOLS[i]->needs_depth(stage, toolbox->states[i]))
            return true;
    return false;
}

bool toolbox_draw(toolbox *toolbox, const stage *stage, overlay *overlay)
{
    for (tool_id i = 0; i < TOOL_COUNT; i++)
        if (TOOLS[i]->draw && !TOOLS[i]->draw(stage, toolbox->states[i], overlay))
            return false;
    return true;
}

void toolbox_draw_legend(toolbox *toolbox, const stage *stage, overlay *overlay)
{
    for (tool_id i = 0; i < TOOL_COUNT; i++)
        if (TOOLS[i]->draw_legend)
            TOOLS[i]->draw_legend(stage, toolbox->states[i], overlay);
}

void toolbox_draw_panels(toolbox *toolbox, workspace *workspace, overlay *overlay)
{
    for (tool_id i = 0; i < TOOL_COUNT; i++)
        if (TOOLS[i]->draw_panels)
            TOOLS[i]->draw_panels(workspace, toolbox->states[i], overlay);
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
