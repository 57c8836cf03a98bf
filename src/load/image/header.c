// Each read_ function fills in the header, and returns the most pixels that the file could hold.
#include "load/image/header.h"

#include "base/error.h"
#include "load/image/png_chunks.h"
#include "model/texture.h"

#include <math.h>
#ifdef HAVE_DEFLATE
#include <libdeflate.h>
#endif

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

// libdeflate's CRC is so fast that damage can be found at load, at a small share of decoding.
static bool has_bad_crc(const png_chunk *chunk)
{
#ifdef HAVE_DEFLATE
    return libdeflate_crc32(0, chunk->type, 4 + chunk->data.size) != chunk->crc;
#else
    (void)chunk;
    return false;
#endif
}

static double read_png(image_header *header, byte_span file)
{
    enum { DEFLATE_BEST_RATIO = 1032 };
    if (!bytes_match(file, PNG_AT_FIRST_CHUNK + 4, "IHDR"))
        return 0;
    const uint32_t color_type = bytes_at(file, PNG_AT_COLOR_TYPE);
    header->width = bytes_big_endian(file, PNG_AT_WIDTH, 4);
    header->height = bytes_big_endian(file, PNG_AT_HEIGHT, 4);
    header->may_have_alpha = color_type & PNG_HAS_ALPHA;
    header->is_grey = !(color_type & PNG_HAS_COLOR);
    bool has_pixels = false, has_end = false;
    png_chunk chunk;
    for (size_t at = PNG_AT_FIRST_CHUNK; !has_end && png_next_chunk(file, &at, &chunk);) {
        header->may_have_alpha |= png_chunk_is(&chunk, "tRNS");
        header->is_doubtful |= has_bad_crc(&chunk);
        has_pixels |= png_chunk_is(&chunk, "IDAT");
        has_end = png_chunk_is(&chunk, "IEND");
    }
    header->is_doubtful |= !has_pixels || !has_end;
    const uint32_t depth = larger(bytes_at(file, PNG_AT_BIT_DEPTH), 1);
    return 8.0 * (double)file.size * DEFLATE_BEST_RATIO / (depth * png_channel_count(color_type));
}

// Walks the marker segments up to the first scan (ITU-T T.81, annex B).
static double read_jpeg(image_header *header, byte_span file)
{
    enum { SOF0 = 0xc0, SOF2 = 0xc2, DHT = 0xc4, JPG = 0xc8, DAC = 0xcc, SOF15 = 0xcf };
    enum { RST0 = 0xd0, EOI = 0xd9, SOS = 0xda };
    bool has_frame = false, is_huffman = false;
    size_t at = 2;
    while (at + 4 <= file.size) {
        const uint32_t marker = file.bytes[at + 1];
        // Decoders pass over stray bytes, padding and the markers that have no segment.
        if (file.bytes[at] != 0xff || marker == 0xff || marker <= 1 ||
            (marker >= RST0 && marker <= EOI)) {
            at++;
            continue;
        }
        if (marker == SOS)
            break;
        if (!has_frame && marker >= SOF0 && marker <= SOF15 && marker != DHT && marker != JPG &&
            marker != DAC) {
            has_frame = true;
            is_huffman = marker <= SOF2;
            header->is_doubtful = !is_huffman || bytes_at(file, at + 4) != 8;
            header->height = bytes_big_endian(file, at + 5, 2);
            header->width = bytes_big_endian(file, at + 7, 2);
            header->is_grey = bytes_at(file, at + 9) == 1;
        }
        at += 2 + bytes_big_endian(file, at + 2, 2);
    }
    header->is_doubtful |= at + 4 > file.size;
    // Huffman coding spends a bit or more on each block of 64 pixels.
    return is_huffman ? 8.0 * (double)file.size * 64 : INFINITY;
}

// TGA has no signature, but few values are valid for its colour map and image types.
static bool is_tga(byte_span file)
{
    const uint32_t type = bytes_at(file, 2) & ~8u, depth = bytes_at(file, 16);
    return file.size >= 18 && file.bytes[1] <= 1 && type >= 1 && type <= 3 && depth >= 8 &&
           depth <= 32;
}

static double read_tga(image_header *header, byte_span file)
{
    const uint32_t depth = bytes_at(file, 16), palette_depth = bytes_at(file, 7);
    const uint32_t longest_run = bytes_at(file, 2) & 8 ? 128 : 1;
    header->width = bytes_little_endian(file, 12, 2);
    header->height = bytes_little_endian(file, 14, 2);
    header->is_grey = (bytes_at(file, 2) & 7) == 3;
    header->may_have_alpha = depth == 16 || depth == 32 || palette_depth == 32;
    // The decoder refuses interleaved rows.
    header->is_doubtful = bytes_at(file, 17) & 0xc0;
    return 8.0 * (double)file.size / larger(depth, 1) * longest_run;
}

static double read_bmp(image_header *header, byte_span file)
{
    // The oldest kind of header is 12 bytes, with 16-bit sizes and no compression.
    const bool is_core = bytes_little_endian(file, 14, 4) == 12;
    const size_t length = is_core ? 2 : 4;
    const uint32_t height = bytes_little_endian(file, 18 + length, length);
    const uint32_t depth = bytes_little_endian(file, 20 + 2 * length, 2);
    const uint32_t compression = is_core ? 0 : bytes_little_endian(file, 30, 4);
    header->width = bytes_little_endian(file, 18, length);
    header->height = height >> 31 ? -height : height;
    header->may_have_alpha = depth == 16 || depth == 32;
    header->is_doubtful = compression != 0 && compression != 3;
    return header->is_doubtful ? INFINITY : 8.0 * (double)file.size / larger(depth, 1);
}

// The size is the first frame's, which need not be that of the screen that it is shown on.
static double read_gif(image_header *header, byte_span file)
{
    const uint32_t flags = bytes_at(file, 10);
    size_t at = 13 + (flags & 0x80 ? (size_t)6 << (flags & 7) : 0);
    while (at < file.size && file.bytes[at] != ',') {
        if (file.bytes[at++] != '!')
            continue;
        // An extension is a label, and then blocks that each start with their length.
        for (at++; bytes_at(file, at);)
            at += 1 + bytes_at(file, at);
        at++;
    }
    header->width = bytes_little_endian(file, at + 5, 2);
    header->height = bytes_little_endian(file, at + 7, 2);
    header->may_have_alpha = true;
    // One 12-bit LZW code stands for at most 4,096 pixels.
    return 8.0 * (double)file.size / 12 * 4096;
}

static uint32_t tiff_integer(byte_span file, size_t at, size_t length)
{
    return file.bytes[0] == 'M' ? bytes_big_endian(file, at, length)
                                : bytes_little_endian(file, at, length);
}

// Reads the first directory's entries, each a tag, a type, a count and a value (TIFF 6.0, part 1).
static double read_tiff(image_header *header, byte_span file)
{
    enum { WIDTH = 256, HEIGHT = 257, SAMPLES = 277, TILE_WIDTH = 322, TILE_HEIGHT = 323 };
    enum { SHORT = 3, LONG = 4 };
    const size_t directory = tiff_integer(file, 4, 4);
    for (size_t i = 0; i < tiff_integer(file, directory, 2); i++) {
        const size_t at = directory + 2 + 12 * i;
        const uint32_t tag = tiff_integer(file, at, 2), type = tiff_integer(file, at + 2, 2);
        const uint32_t value = tiff_integer(file, at + 8, type == SHORT ? 2 : 4);
        const bool is_tile_size = tag == TILE_WIDTH || tag == TILE_HEIGHT;
        if ((tag == WIDTH || tag == HEIGHT || is_tile_size) && type != SHORT && type != LONG)
            return 0;
        // The decoder allocates a whole tile, however small the image is.
        if (is_tile_size && value > TEXTURE_MAX_SIZE)
            return 0;
        if (tag == WIDTH)
            header->width = larger(header->width, value);
        else if (tag == HEIGHT)
            header->height = larger(header->height, value);
        else if (tag == SAMPLES)
            header->may_have_alpha = value != 1 && value != 3;
    }
    return INFINITY;
}

// The first chunk is a lossy frame, a lossless one, or the extended header (RFC 9649).
static double read_webp(image_header *header, byte_span file)
{
    if (bytes_match(file, 12, "VP8 ")) {
        header->width = bytes_little_endian(file, 26, 2) & 0x3fff;
        header->height = bytes_little_endian(file, 28, 2) & 0x3fff;
    } else if (bytes_match(file, 12, "VP8L")) {
        const uint32_t bits = bytes_little_endian(file, 21, 4);
        header->width = (bits & 0x3fff) + 1;
        header->height = (bits >> 14 & 0x3fff) + 1;
        header->may_have_alpha = bits >> 28 & 1;
    } else if (bytes_match(file, 12, "VP8X")) {
        enum { ANIMATION = 0x02, ALPHA = 0x10 };
        header->width = bytes_little_endian(file, 24, 3) + 1;
        header->height = bytes_little_endian(file, 27, 3) + 1;
        header->may_have_alpha = bytes_at(file, 20) & ALPHA;
        header->is_doubtful = bytes_at(file, 20) & ANIMATION;
    }
    header->is_doubtful |= bytes_little_endian(file, 4, 4) > file.size - 8;
    return INFINITY;
}

// Reads a decimal number after any blanks and comments. It saturates at ten digits.
static uint32_t pnm_number(byte_span file, size_t *at)
{
    for (bool is_comment = false; *at < file.size; ++*at) {
        const uint8_t byte = file.bytes[*at];
        is_comment = byte == '#' || (is_comment && byte != '\n' && byte != '\r');
        if (!is_comment && byte > ' ')
            break;
    }
    uint32_t number = 0;
    for (; bytes_at(file, *at) - '0' < 10; ++*at)
        number = number < 100000000 ? 10 * number + bytes_at(file, *at) - '0' : 1000000000;
    return number;
}

static double read_pnm(image_header *header, byte_span file)
{
    const uint32_t kind = bytes_at(file, 1) - '0';
    size_t at = 2;
    header->width = pnm_number(file, &at);
    header->height = pnm_number(file, &at);
    header->is_grey = kind % 3 != 0;
    // Kinds 1 and 4 are one bit deep. The decoder reads the others only up to eight bits.
    header->is_doubtful = kind % 3 != 1 && pnm_number(file, &at) > 255;
    return (double)file.size * (kind == 4 ? 8 : header->is_grey ? 1 : 1 / 3.0);
}

static double read_qoi(image_header *header, byte_span file)
{
    enum { LONGEST_RUN = 62 };
    header->width = bytes_big_endian(file, 4, 4);
    header->height = bytes_big_endian(file, 8, 4);
    header->may_have_alpha = bytes_at(file, 12) != 3;
    return (double)file.size * LONGEST_RUN;
}

// Returns IMAGE_FORMAT_COUNT for any other file. SDL2_image reads more formats, but they are not
// used for textures, and some can be made to take very long.
static image_format recognize(byte_span file)
{
    if (bytes_match(file, 0, "\x89PNG"))
        return IMAGE_PNG;
    if (bytes_match(file, 0, "\xff\xd8"))
        return IMAGE_JPEG;
    if (bytes_match(file, 0, "BM"))
        return IMAGE_BMP;
    if (bytes_match(file, 0, "GIF8"))
        return IMAGE_GIF;
    if ((bytes_match(file, 0, "II") || bytes_match(file, 0, "MM")) &&
        tiff_integer(file, 2, 2) == 42)
        return IMAGE_TIFF;
    if (bytes_match(file, 0, "RIFF") && bytes_match(file, 8, "WEBP"))
        return IMAGE_WEBP;
    if (bytes_match(file, 0, "P") && bytes_at(file, 1) - '1' < 6)
        return IMAGE_PNM;
    if (bytes_match(file, 0, "qoif"))
        return IMAGE_QOI;
    return is_tga(file) ? IMAGE_TGA : IMAGE_FORMAT_COUNT;
}

static const struct {
    const char *name;
    double (*read)(image_header *header, byte_span file);
} formats[IMAGE_FORMAT_COUNT] = {
    [IMAGE_PNG] = {"PNG", read_png},    [IMAGE_JPEG] = {"JPEG", read_jpeg},
    [IMAGE_TGA] = {"TGA", read_tga},    [IMAGE_BMP] = {"BMP", read_bmp},
    [IMAGE_GIF] = {"GIF", read_gif},    [IMAGE_TIFF] = {"TIFF", read_tiff},
    [IMAGE_WEBP] = {"WebP", read_webp}, [IMAGE_PNM] = {"PNM", read_pnm},
    [IMAGE_QOI] = {"QOI", read_qoi},
};

bool image_read_header(image_header *header, const uint8_t *bytes, size_t size, tumble_error *error)
{
    if (size == 0 || size > INT32_MAX)
        return error_set(error, TUMBLE_ERROR_FORMAT, size ? "is too large" : "is empty");
    const byte_span file = {bytes, size};
    *header = (image_header){.format = recognize(file)};
    if (header->format == IMAGE_FORMAT_COUNT)
        return error_set(error, TUMBLE_ERROR_FORMAT,
                         "is not a PNG, JPEG, TGA, BMP, GIF, TIFF, WebP, PNM or QOI image");
    const double most_pixels = formats[header->format].read(header, file);
    const uint32_t width = header->width, height = header->height;
    if (width > TEXTURE_MAX_SIZE || height > TEXTURE_MAX_SIZE)
        return error_set(error, TUMBLE_ERROR_LIMIT, "is %ux%u, past the limit of %d a side", width,
                         height, TEXTURE_MAX_SIZE);
    if (width == 0 || height == 0 || most_pixels == 0)
        return error_set(error, TUMBLE_ERROR_FORMAT, "is a damaged %s: it gives no usable size",
                         formats[header->format].name);
    return (double)width * height <= most_pixels ||
           error_set(error, TUMBLE_ERROR_FORMAT, "is too short for the %ux%u pixels that it claims",
                     width, height);
}
