#include "load/obj/geometry.h"

#include "math/color.h"
#include "mesh/triangulate/triangulate.h"

#include <math.h>

// ---- Each chunk

// `first` is the number of the chunk's first vertex.
static uint32_t resolve_index(int32_t index, uint32_t first)
{
    if (index >= OBJ_NO_INDEX)
        return (uint32_t)index;
    const int32_t resolved = index - OBJ_CHUNK_START + (int32_t)first;
    return resolved >= 0 ? (uint32_t)resolved : OBJ_BAD_INDEX;
}

static bool is_out_of_range(uint32_t index, size_t count)
{
    return index != MESH_NO_INDEX && index >= count;
}

static bool needs_normal_indices(uint32_t usage)
{
    return usage & OBJ_USES_OTHER_NORMAL ||
           (usage & OBJ_USES_NO_NORMAL && usage & OBJ_USES_MATCHING_NORMAL);
}

// Stores the normal indices that were implicit until now. Returns false when out of memory.
static bool expand_normals(obj_elements *elements)
{
    const index_list *positions = &elements->indices[OBJ_POSITION];
    index_list *normals = &elements->indices[OBJ_NORMAL];
    if (normals->count == 0 && elements->usage & OBJ_USES_MATCHING_NORMAL)
        return LIST_APPEND(*normals, positions->items, positions->count);
    return LIST_PAD(*normals, positions->count, 0xff);
}

// A list that is needed for the first time is padded up to the chunk's start.
static bool reserve_elements(obj_geometry *geometry, const obj_chunk *chunk, element_kind kind,
                             uint64_t repeats)
{
    obj_elements *elements = &geometry->elements[kind];
    index_list *indices = elements->indices;
    const size_t had = indices[OBJ_POSITION].count;
    const size_t added = chunk->elements[kind].count * corner_count(kind);
    const uint32_t usage = elements->usage | chunk->usage[kind];
    if (needs_normal_indices(usage) &&
        !(expand_normals(elements) && LIST_EXTEND(indices[OBJ_NORMAL], added, repeats)))
        return false;
    if (usage & OBJ_USES_TEXCOORDS && !(LIST_PAD(indices[OBJ_TEXCOORD], had, 0xff) &&
                                        LIST_EXTEND(indices[OBJ_TEXCOORD], added, repeats)))
        return false;
    if (usage & OBJ_USES_DIAGONALS && !(LIST_PAD(geometry->diagonals, had / 3, 0) &&
                                        LIST_EXTEND(geometry->diagonals, added / 3, repeats)))
        return false;
    elements->usage = usage;
    return LIST_EXTEND(indices[OBJ_POSITION], added, repeats);
}

static bool reserve_vertices(obj_vertices *all, const obj_vertices *added, uint64_t repeats)
{
    // A float with every bit set is a NaN.
    return (added->colors.count == 0 || (LIST_PAD(all->colors, all->positions.count, 0xff) &&
                                         LIST_EXTEND(all->colors, added->colors.count, repeats))) &&
           LIST_EXTEND(all->positions, added->positions.count, repeats) &&
           LIST_EXTEND(all->texcoords, added->texcoords.count, repeats) &&
           LIST_EXTEND(all->normals, added->normals.count, repeats);
}

static bool is_pending(const obj_geometry *geometry, const obj_element *element, element_kind kind,
                       const obj_offsets *offsets)
{
    for (uint32_t corner = 0; corner < corner_count(kind); corner++)
        for (obj_attribute i = 0; i < OBJ_ATTRIBUTE_COUNT; i++)
            if (is_out_of_range(
                    resolve_index(element->corners[corner].indices[i], offsets->attributes[i]),
                    obj_count(&geometry->vertices, i)))
                return true;
    return false;
}

static bool note_pending(obj_geometry *geometry, const obj_chunk *chunk, const obj_offsets *offsets)
{
    bool has_any = false;
    for (obj_attribute i = 0; i < OBJ_ATTRIBUTE_COUNT; i++)
        has_any |=
            is_out_of_range((uint32_t)chunk->highest[i], obj_count(&geometry->vertices, i)) ||
            (uint32_t)chunk->furthest_back[i] > offsets->attributes[i];
    for (element_kind kind = 0; has_any && kind < ELEMENT_KIND_COUNT; kind++) {
        const obj_element *elements = chunk->elements[kind].items;
        for (uint32_t i = 0; i < chunk->elements[kind].count; i++) {
            const obj_pending pending = {offsets->line + elements[i].line,
                                         offsets->elements[kind] + i};
            if (is_pending(geometry, &elements[i], kind, offsets) &&
                !LIST_ADD(geometry->elements[kind].pending, pending))
                return false;
        }
    }
    return true;
}

bool obj_geometry_reserve(obj_geometry *geometry, reader *reader, const obj_chunk *chunk,
                          obj_offsets *offsets, uint64_t remaining_chunks)
{
    static const char *const attribute_names[] = {"vertices", "texture coordinates", "normals"};
    static const char *const element_names[] = {"points", "lines", "triangles"};
    for (obj_attribute i = 0; i < OBJ_ATTRIBUTE_COUNT; i++) {
        const size_t had = obj_count(&geometry->vertices, i);
        offsets->attributes[i] = (uint32_t)had;
        if (!reader_check_count(reader, had + obj_count(&chunk->vertices, i), attribute_names[i]))
            return false;
    }
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const size_t had =
            geometry->elements[kind].indices[OBJ_POSITION].count / corner_count(kind);
        offsets->elements[kind] = (uint32_t)had;
        if (!reader_check_count(reader, had + chunk->elements[kind].count, element_names[kind]))
            return false;
        if (!reserve_elements(geometry, chunk, kind, remaining_chunks))
            return reader_out_of_memory(reader);
    }
    return (reserve_vertices(&geometry->vertices, &chunk->vertices, remaining_chunks) &&
            note_pending(geometry, chunk, offsets)) ||
           reader_out_of_memory(reader);
}

// Copies one list's items into another's, from item `first` on.
#define STORE_ITEMS(all, added, first)                                                             \
    (void)((added).count &&                                                                        \
           memcpy((all).items + (first), (added).items, (added).count * sizeof *(all).items))

static inline void store_elements(const obj_geometry *geometry, const obj_chunk *chunk,
                                  element_kind kind, const obj_offsets *offsets)
{
    const obj_element *elements = chunk->elements[kind].items;
    const size_t first = offsets->elements[kind], count = chunk->elements[kind].count;
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++) {
        const index_list *all = &geometry->elements[kind].indices[attribute];
        if (all->count == 0)
            continue;
        uint32_t *next = all->items + first * corner_count(kind);
        const uint32_t first_vertex = offsets->attributes[attribute];
        for (size_t i = 0; i < count; i++)
            for (uint32_t corner = 0; corner < corner_count(kind); corner++)
                *next++ =
                    resolve_index(elements[i].corners[corner].indices[attribute], first_vertex);
    }
    if (kind == TRIANGLES && geometry->diagonals.count)
        for (size_t i = 0; i < count; i++)
            geometry->diagonals.items[first + i] = elements[i].diagonals;
}

void obj_geometry_store(const obj_geometry *geometry, const obj_chunk *chunk,
                        const obj_offsets *offsets)
{
    const obj_vertices *all = &geometry->vertices, *added = &chunk->vertices;
    STORE_ITEMS(all->positions, added->positions, offsets->attributes[OBJ_POSITION]);
    STORE_ITEMS(all->colors, added->colors, offsets->attributes[OBJ_POSITION]);
    STORE_ITEMS(all->texcoords, added->texcoords, offsets->attributes[OBJ_TEXCOORD]);
    STORE_ITEMS(all->normals, added->normals, offsets->attributes[OBJ_NORMAL]);
    store_elements(geometry, chunk, POINTS, offsets);
    store_elements(geometry, chunk, LINES, offsets);
    store_elements(geometry, chunk, TRIANGLES, offsets);
}

void obj_geometry_free(obj_geometry *geometry)
{
    obj_vertices_free(&geometry->vertices);
    LIST_FREE(geometry->diagonals);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        LIST_FREE(geometry->elements[kind].pending);
        for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++)
            LIST_FREE(geometry->elements[kind].indices[attribute]);
    }
}

// ---- The file's end

static void reject_face(uint32_t *positions, const uint8_t *diagonals, size_t triangle)
{
    size_t first = triangle, last = triangle;
    while (diagonals[first] & DIAGONAL_TO_PREVIOUS)
        first--;
    while (diagonals[last] & DIAGONAL_TO_NEXT)
        last++;
    memset(&positions[3 * first], 0xff, 3 * (last + 1 - first) * sizeof *positions);
}

static void warn_of_index(reader *reader, uint64_t line, element_kind kind, obj_attribute attribute,
                          size_t count)
{
    static const char *const names[] = {"point", "segment", "face"};
    const char *path = reader->source.path;
    if (attribute == OBJ_POSITION)
        reader_warn(reader, TUMBLE_WARNING_BAD_INDEX, path, line,
                    "a vertex index is out of range (the file has %zu); the %s was skipped", count,
                    names[kind]);
    else if (attribute == OBJ_TEXCOORD)
        reader_warn(
            reader, TUMBLE_WARNING_BAD_INDEX, path, line,
            "a texture coordinate index is out of range (the file has %zu); the %s is untextured",
            count, names[kind]);
    else
        reader_warn(reader, TUMBLE_WARNING_BAD_INDEX, path, line,
                    "a normal index is out of range (the file has %zu); a normal was generated",
                    count);
}

static void check_pending(obj_geometry *geometry, reader *reader, element_kind kind,
                          obj_attribute attribute)
{
    obj_elements *elements = &geometry->elements[kind];
    const size_t count = obj_count(&geometry->vertices, attribute);
    uint32_t *indices = elements->indices[attribute].items;
    const obj_pending *pending = elements->pending.items;
    uint64_t warned_line = 0;
    for (size_t i = 0; indices && i < elements->pending.count; i++) {
        uint32_t *corners = &indices[(size_t)pending[i].element * corner_count(kind)];
        bool is_bad = false;
        for (uint32_t corner = 0; corner < corner_count(kind); corner++) {
            if (is_out_of_range(corners[corner], count)) {
                corners[corner] = MESH_NO_INDEX;
                is_bad = true;
            }
        }
        if (!is_bad || pending[i].line == warned_line)
            continue;
        warned_line = pending[i].line;
        warn_of_index(reader, warned_line, kind, attribute, count);
        if (attribute == OBJ_POSITION && kind == TRIANGLES && geometry->diagonals.count)
            reject_face(indices, geometry->diagonals.items, pending[i].element);
    }
}

// A point cloud has no indices, so its normals must be one for each vertex.
static bool are_normals_used(const obj_geometry *geometry)
{
    uint32_t usage = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        usage |= geometry->elements[kind].usage;
    return usage ? usage & (OBJ_USES_MATCHING_NORMAL | OBJ_USES_OTHER_NORMAL)
                 : obj_count(&geometry->vertices, OBJ_NORMAL) ==
                       obj_count(&geometry->vertices, OBJ_POSITION);
}

static bool finish_elements(obj_geometry *geometry, reader *reader, element_kind kind)
{
    obj_elements *elements = &geometry->elements[kind];
    const bool are_implicit =
        !(elements->usage & OBJ_USES_NO_NORMAL) && elements->pending.count == 0;
    if (obj_count(&geometry->vertices, OBJ_NORMAL) && !are_implicit && !expand_normals(elements))
        return false;
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++) {
        // Some exporters write every kind of index, whatever the file holds.
        if (attribute != OBJ_POSITION && obj_count(&geometry->vertices, attribute) == 0)
            LIST_FREE(elements->indices[attribute]);
        check_pending(geometry, reader, kind, attribute);
    }
    mesh_elements *result = &reader->mesh->elements[kind];
    result->count = (uint32_t)(elements->indices[OBJ_POSITION].count / corner_count(kind));
    result->positions = LIST_TAKE(elements->indices[OBJ_POSITION]);
    result->texcoords = LIST_TAKE(elements->indices[OBJ_TEXCOORD]);
    result->normals = LIST_TAKE(elements->indices[OBJ_NORMAL]);
    return true;
}

static bool pack_colors(const obj_vertices *vertices, mesh *mesh)
{
    const size_t count = vertices->colors.count;
    if (count == 0)
        return true;
    mesh->colors = memory_zeroed(mesh->position_count, sizeof *mesh->colors);
    float(*colors)[3] = vertices->colors.items;
    const float full_scale = color_guess_full_scale(color_highest((float *)colors, 3 * count));
    for (size_t i = 0; mesh->colors && i < count; i++)
        mesh->colors[i] = isnan(colors[i][0]) ? 0 : color_pack_scaled(colors[i], full_scale);
    return mesh->colors;
}

bool obj_finish_mesh(obj_geometry *geometry, reader *reader)
{
    mesh *mesh = reader->mesh;
    obj_vertices *vertices = &geometry->vertices;
    if (!are_normals_used(geometry))
        LIST_FREE(vertices->normals);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        if (!finish_elements(geometry, reader, kind))
            return reader_out_of_memory(reader);
    mesh->diagonals = LIST_TAKE(geometry->diagonals);
    mesh->position_count = (uint32_t)vertices->positions.count;
    mesh->texcoord_count = (uint32_t)vertices->texcoords.count;
    mesh->normal_count = (uint32_t)vertices->normals.count;
    mesh->positions = LIST_TAKE(vertices->positions);
    mesh->texcoords = LIST_TAKE(vertices->texcoords);
    mesh->normals = LIST_TAKE(vertices->normals);
    return pack_colors(vertices, mesh) || reader_out_of_memory(reader);
}
