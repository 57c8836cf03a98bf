// Numbers as text, with the unit that the model's file states, and panels made of them.
#pragma once

#include "overlay/overlay.h"

typedef enum dimension { LENGTH, AREA, VOLUME } dimension;

typedef struct quantity {
    char text[96];
} quantity;

// Formats as printf() does.
quantity quantity_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Formats a number as printf() does, and adds the unit if there is one.
quantity units_format(const tumble_model *model, const overlay *overlay, dimension dimension,
                      const char *format, ...) __attribute__((format(printf, 4, 5)));

// Gives the three sides of a box, or of the model's own.
quantity units_format_box(const tumble_model *model, const overlay *overlay, tumble_bounds box,
                          int digits);
quantity units_format_size(const tumble_model *model, const overlay *overlay);

static inline const char *or_unnamed(const char *name)
{
    return *name ? name : "(unnamed)";
}

// Gives a count with commas between its thousands.
quantity units_format_count(size_t count);

enum { SHEET_MAX_ROWS = 96 };

// The rows of a panel, with room for the text that is formatted for them. It must not be copied.
typedef struct sheet {
    panel_row rows[SHEET_MAX_ROWS];
    quantity texts[SHEET_MAX_ROWS];
    size_t count;
} sheet;

void sheet_add(sheet *sheet, panel_row row);
// Adds a row with `text` in its one empty column: as its text if it has none, or else as its value.
void sheet_add_quantity(sheet *sheet, panel_row row, quantity text);
// Each adds a row with a dim name. A count of 0 takes no row.
void sheet_add_figure(sheet *sheet, const char *name, quantity value);
void sheet_add_count(sheet *sheet, const char *name, size_t count);
