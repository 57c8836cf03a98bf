#include "cli/export.h"

#include "cli/cameras.h"
#include "cli/messages.h"
#include "cli/names.h"
#include "model/info.h"
#include "write/gif.h"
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
    const tumble_image *image = &offscreen->image;
    switch (kind) {
    case DEPTH_OUTPUT:
        return npy_save_depth(image, path, error);
    case NORMALS_OUTPUT:
        return npy_save_normals(image, path, error);
    case IDS_OUTPUT:
        return npy_save_parts(image, path, error);
    case CAMERA_OUTPUT: {
        const tumble_pinhole pinhole =
            tumble_camera_to_pinhole(&offscreen->camera, image->width, image->height);
        return cameras_save_one(&pinhole, path, error);
    }
    default:
        return save_png(image, path, error);
    }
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

static bool check_path(void *context, output_kind kind, const char *path, tumble_error *error)
{
    (void)kind;
    const offscreen *offscreen = context;
    const stage *stage = &offscreen->stage;
    char *cameras_path = (char *)offscreen->arguments->cameras_path;
    const string_list cameras = {.items = &cameras_path, .count = cameras_path != NULL};
    const tumble_model *reference = stage->settings.reference;
    return output_check(path, model_source_paths(stage->model), error) &&
           (!cameras_path || output_check(path, &cameras, error)) &&
           (!reference || output_check(path, model_source_paths(reference), error));
}

// Every path is checked before drawing, so that a mistake costs no time and leaves no half of a
// series.
static bool check_paths(const export_job *job, tumble_error *error)
{
    const arguments *arguments = job->offscreen->arguments;
    claims claims = {0};
    const bool are_distinct =
        (arguments->job == JOB_PICTURES || claims_add_report(&claims, error)) &&
        names_visit(arguments, job->stem, job->frame_count, claims_add, &claims, error);
    claims_free(&claims);
    return are_distinct &&
           names_visit(arguments, job->stem, job->frame_count, check_path, job->offscreen, error);
}

// A clip keeps its own speed.
static uint32_t gif_duration(const export_job *job)
{
    const double rate = job->offscreen->arguments->frame_rate;
    return rate > 0 ? (uint32_t)round(100 * job->frame_count / rate) : GIF_HUNDREDTHS_A_TURN;
}

static bool run(export_job *job, tumble_error *error)
{
    const arguments *arguments = job->offscreen->arguments;
    if (!check_paths(job, error))
        return false;
    if (names_ask_for_gif(arguments)) {
        const animation animation = {
            .frame_count = job->frame_count,
            .duration = gif_duration(job),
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
    const uint32_t count = offscreen->frame_count;
    return run(&(export_job){offscreen, stem, replacements, 0, count, count}, error);
}

bool export_last_frame(offscreen *offscreen, uint32_t count, tumble_error *error)
{
    return run(&(export_job){offscreen, NULL, NULL, count - 1, 1, count}, error);
}
