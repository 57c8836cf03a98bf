// What cJSON lacks: exact numbers, text of any bytes, and knowing that nothing was left out.
#pragma once

#include <tumble/common.h>

#include <cJSON.h>

// A document being built. Once memory runs out the functions do nothing, and json_save() fails.
typedef struct json {
    cJSON *root; // Always an object.
    bool is_incomplete;
} json;

json json_begin(void);

// Adds `value`, which may be NULL, to an object; or to an array when `key` is NULL. Gives `value`.
cJSON *json_add(json *json, cJSON *parent, const char *key, cJSON *value);

// Adds a number with every digit. A number that is not finite is null.
void json_add_number(json *json, cJSON *parent, const char *key, double number);
// Adds an array of numbers.
void json_add_numbers(json *json, cJSON *parent, const char *key, const double *numbers,
                      size_t count);
// A byte that is not UTF-8 becomes the four characters \xNN.
void json_add_text(json *json, cJSON *parent, const char *key, const char *text);

// Saves one line as output_save() does, and releases the document.
bool json_save(json *json, const char *path, tumble_error *error);
