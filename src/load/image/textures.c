// An image that a material shows as it is becomes a texture when it is decoded. The rest are
// combined with their masks here, once for each distinct recipe.
#include "load/image/textures.h"

#include "load/image/set.h"
#include "os/memory.h"

#include <math.h>
#include <stdio.h>

// A colour texture whose alpha is not its own.
typedef struct recipe {
    image_layer color; // With no image, `plain_color` all over.
    image_layer mask;
    uint32_t plain_color;
    texture *texture;
} recipe;

// What one material asks for.
typedef struct wish {
    named_image *images[TEXTURE_PLAIN];
    const texture_map *mask_placement;
    recipe *recipe;
} wish;

typedef struct loader {
    reader *reader;
    image_set images;
    name_table recipe_keys;
    recipe *recipes;
    wish *wishes;
} loader;

static bool note_request(loader *loader, const texture_request *request)
{
    wish *wish = &loader->wishes[request->material];
    if (request->role == TEXTURE_PLAIN) {
        named_image *found = NULL;
        const bool is_done = image_set_find(&loader->images, request, &found);
        if (found)
            found->is_color = true;
        return is_done;
    }
    if (request->role == TEXTURE_MASK)
        wish->mask_placement = request->placement;
    return image_set_find(&loader->images, request, &wish->images[request->role]);
}

static void mark_uses(const wish *wish)
{
    named_image *color = wish->images[TEXTURE_COLOR], *mask = wish->images[TEXTURE_MASK];
    if (color) {
        color->is_color = true;
        color->keeps_pixels |= mask != NULL;
    }
    if (mask)
        mask->keeps_pixels = true;
    if (wish->images[TEXTURE_NORMAL])
        wish->images[TEXTURE_NORMAL]->is_normal_map = true;
}

static const image *image_of(const named_image *item)
{
    return item && item->image.pixels ? &item->image : NULL;
}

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

// `map` is the colour's placement, and becomes that of the recipe's texture.
static void place_layers(recipe *recipe, const texture_map *mask_placement, texture_map *map)
{
    recipe->color.placement = recipe->mask.placement = (texture_map){.scale = {1, 1}};
    if (!mask_placement)
        return;
    if (!recipe->color.image) {
        *map = *mask_placement;
    } else if (!are_aligned(map, mask_placement)) {
        recipe->color.placement = *map;
        recipe->mask.placement = *mask_placement;
        *map = share_placement(&recipe->color.placement, &recipe->mask.placement);
    }
}

enum { LAYER_KEY_SIZE = 128 };

static const char *layer_key(char key[LAYER_KEY_SIZE], const image_layer *layer)
{
    const texture_map *map = &layer->placement;
    snprintf(key, LAYER_KEY_SIZE, "%p %a %a %a %a %d %d", (const void *)layer->image, map->scale[0],
             map->scale[1], map->offset[0], map->offset[1], map->wrap[0], map->wrap[1]);
    return key;
}

static bool is_needed(const recipe *recipe)
{
    const image *color = recipe->color.image, *mask = recipe->mask.image;
    return mask != color || !mask->has_alpha ||
           !are_aligned(&recipe->color.placement, &recipe->mask.placement);
}

static bool choose_recipe(loader *loader, wish *wish, material *material)
{
    recipe recipe = {.color.image = image_of(wish->images[TEXTURE_COLOR]),
                     .mask.image = image_of(wish->images[TEXTURE_MASK])};
    if (!recipe.mask.image)
        return true;
    place_layers(&recipe, wish->mask_placement, &material->color_map);
    if (!is_needed(&recipe))
        return true;
    for (int i = 0; i < 3 && !recipe.color.image; i++)
        recipe.plain_color = recipe.plain_color << 8 |
                             (uint32_t)(fminf(fmaxf(material->diffuse[i], 0), 1) * 255 + 0.5f);
    char color_key[LAYER_KEY_SIZE], mask_key[LAYER_KEY_SIZE], key[3 * LAYER_KEY_SIZE];
    snprintf(key, sizeof key, "%s %s %x", layer_key(color_key, &recipe.color),
             layer_key(mask_key, &recipe.mask), recipe.plain_color);
    const uint32_t number = name_table_add(&loader->recipe_keys, key);
    if (number == NO_NAME)
        return false;
    wish->recipe = &loader->recipes[number];
    *wish->recipe = recipe;
    return true;
}

static void combine_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    recipe *recipe = &((const loader *)context)->recipes[job];
    const image plain = {&recipe->plain_color, 1, 1, false};
    image_layer color = recipe->color;
    color.image = color.image ? color.image : &plain;
    image masked;
    if (!image_mask(&masked, &color, &recipe->mask))
        return;
    recipe->texture = texture_create(masked.pixels, masked.width, masked.height, masked.width);
    free(masked.pixels);
}

// The catalog takes over each texture that a material uses.
static bool assign_textures(loader *loader)
{
    catalog *catalog = &loader->reader->scene->catalog;
    const size_t image_count = loader->images.keys.names.count;
    const size_t recipe_count = loader->recipe_keys.names.count;
    for (size_t i = 0; i < recipe_count; i++)
        if (!loader->recipes[i].texture)
            return false;
    catalog->textures = memory_allocate(image_count + recipe_count, sizeof(texture *));
    if (!catalog->textures)
        return false;
    for (size_t i = 0; i < catalog->material_names.count; i++) {
        const wish *wish = &loader->wishes[i];
        named_image *color = wish->images[TEXTURE_COLOR], *normals = wish->images[TEXTURE_NORMAL];
        if (wish->recipe) {
            catalog->materials[i].color_map.texture = wish->recipe->texture;
        } else if (color) {
            catalog->materials[i].color_map.texture = color->texture;
            color->is_shown = true;
        }
        if (normals && normals->is_normal_map) {
            catalog->materials[i].normal_map.texture = normals->texture;
            normals->is_shown = true;
        }
    }
    for (size_t i = 0; i < image_count; i++) {
        named_image *item = &loader->images.items[i];
        if (item->is_shown && item->texture) {
            catalog->textures[catalog->texture_count++] = item->texture;
            item->texture = NULL;
        }
    }
    for (size_t i = 0; i < recipe_count; i++) {
        catalog->textures[catalog->texture_count++] = loader->recipes[i].texture;
        loader->recipes[i].texture = NULL;
    }
    return true;
}

static bool assign_plain_texture(loader *loader, const texture_request *request)
{
    named_image *found = NULL;
    if (!image_set_find(&loader->images, request, &found))
        return false;
    char *material = (char *)&loader->reader->scene->catalog.materials[request->material];
    if (found) {
        ((texture_map *)(material + request->map_offset))->texture = found->texture;
        found->is_shown = true;
    }
    return true;
}

static bool load(loader *loader, const texture_request *requests, size_t count)
{
    reader *reader = loader->reader;
    const catalog *catalog = &reader->scene->catalog;
    if (!image_set_begin(&loader->images, reader, count) || !loader->recipes || !loader->wishes)
        return reader_out_of_memory(reader);
    for (size_t i = 0; i < count; i++)
        if (!note_request(loader, &requests[i]))
            return reader_out_of_memory(reader);
    for (size_t i = 0; i < catalog->material_names.count; i++)
        mark_uses(&loader->wishes[i]);
    if (!image_set_decode(&loader->images))
        return false;
    for (size_t i = 0; i < catalog->material_names.count; i++)
        if (!choose_recipe(loader, &loader->wishes[i], &catalog->materials[i]))
            return reader_out_of_memory(reader);
    for (size_t i = 0; i < count; i++)
        if (requests[i].role == TEXTURE_PLAIN && !assign_plain_texture(loader, &requests[i]))
            return reader_out_of_memory(reader);
    pool_run(reader->pool, (uint32_t)loader->recipe_keys.names.count, combine_job, loader);
    return assign_textures(loader) || reader_out_of_memory(reader);
}

bool textures_load(reader *reader, const texture_request *requests, size_t count)
{
    if (count == 0)
        return true;
    loader loader = {
        .reader = reader,
        .recipes = memory_zeroed(count, sizeof(recipe)),
        .wishes = memory_zeroed(reader->scene->catalog.material_names.count, sizeof(wish)),
    };
    const bool is_loaded = load(&loader, requests, count);
    for (size_t i = 0; i < loader.recipe_keys.names.count; i++)
        texture_destroy(loader.recipes[i].texture);
    image_set_free(&loader.images);
    name_table_free(&loader.recipe_keys);

    free(loader.recipes);
    free(loader.wishes);
    return is_loaded;
}
