#include "load/text/base64.h"

#include <string.h>

const char *base64_decode(const char *text, uint8_t *bytes, size_t *size)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    int8_t values[256];
    memset(values, -1, sizeof values);
    for (int8_t i = 0; i < 64; i++)
        values[(uint8_t)alphabet[i]] = i;
    values['-'] = values['+'];
    values['_'] = values['/'];
    uint32_t bits = 0, bit_count = 0;
    size_t count = 0;
    for (; values[(uint8_t)*text] >= 0 || *text == '\n' || *text == '\r'; text++) {
        if (values[(uint8_t)*text] < 0)
            continue;
        bits = bits << 6 | (uint8_t)values[(uint8_t)*text];
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            bytes[count++] = (uint8_t)(bits >> bit_count);
        }
    }
    *size = count;
    return text;
}
