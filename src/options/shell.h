#pragma once

#include <stdio.h>

// Writes `text` so that a shell reads it back as one word, byte for byte. What is written is
// printable and on one line.
void shell_write_word(FILE *stream, const char *text);
