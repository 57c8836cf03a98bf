#include "viewer/state.h"

#include "base/error.h"
#include "viewer/actions.h"

#include <stdlib.h>

viewer *viewer_create(const settings *settings, const tumble_memory_file *sample,
                      size_t sample_count, const front_end *front_end, tumble_error *error)
{
    viewer *viewer = calloc(1, sizeof *viewer);
    if (!viewer) {
        error_out_of_memory(error);
        return NULL;
    }
    viewer->front_end = *front_end;
    viewer->settings = *settings;
    viewer->stage.settings = &viewer->settings;
    viewer->renderer = tumble_renderer_create(&settings->renderer, error);
    if (viewer->renderer && files_start(viewer, sample, sample_count, error))
        return viewer;
    viewer_destroy(viewer);
    return NULL;
}

void viewer_destroy(viewer *viewer)
{
    if (!viewer)
        return;
    files_free(&viewer->files);
    frames_free(&viewer->frames);
    stage_close(&viewer->stage);
    tumble_model_destroy(viewer->model);
    tumble_renderer_destroy(viewer->renderer);
    free(viewer);
}

void viewer_resize(viewer *viewer, uint32_t width, uint32_t height, const text_metric *metric)
{
    viewer->frames.width = width;
    viewer->frames.height = height;
    viewer->frames.metric = *metric;
    motion_arrange(viewer, false);
    viewer_request_frame(viewer);
}

bool viewer_offer_to_tools(viewer *viewer, const input_event *event)
{
    for (size_t i = 0; viewer->model && tools[i]; i++) {
        if (tools[i]->handle && tools[i]->handle(viewer, viewer->stage.tool_states[i], event)) {
            viewer_request_frame(viewer);
            return true;
        }
    }
    return false;
}

static void press_key(viewer *viewer, const input_event *event)
{
    // One long press of Esc must not leave a tool and then quit.
    if ((event->key == INPUT_ESCAPE && event->is_repeat) || panels_handle(viewer, event) ||
        viewer_offer_to_tools(viewer, event))
        return;
    const action *action = action_find(event, viewer->front_end.is_terminal);
    if (!action || (!viewer->model && !action->needs_no_model) ||
        (event->is_repeat && action->kind == ACTION_ONCE))
        return;
    if (action->kind == ACTION_FLIES && !viewer->front_end.is_terminal)
        motion_hold(viewer, (size_t)(action - actions), true);
    else
        action->run(viewer, action->argument);
    viewer_request_frame(viewer);
}

static void release_key(viewer *viewer, const input_event *event)
{
    const action *action = action_find(event, viewer->front_end.is_terminal);
    if (action && action->kind == ACTION_FLIES)
        motion_hold(viewer, (size_t)(action - actions), false);
}

static void move_clock(viewer *viewer, double now)
{
    if (!viewer->has_clock) {
        viewer->has_clock = true;
        viewer->now = viewer->files.load_start = now;
    }
    if (now > viewer->now) {
        if (viewer->model)
            motion_advance(viewer, now);
        viewer->now = now;
    }
}

void viewer_handle(viewer *viewer, const input_event *event)
{
    // Up to the event, so that a key flies for as long as it was held, however slow the frames.
    move_clock(viewer, event->time);
    viewer->motion.is_shift_held = event->shift;
    switch (event->kind) {
    case INPUT_KEY_DOWN:
        press_key(viewer, event);
        break;
    case INPUT_KEY_UP:
        release_key(viewer, event);
        break;
    case INPUT_FOCUS_LOST:
        viewer->motion.held_actions = 0;
        viewer->pointer.button = INPUT_NO_BUTTON;
        viewer->pointer.is_dragging = false;
        break;
    default:
        if (!panels_handle(viewer, event))
            pointer_handle(viewer, event);
    }
    motion_keep_clear(viewer);
}

void viewer_advance(viewer *viewer, double now)
{
    move_clock(viewer, now);
    files_advance(viewer);
    motion_keep_clear(viewer);
    panels_advance(viewer);
}

bool viewer_needs_frame(const viewer *viewer)
{
    return viewer->frames.is_wanted || frames_next_time(viewer) <= viewer->now;
}

double viewer_idle_time(const viewer *viewer)
{
    if (viewer->frames.is_wanted || viewer->has_ended || motion_is_under_way(viewer))
        return 0;
    const double next =
        fmin(frames_next_time(viewer), fmin(files_next_time(viewer), panels_next_time(viewer)));
    return fmax(0, next - viewer->now);
}

void viewer_request_frame(viewer *viewer)
{
    viewer->frames.is_wanted = true;
}

void viewer_fail(viewer *viewer, const tumble_error *error)
{
    viewer->failure = *error;
    viewer->has_ended = true;
}

bool viewer_has_ended(const viewer *viewer)
{
    return viewer->has_ended;
}

const tumble_error *viewer_failure(const viewer *viewer)
{
    return viewer->failure.status == TUMBLE_OK ? NULL : &viewer->failure;
}

stage *viewer_stage(viewer *viewer)
{
    return &viewer->stage;
}

int viewer_active_pane(const viewer *viewer)
{
    const pointer *pointer = &viewer->pointer;
    const double x = pointer->button ? pointer->press.x : pointer->x;
    const double y = pointer->button ? pointer->press.y : pointer->y;
    for (int i = panes_first(viewer->settings.view.is_quad); i < PANE_MAIN; i++)
        if (pointer->has_appeared && rectangle_contains(viewer->panes[i].area, x, y))
            return i;
    return PANE_MAIN;
}

const pane *viewer_pane(const viewer *viewer)
{
    return &viewer->panes[viewer_active_pane(viewer)];
}
