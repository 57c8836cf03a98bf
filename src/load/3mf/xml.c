#include "load/3mf/xml.h"

#include "base/text.h"
#include "load/text/number.h"

#include <SDL_stdinc.h>
#include <expat.h>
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

// One thread inflates the next block while another parses the last.

enum {
    MAX_DEPTH = 256,
    // Expat keeps a tag until it ends, and scans all of it again with each block.
    MAX_TAG_SIZE = 16 << 20,
    BLOCK_SIZE = 1 << 20,
    LOOKAHEAD = 8, // Enough to tell "&quot;", or a character of UTF-8.
};

typedef struct block {
    char *bytes;
    size_t size, held_count; // The bytes after `size` wait for the next block.
    bool is_last;
} block;

typedef struct stream {
    entry_stream entry;
    block parsed, next;
    size_t block_size;
    bool is_utf16, cannot_unpack;

    XML_Parser parser;
    enum XML_Status status;
    const xml_rule *rules, *last_match, *open[MAX_DEPTH]; // An unknown element's is NULL.
    uint32_t depth;
    void *context;
    char text[128];
    size_t text_length;
    uint64_t fed_size;
    bool has_failed; // And the reader has the error.
} stream;

static void stop(stream *stream)
{
    stream->has_failed = true;
    XML_StopParser(stream->parser, XML_FALSE);
}

static bool fail(const stream *stream, tumble_status status, const char *what)
{
    const package *package = stream->entry.package;
    return reader_fail(package->reader, status, "%.300s, line %lu: %s",
                       package_name(package, stream->entry.entry),
                       (unsigned long)XML_GetCurrentLineNumber(stream->parser), what);
}

static const xml_rule *find_rule(stream *stream, const char *name)
{
    if (stream->depth && !stream->open[stream->depth - 1])
        return NULL;
    const int parent = stream->depth ? stream->open[stream->depth - 1]->kind : 0;
    name = local_name(name);
    if (stream->last_match->parent == parent && strcmp(stream->last_match->name, name) == 0)
        return stream->last_match;
    for (const xml_rule *rule = stream->rules; rule->name; rule++)
        if (rule->parent == parent && strcmp(rule->name, name) == 0)
            return stream->last_match = rule;
    return NULL;
}

static void add_text(void *context, const char *text, int length)
{
    stream *stream = context;
    const size_t count = SDL_min((size_t)length, sizeof stream->text - 1 - stream->text_length);
    memcpy(stream->text + stream->text_length, text, count);
    stream->text_length += count;
}

static void start_element(void *context, const char *name, const char **attributes)
{
    stream *stream = context;
    if (stream->depth == MAX_DEPTH) {
        fail(stream, TUMBLE_ERROR_LIMIT, "elements are nested past the limit of 256");
        stop(stream);
        return;
    }
    const xml_rule *rule = find_rule(stream, name);
    stream->open[stream->depth++] = rule;
    stream->text_length = 0;
    XML_SetCharacterDataHandler(stream->parser, rule && rule->end ? add_text : NULL);
    if (rule && rule->start && !rule->start(stream->context, attributes))
        stop(stream);
}

static void end_element(void *context, const char *name)
{
    (void)name;
    stream *stream = context;
    // Expat still ends an empty element after it is stopped at its start.
    const xml_rule *rule = stream->has_failed ? NULL : stream->open[--stream->depth];
    stream->text[stream->text_length] = 0;
    if (rule && rule->end &&
        !rule->end(stream->context, stream->text + strspn(stream->text, " \t\n")))
        stop(stream);
}

// Entities are a second way for a small file to expand, and the specification forbids them.
static void start_doctype(void *context, const char *name, const char *system, const char *public,
                          int has_definitions)
{
    (void)name, (void)system, (void)public;
    if (has_definitions) {
        fail(context, TUMBLE_ERROR_FORMAT, "it has a DTD, which 3MF does not allow");
        stop(context);
    }
}

static bool starts_reference(const char *text)
{
    static const char *const starts[] = {"&#", "&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < SDL_arraysize(starts); i++)
        if (strncmp(text, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

// Writers that print their XML by hand leave names unescaped, or in a Windows code page. Expat
// would refuse the whole file, so such bytes are replaced. Returns where it stopped, at `size` or
// just after.
static size_t mend_text(char *text, size_t size)
{
    enum { STRIDE = 32 };
    size_t i = 0;
    while (i < size) {
        uint8_t is_suspect = size - i < STRIDE;
        if (!is_suspect)
            for (size_t k = 0; k < STRIDE; k++)
                is_suspect |= (uint8_t)(((signed char)text[i + k] < 0) | (text[i + k] == '&'));
        const size_t end = SDL_min(i + STRIDE, size);
        if (!is_suspect)
            i = end;
        while (i < end) {
            const size_t length = (signed char)text[i] < 0 ? text_printable_length(text + i) : 1;
            if (length == 0)
                text[i] = '?';
            else if (text[i] == '&' && !starts_reference(text + i))
                text[i] = '+';
            i += length ? length : 1;
        }
    }
    return i;
}

static void inflate_block(stream *stream)
{
    const block *parsed = &stream->parsed;
    block *next = &stream->next;
    const bool is_first = stream->entry.offset == 0;
    memcpy(next->bytes, parsed->bytes + parsed->size, parsed->held_count);
    const int64_t count =
        entry_read(&stream->entry, next->bytes + parsed->held_count, stream->block_size);
    stream->cannot_unpack = count < 0;
    if (count < 0)
        return;
    const size_t size = parsed->held_count + (size_t)count;
    next->bytes[size] = 0;
    next->is_last = (size_t)count < stream->block_size;
    if (is_first)
        stream->is_utf16 = memchr(next->bytes, 0, SDL_min(size, 4));
    next->size =
        stream->is_utf16 ? size : mend_text(next->bytes, next->is_last ? size : size - LOOKAHEAD);
    next->held_count = size - next->size;
}

static void parse_block(stream *stream)
{
    const block *block = &stream->parsed;
    // Nothing may come before the XML declaration, but blank lines sometimes do.
    size_t start = 0;
    while (!stream->fed_size && !stream->is_utf16 && start < block->size &&
           (unsigned char)block->bytes[start] <= ' ')
        start++;
    stream->fed_size += block->size - start;
    stream->status =
        XML_Parse(stream->parser, block->bytes + start, (int)(block->size - start), block->is_last);
}

static void inflate_or_parse(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    if (job == 0)
        parse_block(context);
    else
        inflate_block(context);
}

static bool check_parser(const stream *stream)
{
    if (stream->has_failed)
        return false;
    const enum XML_Error error = XML_GetErrorCode(stream->parser);
    if (error == XML_ERROR_NO_MEMORY)
        return reader_out_of_memory(stream->entry.package->reader);
    if (stream->status != XML_STATUS_OK) {
        char what[128];
        SDL_snprintf(what, sizeof what, "the XML is %s (%s)",
                     error == XML_ERROR_NO_ELEMENTS || error == XML_ERROR_UNCLOSED_TOKEN
                         ? "cut short"
                         : "damaged",
                     XML_ErrorString(error));
        return fail(stream, TUMBLE_ERROR_FORMAT, what);
    }
    return (int64_t)stream->fed_size - XML_GetCurrentByteIndex(stream->parser) <= MAX_TAG_SIZE ||
           fail(stream, TUMBLE_ERROR_LIMIT, "a tag is past the limit of 16 MiB");
}

static bool read_blocks(stream *stream, const double progress[2])
{
    reader *reader = stream->entry.package->reader;
    XML_SetUserData(stream->parser, stream);
    XML_SetElementHandler(stream->parser, start_element, end_element);
    XML_SetStartDoctypeDeclHandler(stream->parser, start_doctype);
    inflate_block(stream);
    while (!stream->cannot_unpack) {
        const block spare = stream->parsed;
        stream->parsed = stream->next;
        stream->next = spare;
        if (stream->parsed.is_last) {
            parse_block(stream);
            return check_parser(stream);
        }
        pool_run(reader->pool, 2, inflate_or_parse, stream);
        const double fraction = (double)stream->entry.offset / ((double)stream->entry.size + 1);
        if (!check_parser(stream) ||
            (progress &&
             !reader_progress(reader, progress[0] + fraction * (progress[1] - progress[0]))))
            return false;
    }
    return entry_fail(&stream->entry);
}

bool xml_read(package *package, uint32_t entry, const xml_rule *rules, void *context,
              const double progress[2])
{
    stream stream = {.rules = rules, .last_match = rules, .context = context};
    if (!entry_open(&stream.entry, package, entry))
        return false;
    stream.block_size = LOOKAHEAD + (size_t)SDL_min(BLOCK_SIZE, stream.entry.size);
    stream.parsed.bytes = malloc(stream.block_size + LOOKAHEAD + 1);
    stream.next.bytes = malloc(stream.block_size + LOOKAHEAD + 1);
    // This overrides what the declaration says, such as "utf8". Expat still detects UTF-16.
    stream.parser = XML_ParserCreate("UTF-8");
    const bool is_read = stream.parsed.bytes && stream.next.bytes && stream.parser
                             ? read_blocks(&stream, progress)
                             : reader_out_of_memory(package->reader);
    XML_ParserFree(stream.parser);
    free(stream.parsed.bytes);
    free(stream.next.bytes);
    entry_close(&stream.entry);
    return is_read;
}
