#include "base/name_table.h"

#include "base/hash.h"

static size_t hash_name(const char *name)
{
    const uint64_t hash = hash_bytes(HASH_START, name, strlen(name));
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
