// While the scene changes, drafts go straight into the front end's pixels. Once it rests it is
// refined in a buffer of our own, so that overlays can change without its being drawn again.
#include "viewer/state.h"

#include "os/clock.h"
#include "os/memory.h"

#include <SDL.h>
#include <string.h>

// Longer than the gaps between a moving mouse's events, so that a drag does not flicker.
static const double REST_SECONDS = 0.08;

void frames_free(frames *frames)
{
    free(frames->still.pixels);
    free(frames->still.depth);
    frames->still = (tumble_image){0};
    overlay_free(&frames->overlay);
}

void frames_restart_refinement(frames *frames)
{
    for (int i = 0; i < PANE_COUNT; i++)
        frames->panes[i].step = 0;
}

// PANE_COUNT when there is none.
static int first_unrefined_pane(const viewer *viewer)
{
    if (!viewer->model || viewer->settings.look.draft)
        return PANE_COUNT;
    int pane = panes_first(viewer->settings.view.is_quad);
    while (pane < PANE_COUNT && viewer->frames.panes[pane].holds == HOLDS_FINISHED)
        pane++;
    return pane;
}

double frames_next_time(const viewer *viewer)
{
    if (first_unrefined_pane(viewer) == PANE_COUNT || motion_is_under_way(viewer))
        return INFINITY;
    return viewer->frames.last_change + REST_SECONDS;
}

bool viewer_is_refining(const viewer *viewer)
{
    return viewer->frames.has_just_refined && first_unrefined_pane(viewer) < PANE_COUNT;
}

static tumble_look look_of(const viewer *viewer, int pane)
{
    const uint32_t height = (uint32_t)viewer->panes[pane].area.height;
    tumble_look look = stage_look_for(&viewer->stage, height, &viewer->frames.metric);
    if (!viewer->front_end.is_terminal)
        look.background |= 0xff000000; // Nothing shows through a window.
    return look;
}

static uint64_t hash_scene(const viewer *viewer, int pane)
{
    const tumble_look look = look_of(viewer, pane);
    const double facts[] = {
        look.shading,    look.style,           look.background,
        look.line_width, look.cull_back_faces, (double)viewer->models_loaded,
    };
    uint64_t hash = hash_bytes(HASH_START, facts, sizeof facts);
    hash = hash_bytes(hash, look.section, sizeof look.section);
    hash = hash_bytes(hash, &viewer->panes[pane], sizeof viewer->panes[pane]);
    return hash_bytes(hash, viewer->stage.hidden_parts, tumble_model_part_count(viewer->model));
}

// True when any pane's scene is not the last frame's.
static bool notice_changes(viewer *viewer)
{
    frames *frames = &viewer->frames;
    bool has_changed = false;
    for (int i = panes_first(viewer->settings.view.is_quad); i < PANE_COUNT; i++) {
        const uint64_t scene = hash_scene(viewer, i);
        if (scene != frames->panes[i].scene) {
            frames->panes[i] = (pane_progress){.scene = scene};
            frames->last_change = viewer->now;
            has_changed = true;
        }
    }
    // The single view covers the other panes' pixels.
    if (!viewer->settings.view.is_quad)
        memset(frames->panes, 0, PANE_MAIN * sizeof *frames->panes);
    return has_changed;
}

// It has the front end's stride, because one stride serves an image's pixels and its depth.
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

static tumble_status draw_draft(viewer *viewer, int pane, const tumble_image *frame)
{
    const tumble_image image = pane_image(&viewer->panes[pane], frame);
    tumble_look look = look_of(viewer, pane);
    look.draft = true;
    frames_restart_refinement(&viewer->frames);
    const double start = clock_seconds();
    const tumble_status status =
        tumble_render(viewer->renderer, viewer->model, &viewer->panes[pane].camera, &look, &image);
    viewer->frames.draft_count++;
    viewer->frames.draft_seconds = clock_seconds() - start;
    return status;
}

static tumble_status refine(viewer *viewer, int pane)
{
    pane_progress *progress = &viewer->frames.panes[pane];
    const tumble_image image = pane_image(&viewer->panes[pane], &viewer->frames.still);
    const tumble_look look = look_of(viewer, pane);
    const tumble_status status =
        tumble_render_step(viewer->renderer, viewer->model, &viewer->panes[pane].camera, &look,
                           &image, &progress->step);
    progress->holds = progress->step == 0 ? HOLDS_FINISHED : HOLDS_DRAFT;
    progress->has_depth = true;
    viewer->frames.has_just_refined = true;
    return status;
}

// Takes one step of refinement if that is due, and drafts the panes that have nothing to show.
static tumble_status update_still(viewer *viewer, bool needs_depth)
{
    frames *frames = &viewer->frames;
    tumble_status status = TUMBLE_OK;
    if (frames_next_time(viewer) <= viewer->now)
        status = refine(viewer, first_unrefined_pane(viewer));

    tumble_image still = frames->still;
    still.depth = needs_depth ? still.depth : NULL;
    for (int i = panes_first(viewer->settings.view.is_quad); i < PANE_COUNT; i++) {
        pane_progress *progress = &frames->panes[i];
        if (status != TUMBLE_OK ||
            (progress->holds != HOLDS_NOTHING && (progress->has_depth || !needs_depth)))
            continue;
        status = draw_draft(viewer, i, &still);
        progress->holds = HOLDS_DRAFT;
        progress->has_depth = needs_depth;
    }
    return status;
}

// Gives `frame` the depth too, if its overlays need that.
static tumble_status draw_scene(viewer *viewer, tumble_image *frame)
{
    frames *frames = &viewer->frames;
    if (!fit_still(frames, frame))
        return TUMBLE_ERROR_MEMORY;
    const bool needs_depth = stage_needs_depth(&viewer->stage);
    frame->depth = needs_depth ? frames->still.depth : NULL;
    if (notice_changes(viewer) && !viewer->settings.view.is_quad)
        return draw_draft(viewer, PANE_MAIN, frame);

    // The first frame's time is mostly that of touching new memory, so statistics get a second.
    if (viewer->panels.shows_statistics && frames->draft_count == 1)
        draw_draft(viewer, PANE_MAIN, frame);
    const tumble_status status = update_still(viewer, needs_depth);
    for (size_t start = 0; start < frame->height * frame->stride; start += frame->stride)
        memcpy(frame->pixels + start, frames->still.pixels + start,
               frame->width * sizeof *frame->pixels);
    return status;
}

static void draw_background(const viewer *viewer, const tumble_image *frame)
{
    const bool is_clear =
        metric_has_cells(&viewer->frames.metric) && !viewer->settings.has_background;
    const uint32_t color = is_clear ? 0 : viewer->settings.look.background;
    for (size_t row = 0; row < frame->height; row++)
        SDL_memset4(frame->pixels + row * frame->stride, color, frame->width);
}

const overlay *viewer_draw(viewer *viewer, uint32_t *pixels, size_t stride)
{
    frames *frames = &viewer->frames;
    frames->is_wanted = frames->has_just_refined = false;
    tumble_image frame = {.width = frames->width, .height = frames->height};
    frame.pixels = pixels;
    frame.stride = stride ? stride : frame.width;

    tumble_status status = TUMBLE_OK;
    if (viewer->model)
        status = draw_scene(viewer, &frame);
    if (!viewer->model || status != TUMBLE_OK)
        draw_background(viewer, &frame);

    overlay *overlay = &frames->overlay;
    overlay_begin(overlay, &frame, &frames->metric);
    if (viewer->model && status == TUMBLE_OK &&
        !stage_draw_overlays(&viewer->stage, viewer->panes, viewer->settings.view.is_quad, overlay))
        status = TUMBLE_ERROR_MEMORY;
    if (status == TUMBLE_OK) {
        panels_draw(viewer, overlay);
    } else {
        tumble_error error;
        stage_render_failed(status, &error);
        viewer_fail(viewer, &error);
    }
    return overlay;
}
