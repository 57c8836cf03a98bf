// The last pass, which turns light into pixels. Up to here the studio's light is linear, and may be
// any amount above 1. For each sample this puts the translucent layers over what is opaque and
// applies the tone curve. It then averages a still's samples, dims their reflected light by the
// occlusion, fills in the backdrop, and encodes the result as sRGB.
//
// The other shadings take the same steps on stored sRGB values, with no curve and no occlusion.
#include "render/passes/stages.h"
#include "render/shading/color.h"
#include "render/still.h"

// The brightness lost for each unit of mean occlusion, and the least that is left.
#define OCCLUSION_STRENGTH 1.5f
#define OCCLUSION_LEAST_BRIGHTNESS 0.35f

// A stamp as it will be displayed, before it is encoded. All values are from 0 to 1, and colours
// are premultiplied by alpha.
typedef struct developed {
    vec3 color;
    vec3 emitted; // The part of `color` that occlusion leaves alone.
    floats alpha;
} developed;

INLINE ints backdrop_at(const frame *frame, const tile *tile, size_t index)
{
    ints colors = splat_int((int32_t)frame->look.background);
    if (frame_has_backdrop(frame))
        find_backdrop(&colors, frame, tile, index);
    return colors;
}

INLINE developed unpack_backdrop(ints packed, bool is_physical)
{
    const floats alpha = unpack_channel(packed, ALPHA);
    const vec3 stored = unpack_color(packed);
    const vec3 color = scale(is_physical ? decode_srgb(stored) : stored, alpha);
    return (developed){color, color, alpha};
}

INLINE ints pack_developed(vec3 color, floats alpha, bool is_physical)
{
    if (is_physical && !any(less(alpha, splat(1))))
        return pack_light(at_most(color, gray(splat(1))));
    color = scale(color, 1 / maximum(alpha, splat(LEAST_DIVISOR)));
    return pack_color(is_physical ? encode_srgb(color) : color, alpha);
}

// Develops what this frame drew in one stamp. The lanes where it drew nothing mean nothing.
INLINE developed develop_stamp(const frame *frame, tile *tile, size_t index, bool is_physical)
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
            back = unpack_backdrop(backdrop_at(frame, tile, index), is_physical);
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

void develop_draft(const frame *frame, tile *tile)
{
    const bool is_physical = look_is_physical(&frame->look);
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        const mask is_seen = is_drawn(load_floats(tile->depths + i));
        ints pixels = splat_int((int32_t)frame->look.background);
        if (any(is_seen)) {
            const developed stamp = develop_stamp(frame, tile, i, is_physical);
            pixels = choose(is_seen, pack_developed(stamp.color, stamp.alpha, is_physical), pixels);
        }
        store_ints(tile->colors + i, pixels);
    }
}

void add_to_still(const frame *frame, accumulator *band, tile *tile)
{
    assert(tile->y >= band->rows.begin && tile->y < band->rows.end);
    tile_sums **place = accumulator_tile(band, tile);
    const bool is_new = !*place;
    if (is_new)
        *place = (tile_sums *)(band->sums + band->tile_size * band->claimed_count++);
    tile_sums *sums = *place;
    // The first step is drawn again once its textures are decoded, and then starts afresh. A later
    // step that was cancelled has already added some of its tiles.
    if (is_new || band->step == 0)
        memset(sums, 0, band->tile_size);
    else if (sums->step_count > band->step)
        return;
    sums->step_count = band->step + 1;

    const bool is_physical = band->is_physical;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        const mask is_seen = is_drawn(load_floats(tile->depths + i));
        if (!any(is_seen))
            continue;
        const developed stamp = develop_stamp(frame, tile, i, is_physical);
        add_to_sums(sums->red_blue + i, is_seen, stamp.color.x, stamp.color.z);
        add_to_sums(sums->alpha_green + i, is_seen, stamp.alpha, stamp.color.y);
        add_to_sums(sums->coverage_emitted_green + i, is_seen, splat(1), stamp.emitted.y);
        if (any(less(splat(0), stamp.emitted.x + stamp.emitted.z)))
            add_to_sums(sums->emitted_red_blue + i, is_seen, stamp.emitted.x, stamp.emitted.z);
    }
}

INLINE floats high_sum(ints sums)
{
    return to_floats((ints)((uints)sums >> 16));
}

INLINE floats low_sum(ints sums)
{
    return to_floats(sums & UINT16_MAX);
}

// The share of a stamp's reflected light that occlusion and eye-dome lighting leave.
INLINE floats find_openness(const tile_sums *sums, int32_t index, floats coverage_sum)
{
    enum { ROW = TILE_WIDTH / BLOCK_SIZE * ROW_OFFSET };
    static const uint32_t rows_down[MAX_LANES] = {[4] = ROW, [8] = 2 * ROW, [12] = 3 * ROW};
    const ints pair = (ints)join_quads(
        sums->occlusion_eye_dome + PIXEL_Y(index) * TILE_WIDTH + PIXEL_X(index), rows_down);
    // The sum is divided by the count of all the steps, not of the steps so far, and so fades in.
    const floats occlusion = high_sum(pair) * (1.0f / (SUM_UNIT * STILL_STEPS));
    const floats brightness =
        maximum(1 - occlusion * OCCLUSION_STRENGTH, splat(OCCLUSION_LEAST_BRIGHTNESS)) *
        low_sum(pair) / maximum(coverage_sum, splat(1));
    // That is brightness as the eye judges it. This is close to its power of 2.2, which is light.
    return brightness * brightness * mul_add(brightness, splat(0.2f), splat(0.8f));
}

INLINE ints develop_sums(const frame *frame, const accumulator *band, const tile *tile,
                         const tile_sums *sums, size_t index)
{
    const ints coverage_green = sums ? load_ints(sums->coverage_emitted_green + index) : (ints){0};
    const floats coverage = high_sum(coverage_green);
    const mask is_seen = less(splat(0), coverage);
    if (!sums || !any(is_seen))
        return backdrop_at(frame, tile, index);

    const ints red_blue = load_ints(sums->red_blue + index);
    const ints alpha_green = load_ints(sums->alpha_green + index);
    vec3 color = {high_sum(red_blue), low_sum(alpha_green), low_sum(red_blue)};
    floats alpha = high_sum(alpha_green);
    if (band->is_physical) {
        const ints pair = load_ints(sums->emitted_red_blue + index);
        const vec3 emitted = {high_sum(pair), low_sum(coverage_green), low_sum(pair)};
        color = mix(emitted, color, find_openness(sums, (int32_t)index, coverage));
    }
    const float whole = (float)((band->step + 1) * SUM_UNIT);
    ints backdrop = splat_int(0);
    if (any(less(coverage, splat(whole)))) {
        backdrop = backdrop_at(frame, tile, index);
        const developed back = unpack_backdrop(backdrop, band->is_physical);
        color = scale_add(back.color, whole - coverage, color);
        alpha = mul_add(back.alpha, whole - coverage, alpha);
    }
    return choose(
        is_seen,
        pack_developed(scale(color, splat(1 / whole)), alpha * (1 / whole), band->is_physical),
        backdrop);
}

void develop_still(const frame *frame, const accumulator *band, tile *tile)
{
    const tile_sums *sums = *accumulator_tile(band, tile);
    for (size_t i = 0; i < TILE_PIXELS; i += LANES)
        store_ints(tile->colors + i, develop_sums(frame, band, tile, sums, i));
}
