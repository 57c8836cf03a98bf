// A glTF's binary data: buffers, buffer views, data URIs, and the accessors that give them types.
// Bytes are fetched when first asked for, so what the scene does not use may be missing or damaged.
#pragma once

#include "load/gltf/document.h"

// The bytes of one of the buffer views, decompressed. They are in the reader's arena.
bool gltf_view_bytes(gltf_value view, byte_span *bytes);

// Does the same for one of the images. The bytes are NULL if the image is a file of its own.
bool gltf_image_bytes(gltf_value image, byte_span *bytes);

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

// A typed array, which may be strided, normalised or sparse. Its pointers have been checked against
// its counts.
typedef struct gltf_accessor {
    gltf_value place;      // Absent when there is no such accessor.
    const uint8_t *start;  // NULL stands for zeros.
    size_t stride;         // In bytes.
    uint32_t count, width; // The elements, and the components in each.
    gltf_component component;
    bool is_normalized;

    // The elements that replace those at `start`.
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
bool gltf_accessor_open(gltf_accessor *accessor, gltf_value reference, uint32_t least_width);

// Fails unless the accessor is absent or has at least `count` elements.
bool gltf_accessor_require(const gltf_accessor *accessor, uint32_t count);

// Does the same for an attribute of vertices. An attribute with no elements at all becomes absent,
// since converters write empty accessors for what a model lacks.
bool gltf_accessor_cover(gltf_accessor *accessor, uint32_t vertex_count);

// For an accessor whose count says how much there is to read. Fails if that is huge and there is
// no data behind it, since a few bytes of JSON could then ask for gigabytes.
bool gltf_accessor_check_backed(const gltf_accessor *accessor);

// Does the same for a primitive's indices, and also fails unless they are absent or single
// integers.
bool gltf_accessor_check_indices(const gltf_accessor *accessor);

// Gives `width` floats for each selected element, and leaves unchanged any float that the elements
// lack.
void gltf_accessor_read(const gltf_accessor *accessor, gltf_selection selection, float *values,
                        uint32_t width);

// Gives every element of an accessor of integers.
void gltf_accessor_read_indices(const gltf_accessor *accessor, uint32_t *indices);

size_t gltf_component_size(gltf_component component);

// Returns the place of `index` in the selection, or the selection's count if the index is not
// there.
uint32_t gltf_selection_find(gltf_selection selection, uint32_t index);
