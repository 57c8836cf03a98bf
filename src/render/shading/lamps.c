// The light of the file's own lamps, by the BRDF of the glTF specification's appendix B. Each lamp
// adds to a few sums that hold no colour of the surface, and the material is applied once, at the
// end.
#include "render/lighting/lamps.h"
#include "render/shading/studio.h"

#include <float.h>

// A lamp is a point, and would have no image in a perfect mirror.
#define LEAST_ALPHA 0.004f

// The least squared length of the sum of the directions to a lamp and to the eye.
#define LEAST_BETWEEN 1e-6f

// In texels: the radius of a shadow's blur, and how far a surface is lifted clear of its own
// shadow.
#define SHADOW_BLUR 1.5f
#define SHADOW_LIFT 1.75f

// A run's surface, and the sums of the lamps' light on it.
typedef struct lit_run {
    vec3 position;
    vec3 front, back; // What a white, matte surface would show on each side.
    vec3 head_on,
        grazing; // The specular lobe, split by Schlick's weight into F0's share and F90's.
    vec3 coat, sheen;
    bool is_lit; // Until some light arrives, the sums are not set.
} lit_run;

// The weight of a texel whose centre is this far to one side.
INLINE floats blur_weight(floats offset)
{
    const floats weight =
        maximum(mul_add(offset, offset * (-1 / (SHADOW_BLUR * SHADOW_BLUR)), splat(1)), splat(0));
    return weight * weight;
}

// A texel blocks in full when it holds something that is a texel's width nearer to the lamp.
INLINE floats blocking(floats met, floats distance, floats zoom)
{
    return choose(less(splat(0), met), clamp((distance - met) * zoom, 0, 1), splat(0));
}

// Returns the share of the 3x3 texels around a point that are nearer to the lamp than the point is,
// after Reeves, Salesin and Cook, "Rendering Antialiased Shadows with Depth Maps" (1987).
INLINE floats blocked_share(const lit_lamp *lamp, vec3 point)
{
    const lamp_shadow *map = lamp->shadow;
    vec3 at = {apply_row(map->rows[0], point.x, point.y, point.z),
               apply_row(map->rows[1], point.x, point.y, point.z),
               apply_row(map->rows[2], point.x, point.y, point.z)};
    ints face = splat_int(0);
    if (map->face_count == CUBE_FACES) {
        const mask is_x = less(maximum(absolute(at.y), absolute(at.z)), absolute(at.x));
        const mask is_y = less(absolute(at.z), absolute(at.y));
        at = choose_vec3(is_x, (vec3){at.y, at.z, at.x},
                         choose_vec3(is_y, (vec3){at.z, at.x, at.y}, at));
        face = choose(is_x, splat_int(0), choose(is_y, splat_int(2), splat_int(4))) +
               value_where(less(splat(0), at.z), 1);
    }
    const floats distance = absolute(at.z);
    const floats zoom =
        lamp->kind == LAMP_DIRECTIONAL ? splat(map->focal_length) : map->focal_length / distance;
    const float middle = (float)map->size / 2, last = (float)map->size - 1;
    const floats x = clamp(at.x * zoom + middle, 1, last - 2);
    const floats y = clamp(flip_sign(at.y, (ints)at.z) * zoom + middle, 1, last - 1);
    // A row is loaded four texels at a time, from an even column.
    const ints left = (to_ints(x) - 1) & ~1, top = to_ints(y) - 1;
    lane_array offsets;
    spill_into(&offsets, ((face * map->size + top) * map->size + left) >> 1);
    columns met[3];
    floats nearest = splat(FLT_MAX), farthest = splat(0);
#pragma GCC unroll 3
    for (ptrdiff_t row = 0; row < 3; row++) {
        const columns own = met[row] = load_rows_at(map->distances + row * map->size, &offsets);
        nearest = minimum(minimum(minimum(own.x, own.y), minimum(own.z, own.w)), nearest);
        farthest = maximum(maximum(maximum(own.x, own.y), maximum(own.z, own.w)), farthest);
    }
    // Away from a shadow's edge the texels all agree.
    const mask is_dark = less(splat(0), nearest) & less(splat(1), (distance - farthest) * zoom);
    if (all(is_dark | less(distance, nearest)))
        return choose(is_dark, splat(1), splat(0));
    const floats from_left = x - to_floats(left), from_top = y - to_floats(top);
    const columns across = {blur_weight(from_left - 0.5f), blur_weight(from_left - 1.5f),
                            blur_weight(from_left - 2.5f), blur_weight(from_left - 3.5f)};
    floats blocked = splat(0), total = splat(0);
#pragma GCC unroll 3
    for (ptrdiff_t row = 0; row < 3; row++) {
        const floats down = blur_weight(from_top - ((float)row + 0.5f));
        blocked += down * (across.x * blocking(met[row].x, distance, zoom) +
                           across.y * blocking(met[row].y, distance, zoom) +
                           across.z * blocking(met[row].z, distance, zoom) +
                           across.w * blocking(met[row].w, distance, zoom));
        total += down;
    }
    return blocked / (total * (across.x + across.y + across.z + across.w));
}

// The point is lifted off its surface on the side of the lamp, so that it never shadows itself.
INLINE floats unshadowed(const lit_lamp *lamp, const material_run *run, vec3 position, vec3 to_lamp,
                         floats distance)
{
    const vec3 normal = run->smooth_normal;
    const floats texel = distance * (1 / lamp->shadow->focal_length);
    const floats side = flip_sign(splat(SHADOW_LIFT), (ints)dot(normal, to_lamp));
    const vec3 lifted = scale_add(normal, texel * side, scale_add(to_lamp, texel, position));
    return maximum(1 - blocked_share(lamp, lifted), splat(0));
}

// The directions that a microfacet lobe depends on. `between` is the sum of the two unit vectors,
// and is the half vector before it is normalised.
typedef struct bounce {
    vec3 to_lamp, to_eye, between;
} bounce;

INLINE floats alpha_of(floats roughness)
{
    return maximum(roughness * roughness, splat(LEAST_ALPHA));
}

// The parts of a GGX lobe that are the same for every lamp.
typedef struct lobe {
    vec3 normal;
    floats alpha_squared, view, view_masking; // `view` is n . v.
} lobe;

INLINE lobe start_lobe(vec3 normal, vec3 to_eye, floats roughness)
{
    const floats alpha = alpha_of(roughness), square = alpha * alpha;
    const floats view = maximum(absolute(dot(normal, to_eye)), splat(1e-4f));
    return (lobe){normal, square, view, square_root(mul_add(view * view, 1 - square, square))};
}

// The GGX distribution, times Smith's height-correlated visibility, the lamp's cosine and pi. The
// half vector's length is divided out last, so that one division serves for all.
INLINE floats ggx(const bounce *bounce, const lobe *lobe)
{
    const floats square = lobe->alpha_squared;
    const floats light = maximum(dot(lobe->normal, bounce->to_lamp), splat(0));
    const floats whole = maximum(dot(bounce->between, bounce->between), splat(LEAST_BETWEEN));
    const floats along = dot(lobe->normal, bounce->between);
    const floats spread = mul_add(minimum(along * along, whole), square - 1, whole);
    const floats masking =
        mul_add(light, lobe->view_masking,
                lobe->view * rough_sqrt(mul_add(light * light, 1 - square, square)));
    return 0.5f * square * light * (whole * whole) / (spread * spread * masking);
}

// The same for a surface that is rougher along its grain, as KHR_materials_anisotropy defines it.
INLINE floats anisotropic_ggx(const bounce *bounce, const lobe *lobe, const material_run *run)
{
    const floats narrow = alpha_of(run->roughness);
    const floats wide = mul_add(1 - narrow, run->anisotropy * run->anisotropy, narrow);
    const vec3 normal = run->normal, grain = run->grain, groove = cross(normal, grain);
    const vec3 light = {wide * dot(grain, bounce->to_lamp), narrow * dot(groove, bounce->to_lamp),
                        maximum(dot(normal, bounce->to_lamp), splat(0))};
    const vec3 view = {wide * dot(grain, bounce->to_eye), narrow * dot(groove, bounce->to_eye),
                       maximum(absolute(run->facing), splat(1e-4f))};
    const vec3 facet = normalize(bounce->between);
    const vec3 half = {dot(grain, facet) / wide, dot(groove, facet) / narrow, dot(normal, facet)};
    const floats spread = dot(half, half);
    const floats masking =
        light.z * square_root(dot(view, view)) + view.z * square_root(dot(light, light));
    return choose(less(splat(0), run->anisotropy),
                  0.5f * light.z /
                      maximum(wide * narrow * spread * spread * masking, splat(1e-20f)),
                  ggx(bounce, lobe));
}

// The same for sheen: Estevez and Kulla's "Charlie" distribution, with Neubelt's visibility.
INLINE floats charlie(const bounce *bounce, const material_run *run, floats light)
{
    const floats per_alpha =
        1 / alpha_of(mapped(run, pbr_of(run)->sheen_roughness, MAP_SHEEN_ROUGHNESS, ALPHA));
    const floats half = dot(run->normal, normalize(bounce->between)), view = absolute(run->facing);
    const floats power =
        rough_exp2(rough_log2(maximum(1 - half * half, splat(1e-6f))) * per_alpha * 0.5f);
    return (2 + per_alpha) * power * light /
           (8 * maximum(light + view - light * view, splat(1e-4f)));
}

// `is_plain` promises a material with only the base's two lobes, and no anisotropy.
INLINE void add_lamp(lit_run *sums, const lit_lamp *lamp, const material_run *run,
                     const lobe lobes[2], bool is_plain)
{
    vec3 to_lamp = splat_vec3(lamp->back);
    floats share = splat(1), distance = splat(1);
    if (lamp->kind != LAMP_DIRECTIONAL) {
        const vec3 offset = subtract(splat_vec3(lamp->position), sums->position);
        const floats per_distance = inverse_length(offset);
        distance = dot(offset, offset) * per_distance;
        to_lamp = scale(offset, per_distance);
        const floats far = distance * (1 / lamp->range), square = far * far;
        const floats cone = clamp(mul_add(dot(to_lamp, splat_vec3(lamp->back)),
                                          splat(lamp->cone_scale), splat(lamp->cone_offset)),
                                  0, 1);
        share =
            maximum(1 - square * square, splat(0)) * (cone * per_distance) * (cone * per_distance);
    }
    const pbr *pbr = pbr_of(run);
    const floats cosine = dot(run->normal, to_lamp), light = maximum(cosine, splat(0));
    const bool has_other_side = !is_plain && pbr->diffuse_transmission + pbr->clearcoat > 0;
    if (!any(less(splat(0), has_other_side ? share : share * light)))
        return;
    if (lamp->shadow)
        share *= unshadowed(lamp, run, sums->position, to_lamp, distance);
    if (!any(less(splat(0), share)))
        return;
    sums->is_lit = true;
    const vec3 color = at_most(scale(splat_vec3(lamp->color), share), gray(splat(1e9f)));
    const bounce bounce = {to_lamp, run->to_eye, add(to_lamp, run->to_eye)};
    const floats weight = schlick_weight(minimum(
        0.5f * rough_sqrt(maximum(dot(bounce.between, bounce.between), splat(LEAST_BETWEEN))),
        splat(1)));
    const floats gloss = !is_plain && pbr->anisotropy > 0 ? anisotropic_ggx(&bounce, &lobes[0], run)
                                                          : ggx(&bounce, &lobes[0]);
    sums->front = scale_add(color, light * (1 - weight * pbr->specular), sums->front);
    sums->head_on = scale_add(color, gloss * (1 - weight), sums->head_on);
    sums->grazing = scale_add(color, gloss * weight, sums->grazing);
    if (is_plain)
        return;
    if (pbr->diffuse_transmission > 0)
        sums->back = scale_add(color, light - cosine, sums->back);
    if (pbr->clearcoat > 0)
        sums->coat = scale_add(color, ggx(&bounce, &lobes[1]), sums->coat);
    if (pbr_has_sheen(pbr))
        sums->sheen = scale_add(color, charlie(&bounce, run, light), sums->sheen);
}

// Lamps that may reach a batch of runs.
typedef struct nearby_lamps {
    const lit_lamp *items[128];
    size_t count;
} nearby_lamps;

// The sums stay in registers from one lamp to the next.
INLINE void add_nearby(lit_run *stored, const nearby_lamps *nearby, const material_run *run,
                       bool is_plain)
{
    lobe lobes[2];
    lobes[0] = lobes[1] = start_lobe(run->normal, run->to_eye, run->roughness);
    if (!is_plain && pbr_of(run)->clearcoat > 0)
        lobes[1] = start_lobe(
            coat_normal(run), run->to_eye,
            mapped(run, pbr_of(run)->clearcoat_roughness, MAP_CLEARCOAT_ROUGHNESS, GREEN));
    const vec3 dark = gray(splat(0));
    lit_run sums = {stored->position, dark, dark, dark, dark, dark, dark, false};
    if (stored->is_lit)
        sums = *stored;
    for (size_t i = 0; i < nearby->count; i++)
        add_lamp(&sums, nearby->items[i], run, lobes, is_plain);
    if (sums.is_lit)
        *stored = sums;
}

NOINLINE void add_to_runs(lit_run *sums, const nearby_lamps *nearby, const material_run *runs,
                          uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const pbr *pbr = pbr_of(&runs[i]);
        if (pbr->anisotropy + pbr->diffuse_transmission + pbr->clearcoat > 0 || pbr_has_sheen(pbr))
            add_nearby(&sums[i], nearby, &runs[i], false);
        else
            add_nearby(&sums[i], nearby, &runs[i], true);
    }
}

// What the run's material makes of the sums.
INLINE vec3 reflect_lamps(const lit_run *sums, const material_run *run)
{
    const pbr *pbr = pbr_of(run);
    const floats specular = mapped(run, pbr->specular, MAP_SPECULAR, ALPHA);
    const floats metallic = mapped(run, pbr->metallic, MAP_METALLIC, BLUE);
    const vec3 dielectric = dielectric_reflectance(run, specular);
    const vec3 head_on = mix(dielectric, base_color_of(run), metallic);
    vec3 light = scale_add(sums->grazing, mul_add(1 - specular, metallic, specular),
                           multiply(sums->head_on, head_on));
    floats reflected = brightest(dielectric);
    if (pbr->iridescence > 0) {
        vec3 film;
        reflect_from_film(&film, run, &head_on);
        light = mix(light, multiply(film, add(sums->head_on, sums->grazing)), film_share(run));
        reflected = mul_add(brightest(film) - reflected, film_share(run), reflected);
    }
    vec3 scattered = multiply(base_color_of(run), sums->front);
    if (pbr->diffuse_transmission > 0)
        scattered = mix(scattered, multiply(far_side_color(run), sums->back),
                        mapped(run, pbr->diffuse_transmission, MAP_DIFFUSE_TRANSMISSION, ALPHA));
    light = scale_add(scattered, (1 - reflected) * (1 - metallic) * scattered_share(run), light);
    light = multiply_add(mapped_color(run, pbr->sheen, MAP_SHEEN), sums->sheen, light);
    if (pbr->clearcoat == 0)
        return light;
    const floats weight = schlick_weight(clamp(absolute(dot(coat_normal(run), run->to_eye)), 0, 1));
    return mix(light, sums->coat,
               mapped(run, pbr->clearcoat, MAP_CLEARCOAT, RED) *
                   mul_add(weight, splat(1 - COAT_REFLECTANCE), splat(COAT_REFLECTANCE)));
}

// The box around some runs' pixels, in the camera's axes.
typedef struct box {
    float low[3], high[3];
} box;

static box find_box(const lit_run *sums, const tile *tile, const material_run *runs, uint32_t count)
{
    floats low[3], high[3];
    for (int i = 0; i < 3; i++)
        high[i] = -(low[i] = splat(FLT_MAX));
    for (uint32_t i = 0; i < count; i++) {
        const vec3 at = sums[i].position;
        const mask lanes = runs[i].lanes & is_covered(tile, runs[i].index);
        const floats along[3] = {at.x, at.y, at.z};
        for (int k = 0; k < 3; k++) {
            low[k] = choose(lanes, minimum(along[k], low[k]), low[k]);
            high[k] = choose(lanes, maximum(along[k], high[k]), high[k]);
        }
    }
    box box = {{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};
    for (int k = 0; k < 3; k++) {
        for (int lane = 0; lane < LANES; lane++) {
            box.low[k] = MIN(low[k][lane], box.low[k]);
            box.high[k] = MAX(high[k][lane], box.high[k]);
        }
    }
    return box;
}

static bool reaches(const lit_lamp *lamp, const box *box)
{
    float square = 0;
    for (int i = 0; i < 3; i++) {
        const float gap = MAX(box->low[i] - lamp->position[i], lamp->position[i] - box->high[i]);
        square += gap > 0 ? gap * gap : 0;
    }
    return lamp->kind == LAMP_DIRECTIONAL || square <= lamp->range * lamp->range;
}

void add_lamps(const frame *frame, const tile *tile, material_run *runs, uint32_t count)
{
    assert(count <= MAX_RUNS);
    const lamps *lamps = frame->lamps;
    lit_run sums[MAX_RUNS];
    for (uint32_t i = 0; i < count; i++) {
        store_vec3(&sums[i].position, position_in_view(&frame->view, tile, runs[i].index));
        sums[i].is_lit = false;
    }
    const bool has_many = lamps->lit.count > 1;
    const box box = has_many ? find_box(sums, tile, runs, count) : (struct box){0};
    for (size_t k = 0; k < lamps->lit.count;) {
        nearby_lamps nearby;
        for (nearby.count = 0; k < lamps->lit.count && nearby.count < COUNT_OF(nearby.items); k++) {
            if (!has_many || reaches(&lamps->lit.items[k], &box))
                nearby.items[nearby.count++] = &lamps->lit.items[k];
        }
        if (nearby.count > 0)
            add_to_runs(sums, &nearby, runs, count);
    }
    const bool is_alone = frame->look.lights == TUMBLE_LIGHTS_ONLY;
    for (uint32_t i = 0; i < count; i++) {
        pixel_light *light = &runs[i].light;
        if (is_alone)
            store_vec3(&light->total, light->emitted);
        if (sums[i].is_lit)
            store_vec3(&light->total, add(light->total, reflect_lamps(&sums[i], &runs[i])));
    }
}
