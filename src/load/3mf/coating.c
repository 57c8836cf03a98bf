#include "load/3mf/coating.h"

#include <stdio.h>
#include <string.h>

// A composite of more is cut short.
enum { MAX_CONSTITUENTS = 16 };

static const property *property_of(const document *document, const group *group, uint32_t index)
{
    if (!group || index >= group->properties.count)
        return NULL;
    return (const property *)document->properties.items + group->properties.first + index;
}

// A list that is too short is taken to go on with zeros.
static double number_of(const document *document, span numbers, size_t index)
{
    return index < numbers.count ? ((const double *)document->numbers.items)[numbers.first + index]
                                 : 0;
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

// Of a property that is not a texture coordinate or a multiproperty; or else the default.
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
    recipe recipe; // With the first corner's colours.
    uint32_t colors[MAX_LAYERS][3];
    coating *coating;
    bool is_simplified;
} layering;

// One texture is made of all the layers, so all must have the same coordinates. The upper ones win.
static void place_texture(layering *layering, const property *const corners[3])
{
    coating *coating = layering->coating;
    bool is_aligned = true;
    for (int i = 0; i < 6; i++) {
        float *value = &coating->texcoords[i / 2][i % 2];
        is_aligned &= !coating->is_textured || *value == corners[i / 2]->texcoord[i % 2];
        *value = corners[i / 2]->texcoord[i % 2];
    }
    coating->is_textured = true;
    recipe *recipe = &layering->recipe;
    for (uint32_t i = 0; !is_aligned && i < recipe->stack.count; i++)
        if (recipe->textures[i]) {
            recipe->textures[i] = NULL;
            recipe->stack.layers[i] = (layer){.color = 0};
        }
    layering->is_simplified |= !is_aligned;
}

// Returns false when the layer refers to nothing.
static bool add_layer(layering *layering, const group *group, const uint32_t indices[3],
                      layer layer)
{
    const document *document = layering->document;
    recipe *recipe = &layering->recipe;
    const property *corners[3];
    for (int i = 0; i < 3; i++) {
        corners[i] = property_of(document, group, indices[i]);
        if (!corners[i])
            return false;
        layering->colors[recipe->stack.count][i] = color_of(document, group, indices[i]);
    }
    layer.color = layering->colors[recipe->stack.count][0];
    if (group->kind == TEXTURE_COORDINATES) {
        const struct group *texture = group_beside(document, group, group->source_id, TEXTURE);
        if (!texture)
            return false;
        place_texture(layering, corners);
        recipe->textures[recipe->stack.count] = texture;
        memcpy(layer.is_decal, texture->is_decal, sizeof layer.is_decal);
    }
    recipe->stack.layers[recipe->stack.count++] = layer;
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

// A colour or a texture coordinate.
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
        layering->recipe.stack.layers[layering->recipe.stack.count++] =
            (layer){.color = color_of(document, own, object->index), .is_opaque = true};
    }
    return add_layer(layering, group, indices, (layer){.is_opaque = true});
}

static bool use_filament(coating *coating, palette *palette, uint32_t filament)
{
    const uint32_t *colors = palette->document->filament_colors;
    // A slicer prints with its first filament unless it is told otherwise.
    filament = filament <= MAX_FILAMENTS && colors[filament] ? filament : 1;
    if (!colors[filament])
        return palette_default(palette, &coating->material);
    char name[32];
    snprintf(name, sizeof name, "filament %u", filament);
    return palette_color(palette, &colors[filament], name, colors[filament] | 0xff000000,
                         &coating->material);
}

static bool use_layers(layering *layering, palette *palette)
{
    coating *coating = layering->coating;
    layer_stack *stack = &layering->recipe.stack;
    for (uint32_t i = 0; coating->is_textured && i < stack->count; i++) {
        const uint32_t *colors = layering->colors[i];
        layering->is_simplified |= colors[0] != colors[1] || colors[0] != colors[2];
    }
    if (layering->is_simplified && !palette->has_simplified_layers)
        WARN(palette->document, TUMBLE_WARNING_UNSUPPORTED,
             "some layers of its multiproperties do not line up, and are simplified");
    palette->has_simplified_layers |= layering->is_simplified;
    if (coating->is_textured)
        return palette_recipe(palette, &layering->recipe, &coating->material);
    for (int corner = 0; corner < 3; corner++) {
        for (uint32_t i = 0; i < stack->count; i++)
            stack->layers[i].color = layering->colors[i][corner];
        coating->colors[corner] = layers_blend_colors(stack);
    }
    return palette_default(palette, &coating->material);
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

bool coating_resolve(coating *coating, palette *palette, const object *object,
                     property_reference reference, uint32_t filament)
{
    document *document = palette->document;
    *coating = (struct coating){0};
    reference = complete(reference, object);
    if (reference.group == PAINTED || reference.group == NO_ID)
        return use_filament(coating, palette,
                            reference.group == PAINTED ? reference.indices[0] : filament);

    const uint32_t *indices = reference.indices;
    const group *group = document_group(document, resource_beside(object->key, reference.group));
    const property *first = property_of(document, group, indices[0]);
    if (first && (group->kind == BASE_MATERIALS || group->kind == COMPOSITES))
        return palette_color(palette, first, group->kind == COMPOSITES ? "composite" : first->name,
                             color_of(document, group, indices[0]), &coating->material);
    layering layering = {.document = document, .coating = coating};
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
    *coating = (struct coating){0};
    return use_filament(coating, palette, filament);
}
