// First the job, then the choices that describe a job, and last the panel that shows them.
#include "viewer/export.h"

#include "base/error.h"
#include "math/bounds.h"
#include "os/file.h"
#include "os/memory.h"
#include "stage/units.h"

#include <stdio.h>
#include <string.h>

static bool draw_frame(void *context, uint32_t frame, bool is_preview, tumble_error *error)
{
    export_job *job = context;
    stage *stage = &job->stage;
    const double share = job->frame_count ? (double)frame / job->frame_count : 0;
    tumble_camera camera = job->camera;
    if (frame > 0 && stage->settings.is_walking)
        camera_look_around(&camera, 360 * share, 0);
    else if (frame > 0)
        tumble_camera_orbit(&camera, 360 * share, 0);
    if (job->clip_loops)
        stage_set_time(stage, fmod(share * job->clip_loops, 1) * stage_duration(stage));
    return stage_analyze(stage, error) &&
           picture_draw(&job->maker, stage, &camera, &job->image, error) &&
           (task_note_progress(&job->task, is_preview ? 0 : share) ||
            error_set(error, TUMBLE_ERROR_CANCELLED, "cancelled"));
}

static bool draw_and_save(export_job *job, tumble_error *error)
{
    if (!job->frame_count)
        return draw_frame(job, 0, false, error) &&
               picture_save(&job->image, job->format, job->path, error);
    const animation animation = {
        job->frame_count,     job->seconds, job->stage.settings.look.background,
        &job->image,          draw_frame,   job,
        job->renderer.threads};
    return animation_save(&animation, job->format, job->path, error);
}

static void run_job(void *context)
{
    export_job *job = context;
    tumble_image *image = &job->image;
    image->pixels = memory_allocate((size_t)image->width * image->height, sizeof *image->pixels);
    job->is_saved = (image->pixels || error_out_of_memory(&job->error)) &&
                    picture_maker_create(&job->maker, &job->renderer, &job->error) &&
                    draw_and_save(job, &job->error);
    picture_maker_free(&job->maker);
    free(image->pixels);
}

uint32_t export_enlargement(const workspace *workspace)
{
    const double longest = fmax(workspace->motion.width, workspace->motion.height);
    return (uint32_t)fmax(1, ceil(workspace->notices.front_end->least_picture_size / longest));
}

void export_choose_path(char path[PATH_SIZE], const char *folder, const files *files,
                        const char *extension)
{
    enum { MAX_STEM = 200 };
    const char *first = files_first_path(files);
    const char *model = *first ? path_file_name(first) : "tumble";
    const int stem = (int)fmin((double)(path_extension(model) - model), MAX_STEM);
    unsigned number = 1;
    while (snprintf(path, PATH_SIZE, "%s%.*s-%03u%s", folder, stem, model, number++, extension) <
               PATH_SIZE &&
           (file_kind(path) != ENTRY_MISSING || file_is_link(path)))
        continue;
}

// For a picture, and for a turntable.
static const char *const FORMAT_NAMES[2][3] = {{"PNG", "JPEG", "WebP"}, {"GIF", "WebP", "MP4"}};
static const char *const EXTENSIONS[2][3] = {{".png", ".jpg", ".webp"}, {".gif", ".webp", ".mp4"}};

static const struct {
    const char *name;
    uint32_t width, height; // 0 is the window's.
} SIZES[] = {
    {"As the window", 0, 0},     {"640 x 480", 640, 480},     {"1280 x 720", 1280, 720},
    {"1920 x 1080", 1920, 1080}, {"3840 x 2160", 3840, 2160}, {"512 x 512", 512, 512},
    {"1080 x 1080", 1080, 1080}, {"1080 x 1920", 1080, 1920},
};

static const char *chosen_extension(const exporter *exporter)
{
    return EXTENSIONS[exporter->is_turntable][exporter->formats[exporter->is_turntable]];
}

static bool may_be_transparent(const exporter *exporter)
{
    return picture_format_has_alpha(picture_format_of(chosen_extension(exporter)));
}

// Writes the path as the user sees it, with ~ for the home folder.
static void abbreviate(char shown[PATH_SIZE], const char *path)
{
    char home[PATH_SIZE];
    const size_t length = folder_of_user(FOLDER_HOME, "", home) ? strlen(home) : 0;
    const bool is_at_home =
        length > 1 && strncmp(path, home, length) == 0 && strchr("/", path[length]);
    path += is_at_home ? length : 0;
    snprintf(shown, PATH_SIZE, "%s", is_at_home ? "~" : "");
    path_append(shown, path, strlen(path));
}

// The reverse, for a folder, which gets a final slash.
static void expand(char folder[PATH_SIZE], const char *shown)
{
    const bool is_at_home = shown[0] == '~' && strchr(PATH_SEPARATORS, shown[1]);
    if (!is_at_home || !folder_of_user(FOLDER_HOME, shown + 1, folder))
        snprintf(folder, PATH_SIZE, "%s", shown + is_at_home);
    if (*folder && *path_file_name(folder))
        path_append(folder, "/", 1);
}

static void choose_folder(exporter *exporter, const char *shown)
{
    char folder[PATH_SIZE], real[PATH_SIZE];
    expand(folder, shown);
    abbreviate(exporter->folder, file_real_path(*folder ? folder : ".", real) ? real : folder);
}

// A turn lasts for a whole number of the clip's loops, so that the file loops without a jump.
static bool plan_turn(export_job *job, bool plays, double speed, tumble_error *error)
{
    static const double TURN_SECONDS = 5, LONGEST_SECONDS = 120;
    stage *stage = &job->stage;
    if (plays && stage->clip == TUMBLE_NO_CLIP && !stage_set_clip(stage, 0, error))
        return false;
    const double loop = plays ? stage_duration(stage) / speed : 0;
    job->clip_loops = loop > 0 ? (uint32_t)fmin(fmax(1, round(TURN_SECONDS / loop)), 1000) : 0;
    job->seconds = loop > 0 ? fmin(fmax(job->clip_loops * loop, 1), LONGEST_SECONDS) : TURN_SECONDS;
    job->frame_count = (uint32_t)round(job->seconds * (job->format == FORMAT_GIF ? 25 : 30));
    return true;
}

// A view that has only been orbited is framed again, for the picture's shape and for the turn.
static void aim(export_job *job, const motion *motion, bool is_as_window)
{
    stage *stage = &job->stage;
    const tumble_camera *home = &motion->homes[PANE_MAIN];
    tumble_camera *camera = &job->camera;
    *camera = motion->panes[PANE_MAIN].camera;
    const vector shift = vector_subtract(vector_from(camera->target), vector_from(home->target));
    const double zoom =
        camera_view_height(home, home->distance) / camera_view_height(camera, camera->distance);
    if (stage->settings.is_walking || stage->settings.view.eye.is_set ||
        (is_as_window && !job->frame_count) || vector_length(shift) > 0 || fabs(zoom - 1) > 1e-9)
        return;
    const double aspect = stage_aspect(stage, job->image.width, job->image.height);
    camera->principal_offset[0] = camera->principal_offset[1] = 0;
    if (stage->clip == TUMBLE_NO_CLIP) {
        camera_fit_shown(camera, stage->model, stage_hidden_parts(stage), aspect, job->frame_count);
    } else {
        vector_store(camera->target, bounds_center(stage->subject));
        camera_fit_clip(camera, stage->pose, stage_hidden_parts(stage), aspect, job->frame_count);
    }
}

static bool start_job(exporter *exporter, workspace *workspace, const files *files)
{
    export_job *job = &exporter->job;
    const motion *motion = &workspace->motion;
    const size_t size = exporter->sizes[exporter->is_turntable];
    const uint32_t scale = export_enlargement(workspace);
    *job = (export_job){
        .renderer = files->arguments->renderer,
        .format = picture_format_of(chosen_extension(exporter)),
        .image.width = size ? SIZES[size].width : scale * motion->width,
        .image.height = size ? SIZES[size].height : scale * motion->height,
    };
    char folder[PATH_SIZE];
    expand(folder, exporter->folder);
    export_choose_path(job->path, folder, files, chosen_extension(exporter));
    tumble_error *error = &job->error;
    const bool plays = !exporter->holds_pose && tumble_model_clip_count(workspace->stage.model);
    if (!output_make_folders(job->path, error) ||
        !output_check(job->path, &(string_list){0}, error) ||
        !stage_copy(&job->stage, &workspace->stage, files->variant, error) ||
        (exporter->is_turntable && !plan_turn(job, plays, job->stage.settings.speed, error)))
        return false;
    tumble_look *look = &job->stage.settings.look;
    const bool is_transparent = exporter->is_transparent && may_be_transparent(exporter);
    look->background = is_transparent ? 0 : look->background | 0xff000000;
    look->ground_shadow &= !is_transparent;
    const struct motion whole = motion_without_dock(motion);
    aim(job, &whole, size == 0);
    exporter->percent = 0;
    return task_start(&job->task, run_job, job) || error_out_of_memory(error);
}

static void finish_job(exporter *exporter, workspace *workspace)
{
    export_job *job = &exporter->job;
    stage_close(&job->stage);
    char path[PATH_SIZE];
    abbreviate(path, job->path);
    if (job->is_saved && workspace->dock != DOCK_EXPORT)
        notices_announce(&workspace->notices, "Saved %s", path);
    else if (job->error.status == TUMBLE_ERROR_CANCELLED)
        notices_announce(&workspace->notices, "Cancelled; nothing was saved");
    else if (!job->is_saved)
        notices_warn(&workspace->notices, "%s; nothing was saved", job->error.message);
    workspace->wants_frame = true;
}

void exporter_advance(exporter *exporter, workspace *workspace)
{
    task *task = &exporter->job.task;
    if (task_poll(task)) {
        finish_job(exporter, workspace);
    } else if (task->is_under_way && task->percent != exporter->percent) {
        exporter->percent = task->percent;
        workspace->wants_frame = true;
        if (workspace->dock != DOCK_EXPORT)
            notices_announce(&workspace->notices, "Exporting: %d%%", exporter->percent);
    }
}

void exporter_free(exporter *exporter)
{
    task_cancel(&exporter->job.task);
    stage_close(&exporter->job.stage);
}

static bool run_either(ui *ui, rectangle area, const char *off, const char *on, bool is_on)
{
    return ui_choices(ui, area, (const char *[]){off, on}, 2, is_on);
}

static ui_item size_item(void *chosen, size_t index)
{
    return (ui_item){SIZES[index].name, .is_on = index == *(size_t *)chosen};
}

typedef struct clip_menu {
    const tumble_model *model;
    size_t chosen; // 0 holds the pose, and the clips follow.
} clip_menu;

static ui_item clip_item(void *context, size_t index)
{
    const clip_menu *menu = context;
    const char *name = index ? tumble_model_clip(menu->model, index - 1).name : "Hold the pose";
    return (ui_item){or_unnamed(name), .is_on = index == menu->chosen};
}

// The clip that is chosen for the turntable plays in the window too.
static void run_clip(exporter *exporter, ui *ui, rectangle area, workspace *workspace)
{
    const stage *stage = &workspace->stage;
    const size_t clip = stage->clip == TUMBLE_NO_CLIP ? 0 : stage->clip;
    clip_menu menu = {stage->model, exporter->holds_pose ? 0 : clip + 1};
    const size_t choice =
        ui_menu(ui, area, (ui_face){.label = clip_item(&menu, menu.chosen).label},
                (ui_items){tumble_model_clip_count(stage->model) + 1, clip_item, &menu});
    if (choice == UI_NO_CHOICE)
        return;
    exporter->holds_pose = choice == 0;
    if (choice > 0)
        playback_choose(workspace, choice - 1);
}

// The first two places are the model's folder and the current folder.
static const char *const PLACES[] = {"Beside the model", "Current folder", "~",       "~/Desktop",
                                     "~/Downloads",      "~/Pictures",     "~/Videos"};

static ui_item place_item(void *context, size_t index)
{
    (void)context;
    return (ui_item){.label = index == 2 ? "Home" : PLACES[index] + (index > 2 ? 2 : 0)};
}

static void run_folder(exporter *exporter, ui *ui, rectangle area, const files *files)
{
    const ui_face face = {ICON_FOLDER, .tooltip = "Choose a folder"};
    const size_t place = ui_menu(ui, ui_cut_right(&area, ui_menu_width(ui, face)), face,
                                 (ui_items){COUNT_OF(PLACES), place_item, NULL});
    ui_cut_right(&area, ui_size(ui, 4));
    ui_field(ui, area, exporter->folder, sizeof exporter->folder, "A folder");
    if (place == UI_NO_CHOICE)
        return;
    const char *model = files_first_path(files);
    char beside[PATH_SIZE];
    snprintf(beside, sizeof beside, "%.*s", path_folder_length(model), model);
    choose_folder(exporter, place == 0 ? beside : place == 1 ? "." : PLACES[place]);
}

// The foot of the panel: the button that starts or stops a job, and what became of the last job.
static void run_foot(exporter *exporter, ui *ui, rectangle *area, workspace *workspace,
                     const files *files)
{
    export_job *job = &exporter->job;
    ui_cut_top(area, metric_down(&ui->overlay->metric, 8));
    const rectangle row = ui_form_row(ui, area, NULL);
    rectangle status = ui_form_row(ui, area, NULL);
    char text[PATH_SIZE + 16], path[PATH_SIZE];
    if (exporter_is_busy(exporter)) {
        snprintf(text, sizeof text, "%d%%", exporter->percent);
        ui_label(ui, ui_cut_right(&status, ui_size(ui, 48)), 1, OVERLAY_DIM_COLOR, text);
        ui_progress(ui, status, exporter->percent / 100.0);
        if (ui_button(ui, row, (ui_face){ICON_CLOSE, .label = "Cancel"}))
            job->task.is_cancelled = true;
        return;
    }
    if (job->is_saved) {
        abbreviate(path, job->path);
        snprintf(text, sizeof text, "Saved %s", path_file_name(path));
        ui_label(ui, status, 0, OVERLAY_ACCENT_COLOR, text);
        status = ui_cut_top(area, ui->overlay->metric.line_height);
        snprintf(text, sizeof text, "in %.*s", path_folder_length(path), path);
        ui_label(ui, status, 0, OVERLAY_DIM_COLOR, text);
        ui_tooltip(ui, status, path, NULL);
    }
    if ((ui_button(ui, row, (ui_face){ICON_EXPORT, "Export", .is_primary = true}) ||
         ui_take_key(ui, INPUT_ENTER)) &&
        !start_job(exporter, workspace, files))
        finish_job(exporter, workspace);
}

void exporter_run_panel(exporter *exporter, ui *ui, workspace *workspace, const files *files,
                        rectangle room)
{
    if (!exporter->has_defaults) {
        exporter->has_defaults = true;
        choose_folder(exporter, ".");
        exporter->sizes[1] = 1; // A large GIF is slow to make and too heavy to share.
    }
    const bool has_clips = tumble_model_clip_count(workspace->stage.model) > 0;
    exporter->is_turntable = run_either(ui, ui_form_row(ui, &room, "What"), "Picture", "Turntable",
                                        exporter->is_turntable);
    size_t *format = &exporter->formats[exporter->is_turntable];
    *format = ui_choices(ui, ui_form_row(ui, &room, "Format"), FORMAT_NAMES[exporter->is_turntable],
                         COUNT_OF(*FORMAT_NAMES), *format);
    size_t *size = &exporter->sizes[exporter->is_turntable];
    const size_t choice =
        ui_menu(ui, ui_form_row(ui, &room, "Size"), (ui_face){.label = SIZES[*size].name},
                (ui_items){COUNT_OF(SIZES), size_item, size});
    *size = choice == UI_NO_CHOICE ? *size : choice;

    const rectangle background = ui_form_row(ui, &room, "Background");
    if (may_be_transparent(exporter))
        exporter->is_transparent =
            run_either(ui, background, "Solid", "Transparent", exporter->is_transparent);
    else
        ui_label(ui, background, 0.5, OVERLAY_DIM_COLOR, "Solid in this format");
    if (has_clips) {
        const rectangle clip = ui_form_row(ui, &room, "Clip");
        if (exporter->is_turntable)
            run_clip(exporter, ui, clip, workspace);
        else
            ui_label(ui, clip, 0.5, OVERLAY_DIM_COLOR, "The moment on show");
    }
    run_folder(exporter, ui, ui_form_row(ui, &room, "Folder"), files);
    run_foot(exporter, ui, &room, workspace, files);
}
