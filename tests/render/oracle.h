// The picture worked out another way: a ray through each pixel against every face, in plain scalar
// doubles. It shares no code with the renderer.
#pragma once

#include "render/world.h"

typedef struct oracle {
    const world *world;
    tumble_camera camera;
    tumble_look look; // The studio's must be a draft in the light of oracle_sky().
    uint32_t width, height;
} oracle;

typedef struct verdict {
    uint32_t color;
    double distance; // 0 for nothing.
    double slack;    // How much the distance changes over what snapping can move a face.
    // False so near an edge, a crossing or a hole's rim that snapping may decide the pixel.
    bool is_certain;
} verdict;

verdict oracle_judge(const oracle *oracle, uint32_t column, uint32_t row);
