#include "cli/info.h"

#include "base/text.h"
#include "options/settings.h"

#include <stdio.h>

typedef tumble_group group_getter(const tumble_model *model, size_t index);

static void add_groups(json *json, const char *key, const tumble_model *model, size_t count,
                       group_getter *get)
{
    cJSON *array = json_add(json, json->root, key, cJSON_CreateArray());
    for (size_t i = 0; i < count; i++) {
        const tumble_group group = get(model, i);
        cJSON *entry = json_add(json, array, NULL, cJSON_CreateObject());
        json_add_text(json, entry, "name", group.name);
        json_add_number(json, entry, "triangles", (double)group.triangle_count);
    }
}

static const char *up_name(const tumble_model *model)
{
    double up[3];
    tumble_model_up(model, up);
    return settings_axis_name(up);
}

void info_add_to_json(json *json, const tumble_model *model)
{
    json_add_number(json, json->root, "triangles", (double)tumble_model_triangle_count(model));
    json_add_number(json, json->root, "lines", (double)tumble_model_line_count(model));
    json_add_number(json, json->root, "points", (double)tumble_model_point_count(model));
    const tumble_bounds bounds = tumble_model_bounds(model);
    cJSON *corners = json_add(json, json->root, "bounds", cJSON_CreateArray());
    json_add_numbers(json, corners, NULL, bounds.min, 3);
    json_add_numbers(json, corners, NULL, bounds.max, 3);
    json_add_text(json, json->root, "up", up_name(model));
    const char *unit = tumble_unit_name(tumble_model_unit(model));
    json_add(json, json->root, "unit", unit ? cJSON_CreateString(unit) : cJSON_CreateNull());
    add_groups(json, "parts", model, tumble_model_part_count(model), tumble_model_part);
    add_groups(json, "materials", model, tumble_model_material_count(model), tumble_model_material);
    cJSON *variants = json_add(json, json->root, "variants", cJSON_CreateArray());
    for (size_t i = 0; i < tumble_model_variant_count(model); i++)
        json_add_text(json, variants, NULL, tumble_model_variant(model, i));
}

static void print_variants(const tumble_model *model)
{
    const size_t count = tumble_model_variant_count(model);
    if (count)
        printf("variants   %zu\n", count);
    for (size_t i = 0; i < count; i++) {
        char name[1024];
        printf("  %s\n", text_printable(name, sizeof name, tumble_model_variant(model, i)));
    }
}

static void print_groups(const char *heading, const tumble_model *model, size_t count,
                         group_getter *get)
{
    printf("%-10s %zu\n", heading, count);
    for (size_t i = 0; i < count; i++) {
        const tumble_group group = get(model, i);
        char name[1024];
        printf("  %s: %zu triangle%s\n",
               *group.name ? text_printable(name, sizeof name, group.name) : "(no name)",
               group.triangle_count, group.triangle_count == 1 ? "" : "s");
    }
}

void info_print(const tumble_model *model)
{
    printf("triangles  %zu\nlines      %zu\npoints     %zu\n", tumble_model_triangle_count(model),
           tumble_model_line_count(model), tumble_model_point_count(model));
    const tumble_bounds bounds = tumble_model_bounds(model);
    const double *low = bounds.min, *high = bounds.max;
    printf("bounds     %.12g,%.12g,%.12g to %.12g,%.12g,%.12g\n", low[0], low[1], low[2], high[0],
           high[1], high[2]);
    const char *unit = tumble_unit_symbol(tumble_model_unit(model));
    printf("size       %.7g x %.7g x %.7g%s%s\n", high[0] - low[0], high[1] - low[1],
           high[2] - low[2], unit ? " " : "", unit ? unit : "");
    printf("up         %s\n", up_name(model));
    print_groups("parts", model, tumble_model_part_count(model), tumble_model_part);
    print_groups("materials", model, tumble_model_material_count(model), tumble_model_material);
    print_variants(model);
}
