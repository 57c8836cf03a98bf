// The one table of options, which gives the parser, --help and the `C` key's command.
#pragma once

#include "options/arguments.h"

#include <stdio.h>

// One option of the command line, and how its value is read and written.

typedef struct option option;

// An option, and what it stands for in one set of arguments.
typedef struct option_use {
    const option *option;
    arguments *arguments;
    void *field;
} option_use;

// A kind of value: how it is read from a command line, and written back into one.
typedef struct option_type {
    // Returns false when `text` is not such a value. It is "" for an option that takes none.
    bool (*parse)(option_use use, const char *text);
    // Adds the option to a shell command. NULL when it is no part of a view.
    void (*write)(option_use use, FILE *command);
    const char *expected; // A wrong value's message says this, unless there are choices.
} option_type;

struct option {
    const char *name;        // It has no dashes.
    const char *value;       // --help calls the value this. It is NULL for a switch.
    const option_type *type; // It is NULL when the option only chooses the job.
    // This field of `arguments` has its value, or else what shows that it was given. `C` leaves the
    // option out while this is at its default.
    size_t field_offset, field_size;
    const char *help;

    const char *heading;        // The first option of a group has one.
    const char *const *choices; // If there are any, they end with NULL.
    bool is_value_optional;     // Then it can only be given as --name=value.
    job job;                    // It is JOB_WINDOW unless the option chooses the job.
};

static inline option_use option_in(const option *option, arguments *arguments)
{
    return (option_use){option, arguments, (char *)arguments + option->field_offset};
}

// It ends with an entry that has no name.
extern const option OPTIONS[];

// Choices that are also shown elsewhere, each in the order of its enum and ending in NULL.
extern const char *const STYLE_NAMES[];
extern const char *const SHADING_NAMES[];
extern const char *const CHANNEL_NAMES[];
extern const char *const CPU_NAMES[]; // They start at TUMBLE_CPU_BASELINE.
