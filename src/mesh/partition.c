// Sorting by Morton code lays an octree out in a row, so a piece is a run of the sorted elements.
// The runs are cut where the codes' highest bit differs, as in Lauterbach and others, "Fast BVH
// Construction on GPUs" (2009).
#include "mesh/partition.h"

#include "base/sort.h"
#include "math/bounds.h"
#include "os/memory.h"

enum { AXIS_BITS = 10, CLASS_SHIFT = 3 * AXIS_BITS, JOB_SIZE = 1 << 15 };

// Past this many, sorting trades a little time for memory.
enum { MANY_ELEMENTS = 1 << 23 };

typedef struct partitioner {
    const mesh *mesh;
    element_kind kind;
    const uint8_t *run_classes;
    const float *points; // In place of a mesh, four floats for each.
    uint32_t count;
    uint32_t piece_size;
    pool *pool;
    keyed_index *items, *spare;
    size_t spare_count;
    partition *result;
    size_t node_capacity;
} partitioner;

// A run of items that is being given its keys.
typedef struct keying {
    const partitioner *partitioner;
    size_t first, count;
    tumble_bounds *job_bounds;
    vector corner;
    double cells_per_unit;
} keying;

static inline vector corner_position(const partitioner *partitioner, uint32_t element,
                                     uint32_t corner)
{
    if (partitioner->points)
        return vector_from_floats(partitioner->points + 4 * (size_t)element);
    const mesh *mesh = partitioner->mesh;
    const size_t at = (size_t)element * corner_count(partitioner->kind) + corner;
    return vector_from(mesh->positions[mesh->elements[partitioner->kind].positions[at]]);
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
            bounds_add_vector(&bounds, corner_position(partitioner, items[i].index, corner));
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
    const uint32_t places[3] = {0, corners / 2, corners - 1};
    vector sum = {0};
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        sum = vector_add(sum,
                         vector_subtract(corner_position(keying->partitioner, element, places[i]),
                                         keying->corner));
    const vector cell = vector_scale(vector_scale(sum, 1.0 / 3), keying->cells_per_unit);
    return spread_bits((uint32_t)cell.x) | spread_bits((uint32_t)cell.y) << 1 |
           spread_bits((uint32_t)cell.z) << 2;
}

static void key_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const keying *keying = context;
    keyed_index *items = keying->partitioner->items + keying->first;
    const job_range range = job_range_of(job, JOB_SIZE, keying->count);
    for (size_t i = range.begin; i < range.end; i++)
        items[i].key =
            items[i].key >> CLASS_SHIFT << CLASS_SHIFT | morton_code(keying, items[i].index);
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
    for (int axis = 0; axis < 3; axis++)
        size = fmax(size, bounds->max[axis] - bounds->min[axis]);
    keying.corner = vector_from(bounds->min);
    keying.cells_per_unit = ((1 << AXIS_BITS) - 0.5) / size;
    pool_run(partitioner->pool, job_count, key_job, &keying);
    return sort_in_place(partitioner->items + first, count, partitioner->spare,
                         partitioner->spare_count, partitioner->pool);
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
    const job_range range = job_range_of(job, JOB_SIZE, partitioner->count);
    uint32_t run = 0, class = 0;
    for (uint32_t i = (uint32_t)range.begin; i < range.end; i++) {
        if (partitioner->mesh) {
            run = mesh_find_run(&partitioner->mesh->elements[partitioner->kind], i, run);
            class = partitioner->run_classes[run];
        }
        partitioner->items[i] = (keyed_index){class << CLASS_SHIFT, i};
    }
}

static bool partition_all(partitioner partitioner)
{
    enum { REGRIDS = 6 }; // Ten bits each, which is past a double's precision.
    partition *result = partitioner.result;
    const uint32_t count = partitioner.count;
    *result = (partition){.bounds = bounds_empty()};
    if (count == 0)
        return true;
    partitioner.spare_count = count > MANY_ELEMENTS ? count / 4 + 1 : count;
    partitioner.items = memory_allocate(count, sizeof(keyed_index));
    partitioner.spare = memory_allocate(partitioner.spare_count, sizeof(keyed_index));
    bool is_done = partitioner.items && partitioner.spare;
    if (is_done) {
        pool_run(partitioner.pool, job_count_for(count, JOB_SIZE), number_job, &partitioner);
        is_done = sort_through_space(&partitioner, 0, count, &result->bounds) &&
                  cut_into_pieces(&partitioner, 0, count, REGRIDS);
    }
    free(partitioner.spare);
    // The order takes the place of the items, which are twice as long.
    result->order = (uint32_t *)partitioner.items;
    for (uint32_t i = 0; is_done && i < count; i++)
        result->order[i] = partitioner.items[i].index;
    if (is_done)
        result->order = memory_trim(result->order, count, sizeof *result->order);
    return is_done;
}

bool partition_elements(partition *result, const mesh *mesh, element_kind kind,
                        const uint8_t *run_classes, uint32_t piece_size, pool *pool)
{
    return partition_all((partitioner){mesh, kind, run_classes, .count = mesh->elements[kind].count,
                                       .piece_size = piece_size, .pool = pool, .result = result});
}

bool partition_points(partition *result, const float *points, uint32_t count, uint32_t piece_size,
                      pool *pool)
{
    return partition_all((partitioner){.kind = POINTS,
                                       .points = points,
                                       .count = count,
                                       .piece_size = piece_size,
                                       .pool = pool,
                                       .result = result});
}

void partition_free(partition *partition)
{
    free(partition->order);
    free(partition->nodes);
    *partition = (struct partition){0};
}
