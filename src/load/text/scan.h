// Steps through text that ends with a line end.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// A little-endian load, on any machine.
static inline uint64_t load_eight_bytes(const char *text)
{
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    bytes = __builtin_bswap64(bytes);
#endif
    return bytes;
}

static inline bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

// A zero byte is a blank, since some writers pad with it; so does DOS's end-of-file mark.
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
        const uint64_t bytes = load_eight_bytes(text);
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
