#include "base/sort.h"

#include "os/memory.h"

#include <assert.h>
#include <string.h>

// A key has three digits, and each pass over one moves the items to the other array.
enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS, SLICE_SIZE = 1 << 16 };
enum { TOP_SHIFT = 32 - DIGIT_BITS };

typedef struct sort_pass {
    keyed_index *from, *to;
    size_t count;
    uint32_t shift;
    // For each slice and digit: first how many there are, then where the next one goes.
    uint32_t (*offsets)[DIGIT_VALUES];
} sort_pass;

static void count_digits(void *context, job_range range)
{
    const sort_pass pass = *(const sort_pass *)context;
    uint32_t *counts = memset(pass.offsets[range.job], 0, sizeof *pass.offsets);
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

static void scatter(void *context, job_range range)
{
    const sort_pass pass = *(const sort_pass *)context;
    uint32_t *offsets = pass.offsets[range.job];
    for (size_t i = range.begin; i < range.end; i++)
        pass.to[offsets[(pass.from[i].key >> pass.shift) % DIGIT_VALUES]++] = pass.from[i];
}

static void sort_by_digit(sort_pass *pass, uint32_t shift, pool *pool)
{
    pass->shift = shift;
    pool_run_ranges(pool, pass->count, SLICE_SIZE, count_digits, pass);
    prefix_sum(pass, job_count_for(pass->count, SLICE_SIZE));
    pool_run_ranges(pool, pass->count, SLICE_SIZE, scatter, pass);
    keyed_index *emptied = pass->from;
    pass->from = pass->to;
    pass->to = emptied;
}

// The items after the pass over their top digit.
typedef struct buckets {
    sort_pass whole;
    uint32_t starts[DIGIT_VALUES + 1];
} buckets;

static sort_pass bucket_pass(const buckets *buckets, uint32_t digit)
{
    sort_pass pass = buckets->whole;
    pass.from += buckets->starts[digit];
    pass.to += buckets->starts[digit];
    pass.count = buckets->starts[digit + 1] - buckets->starts[digit];
    return pass;
}

static void sort_small_bucket(void *context, uint32_t digit, uint32_t worker)
{
    (void)worker;
    sort_pass pass = bucket_pass(context, digit);
    if (pass.count < 2 || pass.count > SLICE_SIZE)
        return;
    uint32_t offsets[1][DIGIT_VALUES];
    pass.offsets = offsets;
    sort_by_digit(&pass, 0, NULL);
    sort_by_digit(&pass, DIGIT_BITS, NULL);
}

// With the top digit first, the other two passes work on buckets that fit in the cache.
static void sort_in_buckets(sort_pass *pass, pool *pool)
{
    sort_by_digit(pass, TOP_SHIFT, pool);
    buckets buckets = {.whole = *pass};
    const uint32_t *ends = pass->offsets[job_count_for(pass->count, SLICE_SIZE) - 1];
    memcpy(buckets.starts + 1, ends, sizeof *pass->offsets);
    pool_run(pool, DIGIT_VALUES, sort_small_bucket, &buckets);
    for (uint32_t digit = 0; digit < DIGIT_VALUES; digit++) {
        sort_pass large = bucket_pass(&buckets, digit);
        if (large.count > SLICE_SIZE) {
            sort_by_digit(&large, 0, pool);
            sort_by_digit(&large, DIGIT_BITS, pool);
        }
    }
}

static void insertion_sort(const keyed_index *items, keyed_index *sorted, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        for (; place > 0 && sorted[place - 1].key > items[i].key; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = items[i];
    }
}

bool sort_by_key(keyed_index *items, keyed_index *sorted, size_t count, pool *pool)
{
    assert(count == 0 || items != sorted);
    // Clearing the tables of digits would take longer than sorting this few.
    enum { FEW = 128 };
    if (count <= FEW) {
        insertion_sort(items, sorted, count);
        return true;
    }
    sort_pass pass = {.from = items, .to = sorted, .count = count};
    pass.offsets = memory_allocate(job_count_for(count, SLICE_SIZE), sizeof *pass.offsets);
    if (!pass.offsets)
        return false;
    if (count > 4 * SLICE_SIZE)
        sort_in_buckets(&pass, pool);
    else
        for (uint32_t shift = 0; shift < 32; shift += DIGIT_BITS)
            sort_by_digit(&pass, shift, pool);
    free(pass.offsets);
    return true;
}

// From the back, so that nothing is overwritten before it is read.
static void merge(keyed_index *items, size_t count, const keyed_index *added, size_t added_count)
{
    while (count > 0 && added_count > 0) {
        const bool is_old_later = items[count - 1].key > added[added_count - 1].key;
        items[count + added_count - 1] =
            *(is_old_later ? &items[count - 1] : &added[added_count - 1]);
        count -= is_old_later;
        added_count -= !is_old_later;
    }
    memcpy(items, added, added_count * sizeof *items);
}

bool sort_in_place(keyed_index *items, size_t count, keyed_index *spare, size_t spare_count,
                   pool *pool)
{
    assert(count == 0 || spare_count > 0);
    for (size_t done = 0; done < count; done += spare_count) {
        const size_t length = count - done < spare_count ? count - done : spare_count;
        if (!sort_by_key(items + done, spare, length, pool))
            return false;
        merge(items, done, spare, length);
    }
    return true;
}

static int compare_doubles(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

// Hoare's quickselect. Each round moves the values below a pivot to the front without a branch, and
// then, if `place` is beyond those, the values that equal the pivot.
double select_double(double *values, size_t count, size_t place)
{
    assert(place < count);
    for (size_t begin = 0, end = count;;) {
        const double pivot = values[begin + (end - begin) / 2];
        size_t split = begin;
        for (size_t i = begin; i < end; i++) {
            const double value = values[i];
            values[i] = values[split];
            values[split] = value;
            split += value < pivot;
        }
        if (place < split) {
            end = split;
            continue;
        }
        for (size_t i = split; i < end; i++) {
            const double value = values[i];
            values[i] = values[split];
            values[split] = value;
            split += !(value > pivot);
        }
        if (place < split)
            return pivot;
        begin = split;
    }
}

void sort_doubles(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
}

static int compare_integers(const void *a, const void *b)
{
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

void sort_integers(uint32_t *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_integers);
}
