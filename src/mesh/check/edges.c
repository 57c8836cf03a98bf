// A counting sort: count each vertex's sides, sum the counts, and then put each side in its place.
#include "mesh/check/edges.h"

#include "os/memory.h"

enum { JOB_SIZE = 1 << 14, SHORT_LIST = 16 };

typedef struct filing {
    edge_index *index;
    uint32_t triangle_count;
    bool is_counting;
} filing;

// Two of a triangle's sides go to its lowest vertex, and the one opposite to the middle vertex.
static void file_triangle(const filing *filing, uint32_t triangle)
{
    const edge_index *index = filing->index;
    const uint32_t first = 3 * triangle, *corners = index->corners + first;
    const uint32_t lower = corners[1] < corners[0];
    const uint32_t lowest = corners[2] < corners[lower] ? 2 : lower;
    const uint32_t next = (lowest + 1) % 3, previous = (lowest + 2) % 3;
    const uint32_t middle = corners[next] < corners[previous] ? corners[next] : corners[previous];
    if (filing->is_counting) {
        index->starts[corners[lowest]] += 2;
        index->starts[middle] += 1;
        return;
    }
    const uint32_t pair = atomic_fetch_sub(&index->starts[corners[lowest]], 2) - 2;
    const uint32_t single = atomic_fetch_sub(&index->starts[middle], 1) - 1;
    index->sides[pair] = first + lowest;
    index->sides[pair + 1] = first + previous;
    index->sides[single] = first + next;
}

static void file_triangles(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const filing *filing = context;
    const job_range range = job_range_of(job, JOB_SIZE, filing->triangle_count);
    for (size_t i = range.begin; i < range.end; i++)
        if (filing->index->corners[3 * i] != EDGES_SKIPPED)
            file_triangle(filing, (uint32_t)i);
}

bool edge_index_build(edge_index *index, const uint32_t *corners, uint32_t triangle_count,
                      uint32_t vertex_count, pool *pool)
{
    *index = (edge_index){
        .corners = corners,
        .starts = memory_zeroed((size_t)vertex_count + 1, sizeof *index->starts),
        .sides = memory_allocate(triangle_count, 3 * sizeof *index->sides),
    };
    if (!index->starts || !index->sides)
        return false;
    filing filing = {index, triangle_count, .is_counting = true};
    pool_run(pool, job_count_for(triangle_count, JOB_SIZE), file_triangles, &filing);

    // Each count becomes where that vertex's sides end, and filing walks it back to their start.
    uint32_t total = 0;
    for (size_t i = 0; i <= vertex_count; i++) {
        total += atomic_load_explicit(&index->starts[i], memory_order_relaxed);
        atomic_store_explicit(&index->starts[i], total, memory_order_relaxed);
    }
    filing.is_counting = false;
    pool_run(pool, job_count_for(triangle_count, JOB_SIZE), file_triangles, &filing);
    return true;
}

void edge_index_free(edge_index *index)
{
    free((void *)index->starts);
    free(index->sides);
}

static int compare_sides(const void *first, const void *second)
{
    const side *a = first, *b = second;
    if (a->far_end != b->far_end)
        return a->far_end < b->far_end ? -1 : 1;
    if (a->apex != b->apex)
        return a->apex < b->apex ? -1 : 1;
    return (a->triangle > b->triangle) - (a->triangle < b->triangle);
}

// Nearly all lists are so short that qsort's calls would be most of the work.
static void sort_sides(side *sides, size_t count)
{
    if (count > SHORT_LIST) {
        qsort(sides, count, sizeof *sides, compare_sides);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const side moving = sides[i];
        size_t place = i;
        for (; place > 0 && compare_sides(&sides[place - 1], &moving) > 0; place--)
            sides[place] = sides[place - 1];
        sides[place] = moving;
    }
}

bool edge_index_list(const edge_index *index, uint32_t vertex, side_list *list)
{
    const uint32_t start = index->starts[vertex], count = index->starts[vertex + 1] - start;
    side *sides = memory_grow(list->items, &list->capacity, count, sizeof *sides);
    if (!sides)
        return false;
    list->items = sides;
    list->count = count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t triangle = index->sides[start + i] / 3, from = index->sides[start + i] % 3;
        const uint32_t *corners = index->corners + 3 * (size_t)triangle;
        const bool runs_outward = corners[from] == vertex;
        sides[i] = (side){corners[runs_outward ? (from + 1) % 3 : from], corners[(from + 2) % 3],
                          triangle, runs_outward};
    }
    sort_sides(sides, count);
    return true;
}
