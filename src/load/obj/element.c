// The statements f, l and p, which are most of a file. Nearly all faces are plain: triangles or
// quads of positive indices. Those take a fast path, and anything else starts again on the general
// one.
#include "load/obj/element.h"

#include "load/reader.h"
#include "load/text/fields.h"
#include "load/text/statement.h"
#include "mesh/triangulate/triangulate.h"

#include <math.h>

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
        const int32_t offset = (int32_t)((int64_t)chunk->attributes[attribute].count + number);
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
// corner before it, and a triangle with that one and the first.
const char *obj_element_parse(obj_chunk *chunk, element_kind kind, const char *start)
{
    obj_corner first = {0}, previous = {0}, corner;
    obj_element *element = NULL;
    const char *text = skip_blanks(start);
    for (uint32_t count = 0; !is_statement_end(*text); previous = corner, count++) {
        if (kind == TRIANGLES && count == LOAD_MAX_FACE_CORNERS)
            return obj_chunk_add_event(chunk, OBJ_HUGE_FACE, find_line_end(text));
        text = parse_corner(chunk, text, &corner);
        if (count == 0)
            first = corner;
        if (count < (uint32_t)kind)
            continue;
        element = obj_chunk_push(chunk, &chunk->elements[kind], sizeof *element);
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
        return obj_chunk_add_event(chunk, OBJ_SHORT_ELEMENT, start - 1);
    element->diagonals &= DIAGONAL_TO_PREVIOUS;
    return text;
}

// Returns false for 0, no digits or more than eight.
static inline bool read_plain_index(field_scanner *scanner, uint64_t *digits)
{
    return fields_fit(fields_digits(scanner, digits)) && *digits;
}

// It writes four bytes past the corner, which the caller fills in afterwards.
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
    array *triangles = &chunk->elements[TRIANGLES];
    if (triangles->count + 2 > triangles->capacity)
        return NULL;
    obj_element *first = (obj_element *)triangles->items + triangles->count, *second = first + 1;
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
    triangles->count += is_quad ? 2 : 1;
    return text;
}

const char *obj_element_parse_face(obj_chunk *chunk, const char *text)
{
    const char *end = parse_plain_face(chunk, text);
    return end ? end : obj_element_parse(chunk, TRIANGLES, text);
}

static int32_t larger(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

void obj_element_scan_indices(obj_chunk *chunk, element_kind kind)
{
    const obj_element *elements = chunk->elements[kind].items;
    const size_t count = chunk->elements[kind].count;
    int32_t position = chunk->highest[OBJ_POSITION], texcoord = chunk->highest[OBJ_TEXCOORD];
    int32_t normal = chunk->highest[OBJ_NORMAL];
    int32_t common_texcoord_bits = -1, common_normal_bits = -1, differences = 0, diagonals = 0;
    for (size_t i = 0; i < count; i++) {
        for (int corner = 0; corner < 3; corner++) {
            const int32_t *indices = elements[i].corners[corner].indices;
            position = larger(position, indices[OBJ_POSITION]);
            texcoord = larger(texcoord, indices[OBJ_TEXCOORD]);
            normal = larger(normal, indices[OBJ_NORMAL]);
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
