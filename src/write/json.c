#include "write/json.h"

#include "base/text.h"
#include "write/decimal.h"
#include "write/output.h"

#include <math.h>
#include <string.h>

json json_begin(void)
{
    cJSON *root = cJSON_CreateObject();
    return (json){root, !root};
}

cJSON *json_add(json *json, cJSON *parent, const char *key, cJSON *value)
{
    if (key ? cJSON_AddItemToObject(parent, key, value) : cJSON_AddItemToArray(parent, value))
        return value;
    cJSON_Delete(value);
    json->is_incomplete = true;
    return NULL;
}

void json_add_number(json *json, cJSON *parent, const char *key, double number)
{
    // cJSON's own numbers may be off by one in the last bit.
    char text[DECIMAL_SIZE];
    json_add(json, parent, key,
             isfinite(number) ? cJSON_CreateRaw(decimal_format(text, number)) : cJSON_CreateNull());
}

void json_add_numbers(json *json, cJSON *parent, const char *key, const double *numbers,
                      size_t count)
{
    cJSON *array = json_add(json, parent, key, cJSON_CreateArray());
    for (size_t i = 0; i < count; i++)
        json_add_number(json, array, NULL, numbers[i]);
}

void json_add_text(json *json, cJSON *parent, const char *key, const char *text)
{
    char *valid = memory_allocate(strlen(text) + 1, TEXT_MAX_GROWTH), *end = valid;
    while (valid && *text) {
        // JSON has escapes of its own for the bytes below a space, and cJSON uses them.
        const size_t length = (uint8_t)*text < ' ' ? 1 : text_printable_length(text);
        if (length > 0)
            end = (char *)memcpy(end, text, length) + length;
        else
            end += snprintf(end, TEXT_MAX_GROWTH + 1, "\\x%02x", (uint8_t)*text);
        text += length > 0 ? length : 1;
    }
    if (valid)
        *end = '\0';
    json_add(json, parent, key, valid ? cJSON_CreateString(valid) : NULL);
    free(valid);
}

bool json_save(json *json, const char *path, tumble_error *error)
{
    char *text = json->is_incomplete ? NULL : cJSON_PrintUnformatted(json->root);
    cJSON_Delete(json->root);
    output output;
    const bool is_saved =
        output_begin(&output, error) &&
        output_save(&output, text && fprintf(output.stream, "%s\n", text) > 0, path, error);
    cJSON_free(text);
    return is_saved;
}
