// The flat face that closes a section's cut. It is never triangulated: its loops are filled as a
// font's outlines are, by counting how they wind around each pixel.
#pragma once

#include "model/section.h"
#include "render/frame.h"
#include "render/tile.h"

// Where an edge of the outline crosses a row of pixel centres.
typedef struct cap_crossing {
    int32_t column;  // The first whose centre is not before the edge.
    int32_t winding; // 1 or -1.
    uint32_t part;
    uint32_t next; // In the same row, counted from 1; 0 is the end.
} cap_crossing;

// Zero is the empty cap.
typedef struct cap {
    section section;
    cap_crossing *crossings;
    uint32_t *row_starts; // Each row's first crossing, as in `next`.
    size_t crossing_count, crossing_capacity, row_capacity;
    int32_t left, top, right, bottom; // The pixels that it may cover, not counting the last two.
    double depth_per_x, depth_per_y, first_depth;
    double near_depth, far_depth; // A depth outside these is behind the eye.
    uint32_t color;
} cap;

// Once a frame, when its view is set. It reuses the cap's memory. False is out of memory.
bool cap_prepare(cap *cap, const frame *frame);

void cap_free(cap *cap);

static inline bool cap_touches(const cap *cap, const tile *tile)
{
    return cap->left < tile->x + tile->width && tile->x < cap->right &&
           cap->top < tile->y + tile->height && tile->y < cap->bottom;
}

// Into a cleared visibility buffer, before the clusters, many of which it hides. It leaves a depth
// and no id, which marks the pixels that are still the cap's.
void cap_rasterize(const cap *cap, tile *tile);

// For a pixel of the picture that the cap covers: the part whose outline its row last went in by.
uint32_t cap_part_at(const cap *cap, int32_t x, int32_t y);
