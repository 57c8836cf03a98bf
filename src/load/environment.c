// Reads an environment from a Radiance picture.
#include "base/error.h"
#include "load/source.h"

#include <tumble/render.h>

#ifdef HAVE_HDR

#include <stb_image.h>
#include <stdlib.h>

// stb_image never finishes with data that ends inside a run-length encoded row, where it reads
// zeros. These are runs instead, with which any row comes to an end or to an error.
typedef struct stream {
    const char *next, *end;
    bool is_overrun;
} stream;

static int read_stream(void *context, char *bytes, int size)
{
    stream *stream = context;
    const bool is_over = stream->next == stream->end;
    const int count =
        is_over || stream->end - stream->next > size ? size : (int)(stream->end - stream->next);
    stream->is_overrun |= is_over;
    for (int i = 0; i < count; i++)
        bytes[i] = (char)(is_over ? '\n' : *stream->next++);
    return count;
}

static void skip_stream(void *context, int count)
{
    stream *stream = context;
    stream->next += count < stream->end - stream->next ? count : stream->end - stream->next;
}

static int has_stream_ended(void *context)
{
    return ((const stream *)context)->is_overrun;
}

// A run-length encoded pixel takes at least a sixteenth of a byte.
static float *decode(const char *path, const char *bytes, size_t size, int *width, int *height,
                     tumble_error *error)
{
    const stbi_io_callbacks callbacks = {read_stream, skip_stream, has_stream_ended};
    const stbi_uc *start = (const stbi_uc *)bytes;
    int channels;
    const char *fault = "is not a Radiance picture (.hdr) in RGBE with its top row first";
    float *pixels = NULL;
    if (stbi_is_hdr_from_memory(start, (int)size) &&
        stbi_info_from_memory(start, (int)size, width, height, &channels)) {
        stream stream = {bytes, bytes + size, false};
        fault = "is cut short or damaged";
        if (*width > TUMBLE_MAX_IMAGE_SIZE || *height > TUMBLE_MAX_IMAGE_SIZE)
            fault = "is over 16384 pixels a side";
        else if (*width > 0 && *height > 0 && (size_t)*width * (size_t)*height / 16 <= size)
            pixels = stbi_loadf_from_callbacks(&callbacks, &stream, width, height, &channels, 3);
        if (pixels && !stream.is_overrun)
            return pixels;
    }
    stbi_image_free(pixels);
    error_set(error, TUMBLE_ERROR_FORMAT, "%s: %s", path,
              source_is_lfs_pointer(bytes, size) ? SOURCE_LFS_MESSAGE : fault);
    return NULL;
}

tumble_environment *tumble_environment_load(const char *path, tumble_error *error)
{
    if (!path) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "no file was named");
        return NULL;
    }
    size_t size;
    tumble_error cause;
    char *bytes = source_read_all(path, &(tumble_load_options){0}, false, &size, &cause);
    if (!bytes) {
        error_set(error, cause.status, "%s: %s", path, cause.message);
        return NULL;
    }
    int width, height;
    float *pixels = decode(path, bytes, size, &width, &height, error);
    free(bytes);
    tumble_environment *environment =
        pixels ? tumble_environment_create(pixels, (uint32_t)width, (uint32_t)height, error) : NULL;
    stbi_image_free(pixels);
    return environment;
}

#else

tumble_environment *tumble_environment_load(const char *path, tumble_error *error)
{
    error_set(error, TUMBLE_ERROR_UNSUPPORTED,
              "%s: .hdr files need libstb, and this build is without it (-Dhdr=enabled)",
              path ? path : "");
    return NULL;
}

#endif
