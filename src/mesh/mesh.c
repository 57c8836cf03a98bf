#include "mesh/mesh.h"

#include "base/list.h"
#include "os/memory.h"

#include <assert.h>
#include <string.h>

bool mesh_allocate(mesh *mesh, const mesh_plan *plan)
{
    assert(!mesh->positions && plan->vertex_count <= UINT32_MAX);
    const size_t count = plan->vertex_count;
    bool has_memory = true;
#define ALLOCATE(array, is_wanted, count)                                                          \
    (array) = memory_allocate_if(is_wanted, count, sizeof *(array), &has_memory)
    ALLOCATE(mesh->positions, true, count);
    ALLOCATE(mesh->normals, plan->has_normals, count);
    ALLOCATE(mesh->texcoords, plan->has_texcoords, count);
    ALLOCATE(mesh->second_texcoords, plan->has_second_texcoords, count);
    ALLOCATE(mesh->tangents, plan->has_tangents, count);
    ALLOCATE(mesh->colors, plan->has_colors, count);
    for (size_t i = 0; i < MESH_ATTRIBUTE_COUNT; i++)
        ALLOCATE(mesh->attributes[i], plan->has_attributes[i], count);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &mesh->elements[kind];
        const size_t corners = plan->element_counts[kind] * corner_count(kind);
        ALLOCATE(elements->positions, corners, corners);
        ALLOCATE(elements->texcoords, corners && plan->has_texcoords, corners);
        ALLOCATE(elements->runs, corners && plan->run_count, plan->run_count);
    }
#undef ALLOCATE
    mesh->normal_count = plan->has_normals ? (uint32_t)count : 0;
    mesh->texcoord_count = plan->has_texcoords ? (uint32_t)count : 0;
    return has_memory;
}

bool mesh_index_points(mesh *mesh)
{
    mesh_elements *points = &mesh->elements[POINTS];
    points->positions = memory_sequence(points->count);
    return points->positions;
}

// NOLINTNEXTLINE(readability-non-const-parameter): ITEMS_RESERVE() writes the capacity.
bool mesh_continue_run(mesh_elements *elements, size_t *capacity, mesh_run run)
{
    const uint32_t count = elements->run_count;
    if (count > 0 && elements->runs[count - 1].material == run.material &&
        elements->runs[count - 1].part == run.part)
        return true;
    if (!ITEMS_RESERVE(elements->runs, *capacity, count + 1))
        return false;
    elements->runs[elements->run_count++] = run;
    return true;
}

void mesh_elements_free(mesh_elements *elements)
{
    free(elements->positions);
    free(elements->normals);
    free(elements->texcoords);
    free(elements->runs);
    *elements = (mesh_elements){0};
}

void deformation_free(deformation *deformation)
{
    free(deformation->influences);
    free(deformation->deltas);
    free(deformation->first_deltas);
    *deformation = (struct deformation){0};
}

void mesh_free(mesh *mesh)
{
    free(mesh->positions);
    free(mesh->colors);
    free(mesh->normals);
    free(mesh->texcoords);
    free(mesh->second_texcoords);
    free(mesh->tangents);
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        free(mesh->attributes[name]);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        mesh_elements_free(&mesh->elements[kind]);
    free(mesh->diagonals);
    free(mesh->triangle_numbers);
    deformation_free(&mesh->deformation);
    splats_free(&mesh->splats);
    *mesh = (struct mesh){0};
}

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
