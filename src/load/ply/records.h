// The records of a PLY file. They are decoded in batches, on all threads: vertices straight into
// the mesh, and faces into their batch, which is then committed in the file's order.
#pragma once

#include "load/ply/header.h"
#include "os/memory.h"

#include <SDL_endian.h>
#include <math.h>
#include <stdalign.h>
#include <string.h>

// Whole numbers as they are, and real ones times 255. Only the whole file shows their range.
typedef uint16_t ply_color[3];

typedef enum ply_stream {
    PLY_TRIANGLE_CORNERS,
    PLY_TRIANGLE_DIAGONALS,
    PLY_TRIANGLE_TEXCOORDS, // u, v and 0 for each corner, as welding takes them; NaN is none.
    PLY_TRIANGLE_COLORS,
    PLY_TRIANGLE_TEXTURES,
    PLY_LINE_CORNERS,
    PLY_STREAM_COUNT,
} ply_stream;

typedef struct ply_batch {
    alignas(CACHE_LINE) array streams[PLY_STREAM_COUNT];
    array problems;
    bool has_failed; // Memory ran out.
} ply_batch;

typedef struct ply_file {
    reader *reader;
    ply_header header;
    ply_color *vertex_colors;
    bool uses[PLY_STREAM_COUNT]; // The other streams stay empty.
    array streams[PLY_STREAM_COUNT];
    ply_batch *batches; // One for each of chunks_slot_count().
} ply_file;

// Points into a record, at the values that are yet to be read.
typedef struct ply_cursor {
    const char *at, *end;
    bool is_swapped;
    bool is_parsed_text; // Every value is a double, whatever its type.
    bool has_overrun;
} ply_cursor;

static inline size_t ply_value_size(const ply_cursor *cursor, ply_type type)
{
    return cursor->is_parsed_text ? sizeof(double) : ply_type_size(type);
}

static inline double ply_value_at(const ply_cursor *cursor, const char *at, ply_type type)
{
    const size_t size = ply_value_size(cursor, type);
    union {
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } value;
    type = cursor->is_parsed_text ? PLY_FLOAT64 : type;
    if (size == 4) {
        memcpy(&value.u32, at, 4);
        value.u32 = cursor->is_swapped ? SDL_Swap32(value.u32) : value.u32;
        if (type == PLY_FLOAT32)
            return value.f32;
        return type == PLY_INT32 ? (double)(int32_t)value.u32 : value.u32;
    }
    if (size == 8) {
        memcpy(&value.u64, at, 8);
        value.u64 = cursor->is_swapped ? SDL_Swap64(value.u64) : value.u64;
        return type == PLY_FLOAT64 ? value.f64 : (double)(int64_t)value.u64;
    }
    if (size == 2) {
        memcpy(&value.u16, at, 2);
        value.u16 = cursor->is_swapped ? SDL_Swap16(value.u16) : value.u16;
        return type == PLY_INT16 ? (int16_t)value.u16 : value.u16;
    }
    return type == PLY_INT8 ? (int8_t)*at : (uint8_t)*at;
}

// Returns NaN past the end.
static inline double ply_next_value(ply_cursor *cursor, ply_type type)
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
    ply_type type;
} ply_list;

// Steps over a list. One that runs past the end is empty.
static inline ply_list ply_next_list(ply_cursor *cursor, const ply_property *property)
{
    uint64_t length;
    if (property->length_type == PLY_UINT8 && !cursor->is_parsed_text && cursor->at < cursor->end) {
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

// Whether its records are faces with nothing but their corners.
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
    uint32_t *corners = array_push(&batch->streams[PLY_TRIANGLE_CORNERS], sizeof(uint32_t[3]));
    uint8_t *diagonals = array_push(&batch->streams[PLY_TRIANGLE_DIAGONALS], 1);
    if (corners && diagonals) {
        corners[0] = a;
        corners[1] = b;
        corners[2] = c;
        *diagonals = 0;
    } else {
        batch->has_failed = true;
    }
    return true;
}

// Warns of the batch's problems, moves its streams to the file's, and leaves it empty. `remaining`
// is a guess at the batches to come.
bool ply_commit_batch(ply_file *file, ply_batch *batch, uint64_t remaining);
