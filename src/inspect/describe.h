// What a part is made of, for showing to a person.
#pragma once

#include <tumble/model.h>

enum { MAX_PART_MATERIALS = 32, MAX_MATERIAL_VALUES = 12, MAX_MATERIAL_MAPS = 16 };

typedef struct part_description {
    size_t line_count, point_count;
    uint32_t materials[MAX_PART_MATERIALS], material_count; // The first of its materials.
} part_description;

part_description describe_part(const tumble_model *model, size_t part);

typedef struct material_value {
    const char *name;
    char text[24];
    uint32_t color; // 0xffRRGGBB if it is a colour, and otherwise 0.
} material_value;

typedef struct material_map {
    const char *role, *name;
    uint32_t width, height;
    const struct texture *texture;
} material_map;

// Values that do nothing are left out, and an image that serves several maps is listed once.
typedef struct material_description {
    material_value values[MAX_MATERIAL_VALUES];
    material_map maps[MAX_MATERIAL_MAPS];
    size_t value_count, map_count;
} material_description;

void describe_material(material_description *description, const tumble_model *model, size_t index);

// Fills a square of `side` pixels, with a grey checker behind any holes. It may first decode the
// image.
void describe_thumbnail(uint32_t *pixels, uint32_t side, const material_map *map);
