#include "overlay/overlay.h"

#include "base/text.h"
#include "os/memory.h"

#include <assert.h>
#include <string.h>

#define ELLIPSIS "..."

// Each copy doubles what is filled, at memcpy()'s speed.
void fill_pixels(uint32_t *pixels, size_t count, uint32_t color)
{
    if (count > 0)
        pixels[0] = color;
    for (size_t done = 1; done < count; done *= 2)
        memcpy(pixels + done, pixels, MIN(done, count - done) * sizeof *pixels);
}

void overlay_begin(overlay *overlay, const tumble_image *frame, const text_metric *metric)
{
    *overlay = (struct overlay){
        .frame = *frame,
        .metric = *metric,
        .items = {overlay->items.items, .capacity = overlay->items.capacity},
    };
    if (frame->stride == 0)
        overlay->frame.stride = frame->width;
}

void overlay_free(overlay *overlay)
{
    free(overlay->items.items);
    *overlay = (struct overlay){0};
}

rectangle overlay_bounds(const overlay *overlay)
{
    if (overlay->pane)
        return overlay->pane->area;
    return (rectangle){0, 0, overlay->frame.width, overlay->frame.height};
}

double overlay_margin(const overlay *overlay)
{
    return metric_down(&overlay->metric, 10);
}

bool overlay_is_narrower(const overlay *overlay, double pixels)
{
    return overlay_bounds(overlay).width < metric_across(&overlay->metric, pixels, 0);
}

static void add_item(overlay *overlay, const overlay_item *item)
{
    overlay->is_out_of_memory |= !LIST_ADD(overlay->items, *item);
}

void overlay_box(overlay *overlay, rectangle area, uint32_t color)
{
    add_item(overlay, &(overlay_item){.area = metric_snap(&overlay->metric, area), .color = color});
}

void overlay_icon(overlay *overlay, rectangle area, double side, uint32_t color, icon icon)
{
    const rectangle square = {floor(area.x + (area.width - side) / 2),
                              floor(area.y + (area.height - side) / 2), side, side};
    if (icon && !metric_has_cells(&overlay->metric))
        add_item(overlay, &(overlay_item){.area = square, .color = color, .icon = icon});
}

void overlay_image(overlay *overlay, rectangle area, const uint32_t *pixels)
{
    if (!metric_has_cells(&overlay->metric))
        add_item(overlay,
                 &(overlay_item){.area = metric_snap(&overlay->metric, area), .pixels = pixels});
}

void overlay_fade(overlay *overlay, size_t first, double opacity)
{
    assert(opacity >= 0 && opacity <= 1);
    for (size_t i = first; i < overlay->items.count; i++) {
        uint32_t *color = &overlay->items.items[i].color;
        *color = (*color & 0xffffff) | (uint32_t)((*color >> 24) * opacity) << 24;
    }
}

static double printable_width(const overlay *overlay, const char *printable)
{
    return overlay->metric.width(overlay->metric.context, printable);
}

double overlay_text_width(const overlay *overlay, const char *text)
{
    char printable[OVERLAY_MAX_TEXT];
    return text ? printable_width(overlay, text_printable(printable, sizeof printable, text)) : 0;
}

static size_t character_start(const char *text, size_t offset)
{
    while (offset > 0 && (text[offset] & 0xc0) == 0x80)
        offset--;
    return offset;
}

// `end_share` of what is kept comes from the end of the text. Each cut is in proportion to the
// excess, so that few are needed.
static double shorten(const overlay *overlay, char printable[OVERLAY_MAX_TEXT], double room,
                      double end_share)
{
    char whole[OVERLAY_MAX_TEXT];
    memcpy(whole, printable, sizeof whole);
    double width = printable_width(overlay, printable);
    size_t length = strnlen(whole, OVERLAY_MAX_TEXT - 2 * sizeof ELLIPSIS);
    while (width > room + 0.5 && length > 0) {
        length = (size_t)((double)length * fmax(room, 0) / width);
        const size_t end_length = (size_t)((double)length * end_share);
        const char *end = whole + character_start(whole, strlen(whole) - end_length);
        char *cut = printable + character_start(whole, length - end_length);
        memcpy(stpcpy(cut, ELLIPSIS), end, strlen(end) + 1);
        width = printable_width(overlay, printable);
    }
    return width;
}

static rectangle add_text(overlay *overlay, rectangle room, double end_share, uint32_t color,
                          const char *text)
{
    overlay_item item = {.color = color};
    text_printable(item.text, sizeof item.text, text);
    room.width = shorten(overlay, item.text, room.width, end_share);
    item.area = metric_snap(&overlay->metric, room);
    if (item.text[0] != '\0')
        add_item(overlay, &item);
    return item.area;
}

rectangle overlay_text(overlay *overlay, double x, double y, double room, uint32_t color,
                       const char *text)
{
    return add_text(overlay, (rectangle){x, y, room, overlay->metric.line_height}, 0, color, text);
}

rectangle overlay_name(overlay *overlay, double x, double y, double room, uint32_t color,
                       const char *text)
{
    return add_text(overlay, (rectangle){x, y, room, overlay->metric.line_height}, 0.65, color,
                    text);
}

rectangle overlay_plate_size(const overlay *overlay, const char *text)
{
    const double width =
        overlay_text_width(overlay, text) + 2 * metric_across(&overlay->metric, 7, 0);
    return (rectangle){
        .width = fmin(width, overlay_bounds(overlay).width),
        .height = overlay->metric.line_height + 2 * metric_down(&overlay->metric, 2),
    };
}

void overlay_plate(overlay *overlay, double x, double y, uint32_t color, const char *text)
{
    const rectangle size = overlay_plate_size(overlay, text);
    const double padding = metric_across(&overlay->metric, 7, 0);
    overlay_box(overlay, (rectangle){x, y, size.width, size.height}, OVERLAY_PANEL_COLOR);
    overlay_text(overlay, x + padding, y + metric_down(&overlay->metric, 2),
                 size.width - 2 * padding, color, text);
}

void overlay_label(overlay *overlay, vector point, uint32_t color, const char *text)
{
    assert(overlay->pane);
    const rectangle pane = overlay->pane->area;
    screen_point anchor;
    if (!pane_project(overlay->pane, point, &anchor) ||
        !rectangle_contains(pane, anchor.x, anchor.y))
        return;
    // The text goes above and to the right of its point, unless the pane ends there. In a terminal,
    // right on it.
    const rectangle size = overlay_plate_size(overlay, text);
    const double gap = metric_down(&overlay->metric, 5);
    double x = anchor.x + gap,
           y = metric_has_cells(&overlay->metric) ? anchor.y : anchor.y - gap - size.height;
    if (x + size.width > pane.x + pane.width)
        x = fmax(pane.x, anchor.x - gap - size.width);
    if (y < pane.y)
        y = anchor.y + gap;
    overlay_plate(overlay, x, y, color, text);
}

// Rows of text on plates.

size_t overlay_panel_room(const overlay *overlay, overlay_corner corner)
{
    const double edges = 2 * (overlay_margin(overlay) + metric_down(&overlay->metric, 8));
    double room = overlay->frame.height - edges - overlay->corner_heights[corner];
    if (corner == OVERLAY_TOP_LEFT)
        room -= overlay->corner_heights[OVERLAY_BOTTOM_LEFT];
    if (corner == OVERLAY_TOP_RIGHT)
        room -= overlay->corner_heights[OVERLAY_BOTTOM_RIGHT];
    return (size_t)fmax(0, room / overlay->metric.line_height + 1e-6);
}

static double swatch_width(const overlay *overlay, uint32_t swatch)
{
    return swatch ? metric_across(&overlay->metric, 18, 2) : 0;
}

static double row_indent(const overlay *overlay, const panel_row *row)
{
    return swatch_width(overlay, row->swatch) +
           row->indent * metric_across(&overlay->metric, OVERLAY_INDENT, 2);
}

static double value_width(const overlay *overlay, const panel_row *row)
{
    if (!row->value)
        return 0;
    return metric_across(&overlay->metric, 24, 2) + swatch_width(overlay, row->value_swatch) +
           overlay_text_width(overlay, row->value);
}

static double rows_width(const overlay *overlay, const panel_row *rows, size_t count)
{
    double width = 0;
    for (const panel_row *row = rows; row < rows + count; row++)
        width = fmax(width, row_indent(overlay, row) + overlay_text_width(overlay, row->text) +
                                value_width(overlay, row));
    const double edge = overlay_margin(overlay) + metric_across(&overlay->metric, 12, 1);
    return fmax(0, fmin(width, overlay->frame.width - 2 * edge));
}

static void draw_swatch(overlay *overlay, double x, rectangle line, uint32_t color)
{
    const double side = metric_across(&overlay->metric, 10, 1);
    const double height = metric_has_cells(&overlay->metric) ? line.height : side;
    if (color)
        overlay_box(overlay, (rectangle){x, line.y + (line.height - height) / 2, side, height},
                    color);
}

void overlay_row(overlay *overlay, rectangle area, const panel_row *row)
{
    draw_swatch(overlay, area.x, area, row->swatch);
    const double indent = row_indent(overlay, row);
    const double room = area.width - indent - value_width(overlay, row);
    const uint32_t color = row->color ? row->color : OVERLAY_TEXT_COLOR;
    const bool is_name = row->value || row->indent;
    (is_name ? overlay_name : overlay_text)(overlay, area.x + indent, area.y, room, color,
                                            row->text ? row->text : "");
    if (row->value) {
        const double width = fmin(overlay_text_width(overlay, row->value), area.width);
        const double x = area.x + area.width - width;
        const uint32_t contrast = row->color ? OVERLAY_TEXT_COLOR : OVERLAY_DIM_COLOR;
        draw_swatch(overlay, x - swatch_width(overlay, row->value_swatch), area, row->value_swatch);
        overlay_text(overlay, x, area.y, width, contrast, row->value);
    }
}

// Gives the size of the plate behind rows that are this wide.
static rectangle plate_for(const overlay *overlay, double width, size_t row_count)
{
    return (rectangle){.width = width + 2 * metric_across(&overlay->metric, 12, 1),
                       .height = (double)row_count * overlay->metric.line_height +
                                 2 * metric_down(&overlay->metric, 8)};
}

static rectangle draw_rows(overlay *overlay, rectangle plate, const panel_row *rows, size_t count)
{
    const double padding = metric_across(&overlay->metric, 12, 1);
    const rectangle first = {plate.x + padding, plate.y + metric_down(&overlay->metric, 8),
                             plate.width - 2 * padding, overlay->metric.line_height};
    for (size_t i = 0; i < count; i++)
        overlay_row(
            overlay,
            (rectangle){first.x, first.y + (double)i * first.height, first.width, first.height},
            &rows[i]);
    return (rectangle){first.x, first.y, first.width, (double)count * first.height};
}

static rectangle place_in_corner(overlay *overlay, overlay_corner corner, double width,
                                 double height)
{
    // Each corner lies this far across and down the free space.
    static const double places[OVERLAY_CORNER_COUNT][2] = {
        [OVERLAY_TOP_LEFT] = {0, 0},    [OVERLAY_TOP_RIGHT] = {1, 0},
        [OVERLAY_BOTTOM_LEFT] = {0, 1}, [OVERLAY_BOTTOM_RIGHT] = {1, 1},
        [OVERLAY_CENTER] = {0.5, 0.5},
    };
    const double *place = places[corner];
    const double margin = overlay_margin(overlay), taken = overlay->corner_heights[corner];
    const double x = margin + place[0] * (overlay->frame.width - 2 * margin - width);
    const double y = margin + place[1] * (overlay->frame.height - 2 * margin - height);
    overlay->corner_heights[corner] += height + margin;
    return metric_snap(&overlay->metric,
                       (rectangle){x, place[1] == 1 ? y - taken : y + taken, width, height});
}

// Above a bar, a panel that would stack down the right and over the model goes to the left instead,
// if there is room beside the earlier panels.
static overlay_corner balance_corners(const overlay *overlay, overlay_corner corner, rectangle size)
{
    const double *heights = overlay->corner_heights;
    if (corner != OVERLAY_TOP_RIGHT || overlay->metric.foot == 0 ||
        heights[OVERLAY_TOP_LEFT] >= heights[corner] ||
        heights[corner] + size.height < overlay->frame.height / 4.0)
        return corner;
    const double right = overlay_margin(overlay) + size.width;
    for (size_t i = 0; i < overlay->items.count; i++) {
        const rectangle area = overlay->items.items[i].area;
        if (area.x < right &&
            area.x + area.width >= overlay->frame.width - overlay_margin(overlay) - 1)
            return corner;
    }
    return OVERLAY_TOP_LEFT;
}

rectangle overlay_panel(overlay *overlay, overlay_corner corner, const panel_row *rows,
                        size_t row_count)
{
    row_count = MIN(row_count, overlay_panel_room(overlay, corner));
    if (row_count == 0)
        return (rectangle){0};
    const rectangle size = plate_for(overlay, rows_width(overlay, rows, row_count), row_count);
    const rectangle plate =
        place_in_corner(overlay, balance_corners(overlay, corner, size), size.width, size.height);
    // A panel in the middle lies over other panels, whose text must not show through.
    overlay_box(overlay, plate, OVERLAY_PANEL_COLOR | (corner == OVERLAY_CENTER ? 0xff000000 : 0));
    return draw_rows(overlay, plate, rows, row_count);
}

bool overlay_columns(overlay *overlay, const panel_row *rows, size_t first_count, size_t row_count)
{
    const size_t second_count = row_count - first_count;
    const size_t tallest = first_count > second_count ? first_count : second_count;
    rectangle left = plate_for(overlay, rows_width(overlay, rows, first_count), tallest);
    rectangle right =
        plate_for(overlay, rows_width(overlay, rows + first_count, second_count), tallest);
    if (tallest > overlay_panel_room(overlay, OVERLAY_CENTER) ||
        left.width + right.width > overlay->frame.width)
        return false;
    const rectangle plate =
        place_in_corner(overlay, OVERLAY_CENTER, left.width + right.width, left.height);
    overlay_box(overlay, plate, OVERLAY_PANEL_COLOR | 0xff000000);
    left.x = plate.x;
    right.x = plate.x + left.width;
    left.y = right.y = plate.y;
    draw_rows(overlay, left, rows, first_count);
    draw_rows(overlay, right, rows + first_count, second_count);
    return true;
}
