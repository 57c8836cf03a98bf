// What culling leaves of a posed model: clusters, each with its vertices, transform and materials.
// The kernels draw only what is in this list, so instancing is only a way to fill the list.
#pragma once

#include "model/pose.h"
#include "os/memory.h"

// An instance as the kernels use it. Points and directions are in the geometry's own coordinates.
typedef struct draw_instance {
    const geometry *geometry; // The placement's own, or one of its patches.
    const placement *placement;
    // For baked specks, the scene's instance that each element came from. Otherwise NULL.
    const uint32_t *element_instances;
    const uint32_t *materials;  // For each of the geometry's slots.
    const bool *hidden_parts;   // Starts at the instance's first part. NULL hides none.
    const bool *hidden_classes; // NULL unless the geometry has classes.

    // A point of the instance near the eye, which is subtracted from each position first. The
    // subtraction is all but exact for nearby vertices, which an error would move most.
    float pivot[3];
    float x[4], y[4], z[4], w[4]; // The view's rows, for a position less the pivot.
    // The eye less the pivot, then 1; or if orthographic, the direction to the eye, then 0.
    float eye[4];
    // A row for the position itself. The section removes a point where the row is above 0.
    float section[4];
    // The rounding of vertices can move a depth d by depth_errors[0] + depth_errors[1] d^2.
    float depth_errors[2];
    float point_size; // The side in pixels, at a depth of 1, at which the points close a surface.

    // The rows that take normals and tangents to the axes that shading works in.
    float normal_rows[3][3], tangent_rows[3][3];
    uint32_t name; // Tells the instance from the others, in each step of a still.
    bool is_mirrored;
    bool is_stretched; // The scale is uneven, so normals must be normalised again.
} draw_instance;

// A tile draws these phases in order, and each from near to far. That puts off what is likely to be
// hidden, or is costly to test.
typedef enum draw_phase {
    PHASE_FRONT,
    PHASE_BACK,
    PHASE_CUTOUT,
    PHASE_TRANSLUCENT,
    PHASE_COUNT
} draw_phase;

// An entry repeats what drawing needs first. In a scene of many small meshes, each step from an
// instance to its geometry, a cluster and a material would miss the cache.
typedef struct draw_entry {
    const cluster *cluster;
    const vertex *vertices;
    const uint32_t *elements;
    uint32_t instance;
    uint32_t material; // Of the cluster's first element.
    float nearest;     // No pixel of the cluster has a greater depth.
    float farthest;
    uint16_t vertex_count;
    uint8_t element_count;
    uint8_t phase;
    bool is_opaque; // No triangle has holes or lets light through.
    bool needs_clipping;
} draw_entry;

// A tile looks for its entries in bundles of neighbours. Each job of culling has a block of entries
// to itself, which the job fills from the start.
enum { BUNDLE_SIZE = 64, BLOCK_OF_ENTRIES = 16 * BUNDLE_SIZE };

// The pixels that each entry or bundle may touch; `right` and `bottom` are exclusive. An unused
// rectangle has its right before its left.
typedef struct rectangles {
    int32_t *left, *top, *right, *bottom;
} rectangles;

// A zeroed list is empty.
typedef struct draw_list {
    draw_instance *instances; // One for each placement that was selected.
    draw_entry *entries;
    rectangles entry_rectangles, bundle_rectangles;
    uint32_t bundle_count;
    size_t instance_capacity, entry_capacity;
} draw_list;

// One entry, with its arrays looked up.
typedef struct draw {
    const draw_instance *instance;
    const cluster *cluster;
    const vertex *vertices;
    const uint32_t *elements;
    uint32_t material;
    bool needs_clipping, is_opaque;
} draw;

static inline draw draw_list_get(const draw_list *list, uint32_t number)
{
    const draw_entry *entry = &list->entries[number];
    return (draw){&list->instances[entry->instance],
                  entry->cluster,
                  entry->vertices,
                  entry->elements,
                  entry->material,
                  entry->needs_clipping,
                  entry->is_opaque};
}

static inline const surface *draw_surface(const draw *draw, uint32_t element)
{
    return geometry_surface(draw->instance->geometry, draw->cluster, element);
}

static inline uint32_t draw_material_number(const draw *draw, uint32_t element)
{
    return draw->cluster->surface == MIXED_SURFACES
               ? draw->instance->materials[draw_surface(draw, element)->slot]
               : draw->material;
}

// Whether single elements may be hidden. Culling has already dropped a cluster that is all hidden.
static inline bool draw_may_hide_some(const draw *draw)
{
    return (draw->instance->hidden_parts && draw->cluster->surface == MIXED_SURFACES) ||
           draw->instance->hidden_classes;
}

static inline bool draw_hides(const draw *draw, uint32_t element)
{
    const draw_instance *instance = draw->instance;
    const int32_t class =
        instance->hidden_classes ? geometry_class(instance->geometry, draw->cluster, element) : -1;
    return (class >= 0 && instance->hidden_classes[class]) ||
           (instance->hidden_parts && instance->hidden_parts[draw_surface(draw, element)->part]);
}

// A number that is larger for an element that comes later in the files.
static inline uint64_t draw_list_file_order(const draw_list *list, uint32_t number,
                                            uint32_t element)
{
    const draw draw = draw_list_get(list, number);
    const draw_instance *instance = draw.instance;
    const geometry *geometry = instance->geometry;
    if (instance->element_instances)
        return (uint64_t)instance->element_instances[draw.cluster->first_element + element] << 32 |
               geometry_triangle(geometry, draw.cluster, element);
    // The patches of one instance have forgotten their order, and only need to differ.
    return (uint64_t)instance->placement->instance << 32 |
           (geometry->is_patch ? number << CLUSTER_BITS | element
                               : geometry_element_source(geometry, draw.cluster, element));
}
