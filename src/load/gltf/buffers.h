#pragma once

#include "load/gltf/document.h"

typedef struct gltf_storage {
    const gltf_document *document;
    const gltf_container *container;
    // For each item of the collection, heap bytes once they are fetched. Views need their own only
    // if they are compressed.
    gltf_bytes *buffers, *views, *images;
} gltf_storage;

// Close it even after a failure.
bool gltf_storage_open(gltf_storage *storage, const gltf_document *document,
                       const gltf_container *container);
void gltf_storage_close(gltf_storage *storage);

// The bytes of one of the buffer views, decompressed. They last until the storage is closed.
bool gltf_view_bytes(gltf_storage *storage, gltf_value view, gltf_bytes *bytes);

// The same for one of the images. Their start is NULL if the image is a file of its own.
bool gltf_image_bytes(gltf_storage *storage, gltf_value image, gltf_bytes *bytes);

// These are the file's own numbers, which are OpenGL's.
typedef enum gltf_component {
    GLTF_INT8 = 5120,
    GLTF_UINT8,
    GLTF_INT16,
    GLTF_UINT16,
    GLTF_INT32,
    GLTF_UINT32,
    GLTF_FLOAT,
} gltf_component;

// All that it points to has been checked to be there.
typedef struct gltf_accessor {
    gltf_value place;     // Absent when there is no such accessor.
    const uint8_t *start; // NULL stands for zeros.
    size_t stride;
    uint32_t count, width; // The elements, and the components in each.
    gltf_component component;
    bool is_normalized;

    // Elements that are replaced.
    uint32_t sparse_count;
    gltf_component sparse_component;
    const uint8_t *sparse_indices, *sparse_values;
} gltf_accessor;

// Some elements of an accessor, in ascending order.
typedef struct gltf_selection {
    uint32_t *indices; // NULL selects the first `count`.
    uint32_t count;
} gltf_selection;

// Opens the accessor that `reference` names, whose elements must have at least `least_width`
// components. A reference that is absent is no failure.
bool gltf_accessor_open(gltf_accessor *accessor, gltf_storage *storage, gltf_value reference,
                        uint32_t least_width);

// Fails unless it has at least `count` elements. One that is absent passes.
bool gltf_accessor_require(const gltf_accessor *accessor, uint32_t count);

// The same for an attribute of vertices. An attribute with no elements at all becomes absent, since
// converters write those for what a model lacks.
bool gltf_accessor_cover(gltf_accessor *accessor, uint32_t vertex_count);

// For an accessor whose count says how much there is to read. Fails if that is huge and there is
// no data behind it, since a few bytes of JSON could then ask for gigabytes.
bool gltf_accessor_check_backed(const gltf_accessor *accessor);

// Gives `width` floats for each selected element, and leaves any that the elements lack.
void gltf_accessor_read(const gltf_accessor *accessor, gltf_selection selection, float *values,
                        uint32_t width);

// Gives every element of an accessor of integers.
void gltf_accessor_read_indices(const gltf_accessor *accessor, uint32_t *indices);

size_t gltf_component_size(gltf_component component);

// Where `index` is in the selection, or its count if it is not there.
uint32_t gltf_selection_find(gltf_selection selection, uint32_t index);
