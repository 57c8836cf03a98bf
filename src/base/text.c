#include "base/text.h"

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

bool text_starts_caseless(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (ascii_lower(*text) != ascii_lower(*prefix))
            return false;
    return true;
}

bool text_equals_caseless(const char *text, const char *other)
{
    return text_starts_caseless(text, other) && !text[strlen(other)];
}

int text_compare_naturally(const char *text, const char *other)
{
    static const char DIGITS[] = "0123456789";
    for (;;) {
        if (strspn(text, DIGITS) > 0 && strspn(other, DIGITS) > 0) {
            text += strspn(text, "0");
            other += strspn(other, "0");
            const size_t length = strspn(text, DIGITS), other_length = strspn(other, DIGITS);
            if (length != other_length)
                return length < other_length ? -1 : 1;
            if (strncmp(text, other, length) != 0)
                return strncmp(text, other, length);
            text += length;
            other += length;
        }
        if (!*text || ascii_lower(*text) != ascii_lower(*other))
            return (uint8_t)ascii_lower(*text) - (uint8_t)ascii_lower(*other);
        text++;
        other++;
    }
}

static bool is_printable(uint32_t code)
{
    const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    const bool moves_text =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return !is_control && !moves_text && !is_surrogate && code <= 0x10ffff;
}

size_t text_printable_length(const char *text)
{
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80)
        return is_printable(bytes[0]);
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    static const uint32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    return code >= least_code[length] && is_printable(code) ? length : 0;
}

char *text_printable(char *printable, size_t size, const char *text)
{
    assert(size >= 1);
    size_t used = 0;
    while (*text) {
        const size_t length = text_printable_length(text);
        const size_t needed = length ? length : TEXT_MAX_GROWTH;
        if (used + needed >= size)
            break;
        if (length)
            memcpy(printable + used, text, length);
        else
            snprintf(printable + used, size - used, "\\x%02x", (uint8_t)*text);
        used += needed;
        text += length ? length : 1;
    }
    printable[used] = '\0';
    return printable;
}
