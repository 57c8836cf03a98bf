#include "inspect/parts.h"

#include "math/color.h"
#include "model/info.h"
#include "model/model.h"

#include <stdio.h>

// The outline. Its rows are first listed so that parents come before their children, and then put
// in order.

typedef struct builder {
    const tumble_model *model;
    outline_row *rows;
    uint32_t count;
    uint32_t *node_rows;  // For each node: its own row, or else the nearest above it.
    uint32_t *part_nodes; // For each part: the first node that shows it.
} builder;

static uint32_t add_row(builder *builder, const char *name, uint32_t parent)
{
    const uint32_t depth = parent == NO_ROW ? 0 : builder->rows[parent].depth + 1;
    builder->rows[builder->count] = (outline_row){name, parent, depth, .part = NO_PART};
    return builder->count++;
}

static void add_nodes(builder *builder)
{
    const scene *scene = &builder->model->scene;
    for (uint32_t i = 0; i < scene->node_count; i++) {
        const node *node = &scene->nodes[i];
        uint32_t row = node->parent == NO_NODE ? NO_ROW : builder->node_rows[node->parent];
        if (node->name) {
            row = add_row(builder, scene->metadata.node_names.items[node->name - 1], row);
            builder->rows[row].is_joint = node->is_joint;
        }
        builder->node_rows[i] = row;
    }
}

static void find_part_nodes(const builder *builder)
{
    const tumble_model *model = builder->model;
    memset(builder->part_nodes, 0xff, tumble_model_part_count(model) * sizeof(uint32_t));
    for (uint32_t i = model->scene.instance_count; i-- > 0;) {
        const instance *instance = &model->scene.instances[i];
        for (uint32_t k = 0; k < model->geometries[instance->mesh].view.part_count; k++)
            builder->part_nodes[instance->first_part + k] = instance->node;
    }
}

// The groups of an OBJ's object go under a row for that object.
static void add_parts(builder *builder)
{
    const tumble_model *model = builder->model;
    uint32_t last = NO_ROW;
    for (uint32_t part = 0; part < tumble_model_part_count(model); part++) {
        const uint32_t node = builder->part_nodes[part];
        const char *name = tumble_model_part(model, part).name,
                   *object = model_part_object(model, part);
        uint32_t row = node == NO_NODE ? NO_ROW : builder->node_rows[node];
        if (*object && (row == NO_ROW || strcmp(builder->rows[row].name, object) != 0)) {
            const bool goes_on = strcmp(name, object) != 0 && last != NO_ROW &&
                                 builder->rows[last].parent == row &&
                                 strcmp(builder->rows[last].name, object) == 0;
            row = last = goes_on ? last : add_row(builder, object, row);
        }
        if (row == NO_ROW || builder->rows[row].part != NO_PART ||
            strcmp(builder->rows[row].name, name) != 0)
            row = add_row(builder, name, row);
        builder->rows[row].part = part;
        builder->rows[row].part_count = 1;
        builder->rows[row].triangle_count = tumble_model_part(model, part).triangle_count;
    }
}

// `end` is at first the size of a row's subtree. `places` has room for a number for each row.
static void put_in_order(outline_row *sorted, outline_row *rows, uint32_t count, uint32_t *places)
{
    for (outline_row *row = rows + count; row-- > rows;) {
        row->end++;
        if (row->parent == NO_ROW)
            continue;
        rows[row->parent].end += row->end;
        rows[row->parent].part_count += row->part_count;
        rows[row->parent].triangle_count += row->triangle_count;
    }
    for (uint32_t i = 0, next_root = 0; i < count; i++) {
        // A row's `end` then becomes the place of its next child.
        const uint32_t parent = rows[i].parent, size = rows[i].end;
        uint32_t *next = parent == NO_ROW ? &next_root : &rows[parent].end;
        places[i] = *next;
        *next += size;
        sorted[places[i]] = rows[i];
        sorted[places[i]].parent = parent == NO_ROW ? NO_ROW : places[parent];
        sorted[places[i]].end = places[i] + size;
        rows[i].end = places[i] + 1;
    }
}

bool outline_create(outline *outline, const tumble_model *model)
{
    const size_t most = model->scene.node_count + 2 * tumble_model_part_count(model);
    SCOPED(arena_free) arena scratch = {0};
    builder builder = {
        .model = model,
        .rows = arena_allocate(&scratch, most, sizeof(outline_row)),
        .node_rows = arena_allocate(&scratch, most, sizeof(uint32_t)),
        .part_nodes = arena_allocate(&scratch, tumble_model_part_count(model), sizeof(uint32_t))};
    *outline = (struct outline){0};
    if (scratch.has_failed)
        return false;
    add_nodes(&builder);
    find_part_nodes(&builder);
    add_parts(&builder);
    outline->rows = memory_allocate(builder.count, sizeof(outline_row));
    if (!outline->rows)
        return false;
    outline->count = builder.count;
    put_in_order(outline->rows, builder.rows, builder.count, builder.node_rows);
    return true;
}

// Where the parts are

static void add_cluster(tumble_bounds *parts, const placement *placement, const cluster *cluster)
{
    if (cluster->surface != MIXED_SURFACES) {
        tumble_bounds *part = &parts[placement_part(placement, cluster, 0)];
        for (uint32_t i = 0; i < cluster->vertex_count; i++)
            bounds_add_vector(part, placement_position(placement, cluster, i));
        return;
    }
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t element = geometry_elements(placement->geometry, cluster)[i];
        tumble_bounds *part = &parts[placement_part(placement, cluster, i)];
        for (uint32_t corner = 0; corner < 3; corner++)
            bounds_add_vector(
                part, placement_position(placement, cluster, element_corner(element, corner)));
    }
}

static void add_instance(tumble_bounds *parts, const placement *placement)
{
    const geometry *geometry = placement->geometry;
    if (geometry->part_count == 1) {
        bounds_add_box(&parts[placement->first_part], placement->bounds.min, placement->bounds.max);
        return;
    }
    for (uint32_t i = 0; i < geometry->cluster_count; i++)
        add_cluster(parts, placement, &geometry->clusters[i]);
}

tumble_bounds *locate_parts(const tumble_model *model)
{
    const size_t part_count = tumble_model_part_count(model);
    tumble_bounds *parts = memory_allocate(part_count, sizeof *parts);
    if (!parts)
        return NULL;
    for (size_t i = 0; i < part_count; i++)
        parts[i] = bounds_empty();
    for (uint32_t i = 0; i < model->pose.placement_count; i++)
        add_instance(parts, &model->pose.placements[i]);
    return parts;
}

section_plane locate_section(const tumble_model *model, const double coefficients[4])
{
    return section_plane_of(&model->pose, coefficients);
}

// What the parts are made of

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
    value->color = is_linear ? color_pack_linear(rgb) : color_pack(rgb);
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
    if (texture && !texture_is_unusable(texture) && description->map_count < MAX_MATERIAL_MAPS)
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
        [MAP_IRIDESCENCE] = "Iridescence",
        [MAP_FILM_THICKNESS] = "Film thickness",
        [MAP_ANISOTROPY] = "Anisotropy",
        [MAP_DIFFUSE_TRANSMISSION] = "Translucency",
        [MAP_DIFFUSE_TRANSMISSION_COLOR] = "Translucent colour",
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
    texture_decode(texture, wanted, 1);
    const uint32_t top = texture_level(texture);
    for (uint32_t i = 0; i < side * side; i++)
        pixels[i] =
            thumbnail_pixel(texture_mipmap_at(texture, top),
                            wanted > top ? (int32_t)(wanted - top) : 0, i % side, i / side, side);
    texture_destroy(texture);
}
