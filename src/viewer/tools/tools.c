#include "viewer/tools/tools.h"

// In the order in which they are offered events.
const tool *const tools[MAX_TOOLS + 1] = {
    &parts_tool, &measure_tool, &defects_tool, &section_tool, NULL,
};
