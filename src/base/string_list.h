#pragma once

#include <stdbool.h>
#include <stddef.h>

// Strings that the list owns. Zero is the empty list.
typedef struct string_list {
    char **items;
    size_t count, capacity;
} string_list;

// Appends a copy of `length` bytes. False is out of memory.
bool string_list_add(string_list *list, const char *text, size_t length);
void string_list_free(string_list *list);
