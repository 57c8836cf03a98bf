// The formats of plain or run-length encoded pixels. stb_image decodes TGA and GIF.
// It lacks QOI and refuses common kinds of BMP, PNM and PSD, so those are decoded here.
#include "base/error.h"
#include "load/image/decode.h"
#include "load/image/texels.h"
#include "os/memory.h"

#ifdef HAVE_STB

#include <stb/stb_image.h>

// stb_image reads on past a file's end without a word, so it reads through this stream.
typedef struct stream {
    byte_span file;
    size_t at;
    bool is_overrun;
} stream;

static int read_stream(void *context, char *bytes, int size)
{
    stream *stream = context;
    const size_t count = MIN((size_t)size, stream->file.size - stream->at);
    memcpy(bytes, stream->file.bytes + stream->at, count);
    memset(bytes + count, 0, (size_t)size - count);
    stream->at += count;
    stream->is_overrun |= count == 0;
    return count ? (int)count : size;
}

static void skip_stream(void *context, int count)
{
    stream *stream = context;
    stream->at += MIN((size_t)count, stream->file.size - stream->at);
}

static int has_stream_ended(void *context)
{
    return ((const stream *)context)->is_overrun;
}

static const stbi_io_callbacks stream_callbacks = {read_stream, skip_stream, has_stream_ended};

static bool decode_with_stb(const decoding *job)
{
    const image_file *file = job->file;
    stream stream = {.file = file->bytes};
    int width, height, channels;
    uint8_t *bytes =
        stbi_load_from_callbacks(&stream_callbacks, &stream, &width, &height, &channels, 4);
    *job->image = (image){(uint32_t *)bytes, file->width, file->height};
    if (!bytes && strcmp(stbi_failure_reason(), "outofmem") == 0)
        return error_out_of_memory(job->error);
    if (stream.is_overrun)
        return image_damaged(file, IMAGE_CUT_SHORT, job->error);
    if (!bytes || (uint32_t)width != file->width || (uint32_t)height != file->height)
        return image_damaged(file, "its pixels cannot be decoded", job->error);
    for (size_t i = 0, count = image_pixel_count(job->image); i < count; i++)
        job->image->pixels[i] = pixel_from_channels(bytes + 4 * i, 4);
    return true;
}

#else

static bool decode_with_stb(const decoding *job)
{
    return error_set(job->error, TUMBLE_ERROR_UNSUPPORTED,
                     "needs stb_image, and this build is without it (-Dstb=enabled)");
}

#endif

// TGA

enum { TGA_HEADER_SIZE = 18, TGA_AT_FLAGS = 17, TGA_RIGHT_TO_LEFT = 0x10, TGA_INTERLEAVED = 0xc0 };

bool tga_read_header(image_file *file, tumble_error *error)
{
    const byte_span bytes = file->bytes;
    const uint32_t depth = bytes_at(bytes, 16), palette_depth = bytes_at(bytes, 7);
    const uint32_t longest_run = bytes_at(bytes, 2) & 8 ? 128 : 1;
    file->width = bytes_little_endian(bytes, 12, 2);
    file->height = bytes_little_endian(bytes, 14, 2);
    file->is_grey = (bytes_at(bytes, 2) & 7) == 3;
    file->may_have_alpha = (depth == 16 && file->is_grey) || depth == 32 || palette_depth == 32;
    file->capacity =
        8.0 * ((double)bytes.size - TGA_HEADER_SIZE - bytes_at(bytes, 0)) / depth * longest_run;
    return !(bytes_at(bytes, TGA_AT_FLAGS) & TGA_INTERLEAVED) ||
           image_unsupported(file, "interleaved rows", error);
}

bool tga_decode(const decoding *job)
{
    if (!decode_with_stb(job))
        return false;
    uint32_t *pixels = job->image->pixels;
    const size_t count = image_pixel_count(job->image), width = job->image->width;
    image_drop_empty_alpha(job->image);
    if (!(bytes_at(job->file->bytes, TGA_AT_FLAGS) & TGA_RIGHT_TO_LEFT))
        return true;
    for (uint32_t *row = pixels; row < pixels + count; row += width)
        for (size_t left = 0, right = width - 1; left < right; left++, right--) {
            const uint32_t pixel = row[left];
            row[left] = row[right];
            row[right] = pixel;
        }
    return true;
}

// BMP

enum { BMP_PLAIN, BMP_RLE8, BMP_RLE4, BMP_MASKED };

typedef struct bmp_layout {
    uint32_t depth, compression; // The depth is in bits a pixel.
    size_t at_pixels, at_palette, entry_size;
    bool is_top_down;
    texel_format format; // For a depth of 16 or more.
} bmp_layout;

// Also gives the size. The oldest kind of header is 12 bytes, with 16-bit sizes and no compression.
static bmp_layout bmp_layout_of(byte_span bytes, uint32_t *width, uint32_t *height)
{
    enum { AT_INFO = 14, AT_MASKS = 54, INFO_WITH_ALPHA_MASK = 56 };
    const size_t info_size = bytes_little_endian(bytes, AT_INFO, 4),
                 length = info_size == 12 ? 2 : 4;
    const uint32_t signed_height = bytes_little_endian(bytes, 18 + length, length);
    bmp_layout layout = {
        .depth = bytes_little_endian(bytes, 20 + 2 * length, 2),
        .compression = length == 2 ? BMP_PLAIN : bytes_little_endian(bytes, 30, 4),
        .at_pixels = bytes_little_endian(bytes, 10, 4),
        .at_palette = AT_INFO + info_size,
        .entry_size = length == 2 ? 3 : 4,
        .is_top_down = signed_height >> 31,
    };
    *width = bytes_little_endian(bytes, 18, length);
    *height = layout.is_top_down ? -signed_height : signed_height;
    layout.format = layout.depth == 16
                        ? (texel_format){TEXELS_PLAIN, 2, .masks = {0x7c00, 0x3e0, 0x1f}}
                        : (texel_format){TEXELS_PLAIN, layout.depth / 8,
                                         .masks = {0xff0000, 0xff00, 0xff,
                                                   layout.depth == 32 ? COLOR_OPAQUE : 0}};
    for (size_t k = 0; layout.compression == BMP_MASKED && k < 4; k++)
        layout.format.masks[k] = k < 3 || info_size >= INFO_WITH_ALPHA_MASK
                                     ? bytes_little_endian(bytes, AT_MASKS + 4 * k, 4)
                                     : 0;
    return layout;
}

bool bmp_read_header(image_file *file, tumble_error *error)
{
    const bmp_layout layout = bmp_layout_of(file->bytes, &file->width, &file->height);
    const uint32_t depth = layout.depth;
    if (layout.compression > BMP_MASKED || depth == 0 || depth > 32 ||
        (depth < 8 ? 8 % depth : depth % 8))
        return image_unsupported(file, "a rare depth or compression", error);
    file->may_have_alpha = depth > 8 && layout.format.masks[3];
    // Two bytes of a packed file hold a run of up to 255 pixels.
    const bool is_packed = layout.compression == BMP_RLE8 || layout.compression == BMP_RLE4;
    file->capacity = (double)file->bytes.size * (is_packed ? 128 : 8.0 / depth);
    return true;
}

static uint32_t bmp_color(byte_span bytes, const bmp_layout *layout, size_t index)
{
    return COLOR_OPAQUE |
           bytes_little_endian(bytes, layout->at_palette + layout->entry_size * index, 3);
}

// A packed BMP is pairs of a count and palette indices, from the bottom row up. After a count of 0
// comes the end of a row or of the image, a jump, or a number of literal pixels.
static bool bmp_unpack(const decoding *job, const bmp_layout *layout)
{
    enum { END_OF_ROW, END_OF_IMAGE, JUMP };
    const byte_span bytes = job->file->bytes;
    const image *image = job->image;
    for (size_t i = 0; i < image_pixel_count(image); i++)
        image->pixels[i] = COLOR_OPAQUE;
    const uint32_t per_byte = layout->compression == BMP_RLE4 ? 2 : 1;
    for (size_t at = layout->at_pixels, x = 0, y = 0; y < image->height;) {
        if (!bytes_hold(bytes, at, 2))
            return image_damaged(job->file, IMAGE_CUT_SHORT, job->error);
        const uint32_t run = bytes.bytes[at], code = bytes.bytes[at + 1];
        at += 2;
        if (run == 0 && code <= JUMP) {
            x = code == JUMP ? x + bytes_at(bytes, at++) : 0;
            y += code == JUMP ? bytes_at(bytes, at++) : code == END_OF_ROW ? 1 : image->height;
            continue;
        }
        for (size_t i = 0; i < (run ? run : code) && x < image->width; i++) {
            const uint32_t byte = run ? code : bytes_at(bytes, at + i / per_byte);
            const size_t index = per_byte == 1 ? byte : i % 2 ? byte & 15 : byte >> 4;
            image->pixels[(image->height - 1 - y) * image->width + x++] =
                bmp_color(bytes, layout, index);
        }
        at += run ? 0 : (code + 2 * per_byte - 1) / (2 * per_byte) * 2;
    }
    return true;
}

// Rows are padded to four bytes.
bool bmp_decode(const decoding *job)
{
    const byte_span bytes = job->file->bytes;
    uint32_t width, height;
    const bmp_layout layout = bmp_layout_of(bytes, &width, &height);
    if (!decoding_allocate(job))
        return false;
    if (layout.compression == BMP_RLE8 || layout.compression == BMP_RLE4)
        return bmp_unpack(job, &layout);
    const size_t depth = layout.depth, row_size = (width * depth + 7) / 8;
    for (size_t y = 0; y < height; y++) {
        const byte_span row =
            bytes_slice(bytes, layout.at_pixels + y * ((row_size + 3) / 4 * 4), row_size);
        if (!row.bytes)
            return image_damaged(job->file, IMAGE_CUT_SHORT, job->error);
        uint32_t *pixels = job->image->pixels + (layout.is_top_down ? y : height - 1 - y) * width;
        if (depth > 8)
            texels_decode(&(image){pixels, width, 1}, &layout.format, row.bytes);
        for (size_t x = 0; depth <= 8 && x < width; x++)
            pixels[x] = bmp_color(bytes, &layout,
                                  bytes_at(row, x * depth / 8) >> (8 - depth - x * depth % 8) &
                                      ((1u << depth) - 1));
    }
    image_drop_empty_alpha(job->image);
    return true;
}

// GIF, of which only the first frame is shown

bool gif_image_read_header(image_file *file, tumble_error *error)
{
    (void)error;
    file->width = bytes_little_endian(file->bytes, 6, 2);
    file->height = bytes_little_endian(file->bytes, 8, 2);
    file->may_have_alpha = true;
    // One 12-bit LZW code stands for at most 4,096 pixels.
    file->capacity = 8.0 * (double)file->bytes.size / 12 * 4096;
    return true;
}

bool gif_image_decode(const decoding *job)
{
    return decode_with_stb(job);
}

// PNM: P1 to P3 are bits, greys and colours as text, and P4 to P6 are the same in binary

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

bool pnm_read_header(image_file *file, tumble_error *error)
{
    (void)error;
    const uint32_t kind = bytes_at(file->bytes, 1) - '0';
    size_t at = 2;
    file->width = pnm_number(file->bytes, &at);
    file->height = pnm_number(file->bytes, &at);
    file->is_grey = kind % 3 != 0;
    file->capacity = (double)(file->bytes.size - at) * (kind == 4       ? 8
                                                        : file->is_grey ? 1
                                                                        : 1 / 3.0);
    return true;
}

// Reads the sample in column `x` of a row of `width`. A set bit is black.
static uint32_t pnm_sample(byte_span bytes, size_t *at, uint32_t kind, uint32_t white, size_t x,
                           size_t width)
{
    if (kind == 1) {
        while (*at < bytes.size && bytes.bytes[*at] <= ' ')
            ++*at;
        return bytes_at(bytes, (*at)++) == '0';
    }
    if (kind <= 3)
        return pnm_number(bytes, at);
    const size_t start = *at, size = white > 255 ? 2 : 1;
    *at += kind == 4 && x % 8 != 7 && x + 1 < width ? 0 : size;
    return kind == 4 ? ~bytes_at(bytes, start) >> (7 - x % 8) & 1
                     : bytes_big_endian(bytes, start, size);
}

bool pnm_decode(const decoding *job)
{
    const byte_span bytes = job->file->bytes;
    const uint32_t kind = bytes_at(bytes, 1) - '0', channel_count = kind % 3 ? 1 : 3;
    size_t at = 2;
    const size_t width = pnm_number(bytes, &at), height = pnm_number(bytes, &at);
    const uint32_t white = kind % 3 == 1 ? 1 : pnm_number(bytes, &at);
    if (white == 0 || white > UINT16_MAX)
        return image_damaged(job->file, "its white is out of range", job->error);
    if (!decoding_allocate(job))
        return false;
    at++;
    uint32_t *pixel = job->image->pixels;
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            uint8_t levels[4] = {0};
            for (uint32_t i = 0; i < channel_count; i++) {
                if (at >= bytes.size)
                    return image_damaged(job->file, IMAGE_CUT_SHORT, job->error);
                const uint32_t sample = kind >= 5 && white == 255
                                            ? bytes.bytes[at++]
                                            : pnm_sample(bytes, &at, kind, white, x, width);
                levels[i] = (uint8_t)(white == 255 ? sample : (sample * 255 + white / 2) / white);
            }
            *pixel++ = pixel_from_channels(levels, channel_count);
        }
    }
    return true;
}

// QOI

bool qoi_read_header(image_file *file, tumble_error *error)
{
    enum { LONGEST_RUN = 62 };
    (void)error;
    file->width = bytes_big_endian(file->bytes, 4, 4);
    file->height = bytes_big_endian(file->bytes, 8, 4);
    file->may_have_alpha = bytes_at(file->bytes, 12) != 3;
    file->capacity = (double)file->bytes.size * LONGEST_RUN;
    return true;
}

// Each code gives a colour outright, from a table of recent colours, as a step from the last
// colour, or as a run of the last colour.
bool qoi_decode(const decoding *job)
{
    enum { RECENT, SMALL_STEP, GREEN_STEP, RGB = 0xfe, RGBA = 0xff, HEADER_SIZE = 14 };
    if (!decoding_allocate(job))
        return false;
    const byte_span bytes = job->file->bytes;
    uint8_t recent[64][4] = {0}, color[4] = {0, 0, 0, 255};
    for (size_t at = HEADER_SIZE, i = 0, count = image_pixel_count(job->image); i < count;) {
        if (at >= bytes.size)
            return image_damaged(job->file, IMAGE_CUT_SHORT, job->error);
        const uint32_t code = bytes.bytes[at++], low = code & 63;
        size_t run = 1;
        if (code >= RGB) {
            for (int k = 0; k < (code == RGBA ? 4 : 3); k++)
                color[k] = (uint8_t)bytes_at(bytes, at++);
        } else if (code >> 6 == RECENT) {
            memcpy(color, recent[low], sizeof color);
        } else if (code >> 6 == SMALL_STEP) {
            for (int k = 0; k < 3; k++)
                color[k] = (uint8_t)(color[k] + (low >> (4 - 2 * k) & 3) - 2);
        } else if (code >> 6 == GREEN_STEP) {
            const uint32_t others = bytes_at(bytes, at++), steps[3] = {others >> 4, 8, others & 15};
            for (int k = 0; k < 3; k++)
                color[k] = (uint8_t)(color[k] + low - 32 + steps[k] - 8);
        } else {
            run = MIN(low + 1, count - i);
        }
        memcpy(recent[(color[0] * 3 + color[1] * 5 + color[2] * 7 + color[3] * 11) % 64], color, 4);
        while (run-- > 0)
            job->image->pixels[i++] = pixel_from_channels(color, job->file->may_have_alpha ? 4 : 3);
    }
    return true;
}

// PSD, whose last section is the merged picture, one channel after another

enum { PSD_GREY = 1, PSD_RGB = 3, PSD_CMYK = 4 };

typedef struct psd_layout {
    uint32_t channel_count, color_count, sample_size;
    size_t count_size; // Of a packed row's byte count, or 0 if the rows are not packed.
    size_t at_data;
    bool
        is_matted; // The alpha is the layers' transparency, and the colours are blended over white.
} psd_layout;

static psd_layout psd_layout_of(byte_span bytes)
{
    const uint32_t mode = bytes_big_endian(bytes, 24, 2);
    const size_t length_size = bytes_big_endian(bytes, 4, 2) == 2 ? 8 : 4; // Version 2 is PSB.
    size_t at = 26;
    for (int section = 0; section < 2; section++)
        at += 4 + (size_t)bytes_big_endian(bytes, at, 4);
    const uint64_t layers_size = bytes_unsigned(bytes, at, length_size, ORDER_BIG_ENDIAN);
    const size_t at_picture = at + length_size + MIN(layers_size, bytes.size);
    const uint32_t compression = bytes_big_endian(bytes, at_picture, 2);
    const bool is_known =
        (mode == PSD_GREY || mode == PSD_RGB || mode == PSD_CMYK) && compression <= 1;
    return (psd_layout){
        .channel_count = bytes_big_endian(bytes, 12, 2),
        .color_count = is_known ? mode : 0,
        .sample_size = bytes_big_endian(bytes, 22, 2) / 8,
        .count_size = compression ? length_size / 2 : 0,
        .at_data = at_picture + 2,
        // The count of layers is then negative.
        .is_matted = layers_size > length_size && bytes_at(bytes, at + 2 * length_size) >= 0x80,
    };
}

bool psd_read_header(image_file *file, tumble_error *error)
{
    const psd_layout layout = psd_layout_of(file->bytes);
    file->height = bytes_big_endian(file->bytes, 14, 4);
    file->width = bytes_big_endian(file->bytes, 18, 4);
    file->is_grey = layout.color_count == 1;
    file->may_have_alpha = layout.channel_count > layout.color_count && layout.color_count < 4;
    if (layout.at_data >= file->bytes.size || layout.channel_count < layout.color_count)
        return image_damaged(file, "it has no merged picture", error);
    if (layout.color_count == 0 || layout.sample_size < 1 || layout.sample_size > 2)
        return image_unsupported(file, "other than 8 or 16 bits of grey, RGB or CMYK", error);
    file->capacity = (double)(file->bytes.size - layout.at_data) * (layout.count_size ? 64 : 1) /
                     (layout.color_count * layout.sample_size);
    return true;
}

// PackBits: a code below 128 precedes that many bytes and one more, and a higher code repeats a
// byte.
static bool unpack_bits(uint8_t *row, size_t size, byte_span packed)
{
    for (size_t at = 0, filled = 0; filled < size;) {
        const uint32_t code = bytes_at(packed, at++);
        const size_t count = code < 128 ? code + 1 : code > 128 ? 257 - code : 0;
        const size_t used = code < 128 ? count : code > 128;
        if (!bytes_hold(packed, at, used) || count > size - filled)
            return false;
        if (code < 128)
            memcpy(row + filled, packed.bytes + at, count);
        else
            memset(row + filled, (int)bytes_at(packed, at), count);
        at += used;
        filled += count;
    }
    return true;
}

// Adds one channel's row to the pixels. The fourth channel of CMYK is the light that black lets by.
static void psd_merge_row(uint32_t *pixels, size_t width, const uint8_t *row,
                          const psd_layout *layout, uint32_t channel)
{
    for (size_t x = 0; x < width; x++) {
        const uint32_t level = row[x * layout->sample_size], old = channel ? pixels[x] : 0;
        if (channel == layout->color_count)
            pixels[x] = level << 24 | (old & 0xffffff);
        else if (channel == 3)
            pixels[x] =
                color_from_levels((old >> 16 & 255) * level / 255, (old >> 8 & 255) * level / 255,
                                  (old & 255) * level / 255);
        else
            pixels[x] = COLOR_OPAQUE | old |
                        (layout->color_count == 1 ? level * 0x010101 : level << (16 - 8 * channel));
    }
}

bool psd_decode(const decoding *job)
{
    const image_file *file = job->file;
    const psd_layout layout = psd_layout_of(file->bytes);
    if (!decoding_allocate(job))
        return false;
    const size_t row_size = (size_t)file->width * layout.sample_size;
    const size_t row_count = (size_t)(layout.color_count + file->may_have_alpha) * file->height;
    size_t at = layout.at_data + layout.count_size * layout.channel_count * file->height;
    for (size_t i = 0; i < row_count; i++) {
        uint8_t unpacked[2 * IMAGE_MAX_SIZE];
        const size_t size =
            layout.count_size
                ? bytes_big_endian(file->bytes, layout.at_data + i * layout.count_size,
                                   layout.count_size)
                : row_size;
        const byte_span row = bytes_slice(file->bytes, at, size);
        if (!row.size || (layout.count_size && !unpack_bits(unpacked, row_size, row)))
            return image_damaged(file, IMAGE_CUT_SHORT, job->error);
        psd_merge_row(job->image->pixels + i % file->height * file->width, file->width,
                      layout.count_size ? unpacked : row.bytes, &layout,
                      (uint32_t)(i / file->height));
        at += size;
    }
    if (file->may_have_alpha && layout.is_matted)
        image_remove_matte(job->image, 255);
    else
        image_drop_empty_alpha(job->image);
    return true;
}
