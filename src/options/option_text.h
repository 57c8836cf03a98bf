// The pieces that options' values are made of.
#pragma once

#include "options/option.h"

// This is past any coordinate that a model can have, and still safe to square.
#define OPTION_MAX_NUMBER 1e30

// Reads from 1 to `limit` numbers with commas between them, up to the character `end`. Gives their
// count, or 0 when anything else is there.
size_t option_read_numbers(const char *text, char end, double *numbers, size_t limit);

// Reads a whole number from 1 to `limit`, and gives its end or NULL.
const char *option_read_count(const char *text, uint32_t limit, uint32_t *count);

// Finds `text` among the option's choices, in any letter case.
bool option_read_choice(const option *option, const char *text, unsigned *index);

// Writes the option's name, with a space before and after.
void option_write_name(option_use use, FILE *command);

// Writes the numbers with every digit, and commas between them.
void option_write_list(FILE *command, const double *numbers, size_t count);
