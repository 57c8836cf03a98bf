// A model's parts, for showing to a person: their tree, where they are, and what they are made of.
#pragma once

#include "model/section.h"

#define NO_PART UINT32_MAX
#define NO_ROW UINT32_MAX

// A node or a part, as a row of a tree. Rows are in the order that a list shows them.
typedef struct outline_row {
    const char *name; // Borrowed from the model.
    uint32_t parent, depth;
    uint32_t end;  // The first row after this row's descendants.
    uint32_t part; // Or NO_PART.
    // These counts include the row's descendants.
    size_t part_count, triangle_count;
    bool is_joint;
} outline_row;

typedef struct outline {
    outline_row *rows;
    uint32_t count;
} outline;

// A node without a name has no row, and one that shares its name with its part has one for both.
// False is out of memory. free() releases the rows.
bool outline_create(outline *outline, const tumble_model *model);

// Returns each part's box in the scene's coordinates, which is empty for a part with no elements.
// NULL is out of memory, and free() releases the array.
tumble_bounds *locate_parts(const tumble_model *model);

// The plane at which a look's section cuts the model.
section_plane locate_section(const tumble_model *model, const double coefficients[4]);

enum { MAX_PART_MATERIALS = 32, MAX_MATERIAL_VALUES = 12, MAX_MATERIAL_MAPS = 16 };

typedef struct part_description {
    size_t line_count, point_count;
    uint32_t materials[MAX_PART_MATERIALS], material_count; // Any past the limit are left out.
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

// Fills a square of `side` pixels, with a grey checker behind any holes. The image may first have
// to be decoded.
void describe_thumbnail(uint32_t *pixels, uint32_t side, const material_map *map);
