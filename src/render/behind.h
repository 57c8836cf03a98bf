// Glass shows the opaque surfaces behind it, shifted and blurred. Those may lie in any tile, so a
// pass that shows such glass first draws them into a picture of their own.
#pragma once

#include "render/frame.h"

enum { BEHIND_MAX_LEVELS = 12 };

// The texels are 0xAARRGGBB. The light is premultiplied by alpha, and then all four channels take
// sRGB's curve, so that they can be blended as they are stored. Each level is half the size of the
// level before.
typedef struct behind_level {
    uint32_t *texels;
    int32_t stride;                   // A power of two.
    int32_t left, top, right, bottom; // What is drawn. `right` and `bottom` are exclusive.
} behind_level;

// A zeroed picture has no memory yet.
typedef struct behind {
    behind_level levels[BEHIND_MAX_LEVELS];
    int32_t starts[BEHIND_MAX_LEVELS]; // Of each level in `memory`. The levels have one stride.
    int32_t level_count;               // 0 when no glass in view bends or blurs.
    float texel_size; // The side of a texel of the first level, in the picture's pixels; from 1.
    uint32_t *memory;
    size_t capacity;
} behind;

// Lays out the levels around the glass in the frame's draw list. Returns false when out of memory.
bool behind_prepare(behind *behind, arena *memory, const frame *frame);

// Returns the frame that the first level is a picture of. It needs culling anew, unless a texel is
// the size of a pixel.
frame behind_frame(const behind *behind, const frame *frame);

// The blur of frosted glass doubles this many times from a roughness of 0 to 1, where it is as wide
// as the picture is high. That is the curve of Khronos's glTF Sample Viewer.
#define FROST_DOUBLINGS 10.0f
