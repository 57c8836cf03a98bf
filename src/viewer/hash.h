#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Fowler, Noll and Vo's FNV-1a, carried on from `hash`. It tells whether something has changed.
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t byte;
        memcpy(&byte, (const uint8_t *)bytes + i, 1);
        hash = (hash ^ byte) * 0x100000001b3u;
    }
    return hash;
}

#define HASH_START 0xcbf29ce484222325u
