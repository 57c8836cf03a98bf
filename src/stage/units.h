// Lengths, areas and volumes as text, with the unit that the model's file states.
#pragma once

#include "overlay/overlay.h"

typedef enum dimension { LENGTH, AREA, VOLUME } dimension;

typedef struct quantity {
    char text[96];
} quantity;

// Formats a number as printf() does, and adds the unit if there is one.
quantity units_format(const tumble_model *model, const overlay *overlay, dimension dimension,
                      const char *format, ...) __attribute__((format(printf, 4, 5)));

// Gives the three sides of a box, or of the model's own.
quantity units_format_box(const tumble_model *model, const overlay *overlay, tumble_bounds box,
                          int digits);
quantity units_format_size(const tumble_model *model, const overlay *overlay);

// With commas between its thousands.
quantity units_format_count(size_t count);
