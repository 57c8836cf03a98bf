#include "cli/offscreen.h"

#include "base/error.h"
#include "cli/messages.h"
#include "os/memory.h"

bool offscreen_open(offscreen *offscreen, const arguments *arguments, tumble_error *error)
{
    *offscreen = (struct offscreen){.arguments = arguments};
    offscreen->renderer = tumble_renderer_create(&arguments->renderer, error);
    if (!offscreen->renderer)
        return false;
    const size_t pixel_count = (size_t)arguments->width * arguments->height;
    offscreen->maker = picture_maker_create(offscreen->renderer);
    offscreen->image = (tumble_image){
        .pixels = memory_allocate(pixel_count, sizeof(uint32_t)),
        .depth = arguments->depth_output ? memory_allocate(pixel_count, sizeof(float)) : NULL,
        .width = arguments->width,
        .height = arguments->height,
    };
    return (offscreen->maker && offscreen->image.pixels &&
            (offscreen->image.depth || !arguments->depth_output)) ||
           error_out_of_memory(error);
}

void offscreen_close(offscreen *offscreen)
{
    offscreen_remove_model(offscreen);
    free(offscreen->image.pixels);
    free(offscreen->image.depth);
    picture_maker_destroy(offscreen->maker);
    tumble_renderer_destroy(offscreen->renderer);
}

bool offscreen_set_model(offscreen *offscreen, const tumble_model *model, const char *name,
                         tumble_error *error)
{
    const arguments *arguments = offscreen->arguments;
    settings settings = arguments->settings;
    settings.is_spinning |= arguments->turntable_frames || arguments->benchmark_frames;
    if (!stage_open(&offscreen->stage, model, &settings, arguments->renderer.threads) ||
        !toolbox_open(&offscreen->toolbox))
        return error_out_of_memory(error);
    char advice[STAGE_ADVICE_SIZE];
    if (stage_is_too_small(&offscreen->stage, advice))
        message_print("%s: %s", name, advice);
    const double aspect = (double)offscreen->image.width / offscreen->image.height;
    offscreen->first_camera = stage_camera(&offscreen->stage, aspect);
    return true;
}

void offscreen_remove_model(offscreen *offscreen)
{
    toolbox_close(&offscreen->toolbox);
    stage_close(&offscreen->stage);
}

bool offscreen_draw(offscreen *offscreen, uint32_t frame, uint32_t count, tumble_error *error)
{
    offscreen->camera = offscreen->first_camera;
    if (frame > 0)
        tumble_camera_orbit(&offscreen->camera, 360.0 * frame / count, 0);
    return picture_draw(offscreen->maker, &offscreen->stage, &offscreen->toolbox,
                        &offscreen->camera, &offscreen->image, error);
}
