// The filtered rows are inflated into the end of the image's own memory, and turned into pixels
// from its start, which never catch up with them. The filters are in section 9 of the PNG standard.
#include "load/image/png_fast.h"

#include "load/image/png_chunks.h"
#include "os/memory.h"

#include <libdeflate.h>

typedef enum filter { NO_FILTER, SUB, UP, AVERAGE, PAETH, FILTER_COUNT } filter;

// A pixel's four channels with room to spare, in the low half of a vector register.
typedef int16_t channels __attribute__((vector_size(16)));
typedef uint8_t vector_bytes __attribute__((vector_size(16)));
typedef uint32_t vector_words __attribute__((vector_size(16)));

static inline channels widen(uint32_t pixel)
{
    const vector_bytes bytes = (vector_bytes)(vector_words){pixel}, zeros = {0};
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    return (channels)__builtin_shufflevector(bytes, zeros, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21,
                                             6, 22, 7, 23);
#else
    return (channels)__builtin_shufflevector(zeros, bytes, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21,
                                             6, 22, 7, 23);
#endif
}

static inline uint32_t narrow(channels wide)
{
    typedef uint8_t eight_bytes __attribute__((vector_size(8)));
    const eight_bytes bytes = __builtin_convertvector(wide, eight_bytes);
    uint32_t pixel;
    memcpy(&pixel, &bytes, sizeof pixel);
    return pixel;
}

static inline channels choose(channels condition, channels yes, channels no)
{
    return (condition & yes) | (~condition & no);
}

// Whichever neighbour is nearest to left + above - corner; ties go to the earlier. The corner wins
// only when it lies in the middle third between the others, and otherwise the one that is further
// from it does. Put so, less of the work waits for `left`.
static inline channels predict_paeth(channels left, channels above, channels corner)
{
    const channels is_rising = left < above, mark = 3 * corner - above - left;
    const channels low = choose(is_rising, left, above), high = choose(is_rising, above, left);
    return choose(mark > low, choose(high > mark, corner, low), high);
}

// Filters treat each channel alone, so the differences can be put in a pixel's order first.
static inline uint32_t load_differences(const uint8_t *bytes, uint32_t channel_count)
{
    if (channel_count == 1)
        return bytes[0] * 0x010101u;
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    word = __builtin_bswap32(word);
#endif
    return word >> 8 | word << 24;
}

__attribute__((always_inline)) static inline void unfilter(filter filter, uint32_t *row,
                                                           const uint32_t *row_above,
                                                           const uint8_t *bytes, size_t width,
                                                           uint32_t channel_count)
{
    const uint32_t opaque = channel_count == 4 ? 0 : 0xff000000u;
    channels left = {0}, corner = {0};
    for (size_t x = 0; x < width; x++, bytes += channel_count) {
        const channels above = widen(row_above[x]);
        const channels predicted = filter == SUB       ? left
                                   : filter == UP      ? above
                                   : filter == AVERAGE ? (left + above) >> 1
                                   : filter == PAETH   ? predict_paeth(left, above, corner)
                                                       : (channels){0};
        // Added as bytes, the sums wrap by themselves.
        left = (channels)((vector_bytes)predicted +
                          (vector_bytes)widen(load_differences(bytes, channel_count)));
        corner = above;
        row[x] = narrow(left) | opaque;
    }
}

// Each case gets a loop of its own.
static void unfilter_row(uint32_t *row, const uint32_t *above, const uint8_t *line, size_t width,
                         uint32_t channel_count)
{
    switch (line[0]) {
    case SUB:
        unfilter(SUB, row, above, line + 1, width, channel_count);
        break;
    case UP:
        unfilter(UP, row, above, line + 1, width, channel_count);
        break;
    case AVERAGE:
        unfilter(AVERAGE, row, above, line + 1, width, channel_count);
        break;
    case PAETH:
        unfilter(PAETH, row, above, line + 1, width, channel_count);
        break;
    default:
        unfilter(NO_FILTER, row, above, line + 1, width, channel_count);
    }
}

static bool unfilter_rows(image *image, const uint8_t *lines, uint32_t channel_count)
{
    const size_t width = image->width;
    uint32_t *zeros = memory_zeroed(width, sizeof *zeros);
    size_t y = 0;
    for (; zeros && y < image->height && lines[0] < FILTER_COUNT; y++) {
        uint32_t *row = &image->pixels[y * width];
        unfilter_row(row, y ? row - width : zeros, lines, width, channel_count);
        lines += 1 + width * channel_count;
    }
    free(zeros);
    return y == image->height;
}

// The IDAT chunks together hold one zlib stream. Its checksum is skipped, as it is under libpng.
static bool inflate_lines(byte_span file, uint8_t *lines, size_t size)
{
    enum { ZLIB_HEADER_SIZE = 2 };
    uint8_t *stream = memory_allocate(file.size, 1);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t length = 0;
    png_chunk chunk;
    for (size_t at = PNG_AT_FIRST_CHUNK; stream && png_next_chunk(file, &at, &chunk);) {
        if (png_chunk_is(&chunk, "IDAT")) {
            memcpy(stream + length, chunk.data.bytes, chunk.data.size);
            length += chunk.data.size;
        }
    }
    const bool is_inflated = inflater && length > ZLIB_HEADER_SIZE &&
                             libdeflate_deflate_decompress(inflater, stream + ZLIB_HEADER_SIZE,
                                                           length - ZLIB_HEADER_SIZE, lines, size,
                                                           NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    free(stream);
    return is_inflated;
}

static bool is_usual_kind(const image_header *header, byte_span file)
{
    const uint32_t color_type = bytes_at(file, PNG_AT_COLOR_TYPE);
    // Without an alpha channel, transparency is a colour key.
    const bool is_plain = header->may_have_alpha ? color_type == (PNG_HAS_COLOR | PNG_HAS_ALPHA)
                                                 : color_type == PNG_HAS_COLOR || color_type == 0;
    return is_plain && bytes_at(file, PNG_AT_BIT_DEPTH) == 8 &&
           bytes_big_endian(file, PNG_AT_METHODS, 3) == 0;
}

bool image_try_fast_png(image *image, const image_header *header, byte_span file)
{
    if (!is_usual_kind(header, file))
        return false;
    const uint32_t channel_count = png_channel_count(bytes_at(file, PNG_AT_COLOR_TYPE));
    const size_t width = header->width, height = header->height;
    const size_t lines_size = (1 + width * channel_count) * height;
    const size_t lines_end = (1 + width * sizeof(uint32_t)) * height;
    // Loading the last RGB pixel reads one byte more.
    uint8_t *memory = memory_allocate(lines_end + 1, 1);
    if (!memory)
        return false;
    memory[lines_end] = 0;
    *image = (struct image){(uint32_t *)memory, header->width, header->height, channel_count == 4};
    uint8_t *lines = memory + lines_end - lines_size;
    if (inflate_lines(file, lines, lines_size) && unfilter_rows(image, lines, channel_count))
        return true;
    image_free(image);
    return false;
}
