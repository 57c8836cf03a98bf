// The flat face that closes a section's cut. It is never triangulated: its loops are filled as a
// font's outlines are, by counting how they wind around each pixel.
#pragma once

#include "base/arena.h"
#include "render/frame.h"

// Where an edge of the cut's outline crosses a row of pixel centres.
typedef struct cap_crossing {
    int32_t column;  // The first column whose centre is at or past the edge.
    int32_t winding; // 1 for an edge that runs down the picture, and -1 for up.
    uint32_t part;
    uint32_t next; // The row's next crossing, counted from 1; 0 ends the row.
} cap_crossing;

// A zeroed cap is empty. Its section has memory of its own, which section_free() releases.
typedef struct cap {
    section section;
    ARENA_LIST(cap_crossing) crossings;
    ARENA_LIST(uint32_t) row_starts;  // Each row's first crossing, counted as `next` is.
    int32_t left, top, right, bottom; // Bounds in pixels; right and bottom are exclusive.
    double depth_per_x, depth_per_y, first_depth;
    double near_depth, far_depth; // A depth outside this range is behind the eye.
    uint32_t color;
} cap;

// Finds the cap for a frame, reusing the cap's memory. Returns false when out of memory.
bool cap_prepare(cap *cap, arena *memory, const frame *frame);

static inline bool cap_touches(const cap *cap, const tile *tile)
{
    return cap->left < tile->x + tile->width && tile->x < cap->right &&
           cap->top < tile->y + tile->height && tile->y < cap->bottom;
}

// Draws the cap into a cleared visibility buffer, before the clusters, many of which the cap hides.
// Its pixels have a depth and no id, which tells them from all others.
void cap_rasterize(const cap *cap, tile *tile);

// The part that a pixel of the cap belongs to: the last part that the pixel's row entered.
uint32_t cap_part_at(const cap *cap, int32_t x, int32_t y);
