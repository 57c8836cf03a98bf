// What a camera should frame: the parts that show, without a few stray vertices far from the rest.
#pragma once

#include "model/pose.h"

typedef struct subject {
    const pose *pose;
    const bool *hidden_parts; // NULL when nothing is left out.
    bool skips_aside; // Only a slicer's first build plate is framed, unless all of it is hidden.
    // Three quarters of the corners are within `radius` of `center`, by Manhattan distance. The
    // radius
    // is 0 when the corners are all at one place.
    vector center;
    double radius, stray_distance;
    vector middle_corner; // The sampled corner that is nearest to the centre.
    bool has_strays;      // Some vertices are left out for being far from that region.
    bool is_dwarfed;      // Too many vertices are that far out to be mistakes.
    double breadth; // About how wide all the triangles would be, laid side by side in a square.
} subject;

// `hidden_parts` may be NULL, and is ignored if every part is hidden.
subject subject_find(const pose *pose, const bool *hidden_parts);

// The measure of a point from which the farthest is to be found. The measure must not change by
// more than `slope` times the distance that the point moves.
typedef struct reach_measure {
    double (*of)(const void *context, vector point);
    const void *context;
    double slope;
} reach_measure;

// The greatest measure of any of the subject's vertices.
double subject_reach(const subject *subject, const reach_measure *measure);

// The same for the distance along a unit vector.
double subject_reach_along(const subject *subject, vector direction);

tumble_bounds subject_bounds(const subject *subject);
