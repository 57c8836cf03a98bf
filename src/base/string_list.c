#include "base/string_list.h"

bool string_list_add(string_list *list, const char *text, size_t length)
{
    char *copy = LIST_RESERVE(*list, 1) ? malloc(length + 1) : NULL;
    if (!copy)
        return false;
    memcpy(copy, text, length);
    copy[length] = '\0';
    list->items[list->count++] = copy;
    return true;
}

void string_list_free(string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    LIST_FREE(*list);
}

bool string_list_append(string_list *all, const string_list *added)
{
    for (size_t i = 0; i < added->count; i++)
        if (!string_list_add(all, added->items[i], strlen(added->items[i])))
            return false;
    return true;
}
