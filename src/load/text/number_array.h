// A long run of numbers of one type, such as a mesh's positions in FBX or Collada.
#pragma once

#include "base/bytes.h"
#include "os/pool.h"

// The numbers are in the machine's byte order, and need not be aligned.
typedef struct number_array {
    void *items;
    size_t count;
    number_type type;
} number_array;

static inline double number_array_at(const number_array *array, size_t index)
{
    assert(index < array->count);
    return load_number((const char *)array->items + index * number_size(array->type), array->type,
                       ORDER_NATIVE);
}

typedef enum number_separators {
    SEPARATED_BY_BLANKS, // Spaces, tabs and line ends. A comma between digits is a decimal point.
    SEPARATED_BY_COMMAS, // Commas too, which parsing overwrites with spaces.
} number_separators;

// Parses the words from `text` to `end` into a new array of `type`, which the caller frees. The
// type is NUMBER_FLOAT32, NUMBER_FLOAT64, NUMBER_INT32 or NUMBER_INT64.
//
// A word that is not such a number keeps its place, as NaN or as -1, and is counted in
// `*bad_count`. The byte at `end` must be no part of a number, and 16 more must be readable. Long
// text is shared among the pool's threads; a job of the pool passes NULL for `pool`. Returns false
// when out of memory.
bool number_array_parse(number_array *array, number_type type, char *text, char *end,
                        number_separators separators, pool *pool, size_t *bad_count);
