// What is drawn over the model. Lines and dots go straight into the frame's pixels. Text and the
// boxes behind it are collected as items, which a window paints and a terminal prints.
#pragma once

#include "base/list.h"
#include "os/pool.h"
#include "overlay/icon.h"

// How much room a front end's text takes, in pixels.
typedef struct text_metric {
    double (*width)(void *context, const char *text);
    void *context;
    double line_height;
    // 0 on a display. In a terminal, items and the pointer fall on cells this wide and a line high.
    double cell_width;
    // Frame pixels for each pixel of an ordinary display, so 2 on HiDPI. Scales pens and margins.
    double scale;
    // The width in pixels that the model's lines need. With 0 the picture's size decides.
    double line_width;
    double foot;   // The pixels at the frame's foot that captions and the axes leave to the bar.
    bool is_ascii; // Other characters cannot be shown.
} text_metric;

static inline bool metric_has_cells(const text_metric *metric)
{
    return metric->cell_width > 0;
}

// Gives how far from the pointer, in pixels, the user may have meant. A terminal knows only the
// cell.
static inline double metric_pointer_reach(const text_metric *metric)
{
    return metric_has_cells(metric) ? metric->line_height : 10 * metric->scale;
}

// Gives how far the pointer may move between a press and a release that are still a click.
static inline double metric_click_slip(const text_metric *metric)
{
    return metric_has_cells(metric) ? 0 : 3 * metric->scale;
}

// Gives a length that is `pixels` on an ordinary display, and a number of cells in a terminal.
static inline double metric_across(const text_metric *metric, double pixels, double cells)
{
    return metric_has_cells(metric) ? cells * metric->cell_width : round(pixels * metric->scale);
}

// A terminal has no rows to spare for padding.
static inline double metric_down(const text_metric *metric, double pixels)
{
    return metric_across(metric, pixels, 0);
}

// Moves a corner up and left onto a whole pixel or cell.
static inline rectangle metric_snap(const text_metric *metric, rectangle area)
{
    const double step_x = metric_has_cells(metric) ? metric->cell_width : 1;
    const double step_y = metric_has_cells(metric) ? metric->line_height : 1;
    const double rounding_error = 1e-6;
    area.x = floor(area.x / step_x + rounding_error) * step_x;
    area.y = floor(area.y / step_y + rounding_error) * step_y;
    return area;
}

// The theme. Colours are 0xAARRGGBB, not premultiplied. The other colours read well on a panel's.
#define OVERLAY_PANEL_COLOR 0xe6141518u
#define OVERLAY_PLATE_COLOR 0xff1c1e23u // Behind widgets.
#define OVERLAY_WELL_COLOR 0xff121317u  // Behind typed text and the gallery.
#define OVERLAY_BUTTON_COLOR 0xff30343cu
#define OVERLAY_TRACK_COLOR 0xff4a505bu
#define OVERLAY_SELECTION_COLOR 0xff2c4a6eu
#define OVERLAY_TEXT_COLOR 0xffe8eaeeu
#define OVERLAY_DIM_COLOR 0xff9ba1acu
#define OVERLAY_ACCENT_COLOR 0xff7dbcffu
#define OVERLAY_WARNING_COLOR 0xffffc661u

enum { OVERLAY_MAX_TEXT = 512 };

// A box, a picture, an icon, or one line of text. Later items cover earlier ones.
typedef struct overlay_item {
    rectangle area;         // May reach outside the frame.
    uint32_t color;         // A box may be translucent.
    const uint32_t *pixels; // A picture's pixels, borrowed until the next frame; or NULL.
    icon icon;
    // Empty for a box. Otherwise valid UTF-8 without control characters, whatever was passed in.
    char text[OVERLAY_MAX_TEXT];
} overlay_item;

typedef enum overlay_corner {
    OVERLAY_TOP_LEFT,
    OVERLAY_TOP_RIGHT,
    OVERLAY_BOTTOM_LEFT,
    OVERLAY_BOTTOM_RIGHT,
    OVERLAY_CENTER,
    OVERLAY_CORNER_COUNT,
} overlay_corner;

// A zeroed overlay is empty.
typedef struct overlay {
    tumble_image frame; // Has depth only if something drawn over the model needs depth.
    const pane *pane;   // The scene's points are seen through this pane, and clipped to it.
    text_metric metric;
    pool *workers; // May be NULL.
    LIST_OF(overlay_item) items;
    bool is_out_of_memory;                       // Some items are missing.
    double corner_heights[OVERLAY_CORNER_COUNT]; // The pixels that panels have taken so far.
    rectangle legend; // The rows of the channel's legend, which are empty without a legend.
} overlay;

void fill_pixels(uint32_t *pixels, size_t count, uint32_t color);

// Starts on a new frame, with no items.
void overlay_begin(overlay *overlay, const tumble_image *frame, const text_metric *metric);
void overlay_free(overlay *overlay);

// Gives the area of the overlay's pane, or of the frame while there is no pane.
rectangle overlay_bounds(const overlay *overlay);

// Puts text on a small plate beside a point of the scene, when that is in the pane.
void overlay_label(overlay *overlay, vector point, uint32_t color, const char *text);

// Adds text with its top left corner at x, y, and shortened to `room` pixels. Gives its area.
rectangle overlay_text(overlay *overlay, double x, double y, double room, uint32_t color,
                       const char *text);
// The same for a name, which loses its middle, since names often differ only at their ends.
rectangle overlay_name(overlay *overlay, double x, double y, double room, uint32_t color,
                       const char *text);
void overlay_box(overlay *overlay, rectangle area, uint32_t color);
// A terminal shows no icons or pictures. An icon has this side, and is centred in the area.
void overlay_icon(overlay *overlay, rectangle area, double side, uint32_t color, icon icon);
void overlay_image(overlay *overlay, rectangle area, const uint32_t *pixels);

// Gives the width in pixels. The text may be NULL.
double overlay_text_width(const overlay *overlay, const char *text);

// Multiplies the opacity of the items from number `first` on.
void overlay_fade(overlay *overlay, size_t first, double opacity);

// Gives the gap that plates keep from the frame's edge and from each other.
double overlay_margin(const overlay *overlay);

// Tells whether the pane, or else the frame, has fewer than this many of an ordinary display's
// pixels across. Never in a terminal.
bool overlay_is_narrower(const overlay *overlay, double pixels);

// These measure the plate for a line of text, and draw both at x, y.
rectangle overlay_plate_size(const overlay *overlay, const char *text);
void overlay_plate(overlay *overlay, double x, double y, uint32_t color, const char *text);

typedef struct panel_row {
    const char *text;      // On the left.
    const char *value;     // On the right. May be NULL.
    uint32_t color;        // The colour of `text`. 0 is OVERLAY_TEXT_COLOR.
    uint32_t swatch;       // A square of this colour goes before `text`; 0 is none.
    uint32_t value_swatch; // A square before `value`; 0 is none.
    uint32_t indent;       // Steps of OVERLAY_INDENT, between the swatch and the text.
} panel_row;

enum { OVERLAY_INDENT = 13 };

// Draws a row in an area that is one line high.
void overlay_row(overlay *overlay, rectangle area, const panel_row *row);

// Counts the rows that a panel can still have in that corner.
size_t overlay_panel_room(const overlay *overlay, overlay_corner corner);

// Draws rows on a plate, in a corner of the frame and clear of earlier panels there. Rows that do
// not fit are left out. Gives the area of the rows, each of which is `metric.line_height` high.
rectangle overlay_panel(overlay *overlay, overlay_corner corner, const panel_row *rows,
                        size_t row_count);

// Draws two panels side by side in the middle. Gives false, and draws nothing, unless they fit.
bool overlay_columns(overlay *overlay, const panel_row *rows, size_t first_count, size_t row_count);
