#include "viewer/viewer.h"

#include "base/arena.h"
#include "base/error.h"
#include "viewer/actions.h"
#include "viewer/workspace.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static const double EXPORT_POLL_SECONDS = 0.05;
enum { TOOLTIP_ROOM = 30 }; // In an ordinary display's pixels.

static bool browse(viewer *viewer, const char *path)
{
    viewer->panels.shows_help = false;
    viewer->workspace.notices.message_until = 0;
    viewer->ui.wants_text = viewer->workspace.wants_frame = true;
    motion_release_keys(&viewer->workspace.motion);
    return gallery_open(&viewer->gallery, viewer->arguments, path);
}

void viewer_browse(viewer *viewer)
{
    const files *files = &viewer->files;
    const bool has_browsed = viewer->gallery.thumbnails;
    const char *path = files->shown.count > 0 ? files_first_path(files) : NULL;
    if (!path && !has_browsed && viewer->arguments->files.count > 0)
        path = viewer->arguments->files.items[0];
    if (!browse(viewer, path))
        viewer_announce(viewer, "Out of memory");
}

viewer *viewer_create(const arguments *arguments, const assets *assets, const front_end *front_end,
                      tumble_error *error)
{
    viewer *viewer = calloc(1, sizeof *viewer);
    if (!viewer) {
        error_out_of_memory(error);
        return NULL;
    }
    viewer->front_end = *front_end;
    viewer->arguments = arguments;
    workspace *workspace = &viewer->workspace;
    workspace->stage.settings = arguments_settings(arguments, assets);
    workspace->stage.settings.is_spinning |= arguments->files.count == 0;
    workspace->motion.stage = &workspace->stage;
    workspace->notices.front_end = &viewer->front_end;
    viewer->pointer = (pointer){.workspace = workspace, .parts = &viewer->parts};
    frames_start(&viewer->frames, tumble_renderer_create(&arguments->renderer, error),
                 &viewer->front_end);
    if (viewer->frames.renderer && files_start(&viewer->files, arguments, assets, error) &&
        (files_is_loading(&viewer->files) || browse(viewer, arguments->files.items[0]) ||
         error_out_of_memory(error)))
        return viewer;
    viewer_destroy(viewer);
    return NULL;
}

void viewer_destroy(viewer *viewer)
{
    if (!viewer)
        return;
    exporter_free(&viewer->exporter);
    overlay_free(&viewer->overlay);
    ui_free(&viewer->ui);
    gallery_free(&viewer->gallery);
    frames_free(&viewer->frames);
    tumble_renderer_destroy(viewer->frames.renderer);
    parts_free(&viewer->parts);
    background_retire(&viewer->background, &viewer->workspace.stage, viewer->files.model);
    background_close(&viewer->background);
    files_free(&viewer->files);
    free(viewer);
}

// With --size the window shows just the picture that --output would give, until the user goes for
// the bar.
static bool allows_bar(const viewer *viewer)
{
    return viewer->front_end.follows_pointer &&
           (!viewer->arguments->has_size || viewer->has_called_bar);
}

static uint32_t width_of_dock(const workspace *workspace)
{
    enum { PIXELS = 300, CELLS = 38 };
    const text_metric *metric = &workspace->metric;
    const double width = workspace->motion.width;
    const rectangle dock = {
        .x = fmax(width - metric_across(metric, PIXELS, CELLS), ceil(width / 2))};
    return workspace->dock ? (uint32_t)(width - fmax(metric_snap(metric, dock).x, 1)) : 0;
}

// The room that is left for the bar is left at the top too, and is enough there for one strip.
static void make_room(viewer *viewer)
{
    workspace *workspace = &viewer->workspace;
    workspace->metric.foot = allows_bar(viewer) ? bar_height(workspace) : 0;
    const double strips =
        allows_bar(viewer) ? tools_count_open(workspace) * ui_strip_pitch(&workspace->metric) : 0;
    motion_make_room(&workspace->motion, width_of_dock(workspace),
                     fmax(workspace->metric.foot, strips));
}

void viewer_resize(viewer *viewer, uint32_t width, uint32_t height, const text_metric *metric)
{
    workspace *workspace = &viewer->workspace;
    assert(width > 0 && height > 0);
    workspace->motion.width = width;
    workspace->motion.height = height;
    workspace->metric = *metric;
    make_room(viewer);
    motion_arrange(&workspace->motion, false);
    viewer_request_frame(viewer);
}

static void move_clock(viewer *viewer, double now)
{
    if (!viewer->has_clock)
        viewer->now = viewer->workspace.motion.now = viewer->files.load_start = now;
    viewer->has_clock = true;
    playback_advance(&viewer->workspace, fmax(now - viewer->now, 0));
    viewer->gallery.now = viewer->now = fmax(viewer->now, now);
    motion_advance(&viewer->workspace.motion, viewer->now);
    notices_advance(&viewer->workspace.notices, viewer->now);
}

static bool has_bar(const viewer *viewer)
{
    return allows_bar(viewer) && viewer->workspace.stage.model && !viewer->panels.shows_help &&
           !viewer->gallery.is_open;
}

// The dock reaches the foot of the frame, and its widgets end above the bar.
static void run_dock(viewer *viewer, rectangle area)
{
    static const char *const titles[] = {[DOCK_PARTS] = "Parts",
                                         [DOCK_STATISTICS] = "Statistics",
                                         [DOCK_CONTROLS] = "Controls",
                                         [DOCK_EXPORT] = "Export"};
    workspace *workspace = &viewer->workspace;
    ui *ui = &viewer->ui;
    const double overhang = metric_down(&workspace->metric, 8); // Hides the rounded corners.
    rectangle room = ui_panel(
        ui, (rectangle){area.x, -overhang, area.width + overhang, area.height + 2 * overhang});
    room.width -= overhang;
    ui_cut_top(&room, overhang);
    ui_cut_bottom(&room, overhang + workspace->metric.foot);
    const bool closes = ui_heading(ui, ui_form_row(ui, &room, NULL), titles[workspace->dock]);
    if (workspace->dock == DOCK_STATISTICS)
        panels_run_statistics(&viewer->panels, ui, room, workspace->stage.model, &viewer->files,
                              viewer->frames.draft_seconds);
    else if (workspace->dock == DOCK_CONTROLS)
        panels_run_controls(&viewer->panels, ui, workspace, room);
    else if (workspace->dock == DOCK_EXPORT)
        exporter_run_panel(&viewer->exporter, ui, workspace, &viewer->files, room);
    else
        parts_run_panel(&viewer->parts, ui, workspace, room);
    if (closes)
        workspace->dock = DOCK_NONE;
}

static void cancel_load(viewer *viewer)
{
    files_cancel(&viewer->files);
    if (viewer->files.model)
        viewer_announce(viewer, "Cancelled; kept the model on show");
    else
        viewer_browse(viewer);
}

static void run_gallery(viewer *viewer)
{
    gallery_choice choice = gallery_run(&viewer->gallery, &viewer->ui, &viewer->workspace);
    if (choice.paths.count > 0)
        viewer->workspace.stage.settings.is_side_by_side = choice.is_side_by_side;
    viewer_open(viewer, (const char *const *)choice.paths.items, choice.paths.count);
    if (choice.paths.count > 1)
        viewer->files.spreading = choice.is_side_by_side ? SPREAD_NEVER : SPREAD_IF_NEEDED;
    string_list_free(&choice.paths);
}

// Everything that is made of widgets runs here, for each event and for each frame.
static void run_widgets(viewer *viewer)
{
    if (viewer->gallery.is_open) {
        run_gallery(viewer);
        return;
    }
    workspace *workspace = &viewer->workspace;
    ui *ui = &viewer->ui;
    if (viewer->panels.shows_help)
        return;
    const rectangle dock = ui_cut_right(&ui->view, workspace->motion.covered_width);
    if (ui->overlay->frame.pixels)
        panels_draw_notices(ui, &workspace->notices, &viewer->files);
    ui->stacks_strips = tools_count_open(workspace) > 1;
    if (files_shows_progress(&viewer->files) && panels_run_progress(ui, &viewer->files))
        cancel_load(viewer);
    if (workspace->stage.model) {
        panels_run_legend(ui, viewer->overlay.legend, &workspace->stage);
        for (int i = 0; i < TOOL_COUNT; i++)
            if (TOOLS[i]->is_open(workspace))
                TOOLS[i]->run_strip(workspace, ui);
    }
    const bool invites =
        viewer->front_end.follows_pointer && workspace->stage.model && viewer->files.is_sample;
    if (viewer->failure.status != TUMBLE_OK ? panels_run_failure(ui, viewer->failure.message)
                                            : invites && panels_run_invitation(ui))
        viewer_browse(viewer);
    if (workspace->dock)
        run_dock(viewer, dock);
    if (has_bar(viewer))
        bar_run(viewer);
}

static bool offer_to_widgets(viewer *viewer, const input_event *event)
{
    workspace *workspace = &viewer->workspace;
    ui *ui = &viewer->ui;
    if (event->kind == INPUT_KEY_UP || viewer->pointer.button)
        return false;
    if (event->kind != INPUT_KEY_DOWN)
        bar_wake(viewer);
    viewer->has_called_bar |= event->kind == INPUT_MOTION && !viewer->gallery.is_open &&
                              event->y > workspace->motion.height - bar_height(workspace);
    const bool was_over_panel = ui->is_over_panel;
    const tumble_image size = {.width = workspace->motion.width,
                               .height = workspace->motion.height};
    overlay unseen = {0};
    overlay_begin(&unseen, &size, &workspace->metric);
    ui_begin(ui, &unseen, event);
    run_widgets(viewer);
    const bool is_taken = ui_end(ui);
    overlay_free(&unseen);
    workspace->wants_frame |= was_over_panel || ui->is_over_panel || ui->had_menu;
    return is_taken;
}

bool viewer_is_browsing(const viewer *viewer)
{
    return viewer->gallery.is_open;
}

bool viewer_wants_text(const viewer *viewer)
{
    return viewer->ui.wants_text;
}

void viewer_handle(viewer *viewer, const input_event *event)
{
    // Time runs up to the event, so that a key flies for as long as it was held.
    move_clock(viewer, event->time);
    // One long press of Esc must not leave a tool and then quit.
    if (is_key_press(event, INPUT_ESCAPE) && event->is_repeat)
        return;
    workspace *workspace = &viewer->workspace;
    workspace->motion.is_shift_held = event->shift;
    const dock dock = workspace->dock;
    if (panels_handle(&viewer->panels, event) || offer_to_widgets(viewer, event)) {
        viewer_request_frame(viewer);
    } else if (event->kind == INPUT_KEY_DOWN) {
        if (event->control || !tools_handle(workspace, event))
            actions_press(viewer, event);
    } else if (event->kind == INPUT_KEY_UP) {
        actions_release(viewer, event);
    } else if (event->kind == INPUT_FOCUS_LOST) {
        motion_release_keys(&workspace->motion);
        pointer_let_go(&viewer->pointer);
    } else if (event->kind != INPUT_POINTER_LEFT) {
        pointer_handle(&viewer->pointer, event);
    }
    if (workspace->stage.model)
        stage_refresh(&workspace->stage);
    if (workspace->dock != dock) {
        viewer->ui.wants_text = workspace->dock == DOCK_PARTS;
        viewer->parts.has_lent_keyboard = false;
    }
    make_room(viewer);
    motion_keep_clear(&workspace->motion);
}

static bool open_models(viewer *viewer, const string_list *paths)
{
    viewer->gallery.is_open = false;
    viewer->failure = (tumble_error){0};
    return paths->count == 1 && listing_can_enter(paths->items[0])
               ? browse(viewer, paths->items[0])
               : files_ask_for(&viewer->files, (const char *const *)paths->items, paths->count);
}

void viewer_open(viewer *viewer, const char *const *paths, size_t path_count)
{
    SCOPED(string_list_free) string_list models = {0};
    bool has_memory = true;
    for (size_t i = 0; i < path_count && has_memory; i++)
        has_memory = files_is_environment(paths[i])
                         ? files_ask_for_environment(&viewer->files, paths[i])
                         : string_list_add(&models, paths[i], strlen(paths[i]));
    if (!has_memory || (models.count > 0 && !open_models(viewer, &models)))
        viewer_announce(viewer, "Out of memory");
}

static void fail(viewer *viewer, const tumble_error *error)
{
    viewer->failure = *error;
    viewer->has_ended = true;
}

// Places and names mean nothing in another model. The look and the direction of view carry over.
static void forget_model(settings *settings, bool was_sample)
{
    view_settings *view = &settings->view;
    view->eye.is_set = view->target.is_set = view->orthographic_height.is_set = false;
    settings->hide.count = settings->only.count = settings->label_count = 0;
    settings->morphs.count = 0;
    settings->ruler.point_count = 0;
    settings->animation = view->camera = NULL;
    settings->time = (optional_number){0};
    memset(settings->look.section, 0, sizeof settings->look.section);
    settings->is_spinning &= !was_sample;
}

// Says what the picture does not show. The models of a pack share an origin, and hide each other.
static void announce_arrival(viewer *viewer, arrival_kind kind)
{
    const stage *stage = &viewer->workspace.stage;
    notices *notices = &viewer->workspace.notices;
    const size_t file_count = viewer->files.shown.count;
    const size_t clip_count = tumble_model_clip_count(stage->model);
    if (notices->message_until > 0)
        return;
    if (kind == ARRIVAL_OTHER && viewer->files.is_spread)
        notices_announce(notices, "%zu models, moved apart. View > Spread out puts them back",
                         file_count);
    else if (kind == ARRIVAL_OTHER && file_count > 1 && !stage_is_side_by_side(stage))
        notices_announce(
            notices, "%zu models at their own coordinates. If they overlap, try View > Spread out",
            file_count);
    else if (clip_count > 0 && stage->clip == TUMBLE_NO_CLIP)
        notices_announce(notices, "%zu clip%s: Space plays", clip_count, clip_count > 1 ? "s" : "");
}

static bool show_arrival(viewer *viewer, tumble_error *error)
{
    const arrival_kind kind = viewer->files.kind;
    workspace *workspace = &viewer->workspace;
    settings settings = workspace->stage.settings;
    if (kind == ARRIVAL_OTHER)
        forget_model(&settings, viewer->arguments->files.count + viewer->files.shown.count == 0);
    char clip_number[CLIP_NUMBER_SIZE];
    if (kind == ARRIVAL_RELOAD)
        stage_note_clip(&workspace->stage, &settings, clip_number);
    stage stage;
    if (!stage_open(&stage, viewer->files.loader.model, &settings,
                    viewer->arguments->renderer.threads, error)) {
        files_refuse(&viewer->files);
        return false;
    }
    if (!stage_follow_flags(&stage, error))
        notices_warn(&workspace->notices, "%s", error->message);
    stage.settings.animation = NULL;
    if (kind == ARRIVAL_RELOAD) {
        stage_hide_alike(stage.hidden_parts, stage.model, &workspace->stage);
        stage_refresh(&stage);
        stage.camera = MIN(workspace->stage.camera, tumble_model_camera_count(stage.model));
        stage.settings.view = settings.view; // The camera stays, and so must its up axis.
    }
    const bool is_revision =
        viewer->files.shown.count > 0 && stage_resembles(&stage, &workspace->stage);
    // A walk goes on in a revision, but another model may be no place to walk in.
    if (kind == ARRIVAL_OTHER && !is_revision)
        stage.settings.is_walking = viewer->arguments->settings.is_walking;
    stage.revision = workspace->stage.revision + 1;
    parts_free(&viewer->parts);
    background_retire(&viewer->background, &workspace->stage, viewer->files.model);
    workspace->measuring = (measuring){0};
    workspace->stage = stage;
    viewer->frames.model = NULL;
    files_accept(&viewer->files);
    if (settings.detail != DETAIL_FULL)
        background_build_detail(&viewer->background, &workspace->stage);

    playback_start(workspace,
                   kind == ARRIVAL_RELOAD ? workspace->motion.is_playing : !settings.time.is_set);
    notices_show_warnings(&workspace->notices, stage.model);
    if (kind == ARRIVAL_RELOAD) {
        if (workspace->notices.message_until == 0)
            viewer_announce(viewer, "Reloaded");
        return true;
    }
    bar_wake(viewer);
    announce_arrival(viewer, kind);
    motion_keep_cameras(&workspace->motion);
    make_room(viewer);
    if (!is_revision)
        motion_arrange(&workspace->motion, true);
    char advice[STAGE_ADVICE_SIZE];
    if (stage_is_too_small(&stage, advice))
        notices_warn(&workspace->notices, "%s: %s", viewer->files.title, advice);
    return true;
}

static void take_news_of_files(viewer *viewer)
{
    tumble_error error;
    const files_news news = files_advance(&viewer->files, viewer->now, &error);
    if (news != FILES_QUIET)
        viewer_request_frame(viewer);
    const bool has_failed =
        news == FILES_FAILURE || (news == FILES_ARRIVAL && !show_arrival(viewer, &error));
    if (has_failed && viewer->files.model)
        notices_warn(&viewer->workspace.notices, "%s; kept the model on show", error.message);
    else if (has_failed && (viewer->front_end.shows_failure || viewer->gallery.thumbnails))
        viewer->failure = error;
    else if (has_failed)
        fail(viewer, &error);
    else if (news == FILES_ARRIVAL)
        viewer->failure = (tumble_error){0};
}

static void take_news_of_environment(viewer *viewer)
{
    workspace *workspace = &viewer->workspace;
    tumble_error error;
    const files_news news = files_advance_environment(&viewer->files, &error);
    if (news == FILES_FAILURE)
        notices_warn(&workspace->notices, "%s; kept the light as it was", error.message);
    if (news != FILES_ARRIVAL)
        return;
    workspace->stage.settings.look.environment = viewer->files.light;
    workspace->stage.settings.look.shading = TUMBLE_STUDIO;
    workspace->stage.revision++;
    notices_announce(&workspace->notices, "Lit by %s", path_file_name(viewer->files.light_path));
}

void viewer_advance(viewer *viewer, double now)
{
    move_clock(viewer, now);
    exporter_advance(&viewer->exporter, &viewer->workspace);
    if (!exporter_is_busy(&viewer->exporter)) { // An export is drawing the model on show.
        take_news_of_files(viewer);
        take_news_of_environment(viewer);
    }
    viewer->workspace.wants_frame |= frames_poll_textures(&viewer->frames, viewer->now);
    background_advance(&viewer->background, &viewer->workspace, viewer->now);
    motion_keep_clear(&viewer->workspace.motion);
}

static bool has_changed(const workspace *workspace)
{
    return workspace->wants_frame || workspace->motion.has_moved || workspace->notices.have_changed;
}

static double next_time_of_bar(const viewer *viewer)
{
    return has_bar(viewer) ? bar_next_time(viewer) : INFINITY;
}

// Nothing that the gallery hides asks for a frame.
static double next_time_of_gallery(const viewer *viewer)
{
    const workspace *workspace = &viewer->workspace;
    const bool is_due =
        workspace->wants_frame || workspace->notices.have_changed || viewer->has_ended;
    return is_due ? viewer->now : gallery_next_time(&viewer->gallery);
}

bool viewer_needs_frame(const viewer *viewer)
{
    if (viewer->gallery.is_open)
        return next_time_of_gallery(viewer) <= viewer->now;
    return has_changed(&viewer->workspace) || next_time_of_bar(viewer) <= viewer->now ||
           (!motion_is_under_way(&viewer->workspace.motion) &&
            frames_next_time(&viewer->frames) <= viewer->now);
}

double viewer_idle_time(const viewer *viewer)
{
    const workspace *workspace = &viewer->workspace;
    if (viewer->gallery.is_open)
        return fmax(0, fmin(fmin(next_time_of_gallery(viewer), files_next_time(&viewer->files)),
                            notices_next_time(&workspace->notices)) -
                           viewer->now);
    if (has_changed(workspace) || viewer->has_ended || motion_is_under_way(&workspace->motion))
        return 0;
    double next = fmin(fmin(frames_next_time(&viewer->frames), next_time_of_bar(viewer)),
                       exporter_is_busy(&viewer->exporter) ? viewer->now + EXPORT_POLL_SECONDS
                                                           : files_next_time(&viewer->files));
    next = fmin(next, background_next_time(&viewer->background, &workspace->stage, viewer->now));
    next = fmin(next, frames_next_poll(&viewer->frames));
    return fmax(0, fmin(next, notices_next_time(&workspace->notices)) - viewer->now);
}

static bool draw_model(viewer *viewer, tumble_error *error)
{
    workspace *workspace = &viewer->workspace;
    const double seconds = workspace->stage.seconds;
    stage_set_time(&workspace->stage, workspace->clip_seconds);
    // One of the file's cameras follows the clip, until the user moves the view.
    if (workspace->stage.camera && workspace->stage.seconds != seconds)
        motion_arrange(&workspace->motion, false);
    frames *frames = &viewer->frames;
    frames->detail = workspace->stage.detail;
    frames->is_timed = workspace->dock == DOCK_STATISTICS;
    composition composition = composition_of(&workspace->stage, workspace->motion.panes,
                                             frames->renderer, frames_render_pane, frames);
    composition.background = viewer->front_end.background;
    composition.needs_depth |= workspace->dock == DOCK_PARTS; // For the selected part's box.
    measure_prepare(workspace, &composition);
    // The legends go under the strips.
    const int strip_count = tools_count_open(workspace) + files_shows_progress(&viewer->files);
    double *heights = viewer->overlay.corner_heights;
    heights[OVERLAY_TOP_LEFT] = heights[OVERLAY_TOP_RIGHT] =
        strip_count * ui_strip_pitch(&workspace->metric);
    if (!frames_begin(frames, &viewer->overlay.frame, composition.needs_depth, viewer->now,
                      motion_is_under_way(&workspace->motion)))
        return error_out_of_memory(error);
    if (!compose_frame(&composition, &viewer->overlay, error))
        return false;
    background_draw_status(&viewer->background, &viewer->overlay);
    return true;
}

// Fills the frame from column `left` on.
static void draw_background(const viewer *viewer, uint32_t left)
{
    const tumble_image *frame = &viewer->overlay.frame;
    const uint32_t color =
        viewer->gallery.is_open
            ? OVERLAY_WELL_COLOR
            : compose_background(viewer->workspace.stage.settings.look.background,
                                 viewer->front_end.background);
    for (size_t row = 0; row < frame->height; row++)
        fill_pixels(frame->pixels + row * frame->stride + left, frame->width - left, color);
}

static void draw_panels(viewer *viewer)
{
    overlay *overlay = &viewer->overlay;
    if (viewer->panels.shows_help) {
        panel_row rows[MAX_HELP_ROWS];
        panels_draw_help(&viewer->panels, rows, actions_describe(&viewer->front_end, rows),
                         overlay);
        return;
    }
    // Messages keep clear of the bar and its tooltips, even while those are hidden.
    const double foot =
        bar_height(&viewer->workspace) + metric_down(&overlay->metric, TOOLTIP_ROOM);
    if (has_bar(viewer))
        overlay->corner_heights[OVERLAY_BOTTOM_LEFT] =
            fmax(overlay->corner_heights[OVERLAY_BOTTOM_LEFT], foot);
    if (viewer->ui.focus == FOCUS_MENU) // The menu would cover these messages.
        viewer->workspace.notices.message_until = 0;
    ui_begin(&viewer->ui, overlay, NULL);
    run_widgets(viewer);
    ui_end(&viewer->ui);
}

const overlay *viewer_draw(viewer *viewer, uint32_t *pixels, size_t stride)
{
    workspace *workspace = &viewer->workspace;
    workspace->wants_frame = workspace->motion.has_moved = workspace->notices.have_changed = false;
    tumble_image frame = {.width = workspace->motion.width, .height = workspace->motion.height};
    assert(frame.width > 0 && stride >= frame.width);
    frame.pixels = pixels;
    frame.stride = stride;
    overlay *overlay = &viewer->overlay;
    overlay_begin(overlay, &frame, &workspace->metric);

    // The model and its legends know nothing of the dock, and get a narrower frame.
    const bool shows_model = workspace->stage.model && !viewer->gallery.is_open;
    const uint32_t view_width = shows_model ? frame.width - workspace->motion.covered_width : 0;
    overlay->frame.width = view_width;
    tumble_error error;
    const bool has_failed = shows_model && !draw_model(viewer, &error);
    overlay->frame.width = frame.width;
    draw_background(viewer, has_failed ? 0 : view_width);
    if (has_failed)
        fail(viewer, &error);
    else
        draw_panels(viewer);
    return overlay;
}

bool viewer_is_refining(const viewer *viewer)
{
    return !viewer->gallery.is_open && viewer->frames.has_just_refined &&
           isfinite(frames_next_time(&viewer->frames));
}

bool viewer_has_ended(const viewer *viewer)
{
    return viewer->has_ended;
}

const tumble_error *viewer_failure(const viewer *viewer)
{
    return viewer->failure.status == TUMBLE_OK ? NULL : &viewer->failure;
}

const char *viewer_title(const viewer *viewer)
{
    if (!viewer->gallery.is_open)
        return viewer->files.title;
    return viewer->gallery.title;
}

void viewer_request_frame(viewer *viewer)
{
    viewer->workspace.wants_frame = true;
}

void viewer_announce(viewer *viewer, const char *message)
{
    notices_announce(&viewer->workspace.notices, "%s", message);
}
