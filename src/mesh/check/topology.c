#include "mesh/check/topology.h"

#include "math/vector.h"
#include "mesh/check/edges.h"
#include "mesh/check/weld_near.h"
#include "mesh/disjoint_sets.h"
#include "mesh/weld.h"
#include "os/memory.h"

#include <float.h>

enum { JOB_SIZE = 1 << 14 };

// What one job found. Adding these up in order makes the result the same on any threads.
typedef struct findings {
    defect *defects;
    size_t defect_count, defect_capacity;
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
    defect *defects = memory_grow(findings->defects, &findings->defect_capacity,
                                  findings->defect_count + 1, sizeof *defects);
    findings->is_out_of_memory |= !defects;
    if (defects) {
        findings->defects = defects;
        defects[findings->defect_count++] = found;
    }
}

static vector magnitudes(vector a, vector b)
{
    return (vector){fabs(a.x) + fabs(b.x), fabs(a.y) + fabs(b.y), fabs(a.z) + fabs(b.z)};
}

// Decimals such as 0.1, 0.2 and 0.3 are in line, and their nearest doubles are not. So a triangle
// has no area when rounding its coordinates could account for all of its sides' cross product.
static bool has_no_area(vector corner, vector side, vector other_side, vector cross)
{
    const vector span = magnitudes(side, other_side);
    const vector error = vector_scale(magnitudes(corner, span), 2 * DBL_EPSILON);
    return fabs(cross.x) <= error.y * span.z + error.z * span.y &&
           fabs(cross.y) <= error.z * span.x + error.x * span.z &&
           fabs(cross.z) <= error.x * span.y + error.y * span.x;
}

static void examine_faces(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const examination *examination = context;
    const mesh *mesh = examination->mesh;
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    const job_range range = job_range_of(job, JOB_SIZE, triangles->count);
    findings findings = {0};
    for (size_t i = range.begin; i < range.end; i++) {
        const uint32_t *positions = triangles->positions + 3 * i;
        uint32_t *corners = examination->corners + 3 * i;
        const vector corner = vector_from(mesh->positions[positions[0]]);
        const vector side = vector_subtract(vector_from(mesh->positions[positions[1]]), corner);
        const vector other = vector_subtract(vector_from(mesh->positions[positions[2]]), corner);
        const vector cross = vector_cross(side, other);
        for (int k = 0; k < 3; k++)
            corners[k] = examination->vertex_of_position[positions[k]];
        if (corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0] ||
            has_no_area(corner, side, other, cross)) {
            corners[0] = EDGES_SKIPPED;
            note_defect(&findings, (defect){.kind = DEGENERATE_FACE, .triangle = (uint32_t)i});
            continue;
        }
        sets_join(examination->sets, corners[0], corners[1]);
        sets_join(examination->sets, corners[0], corners[2]);
    }
    examination->face_findings[job] = findings;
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

static void examine_edges(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const examination *examination = context;
    const job_range range = job_range_of(job, JOB_SIZE, examination->mesh->position_count);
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
    examination->edge_findings[job] = findings;
}

static bool add_up(topology *result, const findings *all, size_t job_count)
{
    size_t defect_count = 0;
    for (size_t job = 0; job < job_count; job++) {
        if (all[job].is_out_of_memory)
            return false;
        defect_count += all[job].defect_count;
        result->component_count += all[job].component_count;
    }
    result->defects = memory_allocate(defect_count, sizeof *result->defects);
    for (size_t job = 0; result->defects && job < job_count; job++)
        for (size_t i = 0; i < all[job].defect_count; i++) {
            result->defects[result->defect_count++] = all[job].defects[i];
            result->defect_counts[all[job].defects[i].kind]++;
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
        pool_run(pool, face_jobs, examine_faces, &examination);
        is_done = edge_index_build(&examination.edges, examination.corners, triangle_count,
                                   mesh->position_count, pool);
    }
    if (is_done) {
        pool_run(pool, edge_jobs, examine_edges, &examination);
        is_done = add_up(result, all, face_jobs + edge_jobs) &&
                  count_holes(result, mesh->position_count) && number_shells(result, &examination);
    }

    for (size_t job = 0; all && job < face_jobs + edge_jobs; job++)
        free(all[job].defects);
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
