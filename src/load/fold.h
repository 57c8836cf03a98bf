#pragma once

#include <stdbool.h>

// Evens out, in place, what exporters and file systems change in a name: letter case, and blanks
// against underscores.
void fold_name(char *name);

// Also in place: makes one `*` of each run of bytes that are not ASCII, and of a letter that an
// accent follows. Names then match across encodings, and across macOS's decomposed spelling. False
// when there was no such run.
bool fold_to_ascii(char *name);
