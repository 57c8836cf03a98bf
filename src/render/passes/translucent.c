// Depth peeling, from Everitt, "Interactive Order-Independent Transparency" (2001). Each round
// draws the nearest translucent surface behind the last round's, so every pixel has its own order,
// which is right even where surfaces cross.
#include "render/passes/stages.h"
#include "render/shading/color.h"

#include <float.h>

enum { MAX_LAYERS = 64 };

static void start_peeling(tile *tile)
{
    layers *layers = &tile->layers;
    memcpy(layers->opaque_depths, tile->depths, sizeof(float[TILE_PIXELS]));
    memcpy(layers->nearest_depths, tile->depths, sizeof(float[TILE_PIXELS]));
    for (int32_t i = 0; i < TILE_PIXELS; i += LANES) {
        store_floats(layers->ceilings + i, splat(FLT_MAX));
        store_floats(layers->transmittances + i, splat(1));
        store_floats(layers->red + i, splat(0));
        store_floats(layers->green + i, splat(0));
        store_floats(layers->blue + i, splat(0));
        store_ints(layers->ceiling_ids + i, splat_int(NO_ID));
        store_ints(tile->ids + i, splat_int(NO_ID));
    }
    tile->is_peeling = true;
}

// What has been gathered so far, over the given colours.
INLINE vec3 put_behind(layers *layers, int32_t i, ints packed)
{
    const floats transmittance = load_floats(layers->transmittances + i);
    const floats share = transmittance * unpack_channel(packed, 24);
    store_floats(layers->transmittances + i, transmittance - share);
    const vec3 gathered = {load_floats(layers->red + i), load_floats(layers->green + i),
                           load_floats(layers->blue + i)};
    return scale_add(unpack_color(packed), share, gathered);
}

// Also readies the tile for the next layer, and says whether any pixel may have one.
static bool gather_layer(tile *tile)
{
    layers *layers = &tile->layers;
    bool may_have_more = false;
    for (int32_t i = 0; i < TILE_PIXELS; i += LANES) {
        const vec3 sum = put_behind(layers, i, load_ints(layers->colors + i));
        store_floats(layers->red + i, sum.x);
        store_floats(layers->green + i, sum.y);
        store_floats(layers->blue + i, sum.z);

        const mask is_hit = less(load_ints(tile->ids + i), splat_int(NO_ID));
        const floats depth = choose(is_hit, load_floats(tile->depths + i), splat(NO_DEPTH));
        const mask is_open =
            is_hit & less(splat(0.5f / 255), load_floats(layers->transmittances + i));
        may_have_more |= any(is_open);
        store_floats(layers->nearest_depths + i,
                     maximum(depth, load_floats(layers->nearest_depths + i)));
        // The winner of a tie may be a hair nearer than the last layer, which must not come again.
        store_floats(layers->ceilings + i, minimum(depth, load_floats(layers->ceilings + i)));
        // A finished pixel is given a depth that hides everything.
        store_floats(tile->depths + i,
                     choose(is_open, load_floats(layers->opaque_depths + i), splat(FLT_MAX)));
        store_ints(tile->ids + i, splat_int(NO_ID));
    }
    return may_have_more;
}

static void finish_peeling(tile *tile)
{
    layers *layers = &tile->layers;
    for (int32_t i = 0; i < TILE_PIXELS; i += LANES) {
        const ints opaque = load_ints(tile->colors + i);
        const mask is_covered = less(load_floats(layers->transmittances + i), splat(1));
        const vec3 sum = put_behind(layers, i, opaque);
        const floats alpha = 1 - load_floats(layers->transmittances + i);
        store_ints(tile->colors + i,
                   choose(is_covered, pack_color(scale(sum, 1 / alpha), alpha), opaque));
    }
    memcpy(tile->depths, layers->nearest_depths, sizeof(float[TILE_PIXELS]));
    tile->is_peeling = false;
}

void blend_translucent_layers(const frame *frame, tile *tile)
{
    start_peeling(tile);
    for (int32_t layer = 0; layer < MAX_LAYERS; layer++) {
        draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
        memcpy(tile->layers.ceiling_ids, tile->ids, sizeof tile->layers.ceiling_ids);
        shade_pixels(frame, tile, 0, tile->layers.colors);
        if (!gather_layer(tile))
            break;
    }
    finish_peeling(tile);
}
