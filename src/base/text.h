// Text from a file, which may be any bytes: comparing keywords, and making names safe to show.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Unlike tolower(), this does not depend on the caller's locale.
static inline char ascii_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

// The value of a hexadecimal digit, or -1.
static inline int hex_digit(char letter)
{
    letter = ascii_lower(letter);
    return letter >= '0' && letter <= '9'   ? letter - '0'
           : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10
                                            : -1;
}

// Gives the byte at `*text`, or the byte that a URI's escape such as "%20" stands for, and steps
// past it.
static inline char percent_decode_next(const char **text)
{
    const char *at = *text;
    const bool is_escape = at[0] == '%' && hex_digit(at[1]) >= 0 && hex_digit(at[2]) >= 0;
    *text += is_escape ? 3 : 1;
    return (char)(is_escape ? 16 * hex_digit(at[1]) + hex_digit(at[2]) : at[0]);
}

// These two ignore the case of ASCII letters. Neither reads `text` past the first difference.
bool text_starts_caseless(const char *text, const char *prefix);
bool text_equals_caseless(const char *text, const char *other);

// Orders names as people do: without regard to the case of ASCII letters, and with each run of
// digits as a number, so that "part9" comes before "Part10".
int text_compare_naturally(const char *text, const char *other);

// Escaping turns one byte into at most this many.
enum { TEXT_MAX_GROWTH = 4 };

// Copies `text` as valid UTF-8 on one line. A byte that is not UTF-8, or is part of a control
// character or a change of writing direction, becomes `\xNN`. Stops at the last whole character
// that fits `size`, which counts the final zero and is at least 1. Returns `printable`.
char *text_printable(char *printable, size_t size, const char *text);

// Returns the size of the first character in bytes, or 0 if text_printable() would escape it.
size_t text_printable_length(const char *text);
