// Decodes ETC1S under BasisLZ, as the appendices of the KTX 2.0 specification define it.
//
// A block of 4x4 texels is an *endpoint*, which is four shades of one colour, and a *selector*,
// which picks a shade for each texel. A file has one codebook of each. An image's *slice* gives two
// codebook indices for each block, under Huffman codes. Alpha is a second, grey slice.
#include "base/arena.h"
#include "load/image/texels.h"

enum { MAX_CODE_BITS = 16, QUICK_BITS = 10, MAX_SYMBOLS = 1 << 14, MAX_HISTORY = 1 << 13 };

// Bits that are no code give this symbol, which is out of range wherever a symbol is used.
enum { NO_SYMBOL = 1 << 20 };

// A canonical Huffman code, as in Deflate.
typedef struct huffman {
    uint16_t counts[MAX_CODE_BITS + 1]; // Of the codes of each length.
    uint16_t symbols[MAX_SYMBOLS];      // In the order of their codes.
    uint32_t quick[1 << QUICK_BITS]; // For the next bits, symbol << 8 | length; 0 for a long code.
} huffman;

typedef struct decoder {
    const etc1s_data *data;
    huffman codes[4];      // Each section of the file has up to four.
    uint32_t (*shades)[4]; // The endpoints, as pixels from dark to light.
    uint32_t *selectors;   // Two bits a texel, with the first texel's lowest.
    uint32_t history_size;
} decoder;

static bool huffman_build(huffman *code, const uint8_t *lengths, uint32_t count)
{
    memset(code->counts, 0, sizeof code->counts);
    memset(code->quick, 0, sizeof code->quick);
    for (uint32_t symbol = 0; symbol < count; symbol++)
        code->counts[lengths[symbol]]++;
    code->counts[0] = 0;
    uint32_t next_bits[MAX_CODE_BITS + 1] = {0}, next_place[MAX_CODE_BITS + 1] = {0};
    for (uint32_t length = 1; length <= MAX_CODE_BITS; length++) {
        next_bits[length] = (next_bits[length - 1] + code->counts[length - 1]) << 1;
        next_place[length] = next_place[length - 1] + code->counts[length - 1];
        if (next_bits[length] + code->counts[length] > 1u << length)
            return false;
    }
    for (uint32_t symbol = 0; symbol < count; symbol++) {
        const uint32_t length = lengths[symbol];
        if (length == 0)
            continue;
        code->symbols[next_place[length]++] = (uint16_t)symbol;
        // A code's highest bit comes first in the stream.
        uint32_t reversed = 0;
        for (uint32_t i = 0, bits = next_bits[length]++; i < length; i++)
            reversed = reversed << 1 | (bits >> i & 1);
        for (; length <= QUICK_BITS && reversed < COUNT_OF(code->quick); reversed += 1u << length)
            code->quick[reversed] = symbol << 8 | length;
    }
    return true;
}

static inline uint32_t read_symbol(bit_stream *stream, const huffman *code)
{
    uint32_t bits = bits_peek(stream);
    const uint32_t quick = code->quick[bits % COUNT_OF(code->quick)];
    if (quick) {
        stream->at += quick & 255;
        return quick >> 8;
    }
    // `rank` counts from the first code of this length, and `place` is that code's in `symbols`.
    for (uint32_t length = 1, rank = 0, place = 0; length <= MAX_CODE_BITS; length++, bits >>= 1) {
        rank = rank << 1 | (bits & 1);
        if (rank < code->counts[length]) {
            stream->at += length;
            return code->symbols[place + rank];
        }
        rank -= code->counts[length];
        place += code->counts[length];
    }
    return NO_SYMBOL;
}

// A code is stored as its symbols' lengths, with runs, under a small code of its own.
static bool read_code(huffman *code, bit_stream *stream)
{
    enum { FIRST_RUN = 17, FIRST_REPEAT = 19 }; // Two runs of zeros, then two of the last length.
    static const uint8_t order[] = {17, 18, 19, 20, 0,  8, 7,  9, 6,  10, 5,
                                    11, 4,  12, 3,  13, 2, 14, 1, 15, 16};
    static const uint8_t run_bits[] = {3, 7, 2, 7}, shortest_runs[] = {3, 11, 3, 7};
    uint8_t lengths[MAX_SYMBOLS] = {0};
    const uint32_t count = bits_read(stream, 14), small_count = count ? bits_read(stream, 5) : 0;
    if (small_count > COUNT_OF(order))
        return false;
    for (uint32_t i = 0; i < small_count; i++)
        lengths[order[i]] = (uint8_t)bits_read(stream, 3);
    if (!huffman_build(code, lengths, COUNT_OF(order)))
        return false;
    for (uint32_t filled = 0; filled < count;) {
        const uint32_t symbol = read_symbol(stream, code);
        if (symbol < FIRST_RUN) {
            lengths[filled++] = (uint8_t)symbol;
            continue;
        }
        if (symbol == NO_SYMBOL || (symbol >= FIRST_REPEAT && filled == 0))
            return false;
        const uint32_t run =
            bits_read(stream, run_bits[symbol - FIRST_RUN]) + shortest_runs[symbol - FIRST_RUN];
        if (run > count - filled)
            return false;
        memset(lengths + filled, symbol >= FIRST_REPEAT ? lengths[filled - 1] : 0, run);
        filled += run;
    }
    return huffman_build(code, lengths, count);
}

static bool read_codes(decoder *decoder, bit_stream *stream, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!read_code(&decoder->codes[i], stream))
            return false;
    return true;
}

static bool is_within(const bit_stream *stream)
{
    return stream->at <= 8 * stream->bytes.size;
}

// An endpoint is a 5-bit colour and a contrast, each stored as a step from the last endpoint's.
static bool read_endpoints(decoder *decoder)
{
    static const int16_t offsets[8][2] = {{2, 8},   {5, 17},  {9, 29},   {13, 42},
                                          {18, 60}, {24, 80}, {33, 106}, {47, 183}};
    bit_stream stream = {.bytes = decoder->data->endpoints};
    if (!read_codes(decoder, &stream, 4))
        return false;
    const bool is_grey = bits_read(&stream, 1);
    uint32_t contrast = 0, color[3] = {16, 16, 16};
    for (uint32_t i = 0; i < decoder->data->endpoint_count; i++) {
        contrast = (contrast + read_symbol(&stream, &decoder->codes[3])) % 8;
        for (int k = 0; k < 3; k++) {
            const huffman *code = &decoder->codes[(color[k] > 9) + (color[k] > 21)];
            color[k] = is_grey && k > 0 ? color[0] : (color[k] + read_symbol(&stream, code)) % 32;
        }
        const int16_t *by = offsets[contrast];
        const int32_t shifts[4] = {-by[1], -by[0], by[0], by[1]};
        for (int shade = 0; shade < 4; shade++) {
            uint32_t pixel = 255;
            for (int k = 0; k < 3; k++)
                pixel = pixel << 8 |
                        (uint32_t)CLAMP((int32_t)(color[k] << 3 | color[k] >> 2) + shifts[shade], 0,
                                        255);
            decoder->shades[i][shade] = pixel;
        }
    }
    return is_within(&stream);
}

// A selector is a byte for each row: raw, or as the bits that differ from the last selector's.
static bool read_selectors(decoder *decoder)
{
    bit_stream stream = {.bytes = decoder->data->selectors};
    const uint32_t reserved = bits_read(&stream, 2), is_raw = bits_read(&stream, 1);
    if (reserved || !read_codes(decoder, &stream, !is_raw))
        return false;
    for (uint32_t i = 0; i < decoder->data->selector_count; i++) {
        const bool is_coded = !is_raw && i > 0;
        uint32_t selector = is_coded ? decoder->selectors[i - 1] : 0;
        for (int row = 0; row < 4; row++)
            selector ^=
                (is_coded ? read_symbol(&stream, decoder->codes) & 255 : bits_read(&stream, 8))
                << 8 * row;
        decoder->selectors[i] = selector;
    }
    return is_within(&stream);
}

// The four codes of the slices.
enum { PREDICTION_CODE, ENDPOINT_CODE, SELECTOR_CODE, RUN_CODE };

// Where the decoding of a slice has got to.
typedef struct slice {
    bit_stream stream;
    uint32_t predictions, prediction_run; // The last 2x2 blocks' predictions, and repeats to come.
    uint32_t selector_run;                // The blocks to come that repeat `history[0]`.
    uint32_t history_cursor;              // It circles in the second half of `history`.
    uint16_t history[MAX_HISTORY];        // Recent selectors. Each use halves a selector's place.
    uint16_t endpoints[2][IMAGE_MAX_SIZE / 4];     // Of this row of blocks and of the row above.
    uint8_t group_predictions[IMAGE_MAX_SIZE / 8]; // Of this row of 2x2 groups.
} slice;

// A number in chunks of `bits` bits, the lowest first. One more bit says whether a chunk follows.
static uint32_t read_chunks(bit_stream *stream, uint32_t bits)
{
    uint32_t value = 0;
    for (uint32_t shift = 0; shift < 32; shift += bits) {
        value |= bits_read(stream, bits) << shift;
        if (!bits_read(stream, 1))
            break;
    }
    return value;
}

// A block takes its endpoint from a neighbour, or as a step from the last block's. Each group of
// 2x2 blocks has one symbol with its four predictions. The result may be out of range.
static uint32_t read_endpoint(slice *slice, const decoder *decoder, uint32_t x, uint32_t y,
                              uint32_t last)
{
    enum { FROM_LEFT, FROM_ABOVE, FROM_CORNER, REPEAT = 256, SHORTEST_RUN = 3 };
    if (x % 2 == 0 && y % 2 == 0) {
        if (slice->prediction_run > 0) {
            slice->prediction_run--;
        } else {
            const uint32_t symbol = read_symbol(&slice->stream, &decoder->codes[PREDICTION_CODE]);
            if (symbol > REPEAT)
                return NO_SYMBOL;
            if (symbol == REPEAT)
                slice->prediction_run = read_chunks(&slice->stream, 4) + SHORTEST_RUN - 1;
            else
                slice->predictions = symbol;
        }
        slice->group_predictions[x / 2] = (uint8_t)slice->predictions;
    }
    const uint16_t *above = slice->endpoints[~y & 1];
    switch (slice->group_predictions[x / 2] >> (y % 2 * 4 + x % 2 * 2) & 3) {
    case FROM_LEFT:
        return last;
    case FROM_ABOVE:
        return above[x];
    case FROM_CORNER:
        return x > 0 ? above[x - 1] : NO_SYMBOL;
    default:
        last += read_symbol(&slice->stream, &decoder->codes[ENDPOINT_CODE]);
        return last < decoder->data->endpoint_count ? last : last - decoder->data->endpoint_count;
    }
}

// A symbol is a selector, or a place in the history, or starts a run. The result may be out of
// range.
static uint32_t read_selector(slice *slice, const decoder *decoder)
{
    enum { LONG_RUN = 63, SHORTEST_RUN = 3 };
    const uint32_t count = decoder->data->selector_count, size = decoder->history_size;
    if (slice->selector_run > 0) {
        slice->selector_run--;
        return slice->history[0];
    }
    const uint32_t symbol = read_symbol(&slice->stream, &decoder->codes[SELECTOR_CODE]);
    if (symbol < count) {
        slice->history[slice->history_cursor++] = (uint16_t)symbol;
        if (slice->history_cursor >= size)
            slice->history_cursor = size / 2;
        return symbol;
    }
    const uint32_t place = symbol - count;
    if (place > size)
        return NO_SYMBOL;
    if (place == size) {
        const uint32_t run = read_symbol(&slice->stream, &decoder->codes[RUN_CODE]);
        slice->selector_run =
            (run == LONG_RUN ? read_chunks(&slice->stream, 7) : run) + SHORTEST_RUN - 1;
        return run > LONG_RUN ? NO_SYMBOL : slice->history[0];
    }
    const uint16_t selector = slice->history[place];
    slice->history[place] = slice->history[place / 2];
    return slice->history[place / 2] = selector;
}

// With `is_alpha`, the slice's green becomes the alpha of the pixels that are there.
static bool decode_slice(image *image, const decoder *decoder, byte_span bytes, bool is_alpha)
{
    slice slice = {.stream.bytes = bytes, .history_cursor = decoder->history_size / 2};
    uint32_t endpoint = 0;
    for (uint32_t y = 0; 4 * y < image->height; y++) {
        for (uint32_t x = 0; 4 * x < image->width; x++) {
            endpoint = read_endpoint(&slice, decoder, x, y, endpoint);
            const uint32_t index = read_selector(&slice, decoder);
            if (endpoint >= decoder->data->endpoint_count || index >= decoder->data->selector_count)
                return false;
            slice.endpoints[y & 1][x] = (uint16_t)endpoint;
            uint32_t block[16];
            for (uint32_t i = 0; i < 16; i++)
                block[i] = decoder->shades[endpoint][decoder->selectors[index] >> 2 * i & 3];
            if (!is_alpha)
                texels_store_block(image, 4 * x, 4 * y, block);
            for (uint32_t i = 0; is_alpha && i < 16; i++) {
                const size_t column = 4 * x + i % 4, row = 4 * y + i / 4;
                if (column < image->width && row < image->height)
                    image->pixels[row * image->width + column] &= block[i] << 16 | 0xffffff;
            }
        }
        if (!is_within(&slice.stream))
            return false;
    }
    return true;
}

static bool decode(image *image, decoder *decoder)
{
    const etc1s_data *data = decoder->data;
    bit_stream tables = {.bytes = data->tables};
    if (!read_endpoints(decoder) || !read_selectors(decoder) || !read_codes(decoder, &tables, 4))
        return false;
    decoder->history_size = bits_read(&tables, 13);
    return is_within(&tables) && decode_slice(image, decoder, data->color_slice, false) &&
           (!data->alpha_slice.size || decode_slice(image, decoder, data->alpha_slice, true));
}

tumble_status etc1s_decode(image *image, const etc1s_data *data)
{
    assert(data->endpoint_count <= UINT16_MAX && data->selector_count <= UINT16_MAX);
    SCOPED_FREE decoder *decoder = memory_allocate(1, sizeof *decoder);
    SCOPED_FREE uint32_t(*shades)[4] = memory_allocate(data->endpoint_count, sizeof *shades);
    SCOPED_FREE uint32_t *selectors = memory_allocate(data->selector_count, sizeof *selectors);
    if (!decoder || !shades || !selectors)
        return TUMBLE_ERROR_MEMORY;
    decoder->data = data;
    decoder->shades = shades;
    decoder->selectors = selectors;
    return decode(image, decoder) ? TUMBLE_OK : TUMBLE_ERROR_FORMAT;
}
