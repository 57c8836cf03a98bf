#pragma once

#include <stdbool.h>
#include <stddef.h>

// Strings that the list owns. A zeroed list is empty.
typedef struct string_list {
    char **items;
    size_t count, capacity;
} string_list;

// Appends a copy of `length` bytes. Returns false when out of memory.
bool string_list_add(string_list *list, const char *text, size_t length);
void string_list_free(string_list *list);
