// NumPy's format 1.0: a signature, the header's length, a Python dictionary, and the raw numbers.
#include "write/formats.h"

#include "base/error.h"
#include "render/image.h"
#include "write/output.h"

#include <assert.h>
#include <string.h>

enum { SIGNATURE_SIZE = 10, DATA_OFFSET = 128, HEADER_SIZE = DATA_OFFSET - SIGNATURE_SIZE };

bool npy_save(const tumble_image *image, const void *numbers, char type, size_t channels,
              const char *path, tumble_error *error)
{
    assert(numbers && (channels == 1 || channels == 3));
    const size_t pixel_size = 4 * channels, row_size = pixel_size * image->width;
    // The size is known, and a stream would copy the numbers each time that it grew.
    output output = {.size = DATA_OFFSET + row_size * image->height};
    output.bytes = memory_allocate(output.size, 1);
    if (!output.bytes)
        return error_set(error, TUMBLE_ERROR_MEMORY, "%s: out of memory", path);
    const uint8_t signature[SIGNATURE_SIZE] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE, 0};
    memcpy(output.bytes, signature, sizeof signature);

    char header[HEADER_SIZE];
    const size_t room = HEADER_SIZE - strlen(NPY_SIGNATURE);
    snprintf(header, sizeof header,
             "{'descr': '%c%c4', 'fortran_order': False, 'shape': (%u, %u%s)}",
             __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', type, image->height,
             image->width, channels == 3 ? ", 3" : "");
    snprintf(output.bytes + SIGNATURE_SIZE, HEADER_SIZE + 1, "%-*.*s" NPY_SIGNATURE, (int)room,
             (int)room, header);

    for (size_t y = 0; y < image->height; y++)
        memcpy(output.bytes + DATA_OFFSET + y * row_size,
               (const char *)numbers + y * pixel_size * image_stride(image), row_size);
    return output_save(&output, true, path, error);
}
