// A second way to resolve the visibility buffer: not to colours, but to *maps* of the normal, the
// part and the triangle at each pixel. This is scalar code, and runs only for a target with a map.
#pragma once

#include "render/frame.h"

// The depths of lines and points are raised above the faces', so their distances are a map too.
static inline bool has_lifted_distances(const frame *frame, const target *target)
{
    return target->distances && frame->has_lines && frame->line_lift > 0;
}

static inline bool has_maps(const frame *frame, const target *target)
{
    return target->normals || target->parts || target->faces || has_lifted_distances(frame, target);
}

// Writes the target's maps in the tile's rectangle.
void maps_resolve(const frame *frame, const target *target, const tile *tile);

// The same for a tile that shows nothing, and whose visibility buffer was never cleared.
void maps_clear(const frame *frame, const target *target, const tile *tile);
