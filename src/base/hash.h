// Fowler, Noll and Vo's FNV-1a. Each function carries on from `hash`, which begins as HASH_START.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_START 0xcbf29ce484222325u

// The method takes a byte at a step. A whole pixel is quicker, and still tells of a change.
static inline uint64_t hash_step(uint64_t hash, uint32_t value)
{
    return (hash ^ value) * 0x100000001b3u;
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t byte;
        memcpy(&byte, (const uint8_t *)bytes + i, 1);
        hash = hash_step(hash, byte);
    }
    return hash;
}
