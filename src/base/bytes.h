// Reads the numbers in a binary file: of either byte order, at any alignment, on any machine.
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum byte_order {
    ORDER_LITTLE_ENDIAN,
    ORDER_BIG_ENDIAN,
    ORDER_NATIVE = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
} byte_order;

// An unsigned integer of 1, 2, 4 or 8 bytes. With a constant size and order this is one load.
static inline uint64_t load_unsigned(const void *bytes, size_t size, byte_order order)
{
    const bool is_swapped = order != ORDER_NATIVE;
    if (size == 4) {
        uint32_t value;
        memcpy(&value, bytes, sizeof value);
        return is_swapped ? __builtin_bswap32(value) : value;
    }
    if (size == 8) {
        uint64_t value;
        memcpy(&value, bytes, sizeof value);
        return is_swapped ? __builtin_bswap64(value) : value;
    }
    if (size == 2) {
        uint16_t value;
        memcpy(&value, bytes, sizeof value);
        return is_swapped ? __builtin_bswap16(value) : value;
    }
    assert(size == 1);
    return *(const uint8_t *)bytes;
}

static inline uint16_t load_le16(const void *bytes)
{
    return (uint16_t)load_unsigned(bytes, 2, ORDER_LITTLE_ENDIAN);
}

static inline uint32_t load_le32(const void *bytes)
{
    return (uint32_t)load_unsigned(bytes, 4, ORDER_LITTLE_ENDIAN);
}

static inline uint64_t load_le64(const void *bytes)
{
    return load_unsigned(bytes, 8, ORDER_LITTLE_ENDIAN);
}

static inline float load_float(const void *bytes, byte_order order)
{
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)load_unsigned(bytes, 4, order)}, sizeof value);
    return value;
}

static inline double load_double(const void *bytes, byte_order order)
{
    double value;
    memcpy(&value, &(uint64_t){load_unsigned(bytes, 8, order)}, sizeof value);
    return value;
}

// For numbers whose type the file states.
typedef enum number_type {
    NUMBER_NONE,
    NUMBER_INT8,
    NUMBER_UINT8,
    NUMBER_INT16,
    NUMBER_UINT16,
    NUMBER_INT32,
    NUMBER_UINT32,
    NUMBER_INT64,
    NUMBER_UINT64,
    NUMBER_FLOAT32,
    NUMBER_FLOAT64,
} number_type;

static inline size_t number_size(number_type type)
{
    static const uint8_t sizes[] = {0, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
    return sizes[type];
}

static inline bool number_is_real(number_type type)
{
    return type >= NUMBER_FLOAT32;
}

static inline double load_number(const void *bytes, number_type type, byte_order order)
{
    assert(type != NUMBER_NONE);
    switch (type) {
    case NUMBER_FLOAT32:
        return load_float(bytes, order);
    case NUMBER_FLOAT64:
        return load_double(bytes, order);
    case NUMBER_INT8:
        return *(const int8_t *)bytes;
    case NUMBER_INT16:
        return (int16_t)load_unsigned(bytes, 2, order);
    case NUMBER_UINT16:
        return (uint16_t)load_unsigned(bytes, 2, order);
    case NUMBER_INT32:
        return (int32_t)load_unsigned(bytes, 4, order);
    case NUMBER_UINT32:
        return (uint32_t)load_unsigned(bytes, 4, order);
    case NUMBER_INT64:
        return (double)(int64_t)load_unsigned(bytes, 8, order);
    case NUMBER_UINT64:
        return (double)load_unsigned(bytes, 8, order);
    default:
        return *(const uint8_t *)bytes;
    }
}

// Bytes that are never read past their end. Whatever lies beyond reads as zeros.
typedef struct byte_span {
    const uint8_t *bytes;
    size_t size;
} byte_span;

// Whether the span has `size` bytes from `at` on.
static inline bool bytes_hold(byte_span span, uint64_t at, uint64_t size)
{
    return at <= span.size && size <= span.size - at;
}

// The `size` bytes from `at` on, or an empty span unless all are there.
static inline byte_span bytes_slice(byte_span span, uint64_t at, uint64_t size)
{
    return size && bytes_hold(span, at, size) ? (byte_span){span.bytes + at, size} : (byte_span){0};
}

static inline bool bytes_match(byte_span span, size_t at, const char *text)
{
    const size_t length = strlen(text);
    return bytes_hold(span, at, length) && memcmp(span.bytes + at, text, length) == 0;
}

static inline uint32_t bytes_at(byte_span span, size_t at)
{
    return at < span.size ? span.bytes[at] : 0;
}

// An unsigned integer of up to eight bytes.
static inline uint64_t bytes_unsigned(byte_span span, size_t at, size_t size, byte_order order)
{
    assert(size <= 8);
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes_at(span, at + (order == ORDER_BIG_ENDIAN ? i : size - 1 - i));
    return value;
}

// These two read up to four bytes.
static inline uint32_t bytes_big_endian(byte_span span, size_t at, size_t size)
{
    return (uint32_t)bytes_unsigned(span, at, size, ORDER_BIG_ENDIAN);
}

static inline uint32_t bytes_little_endian(byte_span span, size_t at, size_t size)
{
    return (uint32_t)bytes_unsigned(span, at, size, ORDER_LITTLE_ENDIAN);
}
