// Reads a command line, and the user's file of flags, by the table of options.
#pragma once

#include "base/string_list.h"
#include "options/arguments.h"

// Fills in `arguments`, which arguments_free() releases whether or not this succeeds. `words` are
// main()'s. Wrong usage is TUMBLE_ERROR_ARGUMENT.
bool arguments_parse(arguments *arguments, int word_count, char *const *words, tumble_error *error);

// If `arguments` start a viewer, this parses them again with the flags of the user's own file
// before them. A line that is wrong is passed to `warn`, and skipped. `all` starts empty and gets
// all the words, which must last as long as the arguments do.
bool user_flags_apply(string_list *all, arguments *arguments, int word_count, char **words,
                      void (*warn)(const char *format, ...), tumble_error *error);
