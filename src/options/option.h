// One option of the command line, and how its value is read and written.
#pragma once

#include "options/arguments.h"

#include <stdio.h>

typedef struct option option;

// An option, and what it stands for in one set of arguments.
typedef struct option_use {
    const option *option;
    arguments *arguments;
    void *field;
} option_use;

// A kind of value: how it is read from a command line, and written back into one.
typedef struct option_type {
    // False when `text` is not such a value. It is "" for an option that takes none.
    bool (*parse)(option_use use, const char *text);
    // Adds the option to a shell command. NULL when it is no part of a view.
    void (*write)(option_use use, FILE *command);
    const char *expected; // For the message after a wrong value, unless it has choices.
} option_type;

struct option {
    const char *name;        // Without its dashes.
    const char *value;       // What --help calls it; NULL when it takes none.
    const option_type *type; // NULL when it only chooses the job.
    // In `arguments`: its value, or else what shows that it was given. `C` leaves the option out
    // while this is at its default.
    size_t field_offset, field_size;
    const char *help;

    const char *heading;        // When it is the first of a group.
    const char *const *choices; // The values that it takes, ending in NULL; or NULL.
    bool is_value_optional;     // Then it can only be given as --name=value.
    job job;                    // What it asks for, if it chooses the job.
};

static inline option_use option_in(const option *option, arguments *arguments)
{
    return (option_use){option, arguments, (char *)arguments + option->field_offset};
}
