#include "viewer/frames.h"

#include "os/clock.h"
#include "os/memory.h"
#include "os/thread.h"

#include <assert.h>
#include <string.h>

// The rest is longer than the gaps between a moving mouse's events, so that a drag does not
// flicker.
static const double REST_SECONDS = 0.08;

// A shorter step is let finish, or a pointer that only hovers would hold up refinement.
static const double PATIENCE_SECONDS = 0.02;

// Small textures are awaited before a model's first frame, which would flicker without them.
static const double TEXTURE_WAIT_SECONDS = 0.02, TEXTURE_POLL_SECONDS = 0.03;

static bool is_input_kept_waiting(void *context)
{
    const frames *frames = context;
    return clock_seconds() - frames->step_start >= frames->patience &&
           frames->front_end->has_input(frames->front_end->context);
}

void frames_start(frames *frames, tumble_renderer *renderer, const front_end *front_end)
{
    frames->renderer = renderer;
    frames->front_end = front_end;
    frames->patience = PATIENCE_SECONDS;
    tumble_renderer_stream_textures(renderer, true);
    tumble_renderer_interrupt_steps(renderer, front_end->has_input ? is_input_kept_waiting : NULL,
                                    frames);
}

void frames_free(frames *frames)
{
    free(frames->still.pixels);
    free(frames->still.depth);
    frames->still = (tumble_image){0};
}

static bool is_unfinished(const pane_progress *progress)
{
    return progress->is_on_show && progress->wants_refinement && progress->holds != HOLDS_FINISHED;
}

bool frames_poll_textures(frames *frames, double now)
{
    if (now < frames_next_poll(frames))
        return false;
    frames->texture_poll = now + TEXTURE_POLL_SECONDS;
    if (tumble_renderer_texture_state(frames->renderer) == TUMBLE_TEXTURES_PENDING)
        return false;
    frames->awaits_textures = false;
    memset(frames->panes, 0, sizeof frames->panes);
    return true;
}

double frames_next_poll(const frames *frames)
{
    return frames->awaits_textures ? frames->texture_poll : INFINITY;
}

double frames_next_time(const frames *frames)
{
    for (int i = 0; i < PANE_COUNT && !frames->awaits_textures; i++)
        if (is_unfinished(&frames->panes[i]))
            return frames->last_change + REST_SECONDS;
    return INFINITY;
}

// The still has the front end's stride, because one stride serves an image's pixels and its depth.
static bool fit_still(frames *frames, const tumble_image *target)
{
    tumble_image *still = &frames->still;
    if (still->pixels && still->depth && still->stride == target->stride &&
        still->width == target->width && still->height == target->height)
        return true;
    frames_free(frames);
    memset(frames->panes, 0, sizeof frames->panes);
    *still = *target;
    still->pixels = memory_allocate(target->stride * target->height, sizeof *still->pixels);
    still->depth = memory_allocate(target->stride * target->height, sizeof *still->depth);
    return still->pixels && still->depth;
}

bool frames_begin(frames *frames, tumble_image *frame, bool needs_depth, double now, bool is_moving)
{
    if (!fit_still(frames, frame))
        return false;
    frame->depth = needs_depth ? frames->still.depth : NULL;
    frames->now = now;
    frames->may_refine = !is_moving && frames_next_time(frames) <= now;
    frames->has_just_refined = false;
    for (pane_progress *pane = frames->panes; pane < frames->panes + PANE_COUNT; pane++) {
        // Other panes may have covered the pixels of one that the last frame left out.
        if (!pane->is_on_show)
            *pane = (pane_progress){0};
        pane->is_on_show = false;
    }
    return true;
}

static tumble_status draw_draft(frames *frames, const render_request *request,
                                const tumble_image *frame)
{
    const tumble_image image = pane_image(&request->pane, frame);
    tumble_look look = request->look;
    look.draft = true;
    look.detail = frames->detail;
    for (int i = 0; i < PANE_COUNT; i++) // The renderer forgets a still that it had begun.
        frames->panes[i].step = 0;
    const double start = clock_seconds();
    const tumble_status status =
        tumble_render(frames->renderer, request->model, &request->pane.camera, &look, &image);
    frames->draft_count++;
    frames->draft_seconds = clock_seconds() - start;
    return status;
}

static tumble_status draw_first_draft(frames *frames, const render_request *request,
                                      const tumble_image *frame)
{
    const double deadline = clock_seconds() + TEXTURE_WAIT_SECONDS;
    tumble_status status = draw_draft(frames, request, frame);
    while (status == TUMBLE_OK && clock_seconds() < deadline) {
        const tumble_texture_state state = tumble_renderer_texture_state(frames->renderer);
        if (state == TUMBLE_TEXTURES_COMPLETE)
            break;
        if (state == TUMBLE_TEXTURES_ARRIVED)
            status = draw_draft(frames, request, frame);
        thread_yield();
    }
    return status;
}

// Takes one step of refinement if that is due, or else drafts a pane that has nothing to show.
static tumble_status update_still(frames *frames, pane_progress *progress,
                                  const render_request *request, bool needs_depth)
{
    tumble_image still = frames->still;
    if (frames->may_refine && is_unfinished(progress)) {
        const tumble_image image = pane_image(&request->pane, &still);
        frames->step_start = clock_seconds();
        const tumble_status status =
            tumble_render_step(frames->renderer, request->model, &request->pane.camera,
                               &request->look, &image, &progress->step);
        frames->may_refine = false;
        frames->has_just_refined = true;
        if (status != TUMBLE_ERROR_CANCELLED) {
            progress->holds = progress->step == 0 ? HOLDS_FINISHED : HOLDS_DRAFT;
            progress->has_depth = true;
            return status;
        }
    }
    if (progress->holds != HOLDS_NOTHING && (progress->has_depth || !needs_depth))
        return TUMBLE_OK;
    progress->holds = HOLDS_DRAFT;
    progress->has_depth = needs_depth;
    still.depth = needs_depth ? still.depth : NULL;
    return draw_draft(frames, request, &still);
}

static void copy_pane(const pane *pane, const tumble_image *still, const tumble_image *frame)
{
    const tumble_image from = pane_image(pane, still), to = pane_image(pane, frame);
    for (size_t row = 0; row < to.height; row++)
        memcpy(to.pixels + row * to.stride, from.pixels + row * from.stride,
               to.width * sizeof *to.pixels);
}

bool frames_render_pane(void *context, int pane, const render_request *request,
                        const tumble_image *frame, tumble_error *error)
{
    frames *frames = context;
    assert(frames->still.pixels && frame->stride == frames->still.stride);
    pane_progress *progress = &frames->panes[pane];
    const uint64_t hash = render_request_hash(request);
    tumble_status status;
    progress->is_on_show = true;
    if (hash != progress->request_hash) {
        // Even without antialiasing, a still has every triangle.
        const bool is_draft_enough =
            request->look.draft && !tumble_detail_has_levels(frames->detail);
        *progress = (pane_progress){hash, .wants_refinement = !is_draft_enough, .is_on_show = true};
        frames->last_change = frames->now;
        frames->may_refine = frames->has_just_refined = false;
        status = (request->model == frames->model ? draw_draft : draw_first_draft)(frames, request,
                                                                                   frame);
        frames->model = request->model;
    } else {
        // The first draft's time is mostly that of touching new memory, so it gets a second.
        if (frames->is_timed && frames->draft_count == 1)
            draw_draft(frames, request, frame);
        status = update_still(frames, progress, request, frame->depth != NULL);
        copy_pane(&request->pane, &frames->still, frame);
    }
    frames->awaits_textures |=
        tumble_renderer_texture_state(frames->renderer) != TUMBLE_TEXTURES_COMPLETE;
    return compose_check_render(frames->renderer, status, error);
}
