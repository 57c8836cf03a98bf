// PNG. The usual kinds go through libdeflate and filters of our own, and the rest through libpng.
// A file is a signature, and then chunks of a length, a type, data and a CRC.
#include "base/arena.h"
#include "base/error.h"
#include "load/image/decode.h"
#include "os/memory.h"

#include <libdeflate.h>
#include <png.h>

// Where the first chunk and the fields of that IHDR chunk are in the file.
enum {
    PNG_AT_FIRST_CHUNK = 8,
    PNG_AT_WIDTH = 16,
    PNG_AT_HEIGHT = 20,
    PNG_AT_BIT_DEPTH = 24,
    PNG_AT_COLOR_TYPE = 25,
    PNG_AT_METHODS = 26, // Compression, filtering and interlacing, a byte each.
};

// The bits of the colour type.
enum { PNG_HAS_PALETTE = 1, PNG_HAS_COLOR = 2, PNG_HAS_ALPHA = 4 };

static uint32_t png_channel_count(uint32_t color_type)
{
    if (color_type & PNG_HAS_PALETTE)
        return 1;
    return (color_type & PNG_HAS_COLOR ? 3u : 1u) + (color_type & PNG_HAS_ALPHA ? 1u : 0u);
}

typedef struct png_chunk {
    const uint8_t *type; // Four letters, which the data follows.
    byte_span data;
    uint32_t crc; // Of the type and the data.
} png_chunk;

// Reads the chunk at `*at`, and steps over it. Returns false if the file ends within it.
static bool png_next_chunk(byte_span file, size_t *at, png_chunk *chunk)
{
    const size_t length = bytes_big_endian(file, *at, 4);
    if (*at + 12 > file.size || length > file.size - *at - 12)
        return false;
    *chunk = (png_chunk){
        .type = file.bytes + *at + 4,
        .data = {file.bytes + *at + 8, length},
        .crc = bytes_big_endian(file, *at + 8 + length, 4),
    };
    *at += 12 + length;
    return true;
}

static bool png_chunk_is(const png_chunk *chunk, const char *type)
{
    return memcmp(chunk->type, type, 4) == 0;
}

bool png_read_header(image_file *header, tumble_error *error)
{
    const byte_span file = header->bytes;
    enum { DEFLATE_BEST_RATIO = 1032 };
    if (!bytes_match(file, PNG_AT_FIRST_CHUNK + 4, "IHDR"))
        return image_damaged(header, "it has no header", error);
    const uint32_t color_type = bytes_at(file, PNG_AT_COLOR_TYPE);
    header->width = bytes_big_endian(file, PNG_AT_WIDTH, 4);
    header->height = bytes_big_endian(file, PNG_AT_HEIGHT, 4);
    header->may_have_alpha = color_type & PNG_HAS_ALPHA;
    header->is_grey = !(color_type & PNG_HAS_COLOR);
    bool has_pixels = false, has_end = false;
    png_chunk chunk;
    for (size_t at = PNG_AT_FIRST_CHUNK; !has_end && png_next_chunk(file, &at, &chunk);) {
        header->may_have_alpha |= png_chunk_is(&chunk, "tRNS");
        // libdeflate's CRC is so fast that damage can be found at a small share of decoding's cost.
        header->is_doubtful |= libdeflate_crc32(0, chunk.type, 4 + chunk.data.size) != chunk.crc;
        has_pixels |= png_chunk_is(&chunk, "IDAT");
        has_end = png_chunk_is(&chunk, "IEND");
    }
    header->is_doubtful |= !has_pixels || !has_end;
    const uint32_t depth = MAX(bytes_at(file, PNG_AT_BIT_DEPTH), 1);
    header->capacity =
        8.0 * (double)file.size * DEFLATE_BEST_RATIO / (depth * png_channel_count(color_type));
    return true;
}

// The filtered rows are inflated into the end of the image's own memory, and turned into pixels
// from its start, which never catch up with them. The filters are in section 9 of the PNG standard.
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
                                                           const uint8_t *bytes, job_range columns,
                                                           uint32_t channel_count)
{
    const uint32_t opaque = channel_count == 4 ? 0 : 0xff000000u;
    const size_t begin = columns.begin;
    channels left = widen(begin ? row[begin - 1] : 0),
             corner = widen(begin ? row_above[begin - 1] : 0);
    bytes += begin * channel_count;
    for (size_t x = begin; x < columns.end; x++, bytes += channel_count) {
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
static void unfilter_row(uint32_t *row, const uint32_t *above, const uint8_t *line,
                         job_range columns, uint32_t channel_count)
{
    switch (line[0]) {
    case SUB:
        unfilter(SUB, row, above, line + 1, columns, channel_count);
        break;
    case UP:
        unfilter(UP, row, above, line + 1, columns, channel_count);
        break;
    case AVERAGE:
        unfilter(AVERAGE, row, above, line + 1, columns, channel_count);
        break;
    case PAETH:
        unfilter(PAETH, row, above, line + 1, columns, channel_count);
        break;
    default:
        unfilter(NO_FILTER, row, above, line + 1, columns, channel_count);
    }
}

// A block of pixels needs the blocks above it and to its left, so those on a diagonal are
// independent.
enum { BLOCK_HEIGHT = 64, LEAST_BLOCK_WIDTH = 128 };

static uint32_t block_width_for(uint32_t width, const pool *pool)
{
    return pool ? MAX(width / (2 * pool_worker_count(pool)), LEAST_BLOCK_WIDTH) : width;
}

typedef struct unfiltering {
    const image *image;
    const uint8_t *lines;
    const uint32_t *zeros;
    uint32_t channel_count, diagonal;
} unfiltering;

static void unfilter_block(void *context, job_range columns)
{
    const unfiltering *job = context;
    const size_t width = job->image->width, line_size = 1 + width * job->channel_count;
    if (columns.job > job->diagonal)
        return;
    const size_t top = (size_t)(job->diagonal - columns.job) * BLOCK_HEIGHT;
    for (size_t y = top; y < MIN(top + BLOCK_HEIGHT, job->image->height); y++) {
        uint32_t *row = &job->image->pixels[y * width];
        unfilter_row(row, y ? row - width : job->zeros, job->lines + y * line_size, columns,
                     job->channel_count);
    }
}

static bool unfilter_rows(const image *image, const uint8_t *lines, uint32_t channel_count,
                          pool *pool)
{
    const uint32_t width = image->width;
    for (size_t y = 0; y < image->height; y++)
        if (lines[y * (1 + width * channel_count)] >= FILTER_COUNT)
            return false;
    SCOPED_FREE uint32_t *zeros = memory_zeroed(width, sizeof *zeros);
    const uint32_t block_width = block_width_for(width, pool);
    const uint32_t diagonal_count =
        job_count_for(width, block_width) + (image->height - 1) / BLOCK_HEIGHT;
    for (uint32_t i = 0; zeros && i < diagonal_count; i++)
        pool_run_ranges(pool, width, block_width, unfilter_block,
                        &(unfiltering){image, lines, zeros, channel_count, i});
    return zeros;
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

// The usual kinds are 8-bit RGB, RGBA or grey, and not interlaced.
static bool is_usual_kind(const image_file *header)
{
    const byte_span file = header->bytes;
    const uint32_t color_type = bytes_at(file, PNG_AT_COLOR_TYPE);
    // Without an alpha channel, transparency is a colour key.
    const bool is_plain = header->may_have_alpha ? color_type == (PNG_HAS_COLOR | PNG_HAS_ALPHA)
                                                 : color_type == PNG_HAS_COLOR || color_type == 0;
    return is_plain && bytes_at(file, PNG_AT_BIT_DEPTH) == 8 &&
           bytes_big_endian(file, PNG_AT_METHODS, 3) == 0;
}

// Returns false, with the image empty, for an unusual or damaged file, which libpng then reads.
static bool try_fast_path(image *image, const image_file *header, pool *pool)
{
    const byte_span file = header->bytes;
    if (!is_usual_kind(header))
        return false;
    const uint32_t channel_count = png_channel_count(bytes_at(file, PNG_AT_COLOR_TYPE));
    const size_t width = header->width, height = header->height;
    const size_t lines_size = (1 + width * channel_count) * height;
    const size_t pixels_size = width * height * sizeof(uint32_t);
    // The pixels overwrite the lines, and must stay clear of the rows that a diagonal spans.
    const size_t open_rows =
        pool ? job_count_for(width, block_width_for(header->width, pool)) * BLOCK_HEIGHT + 1 : 0;
    const size_t lines_end =
        pixels_size + MIN(height + open_rows * (1 + width * sizeof(uint32_t)), lines_size);
    // Loading the last RGB pixel reads one byte more.
    uint8_t *memory = memory_allocate(lines_end + 1, 1);
    if (!memory)
        return false;
    memory[lines_end] = 0;
    *image = (struct image){(uint32_t *)memory, header->width, header->height};
    uint8_t *lines = memory + lines_end - lines_size;
    if (inflate_lines(file, lines, lines_size) &&
        unfilter_rows(image, lines, channel_count, pool)) {
        image->pixels = memory_trim(memory, pixels_size, 1);
        return true;
    }
    image_free(image);
    return false;
}

// libpng reads every other kind, and says what is wrong with a damaged file.
typedef struct png_input {
    const uint8_t *next, *end;
} png_input;

static void read_png_bytes(png_structp png, png_bytep bytes, size_t count)
{
    png_input *input = png_get_io_ptr(png);
    if (count > (size_t)(input->end - input->next))
        png_error(png, IMAGE_CUT_SHORT);
    memcpy(bytes, input->next, count);
    input->next += count;
}

static void fail_png(png_structp png, png_const_charp message)
{
    const decoding *job = png_get_error_ptr(png);
    image_damaged(job->file, message, job->error);
    png_longjmp(png, 1);
}

static void ignore_png_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static bool read_png(png_structp png, png_infop info, const decoding *job)
{
    // A picture with a flaw is better than none, and the sums take time.
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
#ifdef PNG_IGNORE_ADLER32
    png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
    png_read_info(png, info);
    if (!decoding_allocate(job))
        return false;
    const image *image = job->image;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    png_set_bgr(png);
    png_set_filler(png, 0xff, PNG_FILLER_AFTER);
#else
    png_set_swap_alpha(png);
    png_set_filler(png, 0xff, PNG_FILLER_BEFORE);
#endif
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
        for (size_t y = 0; y < image->height; y++)
            png_read_row(png, (png_bytep)&image->pixels[y * image->width], NULL);
    return true;
}

static bool catch_png_errors(png_structp png, png_infop info, const decoding *job)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_png(png, info, job);
}

bool png_decode(const decoding *job)
{
    if (try_fast_path(job->image, job->file, job->pool))
        return true;
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, (void *)job, fail_png, ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    const byte_span file = job->file->bytes;
    png_input input = {file.bytes, file.bytes + file.size};
    png_set_read_fn(png, &input, read_png_bytes);
    const bool is_read = info ? catch_png_errors(png, info, job) : error_out_of_memory(job->error);
    png_destroy_read_struct(&png, &info, NULL);
    return is_read;
}
