#include "viewer/state.h"

// For a drag as long as the pane is high.
static const double ORBIT_DEGREES = 200, DRAG_ZOOM = 12;
static const double NOTCH_ZOOM = 1.2;
static const double DOUBLE_CLICK_SECONDS = 0.4;
// In an ordinary display's pixels: how far a click may slip, and miss a line or a point by.
static const double CLICK_SLIP = 3, PICK_RADIUS = 4;

static bool is_same_place(const viewer *viewer, const input_event *a, const input_event *b)
{
    const text_metric *metric = &viewer->frames.metric;
    const double slip = viewer->front_end.is_terminal ? 0 : CLICK_SLIP * metric->scale;
    return hypot(a->x - b->x, a->y - b->y) <= slip;
}

static bool pick_under_pointer(const viewer *viewer, vector *point)
{
    const pane *pane = viewer_pane(viewer);
    const tumble_look look = stage_look(&viewer->stage, (uint32_t)pane->area.height);
    const pick_ray ray = pane_pick_ray(pane, viewer->pointer.x, viewer->pointer.y,
                                       PICK_RADIUS * viewer->frames.metric.scale);
    pick_hit hit;
    if (!pick(viewer->model, &look, &ray, &hit))
        return false;
    *point = hit.point;
    return true;
}

static void zoom_toward_pointer(viewer *viewer, double notches)
{
    tumble_camera *camera = motion_take_camera(viewer);
    const screen_point beside_target = {viewer->pointer.x, viewer->pointer.y, camera->distance};
    vector point;
    if (!pick_under_pointer(viewer, &point))
        point = pane_unproject(viewer_pane(viewer), beside_target);
    camera_zoom_toward(camera, pow(NOTCH_ZOOM, notches), point);
}

// The point slides to the middle of the pane, and keeps its size.
static void set_pivot(viewer *viewer)
{
    motion_take_camera(viewer);
    vector point;
    if (!pick_under_pointer(viewer, &point))
        return;
    const double depth = camera_view_point(&viewer_pane(viewer)->camera, point).z;
    tumble_camera *camera = motion_start_glide(viewer, viewer_active_pane(viewer));
    vector_store(camera->target, point);
    if (!camera_is_orthographic(camera) && depth > 0)
        camera->distance = depth;
}

static void drag_camera(viewer *viewer, const input_event *drag)
{
    const input_event *press = &viewer->pointer.press;
    const double height = viewer_pane(viewer)->area.height;
    const double right = drag->dx / height, up = -drag->dy / height;
    tumble_camera *camera = motion_take_camera(viewer);
    if (drag->button == INPUT_RIGHT_BUTTON)
        tumble_camera_zoom(camera, pow(DRAG_ZOOM, up));
    else if (drag->button == INPUT_MIDDLE_BUTTON || press->shift)
        tumble_camera_pan(camera, -right, -up);
    else if (press->control)
        camera_look_around(camera, 2 * right * camera->field_of_view,
                           2 * up * camera->field_of_view);
    else
        motion_orbit(viewer, camera, -right * ORBIT_DEGREES, -up * ORBIT_DEGREES);
}

static void move(viewer *viewer, const input_event *event, double last_x, double last_y)
{
    pointer *pointer = &viewer->pointer;
    if (!pointer->button) {
        viewer_offer_to_tools(viewer, event);
        return;
    }
    if (!pointer->is_dragging && is_same_place(viewer, event, &pointer->press))
        return;
    input_event drag = *event;
    drag.kind = INPUT_DRAG;
    drag.button = pointer->button;
    drag.dx = event->x - (pointer->is_dragging ? last_x : pointer->press.x);
    drag.dy = event->y - (pointer->is_dragging ? last_y : pointer->press.y);
    pointer->is_dragging = true;
    if (!viewer_offer_to_tools(viewer, &drag))
        drag_camera(viewer, &drag);
}

static void click(viewer *viewer, input_event event)
{
    input_event *last = &viewer->pointer.last_click;
    event.kind = INPUT_CLICK;
    const bool is_double = last->kind == INPUT_CLICK && is_same_place(viewer, &event, last) &&
                           event.time - last->time <= DOUBLE_CLICK_SECONDS;
    *last = is_double ? (input_event){0} : event;
    if (!viewer_offer_to_tools(viewer, &event) && is_double)
        set_pivot(viewer);
}

static void release(viewer *viewer, const input_event *event)
{
    pointer *pointer = &viewer->pointer;
    viewer_offer_to_tools(viewer, event);
    // Some terminals do not say which button went up.
    if (event->button != pointer->button && event->button != INPUT_NO_BUTTON)
        return;
    if (pointer->button == INPUT_LEFT_BUTTON && !pointer->is_dragging)
        click(viewer, *event);
    pointer->button = INPUT_NO_BUTTON;
    pointer->is_dragging = false;
}

void pointer_handle(viewer *viewer, const input_event *event)
{
    pointer *pointer = &viewer->pointer;
    const double last_x = pointer->x, last_y = pointer->y;
    pointer->x = event->x;
    pointer->y = event->y;
    pointer->has_appeared = true;
    if (!viewer->model)
        return;

    if (event->kind == INPUT_MOTION) {
        move(viewer, event, last_x, last_y);
    } else if (event->kind == INPUT_BUTTON_UP) {
        release(viewer, event);
    } else if (event->kind == INPUT_WHEEL) {
        if (!viewer_offer_to_tools(viewer, event))
            zoom_toward_pointer(viewer, event->notches);
    } else if (!pointer->button || pointer->button == event->button) {
        pointer->button = event->button;
        pointer->press = *event;
        pointer->is_dragging = false;
        viewer_offer_to_tools(viewer, event);
    }
}
