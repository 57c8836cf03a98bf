// PLY files of Gaussian splats: the trainers' own, and PlayCanvas's compressed form.
#include "load/ply/header.h"

#include "load/splats/splats.h"
#include "load/text/number_array.h"

#include <stdio.h>

enum { MOST_RECORD_SIZE = 1024, SPLATS_PER_CHUNK = 256, MOST_COLUMNS = 72 };
_Static_assert(SPLATS_PER_CHUNK % SPLATS_PER_DECODING == 0, "a decoding needs only one chunk");

// The properties of each kind of record, in the order in which they are used.
static const char TRAINED[] = "x y z f_dc_0 f_dc_1 f_dc_2 opacity rot_0 rot_1 rot_2 rot_3 scale_0 "
                              "scale_1 scale_2";
static const char PACKED[] = "packed_position packed_scale packed_color packed_rotation";
static const char CHUNK[] = "min_x min_y min_z max_x max_y max_z min_scale_x min_scale_y "
                            "min_scale_z max_scale_x max_scale_y max_scale_z min_r min_g min_b "
                            "max_r max_g max_b";
enum { AT_COLOR = 3, AT_OPACITY = 6, AT_ROTATION = 7, AT_SCALE = 11, TRAINED_COUNT = 14 };
enum { PACKED_COUNT = 4, CHUNK_COUNT = 18, CHUNK_COUNT_WITHOUT_COLORS = 12 };

// Some properties of an element, and where its records are.
typedef struct table {
    uint64_t offset, count;
    size_t record_size;
    bool is_text; // The text has been parsed into records of doubles.
    uint32_t column_count;
    size_t offsets[MOST_COLUMNS];
    number_type types[MOST_COLUMNS];
} table;

typedef struct splat_file {
    const source *source;
    byte_order order;
    table splats, chunks, harmonics; // A trainer's harmonics are in the same records as its splats.
    uint32_t degree;
} splat_file;

static bool add_column(table *table, const ply_element *element, const char *name, size_t length)
{
    size_t offset = 0;
    for (size_t i = 0; i < element->properties.count; i++) {
        const ply_property *property = &element->properties.items[i];
        const number_type type = table->is_text ? NUMBER_FLOAT64 : property->type;
        if (strncmp(property->name, name, length) == 0 && !property->name[length]) {
            table->offsets[table->column_count] = offset;
            table->types[table->column_count++] = type;
            return true;
        }
        offset += number_size(type);
    }
    return false;
}

// The columns stop before the first name that the element lacks. With NULL they are the harmonics.
static table find_table(const ply_header *header, const char *element_name, const char *names)
{
    const bool is_text = header->encoding == PLY_TEXT;
    table table = {.offset = is_text ? 0 : header->body_offset, .is_text = is_text};
    for (size_t i = 0; i < header->elements.count && !header->elements.items[i].has_lists; i++) {
        const ply_element *element = &header->elements.items[i];
        const size_t size =
            is_text ? element->properties.count * sizeof(double) : element->min_size;
        if (strcmp(element->name, element_name) != 0 || size > MOST_RECORD_SIZE) {
            table.offset += element->count * size;
            continue;
        }
        table.count = element->count;
        table.record_size = size;
        while (names && *names && add_column(&table, element, names, strcspn(names, " "))) {
            names += strcspn(names, " ");
            names += strspn(names, " ");
        }
        for (bool is_found = !names; is_found && table.column_count < MOST_COLUMNS;) {
            char name[24];
            snprintf(name, sizeof name, "f_rest_%u", table.column_count);
            is_found = add_column(&table, element, name, strlen(name));
        }
        break;
    }
    return table;
}

static bool read_records(const splat_file *file, const table *table, size_t first, size_t count,
                         uint8_t *records)
{
    return source_read(file->source, table->offset + first * table->record_size, records,
                       count * table->record_size);
}

static inline float value_at(const splat_file *file, const table *table, const uint8_t *record,
                             uint32_t column)
{
    const uint8_t *bytes = record + table->offsets[column];
    return table->types[column] == NUMBER_FLOAT32
               ? load_float(bytes, file->order)
               : (float)load_number(bytes, table->types[column], file->order);
}

// A record holds all the red coefficients, then the green and then the blue.
static void decode_harmonics(const splat_file *file, const uint8_t *record, float unit, float zero,
                             gaussian *splat)
{
    const uint32_t per_channel = file->harmonics.column_count / 3;
    for (uint32_t i = 1; i < harmonic_count(file->degree); i++)
        for (uint32_t k = 0; k < 3; k++)
            splat->harmonics[i][k] =
                value_at(file, &file->harmonics, record, k * per_channel + i - 1) * unit + zero;
}

static bool decode_trained(const void *context, size_t first, size_t count, gaussian *splats)
{
    const splat_file *file = context;
    const table *table = &file->splats;
    uint8_t records[SPLATS_PER_DECODING * MOST_RECORD_SIZE];
    if (!read_records(file, table, first, count, records))
        return false;
    for (const uint8_t *record = records; count-- > 0; record += table->record_size, splats++) {
        for (uint32_t k = 0; k < 3; k++) {
            splats->position[k] = value_at(file, table, record, k);
            splats->harmonics[0][k] = value_at(file, table, record, AT_COLOR + k);
            // Trainers of flat discs write only two scales.
            splats->scale[k] = AT_SCALE + k < table->column_count
                                   ? expf(value_at(file, table, record, AT_SCALE + k))
                                   : 0;
        }
        for (uint32_t k = 0; k < 4; k++)
            splats->rotation[k] = value_at(file, table, record, AT_ROTATION + k);
        splats->opacity = 1 / (1 + expf(-value_at(file, table, record, AT_OPACITY)));
        decode_harmonics(file, record, 1, 0, splats);
    }
    return true;
}

// The field of `size` bits that starts at bit `first`, from 0 to 1.
static float share_of(uint32_t word, uint32_t first, uint32_t size)
{
    const uint32_t most = (1u << size) - 1;
    return (float)(word >> first & most) / (float)most;
}

// `ranges` has three least values and then three greatest, for position, scale and colour in turn.
static void unpack_splat(const uint32_t words[PACKED_COUNT], const float *ranges, gaussian *splat)
{
    static const uint32_t firsts[3] = {21, 11, 0}, sizes[3] = {11, 10, 11};
    float smallest[3];
    for (uint32_t k = 0; k < 3; k++) {
        float values[3];
        for (uint32_t i = 0; i < 3; i++) {
            const float share =
                i < 2 ? share_of(words[i], firsts[k], sizes[k]) : share_of(words[i], 24 - 8 * k, 8);
            values[i] = ranges[6 * i + k] * (1 - share) + ranges[6 * i + 3 + k] * share;
        }
        splat->position[k] = values[0];
        splat->scale[k] = expf(values[1]);
        splat->harmonics[0][k] = harmonic_of_color(values[2]);
        smallest[k] = (share_of(words[3], 20 - 10 * k, 10) - 0.5f) * (float)M_SQRT2;
    }
    splat->opacity = share_of(words[2], 0, 8);
    splats_complete_rotation(splat->rotation, smallest, words[3] >> 30);
}

static uint32_t word_at(const splat_file *file, const uint8_t *record, size_t column)
{
    const uint8_t *bytes = record + file->splats.offsets[column];
    const number_type type = file->splats.types[column];
    if (type != NUMBER_FLOAT64)
        return (uint32_t)load_unsigned(bytes, number_size(type), file->order);
    const double value = load_double(bytes, file->order);
    return fabs(value) <= UINT32_MAX ? (uint32_t)(int64_t)value : 0;
}

static bool decode_packed(const void *context, size_t first, size_t count, gaussian *splats)
{
    const splat_file *file = context;
    uint8_t records[SPLATS_PER_DECODING * MOST_RECORD_SIZE];
    if (!read_records(file, &file->chunks, first / SPLATS_PER_CHUNK, 1, records))
        return false;
    float ranges[CHUNK_COUNT] = {[CHUNK_COUNT - 3] = 1, 1, 1};
    for (uint32_t i = 0; i < file->chunks.column_count; i++)
        ranges[i] = value_at(file, &file->chunks, records, i);
    if (!read_records(file, &file->splats, first, count, records))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t words[PACKED_COUNT];
        for (size_t k = 0; k < PACKED_COUNT; k++)
            words[k] = word_at(file, records + i * file->splats.record_size, k);
        unpack_splat(words, ranges, &splats[i]);
    }
    if (file->degree > 0 && !read_records(file, &file->harmonics, first, count, records))
        return false;
    for (size_t i = 0; i < count; i++) // The bytes' 256 steps span from -4 to 4.
        decode_harmonics(file, records + i * file->harmonics.record_size, 1.0f / 32, 1.0f / 64 - 4,
                         &splats[i]);
    return true;
}

static bool is_packed(const ply_header *header)
{
    return find_table(header, "vertex", PACKED).column_count == PACKED_COUNT;
}

bool ply_has_splats(const ply_header *header)
{
    return !ply_header_find(header, PLY_FACE) &&
           (is_packed(header) ||
            find_table(header, "vertex", TRAINED).column_count >= TRAINED_COUNT - 1);
}

static bool read_splats(reader *reader, const ply_header *header, const source *records,
                        byte_order order)
{
    const bool has_chunks = is_packed(header);
    splat_file file = {
        .source = records,
        .order = order,
        .splats = find_table(header, "vertex", has_chunks ? PACKED : TRAINED),
        .chunks = find_table(header, "chunk", CHUNK),
        .harmonics = find_table(header, has_chunks ? "sh" : "vertex", NULL),
    };
    while (file.degree < SPLAT_MAX_DEGREE &&
           3 * (harmonic_count(file.degree + 1) - 1) <= file.harmonics.column_count)
        file.degree++;
    if (has_chunks && (file.chunks.column_count < CHUNK_COUNT_WITHOUT_COLORS ||
                       file.chunks.count * SPLATS_PER_CHUNK < file.splats.count ||
                       (file.degree > 0 && file.harmonics.count < file.splats.count)))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "has too few 'chunk' or 'sh' records for its compressed splats");
    const splat_source source = {file.splats.count, file.degree, header->is_antialiased,
                                 has_chunks ? decode_packed : decode_trained, .context = &file};
    reader->scene->metadata.frame.up = header->up;
    return splats_read_scene(reader, &source, TRAINERS_UP);
}

// A word too few or too many would put every later number in the wrong property.
static bool check_number_count(reader *reader, const ply_header *header, uint64_t count)
{
    for (size_t i = 0; i < header->elements.count; i++) {
        const ply_element *element = &header->elements.items[i];
        if (element->has_lists)
            return true;
        const size_t width = element->properties.count;
        if (count < element->count * width)
            return ply_fail_short(reader, element, count / width);
        count -= element->count * width;
    }
    return count == 0 || reader_fail(reader, TUMBLE_ERROR_FORMAT,
                                     "has more words than its header's splats have properties");
}

bool ply_read_splats(reader *reader, const ply_header *header)
{
    if (header->encoding != PLY_TEXT)
        return read_splats(reader, header, &reader->source,
                           header->encoding == PLY_BIG_ENDIAN ? ORDER_BIG_ENDIAN
                                                              : ORDER_LITTLE_ENDIAN);
    const size_t size = reader->source.size - header->body_offset;
    char *text = arena_zeroed(reader->arena, size + SOURCE_PADDING, 1);
    if (!text || !reader_read_range(reader, &reader->source, header->body_offset, text, size))
        return false;
    number_array numbers = {0};
    size_t bad_count = 0; // These become NaN, and their splats are skipped with a warning.
    if (!number_array_parse(&numbers, NUMBER_FLOAT64, text, text + size, SEPARATED_BY_BLANKS,
                            reader->pool, &bad_count))
        return reader_out_of_memory(reader);
    arena_drop(reader->arena, text);
    const source records = {.size = numbers.count * sizeof(double),
                            .bytes = arena_keep(reader->arena, numbers.items)};
    return records.bytes && check_number_count(reader, header, numbers.count) &&
           read_splats(reader, header, &records, ORDER_NATIVE);
}
