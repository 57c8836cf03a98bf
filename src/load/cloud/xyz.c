// XYZ and PTS have no standard. A header row says what the columns are, or else their numbers do.
#include "load/cloud/formats.h"
#include "load/cloud/rows.h"
#include "load/text/chunks.h"
#include "os/path.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_COLUMNS = 16 };

// What the first rows show of a column, and of the three that start with it.
typedef struct column {
    double first;
    bool varies, is_no_color, starts_no_normal;
} column;

typedef struct sample {
    column columns[MAX_COLUMNS];
    uint32_t column_count;
} sample;

// Commas part the columns unless something else does: "1,5 2,5 3,5" and "1,5;2,5;3,5" are decimals.
static bool is_parted_by_commas(const char *line)
{
    for (const char *at = skip_blanks(line); !is_line_end(*at); at++) {
        const char *next = skip_blanks(at + 1);
        if (*at == ';' || (is_digit(*at) && next > at + 1 && *next != ',' && !is_line_end(*next)))
            return false;
    }
    return true;
}

// The line is changed.
static uint32_t count_numbers(char *line, bool has_commas)
{
    double numbers[MAX_COLUMNS];
    rows_blank_separators(line, find_line_end(line), has_commas);
    return statement_numbers(&(const char *){line}, numbers, MAX_COLUMNS);
}

// As in "//X,Y,Z,R,G,B" or "# x y z". Returns false unless it names all of x, y and z.
static bool parse_header_row(row_layout *layout, const char *line)
{
    static const char marks[] = " \t,;/#\"'";
    uint32_t count = 0, axes = 0;
    for (line += strspn(line, marks); !is_line_end(*line) && count < ROW_MAX_COLUMNS;
         line += strspn(line, marks)) {
        const size_t length = 1 + strcspn(line + 1, " \t,;\"'\r\n");
        const cloud_field field = cloud_field_named(line, length);
        layout->fields[count++] = (uint8_t)field;
        axes |= 1u << field;
        line += length;
    }
    layout->column_count = (axes & 7) == 7 ? count : 0;
    return layout->column_count > 0;
}

static void sample_row(sample *sample, const double *numbers)
{
    for (uint32_t i = 0; i < sample->column_count; i++) {
        column *column = &sample->columns[i];
        const double value = numbers[i];
        column->varies |= value != column->first;
        column->is_no_color |=
            !(value >= 0 && value <= 65535 && (value <= 1 || value == floor(value)));
        if (i + 2 < sample->column_count)
            column->starts_no_normal |=
                fabs(hypot(value, hypot(numbers[i + 1], numbers[i + 2])) - 1) > 0.01;
    }
}

static sample sample_rows(const char *text, const char *end)
{
    sample sample = {0};
    for (; text < end; text = find_next_line(text)) {
        double numbers[MAX_COLUMNS];
        const uint32_t count = statement_numbers(&text, numbers, MAX_COLUMNS);
        for (uint32_t i = 0; sample.column_count == 0 && i < count; i++)
            sample.columns[i].first = numbers[i];
        sample.column_count = sample.column_count ? sample.column_count : count;
        if (count == sample.column_count)
            sample_row(&sample, numbers);
    }
    return sample;
}

static void assign_three(row_layout *layout, uint32_t first, cloud_field field)
{
    for (uint32_t i = 0; i < 3; i++)
        layout->fields[first + i] = (uint8_t)(field + i);
}

static bool may_start_color(const row_layout *layout, const sample *sample, uint32_t first)
{
    for (uint32_t i = first; i < first + 3; i++)
        if (i >= layout->column_count || layout->fields[i] != CLOUD_FIELD_COUNT ||
            sample->columns[i].is_no_color)
            return false;
    return true;
}

static void guess_columns(row_layout *layout, const sample *sample, bool is_pts)
{
    const uint32_t count = layout->column_count = sample->column_count;
    memset(layout->fields, CLOUD_FIELD_COUNT, count);
    assign_three(layout, 0, CLOUD_X);
    // Three that are always of unit length are a normal.
    if (count >= 6 && !sample->columns[count - 3].starts_no_normal)
        assign_three(layout, count - 3, CLOUD_NORMAL_X);
    else if (count >= 6 && !sample->columns[3].starts_no_normal)
        assign_three(layout, 3, CLOUD_NORMAL_X);

    uint32_t first = 3;
    while (first < count && !may_start_color(layout, sample, first))
        first++;
    // Of four such columns the first is an intensity, unless the last looks like an alpha.
    if (may_start_color(layout, sample, first + 1) && (is_pts || sample->columns[first + 3].varies))
        first++;
    if (first < count)
        assign_three(layout, first, CLOUD_RED);
    for (uint32_t i = count; i-- > 3;)
        if (layout->fields[i] == CLOUD_FIELD_COUNT &&
            (i == 3 || (count == 7 && sample->columns[i].varies)))
            layout->fields[i] = CLOUD_INTENSITY;
}

// Returns the first row of points, or `end`.
static const char *find_layout(row_layout *layout, char *text, const char *end, bool is_pts,
                               uint64_t *line)
{
    for (; text < end; text += find_next_line(text) - text, ++*line) {
        if (layout->column_count == 0 && parse_header_row(layout, text))
            continue;
        layout->has_commas = is_parted_by_commas(text);
        if (count_numbers(text, layout->has_commas) < 3)
            continue;
        rows_blank_separators(text, end, layout->has_commas);
        const sample sample = sample_rows(text, end);
        if (layout->column_count == 0)
            guess_columns(layout, &sample, is_pts);
        return text;
    }
    return end;
}

bool xyz_read(reader *reader)
{
    uint64_t start, line = 1;
    size_t size;
    char *text = chunks_read_head(reader, &start, &size);
    if (!text)
        return false;
    row_layout layout = {0};
    const bool is_pts = path_has_extension(reader->source.path, ".pts");
    const size_t skipped = (size_t)(find_layout(&layout, text, text + size, is_pts, &line) - text);
    free(text);
    if (skipped == size)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is not a point cloud: no line starts with three numbers");
    reader->scene->metadata.frame.up = (vector){0, 0, 1};
    cloud cloud = {.reader = reader};
    return cloud_finish(&cloud, rows_read(&cloud, &layout, start + skipped, line));
}
