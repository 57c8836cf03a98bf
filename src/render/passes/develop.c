// The last pass, which turns light into pixels. Up to here the studio's light is linear, and may be
// any amount above 1. For each sample this puts the translucent layers over what is opaque and
// applies the tone curve. A draft is then encoded as sRGB, and a still's samples go on to sums.c.
//
// The other shadings take the same steps on stored sRGB values, with no curve.
#include "render/shading/color.h"

INLINE developed backdrop_at(const frame *frame, const tile *tile, size_t index, bool is_physical)
{
    ints colors = splat_int((int32_t)frame->look.background);
    if (frame_has_backdrop(frame))
        find_backdrop(&colors, frame, tile, index);
    return unpack_backdrop(colors, is_physical);
}

// `plain` is the backdrop if that is known to be the same everywhere, or else NULL.
INLINE developed develop_stamp(const frame *frame, tile *tile, size_t index, const developed *plain,
                               bool is_physical)
{
    pixel_light light = {0};
    floats clear = splat(0); // The share of whatever is behind the picture that shows through.
    const bool has_layers = has_stack(tile, index);
    const mask is_opaque = has_layers ? is_drawn(load_floats(tile->layers.opaque_depths + index))
                                      : mask_from_bits(ALL_LANES);
    if (any(is_opaque))
        light = is_physical ? *opaque_light_at(tile, index)
                            : (pixel_light){.total = unpack_color(load_ints(tile->colors + index))};
    if (has_layers) {
        const layer_stack *stack = layer_stack_at(tile, index);
        const floats passing =
            (stack->passing.x + stack->passing.y + stack->passing.z) * (1.0f / 3);
        developed back = {0};
        if (any(negate(is_opaque) & less(splat(0), passing)))
            back = plain ? *plain : backdrop_at(frame, tile, index, is_physical);
        light = put_behind(
            stack, choose_light(is_opaque, light, (pixel_light){back.color, back.color, splat(0)}));
        clear = choose(is_opaque, clear, (1 - back.alpha) * passing);
    }
    developed out = {light.total, .alpha = splat(1)};
    if (is_physical) {
        out.color = at_most(tone_map(light.total, light.tone), gray(splat(1)));
        // This is what the pixel would show if it reflected nothing.
        if (any(less(splat(0), brightest(light.emitted))))
            out.emitted = at_most(tone_map(light.emitted, light.tone), out.color);
    }
    // A picture has one alpha for three channels, which must be enough to carry the brightest.
    if (has_layers)
        out.alpha = maximum(1 - clear, brightest(out.color));
    return out;
}

// Developing and packing are loops of their own, for the reason that stamp.h gives.
void develop_draft(const frame *frame, tile *tile)
{
    enum { BATCH = 128 };
    const bool is_physical = look_is_physical(&frame->look);
    const ints background = splat_int((int32_t)frame->look.background);
    const developed plain = unpack_backdrop(background, is_physical);
    for (size_t first = slice_begin(tile); first < slice_end(tile); first += BATCH) {
        developed stamps[BATCH / LANES];
        size_t indices[BATCH / LANES], count = 0;
        for (size_t i = first; i < first + BATCH; i += LANES) {
            if (!any(is_drawn(load_floats(tile->depths + i)))) {
                store_ints(tile->colors + i, background);
                continue;
            }
            const developed stamp = develop_stamp(
                frame, tile, i, frame_has_backdrop(frame) ? NULL : &plain, is_physical);
            store_vec3(&stamps[count].color, stamp.color);
            stamps[count].alpha = stamp.alpha;
            indices[count++] = i;
        }
        for (size_t k = 0; k < count; k++)
            store_ints(tile->colors + indices[k],
                       choose(is_drawn(load_floats(tile->depths + indices[k])),
                              pack_developed(stamps[k].color, stamps[k].alpha, is_physical),
                              background));
    }
}

void develop_sample(developed *stamp, const frame *frame, tile *tile, size_t index)
{
    const developed own = develop_stamp(frame, tile, index, NULL, look_is_physical(&frame->look));
    store_vec3(&stamp->color, own.color);
    store_vec3(&stamp->emitted, own.emitted);
    stamp->alpha = own.alpha;
}
