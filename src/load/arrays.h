// The caller's arrays, read like one more format.
#pragma once

#include "load/reader.h"

// `items` is a tumble_arrays, and `index` is not used. This ends with reader_finish().
bool arrays_read(reader *reader, const void *items, size_t index);
