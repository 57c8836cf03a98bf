// The grammar of OBJ, MTL and a PLY header: a line is a keyword, and then numbers or a name.
#pragma once

#include "load/source.h"
#include "load/text/number.h"

// Some text within a line.
typedef struct span {
    const char *start, *end;
} span;

static inline size_t span_length(span text)
{
    return (size_t)(text.end - text.start);
}

// The most bytes in a name, with the final zero. A longer name is cut short.
enum { NAME_SIZE = 4096 };

// Joins, in place, each line that ends in a backslash to the next. Empty lines follow the joined
// line, so that later lines keep their numbers. The text must end with a line end.
void statement_join_lines(char *text, const char *end);

// The first word of the line.
span statement_keyword(const char *line);

// Whether `text` is `word`, in any letter case.
bool span_is(span text, const char *word);

// Whether `text` is one of the `words`, which spaces separate, in any letter case.
bool span_is_one_of(span text, const char *words);

// The index of the first entry that has `text` among its words, or `otherwise`. Entries may be
// NULL.
uint32_t span_look_up(span text, const char *const *entries, uint32_t count, uint32_t otherwise);

// Without the blanks at either end.
span span_trim(span text);

// From `text` to the end of its line, without the blanks at either end.
span statement_rest(const char *text);

span span_without_quotes(span text);

// A # is often part of a name, as in "Material #2" or "old #a.png", so only a # after a blank can
// start a comment. In a name, no digit may follow the #. In a file's name, an extension must
// precede it.
span name_without_comment(span text);
span file_name_without_comment(span text);

// Copies the span as a C string, with spaces for any zero bytes. Returns `name`.
char *span_copy(char name[NAME_SIZE], span text);

static inline bool is_statement_end(char c)
{
    return is_line_end(c) || c == '#';
}

// A comma between digits is part of a number, so only a comma before a blank separates numbers.
static inline bool is_number_end(const char *text)
{
    return (unsigned char)*text <= ' ' || *text == '#' ||
           (*text == ',' && (unsigned char)text[1] <= ' ');
}

// Reads up to `capacity` numbers, and leaves `*text` at the first word that it did not read.
__attribute__((always_inline)) static inline uint32_t
statement_numbers(const char **text, double *numbers, uint32_t capacity)
{
    uint32_t count = 0;
    const char *next = *text;
    for (; count < capacity; count++) {
        if (*next == ' ')
            next++;
        if ((unsigned char)*next <= ' ') {
            next = skip_blanks(next);
            if (is_line_end(*next))
                break;
        }
        const char *end = number_parse(next, &numbers[count]);
        if (!end || !is_number_end(end))
            break;
        next = end;
        if (*next == ',')
            next++;
    }
    *text = skip_blanks(next);
    return count;
}
