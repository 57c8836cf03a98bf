// All threads share one open-addressed hash table. A slot belongs to one position for good, and
// keeps the lowest index at which that was seen, so the order of arrival does not matter. The bits
// that an index leaves spare hold part of the hash, which saves fetching most other positions.
#include "mesh/weld.h"

#include "base/arena.h"
#include "base/hash.h"

#include <assert.h>
#include <stdatomic.h>
#include <string.h>

#define EMPTY UINT32_MAX

enum { JOB_SIZE = 1 << 15, BATCH_SIZE = 64 };

typedef struct welding {
    const void *positions;
    size_t stride;
    _Atomic uint32_t *slots;
    uint32_t slot_count, index_mask;
    uint32_t *results; // Each position's slot, and in the end what that slot holds.
} welding;

// Bits rather than values, so that even a NaN equals itself.
typedef struct key {
    uint64_t words[3];
} key;

typedef key key_reader(const welding *welding, uint32_t index);

static inline key float_key(const welding *welding, uint32_t index)
{
    const float *position = (const float *)welding->positions + index * welding->stride;
    // Adding zero turns minus zero into zero.
    const float values[4] = {position[0] + 0.0f, position[1] + 0.0f, position[2] + 0.0f};
    uint32_t bits[4];
    memcpy(bits, values, sizeof bits);
    return (key){{bits[0] | (uint64_t)bits[1] << 32, bits[2]}};
}

static inline key double_key(const welding *welding, uint32_t index)
{
    const double *position = (const double *)welding->positions + index * welding->stride;
    const double values[3] = {position[0] + 0.0, position[1] + 0.0, position[2] + 0.0};
    key key;
    memcpy(key.words, values, sizeof values);
    return key;
}

static inline bool are_equal(key a, key b)
{
    return !((a.words[0] ^ b.words[0]) | (a.words[1] ^ b.words[1]) | (a.words[2] ^ b.words[2]));
}

static inline uint32_t home_slot(const welding *welding, uint64_t hash)
{
    return (uint32_t)((hash >> 32) * welding->slot_count >> 32);
}

// Gives the slot that the position has, or now takes.
static inline uint32_t insert(const welding *welding, key_reader *read, uint32_t index,
                              uint64_t hash)
{
    const uint32_t mask = welding->index_mask, entry = ((uint32_t)hash & ~mask) | index;
    for (uint32_t slot = home_slot(welding, hash);;) {
        const uint32_t held = atomic_load_explicit(&welding->slots[slot], memory_order_relaxed);
        uint32_t expected = held;
        if (held != EMPTY &&
            ((held ^ entry) > mask || !are_equal(read(welding, index), read(welding, held & mask))))
            slot = slot + 1 == welding->slot_count ? 0 : slot + 1;
        else if (held < entry ||
                 atomic_compare_exchange_weak(&welding->slots[slot], &expected, entry))
            return slot;
    }
}

// In batches, so that many slots are on their way from memory at once.
__attribute__((always_inline)) static inline void insert_all(welding welding, key_reader *read,
                                                             job_range range)
{
    for (uint32_t first = (uint32_t)range.begin, end; first < range.end; first = end) {
        end = range.end - first > BATCH_SIZE ? first + BATCH_SIZE : (uint32_t)range.end;
        uint64_t hashes[BATCH_SIZE];
        for (uint32_t i = first; i < end; i++) {
            const key key = read(&welding, i);
            hashes[i - first] = hash_coordinates(key.words);
            __builtin_prefetch(
                (const void *)&welding.slots[home_slot(&welding, hashes[i - first])]);
        }
        for (uint32_t i = first; i < end; i++)
            welding.results[i] = insert(&welding, read, i, hashes[i - first]);
    }
}

static void insert_floats(void *context, job_range range)
{
    insert_all(*(const welding *)context, float_key, range);
}

static void insert_doubles(void *context, job_range range)
{
    insert_all(*(const welding *)context, double_key, range);
}

static void clear_slots(void *context, job_range range)
{
    const welding *welding = context;
    memset((void *)(welding->slots + range.begin), 0xff,
           (range.end - range.begin) * sizeof *welding->slots);
}

static void read_slots(void *context, job_range range)
{
    const welding welding = *(const struct welding *)context;
    for (size_t i = range.begin; i < range.end; i++)
        welding.results[i] =
            atomic_load_explicit(&welding.slots[welding.results[i]], memory_order_relaxed) &
            welding.index_mask;
}

static uint32_t *weld(const void *positions, size_t stride, uint32_t count, range_job *insert_job,
                      pool *pool)
{
    assert(stride >= 3);
    const uint32_t slot_count = (uint32_t)MIN((uint64_t)count * 3 / 2 + 1, UINT32_MAX);
    SCOPED_FREE _Atomic uint32_t *slots = memory_allocate(slot_count, sizeof *slots);
    uint32_t *results = slots ? memory_allocate(count, sizeof *results) : NULL;
    if (!results)
        return NULL;
    welding welding = {positions, stride, slots, slot_count, UINT32_MAX >> __builtin_clz(count | 1),
                       results};
    pool_run_ranges(pool, slot_count, JOB_SIZE, clear_slots, &welding);
    pool_run_ranges(pool, count, JOB_SIZE, insert_job, &welding);
    pool_run_ranges(pool, count, JOB_SIZE, read_slots, &welding);
    return results;
}

uint32_t *weld_floats(const float *positions, size_t stride, uint32_t count, pool *pool)
{
    return weld(positions, stride, count, insert_floats, pool);
}

uint32_t *weld_doubles(const double *positions, size_t stride, uint32_t count, pool *pool)
{
    return weld(positions, stride, count, insert_doubles, pool);
}

uint32_t weld_renumber(uint32_t *firsts, uint32_t count)
{
    uint32_t distinct = 0;
    for (uint32_t i = 0; i < count; i++) {
        // A first appearance reads back what it has just stored, which saves a branch.
        const uint32_t first = firsts[i];
        firsts[i] = distinct;
        firsts[i] = firsts[first];
        distinct += first == i;
    }
    return distinct;
}
