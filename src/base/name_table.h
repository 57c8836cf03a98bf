// Numbers distinct names in the order in which they come, and finds one in constant time.
#pragma once

#include "base/key_table.h"

#define NO_NAME NO_VALUE

// A zeroed table is empty.
typedef struct name_table {
    arena arena;
    key_table numbers;
    ARENA_LIST(char *) names;
} name_table;

// Returns the name's number, or NO_NAME.
static inline uint32_t name_table_find(const name_table *table, const char *name)
{
    return key_table_find(&table->numbers, text_key(0, name));
}

// Returns the name's number, adding a copy if it is new. Returns NO_NAME once memory has run out.
static inline uint32_t name_table_add(name_table *table, const char *name)
{
    const uint32_t count = (uint32_t)table->names.count;
    const uint32_t number = key_table_add(&table->arena, &table->numbers, text_key(0, name), count);
    if (number == count)
        ARENA_ADD(&table->arena, table->names, arena_text(&table->arena, name, strlen(name)));
    return table->arena.has_failed ? NO_NAME : number;
}

static inline void name_table_free(name_table *table)
{
    arena_free(&table->arena);
    *table = (name_table){0};
}
