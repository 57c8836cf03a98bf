// Translucent surfaces are shaded one layer at a time, from the front, and each layer is added to
// its pixels' stacks. Every pixel has its own order, which is right even where surfaces cross.
#include "render/passes/stages.h"
#include "render/shading/color.h"
#include "render/visibility/layers.h"

#include <float.h>

// A pixel is finished when its stack passes less than this of what is behind it: for linear light,
// and for stored values.
#define LEAST_PASSING_LIGHT 1e-4f
#define LEAST_PASSING_STORED (0.5f / 255)

// The stamp's pixels through which enough light passes for another layer to show.
INLINE mask is_open(const frame *frame, tile *tile, size_t index)
{
    return less(splat(look_is_physical(&frame->look) ? LEAST_PASSING_LIGHT : LEAST_PASSING_STORED),
                brightest(layer_stack_at(tile, index)->passing));
}

static void start_stacks(tile *tile)
{
    layers *layers = &tile->layers;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        const mask has_layer = has_bits(load_ints(layers->counts + i), -1);
        floats nearest = load_floats(layers->opaque_depths + i);
        layers->has_stacks[i / LANES] = any(has_layer);
        if (any(has_layer))
            nearest = choose(has_layer, maximum(load_floats(layers->lists->depths + i), nearest),
                             nearest);
        store_floats(layers->nearest_depths + i, nearest);
    }
    memset(layers->is_stacked, 0, sizeof layers->is_stacked);
    memset(layers->is_bent, 0, sizeof layers->is_bent);
    *stack_memory(tile, TILE_PIXELS) = (layer_stack){.passing = gray(splat(1))};
}

// Puts one layer in the visibility buffer, and drops the listed stamps that it does not show in.
static void take_layer(const frame *frame, tile *tile, int32_t number)
{
    layers *layers = &tile->layers;
    const layer *layer = &layers->lists[number];
    uint32_t kept = 0;
    for (uint32_t i = 0, count = layers->stamp_count; i < count; i++) {
        const size_t index = layers->stamps[i];
        mask shows = less(splat_int(number), load_ints(layers->counts + index));
        if (any(shows) && layers->is_stacked[index / LANES])
            shows &= is_open(frame, tile, index);
        if (!any(shows))
            continue;
        store_ints(tile->ids + index,
                   choose(shows, load_ints(layer->ids + index), splat_int(NO_ID)));
        store_floats(tile->depths + index,
                     choose(shows, load_floats(layer->depths + index), splat(FLT_MAX)));
        layers->stamps[kept++] = (uint16_t)index;
    }
    layers->stamp_count = kept;
}

// Sets the floors for another round, and returns whether any pixel needs that round.
static bool reopen(const frame *frame, tile *tile)
{
    layers *layers = &tile->layers;
    floats nearest = splat(NO_DEPTH);
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        mask has_more = less(load_ints(layers->ceiling_ids + i), splat_int(NO_ID));
        if (any(has_more))
            has_more &= is_open(frame, tile, i);
        nearest = choose(has_more, maximum(load_floats(layers->ceilings + i), nearest), nearest);
        // A finished pixel is given a floor that hides everything.
        store_floats(tile->depths + i,
                     choose(has_more, load_floats(layers->opaque_depths + i), splat(FLT_MAX)));
    }
    layers->has_ceilings = true;
    layers->nearest_ceiling = NO_DEPTH;
    for (int32_t lane = 0; lane < LANES; lane++)
        layers->nearest_ceiling = MAX(nearest[lane], layers->nearest_ceiling);
    return any(is_drawn(nearest));
}

static void shade_layers(const frame *frame, tile *tile, void (*before_layer)(void *context),
                         void *context)
{
    for (int32_t number = 0; number < MAX_LAYERS; number++) {
        take_layer(frame, tile, number);
        if (tile->layers.stamp_count == 0)
            break;
        if (before_layer)
            before_layer(context);
        shade_pixels(frame, tile, TO_LAYER_STACK);
    }
}

// Many files ask for blending on surfaces that are solid but for a little of their textures.
static bool is_mostly_solid(const frame *frame, const tile *tile)
{
    enum { SAMPLES = 16 };
    const uint32_t count = tile->draw_count - tile->opaque_count, step = count / SAMPLES + 1;
    int32_t votes = 0;
    for (uint32_t i = tile->opaque_count; i < tile->draw_count; i += step) {
        const draw draw = draw_list_get(&frame->list, tile->draws[i]);
        const material *material = frame_material(frame, &draw, 0)->source;
        const bool is_solid = material->opacity > 0.999f && material->pbr.transmission == 0 &&
                              !draw.instance->geometry->has_alphas;
        votes += is_solid ? 1 : -1;
    }
    return votes > 0;
}

void find_translucent_layers(const frame *frame, tile *tile)
{
    assert(has_translucent_draws(tile));
    layers *layers = &tile->layers;
    memcpy(layers->opaque_depths, tile->depths, sizeof layers->opaque_depths);
    memcpy(layers->opaque_ids, tile->ids, sizeof layers->opaque_ids);
    layers->has_ceilings = false;
    layers->has_more =
        is_mostly_solid(frame, tile) ? peel_layer(frame, tile) : find_layers(frame, tile);
    start_stacks(tile);
}

void stack_translucent_layers(const frame *frame, tile *tile, void (*before_layer)(void *context),
                              void *context)
{
    shade_layers(frame, tile, before_layer, context);
    while (tile->layers.has_more && reopen(frame, tile)) {
        tile->layers.has_more = find_layers(frame, tile);
        shade_layers(frame, tile, before_layer, context);
    }
    if (frame->behind)
        look_behind(frame, tile);
}
