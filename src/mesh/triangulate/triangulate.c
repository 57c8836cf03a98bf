#include "mesh/triangulate/triangulate.h"

#include "base/arena.h"
#include "mesh/triangulate/outline.h"

#include <stdatomic.h>

enum { JOB_SIZE = 1 << 13 };

// Limits on the work of ear clipping. The largest takes about half a second.
enum { EAR_WORK_PER_CORNER = 1024, MAX_EAR_WORK = 1 << 24 };

// A fraction of a polygon's area. Rounding in a file makes an outline cross itself by this much.
#define NEGLIGIBLE_SHARE 1e-4

// How far a flat polygon's corners may be from its plane, as a fraction of its width.
#define FLAT_SHARE 1e-3

typedef struct triangulation {
    mesh *mesh;
    // The first triangle of each job's first polygon, found before any is cut again.
    uint32_t *starts;
    _Atomic uint32_t crossed_count;
    atomic_bool has_failed;
} triangulation;

// Where in a fan's indices the polygon's corner is.
static size_t fan_place(uint32_t corner)
{
    return corner < 2 ? corner : 3 * (size_t)(corner - 2) + 2;
}

// Twice the area, along the normal.
static vector area_of(const mesh *mesh, const uint32_t corners[3])
{
    const vector first = vector_from(mesh->positions[corners[0]]);
    return vector_cross(vector_subtract(vector_from(mesh->positions[corners[1]]), first),
                        vector_subtract(vector_from(mesh->positions[corners[2]]), first));
}

static bool is_sliver(const mesh *mesh, const uint32_t corners[3])
{
    const double area = vector_length(area_of(mesh, corners));
    for (int i = 0; i < 3; i++) {
        const vector tip = vector_from(mesh->positions[corners[i]]);
        const vector in = vector_subtract(tip, vector_from(mesh->positions[corners[(i + 2) % 3]]));
        const vector out = vector_subtract(vector_from(mesh->positions[corners[(i + 1) % 3]]), tip);
        if (area <= EARS_NEARLY_STRAIGHT * vector_dot(in, out))
            return true;
    }
    return false;
}

// Whether each triangle faces the way that the whole does, and none of the small ones is a sliver.
static bool fan_fits(const mesh *mesh, const uint32_t *fan, size_t count, vector area)
{
    const double small = 0.01 * vector_dot(area, area);
    for (size_t i = 0; i < count; i++) {
        const double share = vector_dot(area_of(mesh, &fan[3 * i]), area);
        if (share < small && (share <= 0 || is_sliver(mesh, &fan[3 * i])))
            return false;
    }
    return true;
}

static void flatten(const mesh *mesh, const uint32_t *fan, uint32_t count, vector area,
                    point *points)
{
    const vector origin = vector_from(mesh->positions[fan[0]]);
    for (uint32_t i = 0; i < count; i++)
        points[i] = point_flatten(
            vector_subtract(vector_from(mesh->positions[fan[fan_place(i)]]), origin), area);
}

// The triangles' areas always sum to the outline's, so any that are turned over stray outside it.
static bool cover_outline(outline outline, const outline_triangle *triangles)
{
    double area = 0, overturned_area = 0;
    for (uint32_t i = 0; i < outline.count - 2; i++) {
        const uint32_t *corners = triangles[i].corners;
        const double turn = point_turn(outline.points[corners[0]], outline.points[corners[1]],
                                       outline.points[corners[2]]);
        area += turn;
        overturned_area -= turn < 0 ? turn : 0;
    }
    return overturned_area <= NEGLIGIBLE_SHARE * area;
}

// Ears make the better triangles, and the sweep is quick on any shape.
static cut_result cut_outline(outline outline, outline_triangle *triangles)
{
    const uint64_t allowance = (uint64_t)outline.count * EAR_WORK_PER_CORNER;
    const cut_result by_ears =
        ears_cut(outline, allowance < MAX_EAR_WORK ? allowance : MAX_EAR_WORK, triangles);
    if (by_ears == CUT_OUT_OF_MEMORY || (by_ears == CUT_DONE && cover_outline(outline, triangles)))
        return by_ears;
    return sweep_cut(outline, triangles);
}

static void rearrange(uint32_t *fan, const outline_triangle *cut, uint32_t count, uint32_t *scratch)
{
    for (uint32_t i = 0; i < count + 2; i++)
        scratch[i] = fan[fan_place(i)];
    for (size_t i = 0; i < count; i++)
        for (size_t corner = 0; corner < 3; corner++)
            fan[3 * i + corner] = scratch[cut[i].corners[corner]];
}

// An edge is the polygon's own when it runs to the next place in the outline.
static uint8_t diagonals_of(outline_triangle triangle, uint32_t outline_count)
{
    uint8_t diagonals = 0;
    for (int i = 0; i < 3; i++)
        if (triangle.corners[(i + 1) % 3] != (triangle.corners[i] + 1) % outline_count)
            diagonals |= (uint8_t)(1 << i);
    return diagonals;
}

static cut_result cut_polygon(mesh *mesh, size_t first, uint32_t count, vector area)
{
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    SCOPED_FREE point *points = memory_allocate(count + 2, sizeof *points);
    SCOPED_FREE outline_triangle *cut = memory_allocate(count, sizeof *cut);
    SCOPED_FREE uint32_t *scratch = memory_allocate(count + 2, sizeof *scratch);
    if (!points || !cut || !scratch)
        return CUT_OUT_OF_MEMORY;
    flatten(mesh, &triangles->positions[3 * first], count + 2, area, points);
    const cut_result result = cut_outline((outline){points, count + 2}, cut);
    if (result == CUT_OUT_OF_MEMORY)
        return result;
    uint32_t *const arrays[] = {triangles->positions, triangles->normals, triangles->texcoords};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        if (arrays[i])
            rearrange(&arrays[i][3 * first], cut, count, scratch);
    for (size_t i = 0; i < count; i++)
        mesh->diagonals[first + i] = diagonals_of(cut[i], count + 2);
    return result;
}

// A twisted polygon may only seem to cross itself, from where it was flattened.
static bool is_flat(const mesh *mesh, const uint32_t *corners, size_t count, vector area)
{
    const vector origin = vector_from(mesh->positions[corners[0]]);
    const double size = vector_length(area), reach = FLAT_SHARE * sqrt(size);
    for (size_t i = 0; i < 3 * count; i++) {
        const vector offset = vector_subtract(vector_from(mesh->positions[corners[i]]), origin);
        if (fabs(vector_dot(offset, area)) > reach * size)
            return false;
    }
    return true;
}

static void mend_fan(triangulation *triangulation, size_t first, uint32_t count)
{
    mesh *mesh = triangulation->mesh;
    const uint32_t *fan = &mesh->elements[TRIANGLES].positions[3 * first];
    vector area = {0};
    for (size_t i = 0; i < count; i++)
        area = vector_add(area, area_of(mesh, &fan[3 * i]));
    if (!isnormal(vector_dot(area, area)) || fan_fits(mesh, fan, count, area))
        return;
    const cut_result result = cut_polygon(mesh, first, count, area);
    if (result == CUT_GAVE_UP && is_flat(mesh, fan, count, area))
        triangulation->crossed_count++;
    else if (result == CUT_OUT_OF_MEMORY)
        triangulation->has_failed = true;
}

static void mend_fans(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    triangulation *triangulation = context;
    const mesh *mesh = triangulation->mesh;
    const uint32_t end = triangulation->starts[job + 1];
    for (uint32_t first = triangulation->starts[job], count; first < end; first += count) {
        for (count = 1; first + count < end; count++)
            if (!(mesh->diagonals[first + count] & DIAGONAL_TO_PREVIOUS))
                break;
        if (count > 1)
            mend_fan(triangulation, first, count);
    }
}

bool triangulate_concave(mesh *mesh, pool *pool)
{
    const uint32_t count = mesh->elements[TRIANGLES].count;
    if (!mesh->diagonals)
        return true;
    const uint32_t job_count = job_count_for(count, JOB_SIZE);
    SCOPED_FREE uint32_t *starts = memory_allocate(job_count + 1, sizeof *starts);
    triangulation triangulation = {mesh, .starts = starts};
    if (!starts)
        return false;
    for (uint32_t job = 0, start = 0; job <= job_count; job++) {
        while (start < count &&
               (start < job * JOB_SIZE || mesh->diagonals[start] & DIAGONAL_TO_PREVIOUS))
            start++;
        starts[job] = start;
    }
    pool_run(pool, job_count, mend_fans, &triangulation);
    mesh->crossed_polygon_count = triangulation.crossed_count;
    return !triangulation.has_failed;
}
