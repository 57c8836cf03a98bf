// Writes JSON on one line, with exact numbers and text of any bytes.
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef struct json {
    FILE *stream;
    bool needs_comma;
} json;

// Each of these adds a member to the open object. With NULL for `key` it adds an item to the open
// array, or the outermost value.

// Opens an object with '{' or an array with '['. json_close() takes the bracket that matches.
void json_open(json *json, const char *key, char bracket);
void json_close(json *json, char bracket);

// Adds true, false or null.
void json_add_word(json *json, const char *key, const char *word);
// Adds a number with every digit. A number that is not finite is null.
void json_add_number(json *json, const char *key, double number);
// Adds an array of numbers.
void json_add_numbers(json *json, const char *key, const double *numbers, size_t count);
// A byte that is not UTF-8 becomes the four characters \xNN. NULL is null.
void json_add_text(json *json, const char *key, const char *text);
