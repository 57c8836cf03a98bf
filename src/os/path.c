#include "os/path.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <wctype.h>

const char *path_file_name(const char *path)
{
    for (size_t length; path[length = strcspn(path, PATH_SEPARATORS)];)
        path += length + 1;
    return path;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_file_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bool path_has_extension(const char *path, const char *extension)
{
    return strcasecmp(path_extension(path), extension) == 0;
}

int path_folder_length(const char *path)
{
    return (int)(path_file_name(path) - path);
}

bool path_append(char path[PATH_SIZE], const char *text, size_t length)
{
    const size_t used = strlen(path);
    if (used + length >= PATH_SIZE)
        return false;
    memcpy(path + used, text, length);
    path[used + length] = '\0';
    return true;
}

bool path_is_macos_metadata(const char *path)
{
    return strncmp(path_file_name(path), "._", 2) == 0;
}

// Windows has no fnmatch(). Bytes that are not UTF-8 count as characters of their own.

// Gives the next character's bytes as one number, which sorts as its code does.
static uint32_t take_character(const char **text)
{
    uint32_t bytes = (uint8_t) * (*text)++;
    const bool is_lead = bytes >= 0xc0;
    for (int i = 1; is_lead && i < 4 && (**text & 0xc0) == 0x80; i++)
        bytes = bytes << 8 | (uint8_t) * (*text)++;
    return bytes;
}

static uint32_t take_escaped(const char **glob)
{
    *glob += (*glob)[0] == '\\' && (*glob)[1];
    return take_character(glob);
}

// Matches one member of a set: a character, a range, or a class such as [:digit:].
static bool take_member(const char **glob, uint32_t character)
{
    const size_t length =
        strncmp(*glob, "[:", 2) == 0 ? strspn(*glob + 2, "abcdeghiklmnoprstuwx") : 0;
    char name[8] = "";
    if (length > 0 && length < sizeof name && strncmp(*glob + 2 + length, ":]", 2) == 0) {
        const wctype_t class = wctype(memcpy(name, *glob + 2, length));
        *glob += length + 4;
        return class && character < 0x80 && iswctype((wint_t)character, class);
    }
    const uint32_t first = take_escaped(glob);
    if ((*glob)[0] != '-' || !(*glob)[1] || (*glob)[1] == ']')
        return character == first;
    ++*glob;
    const uint32_t last = take_escaped(glob);
    return character >= first && character <= last;
}

// Steps past the part of the pattern that stands for one character, and tells whether it matches.
static bool take_match(const char **glob, uint32_t character)
{
    if (**glob == '?')
        return *(*glob)++;
    if (**glob == '[') {
        const bool is_negated = (*glob)[1] == '!' || (*glob)[1] == '^';
        const char *start = *glob + 1 + is_negated, *at = start;
        bool is_member = false;
        while (*at && (*at != ']' || at == start))
            is_member |= take_member(&at, character);
        if (*at) { // Otherwise the bracket is an ordinary character.
            *glob = at + 1;
            return is_member != is_negated;
        }
    }
    return **glob && take_escaped(glob) == character;
}

// After a mismatch only the last star need take more, so the time is the product of the lengths.
bool glob_matches(const char *glob, const char *name)
{
    const char *after_star = NULL, *end_of_star = NULL;
    while (*name) {
        if (*glob == '*') {
            after_star = ++glob;
            end_of_star = name;
        } else if (!take_match(&glob, take_character(&name))) {
            if (!after_star)
                return false;
            take_character(&end_of_star);
            glob = after_star;
            name = end_of_star;
        }
    }
    return !glob[strspn(glob, "*")];
}
