// Where a plane cuts the model: the outline of the cap that closes the cut.
#pragma once

#include "math/vector.h"

#include <tumble/model.h>

struct pose;

// In the scene's coordinates. A zero normal cuts nothing.
typedef struct section_plane {
    vector normal; // A unit vector, toward what is removed.
    double offset;
} section_plane;

// The plane of a look's A, B, C and D, moved out by the rounding error of the model's floats, so
// that a face that lies in the plane is kept whole.
section_plane section_plane_of(const struct pose *pose, const double coefficients[4]);

// The signed distance from the plane. A point above zero is removed.
static inline double section_height(const section_plane *plane, vector point)
{
    return vector_dot(plane->normal, point) - plane->offset;
}

typedef struct loop_segment {
    vector ends[2];
    uint64_t tag; // The scene's part in its low half, and the material in its high half.
} loop_segment;

// Zero is the empty section.
typedef struct section {
    section_plane plane;
    // Closed loops, in no order. A hollow's loop runs against the one around it, so the cap is
    // where their winding number is not zero.
    loop_segment *segments;
    size_t segment_count, segment_capacity;
} section;

// Replaces what `section` held, reusing its memory. `hidden_parts` may be NULL. False is out of
// memory.
bool section_find(section *section, const struct pose *pose, const double coefficients[4],
                  const bool *hidden_parts);

// Whether the cap covers a point of the plane.
bool section_covers(const section *section, vector point);

void section_free(section *section);
