#include "load/image/masking.h"

#include "os/memory.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>

static bool are_aligned(const texture_map *a, const texture_map *b)
{
    return a->scale[0] == b->scale[0] && a->scale[1] == b->scale[1] &&
           a->offset[0] == b->offset[0] && a->offset[1] == b->offset[1];
}

// The placement of one texture that holds both, which are changed to be relative to it. It spans
// one repeat of the coarser if the finer fits that a whole number of times, else uv from 0 to 1.
static texture_map share_placement(texture_map *color, texture_map *mask)
{
    texture_map shared = {.scale = {1, 1}, .wrap = {color->wrap[0], color->wrap[1]}};
    for (int axis = 0; axis < 2; axis++) {
        const float coarse = fminf(fabsf(color->scale[axis]), fabsf(mask->scale[axis]));
        const float fine = fmaxf(fabsf(color->scale[axis]), fabsf(mask->scale[axis]));
        if (coarse > 0 && fmodf(fine, coarse) == 0 && color->wrap[axis] == WRAP_REPEAT &&
            mask->wrap[axis] == WRAP_REPEAT)
            shared.scale[axis] = coarse;
        color->scale[axis] /= shared.scale[axis];
        mask->scale[axis] /= shared.scale[axis];
    }
    return shared;
}

// `map` is the colour's placement, and becomes that of the masked texture.
static void place_layers(masking *masking, const texture_map *mask_placement, texture_map *map)
{
    masking->color.placement = masking->mask.placement = (texture_map){.scale = {1, 1}};
    if (!mask_placement)
        return;
    if (!masking->color.image) {
        *map = *mask_placement;
    } else if (!are_aligned(map, mask_placement)) {
        masking->color.placement = *map;
        masking->mask.placement = *mask_placement;
        *map = share_placement(&masking->color.placement, &masking->mask.placement);
    }
}

bool masking_plan(masking *masking, material *material, const image *color, const image *mask,
                  const texture_map *mask_placement)
{
    assert(mask);
    *masking = (struct masking){.color.image = color, .mask.image = mask};
    place_layers(masking, mask_placement, &material->maps[MAP_BASE_COLOR]);
    for (int i = 0; i < 3 && !color; i++)
        masking->plain_color = masking->plain_color << 8 |
                               (uint32_t)(fminf(fmaxf(material->base_color[i], 0), 1) * 255 + 0.5f);
    return mask != color || !mask->has_alpha ||
           !are_aligned(&masking->color.placement, &masking->mask.placement);
}

enum { LAYER_KEY_SIZE = 128 };

static const char *layer_key(char key[LAYER_KEY_SIZE], const image_layer *layer)
{
    const texture_map *map = &layer->placement;
    snprintf(key, LAYER_KEY_SIZE, "%p %a %a %a %a %d %d", (const void *)layer->image, map->scale[0],
             map->scale[1], map->offset[0], map->offset[1], map->wrap[0], map->wrap[1]);
    return key;
}

void masking_key(const masking *masking, char key[MASKING_KEY_SIZE])
{
    char color_key[LAYER_KEY_SIZE], mask_key[LAYER_KEY_SIZE];
    snprintf(key, MASKING_KEY_SIZE, "%s %s %x", layer_key(color_key, &masking->color),
             layer_key(mask_key, &masking->mask), masking->plain_color);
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

static bool combine(image *masked, uint32_t width, uint32_t height, const image_layer *color,
                    const image_layer *mask)
{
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

texture *masking_create_texture(const masking *masking)
{
    uint32_t plain_color = masking->plain_color;
    const image plain = {&plain_color, 1, 1, false};
    image_layer color = masking->color;
    color.image = color.image ? color.image : &plain;
    const image_layer *mask = &masking->mask;
    const uint32_t width = (uint32_t)fmax(layer_size(&color, 0), layer_size(mask, 0));
    const uint32_t height = (uint32_t)fmax(layer_size(&color, 1), layer_size(mask, 1));
    if (!color.image->pixels || !mask->image->pixels)
        return texture_create_lazy(NULL, width, height, IMAGE_PLACEHOLDER_GREY);
    image masked;
    if (!combine(&masked, width, height, &color, mask))
        return NULL;
    texture *texture = texture_create(masked.pixels, width, height, width, true);
    image_free(&masked);
    return texture;
}
