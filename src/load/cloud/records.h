// Points as little-endian binary records of one size.
#pragma once

#include "load/cloud/cloud.h"

typedef enum number_kind { NUMBER_SIGNED, NUMBER_UNSIGNED, NUMBER_REAL } number_kind;

typedef struct record_field {
    uint32_t offset;
    uint32_t size; // 1, 2, 4 or 8, and for a real 4 or 8. With 0 the records lack it.
    number_kind kind;
    uint64_t ignored_bits;
    double scale, shift; // A scale of 0 leaves the number as it is.
} record_field;

typedef struct record_layout {
    record_field fields[CLOUD_FIELD_COUNT];
    uint32_t size;
} record_layout;

// Reads `count` records from `start` on. A source that holds fewer is refused. This sets the
// cloud's `has`.
bool records_read(cloud *cloud, const record_layout *layout, const source *source, uint64_t start,
                  uint64_t count);

uint64_t read_little_endian(const uint8_t *bytes, uint32_t size);
double read_real(const uint8_t *bytes, uint32_t size);
