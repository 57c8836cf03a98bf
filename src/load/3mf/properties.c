// An element's reference is resolved to a stack of layers, which are colours and textures. A stack
// of colours is blended into vertex colours, and any other into one texture. The materials
// extension asks for blending in linear light.
#include "load/3mf/properties.h"

#include "load/image/decode.h"
#include "math/color.h"

#include <stdio.h>

// Blending layers

enum { MAX_LAYERS = 8 };

typedef struct layer {
    uint32_t color;     // 0xAARRGGBB.
    const image *image; // In place of the colour, or NULL.
    bool is_decal[2];   // Beyond its edges along that axis, the image is not there.
    bool is_opaque, is_multiplied;
} layer;

// The first layer is the lowest.
typedef struct layer_stack {
    layer layers[MAX_LAYERS];
    uint32_t count;
} layer_stack;

// A stack of layers whose images are not read yet.
typedef struct layer_sources {
    layer_stack stack;
    const group *textures[MAX_LAYERS]; // NULL for a layer of plain colour.
} layer_sources;

// The border is wide enough to outlast the first few mipmap levels.
enum { BORDER = 8, JOB_ROWS = 16 };

static uint32_t blend(uint32_t beneath, uint32_t color, const layer *layer)
{
    const uint32_t alpha = layer->is_opaque ? 255 : color >> 24;
    if (!layer->is_multiplied && (alpha == 0 || alpha == 255))
        return alpha ? color | COLOR_OPAQUE : beneath;
    float below[3], above[3];
    color_unpack(below, beneath);
    color_unpack(above, color);
    for (int i = 0; i < 3; i++) {
        const float old = srgb_to_linear(below[i]), new = srgb_to_linear(above[i]);
        above[i] = layer->is_multiplied ? old * new : old + (new - old) * (float)alpha / 255;
    }
    return color_pack_linear(above);
}

static uint32_t blend_colors(const layer_stack *stack)
{
    uint32_t color = 0xffffffff;
    for (uint32_t i = 0; i < stack->count; i++)
        color = blend(color, stack->layers[i].color, &stack->layers[i]);
    return color;
}

typedef struct canvas {
    const layer_stack *stack;
    uint32_t inner[2], border[2]; // In pixels. A decal has a border of the colour beneath it.
    image image;
} canvas;

static canvas plan_canvas(const layer_stack *stack)
{
    canvas canvas = {.stack = stack, .inner = {1, 1}};
    for (const layer *layer = stack->layers; layer < stack->layers + stack->count; layer++)
        for (int axis = 0; layer->image && axis < 2; axis++) {
            const uint32_t size = axis ? layer->image->height : layer->image->width;
            canvas.inner[axis] = MAX(size, canvas.inner[axis]);
            canvas.border[axis] = layer->is_decal[axis] ? BORDER : canvas.border[axis];
        }
    canvas.image.width = canvas.inner[0] + 2 * canvas.border[0];
    canvas.image.height = canvas.inner[1] + 2 * canvas.border[1];
    return canvas;
}

// Returns false where a decal is not there.
static bool find_texel(const canvas *canvas, const layer *layer, const uint32_t pixel[2],
                       uint32_t *color)
{
    uint32_t texel[2];
    for (int axis = 0; axis < 2; axis++) {
        const uint32_t inner = canvas->inner[axis], border = canvas->border[axis];
        assert(inner > 0);
        const bool is_before = pixel[axis] < border, is_after = pixel[axis] >= border + inner;
        if ((is_before || is_after) && layer->is_decal[axis])
            return false;
        const uint32_t place = is_before ? 0 : is_after ? inner - 1 : pixel[axis] - border;
        texel[axis] =
            (2 * place + 1) * (axis ? layer->image->height : layer->image->width) / (2 * inner);
    }
    *color = layer->image->pixels[(size_t)texel[1] * layer->image->width + texel[0]];
    return true;
}

static void blend_rows(void *context, job_range rows)
{
    const canvas *canvas = context;
    const layer_stack *stack = canvas->stack;
    for (uint32_t y = (uint32_t)rows.begin; y < rows.end; y++)
        for (uint32_t x = 0; x < canvas->image.width; x++) {
            uint32_t blended = 0xffffffff;
            for (const layer *layer = stack->layers; layer < stack->layers + stack->count;
                 layer++) {
                uint32_t color = layer->color;
                if (!layer->image || find_texel(canvas, layer, (const uint32_t[]){x, y}, &color))
                    blended = blend(blended, color, layer);
            }
            canvas->image.pixels[(size_t)y * canvas->image.width + x] = blended;
        }
}

// Makes one opaque image with the finest detail of any layer, and changes `map` to allow for the
// border. Gives NULL when out of memory.
static uint32_t *blend_images(canvas canvas, texture_map *map, pool *pool)
{
    canvas.image.pixels =
        memory_allocate(canvas.image.height, canvas.image.width * sizeof(uint32_t));
    if (!canvas.image.pixels)
        return NULL;
    pool_run_ranges(pool, canvas.image.height, JOB_ROWS, blend_rows, &canvas);
    for (int axis = 0; axis < 2; axis++) {
        const float size = (float)(canvas.inner[axis] + 2 * canvas.border[axis]);
        map->scale[axis] = (float)canvas.inner[axis] / size;
        map->offset[axis] = (float)canvas.border[axis] / size;
        map->wrap[axis] = canvas.border[axis] ? WRAP_CLAMP : map->wrap[axis];
    }
    return canvas.image.pixels;
}

// Materials and their textures

// Decoded and blended in all. A few colours under one large texture would otherwise fill memory.
enum { MAX_BLENDED_PIXELS = 1 << 27 };

// An image file in the package.
typedef struct picture {
    char *bytes; // NULL when it cannot be read.
    size_t size;
    image image; // With pixels only if it is a layer.
    bool is_read, is_decoded;
} picture;

// Gives the number of the key's material, and returns whether the caller must now add that
// material.
static bool is_new_material(palette *palette, table_key key, uint32_t *material)
{
    const uint32_t count = palette->materials.count;
    *material = key_table_add(palette->document->arena, &palette->materials, key, count);
    return *material == count;
}

static bool palette_default(palette *palette, uint32_t *material)
{
    return !is_new_material(palette, number_key(0), material) ||
           reader_add_default_material(palette->document->reader);
}

// A material of plain colour, known by the address `identity`.
static bool palette_color(palette *palette, const void *identity, const char *name, uint32_t color,
                          uint32_t *number)
{
    if (!is_new_material(palette, number_key((uintptr_t)identity), number))
        return true;
    material material = material_default();
    color_unpack(material.base_color, color);
    material.opacity = color_alpha(color);
    return reader_add_material(palette->document->reader, name, material);
}

uint32_t filament_or_first(const document *document, uint32_t filament)
{
    assert(filament <= MAX_FILAMENTS);
    return document->filament_colors[filament] ? filament : 1;
}

bool palette_filament(palette *palette, uint32_t filament, uint32_t *material)
{
    filament = filament_or_first(palette->document, filament);
    const uint32_t *color = &palette->document->filament_colors[filament];
    if (!*color)
        return palette_default(palette, material);
    char name[32];
    snprintf(name, sizeof name, "filament %u", filament);
    return palette_color(palette, color, name, *color | COLOR_OPAQUE, material);
}

bool palette_ghost(palette *palette, uint32_t *material)
{
    static const uint32_t translucent_grey = 0x60707070;
    return palette_color(palette, &translucent_grey, "negative part", translucent_grey, material);
}

bool palette_add_painting(palette *palette, uint32_t *material)
{
    return is_new_material(palette, text_key(palette->materials.count, "painting"), material) &&
           reader_add_material(palette->document->reader, "painting", material_default());
}

// Makes the image the request's, and gives the pixels to the arena.
static bool keep_image(palette *palette, image image, texture_request *request)
{
    request->bytes = arena_keep(palette->document->arena, image.pixels);
    request->width = image.width;
    request->height = image.height;
    return request->bytes;
}

bool palette_set_atlas(palette *palette, uint32_t material, image atlas)
{
    reader *reader = palette->document->reader;
    texture_request request = {material, TEXTURE_COLOR, "painting",
                               .named_in = reader->source.path};
    return keep_image(palette, atlas, &request) &&
           ARENA_ADD(reader->arena, palette->requests, request);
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
        palette->pictures = arena_zeroed(document->arena, package->entry_count, sizeof(picture));
    if (!palette->pictures)
        return false;
    picture *picture = &palette->pictures[entry];
    if (!picture->is_read) {
        picture->is_read = true;
        char *bytes = package_read_all(package, entry, &picture->size);
        if (!bytes)
            return reader_forgive(document->reader, "the texture is left out");
        picture->bytes = arena_keep(document->arena, bytes);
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
    image_file file;
    const byte_span bytes = {(const uint8_t *)picture->bytes, picture->size};
    if (image_read_header(&file, bytes, &error)) {
        palette->pixel_count += (uint64_t)file.width * file.height;
        if (palette->pixel_count > MAX_BLENDED_PIXELS)
            return true;
        if (image_decode(&picture->image, &file, 0, true, NULL, &error))
            return (picture->image.pixels =
                        arena_keep(palette->document->arena, picture->image.pixels));
    }
    WARN(palette->document, TUMBLE_WARNING_UNREADABLE_FILE,
         "texture '%.300s' %.300s; it is left out", texture->path, error.message);
    return error.status != TUMBLE_ERROR_MEMORY || reader_out_of_memory(palette->document->reader);
}

// Leaves out the layers whose images cannot be had.
static bool gather_layers(palette *palette, const layer_sources *sources, layer_stack *stack)
{
    for (uint32_t i = 0; i < sources->stack.count; i++) {
        const group *texture = sources->textures[i];
        picture *picture = NULL;
        if (texture && (!read_picture(palette, texture, &picture) ||
                        (picture && !decode_picture(palette, texture, picture))))
            return false;
        if (texture && !(picture && picture->image.pixels))
            continue;
        stack->layers[stack->count] = sources->stack.layers[i];
        stack->layers[stack->count++].image = picture ? &picture->image : NULL;
    }
    return true;
}

// Leaves the request without bytes when there is no room for the result.
static bool blend_layers(palette *palette, const layer_sources *sources, texture_map *map,
                         texture_request *request)
{
    document *document = palette->document;
    layer_stack stack = {0};
    if (!gather_layers(palette, sources, &stack))
        return false;
    const canvas canvas = plan_canvas(&stack);
    image blended = canvas.image;
    palette->pixel_count += (uint64_t)blended.width * blended.height;
    if (palette->pixel_count > MAX_BLENDED_PIXELS || blended.width > IMAGE_MAX_SIZE ||
        blended.height > IMAGE_MAX_SIZE) {
        WARN(document, TUMBLE_WARNING_UNSUPPORTED,
             "its layers are too large to blend; only %.300s is shown", request->name);
        return true;
    }
    blended.pixels = blend_images(canvas, map, document->reader->pool);
    return keep_image(palette, blended, request);
}

static bool add_textured_material(palette *palette, const layer_sources *sources, uint32_t number)
{
    document *document = palette->document;
    uint32_t top = sources->stack.count - 1;
    while (!sources->textures[top])
        top--;
    const group *texture = sources->textures[top];
    material material = material_default();
    material.maps[MAP_BASE_COLOR] = texture->map;
    material.alpha_cutoff = 0; // A print has no holes where its texture is clear.
    texture_request request = {.material = number,
                               .role = TEXTURE_COLOR,
                               .name = texture->path,
                               .named_in = document->reader->source.path};
    if (sources->stack.count > 1 &&
        !blend_layers(palette, sources, &material.maps[MAP_BASE_COLOR], &request))
        return false;
    picture *picture = NULL;
    if (!request.bytes && !read_picture(palette, texture, &picture))
        return false;
    if (picture) {
        request.bytes = picture->bytes;
        request.size = picture->size;
    }
    if (request.bytes)
        ARENA_ADD(document->arena, palette->requests, request);
    const char *name = path_file_name(texture->path);
    return reader_add_material(document->reader, name, material);
}

static bool palette_textured(palette *palette, const layer_sources *sources, uint32_t *material)
{
    char key[MAX_LAYERS * 40] = "";
    for (size_t i = 0, length = 0; i < sources->stack.count; i++) {
        const layer *layer = &sources->stack.layers[i];
        length += (size_t)snprintf(key + length, sizeof key - length, "%p %x %d%d,",
                                   (const void *)sources->textures[i], layer->color,
                                   layer->is_opaque, layer->is_multiplied);
    }
    return !is_new_material(palette, text_key(0, key), material) ||
           add_textured_material(palette, sources, *material);
}

// Resolving references

// A composite of more materials is cut short.
enum { MAX_CONSTITUENTS = 16 };

static const property *property_of(const document *document, const group *group, uint32_t index)
{
    if (!group || index >= group->properties.count)
        return NULL;
    return document->properties.items + group->properties.first + index;
}

// A list that is too short is taken to go on with zeros.
static double number_of(const document *document, span numbers, size_t index)
{
    return index < numbers.count ? document->numbers.items[numbers.first + index] : 0;
}

static const group *group_beside(const document *document, const group *group, uint32_t id,
                                 group_kind kind)
{
    const struct group *found = document_group(document, resource_beside(group->key, id));
    return found && found->kind == kind ? found : NULL;
}

static uint32_t mix_composite(const document *document, const group *group,
                              const property *composite)
{
    const struct group *bases = group_beside(document, group, group->source_id, BASE_MATERIALS);
    double sums[4] = {0}, total = 0;
    for (size_t i = 0; i < group->members.count && i < MAX_CONSTITUENTS; i++) {
        const property *base =
            property_of(document, bases, (uint32_t)number_of(document, group->members, i));
        // Shares that are all zero are equal.
        const double share = number_of(document, composite->numbers, i) + 1e-30;
        for (uint32_t k = 0; k < 4; k++)
            sums[k] += share * ((base ? base->color : DEFAULT_COLOR) >> 8 * k & 255);
        total += share;
    }
    uint32_t color = 0;
    for (uint32_t k = 0; k < 4 && total > 0; k++)
        color |= (uint32_t)lround(sums[k] / total) << 8 * k;
    return color ? color : DEFAULT_COLOR;
}

// A texture coordinate, a multiproperty or a bad index gives the default colour.
static uint32_t color_of(const document *document, const group *group, uint32_t index)
{
    const property *property = property_of(document, group, index);
    if (property && group->kind == COMPOSITES)
        return mix_composite(document, group, property);
    return property && (group->kind == BASE_MATERIALS || group->kind == COLORS) ? property->color
                                                                                : DEFAULT_COLOR;
}

// The layers of one element, gathered from the lowest.
typedef struct layering {
    const document *document;
    layer_sources sources; // With the first corner's colours.
    uint32_t colors[MAX_LAYERS][3];
    resolved_property *resolved;
    bool is_simplified;
} layering;

// One texture is made of all the layers, so all must have the same coordinates. The upper ones win.
static void place_texture(layering *layering, const property *const corners[3])
{
    resolved_property *resolved = layering->resolved;
    bool is_aligned = true;
    for (int i = 0; i < 6; i++) {
        float *value = &resolved->texcoords[i / 2][i % 2];
        is_aligned &= !resolved->is_textured || *value == corners[i / 2]->texcoord[i % 2];
        *value = corners[i / 2]->texcoord[i % 2];
    }
    resolved->is_textured = true;
    layer_sources *sources = &layering->sources;
    for (uint32_t i = 0; !is_aligned && i < sources->stack.count; i++)
        if (sources->textures[i]) {
            sources->textures[i] = NULL;
            sources->stack.layers[i] = (layer){.color = 0};
        }
    layering->is_simplified |= !is_aligned;
}

// Returns false when the layer refers to nothing.
static bool add_layer(layering *layering, const group *group, const uint32_t indices[3],
                      layer layer)
{
    const document *document = layering->document;
    layer_sources *sources = &layering->sources;
    const property *corners[3];
    for (int i = 0; i < 3; i++) {
        corners[i] = property_of(document, group, indices[i]);
        if (!corners[i])
            return false;
        layering->colors[sources->stack.count][i] = color_of(document, group, indices[i]);
    }
    layer.color = layering->colors[sources->stack.count][0];
    if (group->kind == TEXTURE_COORDINATES) {
        const struct group *texture = group_beside(document, group, group->source_id, TEXTURE);
        if (!texture)
            return false;
        place_texture(layering, corners);
        sources->textures[sources->stack.count] = texture;
        memcpy(layer.is_decal, texture->is_decal, sizeof layer.is_decal);
    }
    sources->stack.layers[sources->stack.count++] = layer;
    return true;
}

static bool add_multiproperty(layering *layering, const group *group, const uint32_t indices[3])
{
    const document *document = layering->document;
    layering->is_simplified |= group->members.count > MAX_LAYERS;
    bool is_over_material = false;
    for (uint32_t i = 0; i < group->members.count && i < MAX_LAYERS; i++) {
        uint32_t layer_indices[3];
        for (int corner = 0; corner < 3; corner++) {
            const property *multi = property_of(document, group, indices[corner]);
            layer_indices[corner] =
                multi ? (uint32_t)number_of(document, multi->numbers, i) : NO_ID;
        }
        const uint32_t id = (uint32_t)number_of(document, group->members, i);
        const struct group *member = document_group(document, resource_beside(group->key, id));
        // What would multiply a base material covers it instead.
        const bool is_multiplied = group->multiplied_layers >> i & 1;
        const layer layer = {.is_opaque = i == 0 || (is_multiplied && is_over_material),
                             .is_multiplied = is_multiplied && !is_over_material};
        if (!member || !add_layer(layering, member, layer_indices, layer))
            return false;
        is_over_material = i == 0 && (member->kind == BASE_MATERIALS || member->kind == COMPOSITES);
    }
    return group->members.count > 0;
}

// Adds the layers of a property that is a colour or a texture coordinate.
static bool add_single(layering *layering, const object *object, const group *group,
                       const uint32_t indices[3])
{
    const document *document = layering->document;
    const struct group *texture = group->kind == TEXTURE_COORDINATES
                                      ? group_beside(document, group, group->source_id, TEXTURE)
                                      : NULL;
    // The object's own colour shows around a decal.
    if (texture && (texture->is_decal[0] || texture->is_decal[1])) {
        const struct group *own =
            document_group(document, resource_beside(object->key, object->group));
        layering->sources.stack.layers[layering->sources.stack.count++] =
            (layer){.color = color_of(document, own, object->index), .is_opaque = true};
    }
    return add_layer(layering, group, indices, (layer){.is_opaque = true});
}

static bool use_layers(layering *layering, palette *palette)
{
    resolved_property *resolved = layering->resolved;
    layer_stack *stack = &layering->sources.stack;
    for (uint32_t i = 0; resolved->is_textured && i < stack->count; i++) {
        const uint32_t *colors = layering->colors[i];
        layering->is_simplified |= colors[0] != colors[1] || colors[0] != colors[2];
    }
    if (layering->is_simplified && !palette->has_simplified_layers)
        WARN(palette->document, TUMBLE_WARNING_UNSUPPORTED,
             "some layers of its multiproperties do not line up, and are simplified");
    palette->has_simplified_layers |= layering->is_simplified;
    if (resolved->is_textured)
        return palette_textured(palette, &layering->sources, &resolved->material);
    for (int corner = 0; corner < 3; corner++) {
        for (uint32_t i = 0; i < stack->count; i++)
            stack->layers[i].color = layering->colors[i][corner];
        resolved->colors[corner] = blend_colors(stack);
    }
    return palette_default(palette, &resolved->material);
}

// Fills in what the element leaves to its object or to its first corner.
static property_reference complete(property_reference reference, const object *object)
{
    uint32_t *indices = reference.indices;
    if (indices[0] == NO_ID) {
        reference.group = object->group;
        indices[0] = indices[1] = indices[2] = object->index == NO_ID ? 0 : object->index;
    }
    if (reference.group == NO_ID)
        reference.group = object->group;
    if (indices[1] == NO_ID || indices[2] == NO_ID)
        indices[1] = indices[2] = indices[0];
    return reference;
}

bool property_resolve(resolved_property *resolved, palette *palette, const object *object,
                      property_reference reference, uint32_t filament)
{
    document *document = palette->document;
    *resolved = (resolved_property){0};
    reference = complete(reference, object);
    if (reference.group == NO_ID)
        return palette_filament(palette, filament, &resolved->material);

    const uint32_t *indices = reference.indices;
    const group *group = document_group(document, resource_beside(object->key, reference.group));
    const property *first = property_of(document, group, indices[0]);
    if (first && (group->kind == BASE_MATERIALS || group->kind == COMPOSITES))
        return palette_color(palette, first, group->kind == COMPOSITES ? "composite" : first->name,
                             color_of(document, group, indices[0]), &resolved->material);
    layering layering = {.document = document, .resolved = resolved};
    const bool is_found =
        first && (group->kind == MULTIPROPERTIES ? add_multiproperty(&layering, group, indices)
                                                 : add_single(&layering, object, group, indices));
    if (is_found)
        return use_layers(&layering, palette);

    if (!palette->has_bad_reference)
        WARN(document, TUMBLE_WARNING_BAD_INDEX,
             "object %u uses a property of group %u that is not there; such triangles are left "
             "plain",
             (uint32_t)object->key, reference.group);
    palette->has_bad_reference = true;
    *resolved = (resolved_property){0};
    return palette_filament(palette, filament, &resolved->material);
}
