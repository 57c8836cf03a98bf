// Each node is split at the middle of the longest side of the box around its items' centres. The
// top of the tree is built on one thread, and the subtrees below it on all.
#include "mesh/query/box_tree.h"

#include "os/memory.h"

#include <stdatomic.h>

enum {
    LEAF_SIZE = 4,
    JOB_SIZE = 1 << 15,
    TOP_DEPTH = 6,
    // Below this, ranges are simply halved, which takes at most 32 more levels.
    SPATIAL_DEPTH = BOX_TREE_MAX_DEPTH - 32,
};

typedef struct centroid {
    float position[3]; // From the first item, so that far-off coordinates keep their precision.
    uint32_t item;
} centroid;

typedef struct builder {
    box_tree *tree;
    const uint32_t *positions; // NULL for triangles.
    centroid *centroids;
    _Atomic uint32_t node_count;
    uint32_t subtrees[1 << TOP_DEPTH], subtree_count;
} builder;

static inline void add_item(tumble_bounds *box, const builder *builder, uint32_t item)
{
    const mesh *mesh = builder->tree->mesh;
    if (builder->positions) {
        bounds_add_point(box, mesh->positions[item]);
        return;
    }
    const uint32_t *corners = mesh->elements[TRIANGLES].positions + 3 * (size_t)item;
    for (int i = 0; i < 3; i++)
        bounds_add_point(box, mesh->positions[corners[i]]);
}

static inline vector item_center(const builder *builder, uint32_t item)
{
    tumble_bounds box = bounds_empty();
    add_item(&box, builder, item);
    return bounds_center(box);
}

static void find_centroids(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const builder *builder = context;
    const vector origin = item_center(builder, builder->positions ? builder->positions[0] : 0);
    const job_range range = job_range_of(job, JOB_SIZE, builder->tree->item_count);
    for (size_t i = range.begin; i < range.end; i++) {
        centroid *centroid = &builder->centroids[i];
        centroid->item = builder->positions ? builder->positions[i] : (uint32_t)i;
        vector_store_floats(centroid->position,
                            vector_subtract(item_center(builder, centroid->item), origin));
    }
}

// Gives how many are now on the low side, which is neither none nor all.
static uint32_t partition(centroid *centroids, uint32_t count)
{
    float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (uint32_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++) {
            const float value = centroids[i].position[k];
            low[k] = value < low[k] ? value : low[k];
            high[k] = value > high[k] ? value : high[k];
        }
    int axis = high[1] - low[1] > high[0] - low[0];
    axis = high[2] - low[2] > high[axis] - low[axis] ? 2 : axis;
    const float middle = low[axis] + (high[axis] - low[axis]) / 2;
    // Swapping every item takes no branch, and one would be mispredicted half the time.
    uint32_t low_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const bool is_low = centroids[i].position[axis] < middle;
        const centroid moving = centroids[i];
        centroids[i] = centroids[low_count];
        centroids[low_count] = moving;
        low_count += is_low;
    }
    return low_count > 0 && low_count < count ? low_count : count / 2;
}

static void split(builder *builder, box_node *node, uint32_t depth)
{
    const uint32_t low_count = depth < SPATIAL_DEPTH
                                   ? partition(builder->centroids + node->first, node->count)
                                   : node->count / 2;
    node->children = atomic_fetch_add(&builder->node_count, 2);
    box_node *children = &builder->tree->nodes[node->children];
    children[0] = (box_node){.first = node->first, .count = low_count};
    children[1] = (box_node){.first = node->first + low_count, .count = node->count - low_count};
}

static void enclose_children(const box_tree *tree, box_node *node)
{
    const box_node *children = &tree->nodes[node->children];
    node->box = children[0].box;
    bounds_add_box(&node->box, children[1].box.min, children[1].box.max);
}

static void build_subtree(builder *builder, uint32_t index, uint32_t depth)
{
    const box_tree *tree = builder->tree;
    box_node *node = &tree->nodes[index];
    if (node->count > LEAF_SIZE) {
        split(builder, node, depth);
        build_subtree(builder, node->children, depth + 1);
        build_subtree(builder, node->children + 1, depth + 1);
        enclose_children(tree, node);
        return;
    }
    tumble_bounds box = bounds_empty();
    for (uint32_t i = node->first; i < node->first + node->count; i++) {
        tree->items[i] = builder->centroids[i].item;
        add_item(&box, builder, tree->items[i]);
    }
    node->box = box;
}

static void build_subtree_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    builder *builder = context;
    build_subtree(builder, builder->subtrees[job], TOP_DEPTH);
}

static void build_top(builder *builder, uint32_t index, uint32_t depth)
{
    box_node *node = &builder->tree->nodes[index];
    if (depth == TOP_DEPTH || node->count <= JOB_SIZE) {
        builder->subtrees[builder->subtree_count++] = index;
        return;
    }
    split(builder, node, depth);
    build_top(builder, node->children, depth + 1);
    build_top(builder, node->children + 1, depth + 1);
}

static bool build(box_tree *tree, const mesh *mesh, const uint32_t *positions, uint32_t count,
                  pool *pool)
{
    // Most of the nodes are never touched, and so cost only address space.
    *tree = (box_tree){mesh, memory_allocate(count, 2 * sizeof(box_node)),
                       memory_allocate(count, sizeof(uint32_t)), count};
    builder builder = {tree, positions, memory_allocate(count, sizeof(centroid)), .node_count = 1};
    const bool has_memory = tree->nodes && tree->items && builder.centroids;
    if (has_memory) {
        pool_run(pool, job_count_for(count, JOB_SIZE), find_centroids, &builder);
        tree->nodes[0] = (box_node){.count = count};
        build_top(&builder, 0, 0);
        const uint32_t top_count = builder.node_count;
        pool_run(pool, builder.subtree_count, build_subtree_job, &builder);
        for (uint32_t i = top_count; i-- > 0;)
            if (tree->nodes[i].children)
                enclose_children(tree, &tree->nodes[i]);
    }
    free(builder.centroids);
    return has_memory;
}

bool box_tree_of_triangles(box_tree *tree, const mesh *mesh, pool *pool)
{
    return build(tree, mesh, NULL, mesh->elements[TRIANGLES].count, pool);
}

bool box_tree_of_positions(box_tree *tree, const mesh *mesh, const uint32_t *positions,
                           uint32_t count, pool *pool)
{
    return build(tree, mesh, positions, count, pool);
}

void box_tree_free(box_tree *tree)
{
    free(tree->nodes);
    free(tree->items);
    *tree = (box_tree){0};
}
