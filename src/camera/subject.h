// What a camera should frame: the parts that show, without a few stray vertices far from the rest.
#pragma once

#include "model/pose.h"

typedef struct subject {
    const pose *pose;
    const bool *hidden_parts; // NULL when nothing is left out.
    bool skips_aside; // Only a slicer's first build plate is framed, unless all of it is hidden.
    // Three quarters of the corners are within `radius` of `center`, by Manhattan distance. The
    // radius is 0 when the corners are all at one place.
    vector center;
    double radius, stray_distance;
    vector middle_corner; // The sampled corner that is nearest to the centre.
    bool has_strays;      // Some vertices are left out for being far from that region.
    bool is_dwarfed;      // Too many vertices are that far out to be mistakes.
    double breadth; // About how wide all the triangles would be, laid side by side in a square.
} subject;

// `hidden_parts` may be NULL, and is ignored if every part is hidden.
subject subject_find(const pose *pose, const bool *hidden_parts);

// Measures how far points reach from `origin` along `direction`, which may have any length. Unless
// `axis` is zero, each point stands for the circle that it sweeps about that unit vector.
typedef struct reach_measure {
    vector origin, direction, axis;
} reach_measure;

double point_reach(const reach_measure *measure, vector point);

// The farthest that any of the subject's vertices reaches.
double subject_reach(const subject *subject, const reach_measure *measure);

// The same for the distance along a unit vector.
double subject_reach_along(const subject *subject, vector direction);

tumble_bounds subject_bounds(const subject *subject);
