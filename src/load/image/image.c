#include "load/image/image.h"

#include "base/error.h"
#include "math/vector.h"
#include "model/texture.h"
#include "os/memory.h"

bool image_allocate(image *image, uint32_t width, uint32_t height, tumble_error *error)
{
    *image = (struct image){.width = width, .height = height};
    if (width == 0 || height == 0)
        return error_set(error, TUMBLE_ERROR_FORMAT, "has no pixels");
    if (width > TEXTURE_MAX_SIZE || height > TEXTURE_MAX_SIZE)
        return error_set(error, TUMBLE_ERROR_LIMIT, "is %ux%u, past the limit of %d a side", width,
                         height, TEXTURE_MAX_SIZE);
    image->pixels = memory_allocate((size_t)width * height, sizeof *image->pixels);
    return image->pixels || error_out_of_memory(error);
}

void image_free(image *image)
{
    free(image->pixels);
    *image = (struct image){0};
}

bool image_is_opaque(const image *image)
{
    uint32_t common_bits = UINT32_MAX;
    for (size_t i = 0; i < (size_t)image->width * image->height; i++)
        common_bits &= image->pixels[i];
    return common_bits >> 24 == 0xff;
}

// Normals have unit length, point out of the surface, and lean no way on the whole.
bool image_is_normal_map(const image *image)
{
    enum { SAMPLES_A_SIDE = 48 };
    uint32_t count = 0, unit_count = 0;
    vector sum = {0};
    for (size_t i = 0; i < SAMPLES_A_SIDE * SAMPLES_A_SIDE; i++) {
        const size_t x = i % SAMPLES_A_SIDE * image->width / SAMPLES_A_SIDE;
        const size_t y = i / SAMPLES_A_SIDE * image->height / SAMPLES_A_SIDE;
        const uint32_t pixel = image->pixels[y * image->width + x];
        // The unused parts of an atlas are often black.
        if ((pixel & 0xf0f0f0) == 0)
            continue;
        const vector normal = {(pixel >> 16 & 0xff) / 127.5 - 1, (pixel >> 8 & 0xff) / 127.5 - 1,
                               (pixel & 0xff) / 127.5 - 1};
        count++;
        unit_count += normal.z > 0 && fabs(vector_length(normal) - 1) < 0.25;
        sum = vector_add(sum, normal);
    }
    return unit_count > 0.75 * count && hypot(sum.x, sum.y) < 0.35 * sum.z;
}
