// Steps through text that ends with a line end.
#pragma once

#include "base/bytes.h"

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline bool is_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

// A zero byte is a blank, since some writers pad with zeros. So is DOS's end-of-file mark.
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

// Like find_word_end(), but eight bytes at a time. It may read seven bytes past the word.
static inline const char *find_long_word_end(const char *text)
{
    for (;; text += 8) {
        const uint64_t bytes = load_le64(text);
        const uint64_t blanks = (bytes - 0x2121212121212121u) & ~bytes & 0x8080808080808080u;
        if (blanks)
            return text + __builtin_ctzll(blanks) / 8;
    }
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
