// Streams an XML document through expat, and calls a handler for each element in a table of rules.
// It also reads what hand-written exporters leave behind: a bare "&", Latin-1 or control bytes,
// blank lines before the declaration, and anything after the root element.
#pragma once

#include "load/reader.h"

// One element, as a handler sees it. The pointers last until the handler returns.
typedef struct xml_tag {
    const char *name;              // At the start tag: the local name.
    const char *const *attributes; // At the start tag: a name, its value, and so on up to a NULL.
    // At the end tag: the element's text without its leading blanks, followed by XML_TEXT_PADDING
    // zeros. The handler may overwrite the text.
    char *text;
    size_t length;
    int variant; // The rule's.
} xml_tag;

enum { XML_TEXT_PADDING = 32 };

// As a rule's name, this matches every element that no earlier rule does.
#define XML_ANY_NAME "*"

// A handler that returns false has set the reader's error.
typedef bool xml_handler(void *context, const xml_tag *tag);

// An element that has no rule is passed over with all its children. Names are matched without their
// prefixes, since writers get their namespaces wrong.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that tables read best.
typedef struct xml_rule {
    int parent; // The `kind` of the enclosing element; 0 is the document.
    const char *name;
    int kind;
    xml_handler *start, *end; // Either may be NULL.
    int variant;              // Tells apart the rules that share a handler.
} xml_rule;

// Where a document's bytes come from.
typedef struct xml_input {
    reader *reader;
    const char *name; // For messages, when the document is only a part of the reader's file.
    uint64_t size;    // In bytes.
    // Gives the count of bytes read, which is under `size` only at the end; or -1, after which
    // `fail` sets the reader's error, unless `fail` is NULL and `read` has. With NULL for `read`,
    // the document is the reader's source.
    int64_t (*read)(void *context, char *bytes, size_t size);
    bool (*fail)(void *context);
    void *context;
    // Set this when reading is slow, as inflating is. One thread then reads while another parses,
    // so `read` and the handlers run in jobs of the reader's pool, and may not use the pool.
    bool reads_ahead;
    double progress_start, progress_end; // None is reported when the two are equal.
} xml_input;

// The table ends with a rule that has no name. Damaged XML is a TUMBLE_ERROR_FORMAT, and then the
// open elements' `end` handlers are never called.
bool xml_read(const xml_input *input, const xml_rule *rules, void *context);

// In place of an index that is missing or is not a whole number.
#define XML_NO_INDEX UINT32_MAX

// The name without its namespace's prefix.
const char *xml_local_name(const char *name);

// The value of the attribute with that name or local name, or "".
const char *xml_attribute(const xml_tag *tag, const char *name);

// The whole number that starts `text`, or XML_NO_INDEX.
static inline uint32_t xml_parse_index(const char *text)
{
    while (*text == ' ' || *text == '+')
        text++;
    const char *digits = text;
    uint64_t value = 0;
    for (; (unsigned char)(*text - '0') < 10 && value < XML_NO_INDEX; text++)
        value = value * 10 + (uint64_t)(*text - '0');
    return text > digits && value < XML_NO_INDEX ? (uint32_t)value : XML_NO_INDEX;
}

static inline uint32_t xml_index(const xml_tag *tag, const char *name)
{
    return xml_parse_index(xml_attribute(tag, name));
}

// Reads the next word of a list as a real number, and moves `*text` past the word. Gives NaN for a
// word that is no number, and at the list's end.
double xml_next_number(const char **text);

static inline double xml_parse_number(const char *text)
{
    return xml_next_number(&text);
}
