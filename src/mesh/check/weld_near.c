// Each position searches a tree of them all for its neighbours, and joins their sets.
#include "mesh/check/weld_near.h"

#include "mesh/disjoint_sets.h"
#include "mesh/query/box_tree.h"
#include "os/memory.h"

enum { JOB_SIZE = 1 << 12 };

typedef struct search {
    const box_tree *tree;
    _Atomic uint32_t *sets;
    double tolerance;
    uint32_t place;    // Of the searching position, among the tree's items.
    uint32_t position; // Its number in the mesh.
    tumble_bounds reach;
} search;

static inline bool is_within(const search *search, vector step)
{
    return vector_dot(step, step) <= search->tolerance * search->tolerance;
}

static inline void join_if_near(void *context, uint32_t other)
{
    const search *search = context;
    double(*positions)[3] = search->tree->mesh->positions;
    const vector step =
        vector_subtract(vector_from(positions[other]), vector_from(positions[search->position]));
    if (other != search->position && is_within(search, step))
        sets_join(search->sets, search->position, other);
}

static inline bool may_hold_neighbours(void *context, const box_node *node)
{
    const search *search = context;
    // Each pair is left to the later of the two.
    bool overlaps = node->first <= search->place;
    for (int axis = 0; axis < 3; axis++)
        overlaps &= (node->box.min[axis] <= search->reach.max[axis]) &
                    (node->box.max[axis] >= search->reach.min[axis]);
    if (!overlaps || !is_within(search, bounds_size(node->box)))
        return overlaps;
    // All that is in so small a box ends up in one set, so joining its first is enough. Without
    // this a generous tolerance would take quadratic time.
    const uint32_t first = search->tree->items[node->first];
    join_if_near(context, first);
    return sets_find(search->sets, first) != sets_find(search->sets, search->position);
}

static void join_neighbours(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    search search = *(const struct search *)context;
    const box_tree *tree = search.tree;
    const vector reach = {search.tolerance, search.tolerance, search.tolerance};
    const job_range range = job_range_of(job, JOB_SIZE, tree->item_count);
    for (search.place = (uint32_t)range.begin; search.place < range.end; search.place++) {
        search.position = tree->items[search.place];
        search.reach = bounds_around(vector_from(tree->mesh->positions[search.position]), reach);
        box_tree_visit(tree, &search, may_hold_neighbours, join_if_near);
    }
}

// `used` starts as zeros, and has room for every position.
static uint32_t list_used(uint32_t *used, const mesh *mesh)
{
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    for (size_t i = 0; i < 3 * (size_t)triangles->count; i++)
        used[triangles->positions[i]] = true;
    uint32_t count = 0;
    for (uint32_t i = 0; i < mesh->position_count; i++)
        if (used[i])
            used[count++] = i;
    return count;
}

uint32_t *weld_near(const mesh *mesh, double tolerance, pool *pool)
{
    uint32_t *indices = memory_zeroed(mesh->position_count, sizeof *indices);
    _Atomic uint32_t *sets = sets_create(mesh->position_count);
    box_tree tree = {0};
    if (indices && sets &&
        box_tree_of_positions(&tree, mesh, indices, list_used(indices, mesh), pool)) {
        search search = {.tree = &tree, .sets = sets, .tolerance = tolerance};
        pool_run(pool, job_count_for(tree.item_count, JOB_SIZE), join_neighbours, &search);
        for (uint32_t i = 0; i < mesh->position_count; i++)
            indices[i] = sets_find(sets, i);
    } else {
        free(indices);
        indices = NULL;
    }
    box_tree_free(&tree);
    free((void *)sets);
    return indices;
}
