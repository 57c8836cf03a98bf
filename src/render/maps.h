// A second way to resolve the visibility buffer: not to colours, but to the normal, the part and
// the triangle at each pixel. It is plain C, and runs only for a frame that asks for one of them.
#pragma once

#include "render/frame.h"

static inline bool frame_has_maps(const frame *frame)
{
    return frame->maps.normals || frame->maps.parts || frame->maps.faces || frame->maps.distances;
}

// Writes the frame's maps in the tile's rectangle.
void maps_resolve(const frame *frame, const tile *tile);

// The same for a tile that shows nothing, and whose visibility buffer was never cleared.
void maps_clear(const frame *frame, const tile *tile);
