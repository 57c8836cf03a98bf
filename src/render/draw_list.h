// What culling leaves of a posed model: clusters, each with its vertices, transform and surfaces.
// The kernels see nothing else of the model, so instancing is only a way to fill this list.
#pragma once

#include "model/geometry.h"
#include "model/material.h"

// An instance as the kernels use it. All of it is about the geometry's own floats.
typedef struct draw_instance {
    const geometry *geometry;
    const uint32_t *materials; // For each of the geometry's slots.
    const bool *hidden_parts;  // From the instance's first; or NULL.

    // A point near what is seen. It is subtracted from positions first, which is all but exact
    // for the vertices close to it, and those are the ones that an error would move most.
    float pivot[3];
    float x[4], y[4], z[4], w[4]; // The view's rows, from the pivot.
    float eye[4];     // In homogeneous coordinates from the pivot; the last is 0 when orthographic.
    float section[4]; // Not from the pivot. A point is removed when this row gives more than 0.
    // Rounding its vertices can move a depth d by the first of these plus the second times d^2.
    float depth_errors[2];
    float point_size; // The pixels that its points need to close a surface, at a depth of 1.

    // The rows that take normals and tangents to the axes that shading works in.
    float normal_rows[3][3], tangent_rows[3][3];
    bool is_mirrored;
    bool is_stretched; // So that a normal's length changes with its direction.
} draw_instance;

// Within a tile's order from near to far, what is likely to be hidden or costly to test is put off.
typedef enum draw_turn {
    TURN_FRONT,
    TURN_BACK,
    TURN_CUTOUT,
    TURN_TRANSLUCENT,
    TURN_COUNT
} draw_turn;

typedef struct draw_entry {
    uint32_t instance, cluster;
    float nearest; // No pixel of the cluster has a greater depth.
    float farthest;
    uint8_t turn;
    bool is_opaque; // No triangle has holes or lets light through.
    bool needs_clipping;
} draw_entry;

// Entries are looked for in groups of this many neighbours. One job of culling has room for a
// block of them, and fills it from its start.
enum { GROUP_SIZE = 64, BLOCK_OF_ENTRIES = 16 * GROUP_SIZE };

// The pixels that each entry or group may touch, not counting `right` and `bottom`. An unused one
// has its right before its left.
typedef struct rectangles {
    int32_t *left, *top, *right, *bottom;
} rectangles;

// Zero is the empty list.
typedef struct draw_list {
    draw_instance *instances; // One for each of the pose's placements.
    draw_entry *entries;
    rectangles entry_rectangles, group_rectangles;
    uint32_t group_count;
    size_t instance_capacity, entry_capacity;
} draw_list;

// Makes room for a pose with this many instances and clusters. False is out of memory.
bool draw_list_reserve(draw_list *list, size_t instance_count, size_t cluster_count);

void draw_list_free(draw_list *list);

// One entry, with its arrays looked up.
typedef struct draw {
    const draw_instance *instance;
    const cluster *cluster;
    const vertex *vertices;
    const uint32_t *elements;
    bool needs_clipping, is_opaque;
} draw;

static inline draw draw_list_get(const draw_list *list, uint32_t number)
{
    const draw_entry *entry = &list->entries[number];
    const draw_instance *instance = &list->instances[entry->instance];
    const cluster *cluster = &instance->geometry->clusters[entry->cluster];
    return (draw){instance,
                  cluster,
                  instance->geometry->vertices + cluster->first_vertex,
                  geometry_elements(instance->geometry, cluster),
                  entry->needs_clipping,
                  entry->is_opaque};
}

static inline const surface *draw_surface(const draw *draw, uint32_t element)
{
    return geometry_surface(draw->instance->geometry, draw->cluster, element);
}

static inline uint32_t draw_material_number(const draw *draw, uint32_t element)
{
    return draw->instance->materials[draw_surface(draw, element)->slot];
}

// Culling has dropped a cluster that is hidden as a whole.
static inline bool draw_may_hide_some(const draw *draw)
{
    return draw->instance->hidden_parts && draw->cluster->surface == MIXED_SURFACES;
}

static inline bool draw_hides(const draw *draw, uint32_t element)
{
    const bool *hidden_parts = draw->instance->hidden_parts;
    return hidden_parts && hidden_parts[draw_surface(draw, element)->part];
}

// A number that is larger for an element that comes later in the files.
static inline uint64_t draw_list_file_order(const draw_list *list, uint32_t number,
                                            uint32_t element)
{
    const draw draw = draw_list_get(list, number);
    return (uint64_t)list->entries[number].instance << 32 |
           geometry_element_source(draw.instance->geometry, draw.cluster, element);
}
