// Counts the files that a walk passes over, by extension.
#pragma once

#include <stddef.h>

enum { TALLY_KINDS = 256 };

typedef struct tally_kind {
    char extension[16]; // In lower case, with its dot; or empty.
    size_t count;
} tally_kind;

// Zero has counted nothing. A file whose extension finds no room is only in the total.
typedef struct tally {
    tally_kind kinds[TALLY_KINDS];
    size_t kind_count, total;
} tally;

// `name` has no folder.
void tally_add(tally *tally, const char *name);

// Prints one line with the commonest extensions first, unless nothing was counted.
void tally_print(tally *tally);
