#include "mesh/filter.h"

#include <string.h>

static void move_corners(uint32_t *indices, element_kind kind, size_t to, size_t from)
{
    const size_t count = corner_count(kind);
    if (indices)
        memmove(&indices[to * count], &indices[from * count], count * sizeof *indices);
}

static void move_element(mesh *mesh, element_kind kind, uint32_t *tags, size_t to, size_t from)
{
    move_corners(mesh->elements[kind].positions, kind, to, from);
    move_corners(mesh->elements[kind].normals, kind, to, from);
    move_corners(mesh->elements[kind].texcoords, kind, to, from);
    if (kind == TRIANGLES && mesh->diagonals)
        mesh->diagonals[to] = mesh->diagonals[from];
    if (kind == TRIANGLES && mesh->triangle_numbers)
        mesh->triangle_numbers[to] = mesh->triangle_numbers[from];
    if (kind == TRIANGLES && tags)
        tags[to] = tags[from];
}

uint32_t filter_elements(mesh *mesh, element_kind kind, uint32_t *triangle_tags,
                         position_test *test, const void *context)
{
    mesh_elements *elements = &mesh->elements[kind];
    uint32_t kept = 0, kept_runs = 0;
    for (uint32_t i = 0; i < elements->run_count; i++) {
        const mesh_run run = elements->runs[i];
        const uint32_t end =
            i + 1 < elements->run_count ? elements->runs[i + 1].first : elements->count;
        const uint32_t first_kept = kept;
        for (size_t element = run.first; element < end; element++) {
            bool passes = true;
            for (uint32_t corner = 0; passes && corner < corner_count(kind); corner++)
                passes = test(context, elements->positions[element * corner_count(kind) + corner]);
            if (passes)
                move_element(mesh, kind, triangle_tags, kept++, element);
        }
        if (kept > first_kept)
            elements->runs[kept_runs++] = (mesh_run){first_kept, run.material, run.part};
    }
    const uint32_t removed = elements->count - kept;
    mesh->dropped_triangle_count += kind == TRIANGLES ? removed : 0;
    elements->count = kept;
    elements->run_count = kept_runs;
    return removed;
}
