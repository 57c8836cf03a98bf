#include "load/image/format.h"

#include "base/error.h"
#include "os/memory.h"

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
