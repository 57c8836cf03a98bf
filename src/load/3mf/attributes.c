#include "load/3mf/attributes.h"

#include "load/text/number.h"

#include <string.h>

enum { MAX_NUMBER_LENGTH = 63, NUMBER_PADDING = 17 };

const char *local_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (*c == ':')
            return c + 1;
    return name;
}

const char *attribute_text(attribute_list attributes, const char *name)
{
    const char *prefixed = "";
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
        if (strcmp(local_name(attributes[0]), name) == 0)
            prefixed = attributes[1];
    }
    return prefixed;
}

double next_number(const char **text)
{
    const char *start = *text;
    while (*start == ' ')
        start++;
    // The parser reads ahead, which expat's strings leave no room for.
    char padded[MAX_NUMBER_LENGTH + NUMBER_PADDING] = "";
    size_t length = 0;
    for (; (unsigned char)start[length] > ' '; length++)
        if (length < MAX_NUMBER_LENGTH)
            padded[length] = start[length];
    *text = start + length;
    double value;
    const char *end = number_parse(padded, &value);
    return end && !*end ? value : NAN;
}

bool parse_transform(affine *transform, const char *text)
{
    *transform = affine_identity();
    if (!text[strspn(text, " ")])
        return true;
    // 3MF multiplies row vectors, so each of its four rows is one of our columns.
    double rows[4][3];
    for (int i = 0; i < 12; i++) {
        rows[i / 3][i % 3] = next_number(&text);
        if (!isfinite(rows[i / 3][i % 3]))
            return false;
    }
    *transform = (affine){vector_from(rows[0]), vector_from(rows[1]), vector_from(rows[2]),
                          vector_from(rows[3])};
    return true;
}

bool parse_color(uint32_t *color, const char *text)
{
    text += strspn(text, " \"");
    text += *text == '#';
    uint32_t value = 0, length = 0;
    for (; length < 8 && hex_digit(text[length]) >= 0; length++)
        value = value << 4 | (uint32_t)hex_digit(text[length]);
    if (length != 6 && length != 8)
        return false;
    *color = length == 6 ? 0xff000000 | value : value >> 8 | value << 24;
    return true;
}
