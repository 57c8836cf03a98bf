// The table has open addressing, and is never more than half full.
#include "base/key_table.h"

#include "base/hash.h"

#include <assert.h>

typedef struct table_entry {
    uint64_t number;
    size_t first_byte; // Among the table's bytes.
    uint32_t size;
    uint32_t value_after; // One more than the value, or 0 in an unused entry.
} table_entry;

static table_entry *find_entry(const key_table *table, table_key key)
{
    const uint64_t words[3] = {key.number, hash_bytes(HASH_START, key.bytes, key.size)};
    for (size_t at = (size_t)(hash_coordinates(words) >> 32);; at++) {
        table_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (entry->value_after == 0 ||
            (entry->number == key.number && entry->size == key.size &&
             (key.size == 0 ||
              memcmp(table->bytes.items + entry->first_byte, key.bytes, key.size) == 0)))
            return entry;
    }
}

uint32_t key_table_find(const key_table *table, table_key key)
{
    return table->count ? find_entry(table, key)->value_after - 1 : NO_VALUE;
}

static bool grow(arena *arena, key_table *table)
{
    key_table grown = *table;
    grown.capacity = table->capacity ? 2 * table->capacity : 64;
    grown.entries = grown.capacity ? arena_zeroed(arena, grown.capacity, sizeof(table_entry))
                                   : arena_keep(arena, NULL);
    if (!grown.entries)
        return false;
    for (uint32_t i = 0; i < table->capacity; i++) {
        const table_entry entry = table->entries[i];
        const char *bytes = entry.size ? table->bytes.items + entry.first_byte : NULL;
        if (entry.value_after)
            *find_entry(&grown, (table_key){entry.number, bytes, entry.size}) = entry;
    }
    arena_drop(arena, table->entries);
    *table = grown;
    return true;
}

uint32_t key_table_add(arena *arena, key_table *table, table_key key, uint32_t value)
{
    assert(value != NO_VALUE);
    if (table->count >= table->capacity / 2 && !grow(arena, table))
        return NO_VALUE;
    table_entry *entry = find_entry(table, key);
    if (entry->value_after == 0 && ARENA_APPEND(arena, table->bytes, key.bytes, key.size)) {
        *entry =
            (table_entry){key.number, table->bytes.count - key.size, (uint32_t)key.size, value + 1};
        table->count++;
    }
    return arena->has_failed ? NO_VALUE : entry->value_after - 1;
}

uint32_t key_table_set(arena *arena, key_table *table, table_key key, uint32_t value)
{
    const uint32_t old = key_table_find(table, key);
    if (old == NO_VALUE)
        key_table_add(arena, table, key, value);
    else
        find_entry(table, key)->value_after = value + 1;
    return old;
}
