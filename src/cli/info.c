#include "cli/info.h"

#include "base/text.h"
#include "options/settings.h"

#include <stdio.h>

typedef tumble_group group_getter(const tumble_model *model, size_t index);
typedef const char *name_getter(const tumble_model *model, size_t index);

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

static void add_names(json *json, const char *key, const tumble_model *model, size_t count,
                      name_getter *get)
{
    cJSON *array = json_add(json, json->root, key, cJSON_CreateArray());
    for (size_t i = 0; i < count; i++)
        json_add_text(json, array, NULL, get(model, i));
}

static void add_textures(json *json, const tumble_model *model)
{
    cJSON *array = json_add(json, json->root, "textures", cJSON_CreateArray());
    for (size_t i = 0; i < tumble_model_texture_count(model); i++) {
        const tumble_texture texture = tumble_model_texture(model, i);
        cJSON *entry = json_add(json, array, NULL, cJSON_CreateObject());
        json_add_text(json, entry, "name", texture.name);
        json_add_number(json, entry, "width", texture.width);
        json_add_number(json, entry, "height", texture.height);
    }
}

static void add_clips(json *json, const tumble_model *model)
{
    cJSON *array = json_add(json, json->root, "animations", cJSON_CreateArray());
    for (size_t i = 0; i < tumble_model_clip_count(model); i++) {
        const tumble_clip clip = tumble_model_clip(model, i);
        cJSON *entry = json_add(json, array, NULL, cJSON_CreateObject());
        json_add_text(json, entry, "name", clip.name);
        json_add_number(json, entry, "seconds", clip.seconds);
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
    add_textures(json, model);
    add_clips(json, model);
    add_names(json, "variants", model, tumble_model_variant_count(model), tumble_model_variant);
    add_names(json, "ignored", model, tumble_model_ignored_count(model), tumble_model_ignored);
}

static void print_name(const char *name)
{
    char printable[1024];
    printf("  %s", *name ? text_printable(printable, sizeof printable, name) : "(no name)");
}

// Most models have none of these lists, which then take no line.
static size_t print_heading(const char *heading, size_t count)
{
    if (count)
        printf("%-10s %zu\n", heading, count);
    return count;
}

static void print_names(const char *heading, const tumble_model *model, size_t count,
                        name_getter *get)
{
    print_heading(heading, count);
    for (size_t i = 0; i < count; i++) {
        print_name(get(model, i));
        putchar('\n');
    }
}

static void print_textures(const tumble_model *model)
{
    const size_t count = print_heading("textures", tumble_model_texture_count(model));
    for (size_t i = 0; i < count; i++) {
        const tumble_texture texture = tumble_model_texture(model, i);
        print_name(texture.name);
        printf(": %u x %u\n", texture.width, texture.height);
    }
}

static void print_clips(const tumble_model *model)
{
    const size_t count = print_heading("animations", tumble_model_clip_count(model));
    for (size_t i = 0; i < count; i++) {
        const tumble_clip clip = tumble_model_clip(model, i);
        print_name(clip.name);
        printf(": %.6g s\n", clip.seconds);
    }
}

static void print_groups(const char *heading, const tumble_model *model, size_t count,
                         group_getter *get)
{
    printf("%-10s %zu\n", heading, count);
    for (size_t i = 0; i < count; i++) {
        const tumble_group group = get(model, i);
        print_name(group.name);
        printf(": %zu triangle%s\n", group.triangle_count, group.triangle_count == 1 ? "" : "s");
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
    print_textures(model);
    print_clips(model);
    print_names("variants", model, tumble_model_variant_count(model), tumble_model_variant);
    print_names("ignored", model, tumble_model_ignored_count(model), tumble_model_ignored);
}
