// One of a mesh's primitives: its points, lines or triangles, and the vertices that they use.
#pragma once

#include "load/gltf/accessor.h"
#include "load/gltf/draco.h"

typedef struct gltf_primitive {
    gltf_storage *storage;
    gltf_value place;
    draco_mesh *draco; // NULL unless it is compressed.

    element_kind kind;
    uint32_t element_count;
    uint32_t *corners; // Places in `vertices`. Strips, fans and loops have been taken apart.

    // Primitives may share huge accessors, so each reads only the vertices that it needs.
    gltf_selection vertices;
    uint32_t stored_count; // Of the vertices in its accessors.
} gltf_primitive;

// One that cannot be drawn has no elements. Close it even after a failure.
bool gltf_primitive_open(gltf_primitive *primitive, gltf_storage *storage, gltf_value place);
void gltf_primitive_close(gltf_primitive *primitive);

// Opens an attribute such as "NORMAL", with an element for every vertex; or finds it absent.
bool gltf_primitive_attribute(const gltf_primitive *primitive, const char *name,
                              uint32_t least_width, gltf_accessor *accessor);
