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

enum { GIF_HUNDREDTHS_A_TURN = 500 };

// A run of frames, out of those that would go all the way round.
typedef struct export_job {
    offscreen *offscreen;
    const char *stem;
    replacements *replacements;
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

// Gives the path to write one of a frame's files to, or NULL. It may use `room`.
static const char *choose_path(char room[PATH_MAX], const export_job *job, output_kind kind,
                               uint32_t frame, tumble_error *error)
{
    if (!names_format(room, job->offscreen->arguments, job->stem, kind, frame, error))
        return NULL;
    return job->replacements ? replacements_divert(job->replacements, room, error) : room;
}

static bool save_output(const export_job *job, output_kind kind, uint32_t frame,
                        tumble_error *error)
{
    const offscreen *offscreen = job->offscreen;
    if (kind == PICTURE_OUTPUT && names_ask_for_gif(offscreen->arguments))
        return true;
    char room[PATH_MAX];
    const char *path = choose_path(room, job, kind, frame, error);
    if (!path)
        return false;
    if (kind == CAMERA_OUTPUT)
        return save_camera(offscreen, path, error);
    if (kind == DEPTH_OUTPUT)
        return npy_save_depth(&offscreen->image, path, error);
    return save_png(&offscreen->image, path, error);
}

// Draws a frame and, unless it is only a preview for a GIF's palette, saves the files that are that
// frame's alone.
static bool make_frame(void *context, uint32_t frame, bool is_preview, tumble_error *error)
{
    const export_job *job = context;
    const arguments *arguments = job->offscreen->arguments;
    if (!job->stem)
        progress_show("Drawing", is_preview ? 0 : (double)frame / job->frame_count);
    if (!offscreen_draw(job->offscreen, job->first_frame + frame, job->frames_per_turn, error))
        return false;
    for (output_kind kind = 0; kind < OUTPUT_KINDS && !is_preview; kind++)
        if (names_value(arguments, kind) && !save_output(job, kind, frame, error))
            return false;
    return true;
}

static bool check_path(const void *context, const char *path, tumble_error *error)
{
    const stage *stage = context;
    const tumble_model *reference = stage->settings.reference;
    return output_check(path, model_source_paths(stage->model), error) &&
           (!reference || output_check(path, model_source_paths(reference), error));
}

static bool run(export_job *job, tumble_error *error)
{
    const arguments *arguments = job->offscreen->arguments;
    // Every path is checked before drawing, so that a mistake costs no time and leaves no half of a
    // series.
    if (!names_visit(arguments, job->stem, job->frame_count, check_path, &job->offscreen->stage,
                     error))
        return false;
    if (names_ask_for_gif(arguments)) {
        const animation animation = {
            .frame_count = job->frame_count,
            .duration = GIF_HUNDREDTHS_A_TURN,
            .background = arguments->settings.look.background,
            .image = &job->offscreen->image,
            .draw = make_frame,
            .context = job,
        };
        char room[PATH_MAX];
        const char *path = choose_path(room, job, PICTURE_OUTPUT, 0, error);
        return path && gif_save(&animation, path, error);
    }
    for (uint32_t frame = 0; frame < job->frame_count; frame++)
        if (!make_frame(job, frame, false, error))
            return false;
    return true;
}

bool export_frames(offscreen *offscreen, const char *stem, replacements *replacements,
                   tumble_error *error)
{
    const uint32_t count = arguments_frame_count(offscreen->arguments);
    return run(&(export_job){offscreen, stem, replacements, 0, count, count}, error);
}

bool export_last_frame(offscreen *offscreen, uint32_t count, tumble_error *error)
{
    return run(&(export_job){offscreen, NULL, NULL, count - 1, 1, count}, error);
}
