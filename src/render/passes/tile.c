// One tile, from start to finish. A tile has one owner, so nothing here takes a lock.
#include "render/cap.h"
#include "render/maps.h"
#include "render/passes/stages.h"

static void clear_visibility(tile *tile)
{
    for (int32_t i = 0; i < TILE_PIXELS; i += LANES) {
        store_floats(tile->depths + i, splat(NO_DEPTH));
        store_ints(tile->ids + i, splat_int(NO_ID));
    }
}

static void resolve_colors(const frame *frame, tile *tile, bool has_cap)
{
    shade_pixels(frame, tile, frame->look.background, tile->colors);
    if (has_cap)
        cap_shade(frame->cap, tile);
    if (tile->opaque_count < tile->draw_count)
        blend_translucent_layers(frame, tile);
}

// The maps show the nearest surface even if it is translucent, but colours start from the opaque
// ones. So those wait in the arrays that peeling will use.
static void resolve_maps(const frame *frame, tile *tile)
{
    layers *spare = &tile->layers;
    const bool has_translucent = tile->opaque_count < tile->draw_count;
    if (has_translucent) {
        memcpy(spare->opaque_depths, tile->depths, sizeof spare->opaque_depths);
        memcpy(spare->ceiling_ids, tile->ids, sizeof spare->ceiling_ids);
        draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
    }
    maps_resolve(frame, tile);
    if (has_translucent) {
        memcpy(tile->depths, spare->opaque_depths, sizeof spare->opaque_depths);
        memcpy(tile->ids, spare->ceiling_ids, sizeof spare->ceiling_ids);
    }
}

static void draw_tile(const frame *frame, tile *tile)
{
    bin_clusters(frame, tile);
    const bool has_cap = cap_touches(frame->cap, tile);
    if (tile->draw_count == 0 && !has_cap) {
        write_background(frame, tile);
        if (frame_has_maps(frame))
            maps_clear(frame, tile);
        return;
    }
    clear_visibility(tile);
    if (has_cap)
        cap_rasterize(frame->cap, tile);
    draw_clusters(frame, tile, 0, tile->opaque_count);
    if (frame_has_maps(frame))
        resolve_maps(frame, tile);
    if (frame->pixels)
        resolve_colors(frame, tile, has_cap);
    else if (!frame->skips_translucent) // The nearest surface has the depth, whatever it is.
        draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
    write_tile(frame, tile);
}

const kernels KERNEL(kernels) = {
    .cull = cull_clusters, .draw = draw_tile, .eye_dome = light_eye_dome, .refine = refine_row};
