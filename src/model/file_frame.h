// What a file says of its coordinates: which way is up, and how long a unit is.
#pragma once

#include "math/affine.h"

#include <tumble/inspect.h>

#define US_SURVEY_FOOT (1200.0 / 3937) // In metres.

// For a file in degrees: the place on the Earth that is drawn at x = y = 0.
typedef struct geographic_origin {
    bool is_set;
    double longitude, latitude; // In degrees.
} geographic_origin;

// The metres in a degree of longitude (x) and of latitude (y) there, on the WGS 84 ellipsoid.
vector geographic_degree_size(geographic_origin origin);

// Zero is a file that states no axis and no unit.
typedef struct file_frame {
    vector up; // Along an axis.
    tumble_unit unit;
    bool is_survey_foot; // The unit is the US survey foot, which is 2 parts in a million longer.
    vector origin;       // Where the transform at loading has moved the file's origin.
    geographic_origin geographic;
} file_frame;

// The unit that is so many metres, or none.
tumble_unit unit_of_length(double meters);

// The map from one file's coordinates to another's. It converts the unit if both state one, and
// moves the centre if both are in degrees.
affine file_frame_conversion(const file_frame *from, const file_frame *to);

// Allows for the transform at loading. A transform that changes lengths leaves no unit.
void file_frame_transform(file_frame *frame, const affine *transform);

// For two files in one scene. The first axis that is stated is kept, and a unit only if they agree.
void file_frame_merge(file_frame *frame, const file_frame *other);

// The stated axis, or else a guess from how the model lies in its bounds.
vector file_frame_up(const file_frame *frame, tumble_bounds bounds);
