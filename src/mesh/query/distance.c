// A branch-and-bound search, nearer child first. Points come in their own tree's order, so the last
// one's nearest triangle gives a tight bound from the start.
#include "mesh/query/distance.h"

#include "mesh/query/triangle.h"

enum { JOB_SIZE = 1 << 10 };

// Squared distances within this factor are to the same edge or vertex.
#define TIE (1 + 1e-9)

typedef struct nearest {
    vector point;
    double squared_distance;
    uint32_t triangle;
    double tied_height; // The sum of weighted_height() for the others that are as near.
} nearest;

static inline double squared_distance_to_box(const tumble_bounds *box, vector point)
{
    const double xyz[3] = {point.x, point.y, point.z};
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double raised = xyz[axis] > box->min[axis] ? xyz[axis] : box->min[axis];
        const double gap = xyz[axis] - (raised < box->max[axis] ? raised : box->max[axis]);
        sum += gap * gap;
    }
    return sum;
}

// `offset` is from the segment's start.
static inline double squared_distance_to_segment(vector offset, vector side)
{
    const double along = vector_dot(offset, side), length = vector_dot(side, side);
    const double fraction = along <= 0 ? 0 : along >= length ? 1 : along / length;
    const vector gap = vector_subtract(offset, vector_scale(side, fraction));
    return vector_dot(gap, gap);
}

// The triangles at a sharp edge or vertex disagree about which side a point is on. The sum of this
// over them has the right sign (Bærentzen and Aanæs, "Signed Distance Computation Using the Angle
// Weighted Pseudonormal", 2005).
static double weighted_height(const nearest *best, const mesh *mesh, uint32_t triangle)
{
    const triangle_frame frame = triangle_frame_of(mesh, triangle);
    const vector normal = triangle_cross(&frame);
    const double length = vector_length(normal);
    double angle = M_PI;
    for (uint32_t i = 0; i < 3; i++) {
        const vector corner = triangle_corner(mesh, triangle, i);
        const vector offset = vector_subtract(best->point, corner);
        if (vector_dot(offset, offset) <= best->squared_distance * TIE)
            angle = atan2(
                length,
                vector_dot(vector_subtract(triangle_corner(mesh, triangle, (i + 1) % 3), corner),
                           vector_subtract(triangle_corner(mesh, triangle, (i + 2) % 3), corner)));
    }
    return length > 0
               ? angle * vector_dot(vector_subtract(best->point, frame.corner), normal) / length
               : 0;
}

static inline void try_triangle(nearest *best, const mesh *mesh, uint32_t triangle)
{
    const triangle_frame frame = triangle_frame_of(mesh, triangle);
    const vector offset = vector_subtract(best->point, frame.corner);
    const vector normal = triangle_cross(&frame);
    const double scale = vector_dot(normal, normal), rise = vector_dot(offset, normal);
    if (rise * rise > best->squared_distance * TIE * scale)
        return;
    // The barycentric coordinates of the point's foot, times `scale`. When it is outside the
    // triangle, the nearest point is on a side that it is beyond.
    const vector across = vector_cross(normal, offset);
    const double u = vector_dot(across, frame.sides[1]), v = -vector_dot(across, frame.sides[0]);
    double squared = u > 0 && v > 0 && u + v < scale ? rise * rise / scale : INFINITY;
    if (v <= 0)
        squared = squared_distance_to_segment(offset, frame.sides[0]);
    if (u <= 0) {
        const double other = squared_distance_to_segment(offset, frame.sides[1]);
        squared = other < squared ? other : squared;
    }
    if (u + v >= scale) {
        const double other =
            squared_distance_to_segment(vector_subtract(offset, frame.sides[0]),
                                        vector_subtract(frame.sides[1], frame.sides[0]));
        squared = other < squared ? other : squared;
    }
    if (squared * TIE < best->squared_distance)
        *best = (nearest){best->point, squared, triangle, 0};
    else if (squared > 0 && squared <= best->squared_distance * TIE)
        best->tied_height += weighted_height(best, mesh, triangle);
}

static nearest find_nearest(const box_tree *tree, vector point, uint32_t guess)
{
    nearest best = {.point = point, .squared_distance = INFINITY, .triangle = guess};
    try_triangle(&best, tree->mesh, guess);
    struct pending {
        const box_node *node;
        double squared_distance;
    } stack[BOX_TREE_MAX_DEPTH + 1];
    stack[0] = (struct pending){tree->nodes, 0};
    for (uint32_t depth = 1; depth > 0;) {
        const struct pending next = stack[--depth];
        const box_node *node = next.node;
        if (next.squared_distance > best.squared_distance * TIE)
            continue;
        if (!node->children) {
            for (uint32_t i = node->first; i < node->first + node->count; i++)
                if (tree->items[i] != guess)
                    try_triangle(&best, tree->mesh, tree->items[i]);
            continue;
        }
        const box_node *children = &tree->nodes[node->children];
        const double first = squared_distance_to_box(&children[0].box, point);
        const double second = squared_distance_to_box(&children[1].box, point);
        const bool is_first_nearer = first <= second;
        stack[depth + is_first_nearer] = (struct pending){&children[0], first};
        stack[depth + !is_first_nearer] = (struct pending){&children[1], second};
        depth += 2;
    }
    return best;
}

typedef struct measuring {
    double *distances;
    const box_tree *points, *triangles;
} measuring;

static void measure_points(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const measuring *measuring = context;
    const box_tree *points = measuring->points;
    const job_range range = job_range_of(job, JOB_SIZE, points->item_count);
    nearest last = {0};
    for (size_t i = range.begin; i < range.end; i++) {
        const uint32_t position = points->items[i];
        last = find_nearest(measuring->triangles, vector_from(points->mesh->positions[position]),
                            last.triangle);
        const double height =
            last.tied_height + weighted_height(&last, measuring->triangles->mesh, last.triangle);
        measuring->distances[position] = (height < 0 ? -1 : 1) * sqrt(last.squared_distance);
    }
}

void distances_measure(double *distances, const box_tree *points, const box_tree *triangles,
                       pool *pool)
{
    measuring measuring = {.points = points, .triangles = triangles};
    measuring.distances = distances;
    pool_run(pool, job_count_for(points->item_count, JOB_SIZE), measure_points, &measuring);
}
