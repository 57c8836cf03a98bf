#include "load/ply/header.h"

#include "base/error.h"
#include "base/text.h"
#include "load/text/chunks.h"
#include "load/text/statement.h"
#include "os/memory.h"
#include "os/path.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// ---- PLY

// Each entry lists the spellings of the enum value that is its index, separated by spaces.
static const char *const type_names[] = {
    [NUMBER_INT8] = "char int8",        [NUMBER_UINT8] = "uchar uint8 bool",
    [NUMBER_INT16] = "short int16",     [NUMBER_UINT16] = "ushort uint16",
    [NUMBER_INT32] = "int int32",       [NUMBER_UINT32] = "uint uint32",
    [NUMBER_INT64] = "int64",           [NUMBER_UINT64] = "uint64",
    [NUMBER_FLOAT32] = "float float32", [NUMBER_FLOAT64] = "double float64",
};

static const char *const field_names[] = {
    [PLY_X] = "x",
    [PLY_Y] = "y",
    [PLY_Z] = "z",
    [PLY_NORMAL_X] = "nx normal_x",
    [PLY_NORMAL_Y] = "ny normal_y",
    [PLY_NORMAL_Z] = "nz normal_z",
    [PLY_RED] = "red r diffuse_red f_dc_0",
    [PLY_GREEN] = "green g diffuse_green f_dc_1",
    [PLY_BLUE] = "blue b diffuse_blue f_dc_2",
    [PLY_U] = "u s texture_u texture_s",
    [PLY_V] = "v t texture_v texture_t",
    [PLY_INTENSITY] = "intensity scalar_intensity reflectance",
    [PLY_CLASS] = "class classification scalar_classification label",
    [PLY_TEXTURE_NUMBER] = "texnumber",
    [PLY_EDGE_START] = "vertex1",
    [PLY_EDGE_END] = "vertex2",
    [PLY_CORNERS] = "vertex_indices vertex_index",
    [PLY_CORNER_TEXCOORDS] = "texcoord",
};

static const char *const role_names[] = {
    [PLY_VERTEX] = "vertex", [PLY_FACE] = "face", [PLY_STRIP] = "tristrips", [PLY_EDGE] = "edge"};

static const char *const encoding_names[] = {
    [PLY_TEXT] = "ascii",
    [PLY_LITTLE_ENDIAN] = "binary_little_endian",
    [PLY_BIG_ENDIAN] = "binary_big_endian",
};

static span next_word(const char **text)
{
    const char *start = skip_blanks(*text);
    *text = find_word_end(start);
    return (span){start, *text};
}

static bool fail_at(reader *reader, const ply_header *header, const char *what, span word)
{
    return error_set(reader->error, TUMBLE_ERROR_FORMAT, "%s:%" PRIu32 ": '%.*s' %s",
                     reader->source.path, header->line_count, (int)MIN(span_length(word), 64),
                     word.start, what);
}

static bool parse_format(reader *reader, ply_header *header, const char *text)
{
    const span name = next_word(&text);
    header->encoding = span_look_up(name, encoding_names, COUNT_OF(encoding_names), 0);
    return span_is_one_of(name, encoding_names[header->encoding]) ||
           fail_at(reader, header, "is not a PLY format", name);
}

static bool parse_element(reader *reader, ply_header *header, const char *text)
{
    const span name = next_word(&text), number = next_word(&text);
    int64_t count = 0;
    if (number_parse_integer(number.start, &count) != text || count < 0)
        return fail_at(reader, header, "is not a count of records", number);
    ply_role role = span_look_up(name, role_names, COUNT_OF(role_names), 0);
    if (count == 0 || (role != PLY_OTHER && ply_header_find(header, role)))
        role = PLY_OTHER;
    ply_element element = {.role = role, .count = (uint64_t)count};
    snprintf(element.name, sizeof element.name, "%.*s", (int)span_length(name), name.start);
    return ARENA_ADD(reader->arena, header->elements, element);
}

static bool parse_type(reader *reader, const ply_header *header, span name, number_type *type)
{
    *type = span_look_up(name, type_names, COUNT_OF(type_names), 0);
    return *type != NUMBER_NONE || fail_at(reader, header, "is not a PLY type", name);
}

static bool parse_property(reader *reader, ply_header *header, const char *text)
{
    ply_property property = {0};
    const span type = next_word(&text);
    const bool is_list = span_is_one_of(type, "list");
    if (is_list && !parse_type(reader, header, next_word(&text), &property.length_type))
        return false;
    if (!parse_type(reader, header, is_list ? next_word(&text) : type, &property.type))
        return false;
    const span name = next_word(&text);
    if (header->elements.count == 0)
        return fail_at(reader, header, "is a property of no element", name);

    assert(header->elements.items);
    ply_element *element = &header->elements.items[header->elements.count - 1];
    property.field = span_look_up(name, field_names, COUNT_OF(field_names), 0);
    if (is_list != (property.field >= PLY_CORNERS) ||
        ply_has(element, property.field, property.field))
        property.field = PLY_IGNORED;
    snprintf(property.name, sizeof property.name, "%.*s", (int)span_length(name), name.start);
    element->fields |= 1u << property.field;
    element->has_lists |= is_list;
    element->has_real_colors |= property.field == PLY_RED && number_is_real(property.type);
    element->has_splat_colors |= property.field == PLY_RED && span_is_one_of(name, "f_dc_0");
    element->min_size += number_size(is_list ? property.length_type : property.type);
    return ARENA_ADD(reader->arena, element->properties, property);
}

static bool parse_comment(reader *reader, ply_header *header, const char *text)
{
    const span keyword = next_word(&text);
    const char *rest = text;
    const span value = next_word(&rest);
    header->is_antialiased |=
        span_is_one_of(keyword, "postshot.anti_aliasing=1") ||
        (span_is_one_of(keyword, "SplatRenderMode:") && span_is_one_of(value, "mip"));
    if (span_is_one_of(keyword, "Vertical") && span_is_one_of(value, "Axis:") &&
        span_is_one_of(next_word(&rest), "z"))
        header->up = (vector){0, 0, 1};
    if (!span_is_one_of(keyword, "TextureFile"))
        return true;
    span name = statement_rest(text);
    // MeshLab's placeholder is the model's own name, without its extension.
    static const char placeholder[] = "<this>";
    char own[PATH_SIZE];
    if (span_length(name) < PATH_SIZE &&
        strncmp(name.start, placeholder, strlen(placeholder)) == 0) {
        const char *model = path_file_name(reader->source.path);
        name.start += strlen(placeholder);
        snprintf(own, sizeof own, "%.*s%.*s", (int)(path_extension(model) - model), model,
                 (int)span_length(name), name.start);
        name = (span){own, own + strlen(own)};
    }
    const texture_request request = {(uint32_t)header->textures.count,
                                     .name =
                                         arena_text(reader->arena, name.start, span_length(name)),
                                     .named_in = reader->source.path, .line = header->line_count};
    return ARENA_ADD(reader->arena, header->textures, request);
}

static bool parse_line(reader *reader, ply_header *header, const char *text)
{
    const span keyword = next_word(&text);
    if (span_is_one_of(keyword, "format"))
        return parse_format(reader, header, text);
    if (span_is_one_of(keyword, "element"))
        return parse_element(reader, header, text);
    if (span_is_one_of(keyword, "property"))
        return parse_property(reader, header, text);
    if (span_is_one_of(keyword, "comment"))
        return parse_comment(reader, header, text);
    if (span_length(keyword) && !span_is_one_of(keyword, "ply obj_info"))
        reader_warn(reader, TUMBLE_WARNING_SYNTAX, reader->source.path, header->line_count,
                    "not a statement of a PLY header; skipped the line");
    return true;
}

// A line feed that is not the file's follows the text, at `end`.
static bool parse_header(reader *reader, ply_header *header, const char *start, const char *end)
{
    const char *text = start;
    for (; text < end && is_line_end(*skip_blanks(text)); text = find_next_line(text))
        header->line_count++;
    const char *magic = text;
    if (text >= end || !span_is_one_of(next_word(&magic), "ply"))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "not a PLY file: it does not start with 'ply'");
    // Binary data may start with a line feed, which is no part of a header that ends lines in CR.
    const bool ends_in_cr = find_next_line(text)[-1] == '\r';
    for (; text < end; text = find_next_line(text)) {
        header->line_count++;
        const char *rest = text;
        if (span_is_one_of(next_word(&rest), "end_header")) {
            const char *body = ends_in_cr ? find_line_end(rest) + 1 : find_next_line(rest);
            header->body_offset += (uint64_t)((body < end ? body : end) - start);
            return true;
        }
        if (!parse_line(reader, header, text))
            return false;
    }
    if (end - start == HEAD_SIZE)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT, "the header is past the limit of 1 MiB");
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "the file ends before end_header");
}

static void drop_empty_elements(ply_header *header)
{
    ply_element *elements = header->elements.items;
    size_t kept = 0;
    for (size_t i = 0; i < header->elements.count; i++)
        if (elements[i].count && elements[i].properties.count)
            elements[kept++] = elements[i];
    header->elements.count = kept;
}

// This comes before anything is allocated for the counts.
static bool check_counts(reader *reader, ply_header *header)
{
    drop_empty_elements(header);
    const ply_element *elements = header->elements.items;
    // In text a value is at least a digit and a space, but the very last needs no space.
    const bool is_text = header->encoding == PLY_TEXT;
    uint64_t room = reader->source.size - header->body_offset + is_text;
    for (size_t i = 0; i < header->elements.count; i++) {
        const size_t value_count =
            elements[i].has_optional_colors ? 1 : elements[i].properties.count;
        const size_t size = is_text ? 2 * value_count : elements[i].min_size;
        if (elements[i].count > room / size)
            return ply_fail_short(reader, &elements[i], room / size);
        if (!reader_check_count(reader, elements[i].count, "records"))
            return false;
        room -= elements[i].count * size;
    }
    return true;
}

bool ply_header_read(reader *reader, ply_header *header)
{
    size_t size;
    char *text = chunks_read_head(reader, &header->body_offset, &size);
    return text && parse_header(reader, header, text, text + size) && check_counts(reader, header);
}

const ply_element *ply_header_find(const ply_header *header, ply_role role)
{
    const ply_element *elements = header->elements.items;
    for (size_t i = 0; i < header->elements.count; i++)
        if (elements[i].role == role)
            return &elements[i];
    return NULL;
}

bool ply_fail_short(reader *reader, const ply_element *element, uint64_t held)
{
    return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                       "the header claims %" PRIu64
                       " '%s' records, but the file holds at most %" PRIu64,
                       element->count, element->name, held);
}

// ---- OFF, which is a text PLY's body after a shorter header

#define REAL(name) "property float " name "\n"
#define NORMAL REAL("nx") REAL("ny") REAL("nz")
#define COLOR REAL("red") REAL("green") REAL("blue")

typedef struct off_header {
    char prefix[8]; // The letters before "OFF": ST for texture coordinates, C colours, N normals.
    int64_t counts[2]; // Of vertices and faces.
} off_header;

static const char *skip_remarks(const char *text, const char *end, uint32_t *line_count)
{
    for (; text < end && is_statement_end(*skip_blanks(text)); text = find_next_line(text))
        ++*line_count;
    return MIN(text, end);
}

// Returns where the vertices start, or NULL. ModelNet's files have "OFF123 456 0" on one line.
static const char *parse_off_header(off_header *off, const char *text, const char *end,
                                    uint32_t *line_count)
{
    text = skip_blanks(skip_remarks(text, end, line_count));
    const size_t length = strspn(text, "STCN");
    if (length < sizeof off->prefix && text_starts_caseless(text + length, "OFF")) {
        memcpy(off->prefix, text, length);
        text = skip_remarks(text + length + 3, end, line_count);
    }
    for (int i = 0; text && i < 2; i++)
        text = number_parse_integer(skip_blanks(text), &off->counts[i]);
    if (!text || off->counts[0] < 0 || off->counts[1] < 0)
        return NULL;
    ++*line_count;
    return skip_remarks(find_next_line(text), end, line_count);
}

enum { MAX_VERTEX_WIDTH = 12 };

// What the first vertices show of the numbers on their lines.
typedef struct off_sample {
    uint32_t width;
    // Whether the three numbers from each column on are unfit to be a normal, or a colour.
    bool is_no_normal[MAX_VERTEX_WIDTH], is_no_color[MAX_VERTEX_WIDTH];
    bool has_fractions; // After the position.
} off_sample;

static off_sample sample_vertices(const char *text, const char *end, int64_t count)
{
    off_sample sample = {0};
    for (int64_t i = 0; i < MIN(count, 1000) && text < end; i++) {
        double values[MAX_VERTEX_WIDTH + 2] = {0};
        const uint32_t width = statement_numbers(&text, values, MAX_VERTEX_WIDTH);
        sample.width = i == 0 ? width : sample.width;
        for (uint32_t k = 3; k < width; k++) {
            const double *three = &values[k];
            sample.is_no_normal[k] |=
                !(fabs(hypot(three[0], hypot(three[1], three[2])) - 1) < 0.01);
            sample.is_no_color[k] |= !(three[0] >= 0 && three[1] >= 0 && three[2] >= 0);
            sample.has_fractions |= three[0] != floor(three[0]);
        }
        text = skip_remarks(find_next_line(text), end, &(uint32_t){0});
    }
    return sample;
}

// Returns the properties that follow x, y and z. Writers leave letters out of the keyword, and
// MeshLab's NCOFF has the colour before the normal, against the standard. So the numbers decide,
// and the keyword only where they fit both ways.
static const char *describe_vertices(const char *prefix, const off_sample *sample)
{
    const char *normal = strchr(prefix, 'N'), *color = strchr(prefix, 'C');
    const uint32_t width = sample->width - (strchr(prefix, 'S') && sample->width >= 5 ? 2 : 0);
    if (width >= 9 && width <= 10) {
        const bool fits_first = !sample->is_no_normal[3],
                   fits_last = !sample->is_no_normal[width - 3];
        if (!fits_first && !fits_last && !normal)
            return color ? COLOR : "";
        if (fits_first == fits_last ? !(normal && color && normal < color) : fits_first)
            return NORMAL COLOR;
        return width == 10 ? COLOR REAL("alpha") NORMAL : COLOR NORMAL;
    }
    if (width < 6)
        return "";
    if (normal || (!color && width == 6 && !sample->is_no_normal[3] &&
                   (sample->is_no_color[3] || sample->has_fractions)))
        return normal && color && sample->is_no_normal[3] ? COLOR : NORMAL;
    return color || (width <= 7 && !sample->is_no_color[3]) ? COLOR : "";
}

// Nothing in the header says whether faces have colours, so the last faces are looked at.
static bool have_faces_colors(const source *source, int64_t face_count)
{
    enum { TAIL = 32 << 10, MAX_VALUES = 256 };
    char tail[TAIL + 1 + CHUNK_PADDING] = {0};
    const size_t size = MIN(source->size, TAIL);
    if (!source_read(source, source->size - size, tail, size))
        return false;
    tail[size] = '\n';
    int64_t rows_since_color = face_count;
    for (const char *line = find_next_line(tail); line < tail + size; line = find_next_line(line)) {
        double values[MAX_VALUES];
        const uint32_t count = statement_numbers(&line, values, MAX_VALUES);
        if (count > 0)
            rows_since_color = count >= values[0] + 4 ? 0 : rows_since_color + 1;
    }
    return rows_since_color < face_count;
}

bool off_header_read(reader *reader, ply_header *header)
{
    uint64_t start;
    size_t size;
    char *head = chunks_read_head(reader, &start, &size);
    if (!head)
        return false;
    off_header off = {0};
    uint32_t line_count = 0;
    const char *body = parse_off_header(&off, head, head + size, &line_count);
    if (!body)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is not a text OFF file: it does not start with its counts");
    const off_sample sample = sample_vertices(body, head + size, off.counts[0]);

    char text[512 + CHUNK_PADDING] = {0};
    const int length = snprintf(text, sizeof text,
                                "ply\nelement vertex %" PRId64 "\n%s%selement face %" PRId64
                                "\nproperty list uint uint vertex_indices\n%send_header\n",
                                off.counts[0], REAL("x") REAL("y") REAL("z"),
                                describe_vertices(off.prefix, &sample), off.counts[1],
                                have_faces_colors(&reader->source, off.counts[1]) ? COLOR : "");
    if (!parse_header(reader, header, text, text + length))
        return false;
    header->body_offset = start + (uint64_t)(body - head);
    header->line_count = line_count;
    header->elements.items[1].has_optional_colors = true;
    return check_counts(reader, header);
}
