// A frame is three rounds of jobs: prepare each instance, cull each block of clusters, and draw
// each tile.
#include "render/renderer.h"

#include "base/error.h"
#include "render/cull.h"
#include "render/workers.h"

enum { INSTANCES_PER_JOB = 256 };

static tile *create_tiles(uint32_t count)
{
    tile *tiles = memory_allocate(count, sizeof *tiles);
    for (uint32_t i = 0; tiles && i < count; i++)
        tile_initialize(&tiles[i]);
    return tiles;
}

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
    levels_free(&renderer->levels);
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
    const job_range range = job_range_of(job, INSTANCES_PER_JOB, renderer->drawn->placement_count);
    for (size_t i = range.begin; i < range.end; i++)
        cull_prepare_instance(&renderer->frame, renderer->drawn, (uint32_t)i);
}

// Only the caller's thread asks. The others see the answer before their next job.
static bool should_stop(tumble_renderer *renderer, uint32_t worker)
{
    if (!renderer->may_stop)
        return false;
    if (worker == 0 && !renderer->is_stopped && renderer->wants_stop(renderer->stop_context))
        renderer->is_stopped = true;
    return renderer->is_stopped;
}

static void cull_job(void *context, uint32_t job, uint32_t worker)
{
    tumble_renderer *renderer = context;
    if (!should_stop(renderer, worker))
        cull_block(&renderer->frame, renderer->drawn, renderer->kernels, job);
}

static void tile_job(void *context, uint32_t job, uint32_t worker)
{
    tumble_renderer *renderer = context;
    if (should_stop(renderer, worker))
        return;
    const frame *frame = &renderer->frame;
    tile *tile = &renderer->tiles[worker];
    frame_place_tile(frame, tile, job);
    const bool is_in_band = tile->y >= frame->pixel_rows.begin && tile->y < frame->pixel_rows.end;
    renderer->kernels->draw(is_in_band ? frame : &renderer->margin_frame, tile);
}

bool renderer_draw_frame(tumble_renderer *renderer)
{
    frame *frame = &renderer->frame;
    const pose *pose = renderer->drawn = levels_choose(&renderer->levels, frame, renderer->pose);
    if (!pose || !draw_list_reserve(&renderer->list, pose->placement_count, pose->cluster_count) ||
        !reserve_tile_lists(renderer) ||
        !material_table_fill(&renderer->materials, &pose->scene->metadata, &frame->look,
                             frame->has_vertex_colors) ||
        !cap_prepare(&renderer->cap, frame, renderer->pose))
        return error_out_of_memory(&renderer->error);
    residency_prepare(renderer->residency, &renderer->materials);
    frame->list = renderer->list;
    frame->materials = renderer->materials;
    frame->cap = &renderer->cap;
    frame->placements = pose->placements;
    if (frame->depth_rows.begin < frame->pixel_rows.begin ||
        frame->depth_rows.end > frame->pixel_rows.end) {
        renderer->margin_frame = *frame;
        renderer->margin_frame.pixels = NULL;
        renderer->margin_frame.distances = NULL;
        renderer->margin_frame.maps = (frame_maps){0};
    }

    pool *pool = renderer->pool;
    pool_run(pool, job_count_for(pose->placement_count, INSTANCES_PER_JOB), instance_job, renderer);
    pool_run(pool, job_count_for(pose->cluster_count, BLOCK_OF_ENTRIES), cull_job, renderer);
    pool_run(pool, frame_tile_count(frame), tile_job, renderer);
    return !renderer->is_stopped ||
           error_set(&renderer->error, TUMBLE_ERROR_CANCELLED, "the step was interrupted");
}

// A frame counts the mip levels that its pixels want. Unless the renderer streams, the missing
// levels are decoded and the frame is drawn again. Each round makes some texture finer, so they
// end.
bool renderer_draw_with_textures(tumble_renderer *renderer)
{
    residency *residency = renderer->residency;
    const size_t pixel_count = (size_t)renderer->frame.width * (size_t)renderer->frame.height;
    // Nobody draws a shadow or a depth map again when a cut-out texture arrives.
    const bool streams = renderer->streams_textures && renderer->frame.pixels;
    for (;;) {
        residency_begin_frame(residency, renderer->frame.pixels);
        if (!renderer_draw_frame(renderer))
            return false;
        if (!residency_choose(residency, &renderer->materials, pixel_count))
            return error_out_of_memory(&renderer->error);
        if (streams && residency_decode_later(residency))
            return true;
        if (!residency_has_missed(residency))
            return !residency_has_overshot(residency) || renderer_draw_frame(renderer);
        if (!residency_decode_now(residency, renderer->pool))
            return error_out_of_memory(&renderer->error);
    }
}
