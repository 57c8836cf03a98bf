// NumPy's format 1.0: a signature, the header's length, a Python dictionary, and the raw numbers.
#include "write/npy.h"

#include "render/image.h"
#include "write/output.h"

#include <assert.h>
#include <string.h>

enum { SIGNATURE_SIZE = 10, DATA_OFFSET = 128, HEADER_SIZE = DATA_OFFSET - SIGNATURE_SIZE };

// Every number is four bytes, and `type` is NumPy's letter for it.
static bool save(const tumble_image *image, const void *numbers, char type, size_t channels,
                 const char *path, tumble_error *error)
{
    assert(numbers && (channels == 1 || channels == 3));
    output output;
    if (!output_begin(&output, error))
        return false;
    const uint8_t signature[SIGNATURE_SIZE] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE, 0};
    fwrite(signature, 1, sizeof signature, output.stream);

    char header[HEADER_SIZE];
    snprintf(header, sizeof header,
             "{'descr': '%c%c4', 'fortran_order': False, 'shape': (%u, %u%s)}",
             __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', type, image->height,
             image->width, channels == 3 ? ", 3" : "");
    fprintf(output.stream, "%-*s" NPY_SIGNATURE, HEADER_SIZE - (int)strlen(NPY_SIGNATURE), header);

    const size_t pixel_size = 4 * channels, stride = pixel_size * image_stride(image);
    size_t rows = 0;
    for (uint32_t y = 0; y < image->height; y++)
        rows +=
            fwrite((const char *)numbers + y * stride, image->width * pixel_size, 1, output.stream);
    return output_save(&output, rows == image->height, path, error);
}

bool npy_save_depth(const tumble_image *image, const char *path, tumble_error *error)
{
    return save(image, image->depth, 'f', 1, path, error);
}

bool npy_save_normals(const tumble_image *image, const char *path, tumble_error *error)
{
    return save(image, image->normals, 'f', 3, path, error);
}

bool npy_save_parts(const tumble_image *image, const char *path, tumble_error *error)
{
    return save(image, image->parts, 'i', 1, path, error);
}
