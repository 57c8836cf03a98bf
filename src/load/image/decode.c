#include "load/image/decode.h"

#include "base/error.h"
#include "load/image/jpeg.h"
#include "load/image/png.h"
#include "load/image/png_fast.h"
#include "load/image/sdl.h"

bool image_decodes_reduced(const image_header *header)
{
#ifdef HAVE_JPEG
    return header->format == IMAGE_JPEG;
#else
    (void)header;
    return false;
#endif
}

static bool run_decoder(image *image, const image_header *header, byte_span file, uint32_t level,
                        tumble_error *error)
{
    (void)level;
#ifdef HAVE_JPEG
    if (header->format == IMAGE_JPEG && image_try_jpeg(image, header, file, level))
        return true;
#endif
#ifdef HAVE_DEFLATE
    if (header->format == IMAGE_PNG && image_try_fast_png(image, header, file))
        return true;
#endif
    const bool is_decoded = header->format == IMAGE_PNG
                                ? image_decode_png(image, file, error)
                                : image_decode_sdl(image, header, file, error);
    return is_decoded && ((image->width == header->width && image->height == header->height) ||
                          error_set(error, TUMBLE_ERROR_FORMAT, "is not the size that it claims"));
}

bool image_decode_level(image *image, const image_header *header, const uint8_t *bytes, size_t size,
                        uint32_t level, tumble_error *error)
{
    *image = (struct image){0};
    if (!run_decoder(image, header, (byte_span){bytes, size}, level, error)) {
        image_free(image);
        return false;
    }
    return true;
}

bool image_decode(image *image, const void *bytes, size_t size, tumble_error *error)
{
    *image = (struct image){0};
    image_header header;
    return image_read_header(&header, bytes, size, error) &&
           image_decode_level(image, &header, bytes, size, 0, error);
}
