// The table of image formats, the helpers that they share, and the checks that all of them pass
// through.
#include "load/image/decode.h"

#include "base/arena.h"
#include "base/error.h"
#include "model/panorama.h"

bool decoding_allocate(const decoding *job)
{
    return image_allocate(job->image, level_size(job->file->width, job->level),
                          level_size(job->file->height, job->level), job->error);
}

bool image_damaged(const image_file *file, const char *cause, tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_FORMAT, "is a damaged %s: %s", file->format->name, cause);
}

bool image_unsupported(const image_file *file, const char *what, tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_UNSUPPORTED, "is in %s with %s, which cannot be decoded",
                     file->format->name, what);
}

library *image_open_library(const image_file *file, const char *soname, const char *package,
                            tumble_error *error)
{
    library *library = library_open(soname);
    if (!library)
        error_set(error, TUMBLE_ERROR_UNSUPPORTED, "is in %s, which needs %s: install %s",
                  file->format->name, soname, package);
    return library;
}

void pixels_from_floats(uint32_t *pixels, size_t count, const float *floats, size_t stride,
                        uint32_t channel_count, bool is_premultiplied, const srgb_tables *tables)
{
    assert(channel_count >= 1 && channel_count <= 4 && channel_count <= stride);
    for (size_t i = 0; i < count; i++, floats += stride) {
        const float alpha = channel_count % 2 ? 1 : saturate(floats[channel_count - 1]);
        const float gain = is_premultiplied && alpha > 0 ? 1 / alpha : 1;
        uint8_t levels[4];
        levels[channel_count - 1] = (uint8_t)color_level(alpha);
        for (uint32_t channel = 0; channel < (channel_count < 3 ? 1 : 3); channel++) {
            const float value = saturate(floats[channel] * gain);
            levels[channel] = tables ? tables->to_stored[(int)(value * (LINEAR_STEPS - 1) + 0.5f)]
                                     : (uint8_t)color_level(value);
        }
        pixels[i] = pixel_from_channels(levels, channel_count);
    }
}

void image_drop_empty_alpha(image *image)
{
    const size_t count = image_pixel_count(image);
    for (size_t i = 0; i < count; i++)
        if (image->pixels[i] >> 24)
            return;
    for (size_t i = 0; i < count; i++)
        image->pixels[i] |= COLOR_OPAQUE;
}

void image_remove_matte(image *image, int32_t matte)
{
    for (size_t i = 0; i < image_pixel_count(image); i++) {
        const uint32_t pixel = image->pixels[i];
        const int32_t alpha = (int32_t)(pixel >> 24);
        if (alpha == 0 || alpha == 255)
            continue;
        uint32_t color = pixel >> 24;
        for (int shift = 16; shift >= 0; shift -= 8) {
            const int32_t own = (int32_t)(pixel >> shift & 255) * 255 - matte * (255 - alpha);
            color = color << 8 | (uint32_t)CLAMP((own + alpha / 2) / alpha, 0, 255);
        }
        image->pixels[i] = color;
    }
}

#define FUNCTIONS(name) name##_read_header, name##_decode
#ifdef WEBP_SONAME
#define WEBP_FUNCTIONS FUNCTIONS(webp)
#else
#define WEBP_FUNCTIONS NULL, NULL
#endif
#ifdef AVIF_SONAME
#define AVIF_FUNCTIONS FUNCTIONS(avif)
#else
#define AVIF_FUNCTIONS NULL, NULL
#endif
#ifdef TIFF_SONAME
#define TIFF_FUNCTIONS FUNCTIONS(tiff)
#else
#define TIFF_FUNCTIONS NULL, NULL
#endif
#ifdef EXR_SONAME
#define EXR_FUNCTIONS FUNCTIONS(exr)
#else
#define EXR_FUNCTIONS NULL, NULL
#endif

// TGA has no signature, so it comes last.
static const image_format formats[] = {
    {"PNG", "\x89PNG", FUNCTIONS(png)},
    {"JPEG", "\xff\xd8", FUNCTIONS(jpeg_image)},
    {"BMP", "BM", FUNCTIONS(bmp)},
    {"GIF", "GIF8", FUNCTIONS(gif_image)},
    {"QOI", "qoif", FUNCTIONS(qoi)},
    {"PSD", "8BPS", FUNCTIONS(psd)},
    {"DDS", "DDS ", FUNCTIONS(dds)},
    {"KTX2", "\xabKTX 20\xbb", FUNCTIONS(ktx2)},
    {"WebP", "RIFF????WEBP", WEBP_FUNCTIONS},
    {"AVIF", "????ftypavi", AVIF_FUNCTIONS},
    {"EXR", "v/1\x01", EXR_FUNCTIONS},
    {"TIFF", "II", TIFF_FUNCTIONS},
    {"TIFF", "MM", TIFF_FUNCTIONS},
    {"PNM", "P1", FUNCTIONS(pnm)},
    {"PNM", "P2", FUNCTIONS(pnm)},
    {"PNM", "P3", FUNCTIONS(pnm)},
    {"PNM", "P4", FUNCTIONS(pnm)},
    {"PNM", "P5", FUNCTIONS(pnm)},
    {"PNM", "P6", FUNCTIONS(pnm)},
    {"TGA", "", FUNCTIONS(tga)},
};

// Few values are valid for a TGA's colour map type, image type and depth. The second byte of every
// other format is a letter, except in an AVIF, whose third byte is no image type.
static bool is_tga(byte_span bytes)
{
    const uint32_t type = bytes_at(bytes, 2) & ~8u, depth = bytes_at(bytes, 16);
    return bytes.size >= 18 && bytes.bytes[1] <= 1 && type >= 1 && type <= 3 && depth >= 8 &&
           depth <= 32;
}

static const image_format *recognize(byte_span bytes)
{
    const image_format *tga = &formats[COUNT_OF(formats) - 1];
    if (is_tga(bytes))
        return tga;
    for (const image_format *format = formats; format < tga; format++) {
        const uint8_t *signature = (const uint8_t *)format->signature;
        size_t i = 0;
        while (signature[i] && (signature[i] == '?' || signature[i] == bytes_at(bytes, i)))
            i++;
        if (!signature[i])
            return format;
    }
    return NULL;
}

bool image_read_header(image_file *file, byte_span bytes, tumble_error *error)
{
    if (bytes.size == 0 || bytes.size > INT32_MAX)
        return error_set(error, TUMBLE_ERROR_FORMAT, bytes.size ? "is too large" : "is empty");
    *file = (image_file){bytes, recognize(bytes), .capacity = INFINITY, .native_levels = 1};
    if (!file->format)
        return error_set(
            error, TUMBLE_ERROR_FORMAT,
            "is not a PNG, JPEG, TGA, BMP, GIF, TIFF, WebP, AVIF, KTX2, DDS, PSD, EXR, "
            "PNM or QOI image");
    if (!file->format->read_header)
        return error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                         "is in %s, and this build was made without that library",
                         file->format->name);
    if (!file->format->read_header(file, error))
        return false;
    const uint32_t width = file->width, height = file->height;
    if (width > IMAGE_MAX_SIZE || height > IMAGE_MAX_SIZE)
        return error_set(error, TUMBLE_ERROR_LIMIT, "is %ux%u, past the limit of %d a side", width,
                         height, IMAGE_MAX_SIZE);
    if (width == 0 || height == 0)
        return image_damaged(file, "it gives no usable size", error);
    return (double)width * height <= file->capacity ||
           error_set(error, TUMBLE_ERROR_FORMAT, "is too short for the %ux%u pixels that it claims",
                     width, height);
}

bool image_decode(image *image, const image_file *file, uint32_t level, bool is_color, pool *pool,
                  tumble_error *error)
{
    assert(file->native_levels >> level & 1);
    *image = (struct image){0};
    if (file->format->decode(&(decoding){file, level, is_color, image, error, .pool = pool})) {
        assert(image->width == level_size(file->width, level) &&
               image->height == level_size(file->height, level));
        return true;
    }
    image_free(image);
    return false;
}

static bool decode_exr_panorama(image *panorama, byte_span bytes, tumble_error *error)
{
    image_file file = {0};
    if (!image_read_header(&file, bytes, error) ||
        !image_allocate(panorama, file.width, file.height, error))
        return false;
    assert(file.format);
    SCOPED_FREE float *light = memory_allocate(image_pixel_count(panorama), sizeof(float[3]));
    if (!light)
        return error_out_of_memory(error);
    const bool is_decoded = file.format->decode(&(decoding){&file, .error = error, .light = light});
    if (is_decoded)
        panorama_pack(panorama->pixels, light, 3, image_pixel_count(panorama));
    return is_decoded;
}

bool image_decode_panorama(image *panorama, byte_span bytes, tumble_error *error)
{
    const image_format *format = recognize(bytes);
    const bool is_exr = format && strcmp(format->name, "EXR") == 0;
    *panorama = (image){0};
    if ((is_exr ? decode_exr_panorama : radiance_decode)(panorama, bytes, error))
        return true;
    image_free(panorama);
    return false;
}
