#include "viewer/pointer.h"

#include "overlay/guides.h"
#include "viewer/tools/tools.h"

// The turn and the zoom of a drag that is as long as the pane is high.
static const double ORBIT_DEGREES = 200, DRAG_ZOOM = 12;
static const double NOTCH_ZOOM = 1.2;
static const double NOTCH_PAN = 0.06;                // In heights of the pane.
static const double NOTCH_WALK = 0.5, DRAG_WALK = 6; // In heights of the eye.
static const double DOUBLE_CLICK_SECONDS = 0.4;
// A click may miss a line or a point by this many of an ordinary display's pixels.
static const double PICK_RADIUS = 4;

// A drag acts in the pane where it began.
static void follow_with_focus(pointer *pointer)
{
    motion *motion = &pointer->workspace->motion;
    motion->has_focus = true;
    motion->focus_x = pointer->button ? pointer->press.x : pointer->x;
    motion->focus_y = pointer->button ? pointer->press.y : pointer->y;
}

void pointer_let_go(pointer *pointer)
{
    motion *motion = &pointer->workspace->motion;
    pointer->button = INPUT_NO_BUTTON;
    motion->is_dragging = false;
    motion->focus_x = pointer->x;
    motion->focus_y = pointer->y;
}

static bool is_same_place(const pointer *pointer, const input_event *a, const input_event *b)
{
    return hypot(a->x - b->x, a->y - b->y) <= metric_click_slip(&pointer->workspace->metric);
}

// A line or a point may be missed by `radius` pixels.
static bool pick_near_pointer(const pointer *pointer, double radius, pick_hit *hit)
{
    const workspace *workspace = pointer->workspace;
    const stage shown = stage_in_pane(&workspace->stage, motion_active_index(&workspace->motion));
    const tumble_look look = stage_look(&shown);
    const tumble_ray ray =
        pane_pick_ray(motion_active_pane(&workspace->motion), pointer->x, pointer->y, radius);
    return pick(shown.model, &look, &ray, hit);
}

static bool pick_under_pointer(const pointer *pointer, pick_hit *hit)
{
    return pick_near_pointer(pointer, PICK_RADIUS * pointer->workspace->metric.scale, hit);
}

static void zoom_toward_pointer(pointer *pointer, double notches)
{
    motion *motion = &pointer->workspace->motion;
    tumble_camera *camera = motion_take_camera(motion);
    const screen_point beside_target = {pointer->x, pointer->y, camera->distance};
    pick_hit hit;
    if (!pick_under_pointer(pointer, &hit))
        hit.point = pane_unproject(motion_active_pane(motion), beside_target);
    camera_zoom_toward(camera, pow(NOTCH_ZOOM, notches), hit.point);
}

// With Shift, or sideways, the wheel scrolls the picture as it would a page.
static void turn_wheel(pointer *pointer, const input_event *event)
{
    motion *motion = &pointer->workspace->motion;
    const double right = event->sideways_notches, up = event->notches;
    if (motion_is_walking(motion))
        motion_walk(motion, NOTCH_WALK * right, NOTCH_WALK * up);
    else if (event->shift || fabs(right) > fabs(up))
        tumble_camera_pan(motion_take_camera(motion), NOTCH_PAN * right, NOTCH_PAN * up);
    else
        zoom_toward_pointer(pointer, up);
}

static void stand_under_pointer(pointer *pointer)
{
    workspace *workspace = pointer->workspace;
    motion *motion = &workspace->motion;
    tumble_camera camera = *motion_take_camera(motion);
    pick_hit hit;
    if (pick_under_pointer(pointer, &hit) &&
        walker_stand_on(&motion->walker, &workspace->stage, &camera, &hit)) {
        *motion_start_glide(motion, PANE_MAIN) = camera;
        if (pointer->awaits_floor)
            notices_announce(&workspace->notices, WALKING_HINT);
        workspace->stage.settings.is_walking = true;
        workspace->stage.settings.is_spinning = pointer->awaits_floor = false;
    } else if (pointer->awaits_floor) {
        notices_announce(&workspace->notices, "That is not a floor");
    }
}

// The point slides to the middle of the pane, and keeps its size.
static void set_pivot(pointer *pointer)
{
    motion *motion = &pointer->workspace->motion;
    motion_take_camera(motion);
    pick_hit hit;
    if (!pick_under_pointer(pointer, &hit))
        return;
    const vector point = hit.point;
    const double depth = camera_view_point(&motion_active_pane(motion)->camera, point).z;
    tumble_camera *camera = motion_start_glide(motion, motion_active_index(motion));
    vector_store(camera->target, point);
    if (!camera_is_orthographic(camera) && depth > 0)
        camera->distance = depth;
}

static void drag_camera(pointer *pointer, const input_event *drag)
{
    motion *motion = &pointer->workspace->motion;
    const input_event *press = &pointer->press;
    const double height = motion_active_pane(motion)->area.height;
    const double right = drag->dx / height, up = -drag->dy / height;
    tumble_camera *camera = motion_take_camera(motion);
    if (motion_is_walking(motion) && (drag->button != INPUT_LEFT_BUTTON || press->shift))
        walker_move(&motion->walker, motion->stage, camera, DRAG_WALK * right, DRAG_WALK * up, 0);
    else if (drag->button == INPUT_RIGHT_BUTTON)
        tumble_camera_zoom(camera, pow(DRAG_ZOOM, up));
    else if (drag->button == INPUT_MIDDLE_BUTTON || press->shift)
        tumble_camera_pan(camera, -right, -up);
    else if (press->control || motion_is_walking(motion))
        camera_look_around(camera, 2 * right * camera->field_of_view,
                           2 * up * camera->field_of_view);
    else
        motion_orbit(motion, camera, -right * ORBIT_DEGREES, -up * ORBIT_DEGREES);
}

// The light follows the pointer across the front of the model, by whole degrees.
static void drag_light(pointer *pointer, const input_event *drag)
{
    workspace *workspace = pointer->workspace;
    const double per_pixel = ORBIT_DEGREES / motion_active_pane(&workspace->motion)->area.height;
    const double degrees = round(drag->x * per_pixel) - round((drag->x - drag->dx) * per_pixel);
    float *angle = &workspace->stage.settings.look.light_angle;
    *angle = (float)remainder(*angle + degrees, 360);
    notices_announce(&workspace->notices, "Light angle: %g", *angle);
    workspace->wants_frame = true;
}

static void move(pointer *pointer, const input_event *event, double last_x, double last_y)
{
    motion *motion = &pointer->workspace->motion;
    if (!pointer->button) {
        tools_handle(pointer->workspace, event);
        return;
    }
    if (!motion->is_dragging && is_same_place(pointer, event, &pointer->press))
        return;
    input_event drag = *event;
    drag.kind = INPUT_DRAG;
    drag.button = pointer->button;
    drag.dx = event->x - (motion->is_dragging ? last_x : pointer->press.x);
    drag.dy = event->y - (motion->is_dragging ? last_y : pointer->press.y);
    motion->is_dragging = true;
    if (tools_handle(pointer->workspace, &drag))
        return;
    if (drag.button == INPUT_RIGHT_BUTTON && pointer->press.shift)
        drag_light(pointer, &drag);
    else
        drag_camera(pointer, &drag);
}

static bool click_gizmo(pointer *pointer)
{
    workspace *workspace = pointer->workspace;
    const int axis = axes_find(motion_active_pane(&workspace->motion), &workspace->metric,
                               pointer->x, pointer->y);
    if (axis < 0 || !workspace->stage.settings.shows_axes)
        return false;
    motion_look_along(&workspace->motion, axis_direction(axis));
    return true;
}

static void click(pointer *pointer, input_event event)
{
    if (click_gizmo(pointer))
        return;
    input_event *last = &pointer->last_click;
    event.kind = INPUT_CLICK;
    const bool is_double = last->kind == INPUT_CLICK && is_same_place(pointer, &event, last) &&
                           event.time - last->time <= DOUBLE_CLICK_SECONDS;
    *last = is_double ? (input_event){0} : event;
    workspace *workspace = pointer->workspace;
    pick_hit hit;
    if (!pointer->awaits_floor && workspace->dock == DOCK_PARTS &&
        pick_near_pointer(pointer, metric_pointer_reach(&workspace->metric) / 2, &hit))
        parts_select(pointer->parts, workspace, &hit);
    if (!pointer->awaits_floor && tools_handle(workspace, &event))
        return;
    const bool chooses_floor = pointer->awaits_floor || motion_is_walking(&workspace->motion);
    if (chooses_floor && !is_double)
        stand_under_pointer(pointer);
    else if (!chooses_floor && is_double)
        set_pivot(pointer);
}

static void release(pointer *pointer, const input_event *event)
{
    motion *motion = &pointer->workspace->motion;
    tools_handle(pointer->workspace, event);
    // Some terminals do not say which button went up.
    if (event->button != pointer->button && event->button != INPUT_NO_BUTTON)
        return;
    if (pointer->button == INPUT_LEFT_BUTTON && !motion->is_dragging)
        click(pointer, *event);
    pointer_let_go(pointer);
}

void pointer_handle(pointer *pointer, const input_event *event)
{
    motion *motion = &pointer->workspace->motion;
    const double last_x = pointer->x, last_y = pointer->y;
    pointer->x = event->x;
    pointer->y = event->y;
    follow_with_focus(pointer);
    if (!pointer->workspace->stage.model)
        return;

    if (event->kind == INPUT_MOTION) {
        move(pointer, event, last_x, last_y);
    } else if (event->kind == INPUT_BUTTON_UP) {
        release(pointer, event);
    } else if (event->kind == INPUT_WHEEL) {
        if (!tools_handle(pointer->workspace, event))
            turn_wheel(pointer, event);
    } else if (!pointer->button || pointer->button == event->button) {
        pointer->button = event->button;
        pointer->press = *event;
        follow_with_focus(pointer);
        motion->is_dragging = false;
        tools_handle(pointer->workspace, event);
    }
}
