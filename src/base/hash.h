// Fast hashes, for hash tables and for detecting changes.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Fowler, Noll and Vo's FNV-1a. Each step carries on from `hash`, which begins as this.
#define HASH_START 0xcbf29ce484222325u

// FNV-1a proper takes one byte a step. A whole word is quicker, and still detects a change.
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

// Hashes the bits of three coordinates. Round numbers differ only in their high bits, which the
// shift brings down.
static inline uint64_t hash_coordinates(const uint64_t words[3])
{
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++) {
        hash += words[i];
        hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u;
    }
    return hash;
}
