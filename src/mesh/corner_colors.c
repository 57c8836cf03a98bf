#include "mesh/corner_colors.h"

#include "base/array.h"
#include "os/memory.h"

#include <string.h>

// Only a position's latest copies are searched, so that a fan of many colours takes linear time.
enum { SEARCH_LIMIT = 8 };

#define UNUSED (MESH_NO_INDEX - 1)

// One for each position, and then one for each copy.
typedef struct version {
    uint32_t color, original;
    uint32_t next; // Another copy, or MESH_NO_INDEX; or UNUSED until a corner gives it a colour.
} version;

static bool find_version(array *versions, uint32_t *position, uint32_t color)
{
    version *all = versions->items;
    const uint32_t original = *position;
    if (all[original].next == UNUSED)
        all[original] = (version){color, original, MESH_NO_INDEX};
    for (int i = 0; i < SEARCH_LIMIT && *position != MESH_NO_INDEX; i++) {
        if (all[*position].color == color)
            return true;
        *position = all[*position].next;
    }
    const version copy = {color, original, all[original].next};
    *position = all[original].next = (uint32_t)versions->count;
    version *added = array_push(versions, sizeof *added);
    if (added)
        *added = copy;
    return added;
}

static bool store_versions(mesh *mesh, const version *versions, size_t count)
{
    mesh->colors = memory_allocate(count, sizeof *mesh->colors);
    double(*positions)[3] =
        mesh->colors ? realloc(mesh->positions, count * sizeof *positions) : NULL;
    if (!positions)
        return false;
    for (size_t i = 0; i < count; i++)
        mesh->colors[i] = versions[i].color;
    for (size_t i = mesh->position_count; i < count; i++)
        memcpy(positions[i], positions[versions[i].original], sizeof *positions);
    mesh->positions = positions;
    mesh->position_count = (uint32_t)count;
    return true;
}

bool corner_colors_apply(mesh *mesh, uint32_t *const colors[ELEMENT_KIND_COUNT])
{
    array versions = {0};
    if (mesh->position_count == 0)
        return true;
    bool has_memory = array_extend(&versions, mesh->position_count, sizeof(version), 1);
    for (uint32_t i = 0; has_memory && i < mesh->position_count; i++)
        ((version *)versions.items)[i] = (version){.next = UNUSED};
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &mesh->elements[kind];
        for (size_t i = 0; has_memory && i < (size_t)elements->count * corner_count(kind); i++)
            has_memory = find_version(&versions, &elements->positions[i], colors[kind][i]);
    }
    has_memory = has_memory && store_versions(mesh, versions.items, versions.count);
    array_free(&versions);
    return has_memory;
}
