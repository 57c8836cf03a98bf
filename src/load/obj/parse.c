// Each parse_ function takes the text after a keyword, and returns a place further on in the line.
#include "load/obj/parse.h"

#include "load/reader.h"
#include "load/text/chunks.h"
#include "load/text/fields.h"
#include "load/text/statement.h"
#include "mesh/triangulate/triangulate.h"

#include <float.h>
#include <math.h>

// ---- The chunk

// Passes on the result of LIST_PUSH(), and remembers a failure.
static inline void *pushed(obj_chunk *chunk, void *item)
{
    if (!item)
        chunk->is_out_of_memory = true;
    return item;
}

// Records an event on the current line, with a copy of the line from `text` on. Returns the end of
// that copy in the line.
static const char *add_event(obj_chunk *chunk, obj_event_kind kind, const char *text)
{
    const span rest = statement_rest(text);
    obj_event event = {kind, chunk->line_count, (uint32_t)chunk->vertices.positions.count,
                       .text = chunk->texts.count};
    for (element_kind i = 0; i < ELEMENT_KIND_COUNT; i++)
        event.element_counts[i] = (uint32_t)chunk->elements[i].count;
    chunk->is_out_of_memory |= !LIST_APPEND(chunk->texts, rest.start, span_length(rest)) ||
                               !LIST_ADD(chunk->texts, '\0') || !LIST_ADD(chunk->events, event);
    return rest.end;
}

// Empties the chunk, and keeps its memory.
static void clear_chunk(obj_chunk *chunk)
{
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++) {
        chunk->highest[attribute] = OBJ_NO_INDEX;
        chunk->furthest_back[attribute] = 0;
    }
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        chunk->elements[kind].count = 0;
    obj_vertices *vertices = &chunk->vertices;
    vertices->positions.count = vertices->texcoords.count = vertices->normals.count = 0;
    vertices->colors.count = chunk->events.count = chunk->texts.count = 0;
    chunk->line_count = 0;
    chunk->has_negative_index = false;
}

void obj_vertices_free(obj_vertices *vertices)
{
    LIST_FREE(vertices->positions);
    LIST_FREE(vertices->texcoords);
    LIST_FREE(vertices->normals);
    LIST_FREE(vertices->colors);
}

void obj_chunk_free(obj_chunk *chunk)
{
    obj_vertices_free(&chunk->vertices);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        LIST_FREE(chunk->elements[kind]);
    LIST_FREE(chunk->events);
    LIST_FREE(chunk->texts);
}

// ---- Faces, lines and points
//
// Nearly all faces are plain: triangles or quads of positive indices. Plain faces take a fast path,
// and anything else starts again on the general path.

static bool is_index_end(const char *text)
{
    return is_number_end(text) || *text == '/';
}

// Sets `*number` to 0 for a word that is not a whole number.
static const char *parse_whole_number(const char *text, int64_t *number)
{
    const char *end = number_parse_integer(text, number);
    // Scripts that save a table of reals write "1.000e+00".
    if (end && *end == '.') {
        double real = 0;
        end = number_parse(text, &real);
        *number = fabs(real) <= LOAD_MAX_ELEMENTS && real == floor(real) ? (int64_t)real : 0;
    }
    if (end && is_index_end(end))
        return end;
    *number = 0;
    while (!is_index_end(text))
        text++;
    return text;
}

static const char *parse_index(obj_chunk *chunk, obj_attribute attribute, const char *text,
                               int32_t *index)
{
    if (attribute != OBJ_POSITION && is_index_end(text))
        return text;
    int64_t number;
    text = parse_whole_number(text, &number);
    if (number < 0 && number >= -LOAD_MAX_ELEMENTS) {
        const int32_t offset = (int32_t)((int64_t)obj_count(&chunk->vertices, attribute) + number);
        if (-offset > chunk->furthest_back[attribute])
            chunk->furthest_back[attribute] = -offset;
        *index = OBJ_CHUNK_START + offset;
        chunk->has_negative_index = true;
    } else {
        *index = number > 0 && number <= LOAD_MAX_ELEMENTS ? (int32_t)number - 1 : OBJ_BAD_INDEX;
    }
    return text;
}

// v, v/vt, v//vn or v/vt/vn. Returns the start of the next word.
static const char *parse_corner(obj_chunk *chunk, const char *text, obj_corner *corner)
{
    *corner = (obj_corner){{OBJ_NO_INDEX, OBJ_NO_INDEX, OBJ_NO_INDEX}};
    text = parse_index(chunk, OBJ_POSITION, text, &corner->indices[OBJ_POSITION]);
    for (obj_attribute i = OBJ_TEXCOORD; i < OBJ_ATTRIBUTE_COUNT && *text == '/'; i++)
        text = parse_index(chunk, i, text + 1, &corner->indices[i]);
    while (!is_number_end(text))
        text++;
    return skip_blanks(text + (*text == ','));
}

// Each corner, once there are enough, makes an element: a point by itself, a segment with the
// previous corner, and a triangle with the previous corner and the first.
static const char *parse_elements(obj_chunk *chunk, element_kind kind, const char *start)
{
    obj_corner first = {0}, previous = {0}, corner;
    obj_element *element = NULL;
    const char *text = skip_blanks(start);
    for (uint32_t count = 0; !is_statement_end(*text); previous = corner, count++) {
        if (kind == TRIANGLES && count == LOAD_MAX_FACE_CORNERS)
            return add_event(chunk, OBJ_HUGE_FACE, find_line_end(text));
        text = parse_corner(chunk, text, &corner);
        if (count == 0)
            first = corner;
        if (count < (uint32_t)kind)
            continue;
        element = pushed(chunk, LIST_PUSH(chunk->elements[kind]));
        if (!element)
            return text;
        *element = (obj_element){
            .corners = {kind == TRIANGLES ? first
                        : kind == LINES   ? previous
                                          : corner,
                        kind == TRIANGLES ? previous : corner, corner},
            .line = chunk->line_count,
            .diagonals = kind == TRIANGLES ? triangulate_fan_diagonals(count - 2, UINT32_MAX) : 0,
        };
    }
    if (!element)
        return add_event(chunk, OBJ_SHORT_ELEMENT, start - 1);
    element->diagonals &= DIAGONAL_TO_PREVIOUS;
    return text;
}

// Returns false for 0, no digits or more than eight.
static inline bool read_plain_index(field_scanner *scanner, uint64_t *digits)
{
    return fields_fit(fields_digits(scanner, digits)) && *digits;
}

// This writes four bytes past the corner, which the caller overwrites afterwards.
__attribute__((always_inline)) static inline bool
parse_plain_corner(field_scanner *scanner, obj_element *element, size_t corner)
{
    uint64_t digits[OBJ_ATTRIBUTE_COUNT] = {0};
    if (!read_plain_index(scanner, &digits[OBJ_POSITION]))
        return false;
    if (*scanner->at == '/') {
        if (scanner->at[1] == '/')
            fields_advance(scanner);
        else if (!read_plain_index(scanner, &digits[OBJ_TEXCOORD]))
            return false;
        if (*scanner->at == '/' && !read_plain_index(scanner, &digits[OBJ_NORMAL]))
            return false;
    }
    // The file counts from 1, so an absent index becomes OBJ_NO_INDEX.
    const four_integers indices = fields_join(digits) - 1;
    memcpy((char *)element + corner * sizeof(obj_corner), &indices, sizeof indices);
    return true;
}

// A triangle or a quad, with one space before each corner; NULL for anything else.
static const char *parse_plain_face(obj_chunk *chunk, const char *text)
{
    if (!LIST_RESERVE(chunk->elements[TRIANGLES], 2))
        return NULL;
    size_t *count = &chunk->elements[TRIANGLES].count;
    obj_element *first = &chunk->elements[TRIANGLES].items[*count], *second = first + 1;
    field_scanner scanner = fields_begin(text);
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++)
        if (*scanner.at != ' ' || !parse_plain_corner(&scanner, first, i))
            return NULL;
    const bool is_quad = *scanner.at == ' ' && is_digit(scanner.at[1]);
    if (is_quad && !parse_plain_corner(&scanner, second, 2))
        return NULL;
    text = scanner.at;
    if (*text == ' ')
        text++;
    if (!is_line_end(*text))
        return NULL;
    first->line = chunk->line_count;
    first->diagonals = is_quad ? DIAGONAL_TO_NEXT : 0;
    if (is_quad) {
        second->corners[0] = first->corners[0];
        second->corners[1] = first->corners[2];
        second->line = chunk->line_count;
        second->diagonals = DIAGONAL_TO_PREVIOUS;
    }
    *count += is_quad ? 2 : 1;
    return text;
}

static const char *parse_face(obj_chunk *chunk, const char *text)
{
    const char *end = parse_plain_face(chunk, text);
    return end ? end : parse_elements(chunk, TRIANGLES, text);
}

// Once the chunk is parsed, sets its `usage` and raises its `highest` indices.
static void scan_indices(obj_chunk *chunk, element_kind kind)
{
    const obj_element *elements = chunk->elements[kind].items;
    const size_t count = chunk->elements[kind].count;
    int32_t position = chunk->highest[OBJ_POSITION], texcoord = chunk->highest[OBJ_TEXCOORD];
    int32_t normal = chunk->highest[OBJ_NORMAL];
    int32_t common_texcoord_bits = -1, common_normal_bits = -1, differences = 0, diagonals = 0;
    for (size_t i = 0; i < count; i++) {
        for (int corner = 0; corner < 3; corner++) {
            const int32_t *indices = elements[i].corners[corner].indices;
            position = MAX(position, indices[OBJ_POSITION]);
            texcoord = MAX(texcoord, indices[OBJ_TEXCOORD]);
            normal = MAX(normal, indices[OBJ_NORMAL]);
            common_texcoord_bits &= indices[OBJ_TEXCOORD];
            common_normal_bits &= indices[OBJ_NORMAL];
            differences |= indices[OBJ_NORMAL] ^ indices[OBJ_POSITION];
        }
        diagonals |= elements[i].diagonals;
    }
    chunk->highest[OBJ_POSITION] = position;
    chunk->highest[OBJ_TEXCOORD] = texcoord;
    chunk->highest[OBJ_NORMAL] = normal;
    // Equal offsets from the chunk's start need not be equal indices.
    const uint32_t normal_usage = common_normal_bits == OBJ_NO_INDEX ? OBJ_USES_NO_NORMAL
                                  : differences || chunk->has_negative_index
                                      ? OBJ_USES_OTHER_NORMAL
                                      : OBJ_USES_MATCHING_NORMAL;
    chunk->usage[kind] = (count ? normal_usage : 0) |
                         (common_texcoord_bits == OBJ_NO_INDEX ? 0 : OBJ_USES_TEXCOORDS) |
                         (diagonals ? OBJ_USES_DIAGONALS : 0);
}

// ---- Vertices, and the other statements

// Sets the colour of the latest position.
static void add_color(obj_chunk *chunk, const double rgb[3])
{
    const size_t count = chunk->vertices.positions.count;
    while (chunk->vertices.colors.count < count) {
        float *color = pushed(chunk, LIST_PUSH(chunk->vertices.colors));
        if (!color)
            return;
        for (int i = 0; i < 3; i++)
            color[i] = chunk->vertices.colors.count == count ? (float)rgb[i] : NAN;
    }
}

static bool are_within(const double *numbers, uint32_t count, double limit)
{
    bool is_within = true;
    for (uint32_t i = 0; i < count; i++)
        is_within &= fabs(numbers[i]) <= limit;
    return is_within;
}

static const char *parse_position(obj_chunk *chunk, const char *start)
{
    const char *text = start;
    double numbers[6];
    const uint32_t count = statement_numbers(&text, numbers, 6);
    double *position = pushed(chunk, LIST_PUSH(chunk->vertices.positions));
    if (!position)
        return text;
    const bool is_flat = count == 2 && is_statement_end(*text);
    if (is_flat)
        numbers[2] = 0;
    if ((count < 3 && !is_flat) || !are_within(numbers, 3, DBL_MAX)) {
        position[0] = position[1] = position[2] = NAN;
        return add_event(chunk, OBJ_BAD_POSITION, start);
    }
    memcpy(position, numbers, sizeof(double[3]));
    if (count == 6 && are_within(numbers + 3, 3, MESH_MAX_COORDINATE))
        add_color(chunk, numbers + 3);
    else if (count > 4 || !is_statement_end(*text))
        return add_event(chunk, OBJ_BAD_COLOR, start);
    return text;
}

static const char *parse_texcoord(obj_chunk *chunk, const char *start)
{
    const char *text = start;
    double numbers[2] = {0};
    const uint32_t count = statement_numbers(&text, numbers, 2);
    const bool is_good = (count == 2 || (count == 1 && is_statement_end(*text))) &&
                         are_within(numbers, 2, MESH_MAX_COORDINATE);
    float *texcoord = pushed(chunk, LIST_PUSH(chunk->vertices.texcoords));
    for (int i = 0; texcoord && i < 2; i++)
        texcoord[i] = is_good ? (float)numbers[i] : NAN;
    return is_good ? text : add_event(chunk, OBJ_BAD_TEXCOORD, start);
}

static const char *parse_normal(obj_chunk *chunk, const char *start)
{
    const char *text = start;
    double numbers[3];
    const bool is_good =
        statement_numbers(&text, numbers, 3) == 3 && are_within(numbers, 3, MESH_MAX_COORDINATE);
    float *normal = pushed(chunk, LIST_PUSH(chunk->vertices.normals));
    for (int i = 0; normal && i < 3; i++)
        normal[i] = is_good ? (float)numbers[i] : NAN;
    return is_good ? text : add_event(chunk, OBJ_BAD_NORMAL, start);
}

static const char *parse_rare_statement(obj_chunk *chunk, span keyword)
{
    static const char *const events[] = {
        [OBJ_OBJECT] = "o",
        [OBJ_GROUP] = "g",
        [OBJ_SMOOTHING] = "s",
        [OBJ_MATERIAL] = "usemtl",
        [OBJ_LIBRARY] = "mtllib",
        [OBJ_POLYPAINT] = "#MRGB",
        [OBJ_FREE_FORM] = "curv surf",
    };
    static const char unused[] = "vp cstype deg bmat step curv2 parm trim hole scrv sp end con mg "
                                 "bevel c_interp lod ctech maplib usemap shadow_obj trace_obj "
                                 "d_interp stech call csh bsp bzp cdc cdp res";
    if (span_length(keyword) == 0)
        return keyword.end;
    if (span_is_one_of(keyword, "l p"))
        return parse_elements(chunk, span_is(keyword, "l") ? LINES : POINTS, keyword.end);
    const obj_event_kind kind =
        span_look_up(keyword, events, COUNT_OF(events), OBJ_UNKNOWN_STATEMENT);
    if (kind != OBJ_UNKNOWN_STATEMENT)
        return add_event(chunk, kind, keyword.end);
    if (*keyword.start == '#' || span_is_one_of(keyword, unused))
        return keyword.end;
    return add_event(chunk, OBJ_UNKNOWN_STATEMENT, keyword.start);
}

// The fast path for a line of exactly `count` plain decimals. Returns the line's end, or else NULL.
__attribute__((always_inline)) static inline const char *
parse_plain_attribute(obj_vertices *vertices, obj_attribute attribute, const char *text, int count)
{
    double numbers[3];
    text = fields_decimals(text, numbers, count);
    if (!text || !is_line_end(*text))
        return NULL;
    if (attribute == OBJ_POSITION)
        return LIST_APPEND(vertices->positions, numbers, 1) ? text : NULL;
    float *added = attribute == OBJ_NORMAL ? (float *)LIST_PUSH(vertices->normals)
                                           : (float *)LIST_PUSH(vertices->texcoords);
    for (int i = 0; added && i < count; i++)
        added[i] = (float)numbers[i];
    return added ? text : NULL;
}

_Static_assert((int)CHUNK_PADDING >= (int)FIELDS_BLOCK_SIZE,
               "a block may start at the last line end");

static const char *parse_plain_statement(obj_chunk *chunk, const char *line)
{
    if (line[0] == 'f')
        return line[1] == ' ' ? parse_face(chunk, line + 1) : NULL;
    if (line[0] != 'v')
        return NULL;
    if (line[1] == 'n')
        return parse_plain_attribute(&chunk->vertices, OBJ_NORMAL, line + 2, 3);
    if (line[1] == 't')
        return parse_plain_attribute(&chunk->vertices, OBJ_TEXCOORD, line + 2, 2);
    return parse_plain_attribute(&chunk->vertices, OBJ_POSITION, line + 1, 3);
}

static const char *parse_statement(obj_chunk *chunk, const char *line)
{
    const span keyword =
        *line == 'v' ? (span){line, find_word_end(line + 1)} : statement_keyword(line);
    const ptrdiff_t length = keyword.end - keyword.start;
    const int first = keyword.start[0] | 0x20, second = keyword.start[1] | 0x20;
    if (first == 'f' && (length == 1 || (length == 2 && second == 'o')))
        return parse_face(chunk, keyword.end);
    if (first == 'v' && length == 1)
        return parse_position(chunk, keyword.end);
    if (first == 'v' && length == 2 && second == 'n')
        return parse_normal(chunk, keyword.end);
    if (first == 'v' && length == 2 && second == 't')
        return parse_texcoord(chunk, keyword.end);
    return parse_rare_statement(chunk, keyword);
}

bool obj_parse_chunk(obj_chunk *chunk, char *text, const char *end)
{
    assert(text == end || is_line_end(end[-1]));
    clear_chunk(chunk);
    statement_join_lines(text, end);
    for (const char *line = text; line < end && !chunk->is_out_of_memory; chunk->line_count++) {
        const char *parsed = parse_plain_statement(chunk, line);
        line = find_next_line(parsed ? parsed : parse_statement(chunk, line));
    }
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        scan_indices(chunk, kind);
    return !chunk->is_out_of_memory;
}
