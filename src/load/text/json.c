#include "load/text/json.h"

#include "base/text.h"
#include "load/text/number.h"
#include "os/memory.h"

#include <utf8proc.h>

// Whoever walks the nodes may recurse this deep.
enum { MAX_DEPTH = 256 };

// Each function that parses returns the end of what it read, or NULL with `stop` at the damage.
typedef struct parser {
    json_node *free_node;
    const char *end, *stop;
    const char *line_start;
    size_t line;
} parser;

static char *fail_at(parser *parser, const char *at)
{
    parser->stop = at;
    return NULL;
}

// Control characters count as blanks, since a GLB's JSON may be padded with zeros.
static inline char *skip_space(parser *parser, char *at)
{
    for (; (unsigned char)*at <= ' ' && at < parser->end; at++) {
        if (*at == '\n') {
            parser->line++;
            parser->line_start = at + 1;
        }
    }
    return at;
}

// The four hexadecimal digits after "\u", or -1.
static int32_t read_code_unit(const char *at)
{
    int32_t code = at[0] == '\\' && at[1] == 'u' ? 0 : -1;
    for (int i = 2; i < 6 && code >= 0; i++)
        code = hex_digit(at[i]) < 0 ? -1 : code * 16 + hex_digit(at[i]);
    return code;
}

// Writes one escape's character at `*out`, which is never past `at`. A lone surrogate is U+FFFD.
static char *unescape(char *at, char **out)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = at[1] ? strchr(letters, at[1]) : NULL;
    if (letter) {
        *(*out)++ = meanings[letter - letters];
        return at + 2;
    }
    int32_t code = read_code_unit(at);
    if (code < 0)
        return NULL;
    at += 6;
    const int32_t low = (code & 0xfc00) == 0xd800 ? read_code_unit(at) : -1;
    if (low >= 0 && (low & 0xfc00) == 0xdc00) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        at += 6;
    }
    *out += utf8proc_encode_char(utf8proc_codepoint_valid(code) ? code : 0xfffd,
                                 (utf8proc_uint8_t *)*out);
    return at;
}

// Finds the next quote, backslash or zero, eight bytes at a time.
static inline char *skip_plain(char *at)
{
    const uint64_t ones = 0x0101010101010101u;
    for (;; at += 8) {
        const uint64_t bytes = load_le64(at);
        const uint64_t quotes = bytes ^ ones * '"', slashes = bytes ^ ones * '\\';
        const uint64_t zeros =
            ((bytes - ones) & ~bytes) | ((quotes - ones) & ~quotes) | ((slashes - ones) & ~slashes);
        if (zeros & ones << 7)
            return at + __builtin_ctzll(zeros & ones << 7) / 8;
    }
}

// `start` is at the opening quote.
static inline char *parse_string(parser *parser, char *start, const char **string)
{
    *string = start + 1;
    char *at = skip_plain(start + 1), *out = at;
    while (*at == '\\') {
        char *plain = unescape(at, &out);
        if (!plain)
            return fail_at(parser, at);
        at = skip_plain(plain);
        memmove(out, plain, (size_t)(at - plain));
        out += at - plain;
    }
    if (*at != '"')
        return fail_at(parser, at);
    *out = '\0';
    return at + 1;
}

static inline char *parse_number(parser *parser, char *start, double *number)
{
    uint32_t whole;
    char *end = start + number_parse_digits(start, &whole);
    *number = whole;
    if (*end == ',' || *end == '}' || *end == ']')
        return end > start ? end : fail_at(parser, start);
    end += strspn(end, "0123456789+-.eE");
    // The comma that may follow must not be taken for a decimal comma.
    const char following = *end;
    *end = '\0';
    const bool is_read = end > start && number_parse(start, number) == end;
    *end = following;
    return is_read ? end : fail_at(parser, start);
}

static inline char *parse_scalar(parser *parser, char *at, json_node *node)
{
    static const char *const words[] = {"null", "false", "true"};
    node->type = *at == '"'   ? JSON_STRING
                 : *at == 'n' ? JSON_NULL
                 : *at == 'f' ? JSON_FALSE
                 : *at == 't' ? JSON_TRUE
                              : JSON_NUMBER;
    if (node->type == JSON_STRING)
        return parse_string(parser, at, &node->string);
    if (node->type == JSON_NUMBER)
        return parse_number(parser, at, &node->number);
    const size_t length = strlen(words[node->type]);
    return strncmp(at, words[node->type], length) == 0 ? at + length : fail_at(parser, at);
}

static inline char *parse_name(parser *parser, char *at, const char **name)
{
    at = *at == '"' ? parse_string(parser, at, name) : fail_at(parser, at);
    at = at ? skip_space(parser, at) : NULL;
    return !at ? NULL : *at == ':' ? skip_space(parser, at + 1) : fail_at(parser, at);
}

static inline bool is_opening(char character)
{
    return character == '{' || character == '[';
}

static char *parse_container(parser *parser, char *at, json_node *node, int depth)
{
    if (depth == MAX_DEPTH)
        return fail_at(parser, at);
    const bool is_object = *at == '{';
    const char closing = is_object ? '}' : ']';
    node->type = is_object ? JSON_OBJECT : JSON_ARRAY;
    node->count = 0;
    at = skip_space(parser, at + 1);
    if (*at == closing)
        return at + 1;
    for (;;) {
        json_node *child = parser->free_node++;
        *child = (json_node){0};
        node->count++;
        at = is_object ? parse_name(parser, at, &child->name) : at;
        if (at)
            at = is_opening(*at) ? parse_container(parser, at, child, depth + 1)
                                 : parse_scalar(parser, at, child);
        if (!at)
            return NULL;
        at = skip_space(parser, at);
        if (*at != ',')
            return *at == closing ? at + 1 : fail_at(parser, at);
        child->next = (uint32_t)(parser->free_node - child);
        at = skip_space(parser, at + 1);
    }
}

// Every node but the root follows a comma or an opening bracket. The inner loop counts in bytes, so
// that the compiler does many at once.
static size_t count_most_nodes(const char *text, size_t size)
{
    enum { BLOCK = 240 };
    size_t count = 1;
    for (size_t first = 0; first < size; first += BLOCK) {
        uint8_t found = 0;
        for (size_t i = first, end = MIN(first + BLOCK, size); i < end; i++)
            found += (uint8_t)((text[i] == ',') | (text[i] == '{') | (text[i] == '['));
        count += found;
    }
    return count;
}

static json_node *allocate_nodes(size_t count)
{
    return count <= UINT32_MAX ? memory_allocate(count, sizeof(json_node)) : NULL;
}

// Frees the nodes after a failure.
static json_node *parse_text(json_node *root, char *text, size_t size, json_fault *fault)
{
    *root = (json_node){0};
    parser parser = {root + 1, text + size, .line_start = text, .line = 1};
    char *at = skip_space(&parser, text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0));
    if (is_opening(*at) ? parse_container(&parser, at, root, 0) : parse_scalar(&parser, at, root))
        return root;
    free(root);
    *fault = (json_fault){parser.stop, parser.line, (size_t)(parser.stop - parser.line_start) + 1};
    return NULL;
}

json_node *json_read(char *text, size_t size, json_fault *fault)
{
    *fault = (json_fault){0};
    json_node *root = allocate_nodes(count_most_nodes(text, size));
    return root ? parse_text(root, text, size, fault) : NULL;
}

json_node *json_read_copy(const char *text, size_t size, json_fault *fault)
{
    *fault = (json_fault){0};
    const size_t count = count_most_nodes(text, size);
    json_node *root = allocate_nodes(count + (size + JSON_PADDING) / sizeof *root + 1);
    if (!root)
        return NULL;
    char *copy = memcpy(root + count, text, size);
    memset(copy + size, 0, JSON_PADDING);
    return parse_text(root, copy, size, fault);
}

const json_node *json_member(const json_node *object, const char *name)
{
    JSON_FOR_EACH (member, json_is(object, JSON_OBJECT) ? object : NULL)
        if (member->name[0] == name[0] && strcmp(member->name, name) == 0)
            return member;
    return NULL;
}

const json_node *json_element(const json_node *container, size_t index)
{
    const json_node *element = json_first(container);
    for (; element && index > 0; index--)
        element = json_next(element);
    return element;
}
