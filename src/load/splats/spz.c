// Niantic's SPZ: a header, and then an array of a few bytes a splat for each property. Up to
// version 3 the whole file is gzipped. In version 4 each array is a Zstandard frame.
#include "load/splats/splats.h"

#include "base/bytes.h"
#include "os/library.h"

#include <libdeflate.h>

#ifdef ZSTD_SONAME
#include <zstd.h>
#endif

enum { HEADER_SIZE = 16, FLAG_ANTIALIASED = 1, MOST_STORED_DEGREE = 4 };

// No file unpacks to more than this many times its size, which is the most that deflate can do.
enum { MOST_RATIO = 1032 };

enum { POSITIONS, ALPHAS, COLORS, SCALES, ROTATIONS, HARMONICS, ARRAY_COUNT };

typedef struct spz {
    uint32_t version, fraction_bits;
    size_t widths[ARRAY_COUNT], size; // In bytes: for one splat in each array, and for all.
    const uint8_t *body;
    splat_source source;
} spz;

static void decode_rotation(float rotation[4], const uint8_t *bytes, uint32_t version)
{
    const uint32_t word = version >= 3 ? load_le32(bytes) : 3u << 30;
    float smallest[3], xyzw[4];
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t field = word >> (20 - 10 * k);
        const float size = (float)(field & 511) * (float)(M_SQRT1_2 / 511);
        smallest[k] = version < 3 ? (float)bytes[k] / 127.5f - 1 : field & 512 ? -size : size;
    }
    splats_complete_rotation(xyzw, smallest, word >> 30);
    for (int k = 0; k < 4; k++)
        rotation[(k + 1) % 4] = xyzw[k];
}

static bool decode(const void *context, size_t first, size_t count, gaussian *splats)
{
    const spz *file = context;
    const float unit = ldexpf(1, -(int)file->fraction_bits);
    for (size_t i = first; i < first + count; i++, splats++) {
        const uint8_t *at[ARRAY_COUNT], *array = file->body;
        for (int k = 0; k < ARRAY_COUNT; array += file->source.count * file->widths[k++])
            at[k] = array + i * file->widths[k];
        for (size_t k = 0; k < 3; k++) {
            const uint8_t *fixed = at[POSITIONS] + 3 * k;
            splats->position[k] = (float)((int8_t)fixed[2] * 65536 + load_le16(fixed)) * unit;
            splats->harmonics[0][k] = ((float)at[COLORS][k] / 255.0f - 0.5f) / 0.15f;
            splats->scale[k] = expf((float)at[SCALES][k] / 16.0f - 10);
        }
        splats->opacity = (float)*at[ALPHAS] / 255.0f;
        decode_rotation(splats->rotation, at[ROTATIONS], file->version);
        for (uint32_t k = 3; k < 3 * harmonic_count(file->source.degree); k++)
            splats->harmonics[k / 3][k % 3] = (float)at[HARMONICS][k - 3] / 128.0f - 1;
    }
    return true;
}

static bool fail_damaged(reader *reader)
{
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a damaged SPZ, or is cut short");
}

static bool read_header(spz *file, reader *reader, byte_span bytes)
{
    if (bytes.size < HEADER_SIZE || !bytes_match(bytes, 0, "NGSP"))
        return fail_damaged(reader);
    const uint32_t version = load_le32(bytes.bytes + 4), degree = bytes.bytes[12];
    if (version < 2 || version > 4 || degree > MOST_STORED_DEGREE)
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "is SPZ %u of degree %u; versions 2 to 4 are read, up to degree 4",
                           version, degree);
    *file = (spz){
        version,
        bytes.bytes[13],
        {9, 1, 3, 3, version >= 3 ? 4 : 3, 3 * (size_t)(harmonic_count(degree) - 1)},
        .source = {load_le32(bytes.bytes + 8), MIN(degree, SPLAT_MAX_DEGREE),
                   bytes.bytes[14] & FLAG_ANTIALIASED, decode, .context = file},
    };
    for (int i = 0; i < ARRAY_COUNT; i++)
        file->size += file->widths[i] * file->source.count;
    if (file->size / MOST_RATIO > reader->source.size)
        return fail_damaged(reader);
    return degree <= SPLAT_MAX_DEGREE || reader_ignore(reader, "harmonics above degree 3");
}

static bool unpack_gzip(spz *file, reader *reader, byte_span packed)
{
    // A gzip file ends with the size of its contents.
    size_t size = packed.size > 4 ? load_le32(packed.bytes + packed.size - 4) : 0;
    if (size < HEADER_SIZE || size / MOST_RATIO > packed.size)
        return fail_damaged(reader);
    uint8_t *unpacked = arena_allocate(reader->arena, size, 1);
    struct libdeflate_decompressor *inflater = unpacked ? libdeflate_alloc_decompressor() : NULL;
    if (!inflater)
        return reader_out_of_memory(reader);
    const bool is_whole = libdeflate_gzip_decompress(inflater, packed.bytes, packed.size, unpacked,
                                                     size, &size) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    if (!read_header(file, reader, (byte_span){unpacked, is_whole ? size : 0}))
        return false;
    file->body = unpacked + HEADER_SIZE;
    return file->size <= size - HEADER_SIZE || fail_damaged(reader);
}

static bool unpack_zstd(spz *file, reader *reader, byte_span packed)
{
    if (!read_header(file, reader, packed))
        return false;
#ifdef ZSTD_SONAME
    library *zstd = library_open(ZSTD_SONAME);
    if (zstd) {
        // The frames follow a table of their sizes, which has 16 bytes for each.
        const uint64_t start = (uint64_t)bytes_little_endian(packed, HEADER_SIZE, 4) +
                               16 * (uint64_t)bytes_at(packed, 15);
        if (start > packed.size)
            return fail_damaged(reader);
        uint8_t *unpacked = arena_allocate(reader->arena, file->size, 1);
        if (!(file->body = unpacked))
            return false;
        return LIBRARY_FUNCTION(zstd, ZSTD_decompress)(unpacked, file->size, packed.bytes + start,
                                                       packed.size - start) == file->size ||
               fail_damaged(reader);
    }
#endif
    return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                       "is SPZ 4, which needs libzstd1 and a build with the 'zstd' feature");
}

bool spz_read(reader *reader)
{
    size_t size;
    uint8_t *bytes = (uint8_t *)reader_read_whole(reader, false, &size);
    if (!bytes)
        return false;
    const byte_span packed = {bytes, size};
    spz file = {0};
    if (!(bytes_match(packed, 0, "NGSP") ? unpack_zstd : unpack_gzip)(&file, reader, packed))
        return false;
    arena_drop(reader->arena, bytes);
    return splats_read_scene(reader, &file.source, (vector){0, 1, 0});
}
