// The one table of options, which gives the parser, --help and the `C` key's command.
#pragma once

#include "options/arguments.h"

#include <stdio.h>

typedef struct option option;

// An option, and its field in one set of arguments.
typedef struct option_use {
    const option *option;
    arguments *arguments;
    void *field;
} option_use;

struct option {
    const char *name;  // Without the leading dashes.
    const char *value; // The value's name in --help, or NULL for a switch.
    // The field of `arguments` that holds the value, or that shows that the option was given. The
    // `C` key leaves the option out while this field is at its default.
    size_t field_offset, field_size;
    // Returns false when `text` is not such a value. A switch is given "". NULL when the option
    // only chooses the job.
    bool (*parse)(option_use use, const char *text);
    // Adds the option to a shell command. NULL for an option that is no part of a view.
    void (*write)(option_use use, FILE *command);
    const char *expected; // For a wrong value's message, unless the option has choices.
    double min, max;      // A number's range, ends included. Equal ends allow any number.
    const char *help;

    const char *heading;        // Starts a group in --help, or is NULL.
    const char *const *choices; // The allowed values, ending with NULL; or NULL.
    bool is_value_optional;     // Such a value can only be given as --name=value.
    job job;                    // JOB_WINDOW unless the option chooses the job.
};

static inline option_use option_in(const option *option, arguments *arguments)
{
    return (option_use){option, arguments, (char *)arguments + option->field_offset};
}

// Writes `text` so that a shell reads it back as one word, byte for byte. What is written is
// printable and on one line.
void shell_write_word(FILE *stream, const char *text);

// The last entry has no name.
extern const option OPTIONS[];

// Choices that are also shown elsewhere, each in the order of its enum and ending in NULL.
extern const char *const STYLE_NAMES[];
extern const char *const SHADING_NAMES[];
extern const char *const CHANNEL_NAMES[];
extern const char *const PRESET_NAMES[];
extern const char *const CPU_NAMES[]; // The first is TUMBLE_CPU_BASELINE.
