// Cells as the bytes that draw them. Each function starts and ends in the default style.
#pragma once

#include "terminal/cells.h"

// Turns a screen that shows `before` into `after`, which is of the same size. Writes nothing when
// they are equal.
void encode_changes(FILE *stream, const cells *before, const cells *after);

// Writes lines of text from the cursor down, without trailing blanks.
void encode_lines(FILE *stream, const cells *cells);

// Does the same, but steps over blank cells, so that a picture under them stays.
void encode_lines_over_picture(FILE *stream, const cells *cells);
