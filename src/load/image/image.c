#include "load/image/image.h"

#include "base/error.h"
#include "load/image/decoders.h"
#include "math/vector.h"
#include "model/texture.h"
#include "os/memory.h"

#include <string.h>

bool image_check_size(uint32_t width, uint32_t height, double most_pixels, tumble_error *error)
{
    if (width > TEXTURE_MAX_SIZE || height > TEXTURE_MAX_SIZE)
        return error_set(error, TUMBLE_ERROR_LIMIT, "is %ux%u, past the limit of %d a side", width,
                         height, TEXTURE_MAX_SIZE);
    return (double)width * height <= most_pixels ||
           error_set(error, TUMBLE_ERROR_FORMAT, "is too short for the %ux%u pixels that it claims",
                     width, height);
}

bool image_allocate(image *image, uint32_t width, uint32_t height, tumble_error *error)
{
    *image = (struct image){.width = width, .height = height};
    if (width == 0 || height == 0)
        return error_set(error, TUMBLE_ERROR_FORMAT, "has no pixels");
    if (!image_check_size(width, height, INFINITY, error))
        return false;
    image->pixels = memory_allocate((size_t)width * height, sizeof *image->pixels);
    return image->pixels || error_out_of_memory(error);
}

bool image_decode(image *image, const void *bytes, size_t size, tumble_error *error)
{
    *image = (struct image){0};
    if (size == 0 || size > INT32_MAX)
        return error_set(error, TUMBLE_ERROR_FORMAT, size ? "is too large" : "is empty");
    const bool is_png = size >= 8 && memcmp(bytes, "\x89PNG", 4) == 0;
    if (is_png ? image_decode_png(image, bytes, size, error)
               : image_decode_sdl(image, bytes, size, error))
        return true;
    free(image->pixels);
    *image = (struct image){0};
    return false;
}

// The texels that a layer needs along an axis. Repeats enlarge an image only so far.
static uint32_t layer_size(const image_layer *layer, int axis)
{
    enum { MAX_ENLARGED_SIZE = 4096 };
    const double own = axis ? layer->image->height : layer->image->width;
    const double repeated = ceil(own * fabsf(layer->placement.scale[axis]));
    return (uint32_t)fmax(1, fmin(repeated, fmax(own, MAX_ENLARGED_SIZE)));
}

// The layer's column or row under number `index` of `count`. Rows run down, and v up.
static size_t layer_texel(const image_layer *layer, int axis, uint32_t index, uint32_t count)
{
    const texture_map *placement = &layer->placement;
    const double size = axis ? layer->image->height : layer->image->width;
    const double center = (index + 0.5) / count;
    double at = (axis ? 1 - center : center) * placement->scale[axis] + placement->offset[axis];
    if (placement->wrap[axis] == WRAP_REPEAT)
        at -= floor(at);
    return (size_t)fmin(fmax((axis ? 1 - at : at) * size, 0), size - 1);
}

static uint32_t mask_pixel(uint32_t color, uint32_t cover, bool has_alpha)
{
    const uint32_t grey = ((cover >> 16 & 0xff) + (cover >> 8 & 0xff) + (cover & 0xff)) / 3;
    return (has_alpha ? cover >> 24 : grey) << 24 | (color & 0xffffff);
}

bool image_mask(image *masked, const image_layer *color, const image_layer *mask)
{
    const uint32_t width = (uint32_t)fmax(layer_size(color, 0), layer_size(mask, 0));
    const uint32_t height = (uint32_t)fmax(layer_size(color, 1), layer_size(mask, 1));
    struct {
        size_t color, mask;
    } *columns = memory_allocate(width, sizeof *columns);
    if (!columns || !image_allocate(masked, width, height, NULL)) {
        free(columns);
        return false;
    }
    for (uint32_t x = 0; x < width; x++) {
        columns[x].color = layer_texel(color, 0, x, width);
        columns[x].mask = layer_texel(mask, 0, x, width);
    }
    for (uint32_t y = 0; y < height; y++) {
        const uint32_t *colors =
            &color->image->pixels[layer_texel(color, 1, y, height) * color->image->width];
        const uint32_t *covers =
            &mask->image->pixels[layer_texel(mask, 1, y, height) * mask->image->width];
        uint32_t *row = &masked->pixels[(size_t)y * width];
        for (uint32_t x = 0; x < width; x++)
            row[x] = mask_pixel(colors[columns[x].color], covers[columns[x].mask],
                                mask->image->has_alpha);
    }
    free(columns);
    return true;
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
