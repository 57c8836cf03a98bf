// Each parse_ function takes the text after a keyword, and gives some place further on in the line.
#include "load/obj_chunk.h"

#include "load/statement.h"
#include "mesh/triangulate.h"

#include <float.h>
#include <math.h>

static void *push(obj_chunk *chunk, column *column, size_t size)
{
    void *item = column_push(column, size);
    if (!item)
        chunk->is_out_of_memory = true;
    return item;
}

static const char *add_event(obj_chunk *chunk, obj_event_kind kind, const char *text)
{
    const span rest = statement_rest(text);
    const size_t start = chunk->texts.count, length = (size_t)(rest.end - rest.start);
    obj_event *event = push(chunk, &chunk->events, sizeof *event);
    if (!event || !column_extend(&chunk->texts, length + 1, 1, 0)) {
        chunk->is_out_of_memory = true;
        return rest.end;
    }
    char *copy = (char *)chunk->texts.items + start;
    memcpy(copy, rest.start, length);
    copy[length] = '\0';
    *event = (obj_event){kind, chunk->line_count, (uint32_t)chunk->attributes[OBJ_POSITION].count,
                         .text = start};
    for (element_kind i = 0; i < ELEMENT_KIND_COUNT; i++)
        event->element_counts[i] = (uint32_t)chunk->elements[i].count;
    return rest.end;
}

// Of the latest position.
static void add_color(obj_chunk *chunk, const double rgb[3])
{
    const size_t count = chunk->attributes[OBJ_POSITION].count;
    while (chunk->colors.count < count) {
        float *color = push(chunk, &chunk->colors, sizeof(float[3]));
        if (!color)
            return;
        for (int i = 0; i < 3; i++)
            color[i] = chunk->colors.count == count ? (float)rgb[i] : NAN;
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
    double *position = push(chunk, &chunk->attributes[OBJ_POSITION], sizeof(double[3]));
    if (!position)
        return text;
    if (count < 3 || !are_within(numbers, 3, DBL_MAX)) {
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
    float *texcoord = push(chunk, &chunk->attributes[OBJ_TEXCOORD], sizeof(float[2]));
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
    float *normal = push(chunk, &chunk->attributes[OBJ_NORMAL], sizeof(float[3]));
    for (int i = 0; normal && i < 3; i++)
        normal[i] = is_good ? (float)numbers[i] : NAN;
    return is_good ? text : add_event(chunk, OBJ_BAD_NORMAL, start);
}

// An index in any form but the usual one: signed, very long, or written as a real number.
static const char *parse_rare_index(obj_chunk *chunk, obj_attribute attribute, const char *text,
                                    int32_t *index)
{
    int64_t number = 0;
    const char *end = number_parse_integer(text, &number);
    if (end && *end == '.') {
        double real = 0;
        end = number_parse(text, &real);
        number = fabs(real) <= LOAD_MAX_ELEMENTS && real == floor(real) ? (int64_t)real : 0;
    }
    if (!end || !(is_number_end(*end) || *end == '/')) {
        for (end = text; !is_number_end(*end) && *end != '/';)
            end++;
        number = 0;
    }
    if (number < 0 && number >= -LOAD_MAX_ELEMENTS) {
        const int32_t offset = (int32_t)((int64_t)chunk->attributes[attribute].count + number);
        if (-offset > chunk->furthest_back[attribute])
            chunk->furthest_back[attribute] = -offset;
        *index = OBJ_CHUNK_START + offset;
    } else if (end == text && attribute != OBJ_POSITION) {
        *index = OBJ_NO_INDEX;
    } else {
        *index = number > 0 && number <= LOAD_MAX_ELEMENTS ? (int32_t)number - 1 : OBJ_BAD_INDEX;
    }
    return end;
}

static inline const char *parse_index(obj_chunk *chunk, obj_attribute attribute, const char *text,
                                      int32_t *index)
{
    uint32_t number;
    const char *end = text + number_parse_digits(text, &number);
    if (number > 0 && (*end == '/' || (unsigned char)*end <= ' '))
        *index = (int32_t)number - 1;
    else
        end = parse_rare_index(chunk, attribute, text, index);
    chunk->highest[attribute] =
        *index > chunk->highest[attribute] ? *index : chunk->highest[attribute];
    return end;
}

// v, v/vt, v//vn or v/vt/vn. Gives the start of the next word.
static inline const char *parse_corner(obj_chunk *chunk, const char *text, obj_corner *corner,
                                       uint32_t *usage)
{
    int32_t position, texcoord = OBJ_NO_INDEX, normal = OBJ_NO_INDEX;
    text = parse_index(chunk, OBJ_POSITION, text, &position);
    if (*text == '/' && *++text != '/')
        text = parse_index(chunk, OBJ_TEXCOORD, text, &texcoord);
    if (*text == '/')
        text = parse_index(chunk, OBJ_NORMAL, text + 1, &normal);
    while (!is_number_end(*text))
        text++;
    *corner = (obj_corner){{position, texcoord, normal}};
    *usage |= texcoord == OBJ_NO_INDEX ? 0 : OBJ_USES_TEXCOORDS;
    *usage |= normal == OBJ_NO_INDEX              ? OBJ_USES_NO_NORMAL
              : normal == position && normal >= 0 ? OBJ_USES_MATCHING_NORMAL
                                                  : OBJ_USES_OTHER_NORMAL;
    return skip_blanks(text + (*text == ','));
}

// Each corner, once there are enough, makes an element: a point by itself, a segment with the
// corner before it, and a triangle with that one and the first.
static inline const char *parse_elements(obj_chunk *chunk, element_kind kind, const char *start)
{
    column *elements = &chunk->elements[kind];
    obj_corner first = {0}, previous = {0}, corner;
    uint32_t count = 0, usage = 0;
    obj_element *element = NULL;
    const char *text = skip_blanks(start);
    for (; !is_statement_end(*text); previous = corner, count++) {
        if (kind == TRIANGLES && count == LOAD_MAX_FACE_CORNERS)
            return add_event(chunk, OBJ_HUGE_FACE, find_line_end(text));
        text = parse_corner(chunk, text, &corner, &usage);
        if (count == 0)
            first = corner;
        if (count < (uint32_t)kind)
            continue;
        element = push(chunk, elements, sizeof *element);
        if (!element)
            return text;
        element->corners[0] = kind == TRIANGLES ? first : previous;
        element->corners[1] = previous;
        element->corners[kind] = corner;
        element->line = chunk->line_count;
        element->diagonals = count > 2 ? DIAGONAL_TO_PREVIOUS | DIAGONAL_TO_NEXT : DIAGONAL_TO_NEXT;
    }
    if (!element)
        return add_event(chunk, OBJ_SHORT_ELEMENT, start - 1);
    element->diagonals &= DIAGONAL_TO_PREVIOUS;
    chunk->usage[kind] |= usage | (kind == TRIANGLES && count > 3 ? OBJ_USES_DIAGONALS : 0);
    return text;
}

static bool is_unused_keyword(span keyword)
{
    static const char *const keywords[] = {
        "vp",   "cstype", "deg",    "bmat",   "step",       "curv2",     "parm",     "trim",
        "hole", "scrv",   "sp",     "end",    "con",        "mg",        "bevel",    "c_interp",
        "lod",  "ctech",  "maplib", "usemap", "shadow_obj", "trace_obj", "d_interp", "stech",
        "call", "csh",    "bsp",    "bzp",    "cdc",        "cdp",       "res",
    };
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (span_is(keyword, keywords[i]))
            return true;
    return false;
}

static const char *parse_rare_statement(obj_chunk *chunk, span keyword)
{
    static const struct {
        const char *keyword;
        obj_event_kind kind;
    } events[] = {
        {"g", OBJ_GROUP},         {"o", OBJ_OBJECT},       {"s", OBJ_SMOOTHING},
        {"usemtl", OBJ_MATERIAL}, {"mtllib", OBJ_LIBRARY}, {"#MRGB", OBJ_POLYPAINT},
        {"curv", OBJ_FREE_FORM},  {"surf", OBJ_FREE_FORM},
    };
    if (span_is(keyword, "l") || span_is(keyword, "p"))
        return parse_elements(chunk, span_is(keyword, "l") ? LINES : POINTS, keyword.end);
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (span_is(keyword, events[i].keyword))
            return add_event(chunk, events[i].kind, keyword.end);
    if (is_statement_end(*keyword.start) || is_unused_keyword(keyword))
        return keyword.end;
    return add_event(chunk, OBJ_UNKNOWN_STATEMENT, keyword.start);
}

static const char *parse_statement(obj_chunk *chunk, const char *line)
{
    const span keyword = *line == 'v' || *line == 'f' ? (span){line, find_word_end(line + 1)}
                                                      : statement_keyword(line);
    const ptrdiff_t length = keyword.end - keyword.start;
    const int first = keyword.start[0] | 0x20, second = keyword.start[1] | 0x20;
    if (first == 'f' && (length == 1 || (length == 2 && second == 'o')))
        return parse_elements(chunk, TRIANGLES, keyword.end);
    if (first == 'v' && length == 1)
        return parse_position(chunk, keyword.end);
    if (first == 'v' && length == 2 && second == 'n')
        return parse_normal(chunk, keyword.end);
    if (first == 'v' && length == 2 && second == 't')
        return parse_texcoord(chunk, keyword.end);
    return parse_rare_statement(chunk, keyword);
}

static void clear(obj_chunk *chunk)
{
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++) {
        chunk->attributes[attribute].count = 0;
        chunk->highest[attribute] = OBJ_NO_INDEX;
        chunk->furthest_back[attribute] = 0;
    }
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        chunk->elements[kind].count = 0;
        chunk->usage[kind] = 0;
    }
    chunk->colors.count = chunk->events.count = chunk->texts.count = 0;
    chunk->line_count = 0;
}

bool obj_chunk_parse(obj_chunk *chunk, char *text, const char *end)
{
    clear(chunk);
    statement_join_lines(text, end);
    for (const char *line = text; line < end && !chunk->is_out_of_memory; chunk->line_count++)
        line = find_next_line(parse_statement(chunk, line));
    return !chunk->is_out_of_memory;
}

void obj_chunk_free(obj_chunk *chunk)
{
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++)
        free(chunk->attributes[attribute].items);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        free(chunk->elements[kind].items);
    free(chunk->colors.items);
    free(chunk->events.items);
    free(chunk->texts.items);
}
