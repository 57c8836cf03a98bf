// The choice of a writer, and the writers that are one call of a library: JPEG and WebP.
#include "write/formats.h"

#include "base/bytes.h"
#include "base/error.h"
#include "os/library.h"
#include "os/path.h"
#include "render/image.h"
#include "write/output.h"
#include "write/png.h"

#include <assert.h>
#include <math.h>
#include <turbojpeg.h>

enum { QUALITY = 92 }; // Out of 100.

// Colour is kept at full resolution, since thin coloured lines are common.
static bool jpeg_save(const tumble_image *image, const char *path, tumble_error *error)
{
    output output;
    if (!output_begin(&output, error))
        return false;
    tjhandle encoder = tjInitCompress();
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    const bool is_complete =
        encoder && tjCompress2(encoder, (const unsigned char *)image->pixels, (int)image->width,
                               4 * (int)image_stride(image), (int)image->height,
                               ORDER_NATIVE == ORDER_LITTLE_ENDIAN ? TJPF_BGRX : TJPF_XRGB, &bytes,
                               &size, TJSAMP_444, QUALITY, 0) == 0;
    if (is_complete) {
        fwrite(bytes, 1, JFIF_HEADER_SIZE, output.stream);
        fwrite(JPEG_SIGNATURE, 1, sizeof JPEG_SIGNATURE - 1, output.stream);
        fwrite(bytes + JFIF_HEADER_SIZE, 1, size - JFIF_HEADER_SIZE, output.stream);
    }
    tjFree(bytes);
    tjDestroy(encoder);
    return output_save(&output, is_complete, path, error);
}

#ifdef WEBP_SONAME
#include <webp/encode.h>

// libwebp encodes each frame, and the extended container of RFC 9649 is written here.

enum { RIFF_HEADER_SIZE = 12, VP8X_CHUNK_SIZE = 18, VP8X_FLAGS_OFFSET = 20, ANMF_HEADER_SIZE = 16 };
enum { VP8X_ANIMATION = 0x02, VP8X_ALPHA = 0x10, ANMF_NO_BLENDING = 0x02 };

static void put_number(FILE *stream, size_t number, int byte_count)
{
    for (int i = 0; i < byte_count; i++, number >>= 8)
        fputc((int)(number & 0xff), stream);
}

// The file's size and its alpha flag are filled in at the end.
static void put_webp_header(FILE *stream, const tumble_image *image, bool is_animated)
{
    fputs("RIFF....WEBPVP8X", stream);
    put_number(stream, 10, 4);
    put_number(stream, is_animated ? VP8X_ANIMATION : 0, 4);
    put_number(stream, image->width - 1, 3);
    put_number(stream, image->height - 1, 3);
    if (is_animated) {
        fputs("ANIM", stream);
        put_number(stream, 6, 4);
        put_number(stream, 0, 6); // A clear canvas, and no end to the loop.
    }
}

// `milliseconds` is 0 for a still. Returns false when memory runs out.
static bool put_webp_frame(FILE *stream, library *library, const tumble_image *image,
                           size_t milliseconds, bool *has_alpha)
{
    uint8_t *bytes = NULL;
    const size_t size = LIBRARY_FUNCTION(library, WebPEncodeBGRA)(
        (const uint8_t *)image->pixels, (int)image->width, (int)image->height,
        4 * (int)image_stride(image), QUALITY, &bytes);
    if (size == 0)
        return false;
    const bool is_extended = bytes_match((byte_span){bytes, size}, RIFF_HEADER_SIZE, "VP8X");
    const size_t start = RIFF_HEADER_SIZE + (is_extended ? VP8X_CHUNK_SIZE : 0);
    *has_alpha |= is_extended;
    if (milliseconds > 0) {
        fputs("ANMF", stream);
        put_number(stream, ANMF_HEADER_SIZE + size - start, 4);
        put_number(stream, 0, 6); // The frame is at the canvas's corner.
        put_number(stream, image->width - 1, 3);
        put_number(stream, image->height - 1, 3);
        put_number(stream, milliseconds, 3);
        put_number(stream, ANMF_NO_BLENDING, 1);
    }
    fwrite(bytes + start, 1, size - start, stream);
    LIBRARY_FUNCTION(library, WebPFree)(bytes);
    return true;
}

// Saves `animation`, or with NULL the image alone.
static bool webp_save(const tumble_image *image, const animation *animation, const char *path,
                      tumble_error *error)
{
    library *library = library_open(WEBP_SONAME);
    if (!library)
        return error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                         "cannot write %s: " WEBP_SONAME " (libwebp7) is not installed", path);
    if (image->width > WEBP_MAX_DIMENSION || image->height > WEBP_MAX_DIMENSION)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "a WebP is at most %d pixels each way",
                         WEBP_MAX_DIMENSION);
    output output;
    if (!output_begin(&output, error))
        return false;
    put_webp_header(output.stream, image, animation);
    bool has_alpha = false;
    bool is_complete = animation || put_webp_frame(output.stream, library, image, 0, &has_alpha);
    for (uint32_t frame = 0; animation && is_complete && frame < animation->frame_count; frame++) {
        if (!animation->draw(animation->context, frame, false, error)) {
            output_discard(&output);
            return false;
        }
        const double period = 1000 * animation->seconds / animation->frame_count;
        const double milliseconds = fmax(1, round(period * (frame + 1)) - round(period * frame));
        is_complete =
            put_webp_frame(output.stream, library, image, (size_t)milliseconds, &has_alpha);
    }
    fwrite(WEBP_SIGNATURE, 1, sizeof WEBP_SIGNATURE - 1, output.stream);
    is_complete &= memory_stream_close(&output) && output.size > VP8X_FLAGS_OFFSET;
    if (is_complete) {
        for (int i = 0; i < 4; i++)
            output.bytes[4 + i] = (char)((output.size - 8) >> 8 * i);
        output.bytes[VP8X_FLAGS_OFFSET] |= has_alpha ? VP8X_ALPHA : 0;
    }
    return output_save(&output, is_complete, path, error);
}
#else
static bool webp_save(const tumble_image *image, const animation *animation, const char *path,
                      tumble_error *error)
{
    (void)image, (void)animation;
    return error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                     "cannot write %s: this build lacks the webp feature (libwebp)", path);
}
#endif

picture_format picture_format_of(const char *path)
{
    if (path_has_extension(path, ".jpg") || path_has_extension(path, ".jpeg"))
        return FORMAT_JPEG;
    return path_has_extension(path, ".webp")  ? FORMAT_WEBP
           : path_has_extension(path, ".gif") ? FORMAT_GIF
           : path_has_extension(path, ".mp4") ? FORMAT_MP4
                                              : FORMAT_PNG;
}

bool picture_save(const tumble_image *image, picture_format format, const char *path,
                  tumble_error *error)
{
    assert(format != FORMAT_GIF && format != FORMAT_MP4);
    return format == FORMAT_JPEG   ? jpeg_save(image, path, error)
           : format == FORMAT_WEBP ? webp_save(image, NULL, path, error)
                                   : save_png(image, path, error);
}

bool animation_save(const animation *animation, picture_format format, const char *path,
                    tumble_error *error)
{
    assert(format != FORMAT_PNG && format != FORMAT_JPEG);
    return format == FORMAT_GIF    ? gif_save(animation, path, error)
           : format == FORMAT_WEBP ? webp_save(animation->image, animation, path, error)
                                   : mp4_save(animation, path, error);
}
