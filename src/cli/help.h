#pragma once

#include <stdio.h>

// Prints --help from the table of options. The man page and the completions are made from this
// text.
void help_print(FILE *stream);
