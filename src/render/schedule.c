#include "render/schedule.h"

#include <stdatomic.h>

enum { MOST_SLICES = 8 };

// A job should take no more than this share of one thread's work, unless its slices would be
// quicker than LEAST_SLICE_NANOSECONDS. Each slice sorts the tile's clusters again, and sets up
// again the clusters that it shares with a neighbour.
#define LONGEST_JOB 0.5f
#define LEAST_SLICE_NANOSECONDS 4000.0f

// A quick tile takes less than this share of the mean time. Most such tiles are empty, and their
// background is written while the next tile in their job is drawn.
#define QUICK 0.3f

// Without times, every tile is taken to be this slow.
enum { GUESSED_NANOSECONDS = 100000 };

static float time_of(const schedule *schedule, uint32_t tile)
{
    return (float)atomic_load_explicit(&schedule->times.items[tile], memory_order_relaxed);
}

static void set_times(schedule *schedule, uint64_t nanoseconds)
{
    for (size_t i = 0; i < schedule->times.count; i++)
        atomic_store_explicit(&schedule->times.items[i], nanoseconds, memory_order_relaxed);
}

static void add_jobs(schedule *schedule, tile_job whole, int32_t slices)
{
    const uint32_t row = whole.tile / job_count_for((size_t)schedule->width, TILE_WIDTH);
    const int32_t height = schedule->rows.end - schedule->rows.begin - (int32_t)row * TILE_HEIGHT;
    whole.cost /= (float)slices;
    for (; whole.slice_top < MIN(height, TILE_HEIGHT); whole.slice_top = whole.slice_bottom) {
        whole.slice_bottom = whole.slice_top + TILE_HEIGHT / slices;
        schedule->unsorted.items[schedule->unsorted.count++] = whole;
        whole.quick_count = 0;
    }
}

static void list_jobs(schedule *schedule, uint32_t worker_count, bool may_slice)
{
    const uint32_t count = (uint32_t)schedule->times.count;
    float total = 1;
    for (uint32_t i = 0; i < count; i++)
        total += time_of(schedule, i);
    const float quick = total / (float)count * QUICK;
    uint32_t *quick_tiles = schedule->quick_tiles.items, quick_count = 0, dealt = 0;
    for (uint32_t i = 0; i < count; i++)
        if (time_of(schedule, i) < quick)
            quick_tiles[quick_count++] = i;

    // A picture that has changed since it was timed must still have jobs enough to share.
    const uint32_t most_dealt = MIN(count / (4 * worker_count), MAX_BLANKS);
    const float longest =
        MAX(total / (float)worker_count * LONGEST_JOB, 2 * LEAST_SLICE_NANOSECONDS);
    float share = 0;
    for (uint32_t i = 0; i < count; i++) {
        const float time = time_of(schedule, i);
        if (time < quick)
            continue;
        share += time / total;
        const uint32_t due = MIN((uint32_t)(share * (float)quick_count), quick_count);
        const tile_job job = {dealt, MIN(due - dealt, most_dealt), i, .cost = time / total};
        dealt += job.quick_count;
        int32_t slices = 1;
        while (may_slice && worker_count > 1 && slices < MOST_SLICES &&
               time > longest * (float)slices)
            slices *= 2;
        add_jobs(schedule, job, slices);
    }
    for (; dealt < quick_count; dealt++) {
        const uint32_t tile = quick_tiles[dealt];
        add_jobs(schedule, (tile_job){.tile = tile, .cost = time_of(schedule, tile) / total}, 1);
    }
}

enum { RANKS = 48 };

// A float's bits are close to its logarithm, so a job's rank rises by 2 each time its cost halves.
static uint32_t rank_of(const tile_job *job)
{
    const float one = 1;
    int32_t bits, whole;
    memcpy(&bits, &job->cost, sizeof bits);
    memcpy(&whole, &one, sizeof whole);
    return (uint32_t)CLAMP((whole - bits) >> 22, 0, RANKS - 1);
}

// A counting sort, which leaves jobs of about one cost beside their neighbours in the picture.
static void sort_jobs(schedule *schedule)
{
    const size_t count = schedule->jobs.count = schedule->unsorted.count;
    const tile_job *unsorted = schedule->unsorted.items;
    uint32_t places[RANKS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[rank_of(&unsorted[i]) + 1]++;
    for (uint32_t rank = 1; rank < RANKS; rank++)
        places[rank] += places[rank - 1];
    for (size_t i = 0; i < count; i++)
        schedule->jobs.items[places[rank_of(&unsorted[i])]++] = unsorted[i];
    float progress = 0;
    for (tile_job *job = schedule->jobs.items; job < schedule->jobs.items + count; job++) {
        job->progress = MIN(progress, 1);
        progress += job->cost;
    }
}

bool schedule_plan(schedule *schedule, arena *memory, int32_t width, row_range rows,
                   uint32_t worker_count, bool may_slice)
{
    const size_t count = count_tiles(width, rows);
    const bool has_times = schedule->times.count == count && schedule->width == width &&
                           schedule->rows.begin == rows.begin;
    schedule->times.count = schedule->jobs.count = schedule->unsorted.count = 0;
    // No more tiles than this can each be longer than LONGEST_JOB.
    const size_t most_jobs = count + MOST_SLICES * MIN(count, 3 * (size_t)worker_count);
    if (!ARENA_EXTEND(memory, schedule->times, count) ||
        !ARENA_RESERVE(memory, schedule->jobs, most_jobs) ||
        !ARENA_RESERVE(memory, schedule->unsorted, most_jobs) ||
        !ARENA_RESERVE(memory, schedule->quick_tiles, count))
        return false;
    schedule->width = width;
    schedule->rows = rows;
    if (!has_times)
        set_times(schedule, GUESSED_NANOSECONDS);
    list_jobs(schedule, worker_count, may_slice);
    sort_jobs(schedule);
    set_times(schedule, 0);
    return true;
}
