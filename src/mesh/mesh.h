// Geometry as plain indexed arrays: what a reader gives, and what a model is built from.
#pragma once

#include "base/search.h"
#include "mesh/splats.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct influence {
    uint32_t joint;
    float weight;
} influence;

// How far one morph target, at a weight of 1, moves one vertex and its normal.
typedef struct morph_delta {
    float position[4], normal[4]; // The last of each is 0.
    uint32_t target;
} morph_delta;

// How a mesh's vertices follow the joints of a skin and the weights of morph targets. It owns its
// arrays, and zero is a rigid mesh.
typedef struct deformation {
    // Each position has `influence_count` of these, whose weights add up to 1; or it is NULL.
    influence *influences;
    uint32_t influence_count;
    // Those of position i run from `first_deltas[i]` up to the next position's; or both are NULL.
    morph_delta *deltas;
    uint32_t *first_deltas;
    bool is_flat; // The mesh has no normals, so each triangle takes its own as it moves.
} deformation;

static inline bool deformation_is_rigid(const deformation *deformation)
{
    return !deformation->influences && !deformation->deltas;
}

void deformation_free(deformation *deformation);

// In place of a normal's or a texture coordinate's index.
#define MESH_NO_INDEX UINT32_MAX

// Keeps squared distances within a float.
#define MESH_MAX_COORDINATE 1e15

// The value is one less than the number of corners.
typedef enum element_kind { POINTS, LINES, TRIANGLES, ELEMENT_KIND_COUNT } element_kind;

// Numbers that a vertex or a face may carry, and that a channel can draw.
typedef enum attribute_name {
    // A file gives these for vertices. Once the scene is read, each is negative where it is absent.
    ATTRIBUTE_INTENSITY, // From 0 to 1.
    ATTRIBUTE_CLASS,     // A whole number from 0 to 255.
    // These are measured on a posed model: see model/attribute.h.
    ATTRIBUTE_DEVIATION, // Of a vertex, from -1 to 1.
    ATTRIBUTE_DEFECT,    // Of a face: a face_defect.
    MESH_ATTRIBUTE_COUNT = ATTRIBUTE_DEVIATION,
} attribute_name;

// Elements from `first` up to the next run's `first` share a material and a part.
typedef struct mesh_run {
    uint32_t first;
    uint32_t material; // A slot, to which each instance of the mesh binds one of the scene's.
    uint32_t part;
} mesh_run;

// Points, line segments or triangles. Each index array has an entry for each corner.
typedef struct mesh_elements {
    uint32_t count;
    uint32_t *positions; // NULL in a cloud.
    uint32_t *normals;   // NULL: the same as `positions` if the mesh has normals, else none.
    uint32_t *texcoords; // NULL: none.
    mesh_run *runs;      // In order, from element 0.
    uint32_t run_count;
} mesh_elements;

// Owns its arrays. Zero is the empty mesh.
typedef struct mesh {
    double (*positions)[3];
    uint32_t *colors;      // For each position, 0xAARRGGBB or 0 for none; or NULL.
    float (*normals)[3];   // Of any length.
    float (*texcoords)[2]; // With v upward.
    // Each of these is NULL or has one for each position. A tangent is zero where there is none,
    // and its fourth number is -1 where the texture is mirrored. Only a placed mesh may have them.
    float (*second_texcoords)[2], (*tangents)[4];
    float *attributes[MESH_ATTRIBUTE_COUNT]; // Each has a value for each position, or is NULL.
    uint32_t position_count, normal_count, texcoord_count;

    mesh_elements elements[ELEMENT_KIND_COUNT];
    // For each triangle, bit i is set when the edge from corner i to the next is a diagonal that
    // triangulation added; or NULL.
    uint8_t *diagonals;
    // Each triangle's place among those that were given; NULL while none has been dropped.
    uint32_t *triangle_numbers;
    uint32_t dropped_triangle_count;
    uint32_t crossed_polygon_count; // Those that cross themselves, so that no triangles fit them.
    // Each face of a CAD model has positions of its own, so the model's own edges are the edges
    // that only one triangle has, by the indices of their positions.
    bool is_split_at_edges;
    deformation deformation;
    splat_table splats; // Only a cloud may have them.
} mesh;

static inline uint32_t corner_count(element_kind kind)
{
    return (uint32_t)kind + 1;
}

static inline uint64_t mesh_element_count(const mesh *mesh)
{
    return (uint64_t)mesh->elements[POINTS].count + mesh->elements[LINES].count +
           mesh->elements[TRIANGLES].count;
}

// A cloud has one run of points and nothing else. Each position is a point, so it needs no indices.
static inline bool mesh_is_cloud(const mesh *mesh)
{
    return mesh->elements[POINTS].count > 0 && !mesh->elements[POINTS].positions;
}

// The arrays of a mesh whose size is known in advance, and whose vertices each have one position,
// normal and texture coordinate.
typedef struct mesh_plan {
    uint64_t vertex_count, element_counts[ELEMENT_KIND_COUNT];
    uint64_t run_count; // The most for any one kind of element.
    bool has_normals, has_texcoords, has_second_texcoords, has_tangents, has_colors;
    bool has_attributes[MESH_ATTRIBUTE_COUNT];
} mesh_plan;

// Gives an empty mesh its arrays, unfilled. The counts of positions, elements and runs stay 0, for
// the caller to raise. False is out of memory, after which the mesh is only fit to be freed.
bool mesh_allocate(mesh *mesh, const mesh_plan *plan);

// Gives a cloud its indices, which makes it a mesh like any other. False is out of memory.
bool mesh_index_points(mesh *mesh);

// Adds `run`, unless the last has its material and part. False is out of memory.
bool mesh_continue_run(mesh_elements *elements, size_t *capacity, mesh_run run);

// The number of the run that holds `element`. The search is skipped when `guess` is right.
static inline uint32_t mesh_find_run(const mesh_elements *elements, uint32_t element,
                                     uint32_t guess)
{
    const mesh_run *runs = elements->runs;
    const uint32_t count = elements->run_count;
    if (runs[guess].first <= element && (guess + 1 == count || element < runs[guess + 1].first))
        return guess;
    return (uint32_t)search_keys(&runs->first, NUMBER_UINT32, sizeof *runs, count, element);
}

// Both leave what they free empty.
void mesh_elements_free(mesh_elements *elements);
void mesh_free(mesh *mesh);

typedef bool position_test(const void *context, uint32_t position);

// Keeps, in order, the elements whose position indices all pass `test`, and gives the count of the
// rest. `triangle_tags` is NULL, or has a value for each triangle that stays with it.
uint32_t filter_elements(mesh *mesh, element_kind kind, uint32_t *triangle_tags,
                         position_test *test, const void *context);
