// Where a ray has lost half of its light to Gaussian splats.
#pragma once

#include "model/pose.h"
#include "model/section.h"

typedef struct splat_contact {
    double distance; // Along the ray, to where it passes the splat's centre.
    double alpha;
    const placement *placement; // NULL is a miss.
} splat_contact;

// The direction is a unit vector. `hidden_parts` may be NULL.
splat_contact pick_splats(const pose *pose, vector origin, vector direction,
                          const section_plane *section, const bool *hidden_parts);
