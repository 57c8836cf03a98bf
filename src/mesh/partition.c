// Sorting by Morton code lays an octree out in a row, so a piece is a run of the sorted elements.
// The runs are cut where the codes' highest bit differs, as in Lauterbach and others, "Fast BVH
// Construction on GPUs" (2009).
#include "mesh/partition.h"

#include "base/sort.h"
#include "math/bounds.h"
#include "os/memory.h"

enum { AXIS_BITS = 10, CLASS_SHIFT = 3 * AXIS_BITS, JOB_SIZE = 1 << 15 };

typedef struct partitioner {
    const mesh *mesh;
    element_kind kind;
    const uint8_t *run_classes;
    uint32_t piece_size;
    pool *pool;
    keyed_index *items, *scratch;
    partition *result;
    size_t node_capacity;
} partitioner;

// A run of items that is being given its keys.
typedef struct keying {
    const partitioner *partitioner;
    size_t first, count;
    tumble_bounds *job_bounds;
    double corner[3], cells_per_unit;
} keying;

static const double *corner_position(const partitioner *partitioner, uint32_t element,
                                     uint32_t corner)
{
    const mesh *mesh = partitioner->mesh;
    const size_t at = (size_t)element * corner_count(partitioner->kind) + corner;
    return mesh->positions[mesh->elements[partitioner->kind].positions[at]];
}

static void measure_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const keying *keying = context;
    const partitioner *partitioner = keying->partitioner;
    const keyed_index *items = partitioner->items + keying->first;
    const job_range range = job_range_of(job, JOB_SIZE, keying->count);
    tumble_bounds bounds = bounds_empty();
    for (size_t i = range.begin; i < range.end; i++)
        for (uint32_t corner = 0; corner < corner_count(partitioner->kind); corner++)
            bounds_add_point(&bounds, corner_position(partitioner, items[i].index, corner));
    keying->job_bounds[job] = bounds;
}

// Puts two zeros before each of ten bits.
static uint32_t spread_bits(uint32_t bits)
{
    bits = (bits | bits << 16) & 0x030000ff;
    bits = (bits | bits << 8) & 0x0300f00f;
    bits = (bits | bits << 4) & 0x030c30c3;
    return (bits | bits << 2) & 0x09249249;
}

static uint32_t morton_code(const keying *keying, uint32_t element)
{
    const uint32_t corners = corner_count(keying->partitioner->kind);
    const double *a = corner_position(keying->partitioner, element, 0);
    const double *b = corner_position(keying->partitioner, element, corners / 2);
    const double *c = corner_position(keying->partitioner, element, corners - 1);
    uint32_t code = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double from = keying->corner[axis];
        const double center = ((a[axis] - from) + (b[axis] - from) + (c[axis] - from)) * (1.0 / 3);
        code |= spread_bits((uint32_t)(center * keying->cells_per_unit)) << axis;
    }
    return code;
}

static void key_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const keying *keying = context;
    const keyed_index *items = keying->partitioner->items + keying->first;
    keyed_index *keyed = keying->partitioner->scratch + keying->first;
    const job_range range = job_range_of(job, JOB_SIZE, keying->count);
    for (size_t i = range.begin; i < range.end; i++) {
        const uint32_t class_bits = items[i].key >> CLASS_SHIFT << CLASS_SHIFT;
        keyed[i] = (keyed_index){class_bits | morton_code(keying, items[i].index), items[i].index};
    }
}

// Sorts a run of items through a grid laid over their own bounds.
static bool sort_through_space(const partitioner *partitioner, size_t first, size_t count,
                               tumble_bounds *bounds)
{
    const uint32_t job_count = job_count_for(count, JOB_SIZE);
    keying keying = {.partitioner = partitioner, .first = first, .count = count};
    keying.job_bounds = memory_allocate(job_count, sizeof *keying.job_bounds);
    if (!keying.job_bounds)
        return false;
    pool_run(partitioner->pool, job_count, measure_job, &keying);
    *bounds = bounds_empty();
    for (uint32_t job = 0; job < job_count; job++)
        bounds_add_box(bounds, keying.job_bounds[job].min, keying.job_bounds[job].max);
    free(keying.job_bounds);

    double size = 1e-100;
    for (int axis = 0; axis < 3; axis++) {
        keying.corner[axis] = bounds->min[axis];
        size = fmax(size, bounds->max[axis] - bounds->min[axis]);
    }
    keying.cells_per_unit = ((1 << AXIS_BITS) - 0.5) / size;
    pool_run(partitioner->pool, job_count, key_job, &keying);
    return sort_by_key(partitioner->scratch + first, partitioner->items + first, count,
                       partitioner->pool);
}

static bool add_node(partitioner *partitioner, size_t begin, size_t end)
{
    partition *result = partitioner->result;
    partition_node *nodes = memory_grow(result->nodes, &partitioner->node_capacity,
                                        result->node_count + 1, sizeof *nodes);
    if (!nodes)
        return false;
    result->nodes = nodes;
    nodes[result->node_count++] = (partition_node){(uint32_t)begin, (uint32_t)end, 1};
    return true;
}

// The place after `low`, and up to `high`, where the keys pass the octree's coarsest wall.
static size_t find_wall(const keyed_index *items, size_t low, size_t high)
{
    if (items[low].key == items[high].key)
        return (low + high + 1) / 2;
    const uint32_t bit = 1u << (31 - __builtin_clz(items[low].key ^ items[high].key));
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (items[middle].key & bit)
            high = middle;
        else
            low = middle;
    }
    return high;
}

// `regrids` is how many more times a crowded cell may be given a finer grid of its own.
static bool cut_into_pieces(partitioner *partitioner, size_t begin, size_t end, uint32_t regrids)
{
    const keyed_index *items = partitioner->items;
    const size_t count = end - begin, piece_size = partitioner->piece_size;
    const bool is_one_class = (items[begin].key ^ items[end - 1].key) >> CLASS_SHIFT == 0;
    partition *result = partitioner->result;
    const size_t node = result->node_count;
    const uint32_t first_piece = result->piece_count;
    if (!add_node(partitioner, begin, end))
        return false;
    if (is_one_class && count <= piece_size) {
        result->piece_count++;
        return true;
    }

    if (items[begin].key == items[end - 1].key && regrids > 0) {
        tumble_bounds bounds;
        if (!sort_through_space(partitioner, begin, count, &bounds))
            return false;
        regrids = items[begin].key == items[end - 1].key ? 0 : regrids - 1;
    }
    // What fits in two pieces is not made three, even at a lesser wall.
    const size_t wall = is_one_class && count <= 2 * piece_size
                            ? find_wall(items, end - piece_size - 1, begin + piece_size)
                            : find_wall(items, begin, end - 1);
    const bool is_cut = cut_into_pieces(partitioner, begin, wall, regrids) &&
                        cut_into_pieces(partitioner, wall, end, regrids);
    result->nodes[node].piece_count = result->piece_count - first_piece;
    return is_cut;
}

static void number_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const partitioner *partitioner = context;
    const mesh_elements *elements = &partitioner->mesh->elements[partitioner->kind];
    const job_range range = job_range_of(job, JOB_SIZE, elements->count);
    uint32_t run = 0;
    for (uint32_t i = (uint32_t)range.begin; i < range.end; i++) {
        run = mesh_find_run(elements, i, run);
        const uint32_t class = partitioner->run_classes[run];
        partitioner->items[i] = (keyed_index){class << CLASS_SHIFT, i};
    }
}

bool partition_elements(partition *result, const mesh *mesh, element_kind kind,
                        const uint8_t *run_classes, uint32_t piece_size, pool *pool)
{
    *result = (partition){.bounds = bounds_empty()};
    const uint32_t count = mesh->elements[kind].count;
    if (count == 0)
        return true;
    partitioner partitioner = {
        .mesh = mesh,
        .kind = kind,
        .run_classes = run_classes,
        .piece_size = piece_size,
        .pool = pool,
        .items = memory_allocate(count, sizeof(keyed_index)),
        .scratch = memory_allocate(count, sizeof(keyed_index)),
        .result = result,
    };
    bool is_done = partitioner.items && partitioner.scratch;
    if (is_done) {
        enum { REGRIDS = 6 }; // Ten bits each, which is past a double's precision.
        pool_run(pool, job_count_for(count, JOB_SIZE), number_job, &partitioner);
        is_done = sort_through_space(&partitioner, 0, count, &result->bounds) &&
                  cut_into_pieces(&partitioner, 0, count, REGRIDS);
    }
    // The scratch array is in memory already, and so cheaper to fill than a new one.
    result->order = (uint32_t *)partitioner.scratch;
    for (uint32_t i = 0; is_done && i < count; i++)
        result->order[i] = partitioner.items[i].index;
    free(partitioner.items);
    return is_done;
}

void partition_free(partition *partition)
{
    free(partition->order);
    free(partition->nodes);
    *partition = (struct partition){0};
}
