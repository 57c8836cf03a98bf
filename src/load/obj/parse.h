// Parses some lines of an OBJ file, knowing nothing of the lines before them.
#pragma once

#include "base/list.h"
#include "mesh/mesh.h"

typedef enum obj_attribute {
    OBJ_POSITION,
    OBJ_TEXCOORD,
    OBJ_NORMAL,
    OBJ_ATTRIBUTE_COUNT
} obj_attribute;

// An index counts from 0 at the file's start. These values are special.
enum {
    OBJ_NO_INDEX = -1,
    OBJ_BAD_INDEX = INT32_MAX,
    OBJ_CHUNK_START = -(1 << 30), // A negative index is kept as this plus its offset in the chunk.
};

typedef struct obj_corner {
    int32_t indices[OBJ_ATTRIBUTE_COUNT];
} obj_corner;

// A triangle of a fan; or a segment or a point, which repeats its last corner.
typedef struct obj_element {
    obj_corner corners[3];
    uint32_t line;     // Within the chunk, from 0.
    uint8_t diagonals; // As in a mesh.
} obj_element;

// Which of the optional arrays of indices some elements need.
typedef enum obj_usage {
    OBJ_USES_TEXCOORDS = 1,
    OBJ_USES_DIAGONALS = 2,
    OBJ_USES_NO_NORMAL = 4,
    OBJ_USES_MATCHING_NORMAL = 8, // The normal's index equals the position's.
    OBJ_USES_OTHER_NORMAL = 16,
} obj_usage;

typedef enum obj_event_kind {
    OBJ_OBJECT,
    OBJ_GROUP,
    OBJ_SMOOTHING,
    OBJ_MATERIAL,
    OBJ_LIBRARY,
    OBJ_POLYPAINT,
    OBJ_FREE_FORM,
    OBJ_UNKNOWN_STATEMENT,
    OBJ_BAD_POSITION,
    OBJ_BAD_COLOR,
    OBJ_BAD_TEXCOORD,
    OBJ_BAD_NORMAL,
    OBJ_SHORT_ELEMENT,
    OBJ_HUGE_FACE,
} obj_event_kind;

// A line whose meaning depends on the lines before it, or that needs a warning.
typedef struct obj_event {
    obj_event_kind kind;
    uint32_t line;
    uint32_t position_count, element_counts[ELEMENT_KIND_COUNT]; // In the chunk, before this line.
    size_t text; // Where the event's string starts in the chunk's `texts`.
} obj_event;

// The values of the `v`, `vt` and `vn` statements, laid out as a mesh's are.
typedef struct obj_vertices {
    LIST_OF(double[3]) positions;
    LIST_OF(float[2]) texcoords;
    LIST_OF(float[3]) normals;
    LIST_OF(float[3]) colors; // For each position up to the last coloured one. NaN is no colour.
} obj_vertices;

static inline size_t obj_count(const obj_vertices *vertices, obj_attribute attribute)
{
    return attribute == OBJ_POSITION   ? vertices->positions.count
           : attribute == OBJ_TEXCOORD ? vertices->texcoords.count
                                       : vertices->normals.count;
}

void obj_vertices_free(obj_vertices *vertices);

// What one job finds in its lines, which count from 0. A zeroed chunk is empty.
typedef struct obj_chunk {
    _Alignas(CACHE_LINE) obj_vertices vertices;
    LIST_OF(obj_element) elements[ELEMENT_KIND_COUNT];
    LIST_OF(obj_event) events;
    LIST_OF(char) texts;                // The events' strings, each with its final zero.
    uint32_t usage[ELEMENT_KIND_COUNT]; // Bits of obj_usage.
    // The largest index, and how far the most negative index reaches back before the chunk.
    int32_t highest[OBJ_ATTRIBUTE_COUNT], furthest_back[OBJ_ATTRIBUTE_COUNT];
    uint32_t line_count;
    bool has_negative_index, is_out_of_memory;
} obj_chunk;

void obj_chunk_free(obj_chunk *chunk);

// Replaces what the chunk held, and reuses its memory. Returns false when out of memory.
bool obj_parse_chunk(obj_chunk *chunk, char *text, const char *end);
