// A point cloud as it is being read. Its format says where each field is, and rows.h or records.h
// then fills it on all threads.
#pragma once

#include "base/array.h"
#include "load/reader.h"

typedef enum cloud_field {
    CLOUD_X,
    CLOUD_Y,
    CLOUD_Z,
    CLOUD_NORMAL_X,
    CLOUD_NORMAL_Y,
    CLOUD_NORMAL_Z,
    CLOUD_RED,
    CLOUD_GREEN,
    CLOUD_BLUE,
    CLOUD_PACKED_COLOR, // 0xRRGGBB, or the float that has those bits.
    CLOUD_INTENSITY,
    CLOUD_CLASS,
    CLOUD_FIELD_COUNT, // Also a value that is not used.
} cloud_field;

// Zero-initialise it, then set `reader` and `has`.
typedef struct cloud {
    reader *reader;
    bool has[CLOUD_FIELD_COUNT];
    bool has_gaps; // A position that is not a number is no point, and no fault.
    array positions, normals, colors, scalars;
} cloud;

// The field that a column's name means, in any letter case; or CLOUD_FIELD_COUNT.
cloud_field cloud_field_named(const char *name, size_t length);

// Makes room for more points. `remaining` is a guess at how many such calls will follow.
bool cloud_extend(cloud *cloud, size_t count, uint64_t remaining);

// Any thread may set a point that has room. `values` has one for each field.
void cloud_store(const cloud *cloud, size_t index, const double *values);

// If `is_read`, moves the points into the reader's mesh. Frees the rest, and says whether all is
// well.
bool cloud_finish(cloud *cloud, bool is_read);
