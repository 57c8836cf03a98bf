// Whole lines of a text STL, parsed. Only a few words matter: `solid` starts a part, `vertex` gives
// a corner, and `loop`, `endloop` and `endfacet` come between one facet's corners and the next's.
#pragma once

#include "base/memory.h"
#include "base/string_list.h"
#include "load/column.h"

#include <stdalign.h>

typedef enum stl_statement_kind {
    STL_VERTEX,
    STL_BAD_VERTEX,
    STL_FACET_BREAK,
    STL_SOLID,
    STL_END_SOLID,
    STL_UNKNOWN,
} stl_statement_kind;

typedef struct stl_statement {
    uint32_t position, line; // Each within its chunk, from 0.
    stl_statement_kind kind;
} stl_statement;

// Zero is the empty chunk.
typedef struct stl_chunk {
    alignas(CACHE_LINE) column statements;
    column positions;  // Three doubles each.
    string_list names; // One for each STL_SOLID.
    uint32_t line_count;
} stl_chunk;

// Replaces what the chunk held, with text as chunks_read() gives it. False is out of memory.
bool stl_chunk_parse(stl_chunk *chunk, const char *text, const char *end);
void stl_chunk_free(stl_chunk *chunk);
