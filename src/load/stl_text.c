// Text STL. Only a few words matter: `solid` starts a part, `vertex` gives a corner, and `loop`,
// `endloop` and `endfacet` come between one facet's corners and the next's.
#include "load/stl.h"

#include "base/memory.h"
#include "load/chunks.h"
#include "load/column.h"
#include "load/number.h"
#include "mesh/weld.h"

#include <stdalign.h>

typedef enum statement_kind { VERTEX, BAD_VERTEX, FACET_BREAK, SOLID, END_SOLID } statement_kind;

typedef struct statement {
    uint32_t position, line; // Each within its chunk, from 0.
    statement_kind kind;
} statement;

typedef struct stl_chunk {
    alignas(CACHE_LINE) column statements;
    column positions;
    string_list names; // One for each SOLID.
    uint32_t line_count;
} stl_chunk;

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

typedef struct stl_text {
    reader *reader;
    stl_chunk *chunks;
    column positions, corners, runs;
    uint64_t line;      // At the start of the chunk being settled.
    size_t facet_start; // Among the corners.
    bool is_facet_bad, is_solid_open;
} stl_text;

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
                                statement *statement)
{
    spelling *known = find_spelling(recent, text);
    if (!known->text || known->length >= recent->end - text ||
        (unsigned char)text[known->length] > ' ' || memcmp(known->text, text, known->length) != 0) {
        double position[3];
        const char *end = parse_position(text, position);
        if (!end) {
            statement->kind = BAD_VERTEX;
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

static inline bool find_kind(const char *word, statement_kind *kind)
{
    if (is_word(word, "vertex"))
        *kind = VERTEX;
    else if (is_word(word, "loop") || is_word(word, "endloop") || is_word(word, "endfacet"))
        *kind = FACET_BREAK;
    else if (is_word(word, "solid"))
        *kind = SOLID;
    else if (is_word(word, "endsolid") || is_word(word, "end"))
        *kind = END_SOLID;
    else
        return false;
    return true;
}

// Gives the end of the statement at `word`, or NULL for want of memory.
static const char *parse_statement(stl_chunk *chunk, spellings *recent, const char *word)
{
    const char *text = find_word_end(word);
    statement_kind kind;
    if (!find_kind(word, &kind))
        return text;
    statement *statement = column_push(&chunk->statements, sizeof *statement);
    if (!statement)
        return NULL;
    statement->kind = kind;
    statement->line = chunk->line_count;
    if (kind == VERTEX)
        return parse_vertex(chunk, recent, text, statement);
    if (kind == FACET_BREAK)
        return text;
    const char *name = skip_blanks(text), *end = find_name_end(name);
    return kind == END_SOLID || string_list_add(&chunk->names, name, (size_t)(end - name)) ? end
                                                                                           : NULL;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is chunk_steps'.
static bool parse_chunk(void *context, uint32_t slot, char *start, char *end)
{
    stl_chunk *chunk = &((stl_text *)context)->chunks[slot];
    spellings recent = {.end = end};
    chunk->statements.count = chunk->positions.count = chunk->line_count = 0;
    string_list_free(&chunk->names);
    for (const char *text = start; text && text < end;) {
        text = skip_blanks(text);
        if (is_line_end(*text)) {
            text = find_next_line(text);
            chunk->line_count++;
        } else if (!(text = parse_statement(chunk, &recent, text))) {
            return false;
        }
    }
    return true;
}

static bool add_corner(stl_text *stl, uint32_t position, uint64_t repeats)
{
    // A few writers put polygons in a loop. A fourth corner adds a triangle to the fan.
    const size_t count = stl->corners.count, added = count - stl->facet_start < 3 ? 1 : 3;
    if (!column_extend(&stl->corners, added, sizeof position, repeats))
        return reader_out_of_memory(stl->reader);
    uint32_t *corners = stl->corners.items;
    if (added == 3) {
        corners[count] = corners[stl->facet_start];
        corners[count + 1] = corners[count - 1];
    }
    corners[count + added - 1] = position;
    return true;
}

static bool add_positions(stl_text *stl, const column *added, uint64_t repeats)
{
    const size_t first = stl->positions.count, size = sizeof(double[3]);
    if (!reader_check_count(stl->reader, (first + added->count) / 3, "triangles"))
        return false;
    if (!column_extend(&stl->positions, added->count, size, repeats))
        return reader_out_of_memory(stl->reader);
    if (added->count)
        memcpy((char *)stl->positions.items + first * size, added->items, added->count * size);
    return true;
}

static void close_facet(stl_text *stl, uint64_t line)
{
    const bool is_short = (stl->corners.count - stl->facet_start) % 3 != 0;
    if (is_short && !stl->is_facet_bad)
        reader_warn(stl->reader, stl->reader->source.path, line,
                    "a facet has fewer than three vertices; skipped it");
    if (is_short || stl->is_facet_bad)
        stl->corners.count = stl->facet_start;
    stl->facet_start = stl->corners.count;
    stl->is_facet_bad = false;
}

static bool start_part(stl_text *stl, const char *name)
{
    const uint32_t part = (uint32_t)stl->runs.count;
    mesh_run *run = column_push(&stl->runs, sizeof *run);
    if (!run)
        return reader_out_of_memory(stl->reader);
    *run = (mesh_run){.first = (uint32_t)(stl->corners.count / 3), .part = part};
    return *name ? reader_add_part(stl->reader, name, strlen(name))
                 : reader_add_default_part(stl->reader);
}

static bool settle_chunk(void *context, uint32_t slot, uint64_t remaining)
{
    stl_text *stl = context;
    const stl_chunk *chunk = &stl->chunks[slot];
    const statement *statements = chunk->statements.items;
    const uint64_t repeats = (remaining + 1) * chunk->statements.count / 2;
    const uint32_t first_position = (uint32_t)stl->positions.count;
    if (!add_positions(stl, &chunk->positions, remaining))
        return false;
    size_t name_count = 0;
    for (size_t i = 0; i < chunk->statements.count; i++) {
        const statement_kind kind = statements[i].kind;
        const uint64_t line = stl->line + statements[i].line;
        if (kind == VERTEX) {
            if ((stl->runs.count == 0 && !start_part(stl, "")) ||
                !add_corner(stl, first_position + statements[i].position, repeats))
                return false;
        } else if (kind == BAD_VERTEX) {
            stl->is_facet_bad = true;
            reader_warn(stl->reader, stl->reader->source.path, line,
                        "a vertex needs three numbers; skipped its facet");
        } else {
            close_facet(stl, line);
            stl->is_solid_open = kind != END_SOLID;
            if (kind == SOLID && !start_part(stl, chunk->names.items[name_count++]))
                return false;
        }
    }
    stl->line += chunk->line_count;
    return reader_check_count(stl->reader, stl->corners.count / 3, "triangles");
}

static bool weld_positions(stl_text *stl, mesh *mesh)
{
    double(*positions)[3] = stl->positions.items;
    const uint32_t count = (uint32_t)stl->positions.count;
    uint32_t *numbers = weld_doubles(positions[0], 3, count, stl->reader->pool);
    if (!numbers)
        return false;
    stl->positions.count = mesh->position_count = weld_renumber(numbers, count);
    // No position moves up, so none is overwritten before it is read.
    for (uint32_t i = 0; i < count; i++)
        memmove(positions[numbers[i]], positions[i], sizeof *positions);
    mesh->positions = column_take(&stl->positions, sizeof *positions);
    uint32_t *corners = stl->corners.items;
    for (size_t i = 0; i < stl->corners.count; i++)
        corners[i] = numbers[corners[i]];
    free(numbers);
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
        reader_warn(reader, reader->source.path, stl->line - 1,
                    "the file ends without endsolid, and may be cut short; kept its whole facets");
    mesh *mesh = &reader->scene->mesh;
    if (!weld_positions(stl, mesh))
        return reader_out_of_memory(reader);
    mesh_elements *triangles = &mesh->elements[TRIANGLES];
    triangles->count = corner_count / 3;
    triangles->positions = column_take(&stl->corners, sizeof(uint32_t));
    triangles->run_count = (uint32_t)stl->runs.count;
    triangles->runs = column_take(&stl->runs, sizeof(mesh_run));
    return reader_add_default_material(reader);
}

bool stl_read_text(reader *reader)
{
    uint64_t start;
    if (!source_begin_text(&reader->source, &start, reader->error))
        return false;
    const uint32_t slot_count = chunks_slot_count(reader);
    stl_text stl = {
        .reader = reader, .chunks = memory_zeroed(slot_count, sizeof(stl_chunk)), .line = 1};
    if (!stl.chunks)
        return reader_out_of_memory(reader);
    const chunk_steps steps = {.parse = parse_chunk, .settle = settle_chunk};
    const bool is_read = chunks_read(reader, start, &steps, &stl) && build_mesh(&stl);
    for (uint32_t i = 0; i < slot_count; i++) {
        free(stl.chunks[i].statements.items);
        free(stl.chunks[i].positions.items);
        string_list_free(&stl.chunks[i].names);
    }
    free(stl.chunks);
    free(stl.positions.items);
    free(stl.corners.items);
    free(stl.runs.items);
    return is_read;
}
