#include "cli/offscreen.h"

#include "base/error.h"
#include "os/memory.h"

bool easel_open(easel *easel, settings *settings, tumble_error *error)
{
    *easel = (struct easel){.settings = settings};
    easel->renderer = tumble_renderer_create(&settings->renderer, error);
    if (!easel->renderer)
        return false;
    const size_t pixel_count = (size_t)settings->width * settings->height;
    easel->maker = picture_maker_create(easel->renderer);
    easel->image = (tumble_image){
        .pixels = memory_allocate(pixel_count, sizeof(uint32_t)),
        .depth = settings->depth_output ? memory_allocate(pixel_count, sizeof(float)) : NULL,
        .width = settings->width,
        .height = settings->height,
    };
    return (easel->maker && easel->image.pixels &&
            (easel->image.depth || !settings->depth_output)) ||
           error_out_of_memory(error);
}

void easel_close(easel *easel)
{
    easel_remove_model(easel);
    free(easel->image.pixels);
    free(easel->image.depth);
    picture_maker_destroy(easel->maker);
    tumble_renderer_destroy(easel->renderer);
}

bool easel_set_model(easel *easel, const tumble_model *model, tumble_error *error)
{
    const double aspect = (double)easel->image.width / easel->image.height;
    easel->first_camera = settings_camera(easel->settings, model, aspect);
    return stage_open(&easel->stage, model, easel->settings) || error_out_of_memory(error);
}

void easel_remove_model(easel *easel)
{
    stage_close(&easel->stage);
}

bool easel_draw(easel *easel, uint32_t frame, uint32_t count, tumble_error *error)
{
    easel->camera = easel->first_camera;
    if (frame > 0)
        tumble_camera_orbit(&easel->camera, 360.0 * frame / count, 0);
    return picture_draw(easel->maker, &easel->stage, &easel->camera, &easel->image, error);
}
