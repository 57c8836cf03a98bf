// Finds and opens each image that the materials name, plans the textures that are made of those
// images, decodes what loading has to, and hands the textures to the scene's metadata.
#include "load/image/textures.h"

#include "base/error.h"
#include "base/text.h"
#include "load/image/sources.h"

#include <stdio.h>

enum {
    // An image this small is decoded sooner than a frame is drawn again.
    MAX_EAGER_TEXELS = 64 * 64,
    // The textures that are decoded while loading only to learn their alpha share this many texels.
    ALPHA_TEXEL_BUDGET = 64 << 20,
};

#define NO_IMAGE NO_VALUE

// A file, an embedded image, or a set of UDIM tiles.
typedef struct named_image {
    const texture_request *request; // The first that names the image.
    const char *path;               // NULL unless the image is a file of its own.
    uint32_t *tiles;                // For a set, UDIM_TILE_COUNT numbers of images, or NO_IMAGE.
    uint32_t grid[2];               // The columns and rows of tiles; 1 for any other image.
    texture_source *source;         // NULL if the image cannot be used.
    bool is_grey;
    tumble_error fault; // Why the image cannot be used. The words read on from the image's name.
} named_image;

typedef struct planned_texture {
    const texture_request *request; // Gives the texture its name.
    texture_source *source;
    uint32_t placeholder; // The colour that stands in for the texture until it is decoded.
    bool is_color;        // Some map that uses the texture holds sRGB.
    bool decides_alpha;   // Its alpha decides how triangles are drawn, which the model has to know.
    bool is_masked;
    bool is_borrowed; // Some of its pixels last only as long as the load.
    texture *texture;
    tumble_error fault;
} planned_texture;

typedef struct loader {
    reader *reader;
    const texture_request *requests;
    size_t request_count;
    uint32_t *image_of, *plan_of; // For each request; NO_VALUE for none.
    uint32_t *mask_of, *color_of; // For each material, a request's number; NO_VALUE for none.

    key_table names; // The image of each name as it is written, so that each is looked for once.
    key_table image_keys; // Each image's path or address.
    ARENA_LIST(named_image) images;
    key_table plan_keys; // Equal plans have one key, and share a texture.
    ARENA_LIST(planned_texture) plans;

    size_t alpha_count; // Of the plans that decide alpha.
    _Atomic uint32_t done_count;
    _Atomic bool is_cancelled;
} loader;

static const char *fallback_of(texture_role role)
{
    return role == TEXTURE_COLOR ? "the material's colour is shown" : "it is left out";
}

// Finding the images

static bool find_as(const loader *loader, const texture_request *request, const char *name,
                    char path[PATH_SIZE])
{
    return finder_find(loader->reader->finder, FIND_IMAGE, name, request->named_in, path);
}

// Converting a model's images seldom updates the names in it.
static bool find_converted(const loader *loader, const texture_request *request,
                           char path[PATH_SIZE])
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".tga"};
    const int stem = (int)(path_extension(request->name) - request->name);
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        char name[PATH_SIZE];
        snprintf(name, sizeof name, "%.*s%s", stem, request->name, extensions[i]);
        if (find_as(loader, request, name, path))
            return true;
    }
    return false;
}

static bool find_file(const loader *loader, const texture_request *request, char path[PATH_SIZE])
{
    reader *reader = loader->reader;
    if (find_as(loader, request, request->name, path) ||
        (request->other_name && find_as(loader, request, request->other_name, path)))
        return true;
    if (find_converted(loader, request, path) ||
        finder_find(reader->finder, FIND_LOOKALIKE_IMAGE, request->name, request->named_in, path)) {
        reader_warn(reader, TUMBLE_WARNING_SUBSTITUTED_FILE, request->named_in, request->line,
                    "texture '%s' was not found; %s is used instead", request->name, path);
        return true;
    }
    reader_warn(reader, TUMBLE_WARNING_MISSING_FILE, request->named_in, request->line,
                "texture '%.300s' %s; %s", request->name, finder_not_found(reader->finder),
                fallback_of(request->role));
    // If memory runs out here, a viewer only fails to notice that the file has come.
    const char *const search[] = {reader->source.path, request->named_in, request->name};
    for (size_t i = 0; i < COUNT_OF(search); i++)
        if (!string_list_add(&reader->scene->metadata.missing_images, search[i], strlen(search[i])))
            break;
    return false;
}

// Returns the number of the file at `path`, or with NULL of the request's embedded image, and adds
// the image if it is new. This and the next two give NO_IMAGE when memory runs out.
static uint32_t add_image(loader *loader, const texture_request *request, const char *path)
{
    reader *reader = loader->reader;
    const table_key key = path ? text_key(0, path) : number_key((uintptr_t)request->bytes);
    const uint32_t count = (uint32_t)loader->images.count,
                   number = key_table_add(reader->arena, &loader->image_keys, key, count);
    if (number != count)
        return number;
    if (path && !reader_add_source_path(reader, path))
        reader->arena->has_failed = true;
    path = path ? arena_text(reader->arena, path, PATH_SIZE) : NULL;
    return ARENA_ADD(reader->arena, loader->images, (named_image){request, path, .grid = {1, 1}})
               ? number
               : NO_IMAGE;
}

// Adds the tiles and then their set, if the name has "<UDIM>" in it and some tile is found.
static uint32_t add_tiles(loader *loader, const texture_request *request)
{
    static const char token[] = "<udim>";
    const char *at = strchr(request->name, '<');
    while (at && !text_starts_caseless(at, token))
        at = strchr(at + 1, '<');
    uint32_t tiles[UDIM_TILE_COUNT];
    char name[PATH_SIZE], path[PATH_SIZE];
    bool has_tiles = false;
    for (int i = 0; at && i < UDIM_TILE_COUNT; i++) {
        snprintf(name, sizeof name, "%.*s%d%s", (int)(at - request->name), request->name,
                 UDIM_FIRST + i, at + strlen(token));
        tiles[i] =
            find_as(loader, request, name, path) ? add_image(loader, request, path) : NO_IMAGE;
        has_tiles |= tiles[i] != NO_IMAGE;
    }
    if (!has_tiles)
        return NO_IMAGE;
    arena *arena = loader->reader->arena;
    const named_image set = {
        request, .tiles = arena_keep(arena, memory_copy(tiles, 1, sizeof tiles)), .grid = {1, 1}};
    return ARENA_ADD(arena, loader->images, set) ? (uint32_t)loader->images.count - 1 : NO_IMAGE;
}

static uint32_t find_image(loader *loader, const texture_request *request)
{
    if (request->bytes)
        return add_image(loader, request, NULL);
    char key[3 * PATH_SIZE + 32], path[PATH_SIZE];
    snprintf(key, sizeof key, "%s\n%s\n%s", request->named_in, request->name,
             request->other_name ? request->other_name : "");
    // The table holds one more than the number, so that NO_IMAGE becomes 0.
    const uint32_t known = key_table_find(&loader->names, text_key(0, key));
    if (known != NO_VALUE)
        return known - 1;
    uint32_t number = add_tiles(loader, request);
    if (number == NO_IMAGE && find_file(loader, request, path))
        number = add_image(loader, request, path);
    key_table_add(loader->reader->arena, &loader->names, text_key(0, key), number + 1);
    return number;
}

// Opening the images

// Makes a warning of the fault, if there is one. Only want of memory is an error.
static bool report_fault(const loader *loader, const tumble_error *fault,
                         const texture_request *request)
{
    if (fault->status == TUMBLE_ERROR_MEMORY)
        return reader_fail(loader->reader, TUMBLE_ERROR_MEMORY,
                           "out of memory for texture '%.300s'", request->name);
    if (fault->status != TUMBLE_OK)
        reader_warn(loader->reader, TUMBLE_WARNING_UNREADABLE_FILE, request->named_in,
                    request->line, "texture '%.300s' %s; %s", request->name, fault->message,
                    fallback_of(request->role));
    return true;
}

// Opening is the first half of the progress, and decoding the second. Worker 0 is the loading
// thread.
static void count_done(loader *loader, uint32_t worker, double start, size_t job_count)
{
    const double fraction = start + 0.5 * ++loader->done_count / (double)job_count;
    if (worker == 0 && !reader_texture_progress(loader->reader, fraction))
        loader->is_cancelled = true;
}

static bool is_small(uint32_t width, uint32_t height)
{
    return width * height <= MAX_EAGER_TEXELS;
}

static bool skips_textures(const loader *loader)
{
    return loader->reader->options->flags & TUMBLE_LOAD_SKIP_TEXTURES;
}

static bool open_image(const loader *loader, named_image *named, tumble_error *error)
{
    const texture_request *request = named->request;
    if (!named->path && request->width) {
        if (request->width > IMAGE_MAX_SIZE || request->height - 1 >= IMAGE_MAX_SIZE)
            return error_set(error, TUMBLE_ERROR_LIMIT, "is %ux%u, past the limit of %d a side",
                             request->width, request->height, IMAGE_MAX_SIZE);
        named->source = pixel_source_create(
            (image){(uint32_t *)request->bytes, request->width, request->height});
        return named->source || error_out_of_memory(error);
    }
    size_t size = request->size;
    uint8_t *owned = NULL;
    if (named->path && !(owned = (uint8_t *)source_read_all(named->path, loader->reader->options,
                                                            false, &size, error)))
        return false;
    image_file file;
    image trial = {0};
    const bool is_usable =
        image_read_header(&file, (byte_span){owned ? owned : request->bytes, size}, error) &&
        (!file.is_doubtful || image_decode(&trial, &file, 0, false, NULL, error));
    image_free(&trial);
    if (!is_usable || (skips_textures(loader) && !is_small(file.width, file.height))) {
        free(owned);
        owned = NULL;
        if (!is_usable)
            return false;
    } else if (!owned) {
        owned = memory_copy(request->bytes, size, 1);
        if (!owned)
            return error_out_of_memory(error);
    }
    named->is_grey = file.is_grey;
    named->source = file_source_create(&file, owned, loader->images.count);
    return named->source || error_out_of_memory(error);
}

static void open_job(void *context, uint32_t job, uint32_t worker)
{
    loader *loader = context;
    if (loader->is_cancelled)
        return;
    named_image *named = &loader->images.items[job];
    tumble_error error;
    if (!named->tiles && !open_image(loader, named, &error))
        named->fault = error;
    count_done(loader, worker, 0, loader->images.count);
}

static map_kind map_of(const texture_request *request)
{
    return request->role == TEXTURE_PLAIN    ? request->map
           : request->role == TEXTURE_NORMAL ? MAP_NORMAL
                                             : MAP_BASE_COLOR;
}

// Most maps multiply a factor, which white leaves as it is. Nothing should flash or glow meanwhile.
static uint32_t placeholder_for(const loader *loader, const texture_request *request)
{
    const map_kind map = map_of(request);
    if (map == MAP_BASE_COLOR &&
        !loader->reader->scene->metadata.materials[request->material].is_tinted)
        return PLACEHOLDER_GREY;
    if (map == MAP_NORMAL || map == MAP_CLEARCOAT_NORMAL)
        return FLAT_NORMAL;
    return map == MAP_EMISSION ? COLOR_OPAQUE : UINT32_MAX;
}

static bool join_tiles(const loader *loader, named_image *set)
{
    texture_source *sources[UDIM_TILE_COUNT];
    bool has_tiles = false;
    for (size_t i = 0; i < UDIM_TILE_COUNT; i++) {
        sources[i] = set->tiles[i] == NO_IMAGE ? NULL : loader->images.items[set->tiles[i]].source;
        has_tiles |= sources[i] != NULL;
    }
    if (has_tiles)
        set->source =
            atlas_source_create(sources, placeholder_for(loader, set->request), set->grid);
    return !has_tiles || set->source || reader_out_of_memory(loader->reader);
}

// Planning the textures

// The request's image, or NULL if that is missing or cannot be used.
static const named_image *usable_image(const loader *loader, uint32_t request)
{
    const uint32_t number = request == NO_VALUE ? NO_IMAGE : loader->image_of[request];
    return number != NO_IMAGE && loader->images.items[number].source ? &loader->images.items[number]
                                                                     : NULL;
}

// A set of tiles spans as many unit squares of texture coordinates as its grid has cells.
static texture_map place_on(const named_image *named, texture_map map)
{
    for (int axis = 0; named && axis < 2; axis++) {
        map.scale[axis] /= (float)named->grid[axis];
        map.shear[axis] /= (float)named->grid[axis];
        map.offset[axis] /= (float)named->grid[axis];
    }
    return map;
}

// Returns the plan with this key, or NULL when out of memory. A new plan has no source yet.
static planned_texture *add_plan(loader *loader, const char *key, const named_image *named,
                                 uint32_t request)
{
    arena *arena = loader->reader->arena;
    const uint32_t count = (uint32_t)loader->plans.count,
                   number = key_table_add(arena, &loader->plan_keys, text_key(0, key), count);
    if (number >= count &&
        !ARENA_ADD(arena, loader->plans, (planned_texture){.request = named->request}))
        return NULL;
    loader->plan_of[request] = number;
    planned_texture *plan = &loader->plans.items[number];
    const texture_request *asked = &loader->requests[request];
    const material *material = &loader->reader->scene->metadata.materials[asked->material];
    plan->placeholder = placeholder_for(loader, asked);
    plan->is_color |= map_is_color(map_of(asked));
    plan->decides_alpha |=
        map_of(asked) == MAP_BASE_COLOR && (material->alpha_cutoff > 0 || material->alpha_blend);
    plan->is_borrowed |= !named->path && named->request->width;
    return plan;
}

static bool plan_plain(loader *loader, uint32_t request, texture_map *map)
{
    const named_image *named = usable_image(loader, request);
    const bool must_guess = loader->requests[request].role == TEXTURE_NORMAL;
    if (!named || (must_guess && named->is_grey))
        return true;
    const swizzle swizzle = loader->requests[request].swizzle;
    char key[256];
    int length = snprintf(key, sizeof key, "%u %d", loader->image_of[request], must_guess);
    for (int i = 0; swizzle.is_set && i < 3; i++)
        length += snprintf(key + length, sizeof key - (size_t)length, " %d %a %a",
                           swizzle.channels[i], swizzle.scales[i], swizzle.biases[i]);
    planned_texture *plan = add_plan(loader, key, named, request);
    if (plan && !plan->source)
        plan->source = must_guess       ? normal_source_create(named->source)
                       : swizzle.is_set ? swizzled_source_create(named->source, swizzle)
                                        : texture_source_retain(named->source);
    *map = place_on(named, *map);
    return plan && plan->source;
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

// Plans one texture for a material's colour and its mask, and sets `map` to suit that texture.
static bool plan_masked(loader *loader, uint32_t request, texture_map *map)
{
    const texture_request *asked = &loader->requests[request];
    const uint32_t color_request = loader->color_of[asked->material];
    const named_image *mask = usable_image(loader, request),
                      *color = usable_image(loader, color_request);
    image_layer layers[2] = {
        {color ? color->source : NULL, place_on(color, *map)},
        {mask->source, place_on(mask, asked->has_placement ? asked->placement : *map)}};
    const bool is_aligned = !color || are_aligned(&layers[0].placement, &layers[1].placement);
    if (is_aligned && color == mask && mask->source->may_have_alpha)
        return plan_plain(loader, color_request, map);
    if (is_aligned) {
        *map = layers[color ? 0 : 1].placement;
        layers[0].placement = layers[1].placement = (texture_map){.scale = {1, 1}};
    } else {
        *map = share_placement(&layers[0].placement, &layers[1].placement);
    }
    const uint32_t plain_color =
        color ? 0
              : color_pack(loader->reader->scene->metadata.materials[asked->material].base_color);
    char key[384];
    int length = snprintf(key, sizeof key, "%x", plain_color);
    for (int i = 0; i < 2; i++) {
        const texture_map *at = &layers[i].placement;
        length += snprintf(key + length, sizeof key - (size_t)length, " %p %a %a %a %a %d %d",
                           (void *)layers[i].source, at->scale[0], at->scale[1], at->offset[0],
                           at->offset[1], at->wrap[0], at->wrap[1]);
    }
    planned_texture *plan = add_plan(loader, key, color ? color : mask, request);
    if (plan && !plan->source) {
        plan->source = masked_source_create(layers[0], layers[1], plain_color);
        plan->is_masked = true;
        plan->is_borrowed |= !mask->path && mask->request->width;
    }
    return plan && plan->source;
}

static texture_map *target_of(const loader *loader, size_t request)
{
    const texture_request *asked = &loader->requests[request];
    return &loader->reader->scene->metadata.materials[asked->material].maps[map_of(asked)];
}

// Of a material's colours and of its masks, only the last counts. A mask's plan includes the
// colour.
static bool plan_texture(loader *loader, uint32_t request)
{
    const texture_request *asked = &loader->requests[request];
    const uint32_t mask = loader->mask_of[asked->material];
    const bool is_masked = usable_image(loader, mask);
    if (asked->role == TEXTURE_MASK)
        return request != mask || !is_masked ||
               plan_masked(loader, request, target_of(loader, request));
    if (asked->role == TEXTURE_COLOR && (is_masked || request != loader->color_of[asked->material]))
        return true;
    return plan_plain(loader, request, target_of(loader, request));
}

// Making the textures

static bool needs_alpha(const planned_texture *plan)
{
    return plan->decides_alpha && plan->source->may_have_alpha;
}

static bool make_texture(const loader *loader, planned_texture *plan, tumble_error *error)
{
    texture *texture = plan->texture =
        texture_create_lazy(plan->source, plan->is_color, plan->placeholder);
    if (!texture || !(texture->name = strdup(plan->request->name)))
        return error_out_of_memory(error);
    const bool is_whole =
        plan->is_borrowed || loader->reader->options->flags & TUMBLE_LOAD_DECODE_TEXTURES;
    const pool *pool = loader->reader->pool;
    const uint32_t threads = pool ? pool_worker_count(pool) / (uint32_t)loader->plans.count : 1;
    // A small masked texture can be made of a large image, whose bytes are gone if it is skipped.
    if (skips_textures(loader) && (!is_small(texture->width, texture->height) || plan->is_masked))
        texture_abandon(texture);
    else if (is_whole || is_small(texture->width, texture->height))
        return texture_preload(texture, SIZE_MAX, threads, error);
    else if (needs_alpha(plan))
        return texture_preload(texture, ALPHA_TEXEL_BUDGET / loader->alpha_count, threads, error);
    return true;
}

static void make_job(void *context, uint32_t job, uint32_t worker)
{
    loader *loader = context;
    if (loader->is_cancelled)
        return;
    planned_texture *plan = &loader->plans.items[job];
    tumble_error error = {0};
    if (!make_texture(loader, plan, &error)) {
        plan->fault = error;
        texture_destroy(plan->texture);
        plan->texture = NULL;
    }
    // A texture that is whole has no more need of its file, which can then go.
    texture_source_release(plan->source);
    plan->source = NULL;
    count_done(loader, worker, 0.5, loader->plans.count);
}

static bool open_images(loader *loader)
{
    for (uint32_t i = 0; i < loader->request_count; i++) {
        const texture_request *request = &loader->requests[i];
        loader->image_of[i] = find_image(loader, request);
        if (request->role == TEXTURE_COLOR || request->role == TEXTURE_MASK)
            (request->role == TEXTURE_MASK ? loader->mask_of
                                           : loader->color_of)[request->material] = i;
    }
    if (loader->reader->arena->has_failed)
        return false;
    pool_run(loader->reader->pool, (uint32_t)loader->images.count, open_job, loader);
    bool is_open = !loader->is_cancelled;
    for (size_t i = 0; is_open && i < loader->images.count; i++) {
        named_image *named = &loader->images.items[i];
        is_open = named->tiles ? join_tiles(loader, named)
                               : report_fault(loader, &named->fault, named->request);
    }
    return is_open;
}

static bool make_textures(loader *loader)
{
    metadata *metadata = &loader->reader->scene->metadata;
    for (uint32_t i = 0; i < loader->request_count; i++)
        if (!plan_texture(loader, i))
            return reader_out_of_memory(loader->reader);
    for (size_t i = 0; i < loader->images.count; i++) {
        texture_source_release(loader->images.items[i].source);
        loader->images.items[i].source = NULL;
    }
    for (size_t i = 0; i < loader->plans.count; i++)
        loader->alpha_count += needs_alpha(&loader->plans.items[i]);
    metadata->textures = memory_allocate(loader->plans.count, sizeof(texture *));
    if (!metadata->textures)
        return reader_out_of_memory(loader->reader);
    loader->done_count = 0;
    pool_run(loader->reader->pool, (uint32_t)loader->plans.count, make_job, loader);
    for (size_t i = 0; i < loader->plans.count; i++) {
        const planned_texture *plan = &loader->plans.items[i];
        if (loader->is_cancelled || !report_fault(loader, &plan->fault, plan->request))
            return false;
        if (plan->texture)
            metadata->textures[metadata->texture_count++] = texture_retain(plan->texture);
    }
    for (size_t i = 0; i < loader->request_count; i++)
        if (loader->plan_of[i] != NO_VALUE && loader->plans.items[loader->plan_of[i]].texture)
            target_of(loader, i)->texture = loader->plans.items[loader->plan_of[i]].texture;
    return true;
}

static void loader_free(loader *loader)
{
    for (size_t i = 0; i < loader->images.count; i++)
        texture_source_release(loader->images.items[i].source);
    for (size_t i = 0; i < loader->plans.count; i++) {
        texture_source_release(loader->plans.items[i].source);
        texture_destroy(loader->plans.items[i].texture);
    }
}

bool textures_load(reader *reader, const texture_request *requests, size_t count)
{
    assert(!reader->scene->metadata.textures);
    if (count == 0)
        return true;
    const size_t material_count = reader->scene->metadata.material_names.count;
    uint32_t *numbers =
        arena_allocate(reader->arena, 2 * (count + material_count), sizeof *numbers);
    if (!numbers)
        return false;
    memset(numbers, 0xff, 2 * (count + material_count) * sizeof *numbers); // All are NO_VALUE.
    SCOPED(loader_free)
    loader loader = {
        .reader = reader,
        .requests = requests,
        .request_count = count,
        .image_of = numbers,
        .plan_of = numbers + count,
        .mask_of = numbers + 2 * count,
        .color_of = numbers + 2 * count + material_count,
    };
    return open_images(&loader) && make_textures(&loader);
}
