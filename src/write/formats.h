// Saves pictures and animations in the format that a file's name asks for.
#pragma once

#include "write/animation.h"

typedef enum picture_format {
    FORMAT_PNG,
    FORMAT_JPEG,
    FORMAT_WEBP,
    FORMAT_GIF,
    FORMAT_MP4,
} picture_format;

// A name with none of the other formats' extensions is a PNG's.
picture_format picture_format_of(const char *path);

static inline bool picture_format_has_alpha(picture_format format)
{
    return format != FORMAT_JPEG && format != FORMAT_MP4;
}

// The file has an alpha channel only when some pixel needs one. Returns false when memory runs out.
bool encode_png(const tumble_image *image, FILE *stream);

// Saves one of an image's arrays for NumPy, as output_save() does. Each pixel has 1 or 3 numbers of
// four bytes, and `type` is NumPy's letter for them: 'f' or 'i'.
bool npy_save(const tumble_image *image, const void *numbers, char type, size_t channels,
              const char *path, tumble_error *error);

// Writes a PNG, a JPEG or a WebP into an output that has begun.
bool picture_encode(const tumble_image *image, picture_format format, output *output,
                    tumble_error *error);

// Both save as output_save() does. A picture is a PNG, a JPEG or a WebP, and an animation is a GIF,
// a WebP or an MP4.
bool picture_save(const tumble_image *image, picture_format format, const char *path,
                  tumble_error *error);
bool animation_save(const animation *animation, picture_format format, const char *path,
                    tumble_error *error);
