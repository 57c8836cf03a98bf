#include "load/name_table.h"

#include "base/memory.h"

#include <string.h>

// Fowler, Noll and Vo's FNV-1a.
static size_t hash_name(const char *name)
{
    uint64_t hash = 0xcbf29ce484222325u;
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * 0x100000001b3u;
    return (size_t)(hash ^ hash >> 32);
}

// The slot that holds the name's number, or else the free one where it belongs.
static uint32_t *find_slot(const name_table *table, const char *name)
{
    for (size_t at = hash_name(name);; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (*slot == NO_NAME || strcmp(table->names.items[*slot], name) == 0)
            return slot;
    }
}

static bool double_slots(name_table *table)
{
    const size_t count = table->slot_count ? 2 * table->slot_count : 16;
    uint32_t *slots = memory_allocate(count, sizeof *slots);
    if (!slots)
        return false;
    free(table->slots);
    table->slots = memset(slots, 0xff, count * sizeof *slots);
    table->slot_count = count;
    for (uint32_t i = 0; i < table->names.count; i++)
        *find_slot(table, table->names.items[i]) = i;
    return true;
}

uint32_t name_table_find(const name_table *table, const char *name)
{
    return table->slots ? *find_slot(table, name) : NO_NAME;
}

uint32_t name_table_add(name_table *table, const char *name)
{
    if (2 * table->names.count >= table->slot_count && !double_slots(table))
        return NO_NAME;
    uint32_t *slot = find_slot(table, name);
    if (*slot == NO_NAME && string_list_add(&table->names, name, strlen(name)))
        *slot = (uint32_t)table->names.count - 1;
    return *slot;
}

void name_table_free(name_table *table)
{
    string_list_free(&table->names);
    free(table->slots);
    *table = (name_table){0};
}

// The Latin, Greek and Cyrillic capitals that take two bytes of UTF-8, as their small letters do.
static uint32_t lower_case(uint32_t code)
{
    if ((code >= 0xc0 && code <= 0xde) || (code >= 0x391 && code <= 0x3ab) ||
        (code >= 0x410 && code <= 0x42f))
        return code + 0x20;
    if (code >= 0x400 && code <= 0x40f)
        return code + 0x50;
    // Latin Extended-A has pairs, which start at an even code in some ranges and an odd in others.
    if ((code >= 0x100 && code <= 0x137) || (code >= 0x14a && code <= 0x177))
        return code | 1;
    if ((code >= 0x139 && code <= 0x148) || (code >= 0x179 && code <= 0x17e))
        return code + code % 2;
    return code;
}

void name_fold(char *name)
{
    for (uint8_t *at = (uint8_t *)name; *at; at++) {
        if (*at >= 'A' && *at <= 'Z') {
            *at += 'a' - 'A';
        } else if (*at == ' ' || *at == '\t') {
            *at = '_';
        } else if ((at[0] & 0xe0) == 0xc0 && (at[1] & 0xc0) == 0x80) {
            const uint32_t code = lower_case((at[0] & 0x1fu) << 6 | (at[1] & 0x3fu));
            at[0] = (uint8_t)(0xc0 | code >> 6);
            at[1] = (uint8_t)(0x80 | (code & 0x3f));
        }
    }
}
