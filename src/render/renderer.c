// The public renderer. It checks its arguments, and chooses the passes that make a picture: one for
// a draft, and for a still the shadows' passes and then one for each step.
#include "base/error.h"
#include "model/attribute.h"
#include "os/clock.h"
#include "render/image.h"
#include "render/lighting/shadows.h"
#include "render/outline.h"
#include "render/splats/splats.h"
#include "render/still.h"
#include "render/workers.h"

// In seconds.
static const double PROGRESS_INTERVAL = 0.05;

// How far tumble_render() has come.
typedef struct progress {
    uint32_t steps_done, step_count;
    double fraction;    // The last that was reported.
    double next_report; // As clock_seconds().
} progress;

struct tumble_renderer {
    tumble_renderer_options options; // Its `cpu` is never TUMBLE_CPU_BEST.
    pipeline pipeline;
    shadows shadows;
    lamps lamps;
    accumulator accumulator;
    splat_pass splats;
    outline_pass outline;
    room room;          // What the first step of the last picture found.
    uint32_t next_step; // Of the still that tumble_render_step() has begun, or 0.
    progress progress;
    bool (*wants_stop)(void *context);
    void *stop_context;
    // For tumble_render_views(): a renderer of one thread for each worker, made when first needed.
    tumble_renderer *helpers[POOL_MAX_WORKERS];
};

// Returns NULL when the build or the processor lacks the instruction set.
static const kernels *kernels_for(tumble_cpu cpu)
{
#ifdef __x86_64__
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                          __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                          __builtin_cpu_supports("popcnt");
    const bool has_avx512 =
        has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl");
    if (cpu == TUMBLE_CPU_AVX512 && has_avx512)
        return &kernels_avx512;
    if (cpu == TUMBLE_CPU_AVX2 && has_avx2)
        return &kernels_avx2;
#endif
    return cpu == TUMBLE_CPU_BASELINE ? &kernels_baseline : NULL;
}

tumble_renderer *tumble_renderer_create(const tumble_renderer_options *options, tumble_error *error)
{
    tumble_renderer_options own = options ? *options : (tumble_renderer_options){0};
    if (own.cpu == TUMBLE_CPU_BEST)
        for (own.cpu = TUMBLE_CPU_AVX512; !kernels_for(own.cpu);)
            own.cpu--;
    const kernels *kernels = kernels_for(own.cpu);
    if (!kernels) {
        error_set(error, TUMBLE_ERROR_UNSUPPORTED, "this processor or this build lacks %s",
                  own.cpu == TUMBLE_CPU_AVX2     ? "AVX2"
                  : own.cpu == TUMBLE_CPU_AVX512 ? "AVX-512"
                                                 : "that instruction set");
        return NULL;
    }
    tumble_renderer *renderer = memory_zeroed(1, sizeof *renderer);
    if (renderer && pipeline_create(&renderer->pipeline, kernels, own.threads)) {
        renderer->options = own;
        return renderer;
    }
    tumble_renderer_destroy(renderer);
    error_out_of_memory(error);
    return NULL;
}

void tumble_renderer_destroy(tumble_renderer *renderer)
{
    if (!renderer)
        return;
    for (size_t i = 0; i < COUNT_OF(renderer->helpers); i++)
        tumble_renderer_destroy(renderer->helpers[i]);
    pipeline_free(&renderer->pipeline);
    free(renderer);
}

pool *renderer_workers(tumble_renderer *renderer)
{
    return renderer->pipeline.pool;
}

tumble_cpu tumble_renderer_cpu(const tumble_renderer *renderer)
{
    return renderer ? renderer->options.cpu : TUMBLE_CPU_BASELINE;
}

const tumble_error *tumble_renderer_error(const tumble_renderer *renderer)
{
    static const tumble_error absent = {TUMBLE_ERROR_ARGUMENT, "the renderer is NULL"};
    return renderer ? &renderer->pipeline.error : &absent;
}

void tumble_renderer_stream_textures(tumble_renderer *renderer, bool streams)
{
    if (renderer)
        renderer->pipeline.streams_textures = streams;
}

void tumble_renderer_interrupt_steps(tumble_renderer *renderer, bool (*wants_stop)(void *context),
                                     void *context)
{
    if (!renderer)
        return;
    renderer->wants_stop = wants_stop;
    renderer->stop_context = context;
}

tumble_texture_state tumble_renderer_texture_state(const tumble_renderer *renderer)
{
    return renderer ? residency_state(renderer->pipeline.residency) : TUMBLE_TEXTURES_COMPLETE;
}

static bool step_wants_stop(void *context, double tile_share)
{
    (void)tile_share;
    const tumble_renderer *renderer = context;
    return renderer->wants_stop(renderer->stop_context);
}

// A step may take several passes, so the fraction is kept from going back.
static bool progress_wants_stop(void *context, double tile_share)
{
    tumble_renderer *renderer = context;
    progress *progress = &renderer->progress;
    const double now = clock_seconds();
    if (now < progress->next_report)
        return false;
    progress->next_report = now + PROGRESS_INTERVAL;
    progress->fraction =
        fmax(progress->fraction, (progress->steps_done + tile_share) / progress->step_count);
    return !renderer->options.progress(renderer->options.progress_context, progress->fraction);
}

static bool draw_shadows(tumble_renderer *renderer, const frame *frame)
{
    return shadows_draw(&renderer->shadows, &renderer->pipeline, frame) &&
           shadows_draw_for_lamps(&renderer->lamps, &renderer->pipeline, frame);
}

static bool draw_step(tumble_renderer *renderer, const frame *unshadowed, const target *target,
                      uint32_t step, bool shows_picture)
{
    frame frame = *unshadowed;
    shadows_apply(&renderer->shadows, &frame.lighting, step, STILL_STEPS);
    return still_draw_step(&renderer->accumulator, &renderer->pipeline, &frame, target, step,
                           shows_picture);
}

static bool draw_still(tumble_renderer *renderer, const frame *frame, target band)
{
    const int32_t height = frame->height;
    const int32_t band_height = still_band_height(height);
    renderer->progress.step_count =
        STILL_STEPS * job_count_for((size_t)height, (size_t)band_height);
    if (!draw_shadows(renderer, frame))
        return false;
    for (int32_t top = 0; top < height; top += band_height) {
        band.rows = (row_range){top, MIN(top + band_height, height)};
        for (uint32_t step = 0; step < STILL_STEPS; step++, renderer->progress.steps_done++)
            if (!draw_step(renderer, frame, &band, step, step == STILL_STEPS - 1))
                return false;
    }
    return true;
}

static bool draw_next_step(tumble_renderer *renderer, const frame *frame, const target *target,
                           uint32_t step)
{
    const bool is_drawn = (step > 0 || draw_shadows(renderer, frame)) &&
                          draw_step(renderer, frame, target, step, true);
    if (is_drawn)
        renderer->next_step = (step + 1) % STILL_STEPS;
    else if (renderer->pipeline.error.status == TUMBLE_ERROR_CANCELLED)
        renderer->next_step = step;
    return is_drawn;
}

static bool draw_draft(tumble_renderer *renderer, const frame *unshadowed, const target *target)
{
    pipeline *pipeline = &renderer->pipeline;
    frame frame = *unshadowed;
    if (!shadows_draw(&renderer->shadows, pipeline, &frame))
        return false;
    shadows_apply(&renderer->shadows, &frame.lighting, 0, 1);
    // Eye-dome lighting needs every tile's depths, so such a draft is a still of one step.
    return frame.has_eye_dome
               ? still_draw_step(&renderer->accumulator, pipeline, &frame, target, 0, true)
               : pipeline_draw(pipeline, &frame, target);
}

// `step` is the one step of a still to draw, or NULL for all of them.
static bool draw_elements(tumble_renderer *renderer, const frame *frame, target target,
                          const uint32_t *step)
{
    if (!target.pixels)
        return pipeline_draw(&renderer->pipeline, frame, &target);
    if (frame->look.draft)
        return draw_draft(renderer, frame, &target);
    return step ? draw_next_step(renderer, frame, &target, *step)
                : draw_still(renderer, frame, target);
}

// Splats go over all else, as far back as the distances of that allow. They are smooth and have
// their own light, so by themselves they make a still in one step.
static bool draw_picture(tumble_renderer *renderer, const frame *frame, const tumble_image *image,
                         const uint32_t *step)
{
    const target target = {.rows = {0, frame->height},
                           .pixels = image->pixels,
                           .distances = image->depth,
                           .normals = image->normals,
                           .parts = image_parts(image),
                           .faces = image->faces,
                           .stride = image_stride(image)};
    const pose *pose = frame->pose;
    if (pose->splat_count == 0 || !look_draws_splats(&frame->look))
        return draw_elements(renderer, frame, target, step);
    pipeline *pipeline = &renderer->pipeline;
    struct target under = target;
    under.distances = NULL;
    if (pose->splat_count < pose->vertex_count || frame->look.backdrop || image->normals ||
        image_parts(image) || image->faces) {
        if (!ARENA_RESERVE(&pipeline->memory, renderer->splats.mesh_distances,
                           target.stride * image->height))
            return false;
        under.distances = renderer->splats.mesh_distances.items;
        if (!draw_elements(renderer, frame, under, step))
            return false;
    }
    return splat_pass_draw(&renderer->splats, pipeline, frame, &target, under.distances);
}

// An outline is a solid picture, with lines inked over it wherever its distances let them show.
static bool draw_outlined(tumble_renderer *renderer, const frame *frame, const tumble_image *image,
                          const uint32_t *step)
{
    pipeline *pipeline = &renderer->pipeline;
    struct frame solid = *frame;
    solid.look.style = TUMBLE_SOLID;
    const size_t stride = image_stride(image);
    if (!ARENA_RESERVE(&pipeline->memory, renderer->outline.distances, stride * image->height))
        return false;
    tumble_image own = *image;
    own.depth = renderer->outline.distances.items;
    if (!draw_picture(renderer, &solid, &own, step))
        return false;
    for (size_t y = 0; image->depth && (!step || *step == 0) && y < image->height; y++)
        memcpy(image->depth + y * stride, own.depth + y * stride, image->width * sizeof(float));
    return outline_draw(&renderer->outline, pipeline, frame, image);
}

static void choose_how_to_stop(tumble_renderer *renderer, bool is_step, bool is_draft)
{
    pipeline *pipeline = &renderer->pipeline;
    pipeline->stop_context = renderer;
    // A draft goes straight into the pixels, which a cancelled step must leave whole.
    if (is_step)
        pipeline->wants_stop = renderer->wants_stop && !is_draft ? step_wants_stop : NULL;
    else
        pipeline->wants_stop = renderer->options.progress ? progress_wants_stop : NULL;
    renderer->progress =
        (progress){.step_count = 1, .next_report = clock_seconds() + PROGRESS_INTERVAL};
}

static bool check_attribute(const tumble_look *look, const tumble_model *model, tumble_error *error)
{
    const tumble_attribute *attribute = look->attribute;
    return (look->channel != TUMBLE_CHANNEL_DEFECTS && look->channel != TUMBLE_CHANNEL_DEVIATION) ||
           (attribute && attribute->name == channel_attribute(look->channel) &&
            attribute->geometries == model->geometries && !model_is_of_objects(model)) ||
           error_set(error, TUMBLE_ERROR_ARGUMENT,
                     "the look lacks this model's attribute for its channel");
}

// A still's later steps keep what its first step found: the room, and the lamps with their
// shadows.
static bool light_frame(tumble_renderer *renderer, frame *frame, uint32_t step)
{
    pipeline *pipeline = &renderer->pipeline;
    const bool is_physical = look_is_physical(&frame->look);
    if ((is_physical || frame->look.backdrop) &&
        !lighting_create(&frame->lighting, &frame->look, &frame->camera))
        return false;
    if (!is_physical)
        return true;
    if (step == 0 && !shadows_find_room(&renderer->room, pipeline, frame))
        return false;
    frame->lighting.room = renderer->room;
    if (step == 0 && !lamps_light(&renderer->lamps, &pipeline->memory, frame))
        return false;
    if (renderer->lamps.lit.count > 0 || frame->look.lights == TUMBLE_LIGHTS_ONLY)
        frame->lamps = &renderer->lamps;
    return true;
}

static tumble_status render(tumble_renderer *renderer, const tumble_model *model,
                            const tumble_camera *camera, const tumble_look *given_look,
                            const tumble_image *image, const uint32_t *step)
{
    tumble_error *error = &renderer->pipeline.error;
    pipeline_clear_error(&renderer->pipeline);
    // A still that other drawing has interrupted starts again.
    const uint32_t this_step = step && *step == renderer->next_step ? *step : 0;
    renderer->next_step = 0;

    tumble_look look = given_look ? *given_look : (tumble_look){0};
    if (!channel_is_measured(look.channel))
        look.attribute = NULL;
    if (look.detail &&
        (look.attribute || look.detail->geometries != model->geometries || image->faces))
        look.detail = NULL;
    if (look.lights == TUMBLE_LIGHTS_AUTO && model->scene.has_callers_lamps)
        look.lights = TUMBLE_LIGHTS_ON;
    if (image->background)
        look.background = 0;
    choose_how_to_stop(renderer, step, look.draft);
    frame frame;
    if (!image_check(image, error) || !check_attribute(&look, model, error) ||
        !frame_create(&frame, &model->pose, camera, &look, image->width, image->height, error))
        return error->status;
    const bool is_outlined = look.style == TUMBLE_OUTLINE && image->pixels;
    if ((!image->pixels || light_frame(renderer, &frame, this_step)) &&
        (is_outlined ? draw_outlined : draw_picture)(renderer, &frame, image,
                                                     step ? &this_step : NULL))
        image_finish(image, model, this_step == 0, renderer->pipeline.pool);
    else if (error->status == TUMBLE_OK)
        error_out_of_memory(error);
    return error->status;
}

static tumble_status refuse_null(tumble_renderer *renderer, const tumble_model *model,
                                 const tumble_camera *camera, const tumble_image *image)
{
    error_set(renderer ? &renderer->pipeline.error : NULL, TUMBLE_ERROR_ARGUMENT, "the %s is NULL",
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
    const tumble_status status = has_all ? render(renderer, model, camera, look, image, step)
                                         : refuse_null(renderer, model, camera, image);
    if (step)
        *step = has_all ? renderer->next_step : 0;
    return status;
}

tumble_status tumble_render(tumble_renderer *renderer, const tumble_model *model,
                            const tumble_camera *camera, const tumble_look *look,
                            const tumble_image *image)
{
    return renderer && model && camera && image ? render(renderer, model, camera, look, image, NULL)
                                                : refuse_null(renderer, model, camera, image);
}

// Many views

typedef struct view_batch {
    tumble_renderer *renderer;
    const tumble_model *model;
    const tumble_camera *cameras;
    const tumble_look *look;
    const tumble_image *images;
    atomic_uint started_count;
    atomic_bool has_failed;
    uint32_t count;
} view_batch;

// Only the calling thread, which is worker 0, reports.
static bool batch_goes_on(void *context, double fraction)
{
    (void)fraction;
    view_batch *batch = context;
    tumble_renderer *renderer = batch->renderer;
    return !renderer->options.progress ||
           !progress_wants_stop(renderer, (batch->started_count - 1.0) / batch->count);
}

static bool batch_is_whole(void *context, double fraction)
{
    (void)fraction;
    return !((view_batch *)context)->has_failed;
}

// The first view to fail gives the error.
static void draw_view(void *context, uint32_t job, uint32_t worker)
{
    view_batch *batch = context;
    if (batch->has_failed)
        return;
    batch->started_count++;
    tumble_renderer *renderer = batch->renderer, **helper = &renderer->helpers[worker];
    tumble_error error = {0};
    if (worker == 0 && !batch_goes_on(batch, 0))
        error_set(&error, TUMBLE_ERROR_CANCELLED, "the drawing was cancelled");
    else if (!*helper)
        *helper = tumble_renderer_create(
            &(tumble_renderer_options){.threads = 1, .cpu = renderer->options.cpu}, &error);
    if (*helper && error.status == TUMBLE_OK) {
        (*helper)->options.progress = worker == 0 ? batch_goes_on : batch_is_whole;
        (*helper)->options.progress_context = batch;
        if (render(*helper, batch->model, &batch->cameras[job], batch->look, &batch->images[job],
                   NULL) != TUMBLE_OK)
            error = (*helper)->pipeline.error;
    }
    if (error.status != TUMBLE_OK && !atomic_exchange(&batch->has_failed, true))
        renderer->pipeline.error = error;
}

// A small picture has too few tiles to share out, so each thread takes whole views. With fewer
// views than threads, those that would be idle are better used within each view.
tumble_status tumble_render_views(tumble_renderer *renderer, const tumble_model *model,
                                  const tumble_camera *cameras, const tumble_look *look,
                                  const tumble_image *images, uint32_t count)
{
    if (!renderer || !model || (count > 0 && (!cameras || !images)))
        return refuse_null(renderer, model, cameras, images);
    pipeline *pipeline = &renderer->pipeline;
    pipeline_clear_error(pipeline);
    const uint32_t workers = pool_worker_count(pipeline->pool);
    if (count < 2 || 2 * (uint64_t)count <= workers) {
        for (uint32_t i = 0; i < count && pipeline->error.status == TUMBLE_OK; i++)
            render(renderer, model, &cameras[i], look, &images[i], NULL);
        return pipeline->error.status;
    }
    renderer->next_step = 0;
    choose_how_to_stop(renderer, false, false);
    pool_run(pipeline->pool, count, draw_view,
             &(view_batch){renderer, model, cameras, look, images, .count = count});
    return pipeline->error.status;
}
