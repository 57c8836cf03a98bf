// Turns the check on and off, and sets its limits for overhangs and thin walls.
#include "math/bounds.h"
#include "overlay/guides.h"
#include "stage/units.h"
#include "viewer/tools/tools.h"

static bool is_open(const workspace *workspace)
{
    return workspace->stage.settings.shows_defects;
}

static void toggle(workspace *workspace)
{
    workspace->stage.settings.shows_defects ^= true;
}

enum { VALUE_COUNT = 3 };

// A limit of the check, and the values that are offered for it.
typedef struct limit {
    optional_number *setting;
    double values[VALUE_COUNT];
    const char *title, *key;
    bool is_angle;
    quantity names[1 + VALUE_COUNT]; // For its menu, which starts with "Off".
} limit;

static limit overhang_limit(stage *stage)
{
    return (limit){
        &stage->settings.check.max_overhang, {45, 60, 75}, "Overhangs", "2", .is_angle = true};
}

// The limits are 0.5, 1 and 2 for a print of about 100 across, in whatever unit it has.
static limit wall_limit(stage *stage)
{
    const double size = fmax(vector_length(bounds_size(stage->subject)), 1e-30);
    limit limit = {
        &stage->settings.check.min_wall, {round_length(size / 300)}, "Thin walls", .key = "4"};
    for (int i = 1; i < VALUE_COUNT; i++)
        limit.values[i] = round_length(1.5 * limit.values[i - 1]);
    return limit;
}

// Moves a limit on to the value after its own, and after the last turns it off.
static void step_limit(limit limit)
{
    int next = 0;
    while (limit.setting->is_set && next < VALUE_COUNT &&
           limit.values[next] <= limit.setting->value)
        next++;
    *limit.setting =
        next < VALUE_COUNT ? (optional_number){true, limit.values[next]} : (optional_number){0};
}

static bool handle(workspace *workspace, const input_event *event)
{
    stage *stage = &workspace->stage;
    if (event->kind != INPUT_KEY_DOWN)
        return false;
    // Some keyboards have their digits only with Shift.
    if (event->key == '2' || event->place == '2')
        step_limit(overhang_limit(stage));
    else if (event->key == '4' || event->place == '4')
        step_limit(wall_limit(stage));
    else if (event->key == INPUT_ESCAPE)
        toggle(workspace);
    else
        return false;
    return true;
}

static ui_item limit_item(void *context, size_t index)
{
    const limit *limit = context;
    const optional_number *setting = limit->setting;
    return (ui_item){limit->names[index].text,
                     .is_on = index ? setting->is_set && setting->value == limit->values[index - 1]
                                    : !setting->is_set};
}

static void run_limit(ui *ui, rectangle area, const stage *stage, limit limit)
{
    const char *degrees = ui->overlay->metric.is_ascii ? " deg" : "°";
    limit.names[0] = (quantity){"Off"};
    for (int i = 0; i < VALUE_COUNT; i++)
        limit.names[1 + i] = limit.is_angle ? quantity_format("Past %g%s", limit.values[i], degrees)
                                            : units_format(stage->model, ui->overlay, LENGTH,
                                                           "Under %g", limit.values[i]);
    const ui_face face = {.label = limit.title,
                          .tooltip = "Paint these too",
                          .key = limit.key,
                          .is_on = limit.setting->is_set};
    const size_t choice = ui_menu(ui, area, face, (ui_items){1 + VALUE_COUNT, limit_item, &limit});
    if (choice != UI_NO_CHOICE)
        *limit.setting =
            choice ? (optional_number){true, limit.values[choice - 1]} : (optional_number){0};
}

static void run_strip(workspace *workspace, ui *ui)
{
    stage *stage = &workspace->stage;
    rectangle row;
    const bool closes = ui_strip(ui, &row, ui_size(ui, 220), "Defects",
                                 "2 overhangs   4 thin walls   (again: the next limit)");
    const double width = fmin(floor(row.width / 2), ui_size(ui, 110));
    run_limit(ui, ui_cut_left(&row, width), stage, overhang_limit(stage));
    run_limit(ui, ui_cut_left(&row, width), stage, wall_limit(stage));
    if (closes)
        toggle(workspace);
}

const tool defects_tool = {is_open, toggle, run_strip, handle};
