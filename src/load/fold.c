#include "load/fold.h"

#include <stdint.h>

// The Latin, Greek and Cyrillic capitals that take two bytes of UTF-8, as their small letters do.
static uint32_t lower_case(uint32_t code)
{
    if ((code >= 0xc0 && code <= 0xde) || (code >= 0x391 && code <= 0x3ab) ||
        (code >= 0x410 && code <= 0x42f))
        return code + 0x20;
    if (code >= 0x400 && code <= 0x40f)
        return code + 0x50;
    // Latin Extended-A has pairs, which start at an even code in some ranges and an odd in others.
    if ((code >= 0x100 && code <= 0x137) || (code >= 0x14a && code <= 0x177))
        return code | 1;
    if ((code >= 0x139 && code <= 0x148) || (code >= 0x179 && code <= 0x17e))
        return code + code % 2;
    return code;
}

void fold_name(char *name)
{
    for (uint8_t *at = (uint8_t *)name; *at; at++) {
        if (*at >= 'A' && *at <= 'Z') {
            *at += 'a' - 'A';
        } else if (*at == ' ' || *at == '\t') {
            *at = '_';
        } else if ((at[0] & 0xe0) == 0xc0 && (at[1] & 0xc0) == 0x80) {
            const uint32_t code = lower_case((at[0] & 0x1fu) << 6 | (at[1] & 0x3fu));
            at[0] = (uint8_t)(0xc0 | code >> 6);
            at[1] = (uint8_t)(0x80 | (code & 0x3f));
        }
    }
}

// U+0300 to U+036F, in UTF-8.
static bool is_combining_accent(const uint8_t *at)
{
    return (at[0] == 0xcc && at[1] >= 0x80 && at[1] <= 0xbf) ||
           (at[0] == 0xcd && at[1] >= 0x80 && at[1] <= 0xaf);
}

bool fold_to_ascii(char *name)
{
    char *written = name;
    bool is_in_run = false, had_run = false;
    for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
        const bool is_plain = *at < 0x80 && !is_combining_accent(at + 1);
        if (is_plain || !is_in_run)
            *written++ = (char)(is_plain ? *at : '*');
        is_in_run = !is_plain;
        had_run |= is_in_run;
    }
    *written = '\0';
    return had_run;
}
