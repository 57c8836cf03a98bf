#include "load/cloud/lzf.h"

#include <string.h>

// A control byte's top three bits are 0 before a run of plain bytes. Otherwise they are the length
// of a copy from earlier output, less 2, and 7 means that the next byte adds to it.
bool lzf_expand(uint8_t *output, size_t output_size, const uint8_t *input, size_t input_size)
{
    size_t written = 0;
    for (size_t read = 0; read < input_size;) {
        const size_t kind = input[read] >> 5, low = input[read++] & 31;
        const size_t following = kind == 0 ? low + 1 : kind == 7 ? 2 : 1;
        if (following > input_size - read)
            return false;
        const size_t length = kind == 0 ? following : kind + 2 + (kind == 7 ? input[read] : 0);
        const size_t distance = kind == 0 ? 0 : (low << 8 | input[read + following - 1]) + 1;
        if (length > output_size - written || distance > written)
            return false;
        if (kind == 0)
            memcpy(output + written, input + read, length);
        // A copy may overlap what it makes, and so repeat it.
        for (size_t i = written; kind != 0 && i < written + length; i++)
            output[i] = output[i - distance];
        read += following;
        written += length;
    }
    return written == output_size;
}
