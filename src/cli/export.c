#include "cli/export.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/sort.h"
#include "cli/cameras.h"
#include "cli/messages.h"
#include "cli/outputs.h"
#include "model/info.h"
#include "os/clock.h"
#include "os/memory.h"
#include "stage/compose.h"
#include "stage/walker.h"
#include "write/output.h"

#include <assert.h>
#include <float.h>
#include <stdatomic.h>

// What one thread needs to draw pictures, model after model.
typedef struct offscreen {
    const arguments *arguments;
    const assets *assets;
    uint32_t threads; // 0 is all cores.
    picture_maker maker;
    tumble_image image; // Includes the arrays that --depth, --normals and --ids ask for.
    arena arrays;       // Owns the image's arrays.

    stage stage;
    // The outputs take a run of frames, out of those that would go all the way round the model.
    uint32_t first_frame, frame_count, frames_per_turn;
    char stem[PATH_SIZE];       // As for names_format().
    replacements *replacements; // Unless NULL, a file that would replace another waits here.
    tumble_camera first_camera;
    tumble_camera camera; // The camera of the frame in `image`.
} offscreen;

// Call offscreen_close() whether or not this succeeds.
static bool offscreen_open(offscreen *offscreen, const arguments *arguments, const assets *assets,
                           uint32_t threads, tumble_error *error)
{
    *offscreen = (struct offscreen){arguments, assets, .threads = threads};
    tumble_renderer_options options = arguments->renderer;
    options.threads = threads;
    if (!picture_maker_create(&offscreen->maker, &options, error))
        return false;
    tumble_image *image = &offscreen->image;
    const tumble_pinhole *camera = assets->cameras.items;
    image->width = camera ? camera->width : arguments->width;
    image->height = camera ? camera->height : arguments->height;
    const size_t count = (size_t)image->width * image->height;
    const char *const *outputs = arguments->outputs;
    arena *arrays = &offscreen->arrays;
    image->pixels = arena_allocate(arrays, count, sizeof(uint32_t));
    image->depth = outputs[DEPTH_OUTPUT] ? arena_allocate(arrays, count, sizeof(float)) : NULL;
    image->normals =
        outputs[NORMALS_OUTPUT] ? arena_allocate(arrays, count, sizeof(float[3])) : NULL;
    image->parts = outputs[IDS_OUTPUT] ? arena_allocate(arrays, count, sizeof(int32_t)) : NULL;
    return !arrays->has_failed || error_out_of_memory(error);
}

// A zeroed struct may be closed.
static void offscreen_close(offscreen *offscreen)
{
    stage_close(&offscreen->stage);
    arena_free(&offscreen->arrays);
    picture_maker_free(&offscreen->maker);
}

// The clip's end is left out, as a turntable's is, so that a loop does not show one moment twice.
static bool count_frames(offscreen *offscreen, tumble_error *error)
{
    enum { MAX_FRAMES = 100000 };
    const double rate =
        offscreen->arguments->turntable_frames ? 0 : offscreen->arguments->frame_rate;
    const double seconds = stage_duration(&offscreen->stage) / offscreen->stage.settings.speed;
    // A file's times are floats, and may pass a whole number of frames by their rounding.
    const double count = fmax(1, ceil(seconds * rate * (1 - 2 * FLT_EPSILON)));
    if (count > MAX_FRAMES)
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "--fps %g makes over %d pictures of a clip of %g seconds", rate,
                         MAX_FRAMES, seconds);
    offscreen->frame_count =
        rate > 0 ? (uint32_t)count : arguments_frame_count(offscreen->arguments, offscreen->assets);
    // A benchmark saves only the frame that it ends on.
    const bool is_timed = offscreen->arguments->job == JOB_BENCHMARK;
    offscreen->frames_per_turn =
        is_timed ? offscreen->arguments->benchmark_frames : offscreen->frame_count;
    offscreen->first_frame = offscreen->frames_per_turn - offscreen->frame_count;
    return true;
}

// The model must last until the stage is closed. A warning about the model begins with `name`.
static bool offscreen_set_model(offscreen *offscreen, const tumble_model *model, const char *name,
                                tumble_error *error)
{
    const arguments *arguments = offscreen->arguments;
    settings settings = arguments_settings(arguments, offscreen->assets);
    settings.is_spinning |= arguments->turntable_frames || arguments->benchmark_frames;
    // On a turntable --fps also paces a model that has no clips.
    if (arguments->frame_rate > 0 && !settings.animation &&
        (!arguments->turntable_frames || tumble_model_clip_count(model) > 0))
        settings.animation = "#1";
    if (!stage_open(&offscreen->stage, model, &settings, offscreen->threads, error) ||
        !stage_follow_flags(&offscreen->stage, error) || !count_frames(offscreen, error))
        return false;
    // Depth, normals and ids are always of every triangle.
    const tumble_image *image = &offscreen->image;
    if (settings.detail == DETAIL_AUTO && !image->depth && !image->normals && !image->parts) {
        const tumble_detail_options options = {.threads = offscreen->threads};
        offscreen->stage.detail = tumble_detail_create(model, &options, error);
        if (!offscreen->stage.detail)
            return false;
    }
    if (arguments->cameras_path)
        return true;
    char advice[STAGE_ADVICE_SIZE];
    if (stage_is_too_small(&offscreen->stage, advice))
        message_print("%s: %s", name, advice);
    const double aspect =
        stage_aspect(&offscreen->stage, offscreen->image.width, offscreen->image.height);
    offscreen->first_camera = walker_first_camera(&offscreen->stage, aspect);
    return true;
}

static bool aim(offscreen *offscreen, uint32_t frame, tumble_error *error)
{
    const tumble_pinhole *cameras = offscreen->assets->cameras.items;
    const stage *stage = &offscreen->stage;
    tumble_camera *camera = &offscreen->camera;
    if (cameras) {
        const bool is_aimed =
            tumble_camera_set_pinhole(camera, &cameras[frame], stage->model, error) == TUMBLE_OK;
        vector_store(camera->up, vector_from(stage->settings.view.up));
        return is_aimed;
    }
    // One of the file's cameras follows the clip.
    *camera = stage->camera ? stage_camera(stage, 1) : offscreen->first_camera;
    if (frame > 0)
        tumble_camera_orbit(camera, 360.0 * frame / offscreen->frames_per_turn, 0);
    return true;
}

// Draws one of --cameras' frames. Otherwise it is one of those that are evenly spaced round the
// model, and through its clip unless --time holds that. With --fps the clip keeps its own speed and
// loops, and the camera moves only for --turntable.
static bool offscreen_draw(offscreen *offscreen, uint32_t frame, tumble_error *error)
{
    stage *stage = &offscreen->stage;
    const arguments *arguments = offscreen->arguments;
    const double rate = arguments->frame_rate;
    const double duration = stage_duration(stage);
    if (!stage->settings.time.is_set && !arguments->cameras_path && duration > 0)
        stage_set_time(stage, rate > 0 ? fmod(frame * stage->settings.speed / rate, duration)
                                       : duration * frame / offscreen->frames_per_turn);
    return aim(offscreen, rate > 0 && !arguments->turntable_frames ? 0 : frame, error) &&
           stage_analyze(stage, error) &&
           picture_draw(&offscreen->maker, stage, &offscreen->camera, &offscreen->image, error);
}

enum { SECONDS_A_TURN = 5 };

// Gives the path to write one of a frame's files to, or NULL. It may use `room`.
static const char *choose_path(char room[PATH_SIZE], const offscreen *offscreen, output_kind kind,
                               uint32_t frame, tumble_error *error)
{
    if (!names_format(room, offscreen->arguments, offscreen->stem, kind, frame, error))
        return NULL;
    return offscreen->replacements ? replacements_divert(offscreen->replacements, room, error)
                                   : room;
}

static bool save_output(const offscreen *offscreen, output_kind kind, uint32_t frame,
                        tumble_error *error)
{
    assert(kind != PICTURE_OUTPUT);
    char room[PATH_SIZE];
    const char *path = choose_path(room, offscreen, kind, frame, error);
    if (!path)
        return false;
    const tumble_image *image = &offscreen->image;
    switch (kind) {
    case DEPTH_OUTPUT:
        return npy_save(image, image->depth, 'f', 1, path, error);
    case NORMALS_OUTPUT:
        return npy_save(image, image->normals, 'f', 3, path, error);
    case IDS_OUTPUT:
        return npy_save(image, image->parts, 'i', 1, path, error);
    default: {
        const tumble_pinhole pinhole =
            tumble_camera_to_pinhole(&offscreen->camera, image->width, image->height);
        return cameras_save_one(&pinhole, path, error);
    }
    }
}

// Draws a frame and, unless it is only a preview for a GIF's palette, saves all its files but the
// picture.
static bool make_frame(void *context, uint32_t frame, bool is_preview, tumble_error *error)
{
    offscreen *offscreen = context;
    const arguments *arguments = offscreen->arguments;
    if (!arguments->output_folder)
        progress_show("Drawing", is_preview ? 0 : (double)frame / offscreen->frame_count);
    if (!offscreen_draw(offscreen, offscreen->first_frame + frame, error))
        return false;
    for (output_kind kind = 0; kind < OUTPUT_KINDS && !is_preview; kind++)
        if (kind != PICTURE_OUTPUT && arguments->outputs[kind] &&
            !save_output(offscreen, kind, frame, error))
            return false;
    return true;
}

static bool encode_picture(void *context, const tumble_image *image, uint32_t frame,
                           output *encoded, tumble_error *error)
{
    (void)frame;
    const offscreen *offscreen = context;
    return picture_encode(image, names_picture_format(offscreen->arguments), encoded, error);
}

static bool save_picture(void *context, uint32_t frame, output *encoded, tumble_error *error)
{
    char room[PATH_SIZE];
    const char *path = choose_path(room, context, PICTURE_OUTPUT, frame, error);
    return path && output_save(encoded, true, path, error);
}

// Every path is checked before drawing, so that a mistake costs no time and leaves no half of a
// series.
static bool check_paths(const offscreen *offscreen, tumble_error *error)
{
    char *cameras_path = (char *)offscreen->arguments->cameras_path;
    const string_list cameras = {.items = &cameras_path, .count = cameras_path != NULL};
    const tumble_model *reference = offscreen->assets->reference;
    const string_list *inputs[] = {model_source_paths(offscreen->stage.model), &cameras,
                                   reference ? model_source_paths(reference) : NULL, NULL};
    return names_check_paths(offscreen->arguments, offscreen->stem, offscreen->frame_count, inputs,
                             error);
}

// Draws the model and saves its files.
static bool export_frames(offscreen *offscreen, tumble_error *error)
{
    const arguments *arguments = offscreen->arguments;
    if (!check_paths(offscreen, error))
        return false;
    const animation animation = {
        .frame_count = offscreen->frame_count,
        // A clip keeps its own speed.
        .seconds = arguments->frame_rate > 0 ? offscreen->frame_count / arguments->frame_rate
                                             : SECONDS_A_TURN,
        .background = arguments->settings.look.background,
        .image = &offscreen->image,
        .draw = make_frame,
        .context = offscreen,
        .threads = offscreen->threads,
    };
    if (names_ask_for_animation(arguments)) {
        char room[PATH_SIZE];
        const char *path = choose_path(room, offscreen, PICTURE_OUTPUT, 0, error);
        return path && animation_save(&animation, names_picture_format(arguments), path, error);
    }
    if (arguments->outputs[PICTURE_OUTPUT])
        return animation_write(
            &animation, &(frame_writer){encode_picture, save_picture, .context = offscreen}, error);
    for (uint32_t frame = 0; frame < offscreen->frame_count; frame++)
        if (!make_frame(offscreen, frame, false, error))
            return false;
    return true;
}

static void print_times(const tumble_model *model, double *milliseconds, uint32_t count)
{
    double sum = 0;
    for (uint32_t frame = 0; frame < count; frame++)
        sum += milliseconds[frame];
    sort_doubles(milliseconds, count);
    const double median = (milliseconds[(count - 1) / 2] + milliseconds[count / 2]) / 2;
    printf("{\"frames\":%u,\"triangles\":%zu,\"mean_ms\":%.3f,\"median_ms\":%.3f}\n", count,
           tumble_model_triangle_count(model), sum / count, median);
}

static bool benchmark_run(offscreen *offscreen, tumble_error *error)
{
    const uint32_t count = offscreen->frames_per_turn;
    SCOPED_FREE double *milliseconds = memory_zeroed(count, sizeof *milliseconds);
    if (!milliseconds)
        return error_out_of_memory(error);
    if (!offscreen_draw(offscreen, 0, error)) // This frame only warms up.
        return false;
    for (uint32_t frame = 0; frame < count; frame++) {
        const double start = clock_seconds();
        if (!offscreen_draw(offscreen, frame, error))
            return false;
        milliseconds[frame] = 1000 * (clock_seconds() - start);
    }
    if (arguments_have_outputs(offscreen->arguments) && !export_frames(offscreen, error))
        return false;
    print_times(offscreen->stage.model, milliseconds, count);
    return true;
}

bool export_scene(const arguments *arguments, const assets *assets, const tumble_model *model,
                  tumble_error *error)
{
    SCOPED(offscreen_close) offscreen offscreen = {0};
    return offscreen_open(&offscreen, arguments, assets, arguments->renderer.threads, error) &&
           offscreen_set_model(&offscreen, model, "tumble", error) &&
           (arguments->job == JOB_BENCHMARK ? benchmark_run : export_frames)(&offscreen, error);
}

// With --output-dir each worker takes a whole model at a time, since loading and encoding share out
// poorly. Only when there are fewer models than cores does a worker get threads of its own.

typedef struct batch {
    const arguments *arguments;
    const assets *assets;
    uint32_t threads_per_worker;
    found_models models;
    overwrite_check overwrites;
    tumble_folder_cache *folder_cache;
    replacements *replacements; // One list for each model.
    offscreen *offscreens;      // One for each worker.
    atomic_size_t done_count, failure_count;
} batch;

static bool has_own_name(const found_models *models, size_t index, tumble_error *error)
{
    const found_model *found = &models->items[index];
    return index == 0 || strcmp(found[-1].name, found->name) != 0 ||
           error_set(error, TUMBLE_ERROR_FILE,
                     "%s: skipped, since its picture would have the same name as that of %s; give "
                     "a folder that holds both",
                     found->path, found[-1].path);
}

static bool export_model(batch *batch, uint32_t job, offscreen *offscreen, tumble_error *error)
{
    const found_model *found = &batch->models.items[job];
    tumble_load_options options = arguments_load_options(batch->arguments);
    options.threads = batch->threads_per_worker;
    options.folder_cache = batch->folder_cache;
    // Even a model that will be refused is loaded, since its textures must be kept too.
    tumble_model *model = tumble_model_load(found->path, &options, error);
    if (!model)
        return false;
    overwrite_check_note_inputs(&batch->overwrites, model);
    message_print_warnings(model);
    // Some models of a folder will lack what --hide names, but --only would leave a blank picture.
    message_print_idle_globs(found->path, "--only", &batch->arguments->settings.only, model);
    names_stem(offscreen->stem, batch->arguments, found->name);
    offscreen->replacements = batch->overwrites.is_rerun ? &batch->replacements[job] : NULL;
    const bool is_done = has_own_name(&batch->models, job, error) &&
                         offscreen_set_model(offscreen, model, found->path, error) &&
                         output_make_folders(offscreen->stem, error) &&
                         export_frames(offscreen, error);
    if (!is_done)
        replacements_finish(&batch->replacements[job], NULL, NULL);
    stage_close(&offscreen->stage);
    message_print_texture_problems(model);
    tumble_model_destroy(model);
    return is_done;
}

static void note_failure(batch *batch, size_t job, const tumble_error *error)
{
    message_print_error(batch->models.items[job].path, error);
    batch->failure_count++;
}

static void run_job(void *context, uint32_t job, uint32_t worker)
{
    batch *batch = context;
    tumble_error error;
    if (!export_model(batch, job, &batch->offscreens[worker], &error))
        note_failure(batch, job, &error);
    const size_t done_count = ++batch->done_count;
    char task[64];
    snprintf(task, sizeof task, "%zu of %zu models", done_count, batch->models.count);
    progress_show(task, (double)done_count / (double)batch->models.count);
}

static bool run_workers(batch *batch, pool *workers, tumble_error *error)
{
    const uint32_t count = pool_worker_count(workers);
    const size_t model_count = batch->models.count;
    SCOPED_FREE offscreen *offscreens = batch->offscreens =
        memory_zeroed(count, sizeof *offscreens);
    SCOPED_FREE replacements *waiting = batch->replacements =
        memory_zeroed(model_count, sizeof *waiting);
    if (!offscreens || !waiting)
        return error_out_of_memory(error);
    bool is_ready = true;
    for (uint32_t i = 0; i < count && is_ready; i++)
        is_ready = offscreen_open(&offscreens[i], batch->arguments, batch->assets,
                                  batch->threads_per_worker, error);
    if (is_ready)
        pool_run(workers, (uint32_t)model_count, run_job, batch);
    for (uint32_t i = 0; i < count; i++)
        offscreen_close(&offscreens[i]);
    for (size_t job = 0; job < model_count; job++)
        if (!replacements_finish(&waiting[job], &batch->overwrites, error))
            note_failure(batch, job, error);
    return is_ready && walk_conclude(&batch->models, model_count - batch->failure_count, error);
}

static bool export_models(batch *batch, tumble_error *error)
{
    const uint32_t model_count = (uint32_t)batch->models.count;
    assert(model_count > 0);
    char folder[PATH_SIZE];
    snprintf(folder, sizeof folder, "%s/", batch->arguments->output_folder);
    if (!output_make_folders(folder, error) ||
        !overwrite_check_begin(&batch->overwrites, batch->arguments, batch->assets, &batch->models,
                               error))
        return false;

    pool *workers = pool_create(batch->arguments->renderer.threads);
    const uint32_t thread_count = workers ? pool_worker_count(workers) : 1;
    batch->threads_per_worker = 1;
    if (model_count < thread_count) {
        pool_destroy(workers);
        workers = pool_create(model_count);
        batch->threads_per_worker = thread_count / model_count;
    }
    const bool is_done = workers ? run_workers(batch, workers, error) : error_out_of_memory(error);
    pool_destroy(workers);
    return is_done;
}

bool export_batch(const arguments *arguments, const assets *assets, tumble_error *error)
{
    batch batch = {arguments, assets, .folder_cache = tumble_folder_cache_create()};
    const bool is_done =
        walk_find_models(&batch.models, &arguments->files, error) && export_models(&batch, error);
    name_table_free(&batch.overwrites.signed_inputs);
    tumble_folder_cache_destroy(batch.folder_cache);
    walk_free(&batch.models);
    return is_done;
}
