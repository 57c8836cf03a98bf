#include "render/refinement.h"

#include "render/tile.h"
#include "render/view.h"

#include <math.h>

static size_t whole_vectors(int32_t count)
{
    return ((size_t)count + MAX_LANES - 1) / MAX_LANES * MAX_LANES;
}

static void clear_depths(float *depths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        depths[i] = NO_DEPTH;
}

bool refinement_start(refinement *refinement, int32_t width, int32_t height, row_range rows,
                      bool has_occlusion)
{
    const int32_t reach = 2 + (width < height ? width : height) / 14;
    const size_t stride = whole_vectors(width), margin = whole_vectors(reach);
    const int32_t beyond = has_occlusion ? (reach / TILE_HEIGHT + 1) * TILE_HEIGHT : 0;
    const row_range depth_rows = {rows.begin > beyond ? rows.begin - beyond : 0,
                                  rows.end + beyond < height ? rows.end + beyond : height};
    const size_t plane = stride * (size_t)(rows.end - rows.begin), depth_stride = stride + margin;
    const size_t depth_plane = depth_stride * (size_t)(depth_rows.end - depth_rows.begin) + margin;
    const size_t size = (3 * plane + (has_occlusion ? plane + depth_plane : 0)) * sizeof(uint32_t);
    if (size > refinement->memory_size) {
        refinement_free(refinement);
        refinement->memory = memory_allocate(size, 1);
        if (!refinement->memory)
            return false;
        refinement->memory_size = size;
    }
    uint32_t *planes = refinement->memory;
    *refinement = (struct refinement){
        .width = width,
        .height = height,
        .has_occlusion = has_occlusion,
        .rows = rows,
        .depth_rows = depth_rows,
        .dome_reach = 2 + reach / 60,
        .reach = reach,
        .stride = stride,
        .pixels = planes,
        .red_blue = planes + plane,
        .alpha_green = planes + 2 * plane,
        .depth_stride = depth_stride,
        .memory = refinement->memory,
        .memory_size = refinement->memory_size,
    };
    if (!has_occlusion)
        return true;
    refinement->occlusions = (float *)(planes + 3 * plane);
    refinement->depths = refinement->occlusions + plane + margin;
    clear_depths(refinement->depths - margin, margin);
    for (int32_t y = depth_rows.begin; y < depth_rows.end; y++)
        clear_depths(refinement_depth_row(refinement, y) + width, depth_stride - (size_t)width);
    return true;
}

// All the steps' taps together make a sunflower spiral, denser toward its middle. Every pixel
// uses the same ones, so they are plain vector loads, and the result has no noise to blur away.
static displacement spiral_tap(uint32_t number, int32_t reach)
{
    const double golden_angle = M_PI * (3 - sqrt(5));
    const double along = (number + 0.5) / (REFINEMENT_STEPS * OCCLUSION_TAPS);
    const double radius = 1.5 + (reach - 2) * along * sqrt(along);
    return (displacement){(int32_t)lround(radius * cos(number * golden_angle)),
                          (int32_t)lround(radius * sin(number * golden_angle))};
}

// In subpixels. They are evenly spread across a pixel, down it and along both its diagonals, and
// the first is at its very centre, where depth is measured.
static const displacement shifts[REFINEMENT_STEPS] = {
    {0, 0}, {128, 96}, {-66, -102}, {61, -57}, {-29, 70}, {-96, -32}, {98, 25}, {32, 128}};

displacement refinement_prepare_step(refinement *refinement, uint32_t step)
{
    refinement->step = step;
    for (uint32_t i = 0; i < OCCLUSION_TAPS; i++)
        refinement->taps[i] = spiral_tap(i * REFINEMENT_STEPS + step, refinement->reach);
    return shifts[step];
}

void refinement_free(refinement *refinement)
{
    free(refinement->memory);
    *refinement = (struct refinement){0};
}
