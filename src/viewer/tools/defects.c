// The keys that turn the check on and off, and step through its limits.
#include "math/bounds.h"
#include "overlay/guides.h"
#include "viewer/tools/toolbox.h"

static bool is_on(const workspace *workspace, const void *state)
{
    (void)state;
    return workspace->stage.settings.shows_defects;
}

static void toggle(workspace *workspace, void *state)
{
    (void)state;
    workspace->stage.settings.shows_defects ^= true;
}

// Moves a limit on to the value after its own, and after the last turns it off.
static void step_limit(optional_number *limit, const double values[3])
{
    int next = 0;
    while (limit->is_set && next < 3 && values[next] <= limit->value)
        next++;
    *limit = next < 3 ? (optional_number){true, values[next]} : (optional_number){0};
}

static void step_min_wall(stage *stage)
{
    // The limits are 0.5, 1 and 2 for a print of about 100 across, in whatever unit it has.
    const double size = fmax(vector_length(bounds_size(stage->subject)), 1e-30);
    double walls[3] = {round_length(size / 300)};
    for (int i = 1; i < 3; i++)
        walls[i] = round_length(1.5 * walls[i - 1]);
    step_limit(&stage->settings.check.min_wall, walls);
}

static bool handle(workspace *workspace, void *state, const input_event *event)
{
    stage *stage = &workspace->stage;
    if (!stage->settings.shows_defects || event->kind != INPUT_KEY_DOWN)
        return false;
    // Some keyboards have their digits only with Shift.
    if (event->key == '2' || event->place == '2')
        step_limit(&stage->settings.check.max_overhang, (const double[]){45, 60, 75});
    else if (event->key == '4' || event->place == '4')
        step_min_wall(stage);
    else if (event->key == INPUT_ESCAPE)
        toggle(workspace, state);
    else
        return false;
    return true;
}

static void draw_panels(workspace *workspace, void *state, overlay *overlay)
{
    (void)state;
    if (workspace->stage.settings.shows_defects)
        overlay_hint(overlay, "Defects: 2 overhangs   4 thin walls   (again: the next limit)");
}

const tool defects_tool = {
    .toggle = toggle, .is_on = is_on, .draw_panels = draw_panels, .handle = handle};
