#include "load/3mf/palette.h"

#include "load/image/decode.h"
#include "load/image/textures.h"
#include "os/memory.h"
#include "os/path.h"

#include <stdio.h>
#include <string.h>

// Decoded and blended in all. A few colours under one large texture would otherwise fill memory.
enum { MAX_BLENDED_PIXELS = 1 << 27 };

typedef struct picture {
    char *bytes; // NULL when it cannot be read.
    size_t size;
    image image; // With pixels only if it is a layer.
    bool is_read, is_decoded;
} picture;

static material material_colored(uint32_t color)
{
    material material = material_default();
    for (int i = 0; i < 3; i++)
        material.base_color[i] = (float)(color >> (16 - 8 * i) & 255) / 255;
    material.opacity = (float)(color >> 24) / 255;
    return material;
}

// Sets `*is_new` when the caller must now add the material.
static bool find_material(palette *palette, const char *key, uint32_t *material, bool *is_new)
{
    const size_t count = palette->keys.names.count;
    *material = name_table_add(&palette->keys, key);
    *is_new = *material == count;
    return *material != NO_NAME || reader_out_of_memory(palette->document->reader);
}

bool palette_default(palette *palette, uint32_t *material)
{
    bool is_new;
    return find_material(palette, "", material, &is_new) &&
           (!is_new || reader_add_default_material(palette->document->reader));
}

bool palette_color(palette *palette, const void *identity, const char *name, uint32_t color,
                   uint32_t *material)
{
    char key[32];
    snprintf(key, sizeof key, "%p", identity);
    bool is_new;
    return find_material(palette, key, material, &is_new) &&
           (!is_new || reader_add_material(palette->document->reader, name, strlen(name),
                                           material_colored(color)));
}

// A texture that is missing or damaged gives NULL and a warning.
static bool read_picture(palette *palette, const group *texture, picture **found)
{
    document *document = palette->document;
    package *package = &document->package;
    const uint32_t entry = package_find(package, texture->path);
    *found = NULL;
    if (entry == NO_ENTRY) {
        WARN(document, TUMBLE_WARNING_MISSING_FILE,
             "the package lacks the texture %.300s; it is left out", texture->path);
        return true;
    }
    if (!palette->pictures)
        palette->pictures = memory_zeroed(package->entry_count, sizeof(picture));
    if (!palette->pictures)
        return reader_out_of_memory(document->reader);
    picture *picture = &palette->pictures[entry];
    if (!picture->is_read) {
        picture->is_read = true;
        picture->bytes = package_read_all(package, entry, &picture->size);
        if (!picture->bytes)
            return document_forgive(document, "the texture is left out");
    }
    *found = picture->bytes ? picture : NULL;
    return true;
}

static bool decode_picture(palette *palette, const group *texture, picture *picture)
{
    if (picture->is_decoded)
        return true;
    picture->is_decoded = true;
    tumble_error error;
    image_header header;
    if (image_read_header(&header, (const uint8_t *)picture->bytes, picture->size, &error))
        palette->pixel_count += (uint64_t)header.width * header.height;
    if (palette->pixel_count > MAX_BLENDED_PIXELS ||
        image_decode(&picture->image, picture->bytes, picture->size, &error))
        return true;
    picture->image = (image){0};
    WARN(palette->document, TUMBLE_WARNING_UNREADABLE_FILE,
         "texture '%.300s' %.300s; it is left out", texture->path, error.message);
    return error.status != TUMBLE_ERROR_MEMORY || reader_out_of_memory(palette->document->reader);
}

// Leaves out the layers whose images cannot be had.
static bool gather_layers(palette *palette, const recipe *recipe, layer_stack *stack)
{
    for (uint32_t i = 0; i < recipe->stack.count; i++) {
        const group *texture = recipe->textures[i];
        picture *picture = NULL;
        if (texture && (!read_picture(palette, texture, &picture) ||
                        (picture && !decode_picture(palette, texture, picture))))
            return false;
        if (texture && !(picture && picture->image.pixels))
            continue;
        stack->layers[stack->count] = recipe->stack.layers[i];
        stack->layers[stack->count++].image = picture ? &picture->image : NULL;
    }
    return true;
}

// Leaves the request without bytes when there is no room for the result.
static bool blend_layers(palette *palette, const recipe *recipe, texture_map *map,
                         texture_request *request)
{
    document *document = palette->document;
    layer_stack stack = {0};
    if (!gather_layers(palette, recipe, &stack))
        return false;
    uint32_t size[2];
    layers_measure(&stack, size);
    palette->pixel_count += (uint64_t)size[0] * size[1];
    if (palette->pixel_count > MAX_BLENDED_PIXELS || size[0] > TEXTURE_MAX_SIZE ||
        size[1] > TEXTURE_MAX_SIZE) {
        WARN(document, TUMBLE_WARNING_UNSUPPORTED,
             "its layers are too large to blend; only %.300s is shown", request->name);
        return true;
    }
    uint32_t **kept = document_push(document, &palette->blends, sizeof *kept);
    image blended;
    if (!kept || !layers_blend_images(&blended, map, &stack, document->reader->pool))
        return reader_out_of_memory(document->reader);
    request->bytes = *kept = blended.pixels;
    request->width = blended.width;
    request->height = blended.height;
    return true;
}

static bool add_textured_material(palette *palette, const recipe *recipe, uint32_t number)
{
    document *document = palette->document;
    uint32_t top = recipe->stack.count - 1;
    while (!recipe->textures[top])
        top--;
    const group *texture = recipe->textures[top];
    material material = material_default();
    material.maps[MAP_BASE_COLOR] = texture->map;
    material.alpha_cutoff = 0; // A print has no holes where its texture is clear.
    texture_request request = {.material = number,
                               .role = TEXTURE_COLOR,
                               .name = texture->path,
                               .named_in = document->reader->source.path};
    if (recipe->stack.count > 1 &&
        !blend_layers(palette, recipe, &material.maps[MAP_BASE_COLOR], &request))
        return false;
    picture *picture = NULL;
    if (!request.bytes && !read_picture(palette, texture, &picture))
        return false;
    if (picture) {
        request.bytes = picture->bytes;
        request.size = picture->size;
    }
    if (request.bytes) {
        texture_request *added = document_push(document, &palette->requests, sizeof *added);
        if (!added)
            return false;
        *added = request;
    }
    const char *name = path_file_name(texture->path);
    return reader_add_material(document->reader, name, strlen(name), material);
}

bool palette_recipe(palette *palette, const recipe *recipe, uint32_t *material)
{
    char key[MAX_LAYERS * 40] = "";
    for (size_t i = 0, length = 0; i < recipe->stack.count; i++) {
        const layer *layer = &recipe->stack.layers[i];
        length += (size_t)snprintf(key + length, sizeof key - length, "%p %x %d%d,",
                                   (const void *)recipe->textures[i], layer->color,
                                   layer->is_opaque, layer->is_multiplied);
    }
    bool is_new;
    return find_material(palette, key, material, &is_new) &&
           (!is_new || add_textured_material(palette, recipe, *material));
}

bool palette_finish(palette *palette)
{
    return !palette->requests.count ||
           textures_load(palette->document->reader, palette->requests.items,
                         palette->requests.count);
}

void palette_free(palette *palette)
{
    for (uint32_t i = 0; palette->pictures && i < palette->document->package.entry_count; i++) {
        free(palette->pictures[i].bytes);
        free(palette->pictures[i].image.pixels);
    }
    for (size_t i = 0; i < palette->blends.count; i++)
        free(((uint32_t **)palette->blends.items)[i]);
    free(palette->pictures);
    array_free(&palette->blends);
    array_free(&palette->requests);
    name_table_free(&palette->keys);
}
