#pragma once

#include "load/zip/package.h"
#include "math/affine.h"

#include <stdint.h>

// The values of XML attributes, as 3MF writes them.

// In place of an id or index that is missing or is not a whole number.
#define NO_ID UINT32_MAX

// As expat gives them: a name, its value, and so on up to a NULL.
typedef const char *const *attribute_list;

// The name without its namespace's prefix.
const char *local_name(const char *name);

// The value of the attribute with that local name, or "".
const char *attribute_text(attribute_list attributes, const char *name);

// Reads an index from a list of them, and moves `*text` past it. Returns NO_ID at the end.
static inline uint32_t next_index(const char **text)
{
    const char *digits = *text;
    while (*digits == ' ' || *digits == '+')
        digits++;
    uint64_t value = 0;
    for (*text = digits; (unsigned char)(**text - '0') < 10; ++*text)
        value = value < NO_ID ? value * 10 + (uint64_t)(**text - '0') : NO_ID;
    return *text > digits && value < NO_ID ? (uint32_t)value : NO_ID;
}

static inline uint32_t parse_index(const char *text)
{
    return next_index(&text);
}

static inline uint32_t attribute_index(attribute_list attributes, const char *name)
{
    return parse_index(attribute_text(attributes, name));
}

// The same for a real number, with NaN for none.
double next_number(const char **text);

static inline double parse_number(const char *text)
{
    return next_number(&text);
}

// Twelve numbers; "" is the identity. Returns false for anything else, and gives the identity.
bool parse_transform(affine *transform, const char *text);

// From "#RRGGBB" or "#RRGGBBAA" to 0xAARRGGBB. Returns false for anything else.
bool parse_color(uint32_t *color, const char *text);

// From 0 to 15, or -1.
static inline int hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

// Streams an entry of a package through expat, and calls a handler for each element in a table.

// An element that is not in the table is passed over with all that is in it. Names are matched
// without their prefixes, since writers get their namespaces wrong, and the parent is enough to
// tell the extensions apart. A handler may be NULL; one that returns false has set the reader's
// error.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that tables read best.
typedef struct xml_rule {
    int parent; // The `kind` of the element that it is in; 0 is the top.
    const char *name;
    int kind;
    bool (*start)(void *context, attribute_list attributes);
    bool (*end)(void *context, const char *text); // With the first hundred bytes or so of its text.
} xml_rule;

// The table ends with a rule that has no name. Handlers run one at a time, but on any thread.
// Progress goes from progress[0] to progress[1], and is not reported when that is NULL.
bool xml_read(package *package, uint32_t entry, const xml_rule *rules, void *context,
              const double progress[2]);
