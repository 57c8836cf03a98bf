// Depth peeling, from Everitt, "Interactive Order-Independent Transparency" (2001). Each round
// draws the nearest translucent surface behind the previous round's, so every pixel has its own
// order, which is right even where surfaces cross. Shading adds each layer to the pixel's stack.
#include "render/passes/stages.h"
#include "render/shading/color.h"

#include <float.h>

enum { MAX_LAYERS = 64 };

// A pixel is finished when its stack passes less than this of what is behind it: for linear light,
// and for stored values.
#define LEAST_PASSING_LIGHT 1e-4f
#define LEAST_PASSING_STORED (0.5f / 255)

static void start_peeling(tile *tile)
{
    layers *layers = &tile->layers;
    memcpy(layers->opaque_depths, tile->depths, sizeof layers->opaque_depths);
    memcpy(layers->nearest_depths, tile->depths, sizeof layers->nearest_depths);
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        layer_stack *stack = layer_stack_at(tile, i);
        store_light(&stack->light, (pixel_light){0});
        store_vec3(&stack->passing, gray(splat(1)));
        store_floats(layers->ceilings + i, splat(FLT_MAX));
        store_ints(layers->ceiling_ids + i, splat_int(NO_ID));
        store_ints(tile->ids + i, splat_int(NO_ID));
    }
}

// Readies the visibility buffer for the next layer, and returns whether any pixel may have one.
static bool peel_off_layer(tile *tile, float least_passing)
{
    layers *layers = &tile->layers;
    bool may_have_more = false;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        const mask is_hit = is_covered(tile, i);
        mask is_open = is_hit;
        if (any(is_hit)) {
            const floats depth = choose(is_hit, load_floats(tile->depths + i), splat(NO_DEPTH));
            is_open &= less(splat(least_passing), brightest(layer_stack_at(tile, i)->passing));
            may_have_more |= any(is_open);
            store_floats(layers->nearest_depths + i,
                         maximum(depth, load_floats(layers->nearest_depths + i)));
            // A tie's winner may be a hair nearer than the layer before, which must not come again.
            store_floats(layers->ceilings + i, minimum(depth, load_floats(layers->ceilings + i)));
            store_ints(tile->ids + i, splat_int(NO_ID));
        }
        // A finished pixel is given a depth that hides everything.
        store_floats(tile->depths + i,
                     any(is_open)
                         ? choose(is_open, load_floats(layers->opaque_depths + i), splat(FLT_MAX))
                         : splat(FLT_MAX));
    }
    return may_have_more;
}

void stack_translucent_layers(const frame *frame, tile *tile)
{
    assert(has_translucent_draws(tile) && !tile->is_peeling);
    const float least_passing =
        look_is_physical(&frame->look) ? LEAST_PASSING_LIGHT : LEAST_PASSING_STORED;
    start_peeling(tile);
    tile->is_peeling = true;
    for (int32_t layer = 0; layer < MAX_LAYERS; layer++) {
        draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
        // Shading may renumber the ids, so the next round's ties are settled from a copy.
        memcpy(tile->layers.ceiling_ids, tile->ids, sizeof tile->layers.ceiling_ids);
        shade_pixels(frame, tile, TO_LAYER_STACK);
        if (!peel_off_layer(tile, least_passing))
            break;
    }
    tile->is_peeling = false;
    memcpy(tile->depths, tile->layers.nearest_depths, sizeof tile->layers.nearest_depths);
}
