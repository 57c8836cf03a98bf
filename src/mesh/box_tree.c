// Each node is split at the middle of the longest side of the box around its items' centres. The
// top of the tree is built on one thread, and the subtrees below it on all.
#include "mesh/box_tree.h"

#include "base/arena.h"
#include "math/float4.h"

#include <assert.h>
#include <float.h>
#include <stdatomic.h>
#include <string.h>

enum {
    JOB_SIZE = 1 << 15,
    TOP_DEPTH = 6,
    SAMPLE_SIZE = 32,
    // Below this, ranges are simply halved, which takes at most 32 more levels.
    SPATIAL_DEPTH = BOX_TREE_MAX_DEPTH - 32,
};

// A sliver's longest side, squared, is more than this many times its area.
#define SLIVER_RATIO 64

// An oriented box is enlarged by this share of its coordinates, to cover its own rounding.
#define BOX_ROUNDING (64 * DBL_EPSILON)

typedef struct centroid {
    float position[3]; // From the first item, so that far-off coordinates keep their precision.
    uint32_t item;
} centroid;

typedef struct builder {
    box_tree *tree;
    element_kind kind;
    const uint32_t *items; // The caller's, or NULL.
    centroid *centroids;
    _Atomic uint32_t node_count, oriented_count;
    uint32_t subtrees[1 << TOP_DEPTH], subtree_count;
} builder;

static inline void add_item(tumble_bounds *box, const builder *builder, uint32_t item)
{
    const mesh *mesh = builder->tree->mesh;
    if (builder->kind == POINTS) {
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

static void find_centroids(void *context, job_range range)
{
    const builder *builder = context;
    const vector origin = item_center(builder, builder->items ? builder->items[0] : 0);
    for (size_t i = range.begin; i < range.end; i++) {
        centroid *centroid = &builder->centroids[i];
        centroid->item = builder->items ? builder->items[i] : (uint32_t)i;
        vector_store_floats(centroid->position,
                            vector_subtract(item_center(builder, centroid->item), origin));
    }
}

// Gives the longest axis of the box around every `step`th centroid, and the box's ends along it.
static int find_longest_axis(const centroid *centroids, uint32_t count, uint32_t step,
                             float ends[2])
{
    const int4 without_item = {-1, -1, -1, 0};
    float4 low = (float4)((int4)float4_load(centroids) & without_item), high = low;
    for (uint32_t i = step; i < count; i += step) {
        const float4 position = (float4)((int4)float4_load(&centroids[i]) & without_item);
        const int4 is_lower = position<low, is_higher = position> high;
        low = (float4)(((int4)position & is_lower) | ((int4)low & ~is_lower));
        high = (float4)(((int4)position & is_higher) | ((int4)high & ~is_higher));
    }
    int axis = high[1] - low[1] > high[0] - low[0];
    axis = high[2] - low[2] > high[axis] - low[axis] ? 2 : axis;
    ends[0] = low[axis];
    ends[1] = high[axis];
    return axis;
}

// Moves the centroids below the middle to the front, and gives their count: never none or all. A
// sample finds the middle of a large range.
static uint32_t partition(centroid *centroids, uint32_t count)
{
    float ends[2];
    int axis = find_longest_axis(centroids, count, count / SAMPLE_SIZE | 1, ends);
    if (ends[0] == ends[1])
        axis = find_longest_axis(centroids, count, 1, ends);
    const float middle = ends[0] + (ends[1] - ends[0]) / 2;
    // Swapping every item takes no branch, and one would be mispredicted half the time.
    uint32_t low_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const bool is_low = centroids[i].position[axis] < middle;
        const int4 moving = (int4)float4_load(&centroids[i]);
        memmove(&centroids[i], &centroids[low_count], sizeof moving);
        memcpy(&centroids[low_count], &moving, sizeof moving);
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

static vector longest_side(const triangle_frame *frame)
{
    vector longest = vector_subtract(frame->sides[1], frame->sides[0]);
    for (int i = 0; i < 2; i++)
        if (vector_dot(frame->sides[i], frame->sides[i]) > vector_dot(longest, longest))
            longest = frame->sides[i];
    return longest;
}

// Positive for a sliver. A sum of these is positive where slivers outweigh the other triangles.
static double sliver_excess(const mesh *mesh, uint32_t triangle)
{
    const triangle_frame frame = triangle_frame_of(mesh, triangle);
    const vector longest = longest_side(&frame);
    return vector_dot(longest, longest) - SLIVER_RATIO * vector_length(triangle_cross(&frame)) / 2;
}

// Returns the sum of sliver_excess() over the subtree.
static double build_subtree(builder *builder, uint32_t index, uint32_t depth)
{
    const box_tree *tree = builder->tree;
    box_node *node = &tree->nodes[index];
    double excess = 0;
    if (node->count > BOX_TREE_LEAF_SIZE) {
        split(builder, node, depth);
        excess = build_subtree(builder, node->children, depth + 1);
        excess += build_subtree(builder, node->children + 1, depth + 1);
        enclose_children(tree, node);
    } else {
        tumble_bounds box = bounds_empty();
        for (uint32_t i = node->first; i < node->first + node->count; i++) {
            tree->items[i] = builder->centroids[i].item;
            add_item(&box, builder, tree->items[i]);
            excess += builder->kind == POINTS ? 0 : sliver_excess(tree->mesh, tree->items[i]);
        }
        node->box = box;
    }
    if (excess > 0)
        node->oriented = ++builder->oriented_count;
    return excess;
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

// The box lies along the node's middle triangle.
static oriented_box fit_oriented_box(const box_tree *tree, const box_node *node)
{
    const triangle_frame middle =
        triangle_frame_of(tree->mesh, tree->items[node->first + node->count / 2]);
    const vector along = vector_normalize(longest_side(&middle));
    const vector across = vector_normalize(vector_cross(triangle_cross(&middle), along));
    oriented_box box = {middle.corner, {along, across, vector_cross(along, across)}, {0}};
    if (!(vector_length(box.axes[2]) > 0.5)) // The triangle has no area, and so no plane.
        box = (oriented_box){middle.corner, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0}};

    double low[3] = {0}, high[3] = {0};
    for (size_t i = 3 * (size_t)node->first; i < 3 * ((size_t)node->first + node->count); i++) {
        const vector corner = triangle_corner(tree->mesh, tree->items[i / 3], (uint32_t)(i % 3));
        for (int k = 0; k < 3; k++) {
            const double place = vector_dot(vector_subtract(corner, middle.corner), box.axes[k]);
            low[k] = MIN(low[k], place);
            high[k] = MAX(high[k], place);
        }
    }
    const double slack =
        BOX_ROUNDING * (vector_length(middle.corner) + vector_length(bounds_size(node->box)));
    for (int k = 0; k < 3; k++) {
        box.center = vector_add(box.center, vector_scale(box.axes[k], (low[k] + high[k]) / 2));
        box.half_size[k] = (high[k] - low[k]) / 2 + slack;
    }
    return box;
}

static void fit_oriented_boxes(void *context, job_range range)
{
    const builder *builder = context;
    const box_tree *tree = builder->tree;
    for (const box_node *node = tree->nodes + range.begin; node < tree->nodes + range.end; node++)
        if (node->oriented)
            tree->oriented[node->oriented - 1] = fit_oriented_box(tree, node);
}

bool box_tree_create(box_tree *tree, const mesh *mesh, element_kind kind, const uint32_t *items,
                     uint32_t count, pool *pool)
{
    assert(count > 0 && kind != LINES);
    // Most of the nodes are never touched, and so cost only address space.
    *tree = (box_tree){mesh, memory_allocate(count, 2 * sizeof(box_node)), NULL,
                       memory_allocate(count, sizeof(uint32_t)), .item_count = count};
    SCOPED_FREE centroid *centroids = memory_allocate(count, sizeof *centroids);
    if (!tree->nodes || !tree->items || !centroids)
        return false;
    builder builder = {tree, kind, items, centroids, .node_count = 1};
    pool_run_ranges(pool, count, JOB_SIZE, find_centroids, &builder);
    tree->nodes[0] = (box_node){.count = count};
    build_top(&builder, 0, 0);
    const uint32_t top_count = builder.node_count;
    pool_run(pool, builder.subtree_count, build_subtree_job, &builder);
    for (uint32_t i = top_count; i-- > 0;)
        if (tree->nodes[i].children)
            enclose_children(tree, &tree->nodes[i]);
    tree->node_count = builder.node_count;
    tree->oriented_count = builder.oriented_count;
    tree->oriented = memory_allocate(builder.oriented_count, sizeof(oriented_box));
    if (tree->oriented && builder.oriented_count > 0)
        pool_run_ranges(pool, builder.node_count, JOB_SIZE, fit_oriented_boxes, &builder);
    return tree->oriented;
}

void box_tree_free(box_tree *tree)
{
    free(tree->nodes);
    free(tree->oriented);
    free(tree->items);
    *tree = (box_tree){0};
}

// Where a ray crosses the surface

typedef struct search {
    const box_tree *tree;
    ray_span ray;
    double origin[3], inverse[3];
    void (*found)(void *context, crossing crossing);
    void *context;
} search;

// An infinite inverse would give NaN for a box that starts where the ray does.
static inline double finite_inverse(double value)
{
    return fabs(value) > 1e-100 ? 1 / value : 1e100;
}

// The slab test: narrows a span of the ray to where it is between the distances `a` and `b`.
static inline void clip_span(double *near, double *far, double a, double b)
{
    *near = MAX(*near, MIN(a, b));
    *far = MIN(*far, MAX(a, b));
}

static inline bool span_is_left(double near, double far)
{
    return near <= far + fabs(far) * (8 * DBL_EPSILON);
}

static bool meets_oriented_box(const ray_span *ray, const oriented_box *box)
{
    double near = ray->near, far = ray->far;
    for (int k = 0; k < 3; k++) {
        const double center = vector_dot(vector_subtract(box->center, ray->origin), box->axes[k]);
        const double inverse = finite_inverse(vector_dot(ray->direction, box->axes[k]));
        clip_span(&near, &far, (center - box->half_size[k]) * inverse,
                  (center + box->half_size[k]) * inverse);
    }
    return span_is_left(near, far);
}

static inline bool meets_box(void *context, const box_node *node)
{
    const search *search = context;
    double near = search->ray.near, far = search->ray.far;
    for (int k = 0; k < 3; k++)
        clip_span(&near, &far, (node->box.min[k] - search->origin[k]) * search->inverse[k],
                  (node->box.max[k] - search->origin[k]) * search->inverse[k]);
    return span_is_left(near, far) &&
           (!node->oriented ||
            meets_oriented_box(&search->ray, &search->tree->oriented[node->oriented - 1]));
}

// Möller and Trumbore, "Fast, Minimum Storage Ray/Triangle Intersection" (1997).
static inline void try_triangle(void *context, uint32_t triangle)
{
    const search *search = context;
    const triangle_frame frame = triangle_frame_of(search->tree->mesh, triangle);
    const vector p = vector_cross(search->ray.direction, frame.sides[1]);
    const vector offset = vector_subtract(search->ray.origin, frame.corner);
    const vector q = vector_cross(offset, frame.sides[0]);
    const double determinant = vector_dot(frame.sides[0], p), sign = copysign(1, determinant);
    const double u = sign * vector_dot(offset, p), v = sign * vector_dot(search->ray.direction, q);
    if (!((u >= 0) & (v >= 0) & (u + v < fabs(determinant))))
        return;
    const double distance = vector_dot(frame.sides[1], q) / determinant;
    if (distance > search->ray.near && distance <= search->ray.far)
        search->found(search->context, (crossing){distance, triangle, determinant < 0});
}

void crossings_find(const box_tree *triangles, const ray_span *ray,
                    void (*found)(void *context, crossing crossing), void *context)
{
    search search = {triangles, *ray, .found = found, .context = context};
    vector_store(search.origin, ray->origin);
    vector_store(search.inverse, ray->direction);
    for (int axis = 0; axis < 3; axis++)
        search.inverse[axis] = finite_inverse(search.inverse[axis]);
    box_tree_visit(triangles, &search, meets_box, try_triangle);
}
