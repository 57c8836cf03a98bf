// Antialiased segments, tested against the frame's depth: what overlays draw their lines with.
#pragma once

#include "overlay/overlay.h"

// Depth over the frame. What varies linearly from pixel to pixel is its "slant": the depth itself
// in an orthographic view, and its reciprocal in perspective.
typedef struct depth_plane {
    double per_x, per_y, at_origin;
} depth_plane;

typedef struct segment {
    screen_point ends[2];
    double opacities[2]; // At each end, from 0 to 1.
    pen pen;
    // Without round ends, segments that follow each other share no pixel.
    bool has_round_ends;
    depth_plane depth;
    // How many pixels' width behind the model it may lie and still be in sight.
    double depth_allowance;
} segment;

// Gives the segment the ends of what the pane can see of a line of the scene. False is nothing.
bool segment_place(const pane *pane, vector from, vector to, segment *segment);

// Draws within the overlay's pane, or its frame when it has none.
void segment_draw(const overlay *overlay, const segment *segment);
