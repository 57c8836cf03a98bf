// Turns and slides the section's plane. All its state is the look's A, B, C and D.
#include "math/bounds.h"
#include "stage/units.h"
#include "viewer/tools/tools.h"
#include "write/decimal.h"

#include <string.h>

enum { VIEW_DIRECTION = 3, STEPS_ACROSS = 50 };

static double *plane_of(workspace *workspace)
{
    return workspace->stage.settings.look.section;
}

static bool is_open(const workspace *workspace)
{
    const double *plane = workspace->stage.settings.look.section;
    return plane[0] != 0 || plane[1] != 0 || plane[2] != 0;
}

// Gives 0, 1 or 2 for a plane across that axis, and otherwise VIEW_DIRECTION.
static int direction_of(const double plane[4])
{
    for (int axis = 0; axis < 3; axis++)
        if (plane[(axis + 1) % 3] == 0 && plane[(axis + 2) % 3] == 0)
            return axis;
    return VIEW_DIRECTION;
}

static vector toward_eye(workspace *workspace)
{
    return camera_back(&motion_active_pane(&workspace->motion)->camera);
}

// Puts the plane through the centre, removing the half that is nearer the eye.
static void aim(workspace *workspace, int direction)
{
    double *plane = plane_of(workspace);
    vector_store(plane, toward_eye(workspace));
    for (int axis = 0; axis < 3 && direction != VIEW_DIRECTION; axis++)
        plane[axis] = axis != direction ? 0 : plane[axis] < -1e-9 ? -1 : 1;
    plane[3] = vector_dot(vector_from(plane), bounds_center(workspace->stage.subject));
}

static void toggle(workspace *workspace)
{
    if (is_open(workspace))
        memset(plane_of(workspace), 0, sizeof(double[4]));
    else
        aim(workspace, nearest_axis(toward_eye(workspace))); // That axis shows its cut best.
}

static void aim_next(workspace *workspace)
{
    // Looking along an axis, the view's direction is nothing new, and would end the round there.
    const vector back = vector_absolute(toward_eye(workspace));
    const bool is_along_axis = fmax(back.x, fmax(back.y, back.z)) > 1 - 1e-12;
    const int next = direction_of(plane_of(workspace)) + 1;
    aim(workspace, next < VIEW_DIRECTION || (next == VIEW_DIRECTION && !is_along_axis) ? next : 0);
}

static void turn_over(double plane[4])
{
    for (int i = 0; i < 4; i++)
        plane[i] = 0 - plane[i]; // Unlike negation, it leaves no -0 for `C` to print.
}

// Gives the least and the greatest D at which the plane meets the model.
static void find_range(workspace *workspace, double range[2])
{
    const vector normal = vector_from(plane_of(workspace));
    const tumble_bounds bounds = tumble_model_bounds(workspace->stage.model);
    range[0] = vector_dot(normal, bounds_center(bounds)) - bounds_reach(bounds, normal);
    range[1] = range[0] + 2 * bounds_reach(bounds, normal);
}

// Moves the plane by a distance toward the removed side, and no farther than the model reaches.
static void slide(workspace *workspace, double distance)
{
    double *plane = plane_of(workspace), range[2];
    find_range(workspace, range);
    plane[3] += distance * vector_length(vector_from(plane));
    plane[3] = fmin(fmax(plane[3], range[0]), range[1]);
}

// Steps get finer as the view closes in.
static void step(workspace *workspace, double steps)
{
    const tumble_camera *camera = &motion_active_pane(&workspace->motion)->camera;
    const double thickness = 2 * bounds_reach(workspace->stage.subject,
                                              vector_normalize(vector_from(plane_of(workspace))));
    const double span = fmin(thickness, camera_view_height(camera, camera->distance));
    slide(workspace, steps * span / STEPS_ACROSS);
}

// The plane follows the pointer. Seen face on it cannot, and dragging up pushes it away.
static void drag(workspace *workspace, double dx, double dy)
{
    const pane *pane = motion_active_pane(&workspace->motion);
    const vector normal = vector_normalize(vector_from(plane_of(workspace)));
    vector right, up, back;
    camera_axes(&pane->camera, &right, &up, &back);
    const double x = vector_dot(normal, right), y = -vector_dot(normal, up);
    const double pixels = x * x + y * y > 0.1 ? (dx * x + dy * y) / (x * x + y * y)
                                              : dy * copysign(1, vector_dot(normal, back));
    slide(workspace, pixels * pane_pixel_size(pane, pane->camera.distance));
}

static bool handle(workspace *workspace, const input_event *event)
{
    if (event->kind == INPUT_DRAG && event->button == INPUT_RIGHT_BUTTON)
        drag(workspace, event->dx, event->dy);
    else if (event->kind == INPUT_WHEEL && event->control)
        step(workspace, -event->notches);
    else if (is_key_press(event, '[') || is_key_press(event, ','))
        step(workspace, -1);
    else if (is_key_press(event, ']') || is_key_press(event, '.'))
        step(workspace, 1);
    else if (is_key_press(event, 'n'))
        aim_next(workspace);
    else if (is_key_press(event, 'o'))
        turn_over(plane_of(workspace));
    else if (is_key_press(event, INPUT_ESCAPE))
        toggle(workspace);
    else
        return false;
    return true;
}

static quantity describe_place(const stage *stage, const overlay *overlay)
{
    const double *plane = stage->settings.look.section;
    const int axis = direction_of(plane);
    if (axis == VIEW_DIRECTION)
        return (quantity){"slanted"};
    const double thickness = stage->subject.max[axis] - stage->subject.min[axis];
    return units_format(stage->model, overlay, LENGTH, "%c = %.*f", "xyz"[axis],
                        decimal_places_for(thickness), plane[3] / plane[axis] + 0.0);
}

// The knob goes right as the plane's coordinate rises, whichever half is kept.
static void run_slider(workspace *workspace, ui *ui, rectangle area)
{
    double *plane = plane_of(workspace), range[2];
    find_range(workspace, range);
    const double sign = plane[0] + plane[1] + plane[2] < 0 ? -1 : 1;
    double place = sign * plane[3];
    if (ui_slider(ui, area, &place, sign * range[sign < 0], sign * range[sign > 0]))
        plane[3] = sign * place + 0.0;
}

static void run_strip(workspace *workspace, ui *ui)
{
    static const ui_face directions[] = {
        {.label = "X"},
        {.label = "Y"},
        {.label = "Z"},
        {.label = "View", .tooltip = "Across the line of sight", .key = "N"}};
    const ui_face flip = {.label = "Flip", .tooltip = "Keep the other half", .key = "O"};
    rectangle row;
    const bool closes = ui_strip(ui, &row, ui_size(ui, 520), "Section",
                                 "[ ] or right drag slides   N next direction   O other half");
    ui_label(ui, ui_cut_left(&row, fmin(ui_size(ui, 128), row.width / 3)), 0, OVERLAY_TEXT_COLOR,
             describe_place(&workspace->stage, ui->overlay).text);
    if (ui_button(ui, ui_cut_right(&row, ui_button_width(ui, flip)), flip))
        turn_over(plane_of(workspace));
    for (int direction = VIEW_DIRECTION; direction >= 0; direction--) {
        ui_face face = directions[direction];
        face.is_on = direction == direction_of(plane_of(workspace));
        if (ui_button(ui, ui_cut_right(&row, ui_button_width(ui, face)), face))
            aim(workspace, direction);
    }
    ui_cut_right(&row, ui_size(ui, 8));
    ui_tooltip(ui, row, "Slide the plane", "[ ] or right drag");
    run_slider(workspace, ui, row);
    if (closes)
        toggle(workspace);
}

const tool section_tool = {is_open, toggle, run_strip, handle};
