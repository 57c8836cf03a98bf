// Colours the model by its signed distance from --compare's surface. It has no key.
#include "os/memory.h"
#include "viewer/tools/tool.h"
#include "viewer/units.h"

#include <tumble/inspect.h>

typedef struct comparison {
    tumble_model *painted;
    uint64_t revision; // The stage had this when the copy was painted.
    tumble_deviation deviation;
    bool is_on_show;
} comparison;

static bool paint(const stage *stage, void *state, drawn_model *drawn, tumble_error *error)
{
    comparison *comparison = state;
    // Painted defects come first, since they can be turned off.
    comparison->is_on_show = stage->settings.reference && drawn->model == stage->model;
    if (!comparison->is_on_show)
        return true;
    if (!comparison->painted || comparison->revision != stage->revision) {
        tumble_model_destroy(comparison->painted);
        comparison->revision = stage->revision;
        comparison->painted = tumble_model_paint_deviation(
            stage->model, stage->settings.reference,
            &(tumble_compare_options){.threads = stage->threads}, &comparison->deviation, error);
    }
    drawn->model = comparison->painted;
    return drawn->model != NULL;
}

static void draw_legend(const stage *stage, void *state, overlay *overlay)
{
    static const double fractions[] = {1, 0.5, 0, -0.5, -1};
    static const char *const names[] = {"outside", "", "on it", "", "inside"};
    const comparison *comparison = state;
    if (!comparison->is_on_show || overlay_is_narrower(overlay, 200))
        return;
    const tumble_deviation *deviation = &comparison->deviation;
    const quantity max = units_format(stage->model, overlay, LENGTH, "%.3g", deviation->max);
    const quantity mean = units_format(stage->model, overlay, LENGTH, "%.3g", deviation->mean);
    panel_row rows[2 + COUNT_OF(fractions)] = {
        {"Deviation", max.text, .color = OVERLAY_ACCENT_COLOR},
        {"mean", mean.text, .color = OVERLAY_DIM_COLOR},
    };
    quantity marks[COUNT_OF(fractions)];
    for (size_t i = 0; i < COUNT_OF(fractions); i++) {
        const double distance = fractions[i] * deviation->max;
        marks[i] = units_format(stage->model, overlay, LENGTH, "%s%.3g", distance > 0 ? "+" : "",
                                distance);
        rows[2 + i] = (panel_row){names[i], marks[i].text, OVERLAY_DIM_COLOR,
                                  .swatch = 0xff000000 | tumble_deviation_color(fractions[i])};
    }
    // Where nothing deviates there is no scale.
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, rows, deviation->max > 0 ? COUNT_OF(rows) : 1);
}

static void release(void *state)
{
    tumble_model_destroy(((comparison *)state)->painted);
}

const tool compare_tool = {
    .state_size = sizeof(comparison),
    .release = release,
    .paint = paint,
    .draw_legend = draw_legend,
};
