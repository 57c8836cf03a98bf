// The escapes of a URI, such as "%20" for a space.
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

// Gives the byte at `*text`, or the one that an escape there stands for, and steps past it.
static inline char percent_decode_next(const char **text)
{
    const char *at = *text;
    const bool is_escape =
        at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
    *text += is_escape ? 3 : 1;
    return (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : at[0]);
}
