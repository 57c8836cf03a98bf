// A scene arranged for drawing: its elements sorted through space and cut into small clusters.
#pragma once

#include "model/scene.h"
#include "os/pool.h"

#include <tumble/model.h>

enum {
    CLUSTER_BITS = 7,
    CLUSTER_MAX_ELEMENTS = 1 << CLUSTER_BITS,
    CLUSTER_MAX_VERTICES = 3 * CLUSTER_MAX_ELEMENTS,
};

// Sixteen bytes each, so that one load fetches all of one.
typedef struct vertex {
    float position[3]; // From the model's origin.
    uint32_t normal;   // Three signed 10-bit numbers, x lowest; 0 is none.
} vertex;

typedef struct vertex_paint {
    float texcoord[2];
    uint32_t color; // 0xffRRGGBB, or 0 for none.
    uint32_t unused;
} vertex_paint;

// An element is 32 bits: three corners, each a vertex of its cluster, and then flags. A line
// repeats its second corner, and a point its first.
enum {
    CORNER_BITS = 9,
    CORNER_MASK = (1 << CORNER_BITS) - 1,
    ELEMENT_DIAGONAL_SHIFT = 3 * CORNER_BITS, // Three bits, as in a mesh's `diagonals`.
    ELEMENT_HAS_TEXCOORDS = 1 << 30,
    ELEMENT_INVERTED_SHIFT = 31, // Set when its normals point out of its back.
};

static inline uint32_t element_corner(uint32_t element, uint32_t corner)
{
    return element >> corner * CORNER_BITS & CORNER_MASK;
}

// What an element belongs to.
typedef struct surface {
    uint32_t material, part;
} surface;

// The elements of a cluster are all drawn the same way. Triangles come first.
typedef enum cluster_kind {
    CLUSTER_OPAQUE,
    CLUSTER_CUTOUT,
    CLUSTER_TRANSLUCENT,
    CLUSTER_INVISIBLE, // Of opacity 0: only its wires and corners are ever drawn.
    CLUSTER_LINES,
    CLUSTER_POINTS,
} cluster_kind;

#define MIXED_SURFACES UINT32_MAX

typedef struct cluster {
    uint32_t first_vertex, first_element;
    uint32_t surface; // Of all its elements, or MIXED_SURFACES.
    uint16_t vertex_count;
    uint8_t element_count;
    uint8_t kind;
} cluster;

typedef struct cluster_bounds {
    float center[3], unused;
    float half_size[3], radius;
    // Every face normal is within an angle of `cone_axis`, and this is that angle's sine; or it is
    // above 1, when they spread over a hemisphere.
    float cone_axis[3], cone_sine;
} cluster_bounds;

// The kernels load these as rows of four 32-bit fields, and know each field by its place.
_Static_assert(sizeof(vertex) == 16 && sizeof(vertex_paint) == 16, "one row each");
_Static_assert(sizeof(cluster) == 16 && offsetof(cluster, kind) == 15, "one row, the kind last");
_Static_assert(sizeof(cluster_bounds) == 48, "three rows");

struct tumble_model {
    tumble_bounds bounds;
    // Floats are measured from here, so that far-off coordinates keep their precision.
    double origin[3];

    // Each array has MODEL_PADDING zeroed entries after its last, for vector loads.
    cluster *clusters;
    cluster_bounds *cluster_bounds;
    vertex *vertices;
    vertex_paint *paints; // For each vertex; NULL with no textures and no vertex colours.
    uint32_t *elements;
    uint32_t *element_surfaces; // NULL with one surface.
    uint32_t cluster_count, vertex_count;
    uint32_t element_counts[ELEMENT_KIND_COUNT];
    bool has_vertex_colors, has_normal_maps, has_holes, has_invisible_faces;

    surface *surfaces;
    uint32_t surface_count;
    uint32_t *part_triangle_counts, *material_triangle_counts;
    catalog catalog;

    // The file's own positions, and its triangles' corners and runs. Floats would merge close
    // vertices and give flat triangles an area, and so misjudge a mesh.
    mesh source;
};

enum { MODEL_PADDING = 16 };

static inline element_kind cluster_element_kind(const cluster *cluster)
{
    if (cluster->kind == CLUSTER_POINTS)
        return POINTS;
    return cluster->kind == CLUSTER_LINES ? LINES : TRIANGLES;
}

// Of the cluster's element number `index`.
static inline const surface *model_surface(const tumble_model *model, const cluster *cluster,
                                           uint32_t index)
{
    if (cluster->surface != MIXED_SURFACES)
        return &model->surfaces[cluster->surface];
    return &model->surfaces[model->element_surfaces[cluster->first_element + index]];
}

static inline const material *model_material(const tumble_model *model, const cluster *cluster,
                                             uint32_t index)
{
    return &model->catalog.materials[model_surface(model, cluster, index)->material];
}

// Whether the element's texture cuts holes in it.
static inline bool model_has_holes(const tumble_model *model, const cluster *cluster,
                                   uint32_t index)
{
    return material_has_holes(model_material(model, cluster, index)) &&
           model->elements[cluster->first_element + index] & ELEMENT_HAS_TEXCOORDS;
}

// Takes over the scene and leaves it empty, also on failure. The scene has at least one element;
// its indices are in range; the positions in use are within MESH_MAX_COORDINATE; and the texture
// coordinates in use are finite. A triangle's corner without a usable normal gets the face's.
tumble_model *model_build(scene *scene, pool *pool, tumble_error *error);
