// Reads a command line by the table of options.
#pragma once

#include "options/arguments.h"

// Fills in `arguments`, which arguments_free() releases whether or not this succeeds. `words` are
// main()'s. Wrong usage is TUMBLE_ERROR_ARGUMENT.
bool arguments_parse(arguments *arguments, int word_count, char *const *words, tumble_error *error);
