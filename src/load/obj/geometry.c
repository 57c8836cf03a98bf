#include "load/obj/geometry.h"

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

// Brings an array that has not been needed so far up to `count` items, with every byte `filler`.
static bool backfill(array *array, size_t count, size_t size, int filler)
{
    const size_t had = array->count;
    if (had >= count)
        return true;
    if (!array_extend(array, count - had, size, 0))
        return false;
    memset((char *)array->items + had * size, filler, (count - had) * size);
    return true;
}

static bool needs_normal_indices(uint32_t usage)
{
    return usage & OBJ_USES_OTHER_NORMAL ||
           (usage & OBJ_USES_NO_NORMAL && usage & OBJ_USES_MATCHING_NORMAL);
}

// Stores the normal indices that were implicit until now. Returns false when out of memory.
static bool obj_elements_expand_normals(obj_elements *elements, element_kind kind)
{
    const array *positions = &elements->indices[OBJ_POSITION];
    array *normals = &elements->indices[OBJ_NORMAL];
    const size_t size = corner_count(kind) * sizeof(uint32_t);
    if (normals->count == positions->count)
        return true;
    if (!backfill(normals, positions->count, size, 0xff))
        return false;
    if (elements->usage & OBJ_USES_MATCHING_NORMAL)
        memcpy(normals->items, positions->items, positions->count * size);
    return true;
}

static bool reserve_elements(obj_geometry *geometry, const obj_chunk *chunk, element_kind kind,
                             uint64_t repeats)
{
    obj_elements *elements = &geometry->elements[kind];
    array *indices = elements->indices;
    const size_t had = indices[OBJ_POSITION].count, added = chunk->elements[kind].count;
    const size_t size = corner_count(kind) * sizeof(uint32_t);
    const uint32_t usage = elements->usage | chunk->usage[kind];
    if (needs_normal_indices(usage) && !(obj_elements_expand_normals(elements, kind) &&
                                         array_extend(&indices[OBJ_NORMAL], added, size, repeats)))
        return false;
    if (usage & OBJ_USES_TEXCOORDS && !(backfill(&indices[OBJ_TEXCOORD], had, size, 0xff) &&
                                        array_extend(&indices[OBJ_TEXCOORD], added, size, repeats)))
        return false;
    if (usage & OBJ_USES_DIAGONALS && !(backfill(&geometry->diagonals, had, 1, 0) &&
                                        array_extend(&geometry->diagonals, added, 1, repeats)))
        return false;
    elements->usage = usage;
    return array_extend(&indices[OBJ_POSITION], added, size, repeats);
}

static bool reserve_colors(obj_geometry *geometry, const obj_chunk *chunk, size_t first,
                           uint64_t repeats)
{
    // A float with every bit set is a NaN.
    return chunk->colors.count == 0 ||
           (backfill(&geometry->colors, first, sizeof(float[3]), 0xff) &&
            array_extend(&geometry->colors, chunk->colors.count, sizeof(float[3]), repeats));
}

static bool is_pending(const obj_geometry *geometry, const obj_element *element, element_kind kind,
                       const obj_offsets *offsets)
{
    for (uint32_t corner = 0; corner < corner_count(kind); corner++)
        for (obj_attribute i = 0; i < OBJ_ATTRIBUTE_COUNT; i++)
            if (is_out_of_range(
                    resolve_index(element->corners[corner].indices[i], offsets->attributes[i]),
                    geometry->attributes[i].count))
                return true;
    return false;
}

static bool note_pending(obj_geometry *geometry, const obj_chunk *chunk, const obj_offsets *offsets)
{
    bool has_any = false;
    for (obj_attribute i = 0; i < OBJ_ATTRIBUTE_COUNT; i++)
        has_any |= is_out_of_range((uint32_t)chunk->highest[i], geometry->attributes[i].count) ||
                   (uint32_t)chunk->furthest_back[i] > offsets->attributes[i];
    for (element_kind kind = 0; has_any && kind < ELEMENT_KIND_COUNT; kind++) {
        const obj_element *elements = chunk->elements[kind].items;
        for (uint32_t i = 0; i < chunk->elements[kind].count; i++) {
            if (!is_pending(geometry, &elements[i], kind, offsets))
                continue;
            obj_pending *added = array_push(&geometry->elements[kind].pending, sizeof *added);
            if (!added)
                return false;
            *added = (obj_pending){offsets->line + elements[i].line, offsets->elements[kind] + i};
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
        array *all = &geometry->attributes[i];
        const size_t added = chunk->attributes[i].count;
        offsets->attributes[i] = (uint32_t)all->count;
        if (!reader_check_count(reader, all->count + added, attribute_names[i]))
            return false;
        if (!array_extend(all, added, obj_attribute_size(i), remaining_chunks))
            return reader_out_of_memory(reader);
    }
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const size_t had = geometry->elements[kind].indices[OBJ_POSITION].count;
        offsets->elements[kind] = (uint32_t)had;
        if (!reader_check_count(reader, had + chunk->elements[kind].count, element_names[kind]))
            return false;
        if (!reserve_elements(geometry, chunk, kind, remaining_chunks))
            return reader_out_of_memory(reader);
    }
    return (reserve_colors(geometry, chunk, offsets->attributes[OBJ_POSITION], remaining_chunks) &&
            note_pending(geometry, chunk, offsets)) ||
           reader_out_of_memory(reader);
}

static void store_items(const array *all, const array *added, size_t first, size_t size)
{
    if (added->count)
        memcpy((char *)all->items + first * size, added->items, added->count * size);
}

static inline void store_elements(const obj_geometry *geometry, const obj_chunk *chunk,
                                  element_kind kind, const obj_offsets *offsets)
{
    const obj_element *elements = chunk->elements[kind].items;
    const size_t first = offsets->elements[kind], count = chunk->elements[kind].count;
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++) {
        const array *all = &geometry->elements[kind].indices[attribute];
        if (all->count == 0)
            continue;
        uint32_t *next = (uint32_t *)all->items + first * corner_count(kind);
        const uint32_t first_vertex = offsets->attributes[attribute];
        for (size_t i = 0; i < count; i++)
            for (uint32_t corner = 0; corner < corner_count(kind); corner++)
                *next++ =
                    resolve_index(elements[i].corners[corner].indices[attribute], first_vertex);
    }
    if (kind == TRIANGLES && geometry->diagonals.count)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)geometry->diagonals.items)[first + i] = elements[i].diagonals;
}

void obj_geometry_store(const obj_geometry *geometry, const obj_chunk *chunk,
                        const obj_offsets *offsets)
{
    for (obj_attribute i = 0; i < OBJ_ATTRIBUTE_COUNT; i++)
        store_items(&geometry->attributes[i], &chunk->attributes[i], offsets->attributes[i],
                    obj_attribute_size(i));
    store_items(&geometry->colors, &chunk->colors, offsets->attributes[OBJ_POSITION],
                sizeof(float[3]));
    store_elements(geometry, chunk, POINTS, offsets);
    store_elements(geometry, chunk, LINES, offsets);
    store_elements(geometry, chunk, TRIANGLES, offsets);
}

void obj_geometry_free(obj_geometry *geometry)
{
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++) {
        array_free(&geometry->attributes[attribute]);
        for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
            array_free(&geometry->elements[kind].indices[attribute]);
    }
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        array_free(&geometry->elements[kind].pending);
    array_free(&geometry->colors);
    array_free(&geometry->diagonals);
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
    const size_t count = geometry->attributes[attribute].count;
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
    return usage
               ? usage & (OBJ_USES_MATCHING_NORMAL | OBJ_USES_OTHER_NORMAL)
               : geometry->attributes[OBJ_NORMAL].count == geometry->attributes[OBJ_POSITION].count;
}

static bool finish_elements(obj_geometry *geometry, reader *reader, element_kind kind)
{
    obj_elements *elements = &geometry->elements[kind];
    const bool are_implicit =
        !(elements->usage & OBJ_USES_NO_NORMAL) && elements->pending.count == 0;
    if (geometry->attributes[OBJ_NORMAL].count && !are_implicit &&
        !obj_elements_expand_normals(elements, kind))
        return false;
    for (obj_attribute attribute = 0; attribute < OBJ_ATTRIBUTE_COUNT; attribute++) {
        // Some exporters write every kind of index, whatever the file holds.
        if (attribute != OBJ_POSITION && geometry->attributes[attribute].count == 0)
            array_free(&elements->indices[attribute]);
        check_pending(geometry, reader, kind, attribute);
    }
    const size_t size = corner_count(kind) * sizeof(uint32_t);
    mesh_elements *result = &reader->mesh->elements[kind];
    result->count = (uint32_t)elements->indices[OBJ_POSITION].count;
    result->positions = array_take(&elements->indices[OBJ_POSITION], size);
    result->texcoords = array_take(&elements->indices[OBJ_TEXCOORD], size);
    result->normals = array_take(&elements->indices[OBJ_NORMAL], size);
    return true;
}

static bool pack_colors(const array *colors, mesh *mesh)
{
    if (colors->count == 0)
        return true;
    mesh->colors = memory_zeroed(mesh->position_count, sizeof *mesh->colors);
    if (!mesh->colors)
        return false;
    const float *channels = colors->items;
    float scale = 255;
    for (size_t i = 0; i < 3 * colors->count; i++)
        scale = channels[i] > 2 ? 1 : scale;
    for (size_t i = 0; i < colors->count; i++, channels += 3) {
        if (isnan(channels[0]))
            continue;
        uint32_t color = 0xff;
        for (int channel = 0; channel < 3; channel++) {
            const float level = channels[channel] * scale + 0.5f;
            color = color << 8 | (level < 0 ? 0 : level > 255 ? 255 : (uint32_t)level);
        }
        mesh->colors[i] = color;
    }
    return true;
}

bool obj_finish_mesh(obj_geometry *geometry, reader *reader)
{
    mesh *mesh = reader->mesh;
    array *attributes = geometry->attributes;
    if (!are_normals_used(geometry))
        array_free(&attributes[OBJ_NORMAL]);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        if (!finish_elements(geometry, reader, kind))
            return reader_out_of_memory(reader);
    mesh->diagonals = array_take(&geometry->diagonals, 1);
    mesh->position_count = (uint32_t)attributes[OBJ_POSITION].count;
    mesh->texcoord_count = (uint32_t)attributes[OBJ_TEXCOORD].count;
    mesh->normal_count = (uint32_t)attributes[OBJ_NORMAL].count;
    mesh->positions = array_take(&attributes[OBJ_POSITION], sizeof *mesh->positions);
    mesh->texcoords = array_take(&attributes[OBJ_TEXCOORD], sizeof *mesh->texcoords);
    mesh->normals = array_take(&attributes[OBJ_NORMAL], sizeof *mesh->normals);
    return pack_colors(&geometry->colors, mesh) || reader_out_of_memory(reader);
}
