// Works out what the materials want of each image, has the images prepared for that, combines
// colours with their masks, and hands the textures to the scene's metadata.
#include "load/image/textures.h"

#include "load/image/masking.h"
#include "load/image/set.h"
#include "os/memory.h"

#include <string.h>

// Materials with equal plans share one.
typedef struct masked_texture {
    masking plan;
    const char *name;
    texture *texture;
} masked_texture;

// The images that make up one material's colour map. Any may be NULL.
typedef struct color_inputs {
    named_image *color, *mask;
    const texture_map *mask_placement;
    masked_texture *masked;
} color_inputs;

typedef struct loader {
    reader *reader;
    metadata *metadata;
    const texture_request *requests;
    size_t request_count;
    image_set images;
    named_image **found;  // For each request; NULL if its file is missing.
    color_inputs *inputs; // For each material.
    name_table masking_keys;
    masked_texture *masked; // For each of those keys.
} loader;

static texture_map *map_of(const loader *loader, const texture_request *request)
{
    material *material = &loader->metadata->materials[request->material];
    if (request->role == TEXTURE_PLAIN)
        return &material->maps[request->map];
    return request->role == TEXTURE_NORMAL ? &material->maps[MAP_NORMAL]
                                           : &material->maps[MAP_BASE_COLOR];
}

// Most maps multiply a factor, which white leaves as it is. Nothing should flash or glow meanwhile.
static uint32_t placeholder_for(map_kind map)
{
    if (map == MAP_NORMAL || map == MAP_CLEARCOAT_NORMAL)
        return IMAGE_FLAT_NORMAL;
    return map == MAP_EMISSION ? 0xff000000 : UINT32_MAX;
}

static bool find_image(loader *loader, size_t index)
{
    const texture_request *request = &loader->requests[index];
    if (!image_set_find(&loader->images, request, &loader->found[index]))
        return false;
    named_image *item = loader->found[index];
    color_inputs *inputs = &loader->inputs[request->material];
    if (request->role == TEXTURE_COLOR) {
        inputs->color = item;
    } else if (request->role == TEXTURE_MASK) {
        inputs->mask = item;
        inputs->mask_placement = request->placement;
    } else if (item && request->role == TEXTURE_NORMAL) {
        item->uses.if_normals = true;
    } else if (item) {
        item->uses.as_is = true;
        item->uses.as_color |= map_is_color(request->map);
        item->uses.placeholder = placeholder_for(request->map);
    }
    return true;
}

static void mark_color_uses(const color_inputs *inputs, const material *material)
{
    if (inputs->mask)
        inputs->mask->uses.in_masking = true;
    if (!inputs->color)
        return;
    image_uses *uses = &inputs->color->uses;
    if (inputs->mask) {
        uses->in_masking = true;
        return;
    }
    uses->as_is = uses->as_color = true;
    uses->for_alpha |= material->alpha_cutoff > 0 || material->alpha_blend;
    uses->placeholder = material->is_tinted ? UINT32_MAX : IMAGE_PLACEHOLDER_GREY;
}

static const image *image_of(const named_image *item)
{
    return item && item->status == TUMBLE_OK ? &item->prepared.image : NULL;
}

static bool plan_masking(loader *loader, color_inputs *inputs, material *material)
{
    const image *color = image_of(inputs->color), *mask = image_of(inputs->mask);
    masking plan;
    if (!mask || !masking_plan(&plan, material, color, mask, inputs->mask_placement)) {
        if (color)
            inputs->color->uses.as_is = true;
        return true;
    }
    char key[MASKING_KEY_SIZE];
    masking_key(&plan, key);
    const uint32_t number = name_table_add(&loader->masking_keys, key);
    if (number == NO_NAME)
        return false;
    inputs->masked = &loader->masked[number];
    *inputs->masked = (masked_texture){
        .plan = plan,
        .name = (color ? inputs->color : inputs->mask)->request->name,
    };
    return true;
}

// After the maskings come the images, for those that turned out to need no mask.
static void finish_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const loader *loader = context;
    const size_t masked_count = loader->masking_keys.names.count;
    if (job < masked_count) {
        loader->masked[job].texture = masking_create_texture(&loader->masked[job].plan);
        return;
    }
    named_image *item = &loader->images.items[job - masked_count];
    const image *image = image_of(item);
    if (!image || !item->uses.as_is || item->prepared.texture)
        return;
    item->prepared.texture =
        image->pixels
            ? texture_create(image->pixels, image->width, image->height, image->width, true)
            : texture_create_lazy(NULL, image->width, image->height, IMAGE_PLACEHOLDER_GREY);
}

// A texture gets its name when it joins the metadata. One that is NULL ran out of memory.
static bool assign(metadata *metadata, texture_map *map, texture *texture, const char *name)
{
    if (!texture)
        return false;
    if (!texture->name) {
        texture->name = strdup(name);
        if (!texture->name)
            return false;
        metadata->textures[metadata->texture_count++] = texture_retain(texture);
    }
    map->texture = texture;
    return true;
}

static bool assign_request(const loader *loader, size_t index)
{
    const texture_request *request = &loader->requests[index];
    const named_image *item = loader->found[index];
    metadata *metadata = loader->metadata;
    texture_map *map = map_of(loader, request);
    const masked_texture *masked = loader->inputs[request->material].masked;
    if (masked && (request->role == TEXTURE_COLOR || request->role == TEXTURE_MASK))
        return assign(metadata, map, masked->texture, masked->name);
    if (!image_of(item) || request->role == TEXTURE_MASK)
        return true;
    if (request->role != TEXTURE_NORMAL)
        return assign(metadata, map, item->prepared.texture, item->request->name);
    return !item->prepared.normal_texture ||
           assign(metadata, map, item->prepared.normal_texture, item->request->name);
}

static bool make_textures(loader *loader)
{
    metadata *metadata = loader->metadata;
    for (size_t i = 0; i < metadata->material_names.count; i++)
        if (!plan_masking(loader, &loader->inputs[i], &metadata->materials[i]))
            return false;
    const size_t job_count = loader->masking_keys.names.count + loader->images.keys.names.count;
    pool_run(loader->reader->pool, (uint32_t)job_count, finish_job, loader);
    metadata->textures = memory_allocate(loader->request_count, sizeof(texture *));
    bool has_memory = metadata->textures;
    for (size_t i = 0; has_memory && i < loader->request_count; i++)
        has_memory = assign_request(loader, i);
    return has_memory;
}

static bool load(loader *loader)
{
    reader *reader = loader->reader;
    if (!image_set_begin(&loader->images, reader, loader->request_count) || !loader->found ||
        !loader->inputs || !loader->masked)
        return reader_out_of_memory(reader);
    for (size_t i = 0; i < loader->request_count; i++)
        if (!find_image(loader, i))
            return reader_out_of_memory(reader);
    for (size_t i = 0; i < loader->metadata->material_names.count; i++)
        mark_color_uses(&loader->inputs[i], &loader->metadata->materials[i]);
    return image_set_prepare(&loader->images) &&
           (make_textures(loader) || reader_out_of_memory(reader));
}

bool textures_load(reader *reader, const texture_request *requests, size_t count)
{
    if (count == 0)
        return true;
    metadata *metadata = &reader->scene->metadata;
    loader loader = {
        .reader = reader,
        .metadata = metadata,
        .requests = requests,
        .request_count = count,
        .found = memory_zeroed(count, sizeof(named_image *)),
        .inputs = memory_zeroed(metadata->material_names.count, sizeof(color_inputs)),
        .masked = memory_zeroed(count, sizeof(masked_texture)),
    };
    const bool is_loaded = load(&loader);
    for (size_t i = 0; i < loader.masking_keys.names.count; i++)
        texture_destroy(loader.masked[i].texture);
    image_set_free(&loader.images);
    name_table_free(&loader.masking_keys);
    free(loader.found);
    free(loader.inputs);
    free(loader.masked);
    return is_loaded;
}
