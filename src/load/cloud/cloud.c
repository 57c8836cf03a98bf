#include "load/cloud/cloud.h"

#include "load/text/chunks.h"
#include "math/color.h"

#include <inttypes.h>

// ---- Points

// One point's fields, and a place for the columns that are not used.
typedef double point_values[CLOUD_FIELD_COUNT + 1];

cloud_field cloud_field_named(span name)
{
    static const char *const names[CLOUD_FIELD_COUNT] = {
        [CLOUD_X] = "x easting",
        [CLOUD_Y] = "y northing",
        [CLOUD_Z] = "z elevation",
        [CLOUD_NORMAL_X] = "nx normal_x normalx",
        [CLOUD_NORMAL_Y] = "ny normal_y normaly",
        [CLOUD_NORMAL_Z] = "nz normal_z normalz",
        [CLOUD_RED] = "r red rf",
        [CLOUD_GREEN] = "g green gf",
        [CLOUD_BLUE] = "b blue bf",
        [CLOUD_PACKED_COLOR] = "rgb rgba",
        [CLOUD_INTENSITY] = "i intensity reflectance",
        [CLOUD_CLASS] = "class classification label",
    };
    return span_look_up(name, names, CLOUD_FIELD_COUNT, CLOUD_UNUSED);
}

static bool has_three(const cloud *cloud, cloud_field first)
{
    return cloud->has[first] && cloud->has[first + 1] && cloud->has[first + 2];
}

static bool check_has_positions(const cloud *cloud)
{
    return has_three(cloud, CLOUD_X) ||
           reader_fail(cloud->reader, TUMBLE_ERROR_FORMAT, "its points have no x, y and z");
}

bool cloud_extend(cloud *cloud, size_t count, uint64_t repeats)
{
    if (!reader_check_count(cloud->reader, (uint64_t)cloud->positions.count + count, "points"))
        return false;
    const bool *has = cloud->has;
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        if (has[CLOUD_INTENSITY + name] && !LIST_EXTEND(cloud->attributes[name], count, repeats))
            return reader_out_of_memory(cloud->reader);
    return (LIST_EXTEND(cloud->positions, count, repeats) &&
            (!has_three(cloud, CLOUD_NORMAL_X) || LIST_EXTEND(cloud->normals, count, repeats)) &&
            (!(has_three(cloud, CLOUD_RED) || has[CLOUD_PACKED_COLOR]) ||
             LIST_EXTEND(cloud->colors, count, repeats))) ||
           reader_out_of_memory(cloud->reader);
}

static float to_float(double value)
{
    return fabs(value) <= MESH_MAX_COORDINATE ? (float)value : NAN;
}

// In text, PCL writes a packed colour as a whole number, or as the float that has its bits.
static uint32_t packed_bits(double value)
{
    if (value >= INT32_MIN && value <= UINT32_MAX && value == (double)(int64_t)value)
        return (uint32_t)(int64_t)value;
    return (uint32_t)load_unsigned(&(float){(float)value}, sizeof(float), ORDER_NATIVE);
}

// The file's scale of colour is known only at its end, and floats would take three times the room.
// So each colour is packed on the scale that its own channels suggest, and its top byte says which.
typedef enum color_scale { NO_COLOR, SCALE_OF_ONE, SCALE_OF_BYTES, SCALE_OF_WORDS } color_scale;
static const float FULL_SCALES[] = {0, 1, 255, 65535};

static uint32_t pack_color(const cloud *cloud, const double values[CLOUD_FIELD_COUNT])
{
    if (cloud->has[CLOUD_PACKED_COLOR])
        return (uint32_t)SCALE_OF_BYTES << 24 |
               (packed_bits(values[CLOUD_PACKED_COLOR]) & 0xffffff);
    const float rgb[3] = {to_float(values[CLOUD_RED]), to_float(values[CLOUD_GREEN]),
                          to_float(values[CLOUD_BLUE])};
    const float full_scale = color_guess_full_scale(color_highest(rgb, 3));
    const uint32_t scale = full_scale == 1     ? SCALE_OF_ONE
                           : full_scale == 255 ? SCALE_OF_BYTES
                                               : SCALE_OF_WORDS;
    return isnan(rgb[0]) ? NO_COLOR : scale << 24 | (color_pack_scaled(rgb, full_scale) & 0xffffff);
}

void cloud_store(const cloud *cloud, size_t index, const double values[CLOUD_FIELD_COUNT])
{
    memcpy(cloud->positions.items[index], values, sizeof(double[3]));
    for (size_t i = 0; cloud->normals.count && i < 3; i++)
        cloud->normals.items[index][i] = to_float(values[CLOUD_NORMAL_X + i]);
    if (cloud->colors.count)
        cloud->colors.items[index] = pack_color(cloud, values);
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        if (cloud->attributes[name].count)
            cloud->attributes[name].items[index] = to_float(values[CLOUD_INTENSITY + name]);
}

static void close_gaps(cloud *cloud)
{
    size_t kept = 0;
    for (size_t i = 0; i < cloud->positions.count; i++) {
        const double *position = cloud->positions.items[i];
        if (isnan(position[0] + position[1] + position[2]))
            continue;
        if (kept < i) {
            memcpy(cloud->positions.items[kept], position, sizeof(double[3]));
            if (cloud->normals.count)
                memcpy(cloud->normals.items[kept], cloud->normals.items[i], sizeof(float[3]));
            if (cloud->colors.count)
                cloud->colors.items[kept] = cloud->colors.items[i];
            for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
                if (cloud->attributes[name].count)
                    cloud->attributes[name].items[kept] = cloud->attributes[name].items[i];
        }
        kept++;
    }
    cloud->positions.count = kept;
    cloud->normals.count = MIN(cloud->normals.count, kept);
    cloud->colors.count = MIN(cloud->colors.count, kept);
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        cloud->attributes[name].count = MIN(cloud->attributes[name].count, kept);
}

// Puts every colour on the largest scale that any has. Scanners without a camera write black, so
// all black is no colours.
static uint32_t *take_colors(cloud *cloud)
{
    uint32_t *colors = cloud->colors.items, highest = 0, in_any = 0;
    for (size_t i = 0; i < cloud->colors.count; i++) {
        highest = MAX(highest, colors[i]);
        in_any |= colors[i];
    }
    if ((in_any & 0xffffff) == 0)
        return NULL;
    for (size_t i = 0; i < cloud->colors.count; i++) {
        const uint32_t scale = colors[i] >> 24;
        if (scale != NO_COLOR && scale != highest >> 24) {
            float rgb[3];
            color_unpack(rgb, colors[i]);
            colors[i] = color_pack_scaled(rgb, FULL_SCALES[highest >> 24] / FULL_SCALES[scale]);
        }
        colors[i] |= scale == NO_COLOR ? 0 : COLOR_OPAQUE;
    }
    return LIST_TAKE(cloud->colors);
}

bool cloud_finish(cloud *cloud, bool is_read)
{
    mesh *mesh = cloud->reader->mesh;
    if (is_read && cloud->has_gaps)
        close_gaps(cloud);
    mesh->colors = is_read ? take_colors(cloud) : NULL;
    LIST_FREE(cloud->colors);
    mesh->position_count = (uint32_t)cloud->positions.count;
    mesh->normal_count = (uint32_t)cloud->normals.count;

    mesh->positions = LIST_TAKE(cloud->positions);
    mesh->normals = LIST_TAKE(cloud->normals);
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        mesh->attributes[name] = LIST_TAKE(cloud->attributes[name]);
    return is_read;
}

tumble_bounds cloud_bounds(const mesh *mesh, uint32_t step)
{
    tumble_bounds bounds = bounds_empty();
    for (uint32_t i = 0; i < mesh->position_count; i += step)
        if (isfinite(mesh->positions[i][0] + mesh->positions[i][1] + mesh->positions[i][2]))
            bounds_add_point(&bounds, mesh->positions[i]);
    return bounds;
}

// ---- Binary records

// A round reads one slice of records for each slot. Progress is reported between rounds.
typedef struct record_round {
    const cloud *cloud;
    const record_layout *layout;
    const source *source;
    uint64_t start;           // Of the records, in the source.
    size_t first, slice_size; // In records.
    uint8_t *buffer;          // For all of the round's records.
    atomic_bool has_failed, has_deleted;
} record_round;

enum { RECORD_BLOCK = 64 };

__attribute__((always_inline)) static inline void
load_column_as(double *values, size_t count, const uint8_t *at, size_t stride, number_type type)
{
    for (size_t i = 0; i < count; i++)
        values[i * (CLOUD_FIELD_COUNT + 1)] =
            load_number(at + i * stride, type, ORDER_LITTLE_ENDIAN);
}

// Records are read one field at a time, so that the usual types get loops of their own.
static void load_column(point_values *points, size_t count, const uint8_t *records,
                        const record_layout *layout, cloud_field index)
{
    const record_field field = layout->fields[index];
    const uint8_t *at = records + field.offset;
    double *values = (double *)points + index;
    if (field.mask)
        for (size_t i = 0; i < count; i++)
            points[i][index] = at[i * layout->size] & field.mask;
    else if (field.type == NUMBER_FLOAT32)
        load_column_as(values, count, at, layout->size, NUMBER_FLOAT32);
    else if (field.type == NUMBER_INT32)
        load_column_as(values, count, at, layout->size, NUMBER_INT32);
    else if (field.type == NUMBER_UINT16)
        load_column_as(values, count, at, layout->size, NUMBER_UINT16);
    else if (field.type != NUMBER_NONE)
        load_column_as(values, count, at, layout->size, field.type);
    for (size_t i = 0; field.scale != 0 && i < count; i++)
        points[i][index] = points[i][index] * field.scale + field.shift;
}

// Stores records from the point `first` on. Returns whether any is deleted.
static bool store_records(const cloud *cloud, const record_layout *layout, const uint8_t *record,
                          size_t first, size_t count)
{
    point_values points[RECORD_BLOCK] = {0};
    bool has_deleted = false;
    for (size_t done = 0; done < count; done += RECORD_BLOCK) {
        const size_t length = MIN(count - done, RECORD_BLOCK);
        for (cloud_field field = 0; field < CLOUD_FIELD_COUNT; field++)
            load_column(points, length, record, layout, field);
        for (size_t i = 0; i < length; i++, record += layout->size) {
            if (record[layout->deleted.offset] & layout->deleted.mask) {
                points[i][CLOUD_X] = NAN;
                has_deleted = true;
            }
            cloud_store(cloud, first + done + i, points[i]);
        }
    }
    return has_deleted;
}

static void note_fields(cloud *cloud, const record_layout *layout)
{
    for (cloud_field field = 0; field < CLOUD_FIELD_COUNT; field++)
        cloud->has[field] = layout->fields[field].type != NUMBER_NONE;
}

bool cloud_add_records(cloud *cloud, const record_layout *layout, byte_span records,
                       uint64_t expected_count)
{
    const size_t first = cloud->positions.count, count = records.size / layout->size;
    note_fields(cloud, layout);
    if (!cloud_extend(cloud, count, (MAX(expected_count, first) - first) / MAX(count, 1)))
        return false;
    cloud->has_gaps |= store_records(cloud, layout, records.bytes, first, count);
    return true;
}

static void read_slice(void *context, job_range range)
{
    record_round *round = context;
    const record_layout *layout = round->layout;
    const size_t first = round->first + range.begin, count = range.end - range.begin;
    uint8_t *records = round->buffer + range.begin * layout->size;
    if (!source_read(round->source, round->start + (uint64_t)first * layout->size, records,
                     count * layout->size))
        round->has_failed = true;
    else if (store_records(round->cloud, layout, records, first, count))
        round->has_deleted = true;
}

// Some writers count points that they then filter out. A download that broke off lacks more, or
// ends inside a record.
static bool check_record_count(reader *reader, uint64_t claimed, uint64_t size,
                               uint32_t record_size)
{
    const uint64_t held = size / record_size;
    if (claimed <= held)
        return true;
    if (size % record_size != 0 || held <= claimed / 2)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "the header claims %" PRIu64 " points, but the file holds %" PRIu64,
                           claimed, held);
    READER_WARN(reader, TUMBLE_WARNING_TRUNCATED,
                "the header claims %" PRIu64 " points; the %" PRIu64 " that follow it are shown",
                claimed, held);
    return true;
}

bool cloud_read_records(cloud *cloud, const record_layout *layout, const source *source,
                        uint64_t start, uint64_t end, uint64_t count)
{
    assert(end <= source->size && cloud->positions.count == 0);
    reader *reader = cloud->reader;
    note_fields(cloud, layout);
    const uint64_t size = start < end ? end - start : 0;
    if (!check_has_positions(cloud) || !check_record_count(reader, count, size, layout->size))
        return false;
    count = MIN(count, size / layout->size);
    record_round round = {cloud, layout, source, start,
                          .slice_size = reader->chunk_size / layout->size + 1};
    const size_t round_size = round.slice_size * chunks_slot_count(reader);
    round.buffer = arena_allocate(reader->arena, MIN(round_size, count), layout->size);
    bool is_read = round.buffer && cloud_extend(cloud, count, 0);
    for (; is_read && round.first < count; round.first += round_size) {
        const size_t length = MIN(round_size, count - round.first);
        pool_run_ranges(reader->pool, length, round.slice_size, read_slice, &round);
        is_read = round.has_failed ? source_fail(source, reader->error)
                                   : reader_progress(reader, (double)round.first / (double)count);
    }
    cloud->has_gaps |= round.has_deleted;
    return is_read;
}

// ---- Rows of text

// Moves the digits before each mark up by one place, over the mark.
static void remove_grouping(char *text, const char *end, char mark)
{
    enum { MAX_DIGITS = 20 };
    for (char *at = text; (at = memchr(at, mark, (size_t)(end - at))); at++) {
        if (at == text || !is_digit(at[-1]) || !is_digit_group(at + 1))
            continue;
        char *to = at;
        for (; to > text && at - to < MAX_DIGITS && (is_digit(to[-1]) || to[-1] == '-'); to--)
            to[0] = to[-1];
        *to = ' ';
    }
}

static inline char normalize_byte(char byte, char delimiter)
{
    if (delimiter == ' ')
        return (char)(byte == ';' || byte == '"' ? ' ' : byte);
    return (char)(byte == delimiter ? '\t' : byte == '\t' || byte == '"' ? ' ' : byte);
}

void rows_normalize(char *start, const char *end, row_syntax syntax)
{
    for (char *text = start; text < end;) {
        char *quote = memchr(text, '"', (size_t)(end - text));
        for (size_t i = 0, size = (size_t)((quote ? quote + 1 : end) - text); i < size; i++)
            text[i] = normalize_byte(text[i], syntax.delimiter);
        if (!quote)
            break;
        text = quote + 1;
        char *closing = text;
        while (*closing != '"' && !is_line_end(*closing))
            closing++;
        if (*closing != '"')
            continue;
        // What the quotes hold stays one cell.
        const span cell = span_trim((span){text, closing});
        for (; text < closing; text++)
            if (is_blank(*text))
                *text = syntax.delimiter == ' ' && text > cell.start && text < cell.end ? '_' : ' ';
        *text = ' ';
    }
    if (syntax.grouping)
        remove_grouping(start, end, syntax.grouping);
}

// Passes blanks, but not the tab that ends a cell.
static inline const char *skip_padding(const char *text, bool is_delimited)
{
    while (is_blank(*text) && !(is_delimited && *text == '\t'))
        text++;
    return text;
}

__attribute__((always_inline)) static inline uint32_t parse_cells(const char **line,
                                                                  bool is_delimited, double *cells,
                                                                  uint32_t capacity,
                                                                  uint64_t *text_cells)
{
    const char *text = skip_padding(*line, is_delimited);
    uint32_t count = 0;
    for (*text_cells = 0; count < capacity && !is_statement_end(*text); count++) {
        const char *end = *text == '\t' ? NULL : number_parse(text, &cells[count]);
        // Most cells are a number, one separator, and then the next cell's first character.
        if (end && *end == (is_delimited ? '\t' : ' ') && (unsigned char)end[1] > ' ') {
            text = end + 1;
            continue;
        }
        end = end && is_number_end(end) ? skip_padding(end + (*end == ','), is_delimited) : NULL;
        if (!end || (is_delimited && *end != '\t' && !is_statement_end(*end))) {
            cells[count] = NAN;
            *text_cells |= (uint64_t)(*text != '\t') << count;
            for (end = text; is_delimited && *end != '\t' && !is_line_end(*end);)
                end++;
            end = is_delimited ? end : skip_blanks(find_word_end(text));
        }
        text = *end == '\t' ? skip_padding(end + 1, true) : end;
    }
    *line = text;
    return count;
}

uint32_t row_parse(const char **line, row_syntax syntax, double *cells, uint32_t capacity,
                   uint64_t *text_cells)
{
    assert(capacity <= ROW_MAX_COLUMNS);
    return syntax.delimiter == ' ' ? parse_cells(line, false, cells, capacity, text_cells)
                                   : parse_cells(line, true, cells, capacity, text_cells);
}

typedef struct row_chunk {
    _Alignas(CACHE_LINE) LIST_OF(point_values) points;
    LIST_OF(uint32_t) bad_lines; // Counted from the chunk's first line, as 0.
    uint32_t line_count;
    size_t first_point; // In the cloud.
} row_chunk;

typedef struct row_file {
    cloud *cloud;
    const row_layout *layout;
    uint32_t position_columns[3];
    row_chunk *chunks; // One for each slot.
    uint64_t line;     // The number of the first line of the next chunk to be settled.
} row_file;

// Blank lines, comments and rows of empty cells say nothing. Nor does a lone number, which counts
// the points of a scan: a file may hold several scans.
static bool is_remark(const char *line, const double *cells, uint32_t count, uint64_t text_cells)
{
    uint32_t number_count = 0;
    for (uint32_t i = 0; i < count; i++)
        number_count += isnan(cells[i]) ? 0u : 1u;
    return *skip_blanks(line) == '/' || (text_cells == 0 && number_count <= 1);
}

// Returns false when out of memory.
static bool add_row(const row_file *file, row_chunk *chunk, const char **text)
{
    const row_layout *layout = file->layout;
    const char *line = *text;
    double cells[ROW_MAX_COLUMNS];
    uint64_t text_cells;
    const uint32_t count =
        row_parse(text, layout->syntax, cells, layout->column_count, &text_cells);
    bool is_point = true;
    for (int i = 0; i < 3; i++) {
        const uint32_t column = file->position_columns[i];
        is_point &= column < count && (!isnan(cells[column]) ||
                                       (file->cloud->has_gaps && !(text_cells >> column & 1)));
    }
    if (!is_point)
        return is_remark(line, cells, count, text_cells) ||
               LIST_ADD(chunk->bad_lines, chunk->line_count);
    point_values *values = LIST_PUSH(chunk->points);
    for (uint32_t i = 0; values && i < layout->column_count; i++)
        (*values)[layout->fields[i]] = i < count ? cells[i] : NAN;
    return values;
}

static bool parse_rows(void *context, uint32_t slot, char *start, char *end)
{
    const row_file *file = context;
    row_chunk *chunk = &file->chunks[slot];
    chunk->points.count = chunk->bad_lines.count = chunk->line_count = 0;
    rows_normalize(start, end, file->layout->syntax);
    for (const char *text = start; text < end; text = find_next_line(text), chunk->line_count++)
        if (!add_row(file, chunk, &text))
            return false;
    return true;
}

static bool settle_rows(void *context, uint32_t slot, uint64_t remaining)
{
    row_file *file = context;
    row_chunk *chunk = &file->chunks[slot];
    reader *reader = file->cloud->reader;
    for (size_t i = 0; i < chunk->bad_lines.count; i++)
        reader_warn(reader, TUMBLE_WARNING_SYNTAX, reader->source.path,
                    file->line + chunk->bad_lines.items[i],
                    "the line is not a point; it was skipped");
    file->line += chunk->line_count;
    chunk->first_point = file->cloud->positions.count;
    return cloud_extend(file->cloud, chunk->points.count, remaining);
}

static void store_rows(void *context, uint32_t slot)
{
    const row_file *file = context;
    const row_chunk *chunk = &file->chunks[slot];
    for (size_t i = 0; i < chunk->points.count; i++)
        cloud_store(file->cloud, chunk->first_point + i, chunk->points.items[i]);
}

bool cloud_read_rows(cloud *cloud, const row_layout *layout, uint64_t start, uint64_t line)
{
    row_file file = {.cloud = cloud, .layout = layout, .line = line};
    for (uint32_t i = 0; i < layout->column_count; i++) {
        if (layout->fields[i] != CLOUD_UNUSED)
            cloud->has[layout->fields[i]] = true;
        if (layout->fields[i] <= CLOUD_Z)
            file.position_columns[layout->fields[i]] = i;
    }
    if (!check_has_positions(cloud))
        return false;
    const uint32_t slot_count = chunks_slot_count(cloud->reader);
    file.chunks = arena_zeroed(cloud->reader->arena, slot_count, sizeof *file.chunks);
    if (!file.chunks)
        return false;
    const bool is_read = chunks_read(cloud->reader, start,
                                     &(chunk_steps){parse_rows, settle_rows, store_rows}, &file);
    for (uint32_t i = 0; i < slot_count; i++) {
        LIST_FREE(file.chunks[i].points);
        LIST_FREE(file.chunks[i].bad_lines);
    }
    return is_read;
}
