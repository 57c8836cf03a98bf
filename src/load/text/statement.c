#include "load/text/statement.h"

#include "base/text.h"

static span trim_end(span text)
{
    while (text.end > text.start && is_blank(text.end[-1]))
        text.end--;
    return text;
}

// The backslash may instead end a Windows folder's name: in a comment, or in a path such as C:\a\.
static bool is_continued(const char *line, size_t length)
{
    if (length == 0 || line[length - 1] != '\\' || memchr(line, '#', length))
        return false;
    return !memchr(line, '\\', length - 1) || is_blank(line[length - 2]);
}

void statement_join_lines(char *text, const char *end)
{
    if (!memchr(text, '\\', (size_t)(end - text)))
        return;
    char *written = text;
    size_t owed_lines = 0;
    for (const char *line = text; line < end;) {
        const char *next = find_next_line(line);
        const size_t length = (size_t)(trim_end((span){line, find_line_end(line)}).end - line);
        const bool continues = is_continued(line, length);
        memmove(written, line, length);
        written += length;
        if (continues)
            written[-1] = ' ';
        owed_lines++;
        if (!continues || next == end) {
            // Blanks fill the room that is left, where they harm no name.
            const size_t spare = (size_t)(next - written) - owed_lines;
            memset(written, ' ', spare);
            memset(written + spare, '\n', owed_lines);
            written += spare + owed_lines;
            owed_lines = 0;
        }
        line = next;
    }
}

span statement_keyword(const char *line)
{
    // Joining files leaves their byte order marks at the start of a line.
    if (memcmp(line, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    line = skip_blanks(line);
    return (span){line, find_word_end(line)};
}

bool span_is(span text, const char *word)
{
    return span_length(text) == strlen(word) && text_starts_caseless(text.start, word);
}

bool span_is_one_of(span text, const char *words)
{
    while (*words) {
        const size_t length = strcspn(words, " ");
        size_t same = 0;
        while (length == span_length(text) && same < length &&
               ascii_lower(text.start[same]) == ascii_lower(words[same]))
            same++;
        if (same == length)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

uint32_t span_look_up(span text, const char *const *entries, uint32_t count, uint32_t otherwise)
{
    for (uint32_t i = 0; i < count; i++)
        if (entries[i] && span_is_one_of(text, entries[i]))
            return i;
    return otherwise;
}

span span_trim(span text)
{
    while (text.start < text.end && is_blank(*text.start))
        text.start++;
    return trim_end(text);
}

span statement_rest(const char *text)
{
    text = skip_blanks(text);
    return trim_end((span){text, find_line_end(text)});
}

span span_without_quotes(span text)
{
    const size_t length = span_length(text);
    const bool is_quoted = length >= 2 && (*text.start == '"' || *text.start == '\'') &&
                           memchr(text.start + 1, *text.start, length - 1) == text.end - 1;
    return is_quoted ? (span){text.start + 1, text.end - 1} : text;
}

static bool is_lone_hash(span text, const char *at)
{
    return *at == '#' && (at + 1 == text.end || is_blank(at[1]));
}

span name_without_comment(span text)
{
    for (const char *at = text.start; at < text.end; at++) {
        const bool starts_comment = at == text.start
                                        ? is_lone_hash(text, at)
                                        : *at == '#' && is_blank(at[-1]) && !is_digit(at[1]);
        if (starts_comment)
            return trim_end((span){text.start, at});
    }
    return text;
}

span file_name_without_comment(span text)
{
    bool has_extension = false;
    for (const char *at = text.start; at < text.end; at++) {
        if (*at == '.')
            has_extension |= is_letter(at[1]);
        else if (*at == '/' || *at == '\\')
            has_extension = false;
        const bool starts_comment = at == text.start
                                        ? is_lone_hash(text, at)
                                        : *at == '#' && is_blank(at[-1]) && has_extension;
        if (starts_comment)
            return trim_end((span){text.start, at});
    }
    return text;
}

char *span_copy(char name[NAME_SIZE], span text)
{
    size_t length = 0;
    for (; text.start + length < text.end && length < NAME_SIZE - 1; length++)
        name[length] = (char)(text.start[length] ? text.start[length] : ' ');
    name[trim_end((span){name, name + length}).end - name] = '\0';
    return name;
}
