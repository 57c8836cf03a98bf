// Refraction in the picture, after Sousa, "Generic Refraction Simulation" (GPU Gems 2, 2005). Each
// layer of glass adds to its pixel's bend, and the pixel then looks that far aside in the picture
// of the opaque surfaces. Frosted glass looks in a coarser level of that picture.
#include "render/behind.h"
#include "render/shading/studio.h"
#include "render/shading/texture.h"

// A blur that is narrower than this many pixels does not show.
#define LEAST_BLUR 1.1f

// A point this near the plane of the eye, as a share of the glass's distance, is taken no nearer.
#define LEAST_DISTANCE 0.01f

// The polynomial that decodes sRGB falls a little short at white, and an opaque texel must let
// nothing through.
#define ALPHA_GAIN 1.004f

// Green light is one ray. With dispersion, red and blue light have rays too.
enum { RAY_COUNT = 3 };

// Where a stamp's layers of glass make it look for the opaque surfaces. A frame touches only the
// fields that its materials need.
typedef struct bend {
    floats frost;                    // From 0, which is sharp, to 1.
    pixel_centers shifts[RAY_COUNT]; // How far to the right and down, in pixels.
} bend;

_Static_assert(sizeof(bend) == BEND_FLOATS * sizeof(floats), "the tile has room for it");

INLINE bend *bend_at(tile *tile, size_t index)
{
    return (bend *)(tile->bends + index * BEND_FLOATS);
}

// A ray that enters glass turns toward the inward normal: it becomes ratio x its old direction,
// less `turn` x the normal, by Snell's law. Only the second part takes it off its line of sight.
INLINE void add_shifts(bend *bend, const view *view, const tile *tile, const material_run *run,
                       mask lanes, floats thickness, int32_t ray_count)
{
    const vec3 normal = run->normal;
    const pixel_centers at = place_in_view(view, tile, run->index);
    const floats lean = view->is_orthographic ? splat(0) : normal.z;
    // The thickness as a share of the surface's distance.
    if (!view->is_orthographic)
        thickness *= load_floats(tile->depths + run->index) * (1 / view->distance_scale);
    // How many pixels a step of that length against the normal moves a point.
    const floats right = mul_add(lean, at.x, normal.x) * (-1 / view->pixel_width) * thickness,
                 down = mul_add(lean, at.y, normal.y) * (1 / view->pixel_height) * thickness;
    const floats sine_squared = minimum(1 - run->facing * run->facing, splat(1));
#pragma GCC unroll 3
    for (int32_t i = 0; i < ray_count; i++) {
        const float ratio = run->material->refraction_ratios[i];
        floats turn = square_root(mul_add(sine_squared, splat(-ratio * ratio), splat(1))) -
                      ratio * run->facing;
        if (!view->is_orthographic)
            turn /= maximum(
                mul_add(mul_add(turn, normal.z, run->to_eye.z * ratio), thickness, splat(1)),
                splat(LEAST_DISTANCE));
        pixel_centers *shift = &bend->shifts[i];
        shift->x = choose(lanes, mul_add(turn, right, shift->x), shift->x);
        shift->y = choose(lanes, mul_add(turn, down, shift->y), shift->y);
    }
}

INLINE void bend_rays(const frame *frame, tile *tile, const material_run *runs, uint32_t count,
                      int32_t ray_count)
{
    const view view = frame->view;
    for (const material_run *run = runs; run < runs + count; run++) {
        const pbr *pbr = pbr_of(run);
        if (!pbr_refracts(pbr))
            continue;
        bend *bend = bend_at(tile, run->index);
        if (!tile->layers.is_bent[run->index / LANES]) {
            tile->layers.is_bent[run->index / LANES] = true;
            bend->frost = splat(0);
#pragma GCC unroll 3
            for (int32_t i = 0; i < ray_count; i++)
                bend->shifts[i].x = bend->shifts[i].y = splat(0);
        }
        const mask lanes = run->lanes & is_covered(tile, run->index);
        const floats cover = opacity_of(run);
        bend->frost = maximum(
            choose(lanes, run->roughness * cover * pbr_frost_scale(pbr), splat(0)), bend->frost);
        if (pbr->thickness > 0)
            add_shifts(bend, &view, tile, run, lanes,
                       mapped(run, pbr->thickness, MAP_THICKNESS, GREEN) *
                           run->stamp->instance_scale * cover,
                       ray_count);
    }
}

void add_bends(const frame *frame, tile *tile, const material_run *runs, uint32_t count)
{
    if (frame->materials.has_dispersion)
        bend_rays(frame, tile, runs, count, RAY_COUNT);
    else
        bend_rays(frame, tile, runs, count, 1);
}

// What a stamp sees of the picture behind glass. Like textures, stamps go through each step of
// sampling in batches.
typedef struct glimpse {
    texel_square squares[RAY_COUNT][2];
    channel_pairs samples[RAY_COUNT];
    words coarser_share;
    mask is_bent;
    uint32_t index;
    bool has_coarser;
} glimpse;

// In pixels, from 1.
INLINE floats blur_width(const frame *frame, floats frost)
{
    return mul_add(rough_exp2(frost * FROST_DOUBLINGS) - 1,
                   splat((float)frame->height / exp2f(FROST_DOUBLINGS)), splat(1));
}

// One axis of a level, in TEXEL_STEPS from the centre of the level's first texel.
typedef struct axis {
    floats origin; // Of the tile's first pixel.
    ints least, most;
} axis;

// A level of the picture behind glass, in each lane.
typedef struct level_lanes {
    ints start;   // The index of the level's first texel.
    floats scale; // TEXEL_STEPS in a pixel.
    axis across, down;
} level_lanes;

// How a stamp with some frost looks: each lane blends a finer level and the next. Most glass is
// evenly frosted, so one stamp's blur serves the next.
typedef struct blur {
    floats frost;
    level_lanes levels[2];
    words coarser_share; // In 32768ths.
    mask is_visible;
    bool has_coarser;
} blur;

// `begin` and `end` bound the first level.
INLINE axis find_axis(int32_t first_pixel, floats scale, ints level, int32_t begin, int32_t end)
{
    return (axis){((float)first_pixel + 0.5f) * scale - 0.5f * TEXEL_STEPS,
                  (begin >> level) << TEXEL_BITS, ((end - 1) >> level) << TEXEL_BITS};
}

INLINE void find_level(level_lanes *out, const behind *behind, const tile *tile, ints level)
{
    const behind_level *first = behind->levels;
    out->start = all(equal(level, splat_int(level[0]))) ? splat_int(behind->starts[level[0]])
                                                        : gather(behind->starts, level);
    out->scale = (floats)((ints)splat(TEXEL_STEPS / behind->texel_size) - (level << 23));
    out->across = find_axis(tile->x, out->scale, level, first->left, first->right);
    out->down = find_axis(tile->y, out->scale, level, first->top, first->bottom);
}

INLINE void find_blur(blur *blur, const frame *frame, const tile *tile, floats frost)
{
    enum { BITS = 5, STEPS = 1 << BITS };
    const behind *behind = frame->behind;
    const floats width = blur_width(frame, frost);
    // A float's bits are its logarithm, to within 0.09.
    const ints bits = (ints)(width * (1 / behind->texel_size)) - (ints)splat(1);
    const ints lod =
        clamp((bits + (1 << (22 - BITS))) >> (23 - BITS), 0, (behind->level_count - 1) * STEPS);
    blur->frost = frost;
    blur->is_visible = less(splat(LEAST_BLUR), width);
    blur->coarser_share = repeat_low_word(lod) << (16 - BITS) >> 1;
    blur->has_coarser = any(has_bits(lod, STEPS - 1));
    find_level(&blur->levels[0], behind, tile, lod >> BITS);
    find_level(&blur->levels[1], behind, tile, (lod + STEPS - 1) >> BITS);
}

INLINE ints find_texel(const axis *axis, floats pixel, floats scale)
{
    return minimum(maximum(round_to_ints(mul_add(pixel, scale, axis->origin)), axis->least),
                   axis->most);
}

// Finds each ray's square in the finer level, or with an `offset` of 1 in the coarser level.
INLINE void aim(glimpse *glimpse, const blur *blur, int32_t stride, tile *tile, int32_t offset,
                int32_t ray_count)
{
    const bend *bend = bend_at(tile, glimpse->index);
    const pixel_centers center = centers_of(tile, glimpse->index);
    const level_lanes *level = &blur->levels[offset];
#pragma GCC unroll 3
    for (int32_t ray = 0; ray < ray_count; ray++) {
        const ints x = find_texel(&level->across, center.x + bend->shifts[ray].x, level->scale),
                   y = find_texel(&level->down, center.y + bend->shifts[ray].y, level->scale);
        texel_square *square = &glimpse->squares[ray][offset];
        store_ints(&square->first, level->start + (y >> TEXEL_BITS) * stride + (x >> TEXEL_BITS));
        square->across = repeat_low_word(x) & (TEXEL_STEPS - 1);
        square->down = repeat_low_word(y) & (TEXEL_STEPS - 1);
    }
}

// As sample_square(), for a `stride` that is a power of two. The picture behind glass is seldom
// shrunk, so a stamp's squares mostly lie in a *window* of 8x5 texels. AVX-512 holds that in
// registers and picks from it, with a quarter of the loads.
INLINE channel_pairs sample_nearby(const uint32_t *texels, int32_t stride,
                                   const texel_square *square)
{
#if LANES == 16
    // The window starts a row above and three columns before the square of a middle pixel.
    const int32_t corner = (int32_t)square->first.at[STAMP_WIDTH + 1] - stride - 3;
    const ints offsets = load_ints(&square->first) - corner;
    if (__builtin_expect(!any(has_bits(offsets | (offsets + 1), ~(3 * stride + 7))), 1)) {
        const ints left = offsets >> (__builtin_ctz((uint32_t)stride) - 3) | offsets;
        const floats low = interleave_low((floats)left, (floats)(left + 1)),
                     high = interleave_high((floats)left, (floats)(left + 1));
        const uint32_t *top = texels + corner, *bottom = top + stride;
        const floats upper[2] = {pick_from_rows(top, stride, low),
                                 pick_from_rows(top, stride, high)};
        const floats lower[2] = {pick_from_rows(bottom, stride, low),
                                 pick_from_rows(bottom, stride, high)};
        return blend_square(upper, lower, square);
    }
#endif
    return sample_square(texels, (size_t)stride, square);
}

NOINLINE void sample_all(glimpse *glimpse, const struct glimpse *end, const behind *behind,
                         int32_t ray)
{
    const uint32_t *texels = behind->memory;
    const int32_t stride = behind->levels->stride;
    for (; glimpse < end; glimpse++) {
        const texel_square *squares = glimpse->squares[ray];
        // The next stamps look beside this one, in a picture that other cores have drawn.
        for (ptrdiff_t row = 0; ray == 0 && row < BLOCK_SIZE; row++)
            __builtin_prefetch(texels + squares->first.at[0] + row * stride + BLOCK_PIXELS);
        channel_pairs sample = sample_nearby(texels, stride, &squares[0]);
        if (glimpse->has_coarser)
            sample = blend_channels(sample, sample_nearby(texels, stride, &squares[1]),
                                    glimpse->coarser_share);
        glimpse->samples[ray].red_blue = sample.red_blue;
        glimpse->samples[ray].alpha_green = sample.alpha_green;
    }
}

// Decodes the low or the high channel of a pair that sample_square() gave.
INLINE floats decode_sample(shorts pair, bool is_high)
{
    const ints value = (is_high ? (ints)pair : (ints)((uints)pair << 16)) >> 16;
    return add_light(splat(0), to_floats(-value), 1.0f / (255 * TEXEL_STEPS), splat(1));
}

INLINE floats clearness(channel_pairs sample)
{
    return maximum(1 - decode_sample(sample.alpha_green, true) * ALPHA_GAIN, splat(0));
}

// What the glass shows is one more layer, behind which there is only the backdrop.
INLINE void add_glimpse(tile *tile, const glimpse *glimpse, bool is_split)
{
    const channel_pairs green = glimpse->samples[0], red = glimpse->samples[is_split ? 1 : 0],
                        blue = glimpse->samples[is_split ? 2 : 0];
    float *opaque = tile->layers.opaque_depths + glimpse->index;
    store_floats(opaque, choose(glimpse->is_bent, splat(NO_DEPTH), load_floats(opaque)));
    if (!any(has_bits((ints)(green.alpha_green | red.alpha_green | blue.alpha_green), -1)))
        return;
    // The samples are negative, so this is the least of the alphas.
    const ints alpha =
        maximum((ints)green.alpha_green, maximum((ints)red.alpha_green, (ints)blue.alpha_green)) >>
        16;
    vec3 passing = gray(splat(0));
    if (!all(equal(alpha, splat_int(-255 * TEXEL_STEPS))))
        passing = (vec3){clearness(red), clearness(green), clearness(blue)};
    const vec3 light = {decode_sample(red.red_blue, true), decode_sample(green.alpha_green, false),
                        decode_sample(blue.red_blue, false)};
    add_layer(tile, glimpse->index, glimpse->is_bent, (pixel_light){light, light, splat(0)},
              passing);
}

INLINE void look_with_rays(const frame *frame, tile *tile, int32_t ray_count)
{
    const int32_t stride = frame->behind->levels->stride;
    blur blur;
    find_blur(&blur, frame, tile, splat(0));
    glimpse glimpses[MAX_RUNS];
    for (size_t index = 0; index < TILE_PIXELS;) {
        glimpse *end = glimpses;
        for (; index < TILE_PIXELS && end < glimpses + MAX_RUNS; index += LANES) {
            if (!tile->layers.is_bent[index / LANES])
                continue;
            const bend *bend = bend_at(tile, index);
            if (!all(equal((ints)bend->frost, (ints)blur.frost)))
                find_blur(&blur, frame, tile, bend->frost);
            end->is_bent = blur.is_visible |
                           less(splat(0), absolute(bend->shifts->x) + absolute(bend->shifts->y));
            if (!any(end->is_bent))
                continue;
            end->index = (uint32_t)index;
            end->has_coarser = blur.has_coarser;
            aim(end, &blur, stride, tile, 0, ray_count);
            if (blur.has_coarser) {
                end->coarser_share = blur.coarser_share;
                aim(end, &blur, stride, tile, 1, ray_count);
            }
            end++;
        }
        for (int32_t ray = 0; ray < ray_count; ray++)
            sample_all(glimpses, end, frame->behind, ray);
        for (const glimpse *glimpse = glimpses; glimpse < end; glimpse++)
            add_glimpse(tile, glimpse, ray_count > 1);
    }
}

void look_behind(const frame *frame, tile *tile)
{
    if (frame->materials.has_dispersion)
        look_with_rays(frame, tile, RAY_COUNT);
    else
        look_with_rays(frame, tile, 1);
}

// Shrinking uses the tent filter 1 3 3 1, whose blur has no trace of squares. The filter goes down
// the columns of a piece of the finer level, and then along the row that those sums make.

// A piece makes this many texels, from twice as many columns and one more on each side.
enum { PIECE = 64, PIECE_COLUMNS = 2 * PIECE + 2 };

// Blue, green, red and alpha, as linear values.
typedef float column_sums[4][PIECE_COLUMNS + LANES];

// Sums the columns from `begin` up to `end`, into the places from `place` on. Returns false if they
// show nothing.
INLINE bool sum_columns(column_sums sums, int32_t place, const uint32_t *const rows[4],
                        int32_t begin, int32_t end)
{
    bool shows_any = false;
    for (int32_t x = begin; x < end; x += LANES, place += LANES) {
        const ints texels[4] = {load_ints(rows[0] + x), load_ints(rows[1] + x),
                                load_ints(rows[2] + x), load_ints(rows[3] + x)};
        if (!any(has_bits(texels[0] | texels[1] | texels[2] | texels[3], -1)))
            continue;
        shows_any = true;
#pragma GCC unroll 4
        for (int32_t k = 0; k < 4; k++) {
            floats sum = splat(0);
#pragma GCC unroll 4
            for (int32_t i = 0; i < 4; i++)
                sum = add_light(sum, to_floats(texels[i] >> 8 * k & 255), 1.0f / 255,
                                splat(i % 3 ? 3.0f / 64 : 1.0f / 64));
            store_floats(&sums[k][place], sum);
        }
    }
    return shows_any;
}

void shrink_behind(const behind_level *level, int32_t y)
{
    const behind_level *finer = level - 1;
    const uint32_t *rows[4];
    for (int32_t i = 0; i < 4; i++)
        rows[i] = finer->texels +
                  (ptrdiff_t)CLAMP(2 * y - 1 + i, finer->top, finer->bottom - 1) * finer->stride;
    for (int32_t left = level->left; left < level->right; left += PIECE) {
        uint32_t *texels = level->texels + (ptrdiff_t)y * level->stride + left;
        const int32_t count = MIN(level->right - left, PIECE), first = 2 * left - 1;
        const int32_t begin = MAX(first, finer->left),
                      end = MIN(first + PIECE_COLUMNS, finer->right);
        column_sums sums = {0};
        if (!sum_columns(sums, begin - first, rows, begin, end)) {
            memset(texels, 0, (size_t)count * sizeof *texels);
            continue;
        }
        float light[4][PIECE];
        for (int32_t k = 0; k < 4; k++) {
            // Columns past an edge repeat that edge.
            float *sum = sums[k];
            for (int32_t x = 0; x < begin - first; x++)
                sum[x] = sum[begin - first];
            for (int32_t x = end - first; x < 2 * count + 2; x++)
                sum[x] = sum[end - 1 - first];
            for (size_t x = 0; x < PIECE; x++)
                light[k][x] = sum[2 * x] + sum[2 * x + 3] + 3 * (sum[2 * x + 1] + sum[2 * x + 2]);
        }
        for (int32_t x = 0; x < count; x += LANES) {
            const vec3 color = {load_floats(light[2] + x), load_floats(light[1] + x),
                                load_floats(light[0] + x)};
            store_ints(texels + x,
                       pack_color(encode_srgb(color),
                                  encode_channel(load_floats(light[3] + x) * ALPHA_GAIN, 1)));
        }
    }
}
