// Reads a command line, and the user's file of flags, by the table of options.
#pragma once

#include "base/string_list.h"
#include "options/arguments.h"

// Fills in `arguments`, which arguments_free() releases whether or not this succeeds. `words` are
// main()'s. Wrong usage is TUMBLE_ERROR_ARGUMENT.
bool arguments_parse(arguments *arguments, int word_count, char *const *words, tumble_error *error);

// The flags in the user's own file, which are for the window and the terminal alone. Zero is empty.
typedef struct user_flags {
    string_list words;
    char **command; // The file's words, and then the command line's.
} user_flags;

// If `arguments` start a viewer, this parses them again with the file's flags before them. A line
// that is wrong is passed to `warn`, and skipped. `flags` must last as long as the arguments do.
bool user_flags_apply(user_flags *flags, arguments *arguments, int word_count, char *const *words,
                      void (*warn)(const char *format, ...), tumble_error *error);

void user_flags_free(user_flags *flags);
