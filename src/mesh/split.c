#include "mesh/split.h"

#include "base/arena.h"

#include <assert.h>

// Only a position's latest copies are searched, so that a fan of many colours takes linear time.
enum { SEARCH_LIMIT = 8 };

#define UNUSED (MESH_NO_INDEX - 1)

// There is a version for each position, and after those a version for each copy.
typedef struct version {
    uint32_t key, original;
    uint32_t next; // Another copy, or MESH_NO_INDEX; or UNUSED until a corner gives it a key.
} version;

typedef LIST_OF(version) version_list;

// Points `*position` to its version with that key. Returns false when out of memory.
static bool find_version(version_list *versions, uint32_t *position, uint32_t key)
{
    version *all = versions->items;
    const uint32_t original = *position;
    if (all[original].next == UNUSED)
        all[original] = (version){key, original, MESH_NO_INDEX};
    for (int i = 0; i < SEARCH_LIMIT && *position != MESH_NO_INDEX; i++) {
        if (all[*position].key == key)
            return true;
        *position = all[*position].next;
    }
    const version copy = {key, original, all[original].next};
    *position = all[original].next = (uint32_t)versions->count;
    return LIST_ADD(*versions, copy);
}

// `array` is the address of a pointer, to NULL or to `size` bytes for each of the mesh's positions.
// Extends the array to the copies. Returns false when out of memory.
static bool copy_items(void *array, size_t size, const mesh *mesh, const version_list *versions)
{
    char *items;
    memcpy(&items, array, sizeof items);
    if (!items)
        return true;
    items = realloc(items, versions->count * size);
    if (!items)
        return false;
    memcpy(array, &items, sizeof items);
    for (size_t i = mesh->position_count; i < versions->count; i++)
        memcpy(items + i * size, items + versions->items[i].original * size, size);
    return true;
}

static bool copy_morph_deltas(mesh *mesh, const version_list *versions)
{
    deformation *deformation = &mesh->deformation;
    if (!deformation->deltas)
        return true;
    uint32_t *firsts = realloc(deformation->first_deltas, (versions->count + 1) * sizeof *firsts);
    if (!firsts)
        return false;
    deformation->first_deltas = firsts;
    uint64_t total = firsts[mesh->position_count];
    for (size_t i = mesh->position_count; i < versions->count; i++) {
        const uint32_t original = versions->items[i].original;
        total += firsts[original + 1] - firsts[original];
        firsts[i + 1] = (uint32_t)total;
    }
    morph_delta *deltas =
        total < UINT32_MAX ? realloc(deformation->deltas, (total + 1) * sizeof *deltas) : NULL;
    if (!deltas)
        return false;
    deformation->deltas = deltas;
    for (size_t i = mesh->position_count; i < versions->count; i++)
        memcpy(deltas + firsts[i], deltas + firsts[versions->items[i].original],
               (firsts[i + 1] - firsts[i]) * sizeof *deltas);
    return true;
}

static bool add_copies(mesh *mesh, const version_list *versions)
{
    deformation *deformation = &mesh->deformation;
    return versions->count == mesh->position_count ||
           (copy_items(&mesh->positions, sizeof *mesh->positions, mesh, versions) &&
            copy_items(&mesh->colors, sizeof *mesh->colors, mesh, versions) &&
            copy_items(&deformation->influences, deformation->influence_count * sizeof(influence),
                       mesh, versions) &&
            copy_morph_deltas(mesh, versions));
}

static bool split_elements(mesh *mesh, element_kind kind, const uint32_t *keys,
                           version_list *versions)
{
    mesh_elements *elements = &mesh->elements[kind];
    const size_t count = (size_t)elements->count * corner_count(kind);
    assert(keys || count == 0);
    // Normals that went by the positions' indices now need indices of their own.
    if (count && mesh->normals && !elements->normals) {
        elements->normals = memory_copy(elements->positions, count, sizeof *elements->normals);
        if (!elements->normals)
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!find_version(versions, &elements->positions[i], keys[i]))
            return false;
    return true;
}

uint32_t *split_positions(mesh *mesh, uint32_t *const keys[ELEMENT_KIND_COUNT], uint32_t unused_key)
{
    assert(!mesh->second_texcoords && !mesh->tangents && !mesh_is_cloud(mesh));
    assert(!mesh->attributes[ATTRIBUTE_INTENSITY] && !mesh->attributes[ATTRIBUTE_CLASS]);
    version_list versions = {0};
    bool has_memory = LIST_EXTEND(versions, mesh->position_count, 1);
    for (uint32_t i = 0; has_memory && i < mesh->position_count; i++)
        versions.items[i] = (version){unused_key, i, UNUSED};
    for (element_kind kind = 0; has_memory && kind < ELEMENT_KIND_COUNT; kind++)
        has_memory = split_elements(mesh, kind, keys[kind], &versions);
    uint32_t *position_keys = has_memory && add_copies(mesh, &versions)
                                  ? memory_allocate(versions.count, sizeof *position_keys)
                                  : NULL;
    for (size_t i = 0; position_keys && i < versions.count; i++)
        position_keys[i] = versions.items[i].key;
    if (position_keys)
        mesh->position_count = (uint32_t)versions.count;
    LIST_FREE(versions);
    return position_keys;
}

bool split_by_colors(mesh *mesh, uint32_t *const colors[ELEMENT_KIND_COUNT])
{
    assert(!mesh->colors);
    mesh->colors = split_positions(mesh, colors, 0);
    return mesh->colors;
}

bool split_by_face_colors(mesh *mesh, const uint32_t *face_colors)
{
    const size_t count = 3 * (size_t)mesh->elements[TRIANGLES].count;
    SCOPED_FREE uint32_t *of_lines =
        memory_zeroed(mesh->elements[LINES].count, sizeof(uint32_t[2]));
    SCOPED_FREE uint32_t *of_triangles = memory_allocate(count, sizeof *of_triangles);
    for (size_t i = 0; of_triangles && i < count; i++)
        of_triangles[i] = face_colors[i / 3];
    return of_lines && of_triangles &&
           split_by_colors(mesh, (uint32_t *[]){NULL, of_lines, of_triangles});
}
