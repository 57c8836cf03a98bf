// A shell is inside the others when their winding number is positive at each of its six extreme
// vertices. One that only pokes into another is so not taken for a cavity.
#include "mesh/check/shells.h"

#include <assert.h>

enum { JOB_SIZE = 64 };

// A two-sided sheet has no volume but what rounding leaves, of either sign.
#define VOLUME_ROUNDING 1e-12

static bool faces_inward(const shell *shell)
{
    return !shell->is_open && shell->volume < -VOLUME_ROUNDING * pow(shell->area, 1.5);
}

// Adds the triangles from `first` up to the next that is of another shell, and gives that one. The
// volume is the sum of a tetrahedron for each face. Their shared apex may be anywhere, and on the
// shell it loses no digits to far-off coordinates.
static uint32_t add_triangles(shell *shell, vector apex, const mesh *mesh,
                              const uint32_t *shell_of_triangle, uint32_t first)
{
    const mesh_elements triangles = mesh->elements[TRIANGLES];
    struct shell sum = *shell;
    tumble_bounds box = bounds_empty();
    for (size_t i = 0; i < COUNT_OF(sum.extremes); i++)
        bounds_add_point(&box, mesh->positions[sum.extremes[i]]);
    uint32_t end = first;
    for (; end < triangles.count && shell_of_triangle[end] == shell_of_triangle[first]; end++) {
        const triangle_frame frame = triangle_frame_of(mesh, end);
        const vector cross = triangle_cross(&frame);
        sum.area += vector_length(cross) / 2;
        sum.volume += vector_dot(vector_subtract(frame.corner, apex), cross);
#pragma GCC unroll 9
        for (size_t i = 0; i < 9; i++) {
            const uint32_t index = triangles.positions[3 * (size_t)end + i / 3];
            const double value = mesh->positions[index][i % 3];
            if (__builtin_expect(value < box.min[i % 3], false)) {
                box.min[i % 3] = value;
                sum.extremes[2 * (i % 3)] = index;
            }
            if (__builtin_expect(value > box.max[i % 3], false)) {
                box.max[i % 3] = value;
                sum.extremes[2 * (i % 3) + 1] = index;
            }
        }
    }
    *shell = sum;
    return end;
}

bool shells_measure(shells *shells, arena *arena, const mesh *mesh, const topology *topology)
{
    *shells = (struct shells){.items = arena_zeroed(arena, topology->shell_count, sizeof(shell)),
                              .of_triangle = topology->shell_of_triangle};
    SCOPED_FREE uint32_t *apexes = memory_zeroed(topology->shell_count, sizeof *apexes);
    const bool has_memory = shells->items && apexes;
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    for (uint32_t i = 0; has_memory && i < triangles->count;) {
        const uint32_t number = shells->of_triangle[i];
        if (number == NO_SHELL) {
            i++;
            continue;
        }
        shell *shell = &shells->items[number];
        if (number == shells->count) {
            apexes[shells->count++] = triangles->positions[3 * (size_t)i];
            for (size_t k = 0; k < COUNT_OF(shell->extremes); k++)
                shell->extremes[k] = apexes[number];
        }
        i = add_triangles(shell, vector_from(mesh->positions[apexes[number]]), mesh,
                          shells->of_triangle, i);
    }
    for (size_t i = 0; has_memory && i < topology->defect_count; i++)
        if (topology->defects[i].is_unpaired)
            shells->has_open =
                shells->items[shells->of_triangle[topology->defects[i].triangle]].is_open = true;
    for (uint32_t i = 0; i < shells->count; i++) {
        shells->items[i].volume /= 6;
        shells->has_inward |= faces_inward(&shells->items[i]);
    }
    return has_memory;
}

typedef struct winding {
    const shells *shells;
    const box_tree *triangles;
    uint32_t shell; // The shell whose own triangles are not counted.
    int number;
} winding;

static void count_crossing(void *context, crossing crossing)
{
    winding *winding = context;
    const uint32_t shell = winding->shells->of_triangle[crossing.triangle];
    if (shell != winding->shell && shell != NO_SHELL)
        winding->number += crossing.is_exit ? 1 : -1;
}

static int winding_at_extreme(winding winding, size_t extreme)
{
    // Outward, and askew so as to miss the edges of shapes that are square with the axes.
    double direction[3] = {0.0312705931, 0.0471398277, 0.0229468153};
    direction[extreme / 2] = extreme % 2 ? 1 : -1;
    const uint32_t position = winding.shells->items[winding.shell].extremes[extreme];
    // It starts a little way back, since a cavity may touch the wall around it.
    const ray_span ray = {vector_from(winding.triangles->mesh->positions[position]),
                          vector_from(direction), -1e-9 * box_tree_diagonal(winding.triangles),
                          INFINITY};
    crossings_find(winding.triangles, &ray, count_crossing, &winding);
    return winding.number;
}

// Whether the other shells' winding number has that sign all around this one.
static bool is_surrounded(const winding *winding, int sign)
{
    for (size_t extreme = 0; extreme < 6; extreme++)
        if (sign * winding_at_extreme(*winding, extreme) <= 0)
            return false;
    return true;
}

static void orient_shells(void *context, job_range range)
{
    winding winding = *(const struct winding *)context;
    for (winding.shell = (uint32_t)range.begin; winding.shell < range.end; winding.shell++) {
        shell *shell = &winding.shells->items[winding.shell];
        shell->is_reversed = faces_inward(shell) ? !is_surrounded(&winding, 1)
                                                 : !shell->is_open && is_surrounded(&winding, -1);
    }
}

void shells_orient(shells *shells, const box_tree *triangles, pool *pool)
{
    winding winding = {.shells = shells, .triangles = triangles};
    pool_run_ranges(pool, shells->count, JOB_SIZE, orient_shells, &winding);
    for (uint32_t i = 0; i < shells->count; i++)
        shells->inverted_count += shells->items[i].is_reversed && faces_inward(&shells->items[i]);
}

// Files round their coordinates. A chamfer drawn at just the limit must still pass, and a base that
// is level to within this part of the model's size still lies on the bed.
#define SLACK_DEGREES 0.01
#define BED_THICKNESS 1e-5

static double height_of_bed(const mesh *mesh, vector up)
{
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    tumble_bounds bounds = bounds_empty();
    double lowest = INFINITY;
    for (size_t i = 0; i < 3 * (size_t)triangles->count; i++) {
        const double *position = mesh->positions[triangles->positions[i]];
        const double height = vector_dot(vector_from(position), up);
        lowest = height < lowest ? height : lowest;
        bounds_add_point(&bounds, position);
    }
    return lowest + BED_THICKNESS * vector_length(bounds_size(bounds));
}

double overhangs_find(bool *overhangs, const mesh *mesh, const shells *shells, vector up,
                      double max_degrees)
{
    assert(fabs(vector_length(up) - 1) < 1e-9);
    assert(max_degrees >= 0 && max_degrees <= 90);
    const double bed = height_of_bed(mesh, up), degrees = max_degrees + SLACK_DEGREES;
    const double limit = degrees < 90 ? sin(degrees * M_PI / 180) : INFINITY;
    double area = 0;
    for (uint32_t i = 0; i < mesh->elements[TRIANGLES].count; i++) {
        const triangle_frame frame = triangle_frame_of(mesh, i);
        const vector cross = triangle_cross(&frame);
        const double length = vector_length(cross);
        bool is_on_bed = true;
        for (uint32_t corner = 0; corner < 3; corner++)
            is_on_bed &= vector_dot(triangle_corner(mesh, i, corner), up) <= bed;
        overhangs[i] =
            !is_on_bed && -shells_facing(shells, i) * vector_dot(cross, up) > limit * length;
        area += overhangs[i] ? length / 2 : 0;
    }
    return area;
}
