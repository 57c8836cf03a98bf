#include "load/image/sources.h"

#include "base/arena.h"
#include "base/error.h"
#include "math/color.h"
#include "math/vector.h"

#define CREATE(fields) texture_source_create(&(fields).source, sizeof(fields))

// An image file

typedef struct file_source {
    texture_source source;
    image_file file;
} file_source;

static bool decode_file(const texture_source *source, uint32_t level, bool is_color, image *image,
                        pool *pool, tumble_error *error)
{
    const image_file *file = &((const file_source *)source)->file;
    assert(file->bytes.bytes);
    return image_decode(image, file, level, is_color, pool, error);
}

// A native level must be decoded whenever a finer level is. Each of a JPEG's takes a pass over the
// whole file, so only one is used: the level that a picture of the whole scene is likely to want.
static uint32_t useful_levels(const image_file *file, size_t image_count)
{
    enum { LIKELY_SCENE_TEXELS = 6 << 20, MIN_REDUCED_TEXELS = 1024 * 1024 };
    uint32_t levels = 1;
    for (uint32_t level = 1; file->native_levels >> level; level++) {
        const size_t texels = (size_t)(file->width >> level) * (file->height >> level);
        if (!(file->native_levels >> level & 1) || texels < TEXTURE_MIN_TOP_TEXELS)
            continue;
        if (!file->has_one_stream)
            levels |= 1u << level;
        else if (level == 1 ? texels >= MIN_REDUCED_TEXELS
                            : texels * image_count >= LIKELY_SCENE_TEXELS)
            levels = 1 | 1u << level;
    }
    return levels;
}

texture_source *file_source_create(const image_file *file, uint8_t *bytes, size_t image_count)
{
    file_source fields = {{file->width, file->height, file->may_have_alpha,
                           useful_levels(file, image_count), .decode = decode_file},
                          *file};
    fields.file.bytes.bytes = fields.source.bytes = bytes;
    return CREATE(fields);
}

// A bump map that may hold normals

// Normals have unit length, point out of the surface, and lean no way on the whole.
static bool is_normal_map(const image *image)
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

static bool decode_normals(const texture_source *source, uint32_t level, bool is_color,
                           image *image, pool *pool, tumble_error *error)
{
    const texture_source *candidate = source->inputs[0];
    if (!candidate->decode(candidate, level, is_color, image, pool, error))
        return false;
    if (is_normal_map(image))
        return true;
    image_free(image);
    error->status = TUMBLE_OK;
    return false;
}

// Only level 0 is native, so that the guess does not depend on the view.
texture_source *normal_source_create(texture_source *candidate)
{
    const texture_source fields = {candidate->width, candidate->height, false,           1,
                                   decode_normals,   &candidate,        .input_count = 1};
    return texture_source_create(&fields, sizeof fields);
}

// Another source with its channels moved

typedef struct swizzled_source {
    texture_source source;
    swizzle swizzle;
} swizzled_source;

static bool decode_swizzled(const texture_source *source, uint32_t level, bool is_color,
                            image *image, pool *pool, tumble_error *error)
{
    if (!source->inputs[0]->decode(source->inputs[0], level, is_color, image, pool, error))
        return false;
    const swizzle *swizzle = &((const swizzled_source *)source)->swizzle;
    uint8_t levels[3][256], shifts[3];
    for (size_t i = 0; i < 3; i++) {
        assert(swizzle->channels[i] < 4);
        shifts[i] = (uint8_t)((16u - 8u * swizzle->channels[i]) % 32);
        for (size_t k = 0; k < 256; k++)
            levels[i][k] =
                (uint8_t)color_level((float)k / 255 * swizzle->scales[i] + swizzle->biases[i]);
    }
    for (uint32_t *pixel = image->pixels, *end = pixel + image_pixel_count(image); pixel < end;
         pixel++)
        *pixel = color_from_levels(levels[0][*pixel >> shifts[0] & 255],
                                   levels[1][*pixel >> shifts[1] & 255],
                                   levels[2][*pixel >> shifts[2] & 255]);
    return true;
}

texture_source *swizzled_source_create(texture_source *whole, swizzle swizzle)
{
    const swizzled_source fields = {{whole->width, whole->height, false, whole->native_levels,
                                     decode_swizzled, &whole, .input_count = 1},
                                    swizzle};
    return CREATE(fields);
}

// An atlas of UDIM tiles

typedef struct atlas_source {
    texture_source source; // Its inputs are the tiles.
    uint32_t grid[2], filler;
} atlas_source;

// Decodes the tile's coarsest level that is no smaller than `width` by `height`.
static bool decode_tile(image *tile, const texture_source *source, uint32_t width, uint32_t height,
                        bool is_color, tumble_error *error)
{
    uint32_t level = 0;
    while (source->width >> (level + 1) >= width && source->height >> (level + 1) >= height)
        level++;
    const uint32_t native = texture_source_native_level(source, level);
    if (native == level)
        return source->decode(source, level, is_color, tile, NULL, error);
    SCOPED(image_free) image larger = {0};
    return source->decode(source, native, is_color, &larger, NULL, error) &&
           (image_reduce(tile, &larger, level - native, NULL, NULL) || error_out_of_memory(error));
}

static bool decode_atlas(const texture_source *source, uint32_t level, bool is_color, image *image,
                         pool *pool, tumble_error *error)
{
    (void)pool;
    const atlas_source *atlas = (const atlas_source *)source;
    if (!image_allocate(image, source->width >> level, source->height >> level, error))
        return false;
    const uint32_t width = image->width / atlas->grid[0], height = image->height / atlas->grid[1];
    for (size_t i = 0; i < (size_t)atlas->grid[0] * atlas->grid[1]; i++) {
        const size_t column = i % atlas->grid[0], row = i / atlas->grid[0];
        const texture_source *found = source->inputs[row * UDIM_COLUMNS + column];
        uint32_t filler = atlas->filler;
        struct image tile = {&filler, 1, 1};
        if (found && !decode_tile(&tile, found, width, height, is_color, error)) {
            image_free(image);
            return false;
        }
        // The image's rows run down, and v runs up.
        uint32_t *to =
            image->pixels + (atlas->grid[1] - 1 - row) * height * image->width + column * width;
        for (uint32_t y = 0; y < height; y++, to += image->width) {
            const uint32_t *from =
                tile.pixels + (size_t)((2 * y + 1) * tile.height / (2 * height)) * tile.width;
            for (uint32_t x = 0; x < width; x++)
                to[x] = from[tile.width == width ? x : (2 * x + 1) * tile.width / (2 * width)];
        }
        if (found)
            image_free(&tile);
    }
    return true;
}

texture_source *atlas_source_create(texture_source *const tiles[UDIM_TILE_COUNT], uint32_t filler,
                                    uint32_t grid[2])
{
    // Small tiles are enlarged, so that filtering mixes neighbours only close to their border.
    enum { MIN_TILE_SIZE = 256, OVERVIEW_TEXELS = 2048 * 2048 };
    uint32_t width = MIN_TILE_SIZE, height = MIN_TILE_SIZE;
    bool may_have_alpha = false;
    grid[0] = grid[1] = 1;
    for (uint32_t i = 0; i < UDIM_TILE_COUNT; i++) {
        if (!tiles[i])
            continue;
        grid[0] = MAX(grid[0], i % UDIM_COLUMNS + 1);
        grid[1] = MAX(grid[1], i / UDIM_COLUMNS + 1);
        width = MAX(width, tiles[i]->width);
        height = MAX(height, tiles[i]->height);
        may_have_alpha |= tiles[i]->may_have_alpha;
    }
    while (grid[0] * width > IMAGE_MAX_SIZE || grid[1] * height > IMAGE_MAX_SIZE) {
        width = level_size(width, 1);
        height = level_size(height, 1);
    }
    // A view from afar gets a small atlas of reduced tiles, and never needs the full-size atlas.
    uint32_t overview = 0;
    while ((width | height) % (2u << overview) == 0 &&
           grid[0] * width * grid[1] * height >> 2 * overview > OVERVIEW_TEXELS)
        overview++;
    const texture_source source = {grid[0] * width,
                                   grid[1] * height,
                                   may_have_alpha,
                                   1 | 1u << overview,
                                   decode_atlas,
                                   tiles,
                                   .input_count = UDIM_TILE_COUNT};
    const atlas_source fields = {source, {grid[0], grid[1]}, filler};
    return CREATE(fields);
}

// A colour image with a mask

typedef struct masked_source {
    texture_source source;
    image_layer color, mask;
    uint32_t plain_color;
} masked_source;

// The texels that a layer needs along an axis. Repeats enlarge an image only so far.
static uint32_t layer_size(const image_layer *layer, int axis)
{
    enum { MAX_ENLARGED_SIZE = 4096 };
    if (!layer->source)
        return 1;
    const double own = axis ? layer->source->height : layer->source->width;
    const double repeated = ceil(own * fabsf(layer->placement.scale[axis]));
    return (uint32_t)fmax(1, fmin(repeated, fmax(own, MAX_ENLARGED_SIZE)));
}

// The layer's column or row under number `index` of `count`. Rows run down, and v up.
static uint32_t layer_texel(const image_layer *layer, int axis, uint32_t index, uint32_t count)
{
    const texture_map *placement = &layer->placement;
    const double size = axis ? layer->source->height : layer->source->width;
    const double center = (index + 0.5) / count;
    double at = (axis ? 1 - center : center) * placement->scale[axis] + placement->offset[axis];
    if (placement->wrap[axis] == WRAP_REPEAT)
        at -= floor(at);
    return (uint32_t)fmin(fmax((axis ? 1 - at : at) * size, 0), size - 1);
}

// Decodes the layer, and places it in an image of the masked source's size.
static bool decode_layer(image *placed, const image_layer *layer, const texture_source *masked,
                         bool is_color, tumble_error *error)
{
    const texture_map *placement = &layer->placement;
    image own = {0};
    if (!layer->source->decode(layer->source, 0, is_color, &own, NULL, error))
        return false;
    if (own.width == masked->width && own.height == masked->height && placement->scale[0] == 1 &&
        placement->scale[1] == 1 && placement->offset[0] == 0 && placement->offset[1] == 0) {
        *placed = own;
        return true;
    }
    const bool has_memory = image_allocate(placed, masked->width, masked->height, error);
    uint16_t columns[IMAGE_MAX_SIZE];
    for (uint32_t x = 0; x < placed->width; x++)
        columns[x] = (uint16_t)layer_texel(layer, 0, x, placed->width);
    for (uint32_t y = 0; has_memory && y < placed->height; y++) {
        const uint32_t *row =
            own.pixels + (size_t)layer_texel(layer, 1, y, placed->height) * own.width;
        for (uint32_t x = 0; x < placed->width; x++)
            placed->pixels[(size_t)y * placed->width + x] = row[columns[x]];
    }
    image_free(&own);
    return has_memory;
}

// The mask shrinks to a byte a texel before the colours are decoded, which saves memory.
static bool decode_masked(const texture_source *source, uint32_t level, bool is_color, image *image,
                          pool *pool, tumble_error *error)
{
    (void)pool;
    (void)level;
    const masked_source *masked = (const masked_source *)source;
    const size_t count = (size_t)source->width * source->height;
    SCOPED_FREE uint8_t *alphas = memory_allocate(count, 1);
    if (!alphas)
        return error_out_of_memory(error);
    bool is_decoded = decode_layer(image, &masked->mask, source, false, error);
    // A grey mask is often saved with an alpha channel that hides nothing.
    const bool has_alpha =
        is_decoded && masked->mask.source->may_have_alpha && image_least_alpha(image) < 255;
    for (size_t i = 0; is_decoded && i < count; i++) {
        const uint32_t pixel = image->pixels[i];
        alphas[i] =
            (uint8_t)(has_alpha ? pixel >> 24
                                : ((pixel >> 16 & 255) + (pixel >> 8 & 255) + (pixel & 255)) / 3);
    }
    if (is_decoded && masked->color.source) {
        image_free(image);
        is_decoded = decode_layer(image, &masked->color, source, is_color, error);
    }
    for (size_t i = 0; is_decoded && i < count; i++)
        image->pixels[i] =
            (uint32_t)alphas[i] << 24 |
            ((masked->color.source ? image->pixels[i] : masked->plain_color) & 0xffffff);
    return is_decoded;
}

texture_source *masked_source_create(image_layer color, image_layer mask, uint32_t plain_color)
{
    assert(mask.source);
    const uint32_t width = MAX(layer_size(&color, 0), layer_size(&mask, 0)),
                   height = MAX(layer_size(&color, 1), layer_size(&mask, 1));
    texture_source *const inputs[] = {color.source, mask.source};
    const masked_source fields = {{width, height, true, 1, decode_masked, inputs, .input_count = 2},
                                  color,
                                  mask,
                                  plain_color};
    return CREATE(fields);
}
