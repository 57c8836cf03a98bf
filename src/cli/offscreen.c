#include "cli/offscreen.h"

#include "base/error.h"
#include "cli/messages.h"
#include "os/memory.h"

#include <float.h>

static void *allocate_if(bool is_wanted, size_t count, size_t size, bool *has_memory)
{
    void *array = is_wanted ? memory_allocate(count, size) : NULL;
    *has_memory &= array || !is_wanted;
    return array;
}

bool offscreen_open(offscreen *offscreen, const arguments *arguments, const assets *assets,
                    uint32_t threads, tumble_error *error)
{
    *offscreen = (struct offscreen){arguments, assets, .threads = threads};
    tumble_renderer_options options = arguments->renderer;
    options.threads = threads;
    offscreen->renderer = tumble_renderer_create(&options, error);
    if (!offscreen->renderer)
        return false;
    offscreen->maker = picture_maker_create(offscreen->renderer);
    bool has_memory = offscreen->maker;
    tumble_image *image = &offscreen->image;
    const tumble_pinhole *camera = assets->cameras.items;
    image->width = camera ? camera->width : arguments->width;
    image->height = camera ? camera->height : arguments->height;
    const size_t count = (size_t)image->width * image->height;
    image->pixels = allocate_if(true, count, sizeof(uint32_t), &has_memory);
    image->depth = allocate_if(arguments->depth_output, count, sizeof(float), &has_memory);
    image->normals = allocate_if(arguments->normals_output, count, sizeof(float[3]), &has_memory);
    image->parts = allocate_if(arguments->ids_output, count, sizeof(int32_t), &has_memory);
    return has_memory || error_out_of_memory(error);
}

void offscreen_close(offscreen *offscreen)
{
    offscreen_remove_model(offscreen);
    free(offscreen->image.pixels);
    free(offscreen->image.depth);
    free(offscreen->image.normals);
    free(offscreen->image.parts);
    picture_maker_destroy(offscreen->maker);
    tumble_renderer_destroy(offscreen->renderer);
}

// The clip's end is left out, as a turntable's is, so that a loop does not show one moment twice.
static bool count_frames(offscreen *offscreen, tumble_error *error)
{
    enum { MAX_FRAMES = 100000 };
    const double rate = offscreen->arguments->frame_rate;
    const double seconds = stage_duration(&offscreen->stage);
    // A file's times are floats, and may pass a whole number of frames by their rounding.
    const double count = fmax(1, ceil(seconds * rate * (1 - 2 * FLT_EPSILON)));
    if (count > MAX_FRAMES)
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "--fps %g makes over %d pictures of a clip of %g seconds", rate,
                         MAX_FRAMES, seconds);
    offscreen->frame_count =
        rate > 0 ? (uint32_t)count : arguments_frame_count(offscreen->arguments, offscreen->assets);
    return true;
}

bool offscreen_set_model(offscreen *offscreen, const tumble_model *model, const char *name,
                         tumble_error *error)
{
    const arguments *arguments = offscreen->arguments;
    settings settings = arguments_settings(arguments, offscreen->assets);
    settings.is_spinning |= arguments->turntable_frames || arguments->benchmark_frames;
    if (!stage_open(&offscreen->stage, model, &settings, offscreen->threads))
        return error_out_of_memory(error);
    if (!stage_follow_flags(&offscreen->stage, error) || !count_frames(offscreen, error))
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
    const double aspect = (double)offscreen->image.width / offscreen->image.height;
    offscreen->first_camera = stage_camera(&offscreen->stage, aspect);
    return true;
}

void offscreen_remove_model(offscreen *offscreen)
{
    stage_close(&offscreen->stage);
}

static bool aim(offscreen *offscreen, uint32_t frame, uint32_t count, tumble_error *error)
{
    const tumble_pinhole *cameras = offscreen->assets->cameras.items;
    const stage *stage = &offscreen->stage;
    tumble_camera *camera = &offscreen->camera;
    if (cameras) {
        const bool is_aimed =
            tumble_camera_from_pinhole(camera, &cameras[frame], stage->model, error);
        vector_store(camera->up, vector_from(stage->settings.view.up));
        return is_aimed;
    }
    *camera = offscreen->first_camera;
    if (frame > 0)
        tumble_camera_orbit(camera, 360.0 * frame / count, 0);
    return true;
}

bool offscreen_draw(offscreen *offscreen, uint32_t frame, uint32_t count, tumble_error *error)
{
    stage *stage = &offscreen->stage;
    const arguments *arguments = offscreen->arguments;
    const double rate = arguments->frame_rate;
    if (!stage->settings.time.is_set && !arguments->cameras_path)
        stage_set_time(stage, rate > 0 ? frame / rate : stage_duration(stage) * frame / count);
    return aim(offscreen, rate > 0 ? 0 : frame, count, error) && stage_analyze(stage, error) &&
           picture_draw(offscreen->maker, stage, &offscreen->camera, &offscreen->image, error);
}
