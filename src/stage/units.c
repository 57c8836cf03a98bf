#include "stage/units.h"

#include "math/bounds.h"

#include <tumble/inspect.h>

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

quantity quantity_format(const char *format, ...)
{
    quantity quantity;
    va_list values;
    va_start(values, format);
    vsnprintf(quantity.text, sizeof quantity.text, format, values);
    va_end(values);
    return quantity;
}

quantity units_format(const tumble_model *model, const overlay *overlay, dimension dimension,
                      const char *format, ...)
{
    static const char *const powers[2][3] = {{"", "²", "³"}, {"", "^2", "^3"}};
    quantity quantity;
    va_list values;
    va_start(values, format);
    vsnprintf(quantity.text, sizeof quantity.text, format, values);
    va_end(values);

    const tumble_unit unit = tumble_model_unit(model);
    const bool is_ascii = overlay->metric.is_ascii;
    const char *symbol = is_ascii && unit == TUMBLE_UNIT_MICRON ? "um" : tumble_unit_symbol(unit);
    const size_t length = strlen(quantity.text);
    if (symbol)
        snprintf(quantity.text + length, sizeof quantity.text - length, " %s%s", symbol,
                 powers[is_ascii][dimension]);
    return quantity;
}

quantity units_format_box(const tumble_model *model, const overlay *overlay, tumble_bounds box,
                          int digits)
{
    const vector size = bounds_size(box);
    const char *times = overlay->metric.is_ascii ? "x" : "×";
    return units_format(model, overlay, LENGTH, "%.*g %s %.*g %s %.*g", digits, size.x, times,
                        digits, size.y, times, digits, size.z);
}

quantity units_format_size(const tumble_model *model, const overlay *overlay)
{
    return units_format_box(model, overlay, tumble_model_bounds(model), 5);
}

quantity units_format_count(size_t count)
{
    char digits[24];
    quantity quantity = {0};
    char *end = quantity.text;
    for (int i = 0, length = snprintf(digits, sizeof digits, "%zu", count); i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return quantity;
}

void sheet_add(sheet *sheet, panel_row row)
{
    assert(sheet->count < SHEET_MAX_ROWS);
    sheet->rows[sheet->count++] = row;
}

void sheet_add_quantity(sheet *sheet, panel_row row, quantity text)
{
    *(row.text ? &row.value : &row.text) = sheet->texts[sheet->count].text;
    sheet_add(sheet, row);
    sheet->texts[sheet->count - 1] = text;
}

void sheet_add_figure(sheet *sheet, const char *name, quantity value)
{
    sheet_add_quantity(sheet, (panel_row){name, .color = OVERLAY_DIM_COLOR}, value);
}

void sheet_add_count(sheet *sheet, const char *name, size_t count)
{
    if (count > 0)
        sheet_add_figure(sheet, name, units_format_count(count));
}
