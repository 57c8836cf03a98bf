// Welds a mesh's corners, gathers its triangles' sides by edge, and judges each face and edge.
#include "mesh/check/topology.h"

#include "base/list.h"
#include "math/vector.h"
#include "mesh/box_tree.h"
#include "mesh/disjoint_sets.h"
#include "mesh/weld.h"
#include "os/memory.h"

#include <assert.h>
#include <float.h>
#include <stdatomic.h>

enum { JOB_SIZE = 1 << 13 };

// Welding the corners that are one vertex but for rounding. Each position searches a tree of all
// the positions for its neighbours, and joins their sets.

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

// Gives, for each position that a triangle uses, the lowest such position that it reaches by steps
// of at most `tolerance`. The threads do not change the result. NULL is out of memory, and free()
// releases the array.
static uint32_t *weld_near(const mesh *mesh, double tolerance, pool *pool)
{
    uint32_t *indices = memory_zeroed(mesh->position_count, sizeof *indices);
    _Atomic uint32_t *sets = sets_create(mesh->position_count);
    box_tree tree = {0};
    if (indices && sets &&
        box_tree_of_positions(&tree, mesh, indices, list_used(indices, mesh), pool)) {
        search search = {.tree = &tree, .sets = sets, .tolerance = tolerance};
        pool_run_ranges(pool, tree.item_count, JOB_SIZE, join_neighbours, &search);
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

// The sides of a mesh's triangles, gathered by the edges that they share.

// A triangle whose first corner is this is left out.
#define EDGES_SKIPPED UINT32_MAX

// Each side is filed under the lower of its two vertices.
typedef struct edge_index {
    const uint32_t *corners;  // The caller's: three vertices a triangle.
    _Atomic uint32_t *starts; // Where each vertex's sides start in `sides`, and one more.
    uint32_t *sides;          // Each is the number of the corner that it runs from.
} edge_index;

// A side, as its lower vertex sees it.
typedef struct side {
    uint32_t far_end, apex; // The triangle's other two vertices.
    uint32_t triangle;
    bool runs_outward; // From the lower vertex.
} side;

typedef LIST_OF(side) side_list;

enum { SHORT_LIST = 16 };

typedef struct filing {
    edge_index *index;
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

static void file_triangles(void *context, job_range range)
{
    const filing *filing = context;
    for (size_t i = range.begin; i < range.end; i++)
        if (filing->index->corners[3 * i] != EDGES_SKIPPED)
            file_triangle(filing, (uint32_t)i);
}

// A counting sort: count each vertex's sides, sum the counts, and then put each side in its place.
// Returns false when out of memory. Either way, edge_index_free() follows.
static bool edge_index_build(edge_index *index, const uint32_t *corners, uint32_t triangle_count,
                             uint32_t vertex_count, pool *pool)
{
    *index = (edge_index){
        .corners = corners,
        .starts = memory_zeroed((size_t)vertex_count + 1, sizeof *index->starts),
        .sides = memory_allocate(triangle_count, 3 * sizeof *index->sides),
    };
    if (!index->starts || !index->sides)
        return false;
    filing filing = {index, .is_counting = true};
    pool_run_ranges(pool, triangle_count, JOB_SIZE, file_triangles, &filing);

    // Each count becomes where that vertex's sides end, and filing walks it back to their start.
    uint32_t total = 0;
    for (size_t i = 0; i <= vertex_count; i++) {
        total += atomic_load_explicit(&index->starts[i], memory_order_relaxed);
        atomic_store_explicit(&index->starts[i], total, memory_order_relaxed);
    }
    filing.is_counting = false;
    pool_run_ranges(pool, triangle_count, JOB_SIZE, file_triangles, &filing);
    return true;
}

static void edge_index_free(edge_index *index)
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

// Replaces `list` with a vertex's sides, in order of far end, apex and triangle: those of one edge
// are then neighbours. Returns false when out of memory.
static bool edge_index_list(const edge_index *index, uint32_t vertex, side_list *list)
{
    const uint32_t start = index->starts[vertex], count = index->starts[vertex + 1] - start;
    list->count = 0;
    if (!LIST_EXTEND(*list, count, 0))
        return false;
    side *sides = list->items;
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

// What one job found. Adding these up in order makes the result the same on any threads.
typedef struct findings {
    LIST_OF(defect) defects;
    size_t component_count;
    bool is_out_of_memory;
} findings;

typedef struct examination {
    const mesh *mesh;
    uint32_t *vertex_of_position; // The first position of its vertex.
    uint32_t *corners;            // The triangles again, as vertices.
    _Atomic uint32_t *sets;       // Of vertices.
    _Atomic uint32_t *shells;     // Sets of triangles.
    edge_index edges;
    findings *face_findings, *edge_findings; // One for each job.
} examination;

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
        const uint32_t *positions = mesh->elements[TRIANGLES].positions + 3 * i;
        uint32_t *corners = examination->corners + 3 * i;
        const triangle_frame frame = triangle_frame_of(mesh, (uint32_t)i);
        for (int k = 0; k < 3; k++)
            corners[k] = examination->vertex_of_position[positions[k]];
        if (corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0] ||
            has_no_area(&frame)) {
            corners[0] = EDGES_SKIPPED;
            note_defect(&findings, (defect){.kind = DEGENERATE_FACE, .triangle = (uint32_t)i});
            continue;
        }
        sets_join(examination->sets, corners[0], corners[1]);
        sets_join(examination->sets, corners[0], corners[2]);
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
        // A component's root is its lowest vertex, which has sides; an unused vertex has none.
        findings.component_count += list.count && examination->sets[vertex] == vertex;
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

static bool add_up(topology *result, const findings *all, size_t job_count)
{
    size_t defect_count = 0;
    for (size_t job = 0; job < job_count; job++) {
        if (all[job].is_out_of_memory)
            return false;
        defect_count += all[job].defects.count;
        result->component_count += all[job].component_count;
    }
    result->defects = memory_allocate(defect_count, sizeof *result->defects);
    for (size_t job = 0; result->defects && job < job_count; job++)
        for (size_t i = 0; i < all[job].defects.count; i++) {
            result->defects[result->defect_count++] = all[job].defects.items[i];
            result->defect_counts[all[job].defects.items[i].kind]++;
        }
    return result->defects;
}

// Each vertex on a boundary starts as a hole of its own, and each edge that joins two leaves one
// fewer.
static bool count_holes(topology *result, uint32_t position_count)
{
    bool *is_on_boundary = memory_zeroed(position_count, sizeof(bool));
    _Atomic uint32_t *rims = sets_create(position_count);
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
    free(is_on_boundary);
    free((void *)rims);
    return has_memory;
}

// A set's root is its lowest triangle, and so has its number before the others ask for it.
static bool number_shells(topology *result, const examination *examination)
{
    const uint32_t count = examination->mesh->elements[TRIANGLES].count;
    uint32_t *numbers = result->shell_of_triangle = memory_allocate(count, sizeof *numbers);
    for (uint32_t i = 0; numbers && i < count; i++) {
        const uint32_t root = sets_find(examination->shells, i);
        if (examination->corners[3 * (size_t)i] == EDGES_SKIPPED)
            numbers[i] = NO_SHELL;
        else
            numbers[i] = root == i ? result->shell_count++ : numbers[root];
    }
    return numbers;
}

bool topology_examine(topology *result, const mesh *mesh, double tolerance, pool *pool)
{
    const uint32_t triangle_count = mesh->elements[TRIANGLES].count;
    assert(!isnan(tolerance));
    *result = (topology){0};
    if (triangle_count == 0)
        return true;
    const uint32_t face_jobs = job_count_for(triangle_count, JOB_SIZE);
    const uint32_t edge_jobs = job_count_for(mesh->position_count, JOB_SIZE);
    findings *all = memory_zeroed(face_jobs + edge_jobs, sizeof *all);
    examination examination = {
        .mesh = mesh,
        .vertex_of_position = tolerance > 0
                                  ? weld_near(mesh, tolerance, pool)
                                  : weld_doubles(mesh->positions[0], 3, mesh->position_count, pool),
        .corners = memory_allocate(triangle_count, 3 * sizeof(uint32_t)),
        .sets = sets_create(mesh->position_count),
        .shells = sets_create(triangle_count),
        .face_findings = all,
        .edge_findings = all ? all + face_jobs : NULL,
    };
    bool is_done = all && examination.vertex_of_position && examination.corners &&
                   examination.sets && examination.shells;
    if (is_done) {
        pool_run_ranges(pool, triangle_count, JOB_SIZE, examine_faces, &examination);
        is_done = edge_index_build(&examination.edges, examination.corners, triangle_count,
                                   mesh->position_count, pool);
    }
    if (is_done) {
        pool_run_ranges(pool, mesh->position_count, JOB_SIZE, examine_edges, &examination);
        is_done = add_up(result, all, face_jobs + edge_jobs) &&
                  count_holes(result, mesh->position_count) && number_shells(result, &examination);
    }

    for (size_t job = 0; all && job < face_jobs + edge_jobs; job++)
        free(all[job].defects.items);
    free(all);
    free(examination.vertex_of_position);
    free(examination.corners);
    free((void *)examination.sets);
    free((void *)examination.shells);
    edge_index_free(&examination.edges);
    if (!is_done)
        topology_free(result);
    return is_done;
}

void topology_free(topology *topology)
{
    free(topology->defects);
    free(topology->shell_of_triangle);
    *topology = (struct topology){0};
}
