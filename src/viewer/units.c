#include "viewer/units.h"

#include "math/bounds.h"

#include <tumble/inspect.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

quantity units_format_size(const tumble_model *model, const overlay *overlay)
{
    const vector size = bounds_size(tumble_model_bounds(model));
    const char *times = overlay->metric.is_ascii ? "x" : "×";
    return units_format(model, overlay, LENGTH, "%.5g %s %.5g %s %.5g", size.x, times, size.y,
                        times, size.z);
}
