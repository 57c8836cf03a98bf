// The bytes behind a glTF's buffers, buffer views and data URIs. Each is fetched when it is first
// asked for, so that what the scene does not use may be missing or damaged.
#pragma once

#include "load/gltf/container.h"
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
