#include "write/json.h"

#include "base/text.h"
#include "write/decimal.h"

#include <math.h>
#include <string.h>

void json_add_word(json *json, const char *key, const char *word)
{
    fputs(json->needs_comma ? "," : "", json->stream);
    if (key)
        fprintf(json->stream, "\"%s\":", key);
    fputs(word, json->stream);
    json->needs_comma = true;
}

void json_open(json *json, const char *key, char bracket)
{
    json_add_word(json, key, (char[]){bracket, '\0'});
    json->needs_comma = false;
}

void json_close(json *json, char bracket)
{
    fputc(bracket, json->stream);
    json->needs_comma = true;
}

void json_add_number(json *json, const char *key, double number)
{
    char text[DECIMAL_SIZE];
    json_add_word(json, key, isfinite(number) ? decimal_format(text, number) : "null");
}

void json_add_numbers(json *json, const char *key, const double *numbers, size_t count)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        json_add_number(json, NULL, numbers[i]);
    json_close(json, ']');
}

void json_add_text(json *json, const char *key, const char *text)
{
    static const char SPECIAL[] = "\"\\\b\f\n\r\t", ESCAPES[] = "\"\\bfnrt";
    json_add_word(json, key, text ? "\"" : "null");
    while (text && *text) {
        const size_t length = text_printable_length(text);
        const unsigned char byte = (unsigned char)*text;
        if (strchr(SPECIAL, byte))
            fprintf(json->stream, "\\%c", ESCAPES[strchr(SPECIAL, byte) - SPECIAL]);
        else if (length > 0)
            fwrite(text, 1, length, json->stream);
        else
            fprintf(json->stream, byte < ' ' ? "\\u%04x" : "\\\\x%02x", byte);
        text += length > 0 ? length : 1;
    }
    fputs(text ? "\"" : "", json->stream);
}
