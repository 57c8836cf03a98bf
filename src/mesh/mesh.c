#include "mesh/mesh.h"

#include "os/memory.h"

bool mesh_index_points(mesh *mesh)
{
    mesh_elements *points = &mesh->elements[POINTS];
    points->positions = memory_allocate(points->count, sizeof *points->positions);
    for (uint32_t i = 0; points->positions && i < points->count; i++)
        points->positions[i] = i;
    return points->positions;
}

bool mesh_continue_run(mesh_elements *elements, size_t *capacity, mesh_run run)
{
    const uint32_t count = elements->run_count;
    if (count > 0 && elements->runs[count - 1].material == run.material &&
        elements->runs[count - 1].part == run.part)
        return true;
    mesh_run *runs = memory_grow(elements->runs, capacity, (size_t)count + 1, sizeof *runs);
    if (!runs)
        return false;
    elements->runs = runs;
    runs[elements->run_count++] = run;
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
    *mesh = (struct mesh){0};
}
