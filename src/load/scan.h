// Steps through text that ends with a line end.
#pragma once

#include <stdbool.h>

static inline bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

// Zero counts, since some writers pad with it; so does DOS's end-of-file mark.
static inline bool is_blank(char c)
{
    return (unsigned char)c <= ' ' && !is_line_end(c);
}

static inline const char *skip_blanks(const char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

static inline const char *find_word_end(const char *text)
{
    while ((unsigned char)*text > ' ')
        text++;
    return text;
}

static inline const char *find_line_end(const char *text)
{
    while (!is_line_end(*text))
        text++;
    return text;
}

// Lines end in LF, CR LF or CR.
static inline const char *find_next_line(const char *text)
{
    text = find_line_end(text);
    return text + 1 + (text[0] == '\r' && text[1] == '\n');
}
