// Reads the integers in an image file's header, never past its end.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct byte_span {
    const uint8_t *bytes;
    size_t size;
} byte_span;

static inline bool bytes_match(byte_span file, size_t at, const char *text)
{
    const size_t length = strlen(text);
    return at + length <= file.size && memcmp(file.bytes + at, text, length) == 0;
}

// Returns 0 past the end.
static inline uint32_t bytes_at(byte_span file, size_t at)
{
    return at < file.size ? file.bytes[at] : 0;
}

// These read an unsigned integer of up to four bytes.
static inline uint32_t bytes_big_endian(byte_span file, size_t at, size_t length)
{
    uint32_t value = 0;
    for (size_t i = 0; i < length; i++)
        value = value << 8 | bytes_at(file, at + i);
    return value;
}

static inline uint32_t bytes_little_endian(byte_span file, size_t at, size_t length)
{
    uint32_t value = 0;
    for (size_t i = length; i-- > 0;)
        value = value << 8 | bytes_at(file, at + i);
    return value;
}
