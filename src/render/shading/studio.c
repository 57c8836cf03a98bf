// The studio's shading. Stamps are split into material runs, which go through short loops: look up
// their maps, find their normals, gather the light that reaches them, shadow it, reflect it, and
// write the result.
#include "render/shading/studio.h"

#include "render/shading/texture.h"

// The step from one mip level to the next shows only in a colour, so other maps read a single
// level.
INLINE void request_maps(lookup_queue *queue, material_run *run, lookup_flags flags)
{
    const draw_material *material = run->material;
    const stamp *stamp = run->stamp;
    if (material->color_map.mipmap)
        request_lookup(queue, &material->color_map, &stamp->uv, run->lanes,
                       flags | LOOKUP_LINEAR | (material->is_tinted ? LOOKUP_PRODUCT : 0),
                       &run->base);
    run->has_bump = material->normal_map.mipmap;
    if (run->has_bump)
        request_lookup(queue, &material->normal_map, stamp_uv(stamp, &material->normal_map),
                       run->lanes, flags | LOOKUP_ONE_LEVEL, &run->bump);
    run->maps = material->pbr_maps;
    for (uint32_t slot = 0; slot < material->pbr_sampler_count; slot++) {
        const sampler *sampler = &material->pbr_samplers[slot];
        request_lookup(queue, sampler, stamp_uv(stamp, sampler), run->lanes,
                       flags | (sampler->is_linear ? LOOKUP_LINEAR : LOOKUP_ONE_LEVEL),
                       &run->texels[slot]);
    }
}

INLINE void start_run(material_run *run, lookup_queue *queue, batch *batch, uint32_t number,
                      int32_t key, mask lanes)
{
    stamp *stamp = run->stamp = &batch->stamps[number];
    run->lanes = lanes;
    run->material = material_of_key(batch->frame, key);
    run->index = batch->indices[number];
    run->maps = 0;
    run->has_bump = false;
    const float *color = run->material->linear_color;
    const bool is_painted = batch->frame->has_vertex_colors;
    run->base.x = is_painted ? stamp->linear_color.x : splat(color[0]);
    run->base.y = is_painted ? stamp->linear_color.y : splat(color[1]);
    run->base.z = is_painted ? stamp->linear_color.z : splat(color[2]);
    run->base.w = is_painted ? stamp->linear_color.w : splat(1);
    if (key & KEY_IS_TEXTURED)
        request_maps(queue, run, batch->tile->is_packed ? LOOKUP_SCATTERED : 0);
}

NOINLINE void orient(const frame *frame, const tile *tile, material_run *runs, uint32_t count)
{
    const view view = frame->view;
    const float spread = view.is_orthographic ? 0 : -1;
    for (material_run *run = runs; run < runs + count; run++) {
        const pixel_centers at = place_in_view(&view, tile, run->index);
        const floats x = at.x * spread, y = at.y * spread;
        const floats z = rough_inverse_sqrt(mul_add(x, x, mul_add(y, y, splat(1))));
        run->to_eye = (vec3){x * z, y * z, z};
        vec3 normal = normalize(run->stamp->normal);
        store_vec3(&run->smooth_normal, normal);
        if (run->has_bump)
            normal = bend_normal(run, run->bump, run->material->normal_transform);
        store_vec3(&run->normal, normal);
        run->facing = dot(normal, run->to_eye);
        const float roughness = pbr_of(run)->roughness;
        run->roughness = has_map(run, MAP_GLOSSINESS)
                             ? 1 - mapped(run, 1 - roughness, MAP_GLOSSINESS, ALPHA)
                             : mapped(run, roughness, MAP_ROUGHNESS, GREEN);
    }
}

// Sets the run's `anisotropy` and `grain`, and returns the normal that the environment is reflected
// about. That normal leans toward the eye across the grooves, as a cylinder's would.
INLINE vec3 find_grain(material_run *run)
{
    const float *axis = run->material->anisotropy_axis;
    floats along = splat(axis[0]), across = splat(axis[1]);
    if (has_map(run, MAP_ANISOTROPY)) {
        const vec3 texel =
            subtract(unpack_color(texel_of(run, MAP_ANISOTROPY)->packed), gray(splat(0.5f)));
        along = texel.x * axis[0] - texel.y * axis[1];
        across = texel.x * axis[1] + texel.y * axis[0];
    }
    const vec3 normal = run->normal, given = run->stamp->tangent;
    const vec3 tangent = scale_add(normal, -dot(normal, given), given);
    run->grain = normalize(
        scale_add(cross(normal, tangent), across * run->stamp->handedness, scale(tangent, along)));
    // A mesh with neither tangents nor texture coordinates has no grain.
    run->anisotropy =
        mapped(run, pbr_of(run)->anisotropy, MAP_ANISOTROPY, BLUE) * dot(run->grain, run->grain);
    const vec3 groove = cross(normal, run->grain);
    const floats straight = 1 - run->anisotropy * (1 - run->roughness),
                 square = straight * straight;
    return normalize(
        mix(scale_add(groove, -dot(groove, run->to_eye), run->to_eye), normal, square * square));
}

NOINLINE void gather_light(const lighting *lighting, material_run *runs, uint32_t count)
{
    for (material_run *run = runs; run < runs + count; run++) {
        vec3 normal = run->normal;
        floats facing = run->facing;
        if (pbr_of(run)->anisotropy > 0) {
            normal = find_grain(run);
            facing = dot(normal, run->to_eye);
        }
        locate_reflection(&run->reflection, lighting,
                          reflected_direction(normal, run->to_eye, facing, run->roughness),
                          run->roughness, has_even_roughness(run));
    }
    for (material_run *run = runs; run < runs + count; run++) {
        // A shadow dims reflections by its share of the diffuse light.
        run->diffuse_light = run->material->is_clear && !lighting->shadow_map
                                 ? gray(splat(0))
                                 : irradiance(lighting, run->normal);
        run->specular_light = radiance(lighting, &run->reflection);
    }
}

// Soft shadows, after Fernando, "Percentage-Closer Soft Shadows" (2005). A search finds how far
// above the surface its blockers are, which gives the width of their penumbra. A filter then counts
// the blockers within that width. Each step of a still has taps of its own.
//
// Positions are worked out without fused operations, so every instruction set reads the same
// texels.

// A surface at a grazing angle to the light is taken to be at this cosine, which bounds its slope.
#define LEAST_LIGHT_COS 0.2f
// Within one texel, a surface may rise by a texel plus this share of its slope.
#define SLOPE_ALLOWANCE 0.8f
// A curved surface may rise above its own tangent plane by this share of a tap's distance.
#define CURVE_ALLOWANCE 0.4f
// In texels: the radius of the narrowest penumbra, and the height at which a blocker counts fully.
#define LEAST_PENUMBRA 1.5f
#define FULL_BLOCKER_HEIGHT 2.0f
// A search that finds less than this much of a blocker gives a narrower penumbra, and not a jump.
#define LEAST_BLOCKER_COUNT 0.1f
// The penumbra fades in until this share of the search's taps find blockers.
#define FULL_BLOCKED_SHARE 0.05f

// A run's surface as the key light sees it, in the shadow map's texels.
typedef struct receiver {
    floats x, y, distance;
    floats per_x, per_y; // How the distance changes along the surface.
    floats allowance;    // The height that the surface itself may rise by within one texel.
} receiver;

INLINE receiver find_receiver(const frame *frame, const tile *tile, const material_run *run)
{
    const view *view = &frame->view;
    const shadow_map *map = frame->lighting.shadow_map;
    const vec3 at = position_in_view(view, tile, run->index);

    const vec3 normal = run->smooth_normal;
    const floats per_facing =
        (1 / map->texels_per_unit) /
        maximum(dot(normal, splat_vec3(frame->lighting.to_key)), splat(LEAST_LIGHT_COS));
    const floats per_x = dot(normal, splat_vec3(map->rows[0])) * per_facing,
                 per_y = dot(normal, splat_vec3(map->rows[1])) * per_facing;
    return (receiver){apply_row(map->rows[0], at.x, at.y, at.z),
                      apply_row(map->rows[1], at.x, at.y, at.z),
                      apply_row(map->rows[2], at.x, at.y, at.z),
                      per_x,
                      per_y,
                      mul_add(absolute(per_x) + absolute(per_y), splat(SLOPE_ALLOWANCE), splat(1))};
}

// Finds the texel under each tap. The loads come in a later loop, which need not wait for these.
INLINE void locate_taps(lane_array *texels, const shadow_map *map, const receiver *receiver,
                        const shadow_tap *taps, uint32_t count, floats radius)
{
    const float last = (float)map->size - 1.5f;
    for (uint32_t i = 0; i < count; i++)
        store_ints(&texels[i],
                   to_ints(clamp(receiver->y + radius * taps[i].y, 0, last)) * map->size +
                       to_ints(clamp(receiver->x + radius * taps[i].x, 0, last)));
}

// How far above the receiver's plane the light is stopped at one tap, less what the receiver's own
// curvature could explain.
INLINE floats blocker_height(const shadow_map *map, const receiver *receiver, const shadow_tap *tap,
                             floats radius, const lane_array *texel)
{
    const floats met = (floats)fetch_row((const uint32_t *)map->distances, texel).left;
    const floats rise =
        mul_add(receiver->per_x, splat(tap->x),
                mul_add(receiver->per_y, splat(tap->y), splat(-CURVE_ALLOWANCE * tap->radius)));
    const floats height = mul_add(radius, rise, receiver->distance - met * map->texels_per_unit) -
                          receiver->allowance;
    return choose(less(splat(0), met), maximum(height, splat(0)), splat(0));
}

// Returns how much of the light is hidden within a radius, from 0 to 1.
INLINE floats filter_shadow(const shadow_map *map, const receiver *receiver, const shadow_tap *taps,
                            uint32_t count, floats radius)
{
    lane_array texels[MOST_FILTER_TAPS];
    locate_taps(texels, map, receiver, taps, count, radius);
    floats hidden = splat(0);
    for (uint32_t i = 0; i < count; i++)
        hidden += minimum(blocker_height(map, receiver, &taps[i], radius, &texels[i]),
                          splat(FULL_BLOCKER_HEIGHT));
    return hidden * (1 / (FULL_BLOCKER_HEIGHT * (float)count));
}

INLINE floats find_shadow(const shadow_map *map, const receiver *receiver)
{
    lane_array texels[MOST_SEARCH_TAPS];
    locate_taps(texels, map, receiver, map->search_taps, map->search_count, splat(map->widest));
    floats sum = splat(0), count = splat(0);
    for (uint32_t i = 0; i < map->search_count; i++) {
        // A blocker that is low and far to the side hides no part of the light.
        const shadow_tap *tap = &map->search_taps[i];
        const floats height = blocker_height(map, receiver, tap, splat(map->widest), &texels[i]);
        const floats weight = clamp(
            mul_add(height, splat(map->spread), splat(-0.5f * map->widest * tap->radius)), 0, 1);
        sum += weight * height;
        count += weight;
    }
    const floats radius = clamp(sum / maximum(count, splat(LEAST_BLOCKER_COUNT)) * map->spread,
                                LEAST_PENUMBRA, map->widest);
    // Most pixels find no blocker. Their penumbra is so narrow that a few taps are enough. The
    // whole filter fades in, so that rounding cannot make a pixel jump from one to the other.
    const floats fade = ramp(count, 0, FULL_BLOCKED_SHARE * (float)map->search_count);
    floats narrow = splat(0);
    if (any(less(fade, splat(1))))
        narrow = filter_shadow(map, receiver, map->narrow_taps, map->narrow_count,
                               splat(LEAST_PENUMBRA));
    if (!any(less(splat(0), fade)))
        return narrow;
    const floats wide = filter_shadow(map, receiver, map->filter_taps, map->filter_count, radius);
    return mul_add(wide - narrow, fade, narrow);
}

// How much a shadow could show, from 0 to 1. On a surface that is turned from the key light, or on
// polished glass, a shadow can only dim that light's image.
INLINE floats shows_shadow(const lighting *lighting, const material_run *run)
{
    if (pbr_of(run)->clearcoat > 0)
        return splat(1);
    const vec3 to_key = splat_vec3(lighting->to_key);
    const vec3 mirrored = reflected_direction(run->normal, run->to_eye, run->facing, splat(0));
    const floats matte = run->material->is_clear ? ramp(run->roughness, 0.1f, 0.2f) : splat(1);
    return maximum(choose(less(splat(0), dot(run->normal, to_key)), matte, splat(0)),
                   ramp(dot(mirrored, to_key), KEY_EDGE_COS - 0.2f, KEY_EDGE_COS));
}

// The share of the key light that a shadow takes away. The rest stands for light that bounces.
#define SHADOW_DEPTH 0.8f

// The environment's maps include the key light, so a shadow takes its share back out.
INLINE void take_out_key_light(const lighting *lighting, material_run *run)
{
    const floats key = brightest(splat_vec3(lighting->environment->key.color)) *
                       maximum(dot(run->normal, splat_vec3(lighting->to_key)), splat(0));
    const floats hidden = run->shadow * key / maximum(brightest(run->diffuse_light), splat(1e-9f));
    const floats loss = minimum(hidden, splat(1)) * SHADOW_DEPTH;
    run->diffuse_light = scale(run->diffuse_light, 1 - loss);
    run->specular_light =
        scale(run->specular_light,
              reflection_in_shadow(lighting, run, run->normal, run->roughness, loss));
}

// Sets each run's `shadow` from the frame's shadow map, and dims the light that reaches it.
static void cast_shadows(const frame *frame, const tile *tile, material_run *runs, uint32_t count)
{
    for (material_run *run = runs; run < runs + count; run++) {
        run->shadow = shows_shadow(&frame->lighting, run);
        if (!any(run->lanes & is_covered(tile, run->index) & less(splat(0), run->shadow)))
            continue;
        const receiver receiver = find_receiver(frame, tile, run);
        run->shadow *= find_shadow(frame->lighting.shadow_map, &receiver);
    }
    for (material_run *run = runs; run < runs + count; run++)
        take_out_key_light(&frame->lighting, run);
}

// An unlit material shows its own colour, and so does a line or a point that has no normal. Only
// the second has a shape for occlusion to show.
static void show_own_colors(const lighting *lighting, material_run *runs, uint32_t count)
{
    for (material_run *run = runs; run < runs + count; run++) {
        const vec3 base = scale(base_color_of(run), splat(lighting->gain));
        const vec3 emission = scale(emission_of(run), splat(lighting->gain));
        store_light(&run->light, pbr_of(run)->is_unlit
                                     ? (pixel_light){base, base, splat(0)}
                                     : (pixel_light){add(base, emission), emission, splat(0)});
        store_vec3(&run->passing, gray(splat(0)));
    }
}

// glTF's opacity is coverage, which fades everything that a surface sends, reflections included.
static void fade_by_coverage(material_run *runs, uint32_t count)
{
    for (material_run *run = runs; run < runs + count; run++) {
        const material *material = run->material->source;
        if ((material->is_opacity_coverage || material->pbr.is_unlit) &&
            (material->alpha_blend || material->opacity < 1)) {
            const floats opacity = opacity_of(run);
            store_vec3(&run->light.total, scale(run->light.total, opacity));
            store_vec3(&run->light.emitted, scale(run->light.emitted, opacity));
            store_vec3(&run->passing, mix(gray(splat(1)), run->passing, opacity));
        }
        run->light.tone *= 1 - brightest(run->passing);
    }
}

// Ink is laid over sRGB values, as in the other shadings, so the tone curve has to come first.
static void draw_edges(material_run *runs, uint32_t count)
{
    for (material_run *run = runs; run < runs + count; run++) {
        const pixel_light light = run->light;
        const vec3 inked = decode_srgb(ink_edges(encode_srgb(base_color_of(run)),
                                                 encode_srgb(tone_map(light.total, light.tone)),
                                                 run->stamp->edge_cover));
        store_light(&run->light, (pixel_light){inked, at_most(light.emitted, inked), splat(0)});
    }
}

// The short way to finished pixels, for a draft with nothing translucent.
NOINLINE void write_colors(const batch *batch, material_run *runs, uint32_t count)
{
    tile *tile = batch->tile;
    const ints background = splat_int((int32_t)batch->frame->look.background);
    for (material_run *run = runs; run < runs + count; run++)
        store_vec3(&run->light.total,
                   at_most(tone_map(run->light.total, run->light.tone), gray(splat(1))));
    for (const material_run *run = runs; run < runs + count; run++) {
        uint32_t *colors = tile->colors + run->index;
        const ints color = choose(run->lanes, pack_light(run->light.total), load_ints(colors));
        store_ints(colors, choose(is_covered(tile, run->index), color, background));
    }
}

// A surface that is rougher than this has no glints, so its contrast is that of its texture.
#define MATTE_ROUGHNESS 0.45f

// See the frame's `notes_filtered`.
static void note_filtered(tile *tile, const material_run *runs, uint32_t count)
{
    for (const material_run *run = runs; run < runs + count; run++) {
        const sampler *color_map = &run->material->color_map;
        if (color_map->mipmap && !color_map->map->is_nearest && pbr_of(run)->clearcoat == 0)
            store_where((int32_t *)tile->colors + run->index,
                        run->lanes & less(splat(MATTE_ROUGHNESS), run->roughness), splat_int(-1));
    }
}

static void write_runs(const batch *batch, material_run *runs, uint32_t count)
{
    tile *tile = batch->tile;
    if (batch->destination == TO_LAYER_STACK)
        fade_by_coverage(runs, count);
    if (batch->frame->look.style == TUMBLE_EDGES)
        draw_edges(runs, count);
    if (batch->destination == TO_COLORS) {
        write_colors(batch, runs, count);
    } else if (batch->destination == TO_OPAQUE_LIGHT) {
        for (const material_run *run = runs; run < runs + count; run++)
            store_light_where(opaque_light_at(tile, run->index), run->lanes, run->light);
    } else {
        for (const material_run *run = runs; run < runs + count; run++)
            add_layer(tile, run->index, run->lanes & is_covered(tile, run->index), run->light,
                      run->passing);
    }
}

// Lit runs fill the array from its start, and the runs that show their own colour from its end.
typedef struct run_queue {
    material_run runs[MAX_RUNS];
    uint32_t lit_count, unlit_count;
    lookup_queue lookups;
} run_queue;

// Shades the queue's runs, and empties the queue.
static void shade_runs(const batch *batch, run_queue *queue)
{
    const frame *frame = batch->frame;
    const lighting *lighting = &frame->lighting;
    material_run *lit = queue->runs, *unlit = lit + MAX_RUNS - queue->unlit_count;
    make_lookups(&queue->lookups);
    orient(frame, batch->tile, lit, queue->lit_count);
    gather_light(lighting, lit, queue->lit_count);
    if (lighting->shadow_map)
        cast_shadows(frame, batch->tile, lit, queue->lit_count);
    reflect_light(lighting, lit, queue->lit_count, batch->destination == TO_LAYER_STACK);
    if (frame->lamps)
        add_lamps(frame, batch->tile, lit, queue->lit_count);
    if (frame->behind && batch->destination == TO_LAYER_STACK)
        add_bends(frame, batch->tile, lit, queue->lit_count);
    write_runs(batch, lit, queue->lit_count);
    if (frame->notes_filtered && batch->destination == TO_OPAQUE_LIGHT)
        note_filtered(batch->tile, lit, queue->lit_count);
    if (queue->unlit_count) {
        show_own_colors(lighting, unlit, queue->unlit_count);
        write_runs(batch, unlit, queue->unlit_count);
    }
    queue->lit_count = queue->unlit_count = 0;
}

void light_in_studio(batch *batch)
{
    const frame *frame = batch->frame;
    run_queue queue;
    queue.lit_count = queue.unlit_count = queue.lookups.count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        stamp *stamp = &batch->stamps[i];
        // A negative key gives the lanes without a normal a run of their own.
        if (frame->has_lines)
            stamp->keys = choose(lacks_normal(stamp), -stamp->keys, stamp->keys);
        for (uint32_t remaining = ALL_LANES; remaining;) {
            mask lanes;
            const int32_t key = next_value(&stamp->keys, &remaining, &lanes);
            const bool is_lit = key > 0 && !material_of_key(frame, key)->source->pbr.is_unlit;
            start_run(&queue.runs[is_lit ? queue.lit_count++ : MAX_RUNS - ++queue.unlit_count],
                      &queue.lookups, batch, i, abs(key), lanes);
            if (queue.lit_count + queue.unlit_count == MAX_RUNS)
                shade_runs(batch, &queue);
        }
    }
    if (queue.lit_count + queue.unlit_count > 0)
        shade_runs(batch, &queue);
}
