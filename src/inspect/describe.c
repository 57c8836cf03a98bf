#include "inspect/describe.h"

#include "math/srgb.h"
#include "model/model.h"

#include <stdio.h>

static void add_surface(part_description *description, const surface *surface, uint32_t material)
{
    description->line_count += surface->kind == LINES ? surface->element_count : 0;
    description->point_count += surface->kind == POINTS ? surface->element_count : 0;
    for (uint32_t i = 0; i < description->material_count; i++)
        if (description->materials[i] == material)
            return;
    if (description->material_count < MAX_PART_MATERIALS)
        description->materials[description->material_count++] = material;
}

part_description describe_part(const tumble_model *model, size_t part)
{
    part_description description = {0};
    for (uint32_t i = 0; i < model->pose.placement_count; i++) {
        const placement *placement = &model->pose.placements[i];
        const geometry *geometry = placement->geometry;
        const size_t own = part - placement->first_part;
        for (uint32_t k = 0; own < geometry->part_count && k < geometry->surface_count; k++)
            if (geometry->surfaces[k].part == own)
                add_surface(&description, &geometry->surfaces[k],
                            placement->materials[geometry->surfaces[k].slot]);
    }
    return description;
}

static material_value *add_value(material_description *description, const char *name)
{
    material_value *value = &description->values[description->value_count++];
    *value = (material_value){.name = name};
    return value;
}

static void add_number(material_description *description, const char *name, float number)
{
    material_value *value = add_value(description, name);
    snprintf(value->text, sizeof value->text, "%.2f", number);
}

static void add_color(material_description *description, const char *name, const float rgb[3],
                      bool is_linear)
{
    material_value *value = add_value(description, name);
    value->color = 0xff;
    for (int i = 0; i < 3; i++)
        value->color =
            value->color << 8 |
            (uint32_t)lrintf(255 * (is_linear ? srgb_from_linear(rgb[i]) : saturate(rgb[i])));
    snprintf(value->text, sizeof value->text, "#%06x", value->color & 0xffffff);
}

static void add_values(material_description *description, const material *material)
{
    const pbr *pbr = &material->pbr;
    if (material->is_tinted || !material->maps[MAP_BASE_COLOR].texture)
        add_color(description, "Base colour", material->base_color, false);
    if (!pbr->is_unlit) {
        add_number(description, "Metallic", pbr->metallic);
        add_number(description, "Roughness", pbr->roughness);
    }
    if (pbr->emission[0] + pbr->emission[1] + pbr->emission[2] > 0)
        add_color(description, "Emission", pbr->emission, true);
    if (pbr_has_sheen(pbr))
        add_color(description, "Sheen", pbr->sheen, true);
    if (pbr->clearcoat > 0)
        add_number(description, "Clear coat", pbr->clearcoat);
    if (pbr->transmission > 0)
        add_number(description, "Transmission", pbr->transmission);
    if (material->opacity < 1)
        add_number(description, "Opacity", material->opacity);
    material_value *sides = add_value(description, "Faces");
    snprintf(sides->text, sizeof sides->text, "%s%s",
             material->is_single_sided ? "one-sided" : "two-sided", pbr->is_unlit ? ", unlit" : "");
}

static void add_map(material_description *description, const char *role, const texture *texture)
{
    for (size_t i = 0; i < description->map_count; i++)
        if (description->maps[i].texture == texture)
            return;
    if (texture && !texture_is_unusable(texture))
        description->maps[description->map_count++] =
            (material_map){role, texture->name, texture->width, texture->height, texture};
}

void describe_material(material_description *description, const tumble_model *model, size_t index)
{
    static const char *const roles[MAP_COUNT] = {
        [MAP_OCCLUSION] = "Occlusion",
        [MAP_ROUGHNESS] = "Roughness",
        [MAP_METALLIC] = "Metallic",
        [MAP_EMISSION] = "Emission",
        [MAP_SPECULAR] = "Specular",
        [MAP_REFLECTANCE] = "Specular colour",
        [MAP_GLOSSINESS] = "Glossiness",
        [MAP_CLEARCOAT] = "Clear coat",
        [MAP_CLEARCOAT_ROUGHNESS] = "Coat roughness",
        [MAP_CLEARCOAT_NORMAL] = "Coat normal",
        [MAP_SHEEN] = "Sheen",
        [MAP_SHEEN_ROUGHNESS] = "Sheen roughness",
        [MAP_TRANSMISSION] = "Transmission",
        [MAP_THICKNESS] = "Thickness",
    };
    const material *material = &model->scene.metadata.materials[index];
    const texture_map *maps = material->maps;
    description->value_count = description->map_count = 0;
    add_values(description, material);
    add_map(description, "Base colour", material->maps[MAP_BASE_COLOR].texture);
    add_map(description, "Normal", material->maps[MAP_NORMAL].texture);
    if (maps[MAP_ROUGHNESS].texture == maps[MAP_METALLIC].texture)
        add_map(description,
                maps[MAP_OCCLUSION].texture == maps[MAP_METALLIC].texture ? "AO, rough, metal"
                                                                          : "Rough, metal",
                maps[MAP_METALLIC].texture);
    for (map_kind map = FIRST_PBR_MAP; map < MAP_COUNT; map++)
        add_map(description, roles[map], maps[map].texture);
}

// Averages four texels of the level that is nearest to twice the thumbnail's size.
static uint32_t thumbnail_pixel(const mipmap *mipmap, int32_t level, uint32_t x, uint32_t y,
                                uint32_t side)
{
    const mip_level *size = &mipmap->levels[MIP_STORED][level];
    const uint32_t behind = (x * 8 / side + y * 8 / side) % 2 ? 0x50 : 0x70;
    uint32_t sums[3] = {0};
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t texel = mipmap_texel(
            mipmap, level, (int32_t)((2 * x + i % 2) * (uint32_t)size->width / (2 * side)),
            (int32_t)((2 * y + i / 2) * (uint32_t)size->height / (2 * side)));
        for (int channel = 0; channel < 3; channel++)
            sums[channel] +=
                (texel >> 8 * channel & 255) * (texel >> 24) + behind * (255 - (texel >> 24));
    }
    return 0xff000000 | sums[2] / 1020 << 16 | sums[1] / 1020 << 8 | sums[0] / 1020;
}

void describe_thumbnail(uint32_t *pixels, uint32_t side, const material_map *map)
{
    uint32_t wanted = 0;
    while ((map->width | map->height) >> wanted >= 3 * side)
        wanted++;
    // Without the memory for that, it shows the level that it has.
    texture *texture = texture_retain(map->texture);
    texture_decode(texture, wanted);
    const uint32_t top = texture_level(texture);
    for (uint32_t i = 0; i < side * side; i++)
        pixels[i] =
            thumbnail_pixel(texture_mipmap_at(texture, top),
                            wanted > top ? (int32_t)(wanted - top) : 0, i % side, i / side, side);
    texture_destroy(texture);
}
