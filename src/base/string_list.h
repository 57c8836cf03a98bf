#pragma once

#include "base/list.h"

// Strings that the list owns. A zeroed list is empty.
typedef LIST_OF(char *) string_list;

// Appends a copy of `length` bytes. Returns false when out of memory.
bool string_list_add(string_list *list, const char *text, size_t length);
bool string_list_append(string_list *all, const string_list *added);
void string_list_free(string_list *list);
