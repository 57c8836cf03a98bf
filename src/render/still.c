#include "render/still.h"

#include "base/error.h"

#include <assert.h>
#include <math.h>

// Occlusion looks across these shares of the picture's shorter side, and eye-dome lighting across
// this share of the first.
enum { SIDE_PER_NEAR_REACH = 14, SIDE_PER_ROOM_REACH = 3, REACH_PER_EYE_DOME_REACH = 60 };

static size_t whole_vectors(int32_t count)
{
    return ((size_t)count + MAX_LANES - 1) / MAX_LANES * MAX_LANES;
}

static void clear_depths(float *depths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        depths[i] = NO_DEPTH;
}

// All the sets' taps together make a spiral, denser toward its middle. A whole row uses the same
// taps, so they are plain vector loads. They come in opposite pairs, so that no set leans one way.
static void place_taps(tap_pair *pairs, uint32_t count, uint32_t set, double from, double to)
{
    for (uint32_t i = 0; i < count; i++) {
        const double along = (i * TAP_SETS + set + 0.5) / (TAP_SETS * count);
        const double radius = from + (to - from) * along * sqrt(along);
        const double angle = i * (GOLDEN_ANGLE / 2) + set * (M_PI / TAP_SETS);
        const float x = (float)round(radius * cos(angle)), y = (float)round(radius * sin(angle));
        pairs[i] = (tap_pair){{(int32_t)x, (int32_t)y}, x, y, x * x + y * y};
    }
}

static void aim_occlusion(accumulator *band, bool is_indoors)
{
    const int32_t side = MIN(band->width, band->height);
    band->near_reach = 2 + side / SIDE_PER_NEAR_REACH;
    band->room_reach = is_indoors ? 2 + side / SIDE_PER_ROOM_REACH : 0;
    band->eye_dome_reach = 2 + band->near_reach / REACH_PER_EYE_DOME_REACH;
    for (uint32_t set = 0; set < TAP_SETS; set++) {
        place_taps(band->near_taps[set], NEAR_PAIRS, set, 1.5, band->near_reach - 0.5);
        place_taps(band->room_taps[set], ROOM_PAIRS, set, band->near_reach, band->room_reach);
    }
}

// Lays out the table of tiles, the depths, the tones and the sums in one block. Returns false when
// out of memory.
static bool start_band(accumulator *band, arena *owner, const frame *frame, row_range rows)
{
    const bool is_physical = look_is_physical(&frame->look);
    *band = (accumulator){
        .width = frame->width,
        .height = frame->height,
        .is_physical = is_physical,
        .rows = rows,
        .tile_size = is_physical ? sizeof(tile_sums) : offsetof(tile_sums, checks),
        .memory = band->memory,
        .memory_size = band->memory_size,
    };
    aim_occlusion(band, frame->lighting.room.is_indoors);
    const int32_t reach = MAX(band->near_reach, band->room_reach) + TAP_SETS;
    const int32_t beyond = is_physical ? (reach / TILE_HEIGHT + 1) * TILE_HEIGHT : 0;
    const size_t margin = whole_vectors(reach);
    band->stride = whole_vectors(frame->width) + margin;
    band->depth_rows =
        (row_range){MAX(rows.begin - beyond, 0), MIN(rows.end + beyond, frame->height)};
    const size_t tile_count = count_tiles(frame->width, rows);
    const size_t depth_count =
        margin + band->stride * (size_t)(band->depth_rows.end - band->depth_rows.begin);
    const size_t tone_count = band->stride * (size_t)(rows.end - rows.begin);
    const size_t table_size = whole_vectors((int32_t)tile_count) * sizeof(tile_sums *);
    const size_t planes_size = is_physical ? (depth_count + tone_count) * sizeof(float) : 0;
    const size_t size = table_size + planes_size + tile_count * band->tile_size;
    if (size > band->memory_size) {
        arena_drop(owner, band->memory);
        band->memory = arena_allocate(owner, size, 1);
        band->memory_size = band->memory ? size : 0;
    }
    if (!band->memory)
        return false;
    char *memory = band->memory;
    band->tiles = memset(memory, 0, table_size);
    band->sums = memory + table_size + planes_size;
    if (!is_physical)
        return true;
    band->depths = (float *)(memory + table_size) + margin;
    band->tones = (uint32_t *)(memory + table_size) + depth_count;
    clear_depths(band->depths - margin, margin);
    for (int32_t y = band->depth_rows.begin; y < band->depth_rows.end; y++)
        clear_depths(accumulator_depth_row(band, y) + frame->width,
                     band->stride - (size_t)frame->width);
    return true;
}

// Each step's shift, in subpixels. The shifts are evenly spread across a pixel, down it and along
// both its diagonals. The first is at the pixel's very centre, where depth is measured.
static const displacement shifts[STILL_STEPS] = {{0, 0},    {128, 96},  {-66, -102}, {61, -57},
                                                 {-29, 70}, {-96, -32}, {98, 25},    {32, 128}};

bool still_draw_step(accumulator *accumulator, pipeline *pipeline, const frame *frame,
                     const target *picture, uint32_t step, bool shows_picture)
{
    assert(step < STILL_STEPS && picture->pixels);
    if (step == 0 && !start_band(accumulator, &pipeline->memory, frame, picture->rows))
        return false;
    if (accumulator->width != frame->width || accumulator->height != frame->height ||
        accumulator->is_physical != look_is_physical(&frame->look))
        return error_set(&pipeline->error, TUMBLE_ERROR_ARGUMENT,
                         "the image's size or the shading changed between steps");
    accumulator->step = step;

    struct frame shifted = *frame;
    shifted.notes_filtered = step == 0;
    shifted.view.axis_x += shifts[step].x;
    shifted.view.axis_y += shifts[step].y;
    target sums = step == 0 ? *picture : (target){0};
    sums.rows = step == 0 ? accumulator->depth_rows : accumulator->rows;
    sums.pixels = NULL;
    sums.accumulator = accumulator;
    if (!(step == 0 ? pipeline_draw : pipeline_draw_again)(pipeline, &shifted, &sums))
        return false;

    const target finished = {.rows = accumulator->rows,
                             .pixels = shows_picture ? picture->pixels : NULL,
                             .stride = picture->stride,
                             .accumulator = accumulator};
    if (step == 0 || shows_picture)
        pipeline_run(pipeline, pipeline->kernels->finish_step, frame, &finished);
    return true;
}
