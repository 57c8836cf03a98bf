// A picture from frames: a draft is one, and a still is several with shadows and occlusion.
#include "base/error.h"
#include "camera/camera.h"
#include "render/renderer.h"

// A still needs five times its own size to be refined, so one that is taller than a display is done
// an eighth at a time.
enum { TALLEST_WHOLE_STILL = 2304, BAND_COUNT = 8, ROWS_PER_JOB = 16 };

typedef struct row_pass {
    const tumble_renderer *renderer;
    const tumble_image *image;
} row_pass;

static void finish_rows(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const row_pass *pass = context;
    const frame *frame = &pass->renderer->frame;
    const refinement *refinement = &pass->renderer->refinement;
    const row_range rows = refinement->rows;
    const job_range range = job_range_of(job, ROWS_PER_JOB, (size_t)(rows.end - rows.begin));
    for (size_t i = range.begin; i < range.end; i++) {
        const int32_t y = rows.begin + (int32_t)i;
        if (frame->has_eye_dome)
            pass->renderer->kernels->eye_dome(frame, refinement, y,
                                              frame->pixels + i * frame->stride);
        if (!frame->look.draft)
            pass->renderer->kernels->refine(
                frame, refinement, y, pass->image->pixels + (size_t)y * image_stride(pass->image));
    }
}

static void finish_frame(const tumble_renderer *renderer, const tumble_image *image)
{
    const row_range rows = renderer->refinement.rows;
    pool_run(renderer->pool, job_count_for((size_t)(rows.end - rows.begin), ROWS_PER_JOB),
             finish_rows, &(row_pass){renderer, image});
}

static bool draw_draft(tumble_renderer *renderer, const tumble_image *image)
{
    frame *frame = &renderer->frame;
    refinement *refinement = &renderer->refinement;
    if (!frame->has_eye_dome)
        return renderer_draw_with_textures(renderer);
    if (!refinement_start(refinement, frame->width, frame->height, frame->pixel_rows, true))
        return error_out_of_memory(&renderer->error);
    frame->depths = refinement->depths;
    frame->depth_stride = refinement->depth_stride;
    if (!renderer_draw_with_textures(renderer))
        return false;
    finish_frame(renderer, image);
    return true;
}

static bool refine(tumble_renderer *renderer, const tumble_image *image, row_range rows,
                   uint32_t step)
{
    frame *frame = &renderer->frame;
    refinement *refinement = &renderer->refinement;
    const bool has_occlusion = look_is_physical(&frame->look);
    if (step == 0 &&
        !refinement_start(refinement, frame->width, frame->height, rows, has_occlusion))
        return error_out_of_memory(&renderer->error);
    if (refinement->width != frame->width || refinement->height != frame->height)
        return error_set(&renderer->error, TUMBLE_ERROR_ARGUMENT,
                         "the image changed its size between steps");

    const displacement shift = refinement_prepare_step(refinement, step);
    if (has_occlusion)
        shadows_apply(&renderer->shadows, &frame->lighting, step, REFINEMENT_STEPS);
    frame->view.axis_x += shift.x;
    frame->view.axis_y += shift.y;
    frame->pixel_rows = refinement->rows;
    frame->depth_rows = refinement->depth_rows;
    frame->pixels = refinement->pixels;
    frame->stride = refinement->stride;
    frame->depths = refinement->depths;
    frame->depth_stride = refinement->depth_stride;
    if (step > 0) {
        frame->distances = NULL;
        frame->maps = (frame_maps){0};
    }
    // The later steps keep the mip levels that the first step chose.
    if (!(step == 0 ? renderer_draw_with_textures(renderer) : renderer_draw_frame(renderer)))
        return false;
    finish_frame(renderer, image);
    return true;
}

static void refine_fully(tumble_renderer *renderer, const tumble_image *image)
{
    const frame first = renderer->frame;
    const int32_t height = first.height;
    const int32_t band =
        height > TALLEST_WHOLE_STILL ? height / BAND_COUNT / TILE_HEIGHT * TILE_HEIGHT : height;
    for (int32_t top = 0; top < height; top += band)
        for (uint32_t step = 0; step < REFINEMENT_STEPS; step++) {
            renderer->frame = first;
            if (!refine(renderer, image,
                        (row_range){top, top + band < height ? top + band : height}, step))
                return;
        }
}

// Draws depth alone from another camera, and then goes back to the frame that was being drawn.
static bool draw_from(void *context, const tumble_camera *camera, const tumble_image *image,
                      bool skips_translucent)
{
    tumble_renderer *renderer = context;
    const frame own = renderer->frame;
    tumble_look look = own.look;
    look.shading = TUMBLE_NORMALS;
    look.style = TUMBLE_SOLID;
    look.line_width = 1;
    look.channel = TUMBLE_CHANNEL_NONE;
    bool is_drawn =
        frame_create(&renderer->frame, renderer->pose, camera, &look, image, &renderer->error);
    renderer->frame.skips_translucent = skips_translucent;
    renderer->frame.distances = image->depth; // Lifted lines will do for a shadow.
    renderer->frame.maps = (frame_maps){0};
    is_drawn = is_drawn && renderer_draw_with_textures(renderer);
    renderer->frame = own;
    return is_drawn;
}

static bool prepare_light(tumble_renderer *renderer, tumble_camera camera, uint32_t step)
{
    frame *frame = &renderer->frame;
    if (!look_is_physical(&frame->look) || !frame->pixels)
        return true;
    vector_store(camera.up, camera_up(&camera));
    if (!lighting_create(&frame->lighting, &frame->look, &camera))
        return error_out_of_memory(&renderer->error);
    const shadow_job job = {
        .pose = renderer->pose,
        .look = &frame->look,
        .eye = &camera,
        .lighting = &frame->lighting,
        .pixel_count = (size_t)frame->width * (size_t)frame->height,
        .draw = draw_from,
        .context = renderer,
        .pool = renderer->pool,
        .error = &renderer->error,
    };
    return frame->look.draft || step > 0 || shadows_draw(&renderer->shadows, &job);
}

static void reorder_to_rgba(const tumble_image *image)
{
    for (size_t y = 0; y < image->height; y++) {
        uint32_t *row = image->pixels + y * image_stride(image);
        for (size_t x = 0, width = image->width; x < width; x++) {
            const uint32_t argb = row[x];
            row[x] = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
                         ? (argb & 0xff00ff00) | (argb >> 16 & 0xff) | (argb & 0xff) << 16
                         : argb << 8 | argb >> 24;
        }
    }
}

static bool begin_picture(tumble_renderer *renderer, const tumble_model *model,
                          const tumble_camera *camera, const tumble_look *look,
                          const tumble_image *image, uint32_t step)
{
    tumble_look own = look ? *look : (tumble_look){0};
    if (own.detail && own.detail->geometries != model->geometries)
        own.detail = NULL;
    renderer->next_step = 0;
    renderer->pose = &model->pose;
    renderer->error.status = TUMBLE_OK;
    renderer->error.message[0] = '\0';
    return frame_create(&renderer->frame, renderer->pose, camera, &own, image, &renderer->error) &&
           prepare_light(renderer, *camera, step);
}

// With NULL for `step` it takes them all.
static tumble_status draw_picture(tumble_renderer *renderer, const tumble_model *model,
                                  const tumble_camera *camera, const tumble_look *look,
                                  const tumble_image *image, const uint32_t *step)
{
    // A refinement that other drawing has interrupted starts again.
    const uint32_t this_step = step && *step == renderer->next_step ? *step : 0;
    // A draft goes straight into the pixels, and so cannot be left half done.
    renderer->may_stop = step && renderer->wants_stop && !(look && look->draft);
    renderer->is_stopped = false;
    if (!begin_picture(renderer, model, camera, look, image, this_step))
        return renderer->error.status;
    if (!image->pixels)
        renderer_draw_with_textures(renderer);
    else if (renderer->frame.look.draft)
        draw_draft(renderer, image);
    else if (!step)
        refine_fully(renderer, image);
    else if (refine(renderer, image, renderer->frame.pixel_rows, this_step))
        renderer->next_step = (this_step + 1) % REFINEMENT_STEPS;
    if (renderer->is_stopped)
        renderer->next_step = this_step;
    if (renderer->error.status == TUMBLE_OK && image->pixels &&
        image->format == TUMBLE_PIXELS_RGBA8)
        reorder_to_rgba(image);
    return renderer->error.status;
}

static tumble_status refuse_null(tumble_renderer *renderer, const tumble_model *model,
                                 const tumble_camera *camera, const tumble_image *image)
{
    error_set(renderer ? &renderer->error : NULL, TUMBLE_ERROR_ARGUMENT, "the %s is NULL",
              !model    ? "model"
              : !camera ? "camera"
              : !image  ? "image"
                        : "step");
    return TUMBLE_ERROR_ARGUMENT;
}

tumble_status tumble_render_step(tumble_renderer *renderer, const tumble_model *model,
                                 const tumble_camera *camera, const tumble_look *look,
                                 const tumble_image *image, uint32_t *step)
{
    const bool has_all = renderer && model && camera && image && step;
    const tumble_status status = has_all ? draw_picture(renderer, model, camera, look, image, step)
                                         : refuse_null(renderer, model, camera, image);
    if (step)
        *step = has_all ? renderer->next_step : 0;
    return status;
}

tumble_status tumble_render(tumble_renderer *renderer, const tumble_model *model,
                            const tumble_camera *camera, const tumble_look *look,
                            const tumble_image *image)
{
    return renderer && model && camera && image
               ? draw_picture(renderer, model, camera, look, image, NULL)
               : refuse_null(renderer, model, camera, image);
}
