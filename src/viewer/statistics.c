#include "viewer/statistics.h"

#include "stage/units.h"

#include <stdio.h>
#include <tumble/pose.h>

// Of each list, this many are named.
enum { MAX_LISTED = 5, MAX_ROWS = 40, NAME_WIDTH = 190 };

typedef struct table {
    panel_row rows[MAX_ROWS];
    quantity values[MAX_ROWS];
    size_t count;
} table;

// Gives the row's value, to be filled in.
static quantity *add_row(table *table, const char *text, bool is_item)
{
    quantity *value = &table->values[table->count];
    value->text[0] = '\0';
    table->rows[table->count++] =
        (panel_row){*text ? text : "(unnamed)", value->text, is_item ? 0 : OVERLAY_DIM_COLOR,
                    .indent = is_item, .most_text_width = NAME_WIDTH};
    return value;
}

// Gives how many of them to name.
static size_t add_count(table *table, const char *text, size_t count)
{
    if (count > 0)
        *add_row(table, text, false) = units_format_count(count);
    return count < MAX_LISTED ? count : MAX_LISTED;
}

static void add_lists(table *table, const tumble_model *model)
{
    size_t count = add_count(table, "Textures", tumble_model_texture_count(model));
    for (size_t i = 0; i < count; i++) {
        const tumble_texture texture = tumble_model_texture(model, i);
        snprintf(add_row(table, texture.name, true)->text, sizeof(quantity), "%u x %u",
                 texture.width, texture.height);
    }
    count = add_count(table, "Clips", tumble_model_clip_count(model));
    for (size_t i = 0; i < count; i++) {
        const tumble_clip clip = tumble_model_clip(model, i);
        snprintf(add_row(table, clip.name, true)->text, sizeof(quantity), "%.3g s", clip.seconds);
    }
    count = add_count(table, "Variants", tumble_model_variant_count(model));
    for (size_t i = 0; i < count; i++)
        add_row(table, tumble_model_variant(model, i), true);
    count = add_count(table, "Ignored", tumble_model_ignored_count(model));
    for (size_t i = 0; i < count; i++)
        add_row(table, tumble_model_ignored(model, i), true);
}

void statistics_draw(const tumble_model *model, const char *title, double frame_seconds,
                     overlay *overlay)
{
    table table = {.rows = {{title, .color = OVERLAY_ACCENT_COLOR}}, .count = 1};
    add_count(&table, "Triangles", tumble_model_triangle_count(model));
    add_count(&table, "Lines", tumble_model_line_count(model));
    add_count(&table, "Points", tumble_model_point_count(model));
    add_count(&table, "Parts", tumble_model_part_count(model));
    add_count(&table, "Materials", tumble_model_material_count(model));
    *add_row(&table, "Size", false) = units_format_size(model, overlay);
    snprintf(add_row(&table, "Frame", false)->text, sizeof(quantity), "%.1f ms",
             1000 * frame_seconds);
    add_lists(&table, model);
    overlay_panel(overlay, OVERLAY_TOP_LEFT, table.rows, table.count);
}
