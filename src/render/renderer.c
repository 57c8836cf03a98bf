// A frame is three rounds of jobs: prepare each instance, cull each block of clusters, and draw
// each tile. A step of refinement adds a fourth, over the rows.
#include "base/error.h"
#include "camera/camera.h"
#include "model/model.h"
#include "render/cap.h"
#include "render/cull.h"
#include "render/lighting/shadows.h"
#include "render/residency.h"
#include "render/workers.h"

enum { INSTANCES_PER_JOB = 256, ROWS_PER_JOB = 16 };

struct tumble_renderer {
    pool *pool;
    tumble_cpu cpu;
    const kernels *kernels;
    tile *tiles; // One for each worker.
    tumble_error error;

    // These grow to suit the largest model, so that a warm frame allocates nothing.
    draw_list list;
    material_table materials;
    uint32_t *tile_lists;
    size_t tile_list_length;

    residency *residency;
    bool streams_textures;

    const pose *pose;
    frame frame;
    cap cap;
    refinement refinement;
    shadows shadows;
    const tumble_image *refined_image;
    uint32_t next_step; // Of the refinement in progress, or 0.
};

static tile *create_tiles(uint32_t count)
{
    tile *tiles = memory_allocate(count, sizeof *tiles);
    for (uint32_t i = 0; tiles && i < count; i++)
        tile_initialize(&tiles[i]);
    return tiles;
}

tumble_renderer *tumble_renderer_create(const tumble_renderer_options *options, tumble_error *error)
{
    if (options && !IS_ZEROED(options->reserved)) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "the options' reserved fields are not zero");
        return NULL;
    }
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
    if (renderer && renderer->pool) {
        renderer->tiles = create_tiles(pool_worker_count(renderer->pool));
        renderer->residency = residency_create(pool_worker_count(renderer->pool));
    }
    if (renderer && renderer->tiles && renderer->residency)
        return renderer;
    tumble_renderer_destroy(renderer);
    error_out_of_memory(error);
    return NULL;
}

void tumble_renderer_destroy(tumble_renderer *renderer)
{
    if (!renderer)
        return;
    residency_destroy(renderer->residency);
    pool_destroy(renderer->pool);
    free(renderer->tiles);
    free(renderer->tile_lists);
    draw_list_free(&renderer->list);
    material_table_free(&renderer->materials);
    cap_free(&renderer->cap);
    refinement_free(&renderer->refinement);
    shadows_free(&renderer->shadows);
    free(renderer);
}

pool *renderer_workers(tumble_renderer *renderer)
{
    return renderer->pool;
}

tumble_cpu tumble_renderer_cpu(const tumble_renderer *renderer)
{
    return renderer ? renderer->cpu : TUMBLE_CPU_BASELINE;
}

const tumble_error *tumble_renderer_error(const tumble_renderer *renderer)
{
    static const tumble_error absent = {TUMBLE_ERROR_ARGUMENT, "the renderer is NULL"};
    return renderer ? &renderer->error : &absent;
}

void tumble_renderer_stream_textures(tumble_renderer *renderer, bool streams)
{
    if (renderer)
        renderer->streams_textures = streams;
}

tumble_texture_state tumble_renderer_texture_state(const tumble_renderer *renderer)
{
    return renderer ? residency_state(renderer->residency) : TUMBLE_TEXTURES_COMPLETE;
}

static bool reserve_tile_lists(tumble_renderer *renderer)
{
    const size_t length = renderer->list.entry_capacity + MAX_LANES;
    if (length <= renderer->tile_list_length)
        return true;
    const uint32_t worker_count = pool_worker_count(renderer->pool);
    uint32_t *lists = memory_allocate(TILE_LISTS * worker_count, length * sizeof *lists);
    if (!lists)
        return false;
    free(renderer->tile_lists);
    renderer->tile_lists = lists;
    renderer->tile_list_length = length;
    for (uint32_t i = 0; i < worker_count; i++)
        tile_use_lists(&renderer->tiles[i], lists + TILE_LISTS * i * length, length);
    return true;
}

static void instance_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const tumble_renderer *renderer = context;
    const job_range range = job_range_of(job, INSTANCES_PER_JOB, renderer->pose->placement_count);
    for (size_t i = range.begin; i < range.end; i++)
        cull_prepare_instance(&renderer->frame, renderer->pose, (uint32_t)i);
}

static void cull_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const tumble_renderer *renderer = context;
    cull_block(&renderer->frame, renderer->pose, renderer->kernels, job);
}

static void tile_job(void *context, uint32_t job, uint32_t worker)
{
    const tumble_renderer *renderer = context;
    frame_place_tile(&renderer->frame, &renderer->tiles[worker], job);
    renderer->kernels->draw(&renderer->frame, &renderer->tiles[worker]);
}

static bool draw_frame(tumble_renderer *renderer)
{
    const pose *pose = renderer->pose;
    frame *frame = &renderer->frame;
    if (!draw_list_reserve(&renderer->list, pose->placement_count, pose->cluster_count) ||
        !reserve_tile_lists(renderer) ||
        !material_table_fill(&renderer->materials, &pose->scene->catalog, &frame->look,
                             frame->has_vertex_colors) ||
        !cap_prepare(&renderer->cap, frame, pose))
        return error_out_of_memory(&renderer->error);
    frame->list = renderer->list;
    frame->materials = renderer->materials;
    frame->cap = &renderer->cap;

    pool *pool = renderer->pool;
    pool_run(pool, job_count_for(pose->placement_count, INSTANCES_PER_JOB), instance_job, renderer);
    pool_run(pool, job_count_for(pose->cluster_count, BLOCK_OF_ENTRIES), cull_job, renderer);
    pool_run(pool, frame_tile_count(frame), tile_job, renderer);
    return true;
}

// A frame counts the mip levels that it went without. Unless the renderer streams, those are
// decoded and the frame is drawn again. Each round makes some texture finer, so they end.
static bool draw_with_textures(tumble_renderer *renderer)
{
    residency *residency = renderer->residency;
    const size_t pixel_count = (size_t)renderer->frame.width * (size_t)renderer->frame.height;
    for (bool must_redraw = true; must_redraw;) {
        residency_begin_frame(residency);
        if (!draw_frame(renderer))
            return false;
        if (!residency_note_demands(residency, &renderer->materials, pixel_count))
            return error_out_of_memory(&renderer->error);
        if (renderer->streams_textures && residency_decode_later(residency))
            break;
        if (!residency_decode_now(residency, renderer->pool, &must_redraw))
            return error_out_of_memory(&renderer->error);
    }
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

static bool refine(tumble_renderer *renderer, const tumble_image *image, uint32_t step)
{
    frame *frame = &renderer->frame;
    refinement *refinement = &renderer->refinement;
    const bool has_occlusion = look_is_physical(&frame->look);
    if (step == 0 && !refinement_start(refinement, frame->width, frame->height, has_occlusion))
        return error_out_of_memory(&renderer->error);
    if (refinement->width != frame->width || refinement->height != frame->height)
        return error_set(&renderer->error, TUMBLE_ERROR_ARGUMENT,
                         "the image changed its size between steps");

    const displacement shift = refinement_prepare_step(refinement, step);
    if (has_occlusion)
        shadows_apply(&renderer->shadows, &frame->lighting, step, REFINEMENT_STEPS);
    frame->view.axis_x += shift.x;
    frame->view.axis_y += shift.y;
    frame->pixels = refinement->pixels;
    frame->stride = refinement->stride;
    frame->depths = refinement->depths;
    frame->depth_stride = refinement->depth_stride;
    if (step > 0) {
        frame->distances = NULL;
        frame->maps = (frame_maps){0};
    }
    if (!(step == 0 ? draw_with_textures(renderer) : draw_frame(renderer)))
        return false;

    renderer->refined_image = image;
    pool_run(renderer->pool, job_count_for(image->height, ROWS_PER_JOB), refine_job, renderer);
    renderer->next_step = (step + 1) % REFINEMENT_STEPS;
    return true;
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
    is_drawn = is_drawn && draw_frame(renderer);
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

static tumble_status draw_step(tumble_renderer *renderer, const pose *pose,
                               const tumble_camera *camera, const tumble_look *look,
                               const tumble_image *image, uint32_t *step)
{
    // A refinement that other drawing has interrupted starts again.
    const uint32_t this_step = *step == renderer->next_step ? *step : 0;
    renderer->next_step = 0;
    renderer->pose = pose;
    renderer->error.status = TUMBLE_OK;
    renderer->error.message[0] = '\0';
    if (frame_create(&renderer->frame, pose, camera, look, image, &renderer->error) &&
        prepare_light(renderer, *camera, this_step)) {
        if (!image->pixels)
            draw_frame(renderer);
        else if (look->draft)
            draw_with_textures(renderer);
        else
            refine(renderer, image, this_step);
    }
    if (renderer->error.status == TUMBLE_OK && image->pixels &&
        image->format == TUMBLE_PIXELS_RGBA8)
        reorder_to_rgba(image);
    *step = renderer->next_step;
    return renderer->error.status;
}

tumble_status tumble_render_step(tumble_renderer *renderer, const tumble_model *model,
                                 const tumble_camera *camera, const tumble_look *look,
                                 const tumble_image *image, uint32_t *step)
{
    if (renderer && model && camera && image && step)
        return draw_step(renderer, &model->pose, camera, look ? look : &(tumble_look){0}, image,
                         step);
    if (step)
        *step = 0;
    error_set(renderer ? &renderer->error : NULL, TUMBLE_ERROR_ARGUMENT, "the %s is NULL",
              !model    ? "model"
              : !camera ? "camera"
              : !image  ? "image"
                        : "step");
    return TUMBLE_ERROR_ARGUMENT;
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
