// A grid first clears the triangles where the surface is plainly one sheet, which on a smooth mesh
// is nearly everywhere. A tree of the rest is then descended against itself, to pairs of triangles.
#include "mesh/check/intersections.h"

#include "mesh/convex.h"

#include <assert.h>
#include <stdatomic.h>

// Clearing single sheets. Take a column of the grid's cells along an axis, from one empty cell to
// the next. If the surface has no border in the column, and all faces one way along the axis, then
// it neither ends nor folds back there, and every line up the column meets it equally often. If one
// such line meets it only once, no two triangles cross in the column.

enum { JOB_SIZE = 1 << 13, CELLS_PER_TRIANGLE = 2 };

// A job whose triangles each touch more cells than this, on average, gives the grid up.
enum { MAX_CELLS_TOUCHED = 32 };

// A cell's flags. Each of the first four is shifted left by an axis.
enum {
    FACES_UP = 1, // A triangle that is edge on faces both ways.
    FACES_DOWN = 1 << 3,
    MET_ONCE = 1 << 6, // By the line along the axis through the cell's lowest corner.
    MET_TWICE = 1 << 9,
    IS_SUSPECT = 1 << 12,
    FACES_EVERY_WAY = MET_ONCE - 1,
};

typedef struct grid {
    const mesh *mesh;
    const topology *topology;
    vector origin; // The cells on each side of the grid stay empty.
    double cells_per_unit;
    size_t strides[3], cell_count;
    _Atomic uint16_t *cells;
    _Atomic bool is_given_up, has_suspects;
    bool *is_suspect; // For each triangle.
} grid;

// A triangle in the grid's coordinates, and the first and last cells of its box.
typedef struct footprint {
    double corners[3][3];
    size_t low[3], high[3];
} footprint;

// A cell is a few triangles wide, unless that would make too many.
static void grid_lay_out(grid *grid, const shells *shells)
{
    const uint32_t count = grid->mesh->elements[TRIANGLES].count;
    tumble_bounds bounds = bounds_empty();
    double area = 0;
    for (const shell *shell = shells->items; shell < shells->items + shells->count; shell++) {
        area += shell->area;
        for (size_t i = 0; i < COUNT_OF(shell->extremes); i++)
            bounds_add_point(&bounds, grid->mesh->positions[shell->extremes[i]]);
    }
    const vector size = bounds_size(bounds);
    double side = fmax(4 * sqrt(area / count), vector_length(size) / count);
    while ((size.x / side + 4) * (size.y / side + 4) * (size.z / side + 4) >
           (double)CELLS_PER_TRIANGLE * count + 128)
        side *= 1.1;
    grid->cells_per_unit = 1 / side;
    grid->origin = vector_from(bounds.min);
    grid->strides[0] = 1;
    grid->strides[1] = (size_t)(size.x / side + 4);
    grid->strides[2] = (size_t)(size.y / side + 4) * grid->strides[1];
    grid->cell_count = (size_t)(size.z / side + 4) * grid->strides[2];
}

static inline footprint footprint_of(const grid *grid, uint32_t triangle)
{
    footprint print;
    for (uint32_t i = 0; i < 3; i++) {
        const vector offset =
            vector_subtract(triangle_corner(grid->mesh, triangle, i), grid->origin);
        vector_store(print.corners[i], vector_add(vector_scale(offset, grid->cells_per_unit),
                                                  (vector){1.382, 1.414, 1.577}));
    }
    for (int axis = 0; axis < 3; axis++) {
        const int64_t a = (int64_t)print.corners[0][axis], b = (int64_t)print.corners[1][axis],
                      c = (int64_t)print.corners[2][axis];
        print.low[axis] = (size_t)MIN(MIN(a, b), c);
        print.high[axis] = (size_t)MAX(MAX(a, b), c);
    }
    return print;
}

// Sets flags in the footprint's cells, and gives all the flags that those cells had.
static inline uint32_t flag_cells(const grid *grid, const footprint *print, uint32_t flags)
{
    uint32_t found = 0;
    for (size_t z = print->low[2]; z <= print->high[2]; z++)
        for (size_t y = print->low[1]; y <= print->high[1]; y++)
            for (size_t x = print->low[0]; x <= print->high[0]; x++) {
                _Atomic uint16_t *cell =
                    &grid->cells[x + y * grid->strides[1] + z * grid->strides[2]];
                const uint32_t held = atomic_load_explicit(cell, memory_order_relaxed);
                if (flags & ~held)
                    atomic_fetch_or(cell, (uint16_t)flags);
                found |= held;
            }
    return found;
}

// A line through an edge meets both of the edge's triangles, which only leaves the column in doubt.
static void count_meetings(const grid *grid, const footprint *print, int axis)
{
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    for (size_t i = print->low[u] + 1; i <= print->high[u]; i++)
        for (size_t k = print->low[v] + 1; k <= print->high[v]; k++) {
            bool has_left = false, has_right = false;
            for (int side = 0; side < 3; side++) {
                const double *a = print->corners[side], *b = print->corners[(side + 1) % 3];
                const double turn = (a[u] - (double)i) * (b[v] - (double)k) -
                                    (a[v] - (double)k) * (b[u] - (double)i);
                has_left |= turn > 0;
                has_right |= turn < 0;
            }
            _Atomic uint16_t *cell = &grid->cells[i * grid->strides[u] + k * grid->strides[v] +
                                                  print->low[axis] * grid->strides[axis]];
            if (!(has_left && has_right) &&
                atomic_fetch_or(cell, (uint16_t)(MET_ONCE << axis)) & MET_ONCE << axis)
                atomic_fetch_or(cell, (uint16_t)(MET_TWICE << axis));
        }
}

static void enter_triangles(void *context, job_range range)
{
    grid *grid = context;
    size_t touched = 0;
    for (uint32_t i = (uint32_t)range.begin; i < range.end && !grid->is_given_up; i++) {
        if (grid->topology->shell_of_triangle[i] == NO_SHELL)
            continue;
        const footprint print = footprint_of(grid, i);
        const size_t x = print.high[0] - print.low[0], y = print.high[1] - print.low[1],
                     z = print.high[2] - print.low[2];
        touched += (x + 1) * (y + 1) * (z + 1);
        if (touched > (size_t)MAX_CELLS_TOUCHED * JOB_SIZE) {
            grid->is_given_up = true;
            return;
        }
        const triangle_frame frame = triangle_frame_of(grid->mesh, i);
        const vector normal = triangle_cross(&frame);
        const int up = (normal.x >= 0) | (normal.y >= 0) << 1 | (normal.z >= 0) << 2;
        const int down = (normal.x <= 0) | (normal.y <= 0) << 1 | (normal.z <= 0) << 2;
        flag_cells(grid, &print, (uint32_t)(up * FACES_UP | down * FACES_DOWN));
        for (int axis = 0; x * y + y * z + z * x > 0 && axis < 3; axis++)
            count_meetings(grid, &print, axis);
    }
}

static bool is_one_sheet_along(const grid *grid, size_t cell, int axis)
{
    const uint32_t both_ways = (uint32_t)(FACES_UP | FACES_DOWN) << axis;
    const size_t stride = grid->strides[axis];
    uint32_t facing = 0, meetings = 0;
    for (int is_back = 0; is_back < 2; is_back++)
        for (size_t at = is_back ? cell - stride : cell;;
             at = is_back ? at - stride : at + stride) {
            const uint32_t flags = atomic_load_explicit(&grid->cells[at], memory_order_relaxed);
            if (flags == 0)
                break;
            facing |= flags & both_ways;
            meetings += (flags >> axis & MET_ONCE) / MET_ONCE + (flags >> axis & MET_TWICE);
            if (facing == both_ways || meetings > 1)
                return false;
        }
    return true;
}

static void judge_cells(void *context, job_range range)
{
    grid *grid = context;
    for (size_t i = range.begin; i < range.end; i++)
        if (atomic_load_explicit(&grid->cells[i], memory_order_relaxed) &&
            !is_one_sheet_along(grid, i, 0) && !is_one_sheet_along(grid, i, 1) &&
            !is_one_sheet_along(grid, i, 2)) {
            grid->cells[i] |= IS_SUSPECT;
            atomic_store_explicit(&grid->has_suspects, true, memory_order_relaxed);
        }
}

static void mark_suspects(void *context, job_range range)
{
    const grid *grid = context;
    for (uint32_t i = (uint32_t)range.begin; i < range.end; i++) {
        if (grid->topology->shell_of_triangle[i] == NO_SHELL)
            continue;
        const footprint print = footprint_of(grid, i);
        grid->is_suspect[i] = grid->is_given_up || flag_cells(grid, &print, 0) & IS_SUSPECT;
    }
}

// Lists the triangles that may cross another. `is_suspect` is working memory, which is all false
// before and after. Returns false when out of memory.
static bool list_suspects(index_list *suspects, bool *is_suspect, const mesh *mesh,
                          const topology *topology, const shells *shells, pool *pool)
{
    const uint32_t count = mesh->elements[TRIANGLES].count;
    grid grid = {.mesh = mesh, .topology = topology, .is_suspect = is_suspect};
    grid_lay_out(&grid, shells);
    SCOPED_FREE void *cells = grid.cells = memory_zeroed(grid.cell_count, sizeof *grid.cells);
    if (!cells)
        return false;
    pool_run_ranges(pool, count, JOB_SIZE, enter_triangles, &grid);
    const defect *defects = topology->defects;
    for (size_t i = 0; !grid.is_given_up && i < topology->defect_count; i++)
        if (defects[i].kind != DEGENERATE_FACE) {
            const footprint print = footprint_of(&grid, defects[i].triangle);
            flag_cells(&grid, &print, FACES_EVERY_WAY);
        }
    if (!grid.is_given_up)
        pool_run_ranges(pool, grid.cell_count, 4 * JOB_SIZE, judge_cells, &grid);
    const bool has_suspects = grid.is_given_up || grid.has_suspects;
    if (has_suspects)
        pool_run_ranges(pool, count, JOB_SIZE, mark_suspects, &grid);
    // A repeated face is reported as such, and its first copy stands for it here.
    for (size_t i = 0; i < topology->defect_count; i++)
        is_suspect[defects[i].triangle] &= defects[i].kind != DUPLICATE_FACE;
    for (uint32_t i = 0; has_suspects && i < count; i++) {
        if (is_suspect[i] && !LIST_ADD(*suspects, i))
            return false;
        is_suspect[i] = false;
    }
    return true;
}

// Testing two triangles

enum { PAIR_JOB_SIZE = 1 << 12, MAX_LINES_PER_JOB = 16 * PAIR_JOB_SIZE };

// The slivers of a fan all touch at its hub, so no boxes can tell them apart. Two of them cross
// only if they leave the hub in a common direction.
typedef struct fan {
    uint32_t hub;             // A vertex of every triangle under the node, or NO_VERTEX.
    tumble_bounds directions; // Holds each unit vector from the hub along those triangles.
} fan;

// An edge that lies in another face. The surface passes through that face if the edge has a
// triangle on each side, and otherwise only touches.
typedef struct contact {
    uint32_t face, vertices[2];
    bool is_in_front; // The side of the face that the line's triangle is on.
    intersection line;
} contact;

// Two nodes of the tree, or one twice, and what one job found between them.
typedef struct node_pair {
    const box_node *nodes[2];
    LIST_OF(intersection) lines;
    LIST_OF(contact) contacts;
    bool is_out_of_memory;
} node_pair;

typedef struct search {
    const mesh *mesh;
    const topology *topology;
    double depth;
    box_tree tree;
    arena *arena;
    fan *fans; // One for each of the tree's oriented boxes.
    ARENA_LIST(node_pair) jobs;
    _Atomic bool *is_crossed;
} search;

typedef struct face {
    uint32_t triangle;
    const uint32_t *vertices;
    vector corners[3];
    vector normal; // Of unit length.
} face;

static inline face face_of(const search *search, uint32_t triangle)
{
    face face = {triangle, .vertices = search->topology->corners + 3 * (size_t)triangle};
    for (uint32_t i = 0; i < 3; i++)
        face.corners[i] = triangle_corner(search->mesh, triangle, i);
    const triangle_frame frame = triangle_frame_of(search->mesh, triangle);
    face.normal = vector_normalize(triangle_cross(&frame));
    return face;
}

static inline vector side_of(const face *face, int corner)
{
    return vector_subtract(face->corners[(corner + 1) % 3], face->corners[corner]);
}

// How far one face's corners are along a direction, from a point.
typedef struct heights {
    double at[3], lowest, highest;
} heights;

static inline heights heights_of(const face *face, vector direction, vector from)
{
    heights heights;
    for (int i = 0; i < 3; i++)
        heights.at[i] = vector_dot(vector_subtract(face->corners[i], from), direction);
    heights.lowest = MIN(MIN(heights.at[0], heights.at[1]), heights.at[2]);
    heights.highest = MAX(MAX(heights.at[0], heights.at[1]), heights.at[2]);
    return heights;
}

// The shortest move that parts two triangles is along a normal, or across a side of each.
static bool sides_interlock(const face *a, const face *b, double depth)
{
    for (int i = 0; i < 9; i++) {
        const vector across = vector_cross(side_of(a, i / 3), side_of(b, i % 3));
        const heights first = heights_of(a, across, a->corners[0]),
                      second = heights_of(b, across, a->corners[0]);
        const double overlap = MIN(first.highest - second.lowest, second.highest - first.lowest);
        if (overlap < depth * vector_length(across))
            return false;
    }
    return true;
}

// Cuts a line down to what is over the face, and more than `margin` inside its sides. Returns false
// when nothing is left.
static bool clip_to_face(vector ends[2], const face *face, double margin)
{
    for (int i = 0; i < 3; i++) {
        const vector inward = vector_normalize(vector_cross(face->normal, side_of(face, i)));
        const half_space inside = {inward, face->corners[i], 0};
        if (!segment_clip(ends, half_space_height(inside, ends[0]) - margin,
                          half_space_height(inside, ends[1]) - margin))
            return false;
    }
    return true;
}

static bool are_of_one_body(const search *search, uint32_t a, uint32_t b)
{
    const mesh_elements *triangles = &search->mesh->elements[TRIANGLES];
    return search->topology->shell_of_triangle[a] == search->topology->shell_of_triangle[b] ||
           triangles->runs[mesh_find_run(triangles, a, 0)].part ==
               triangles->runs[mesh_find_run(triangles, b, 0)].part;
}

// `over` is the heights of `a` over `b`.
static void note_crossing(const search *search, node_pair *job, const face *a, const face *b,
                          const heights *over)
{
    atomic_store_explicit(&search->is_crossed[a->triangle], true, memory_order_relaxed);
    atomic_store_explicit(&search->is_crossed[b->triangle], true, memory_order_relaxed);
    intersection line = {.triangle = a->triangle};
    for (int i = 0, count = 0; i < 3; i++) {
        const double from = over->at[i], to = over->at[(i + 1) % 3];
        if ((from < 0) != (to < 0))
            line.ends[count++] =
                vector_between(a->corners[i], a->corners[(i + 1) % 3], from / (from - to));
    }
    if (job->lines.count < MAX_LINES_PER_JOB && clip_to_face(line.ends, b, 0))
        job->is_out_of_memory |= !LIST_ADD(job->lines, line);
}

static void note_any_contact(const search *search, node_pair *job, const face *a, const face *b,
                             const heights *over)
{
    int apex = 0, off_count = 0;
    for (int i = 0; i < 3; i++)
        if (fabs(over->at[i]) > search->depth) {
            apex = i;
            off_count++;
        }
    if (off_count != 1)
        return;
    const int from = (apex + 1) % 3, to = (apex + 2) % 3;
    contact contact = {
        b->triangle,
        {MIN(a->vertices[from], a->vertices[to]), MAX(a->vertices[from], a->vertices[to])},
        over->at[apex] > 0,
        {{a->corners[from], a->corners[to]}, a->triangle}};
    if (clip_to_face(contact.line.ends, b, search->depth) &&
        are_of_one_body(search, a->triangle, b->triangle))
        job->is_out_of_memory |= !LIST_ADD(job->contacts, contact);
}

static inline void test_faces(const search *search, node_pair *job, const face *a, const face *b)
{
    int shared_count = 0;
    for (int i = 0; i < 9; i++)
        shared_count += a->vertices[i / 3] == b->vertices[i % 3];
    if (shared_count > 1)
        return;
    const double depth = search->depth;
    const heights a_over_b = heights_of(a, b->normal, b->corners[0]),
                  b_over_a = heights_of(b, a->normal, a->corners[0]);
    const bool b_cuts_a = a_over_b.lowest < -depth && a_over_b.highest > depth,
               a_cuts_b = b_over_a.lowest < -depth && b_over_a.highest > depth;
    if (a_cuts_b && b_cuts_a) {
        if (sides_interlock(a, b, depth) && are_of_one_body(search, a->triangle, b->triangle))
            note_crossing(search, job, a, b, &a_over_b);
    } else if (a_cuts_b) {
        note_any_contact(search, job, a, b, &a_over_b);
    } else if (b_cuts_a) {
        note_any_contact(search, job, b, a, &b_over_a);
    }
}

// Descending the tree against itself

// A sliver's hub is the corner across from its shortest side.
static fan fan_of(const search *search, const box_node *node)
{
    fan fan = {NO_VERTEX, bounds_empty()};
    for (uint32_t i = 0; i < node->count; i++) {
        const face face = face_of(search, search->tree.items[node->first + i]);
        double lengths[3];
        for (int k = 0; k < 3; k++)
            lengths[k] = vector_length(side_of(&face, (k + 1) % 3));
        int hub = lengths[1] < lengths[0];
        hub = lengths[2] < lengths[hub] ? 2 : hub;
        if (i > 0 && face.vertices[hub] != fan.hub)
            return (struct fan){.hub = NO_VERTEX};
        fan.hub = face.vertices[hub];
        const vector ends[2] = {vector_normalize(side_of(&face, hub)),
                                vector_normalize(vector_scale(side_of(&face, (hub + 2) % 3), -1))};
        // The arc between the two directions stands off its chord by less than this.
        const double bulge = (1 - vector_dot(ends[0], ends[1])) / 2;
        for (int k = 0; k < 2; k++) {
            const tumble_bounds around = bounds_around(ends[k], (vector){bulge, bulge, bulge});
            bounds_add_box(&fan.directions, around.min, around.max);
        }
    }
    return fan;
}

static void find_fans(void *context, job_range range)
{
    const search *search = context;
    for (const box_node *node = search->tree.nodes + range.begin;
         node < search->tree.nodes + range.end; node++)
        if (node->oriented)
            search->fans[node->oriented - 1] = fan_of(search, node);
}

// Whether the other node is clear of this node's oriented box, or both lie in one plane.
static bool is_clear_of_oriented(const search *search, const box_node *node, const box_node *other)
{
    const oriented_box *own = &search->tree.oriented[node->oriented - 1];
    const vector half = vector_scale(bounds_size(other->box), 0.5);
    const oriented_box box = other->oriented ? search->tree.oriented[other->oriented - 1]
                                             : (oriented_box){bounds_center(other->box),
                                                              {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                                              {half.x, half.y, half.z}};
    for (int k = 0; k < 3; k++) {
        double reach = own->half_size[k];
        for (int i = 0; i < 3; i++)
            reach += fabs(vector_dot(own->axes[k], box.axes[i])) * box.half_size[i];
        const double apart =
            fabs(vector_dot(own->axes[k], vector_subtract(box.center, own->center)));
        if (apart > reach + search->depth || apart + reach < search->depth)
            return true;
    }
    return false;
}

static inline bool may_cross(const search *search, const box_node *a, const box_node *b)
{
    if (!bounds_meet(&a->box, &b->box, search->depth) ||
        (a->oriented && is_clear_of_oriented(search, a, b)) ||
        (b->oriented && is_clear_of_oriented(search, b, a)))
        return false;
    if (!a->oriented || !b->oriented)
        return true;
    const fan *first = &search->fans[a->oriented - 1], *second = &search->fans[b->oriented - 1];
    return first->hub == NO_VERTEX || first->hub != second->hub ||
           bounds_meet(&first->directions, &second->directions, 0);
}

// Lists those of a leaf's faces that reach the other leaf's box, with their own boxes.
static uint32_t list_near(const search *search, const box_node *leaf, const box_node *other,
                          face *faces, tumble_bounds *boxes)
{
    uint32_t count = 0;
    for (uint32_t i = leaf->first; i < leaf->first + leaf->count; i++) {
        boxes[count] = bounds_empty();
        for (uint32_t k = 0; k < 3; k++)
            bounds_add_vector(&boxes[count],
                              triangle_corner(search->mesh, search->tree.items[i], k));
        if (bounds_meet(&boxes[count], &other->box, search->depth))
            faces[count++] = face_of(search, search->tree.items[i]);
    }
    return count;
}

static void test_leaves(const search *search, node_pair *job, const box_node *a, const box_node *b)
{
    face faces[2][BOX_TREE_LEAF_SIZE];
    tumble_bounds boxes[2][BOX_TREE_LEAF_SIZE];
    const uint32_t count = list_near(search, a, b, faces[0], boxes[0]), side = a != b;
    const uint32_t other_count =
        side && count ? list_near(search, b, a, faces[1], boxes[1]) : count;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = side ? 0 : i + 1; k < other_count; k++)
            if (bounds_meet(&boxes[0][i], &boxes[side][k], search->depth))
                test_faces(search, job, &faces[0][i], &faces[side][k]);
}

// Tests the triangles under two nodes. With NULL for `job` it only lists jobs that would, and
// returns false when out of memory.
static bool descend(search *search, node_pair *job, const box_node *a, const box_node *b)
{
    if (!may_cross(search, a, b))
        return true;
    if (a->count < b->count) {
        const box_node *larger = b;
        b = a;
        a = larger;
    }
    if (!job && a->count <= PAIR_JOB_SIZE)
        return ARENA_ADD(search->arena, search->jobs, (node_pair){.nodes = {a, b}});
    if (!a->children) {
        test_leaves(search, job, a, b);
        return true;
    }
    const box_node *halves = &search->tree.nodes[a->children];
    if (a != b)
        return descend(search, job, halves, b) && descend(search, job, halves + 1, b);
    return descend(search, job, halves, halves) && descend(search, job, halves, halves + 1) &&
           descend(search, job, halves + 1, halves + 1);
}

static void run_job(void *context, uint32_t number, uint32_t worker)
{
    (void)worker;
    search *search = context;
    node_pair *job = &search->jobs.items[number];
    descend(search, job, job->nodes[0], job->nodes[1]);
}

// The contacts of one edge with one face are put together, with those behind the face first.
static int compare_contacts(const void *first, const void *second)
{
    const contact *a = first, *b = second;
    const uint32_t keys[2][5] = {
        {a->face, a->vertices[0], a->vertices[1], a->is_in_front, a->line.triangle},
        {b->face, b->vertices[0], b->vertices[1], b->is_in_front, b->line.triangle},
    };
    for (int i = 0; i < 5; i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] < keys[1][i] ? -1 : 1;
    return 0;
}

static void add_up(intersections *result, arena *arena, const search *search)
{
    ARENA_LIST(contact) contacts = {0};
    for (size_t i = 0; i < search->jobs.count; i++) {
        node_pair *job = &search->jobs.items[i];
        arena->has_failed |= job->is_out_of_memory;
        ARENA_APPEND(arena, result->lines, job->lines.items, job->lines.count);
        ARENA_APPEND(search->arena, contacts, job->contacts.items, job->contacts.count);
        LIST_FREE(job->lines);
        LIST_FREE(job->contacts);
    }
    for (uint32_t i = 0; i < search->tree.item_count; i++)
        result->is_crossed[search->tree.items[i]] = search->is_crossed[search->tree.items[i]];
    if (contacts.count > 1)
        qsort(contacts.items, contacts.count, sizeof(contact), compare_contacts);
    for (size_t i = 1; i < contacts.count; i++) {
        const contact *a = &contacts.items[i - 1], *b = a + 1;
        if (a->face != b->face || memcmp(a->vertices, b->vertices, sizeof a->vertices) != 0 ||
            a->is_in_front == b->is_in_front)
            continue;
        result->is_crossed[a->face] = true;
        result->is_crossed[a->line.triangle] = result->is_crossed[b->line.triangle] = true;
        ARENA_ADD(arena, result->lines, a->line);
    }
    for (uint32_t i = 0; i < search->tree.item_count; i++)
        result->face_count += result->is_crossed[search->tree.items[i]];
}

static bool test_suspects(search *search, pool *pool)
{
    search->fans = arena_allocate(search->arena, search->tree.oriented_count, sizeof(fan));
    search->is_crossed = arena_zeroed(search->arena, search->mesh->elements[TRIANGLES].count,
                                      sizeof *search->is_crossed);
    if (search->arena->has_failed)
        return false;
    pool_run_ranges(pool, search->tree.node_count, JOB_SIZE, find_fans, search);
    if (!descend(search, NULL, search->tree.nodes, search->tree.nodes))
        return false;
    pool_run(pool, (uint32_t)search->jobs.count, run_job, search);
    return true;
}

bool intersections_find(intersections *result, arena *arena, const mesh *mesh,
                        const topology *topology, const shells *shells, double depth, pool *pool)
{
    assert(depth >= 0);
    *result = (intersections){
        .is_crossed = arena_zeroed(arena, mesh->elements[TRIANGLES].count, sizeof(bool))};
    SCOPED(arena_free) struct arena scratch = {.parent = arena};
    index_list suspects = {0};
    search search = {mesh, topology, depth, .arena = &scratch};
    bool is_done = result->is_crossed &&
                   (shells->count == 0 ||
                    list_suspects(&suspects, result->is_crossed, mesh, topology, shells, pool));
    if (is_done && suspects.count > 0)
        is_done = box_tree_create(&search.tree, mesh, TRIANGLES, suspects.items,
                                  (uint32_t)suspects.count, pool) &&
                  test_suspects(&search, pool);
    if (is_done)
        add_up(result, arena, &search);
    box_tree_free(&search.tree);
    LIST_FREE(suspects);
    return is_done && !arena->has_failed;
}
