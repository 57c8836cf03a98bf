// Numbers distinct names in the order in which they come, and finds one in constant time.
#pragma once

#include "base/string_list.h"

#define NO_NAME UINT32_MAX

// A zeroed table is empty.
typedef struct name_table {
    string_list names;
    uint32_t *slots;
    size_t slot_count;
} name_table;

// Returns the name's number, or NO_NAME.
uint32_t name_table_find(const name_table *table, const char *name);

// Returns the name's number, adding a copy if it is new. Returns NO_NAME when out of memory.
uint32_t name_table_add(name_table *table, const char *name);

void name_table_free(name_table *table);
