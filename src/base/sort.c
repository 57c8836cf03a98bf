#include "base/sort.h"

#include "os/memory.h"

#include <string.h>

// Three digits: an odd number of passes ends in the other array.
enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS, SLICE_SIZE = 1 << 16 };

typedef struct sort_pass {
    keyed_index *from, *to;
    size_t count;
    uint32_t shift;
    // For each slice and digit: first how many there are, then where the next one goes.
    uint32_t (*offsets)[DIGIT_VALUES];
} sort_pass;

static void count_digits(void *context, uint32_t slice, uint32_t worker)
{
    (void)worker;
    const sort_pass pass = *(const sort_pass *)context;
    uint32_t *counts = memset(pass.offsets[slice], 0, sizeof *pass.offsets);
    const job_range range = job_range_of(slice, SLICE_SIZE, pass.count);
    for (size_t i = range.begin; i < range.end; i++)
        counts[(pass.from[i].key >> pass.shift) % DIGIT_VALUES]++;
}

static void prefix_sum(const sort_pass *pass, uint32_t slice_count)
{
    uint32_t offset = 0;
    for (uint32_t digit = 0; digit < DIGIT_VALUES; digit++) {
        for (uint32_t slice = 0; slice < slice_count; slice++) {
            const uint32_t count = pass->offsets[slice][digit];
            pass->offsets[slice][digit] = offset;
            offset += count;
        }
    }
}

static void scatter(void *context, uint32_t slice, uint32_t worker)
{
    (void)worker;
    const sort_pass pass = *(const sort_pass *)context;
    uint32_t *offsets = pass.offsets[slice];
    const job_range range = job_range_of(slice, SLICE_SIZE, pass.count);
    for (size_t i = range.begin; i < range.end; i++)
        pass.to[offsets[(pass.from[i].key >> pass.shift) % DIGIT_VALUES]++] = pass.from[i];
}

bool sort_by_key(keyed_index *items, keyed_index *sorted, size_t count, pool *pool)
{
    const uint32_t slice_count = job_count_for(count, SLICE_SIZE);
    sort_pass pass = {.from = items, .to = sorted, .count = count};
    pass.offsets = memory_allocate(slice_count, sizeof *pass.offsets);
    if (!pass.offsets)
        return false;
    for (; pass.shift < 32; pass.shift += DIGIT_BITS) {
        pool_run(pool, slice_count, count_digits, &pass);
        prefix_sum(&pass, slice_count);
        pool_run(pool, slice_count, scatter, &pass);
        keyed_index *emptied = pass.from;
        pass.from = pass.to;
        pass.to = emptied;
    }
    free(pass.offsets);
    return true;
}

static int compare_doubles(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

void sort_doubles(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
}
