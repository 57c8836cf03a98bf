// Refraction in the picture, after Sousa, "Generic Refraction Simulation" (GPU Gems 2, 2005). Each
// layer of glass adds to its pixel's bend, and the pixel then looks that far aside in the picture
// of the opaque surfaces. Frosted glass looks in a coarser level of that picture.
#include "render/behind.h"
#include "render/shading/studio.h"

// The index of refraction of blue light exceeds that of green by this, for each unit of dispersion
// and of (index - 1). It is half of the 1/20 by which glTF scales the reciprocal Abbe number.
#define HALF_SPREAD 0.025f

// A blur that is narrower than this many pixels does not show.
#define LEAST_BLUR 1.1f

// A point this near the plane of the eye, as a share of the glass's distance, is taken no nearer.
#define LEAST_DISTANCE 0.01f

// Follows the ray that Snell's law bends at `from` for `thickness`, and returns how many pixels
// right and down its end is seen from there.
INLINE pixel_centers find_shift(const view *view, const material_run *run, vec3 from,
                                floats thickness, float index)
{
    const float ratio = 1 / MAX(index, 1);
    const floats cosine =
        square_root(maximum(1 - ratio * ratio * (1 - run->facing * run->facing), splat(0)));
    const vec3 ray = scale(
        scale_add(run->normal, ratio * run->facing - cosine, scale(run->to_eye, splat(-ratio))),
        thickness);
    if (view->is_orthographic)
        return (pixel_centers){ray.x / view->pixel_width, -ray.y / view->pixel_height};
    const floats per_distance = 1 / maximum(-from.z - ray.z, from.z * -LEAST_DISTANCE);
    const floats along = ray.z / from.z;
    return (pixel_centers){(ray.x - from.x * along) * per_distance * (1 / view->pixel_width),
                           (from.y * along - ray.y) * per_distance * (1 / view->pixel_height)};
}

void add_bends(const frame *frame, tile *tile, const material_run *runs, uint32_t count)
{
    const view *view = &frame->view;
    for (const material_run *run = runs; run < runs + count; run++) {
        const pbr *pbr = pbr_of(run);
        if (!pbr_refracts(pbr))
            continue;
        bend *bend = bend_at(tile, run->index);
        const mask lanes = run->lanes & is_covered(tile, run->index);
        const floats cover = opacity_of(run), zero = splat(0);
        const floats frost = run->roughness * cover * pbr_frost_scale(pbr);
        bend->frost = maximum(choose(lanes, frost, zero), bend->frost);
        if (pbr->thickness == 0)
            continue;
        const vec3 from = position_in_view(view, tile, run->index);
        const floats thickness =
            mapped(run, pbr->thickness, MAP_THICKNESS, GREEN) * run->stamp->instance_scale * cover;
        const pixel_centers green = find_shift(view, run, from, thickness, pbr->ior);
        bend->x += choose(lanes, green.x, zero);
        bend->y += choose(lanes, green.y, zero);
        if (pbr->dispersion == 0)
            continue;
        const pixel_centers blue = find_shift(
            view, run, from, thickness, pbr->ior + (pbr->ior - 1) * HALF_SPREAD * pbr->dispersion);
        bend->spread_x += choose(lanes, blue.x - green.x, zero);
        bend->spread_y += choose(lanes, blue.y - green.y, zero);
    }
}

// In pixels, from 1.
INLINE floats blur_width(const frame *frame, floats frost)
{
    return mul_add(rough_exp2(frost * FROST_DOUBLINGS) - 1,
                   splat((float)frame->height / exp2f(FROST_DOUBLINGS)), splat(1));
}

uint32_t bent_lanes(const frame *frame, tile *tile, size_t index)
{
    const bend *bend = bend_at(tile, index);
    const mask is_shifted = less(splat(0), absolute(bend->x) + absolute(bend->y));
    if (all(is_shifted) || !any(less(splat(0), bend->frost)))
        return mask_bits(is_shifted);
    return mask_bits(is_shifted | less(splat(LEAST_BLUR), blur_width(frame, bend->frost)));
}

// Adds `weight` times the level's light, and its alpha from 0 to 255, at a place, where texel
// centres are whole numbers.
INLINE columns add_sample(columns sum, const behind_level *level, floats x, floats y, floats weight)
{
    const float last_x = (float)level->right - 1, last_y = (float)level->bottom - 1;
    x = clamp(x, (float)level->left, last_x);
    y = clamp(y, (float)level->top, last_y);
    const floats column = round_down(x), row = round_down(y), lower_weight = (y - row) * weight;
    const ints first = to_ints(row) * level->stride + to_ints(column);
    lane_array upper, lower;
    spill_into(&upper, first);
    spill_into(&lower, choose(less(row, splat(last_y)), first + level->stride, first));
    sum = add_row(sum, fetch_row(level->texels, &upper), x - column, weight - lower_weight);
    return add_row(sum, fetch_row(level->texels, &lower), x - column, lower_weight);
}

// `x` and `y` are in the picture's pixels, and `lod` is the level, which may lie between two.
INLINE columns sample_levels(const behind *behind, floats x, floats y, floats lod)
{
    columns sum = {0};
    float size = 1;
    for (int32_t i = 0; i < behind->level_count && any(less(splat((float)i - 1), lod)); i++) {
        const floats weight = maximum(1 - absolute(lod - (float)i), splat(0));
        if (any(less(splat(0), weight)))
            sum = add_sample(sum, &behind->levels[i], (x + 0.5f) * size - 0.5f,
                             (y + 0.5f) * size - 0.5f, weight);
        size /= 2;
    }
    sum.w *= 1.0f / 255;
    return sum;
}

// Three channels share one alpha. This returns a channel's light as if it had the `wanted` alpha,
// with the `other` light in the share that it lacks.
INLINE floats match_alpha(floats light, floats alpha, floats other, floats wanted)
{
    const floats per_most = 1 / maximum(maximum(alpha, wanted), splat(1e-6f));
    return (light * wanted + other * maximum(wanted - alpha, splat(0))) * per_most;
}

void look_behind(columns *seen, const frame *frame, tile *tile, size_t index)
{
    const behind *behind = frame->behind;
    const bend *bend = bend_at(tile, index);
    const pixel_centers at = centers_of(tile, index);
    const floats x = at.x + (float)tile->x + bend->x, y = at.y + (float)tile->y + bend->y;
    // A float's bits are its logarithm, to within 0.09.
    const floats lod =
        minimum(to_floats((ints)blur_width(frame, bend->frost) - (ints)splat(1)) * 0x1p-23f,
                splat((float)behind->level_count - 1));
    *seen = sample_levels(behind, x, y, lod);
    if (!any(less(splat(0), absolute(bend->spread_x) + absolute(bend->spread_y))))
        return;
    const columns red = sample_levels(behind, x - bend->spread_x, y - bend->spread_y, lod);
    const columns blue = sample_levels(behind, x + bend->spread_x, y + bend->spread_y, lod);
    seen->x = match_alpha(red.x, red.w, seen->x, seen->w);
    seen->z = match_alpha(blue.z, blue.w, seen->z, seen->w);
}

// Four bilinear samples make the tent filter 1 3 3 1, whose blur has no trace of squares.
void shrink_behind(const behind_level *level, int32_t y)
{
    for (int32_t x = level->left; x < level->right; x += LANES) {
        const floats middle = to_floats(lane_numbers() + x) * 2 + 0.5f;
        columns sum = {0};
        for (int32_t i = 0; i < 4; i++)
            sum = add_sample(sum, level - 1, middle + (i & 1 ? 0.75f : -0.75f),
                             splat(2 * (float)y + (i & 2 ? 1.25f : -0.25f)), splat(0.25f));
        store_ints(level->texels + y * level->stride + x,
                   pack_color(encode_srgb((vec3){sum.x, sum.y, sum.z}), sum.w * (1.0f / 255)));
    }
}
