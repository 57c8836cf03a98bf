#include "options/shell.h"

#include "base/text.h"

#include <string.h>

static const char PLAIN[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_";

// Counts the bytes from here on that can stand between single quotes.
static size_t quotable_length(const char *text)
{
    size_t length = 0;
    while (text[length] != '\'' && text_printable_length(text + length))
        length += text_printable_length(text + length);
    return length;
}

void shell_write_word(FILE *stream, const char *text)
{
    if (!text[strspn(text, PLAIN)]) {
        fputs(*text ? text : "''", stream);
        return;
    }
    while (*text) {
        const size_t length = quotable_length(text);
        if (length > 0)
            fprintf(stream, "'%.*s'", (int)length, text);
        else if (*text == '\'')
            fputs("\\'", stream);
        else if (*text == '\n') // The form below, which more shells know, would drop it.
            fputs("$'\\n'", stream);
        else
            fprintf(stream, "\"$(printf '\\%03o')\"", (unsigned char)*text);
        text += length > 0 ? length : 1;
    }
}
