// Welds a mesh's corners, gathers its triangles' sides by edge, and judges each face and edge.
#include "mesh/check/topology.h"

#include "base/sort.h"
#include "math/vector.h"
#include "mesh/box_tree.h"
#include "mesh/disjoint_sets.h"
#include "mesh/weld.h"

#include <assert.h>
#include <float.h>
#include <stdatomic.h>

enum { JOB_SIZE = 1 << 13 };

// Welding the corners that are at one place but for rounding. Most positions are alone in their
// cell of a fine grid, and well inside it. Each of the rest searches a tree of them for its
// neighbours, and joins their sets.

enum { TOLERANCES_PER_CELL = 1024 };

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
    const bool overlaps =
        (node->first <= search->place) & bounds_meet(&node->box, &search->reach, 0);
    if (!overlaps || !is_within(search, bounds_size(node->box)))
        return overlaps;
    // All that is in so small a box ends up in one set, so joining its first is enough. Without
    // this a generous tolerance would take quadratic time.
    const uint32_t first = search->tree->items[node->first];
    join_if_near(context, first);
    return sets_find(search->sets, first) != sets_find(search->sets, search->position);
}

static void join_neighbours(void *context, job_range range)
{
    search search = *(const struct search *)context;
    const box_tree *tree = search.tree;
    const vector reach = {search.tolerance, search.tolerance, search.tolerance};
    for (search.place = (uint32_t)range.begin; search.place < range.end; search.place++) {
        search.position = tree->items[search.place];
        search.reach = bounds_around(vector_from(tree->mesh->positions[search.position]), reach);
        box_tree_visit(tree, &search, may_hold_neighbours, join_if_near);
    }
}

typedef enum position_state { UNUSED, APART, MAY_HAVE_NEIGHBOURS } position_state;

typedef struct fine_grid {
    const mesh *mesh;
    double cells_per_unit;
    float (*cells)[3]; // For each position. Floats may merge far-off cells, which does no harm.
    uint8_t *states;   // A position_state for each position.
} fine_grid;

static void find_cells(void *context, job_range range)
{
    const fine_grid grid = *(const fine_grid *)context;
    const double *origin = grid.mesh->positions[grid.mesh->elements[TRIANGLES].positions[0]];
    for (size_t i = range.begin; i < range.end; i++) {
        bool is_near_wall = false;
        for (int axis = 0; axis < 3; axis++) {
            // The shift keeps the walls off the planes that a model's flat faces lie in.
            const double place =
                (grid.mesh->positions[i][axis] - origin[axis]) * grid.cells_per_unit + 0.3819;
            const double cell = floor(place);
            grid.cells[i][axis] = grid.states[i] == UNUSED ? NAN : (float)cell;
            is_near_wall |= !(fabs(place - cell - 0.5) < 0.5 - 2.0 / TOLERANCES_PER_CELL);
        }
        if (is_near_wall && grid.states[i] != UNUSED)
            grid.states[i] = MAY_HAVE_NEIGHBOURS;
    }
}

// Joins each position that equals the first in its cell. Lists, in place of those firsts, the
// positions that may have other neighbours, and gives their count.
static uint32_t list_crowded(uint32_t *firsts, const fine_grid *grid, _Atomic uint32_t *sets)
{
    const mesh *mesh = grid->mesh;
    for (uint32_t i = 0; i < mesh->position_count; i++) {
        if (firsts[i] == i || grid->states[i] == UNUSED)
            continue;
        if (vector_equal(vector_from(mesh->positions[i]),
                         vector_from(mesh->positions[firsts[i]]))) {
            atomic_store_explicit(&sets[i], firsts[i], memory_order_relaxed);
            grid->states[i] = APART;
        } else {
            grid->states[i] = grid->states[firsts[i]] = MAY_HAVE_NEIGHBOURS;
        }
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < mesh->position_count; i++)
        if (grid->states[i] == MAY_HAVE_NEIGHBOURS)
            firsts[count++] = i;
    return count;
}

// Gives, for each position that a triangle uses, the lowest such position that it reaches by steps
// of at most `tolerance`. The threads do not change the result. NULL is out of memory, and free()
// releases the array.
static uint32_t *weld_near(const mesh *mesh, double tolerance, pool *pool)
{
    const uint32_t count = mesh->position_count;
    SCOPED_FREE float(*cells)[3] = memory_allocate(count, sizeof *cells);
    SCOPED_FREE void *states = memory_zeroed(count, 1);
    SCOPED_FREE _Atomic uint32_t *sets = sets_create(count);
    if (!cells || !states || !sets)
        return NULL;
    fine_grid grid = {mesh, 1 / (TOLERANCES_PER_CELL * tolerance), cells, states};
    const mesh_elements triangles = mesh->elements[TRIANGLES];
    for (size_t i = 0; i < 3 * (size_t)triangles.count; i++)
        grid.states[triangles.positions[i]] = APART;
    pool_run_ranges(pool, count, JOB_SIZE, find_cells, &grid);
    uint32_t *indices = weld_floats(cells[0], 3, count, pool);
    const uint32_t crowded_count = indices ? list_crowded(indices, &grid, sets) : 0;
    SCOPED(box_tree_free) box_tree tree = {0};
    if (!indices || (crowded_count > 0 &&
                     !box_tree_create(&tree, mesh, POINTS, indices, crowded_count, pool))) {
        free(indices);
        return NULL;
    }
    search search = {.tree = &tree, .sets = sets, .tolerance = tolerance};
    pool_run_ranges(pool, crowded_count, JOB_SIZE, join_neighbours, &search);
    for (uint32_t i = 0; i < count; i++)
        indices[i] = sets_find(sets, i);
    return indices;
}

// The sides of a mesh's triangles, gathered by the edges that they share.

// Each side is filed under the lower of its two vertices. So a triangle has two entries in the
// vertices' linked lists: number 2t holds the two sides at its lowest vertex, and 2t + 1 the third.
typedef struct edge_index {
    const uint32_t *corners; // The caller's: three vertices a triangle.
    _Atomic uint32_t *heads; // For each vertex, one more than its first entry, or 0.
    uint32_t *links;         // The same for each entry's next.
} edge_index;

// A side, as its lower vertex sees it.
typedef struct side {
    uint32_t far_end, apex; // The triangle's other two vertices.
    uint32_t triangle;
    bool runs_outward; // From the lower vertex.
} side;

typedef LIST_OF(side) side_list;

enum { SHORT_LIST = 16 };

static inline void edge_index_add(const edge_index *index, uint32_t triangle)
{
    const uint32_t *corners = index->corners + 3 * (size_t)triangle;
    const uint32_t lower = MIN(corners[0], corners[1]), higher = MAX(corners[0], corners[1]);
    const uint32_t vertices[2] = {MIN(lower, corners[2]), MAX(lower, MIN(higher, corners[2]))};
    for (uint32_t entry = 2 * triangle; entry < 2 * triangle + 2; entry++)
        index->links[entry] = atomic_exchange_explicit(&index->heads[vertices[entry % 2]],
                                                       entry + 1, memory_order_relaxed);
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

// Replaces `list` with a vertex's sides, in order of far end, apex and triangle: those of one edge
// are then neighbours. Returns false when out of memory.
static bool edge_index_list(const edge_index *index, uint32_t vertex, side_list *list)
{
    list->count = 0;
    for (uint32_t link = index->heads[vertex]; link; link = index->links[link - 1]) {
        if (!LIST_RESERVE(*list, 2))
            return false;
        const uint32_t triangle = (link - 1) / 2, *corners = index->corners + 3 * (size_t)triangle;
        const uint32_t own = corners[0] == vertex ? 0 : corners[1] == vertex ? 1 : 2;
        const uint32_t next = corners[own == 2 ? 0 : own + 1],
                       previous = corners[own == 0 ? 2 : own - 1];
        list->items[list->count] = (side){next, previous, triangle, true};
        list->count += next > vertex;
        list->items[list->count] = (side){previous, next, triangle, false};
        list->count += previous > vertex;
    }
    sort_sides(list->items, list->count);
    return true;
}

// What one job found. Adding these up in order makes the result the same on any threads.
typedef struct findings {
    LIST_OF(defect) defects;
    bool is_out_of_memory;
} findings;

typedef struct examination {
    const mesh *mesh;
    arena *arena; // For the result's arrays.
    // For each position, the first that is at the same place. A place has a vertex for each body
    // that reaches it. The first of those vertices has the place's number, and any others are
    // numbered from the count of positions.
    const uint32_t *places;
    index_list extra_places;  // The place of each of those others.
    uint32_t *corners;        // The triangles again, as vertices.
    _Atomic uint32_t *shells; // Sets of triangles.
    edge_index edges;
    findings *face_findings, *edge_findings; // One for each job.
} examination;

static void find_corners(void *context, job_range range)
{
    const examination *examination = context;
    const uint32_t *positions = examination->mesh->elements[TRIANGLES].positions;
    for (size_t i = range.begin; i < range.end; i++)
        examination->corners[i] = examination->places[positions[i]];
}

// Gives each body vertices of its own. `bodies` has a key for each run of triangles, and runs with
// the same key are one body. Returns false when out of memory.
static bool separate_bodies(examination *examination, const keyed_index *bodies, pool *pool)
{
    const mesh *mesh = examination->mesh;
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    const uint32_t run_count = triangles->run_count;
    SCOPED_FREE keyed_index *unsorted = memory_copy(bodies, run_count, sizeof *bodies);
    SCOPED_FREE keyed_index *sorted = memory_allocate(run_count, sizeof *sorted);
    // For each place: one more than the last body to reach it, and that body's vertex there.
    SCOPED_FREE keyed_index *latest = memory_zeroed(mesh->position_count, sizeof *latest);
    bool has_memory =
        unsorted && sorted && latest && sort_by_key(unsorted, sorted, run_count, pool);
    for (uint32_t i = 0; has_memory && i < run_count; i++) {
        const uint32_t run = sorted[i].index, body = sorted[i].key + 1;
        const size_t end = run + 1 < run_count ? triangles->runs[run + 1].first : triangles->count;
        for (size_t corner = 3 * (size_t)triangles->runs[run].first; corner < 3 * end; corner++) {
            const uint32_t place = examination->corners[corner];
            if (latest[place].key == 0) {
                latest[place] = (keyed_index){body, place};
            } else if (latest[place].key != body) {
                latest[place] = (keyed_index){body, mesh->position_count +
                                                        (uint32_t)examination->extra_places.count};
                has_memory &= LIST_ADD(examination->extra_places, place);
            }
            examination->corners[corner] = latest[place].index;
        }
    }
    return has_memory;
}

static void note_defect(findings *findings, defect found)
{
    findings->is_out_of_memory |= !LIST_ADD(findings->defects, found);
}

static vector magnitudes(vector a, vector b)
{
    return (vector){fabs(a.x) + fabs(b.x), fabs(a.y) + fabs(b.y), fabs(a.z) + fabs(b.z)};
}

// Decimals such as 0.1, 0.2 and 0.3 are in line, and their nearest doubles are not. So a triangle
// has no area when rounding its coordinates could account for all of its sides' cross product.
static bool has_no_area(const triangle_frame *frame)
{
    const vector span = magnitudes(frame->sides[0], frame->sides[1]), cross = triangle_cross(frame);
    const vector error = vector_scale(magnitudes(frame->corner, span), 2 * DBL_EPSILON);
    return fabs(cross.x) <= error.y * span.z + error.z * span.y &&
           fabs(cross.y) <= error.z * span.x + error.x * span.z &&
           fabs(cross.z) <= error.x * span.y + error.y * span.x;
}

static void examine_faces(void *context, job_range range)
{
    const examination *examination = context;
    const mesh *mesh = examination->mesh;
    findings findings = {0};
    for (size_t i = range.begin; i < range.end; i++) {
        uint32_t *corners = examination->corners + 3 * i;
        const triangle_frame frame = triangle_frame_of(mesh, (uint32_t)i);
        if (corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0] ||
            has_no_area(&frame)) {
            corners[0] = NO_VERTEX;
            note_defect(&findings, (defect){.kind = DEGENERATE_FACE, .triangle = (uint32_t)i});
            continue;
        }
        edge_index_add(&examination->edges, (uint32_t)i);
    }
    examination->face_findings[range.job] = findings;
}

static void examine_edge(findings *findings, uint32_t vertex, const side *sides, size_t count)
{
    if (count != 2 || sides[0].runs_outward == sides[1].runs_outward) {
        const defect_kind kind = count == 1   ? BOUNDARY_EDGE
                                 : count == 2 ? FLIPPED_EDGE
                                              : NON_MANIFOLD_EDGE;
        size_t outward_count = 0;
        for (size_t i = 0; i < count; i++)
            outward_count += sides[i].runs_outward;
        note_defect(findings, (defect){kind,
                                       sides[0].triangle,
                                       {vertex, sides[0].far_end},
                                       .is_unpaired = 2 * outward_count != count});
    }
    // A repeat shows at all three edges, and is counted at the one between its lowest vertices.
    for (size_t i = 1; i < count; i++)
        if (sides[i].apex == sides[i - 1].apex && sides[i].apex > sides[i].far_end)
            note_defect(findings, (defect){.kind = DUPLICATE_FACE, .triangle = sides[i].triangle});
}

static void examine_edges(void *context, job_range range)
{
    const examination *examination = context;
    findings findings = {0};
    side_list list = {0};
    for (uint32_t vertex = (uint32_t)range.begin; vertex < range.end; vertex++) {
        if (!edge_index_list(&examination->edges, vertex, &list)) {
            findings.is_out_of_memory = true;
            break;
        }
        for (size_t first = 0, end = 0; first < list.count; first = end) {
            for (end++; end < list.count && list.items[end].far_end == list.items[first].far_end;
                 end++)
                sets_join(examination->shells, list.items[first].triangle,
                          list.items[end].triangle);
            examine_edge(&findings, vertex, list.items + first, end - first);
        }
    }
    free(list.items);
    examination->edge_findings[range.job] = findings;
}

// Frees the findings' lists.
static bool add_up(topology *result, arena *arena, findings *all, size_t job_count)
{
    ARENA_LIST(defect) defects = {0};
    for (findings *found = all; found < all + job_count; found++) {
        arena->has_failed |= found->is_out_of_memory;
        ARENA_APPEND(arena, defects, found->defects.items, found->defects.count);
        LIST_FREE(found->defects);
    }
    result->defects = defects.items;
    result->defect_count = defects.count;
    for (size_t i = 0; i < defects.count; i++)
        result->defect_counts[defects.items[i].kind]++;
    return !arena->has_failed;
}

// Each vertex on a boundary starts as a hole of its own, and each edge that joins two leaves one
// fewer.
static bool count_holes(topology *result, uint32_t vertex_count)
{
    if (result->defect_counts[BOUNDARY_EDGE] == 0)
        return true;
    SCOPED_FREE bool *is_on_boundary = memory_zeroed(vertex_count, sizeof(bool));
    SCOPED_FREE _Atomic uint32_t *rims = sets_create(vertex_count);
    const bool has_memory = is_on_boundary && rims;
    for (size_t i = 0; has_memory && i < result->defect_count; i++) {
        const uint32_t *ends = result->defects[i].ends;
        if (result->defects[i].kind != BOUNDARY_EDGE)
            continue;
        for (int end = 0; end < 2; end++) {
            result->hole_count += !is_on_boundary[ends[end]];
            is_on_boundary[ends[end]] = true;
        }
        result->hole_count -= sets_join(rims, ends[0], ends[1]);
    }
    return has_memory;
}

// A set's root is its lowest triangle, and so has its number before the others ask for it.
static bool number_shells(topology *result, const examination *examination)
{
    const uint32_t count = examination->mesh->elements[TRIANGLES].count;
    uint32_t *numbers = result->shell_of_triangle =
        arena_allocate(examination->arena, count, sizeof *numbers);
    for (uint32_t i = 0; numbers && i < count; i++) {
        const uint32_t root = sets_find(examination->shells, i);
        if (examination->corners[3 * (size_t)i] == NO_VERTEX)
            numbers[i] = NO_SHELL;
        else
            numbers[i] = root == i ? result->shell_count++ : numbers[root];
    }
    return numbers;
}

// Each shell starts as a component of its own, and each vertex that joins two leaves one fewer.
static bool count_components(topology *result, uint32_t triangle_count, uint32_t vertex_count)
{
    result->component_count = result->shell_count;
    if (result->shell_count < 2)
        return true;
    // For each vertex, one more than the last shell that reached it.
    SCOPED_FREE uint32_t *latest = memory_zeroed(vertex_count, sizeof *latest);
    SCOPED_FREE _Atomic uint32_t *components = sets_create(result->shell_count);
    const bool has_memory = latest && components;
    for (size_t i = 0; has_memory && i < 3 * (size_t)triangle_count; i++) {
        const uint32_t shell = result->shell_of_triangle[i / 3];
        if (shell == NO_SHELL)
            continue;
        uint32_t *other = &latest[result->corners[i]];
        if ((*other != 0) & (*other != shell + 1))
            result->component_count -= sets_join(components, *other - 1, shell);
        *other = shell + 1;
    }
    return has_memory;
}

// The defects' ends are vertices until this makes them positions.
static void locate_defects(topology *result, const examination *examination)
{
    const uint32_t count = examination->mesh->position_count;
    for (size_t i = 0; examination->extra_places.items && i < result->defect_count; i++)
        for (uint32_t *end = result->defects[i].ends; end < result->defects[i].ends + 2; end++)
            *end = *end < count ? *end : examination->extra_places.items[*end - count];
}

static bool examine_vertices(topology *result, examination *examination, pool *pool)
{
    const uint32_t triangle_count = examination->mesh->elements[TRIANGLES].count;
    const uint32_t vertex_count =
        examination->mesh->position_count + (uint32_t)examination->extra_places.count;
    const uint32_t face_jobs = job_count_for(triangle_count, JOB_SIZE);
    const uint32_t job_count = face_jobs + job_count_for(vertex_count, JOB_SIZE);
    SCOPED(arena_free) arena scratch = {0};
    findings *all = examination->face_findings = arena_zeroed(&scratch, job_count, sizeof *all);
    edge_index *edges = &examination->edges;
    *edges = (edge_index){examination->corners,
                          arena_zeroed(&scratch, vertex_count, sizeof *edges->heads),
                          arena_allocate(&scratch, triangle_count, 2 * sizeof *edges->links)};
    examination->shells = arena_keep(&scratch, (void *)sets_create(triangle_count));
    if (scratch.has_failed)
        return false;
    examination->edge_findings = all + face_jobs;
    pool_run_ranges(pool, triangle_count, JOB_SIZE, examine_faces, examination);
    pool_run_ranges(pool, vertex_count, JOB_SIZE, examine_edges, examination);
    return add_up(result, examination->arena, all, job_count) &&
           count_holes(result, vertex_count) && number_shells(result, examination) &&
           count_components(result, triangle_count, vertex_count);
}

// `bodies` is as for separate_bodies(). `have_met` says whether any two reach one place.
static bool examine_bodies(topology *result, examination examination, const keyed_index *bodies,
                           bool *have_met, pool *pool)
{
    const mesh_elements *triangles = &examination.mesh->elements[TRIANGLES];
    examination.corners = result->corners =
        arena_allocate(examination.arena, triangles->count, sizeof(uint32_t[3]));
    if (!result->corners)
        return false;
    pool_run_ranges(pool, 3 * (size_t)triangles->count, JOB_SIZE, find_corners, &examination);
    bool is_one_body = true;
    for (uint32_t run = 1; run < triangles->run_count; run++)
        is_one_body &= bodies[run].key == bodies[0].key;
    const bool is_done = (is_one_body || separate_bodies(&examination, bodies, pool)) &&
                         examine_vertices(result, &examination, pool);
    locate_defects(result, &examination);
    *have_met = examination.extra_places.count > 0;
    free(examination.extra_places.items);
    return is_done;
}

// Makes one body of all the parts that have boundary edges, and counts those parts. Each run starts
// with its part as its key.
static bool join_open_parts(keyed_index *bodies, const topology *topology,
                            const mesh_elements *triangles, uint32_t *open_count)
{
    uint32_t part_count = 0;
    for (uint32_t run = 0; run < triangles->run_count; run++)
        part_count = MAX(part_count, bodies[run].key + 1);
    SCOPED_FREE bool *is_open = memory_zeroed(part_count, sizeof(bool));
    if (!is_open)
        return false;
    for (uint32_t i = 0, run = 0; i < topology->defect_count; i++) {
        if (topology->defects[i].kind != BOUNDARY_EDGE)
            continue;
        run = mesh_find_run(triangles, topology->defects[i].triangle, run);
        *open_count += !is_open[bodies[run].key];
        is_open[bodies[run].key] = true;
    }
    for (uint32_t run = 0; run < triangles->run_count; run++)
        bodies[run].key = is_open[bodies[run].key] ? part_count : bodies[run].key;
    return true;
}

bool topology_examine(topology *result, arena *arena, const mesh *mesh, double tolerance,
                      pool *pool)
{
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    assert(!isnan(tolerance));
    *result = (topology){0};
    if (triangles->count == 0)
        return true;
    SCOPED_FREE uint32_t *places =
        tolerance > 0 ? weld_near(mesh, tolerance, pool)
                      : weld_doubles(mesh->positions[0], 3, mesh->position_count, pool);
    SCOPED_FREE keyed_index *bodies = memory_allocate(triangles->run_count, sizeof *bodies);
    for (uint32_t run = 0; bodies && run < triangles->run_count; run++)
        bodies[run] = (keyed_index){triangles->runs[run].part, run};
    const examination examination = {mesh, arena, .places = places};
    bool have_met = false;
    uint32_t open_count = 0;
    if (!places || !bodies || !examine_bodies(result, examination, bodies, &have_met, pool) ||
        (have_met && !join_open_parts(bodies, result, triangles, &open_count)))
        return false;
    if (open_count < 2)
        return true;
    arena_drop(arena, result->defects);
    arena_drop(arena, result->corners);
    arena_drop(arena, result->shell_of_triangle);
    *result = (topology){0};
    return examine_bodies(result, examination, bodies, &have_met, pool);
}
