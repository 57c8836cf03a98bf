// Splats that lie behind translucent meshes. The layers of those meshes cut each pixel's line of
// sight into slabs. The splats of a slab are blended as usual, and their colour is then replaced by
// what it looks like through the layers in front of the slab. What the slabs leave clear shows the
// meshes' own finished pixel, so a mesh that is perfectly clear changes nothing.
#include "render/shading/color.h"
#include "render/splats/slab.h"

#include <math.h>

typedef struct veiled_bin {
    const splat_pass *pass;
    tile *tile; // Placed on the bin.
    const splat_key *keys;
    uint32_t count;
    splat_slab slab;       // A pixel's near distance is infinite until its first layer.
    splat_sums behind_all; // The slabs so far, as they look through their layers.
} veiled_bin;

INLINE floats load_stamp(bin_floats from, size_t index)
{
    enum { ROW = BIN_SIZE / BLOCK_SIZE * ROW_OFFSET };
    static const uint32_t rows_down[MAX_LANES] = {[4] = ROW, [8] = 2 * ROW, [12] = 3 * ROW};
    return join_quads(&from[PIXEL_Y(index)][PIXEL_X(index)], rows_down);
}

INLINE void store_stamp(bin_floats to, size_t index, floats value)
{
    for (size_t row = 0; row < STAMP_HEIGHT; row++)
        memcpy(&to[PIXEL_Y(index) + row][PIXEL_X(index)], (const float *)&value + row * STAMP_WIDTH,
               sizeof(quad));
}

INLINE vec3 load_color(splat_sums *from, size_t index)
{
    return (vec3){load_stamp(from->colors[0], index), load_stamp(from->colors[1], index),
                  load_stamp(from->colors[2], index)};
}

// Splats and stacks each hold either linear light or stored values.
INLINE vec3 convert(vec3 color, bool is_linear, bool wants_linear)
{
    if (is_linear == wants_linear)
        return color;
    return is_linear ? encode_srgb(color) : decode_srgb(at_most(color, gray(splat(1))));
}

INLINE vec3 look_through_stack(const veiled_bin *bin, size_t index, vec3 color)
{
    const bool is_physical = look_is_physical(&bin->pass->frame->look);
    const layer_stack *stack = layer_stack_at(bin->tile, index);
    vec3 light = multiply_add(convert(color, bin->pass->is_linear, is_physical), stack->passing,
                              stack->light.total);
    if (is_physical)
        light = tone_map(light, stack->light.tone);
    return convert(light, is_physical, bin->pass->is_linear);
}

// Adds the slab that ends at the tile's `depths`, in the pixels of the listed stamps that have an
// id.
static void add_slab(void *context)
{
    veiled_bin *bin = context;
    const tile *tile = bin->tile;
    const uint16_t *first = tile->layers.stamps, *end = first + tile->layers.stamp_count;
    splat_slab *slab = &bin->slab;
    memset(slab->fars, 0, sizeof slab->fars);
    for (const uint16_t *index = first; index < end; index++) {
        const floats depth = load_floats(tile->depths + *index);
        const floats far = choose(
            is_drawn(depth), distance_at_depth(&bin->pass->frame->view, depth), splat(INFINITY));
        store_stamp(slab->fars, *index, choose(is_covered(tile, *index), far, splat(0)));
    }
    const bool has_splats = blend_slab(bin->pass, tile->x, tile->y, bin->keys, bin->count, slab);
    for (const uint16_t *index = first; index < end; index++) {
        const floats near = load_stamp(slab->nears, *index), far = load_stamp(slab->fars, *index);
        store_stamp(slab->nears, *index, choose(is_covered(tile, *index), far, near));
        if (!has_splats)
            continue;
        const floats alpha =
            choose(less(near, far), 1 - load_stamp(slab->sums.clear, *index), splat(0));
        const vec3 own =
            scale(load_color(&slab->sums, *index), 1 / maximum(alpha, splat(LEAST_DIVISOR)));
        const floats clear = load_stamp(bin->behind_all.clear, *index);
        const vec3 sum = scale_add(look_through_stack(bin, *index, own), clear * alpha,
                                   load_color(&bin->behind_all, *index));
        store_stamp(bin->behind_all.colors[0], *index, sum.x);
        store_stamp(bin->behind_all.colors[1], *index, sum.y);
        store_stamp(bin->behind_all.colors[2], *index, sum.z);
        store_stamp(bin->behind_all.clear, *index, clear * (1 - alpha));
    }
}

// The last slab ends at the opaque surfaces.
static void add_last_slab(veiled_bin *bin)
{
    tile *tile = bin->tile;
    layers *layers = &tile->layers;
    memcpy(tile->depths, layers->opaque_depths, sizeof layers->opaque_depths);
    layers->stamp_count = 0;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        if (has_stack(tile, i)) {
            layers->stamps[layers->stamp_count++] = (uint16_t)i;
            store_ints(tile->ids + i, splat_int(0));
        }
    }
    add_slab(bin);
}

void draw_veiled(const splat_pass *pass, tile *tile, const splat_key *keys, uint32_t count)
{
    const frame *frame = &pass->meshes;
    bin_clusters(frame, tile);
    if (!has_translucent_draws(tile))
        return;
    veiled_bin bin = {pass, tile, keys, .count = count};
    for (int32_t y = 0; y < BIN_SIZE; y++)
        for (int32_t x = 0; x < BIN_SIZE; x++) {
            bin.slab.nears[y][x] = INFINITY;
            bin.behind_all.clear[y][x] = 1;
        }
    find_opaque_surfaces(frame, tile);
    tile->layers.keeps_emitted = false;
    find_translucent_layers(frame, tile);
    stack_translucent_layers(frame, tile, add_slab, &bin);
    add_last_slab(&bin);
    lay_sums_over(pass, tile->x, tile->y, &bin.behind_all);
}
