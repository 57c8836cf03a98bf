// A point cloud while it is being read. A format says where each field of a point lies, in binary
// records or in rows of text, and the cloud is then filled on all threads.
#pragma once

#include "base/bytes.h"
#include "load/reader.h"
#include "load/text/statement.h"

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
    CLOUD_INTENSITY,    // The attributes are in the order of their names.
    CLOUD_CLASS,
    CLOUD_FIELD_COUNT,
    CLOUD_UNUSED = CLOUD_FIELD_COUNT, // For a column that is not read.
} cloud_field;

// Set `reader` and `has_gaps`, and zero the rest.
typedef struct cloud {
    reader *reader;
    bool has_gaps; // A point with a NaN position is a gap, and is left out without a warning.
    bool has[CLOUD_FIELD_COUNT];
    LIST_OF(double[3]) positions;
    LIST_OF(float[3]) normals;
    LIST_OF(uint32_t) colors; // Until the cloud is finished, each has its scale in place of alpha.
    LIST_OF(float) attributes[MESH_ATTRIBUTE_COUNT];
} cloud;

// The field that a column's name means, in any letter case; or CLOUD_UNUSED.
cloud_field cloud_field_named(span name);

// Makes room for more points, with the fields that `has` lists. About `repeats` more such calls
// will follow.
bool cloud_extend(cloud *cloud, size_t count, uint64_t repeats);

// Any thread may store a point that has room. The values are in the order of the fields, and a
// colour is on the file's own scale.
void cloud_store(const cloud *cloud, size_t index, const double values[CLOUD_FIELD_COUNT]);

// If `is_read`, moves the points into the reader's mesh. Frees the rest, and returns `is_read`.
bool cloud_finish(cloud *cloud, bool is_read);

// The bounds of the finite positions of a finished cloud, taking one in every `step`.
tumble_bounds cloud_bounds(const mesh *mesh, uint32_t step);

// Where a field lies in a little-endian record.
typedef struct record_field {
    uint32_t offset;
    number_type type;    // NUMBER_NONE when the records lack the field.
    uint8_t mask;        // Unless it is 0, the field is only these bits of one byte.
    double scale, shift; // The value is number * scale + shift. A scale of 0 leaves it as it is.
} record_field;

typedef struct record_layout {
    record_field fields[CLOUD_FIELD_COUNT];
    record_field deleted; // A record in which these bits are set is a gap.
    uint32_t size;        // In bytes.
} record_layout;

// Reads the `count` records that a header claims, from the source's bytes `start` to `end`. A few
// too few are a warning, and many too few are an error.
bool cloud_read_records(cloud *cloud, const record_layout *layout, const source *source,
                        uint64_t start, uint64_t end, uint64_t count);

// Appends records that are in memory. `expected_count` is that of the whole cloud.
bool cloud_add_records(cloud *cloud, const record_layout *layout, byte_span records,
                       uint64_t expected_count);

enum { ROW_MAX_COLUMNS = 64 };

// How a line of text divides into cells.
typedef struct row_syntax {
    // A comma, a semicolon or a tab, of which each ends one cell; or a space, for runs of blanks.
    char delimiter;
    char grouping; // The mark between a number's thousands, as in "1,234.5"; or 0.
} row_syntax;

typedef struct row_layout {
    row_syntax syntax;
    uint8_t fields[ROW_MAX_COLUMNS]; // A cloud_field for each column.
    uint32_t column_count;           // Later columns are not read.
} row_layout;

// Whether `text` starts with exactly three digits.
static inline bool is_digit_group(const char *text)
{
    return is_digit(text[0]) && is_digit(text[1]) && is_digit(text[2]) && !is_digit(text[3]);
}

// Prepares lines for row_parse(), in place. Delimiters become tabs, and quotes and grouping marks
// go.
void rows_normalize(char *start, const char *end, row_syntax syntax);

// Reads up to `capacity` cells of a prepared line, and returns their count. A cell that is empty or
// is not a number gives NaN, and the bit for each that holds text is set in `*text_cells`.
uint32_t row_parse(const char **line, row_syntax syntax, double *cells, uint32_t capacity,
                   uint64_t *text_cells);

// Reads a point from each line, from `start` to the source's end. `line` is the first's number.
bool cloud_read_rows(cloud *cloud, const row_layout *layout, uint64_t start, uint64_t line);
