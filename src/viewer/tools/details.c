#include "viewer/tools/details.h"

#include "math/bounds.h"
#include "os/memory.h"
#include "stage/units.h"

#include <stdio.h>
#include <string.h>

// A map takes three rows, with its thumbnail beside them. Widths are an ordinary display's pixels.
enum { MAP_ROWS = 3, MAP_INDENT = 5, PANEL_WIDTH = 236 };
enum { MAX_ROWS = 12 + MAX_MATERIAL_VALUES + MAP_ROWS * MAX_MATERIAL_MAPS };

typedef struct sheet {
    panel_row rows[MAX_ROWS];
    quantity texts[MAX_ROWS];
    size_t count, material_row, first_map_row;
    material_description material;
} sheet;

static void add_row(sheet *sheet, panel_row row)
{
    row.most_text_width = PANEL_WIDTH - (row.value ? 70 : row.indent * OVERLAY_INDENT);
    sheet->rows[sheet->count++] = row;
}

static void add_quantity(sheet *sheet, const char *name, quantity value)
{
    sheet->texts[sheet->count] = value;
    add_row(sheet, (panel_row){name, sheet->texts[sheet->count].text, .color = OVERLAY_DIM_COLOR});
}

static void add_count(sheet *sheet, const char *name, size_t count)
{
    if (count > 0)
        add_quantity(sheet, name, units_format_count(count));
}

static void add_material(sheet *sheet, details *details, const tumble_model *model,
                         const part_description *part)
{
    uint32_t place = part->material_count - 1;
    while (place > 0 && part->materials[place] != details->material)
        place--;
    details->next_material = part->materials[(place + 1) % part->material_count];
    describe_material(&sheet->material, model, part->materials[place]);
    char *counter = sheet->texts[sheet->count].text;
    snprintf(counter, sizeof(quantity), "%u of %u >", place + 1, part->material_count);
    sheet->material_row = sheet->count;
    add_row(sheet,
            (panel_row){tumble_model_material(model, part->materials[place]).name,
                        part->material_count > 1 ? counter : NULL, .color = OVERLAY_ACCENT_COLOR});
    for (size_t i = 0; i < sheet->material.value_count; i++) {
        const material_value *value = &sheet->material.values[i];
        add_row(sheet, (panel_row){value->name, value->text, OVERLAY_DIM_COLOR,
                                   .value_swatch = value->color});
    }
}

// A terminal has no thumbnails, and gives each map one row.
static void add_maps(sheet *sheet, bool has_thumbnails)
{
    sheet->first_map_row = sheet->count;
    for (size_t i = 0; i < sheet->material.map_count; i++) {
        const material_map *map = &sheet->material.maps[i];
        char *size = sheet->texts[sheet->count].text;
        snprintf(size, sizeof(quantity), "%u x %u", map->width, map->height);
        if (!has_thumbnails) {
            add_row(sheet, (panel_row){map->role, size, .color = OVERLAY_DIM_COLOR});
            continue;
        }
        add_row(sheet, (panel_row){map->role, .indent = MAP_INDENT});
        add_row(sheet, (panel_row){map->name, .color = OVERLAY_DIM_COLOR, .indent = MAP_INDENT});
        add_row(sheet, (panel_row){size, .color = OVERLAY_DIM_COLOR, .indent = MAP_INDENT});
    }
}

static void draw_thumbnail(thumbnail *thumbnail, const material_map *map, rectangle area,
                           overlay *overlay)
{
    const uint32_t side = (uint32_t)area.width;
    if (thumbnail->texture != map->texture || thumbnail->side != side) {
        free(thumbnail->pixels);
        *thumbnail = (struct thumbnail){memory_allocate((size_t)side * side, sizeof(uint32_t)),
                                        side, map->texture};
        if (thumbnail->pixels)
            describe_thumbnail(thumbnail->pixels, side, map);
    }
    if (thumbnail->pixels)
        overlay_image(overlay, area, thumbnail->pixels);
}

static void draw_maps(details *details, const sheet *sheet, overlay *overlay)
{
    const rectangle panel = details->panel;
    const double line = overlay->metric.line_height, gap = round(2 * overlay->metric.scale);
    for (size_t i = 0; i < sheet->material.map_count; i++) {
        const double top = (double)(sheet->first_map_row + MAP_ROWS * i) * line,
                     side = MAP_ROWS * line - 2 * gap;
        if (top + MAP_ROWS * line > panel.height)
            break;
        details->maps[i] = (rectangle){panel.x, panel.y + top + gap, panel.width, side};
        draw_thumbnail(&details->thumbnails[i], &sheet->material.maps[i],
                       (rectangle){panel.x, panel.y + top + gap, side, side}, overlay);
    }
    if (details->enlarged == 0 || details->enlarged > sheet->material.map_count)
        return;
    const double right = panel.x - 2 * overlay_margin(overlay) - gap;
    const double side = floor(fmax(fmin(0.75 * overlay->frame.height, right - gap), 1));
    draw_thumbnail(&details->large, &sheet->material.maps[details->enlarged - 1],
                   (rectangle){right - side, overlay_margin(overlay), side, side}, overlay);
}

static void draw_buttons(details *details, bool is_hidden, overlay *overlay)
{
    const char *const labels[PART_COMMAND_COUNT] = {is_hidden ? "Show" : "Hide", "Isolate", "Frame",
                                                    "Show all"};
    const rectangle panel = details->panel;
    const double line = overlay->metric.line_height, gap = round(4 * overlay->metric.scale);
    double spare = panel.width - (PART_COMMAND_COUNT - 1) * gap, x = panel.x;
    for (part_command i = 0; i < PART_COMMAND_COUNT; i++)
        spare -= overlay_text_width(overlay, labels[i]);
    const double padding = floor(spare / PART_COMMAND_COUNT / 2);
    for (part_command i = 0; i < PART_COMMAND_COUNT && panel.height >= 3 * line; i++) {
        const double width = overlay_text_width(overlay, labels[i]) + 2 * padding;
        details->buttons[i] = (rectangle){x, panel.y + 1.5 * line - gap / 2, width, line + gap};
        overlay_box(overlay, details->buttons[i], OVERLAY_BUTTON_COLOR);
        overlay_text(overlay, x + padding, panel.y + 1.5 * line, INFINITY, OVERLAY_TEXT_COLOR,
                     labels[i]);
        x += width + gap;
    }
}

void details_draw(details *details, const stage *stage, const outline_row *row,
                  tumble_bounds bounds, bool is_hidden, overlay *overlay)
{
    const bool has_pixels = !metric_has_cells(&overlay->metric);
    const part_description part =
        row->part == NO_PART ? (part_description){0} : describe_part(stage->model, row->part);
    sheet sheet = {.count = 0};
    add_row(&sheet, (panel_row){*row->name ? row->name : "(unnamed)",
                                row->is_joint ? "joint" : NULL, OVERLAY_ACCENT_COLOR,
                                .least_width = has_pixels * PANEL_WIDTH * overlay->metric.scale});
    for (int i = 0; has_pixels && i < 2; i++)
        add_row(&sheet, (panel_row){.text = ""});
    add_count(&sheet, "Parts", row->part_count > 1 ? row->part_count : 0);
    add_count(&sheet, "Triangles", row->triangle_count);
    add_count(&sheet, "Lines", part.line_count);
    add_count(&sheet, "Points", part.point_count);
    if (!bounds_is_empty(bounds))
        add_quantity(&sheet, "Size", units_format_box(stage->model, overlay, bounds, 3));
    if (part.material_count > 0) {
        add_material(&sheet, details, stage->model, &part);
        add_maps(&sheet, has_pixels);
    }
    const rectangle panel = details->panel =
        overlay_panel(overlay, OVERLAY_TOP_RIGHT, sheet.rows, sheet.count);
    const double line = overlay->metric.line_height;
    details->material_row = (rectangle){panel.x, panel.y + (double)sheet.material_row * line,
                                        panel.width, part.material_count ? line : 0};
    memset(details->maps, 0, sizeof details->maps);
    if (has_pixels) {
        draw_buttons(details, is_hidden, overlay);
        draw_maps(details, &sheet, overlay);
    }
}

part_command details_click(details *details, double x, double y)
{
    const size_t enlarged = details->enlarged;
    details->enlarged = 0;
    for (size_t i = 0; i < MAX_MATERIAL_MAPS; i++)
        if (rectangle_contains(details->maps[i], x, y) && enlarged != i + 1)
            details->enlarged = i + 1;
    if (rectangle_contains(details->material_row, x, y))
        details->material = details->next_material;
    part_command command = 0;
    while (command < PART_COMMAND_COUNT && !rectangle_contains(details->buttons[command], x, y))
        command++;
    return command;
}

void details_free(details *details)
{
    for (size_t i = 0; i < MAX_MATERIAL_MAPS; i++)
        free(details->thumbnails[i].pixels);
    free(details->large.pixels);
}
