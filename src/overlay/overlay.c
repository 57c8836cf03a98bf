#include "overlay/overlay.h"

#include "base/text.h"
#include "os/memory.h"

#include <string.h>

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
    add_item(overlay, &(overlay_item){.area = metric_snap(&overlay->metric, area), .color = color});
}

void overlay_image(overlay *overlay, rectangle area, const uint32_t *pixels)
{
    if (!metric_has_cells(&overlay->metric))
        add_item(overlay,
                 &(overlay_item){.area = metric_snap(&overlay->metric, area), .pixels = pixels});
}

void overlay_fade(overlay *overlay, size_t first, double opacity)
{
    for (overlay_item *item = overlay->items + first; item < overlay->items + overlay->item_count;
         item++)
        item->color = (item->color & 0xffffff) | (uint32_t)((item->color >> 24) * opacity) << 24;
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
    item.area =
        metric_snap(&overlay->metric, (rectangle){x, y, width, overlay->metric.line_height});
    if (item.text[0] != '\0')
        add_item(overlay, &item);
    return item.area;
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
