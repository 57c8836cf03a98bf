#include "overlay/overlay.h"

#include "base/text.h"
#include "os/memory.h"

#include <string.h>

#define SELECTION_COLOR 0xff2c4a6eu
#define ELLIPSIS "..."

void overlay_begin(overlay *overlay, const tumble_image *frame, const text_metric *metric)
{
    *overlay = (struct overlay){
        .frame = *frame,
        .metric = *metric,
        .items = overlay->items,
        .item_capacity = overlay->item_capacity,
    };
    if (frame->stride == 0)
        overlay->frame.stride = frame->width;
}

void overlay_free(overlay *overlay)
{
    free(overlay->items);
    *overlay = (struct overlay){0};
}

rectangle overlay_bounds(const overlay *overlay)
{
    if (overlay->pane)
        return overlay->pane->area;
    return (rectangle){0, 0, overlay->frame.width, overlay->frame.height};
}

// Gives a length that is `pixels` on an ordinary display, and a number of cells in a terminal.
static double across(const overlay *overlay, double pixels, double cells)
{
    return metric_has_cells(&overlay->metric) ? cells * overlay->metric.cell_width
                                              : round(pixels * overlay->metric.scale);
}

// A terminal has no rows to spare for padding.
static double down(const overlay *overlay, double pixels)
{
    return across(overlay, pixels, 0);
}

double overlay_margin(const overlay *overlay)
{
    return down(overlay, 10);
}

bool overlay_is_narrower(const overlay *overlay, double pixels)
{
    return overlay_bounds(overlay).width < across(overlay, pixels, 0);
}

// Moves a corner up and left onto a whole pixel or cell.
static rectangle snapped(const overlay *overlay, rectangle area)
{
    const double step_x = metric_has_cells(&overlay->metric) ? overlay->metric.cell_width : 1;
    const double step_y = metric_has_cells(&overlay->metric) ? overlay->metric.line_height : 1;
    const double rounding_error = 1e-6;
    area.x = floor(area.x / step_x + rounding_error) * step_x;
    area.y = floor(area.y / step_y + rounding_error) * step_y;
    return area;
}

static void add_item(overlay *overlay, const overlay_item *item)
{
    overlay_item *items =
        memory_grow(overlay->items, &overlay->item_capacity, overlay->item_count + 1, sizeof *item);
    if (!items) {
        overlay->is_out_of_memory = true;
        return;
    }
    overlay->items = items;
    items[overlay->item_count++] = *item;
}

void overlay_box(overlay *overlay, rectangle area, uint32_t color)
{
    add_item(overlay, &(overlay_item){.area = snapped(overlay, area), .color = color});
}

static double printable_width(const overlay *overlay, const char *printable)
{
    return overlay->metric.width(overlay->metric.context, printable);
}

static double text_width(const overlay *overlay, const char *text)
{
    char printable[OVERLAY_MAX_TEXT];
    return text ? printable_width(overlay, text_printable(printable, sizeof printable, text)) : 0;
}

// Each cut is in proportion to the excess, so that few are needed.
static double shorten(const overlay *overlay, char printable[OVERLAY_MAX_TEXT], double room)
{
    double width = printable_width(overlay, printable);
    size_t length = strnlen(printable, OVERLAY_MAX_TEXT - sizeof ELLIPSIS);
    while (width > room + 0.5 && length > 0) {
        length = (size_t)((double)length * fmax(room, 0) / width);
        while (length > 0 && (printable[length] & 0xc0) == 0x80)
            length--;
        memcpy(printable + length, ELLIPSIS, sizeof ELLIPSIS);
        width = printable_width(overlay, printable);
    }
    return width;
}

rectangle overlay_text(overlay *overlay, double x, double y, double room, uint32_t color,
                       const char *text)
{
    overlay_item item = {.color = color};
    text_printable(item.text, sizeof item.text, text);
    const double width = shorten(overlay, item.text, room);
    item.area = snapped(overlay, (rectangle){x, y, width, overlay->metric.line_height});
    if (item.text[0] != '\0')
        add_item(overlay, &item);
    return item.area;
}

rectangle overlay_plate_size(const overlay *overlay, const char *text)
{
    const double width = text_width(overlay, text) + 2 * across(overlay, 7, 0);
    return (rectangle){
        .width = fmin(width, overlay_bounds(overlay).width),
        .height = overlay->metric.line_height + 2 * down(overlay, 2),
    };
}

void overlay_plate(overlay *overlay, double x, double y, uint32_t color, const char *text)
{
    const rectangle size = overlay_plate_size(overlay, text);
    const double padding = across(overlay, 7, 0);
    overlay_box(overlay, (rectangle){x, y, size.width, size.height}, OVERLAY_PANEL_COLOR);
    overlay_text(overlay, x + padding, y + down(overlay, 2), size.width - 2 * padding, color, text);
}

void overlay_label(overlay *overlay, vector point, uint32_t color, const char *text)
{
    const rectangle pane = overlay->pane->area;
    screen_point anchor;
    if (!pane_project(overlay->pane, point, &anchor) ||
        !rectangle_contains(pane, anchor.x, anchor.y))
        return;
    // The text goes above and to the right of its point, unless the pane ends there. In a terminal,
    // right on it.
    const rectangle size = overlay_plate_size(overlay, text);
    const double gap = down(overlay, 5);
    double x = anchor.x + gap,
           y = metric_has_cells(&overlay->metric) ? anchor.y : anchor.y - gap - size.height;
    if (x + size.width > pane.x + pane.width)
        x = fmax(pane.x, anchor.x - gap - size.width);
    if (y < pane.y)
        y = anchor.y + gap;
    overlay_plate(overlay, x, y, color, text);
}

size_t overlay_panel_room(const overlay *overlay, overlay_corner corner)
{
    const double edges = 2 * (overlay_margin(overlay) + down(overlay, 8));
    double room = overlay->frame.height - edges - overlay->corner_heights[corner];
    if (corner == OVERLAY_TOP_LEFT)
        room -= overlay->corner_heights[OVERLAY_BOTTOM_LEFT];
    if (corner == OVERLAY_TOP_RIGHT)
        room -= overlay->corner_heights[OVERLAY_BOTTOM_RIGHT];
    return (size_t)fmax(0, room / overlay->metric.line_height + 1e-6);
}

static double swatch_width(const overlay *overlay, const panel_row *row)
{
    return row->swatch ? across(overlay, 18, 2) : 0;
}

static double value_width(const overlay *overlay, const panel_row *row)
{
    return row->value ? across(overlay, 24, 2) + text_width(overlay, row->value) : 0;
}

static void draw_row(overlay *overlay, rectangle area, const panel_row *row)
{
    if (row->is_selected) {
        const double overhang = across(overlay, 6, 1);
        const rectangle band = {area.x - overhang, area.y, area.width + 2 * overhang, area.height};
        overlay_box(overlay, band, SELECTION_COLOR);
    }
    if (row->swatch) {
        const double side = across(overlay, 10, 1);
        const double height = metric_has_cells(&overlay->metric) ? area.height : side;
        const rectangle square = {area.x, area.y + (area.height - height) / 2, side, height};
        overlay_box(overlay, square, row->swatch);
    }
    const double indent = swatch_width(overlay, row);
    const double room = area.width - indent - value_width(overlay, row);
    const uint32_t color = row->color ? row->color : OVERLAY_TEXT_COLOR;
    overlay_text(overlay, area.x + indent, area.y, room, color, row->text ? row->text : "");
    if (row->value) {
        const double width = fmin(text_width(overlay, row->value), area.width);
        const uint32_t contrast = row->color ? OVERLAY_TEXT_COLOR : OVERLAY_DIM_COLOR;
        overlay_text(overlay, area.x + area.width - width, area.y, width, contrast, row->value);
    }
}

static rectangle place_in_corner(overlay *overlay, overlay_corner corner, double width,
                                 double height)
{
    // Each corner lies this far across and down the free space.
    static const double places[OVERLAY_CORNER_COUNT][2] = {
        [OVERLAY_TOP_LEFT] = {0, 0},        [OVERLAY_TOP_RIGHT] = {1, 0},
        [OVERLAY_BOTTOM_LEFT] = {0, 1},     [OVERLAY_BOTTOM_RIGHT] = {1, 1},
        [OVERLAY_BOTTOM_CENTER] = {0.5, 1}, [OVERLAY_CENTER] = {0.5, 0.5},
    };
    const double *place = places[corner];
    const double margin = overlay_margin(overlay), taken = overlay->corner_heights[corner];
    const double x = margin + place[0] * (overlay->frame.width - 2 * margin - width);
    const double y = margin + place[1] * (overlay->frame.height - 2 * margin - height);
    overlay->corner_heights[corner] += height + margin;
    return snapped(overlay, (rectangle){x, place[1] == 1 ? y - taken : y + taken, width, height});
}

rectangle overlay_panel(overlay *overlay, overlay_corner corner, const panel_row *rows,
                        size_t row_count)
{
    const size_t room = overlay_panel_room(overlay, corner);
    if (row_count > room)
        row_count = room;
    if (row_count == 0)
        return (rectangle){0};

    const double padding_x = across(overlay, 12, 1), padding_y = down(overlay, 8);
    const double line_height = overlay->metric.line_height;
    double width = 0;
    for (const panel_row *row = rows; row < rows + row_count; row++)
        width = fmax(width, swatch_width(overlay, row) + text_width(overlay, row->text) +
                                value_width(overlay, row));
    width = fmax(0, fmin(width, overlay->frame.width - 2 * (overlay_margin(overlay) + padding_x)));
    const double height = (double)row_count * line_height;

    const rectangle plate =
        place_in_corner(overlay, corner, width + 2 * padding_x, height + 2 * padding_y);
    // One in the middle lies over other panels, whose text must not show through.
    overlay_box(overlay, plate, OVERLAY_PANEL_COLOR | (corner == OVERLAY_CENTER ? 0xff000000 : 0));
    const rectangle inside = {plate.x + padding_x, plate.y + padding_y, width, height};
    for (size_t i = 0; i < row_count; i++) {
        const rectangle line = {inside.x, inside.y + (double)i * line_height, width, line_height};
        draw_row(overlay, line, &rows[i]);
    }
    return inside;
}

void overlay_hint(overlay *overlay, const char *text)
{
    const panel_row row = {.text = text, .color = OVERLAY_DIM_COLOR};
    overlay_panel(overlay, OVERLAY_BOTTOM_CENTER, &row, 1);
}
