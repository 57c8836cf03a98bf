// A still's sums, which still.h describes: starts them from the first step, chooses which samples
// of a later step to shade, adds those, and makes the picture.
#include "render/shading/color.h"

// Two values in the units of the sums. The pair is one number, so a negative low value borrows from
// the high value, and adding the pair to a sum gives that back.
INLINE ints pack_pair(floats high, floats low)
{
    return (ints)(((uints)round_to_ints(high) << 16) + (uints)round_to_ints(low));
}

INLINE floats high_half(ints pair)
{
    return to_floats((ints)((uints)pair >> 16));
}

INLINE floats low_half(ints pair)
{
    return to_floats(pair & UINT16_MAX);
}

// A stamp's premultiplied colour and its alpha, in the units of the sums.
typedef struct sample {
    vec3 color;
    floats alpha;
} sample;

INLINE sample unpack_sample(ints outer, ints inner)
{
    return (sample){{high_half(outer), low_half(inner), low_half(outer)}, high_half(inner)};
}

INLINE sample load_sample(const uint32_t *red_blue, const uint32_t *alpha_green, size_t index)
{
    return unpack_sample(load_ints(red_blue + index), load_ints(alpha_green + index));
}

INLINE void store_sample(uint32_t *red_blue, uint32_t *alpha_green, size_t index, sample sample)
{
    store_ints(red_blue + index, pack_pair(sample.color.x, sample.color.z));
    store_ints(alpha_green + index, pack_pair(sample.alpha, sample.color.y));
}

INLINE floats in_units(floats value, mask is_seen)
{
    return choose(is_seen, clamp(value, 0, 1) * (float)SUM_UNIT, splat(0));
}

// The lanes that are not seen get zeros.
INLINE sample sample_of(vec3 color, floats alpha, mask is_seen)
{
    return (sample){
        {in_units(color.x, is_seen), in_units(color.y, is_seen), in_units(color.z, is_seen)},
        in_units(alpha, is_seen)};
}

enum { BELOW_OPENNESS = (1 << OPENNESS_SHIFT) - 1 };

INLINE floats openness_of(ints guides)
{
    return to_floats(guides >> OPENNESS_SHIFT) * (1.0f / SUM_UNIT);
}

// An id means something only within one step. A *name* is a hash that stands for the same triangle
// in every step, in the bits from NAME_SHIFT up. This puts the names of the tile's clusters in its
// `sort_keys`, which are free once the clusters are drawn, and one more after them for the pixels
// that have no id.
enum { NAME_SHIFT = OPENNESS_SHIFT + 1 };

// The bit of a pixel's check that says that it shows a matte texture.
enum { IS_FILTERED = 1 << OPENNESS_SHIFT };

static void name_clusters(const frame *frame, tile *tile)
{
    for (uint32_t i = 0; i < tile->opaque_count; i++) {
        const draw_entry *entry = &frame->list.entries[tile->draws[i]];
        const draw_instance *instance = &frame->list.instances[entry->instance];
        const uint32_t number = (uint32_t)(entry->cluster - instance->geometry->clusters);
        tile->sort_keys[i] = (instance->name * 0x9e3779b1u + number + 1)
                             << (NAME_SHIFT + CLUSTER_BITS);
    }
    tile->sort_keys[tile->opaque_count] = 0;
}

INLINE ints names_at(const tile *tile, ints ids)
{
    const ints draws = minimum(ids >> CLUSTER_BITS, splat_int((int32_t)tile->opaque_count));
    const ints clusters = all(equal(draws, splat_int(draws[0])))
                              ? splat_int((int32_t)tile->sort_keys[draws[0]])
                              : gather(tile->sort_keys, draws);
    return clusters | (ids & (CLUSTER_MAX_ELEMENTS - 1)) << NAME_SHIFT;
}

// What shows through a translucent surface has edges that the nearest depth tells nothing of. So
// such a pixel has a *spread* in place of a name: the sum of how far each of its surfaces is behind
// the nearest, in pixels, plus twice this tolerance for each.
enum { SPREAD_TOLERANCE = 16 };

INLINE uints spread_at(const view *view, const layers *layers, size_t index)
{
    const floats nearest = load_floats(layers->nearest_depths + index);
    const floats to_pixels = 1 / (view->pixel_depth * depth_scale(view, nearest));
    floats depth = load_floats(layers->opaque_depths + index), spread = splat(0);
    mask has_surface = is_drawn(depth);
    for (int32_t number = 0;; depth = load_floats(layers->lists[number++].depths + index)) {
        spread +=
            choose(has_surface, (nearest - depth) * to_pixels + 2 * SPREAD_TOLERANCE, splat(0));
        has_surface = less(splat_int(number), load_ints(layers->counts + index));
        if (!any(has_surface))
            return (uints)round_to_ints(spread) << NAME_SHIFT;
    }
}

INLINE mask is_layered(const tile *tile, size_t index)
{
    return has_bits(load_ints(tile->layers.counts + index), -1);
}

static void keep_names(const frame *frame, tile_sums *sums, tile *tile, const int32_t *ids)
{
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        ints names = names_at(tile, load_ints(ids + i));
        if (has_stack(tile, i))
            names =
                choose(is_layered(tile, i), (ints)spread_at(&frame->view, &tile->layers, i), names);
        store_ints(sums->checks + i, names);
        store_ints(tile->colors + i, splat_int(0));
    }
}

INLINE ints tone_of(floats light)
{
    return round_to_ints(square_root(clamp(light, 0, 1)) * (float)MOST_CONTRAST);
}

// Also leaves the step's tones in the tile's `colors`.
static void keep_first_step(const frame *frame, tile_sums *sums, tile *tile)
{
    memcpy(sums->first_depths, tile->depths, sizeof sums->first_depths);
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        const mask is_seen = is_drawn(load_floats(tile->depths + i));
        ints tones = splat_int(0);
        if (any(is_seen)) {
            developed stamp;
            develop_sample(&stamp, frame, tile, i);
            store_sample(sums->first_red_blue, sums->first_alpha_green, i,
                         sample_of(stamp.color, stamp.alpha, is_seen));
            store_sample(sums->red_blue, sums->alpha_green, i,
                         sample_of(stamp.emitted, splat(0), is_seen));
            tones = choose(is_seen,
                           tone_of(stamp.color.x) << 2 * TONE_BITS |
                               tone_of(stamp.color.y) << TONE_BITS | tone_of(stamp.color.z),
                           tones);
        }
        if (look_is_physical(&frame->look))
            store_ints(sums->checks + i,
                       load_ints(sums->checks + i) | (load_ints(tile->colors + i) & IS_FILTERED));
        store_ints(tile->colors + i, tones);
    }
}

void settle_first_step(const accumulator *band, const tile *tile, tile_sums *sums)
{
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        const mask is_seen = is_drawn(load_floats(sums->first_depths + i));
        const ints guides =
            band->is_physical ? (ints)load_stamp(tile->colors, TILE_WIDTH, i) : splat_int(0);
        sample first = {0};
        if (any(is_seen))
            first = load_sample(sums->first_red_blue, sums->first_alpha_green, i);
        if (any(is_seen) && band->is_physical)
            first.color = mix(load_sample(sums->red_blue, sums->alpha_green, i).color, first.color,
                              openness_of(guides));
        if (band->is_physical)
            store_ints(sums->checks + i, load_ints(sums->checks + i) | (guides & BELOW_OPENNESS));
        store_sample(sums->first_red_blue, sums->first_alpha_green, i, first);
        store_ints(sums->red_blue + i,
                   (ints)((uints)load_ints(sums->first_red_blue + i) * STILL_STEPS));
        store_ints(sums->alpha_green + i,
                   (ints)((uints)load_ints(sums->first_alpha_green + i) * STILL_STEPS));
        store_ints(sums->openness_coverage + i,
                   (guides & ~BELOW_OPENNESS) | value_where(is_seen, STILL_STEPS));
    }
}

// Gives the tile's sums, and claims their memory if the tile has none yet.
static tile_sums *sums_of(accumulator *band, const tile *tile)
{
    assert(tile->y >= band->rows.begin && tile->y < band->rows.end);
    tile_sums **place = accumulator_tile(band, tile);
    if (*place)
        return *place;
    tile_sums *sums = *place = (tile_sums *)(band->sums + band->tile_size * band->claimed_count++);
    if (band->step > 0) {
        memset(sums, 0, band->tile_size);
        for (size_t i = 0; i < TILE_PIXELS; i += LANES)
            store_floats(sums->first_depths + i, splat(NO_DEPTH));
    }
    return sums;
}

// A later step's *choice* for a pixel is the weight with which its sample replaces the first
// step's, plus OTHER_SURFACE if it shows another surface.
enum { FULL_WEIGHT = 255, OTHER_SURFACE = FULL_WEIGHT + 1 };

// The weight rises from nothing to full between two contrasts, so that rounding cannot change a
// pixel by much. Within one triangle only a glint or the like needs more samples.
#define EDGE_CONTRAST 0.04f
#define FULL_EDGE_CONTRAST 0.125f
#define INNER_CONTRAST 0.22f
#define FULL_INNER_CONTRAST 0.38f

// A highlight on glass is often faint, and on a dark ground. The contrast of a pixel that
// IS_FILTERED is nearly always its texture's.
#define LAYERED_CONTRAST_GAIN 3.0f
#define FILTERED_CONTRAST_GAIN 0.45f

INLINE ints weight_by_contrast(const tile *tile, size_t index, ints checks, ints ids)
{
    floats contrast = to_floats(checks & MOST_CONTRAST) * (1.0f / MOST_CONTRAST);
    if (has_stack(tile, index))
        contrast = choose(is_layered(tile, index), contrast * LAYERED_CONTRAST_GAIN, contrast);
    if (!any(less(splat(EDGE_CONTRAST), contrast)))
        return splat_int(0);
    const floats inner =
        choose(has_bits(checks, IS_FILTERED), contrast * FILTERED_CONTRAST_GAIN, contrast);
    const floats weight = choose(has_bits(names_at(tile, ids) ^ checks, -(1 << NAME_SHIFT)),
                                 ramp(contrast, EDGE_CONTRAST, FULL_EDGE_CONTRAST),
                                 ramp(inner, INNER_CONTRAST, FULL_INNER_CONTRAST));
    return round_to_ints(weight * FULL_WEIGHT);
}

// Adds the pixels whose spreads have changed to the choices, and drops the other pixels' layers.
// Glass that bends looks at other pixels' surfaces, of which a spread tells nothing.
INLINE ints choose_in_stack(const frame *frame, tile *tile, size_t index, ints checks, ints choice)
{
    const ints change =
        (ints)((uints)checks - spread_at(&frame->view, &tile->layers, index)) >> NAME_SHIFT;
    const ints tolerance = splat_int(frame->behind ? -1 : SPREAD_TOLERANCE);
    choice |= value_where(is_layered(tile, index) & less(tolerance, maximum(change, -change)),
                          FULL_WEIGHT);
    const mask is_left_out = negate(has_bits(choice, -1));
    store_where(tile->layers.counts + index, is_left_out, splat_int(0));
    if (tile->layers.has_more)
        store_where(tile->layers.ceiling_ids + index, is_left_out, splat_int(NO_ID));
    return choice;
}

// Moves the `chosen` lanes of the stamp at `index` back to `to`, in one of a tile's buffers.
INLINE uint32_t pack(void *buffer, size_t to, size_t index, uint32_t chosen)
{
    return store_selected((uint32_t *)buffer + to, load_ints((uint32_t *)buffer + index), chosen);
}

INLINE void pack_layers(layers *layers, size_t to, size_t index, uint32_t chosen)
{
    const ints counts = load_ints(layers->counts + index);
    for (int32_t number = 0; any(less(splat_int(number), counts)); number++) {
        pack(layers->lists[number].depths, to, index, chosen);
        pack(layers->lists[number].ids, to, index, chosen);
    }
    pack(layers->counts, to, index, chosen);
    pack(layers->opaque_depths, to, index, chosen);
}

// Moves the chosen pixels to the start of the tile's buffers, and starts to fetch their sums.
static void pack_samples(const tile_sums *sums, tile *tile, float *depths, int32_t *ids,
                         const uint16_t *stamps, size_t stamp_count)
{
    layers *layers = has_translucent_draws(tile) ? &tile->layers : NULL;
    uint32_t count = 0;
    for (const uint16_t *stamp = stamps; stamp < stamps + stamp_count; stamp++) {
        const size_t i = *stamp;
        const uint32_t chosen = mask_bits(has_bits(load_ints(tile->colors + i), -1));
        const uint32_t *const wanted[] = {sums->first_red_blue, sums->first_alpha_green,
                                          sums->red_blue, sums->alpha_green,
                                          sums->openness_coverage};
#pragma GCC unroll 5
        for (size_t k = 0; k < COUNT_OF(wanted); k++)
            __builtin_prefetch(wanted[k] + i, 0, 2);
        if (layers)
            pack_layers(layers, count, i, chosen);
        pack(tile->colors, count, i, chosen);
        pack(ids, count, i, chosen);
        pack(depths, count, i, chosen);
        count += store_selected(tile->places + count, lane_numbers() + (int32_t)i, chosen);
    }
    tile->is_packed = true;
    tile->packed_count = count;
    for (size_t i = count; i % LANES; i++) {
        tile->colors[i] = 0;
        tile->places[i] = 0;
        ids[i] = NO_ID;
        if (layers)
            layers->counts[i] = 0;
    }
    if (!layers)
        return;
    layers->stamp_count = 0;
    for (size_t i = 0; i < count; i += LANES) {
        layers->stamps[layers->stamp_count] = (uint16_t)i;
        layers->stamp_count += layers->has_stacks[i / LANES] = any(is_layered(tile, i));
    }
}

void choose_samples(const frame *frame, accumulator *band, tile *tile)
{
    assert(band->is_physical);
    tile_sums *sums = sums_of(band, tile);
    const bool has_layers = has_translucent_draws(tile);
    float *depths = has_layers ? tile->layers.nearest_depths : tile->depths;
    int32_t *ids = has_layers ? tile->layers.opaque_ids : tile->ids;
    name_clusters(frame, tile);
    if (band->step == 0) {
        keep_names(frame, sums, tile, ids);
        return;
    }
    enum { AHEAD = 1024 };
    uint16_t stamps[TILE_PIXELS / LANES]; // Those that have any chosen pixel.
    size_t count = 0;
    const float per_unit = frame->view.pixel_depth / TOLERANCE_PER_PIXEL;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        const floats first = load_floats(sums->first_depths + i);
        const ints checks = load_ints(sums->checks + i);
        __builtin_prefetch(sums->first_depths + (i + AHEAD) % TILE_PIXELS);
        __builtin_prefetch(sums->checks + (i + AHEAD) % TILE_PIXELS);
        const floats tolerance = to_floats(checks >> TOLERANCE_SHIFT & 255) * per_unit *
                                 depth_scale(&frame->view, first);
        ints choice = choose(less(tolerance, absolute(load_floats(depths + i) - first)),
                             splat_int(OTHER_SURFACE | FULL_WEIGHT),
                             weight_by_contrast(tile, i, checks, load_ints(ids + i)));
        if (has_stack(tile, i))
            choice = choose_in_stack(frame, tile, i, checks, choice);
        store_ints(tile->colors + i, choice);
        stamps[count] = (uint16_t)i;
        count += any(has_bits(choice, -1));
        store_ints(ids + i, choose(has_bits(choice, -1), load_ints(ids + i), splat_int(NO_ID)));
    }
    // Another round of layers is rasterised, and needs the pixels in their places.
    if (!(has_layers && tile->layers.has_more) && !frame_shades_all(frame))
        pack_samples(sums, tile, depths, ids, stamps, count);
}

// A sample of another surface takes its occlusion from whichever pixel around shows that surface,
// going by their depths.
INLINE floats borrow_openness(const tile_sums *sums, ints places, floats depth)
{
    static const displacement around[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    const ints x = PIXEL_X(places), y = PIXEL_Y(places);
    floats least_gap = absolute((floats)gather(sums->first_depths, places) - depth);
    ints nearest = places;
#pragma GCC unroll 4
    for (const displacement *side = around; side < around + COUNT_OF(around); side++) {
        const ints column = clamp(x + side->x, 0, TILE_WIDTH - 1);
        const ints row = clamp(y + side->y, 0, TILE_HEIGHT - 1);
        const floats gap =
            absolute((floats)gather(sums->first_depths, PIXEL_INDEX(column, row)) - depth);
        nearest = choose(less(gap, least_gap), PIXEL_INDEX(column, row), nearest);
        least_gap = minimum(gap, least_gap);
    }
    const floats openness = openness_of(gather(sums->openness_coverage, nearest));
    return choose(less(splat(0), openness), openness, splat(1));
}

// These two take one of the sums' arrays, at the pixels of the tile's stamp at `index`.
INLINE ints load_sums(const void *values, const tile *tile, size_t index, bool is_packed)
{
    return is_packed ? gather_at(values, (const uint32_t *)tile->places + index)
                     : load_ints((const uint32_t *)values + index);
}

INLINE void add_to_sums(uint32_t *sums, const tile *tile, size_t index, ints added, bool is_packed)
{
    if (!is_packed) {
        store_ints(sums + index, (ints)((uints)load_ints(sums + index) + (uints)added));
        return;
    }
    lane_array lanes;
    spill_into(&lanes, added);
#pragma GCC unroll 16
    for (size_t lane = 0; lane < LANES; lane++)
        sums[tile->places[index + lane]] += lanes.at[lane];
}

// Puts the step's sample in place of the first step's, as far as the choice's weight says.
INLINE void replace_sample(const frame *frame, tile_sums *sums, tile *tile, size_t index,
                           ints choice, bool is_physical, bool is_packed)
{
    const floats depth = load_floats(tile->depths + index);
    const mask is_chosen = has_bits(choice, -1), is_seen = is_drawn(depth) & is_chosen;
    const mask is_other = has_bits(choice, OTHER_SURFACE);
    sample own = {0};
    if (any(is_seen)) {
        developed stamp;
        develop_sample(&stamp, frame, tile, index);
        if (is_physical) {
            const ints places =
                is_packed ? load_ints(tile->places + index) : lane_numbers() + (int32_t)index;
            floats openness =
                openness_of(load_sums(sums->openness_coverage, tile, index, is_packed));
            if (any(is_other & is_seen))
                openness = choose(is_other, borrow_openness(sums, places, depth), openness);
            stamp.color = mix(stamp.emitted, stamp.color, openness);
        }
        own = sample_of(stamp.color, stamp.alpha, is_seen);
    }
    const sample first = unpack_sample(load_sums(sums->first_red_blue, tile, index, is_packed),
                                       load_sums(sums->first_alpha_green, tile, index, is_packed));
    const floats weight = to_floats(choice & FULL_WEIGHT) / FULL_WEIGHT;
    const vec3 change = scale(subtract(own.color, first.color), weight);
    add_to_sums(sums->red_blue, tile, index, pack_pair(change.x, change.z), is_packed);
    add_to_sums(sums->alpha_green, tile, index,
                pack_pair((own.alpha - first.alpha) * weight, change.y), is_packed);
    if (is_physical && !any(is_other))
        return;
    const mask was_seen = is_drawn((floats)load_sums(sums->first_depths, tile, index, is_packed));
    add_to_sums(sums->openness_coverage, tile, index,
                value_where(is_seen, 1) - value_where(was_seen & is_chosen, 1), is_packed);
}

void add_to_still(const frame *frame, accumulator *band, tile *tile)
{
    tile_sums *sums = sums_of(band, tile);
    // The first step is drawn again once its textures are decoded, and then starts afresh. A later
    // step that was cancelled has already added some of its tiles.
    if (band->step > 0 && sums->step_count > band->step)
        return;
    sums->step_count = band->step + 1;
    if (band->step == 0) {
        keep_first_step(frame, sums, tile);
        return;
    }
    for (size_t i = 0; tile->is_packed && i < tile->packed_count; i += LANES)
        replace_sample(frame, sums, tile, i, load_ints(tile->colors + i), true, true);
    const bool is_physical = band->is_physical;
    for (size_t i = 0; !tile->is_packed && i < TILE_PIXELS; i += LANES) {
        const ints choice = is_physical
                                ? load_ints(tile->colors + i)
                                : value_where(is_drawn(maximum(load_floats(sums->first_depths + i),
                                                               load_floats(tile->depths + i))),
                                              FULL_WEIGHT);
        if (any(has_bits(choice, -1)))
            replace_sample(frame, sums, tile, i, choice, is_physical, false);
    }
}

INLINE ints develop_sums(const tile_sums *sums, size_t index, ints backdrop, bool is_physical)
{
    const ints coverage = load_ints(sums->openness_coverage + index) & BELOW_OPENNESS;
    const mask is_seen = less(splat_int(0), coverage);
    if (!any(is_seen))
        return backdrop;
    sample sum = load_sample(sums->red_blue, sums->alpha_green, index);
    if (any(less(coverage, splat_int(STILL_STEPS)))) {
        const developed back = unpack_backdrop(backdrop, is_physical);
        const floats uncovered = to_floats(STILL_STEPS - coverage) * (float)SUM_UNIT;
        sum.color = scale_add(back.color, uncovered, sum.color);
        sum.alpha = mul_add(back.alpha, uncovered, sum.alpha);
    }
    const float per_whole = 1.0f / (STILL_STEPS * SUM_UNIT);
    return choose(
        is_seen,
        pack_developed(scale(sum.color, splat(per_whole)), sum.alpha * per_whole, is_physical),
        backdrop);
}

void develop_still(const frame *frame, const tile_sums *sums, tile *tile, bool has_backdrop)
{
    const bool is_physical = look_is_physical(&frame->look);
    const ints background = splat_int((int32_t)frame->look.background);
    for (size_t i = 0; i < TILE_PIXELS; i += LANES)
        store_ints(tile->colors + i,
                   develop_sums(sums, i, has_backdrop ? load_ints(tile->colors + i) : background,
                                is_physical));
}
