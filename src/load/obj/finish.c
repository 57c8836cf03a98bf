#include "load/obj/finish.h"

#include "mesh/triangulate/triangulate.h"

#include <math.h>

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
