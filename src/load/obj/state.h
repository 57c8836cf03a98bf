// Follows, in the file's order, the OBJ statements that hold for the lines after them: parts,
// materials and smoothing groups.
#pragma once

#include "load/obj/chunk.h"
#include "load/obj/mtl_names.h"
#include "load/reader.h"
#include "load/text/statement.h"

// Where in the whole file a chunk starts.
typedef struct obj_offsets {
    uint64_t line;
    uint32_t attributes[OBJ_ATTRIBUTE_COUNT], elements[ELEMENT_KIND_COUNT];
} obj_offsets;

typedef struct obj_smoothing {
    uint32_t first_triangle, group;
} obj_smoothing;

// ZBrush's colours for the vertices before `position_count`.
typedef struct obj_polypaint {
    uint32_t position_count, color_count;
} obj_polypaint;

// Zero-initialise it, then set `reader`.
typedef struct obj_state {
    reader *reader;
    char object[NAME_SIZE], group[NAME_SIZE], material[NAME_SIZE];
    uint64_t material_line, free_form_line;

    // These list only the parts and materials that some element uses.
    name_table parts; // Each is its object's name, a line feed and its own name.
    mtl_names materials, libraries;

    // The MTL statements among the file's own, each on the line that it has there.
    array own_library;
    uint64_t own_library_line_count;
    uint64_t geometry_at_newmtl; // Geometry ends a definition. This counts that before it, plus 1.

    array runs[ELEMENT_KIND_COUNT];
    uint32_t covered_counts[ELEMENT_KIND_COUNT]; // The elements that the runs cover so far.
    array smoothings, polypaints, polypaint_colors;
} obj_state;

// Acts on the chunk's events, warnings included, and covers its elements with runs.
bool obj_state_follow(obj_state *state, const obj_chunk *chunk, const obj_offsets *offsets);

// Gives the scene its runs, parts and polypaint, and the reader its smoothing groups.
bool obj_state_finish(obj_state *state);

void obj_state_free(obj_state *state);
