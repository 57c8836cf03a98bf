// Where a file keeps its JSON and its binary chunk.
#pragma once

#include "load/reader.h"

typedef struct gltf_bytes {
    const uint8_t *start;
    size_t size;
} gltf_bytes;

typedef struct gltf_container {
    uint32_t version; // Of a GLB's header. It is 0 for a file that is only JSON.
    char *json;       // Followed by a zero. free() releases it.
    size_t json_size;
    bool has_binary;
    uint64_t binary_offset, binary_size;
    uint64_t missing_size; // How far the file falls short of what its header says.
} gltf_container;

// Reads the JSON, except from a GLB of version 1.
bool gltf_container_read(gltf_container *container, reader *reader);

// glTF's binary data is little-endian, and need not be aligned.
static inline uint32_t gltf_little_endian(const uint8_t *bytes, size_t size)
{
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint32_t)bytes[i] << 8 * i;
    return value;
}
