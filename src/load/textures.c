// Each distinct image is decoded once, into a picture. A picture that a material shows as it is
// becomes a texture at once; the rest are combined afterwards, once for each distinct recipe.
#include "load/textures.h"

#include "base/error.h"
#include "base/memory.h"
#include "load/finder.h"
#include "load/image.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct picture {
    const texture_request *request; // The first that names it.
    const char *path;               // NULL when it is embedded or missing.
    bool is_color, is_normal_map, is_ingredient, is_shown;
    image image; // Kept only for an ingredient.
    texture *texture;
    tumble_status status;
    char *problem;
} picture;

// A colour texture whose alpha is not its own.
typedef struct recipe {
    const image *color; // NULL: `plain_color` all over.
    const image *mask;  // NULL: opaque.
    uint32_t plain_color;
    texture *texture;
} recipe;

// What one material asks for.
typedef struct wish {
    picture *pictures[TEXTURE_ROLE_COUNT];
    bool ignores_alpha;
    recipe *recipe;
} wish;

typedef struct loader {
    reader *reader;
    finder finder;
    name_table names; // Each name as written, after the file that holds it.
    uint32_t *named_pictures;
    name_table picture_keys, recipe_keys;
    picture *pictures;
    recipe *recipes;
    wish *wishes;
    uint32_t first_job;
} loader;

static const char *fallback_of(texture_role role)
{
    return role == TEXTURE_COLOR ? "the material's colour is shown" : "it is left out";
}

// Converting a model's images seldom updates the names in it.
static bool find_converted(loader *loader, const texture_request *request, char path[PATH_SIZE])
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".tga"};
    const int stem = (int)(path_extension(request->name) - request->name);
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        char name[PATH_SIZE];
        snprintf(name, sizeof name, "%.*s%s", stem, request->name, extensions[i]);
        if (finder_find(&loader->finder, name, request->named_in, path)) {
            reader_warn(loader->reader, request->named_in, request->line,
                        "texture '%s' was not found; %s is used instead", request->name, path);
            return true;
        }
    }
    return false;
}

static bool find_file(loader *loader, const texture_request *request, char path[PATH_SIZE])
{
    if (finder_find(&loader->finder, request->name, request->named_in, path) ||
        find_converted(loader, request, path))
        return true;
    finder_describe(&loader->finder, request->named_in, path);
    reader_warn(
        loader->reader, request->named_in, request->line,
        "texture '%.300s' was not found in %s, the folder above or their texture folders; %s",
        request->name, path, fallback_of(request->role));
    return false;
}

// Sets `*number` to NO_NAME for a file that is missing. False is out of memory.
static bool add_picture(loader *loader, const texture_request *request, uint32_t *number)
{
    char key[1 + PATH_SIZE] = "/";
    *number = NO_NAME;
    if (request->bytes)
        snprintf(key, sizeof key, "%p", request->bytes);
    else if (!find_file(loader, request, key + 1))
        return !loader->finder.is_out_of_memory;
    *number = name_table_add(&loader->picture_keys, key);
    if (*number == NO_NAME)
        return false;
    picture *picture = &loader->pictures[*number];
    if (picture->request)
        return true;
    picture->request = request;
    picture->path = request->bytes ? NULL : loader->picture_keys.names.items[*number] + 1;
    return !picture->path || reader_add_source_path(loader->reader, picture->path);
}

static bool note_request(loader *loader, const texture_request *request)
{
    char key[2 * PATH_SIZE + 32];
    snprintf(key, sizeof key, "%p\n%s\n%s", request->bytes, request->named_in, request->name);
    const size_t known_count = loader->names.names.count;
    const uint32_t name = name_table_add(&loader->names, key);
    if (name == NO_NAME ||
        (name == known_count && !add_picture(loader, request, &loader->named_pictures[name])))
        return false;
    if (loader->named_pictures[name] == NO_NAME)
        return true;
    wish *wish = &loader->wishes[request->material];
    wish->pictures[request->role] = &loader->pictures[loader->named_pictures[name]];
    wish->ignores_alpha |= request->ignores_alpha;
    return true;
}

static void mark_uses(const wish *wish)
{
    picture *color = wish->pictures[TEXTURE_COLOR], *mask = wish->pictures[TEXTURE_MASK];
    if (color) {
        color->is_color = true;
        color->is_ingredient |= mask || wish->ignores_alpha;
    }
    if (mask)
        mask->is_ingredient = true;
    if (wish->pictures[TEXTURE_NORMAL])
        wish->pictures[TEXTURE_NORMAL]->is_normal_map = true;
}

static bool decode_file(const loader *loader, picture *picture, tumble_error *error)
{
    size_t size;
    char *bytes = source_read_all(picture->path, loader->reader->options, false, &size, error);
    if (!bytes)
        return false;
    const bool is_decoded = image_decode(&picture->image, bytes, size, error);
    free(bytes);
    return is_decoded;
}

static bool decode(const loader *loader, picture *picture, tumble_error *error)
{
    const texture_request *request = picture->request;
    if (picture->path)
        return decode_file(loader, picture, error);
    if (request->width == 0)
        return image_decode(&picture->image, request->bytes, request->size, error);
    if (!image_allocate(&picture->image, request->width, request->height, error))
        return false;
    memcpy(picture->image.pixels, request->bytes,
           (size_t)request->width * request->height * sizeof(uint32_t));
    picture->image.has_alpha = true;
    return true;
}

static void decode_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const loader *loader = context;
    picture *picture = &loader->pictures[loader->first_job + job];
    image *image = &picture->image;
    tumble_error error;
    if (!decode(loader, picture, &error)) {
        picture->problem = strdup(error.message);
        picture->status = picture->problem ? error.status : TUMBLE_ERROR_MEMORY;
        return;
    }
    picture->is_normal_map = picture->is_normal_map && image_is_normal_map(image);
    if (picture->is_color || picture->is_normal_map) {
        picture->texture = texture_create(image->pixels, image->width, image->height, image->width);
        picture->status = picture->texture ? TUMBLE_OK : TUMBLE_ERROR_MEMORY;
    }
    if (!picture->is_ingredient) {
        free(image->pixels);
        image->pixels = NULL;
    }
}

// In batches, between which the caller may cancel.
static bool decode_pictures(loader *loader)
{
    reader *reader = loader->reader;
    const uint32_t count = (uint32_t)loader->picture_keys.names.count;
    const uint32_t batch = 8 * pool_worker_count(reader->pool);
    for (uint32_t first = 0; first < count; first += batch) {
        loader->first_job = first;
        pool_run(reader->pool, count - first < batch ? count - first : batch, decode_job, loader);
        if (!reader_progress(reader, 1))
            return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        const picture *picture = &loader->pictures[i];
        const texture_request *request = picture->request;
        if (picture->status == TUMBLE_ERROR_MEMORY)
            return reader_out_of_memory(reader);
        if (picture->status != TUMBLE_OK)
            reader_warn(reader, request->named_in, request->line, "texture '%.300s' %s; %s",
                        request->name, picture->problem, fallback_of(request->role));
    }
    return true;
}

static const image *image_of(const picture *picture)
{
    return picture && picture->image.pixels ? &picture->image : NULL;
}

static bool choose_recipe(loader *loader, wish *wish, const material *material)
{
    recipe recipe = {.color = image_of(wish->pictures[TEXTURE_COLOR]),
                     .mask = image_of(wish->pictures[TEXTURE_MASK])};
    const bool is_needed = recipe.mask
                               ? recipe.mask != recipe.color || !recipe.mask->has_alpha
                               : recipe.color && recipe.color->has_alpha && wish->ignores_alpha;
    if (!is_needed)
        return true;
    for (int i = 0; i < 3 && !recipe.color; i++)
        recipe.plain_color = recipe.plain_color << 8 |
                             (uint32_t)(fminf(fmaxf(material->diffuse[i], 0), 1) * 255 + 0.5f);
    char key[64];
    snprintf(key, sizeof key, "%p %p %x", (const void *)recipe.color, (const void *)recipe.mask,
             recipe.plain_color);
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
    const image opaque = {&(uint32_t){UINT32_MAX}, 1, 1, true};
    image masked;
    if (!image_mask(&masked, recipe->color ? recipe->color : &plain,
                    recipe->mask ? recipe->mask : &opaque))
        return;
    recipe->texture = texture_create(masked.pixels, masked.width, masked.height, masked.width);
    free(masked.pixels);
}

// The catalog takes over each texture that a material uses.
static bool assign_textures(loader *loader)
{
    catalog *catalog = &loader->reader->scene->catalog;
    const size_t picture_count = loader->picture_keys.names.count;
    const size_t recipe_count = loader->recipe_keys.names.count;
    for (size_t i = 0; i < recipe_count; i++)
        if (!loader->recipes[i].texture)
            return false;
    catalog->textures = memory_allocate(picture_count + recipe_count, sizeof(texture *));
    if (!catalog->textures)
        return false;
    for (size_t i = 0; i < catalog->material_names.count; i++) {
        const wish *wish = &loader->wishes[i];
        picture *color = wish->pictures[TEXTURE_COLOR], *normals = wish->pictures[TEXTURE_NORMAL];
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
    for (picture *picture = loader->pictures; picture < loader->pictures + picture_count;
         picture++) {
        if (picture->is_shown && picture->texture) {
            catalog->textures[catalog->texture_count++] = picture->texture;
            picture->texture = NULL;
        }
    }
    for (size_t i = 0; i < recipe_count; i++) {
        catalog->textures[catalog->texture_count++] = loader->recipes[i].texture;
        loader->recipes[i].texture = NULL;
    }
    return true;
}

static bool load(loader *loader, const texture_request *requests, size_t count)
{
    reader *reader = loader->reader;
    const catalog *catalog = &reader->scene->catalog;
    if (!loader->named_pictures || !loader->pictures || !loader->recipes || !loader->wishes)
        return reader_out_of_memory(reader);
    for (size_t i = 0; i < count; i++)
        if (!note_request(loader, &requests[i]))
            return reader_out_of_memory(reader);
    for (size_t i = 0; i < catalog->material_names.count; i++)
        mark_uses(&loader->wishes[i]);
    if (!decode_pictures(loader))
        return false;
    for (size_t i = 0; i < catalog->material_names.count; i++)
        if (!choose_recipe(loader, &loader->wishes[i], &catalog->materials[i]))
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
        .finder.reader = reader,
        .named_pictures = memory_allocate(count, sizeof(uint32_t)),
        .pictures = memory_zeroed(count, sizeof(picture)),
        .recipes = memory_zeroed(count, sizeof(recipe)),
        .wishes = memory_zeroed(reader->scene->catalog.material_names.count, sizeof(wish)),
    };
    const bool is_loaded = load(&loader, requests, count);
    for (size_t i = 0; i < loader.picture_keys.names.count; i++) {
        free(loader.pictures[i].image.pixels);
        free(loader.pictures[i].texture);
        free(loader.pictures[i].problem);
    }
    for (size_t i = 0; i < loader.recipe_keys.names.count; i++)
        free(loader.recipes[i].texture);
    finder_free(&loader.finder);
    name_table_free(&loader.names);
    name_table_free(&loader.picture_keys);
    name_table_free(&loader.recipe_keys);
    free(loader.named_pictures);
    free(loader.pictures);
    free(loader.recipes);
    free(loader.wishes);
    return is_loaded;
}
