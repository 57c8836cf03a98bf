// The parts of a viewer that the pointer and the tools work on.
#pragma once

#include "overlay/overlay.h"
#include "viewer/motion.h"
#include "viewer/notices.h"

typedef struct workspace {
    // Its model is NULL until the first load ends, and tools are not called before then. The next
    // frame notices any change to its settings or hidden parts.
    stage stage;
    motion motion;
    double clip_seconds; // The next frame poses the model for this moment.
    notices notices;
    text_metric metric;
    bool wants_frame;
} workspace;
