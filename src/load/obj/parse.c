// Each parse_ function takes the text after a keyword, and returns a place further on in the line.
#include "load/obj/parse.h"

#include "load/obj/element.h"
#include "load/text/chunks.h"
#include "load/text/fields.h"
#include "load/text/statement.h"

#include <float.h>
#include <math.h>

// Sets the colour of the latest position.
static void add_color(obj_chunk *chunk, const double rgb[3])
{
    const size_t count = chunk->attributes[OBJ_POSITION].count;
    while (chunk->colors.count < count) {
        float *color = obj_chunk_push(chunk, &chunk->colors, sizeof(float[3]));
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
    double *position = obj_chunk_push(chunk, &chunk->attributes[OBJ_POSITION], sizeof(double[3]));
    if (!position)
        return text;
    const bool is_flat = count == 2 && is_statement_end(*text);
    if (is_flat)
        numbers[2] = 0;
    if ((count < 3 && !is_flat) || !are_within(numbers, 3, DBL_MAX)) {
        position[0] = position[1] = position[2] = NAN;
        return obj_chunk_add_event(chunk, OBJ_BAD_POSITION, start);
    }
    memcpy(position, numbers, sizeof(double[3]));
    if (count == 6 && are_within(numbers + 3, 3, MESH_MAX_COORDINATE))
        add_color(chunk, numbers + 3);
    else if (count > 4 || !is_statement_end(*text))
        return obj_chunk_add_event(chunk, OBJ_BAD_COLOR, start);
    return text;
}

static const char *parse_texcoord(obj_chunk *chunk, const char *start)
{
    const char *text = start;
    double numbers[2] = {0};
    const uint32_t count = statement_numbers(&text, numbers, 2);
    const bool is_good = (count == 2 || (count == 1 && is_statement_end(*text))) &&
                         are_within(numbers, 2, MESH_MAX_COORDINATE);
    float *texcoord = obj_chunk_push(chunk, &chunk->attributes[OBJ_TEXCOORD], sizeof(float[2]));
    for (int i = 0; texcoord && i < 2; i++)
        texcoord[i] = is_good ? (float)numbers[i] : NAN;
    return is_good ? text : obj_chunk_add_event(chunk, OBJ_BAD_TEXCOORD, start);
}

static const char *parse_normal(obj_chunk *chunk, const char *start)
{
    const char *text = start;
    double numbers[3];
    const bool is_good =
        statement_numbers(&text, numbers, 3) == 3 && are_within(numbers, 3, MESH_MAX_COORDINATE);
    float *normal = obj_chunk_push(chunk, &chunk->attributes[OBJ_NORMAL], sizeof(float[3]));
    for (int i = 0; normal && i < 3; i++)
        normal[i] = is_good ? (float)numbers[i] : NAN;
    return is_good ? text : obj_chunk_add_event(chunk, OBJ_BAD_NORMAL, start);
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
        return obj_element_parse(chunk, span_is(keyword, "l") ? LINES : POINTS, keyword.end);
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (span_is(keyword, events[i].keyword))
            return obj_chunk_add_event(chunk, events[i].kind, keyword.end);
    if (is_statement_end(*keyword.start) || is_unused_keyword(keyword))
        return keyword.end;
    return obj_chunk_add_event(chunk, OBJ_UNKNOWN_STATEMENT, keyword.start);
}

// The fast path for a line of exactly `count` plain decimals. Returns its end, or else NULL.
__attribute__((always_inline)) static inline const char *
parse_plain_attribute(obj_chunk *chunk, obj_attribute attribute, const char *text, int count)
{
    array *items = &chunk->attributes[attribute];
    double numbers[3];
    text = fields_decimals(text, numbers, count);
    if (!text || !is_line_end(*text) || items->count == items->capacity)
        return NULL;
    const size_t first = items->count++ * (size_t)count;
    for (int i = 0; i < count; i++) {
        if (attribute == OBJ_POSITION)
            ((double *)items->items + first)[i] = numbers[i];
        else
            ((float *)items->items + first)[i] = (float)numbers[i];
    }
    return text;
}

_Static_assert((int)CHUNK_PADDING >= (int)FIELDS_BLOCK_SIZE,
               "a block may start at the last line end");

static const char *parse_plain_statement(obj_chunk *chunk, const char *line)
{
    if (line[0] == 'f')
        return line[1] == ' ' ? obj_element_parse_face(chunk, line + 1) : NULL;
    if (line[0] != 'v')
        return NULL;
    if (line[1] == 'n')
        return parse_plain_attribute(chunk, OBJ_NORMAL, line + 2, 3);
    if (line[1] == 't')
        return parse_plain_attribute(chunk, OBJ_TEXCOORD, line + 2, 2);
    return parse_plain_attribute(chunk, OBJ_POSITION, line + 1, 3);
}

static const char *parse_statement(obj_chunk *chunk, const char *line)
{
    const span keyword =
        *line == 'v' ? (span){line, find_word_end(line + 1)} : statement_keyword(line);
    const ptrdiff_t length = keyword.end - keyword.start;
    const int first = keyword.start[0] | 0x20, second = keyword.start[1] | 0x20;
    if (first == 'f' && (length == 1 || (length == 2 && second == 'o')))
        return obj_element_parse_face(chunk, keyword.end);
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
    obj_chunk_clear(chunk);
    statement_join_lines(text, end);
    for (const char *line = text; line < end && !chunk->is_out_of_memory; chunk->line_count++) {
        const char *parsed = parse_plain_statement(chunk, line);
        line = find_next_line(parsed ? parsed : parse_statement(chunk, line));
    }
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        obj_element_scan_indices(chunk, kind);
    return !chunk->is_out_of_memory;
}
