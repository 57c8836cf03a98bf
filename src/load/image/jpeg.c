// A reduced inverse DCT gives the mean of the pixels that each of its own stands for, so the result
// is the image's mip level but for rounding.
#include "load/image/jpeg.h"

#include <turbojpeg.h>

enum { MAX_REDUCTION = 3 };

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define PIXEL_FORMAT TJPF_BGRA
#else
#define PIXEL_FORMAT TJPF_ARGB
#endif

static bool decompress(tjhandle decoder, image *image, const image_header *header, byte_span file,
                       uint32_t level)
{
    int width = 0, height = 0, subsampling, color_space;
    if (tjDecompressHeader3(decoder, file.bytes, file.size, &width, &height, &subsampling,
                            &color_space) != 0 ||
        (uint32_t)width != header->width || (uint32_t)height != header->height ||
        color_space == TJCS_CMYK || color_space == TJCS_YCCK ||
        !image_allocate(image, header->width >> level, header->height >> level, NULL))
        return false;
    // Even a mere warning counts as failure, since it can hide an error that came after it.
    return tjDecompress2(decoder, file.bytes, file.size, (uint8_t *)image->pixels, width >> level,
                         0, height >> level, PIXEL_FORMAT, TJFLAG_STOPONWARNING) == 0;
}

bool image_try_jpeg(image *image, const image_header *header, byte_span file, uint32_t level)
{
    tjhandle decoder = tjInitDecompress();
    if (!decoder)
        return false;
    const bool is_decoded =
        decompress(decoder, image, header, file, level < MAX_REDUCTION ? level : MAX_REDUCTION);
    tjDestroy(decoder);
    if (!is_decoded)
        image_free(image);
    return is_decoded;
}
