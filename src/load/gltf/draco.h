// A C interface to the little of libdraco that glTF needs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct draco_mesh draco_mesh;

typedef enum draco_result { DRACO_OK, DRACO_DAMAGED, DRACO_OUT_OF_MEMORY } draco_result;

// Tightly packed elements, which last as long as their mesh.
typedef struct draco_array {
    const uint8_t *start;
    uint32_t count, width;
    uint32_t component; // As glTF's componentType.
} draco_array;

// Whatever the result, destroy the mesh.
draco_result draco_decode(draco_mesh **mesh, const uint8_t *bytes, size_t size);
void draco_destroy(draco_mesh *mesh);

// Three for each triangle. A point cloud has none.
draco_array draco_indices(const draco_mesh *mesh);

// An element for each vertex. False if the mesh has no such attribute.
bool draco_attribute(const draco_mesh *mesh, uint32_t id, draco_array *array);

#ifdef __cplusplus
}
#endif
