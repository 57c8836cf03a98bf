// Depth peeling, from Everitt, "Interactive Order-Independent Transparency" (2001). Each round
// draws the nearest translucent surface behind the last round's, so every pixel has its own order,
// which is right even where surfaces cross. The studio blends linear light, and each channel by
// itself, so that glass can be coloured. Other shadings blend the stored values.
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
        for (int channel = 0; channel < 3; channel++)
            store_floats(layers->transmittances[channel] + i, splat(1));
        store_floats(layers->red + i, splat(0));
        store_floats(layers->green + i, splat(0));
        store_floats(layers->blue + i, splat(0));
        store_ints(layers->ceiling_ids + i, splat_int(NO_ID));
        store_ints(tile->ids + i, splat_int(NO_ID));
    }
    tile->is_peeling = true;
}

INLINE vec3 transmittance_at(const layers *layers, int32_t i)
{
    return (vec3){load_floats(layers->transmittances[0] + i),
                  load_floats(layers->transmittances[1] + i),
                  load_floats(layers->transmittances[2] + i)};
}

// What has been gathered so far, over some more light.
INLINE vec3 put_behind(const layers *layers, int32_t i, vec3 added)
{
    const vec3 seen = multiply(added, transmittance_at(layers, i));
    return (vec3){load_floats(layers->red + i) + seen.x, load_floats(layers->green + i) + seen.y,
                  load_floats(layers->blue + i) + seen.z};
}

// Where nothing was hit, the layer's colour is transparent black.
INLINE void add_layer(layers *layers, int32_t i, mask is_hit, bool is_linear)
{
    const ints packed = load_ints(layers->colors + i);
    const floats alpha = unpack_channel(packed, 24);
    const vec3 sum = put_behind(layers, i,
                                is_linear ? decode_srgb(unpack_color(packed))
                                          : scale(unpack_color(packed), alpha));
    const vec3 passing =
        is_linear ? choose_vec3(is_hit, decode_srgb(unpack_color(load_ints(layers->passing + i))),
                                gray(splat(1)))
                  : gray(1 - alpha);
    const vec3 transmittance = multiply(transmittance_at(layers, i), passing);
    store_floats(layers->red + i, sum.x);
    store_floats(layers->green + i, sum.y);
    store_floats(layers->blue + i, sum.z);
    store_floats(layers->transmittances[0] + i, transmittance.x);
    store_floats(layers->transmittances[1] + i, transmittance.y);
    store_floats(layers->transmittances[2] + i, transmittance.z);
}

// Also readies the tile for the next layer, and says whether any pixel may have one.
static bool gather_layer(tile *tile, bool is_linear)
{
    layers *layers = &tile->layers;
    bool may_have_more = false;
    for (int32_t i = 0; i < TILE_PIXELS; i += LANES) {
        const mask is_hit = less(load_ints(tile->ids + i), splat_int(NO_ID));
        if (any(is_hit))
            add_layer(layers, i, is_hit, is_linear);
        const floats depth = choose(is_hit, load_floats(tile->depths + i), splat(NO_DEPTH));
        const mask is_open = is_hit & less(splat(is_linear ? 1e-4f : 0.5f / 255),
                                           brightest(transmittance_at(layers, i)));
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

// A picture has one alpha for its three channels. It is large enough to carry the brightest.
static void finish_peeling(tile *tile, bool is_linear)
{
    layers *layers = &tile->layers;
    for (int32_t i = 0; i < TILE_PIXELS; i += LANES) {
        const mask is_covered = less(least(transmittance_at(layers, i)), splat(1)) |
                                less(splat(0), brightest(put_behind(layers, i, gray(splat(0)))));
        if (!any(is_covered))
            continue;
        const ints opaque = load_ints(tile->colors + i);
        const floats backing = unpack_channel(opaque, 24);
        const vec3 behind = is_linear ? decode_srgb(unpack_color(opaque)) : unpack_color(opaque);
        const vec3 sum = put_behind(layers, i, scale(behind, backing)),
                   transmittance = transmittance_at(layers, i);
        const floats clear =
            (transmittance.x + transmittance.y + transmittance.z) * (1.0f / 3) * (1 - backing);
        const floats alpha = clamp(maximum(1 - clear, brightest(sum)), 1e-6f, 1);
        const vec3 color = scale(sum, 1 / alpha);
        store_ints(
            tile->colors + i,
            choose(is_covered, pack_color(is_linear ? encode_srgb(color) : color, alpha), opaque));
    }
    memcpy(tile->depths, layers->nearest_depths, sizeof(float[TILE_PIXELS]));
    tile->is_peeling = false;
}

void blend_translucent_layers(const frame *frame, tile *tile)
{
    const bool is_linear = look_is_physical(&frame->look);
    start_peeling(tile);
    for (int32_t layer = 0; layer < MAX_LAYERS; layer++) {
        draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
        memcpy(tile->layers.ceiling_ids, tile->ids, sizeof tile->layers.ceiling_ids);
        shade_pixels(frame, tile, 0, tile->layers.colors);
        if (!gather_layer(tile, is_linear))
            break;
    }
    finish_peeling(tile, is_linear);
}
