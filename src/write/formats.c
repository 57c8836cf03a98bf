// The choice of a writer, and the writers that are one call of a library: JPEG and WebP.
#include "write/formats.h"

#include "base/bytes.h"
#include "base/error.h"
#include "os/library.h"
#include "os/path.h"
#include "render/image.h"
#include "write/output.h"

#include <assert.h>
#include <math.h>
#include <turbojpeg.h>

enum { QUALITY = 92 }; // Out of 100.

// Colour is kept at full resolution, since thin coloured lines are common.
static bool encode_jpeg(const tumble_image *image, FILE *stream)
{
    tjhandle encoder = tjInitCompress();
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    const bool is_complete =
        encoder && tjCompress2(encoder, (const unsigned char *)image->pixels, (int)image->width,
                               4 * (int)image_stride(image), (int)image->height,
                               ORDER_NATIVE == ORDER_LITTLE_ENDIAN ? TJPF_BGRX : TJPF_XRGB, &bytes,
                               &size, TJSAMP_444, QUALITY, 0) == 0;
    if (is_complete) {
        fwrite(bytes, 1, JFIF_HEADER_SIZE, stream);
        fwrite(JPEG_SIGNATURE, 1, sizeof JPEG_SIGNATURE - 1, stream);
        fwrite(bytes + JFIF_HEADER_SIZE, 1, size - JFIF_HEADER_SIZE, stream);
    }
    tjFree(bytes);
    tjDestroy(encoder);
    return is_complete;
}

#ifdef WEBP_SONAME
#include <stdatomic.h>
#include <webp/encode.h>

// libwebp encodes each frame, and the extended container of RFC 9649 is written here.

enum { RIFF_HEADER_SIZE = 12, VP8X_CHUNK_SIZE = 18, VP8X_FLAGS_OFFSET = 20, ANMF_HEADER_SIZE = 16 };
enum { VP8X_ANIMATION = 0x02, VP8X_ALPHA = 0x10, ANMF_NO_BLENDING = 0x02 };

static void put_number(FILE *stream, size_t number, int byte_count)
{
    for (int i = 0; i < byte_count; i++, number >>= 8)
        fputc((int)(number & 0xff), stream);
}

typedef struct webp {
    library *library;
    const animation *animation; // NULL for a still.
    atomic_bool has_alpha;
} webp;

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

// The caller clears `compressed`. Effort 2 takes under half the time of the usual 4, and gives
// files a twentieth larger.
static bool compress_webp(const webp *webp, const tumble_image *image, WebPMemoryWriter *compressed)
{
#define WEBP(name) LIBRARY_FUNCTION(webp->library, WebP##name)
    WebPConfig config;
    WebPPicture picture;
    if (!WEBP(ConfigInitInternal)(&config, WEBP_PRESET_DEFAULT, QUALITY,
                                  WEBP_ENCODER_ABI_VERSION) ||
        !WEBP(PictureInitInternal)(&picture, WEBP_ENCODER_ABI_VERSION))
        return false;
    config.method = webp->animation ? 2 : 4;
    picture.width = (int)image->width;
    picture.height = (int)image->height;
    picture.writer = WEBP(MemoryWrite);
    picture.custom_ptr = compressed;
    const bool is_done = WEBP(PictureImportBGRA)(&picture, (const uint8_t *)image->pixels,
                                                 4 * (int)image_stride(image)) &&
                         WEBP(Encode)(&config, &picture);
    WEBP(PictureFree)(&picture);
    return is_done;
}

static bool encode_webp_frame(void *context, const tumble_image *image, uint32_t frame,
                              output *encoded, tumble_error *error)
{
    webp *webp = context;
    FILE *stream = encoded->stream;
    WebPMemoryWriter compressed = {0};
    if (!compress_webp(webp, image, &compressed)) {
        WEBP(MemoryWriterClear)(&compressed);
        return error_out_of_memory(error);
    }
    const uint8_t *bytes = compressed.mem;
    const size_t size = compressed.size;
    const bool is_extended = bytes_match((byte_span){bytes, size}, RIFF_HEADER_SIZE, "VP8X");
    const size_t start = RIFF_HEADER_SIZE + (is_extended ? VP8X_CHUNK_SIZE : 0);
    if (is_extended)
        webp->has_alpha = true;
    if (webp->animation) {
        const double period = 1000 * webp->animation->seconds / webp->animation->frame_count;
        const double milliseconds = fmax(1, round(period * (frame + 1)) - round(period * frame));
        fputs("ANMF", stream);
        put_number(stream, ANMF_HEADER_SIZE + size - start, 4);
        put_number(stream, 0, 6); // The frame is at the canvas's corner.
        put_number(stream, image->width - 1, 3);
        put_number(stream, image->height - 1, 3);
        put_number(stream, (size_t)milliseconds, 3);
        put_number(stream, ANMF_NO_BLENDING, 1);
    }
    fwrite(bytes + start, 1, size - start, stream);
    WEBP(MemoryWriterClear)(&compressed);
    return true;
}

// Encodes `animation`, or with NULL the image alone.
static bool encode_webp(const tumble_image *image, const animation *animation, output *output,
                        tumble_error *error)
{
    webp webp = {library_open(WEBP_SONAME), animation, false};
    if (!webp.library)
        return error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                         "cannot write a WebP: " WEBP_SONAME " (libwebp7) is not installed");
    if (image->width > WEBP_MAX_DIMENSION || image->height > WEBP_MAX_DIMENSION)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "a WebP is at most %d pixels each way",
                         WEBP_MAX_DIMENSION);
    put_webp_header(output->stream, image, animation);
    const frame_writer writer = {encode_webp_frame, .context = &webp, .joined = output};
    if (animation ? !animation_write(animation, &writer, error)
                  : !encode_webp_frame(&webp, image, 0, output, error))
        return false;
    fwrite(WEBP_SIGNATURE, 1, sizeof WEBP_SIGNATURE - 1, output->stream);
    if (!memory_stream_close(output))
        return error_out_of_memory(error);
    for (int i = 0; i < 4; i++)
        output->bytes[4 + i] = (char)((output->size - 8) >> 8 * i);
    output->bytes[VP8X_FLAGS_OFFSET] |= webp.has_alpha ? VP8X_ALPHA : 0;
    return true;
}
#else
static bool encode_webp(const tumble_image *image, const animation *animation, output *output,
                        tumble_error *error)
{
    (void)image, (void)animation, (void)output;
    return error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                     "cannot write a WebP: this build lacks the webp feature (libwebp)");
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

bool picture_encode(const tumble_image *image, picture_format format, output *output,
                    tumble_error *error)
{
    assert(format != FORMAT_GIF && format != FORMAT_MP4);
    if (format == FORMAT_WEBP)
        return encode_webp(image, NULL, output, error);
    return (format == FORMAT_JPEG ? encode_jpeg : encode_png)(image, output->stream) ||
           error_out_of_memory(error);
}

bool picture_save(const tumble_image *image, picture_format format, const char *path,
                  tumble_error *error)
{
    output output = {0};
    const bool is_encoded =
        output_begin(&output, error) && picture_encode(image, format, &output, error);
    return output_save(&output, is_encoded, path, error);
}

bool animation_save(const animation *animation, picture_format format, const char *path,
                    tumble_error *error)
{
    assert(format != FORMAT_PNG && format != FORMAT_JPEG);
    output output = {0};
    const bool is_encoded =
        output_begin(&output, error) &&
        (format == FORMAT_WEBP
             ? encode_webp(animation->image, animation, &output, error)
             : (format == FORMAT_GIF ? encode_gif : encode_mp4)(animation, &output, error));
    return output_save(&output, is_encoded, path, error);
}
