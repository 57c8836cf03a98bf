// WebP, AVIF, TIFF and EXR, each through its makers' library, which is loaded when a file needs it.
// Meson defines a library's soname where it has found that library's headers.
#include "base/arena.h"
#include "base/error.h"
#include "load/image/decode.h"

#include <stdio.h>

// Calls a function of the `library` that is in scope.
#define CALL(name, ...) LIBRARY_FUNCTION(library, name)(__VA_ARGS__)

#ifdef WEBP_SONAME
#include <webp/decode.h>

// The first chunk is a lossy frame, a lossless one, or the extended header (RFC 9649).
bool webp_read_header(image_file *header, tumble_error *error)
{
    const byte_span file = header->bytes;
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
    return image_open_library(header, WEBP_SONAME, "libwebp7", error);
}

bool webp_decode(const decoding *job)
{
    library *library = library_open(WEBP_SONAME);
    const byte_span bytes = job->file->bytes;
    const image *image = job->image;
    int width = 0, height = 0;
    CALL(WebPGetInfo, bytes.bytes, bytes.size, &width, &height);
    if ((uint32_t)width != job->file->width || (uint32_t)height != job->file->height)
        return image_damaged(job->file, "its header cannot be read", job->error);
    const __typeof__(&WebPDecodeBGRAInto) decode =
        ORDER_NATIVE == ORDER_LITTLE_ENDIAN ? LIBRARY_FUNCTION(library, WebPDecodeBGRAInto)
                                            : LIBRARY_FUNCTION(library, WebPDecodeARGBInto);
    return decoding_allocate(job) &&
           (decode(bytes.bytes, bytes.size, (uint8_t *)image->pixels, 4 * image_pixel_count(image),
                   4 * width) ||
            image_damaged(job->file, "it is cut short, or is an animation", job->error));
}
#endif

#ifdef AVIF_SONAME
#include <avif/avif.h>

// Returns a decoder that has parsed the file's boxes, or NULL.
static avifDecoder *avif_open(library *library, const image_file *file, tumble_error *error)
{
    avifDecoder *decoder = LIBRARY_FUNCTION(library, avifDecoderCreate)();
    if (!decoder) {
        error_out_of_memory(error);
        return NULL;
    }
    decoder->strictFlags = AVIF_STRICT_DISABLED; // Older encoders leave out required boxes.
    decoder->ignoreExif = decoder->ignoreXMP = AVIF_TRUE;
    avifResult result = CALL(avifDecoderSetIOMemory, decoder, file->bytes.bytes, file->bytes.size);
    if (result == AVIF_RESULT_OK)
        result = CALL(avifDecoderParse, decoder);
    if (result == AVIF_RESULT_OK)
        return decoder;
    image_damaged(file, CALL(avifResultToString, result), error);
    CALL(avifDecoderDestroy, decoder);
    return NULL;
}

bool avif_read_header(image_file *file, tumble_error *error)
{
    library *library = image_open_library(file, AVIF_SONAME, "libavif", error);
    avifDecoder *decoder = library ? avif_open(library, file, error) : NULL;
    if (!decoder)
        return false;
    file->width = decoder->image->width;
    file->height = decoder->image->height;
    file->may_have_alpha = decoder->alphaPresent;
    CALL(avifDecoderDestroy, decoder);
    return true;
}

bool avif_decode(const decoding *job)
{
    library *library = library_open(AVIF_SONAME);
    const image_file *file = job->file;
    avifDecoder *decoder = decoding_allocate(job) ? avif_open(library, file, job->error) : NULL;
    if (!decoder)
        return false;
    avifResult result = CALL(avifDecoderNextImage, decoder);
    if (decoder->image->width != file->width || decoder->image->height != file->height)
        result = AVIF_RESULT_ISPE_SIZE_MISMATCH;
    if (result == AVIF_RESULT_OK) {
        avifRGBImage rgb;
        CALL(avifRGBImageSetDefaults, &rgb, decoder->image);
        rgb.depth = 8;
        rgb.format =
            ORDER_NATIVE == ORDER_LITTLE_ENDIAN ? AVIF_RGB_FORMAT_BGRA : AVIF_RGB_FORMAT_ARGB;
        rgb.pixels = (uint8_t *)job->image->pixels;
        rgb.rowBytes = 4 * file->width;
        result = CALL(avifImageYUVToRGB, decoder->image, &rgb);
    }
    CALL(avifDecoderDestroy, decoder);
    return result == AVIF_RESULT_OK ||
           image_damaged(file, CALL(avifResultToString, result), job->error);
}
#endif

#ifdef TIFF_SONAME
#include <tiffio.h>

// An open TIFF, and the tags that say how its samples are laid out.
typedef struct tiff_input {
    byte_span bytes;
    uint64_t at;
    TIFF *tiff;
    uint32_t width, height;
    uint32_t block_width, block_height; // Of a tile or a strip.
    uint16_t sample_count, sample_bits, sample_format, planar, photometric;
    bool is_tiled, is_premultiplied;
} tiff_input;

static tmsize_t tiff_read(thandle_t handle, void *bytes, tmsize_t size)
{
    tiff_input *input = handle;
    const size_t start = MIN(input->at, input->bytes.size);
    const size_t count = MIN((size_t)size, input->bytes.size - start);
    memcpy(bytes, input->bytes.bytes + start, count);
    input->at += count;
    return (tmsize_t)count;
}

static toff_t tiff_seek(thandle_t handle, toff_t offset, int origin)
{
    tiff_input *input = handle;
    return input->at = offset + (origin == SEEK_CUR   ? input->at
                                 : origin == SEEK_END ? input->bytes.size
                                                      : 0);
}

static toff_t tiff_size(thandle_t handle)
{
    return ((const tiff_input *)handle)->bytes.size;
}

static int tiff_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

// Without this handler, libtiff prints a remark on each tag that it does not know.
static int tiff_ignore(TIFF *tiff, void *context, const char *module, const char *format,
                       va_list arguments)
{
    (void)tiff, (void)context, (void)module, (void)format, (void)arguments;
    return 1;
}

static bool tiff_open(tiff_input *input, library *library, const image_file *file,
                      tumble_error *error)
{
    *input = (tiff_input){.bytes = file->bytes};
    TIFFOpenOptions *options = LIBRARY_FUNCTION(library, TIFFOpenOptionsAlloc)();
    if (!options)
        return error_out_of_memory(error);
    CALL(TIFFOpenOptionsSetErrorHandlerExtR, options, tiff_ignore, NULL);
    CALL(TIFFOpenOptionsSetWarningHandlerExtR, options, tiff_ignore, NULL);
    TIFF *tiff = input->tiff = CALL(TIFFClientOpenExt, "", "rm", input, tiff_read, tiff_read,
                                    tiff_seek, tiff_close, tiff_size, NULL, NULL, options);
    CALL(TIFFOpenOptionsFree, options);
    if (!tiff)
        return image_damaged(file, "its directory cannot be read", error);
    const __typeof__(&TIFFGetField) get = LIBRARY_FUNCTION(library, TIFFGetFieldDefaulted);
    uint16_t extra_count = 0, *extras = NULL;
    get(tiff, TIFFTAG_IMAGEWIDTH, &input->width);
    get(tiff, TIFFTAG_IMAGELENGTH, &input->height);
    get(tiff, TIFFTAG_SAMPLESPERPIXEL, &input->sample_count);
    get(tiff, TIFFTAG_BITSPERSAMPLE, &input->sample_bits);
    get(tiff, TIFFTAG_SAMPLEFORMAT, &input->sample_format);
    get(tiff, TIFFTAG_PLANARCONFIG, &input->planar);
    get(tiff, TIFFTAG_PHOTOMETRIC, &input->photometric);
    get(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    input->is_premultiplied = extra_count > 0 && extras[0] == EXTRASAMPLE_ASSOCALPHA;
    input->is_tiled = get(tiff, TIFFTAG_TILEWIDTH, &input->block_width);
    get(tiff, input->is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &input->block_height);
    if (!input->is_tiled) {
        input->block_width = input->width;
        input->block_height = MIN(input->block_height, input->height);
    }
    return true;
}

bool tiff_read_header(image_file *file, tumble_error *error)
{
    enum { MAX_SAMPLES = 8, MAX_TILE_OVERHANG = 1024 };
    library *library = image_open_library(file, TIFF_SONAME, "libtiff6", error);
    tiff_input input;
    if (!library || !tiff_open(&input, library, file, error))
        return false;
    CALL(TIFFClose, input.tiff);
    file->width = input.width;
    file->height = input.height;
    file->may_have_alpha = input.sample_count != 1 && input.sample_count != 3;
    if (input.sample_count > MAX_SAMPLES)
        return image_unsupported(file, "over 8 samples a pixel", error);
    // The decoder allocates a whole tile, however small the image is.
    return (input.block_width > 0 && input.block_width <= input.width + MAX_TILE_OVERHANG &&
            input.block_height > 0 && input.block_height <= input.height + MAX_TILE_OVERHANG) ||
           image_damaged(file, "its tiles or strips have no usable size", error);
}

static float float_from_half(uint16_t half)
{
    const int32_t exponent = half >> 10 & 31, fraction = half & 1023;
    const float size = exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : 0;
    return half >> 15 ? -size : size;
}

// Reads the tile or strip whose corner is (x, y) into `floats`, with each pixel's samples together.
static bool tiff_read_floats(float *floats, uint8_t *raw, const tiff_input *input, library *library,
                             uint32_t x, uint32_t y)
{
    const size_t plane_count = input->planar == PLANARCONFIG_SEPARATE ? input->sample_count : 1;
    const uint32_t rows =
        input->is_tiled ? input->block_height : MIN(input->block_height, input->height - y);
    const size_t count = (size_t)input->block_width * rows * input->sample_count / plane_count;
    const size_t sample_size = input->sample_bits / 8;
    const tmsize_t size = (tmsize_t)(count * sample_size);
    for (uint16_t plane = 0; plane < plane_count; plane++) {
        TIFF *tiff = input->tiff;
        if (size != (input->is_tiled ? CALL(TIFFReadEncodedTile, tiff,
                                            CALL(TIFFComputeTile, tiff, x, y, 0, plane), raw, size)
                                     : CALL(TIFFReadEncodedStrip, tiff,
                                            CALL(TIFFComputeStrip, tiff, y, plane), raw, size)))
            return false;
        for (size_t i = 0; i < count; i++) {
            const uint8_t *sample = raw + i * sample_size;
            floats[i * plane_count + plane] =
                sample_size == 2 ? float_from_half((uint16_t)load_unsigned(sample, 2, ORDER_NATIVE))
                : sample_size == 4 ? load_float(sample, ORDER_NATIVE)
                                   : (float)load_double(sample, ORDER_NATIVE);
        }
    }
    return true;
}

static bool tiff_decode_floats(const decoding *job, const tiff_input *input, library *library)
{
    if (input->sample_bits != 16 && input->sample_bits != 32 && input->sample_bits != 64)
        return image_unsupported(job->file, "floats of an unusual size", job->error);
    const size_t row_size = (size_t)input->block_width * input->sample_count;
    SCOPED_FREE float *floats = memory_allocate(row_size * input->block_height, sizeof *floats);
    SCOPED_FREE uint8_t *raw =
        memory_allocate(row_size * input->block_height, input->sample_bits / 8);
    if (!floats || !raw)
        return error_out_of_memory(job->error);
    srgb_tables tables;
    srgb_tables_fill(&tables);
    for (uint32_t top = 0; top < input->height; top += input->block_height)
        for (uint32_t left = 0; left < input->width; left += input->block_width) {
            if (!tiff_read_floats(floats, raw, input, library, left, top))
                return image_damaged(job->file, IMAGE_CUT_SHORT, job->error);
            for (size_t y = 0; y < MIN(input->block_height, input->height - top); y++)
                pixels_from_floats(job->image->pixels + (top + y) * input->width + left,
                                   MIN(input->block_width, input->width - left),
                                   floats + y * row_size, input->sample_count,
                                   MIN(input->sample_count, 4u), input->is_premultiplied,
                                   job->is_color ? &tables : NULL);
        }
    return true;
}

// libtiff reads every kind of whole number as 0xAABBGGRR, and multiplies RGB by the alpha.
static bool tiff_decode_integers(const decoding *job, const tiff_input *input, library *library)
{
    image *image = job->image;
    memset(image->pixels, 0, image_pixel_count(image) * sizeof *image->pixels);
    if (!CALL(TIFFReadRGBAImageOriented, input->tiff, image->width, image->height, image->pixels,
              ORIENTATION_TOPLEFT, 1))
        return image_damaged(job->file, "its pixels cannot be decoded", job->error);
    for (size_t i = 0; i < image_pixel_count(image); i++) {
        const uint32_t pixel = image->pixels[i];
        image->pixels[i] = (pixel & 0xff00ff00) | (pixel >> 16 & 255) | (pixel & 255) << 16;
    }
    if (job->file->may_have_alpha &&
        (input->is_premultiplied || input->photometric == PHOTOMETRIC_RGB))
        image_remove_matte(image, 0);
    return true;
}

bool tiff_decode(const decoding *job)
{
    library *library = library_open(TIFF_SONAME);
    tiff_input input;
    if (!decoding_allocate(job) || !tiff_open(&input, library, job->file, job->error))
        return false;
    const bool is_decoded = input.sample_format == SAMPLEFORMAT_IEEEFP
                                ? tiff_decode_floats(job, &input, library)
                                : tiff_decode_integers(job, &input, library);
    CALL(TIFFClose, input.tiff);
    return is_decoded;
}
#endif

#ifdef EXR_SONAME
#include <openexr.h>

// The first part of an open EXR.
typedef struct exr_input {
    exr_context_t context;
    exr_attr_box2i_t window;
    int32_t block_width, block_height; // Of a tile, or of the rows that are compressed together.
    bool is_tiled;
    uint32_t channel_count; // 1 to 4, as for pixels_from_floats().
    int8_t places[4];       // Each of those channels' number among the file's channels.
} exr_input;

static int64_t exr_read(exr_const_context_t context, void *file, void *bytes, uint64_t size,
                        uint64_t at, exr_stream_error_func_ptr_t report)
{
    (void)context, (void)report;
    const byte_span span = *(const byte_span *)file;
    const size_t start = MIN(at, span.size), count = MIN(size, span.size - start);
    memcpy(bytes, span.bytes + start, count);
    return (int64_t)count;
}

static int64_t exr_size(exr_const_context_t context, void *file)
{
    (void)context;
    return (int64_t)((const byte_span *)file)->size;
}

static void exr_ignore(exr_const_context_t context, exr_result_t result, const char *message)
{
    (void)context, (void)result, (void)message;
}

// Takes R, G, B and A: of no layer if there are such, or else of the first layer, such as
// "diffuse.R". Without those the image is grey: Y, or the first channel.
static bool exr_choose_channels(exr_input *input, const exr_attr_chlist_t *channels)
{
    static const char letters[] = "RGBAY";
    int8_t places[5] = {-1, -1, -1, -1, 0};
    for (int32_t i = MIN(channels->num_channels, INT8_MAX) - 1; i >= 0; i--) {
        const exr_attr_chlist_entry_t *channel = &channels->entries[i];
        const char *dot = strrchr(channel->name.str, '.'),
                   *name = dot ? dot + 1 : channel->name.str;
        const char *letter = name[0] && !name[1] ? strchr(letters, name[0]) : NULL;
        if (channel->x_sampling != 1 || channel->y_sampling != 1)
            return false;
        const int8_t *place = letter ? &places[letter - letters] : NULL;
        if (place && (!dot || *place < 0 || strchr(channels->entries[*place].name.str, '.')))
            places[letter - letters] = (int8_t)i;
    }
    const bool has_rgb = places[0] >= 0 && places[1] >= 0 && places[2] >= 0;
    memcpy(input->places, has_rgb ? places : (int8_t[4]){places[4], places[3]}, 4);
    input->channel_count =
        (has_rgb ? 3u : 1u) + (places[3] >= 0 && (has_rgb || places[3] != places[4]));
    return channels->num_channels > 0;
}

// The caller finishes the context whether or not this succeeds.
static bool exr_open(exr_input *input, library *library, const image_file *file,
                     tumble_error *error)
{
    *input = (exr_input){0};
    exr_context_initializer_t options = EXR_DEFAULT_CONTEXT_INITIALIZER;
    options.error_handler_fn = exr_ignore;
    options.user_data = (void *)&file->bytes;
    options.read_fn = exr_read;
    options.size_fn = exr_size;
    exr_storage_t storage;
    const exr_attr_chlist_t *channels;
    if (CALL(exr_start_read, &input->context, "memory", &options) ||
        CALL(exr_get_storage, input->context, 0, &storage) ||
        CALL(exr_get_data_window, input->context, 0, &input->window) ||
        CALL(exr_get_channels, input->context, 0, &channels))
        return image_damaged(file, "its header cannot be read", error);
    input->is_tiled = storage == EXR_STORAGE_TILED;
    if ((!input->is_tiled && storage != EXR_STORAGE_SCANLINE) ||
        !exr_choose_channels(input, channels))
        return image_unsupported(file, "deep or subsampled pixels", error);
    input->block_width = (int32_t)((int64_t)input->window.max.x - input->window.min.x + 1);
    const exr_result_t result = input->is_tiled ? CALL(exr_get_tile_sizes, input->context, 0, 0, 0,
                                                       &input->block_width, &input->block_height)
                                                : CALL(exr_get_scanlines_per_chunk, input->context,
                                                       0, &input->block_height);
    return (!result && input->block_width > 0 && input->block_height > 0) ||
           image_damaged(file, "its tiles have no usable size", error);
}

bool exr_read_header(image_file *file, tumble_error *error)
{
    library *library = image_open_library(file, EXR_SONAME, "libopenexr", error);
    if (!library)
        return false;
    exr_input input;
    const bool is_open = exr_open(&input, library, file, error);
    CALL(exr_finish, &input.context);
    file->width = (uint32_t)input.window.max.x - (uint32_t)input.window.min.x + 1;
    file->height = (uint32_t)input.window.max.y - (uint32_t)input.window.min.y + 1;
    file->may_have_alpha = input.channel_count % 2 == 0;
    file->is_grey = input.channel_count < 3;
    return is_open;
}

// The floats from one pixel to the next. With 4, OpenEXR 3.1 ignores the channels' places.
enum { EXR_STRIDE = 5 };

// Decodes the block at (left, top) into `floats`, whose rows are `row_size` floats apart.
static exr_result_t exr_read_floats(float *floats, size_t row_size, const exr_input *input,
                                    library *library, int32_t left, int32_t top)
{
    exr_chunk_info_t chunk;
    exr_decode_pipeline_t pipeline = {0}; // exr_decoding_initialize() sets every field.
    exr_result_t result =
        input->is_tiled ? CALL(exr_read_tile_chunk_info, input->context, 0,
                               left / input->block_width, top / input->block_height, 0, 0, &chunk)
                        : CALL(exr_read_scanline_chunk_info, input->context, 0,
                               input->window.min.y + top, &chunk);
    if (result || (result = CALL(exr_decoding_initialize, input->context, 0, &chunk, &pipeline)))
        return result;
    for (uint32_t i = 0; i < input->channel_count; i++) {
        exr_coding_channel_info_t *channel = &pipeline.channels[input->places[i]];
        channel->decode_to_ptr = (uint8_t *)(floats + i);
        channel->user_data_type = EXR_PIXEL_FLOAT;
        channel->user_bytes_per_element = sizeof(float);
        channel->user_pixel_stride = EXR_STRIDE * sizeof(float);
        channel->user_line_stride = (int32_t)(row_size * sizeof(float));
    }
    result = CALL(exr_decoding_choose_default_routines, input->context, 0, &pipeline);
    if (!result)
        result = CALL(exr_decoding_run, input->context, 0, &pipeline);
    CALL(exr_decoding_destroy, input->context, &pipeline);
    return result;
}

// Stores `count` pixels in the job's image or its light, from the pixel numbered `first` on.
static void exr_store_row(const decoding *job, size_t first, size_t count, const float *floats,
                          uint32_t channel_count, const srgb_tables *tables)
{
    if (!job->light)
        pixels_from_floats(job->image->pixels + first, count, floats, EXR_STRIDE, channel_count,
                           true, job->is_color ? tables : NULL);
    for (size_t i = 0; job->light && i < count; i++)
        for (size_t channel = 0; channel < 3; channel++)
            job->light[3 * (first + i) + channel] =
                floats[i * EXR_STRIDE + (channel_count < 3 ? 0 : channel)];
}

static bool exr_decode_blocks(const decoding *job, const exr_input *input, library *library)
{
    const int32_t width = (int32_t)job->file->width, height = (int32_t)job->file->height;
    const int32_t columns = MIN(input->block_width, width), rows = MIN(input->block_height, height);
    const size_t row_size = EXR_STRIDE * (size_t)columns;
    SCOPED_FREE float *floats = memory_zeroed(row_size * (size_t)rows, sizeof *floats);
    if (!floats)
        return error_out_of_memory(job->error);
    srgb_tables tables;
    srgb_tables_fill(&tables);
    exr_result_t result = EXR_ERR_SUCCESS;
    for (int32_t top = 0; !result && top < height; top += rows)
        for (int32_t left = 0; !result && left < width; left += columns) {
            result = exr_read_floats(floats, row_size, input, library, left, top);
            for (int32_t y = 0; y < MIN(rows, height - top); y++)
                exr_store_row(job, (size_t)(top + y) * (size_t)width + (size_t)left,
                              (size_t)MIN(columns, width - left), floats + (size_t)y * row_size,
                              input->channel_count, &tables);
        }
    if (result == EXR_ERR_FEATURE_NOT_IMPLEMENTED)
        return image_unsupported(job->file, "a compression that this OpenEXR lacks, such as DWA",
                                 job->error);
    return !result ||
           image_damaged(job->file, CALL(exr_get_default_error_message, result), job->error);
}

bool exr_decode(const decoding *job)
{
    library *library = library_open(EXR_SONAME);
    exr_input input;
    const bool is_decoded = exr_open(&input, library, job->file, job->error) &&
                            (job->light || decoding_allocate(job)) &&
                            exr_decode_blocks(job, &input, library);
    CALL(exr_finish, &input.context);
    if (is_decoded && !job->light)
        image_drop_empty_alpha(job->image);
    return is_decoded;
}
#endif
