// A hash table in an arena, from a number and some bytes together to a number.
#pragma once

#include "base/arena.h"

#define NO_VALUE UINT32_MAX

// A key may leave either part zero. The table keeps its own copy of the bytes.
typedef struct table_key {
    uint64_t number;
    const void *bytes;
    size_t size;
} table_key;

static inline table_key number_key(uint64_t number)
{
    return (table_key){.number = number};
}

static inline table_key text_key(uint64_t number, const char *text)
{
    return (table_key){number, text, strlen(text)};
}

// A zeroed table is empty.
typedef struct key_table {
    struct table_entry *entries;
    uint32_t count, capacity;
    ARENA_LIST(char) bytes;
} key_table;

// Returns the key's value, or NO_VALUE.
uint32_t key_table_find(const key_table *table, table_key key);

// Gives a new key `value`. Returns the value that the key has now, or NO_VALUE when the arena
// fails.
uint32_t key_table_add(arena *arena, key_table *table, table_key key, uint32_t value);

// Gives any key `value`. Returns the value that the key had before, or NO_VALUE.
uint32_t key_table_set(arena *arena, key_table *table, table_key key, uint32_t value);
