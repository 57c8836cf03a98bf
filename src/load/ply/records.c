#include "load/ply/records.h"

#include "mesh/triangulate/triangulate.h"

#include <inttypes.h>

typedef enum fault { NO_FAULT, TOO_FEW_VALUES, BAD_INDEX, TOO_FEW_CORNERS, TOO_MANY_CORNERS } fault;

typedef struct ply_problem {
    const ply_element *element;
    uint64_t line;
    uint32_t index;
    fault fault;
} problem;

typedef struct record {
    double values[PLY_CORNERS];
    ply_list corners, texcoords;
    const ply_cursor *cursor;
} record;

static inline void read_record(const ply_element *element, ply_cursor *cursor, record *record)
{
    const ply_property *properties = element->properties.items;
    for (size_t i = 0; i < element->properties.count; i++) {
        const ply_property *property = &properties[i];
        if (property->length_type == NUMBER_NONE) {
            record->values[property->field] = ply_next_value(cursor, property->type);
            continue;
        }
        const ply_list list = ply_next_list(cursor, property);
        if (property->field == PLY_CORNERS)
            record->corners = list;
        else if (property->field == PLY_CORNER_TEXCOORDS)
            record->texcoords = list;
    }
}

static inline uint32_t to_vertex(const ply_file *file, double index)
{
    const bool exists = index >= 0 && index < file->reader->mesh->position_count;
    return exists && (uint32_t)index == index ? (uint32_t)index : MESH_NO_INDEX;
}

static inline double list_item(const record *record, const ply_list *list, size_t index)
{
    const char *at = list->items + index * ply_value_size(record->cursor, list->type);
    return ply_value_at(record->cursor, at, list->type);
}

static inline uint32_t vertex_at(const ply_file *file, const record *record, uint32_t corner)
{
    return to_vertex(file, list_item(record, &record->corners, corner));
}

static inline void store_color(ply_color color, const ply_element *element, const record *record)
{
    for (int i = 0; i < 3; i++) {
        double value = record->values[PLY_RED + i];
        if (element->has_splat_colors)
            value = fmin(0.5 + value / (2 * sqrt(M_PI)), 1);
        value *= element->has_real_colors ? 255 : 1;
        color[i] = value > 0 ? (uint16_t)lrint(MIN(value, PLY_NO_COLOR - 1)) : 0;
    }
}

static inline void store_vertex(const ply_file *file, const ply_element *element, uint32_t index,
                                const record *record)
{
    const mesh *mesh = file->reader->mesh;
    for (int i = 0; i < 3; i++)
        mesh->positions[index][i] = record->values[PLY_X + i];
    for (int i = 0; mesh->normals && i < 3; i++)
        mesh->normals[index][i] = (float)record->values[PLY_NORMAL_X + i];
    for (int i = 0; mesh->texcoords && i < 2; i++)
        mesh->texcoords[index][i] = (float)record->values[PLY_U + i];
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        if (mesh->attributes[name])
            mesh->attributes[name][index] = (float)record->values[PLY_INTENSITY + name];
    if (file->vertex_colors)
        store_color(file->vertex_colors[index], element, record);
}

// Returns false when out of memory.
static bool add_triangle_attributes(const ply_file *file, ply_faces *faces,
                                    const ply_element *element, const record *record,
                                    const uint32_t corners[3])
{
    float texcoords[3][3] = {0};
    const bool has_all = record->texcoords.length / 2 >= record->corners.length;
    for (size_t i = 0; file->has_face_texcoords && i < 6; i++)
        texcoords[i / 2][i % 2] = has_all ? (float)list_item(record, &record->texcoords,
                                                             2 * (size_t)corners[i / 2] + i % 2)
                                          : NAN;
    ply_color color = {PLY_NO_COLOR, PLY_NO_COLOR, PLY_NO_COLOR};
    if (file->has_face_colors && ply_has(element, PLY_RED, PLY_BLUE) &&
        !isnan(record->values[PLY_BLUE]))
        store_color(color, element, record);
    const double number = record->values[PLY_TEXTURE_NUMBER];
    const double count = (double)file->header.textures.count;
    return (!file->has_face_texcoords || LIST_APPEND(faces->texcoords, texcoords, 1)) &&
           (!file->has_face_colors || LIST_APPEND(faces->colors, color, 1)) &&
           (!file->has_face_textures ||
            LIST_ADD(faces->textures, (uint32_t)(number >= 0 && number < count ? number : count)));
}

// `corners` are places in the record's list, and `vertices` are the indices in those places.
static inline void add_triangle(const ply_file *file, ply_batch *batch, const ply_element *element,
                                const record *record, const uint32_t corners[3],
                                const uint32_t vertices[3], uint8_t diagonals)
{
    ply_faces *faces = &batch->faces;
    const bool has_attributes =
        file->has_face_texcoords | file->has_face_colors | file->has_face_textures;
    if (!LIST_APPEND(faces->corners, vertices, 1) || !LIST_ADD(faces->diagonals, diagonals) ||
        (has_attributes && !add_triangle_attributes(file, faces, element, record, corners)))
        batch->is_out_of_memory = true;
}

static void keep_triangles(ply_faces *faces, size_t count)
{
    faces->corners.count = faces->diagonals.count = count;
    faces->texcoords.count = MIN(faces->texcoords.count, count);
    faces->colors.count = MIN(faces->colors.count, count);
    faces->textures.count = MIN(faces->textures.count, count);
}

static fault add_line(ply_batch *batch, uint32_t start, uint32_t end)
{
    if (start == MESH_NO_INDEX || end == MESH_NO_INDEX)
        return BAD_INDEX;
    batch->is_out_of_memory |= !LIST_APPEND(batch->faces.lines, ((uint32_t[]){start, end}), 1);
    return NO_FAULT;
}

static fault add_face(const ply_file *file, ply_batch *batch, const ply_element *element,
                      const record *record)
{
    const uint32_t count = record->corners.length;
    if (count < 2 || count > LOAD_MAX_FACE_CORNERS)
        return count < 2 ? TOO_FEW_CORNERS : TOO_MANY_CORNERS;
    uint32_t vertices[3] = {vertex_at(file, record, 0), 0, vertex_at(file, record, 1)};
    if (count == 2 || vertices[0] == MESH_NO_INDEX || vertices[2] == MESH_NO_INDEX)
        return add_line(batch, vertices[0], vertices[2]);
    for (uint32_t i = 0; i < count - 2 && !batch->is_out_of_memory; i++) {
        vertices[1] = vertices[2];
        vertices[2] = vertex_at(file, record, i + 2);
        if (vertices[2] == MESH_NO_INDEX) {
            keep_triangles(&batch->faces, batch->faces.corners.count - i);
            return BAD_INDEX;
        }
        add_triangle(file, batch, element, record, (uint32_t[]){0, i + 1, i + 2}, vertices,
                     triangulate_fan_diagonals(i, count - 2));
    }
    return NO_FAULT;
}

// An index of -1 starts a new strip. Every second triangle of one is turned over.
static void add_strips(const ply_file *file, ply_batch *batch, const ply_element *element,
                       const record *record)
{
    for (uint32_t i = 0, length = 0; i < record->corners.length; i++) {
        length = vertex_at(file, record, i) == MESH_NO_INDEX ? 0 : length + 1;
        if (length < 3)
            continue;
        const uint32_t corners[3] = {i - 1 - length % 2, i - 2 + length % 2, i};
        uint32_t vertices[3];
        for (int corner = 0; corner < 3; corner++)
            vertices[corner] = vertex_at(file, record, corners[corner]);
        add_triangle(file, batch, element, record, corners, vertices, 0);
    }
}

static fault store_record(const ply_file *file, ply_batch *batch, const ply_element *element,
                          const record *record)
{
    if (element->role == PLY_FACE)
        return add_face(file, batch, element, record);
    if (element->role == PLY_EDGE && ply_has(element, PLY_EDGE_START, PLY_EDGE_END))
        return add_line(batch, to_vertex(file, record->values[PLY_EDGE_START]),
                        to_vertex(file, record->values[PLY_EDGE_END]));
    if (element->role == PLY_STRIP)
        add_strips(file, batch, element, record);
    return NO_FAULT;
}

void ply_decode_record(const ply_file *file, ply_batch *batch, const ply_element *element,
                       uint32_t index, uint64_t line, ply_cursor *cursor)
{
    record record = {.cursor = cursor};
    read_record(element, cursor, &record);

    fault fault = NO_FAULT;
    if (element->role == PLY_VERTEX)
        store_vertex(file, element, index, &record);
    else
        fault = store_record(file, batch, element, &record);
    const bool lacks_only_color = element->has_optional_colors && record.corners.length > 0;
    if (cursor->has_overrun && element->role != PLY_OTHER && !lacks_only_color)
        fault = TOO_FEW_VALUES;
    if (fault != NO_FAULT && !LIST_ADD(batch->problems, (problem){element, line, index, fault}))
        batch->is_out_of_memory = true;
}

static inline void read_column(record *records, uint32_t count, const ply_cursor *cursor,
                               const char *at, size_t stride, ply_field field, number_type type)
{
    const byte_order order = cursor->order;
    for (uint32_t i = 0; i < count; i++)
        records[i].values[field] = load_number(at + i * stride, type, order);
}

// A property at a time, so that the usual types get loops of their own.
void ply_decode_vertices(const ply_file *file, const ply_element *element, uint32_t first,
                         uint32_t count, const ply_cursor *cursor)
{
    enum { BLOCK = 64 };
    record records[BLOCK] = {0};
    const ply_property *properties = element->properties.items;
    const size_t stride = element->min_size;
    for (uint32_t done = 0; done < count; done += BLOCK) {
        const uint32_t length = count - done < BLOCK ? count - done : BLOCK;
        const char *at = cursor->at + done * stride;
        for (const ply_property *p = properties; p < properties + element->properties.count; p++) {
            if (p->type == NUMBER_FLOAT32 && p->field != PLY_IGNORED)
                read_column(records, length, cursor, at, stride, p->field, NUMBER_FLOAT32);
            else if (p->type == NUMBER_UINT8)
                read_column(records, length, cursor, at, stride, p->field, NUMBER_UINT8);
            else if (p->field != PLY_IGNORED)
                read_column(records, length, cursor, at, stride, p->field, p->type);
            at += number_size(p->type);
        }
        for (uint32_t i = 0; i < length; i++)
            store_vertex(file, element, first + done + i, &records[i]);
    }
}

static bool report(reader *reader, const problem *problem)
{
    const char *path = reader->source.path, *name = problem->element->name;
    const uint64_t line = problem->line;
    const uint32_t index = problem->index;
    if (problem->fault == TOO_MANY_CORNERS)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "face %" PRIu32 " is past the limit of %d corners", index,
                           LOAD_MAX_FACE_CORNERS);
    if (problem->fault == TOO_FEW_VALUES)
        reader_warn(reader, TUMBLE_WARNING_SYNTAX, path, line,
                    "%s %" PRIu32 " has too few values; used what is whole", name, index);
    else if (problem->fault == BAD_INDEX)
        reader_warn(reader, TUMBLE_WARNING_BAD_INDEX, path, line,
                    "%s %" PRIu32 " names a vertex that does not exist; skipped it", name, index);
    else
        reader_warn(reader, TUMBLE_WARNING_BAD_GEOMETRY, path, line,
                    "face %" PRIu32 " has too few corners; skipped it", index);
    return true;
}

#define APPEND_AHEAD(to, from, repeats)                                                            \
    ((from).count == 0 || (LIST_RESERVE_AHEAD(to, (from).count, repeats) &&                        \
                           LIST_APPEND(to, (from).items, (from).count)))

bool ply_commit_batch(ply_file *file, ply_batch *batch, uint64_t remaining)
{
    reader *reader = file->reader;
    if (batch->is_out_of_memory)
        return reader_out_of_memory(reader);
    for (size_t i = 0; i < batch->problems.count; i++)
        if (!report(reader, &batch->problems.items[i]))
            return false;
    ply_faces *all = &file->faces, *added = &batch->faces;
    if (!reader_check_count(reader, all->corners.count + added->corners.count, "triangles") ||
        !reader_check_count(reader, all->lines.count + added->lines.count, "lines"))
        return false;
    if (!APPEND_AHEAD(all->corners, added->corners, remaining) ||
        !APPEND_AHEAD(all->diagonals, added->diagonals, remaining) ||
        !APPEND_AHEAD(all->texcoords, added->texcoords, remaining) ||
        !APPEND_AHEAD(all->colors, added->colors, remaining) ||
        !APPEND_AHEAD(all->textures, added->textures, remaining) ||
        !APPEND_AHEAD(all->lines, added->lines, remaining))
        return reader_out_of_memory(reader);
    keep_triangles(added, 0);
    added->lines.count = batch->problems.count = 0;
    return true;
}

void ply_faces_free(ply_faces *faces)
{
    LIST_FREE(faces->corners);
    LIST_FREE(faces->diagonals);
    LIST_FREE(faces->texcoords);
    LIST_FREE(faces->colors);
    LIST_FREE(faces->textures);
    LIST_FREE(faces->lines);
}
