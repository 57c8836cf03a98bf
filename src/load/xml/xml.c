// The document goes by in blocks. Each block is read and mended, and then fed to expat, except for
// what makes up most of a large file: Collada's long runs of plain text, which are copied directly,
// and 3MF's runs of plain empty elements, which are split here.
#include "load/xml/xml.h"

#include "base/text.h"
#include "load/text/number.h"

#include <assert.h>
#include <expat.h>
#include <stdio.h>

enum {
    MAX_DEPTH = 1024,
    MAX_TAG_SIZE = 16 << 20, // Expat keeps a tag until it ends, and scans it again with each piece.
    MAX_WORDS = 17,          // The name and eight attributes of an element that bypasses expat.
    BLOCK_SIZE = 1 << 20,
    PIECE_SIZE = 16 << 10, // Expat is fed this much, and what follows may bypass it.
    LOOKAHEAD = 8,         // Enough to recognise "&quot;", or a character of UTF-8.
    BARE_AMPERSAND = 0x7f, // Stands for an unescaped "&" while expat has the text.
};

typedef enum encoding { UTF_8, UTF_16, LATIN_1 } encoding;

typedef struct block {
    char *bytes;
    size_t size, held_count; // The `held_count` bytes after `size` wait for the next block.
    bool is_last, has_bare_ampersand;
} block;

typedef struct stream {
    const xml_input *input;
    block current, next;
    size_t block_size;
    uint64_t read_size;
    encoding encoding;
    bool cannot_read;

    XML_Parser parser;
    enum XML_Status status;
    uint64_t fed_size;
    // The bytes fed since expat last called back. XML_GetCurrentByteIndex() cannot give this
    // between calls, since newer versions of expat put off parsing a long tag.
    uint64_t silent_size;
    // The values of `fed_size` at which the latest text and the latest element ended.
    uint64_t text_end, element_end;
    uint64_t bypassed_line_count;
    bool has_bare_ampersand;

    const xml_rule *rules, *last_match;
    const xml_rule *open[MAX_DEPTH]; // NULL for an element that has no rule.
    uint32_t depth;
    void *context;
    LIST_OF(char) text;
    bool is_closed;  // The root element has ended.
    bool has_failed; // The reader has the error.
} stream;

const char *xml_local_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (*c == ':')
            return c + 1;
    return name;
}

const char *xml_attribute(const xml_tag *tag, const char *name)
{
    assert(tag->attributes);
    const char *prefixed = "";
    for (const char *const *pair = tag->attributes; *pair; pair += 2) {
        if (strcmp(pair[0], name) == 0)
            return pair[1];
        if (strcmp(xml_local_name(pair[0]), name) == 0)
            prefixed = pair[1];
    }
    return prefixed;
}

double xml_next_number(const char **text)
{
    enum { MAX_LENGTH = 63, PADDING = 17 };
    const char *start = *text;
    while (*start && (unsigned char)*start <= ' ')
        start++;
    // The number parser reads ahead, which expat's strings leave no room for.
    char padded[MAX_LENGTH + PADDING] = "";
    size_t length = 0;
    for (; (unsigned char)start[length] > ' '; length++)
        if (length < MAX_LENGTH)
            padded[length] = start[length];
    *text = start + length;
    double value;
    const char *end = number_parse(padded, &value);
    return end && !*end ? value : NAN;
}

// Reading and mending

static bool starts_reference(const char *text)
{
    static const char *const starts[] = {"&#", "&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(text, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

// Without a branch, so that a loop of these is vectorised.
static inline bool needs_look(char c)
{
    return (((signed char)c < ' ') & (c != '\n') & (c != '\r') & (c != '\t')) | (c == '&');
}

// Replaces the bytes for which expat would refuse the whole document. Sets the block's size to
// `size`, or just past it when a character ends there.
static void mend_block(block *block, size_t size, encoding encoding)
{
    enum { STRIDE = 64 };
    char *text = block->bytes;
    size_t i = 0;
    while (i < size) {
        uint8_t is_suspect = size - i < STRIDE;
        if (!is_suspect)
            for (size_t k = 0; k < STRIDE; k++)
                is_suspect |= (uint8_t)needs_look(text[i + k]);
        const size_t end = MIN(i + STRIDE, size);
        for (i = is_suspect ? i : end; i < end; i++) {
            if ((signed char)text[i] < 0) {
                const size_t length = encoding == LATIN_1 ? 1 : text_printable_length(text + i);
                if (length)
                    i += length - 1;
                else
                    text[i] = '?';
            } else if (text[i] != '&') {
                text[i] = (char)(needs_look(text[i]) ? ' ' : text[i]);
            } else if (!starts_reference(text + i)) {
                text[i] = BARE_AMPERSAND;
                block->has_bare_ampersand = true;
            }
        }
    }
    block->size = i;
}

// Declarations are often wrong, so the first byte outside ASCII decides. Any old code page is read
// as Latin-1, which at least keeps different names different.
static encoding detect_encoding(const char *text, size_t size)
{
    if (memchr(text, 0, MIN(size, 4)))
        return UTF_16;
    for (const char *at = text; at < text + size; at++)
        if ((signed char)*at < 0)
            return (at[0] & 0xc0) == 0xc0 && (at[1] & 0xc0) == 0x80 ? UTF_8 : LATIN_1;
    return UTF_8;
}

static void read_block(stream *stream)
{
    const block *current = &stream->current;
    block *next = &stream->next;
    memcpy(next->bytes, current->bytes + current->size, current->held_count);
    const xml_input *input = stream->input;
    char *room = next->bytes + current->held_count;
    const size_t left = (size_t)MIN(stream->block_size, input->size - stream->read_size);
    const int64_t count = input->read ? input->read(input->context, room, stream->block_size)
                          : source_read(&input->reader->source, stream->read_size, room, left)
                              ? (int64_t)left
                              : -1;
    stream->cannot_read = count < 0;
    if (count < 0)
        return;
    const size_t size = current->held_count + (size_t)count;
    next->bytes[size] = 0;
    next->size = size;
    next->is_last = (size_t)count < stream->block_size;
    if (stream->read_size == 0)
        stream->encoding = detect_encoding(next->bytes, next->is_last ? size : size - 1);
    stream->read_size += (uint64_t)count;
    if (stream->encoding != UTF_16)
        mend_block(next, next->is_last ? size : size - LOOKAHEAD, stream->encoding);
    next->held_count = size - next->size;
}

// Expat's callbacks

static void stop(stream *stream)
{
    stream->has_failed = true;
    XML_StopParser(stream->parser, XML_FALSE);
}

static bool fail(const stream *stream, tumble_status status, const char *what)
{
    const char *name = stream->input->name;
    const uint64_t line = XML_GetCurrentLineNumber(stream->parser) + stream->bypassed_line_count;
    return reader_fail(stream->input->reader, status, "%.300s%sline %llu: %s", name ? name : "",
                       name ? ", " : "", (unsigned long long)line, what);
}

static void restore_ampersands(char *text)
{
    while ((text = strchr(text, BARE_AMPERSAND)))
        *text = '&';
}

static const xml_rule *find_rule(stream *stream, const char *name)
{
    if (stream->depth && !stream->open[stream->depth - 1])
        return NULL;
    const int parent = stream->depth ? stream->open[stream->depth - 1]->kind : 0;
    name = xml_local_name(name);
    if (stream->last_match->parent == parent && strcmp(stream->last_match->name, name) == 0)
        return stream->last_match;
    for (const xml_rule *rule = stream->rules; rule->name; rule++)
        if (rule->parent == parent && (*rule->name == *XML_ANY_NAME ||
                                       (*rule->name == *name && strcmp(rule->name, name) == 0)))
            return stream->last_match = rule;
    return NULL;
}

// Keeps the text only if a handler will want it.
static void keep_text(stream *stream, const char *text, size_t length)
{
    const xml_rule *rule = stream->depth ? stream->open[stream->depth - 1] : NULL;
    if (rule && rule->end && !stream->has_failed && !LIST_APPEND(stream->text, text, length)) {
        reader_out_of_memory(stream->input->reader);
        stop(stream);
    }
}

static uint64_t event_end(const stream *stream)
{
    return (uint64_t)(XML_GetCurrentByteIndex(stream->parser) +
                      XML_GetCurrentByteCount(stream->parser));
}

static void on_text(void *context, const char *text, int length)
{
    stream *stream = context;
    stream->silent_size = 0;
    stream->text_end = event_end(stream);
    keep_text(stream, text, (size_t)length);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    stream *stream = context;
    if (stream->depth == MAX_DEPTH) {
        fail(stream, TUMBLE_ERROR_LIMIT, "elements are nested past the limit of 1024");
        stop(stream);
        return;
    }
    const xml_rule *rule = find_rule(stream, name);
    stream->open[stream->depth++] = rule;
    stream->text.count = stream->silent_size = 0;
    // The blanks between a mesh's millions of tags are not worth a call each.
    XML_SetCharacterDataHandler(stream->parser, rule && rule->end ? on_text : NULL);
    if (!rule || !rule->start)
        return;
    for (size_t i = 0; stream->has_bare_ampersand && attributes[i]; i += 2)
        restore_ampersands((char *)attributes[i + 1]);
    if (!rule->start(stream->context,
                     &(xml_tag){xml_local_name(name), attributes, .variant = rule->variant}))
        stop(stream);
}

static bool hand_over_text(stream *stream, const xml_rule *rule)
{
    if (!LIST_RESERVE(stream->text, XML_TEXT_PADDING))
        return reader_out_of_memory(stream->input->reader);
    char *text = stream->text.items, *end = text + stream->text.count;
    memset(end, 0, XML_TEXT_PADDING);
    text += strspn(text, " \t\r\n");
    if (stream->has_bare_ampersand)
        restore_ampersands(text);
    stream->text.count = 0;
    return rule->end(stream->context,
                     &(xml_tag){NULL, NULL, text, (size_t)(end - text), rule->variant});
}

static void end_element(stream *stream)
{
    // Expat still ends an empty element after it is stopped at the element's start.
    if (stream->has_failed)
        return;
    const xml_rule *rule = stream->open[--stream->depth];
    stream->is_closed = stream->depth == 0;
    stream->silent_size = 0;
    if (rule && rule->end && !hand_over_text(stream, rule))
        stop(stream);
}

static void on_end(void *context, const char *name)
{
    (void)name;
    stream *stream = context;
    stream->element_end = event_end(stream);
    end_element(stream);
}

// Entities would let a small file expand without bound.
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_definitions)
{
    (void)name, (void)system, (void)public;
    if (has_definitions) {
        fail(context, TUMBLE_ERROR_FORMAT, "it has a DTD, which the format does not allow");
        stop(context);
    }
}

// Parsing

// When all that expat was last fed ended in text, the text goes on up to the next markup. Returns
// the count of bytes that were taken as such.
static size_t bypass_text(stream *stream, const char *text, size_t size)
{
    if (stream->encoding != UTF_8 || !stream->depth || stream->text_end != stream->fed_size)
        return 0;
    for (const char *markup = "<&]"; *markup; markup++) {
        const char *found = memchr(text, *markup, size);
        size = found ? (size_t)(found - text) : size;
    }
    for (const char *at = text; (at = memchr(at, '\n', size - (size_t)(at - text))); at++)
        stream->bypassed_line_count++;
    keep_text(stream, text, size);
    return size;
}

// Passes over a name in ASCII.
static char *skip_name(char *at)
{
    if ((unsigned char)((*at | 0x20) - 'a') < 26)
        while ((unsigned char)((*at | 0x20) - 'a') < 26 || (*at >= '0' && *at <= ':') || *at == '_')
            at++;
    return at;
}

// Splits `<name a="1" b="2"/>` into words in place, when no value needs decoding. Returns the end
// of the tag; or, with nothing changed, NULL for any other markup and for a tag that passes
// `limit`.
static char *split_plain_element(char *at, const char *limit, const char *words[MAX_WORDS + 1])
{
    char *ends[MAX_WORDS];
    size_t count = 0;
    words[count] = ++at;
    ends[count++] = at = skip_name(at);
    if (at == words[0])
        return NULL;
    while (*at == ' ' && at[1] != '/') {
        char *name = at + 1;
        at = skip_name(name);
        if (at == name || at[0] != '=' || at[1] != '"' || count + 2 > MAX_WORDS)
            return NULL;
        for (size_t i = 1; i < count; i += 2) // Expat is left to refuse a name that comes twice.
            if (*words[i] == *name && ends[i][-1] == at[-1])
                return NULL;
        words[count] = name;
        ends[count++] = at;
        words[count] = at += 2;
        while ((unsigned char)(*at - '\'') < '<' - '\'' || (*at > '<' && *at < BARE_AMPERSAND))
            at++;
        if (*at != '"')
            return NULL;
        ends[count++] = at++;
    }
    at += *at == ' ';
    if (at[0] != '/' || at[1] != '>' || at + 2 > limit)
        return NULL;
    for (size_t i = 0; i < count; i++)
        *ends[i] = 0;
    words[count] = NULL;
    return at + 2;
}

// When all that expat was last fed ended an element, the plain empty elements that follow go to the
// handlers directly. Returns the count of their bytes. A zero comes at or soon after `text + size`.
static size_t bypass_elements(stream *stream, char *text, size_t size)
{
    if (stream->encoding == UTF_16 || !stream->depth || stream->element_end != stream->fed_size)
        return 0;
    char *done = text;
    while (!stream->has_failed) {
        uint32_t line_count = 0;
        char *at = done;
        for (; *at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'; at++)
            line_count += *at == '\n';
        const char *words[MAX_WORDS + 1];
        if (*at != '<' || !(at = split_plain_element(at, text + size, words)))
            break;
        stream->bypassed_line_count += line_count;
        on_start(stream, words[0], words + 1);
        end_element(stream);
        done = at;
    }
    return (size_t)(done - text);
}

// A piece ends with a tag if one ends near, so that the elements after it may bypass expat.
static size_t choose_piece(const stream *stream, const char *text, size_t size)
{
    enum { REACH = 256 };
    const size_t least = (size_t)MIN(size, MAX(PIECE_SIZE, stream->silent_size));
    const char *end = memchr(text + least, '>', MIN(REACH, size - least));
    return end ? (size_t)(end + 1 - text) : least;
}

static void parse_block(stream *stream)
{
    const block *block = &stream->current;
    stream->has_bare_ampersand |= block->has_bare_ampersand;
    // Nothing may come before the XML declaration, but blank lines sometimes do.
    size_t at =
        stream->fed_size || stream->encoding == UTF_16 ? 0 : strspn(block->bytes, " \t\r\n");
    at = MIN(at, block->size);
    while (!stream->is_closed && !stream->has_failed && stream->status == XML_STATUS_OK) {
        at += bypass_text(stream, block->bytes + at, block->size - at);
        at += bypass_elements(stream, block->bytes + at, block->size - at);
        if (stream->has_failed || (at == block->size && !block->is_last))
            return;
        // A long silence may be text that nothing listens to. If it is a tag, larger pieces keep
        // expat's rescanning linear.
        if (stream->silent_size > PIECE_SIZE)
            XML_SetCharacterDataHandler(stream->parser, on_text);
        const size_t size = choose_piece(stream, block->bytes + at, block->size - at);
        stream->fed_size += size;
        stream->silent_size += size;
        stream->status = XML_Parse(stream->parser, block->bytes + at, (int)size, size == 0);
        at += size;
    }
}

static void parse_or_read(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    if (job == 0)
        parse_block(context);
    else
        read_block(context);
}

static bool check_parser(const stream *stream)
{
    if (stream->has_failed || stream->is_closed)
        return !stream->has_failed;
    const enum XML_Error error = XML_GetErrorCode(stream->parser);
    if (error == XML_ERROR_NO_MEMORY)
        return reader_out_of_memory(stream->input->reader);
    if (stream->status != XML_STATUS_OK) {
        const bool is_short = error == XML_ERROR_NO_ELEMENTS || error == XML_ERROR_UNCLOSED_TOKEN;
        char what[128];
        snprintf(what, sizeof what, "the XML is %s (%s)", is_short ? "cut short" : "damaged",
                 XML_ErrorString(error));
        return fail(stream, TUMBLE_ERROR_FORMAT, what);
    }
    return stream->silent_size <= MAX_TAG_SIZE ||
           fail(stream, TUMBLE_ERROR_LIMIT, "a tag is past the limit of 16 MiB");
}

static bool report_progress(const stream *stream)
{
    const xml_input *input = stream->input;
    const double span = input->progress_end - input->progress_start;
    const double fraction = (double)stream->read_size / ((double)input->size + 1);
    return span == 0 || reader_progress(input->reader, input->progress_start + span * fraction);
}

static bool read_blocks(stream *stream)
{
    const xml_input *input = stream->input;
    read_block(stream);
    // This overrides the declaration. Expat still detects UTF-16.
    stream->parser = XML_ParserCreate(stream->encoding == LATIN_1 ? "ISO-8859-1" : "UTF-8");
    if (!stream->parser)
        return reader_out_of_memory(input->reader);
    XML_SetUserData(stream->parser, stream);
    XML_SetElementHandler(stream->parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(stream->parser, on_doctype);
    while (!stream->cannot_read) {
        const block spare = stream->current;
        stream->current = stream->next;
        stream->next = spare;
        if (stream->current.is_last) {
            parse_block(stream);
            return check_parser(stream);
        }
        if (input->reads_ahead) {
            pool_run(input->reader->pool, 2, parse_or_read, stream);
        } else {
            parse_block(stream);
            read_block(stream);
        }
        if (!check_parser(stream) || !report_progress(stream))
            return false;
    }
    if (!input->read)
        return source_fail(&input->reader->source, input->reader->error);
    return input->fail && input->fail(input->context);
}

bool xml_read(const xml_input *input, const xml_rule *rules, void *context)
{
    assert(rules[0].name);
    stream stream = {.input = input,
                     .block_size = LOOKAHEAD + (size_t)MIN(BLOCK_SIZE, input->size),
                     .status = XML_STATUS_OK,
                     .rules = rules,
                     .last_match = rules,
                     .context = context};
    SCOPED_FREE char *blocks = memory_allocate(stream.block_size + LOOKAHEAD + 1, 2);
    if (!blocks)
        return reader_out_of_memory(input->reader);
    stream.current.bytes = blocks;
    stream.next.bytes = blocks + stream.block_size + LOOKAHEAD + 1;
    const bool is_read = read_blocks(&stream);
    XML_ParserFree(stream.parser);
    LIST_FREE(stream.text);
    return is_read;
}
