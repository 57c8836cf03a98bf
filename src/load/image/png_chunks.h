// The layout of a PNG file: a signature, and then chunks of a length, a type, data and a CRC.
#pragma once

#include "load/image/bytes.h"

// Where the first chunk and the fields of that IHDR chunk are in the file.
enum {
    PNG_AT_FIRST_CHUNK = 8,
    PNG_AT_WIDTH = 16,
    PNG_AT_HEIGHT = 20,
    PNG_AT_BIT_DEPTH = 24,
    PNG_AT_COLOR_TYPE = 25,
    PNG_AT_METHODS = 26, // Compression, filtering and interlacing, a byte each.
};

// The bits of the colour type.
enum { PNG_HAS_PALETTE = 1, PNG_HAS_COLOR = 2, PNG_HAS_ALPHA = 4 };

static inline uint32_t png_channel_count(uint32_t color_type)
{
    if (color_type & PNG_HAS_PALETTE)
        return 1;
    return (color_type & PNG_HAS_COLOR ? 3u : 1u) + (color_type & PNG_HAS_ALPHA ? 1u : 0u);
}

typedef struct png_chunk {
    const uint8_t *type; // Four letters, which the data follows.
    byte_span data;
    uint32_t crc; // Of the type and the data.
} png_chunk;

// Reads the chunk at `*at`, and steps over it. Returns false if the file ends within it.
static inline bool png_next_chunk(byte_span file, size_t *at, png_chunk *chunk)
{
    const size_t length = bytes_big_endian(file, *at, 4);
    if (*at + 12 > file.size || length > file.size - *at - 12)
        return false;
    *chunk = (png_chunk){
        .type = file.bytes + *at + 4,
        .data = {file.bytes + *at + 8, length},
        .crc = bytes_big_endian(file, *at + 8 + length, 4),
    };
    *at += 12 + length;
    return true;
}

static inline bool png_chunk_is(const png_chunk *chunk, const char *type)
{
    return memcmp(chunk->type, type, 4) == 0;
}
