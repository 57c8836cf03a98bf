#include "load/stl_chunk.h"

#include "load/number.h"
#include "load/scan.h"

// Each facet spells out its vertices again, so most can be recognised rather than parsed.
typedef struct spelling {
    const char *text;
    uint32_t length, position;
} spelling;

enum { SPELLING_BITS = 10 };

typedef struct spellings {
    const char *end; // Of the chunk.
    spelling entries[1 << SPELLING_BITS];
} spellings;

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

static spelling *find_spelling(spellings *recent, const char *text)
{
    uint64_t words[3];
    memcpy(words, text, sizeof words);
    const uint64_t hash = (words[0] + 3 * words[1] + 5 * words[2]) * 0x9e3779b97f4a7c15u;
    return &recent->entries[hash >> (64 - SPELLING_BITS)];
}

// Gives the end of the vertex, or NULL for want of memory.
static const char *parse_vertex(stl_chunk *chunk, spellings *recent, const char *text,
                                stl_statement *statement)
{
    spelling *known = find_spelling(recent, text);
    if (!known->text || known->length >= recent->end - text ||
        (unsigned char)text[known->length] > ' ' || memcmp(known->text, text, known->length) != 0) {
        double position[3];
        const char *end = parse_position(text, position);
        if (!end) {
            statement->kind = STL_BAD_VERTEX;
            return text;
        }
        *known = (spelling){text, (uint32_t)(end - text), (uint32_t)chunk->positions.count};
        void *added = column_push(&chunk->positions, sizeof position);
        if (!added)
            return NULL;
        memcpy(added, position, sizeof position);
    }
    statement->position = known->position;
    return text + known->length;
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

// Gives the end of the statement at `word`, or NULL for want of memory.
static const char *parse_statement(stl_chunk *chunk, spellings *recent, const char *word,
                                   bool starts_line)
{
    const char *text = find_word_end(word);
    const stl_statement_kind kind = kind_of(word);
    if (kind == STL_UNKNOWN && (!starts_line || is_word(word, "facet") || is_word(word, "outer")))
        return text;
    stl_statement *statement = column_push(&chunk->statements, sizeof *statement);
    if (!statement)
        return NULL;
    statement->kind = kind;
    statement->line = chunk->line_count;
    if (kind == STL_VERTEX)
        return parse_vertex(chunk, recent, text, statement);
    if (kind == STL_FACET_BREAK)
        return text;
    if (kind == STL_UNKNOWN)
        return find_line_end(text);
    const char *name = skip_blanks(text), *end = find_name_end(name);
    return kind == STL_END_SOLID || string_list_add(&chunk->names, name, (size_t)(end - name))
               ? end
               : NULL;
}

bool stl_chunk_parse(stl_chunk *chunk, const char *text, const char *end)
{
    spellings recent = {.end = end};
    chunk->statements.count = chunk->positions.count = chunk->line_count = 0;
    string_list_free(&chunk->names);
    for (; text < end; text = find_next_line(text), chunk->line_count++) {
        const char *first = skip_blanks(text);
        for (text = first; !is_line_end(*text); text = skip_blanks(text)) {
            text = parse_statement(chunk, &recent, text, text == first);
            if (!text)
                return false;
        }
    }
    return true;
}

void stl_chunk_free(stl_chunk *chunk)
{
    free(chunk->statements.items);
    free(chunk->positions.items);
    string_list_free(&chunk->names);
}
