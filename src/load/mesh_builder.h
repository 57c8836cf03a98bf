// Builds the reader's mesh from polygons whose corners index positions, normals, texture
// coordinates and colours separately, as in FBX, Collada and USD.
//
// Add the arrays of values, then the batches of polygons that index them, and finish. Every index
// is checked here, so a reader may pass on whatever its file holds.
#pragma once

#include "load/reader.h"
#include "load/text/number_array.h"

typedef enum corner_property {
    CORNER_POSITION,        // x, y and z.
    CORNER_NORMAL,          // x, y and z, of any length.
    CORNER_TEXCOORD,        // u and v, with v upward.
    CORNER_SECOND_TEXCOORD, // The same.
    CORNER_COLOR,           // Red, green and blue, up to 1, 255 or 65,535.
    CORNER_PROPERTY_COUNT,
} corner_property;

// Some of the values that the builder has for one property.
typedef struct value_range {
    uint32_t first, count;
} value_range;

// What a property has one entry for.
typedef enum corner_mapping {
    PER_CORNER,
    PER_POSITION, // The corner's position index, as the file gives it, chooses the entry.
    PER_POLYGON,
    PER_BATCH,
} corner_mapping;

// How a batch's corners find their values of one property.
typedef struct corner_input {
    value_range values; // Empty when the batch lacks the property.
    corner_mapping mapping;
    // Entry i is the value indices[i * stride], or value i when `indices` is NULL. `index_count`
    // counts the integers that may be read, and a stride of 0 means 1.
    const int32_t *indices;
    size_t index_count, stride;
} corner_input;

typedef enum polygon_shape {
    SHAPE_POLYGON, // With one corner it is a point, and with two a line.
    SHAPE_TRIANGLE_FAN,
    SHAPE_TRIANGLE_STRIP,
    SHAPE_LINE_STRIP,
} polygon_shape;

// Polygons whose corners are numbered on from one polygon to the next. The arrays are borrowed.
typedef struct polygon_batch {
    polygon_shape shape;
    size_t count;
    const int32_t *sizes; // The corners of each polygon, or NULL when all have `size` corners.
    uint32_t size;
    corner_input inputs[CORNER_PROPERTY_COUNT]; // The position's mapping must be PER_CORNER.
    const uint32_t *materials; // For each polygon, or NULL when all have `material`.
    uint32_t material, part;   // As in a mesh_run.
    // For each polygon, or NULL. Where normals are missing, neighbours in one group are smooth, and
    // group 0 is flat. All of a mesh's batches have groups, or none has.
    const uint32_t *smoothing_groups;
} polygon_batch;

// Set the first three fields, and zero the rest.
typedef struct mesh_builder {
    reader *reader;
    const char *name;       // Of the mesh, for warnings.
    bool has_linear_colors; // The colours are linear light, and not sRGB.

    LIST_OF(double[3]) positions;
    LIST_OF(float) values[CORNER_PROPERTY_COUNT]; // Of the other properties.
    index_list corners[ELEMENT_KIND_COUNT][CORNER_PROPERTY_COUNT];
    size_t run_capacities[ELEMENT_KIND_COUNT]; // The runs go straight into the mesh.
    LIST_OF(uint8_t) diagonals;
    index_list smoothing_groups;
    size_t skipped_count; // Of polygons.
} mesh_builder;

// Each function sets the reader's error when it returns false.

// Copies the values that start every `stride` numbers. A stride that is too short for the property
// leaves its last numbers 0. The mesh's `position_count` follows the positions, so the mesh can be
// given its deformation (see rigging.h) before mesh_builder_finish().
bool mesh_builder_add_values(mesh_builder *builder, corner_property property,
                             const number_array *numbers, size_t stride, value_range *range);

// A polygon with a bad position index is skipped. Any other bad index leaves its corner without
// that property. The batch ends early where its position indices run out.
bool mesh_builder_add_polygons(mesh_builder *builder, const polygon_batch *batch);

// Fills the reader's mesh, cuts its concave polygons, and warns of skipped polygons. Colours that
// are all white are dropped: exporters write white for none, and white would hide the material.
bool mesh_builder_finish(mesh_builder *builder);

// Call this whether or not the mesh was finished.
void mesh_builder_free(mesh_builder *builder);
