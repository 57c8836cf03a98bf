#include "render/still.h"

#include "base/error.h"

#include <assert.h>
#include <math.h>

// Occlusion looks across this share of the picture's shorter side, and eye-dome lighting across
// this share of that.
enum { SIDE_PER_REACH = 14, REACH_PER_EYE_DOME_REACH = 60 };

static size_t whole_vectors(int32_t count)
{
    return ((size_t)count + MAX_LANES - 1) / MAX_LANES * MAX_LANES;
}

static void clear_depths(float *depths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        depths[i] = NO_DEPTH;
}

// Lays out the sums, the depths and the table of tiles in one block. Returns false when out of
// memory.
static bool start_band(accumulator *band, const frame *frame, row_range rows)
{
    const bool is_physical = look_is_physical(&frame->look);
    const int32_t reach = 2 + MIN(frame->width, frame->height) / SIDE_PER_REACH;
    const int32_t beyond = is_physical ? (reach / TILE_HEIGHT + 1) * TILE_HEIGHT : 0;
    const size_t margin = whole_vectors(reach);
    *band = (accumulator){
        .width = frame->width,
        .height = frame->height,
        .is_physical = is_physical,
        .rows = rows,
        .tile_size = is_physical ? sizeof(tile_sums) : offsetof(tile_sums, emitted_red_blue),
        .depth_stride = whole_vectors(frame->width) + margin,
        .depth_rows = {MAX(rows.begin - beyond, 0), MIN(rows.end + beyond, frame->height)},
        .reach = reach,
        .eye_dome_reach = 2 + reach / REACH_PER_EYE_DOME_REACH,
        .memory = band->memory,
        .memory_size = band->memory_size,
    };
    const size_t tile_count = count_tiles(frame->width, rows);
    const size_t row_count = (size_t)(band->depth_rows.end - band->depth_rows.begin);
    const size_t table_size = whole_vectors((int32_t)tile_count) * sizeof(tile_sums *);
    const size_t depths_size =
        is_physical ? (margin + band->depth_stride * row_count) * sizeof(float) : 0;
    const size_t size = table_size + depths_size + tile_count * band->tile_size;
    if (size > band->memory_size) {
        free(band->memory);
        band->memory = memory_allocate(size, 1);
        band->memory_size = band->memory ? size : 0;
    }
    if (!band->memory)
        return false;
    char *memory = band->memory;
    band->tiles = memset(memory, 0, table_size);
    band->sums = memory + table_size + depths_size;
    if (!is_physical)
        return true;
    band->depths = (float *)(memory + table_size) + margin;
    clear_depths(band->depths - margin, margin);
    for (int32_t y = band->depth_rows.begin; y < band->depth_rows.end; y++)
        clear_depths(accumulator_depth_row(band, y) + frame->width,
                     band->depth_stride - (size_t)frame->width);
    return true;
}

// All the steps' taps together make a sunflower spiral, denser toward its middle. Every pixel uses
// the same taps, so they are plain vector loads, and the result has no noise to blur away.
static displacement spiral_tap(uint32_t number, int32_t reach)
{
    const double along = (number + 0.5) / (STILL_STEPS * OCCLUSION_TAPS);
    const double radius = 1.5 + (reach - 2) * along * sqrt(along);
    return (displacement){(int32_t)lround(radius * cos(number * GOLDEN_ANGLE)),
                          (int32_t)lround(radius * sin(number * GOLDEN_ANGLE))};
}

// Each step's shift, in subpixels. The shifts are evenly spread across a pixel, down it and along
// both its diagonals. The first is at the pixel's very centre, where depth is measured.
static const displacement shifts[STILL_STEPS] = {{0, 0},    {128, 96},  {-66, -102}, {61, -57},
                                                 {-29, 70}, {-96, -32}, {98, 25},    {32, 128}};

bool still_draw_step(accumulator *accumulator, pipeline *pipeline, const frame *frame,
                     const target *picture, uint32_t step, bool shows_picture)
{
    assert(step < STILL_STEPS && picture->pixels);
    if (step == 0 && !start_band(accumulator, frame, picture->rows))
        return error_out_of_memory(&pipeline->error);
    if (accumulator->width != frame->width || accumulator->height != frame->height ||
        accumulator->is_physical != look_is_physical(&frame->look))
        return error_set(&pipeline->error, TUMBLE_ERROR_ARGUMENT,
                         "the image's size or the shading changed between steps");
    accumulator->step = step;
    for (uint32_t i = 0; i < OCCLUSION_TAPS; i++)
        accumulator->taps[i] = spiral_tap(i * STILL_STEPS + step, accumulator->reach);

    struct frame shifted = *frame;
    shifted.view.axis_x += shifts[step].x;
    shifted.view.axis_y += shifts[step].y;
    target sums = step == 0 ? *picture : (target){0};
    sums.rows = accumulator->depth_rows;
    sums.pixels = NULL;
    sums.accumulator = accumulator;
    if (!(step == 0 ? pipeline_draw : pipeline_draw_again)(pipeline, &shifted, &sums))
        return false;

    const target finished = {.rows = accumulator->rows,
                             .pixels = shows_picture ? picture->pixels : NULL,
                             .stride = picture->stride,
                             .accumulator = accumulator};
    pipeline_run(pipeline, pipeline->kernels->finish_step, frame, &finished);
    return true;
}
