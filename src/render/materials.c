#include "render/materials.h"

#include "os/memory.h"
#include "render/look.h"

enum { SAMPLERS_PER_MATERIAL = 2 };

static uint32_t pack_color(const float rgb[3])
{
    uint32_t packed = 0xff;
    for (int i = 0; i < 3; i++)
        packed = packed << 8 | (uint32_t)(!(rgb[i] > 0) ? 0
                                          : rgb[i] < 1  ? rgb[i] * 255 + 0.5f
                                                        : 255);
    return packed;
}

static void set_sampler(sampler *sampler, material_table *table, const texture_map *map,
                        bool is_shown)
{
    sampler->map = map;
    sampler->mipmap = NULL;
    const texture *texture = map->texture;
    if (!is_shown || !texture || texture_is_unusable(texture))
        return;
    const uint32_t level = texture_level(texture);
    sampler->mipmap = texture_mipmap_at(texture, level);
    sampler->is_plain = map->wrap[0] == WRAP_REPEAT && map->wrap[1] == WRAP_REPEAT &&
                        !map->is_nearest && map->scale[0] == 1 && map->scale[1] == 1 &&
                        map->shear[0] == 0 && map->shear[1] == 0 && map->offset[0] == 0 &&
                        map->offset[1] == 0;
    sampler->missing_levels = (int32_t)level;
    sampler->lod_width = ldexpf((float)texture->width, -sampler->missing_levels);
    sampler->lod_height = ldexpf((float)texture->height, -sampler->missing_levels);
    if (level == 0)
        return;
    texture_demand *demand = &table->demands[table->demand_count++];
    *demand = (texture_demand){.texture = texture, .level = level};
    sampler->demand = demand->pixels;
}

static void set_material(draw_material *to, material_table *table, const material *from,
                         const tumble_look *look, bool has_vertex_colors)
{
    to->source = from;
    to->base_color = pack_color(from->diffuse);
    to->has_holes = material_has_holes(from);
    to->is_tinted = from->is_tinted && (has_vertex_colors || to->base_color != UINT32_MAX);
    to->culls_back_faces =
        look->cull_back_faces || (look->cull_single_sided && from->is_single_sided);
    set_sampler(&to->color_map, table, &from->color_map,
                look->shading != TUMBLE_NORMALS || to->has_holes || from->alpha_blend);
    set_sampler(&to->normal_map, table, &from->normal_map,
                look->shading == TUMBLE_STUDIO && look_is_filled(look));
}

bool material_table_fill(material_table *table, const catalog *catalog, const tumble_look *look,
                         bool has_vertex_colors)
{
    const size_t count = catalog->material_names.count;
    draw_material *items = memory_grow(table->items, &table->capacity, count, sizeof *items);
    if (!items)
        return false;
    table->items = items;
    texture_demand *demands = memory_grow(table->demands, &table->demand_capacity,
                                          count * SAMPLERS_PER_MATERIAL, sizeof *demands);
    if (!demands)
        return false;
    *table = (material_table){items, count, table->capacity, demands,
                              .demand_capacity = table->demand_capacity};
    for (size_t i = 0; i < count; i++) {
        set_material(&items[i], table, &catalog->materials[i], look, has_vertex_colors);
        table->has_color_maps |= items[i].color_map.mipmap != NULL;
        table->has_normal_maps |= items[i].normal_map.mipmap != NULL;
        table->has_holes |= items[i].has_holes;
        table->has_mixed_culling |= items[i].culls_back_faces != items[0].culls_back_faces;
    }
    return true;
}

void material_table_free(material_table *table)
{
    free(table->items);
    free(table->demands);
    *table = (material_table){0};
}
