// Text STL. Only a few words matter: `solid` starts a part, `vertex` gives a corner, and `loop`,
// `endloop` and `endfacet` come between one facet's corners and the next's.
#include "load/stl/stl.h"
#include "load/text/chunks.h"
#include "load/text/number.h"
#include "load/text/scan.h"
#include "mesh/triangulate/triangulate.h"
#include "mesh/weld.h"

#include <stdalign.h>
#include <string.h>

// ---- Parsing a chunk, on any thread

typedef enum stl_statement_kind {
    STL_TRIANGLES, // Whole facets of three vertices, one after another.
    STL_VERTEX,
    STL_BAD_VERTEX,
    STL_FACET_BREAK,
    STL_SOLID,
    STL_END_SOLID,
    STL_UNKNOWN,
} stl_statement_kind;

typedef struct stl_statement {
    stl_statement_kind kind;
    uint32_t line;         // Within its chunk, from 0.
    uint32_t corner_count; // How many of the chunk's corners belong to the statement.
} stl_statement;

typedef LIST_OF(double[3]) position_list;

// Zero is the empty chunk.
typedef struct stl_chunk {
    alignas(CACHE_LINE) LIST_OF(stl_statement) statements;
    position_list positions;
    LIST_OF(uint32_t) corners; // Indices into `positions`.
    string_list names;         // One for each STL_SOLID.
    uint32_t line_count;
} stl_chunk;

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

// Passes on the result of adding to a list, and remembers a failure.
static inline bool note_growth(parser *parser, bool has_grown)
{
    if (!has_grown)
        parser->is_out_of_memory = true;
    return has_grown;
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

// Adds a corner, and returns the end of its numbers. Returns NULL for a bad vertex, or when out of
// memory.
static inline const char *parse_vertex(parser *parser, const char *text)
{
    stl_chunk *chunk = parser->chunk;
    spelling *known = find_spelling(parser, text);
    if (!known->text || known->length >= parser->end - text ||
        (unsigned char)text[known->length] > ' ' || memcmp(known->text, text, known->length) != 0) {
        double position[3];
        const char *end = parse_position(text, position);
        if (!end || !note_growth(parser, LIST_APPEND(chunk->positions, position, 1)))
            return NULL;
        *known = (spelling){text, (uint32_t)(end - text), (uint32_t)chunk->positions.count - 1};
    }
    return note_growth(parser, LIST_ADD(chunk->corners, known->position)) ? text + known->length
                                                                          : NULL;
}

static void add_statement(parser *parser, stl_statement_kind kind, uint32_t corner_count)
{
    stl_chunk *chunk = parser->chunk;
    note_growth(parser, LIST_ADD(chunk->statements,
                                 (stl_statement){kind, chunk->line_count, corner_count}));
}

// Returns the end of `phrase` if the next line starts with that phrase. Returns NULL otherwise, and
// also when `text` is NULL, so that calls can be chained.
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

// Returns the facet's end. Adds nothing, and returns `text`, unless the facet has the usual form.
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

// Replaces what the chunk held, with text as chunks_read() gives it. False is out of memory.
static bool parse_lines(stl_chunk *chunk, const char *text, const char *end)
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

static void free_chunk(stl_chunk *chunk)
{
    free(chunk->statements.items);
    free(chunk->positions.items);
    free(chunk->corners.items);
    string_list_free(&chunk->names);
}

// ---- Joining the chunks into facets and parts

typedef struct stl_text {
    reader *reader;
    stl_chunk *chunks;
    position_list positions;
    LIST_OF(uint32_t) corners;
    LIST_OF(uint8_t) diagonals; // For each triangle, up to the last that is part of a polygon.
    LIST_OF(mesh_run) runs;
    uint64_t line;      // The number of the first line of the chunk being settled.
    size_t facet_start; // The index of the open facet's first corner.
    bool is_facet_bad, is_solid_open;
} stl_text;

// NOLINTNEXTLINE(readability-non-const-parameter): the type is chunk_steps'.
static bool parse_chunk(void *context, uint32_t slot, char *start, char *end)
{
    return parse_lines(&((stl_text *)context)->chunks[slot], start, end);
}

static bool add_corner(stl_text *stl, uint32_t position, uint64_t repeats)
{
    // A few writers put polygons in a loop. A fourth corner adds a triangle to the fan.
    const size_t count = stl->corners.count, added = count - stl->facet_start < 3 ? 1 : 3;
    if (!LIST_EXTEND(stl->corners, added, repeats) ||
        (added == 3 && !LIST_PAD(stl->diagonals, count / 3 + 1, 0)))
        return reader_out_of_memory(stl->reader);
    uint32_t *corners = stl->corners.items;
    if (added == 3) {
        corners[count] = corners[stl->facet_start];
        corners[count + 1] = corners[count - 1];
        stl->diagonals.items[count / 3 - 1] |= DIAGONAL_TO_NEXT;
        stl->diagonals.items[count / 3] = DIAGONAL_TO_PREVIOUS;
    }
    corners[count + added - 1] = position;
    return true;
}

static bool add_positions(stl_text *stl, const position_list *added, uint64_t repeats)
{
    return reader_check_count(stl->reader, (stl->positions.count + added->count) / 3,
                              "triangles") &&
           ((LIST_RESERVE_AHEAD(stl->positions, added->count, repeats) &&
             LIST_APPEND(stl->positions, added->items, added->count)) ||
            reader_out_of_memory(stl->reader));
}

static void close_facet(stl_text *stl, uint64_t line)
{
    const bool is_short = (stl->corners.count - stl->facet_start) % 3 != 0;
    if (is_short && !stl->is_facet_bad)
        reader_warn(stl->reader, TUMBLE_WARNING_BAD_GEOMETRY, stl->reader->source.path, line,
                    "a facet has fewer than three vertices; skipped it");
    if (is_short || stl->is_facet_bad)
        stl->corners.count = stl->facet_start;
    stl->facet_start = stl->corners.count;
    stl->diagonals.count = MIN(stl->diagonals.count, stl->corners.count / 3);
    stl->is_facet_bad = false;
}

static bool add_triangles(stl_text *stl, const uint32_t *corners, uint32_t count,
                          uint32_t first_position, uint64_t repeats)
{
    if (!LIST_EXTEND(stl->corners, count, repeats))
        return reader_out_of_memory(stl->reader);
    uint32_t *added = stl->corners.items + stl->corners.count - count;
    for (uint32_t i = 0; i < count; i++)
        added[i] = first_position + corners[i];
    stl->facet_start = stl->corners.count;
    return true;
}

static bool start_part(stl_text *stl, const char *name)
{
    const mesh_run run = {(uint32_t)(stl->corners.count / 3), .part = (uint32_t)stl->runs.count};
    if (!LIST_ADD(stl->runs, run))
        return reader_out_of_memory(stl->reader);
    return *name ? reader_add_part(stl->reader, name) : reader_add_default_part(stl->reader);
}

static bool settle_chunk(void *context, uint32_t slot, uint64_t remaining)
{
    stl_text *stl = context;
    const stl_chunk *chunk = &stl->chunks[slot];
    const stl_statement *statements = chunk->statements.items;
    const uint32_t first_position = (uint32_t)stl->positions.count;
    const uint32_t *corners = chunk->corners.items;
    if (!add_positions(stl, &chunk->positions, remaining))
        return false;
    size_t name_count = 0, corners_used = 0;
    for (size_t i = 0; i < chunk->statements.count; i++) {
        const stl_statement_kind kind = statements[i].kind;
        const uint64_t line = stl->line + statements[i].line;
        const uint32_t count = statements[i].corner_count;
        const uint64_t repeats = count ? (remaining + 1) * chunk->corners.count / count : 0;
        if (count && stl->runs.count == 0 && !start_part(stl, ""))
            return false;
        if (kind == STL_TRIANGLES) {
            close_facet(stl, line);
            stl->is_solid_open = true;
            if (!add_triangles(stl, corners + corners_used, count, first_position, repeats))
                return false;
        } else if (kind == STL_VERTEX) {
            if (!add_corner(stl, first_position + corners[corners_used], repeats))
                return false;
        } else if (kind == STL_BAD_VERTEX) {
            stl->is_facet_bad = true;
            reader_warn(stl->reader, TUMBLE_WARNING_SYNTAX, stl->reader->source.path, line,
                        "a vertex needs three numbers; skipped its facet");
        } else if (kind == STL_UNKNOWN) {
            reader_warn(stl->reader, TUMBLE_WARNING_SYNTAX, stl->reader->source.path, line,
                        "not a statement of STL; skipped the line");
        } else {
            close_facet(stl, line);
            stl->is_solid_open = kind != STL_END_SOLID;
            if (kind == STL_SOLID && !start_part(stl, chunk->names.items[name_count++]))
                return false;
        }
        corners_used += count;
    }
    stl->line += chunk->line_count;
    return reader_check_count(stl->reader, stl->corners.count / 3, "triangles");
}

static bool weld_positions(stl_text *stl, mesh *mesh)
{
    double(*positions)[3] = stl->positions.items;
    const uint32_t count = (uint32_t)stl->positions.count;
    SCOPED_FREE uint32_t *numbers = weld_doubles(positions[0], 3, count, stl->reader->pool);
    if (!numbers)
        return false;
    stl->positions.count = mesh->position_count = weld_renumber(numbers, count);
    // No position moves up, so none is overwritten before it is read.
    for (uint32_t i = 0; i < count; i++)
        memmove(positions[numbers[i]], positions[i], sizeof *positions);
    mesh->positions = LIST_TAKE(stl->positions);
    uint32_t *corners = stl->corners.items;
    for (size_t i = 0; i < stl->corners.count; i++)
        corners[i] = numbers[corners[i]];
    return true;
}

static bool build_mesh(stl_text *stl)
{
    reader *reader = stl->reader;
    // The last number of an open facet may have lost digits.
    const uint32_t corner_count = (uint32_t)stl->facet_start;
    if (corner_count == 0)
        return true;
    if (stl->is_solid_open)
        reader_warn(reader, TUMBLE_WARNING_TRUNCATED, reader->source.path, stl->line - 1,
                    "the file ends without endsolid, and may be cut short; kept its whole facets");
    mesh *mesh = reader->mesh;
    if (!weld_positions(stl, mesh) ||
        (stl->diagonals.count && !LIST_PAD(stl->diagonals, corner_count / 3, 0)))
        return reader_out_of_memory(reader);
    mesh_elements *triangles = &mesh->elements[TRIANGLES];
    triangles->count = corner_count / 3;
    triangles->positions = LIST_TAKE(stl->corners);
    triangles->run_count = (uint32_t)stl->runs.count;
    triangles->runs = LIST_TAKE(stl->runs);
    mesh->diagonals = LIST_TAKE(stl->diagonals);
    return (triangulate_concave(mesh, reader->pool) || reader_out_of_memory(reader)) &&
           reader_add_default_material(reader);
}

bool stl_read_text(reader *reader)
{
    uint64_t start;
    if (!source_begin_text(&reader->source, &start, reader->error))
        return false;
    const uint32_t slot_count = chunks_slot_count(reader);
    stl_text stl = {.reader = reader, .line = 1};
    if (!(stl.chunks = arena_zeroed(reader->arena, slot_count, sizeof(stl_chunk))))
        return false;
    const chunk_steps steps = {.parse = parse_chunk, .settle = settle_chunk};
    const bool is_read = chunks_read(reader, start, &steps, &stl) && build_mesh(&stl);
    for (uint32_t i = 0; i < slot_count; i++)
        free_chunk(&stl.chunks[i]);
    free(stl.positions.items);
    free(stl.corners.items);
    free(stl.diagonals.items);
    free(stl.runs.items);
    return is_read;
}
