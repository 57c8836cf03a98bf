#include "cli/export.h"

#include "camera/camera.h"
#include "cli/messages.h"
#include "cli/names.h"
#include "model/info.h"
#include "write/gif.h"
#include "write/json.h"
#include "write/npy.h"
#include "write/output.h"
#include "write/png.h"

// A run of frames, out of those that would go all the way round.
typedef struct export_job {
    offscreen *offscreen;
    const char *stem;
    uint32_t first_frame, frame_count, frames_per_turn;
} export_job;

static bool save_camera(const offscreen *offscreen, const char *path, tumble_error *error)
{
    double k[3][3], world_to_camera[4][4];
    camera_intrinsics(&offscreen->camera, offscreen->image.width, offscreen->image.height, k);
    camera_extrinsics(&offscreen->camera, world_to_camera);

    json json = json_begin();
    json_add_text(&json, json.root, "projection",
                  camera_is_orthographic(&offscreen->camera) ? "orthographic" : "perspective");
    cJSON *rows = json_add(&json, json.root, "K", cJSON_CreateArray());
    for (int row = 0; row < 3; row++)
        json_add_numbers(&json, rows, NULL, k[row], 3);
    rows = json_add(&json, json.root, "world_to_camera", cJSON_CreateArray());
    for (int row = 0; row < 4; row++)
        json_add_numbers(&json, rows, NULL, world_to_camera[row], 4);
    return json_save(&json, path, error);
}

static bool save_output(const offscreen *offscreen, output_kind kind, const char *path,
                        tumble_error *error)
{
    if (kind == CAMERA_OUTPUT)
        return save_camera(offscreen, path, error);
    if (kind == DEPTH_OUTPUT)
        return npy_save_depth(&offscreen->image, path, error);
    return names_ask_for_gif(offscreen->arguments) || save_png(&offscreen->image, path, error);
}

// Draws a frame and, unless it is a GIF's study, saves the files that are that frame's alone.
static bool make_frame(void *context, uint32_t frame, bool is_study, tumble_error *error)
{
    const export_job *job = context;
    const arguments *arguments = job->offscreen->arguments;
    if (!job->stem)
        progress_show("Drawing", is_study ? 0 : (double)frame / job->frame_count);
    if (!offscreen_draw(job->offscreen, job->first_frame + frame, job->frames_per_turn, error))
        return false;
    char path[PATH_MAX];
    for (output_kind kind = 0; kind < OUTPUT_KINDS && !is_study; kind++)
        if (names_value(arguments, kind) &&
            !(names_format(path, arguments, job->stem, kind, frame, error) &&
              save_output(job->offscreen, kind, path, error)))
            return false;
    return true;
}

static bool check_path(const void *inputs, const char *path, tumble_error *error)
{
    return output_check(path, inputs, error);
}

// About five seconds a turn. Browsers slow down a delay under 2, and one over 12 looks jerky.
static uint32_t gif_delay(uint32_t frame_count)
{
    return (uint32_t)fmax(2, fmin(12, round(500.0 / frame_count)));
}

static bool run(export_job *job, tumble_error *error)
{
    const arguments *arguments = job->offscreen->arguments;
    // All before any is drawn, so that a mistake costs no time and leaves no half of a series.
    const string_list *inputs = model_source_paths(job->offscreen->stage.model);
    if (!names_visit(arguments, job->stem, job->frame_count, check_path, inputs, error))
        return false;
    if (names_ask_for_gif(arguments)) {
        const animation animation = {
            .frame_count = job->frame_count,
            .delay = gif_delay(job->frame_count),
            .background = arguments->settings.look.background,
            .image = &job->offscreen->image,
            .draw = make_frame,
            .context = job,
        };
        char path[PATH_MAX];
        return names_format(path, arguments, job->stem, PICTURE_OUTPUT, 0, error) &&
               gif_save(&animation, path, error);
    }
    for (uint32_t frame = 0; frame < job->frame_count; frame++)
        if (!make_frame(job, frame, false, error))
            return false;
    return true;
}

bool export_frames(offscreen *offscreen, const char *stem, tumble_error *error)
{
    const uint32_t count = arguments_frame_count(offscreen->arguments);
    return run(&(export_job){offscreen, stem, 0, count, count}, error);
}

bool export_last_frame(offscreen *offscreen, uint32_t count, tumble_error *error)
{
    return run(&(export_job){offscreen, NULL, count - 1, 1, count}, error);
}
