// XYZ and PTS have no standard. The start of the file shows how its lines divide into columns. A
// header row then says what the columns are, or else their numbers do.
#include "load/cloud/cloud.h"
#include "load/text/chunks.h"

#include <math.h>

enum {
    MAX_LINE_SIZE = 4096, // Longer lines are cut short while the layout is sought.
    SYNTAX_ROWS = 200,    // The rows that choose the syntax.
    LEAST_NUMBERED_ROWS = 8,
};

// ---- The syntax

// One line, divided into cells.
typedef struct row {
    double cells[ROW_MAX_COLUMNS];
    uint64_t text_cells;
    uint32_t count, number_count;
} row;

typedef char line_copy[MAX_LINE_SIZE + 1 + CHUNK_PADDING];

static void copy_normalized(line_copy copy, const char *line, row_syntax syntax)
{
    const size_t length = MIN((size_t)(find_line_end(line) - line), MAX_LINE_SIZE);
    memset((char *)memcpy(copy, line, length) + length, '\n', 1 + CHUNK_PADDING);
    rows_normalize(copy, copy + length, syntax);
}

// Leaves the line as it is.
static row try_syntax(const char *line, row_syntax syntax)
{
    line_copy copy;
    copy_normalized(copy, line, syntax);
    row row;
    row.count =
        row_parse(&(const char *){copy}, syntax, row.cells, ROW_MAX_COLUMNS, &row.text_cells);
    row.number_count = 0;
    for (uint32_t i = 0; i < row.count; i++)
        row.number_count += isnan(row.cells[i]) ? 0u : 1u;
    return row;
}

// Three numbers in a row make a point, at the start of the line or after one name. A molecule's XYZ
// has an element's symbol there, and an OBJ has a keyword, so a name has more than two letters
// unless the file has delimiters.
static bool is_point(const char *line, const row *row, row_syntax syntax)
{
    const span word = statement_keyword(line);
    const uint32_t first = row->text_cells & 1;
    if (*word.start == '/' ||
        (first && syntax.delimiter == ' ' && span_length(word) <= 2 && !is_digit(word.end[-1])))
        return false;
    return row->count >= first + 3 &&
           !isnan(row->cells[first] + row->cells[first + 1] + row->cells[first + 2]);
}

// Tabs delimit cells, of which some may be empty, only if every row has as many. Otherwise they are
// there to line up the columns.
static bool has_regular_tabs(const char *text, const char *end)
{
    size_t usual = 0;
    for (int i = 0; i < SYNTAX_ROWS && text < end; i++, text = find_next_line(text)) {
        size_t count = 0;
        for (const char *at = text; !is_line_end(*at); at++)
            count += *at == '\t';
        if (!is_digit(*skip_blanks(text)) && *skip_blanks(text) != '-')
            continue;
        if (count && usual && count != usual)
            return false;
        usual = count ? count : usual;
    }
    return usual > 0;
}

// A number with two kinds of mark, such as "1.234,5", shows which mark groups the digits. Failing
// that, a file with decimal points in most rows has no decimal commas, so its commas group digits.
static char find_grouping(const char *text, const char *end, char delimiter)
{
    const char *marks = delimiter == ' ' ? ".,'" : ".,' ";
    int row_count = 0, rows_with_points = 0;
    for (; row_count < SYNTAX_ROWS && text < end; text = find_next_line(text)) {
        line_copy copy;
        copy_normalized(copy, text, (row_syntax){.delimiter = delimiter});
        // Only the numbers before any note count, after the point's name if it has one.
        const span first = statement_keyword(copy);
        bool has_point = false;
        for (const char *at = is_letter(*first.start) ? first.end : first.start;
             !is_statement_end(*at) && !is_letter(*at); at++) {
            if (!is_digit(at[0]) || !at[1] || !strchr(marks, at[1]) || !is_digit(at[2]))
                continue;
            if (is_digit_group(at + 2) && (at[5] == '.' || at[5] == ',') && is_digit(at[6]))
                return at[1];
            has_point |= at[1] == '.';
        }
        row_count += span_length(first) > 0;
        rows_with_points += has_point;
    }
    return 2 * rows_with_points >= row_count ? ',' : '\0';
}

// The first syntax that finds three numbers in the most rows wins: "1,5 2,5 3,5" has three between
// blanks, and only two between commas.
static row_syntax choose_syntax(const char *start, const char *end)
{
    row_syntax best = {.delimiter = ' '};
    size_t best_score = 0;
    for (const char *delimiter = has_regular_tabs(start, end) ? ";\t, " : ";, "; *delimiter;
         delimiter++) {
        const row_syntax syntax = {*delimiter, find_grouping(start, end, *delimiter)};
        size_t score = 0;
        const char *text = start;
        for (int rows = 0; rows < SYNTAX_ROWS && text < end; text = find_next_line(text)) {
            score += try_syntax(text, syntax).number_count >= 3;
            rows += !is_statement_end(*skip_blanks(text));
        }
        if (score > best_score) {
            best_score = score;
            best = syntax;
        }
    }
    return best;
}

// ---- A header row

// The first word of a heading such as "X (m)" or "Intensity[dB]".
static cloud_field heading_field(span heading)
{
    heading.start += strspn(heading.start, " \t\"'/#");
    const char *end = heading.start + strcspn(heading.start, " \t,;\"'([\r\n");
    return heading.start < heading.end ? cloud_field_named((span){heading.start, end})
                                       : CLOUD_UNUSED;
}

// As in "//X,Y,Z,R,G,B" or "# x y z". Returns false unless the line names all of x, y and z. The
// first heading that names a field gets it.
static bool parse_header_row(row_layout *layout, const char *line)
{
    const span all = statement_rest(line);
    const char *marks =
        memchr(all.start, ',', span_length(all))                                        ? ",\r\n"
        : memchr(all.start, ';', span_length(all))                                      ? ";\r\n"
        : layout->syntax.delimiter == '\t' && memchr(all.start, '\t', span_length(all)) ? "\t\r\n"
                                                                                        : " \t\r\n";
    uint8_t fields[ROW_MAX_COLUMNS];
    uint32_t count = 0, named = 0;
    for (const char *at = line; at < all.end && count < ROW_MAX_COLUMNS;) {
        span heading = {at, at + strcspn(at, marks)};
        at = heading.end + 1;
        // A label, as in "# Columns: x y z", comes before the first heading.
        const char *colon = named ? NULL : memchr(heading.start, ':', span_length(heading));
        heading.start = colon ? colon + 1 : heading.start;
        count = colon ? 0 : count;
        const char *word = heading.start + strspn(heading.start, "/#");
        if (*marks == ' ' && (word >= heading.end || *word == '(' || *word == '['))
            continue;
        const cloud_field field = heading_field(heading);
        fields[count++] = (uint8_t)(named >> field & 1 ? CLOUD_UNUSED : field);
        named |= field == CLOUD_UNUSED ? 0 : 1u << field;
    }
    if ((named & 7) != 7)
        return false;
    memcpy(layout->fields, fields, count);
    layout->column_count = count;
    return true;
}

// ---- Columns without a header

// What the first rows show of one column.
typedef struct column {
    double first, highest;
    size_t number_count, text_count;
    bool varies, has_fractions;
    bool is_no_color;
    bool is_no_row_number; // It does not count up by one from row to row.
    bool starts_no_normal; // With the next two columns, it is not always of unit length.
} column;

typedef struct sample {
    column columns[ROW_MAX_COLUMNS];
    uint32_t column_count;
    size_t row_count;
} sample;

static void sample_row(sample *sample, const row *row)
{
    for (uint32_t i = 0; i < row->count; i++) {
        column *column = &sample->columns[i];
        const double value = row->cells[i];
        column->text_count += row->text_cells >> i & 1;
        if (isnan(value))
            continue;
        if (column->number_count == 0)
            column->first = value;
        column->is_no_row_number |= value != column->first + (double)column->number_count++;
        column->highest = value > column->highest ? value : column->highest;
        column->varies |= value != column->first;
        column->has_fractions |= value != floor(value);
        column->is_no_color |= value < 0 || value > 65535 || (value > 1 && value != floor(value));
        // Estimated normals are zero where the estimate failed.
        const double *next = &row->cells[i];
        const double square =
            i + 2 < row->count ? value * value + next[1] * next[1] + next[2] * next[2] : 0;
        column->starts_no_normal |= fabs(square - 1) > 0.02 && square != 0;
    }
    sample->row_count++;
}

// The columns that count are those with a number in most rows. With blanks for a delimiter, nothing
// after a column of text counts, since the text may be any number of words.
static void sample_rows(sample *sample, const char *text, const char *end, row_syntax syntax)
{
    for (; text < end; text = find_next_line(text)) {
        const char *line = text;
        row row;
        row.count = row_parse(&text, syntax, row.cells, ROW_MAX_COLUMNS, &row.text_cells);
        if (is_point(line, &row, syntax))
            sample_row(sample, &row);
    }
    for (uint32_t i = 0; i < ROW_MAX_COLUMNS; i++) {
        column *column = &sample->columns[i];
        const bool is_text = column->text_count > column->number_count / 10;
        if (is_text && i >= 3 && syntax.delimiter == ' ')
            break;
        if (is_text || 2 * column->number_count < sample->row_count)
            *column = (struct column){.is_no_color = true};
        else
            sample->column_count = i + 1;
    }
}

static bool are_three_free(const row_layout *layout, const sample *sample, uint32_t first)
{
    for (uint32_t i = first; i < first + 3; i++)
        if (i >= layout->column_count || layout->fields[i] != CLOUD_UNUSED ||
            sample->columns[i].number_count == 0)
            return false;
    return true;
}

static void assign_three(row_layout *layout, uint32_t first, cloud_field field)
{
    for (uint32_t i = 0; i < 3; i++)
        layout->fields[first + i] = (uint8_t)(field + i);
}

static bool may_start_normal(const row_layout *layout, const sample *sample, uint32_t first)
{
    if (!are_three_free(layout, sample, first))
        return false;
    const column *xyz = &sample->columns[first];
    const bool are_zero = !(xyz[0].varies || xyz[1].varies || xyz[2].varies) && xyz[0].first == 0 &&
                          xyz[1].first == 0 && xyz[2].first == 0;
    return !xyz->starts_no_normal && !are_zero;
}

// Small whole numbers, such as a return's number and a class, would be all but black.
static bool may_start_color(const row_layout *layout, const sample *sample, uint32_t first)
{
    if (!are_three_free(layout, sample, first))
        return false;
    const column *rgb = &sample->columns[first];
    const double highest = fmax(rgb[0].highest, fmax(rgb[1].highest, rgb[2].highest));
    const bool has_fractions = rgb[0].has_fractions || rgb[1].has_fractions || rgb[2].has_fractions;
    return !rgb[0].is_no_color && !rgb[1].is_no_color && !rgb[2].is_no_color &&
           (highest <= 1 || (highest >= 8 && !has_fractions));
}

// Surveyors' lists start each row with the point's name or number.
static bool starts_with_names(const sample *sample)
{
    const column *columns = sample->columns;
    return columns[0].number_count == 0 ||
           (!columns[0].is_no_row_number && sample->row_count >= LEAST_NUMBERED_ROWS &&
            sample->column_count >= 4 && columns[1].has_fractions && columns[2].has_fractions &&
            columns[3].has_fractions && sample->column_count % 3 != 0);
}

static void guess_columns(row_layout *layout, const sample *sample, bool is_pts)
{
    const uint32_t x = starts_with_names(sample), rest = x + 3;
    const uint32_t count = layout->column_count = MAX(sample->column_count, rest);
    memset(layout->fields, CLOUD_UNUSED, count);
    assign_three(layout, x, CLOUD_X);
    if (may_start_normal(layout, sample, count - 3))
        assign_three(layout, count - 3, CLOUD_NORMAL_X);
    else if (may_start_normal(layout, sample, rest))
        assign_three(layout, rest, CLOUD_NORMAL_X);

    uint32_t first = rest;
    while (first < count && !may_start_color(layout, sample, first))
        first++;
    // Of four such columns the first is an intensity, unless the last looks like an alpha.
    if (may_start_color(layout, sample, first + 1) && (is_pts || sample->columns[first + 3].varies))
        first++;
    if (first < count)
        assign_three(layout, first, CLOUD_RED);
    for (uint32_t i = rest; i < count; i++) {
        const column *column = &sample->columns[i];
        if (layout->fields[i] == CLOUD_UNUSED && column->number_count &&
            (i == rest || (count == rest + 4 && column->varies)))
            layout->fields[i] = CLOUD_INTENSITY;
    }
}

// ---- The file

// Passes a title, comments and counts, and takes the last header row among them. Returns the first
// row of points, or `end`.
static const char *find_first_point(row_layout *layout, const char *text, const char *end,
                                    uint64_t *line)
{
    for (; text < end; text = find_next_line(text), ++*line) {
        if (parse_header_row(layout, text))
            continue;
        const row row = try_syntax(text, layout->syntax);
        if (is_point(text, &row, layout->syntax) ||
            (layout->column_count && row.number_count >= 3 && *skip_blanks(text) != '/'))
            break;
    }
    return MIN(text, end);
}

bool xyz_recognize(reader *reader, bool *is_xyz)
{
    uint64_t start;
    size_t size;
    char *head = chunks_read_head(reader, &start, &size);
    if (!head)
        return false;
    const char *text = head, *end = head + size;
    const row_syntax syntax = choose_syntax(text, end);
    size_t point_count = 0, other_count = 0;
    for (int i = 0; i < SYNTAX_ROWS && text < end; i++, text = find_next_line(text)) {
        const row row = try_syntax(text, syntax);
        const bool has_point = is_point(text, &row, syntax);
        point_count += has_point;
        other_count += !has_point && row.text_cells;
    }
    *is_xyz = point_count > other_count && !memchr(head, 0, size);
    return true;
}

bool xyz_read(reader *reader)
{
    uint64_t start, line = 1;
    size_t size;
    char *text = chunks_read_head(reader, &start, &size);
    if (!text)
        return false;
    // The last line of a longer file's head is cut short, and would mislead.
    while (start + size < reader->source.size && size > 0 && !is_line_end(text[size - 1]))
        size--;
    row_layout layout = {.syntax = choose_syntax(text, text + size)};
    const size_t skipped = (size_t)(find_first_point(&layout, text, text + size, &line) - text);
    if (layout.column_count == 0) {
        sample sample = {0};
        rows_normalize(text + skipped, text + size, layout.syntax);
        sample_rows(&sample, text + skipped, text + size, layout.syntax);
        guess_columns(&layout, &sample, path_has_extension(reader->source.path, ".pts"));
    }
    if (skipped == size)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is not a point cloud: no line starts with three numbers");
    reader->scene->metadata.frame.up = (vector){0, 0, 1};
    cloud cloud = {.reader = reader};
    return cloud_finish(&cloud, cloud_read_rows(&cloud, &layout, start + skipped, line)) &&
           reader_add_only_mesh(reader);
}
