// A named attribute that was measured on a posed model. Unlike the attributes that a file gives, it
// has different values on each instance of a mesh, and it is kept apart since a model never
// changes.
#pragma once

#include "mesh/box_tree.h"
#include "model/pose.h"

#include <tumble/render.h>

// The values of ATTRIBUTE_DEFECT. A face that is thin only in places has the value
// FACE_DEFECT_COUNT x (n + 1) + its other defect, where n numbers such faces.
typedef enum face_defect {
    FACE_SOUND,
    FACE_INVERTED,
    FACE_OVERHANG,
    FACE_THIN,
    FACE_INTERSECTING,
    FACE_DEFECT_COUNT,
} face_defect;

// The triangles that tile the partly thin faces. The point with barycentric coordinates u and v on
// face number n is at (u, v, n).
typedef struct face_pieces {
    mesh mesh;
    bool *is_thin; // For each piece.
    box_tree tree;
} face_pieces;

struct tumble_attribute {
    attribute_name name;
    const geometry_storage *geometries; // Identifies the model that was measured.
    // For each of the scene's instances, a value for each vertex or element of its geometry; or
    // NULL for a ghost, which is not measured.
    float **instance_values;
    float *values; // The memory that `instance_values` points into.
    face_pieces pieces;
};

static inline bool attribute_is_of_faces(attribute_name name)
{
    return name == ATTRIBUTE_DEFECT;
}

// The values start at zero. Returns NULL when out of memory.
tumble_attribute *attribute_create(const pose *pose, const geometry_storage *geometries,
                                   attribute_name name);

// A placement's values for an attribute, by vertex or by element; or NULL if it has none.
// `measured` may be NULL.
static inline const float *placement_attribute(const placement *placement, attribute_name name,
                                               const tumble_attribute *measured)
{
    if (name < MESH_ATTRIBUTE_COUNT)
        return placement->geometry->named_attributes[name];
    return measured && measured->name == name ? measured->instance_values[placement->instance]
                                              : NULL;
}

// The defect at barycentric coordinates u and v of a face with this value. `*last_piece` starts at
// 0, and makes the search quick for a point near the previous one.
face_defect attribute_defect_at(const tumble_attribute *defects, float value, float u, float v,
                                uint32_t *last_piece);
