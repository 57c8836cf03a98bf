#include "render/materials.h"

#include "math/color.h"
#include "render/channels.h"
#include "render/look.h"

#include <assert.h>

// Below this reflectance, light that bounces twice among the microfacets is too little to see.
#define MOST_DIELECTRIC_REFLECTANCE 0.1f

void sampler_start_at(sampler *sampler, uint32_t level)
{
    const texture *texture = sampler->map->texture;
    const uint32_t top = level == TEXTURE_NOT_DECODED ? level : texture_level(texture);
    assert(top <= level);
    const mipmap *mipmap = sampler->mipmap = texture_mipmap_at(texture, top);
    sampler->levels = &mipmap->levels[sampler->is_linear ? MIP_LINEAR : MIP_STORED][level - top];
    sampler->level_count = mipmap->level_count - (int32_t)(level - top);
    sampler->missing_levels = (int32_t)level;
    sampler->lod_width = ldexpf((float)texture->width, -sampler->missing_levels);
    sampler->lod_height = ldexpf((float)texture->height, -sampler->missing_levels);
}

static void set_sampler(sampler *sampler, material_table *table, const texture_map *map,
                        bool is_shown, bool is_linear)
{
    sampler->map = map;
    sampler->is_linear = is_linear;
    sampler->mipmap = NULL;
    const texture *texture = map->texture;
    if (!is_shown || !texture || texture_is_unusable(texture))
        return;
    sampler_start_at(sampler, texture_level(texture));
    sampler->is_simple = map->wrap[0] == WRAP_REPEAT && map->wrap[1] == WRAP_REPEAT &&
                         !map->is_nearest && map->scale[0] == 1 && map->scale[1] == 1 &&
                         map->shear[0] == 0 && map->shear[1] == 0 && map->offset[0] == 0 &&
                         map->offset[1] == 0;
    sampler->demand = texture->loaded_level > 0 ? &table->demands[table->demand_count++] : NULL;
    if (sampler->demand)
        *sampler->demand = (texture_demand){.texture = texture, .sampler = sampler};
}

static bool are_same(const texture_map *a, const texture_map *b)
{
    bool is_same = a->texture == b->texture && a->is_nearest == b->is_nearest &&
                   a->is_on_second_set == b->is_on_second_set;
    for (int i = 0; i < 2; i++)
        is_same = is_same && a->scale[i] == b->scale[i] && a->shear[i] == b->shear[i] &&
                  a->offset[i] == b->offset[i] && a->wrap[i] == b->wrap[i];
    return is_same;
}

static void add_pbr_map(draw_material *to, material_table *table, map_kind which)
{
    const texture_map *map = &to->source->maps[which];
    const bool is_color = map_is_color(which);
    uint8_t slot = 0;
    while (slot < to->pbr_sampler_count && !(are_same(to->pbr_samplers[slot].map, map) &&
                                             to->pbr_samplers[slot].is_linear == is_color))
        slot++;
    if (slot == to->pbr_sampler_count) {
        set_sampler(&to->pbr_samplers[slot], table, map, true, is_color);
        if (!to->pbr_samplers[slot].mipmap)
            return;
        to->pbr_sampler_count++;
    }
    to->pbr_maps |= 1u << which;
    to->pbr_slots[which] = slot;
    table->has_pbr_maps = true;
    table->has_normal_maps |= which == MAP_CLEARCOAT_NORMAL;
    table->has_second_uvs |= map->is_on_second_set;
}

// When a normal map is rotated or flipped, so are the directions that the map holds.
static void set_normal_transform(float transform[2][2], const texture_map *map, float strength)
{
    for (int i = 0; map->texture && i < 2; i++) {
        const float factor = strength / fmaxf(hypotf(map->scale[i], map->shear[i]), 1e-20f);
        transform[i][i] = map->scale[i] * factor;
        transform[i][1 - i] = map->shear[i] * factor;
    }
}

// The index of refraction of blue light exceeds that of green by this, for each unit of dispersion
// and of (index - 1). It is half of the 1/20 by which glTF scales the reciprocal Abbe number.
#define HALF_SPREAD 0.025f

static void add_glass(material_table *table, draw_material *glass)
{
    const material *from = glass->source;
    const pbr *pbr = &from->pbr;
    const float spread = (pbr->ior - 1) * HALF_SPREAD * pbr->dispersion;
    glass->refraction_ratios[0] = 1 / pbr->ior;
    glass->refraction_ratios[1] = 1 / fmaxf(pbr->ior - spread, 1);
    glass->refraction_ratios[2] = 1 / (pbr->ior + spread);
    const bool has_glossiness = glass->pbr_maps >> MAP_GLOSSINESS & 1;
    const bool is_even =
        !has_glossiness && !(glass->pbr_maps >> MAP_ROUGHNESS & 1) && !from->alpha_blend;
    const float most = (has_glossiness ? 1 : pbr->roughness) * pbr_frost_scale(pbr);
    const float least = is_even ? most * from->opacity : 0;
    table->least_frost = table->has_refraction ? fminf(table->least_frost, least) : least;
    table->most_frost = fmaxf(table->most_frost, most);
    table->has_refraction = true;
    table->has_dispersion |= pbr->dispersion * pbr->thickness > 0;
}

static void set_pbr(draw_material *to, material_table *table)
{
    const material *from = to->source;
    const pbr *pbr = &from->pbr;
    to->pbr_maps = to->pbr_sampler_count = 0;
    for (map_kind map = FIRST_PBR_MAP; map < MAP_COUNT; map++)
        if (from->maps[map].texture)
            add_pbr_map(to, table, map);
    set_normal_transform(to->normal_transform, &from->maps[MAP_NORMAL], from->normal_strength);
    set_normal_transform(to->clearcoat_transform, &from->maps[MAP_CLEARCOAT_NORMAL],
                         pbr->clearcoat_normal_strength);
    for (int i = 0; i < 3; i++)
        to->linear_color[i] = srgb_to_linear(from->base_color[i]);
    const float *reflectance = pbr->reflectance;
    to->is_dielectric = pbr->metallic == 0 && pbr->iridescence == 0 &&
                        pbr->diffuse_transmission == 0 &&
                        reflectance[0] < MOST_DIELECTRIC_REFLECTANCE &&
                        reflectance[0] == reflectance[1] && reflectance[0] == reflectance[2] &&
                        !(to->pbr_maps & (1 << MAP_SPECULAR | 1 << MAP_REFLECTANCE));
    to->is_clear = pbr->transmission == 1 && from->is_opacity_coverage && !pbr_has_sheen(pbr) &&
                   !(to->pbr_maps >> MAP_TRANSMISSION & 1);
    to->has_extras = pbr_has_sheen(pbr) || pbr->clearcoat > 0 ||
                     from->maps[MAP_OCCLUSION].texture ||
                     pbr->emission[0] + pbr->emission[1] + pbr->emission[2] > 0;
    table->has_second_uvs |= to->normal_map.mipmap && from->maps[MAP_NORMAL].is_on_second_set;
    table->has_volumes |= pbr_has_volume(pbr);
    if (pbr->anisotropy > 0) {
        table->has_normal_maps = true; // The surface needs its tangents, as a normal map does.
        to->anisotropy_axis[0] = cosf(pbr->anisotropy_angle);
        to->anisotropy_axis[1] = sinf(pbr->anisotropy_angle);
    }
    if (pbr_refracts(pbr))
        add_glass(table, to);
}

static void set_material(draw_material *to, material_table *table, const material *from,
                         const tumble_look *look, bool has_vertex_colors)
{
    to->source = from;
    to->base_color = color_pack(from->base_color);
    to->vertex_tint = from->is_tinted ? to->base_color : UINT32_MAX;
    if (from->whitens_vertices)
        to->vertex_tint &= ~COLOR_OPAQUE;
    to->has_holes = material_has_holes(from);
    for (int i = 0; i < 2; i++)
        to->alpha_modes[i] = (uint8_t)material_alpha_mode(from, i);
    to->is_tinted = from->is_tinted && (has_vertex_colors || to->base_color != UINT32_MAX);
    to->culls_back_faces = look_culls_back_faces(look, from->is_single_sided);
    set_sampler(&to->color_map, table, &from->maps[MAP_BASE_COLOR],
                (look->shading != TUMBLE_NORMALS && !look->channel) || to->has_holes ||
                    from->alpha_blend,
                look_is_physical(look));
    set_sampler(&to->normal_map, table, &from->maps[MAP_NORMAL], look_is_physical(look), false);
    if (look_is_physical(look) || channel_is_of_materials(look->channel))
        set_pbr(to, table);
}

bool material_table_fill(material_table *table, arena *memory, const pose *pose,
                         const tumble_look *look, bool has_vertex_colors)
{
    const size_t count = pose->scene->metadata.material_names.count;
    if (!ARENA_ITEMS_RESERVE(memory, table->items, table->capacity, count) ||
        !ARENA_ITEMS_RESERVE(memory, table->demands, table->demand_capacity, count * MAP_COUNT))
        return false;
    draw_material *items = table->items;
    *table = (material_table){items,
                              count,
                              table->capacity,
                              table->demands,
                              .demand_capacity = table->demand_capacity,
                              .plain = material_default()};
    for (size_t i = 0; i < count; i++) {
        set_material(&items[i], table, look->attribute ? &table->plain : &pose->materials[i], look,
                     has_vertex_colors);
        table->has_color_maps |= items[i].color_map.mipmap != NULL;
        table->has_normal_maps |= items[i].normal_map.mipmap != NULL;
        table->has_holes |= items[i].has_holes;
        table->uses_alpha |=
            items[i].alpha_modes[0] != ALPHA_OPAQUE || items[i].alpha_modes[1] != ALPHA_OPAQUE;
        table->has_mixed_culling |= items[i].culls_back_faces != items[0].culls_back_faces;
    }
    return true;
}
