#include "load/stl/chunk.h"

#include "load/text/number.h"
#include "load/text/scan.h"

// Each facet spells out its vertices again, so most can be recognised rather than parsed.
typedef struct spelling {
    const char *text;
    uint32_t length, position;
} spelling;

enum { SPELLING_BITS = 10 };

typedef struct parser {
    stl_chunk *chunk;
    const char *end;
    bool is_out_of_memory;
    spelling recent[1 << SPELLING_BITS];
} parser;

static inline void *push(parser *parser, array *array, size_t size)
{
    void *item = array_push(array, size);
    if (!item)
        parser->is_out_of_memory = true;
    return item;
}

// In any letter case. `word` is a lower-case literal, so the loop unrolls.
static inline bool is_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    for (size_t i = 0; i < length; i++)
        if ((text[i] | 0x20) != word[i])
            return false;
    return (unsigned char)text[length] <= ' ';
}

static const char *parse_position(const char *text, double position[3])
{
    for (int axis = 0; axis < 3; axis++) {
        text = number_parse(skip_blanks(text), &position[axis]);
        if (!text || (unsigned char)*text > ' ')
            return NULL;
        position[axis] += 0.0; // Minus zero becomes zero.
    }
    return text;
}

static spelling *find_spelling(parser *parser, const char *text)
{
    uint64_t words[3];
    memcpy(words, text, sizeof words);
    const uint64_t hash = (words[0] + 3 * words[1] + 5 * words[2]) * 0x9e3779b97f4a7c15u;
    return &parser->recent[hash >> (64 - SPELLING_BITS)];
}

// Adds a corner, and gives the end of its numbers. NULL is a bad vertex, or want of memory.
static inline const char *parse_vertex(parser *parser, const char *text)
{
    stl_chunk *chunk = parser->chunk;
    spelling *known = find_spelling(parser, text);
    if (!known->text || known->length >= parser->end - text ||
        (unsigned char)text[known->length] > ' ' || memcmp(known->text, text, known->length) != 0) {
        double position[3];
        const char *end = parse_position(text, position);
        void *added = end ? push(parser, &chunk->positions, sizeof position) : NULL;
        if (!added)
            return NULL;
        memcpy(added, position, sizeof position);
        *known = (spelling){text, (uint32_t)(end - text), (uint32_t)chunk->positions.count - 1};
    }
    uint32_t *corner = push(parser, &chunk->corners, sizeof *corner);
    if (!corner)
        return NULL;
    *corner = known->position;
    return text + known->length;
}

static void add_statement(parser *parser, stl_statement_kind kind, uint32_t corner_count)
{
    stl_statement *statement = push(parser, &parser->chunk->statements, sizeof *statement);
    if (statement)
        *statement = (stl_statement){kind, parser->chunk->line_count, corner_count};
}

// The end of `phrase`, if the next line starts with it; else NULL, as for a NULL `text`.
static inline const char *expect_line(const parser *parser, const char *text, const char *phrase)
{
    if (!text || !is_line_end(*(text = skip_blanks(text))))
        return NULL;
    text = find_next_line(text);
    if (text >= parser->end)
        return NULL;
    text = skip_blanks(text);
    const size_t length = strlen(phrase);
    return memcmp(text, phrase, length) == 0 && (unsigned char)text[length] <= ' ' ? text + length
                                                                                   : NULL;
}

// A short path for the seven lines that nearly every writer gives a facet. NULL for anything else.
static const char *parse_plain_facet(parser *parser, const char *text)
{
    if (memcmp(text, "facet normal", strlen("facet normal")) != 0)
        return NULL;
    text += strlen("facet normal");
    for (int axis = 0; axis < 3; axis++) {
        text = skip_blanks(text);
        if (*text > '9')
            return NULL;
        text = find_long_word_end(text);
    }
    text = expect_line(parser, text, "outer loop");
    for (int corner = 0; corner < 3; corner++) {
        text = expect_line(parser, text, "vertex");
        text = text ? parse_vertex(parser, text) : NULL;
    }
    return expect_line(parser, expect_line(parser, text, "endloop"), "endfacet");
}

// Gives the facet's end, or `text` with nothing added when it is not a plain one.
static const char *try_plain_facet(parser *parser, const char *text)
{
    stl_chunk *chunk = parser->chunk;
    const size_t corner_count = chunk->corners.count, count = chunk->statements.count;
    const char *end = parse_plain_facet(parser, text);
    if (!end) {
        chunk->corners.count = corner_count;
        return text;
    }
    stl_statement *statements = chunk->statements.items;
    chunk->line_count++; // The facet before it ends at "outer loop".
    if (count && statements[count - 1].kind == STL_TRIANGLES)
        statements[count - 1].corner_count += 3;
    else
        add_statement(parser, STL_TRIANGLES, 3);
    chunk->line_count += 5;
    return end;
}

// A name is the rest of its line, unless the whole file is on that line.
static const char *find_name_end(const char *text)
{
    for (const char *word = skip_blanks(text); !is_line_end(*word); word = skip_blanks(text)) {
        const char *end = find_word_end(word);
        if (is_word(word, "facet") && is_word(skip_blanks(end), "normal"))
            break;
        text = end;
    }
    return text;
}

static inline stl_statement_kind kind_of(const char *word)
{
    if (is_word(word, "vertex"))
        return STL_VERTEX;
    if (is_word(word, "loop") || is_word(word, "endloop") || is_word(word, "endfacet"))
        return STL_FACET_BREAK;
    if (is_word(word, "solid"))
        return STL_SOLID;
    return is_word(word, "endsolid") || is_word(word, "end") ? STL_END_SOLID : STL_UNKNOWN;
}

// Gives the end of the statement at `word`.
static const char *parse_statement(parser *parser, const char *word, bool starts_line)
{
    const char *text = find_word_end(word);
    const stl_statement_kind kind = kind_of(word);
    if (kind == STL_UNKNOWN && (!starts_line || is_word(word, "facet") || is_word(word, "outer")))
        return text;
    if (kind == STL_VERTEX) {
        const char *end = parse_vertex(parser, text);
        add_statement(parser, end ? STL_VERTEX : STL_BAD_VERTEX, end ? 1 : 0);
        return end ? end : text;
    }
    add_statement(parser, kind, 0);
    if (kind == STL_FACET_BREAK)
        return text;
    if (kind == STL_UNKNOWN)
        return find_line_end(text);
    const char *name = skip_blanks(text), *end = find_name_end(name);
    if (kind == STL_SOLID && !string_list_add(&parser->chunk->names, name, (size_t)(end - name)))
        parser->is_out_of_memory = true;
    return end;
}

bool stl_chunk_parse(stl_chunk *chunk, const char *text, const char *end)
{
    parser parser = {.chunk = chunk, .end = end};
    chunk->statements.count = chunk->positions.count = chunk->corners.count = 0;
    chunk->line_count = 0;
    string_list_free(&chunk->names);
    for (; text < end && !parser.is_out_of_memory; chunk->line_count++) {
        const char *first = skip_blanks(text);
        text = skip_blanks(try_plain_facet(&parser, first));
        while (!is_line_end(*text))
            text = skip_blanks(parse_statement(&parser, text, text == first));
        text = find_next_line(text);
    }
    return !parser.is_out_of_memory;
}

void stl_chunk_free(stl_chunk *chunk)
{
    free(chunk->statements.items);
    free(chunk->positions.items);
    free(chunk->corners.items);
    string_list_free(&chunk->names);
}
