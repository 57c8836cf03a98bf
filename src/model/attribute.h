// A named attribute that was measured on a posed model. Unlike the attributes that a file gives, it
// has different values on each instance of a mesh, and it is kept apart since a model never
// changes.
#pragma once

#include "base/list.h"
#include "mesh/distances.h"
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

// A float holds whole numbers exactly up to here.
enum { MAX_NUMBERED_FACES = 1 << 24 };

// What turns a distance into a value of ATTRIBUTE_DEVIATION. Blending a large face's corners would
// smear a change all over the face, so such a face is measured afresh at each pixel.
typedef struct deviation_field {
    double scale;                  // The distance whose value is 1.
    double tolerance;              // Distances up to this have the value 0.
    bool is_stepped;               // Any other has at least LEAST_STEPPED_DEVIATION.
    bool is_removed;               // Every value is negative, as on the older of two revisions.
    LIST_OF(triangle_frame) faces; // The large faces, in the surface's coordinates.
    mesh surface;                  // Empty unless there are any.
    box_tree tree;
} deviation_field;

#define LEAST_STEPPED_DEVIATION 0.25

struct tumble_attribute {
    attribute_name name;
    const geometry_storage *geometries; // Identifies the model that was measured.
    // For each of the scene's instances, a value for each vertex or element of its geometry; or
    // NULL for a ghost, which is not measured. A deviation's values for the vertices are followed
    // by a number for each triangle: one more than its index among the large faces, or 0.
    float **instance_values;
    float *values;         // The memory that `instance_values` points into.
    face_pieces pieces;    // Of defects.
    deviation_field field; // Of a deviation.
};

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

// Gives a value from -1 to 1.
float deviation_field_value(const deviation_field *field, double distance);

// Replaces `values[i]` for each bit i of `lanes`, which are under PACKET_SIZE. Until then it is the
// number of a large face, in which u[i] and v[i] are a point's barycentric coordinates. `*guess`
// starts at 0, and makes the search quick for points near the previous ones.
void deviation_field_measure(const deviation_field *field, uint32_t lanes, float *values,
                             const float *u, const float *v, uint32_t *guess);
