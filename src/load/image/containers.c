// DDS and KTX2, the files that hold a graphics card's texels with their mip levels. Of an array, a
// cube or a volume, the first image is taken.
#include "base/error.h"
#include "load/image/decode.h"
#include "load/image/texels.h"
#include "model/mipmap.h"
#include "os/memory.h"

#ifdef ZSTD_SONAME
#include <zstd.h>
#endif

// Each coding's names: as four letters in an old DDS, and as ranges of Direct3D's and Vulkan's
// numbers. A range holds the plain, the sRGB and any typeless variant.
static const struct {
    const char *letters[2];
    uint8_t dxgi[2], vulkan[2];
    texel_format format;
} codings[] = {
    {{"DXT1"}, {70, 72}, {131, 134}, {.coding = TEXELS_BC1}},
    {{"DXT3", "DXT2"}, {73, 75}, {135, 136}, {.coding = TEXELS_BC2}},
    {{"DXT5", "DXT4"}, {76, 78}, {137, 138}, {.coding = TEXELS_BC3}},
    {{"BC4U", "ATI1"}, {79, 80}, {139, 139}, {.coding = TEXELS_BC4}},
    {{"BC4S"}, {81, 81}, {140, 140}, {TEXELS_BC4, .is_signed = true}},
    {{"BC5U", "ATI2"}, {82, 83}, {141, 141}, {.coding = TEXELS_BC5}},
    {{"BC5S"}, {84, 84}, {142, 142}, {TEXELS_BC5, .is_signed = true}},
    {{0}, {97, 99}, {145, 146}, {.coding = TEXELS_BC7}},
    {{0}, {60, 61}, {9, 15}, {TEXELS_PLAIN, 1, .masks = {0xff}}},
    {{0}, {48, 49}, {16, 22}, {TEXELS_PLAIN, 2, .masks = {0xff, 0xff00}}},
    {{0}, {85, 85}, {4, 4}, {TEXELS_PLAIN, 2, .masks = {0xf800, 0x7e0, 0x1f}}},
    {{0}, {86, 86}, {8, 8}, {TEXELS_PLAIN, 2, .masks = {0x7c00, 0x3e0, 0x1f, 0x8000}}},
    {{0}, {115, 115}, {0}, {TEXELS_PLAIN, 2, .masks = {0xf00, 0xf0, 0xf, 0xf000}}},
    {{0}, {56, 56}, {70, 70}, {TEXELS_PLAIN, 2, .masks = {0xffff}}},
    {{0}, {0}, {23, 29}, {TEXELS_PLAIN, 3, .masks = {0xff, 0xff00, 0xff0000}}},
    {{0}, {0}, {30, 36}, {TEXELS_PLAIN, 3, .masks = {0xff0000, 0xff00, 0xff}}},
    {{0}, {27, 29}, {37, 43}, {TEXELS_PLAIN, 4, .masks = {0xff, 0xff00, 0xff0000, 0xff000000}}},
    {{0}, {87, 87}, {44, 50}, {TEXELS_PLAIN, 4, .masks = {0xff0000, 0xff00, 0xff, 0xff000000}}},
    {{0}, {90, 91}, {0}, {TEXELS_PLAIN, 4, .masks = {0xff0000, 0xff00, 0xff, 0xff000000}}},
    {{0}, {88, 88}, {0}, {TEXELS_PLAIN, 4, .masks = {0xff0000, 0xff00, 0xff}}},
    {{0}, {92, 93}, {0}, {TEXELS_PLAIN, 4, .masks = {0xff0000, 0xff00, 0xff}}},
    {{0}, {23, 24}, {64, 64}, {TEXELS_PLAIN, 4, .masks = {0x3ff, 0xffc00, 0x3ff00000, 0xc0000000}}},
};

// Looks for a coding by whichever of its names is not empty or 0.
static texel_format find_coding(byte_span letters, uint32_t dxgi, uint32_t vulkan)
{
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        bool is_named =
            (dxgi && dxgi >= codings[i].dxgi[0] && dxgi <= codings[i].dxgi[1]) ||
            (vulkan && vulkan >= codings[i].vulkan[0] && vulkan <= codings[i].vulkan[1]);
        for (int k = 0; k < 2 && codings[i].letters[k]; k++)
            is_named |= letters.bytes && bytes_match(letters, 0, codings[i].letters[k]);
        if (is_named)
            return codings[i].format;
    }
    return (texel_format){0};
}

static bool has_usable_size(const image_file *file)
{
    return file->width - 1 < IMAGE_MAX_SIZE && file->height - 1 < IMAGE_MAX_SIZE;
}

static uint64_t level_bytes(const image_file *file, const texel_format *format, uint32_t level)
{
    return texels_size(format, level_size(file->width, level), level_size(file->height, level));
}

static uint32_t word_at(byte_span bytes, size_t at)
{
    return bytes_little_endian(bytes, at, 4);
}

// DDS: a header of 128 bytes, 20 more if its letters are "DX10", and the levels from the largest

enum {
    DDS_AT_FLAGS = 80,
    DDS_AT_LETTERS = 84,
    DDS_AT_BITS = 88,
    DDS_AT_MASKS = 92,
    DDS_HEADER = 128
};

static texel_format dds_format(byte_span bytes)
{
    enum { HAS_ALPHA = 1, ONLY_ALPHA = 2, HAS_LETTERS = 4, IS_RGB = 0x40, IS_GREY = 0x20000 };
    const uint32_t flags = word_at(bytes, DDS_AT_FLAGS), bits = word_at(bytes, DDS_AT_BITS);
    if (bytes_match(bytes, DDS_AT_LETTERS, "DX10"))
        return find_coding((byte_span){0}, word_at(bytes, DDS_HEADER), 0);
    if (flags & HAS_LETTERS)
        return find_coding(bytes_slice(bytes, DDS_AT_LETTERS, 4), 0, 0);
    if (!(flags & (IS_RGB | IS_GREY | ONLY_ALPHA)) || bits % 8 || bits < 8 || bits > 32)
        return (texel_format){0};
    texel_format format = {.coding = TEXELS_PLAIN, .size = bits / 8};
    for (size_t k = 0; k < 4; k++)
        if (k == 3 ? flags & (HAS_ALPHA | ONLY_ALPHA) : k == 0 || flags & IS_RGB)
            format.masks[k] = word_at(bytes, DDS_AT_MASKS + 4 * k) & UINT32_MAX >> (32 - bits);
    // Some writers give a grey image a mask that lies outside its texels.
    if (flags & IS_GREY && !format.masks[0])
        format.masks[0] = 0xff;
    return format;
}

// Empty if the file ends first.
static byte_span dds_level(const image_file *file, const texel_format *format, uint32_t level)
{
    uint64_t at = DDS_HEADER + (bytes_match(file->bytes, DDS_AT_LETTERS, "DX10") ? 20 : 0);
    for (uint32_t i = 0; i < level; i++)
        at += level_bytes(file, format, i);
    return bytes_slice(file->bytes, at, level_bytes(file, format, level));
}

bool dds_read_header(image_file *file, tumble_error *error)
{
    enum { AT_LEVEL_COUNT = 28, AT_CAPABILITIES = 112, IS_VOLUME = 0x200000 };
    const texel_format format = dds_format(file->bytes);
    file->height = word_at(file->bytes, 12);
    file->width = word_at(file->bytes, 16);
    if (!has_usable_size(file))
        return true;
    if (format.coding == TEXELS_UNKNOWN && file->bytes.size >= DDS_HEADER)
        return image_unsupported(file, "BC6H, floats or another rare kind of texel", error);
    const byte_span top = dds_level(file, &format, 0);
    if (!top.size)
        return image_damaged(file, IMAGE_CUT_SHORT, error);
    file->may_have_alpha = texels_may_have_alpha(&format, top);
    const uint32_t level_count = word_at(file->bytes, AT_CAPABILITIES) & IS_VOLUME
                                     ? 1
                                     : MIN(word_at(file->bytes, AT_LEVEL_COUNT), MIPMAP_MAX_LEVELS);
    for (uint32_t level = 1; level < level_count && dds_level(file, &format, level).size; level++)
        file->native_levels |= 1u << level;
    return true;
}

bool dds_decode(const decoding *job)
{
    const texel_format format = dds_format(job->file->bytes);
    if (!decoding_allocate(job))
        return false;
    texels_decode(job->image, &format, dds_level(job->file, &format, job->level).bytes);
    return true;
}

// KTX2: a header that locates a data format descriptor, keys with values, the data that the levels
// share, and each level

enum { KTX_AT_FORMAT = 12, KTX_AT_DEPTH = 28, KTX_AT_LAYERS = 32, KTX_AT_FACES = 36 };
enum { KTX_AT_LEVEL_COUNT = 40, KTX_AT_SCHEME = 44, KTX_AT_DESCRIPTOR = 48, KTX_AT_KEYS = 56 };
enum { KTX_AT_SHARED = 64, KTX_AT_LEVELS = 80, KTX_LEVEL_SIZE = 24 };
enum { SCHEME_NONE, SCHEME_BASIS_LZ, SCHEME_ZSTD };

// The bytes that an offset and a length at `at` locate. Each of the two is `size` bytes.
static byte_span ktx_section(byte_span bytes, size_t at, size_t size)
{
    return bytes_slice(bytes, bytes_unsigned(bytes, at, size, ORDER_LITTLE_ENDIAN),
                       bytes_unsigned(bytes, at + size, size, ORDER_LITTLE_ENDIAN));
}

static byte_span ktx_level(byte_span bytes, size_t level)
{
    return ktx_section(bytes, KTX_AT_LEVELS + level * KTX_LEVEL_SIZE, 8);
}

// What the channels of ETC1S or UASTC mean.
typedef enum ktx_content { KTX_OPAQUE, KTX_WITH_ALPHA, KTX_Y_IN_ALPHA, KTX_Y_IN_GREEN } ktx_content;

static texel_format ktx_format(byte_span bytes, ktx_content *content)
{
    enum { AT_BLOCK_SIZE = 10, AT_MODEL = 12, AT_CHANNEL = 31, SAMPLE_SIZE = 16 };
    enum { MODEL_ETC1S = 163, MODEL_UASTC = 166, ONE_SAMPLE_BLOCK = 40 };
    enum { ETC1S_GGG = 4, UASTC_RGBA = 3, UASTC_RRRG = 5, UASTC_RG = 6 };
    const byte_span descriptor = ktx_section(bytes, KTX_AT_DESCRIPTOR, 4);
    const uint32_t model = bytes_at(descriptor, AT_MODEL),
                   first = bytes_at(descriptor, AT_CHANNEL) & 15;
    const uint32_t second = bytes_at(descriptor, AT_CHANNEL + SAMPLE_SIZE) & 15;
    if (model == MODEL_ETC1S) {
        *content = bytes_little_endian(descriptor, AT_BLOCK_SIZE, 2) <= ONE_SAMPLE_BLOCK
                       ? KTX_OPAQUE
                   : second == ETC1S_GGG ? KTX_Y_IN_ALPHA
                                         : KTX_WITH_ALPHA;
        return (texel_format){.coding = TEXELS_ETC1S};
    }
    if (model == MODEL_UASTC) {
        *content = first == UASTC_RGBA   ? KTX_WITH_ALPHA
                   : first == UASTC_RRRG ? KTX_Y_IN_ALPHA
                   : first == UASTC_RG   ? KTX_Y_IN_GREEN
                                         : KTX_OPAQUE;
        return (texel_format){.coding = TEXELS_UASTC};
    }
    enum { BC1_RGB = 131, BC1_RGB_SRGB };
    const uint32_t number = word_at(bytes, KTX_AT_FORMAT);
    const texel_format format = find_coding((byte_span){0}, 0, number);
    const bool has_alpha = format.coding == TEXELS_BC1
                               ? number > BC1_RGB_SRGB
                               : texels_may_have_alpha(&format, (byte_span){0});
    *content = has_alpha ? KTX_WITH_ALPHA : KTX_OPAQUE;
    return format;
}

// Each entry is a length, a key that ends in a zero, a value, and padding to four bytes.
static bool ktx_is_bottom_up(byte_span bytes)
{
    static const char key[] = "KTXorientation";
    const byte_span keys = ktx_section(bytes, KTX_AT_KEYS, 4);
    for (size_t at = 0; at < keys.size; at += 4 + ((size_t)word_at(keys, at) + 3) / 4 * 4)
        if (bytes_match(keys, at + 4, key))
            return bytes_at(keys, at + 4 + sizeof key + 1) == 'u';
    return false;
}

#ifdef ZSTD_SONAME
static bool ktx_has_zstd(const image_file *file, tumble_error *error)
{
    return image_open_library(file, ZSTD_SONAME, "libzstd1", error);
}

// Unpacks only the level's first `size` bytes, which are its first image.
static tumble_status ktx_unpack(void *bytes, size_t size, byte_span packed)
{
    library *zstd = library_open(ZSTD_SONAME);
    ZSTD_DCtx *context = LIBRARY_FUNCTION(zstd, ZSTD_createDCtx)();
    if (!context)
        return TUMBLE_ERROR_MEMORY;
    ZSTD_outBuffer output = {bytes, size, 0};
    ZSTD_inBuffer input = {packed.bytes, packed.size, 0};
    LIBRARY_FUNCTION(zstd, ZSTD_decompressStream)(context, &output, &input);
    LIBRARY_FUNCTION(zstd, ZSTD_freeDCtx)(context);
    return output.pos == size ? TUMBLE_OK : TUMBLE_ERROR_FORMAT;
}
#else
static bool ktx_has_zstd(const image_file *file, tumble_error *error)
{
    return image_unsupported(file, "Zstandard, in a build that was made without libzstd", error);
}

#define ktx_unpack(bytes, size, packed) TUMBLE_ERROR_FORMAT
#endif

bool ktx2_read_header(image_file *file, tumble_error *error)
{
    enum { ZSTD_BEST_RATIO = 1 << 15 };
    const byte_span bytes = file->bytes;
    const uint32_t scheme = word_at(bytes, KTX_AT_SCHEME);
    ktx_content content;
    const texel_format format = ktx_format(bytes, &content);
    file->width = word_at(bytes, 20);
    file->height = MAX(word_at(bytes, 24), 1u);
    file->may_have_alpha = content == KTX_WITH_ALPHA;
    if (!has_usable_size(file))
        return true;
    if (!ktx_level(bytes, 0).size)
        return image_damaged(file, IMAGE_CUT_SHORT, error);
    if (format.coding == TEXELS_UNKNOWN)
        return image_unsupported(file, "ASTC, ETC2, HDR or another rare kind of texel", error);
    if (scheme > SCHEME_ZSTD || (scheme == SCHEME_BASIS_LZ) != (format.coding == TEXELS_ETC1S))
        return image_unsupported(file, "a supercompression other than BasisLZ or Zstandard", error);
    const uint32_t level_count = CLAMP(word_at(bytes, KTX_AT_LEVEL_COUNT), 1u, MIPMAP_MAX_LEVELS);
    file->native_levels = 0;
    for (uint32_t level = 0; level < level_count; level++) {
        const uint64_t room =
            (uint64_t)ktx_level(bytes, level).size * (scheme == SCHEME_ZSTD ? ZSTD_BEST_RATIO : 1);
        if (room >= (scheme == SCHEME_BASIS_LZ ? 1 : level_bytes(file, &format, level)))
            file->native_levels |= 1u << level;
    }
    if (!(file->native_levels & 1))
        file->capacity = 0;
    return scheme != SCHEME_ZSTD || ktx_has_zstd(file, error);
}

// The shared data is five counts, a description of each image of each level, and the codebooks.
static tumble_status ktx_decode_etc1s(image *image, byte_span bytes, uint32_t level)
{
    enum { COUNTS_SIZE = 20, DESCRIPTION_SIZE = 20 };
    const byte_span shared = ktx_section(bytes, KTX_AT_SHARED, 8), slices = ktx_level(bytes, level);
    const uint32_t level_count = MAX(word_at(bytes, KTX_AT_LEVEL_COUNT), 1u);
    const uint32_t depth = word_at(bytes, KTX_AT_DEPTH), faces = word_at(bytes, KTX_AT_FACES);
    const uint32_t layers = MAX(word_at(bytes, KTX_AT_LAYERS), 1u);
    if (level_count > MIPMAP_MAX_LEVELS || depth > IMAGE_MAX_SIZE || faces > 6)
        return TUMBLE_ERROR_FORMAT;
    uint64_t at = COUNTS_SIZE;
    byte_span description = {0};
    for (uint32_t i = 0; i < level_count; i++) {
        if (i == level)
            description = bytes_slice(shared, at, DESCRIPTION_SIZE);
        at += (uint64_t)DESCRIPTION_SIZE * layers * faces * level_size(depth, i);
    }
    const uint64_t sizes[3] = {word_at(shared, 4), word_at(shared, 8), word_at(shared, 12)};
    const etc1s_data data = {
        .endpoint_count = bytes_little_endian(shared, 0, 2),
        .selector_count = bytes_little_endian(shared, 2, 2),
        .endpoints = bytes_slice(shared, at, sizes[0]),
        .selectors = bytes_slice(shared, at + sizes[0], sizes[1]),
        .tables = bytes_slice(shared, at + sizes[0] + sizes[1], sizes[2]),
        .color_slice = bytes_slice(slices, word_at(description, 4), word_at(description, 8)),
        .alpha_slice = bytes_slice(slices, word_at(description, 12), word_at(description, 16)),
    };
    return etc1s_decode(image, &data);
}

static tumble_status ktx_decode_texels(const decoding *job, const texel_format *format)
{
    const byte_span bytes = job->file->bytes, stored = ktx_level(bytes, job->level);
    const uint32_t scheme = word_at(bytes, KTX_AT_SCHEME);
    if (scheme == SCHEME_BASIS_LZ)
        return ktx_decode_etc1s(job->image, bytes, job->level);
    if (scheme == SCHEME_NONE) {
        texels_decode(job->image, format, stored.bytes);
        return TUMBLE_OK;
    }
    const size_t size = level_bytes(job->file, format, job->level);
    uint8_t *unpacked = memory_allocate(size, 1);
    const tumble_status status =
        unpacked ? ktx_unpack(unpacked, size, stored) : TUMBLE_ERROR_MEMORY;
    if (status == TUMBLE_OK)
        texels_decode(job->image, format, unpacked);
    free(unpacked);
    return status;
}

bool ktx2_decode(const decoding *job)
{
    ktx_content content;
    const texel_format format = ktx_format(job->file->bytes, &content);
    if (!decoding_allocate(job))
        return false;
    const tumble_status status = ktx_decode_texels(job, &format);
    if (status != TUMBLE_OK)
        return status == TUMBLE_ERROR_MEMORY
                   ? error_out_of_memory(job->error)
                   : image_damaged(job->file, "its texels cannot be unpacked", job->error);
    uint32_t *pixels = job->image->pixels;
    const size_t count = image_pixel_count(job->image), width = job->image->width;
    for (size_t i = 0; content == KTX_OPAQUE && i < count; i++)
        pixels[i] |= COLOR_OPAQUE;
    for (size_t i = 0; content >= KTX_Y_IN_ALPHA && i < count; i++)
        pixels[i] = texel_from_normal(pixels[i] >> 16 & 255,
                                      pixels[i] >> (content == KTX_Y_IN_ALPHA ? 24 : 8) & 255);
    if (ktx_is_bottom_up(job->file->bytes))
        for (uint32_t *upper = pixels, *lower = pixels + count - width; upper < lower;
             upper += width, lower -= width)
            for (size_t x = 0; x < width; x++) {
                const uint32_t pixel = upper[x];
                upper[x] = lower[x];
                lower[x] = pixel;
            }
    return true;
}
