// Radiance pictures (.hdr). Their pixels are already a panorama's, so they are only unpacked.
#include "base/error.h"
#include "load/image/decode.h"
#include "model/panorama.h"
#include "os/memory.h"

#include <stdlib.h>

// Only rows of these widths may be run-length encoded.
enum { LEAST_PACKED_WIDTH = 8, LONGEST_LITERAL = 128, LINE_SIZE = 64 };

// Copies the start of the next line without its end, and moves past the line. Returns false when
// the file has no more whole lines.
static bool read_line(byte_span *rest, char line[LINE_SIZE])
{
    const uint8_t *end = rest->size ? memchr(rest->bytes, '\n', rest->size) : NULL;
    if (!end)
        return false;
    const size_t length = (size_t)(end - rest->bytes);
    const size_t kept = MIN(length - (length > 0 && end[-1] == '\r'), LINE_SIZE - 1);
    memcpy(line, rest->bytes, kept);
    line[kept] = '\0';
    *rest = (byte_span){end + 1, rest->size - length - 1};
    return true;
}

// Reads a side's label and its length, and moves past them. Returns 0 when they are not there.
static long read_side(char **text, const char *label)
{
    *text += strspn(*text, " ");
    return strncmp(*text, label, strlen(label)) == 0 ? strtol(*text + strlen(label), text, 10) : 0;
}

// The header is a signature, some variables, an empty line, and the size.
static bool read_header(byte_span *rest, long *width, long *height)
{
    char line[LINE_SIZE];
    if (!bytes_match(*rest, 0, "#?"))
        return false;
    do {
        if (!read_line(rest, line) ||
            (strncmp(line, "FORMAT=", 7) == 0 && !strstr(line, "32-bit_rle_rgbe")))
            return false;
    } while (line[0]);
    if (!read_line(rest, line))
        return false;
    char *text = line;
    *height = read_side(&text, "-Y");
    *width = read_side(&text, "+X");
    return *width > 0 && *height > 0;
}

// Unpacks runs until `size` bytes are filled. A count above LONGEST_LITERAL repeats one byte.
static bool unpack_runs(byte_span *rest, uint8_t *to, size_t size)
{
    for (size_t filled = 0; filled < size;) {
        const size_t code = bytes_at(*rest, 0);
        const bool repeats = code > LONGEST_LITERAL;
        const size_t count = repeats ? code - LONGEST_LITERAL : code,
                     used = repeats ? 2 : 1 + count;
        if (count == 0 || count > size - filled || used > rest->size)
            return false;
        if (repeats)
            memset(to + filled, rest->bytes[1], count);
        else
            memcpy(to + filled, rest->bytes + 1, count);
        filled += count;
        *rest = (byte_span){rest->bytes + used, rest->size - used};
    }
    return true;
}

// A pixel's channels are `channel_step` bytes apart, and the next pixel's are `pixel_step` further.
static inline void join_channels(uint32_t *restrict row, size_t width, const uint8_t *bytes,
                                 size_t pixel_step, size_t channel_step)
{
    for (size_t x = 0; x < width; x++, bytes += pixel_step) {
        const uint8_t stored = bytes[3 * channel_step];
        const uint8_t exponent = CLAMP(stored, RGBE_LEAST_EXPONENT, RGBE_GREATEST_EXPONENT);
        row[x] = (uint32_t)exponent << 24 | (uint32_t)bytes[0] << 16 |
                 (uint32_t)bytes[channel_step] << 8 | bytes[2 * channel_step];
    }
}

// A packed row starts with 2, 2 and its width, which no plain pixel does. Then come all its reds,
// all its greens, and so on, which go through `planes`.
static bool read_row(byte_span *rest, uint32_t *row, size_t width, uint8_t *planes)
{
    if (width >= LEAST_PACKED_WIDTH && rest->size >= 4 && bytes_match(*rest, 0, "\2\2") &&
        rest->bytes[2] < 128) {
        const bool has_width = load_unsigned(rest->bytes + 2, 2, ORDER_BIG_ENDIAN) == width;
        *rest = (byte_span){rest->bytes + 4, rest->size - 4};
        if (!has_width || !unpack_runs(rest, planes, 4 * width))
            return false;
        join_channels(row, width, planes, 1, width);
        return true;
    }
    if (rest->size < 4 * width)
        return false;
    join_channels(row, width, rest->bytes, 4, 1);
    *rest = (byte_span){rest->bytes + 4 * width, rest->size - 4 * width};
    return true;
}

bool radiance_decode(image *panorama, byte_span bytes, tumble_error *error)
{
    long width, height;
    if (!read_header(&bytes, &width, &height))
        return error_set(error, TUMBLE_ERROR_FORMAT,
                         "is not a Radiance picture (.hdr) in RGBE with its top row first");
    if (width > IMAGE_MAX_SIZE || height > IMAGE_MAX_SIZE)
        return error_set(error, TUMBLE_ERROR_FORMAT, "is over %d pixels a side", IMAGE_MAX_SIZE);
    // A run-length encoded pixel takes at least a sixteenth of a byte.
    bool is_whole = (size_t)width * (size_t)height / 16 <= bytes.size;
    if (is_whole && !image_allocate(panorama, (uint32_t)width, (uint32_t)height, error))
        return false;
    uint8_t planes[4 * IMAGE_MAX_SIZE] = {0};
    for (size_t y = 0; is_whole && y < panorama->height; y++)
        is_whole =
            read_row(&bytes, panorama->pixels + y * panorama->width, panorama->width, planes);
    return is_whole || error_set(error, TUMBLE_ERROR_FORMAT, "is cut short or damaged");
}
