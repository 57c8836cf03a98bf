#include "load/obj/mtl_names.h"

#include <stdlib.h>

uint32_t mtl_names_add(mtl_names *names, const char *name, uint64_t line)
{
    const uint32_t number = name_table_add(&names->table, name);
    if (number != names->lines.count)
        return number;
    uint64_t *added = array_push(&names->lines, sizeof line);
    if (!added)
        return NO_NAME;
    *added = line;
    return number;
}

void mtl_names_free(mtl_names *names)
{
    name_table_free(&names->table);
    free(names->lines.items);
}
