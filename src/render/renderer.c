// A frame is two rounds of jobs: cull each group of clusters, then draw each tile. A step of
// refinement adds a third, over the rows.
#include "base/error.h"
#include "render/cap.h"
#include "render/kernels.h"

enum { GROUPS_PER_JOB = 16, ROWS_PER_JOB = 16 };

struct tumble_renderer {
    pool *pool;
    tumble_cpu cpu;
    const kernels *kernels;
    tile *tiles; // One for each worker.

    // The footprints, and each worker's lists of clusters. It grows to suit the largest model.
    uint32_t *lists;
    size_t list_length;

    frame frame;
    cap cap;
    refinement refinement;
    const tumble_image *refined_image;
    uint32_t next_step; // Of the refinement in progress, or 0.
};

tumble_renderer *tumble_renderer_create(const tumble_renderer_options *options, tumble_error *error)
{
    tumble_cpu cpu = options ? options->cpu : TUMBLE_CPU_BEST;
    const kernels *kernels = kernels_choose(&cpu);
    if (!kernels) {
        error_set(error, TUMBLE_ERROR_UNSUPPORTED, "this processor or this build lacks %s",
                  cpu == TUMBLE_CPU_AVX2     ? "AVX2"
                  : cpu == TUMBLE_CPU_AVX512 ? "AVX-512"
                                             : "that instruction set");
        return NULL;
    }
    tumble_renderer *renderer = memory_zeroed(1, sizeof *renderer);
    if (renderer) {
        renderer->cpu = cpu;
        renderer->kernels = kernels;
        renderer->pool = pool_create(options ? options->threads : 0);
    }
    if (renderer && renderer->pool)
        renderer->tiles = memory_zeroed(pool_worker_count(renderer->pool), sizeof(tile));
    if (renderer && renderer->tiles)
        return renderer;
    tumble_renderer_destroy(renderer);
    error_out_of_memory(error);
    return NULL;
}

void tumble_renderer_destroy(tumble_renderer *renderer)
{
    if (!renderer)
        return;
    pool_destroy(renderer->pool);
    free(renderer->tiles);
    free(renderer->lists);
    cap_free(&renderer->cap);
    refinement_free(&renderer->refinement);
    free(renderer);
}

tumble_cpu tumble_renderer_cpu(const tumble_renderer *renderer)
{
    return renderer->cpu;
}

static bool make_room_for(tumble_renderer *renderer, const tumble_model *model)
{
    const size_t length = frame_list_length(model);
    if (length <= renderer->list_length)
        return true;
    const uint32_t worker_count = pool_worker_count(renderer->pool);
    uint32_t *lists =
        memory_allocate(FOOTPRINT_LISTS + TILE_LISTS * worker_count, length * sizeof *lists);
    if (!lists)
        return false;
    free(renderer->lists);
    renderer->lists = lists;
    renderer->list_length = length;
    for (uint32_t i = 0; i < worker_count; i++)
        tile_use_lists(&renderer->tiles[i], lists + (FOOTPRINT_LISTS + TILE_LISTS * i) * length,
                       length);
    return true;
}

static void cull_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const tumble_renderer *renderer = context;
    const job_range range = job_range_of(job, GROUPS_PER_JOB, frame_group_count(&renderer->frame));
    for (size_t group = range.begin; group < range.end; group++)
        renderer->kernels->cull(&renderer->frame, (uint32_t)group);
}

static void tile_job(void *context, uint32_t job, uint32_t worker)
{
    const tumble_renderer *renderer = context;
    frame_place_tile(&renderer->frame, &renderer->tiles[worker], job);
    renderer->kernels->draw(&renderer->frame, &renderer->tiles[worker]);
}

// False is out of memory.
static bool draw_frame(tumble_renderer *renderer)
{
    frame *frame = &renderer->frame;
    frame->cap = &renderer->cap;
    if (!cap_prepare(&renderer->cap, frame))
        return false;
    pool_run(renderer->pool, job_count_for(frame_group_count(frame), GROUPS_PER_JOB), cull_job,
             renderer);
    pool_run(renderer->pool, frame_tile_count(frame), tile_job, renderer);
    return true;
}

static void refine_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const tumble_renderer *renderer = context;
    const tumble_image *image = renderer->refined_image;
    const job_range range = job_range_of(job, ROWS_PER_JOB, image->height);
    for (size_t y = range.begin; y < range.end; y++)
        renderer->kernels->refine(&renderer->frame, &renderer->refinement, (int32_t)y,
                                  image->pixels + y * image_stride(image));
}

static tumble_status refine(tumble_renderer *renderer, const tumble_image *image, uint32_t step)
{
    frame *frame = &renderer->frame;
    refinement *refinement = &renderer->refinement;
    const bool has_occlusion = frame->look.shading == TUMBLE_STUDIO && is_style_filled(frame);
    if (step == 0 && !refinement_start(refinement, frame->width, frame->height, has_occlusion))
        return TUMBLE_ERROR_MEMORY;
    if (refinement->width != frame->width || refinement->height != frame->height)
        return TUMBLE_ERROR_ARGUMENT;

    const displacement shift = refinement_prepare_step(refinement, step);
    frame->view.axis_x += shift.x;
    frame->view.axis_y += shift.y;
    frame->pixels = refinement->pixels;
    frame->stride = refinement->stride;
    frame->depths = refinement->depths;
    frame->depth_stride = refinement->depth_stride;
    if (step > 0)
        frame->distances = NULL;
    if (!draw_frame(renderer))
        return TUMBLE_ERROR_MEMORY;

    renderer->refined_image = image;
    pool_run(renderer->pool, job_count_for(image->height, ROWS_PER_JOB), refine_job, renderer);
    renderer->next_step = (step + 1) % REFINEMENT_STEPS;
    return TUMBLE_OK;
}

tumble_status tumble_render_step(tumble_renderer *renderer, const tumble_model *model,
                                 const tumble_camera *camera, const tumble_look *look,
                                 const tumble_image *image, uint32_t *step)
{
    // A refinement that other drawing has interrupted starts again.
    const uint32_t this_step = *step == renderer->next_step ? *step : 0;
    *step = renderer->next_step = 0;
    if (!frame_create(&renderer->frame, model, camera, look, image))
        return TUMBLE_ERROR_ARGUMENT;
    if (!make_room_for(renderer, model))
        return TUMBLE_ERROR_MEMORY;
    frame_use_lists(&renderer->frame, renderer->lists, renderer->list_length);

    if (renderer->frame.look.draft)
        return draw_frame(renderer) ? TUMBLE_OK : TUMBLE_ERROR_MEMORY;
    const tumble_status status = refine(renderer, image, this_step);
    *step = renderer->next_step;
    return status;
}

tumble_status tumble_render(tumble_renderer *renderer, const tumble_model *model,
                            const tumble_camera *camera, const tumble_look *look,
                            const tumble_image *image)
{
    uint32_t step = 0;
    tumble_status status;
    do
        status = tumble_render_step(renderer, model, camera, look, image, &step);
    while (step);
    return status;
}
