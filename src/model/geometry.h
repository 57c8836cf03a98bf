// A mesh arranged for drawing. Its elements are sorted through space and cut into small clusters,
// also known as meshlets. It is stored once, however many instances show it.
#pragma once

#include "math/bounds.h"
#include "mesh/mesh.h"

enum {
    CLUSTER_BITS = 7,
    CLUSTER_MAX_ELEMENTS = 1 << CLUSTER_BITS,
    CLUSTER_MAX_VERTICES = 3 * CLUSTER_MAX_ELEMENTS,
};

typedef struct vertex {
    float position[3]; // From the geometry's origin.
    uint32_t normal;   // Three signed 10-bit numbers, x lowest; 0 is none.
} vertex;

// Returns 0 when the direction is zero or not a number.
static inline uint32_t vertex_pack_normal(vector direction)
{
    const double length = vector_length(direction);
    if (!(length > 0 && isfinite(length)))
        return 0;
    const vector scaled = vector_scale(direction, 511 / length);
    return ((uint32_t)(scaled.x + 1024.5) & 1023) | ((uint32_t)(scaled.y + 1024.5) & 1023) << 10 |
           ((uint32_t)(scaled.z + 1024.5) & 1023) << 20;
}

// The result is not of unit length.
static inline vector vertex_unpack_normal(uint32_t packed)
{
    return (vector){(int32_t)(packed << 22) >> 22, (int32_t)(packed << 12) >> 22,
                    (int32_t)(packed << 2) >> 22};
}

typedef struct vertex_attributes {
    float texcoord[2];
    uint32_t color;   // 0xAARRGGBB, or 0 for none.
    uint32_t tangent; // As a normal, with the top bit set where the texture is mirrored.
} vertex_attributes;

// An element is a triangle, line or point in 32 bits: three corners, each a vertex of its cluster,
// and then flags. A line repeats its second corner, and a point its first.
enum {
    CORNER_BITS = 9,
    CORNER_MASK = (1 << CORNER_BITS) - 1,
    ELEMENT_DIAGONAL_SHIFT = 3 * CORNER_BITS, // Three bits, as in a mesh's `diagonals`.
    ELEMENT_HAS_TEXCOORDS = 1 << 30,
    ELEMENT_INVERTED_SHIFT = 31, // Set when the vertex normals contradict the winding.
};

static inline uint32_t element_corner(uint32_t element, uint32_t corner)
{
    return element >> corner * CORNER_BITS & CORNER_MASK;
}

// One of the mesh's runs: consecutive elements of the file with one kind, material slot and part.
typedef struct surface {
    uint32_t slot; // Each instance binds a material to the slot.
    uint32_t part; // Counts from the instance's first part.
    uint32_t element_count;
    element_kind kind;
} surface;

#define MIXED_SURFACES UINT32_MAX

// In every instance and variant, the materials of one cluster's triangles have one alpha mode.
typedef struct cluster {
    uint32_t first_vertex, first_element;
    uint32_t surface; // The surface of all its elements, or MIXED_SURFACES.
    uint16_t vertex_count;
    uint8_t element_count;
    uint8_t kind; // An element_kind.
} cluster;

typedef struct cluster_bounds {
    float center[3], unused;    // From the geometry's origin.
    float half_size[3], radius; // Of the box, and of the sphere around the box.
    // Every face normal is within an angle of `cone_axis`, and `cone_sine` is that angle's sine. It
    // is above 1 when the normals spread over more than a hemisphere.
    float cone_axis[3], cone_sine;
} cluster_bounds;

// The kernels load these as rows of four 32-bit fields, and know each field by its place.
_Static_assert(sizeof(vertex) == 16 && sizeof(vertex_attributes) == 16, "one row each");
_Static_assert(sizeof(cluster_bounds) == 48, "three rows");

// A box around a run of clusters, in a bounding volume hierarchy (BVH). A leaf has one cluster.
// The nodes are in depth-first order, so they need no pointers.
typedef struct bvh_node {
    float min[3], max[3];
    uint32_t first_cluster, cluster_count;
} bvh_node;

static inline const bvh_node *bvh_left(const bvh_node *node)
{
    return node + 1;
}

// The node that follows a whole subtree. A subtree with n leaves has 2n - 1 nodes.
static inline const bvh_node *bvh_skip(const bvh_node *node)
{
    return node + 2 * (size_t)node->cluster_count - 1;
}

static inline const bvh_node *bvh_right(const bvh_node *node)
{
    return bvh_skip(bvh_left(node));
}

static inline tumble_bounds bvh_bounds(const bvh_node *node)
{
    return (tumble_bounds){{node->min[0], node->min[1], node->min[2]},
                           {node->max[0], node->max[1], node->max[2]}};
}

// Fewer points than this are drawn as separate dots, and are not taken for a surface.
enum { LEAST_CLOUD_POINTS = 1000 };

// `vertices` and `elements` have this many zeroed entries after their last, for vector loads.
enum { GEOMETRY_PADDING = 16 };

// The way back from a geometry to the file's own numbers. Each table is optional, and the functions
// below say what takes its place.
typedef struct file_map {
    // Floats would merge close vertices and give flat triangles an area, so whatever measures a
    // mesh uses these positions. There are none where the floats are the whole truth, or in a large
    // cloud.
    const double (*positions)[3];
    uint32_t position_count;
    const uint32_t *vertex_sources; // For each vertex, the index of its position in the file.
    // For each element, its place in the mesh. Triangles are counted first, then lines and points.
    const uint32_t *element_sources;
    // For each of the mesh's triangles, its place among those that the file gave, some of which
    // were dropped.
    const uint32_t *triangle_numbers;
    uint32_t dropped_triangle_count;
    bool is_split_at_edges; // As in a mesh.
} file_map;

typedef enum geometry_kind {
    GEOMETRY_MESH,  // Each cluster has its own elements, which index its vertices.
    GEOMETRY_CLOUD, // Each vertex is a point, so one list of elements serves every cluster.
} geometry_kind;

// All that is needed to draw or search a mesh. It is a view and owns nothing, so a copy may show
// part of the same arrays, or replace some of them.
typedef struct geometry {
    geometry_kind kind;
    // Floats are measured from here, so that far-off coordinates keep their precision. It is zero
    // for a mesh that bends.
    vector origin;
    tumble_bounds bounds; // Of the file's own positions, and not from the origin.
    vector bulk_size;     // The size of the bounds, as it would be without stray vertices.

    const cluster *clusters;
    const cluster_bounds *cluster_bounds;
    // The root of the clusters that this view shows. A patch of a level of detail shows only a part
    // of its mesh, and `whole_bvh` is then the whole mesh's root. Otherwise the two are equal.
    const bvh_node *bvh, *whole_bvh;
    const vertex *vertices;
    const uint32_t *elements;
    const surface *surfaces;
    const uint32_t *element_surfaces; // For each element; needed only with several surfaces.

    // Each of these arrays has an entry for each vertex, or is NULL if the file has no such values.
    union {
        struct {
            const vertex_attributes *attributes;
            const float (*second_texcoords)[2];
        } mesh;
        struct {
            const uint32_t *colors;
        } cloud;
    };
    const float *named_attributes[MESH_ATTRIBUTE_COUNT];
    splat_table splats; // Of a cloud whose points are the centres of Gaussian splats.

    uint32_t cluster_count, vertex_count, surface_count, part_count;
    uint32_t element_counts[ELEMENT_KIND_COUNT];
    bool has_colors, has_alphas, has_tangents; // At its vertices.
    bool has_bare_points;                      // It has points, and no normals.
    bool is_patch;                             // It stands for one region at one level of detail.
    float point_spacing; // From geometry_point_spacing(), or 0 for fewer than LEAST_CLOUD_POINTS.
    file_map file;
    struct geometry_storage *original; // The storage that this view, or its source, was made of.
} geometry;

// A geometry together with the arrays that it owns. Its view borrows any others from the geometry
// that it was made from. Zero is empty.
typedef struct geometry_storage {
    geometry view;
    cluster *clusters;
    cluster_bounds *cluster_bounds;
    bvh_node *bvh;
    vertex *vertices;
    uint32_t *elements, *element_surfaces;
    surface *surfaces;
    vertex_attributes *attributes;
    float (*second_texcoords)[2];
    uint32_t *point_colors;
    float *named_attributes[MESH_ATTRIBUTE_COUNT];
    double (*positions)[3];
    uint32_t *vertex_sources, *element_sources, *triangle_numbers;
    splat_table splats;
    deformation deformation;         // By the index of a position in the file.
    struct edge_list *_Atomic edges; // NULL until geometry_edges() has found them.
} geometry_storage;

static inline element_kind cluster_element_kind(const cluster *cluster)
{
    return (element_kind)cluster->kind;
}

typedef struct cluster_range {
    const cluster *begin, *end;
} cluster_range;

static inline cluster_range geometry_clusters(const geometry *geometry)
{
    if (!geometry->bvh)
        return (cluster_range){NULL, NULL};
    const cluster *first = geometry->clusters + geometry->bvh->first_cluster;
    return (cluster_range){first, first + geometry->bvh->cluster_count};
}

static inline uint64_t geometry_count_elements(const geometry *geometry)
{
    const cluster_range range = geometry_clusters(geometry);
    return range.begin ? (uint64_t)range.end[-1].first_element + range.end[-1].element_count -
                             range.begin->first_element
                       : 0;
}

static inline const uint32_t *geometry_elements(const geometry *geometry, const cluster *cluster)
{
    return geometry->elements + (geometry->kind == GEOMETRY_CLOUD ? 0 : cluster->first_element);
}

// The class of the cluster's point number `index`, from 0 to 255, or -1 if the point has none.
static inline int32_t geometry_class(const geometry *geometry, const cluster *cluster,
                                     uint32_t index)
{
    const float *classes = geometry->named_attributes[ATTRIBUTE_CLASS];
    const uint32_t corner = element_corner(geometry_elements(geometry, cluster)[index], 0);
    return classes ? (int32_t)classes[cluster->first_vertex + corner] : -1;
}

// The place in the file of the cluster's element number `index`. A cloud or a patch has
// forgotten that, and gives its own order.
static inline uint32_t geometry_element_source(const geometry *geometry, const cluster *cluster,
                                               uint32_t index)
{
    const uint32_t number = cluster->first_element + index;
    return geometry->file.element_sources ? geometry->file.element_sources[number] : number;
}

// The index of a vertex's position in the file, or else the vertex's own number.
static inline uint32_t geometry_vertex_source(const geometry *geometry, uint32_t number)
{
    return geometry->file.vertex_sources ? geometry->file.vertex_sources[number] : number;
}

// Zero where the vertex has none.
static inline vertex_attributes geometry_attributes(const geometry *geometry, uint32_t number)
{
    if (geometry->kind == GEOMETRY_CLOUD)
        return (vertex_attributes){.color =
                                       geometry->has_colors ? geometry->cloud.colors[number] : 0};
    return geometry->mesh.attributes ? geometry->mesh.attributes[number] : (vertex_attributes){0};
}

// The surface of the cluster's element number `index`.
static inline const surface *geometry_surface(const geometry *geometry, const cluster *cluster,
                                              uint32_t index)
{
    if (cluster->surface != MIXED_SURFACES)
        return &geometry->surfaces[cluster->surface];
    return &geometry->surfaces[geometry->element_surfaces[cluster->first_element + index]];
}

// The file's position for the cluster's vertex number `index`, or else its floats.
static inline vector geometry_position(const geometry *geometry, const cluster *cluster,
                                       uint32_t index)
{
    const uint32_t number = cluster->first_vertex + index;
    return geometry->file.positions
               ? vector_from(geometry->file.positions[geometry->file.vertex_sources[number]])
               : vector_add(geometry->origin,
                            vector_from_floats(geometry->vertices[number].position));
}

// For a cluster whose floats fill `box`, and that may face any way.
cluster_bounds cluster_bounds_around(tumble_bounds box);

// Fits the boxes of the BVH to the clusters' bounds.
void geometry_fit_bvh(const geometry_storage *storage);

// Points the view at the storage's arrays, all of which it must own.
void geometry_update_view(geometry_storage *storage);

// The side of the square of surface that a point usually has to itself, or 0 if there are no
// points.
double geometry_point_spacing(const geometry *geometry);

void geometry_free(geometry_storage *storage);
