// Antialiased segments, tested against the frame's depth: what overlays draw their lines with.
#pragma once

#include "overlay/overlay.h"

typedef struct pen {
    uint32_t color;
    double width; // A line's width or a dot's diameter, in an ordinary display's pixels.
    // The opacity where the model is in front, from 0 to 1. A frame without depth hides nothing.
    double hidden_opacity;
} pen;

// These two take points of the scene.
void overlay_line(overlay *overlay, vector from, vector to, pen pen);
void overlay_dot(overlay *overlay, vector point, pen pen);

// This takes points of the frame, whose depth is ignored. Equal ends make a dot.
void overlay_flat_line(overlay *overlay, screen_point from, screen_point to, pen pen);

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
    bool is_perspective;
    // The segment is still in sight this far behind the model: as a share of the depth in
    // perspective, and otherwise in the scene's units.
    double depth_allowance;
} segment;

// Gives the segment the ends of what the pane can see of the line between two view points, and lets
// it lie `allowance` pixels' width behind the model. Returns false when the pane sees none of it.
bool segment_place(segment *segment, const pane *pane, const lens *lens, vector from, vector to,
                   double allowance);

// Draws the segments in order within overlay_bounds(), sharing the rows among the overlay's
// workers.
void segments_draw(const overlay *overlay, const segment *segments, size_t count);
