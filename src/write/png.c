// Each pixel is stored as its difference from the pixel above, and the only matches that deflate is
// given are repeats of the last difference. A search for others takes longer than drawing, and
// saves little. PNG is ISO 15948, and deflate is RFC 1951.
#include "write/formats.h"

#include "base/sort.h"
#include "render/image.h"
#include "write/output.h"

#include <assert.h>
#include <libdeflate.h>
#include <string.h>

enum {
    FILTER_UP = 2,
    ADLER_MODULUS = 65521,
    // A token is a byte, the end of a block, or END_OF_BLOCK plus the length of a match.
    END_OF_BLOCK = 256,
    LONGEST_MATCH = 258,
    TOKEN_KINDS = END_OF_BLOCK + LONGEST_MATCH + 1,
    SYMBOL_KINDS = 286,
    LONGEST_CODE = 14, // In bits. Deflate allows 15, but the header then needs one more symbol.
    // A block ends with the row that brings it to this many tokens.
    BLOCK_TOKENS = 1 << 15,
    MOST_TOKENS = BLOCK_TOKENS + 4 * TUMBLE_MAX_IMAGE_SIZE + 2,
};

// Bits in the order in which they are written, the first lowest.
typedef struct code {
    uint32_t bits, length;
} code;

typedef struct bit_writer {
    uint8_t *next;
    uint64_t bits; // Those that have not made a whole byte yet.
    uint32_t count;
} bit_writer;

typedef struct encoder {
    uint32_t channel_count;
    uint64_t byte_sum, sum_of_sums; // The two halves of Adler's checksum.
    size_t token_count;
    uint16_t tokens[MOST_TOKENS];
    uint32_t differences[TUMBLE_MAX_IMAGE_SIZE];
    uint8_t block[3 * MOST_TOKENS];
} encoder;

// Rows to tokens

// Gives each pixel's bytes less those of the pixel above, as 0xAABBGGRR.
static void subtract_rows(uint32_t *restrict differences, const uint32_t *row,
                          const uint32_t *above, uint32_t width)
{
    const uint32_t tops = 0x80808080; // These keep a borrow from reaching the next byte.
    for (uint32_t x = 0; x < width; x++) {
        const uint32_t old = above ? above[x] : 0;
        const uint32_t bytes = ((row[x] | tops) - (old & ~tops)) ^ (~(row[x] ^ old) & tops);
        differences[x] = (bytes & 0xff00ff00) | (bytes >> 16 & 0xff) | (bytes & 0xff) << 16;
    }
}

// Counts the values after the first that equal the first, up to `limit`.
static uint32_t count_repeats(const uint32_t *values, uint32_t limit)
{
    enum { STRIDE = 4 };
    uint32_t count = 0;
    while (count + STRIDE <= limit && memcmp(values + count, values + count + 1, 4 * STRIDE) == 0)
        count += STRIDE;
    while (count < limit && values[count + 1] == *values)
        count++;
    return count;
}

static inline void add_row(encoder *encoder, uint32_t width, const uint32_t channel_count)
{
    uint16_t *token = encoder->tokens + encoder->token_count;
    *token++ = FILTER_UP;
    uint64_t sum = encoder->byte_sum + FILTER_UP, sum_of_sums = encoder->sum_of_sums + sum;
    for (uint32_t x = 0; x < width;) {
        const uint32_t *difference = &encoder->differences[x];
        uint64_t pixel_sum = 0, pixel_sum_of_sums = 0;
        for (uint32_t c = 0; c < channel_count; c++) {
            *token = *difference >> 8 * c & 0xff;
            pixel_sum += *token++;
            pixel_sum_of_sums += pixel_sum;
        }
        const uint32_t count = 1 + count_repeats(difference, width - x - 1);
        for (uint32_t left = count - 1, taken; left > 0; left -= taken) {
            taken = MIN(left, LONGEST_MATCH / channel_count);
            *token++ = (uint16_t)(END_OF_BLOCK + taken * channel_count);
        }
        // What adding each byte of the run in turn would come to.
        sum_of_sums += count * (channel_count * sum + pixel_sum_of_sums) +
                       (uint64_t)count * (count - 1) / 2 * channel_count * pixel_sum;
        sum += count * pixel_sum;
        x += count;
    }
    encoder->token_count = (size_t)(token - encoder->tokens);
    encoder->byte_sum = sum % ADLER_MODULUS;
    encoder->sum_of_sums = sum_of_sums % ADLER_MODULUS;
}

// Tokens to bits

// Gives a token's symbol, and in `extra` the bits that follow the symbol's code.
static uint32_t symbol_of(uint32_t token, code *extra)
{
    *extra = (code){0};
    if (token <= END_OF_BLOCK || token == TOKEN_KINDS - 1)
        return token <= END_OF_BLOCK ? token : SYMBOL_KINDS - 1;
    // After the first eight lengths, every four symbols have one more extra bit.
    const uint32_t excess = token - END_OF_BLOCK - 3;
    while (excess >> extra->length >= 8)
        extra->length++;
    extra->bits = excess & ((1u << extra->length) - 1);
    return END_OF_BLOCK + 1 + 4 * extra->length + (excess >> extra->length);
}

// Huffman's algorithm. The leaves are sorted and the joins are made in order of weight, so the
// lightest node is at the head of one of the two queues. Returns the longest length.
static uint32_t choose_lengths(code codes[SYMBOL_KINDS], const uint32_t counts[SYMBOL_KINDS])
{
    enum { SYMBOL_BITS = 9 };
    uint32_t leaves[SYMBOL_KINDS], leaf_count = 0;
    for (uint32_t symbol = 0; symbol < SYMBOL_KINDS; symbol++)
        if (counts[symbol])
            leaves[leaf_count++] = counts[symbol] << SYMBOL_BITS | symbol;
    sort_integers(leaves, leaf_count);

    uint32_t weights[2 * SYMBOL_KINDS] = {0}, parents[2 * SYMBOL_KINDS] = {0};
    for (uint32_t leaf = 0; leaf < leaf_count; leaf++)
        weights[leaf] = leaves[leaf] >> SYMBOL_BITS;
    const uint32_t root = 2 * leaf_count - 2;
    for (uint32_t node = leaf_count, leaf = 0, join = leaf_count; node <= root; node++) {
        for (int side = 0; side < 2; side++) {
            const bool is_leaf =
                leaf < leaf_count && (join == node || weights[leaf] <= weights[join]);
            const uint32_t child = is_leaf ? leaf++ : join++;
            weights[node] += weights[child];
            parents[child] = node;
        }
    }
    uint32_t depths[2 * SYMBOL_KINDS] = {0};
    for (uint32_t node = root; node-- > 0;)
        depths[node] = depths[parents[node]] + 1;
    for (uint32_t leaf = 0; leaf < leaf_count; leaf++)
        codes[leaves[leaf] % (1 << SYMBOL_BITS)].length = depths[leaf];
    return depths[0];
}

// A Huffman code is written with its highest bit first.
static code reversed(uint32_t bits, uint32_t length)
{
    code code = {0, length};
    for (uint32_t i = 0; i < length; i++)
        code.bits |= (bits >> i & 1) << (length - 1 - i);
    return code;
}

static void choose_codes(code codes[SYMBOL_KINDS], uint32_t counts[SYMBOL_KINDS])
{
    // Evening out the counts makes the tree shallower.
    while (choose_lengths(codes, counts) > LONGEST_CODE)
        for (uint32_t symbol = 0; symbol < SYMBOL_KINDS; symbol++)
            counts[symbol] = (counts[symbol] + 1) / 2;
    for (uint32_t length = 1, next = 0; length <= LONGEST_CODE; length++, next *= 2)
        for (uint32_t symbol = 0; symbol < SYMBOL_KINDS; symbol++)
            if (codes[symbol].length == length)
                codes[symbol] = reversed(next++, length);
}

// It stores four bytes each time, and moves past those that are complete.
static inline void put_bits(bit_writer *writer, code code)
{
    writer->bits |= (uint64_t)code.bits << writer->count;
    writer->count += code.length;
    for (int i = 0; i < 4; i++)
        writer->next[i] = (uint8_t)(writer->bits >> 8 * i);
    writer->next += writer->count / 8;
    writer->bits >>= writer->count & ~7u;
    writer->count %= 8;
}

// The header lists each symbol's length in a code of its own. Here that code has four bits for each
// of the lengths 0 to 14, and for a run of zeros. The distances 3 and 4 have a bit each.
static void put_block_header(bit_writer *writer, const code codes[SYMBOL_KINDS], bool is_last)
{
    enum { DYNAMIC_CODES = 2, DISTANCES = 4, HEADER_SYMBOLS = 18, RUN = 15, SHORTEST_RUN = 11 };
    put_bits(writer, (code){is_last | DYNAMIC_CODES << 1, 3});
    put_bits(writer, (code){SYMBOL_KINDS - 257, 5});
    put_bits(writer, (code){DISTANCES - 1, 5});
    put_bits(writer, (code){HEADER_SYMBOLS - 4, 4});
    for (int i = 0; i < HEADER_SYMBOLS; i++)
        put_bits(writer, (code){i < 2 ? 0 : 4, 3});
    for (uint32_t symbol = 0; symbol < SYMBOL_KINDS;) {
        uint32_t run = 0;
        while (run < SHORTEST_RUN + 127 && symbol + run < SYMBOL_KINDS &&
               !codes[symbol + run].length)
            run++;
        put_bits(writer, reversed(run < SHORTEST_RUN ? codes[symbol].length : RUN, 4));
        if (run >= SHORTEST_RUN)
            put_bits(writer, (code){run - SHORTEST_RUN, 7});
        symbol += run < SHORTEST_RUN ? 1 : run;
    }
    for (int distance = 1; distance <= DISTANCES; distance++)
        put_bits(writer, reversed(distance >= 3, 4));
}

static bit_writer put_block(bit_writer writer, encoder *encoder, bool is_last)
{
    encoder->tokens[encoder->token_count++] = END_OF_BLOCK;
    const uint16_t *tokens = encoder->tokens, *end = tokens + encoder->token_count;
    encoder->token_count = 0;
    uint32_t token_counts[TOKEN_KINDS] = {0}, counts[SYMBOL_KINDS] = {0};
    for (const uint16_t *token = tokens; token < end; token++)
        token_counts[*token]++;
    code codes[SYMBOL_KINDS] = {0}, token_codes[TOKEN_KINDS] = {0}, extra;
    for (uint32_t token = 0; token < TOKEN_KINDS; token++)
        if (token_counts[token])
            counts[symbol_of(token, &extra)] += token_counts[token];
    choose_codes(codes, counts);

    for (uint32_t token = 0; token < TOKEN_KINDS; token++) {
        if (!token_counts[token])
            continue;
        const code own = codes[symbol_of(token, &extra)];
        if (token > END_OF_BLOCK) // A match goes back by one pixel.
            extra.bits |= (encoder->channel_count - 3) << extra.length++;
        token_codes[token] = (code){own.bits | extra.bits << own.length, own.length + extra.length};
    }
    put_block_header(&writer, codes, is_last);
    for (const uint16_t *token = tokens; token < end; token++)
        put_bits(&writer, token_codes[*token]);
    return writer;
}

// Chunks

static uint8_t *store_big_endian(uint8_t *bytes, uint32_t number)
{
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(number >> (24 - 8 * i));
    return bytes + 4;
}

static void put_chunk(FILE *stream, const char name[4], const void *content, size_t size)
{
    uint8_t number[4];
    store_big_endian(number, (uint32_t)size);
    fwrite(number, 1, 4, stream);
    fwrite(name, 1, 4, stream);
    fwrite(content, 1, size, stream);
    store_big_endian(number, libdeflate_crc32(libdeflate_crc32(0, name, 4), content, size));
    fwrite(number, 1, 4, stream);
}

static bool is_opaque(const tumble_image *image)
{
    uint32_t common = UINT32_MAX;
    for (uint32_t y = 0; y < image->height; y++)
        for (uint32_t x = 0; x < image->width; x++)
            common &= image_row(image, y)[x];
    return common >> 24 == 0xff;
}

// Each block of the zlib stream is a chunk.
static void put_pixels(FILE *stream, encoder *encoder, const tumble_image *image)
{
    const code zlib_header = {0x0178, 16};
    bit_writer writer = {.next = encoder->block};
    put_bits(&writer, zlib_header);
    for (uint32_t y = 0; y < image->height; y++) {
        subtract_rows(encoder->differences, image_row(image, y), y ? image_row(image, y - 1) : NULL,
                      image->width);
        if (encoder->channel_count == 3)
            add_row(encoder, image->width, 3);
        else
            add_row(encoder, image->width, 4);
        const bool is_last = y + 1 == image->height;
        if (!is_last && encoder->token_count < BLOCK_TOKENS)
            continue;
        writer = put_block(writer, encoder, is_last);
        if (is_last) {
            put_bits(&writer, (code){0, -writer.count % 8});
            const uint64_t checksum = encoder->sum_of_sums << 16 | encoder->byte_sum;
            writer.next = store_big_endian(writer.next, (uint32_t)checksum);
        }
        put_chunk(stream, "IDAT", encoder->block, (size_t)(writer.next - encoder->block));
        writer.next = encoder->block;
    }
}

bool encode_png(const tumble_image *image, FILE *stream)
{
    enum { RGB = 2, RGBA = 6 };
    assert(image->width <= TUMBLE_MAX_IMAGE_SIZE && image->height > 0);
    encoder *encoder = malloc(sizeof *encoder);
    if (!encoder)
        return false;
    encoder->channel_count = is_opaque(image) ? 3 : 4;
    encoder->byte_sum = 1;
    encoder->sum_of_sums = encoder->token_count = 0;

    uint8_t header[13] = {[8] = 8, encoder->channel_count == 3 ? RGB : RGBA};
    store_big_endian(store_big_endian(header, image->width), image->height);
    const char software[] = "Software\0" SIGNATURE;
    fputs("\x89PNG\r\n\x1a\n", stream);
    put_chunk(stream, "IHDR", header, sizeof header);
    put_chunk(stream, "tEXt", software, sizeof software - 1);
    put_pixels(stream, encoder, image);
    put_chunk(stream, "IEND", "", 0);
    free(encoder);
    return !ferror(stream);
}
