// Points as text, one a line.
#pragma once

#include "load/cloud/cloud.h"

enum { ROW_MAX_COLUMNS = 64 };

typedef struct row_layout {
    uint8_t fields[ROW_MAX_COLUMNS]; // A cloud_field for each column.
    uint32_t column_count;           // Those after it are not read.
    bool has_commas;                 // They part the columns. Otherwise they are decimal points.
} row_layout;

// Turns semicolons, quotes and any commas that part columns, into blanks.
void rows_blank_separators(char *text, const char *end, bool has_commas);

// Reads from `start`, which is on that line of the file, to the end. This sets the cloud's `has`.
bool rows_read(cloud *cloud, const row_layout *layout, uint64_t start, uint64_t line);
