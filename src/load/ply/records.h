// The records of a PLY file. They are decoded in batches, on all threads: vertices straight into
// the mesh, and faces into their batch, which is then committed in the file's order.
#pragma once

#include "load/ply/header.h"

#include <math.h>
#include <stdalign.h>

// Whole numbers as they are, and real ones times 255. Only the whole file shows their range.
typedef uint16_t ply_color[3];
enum { PLY_NO_COLOR = UINT16_MAX }; // In every channel.

// What faces, strips and edges give. Each list but `lines` has an item for each triangle, or is
// empty because the file lacks that property.
typedef struct ply_faces {
    LIST_OF(uint32_t[3]) corners;
    LIST_OF(uint8_t) diagonals;
    LIST_OF(float[3][3])
    texcoords; // u, v and 0 for each corner, as welding takes them. NaN is none.
    LIST_OF(ply_color) colors;
    LIST_OF(uint32_t) textures;
    LIST_OF(uint32_t[2]) lines;
} ply_faces;

void ply_faces_free(ply_faces *faces);

typedef struct ply_batch {
    alignas(CACHE_LINE) ply_faces faces;
    LIST_OF(struct ply_problem) problems; // For warnings, which only the loading thread may give.
    bool is_out_of_memory;
} ply_batch;

typedef struct ply_file {
    reader *reader;
    ply_header header;
    ply_color *vertex_colors; // For each vertex, or NULL.
    bool has_face_texcoords, has_face_colors, has_face_textures;
    ply_faces faces;
    ply_batch *batches; // One for each of chunks_slot_count().
} ply_file;

// Points into a record, at the values that are yet to be read.
typedef struct ply_cursor {
    const char *at, *end;
    byte_order order;
    bool is_parsed_text; // Every value is a double, whatever its type in the header.
    bool has_overrun;    // A read went past `end`.
} ply_cursor;

static inline size_t ply_value_size(const ply_cursor *cursor, number_type type)
{
    return cursor->is_parsed_text ? sizeof(double) : number_size(type);
}

static inline double ply_value_at(const ply_cursor *cursor, const char *at, number_type type)
{
    return cursor->is_parsed_text ? load_double(at, ORDER_NATIVE)
                                  : load_number(at, type, cursor->order);
}

// Returns NaN past the end.
static inline double ply_next_value(ply_cursor *cursor, number_type type)
{
    const size_t size = ply_value_size(cursor, type);
    if ((size_t)(cursor->end - cursor->at) < size) {
        cursor->has_overrun = true;
        return NAN;
    }
    cursor->at += size;
    return ply_value_at(cursor, cursor->at - size, type);
}

typedef struct ply_list {
    const char *items;
    uint32_t length;
    number_type type;
} ply_list;

// Steps over a list. A list that runs past the end is empty.
static inline ply_list ply_next_list(ply_cursor *cursor, const ply_property *property)
{
    uint64_t length;
    if (property->length_type == NUMBER_UINT8 && !cursor->is_parsed_text &&
        cursor->at < cursor->end) {
        length = (uint8_t)*cursor->at++; // The usual case, kept clear of slow conversions.
    } else {
        const double value = ply_next_value(cursor, property->length_type);
        length = value >= 0 && value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
    }
    const uint64_t size = length * ply_value_size(cursor, property->type);
    const bool fits = size <= (uint64_t)(cursor->end - cursor->at);
    const ply_list list = {cursor->at, fits ? (uint32_t)length : 0, property->type};
    cursor->at += fits ? size : 0;
    cursor->has_overrun |= !fits;
    return list;
}

// Decodes the element's record number `index`. `line` is 0 in a binary file.
void ply_decode_record(const ply_file *file, ply_batch *batch, const ply_element *element,
                       uint32_t index, uint64_t line, ply_cursor *cursor);

// The same for `count` binary vertices that have no lists, and are all there.
void ply_decode_vertices(const ply_file *file, const ply_element *element, uint32_t first,
                         uint32_t count, const ply_cursor *cursor);

// Whether the records are faces with nothing but their corners.
static inline bool ply_has_bare_faces(const ply_element *element)
{
    return element->role == PLY_FACE && element->properties.count == 1 &&
           ply_has(element, PLY_CORNERS, PLY_CORNERS);
}

// The fast path for a triangle of such faces. On false, use ply_decode_record().
static inline bool ply_take_triangle(const ply_file *file, ply_batch *batch, uint32_t a, uint32_t b,
                                     uint32_t c)
{
    const uint32_t limit = file->reader->mesh->position_count;
    if (a >= limit || b >= limit || c >= limit)
        return false;
    if (!LIST_APPEND(batch->faces.corners, ((uint32_t[]){a, b, c}), 1) ||
        !LIST_ADD(batch->faces.diagonals, 0))
        batch->is_out_of_memory = true;
    return true;
}

// Warns of the batch's problems, moves its faces to the file's, and leaves the batch empty.
// `remaining` is a guess at the batches to come.
bool ply_commit_batch(ply_file *file, ply_batch *batch, uint64_t remaining);

// Each finds the records after the header and has them decoded, or sets the reader's error.
bool ply_read_binary(ply_file *file);
bool ply_read_text(ply_file *file);
