// The codings of texels that graphics cards read, as DDS and KTX2 files hold them.
#pragma once

#include "base/bytes.h"
#include "model/image.h"

// All but the first code blocks of 4x4 texels.
typedef enum texel_coding {
    TEXELS_UNKNOWN,
    TEXELS_PLAIN,
    TEXELS_BC1,
    TEXELS_BC2,
    TEXELS_BC3,
    TEXELS_BC4,
    TEXELS_BC5,
    TEXELS_BC7,
    TEXELS_UASTC,
    TEXELS_ETC1S,
} texel_coding;

typedef struct texel_format {
    texel_coding coding;
    uint32_t size;     // Bytes in a plain texel, from 1 to 4.
    uint32_t masks[4]; // The bits of red, green, blue and alpha in a plain texel; 0 for none.
    bool is_signed;    // BC4's and BC5's values run from -127 to 127.
} texel_format;

// The bytes that an image takes, in any coding but ETC1S.
uint64_t texels_size(const texel_format *format, uint32_t width, uint32_t height);

// Whether some texel may be less than opaque. `bytes` is a whole image.
bool texels_may_have_alpha(const texel_format *format, byte_span bytes);

// Fills the image from texels_size() bytes. Every bit pattern decodes to something.
void texels_decode(image *image, const texel_format *format, const uint8_t *bytes);

// The pixel of a normal map that stores only x and y, each as a level from 0 to 255.
uint32_t texel_from_normal(uint32_t x, uint32_t y);

// Copies the block whose corner is (left, top) into the image, as far as the image reaches.
static inline void texels_store_block(image *image, uint32_t left, uint32_t top,
                                      const uint32_t block[16])
{
    for (size_t y = 0; y < 4 && top + y < image->height; y++) {
        uint32_t *row = image->pixels + (top + y) * image->width + left;
        if (left + 4 <= image->width)
            memcpy(row, block + 4 * y, 4 * sizeof *row);
        else
            memcpy(row, block + 4 * y, (image->width - left) * sizeof *row);
    }
}

// Reads bits from the lowest of the first byte on. Zeros follow the end.
typedef struct bit_stream {
    byte_span bytes;
    size_t at; // In bits.
} bit_stream;

// The next 25 bits or more.
static inline uint32_t bits_peek(const bit_stream *stream)
{
    const size_t byte = stream->at / 8;
    return (byte + 4 <= stream->bytes.size ? load_le32(stream->bytes.bytes + byte)
                                           : bytes_little_endian(stream->bytes, byte, 4)) >>
           stream->at % 8;
}

static inline uint32_t bits_read(bit_stream *stream, uint32_t count)
{
    const uint32_t value = bits_peek(stream) & ((1u << count) - 1);
    stream->at += count;
    return value;
}

// What the images of a KTX2 file in ETC1S share, and the two slices of one image.
typedef struct etc1s_data {
    uint32_t endpoint_count, selector_count;
    byte_span endpoints, selectors, tables;
    byte_span color_slice, alpha_slice; // The second may be empty.
} etc1s_data;

// Fills the image. Returns TUMBLE_OK, TUMBLE_ERROR_FORMAT or TUMBLE_ERROR_MEMORY.
tumble_status etc1s_decode(image *image, const etc1s_data *data);
