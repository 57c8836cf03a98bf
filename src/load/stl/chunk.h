// Whole lines of a text STL, parsed. Only a few words matter: `solid` starts a part, `vertex` gives
// a corner, and `loop`, `endloop` and `endfacet` come between one facet's corners and the next's.
#pragma once

#include "base/array.h"
#include "base/string_list.h"
#include "os/memory.h"

#include <stdalign.h>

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
    uint32_t corner_count; // How many of the chunk's corners are its own.
} stl_statement;

// Zero is the empty chunk.
typedef struct stl_chunk {
    alignas(CACHE_LINE) array statements;
    array positions;   // Three doubles each.
    array corners;     // A uint32_t each: the number of a position.
    string_list names; // One for each STL_SOLID.
    uint32_t line_count;
} stl_chunk;

// Replaces what the chunk held, with text as chunks_read() gives it. False is out of memory.
bool stl_chunk_parse(stl_chunk *chunk, const char *text, const char *end);
void stl_chunk_free(stl_chunk *chunk);
