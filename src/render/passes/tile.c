// One tile, from start to finish. A tile has one owner, so nothing here takes a lock.
#include "render/cap.h"
#include "render/passes/stages.h"

static void clear_visibility(tile *tile)
{
    for (int32_t i = 0; i < TILE_PIXELS; i += LANES) {
        store_floats(tile->depths + i, splat(0));
        store_ints(tile->ids + i, splat_int(NO_ID));
    }
}

void draw_clusters(const frame *frame, tile *tile, uint32_t begin, uint32_t end)
{
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t number = tile->clusters[i];
        const bool is_filled = is_style_filled(frame) &&
                               cluster_element_kind(&frame->model->clusters[number]) == TRIANGLES;
        if (is_occluded(frame, tile, number))
            continue;
        transform_vertices(frame, tile, number);
        if (is_filled)
            rasterize_triangles(frame, tile, number);
        else
            rasterize_lines_and_points(frame, tile, number);
    }
}

static void draw_tile(const frame *frame, tile *tile)
{
    bin_clusters(frame, tile);
    const bool has_cap = cap_touches(frame->cap, tile);
    if (tile->cluster_count == 0 && !has_cap) {
        write_background(frame, tile);
        return;
    }
    clear_visibility(tile);
    if (has_cap)
        cap_rasterize(frame->cap, tile);
    draw_clusters(frame, tile, 0, tile->opaque_count);
    shade_pixels(frame, tile, frame->look.background, tile->colors);
    if (has_cap)
        cap_shade(frame->cap, tile);
    if (tile->opaque_count < tile->cluster_count)
        blend_translucent_layers(frame, tile);
    write_tile(frame, tile);
}

const kernels KERNEL(kernels) = {.cull = cull_group, .draw = draw_tile, .refine = refine_row};
