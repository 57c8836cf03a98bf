// A pass is three rounds of jobs: select the placements, cull each block of clusters, and draw each
// tile. The pool finishes one round before it starts the next.
#include "render/pipeline.h"

#include "base/error.h"
#include "os/clock.h"

#include <assert.h>

bool pipeline_create(pipeline *pipeline, const kernels *kernels, uint32_t thread_count)
{
    pipeline->kernels = kernels;
    pipeline->selection.memory = &pipeline->memory;
    pipeline->pool = pool_create(thread_count);
    if (!pipeline->pool)
        return false;
    const uint32_t worker_count = pool_worker_count(pipeline->pool);
    pipeline->tiles = arena_allocate(&pipeline->memory, worker_count, sizeof *pipeline->tiles);
    for (uint32_t i = 0; pipeline->tiles && i < worker_count; i++)
        tile_initialize(&pipeline->tiles[i]);
    pipeline->residency = residency_create(worker_count);
    return pipeline->tiles && pipeline->residency;
}

void pipeline_free(pipeline *pipeline)
{
    residency_destroy(pipeline->residency);
    for (uint32_t i = 0; pipeline->tiles && i < pool_worker_count(pipeline->pool); i++)
        arena_free(&pipeline->tiles[i].memory);
    for (size_t i = 0; i < pipeline->selection.baked.count; i++)
        arena_free(&pipeline->selection.baked.items[i].memory);
    pool_destroy(pipeline->pool);
    section_free(&pipeline->cap.section);
    arena_free(&pipeline->memory);
}

void pipeline_clear_error(pipeline *pipeline)
{
    pipeline->error.status = TUMBLE_OK;
    pipeline->error.message[0] = '\0';
    pipeline->memory.has_failed = false;
    for (uint32_t i = 0; i < pool_worker_count(pipeline->pool); i++)
        pipeline->tiles[i].memory.has_failed = false;
}

// What the jobs of one pass share.
typedef struct pass {
    pipeline *pipeline;
    const frame *frame;
    const target *target;
    tile_kernel *kernel;
    bool may_stop;
    schedule *schedule;
    const behind_level *level; // The level of the picture behind glass that is being shrunk to.
} pass;

// Only the calling thread asks. The other threads see the answer before their next job.
static bool should_stop(const pass *pass, uint32_t worker, double tile_share)
{
    pipeline *pipeline = pass->pipeline;
    if (!pass->may_stop)
        return false;
    if (worker == 0 && !pipeline->is_stopped &&
        pipeline->wants_stop(pipeline->stop_context, tile_share))
        pipeline->is_stopped = true;
    return pipeline->is_stopped;
}

static void cull_job(void *context, uint32_t job, uint32_t worker)
{
    const pass *pass = context;
    if (!should_stop(pass, worker, 0))
        cull_block(pass->frame, &pass->pipeline->selection, pass->pipeline->kernels, job);
}

static tile *place_tile(const pass *pass, uint32_t number, uint32_t worker)
{
    const frame *frame = pass->frame;
    const uint32_t columns = job_count_for((size_t)frame->width, TILE_WIDTH);
    const int32_t x = (int32_t)(number % columns) * TILE_WIDTH,
                  y = pass->target->rows.begin + (int32_t)(number / columns) * TILE_HEIGHT;
    tile *tile = &pass->pipeline->tiles[worker];
    tile_place(tile, x, y, MIN(frame->width - x, TILE_WIDTH), MIN(frame->height - y, TILE_HEIGHT));
    return tile;
}

// Returns the time at which the tile was done.
static double draw_timed(const pass *pass, tile *tile, uint32_t number, double start)
{
    pass->kernel(pass->frame, pass->target, tile);
    const double end = clock_seconds();
    _Atomic uint64_t *time = &pass->schedule->times.items[number];
    const uint64_t nanoseconds = (uint64_t)((end - start) * 1e9);
    // Adding has to wait for the cache line, and only slices need to add.
    if (slice_end(tile) - slice_begin(tile) < TILE_PIXELS)
        atomic_fetch_add_explicit(time, nanoseconds, memory_order_relaxed);
    else
        atomic_store_explicit(time, nanoseconds, memory_order_relaxed);
    return end;
}

static void scheduled_job(void *context, uint32_t number, uint32_t worker)
{
    const pass *pass = context;
    const tile_job *job = &pass->schedule->jobs.items[number];
    if (should_stop(pass, worker, job->progress))
        return;
    double now = clock_seconds();
    for (uint32_t i = 0; i < job->quick_count; i++) {
        const uint32_t quick = pass->schedule->quick_tiles.items[job->first_quick + i];
        tile *tile = place_tile(pass, quick, worker);
        tile->has_successor = true;
        now = draw_timed(pass, tile, quick, now);
    }
    tile *tile = place_tile(pass, job->tile, worker);
    tile->slice_top = job->slice_top;
    tile->slice_bottom = job->slice_bottom;
    draw_timed(pass, tile, job->tile, now);
}

// A still's sums belong to whole tiles. The end of a line can be nearer than its cluster's box, so
// a slice that found the box hidden could differ from the whole tile by a pixel.
static bool may_slice(const frame *frame, const target *target)
{
    const tumble_style style = frame->look.style;
    return !target->accumulator && frame->pose->element_counts[LINES] == 0 &&
           (style == TUMBLE_SOLID || style == TUMBLE_EDGES || style == TUMBLE_POINTS);
}

static bool draw_tiles(pass *pass)
{
    pipeline *pipeline = pass->pipeline;
    const target *target = pass->target;
    pass->schedule = &pipeline->schedules[target_has_colors(target)];
    if (!schedule_plan(pass->schedule, &pipeline->memory, pass->frame->width, target->rows,
                       pool_worker_count(pipeline->pool), may_slice(pass->frame, target)))
        return false;
    pool_run(pipeline->pool, (uint32_t)pass->schedule->jobs.count, scheduled_job, pass);
    for (uint32_t i = 0; i < pool_worker_count(pipeline->pool); i++)
        if (pipeline->tiles[i].memory.has_failed)
            return false;
    return !pipeline->is_stopped ||
           error_set(&pipeline->error, TUMBLE_ERROR_CANCELLED, "the drawing was cancelled");
}

static void plain_job(void *context, uint32_t job, uint32_t worker)
{
    const pass *pass = context;
    pass->kernel(pass->frame, pass->target, place_tile(pass, job, worker));
}

void pipeline_run(pipeline *pipeline, tile_kernel *kernel, const frame *frame, const target *target)
{
    pool_run(pipeline->pool, count_tiles(frame->width, target->rows), plain_job,
             &(pass){pipeline, frame, target, kernel, .may_stop = false});
}

// The tiles beside the picture behind glass are left out.
static void behind_job(void *context, uint32_t job, uint32_t worker)
{
    const pass *pass = context;
    const behind_level *level = pass->pipeline->behind.levels;
    tile *tile = place_tile(pass, job, worker);
    if (tile->x >= level->left && tile->x < level->right && !should_stop(pass, worker, 0))
        pass->kernel(pass->frame, pass->target, tile);
}

static void shrink_job(void *context, uint32_t row, uint32_t worker)
{
    (void)worker;
    const pass *pass = context;
    pass->pipeline->kernels->shrink_behind(pass->level, pass->level->top + (int32_t)row);
}

// Fills the draw list and the cap for the pass's frame. Returns false when out of memory.
static bool cull_frame(pass *pass, frame *frame)
{
    assert(frame == pass->frame);
    pipeline *pipeline = pass->pipeline;
    selection *selection = &pipeline->selection;
    if (!selection_fill(selection, frame, pipeline->kernels, pipeline->pool) ||
        !draw_list_reserve(&pipeline->list, &pipeline->memory, selection->list.count,
                           selection->cluster_count) ||
        !cap_prepare(&pipeline->cap, &pipeline->memory, frame))
        return false;
    // Any tile may be touched by every entry of the draw list.
    for (uint32_t i = 0; i < pool_worker_count(pipeline->pool); i++)
        if (!tile_reserve_draws(&pipeline->tiles[i], pipeline->list.entry_capacity))
            return false;
    frame->list = pipeline->list;
    frame->has_swarms = selection->has_swarms;
    pool_run(pipeline->pool, job_count_for(selection->cluster_count, BLOCK_OF_ENTRIES), cull_job,
             pass);
    return true;
}

// Draws the opaque surfaces over nothing, for glass to look at, and leaves the draw list as it was.
// Returns false when out of memory.
static bool draw_behind(pass *whole, frame *whole_frame)
{
    pipeline *pipeline = whole->pipeline;
    const behind_level *levels = pipeline->behind.levels;
    frame frame = behind_frame(&pipeline->behind, whole->frame);
    const target target = {.rows = {levels->top, levels->bottom},
                           .pixels = levels->texels,
                           .stride = (size_t)levels->stride,
                           .skips_translucent = true};
    pass pass = *whole;
    pass.frame = &frame;
    pass.target = &target;
    const bool is_coarse = pipeline->behind.texel_size > 1;
    if (is_coarse && !cull_frame(&pass, &frame))
        return false;
    pool_run(pipeline->pool, count_tiles(frame.width, target.rows), behind_job, &pass);
    for (int32_t i = 1; i < pipeline->behind.level_count && !pipeline->is_stopped; i++)
        pool_run(pipeline->pool, (uint32_t)(levels[i].bottom - levels[i].top), shrink_job,
                 &(struct pass){pipeline, .level = &levels[i]});
    return !is_coarse || cull_frame(whole, whole_frame);
}

// Makes the pipeline's own copy of the frame, which becomes the pass's, and fills its draw list.
// Returns false when out of memory.
static bool start_pass(pass *pass, const frame *given, frame *frame)
{
    pipeline *pipeline = pass->pipeline;
    if (!material_table_fill(&pipeline->materials, &pipeline->memory, given->pose, &given->look,
                             given->has_vertex_colors))
        return false;
    for (size_t i = 0; pass->target && pass->target->skips_glass && i < pipeline->materials.count;
         i++) {
        draw_material *material = &pipeline->materials.items[i];
        if (material_is_glass(material->source))
            material->alpha_modes[0] = material->alpha_modes[1] = ALPHA_INVISIBLE;
    }
    residency_prepare(pipeline->residency, &pipeline->materials);

    *frame = *given;
    frame->materials = pipeline->materials;
    frame->cap = &pipeline->cap;
    pass->frame = frame;
    pipeline->is_stopped = false;
    return cull_frame(pass, frame);
}

bool pipeline_cull(pipeline *pipeline, const frame *given, frame *culled)
{
    return start_pass(&(pass){.pipeline = pipeline}, given, culled);
}

bool pipeline_draw_again(pipeline *pipeline, const frame *given, const target *target)
{
    assert(target->rows.begin % TILE_HEIGHT == 0 && target->rows.end <= given->height);
    frame frame;
    pass pass = {pipeline, .target = target, .kernel = pipeline->kernels->draw,
                 .may_stop = pipeline->wants_stop != NULL};
    if (!start_pass(&pass, given, &frame))
        return false;
    if (frame.materials.has_refraction && target_has_colors(target) &&
        look_is_physical(&frame.look) && !pipeline->is_stopped) {
        if (!behind_prepare(&pipeline->behind, &pipeline->memory, &frame) ||
            (pipeline->behind.level_count > 0 && !draw_behind(&pass, &frame)))
            return false;
        frame.behind = pipeline->behind.level_count > 0 ? &pipeline->behind : NULL;
    }
    return draw_tiles(&pass);
}

// A frame counts the mip levels that its pixels want. Unless the renderer streams, the missing
// levels are decoded and the frame is drawn again. Each round makes some texture finer, so the
// loop ends.
bool pipeline_draw(pipeline *pipeline, const frame *frame, const target *target)
{
    residency *residency = pipeline->residency;
    const size_t pixel_count = (size_t)frame->width * (size_t)frame->height;
    // Nobody draws a shadow or a depth map again when a cut-out texture arrives.
    const bool streams = pipeline->streams_textures && target_has_colors(target);
    residency_verdict verdict;
    do {
        residency_begin_frame(residency, target_has_colors(target));
        if (!pipeline_draw_again(pipeline, frame, target))
            return false;
        verdict =
            residency_settle(residency, &pipeline->materials, pixel_count, streams, pipeline->pool);
    } while (verdict == RESIDENCY_DECODED);
    return verdict == RESIDENCY_SETTLED ||
           (verdict == RESIDENCY_OVERSHOT && pipeline_draw_again(pipeline, frame, target));
}
