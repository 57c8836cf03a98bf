// Decodes plain texels, BC1 to BC5, BC7 and UASTC, which the Khronos Data Format Specification
// defines. A block has a few colours, its *endpoints*, and each texel has a weight that blends two
// of them. BC7 and UASTC may *partition* a block into subsets with endpoints of their own.
#include "load/image/texels.h"

#include "load/image/decode.h"
#include "os/memory.h"

// Stretches a value of `bits` bits, from 4 to 8, to a level from 0 to 255.
static inline uint32_t widen(uint32_t value, uint32_t bits)
{
    return (value << (8 - bits) | value >> (2 * bits - 8)) & 255;
}

uint32_t texel_from_normal(uint32_t x, uint32_t y)
{
    const float across = (float)x / 127.5f - 1, up = (float)y / 127.5f - 1;
    const float out = sqrtf(saturate(1 - across * across - up * up));
    return color_from_levels(x, y, color_level(out / 2 + 0.5f));
}

static void decode_plain(image *image, const texel_format *format, const uint8_t *bytes)
{
    const uint32_t *masks = format->masks;
    const size_t count = image_pixel_count(image), size = format->size;
    // The usual kind is a pixel already.
    if (size >= 3 && masks[0] == 0xff0000 && masks[1] == 0xff00 && masks[2] == 0xff &&
        (masks[3] == 0 || (masks[3] == COLOR_OPAQUE && size == 4))) {
        for (size_t i = 0; i < count; i++, bytes += size)
            image->pixels[i] =
                masks[3] ? load_le32(bytes) : color_from_levels(bytes[2], bytes[1], bytes[0]);
        return;
    }
    uint32_t shifts[4];
    float scales[4];
    for (int k = 0; k < 4; k++) {
        shifts[k] = masks[k] ? (uint32_t)__builtin_ctz(masks[k]) : 0;
        scales[k] = masks[k] ? 255 / (float)(masks[k] >> shifts[k]) : 0;
    }
    const bool is_grey = !masks[1] && !masks[2], is_normal = masks[1] && !masks[2];
    for (size_t i = 0; i < count; i++, bytes += size) {
        const uint32_t texel = i + 4 < count
                                   ? load_le32(bytes)
                                   : bytes_little_endian((byte_span){bytes, size}, 0, size);
        uint32_t levels[4];
        for (int k = 0; k < 4; k++)
            levels[k] = (uint32_t)((float)((texel & masks[k]) >> shifts[k]) * scales[k] + 0.5f);
        const uint32_t color = is_grey     ? levels[0] * 0x010101
                               : is_normal ? texel_from_normal(levels[0], levels[1])
                                           : color_from_levels(levels[0], levels[1], levels[2]);
        image->pixels[i] = (masks[3] ? levels[3] : 255) << 24 | (color & 0xffffff);
    }
}

// BC1 to BC5

// Two 5:6:5 endpoints with two colours between them. In BC1 itself, endpoints in rising order have
// one colour between them, and the fourth is a hole.
static void decode_bc1(uint32_t block[16], const uint8_t *bytes, bool may_have_holes)
{
    const uint32_t ends[2] = {load_le16(bytes), load_le16(bytes + 2)},
                   indices = load_le32(bytes + 4);
    const bool has_holes = may_have_holes && ends[0] <= ends[1];
    uint32_t colors[4] = {COLOR_OPAQUE, COLOR_OPAQUE, COLOR_OPAQUE, has_holes ? 0 : COLOR_OPAQUE};
    for (uint32_t k = 0, low_bit = 0; k < 3; k++) {
        const uint32_t bits = k == 1 ? 6 : 5, mask = (1u << bits) - 1;
        const uint32_t a = widen(ends[0] >> low_bit & mask, bits),
                       b = widen(ends[1] >> low_bit & mask, bits);
        colors[0] |= a << 8 * k;
        colors[1] |= b << 8 * k;
        colors[2] |= (has_holes ? (a + b) / 2 : (2 * a + b) / 3) << 8 * k;
        colors[3] |= (has_holes ? 0 : (a + 2 * b) / 3) << 8 * k;
        low_bit += bits;
    }
    for (int i = 0; i < 16; i++)
        block[i] = colors[indices >> 2 * i & 3];
}

// One channel: two endpoints with six levels between them or, in rising order, four and 0 and 255.
static void decode_bc4(uint8_t block[16], const uint8_t *bytes, bool is_signed)
{
    const uint32_t flip = is_signed ? 0x80 : 0, a = bytes[0] ^ flip, b = bytes[1] ^ flip;
    const uint32_t steps = a > b ? 7 : 5;
    uint8_t levels[8] = {(uint8_t)a, (uint8_t)b, [7] = 255};
    for (uint32_t i = 1; i < steps; i++)
        levels[1 + i] = (uint8_t)(((steps - i) * a + i * b) / steps);
    const uint64_t indices = load_le64(bytes) >> 16;
    for (int i = 0; i < 16; i++)
        block[i] = levels[indices >> 3 * i & 7];
}

// BC2 and BC3 are a block of alphas and then a BC1 block. BC5 is a BC4 block for x and one for y.
static void decode_bc2_to_bc5(uint32_t block[16], const uint8_t *bytes, const texel_format *format)
{
    uint8_t first[16], second[16];
    for (int i = 0; format->coding == TEXELS_BC2 && i < 16; i++)
        first[i] = (uint8_t)((bytes[i / 2] >> i % 2 * 4 & 15) * 17);
    if (format->coding != TEXELS_BC2)
        decode_bc4(first, bytes, format->is_signed);
    if (format->coding == TEXELS_BC4) {
        for (int i = 0; i < 16; i++)
            block[i] = pixel_from_channels(&first[i], 1);
    } else if (format->coding == TEXELS_BC5) {
        decode_bc4(second, bytes + 8, format->is_signed);
        for (int i = 0; i < 16; i++)
            block[i] = texel_from_normal(first[i], second[i]);
    } else {
        decode_bc1(block, bytes + 8, false);
        for (int i = 0; i < 16; i++)
            block[i] = (uint32_t)first[i] << 24 | (block[i] & 0xffffff);
    }
}

// BC7

// A partition gives each texel's subset in two bits, with the first texel's lowest.
static const uint32_t bc7_partitions[2][64] = {
    {
        0x50505050, 0x40404040, 0x54545454, 0x54505040, 0x50404000, 0x55545450, 0x55545040,
        0x54504000, 0x50400000, 0x55555450, 0x55544000, 0x54400000, 0x55555440, 0x55550000,
        0x55555500, 0x55000000, 0x55150100, 0x00004054, 0x15010000, 0x00405054, 0x00004050,
        0x15050100, 0x05010000, 0x40505054, 0x00404050, 0x05010100, 0x14141414, 0x05141450,
        0x01155440, 0x00555500, 0x15014054, 0x05414150, 0x44444444, 0x55005500, 0x11441144,
        0x05055050, 0x05500550, 0x11114444, 0x41144114, 0x44111144, 0x15055054, 0x01055040,
        0x05041050, 0x05455150, 0x14414114, 0x50050550, 0x41411414, 0x00141400, 0x00041504,
        0x00105410, 0x10541000, 0x04150400, 0x50410514, 0x41051450, 0x05415014, 0x14054150,
        0x41050514, 0x41505014, 0x40011554, 0x54150140, 0x50505500, 0x00555050, 0x15151010,
        0x54540404,
    },
    {
        0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0,
        0x5a5a5050, 0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4,
        0xa9a59450, 0x2a0a4250, 0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454,
        0x6a6a4040, 0xa4a45000, 0x1a1a0500, 0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400,
        0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200, 0xa9a58000, 0x5090a0a8, 0xa8a09050,
        0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50, 0x500aa550, 0xaaaa4444,
        0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600, 0xaa444444,
        0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
        0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44,
        0x2a4a5254,
    }};

// A subset's *anchor* is a texel whose weight is stored without its top bit. The first subset's is
// texel 0. For each partition, these hexadecimal digits are the anchors of the second of two
// subsets, of the second of three, and of the third.
static const char bc7_anchors[3][65] = {
    "fffffffffffffffff282288f28228822ff6828ff28222ff66268ff22fffff22f",
    "33ff83ff88666533338f336a588685ff8f356a8ff3f5ffff3f55585a5a8dfc33",
    "f883ff38fffffff8f8f3f8f83f6affa8f3faa89a6f8f3668f3ffffffffff3ff8",
};

// The number of subsets, and then the bits of each field.
static const struct bc7_mode {
    uint8_t subsets, partition, rotation, selection, color, alpha;
    uint8_t endpoint_parity, subset_parity; // A lowest bit that all the channels share.
    uint8_t weight, second_weight;
} bc7_modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 0, 2, 0}, {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0},
};

// Weights run from 0 to 64. `anchors` has a bit for each anchor.
static void read_bc7_weights(uint32_t weights[16], bit_stream *stream, uint32_t bits,
                             uint32_t anchors)
{
    const float step = 64 / (float)((1 << bits) - 1);
    for (int i = 0; i < 16; i++)
        weights[i] = (uint32_t)((float)bits_read(stream, bits - (anchors >> i & 1)) * step + 0.5f);
}

static void read_bc7_endpoints(uint32_t ends[6][4], bit_stream *stream, const struct bc7_mode *mode)
{
    const uint32_t count = 2u * mode->subsets,
                   parity_bits = mode->endpoint_parity + mode->subset_parity;
    for (uint32_t k = 0; k < 4; k++)
        for (uint32_t i = 0; i < count; i++)
            ends[i][k] = bits_read(stream, k < 3 ? mode->color : mode->alpha);
    for (uint32_t i = 0, parity = 0; i < count; i++) {
        if (mode->endpoint_parity || i % 2 == 0)
            parity = bits_read(stream, parity_bits);
        for (uint32_t k = 0; k < 4; k++) {
            const uint32_t bits = k < 3 ? mode->color : mode->alpha;
            ends[i][k] = bits ? widen(ends[i][k] << parity_bits | parity, bits + parity_bits) : 255;
        }
    }
}

static void decode_bc7(uint32_t block[16], const uint8_t *bytes)
{
    if (bytes[0] == 0) { // The mode is the number of the first set bit, so this block has none.
        memset(block, 0, 16 * sizeof *block);
        return;
    }
    const struct bc7_mode *mode = &bc7_modes[__builtin_ctz(bytes[0])];
    bit_stream stream = {{bytes, 16}, (size_t)(mode - bc7_modes) + 1};
    const uint32_t number = bits_read(&stream, mode->partition);
    const uint32_t rotation = bits_read(&stream, mode->rotation);
    const uint32_t selection = bits_read(&stream, mode->selection);
    const uint32_t partition = mode->subsets > 1 ? bc7_partitions[mode->subsets - 2][number] : 0;
    uint32_t ends[6][4], weights[2][16], anchors = 1;
    for (int subset = 1; subset < mode->subsets; subset++) {
        const char digit = bc7_anchors[mode->subsets - 3 + subset][number];
        anchors |= 1u << (digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    read_bc7_endpoints(ends, &stream, mode);
    read_bc7_weights(weights[0], &stream, mode->weight, anchors);
    if (mode->second_weight)
        read_bc7_weights(weights[1], &stream, mode->second_weight, anchors);
    for (int i = 0; i < 16; i++) {
        const size_t subset = partition >> 2 * i & 3;
        uint8_t levels[4];
        for (uint32_t k = 0; k < 4; k++) {
            const uint32_t weight = weights[mode->second_weight ? selection ^ (k == 3) : 0][i];
            // A rotation swaps alpha with red, green or blue.
            const uint32_t place = rotation && k == 3 ? rotation - 1 : k + 1 == rotation ? 3 : k;
            levels[place] = (uint8_t)((ends[2 * subset][k] * (64 - weight) +
                                       ends[2 * subset + 1][k] * weight + 32) >>
                                      6);
        }
        block[i] = pixel_from_channels(levels, 4);
    }
}

// UASTC

// These are packed as BC7's are. Each subset's anchor is its first texel.
static const uint32_t uastc_halves[30] = {
    0x50505050, 0x40404040, 0x01010101, 0x54505040, 0x05151555, 0x55545450, 0x00010515, 0x01051555,
    0x50400000, 0x00000105, 0x55544000, 0x01155555, 0x00000115, 0x00005555, 0x55555500, 0x00555555,
    0x55551501, 0x40545555, 0x00405054, 0x00004050, 0x15050100, 0x50545555, 0x15050501, 0x00404050,
    0x50545455, 0x14141414, 0x55000055, 0x11111111, 0x00550055, 0x05145041,
};
static const uint32_t uastc_thirds[11] = {
    0xa5a50000, 0xaa005555, 0xaa000055, 0x0000aa55, 0x25252525, 0x94949494,
    0x58585858, 0x56560202, 0x92929292, 0x55aa0055, 0xa05050a0,
};
static const uint32_t uastc_halves_of_mode_7[19] = {
    0x00005500, 0x10101010, 0x00010505, 0x50504000, 0x55005555, 0x04040404, 0x55555040,
    0x50505054, 0x05500005, 0x00005454, 0x15150000, 0x05000005, 0x00005054, 0x55554000,
    0x14555555, 0x01050505, 0x01015555, 0x01051450, 0x00005455,
};

enum { UASTC_SOLID_MODE = 8 };

static const struct uastc_mode {
    uint8_t code, code_bits; // The block's first bits.
    uint8_t hint_bits;       // These only help to convert the block to other codings.
    uint8_t channels;        // As for pixel_from_channels().
    uint8_t subsets;
    uint8_t planes; // With two, one channel has weights of its own.
    // Each channel of an endpoint is `endpoint_bits` bits and one digit in this radix: 1, 3 or 5.
    uint8_t radix, endpoint_bits;
    uint8_t weight_bits;
} uastc_modes[] = {
    {0x01, 4, 15, 3, 1, 1, 3, 6, 4}, {0x35, 6, 15, 3, 1, 1, 1, 8, 2},
    {0x1d, 5, 15, 3, 2, 1, 1, 4, 3}, {0x03, 5, 15, 3, 3, 1, 3, 2, 2},
    {0x13, 5, 15, 3, 2, 1, 5, 3, 2}, {0x0b, 5, 15, 3, 1, 1, 1, 8, 3},
    {0x1b, 5, 15, 3, 1, 2, 5, 5, 2}, {0x07, 5, 15, 3, 2, 1, 5, 3, 2},
    {0x17, 5, 0, 4, 1, 1, 1, 8, 0},  {0x0f, 5, 23, 4, 2, 1, 1, 4, 2},
    {0x02, 3, 17, 4, 1, 1, 3, 4, 4}, {0x00, 2, 17, 4, 1, 2, 3, 4, 2},
    {0x06, 3, 17, 4, 1, 1, 3, 6, 3}, {0x1f, 5, 23, 4, 1, 2, 1, 8, 1},
    {0x0d, 5, 23, 4, 1, 1, 1, 8, 2}, {0x05, 7, 23, 2, 1, 1, 1, 8, 4},
    {0x15, 6, 23, 2, 2, 1, 1, 8, 2}, {0x25, 6, 23, 2, 1, 2, 1, 8, 2},
    {0x09, 4, 15, 3, 1, 1, 1, 5, 5},
};

// ASTC's way to a level: the lowest bit mirrors the range, and the other bits are spread over nine.
static uint32_t unquantize_endpoint(const struct uastc_mode *mode, uint32_t digit, uint32_t bits)
{
    if (mode->radix == 1)
        return widen(bits, mode->endpoint_bits);
    const uint32_t high = bits >> 1, mirror = bits & 1 ? 0x1ff : 0;
    const uint32_t count = mode->endpoint_bits; // Even with threes, and odd with fives.
    const uint32_t spread = count == 2   ? digit * 93 + high * 0x116
                            : count == 3 ? digit * 26 + (high << 7 | high << 1 | high >> 1)
                            : count == 4 ? digit * 22 + (high << 6 | high)
                            : count == 5 ? digit * 6 + (high << 5 | high >> 3)
                                         : digit * 5 + (high << 4 | high >> 4);
    return (mirror & 0x80) | (spread ^ mirror) >> 2;
}

// The order is by subset, then by channel, then low and high. All the digits come first, packed
// five threes or three fives at a time.
static void read_uastc_endpoints(uint32_t ends[18], bit_stream *stream,
                                 const struct uastc_mode *mode)
{
    static const uint8_t bits_of_threes[] = {0, 2, 4, 5, 7, 8};
    const uint32_t count = 2u * mode->channels * mode->subsets, group = mode->radix == 3 ? 5 : 3;
    for (uint32_t first = 0; mode->radix > 1 && first < count; first += group) {
        const uint32_t size = MIN(group, count - first);
        uint32_t packed = bits_read(stream, mode->radix == 3 ? bits_of_threes[size] : 7);
        for (uint32_t i = 0; i < size; i++, packed /= mode->radix)
            ends[first + i] = packed % mode->radix;
    }
    for (uint32_t i = 0; i < count; i++)
        ends[i] = unquantize_endpoint(mode, ends[i], bits_read(stream, mode->endpoint_bits));
}

// Returns false for a block that is not valid.
static bool decode_uastc(uint32_t block[16], const uint8_t *bytes)
{
    const struct uastc_mode *mode = uastc_modes;
    while ((bytes[0] & ((1 << mode->code_bits) - 1)) != mode->code)
        if (++mode == uastc_modes + COUNT_OF(uastc_modes))
            return false;
    bit_stream stream = {{bytes, 16}, (size_t)mode->code_bits + mode->hint_bits};
    uint8_t levels[4] = {0};
    if (mode == &uastc_modes[UASTC_SOLID_MODE]) {
        for (int k = 0; k < 4; k++)
            levels[k] = (uint8_t)bits_read(&stream, 8);
        for (int i = 0; i < 16; i++)
            block[i] = pixel_from_channels(levels, 4);
        return true;
    }
    uint32_t partition = 0;
    if (mode->subsets > 1) {
        const bool is_thirds = mode->subsets == 3, is_mode_7 = mode == &uastc_modes[7];
        const uint32_t number = bits_read(&stream, is_thirds ? 4 : 5);
        if (number >= (is_thirds   ? COUNT_OF(uastc_thirds)
                       : is_mode_7 ? COUNT_OF(uastc_halves_of_mode_7)
                                   : COUNT_OF(uastc_halves)))
            return false;
        partition = (is_thirds   ? uastc_thirds
                     : is_mode_7 ? uastc_halves_of_mode_7
                                 : uastc_halves)[number];
    }
    const uint32_t channels = mode->channels, bits = mode->weight_bits;
    const uint32_t own_channel = mode->planes == 1 ? 4 : channels == 2 ? 1 : bits_read(&stream, 2);
    uint32_t ends[18] = {0};
    read_uastc_endpoints(ends, &stream, mode);
    for (uint32_t i = 0; i < 2 * channels * mode->subsets; i++)
        ends[i] *= 0x101;
    // A weight's bits are repeated to make six, and the upper half is raised by 1 to reach 64.
    static const uint16_t repeats[] = {0, 63 << 4, 21 << 4, 9 << 4, 17 << 2, 33};
    for (uint32_t i = 0, seen_subsets = 0; i < 16; i++) {
        const uint32_t subset = partition >> 2 * i & 3, is_anchor = ~seen_subsets >> subset & 1;
        seen_subsets |= 1u << subset;
        uint32_t weights[2] = {0};
        for (uint32_t plane = 0; plane < mode->planes; plane++) {
            const uint32_t weight = bits_read(&stream, bits - is_anchor) * repeats[bits] >> 4;
            weights[plane] = weight + (weight > 32);
        }
        const uint32_t *end = &ends[(size_t)2 * channels * subset];
        for (uint32_t k = 0; k < channels; k++, end += 2) {
            const uint32_t weight = weights[k == own_channel];
            levels[k] = (uint8_t)((end[0] * (64 - weight) + end[1] * weight + 32) >> 14);
        }
        block[i] = pixel_from_channels(levels, channels);
    }
    return true;
}

static size_t block_size(texel_coding coding)
{
    return coding == TEXELS_BC1 || coding == TEXELS_BC4 ? 8 : 16;
}

uint64_t texels_size(const texel_format *format, uint32_t width, uint32_t height)
{
    assert(width <= IMAGE_MAX_SIZE && height <= IMAGE_MAX_SIZE);
    if (format->coding == TEXELS_PLAIN)
        return (uint64_t)width * height * format->size;
    return block_size(format->coding) * ((width + 3) / 4) * ((height + 3) / 4);
}

// Most BC1 images have no holes. Looking for a hole takes a small share of the time of decoding.
bool texels_may_have_alpha(const texel_format *format, byte_span bytes)
{
    if (format->coding != TEXELS_BC1)
        return format->coding == TEXELS_PLAIN
                   ? format->masks[3] != 0
                   : format->coding != TEXELS_BC4 && format->coding != TEXELS_BC5;
    for (size_t at = 0; at + 8 <= bytes.size; at += 8) {
        const uint8_t *block = bytes.bytes + at;
        const uint32_t indices = load_le32(block + 4);
        if (load_le16(block) <= load_le16(block + 2) && indices & indices >> 1 & 0x55555555)
            return true;
    }
    return false;
}

void texels_decode(image *image, const texel_format *format, const uint8_t *bytes)
{
    enum { INVALID_COLOR = 0xff00ff }; // Magenta, as the specification asks.
    const texel_coding coding = format->coding;
    assert(coding != TEXELS_UNKNOWN && coding != TEXELS_ETC1S);
    if (coding == TEXELS_PLAIN) {
        decode_plain(image, format, bytes);
        return;
    }
    for (uint32_t top = 0; top < image->height; top += 4)
        for (uint32_t left = 0; left < image->width; left += 4, bytes += block_size(coding)) {
            uint32_t block[16];
            if (coding == TEXELS_BC1)
                decode_bc1(block, bytes, true);
            else if (coding == TEXELS_BC7)
                decode_bc7(block, bytes);
            else if (coding != TEXELS_UASTC)
                decode_bc2_to_bc5(block, bytes, format);
            else if (!decode_uastc(block, bytes))
                for (int i = 0; i < 16; i++)
                    block[i] = COLOR_OPAQUE | INVALID_COLOR;
            texels_store_block(image, left, top, block);
        }
}
