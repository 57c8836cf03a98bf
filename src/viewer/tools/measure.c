// The ruler: the distance between two clicks on the model, or the diameter of the circle through
// three.
#include "overlay/pane.h"
#include "viewer/tools/tools.h"

// The point of the model that a click means.

enum { RING_COUNT = 3, RAYS_PER_RING = 12 };

typedef struct snap {
    const picker *picker;
    const pane *pane;
    double x, y;
    double gap; // In pixels, to `vertex` if there is one, and at first the reach.
    vector vertex;
    bool has_vertex;
} snap;

// Only corners of what the ray hits are candidates, which leaves out those of the far side.
static bool probe(snap *snap, double dx, double dy, pick_hit *hit)
{
    const tumble_ray ray = pane_pick_ray(snap->pane, snap->x + dx, snap->y + dy, snap->gap / 2);
    if (!picker_cast(snap->picker, &ray, hit))
        return false;
    for (uint32_t i = 0; i < hit->corner_count; i++) {
        screen_point corner;
        if (!pane_project(snap->pane, hit->corners[i], &corner))
            continue;
        const double gap = hypot(corner.x - snap->x, corner.y - snap->y);
        if (gap <= snap->gap) {
            snap->gap = gap;
            snap->vertex = hit->corners[i];
            snap->has_vertex = true;
        }
    }
    return true;
}

// Finds a vertex within `reach` pixels of x, y, exactly as the file has it; or else the surface
// there. Returns false when there is neither, and then `point` is as it was.
static bool snap_to_model(const tumble_model *model, const tumble_look *look, const pane *pane,
                          double x, double y, double reach, vector *point)
{
    picker picker;
    const bool has_memory = picker_open(&picker, model, look);
    snap snap = {&picker, pane, x, y, .gap = reach};
    pick_hit center, around;
    const bool is_on_model = has_memory && probe(&snap, 0, 0, &center);
    // A click on a corner of the outline lands beside the model more often than on it.
    for (int ring = 1; has_memory && ring <= RING_COUNT && !snap.has_vertex; ring++)
        for (int i = 0; i < RAYS_PER_RING; i++) {
            const double angle = 2 * M_PI * (i + (double)ring / RING_COUNT) / RAYS_PER_RING;
            const double radius = reach * ring / RING_COUNT;
            probe(&snap, radius * cos(angle), radius * sin(angle), &around);
        }
    picker_close(&picker);
    if (snap.has_vertex)
        *point = snap.vertex;
    else if (is_on_model)
        *point = center.point;
    return snap.has_vertex || is_on_model;
}

// The tool.

static bool is_open(const workspace *workspace)
{
    return workspace->measuring.is_open || workspace->stage.settings.ruler.point_count > 0;
}

static bool wants_circle(const workspace *workspace)
{
    return workspace->measuring.wants_circle || workspace->stage.settings.ruler.point_count == 3;
}

// Drops the ruler, and leaves the tool open or closed.
static void restart(workspace *workspace, bool opens, bool is_circle)
{
    workspace->measuring = (measuring){opens, .wants_circle = opens && is_circle};
    workspace->stage.settings.ruler.point_count = 0;
}

// Shift asks for a diameter. The key for the other kind of ruler changes over, and does not close.
static void toggle(workspace *workspace)
{
    const bool is_circle = workspace->motion.is_shift_held;
    restart(workspace, !is_open(workspace) || wants_circle(workspace) != is_circle, is_circle);
}

static bool find_aim(workspace *workspace)
{
    measuring *measuring = &workspace->measuring;
    const stage shown = stage_in_pane(&workspace->stage, measuring->pane_index);
    const tumble_look look = stage_look(&shown);
    measuring->has_moved = false;
    return snap_to_model(shown.model, &look, &measuring->pane, measuring->x, measuring->y,
                         metric_pointer_reach(&workspace->metric), &measuring->aim);
}

static bool ruler_has_point(const ruler *ruler, vector point)
{
    for (size_t i = 0; i < ruler->point_count; i++)
        if (vector_equal(point, vector_from(ruler->points[i])))
            return true;
    return false;
}

static void place_point(workspace *workspace, measuring *measuring)
{
    ruler *next = &measuring->next;
    measuring->is_open = true;
    measuring->wants_circle = wants_circle(workspace);
    // The second click of a double click takes the first back.
    if (ruler_has_point(next, measuring->aim)) {
        next->point_count--;
        return;
    }
    vector_store(next->points[next->point_count++], measuring->aim);
    if (next->point_count < (measuring->wants_circle ? 3 : 2))
        return;
    if (measuring->wants_circle && !ruler_circle(next, &(circle){0})) {
        notices_announce(&workspace->notices, "Those points are in line, and make no circle");
        next->point_count--;
        return;
    }
    workspace->stage.settings.ruler = *next;
    next->point_count = 0;
}

// Clicks are passed on, so that a double click still sets the pivot.
static bool handle(workspace *workspace, const input_event *event)
{
    measuring *measuring = &workspace->measuring;
    if (is_key_press(event, INPUT_ESCAPE)) {
        restart(workspace, false, false);
        return true;
    }
    const bool is_aiming = event->kind == INPUT_MOTION && measuring->next.point_count > 0;
    if (event->kind != INPUT_CLICK && !is_aiming)
        return false;
    measuring->pane = *motion_active_pane(&workspace->motion);
    measuring->pane_index = motion_active_index(&workspace->motion);
    measuring->x = event->x;
    measuring->y = event->y;
    measuring->has_moved = true;
    if (event->kind == INPUT_CLICK && find_aim(workspace))
        place_point(workspace, measuring);
    workspace->wants_frame = true;
    return false;
}

// A ruler that is being placed ends at the pointer, and hides the finished one.
void measure_prepare(workspace *workspace, composition *composition)
{
    const measuring *measuring = &workspace->measuring;
    if (measuring->has_moved)
        find_aim(workspace);
    composition->needs_depth |= measuring->is_open;
    if (measuring->next.point_count > 0) {
        ruler *ruler = &composition->ruler;
        *ruler = measuring->next;
        vector_store(ruler->points[ruler->point_count++], measuring->aim);
    }
}

static void run_strip(workspace *workspace, ui *ui)
{
    // The hint depends on the kind of ruler, and on how many points it has so far.
    static const char *const hints[2][3] = {
        {"Click two points on the model", "Click the second point"},
        {"Click three points on a rim", "Click the second point", "Click the third point"},
    };
    const bool is_circle = wants_circle(workspace);
    rectangle row;
    const bool closes =
        ui_strip(ui, &row, ui_size(ui, 400), "Measure", "M length   Shift+M diameter");
    const size_t kind = ui_choices(ui, ui_cut_left(&row, ui_size(ui, 160)),
                                   (const char *[]){"Length", "Diameter"}, 2, is_circle);
    ui_label(ui, row, 0.5, OVERLAY_DIM_COLOR,
             hints[is_circle][workspace->measuring.next.point_count]);
    if (closes || kind != is_circle)
        restart(workspace, !closes, kind);
}

const tool measure_tool = {is_open, toggle, run_strip, handle};
