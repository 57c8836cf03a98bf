#include "mesh/mesh.h"

#include <stdlib.h>

void mesh_free(mesh *mesh)
{
    free(mesh->positions);
    free(mesh->colors);
    free(mesh->normals);
    free(mesh->texcoords);
    free(mesh->second_texcoords);
    free(mesh->tangents);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        free(mesh->elements[kind].positions);
        free(mesh->elements[kind].normals);
        free(mesh->elements[kind].texcoords);
        free(mesh->elements[kind].runs);
    }
    free(mesh->diagonals);
    *mesh = (struct mesh){0};
}
