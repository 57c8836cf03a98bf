#include "viewer/tool.h"

// In the order in which they are offered events.
const tool *const tools[MAX_TOOLS + 1] = {
    NULL,
};
