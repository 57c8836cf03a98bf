#include "stage/legend.h"

#include "math/bounds.h"
#include "model/info.h"
#include "options/options.h"
#include "os/memory.h"
#include "stage/units.h"

#include <stdio.h>

enum { MAX_ROWS = 16, MARKS = 5 };

typedef struct legend {
    tumble_channel channel;
    panel_row rows[MAX_ROWS];
    quantity values[MAX_ROWS];
    size_t count;
} legend;

void legend_height_range(const stage *stage, double range[2])
{
    const vector up = vector_from(stage->settings.view.up);
    const double middle = vector_dot(up, bounds_center(stage->subject));
    range[0] = middle - bounds_reach(stage->subject, up);
    range[1] = middle + bounds_reach(stage->subject, up);
}

// Gives the row's text, to be filled in.
static quantity *add_row(legend *legend, double value)
{
    quantity *text = &legend->values[legend->count];
    legend->rows[legend->count++] = (panel_row){
        text->text, .swatch = 0xff000000 | tumble_channel_color(legend->channel, value)};
    return text;
}

static void add_name(legend *legend, double value, const char *name)
{
    snprintf(add_row(legend, value)->text, sizeof(quantity), "%s", name);
}

// The digits are enough to tell the marks apart.
static void add_scale(legend *legend, const stage *stage, const overlay *overlay,
                      const double range[2])
{
    const double span = range[1] - range[0];
    const int decimals = span > 0 ? (int)fmin(fmax(2 - floor(log10(span)), 0), 12) : 2;
    for (int mark = MARKS - 1; mark >= 0; mark--) {
        const double fraction = mark / (MARKS - 1.0), exact = range[0] + fraction * span;
        const double value = fabs(exact) < 0.5 * pow(10, -decimals) ? 0 : exact;
        quantity *text = add_row(legend, fraction);
        if (legend->channel == TUMBLE_CHANNEL_HEIGHT)
            *text = units_format(stage->model, overlay, LENGTH, "%.*f", decimals, value);
        else
            snprintf(text->text, sizeof text->text, "%.*f", decimals, value);
    }
}

static void add_classes(legend *legend, const point_scalars *scalars)
{
    static const char *const names[] = {
        "Never classified",  "Unassigned",      "Ground",    "Low vegetation",
        "Medium vegetation", "High vegetation", "Building",  "Low noise",
        "Key point",         "Water",           "Rail",      "Road",
        "Overlap",           "Guard wire",      "Conductor", "Tower",
        "Insulator",         "Bridge deck",     "High noise"};
    for (uint32_t i = 0; i < 256 && legend->count < MAX_ROWS; i++)
        if (scalars->classes[i / 64] >> i % 64 & 1)
            snprintf(add_row(legend, i)->text, sizeof(quantity), "%u %s", i,
                     scalars->has_survey_classes && i < COUNT_OF(names) ? names[i] : "");
}

static void fill(legend *legend, const stage *stage, const overlay *overlay)
{
    const point_scalars *scalars = model_point_scalars(stage->model);
    double range[2] = {0, 1};
    switch (legend->channel) {
    case TUMBLE_CHANNEL_FACING:
        add_name(legend, 0, "front");
        add_name(legend, 1, "back");
        break;
    case TUMBLE_CHANNEL_CLASS:
        add_classes(legend, scalars);
        break;
    case TUMBLE_CHANNEL_INTENSITY:
        if (scalars->has_intensities)
            add_scale(legend, stage, overlay, scalars->intensity_range);
        break;
    case TUMBLE_CHANNEL_HEIGHT:
        legend_height_range(stage, range);
        add_scale(legend, stage, overlay, range);
        break;
    default:
        add_scale(legend, stage, overlay, range);
    }
}

void legend_draw(const stage *stage, overlay *overlay)
{
    const tumble_channel channel = stage->settings.look.channel;
    if (channel == TUMBLE_CHANNEL_NONE || channel == TUMBLE_CHANNEL_EMISSION ||
        channel == TUMBLE_CHANNEL_UV || channel == TUMBLE_CHANNEL_PARTS ||
        overlay_is_narrower(overlay, 300))
        return;
    legend legend = {channel, .count = 1};
    legend.rows[0] = (panel_row){CHANNEL_NAMES[channel], .color = OVERLAY_ACCENT_COLOR};
    fill(&legend, stage, overlay);
    if (legend.count == 1)
        legend.rows[0].value = "none in this model";
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, legend.rows, legend.count);
}
