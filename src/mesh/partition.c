// Sorting by Morton code lays an octree out in a row, so a piece is a run of the sorted elements.
// The runs are cut where the codes' highest bit differs, as in Lauterbach and others, "Fast BVH
// Construction on GPUs" (2009).
#include "mesh/partition.h"

#include "base/sort.h"
#include "math/bounds.h"
#include "os/memory.h"

enum { AXIS_BITS = 10, JOB_SIZE = 1 << 15 };

enum { REGRIDS = 6 }; // Each grid adds ten bits, so these pass a double's precision.

// Stands for a count of grids while the items' keys are their classes, which no piece may mix.
#define BY_CLASS UINT32_MAX

// Past this many, sorting trades a little time for memory. Sorting is a cloud's peak of memory.
enum { MANY_ELEMENTS = 1 << 23, MANY_POINTS = 1 << 20 };

typedef struct partitioner {
    const mesh *mesh;
    element_kind kind;
    const uint32_t *run_classes;
    const float *points; // In place of a mesh, four floats for each.
    uint32_t count;
    uint32_t piece_size;
    pool *pool;
    keyed_index *items, *spare;
    size_t spare_count;
    partition *result;
} partitioner;

// A run of items that is being given its keys.
typedef struct keying {
    const partitioner *partitioner;
    size_t first;
    bool is_first; // It is all the elements, and the items are yet to be numbered.
    tumble_bounds *job_bounds;
    vector corner;
    double cells_per_unit;
} keying;

static inline vector corner_position(const partitioner *partitioner, uint32_t element,
                                     uint32_t corner)
{
    if (!partitioner->mesh)
        return vector_from_floats(partitioner->points + 4 * (size_t)element);
    const mesh *mesh = partitioner->mesh;
    const size_t at = (size_t)element * corner_count(partitioner->kind) + corner;
    return vector_from(mesh->positions[mesh->elements[partitioner->kind].positions[at]]);
}

static void measure_job(void *context, job_range range)
{
    const keying *keying = context;
    const partitioner partitioner = *keying->partitioner;
    const keyed_index *items = partitioner.items + keying->first;
    tumble_bounds bounds = bounds_empty();
    for (size_t i = range.begin; keying->is_first && i < range.end; i++) {
        const vector at = partitioner.mesh ? vector_from(partitioner.mesh->positions[i])
                                           : corner_position(&partitioner, (uint32_t)i, 0);
        if (fabs(at.x) + fabs(at.y) + fabs(at.z) <= 8 * MESH_MAX_COORDINATE)
            bounds_add_vector(&bounds, at);
    }
    for (size_t i = range.begin; !keying->is_first && i < range.end; i++)
        for (uint32_t corner = 0; corner < corner_count(partitioner.kind); corner++)
            bounds_add_vector(&bounds, corner_position(&partitioner, items[i].index, corner));
    keying->job_bounds[range.job] = bounds;
}

// Puts two zeros before each of ten bits.
static uint32_t spread_bits(uint32_t bits)
{
    bits = (bits | bits << 16) & 0x030000ff;
    bits = (bits | bits << 8) & 0x0300f00f;
    bits = (bits | bits << 4) & 0x030c30c3;
    return (bits | bits << 2) & 0x09249249;
}

// A block's cells are found first, so that the compiler can make several Morton codes at once.
static void key_job(void *context, job_range range)
{
    enum { BLOCK = 256 };
    const keying keying = *(const struct keying *)context;
    const partitioner partitioner = *keying.partitioner;
    const uint32_t corners = corner_count(partitioner.kind);
    for (size_t i = range.begin; keying.is_first && i < range.end; i++)
        partitioner.items[i].index = (uint32_t)i;
    for (size_t first = range.begin; first < range.end; first += BLOCK) {
        keyed_index *items = partitioner.items + keying.first + first;
        const size_t count = range.end - first < BLOCK ? range.end - first : BLOCK;
        float cells[3][BLOCK];
        for (size_t i = 0; i < count; i++) {
            const vector a =
                vector_subtract(corner_position(&partitioner, items[i].index, 0), keying.corner);
            const vector b = vector_subtract(
                corner_position(&partitioner, items[i].index, corners / 2), keying.corner);
            const vector c = vector_subtract(
                corner_position(&partitioner, items[i].index, corners - 1), keying.corner);
            const vector cell =
                vector_scale(vector_add(vector_add(a, b), c), keying.cells_per_unit * (1.0 / 3));
            cells[0][i] = (float)cell.x;
            cells[1][i] = (float)cell.y;
            cells[2][i] = (float)cell.z;
        }
        for (size_t i = 0; i < count; i++)
            items[i].key = spread_bits((uint32_t)(int32_t)cells[0][i]) |
                           spread_bits((uint32_t)(int32_t)cells[1][i]) << 1 |
                           spread_bits((uint32_t)(int32_t)cells[2][i]) << 2;
    }
}

// Sorts a run of items through a grid laid over their own bounds.
static bool sort_through_space(const partitioner *partitioner, size_t first, size_t count,
                               bool is_first)
{
    keying keying = {partitioner, first, .is_first = is_first};
    // At first the positions stand for the corners, since they are fewer and can be read in order.
    // If unused positions spoil the grid, its crowded cells get grids of their own.
    const size_t measured_count =
        is_first && partitioner->mesh ? partitioner->mesh->position_count : count;
    const uint32_t job_count = job_count_for(measured_count, JOB_SIZE);
    keying.job_bounds = memory_allocate(job_count, sizeof *keying.job_bounds);
    if (!keying.job_bounds)
        return false;
    pool_run_ranges(partitioner->pool, measured_count, JOB_SIZE, measure_job, &keying);
    tumble_bounds bounds = bounds_empty();
    for (uint32_t job = 0; job < job_count; job++)
        bounds_add_box(&bounds, keying.job_bounds[job].min, keying.job_bounds[job].max);
    free(keying.job_bounds);

    double size = 1e-100;
    for (int axis = 0; axis < 3; axis++)
        size = fmax(size, bounds.max[axis] - bounds.min[axis]);
    keying.corner = vector_from(bounds.min);
    keying.cells_per_unit = ((1 << AXIS_BITS) - 0.5) / size;
    pool_run_ranges(partitioner->pool, count, JOB_SIZE, key_job, &keying);
    return sort_in_place(partitioner->items + first, count, partitioner->spare,
                         partitioner->spare_count, partitioner->pool);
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

// The searches within a short range would miss the cache all over it, so it is first fetched in
// order.
enum { SHORT_RANGE = 4096 };

// `regrids` is how many more times a crowded cell may be given a finer grid of its own.
static bool cut_into_pieces(partitioner *partitioner, size_t begin, size_t end, uint32_t regrids)
{
    const keyed_index *items = partitioner->items;
    const size_t count = end - begin, piece_size = partitioner->piece_size;
    if (regrids == BY_CLASS && items[begin].key == items[end - 1].key)
        regrids = REGRIDS + 1;
    const bool is_one_class = regrids != BY_CLASS;

    partition *result = partitioner->result;
    const size_t node = result->nodes.count;
    const uint32_t first_piece = result->piece_count;
    if (!LIST_ADD(result->nodes, (partition_node){(uint32_t)begin, (uint32_t)end, 1}))
        return false;
    if (is_one_class && count <= piece_size) {
        result->piece_count++;
        return true;
    }

    if (items[begin].key == items[end - 1].key && regrids > 0) {
        if (!sort_through_space(partitioner, begin, count, false))
            return false;
        regrids = items[begin].key == items[end - 1].key ? 0 : regrids - 1;
    }
    // What fits in two pieces is not made three, even at a lesser wall.
    const size_t wall = is_one_class && count <= 2 * piece_size
                            ? find_wall(items, end - piece_size - 1, begin + piece_size)
                            : find_wall(items, begin, end - 1);
    if (count > SHORT_RANGE && wall - begin <= SHORT_RANGE)
        prefetch_bytes(items + begin, (wall - begin) * sizeof *items);
    if (count > SHORT_RANGE && end - wall <= SHORT_RANGE)
        prefetch_bytes(items + wall, (end - wall) * sizeof *items);
    const bool is_cut = cut_into_pieces(partitioner, begin, wall, regrids) &&
                        cut_into_pieces(partitioner, wall, end, regrids);
    result->nodes.items[node].piece_count = result->piece_count - first_piece;
    return is_cut;
}

static bool sort_and_cut(partitioner *partitioner)
{
    const uint32_t count = partitioner->count, *classes = partitioner->run_classes;
    const mesh_elements *elements =
        partitioner->mesh ? &partitioner->mesh->elements[partitioner->kind] : NULL;
    bool is_one_class = true;
    for (uint32_t run = 1; elements && run < elements->run_count; run++)
        is_one_class &= classes[run] == classes[0];
    if (is_one_class)
        return sort_through_space(partitioner, 0, count, true) &&
               cut_into_pieces(partitioner, 0, count, REGRIDS);
    for (uint32_t i = 0, run = 0; i < count; i++) {
        run = mesh_find_run(elements, i, run);
        partitioner->items[i] = (keyed_index){classes[run], i};
    }
    return sort_in_place(partitioner->items, count, partitioner->spare, partitioner->spare_count,
                         partitioner->pool) &&
           cut_into_pieces(partitioner, 0, count, BY_CLASS);
}

static bool partition_all(partitioner partitioner)
{
    partition *result = partitioner.result;
    const uint32_t count = partitioner.count;
    *result = (partition){0};
    if (count == 0)
        return true;
    partitioner.spare_count =
        count > (partitioner.mesh ? MANY_ELEMENTS : MANY_POINTS) ? count / 4 + 1 : count;
    // In one block, since malloc() might keep the smaller after it is freed.
    partitioner.items = memory_allocate(count + partitioner.spare_count, sizeof(keyed_index));
    partitioner.spare = partitioner.items ? partitioner.items + count : NULL;
    const bool is_done = partitioner.items && sort_and_cut(&partitioner);
    // The order takes the place of the items, which are twice as long.
    result->order = (uint32_t *)partitioner.items;
    for (uint32_t i = 0; is_done && i < count; i++)
        result->order[i] = partitioner.items[i].index;
    if (is_done)
        result->order = memory_trim(result->order, count, sizeof *result->order);
    return is_done;
}

bool partition_elements(partition *result, const mesh *mesh, element_kind kind,
                        const uint32_t *run_classes, uint32_t piece_size, pool *pool)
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
    free(partition->nodes.items);
    *partition = (struct partition){0};
}
