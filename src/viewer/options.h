// The one table of options, which gives the parser, --help and the `C` key's command.
#pragma once

#include "viewer/settings.h"

#include <stdio.h>

typedef struct option option;

struct option {
    const char *heading; // When it is the first of a group.
    const char *name;    // Without its dashes.
    const char *value;   // What --help calls it; NULL when it takes none.
    const char *help;
    const char *const *choices; // The values that it takes, ending in NULL; or NULL.
    bool is_value_optional;     // Then it can only be given as --name=value.
    size_t field;               // An offset in `settings`, for the functions that serve many.

    // False when the text is not a valid value, which `expected` then describes.
    bool (*parse)(const option *option, settings *settings, const char *text);
    const char *expected;
    // Adds it to a shell command, unless it is at its default. NULL when it is not part of a view.
    void (*write)(const option *option, const settings *settings, FILE *command);
};

// It ends with an entry that has no name.
extern const option OPTIONS[];

// Fills in `settings`, which settings_free() releases whether or not this succeeds. Wrong usage is
// TUMBLE_ERROR_ARGUMENT.
bool options_parse(settings *settings, int argument_count, char *const *arguments,
                   tumble_error *error);

void options_print_help(FILE *stream);
