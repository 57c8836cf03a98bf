// Soft shadows, after Fernando, "Percentage-Closer Soft Shadows" (2005). A first look around finds
// how far above the surface its blockers are, which says how wide their penumbra is. A second
// counts the blockers within that width. Each step of a still has taps of its own.
//
// Positions are worked out without fused operations, so every instruction set reads the same
// texels.
#include "render/shading/swatch.h"

// A swatch as the light sees it, in the shadow map's texels.
typedef struct receiver {
    floats x, y, distance;
    floats per_x, per_y; // How the distance changes along the surface.
    floats allowance;    // For the surface's rise within one texel.
} receiver;

INLINE receiver find_receiver(const frame *frame, const tile *tile, const swatch *swatch)
{
    const view *view = &frame->view;
    const shadow_map *map = frame->lighting.shadow_map;
    const floats depth = load_floats(tile->depths + swatch->index);
    const floats away = view->is_orthographic ? depth * view->distance_scale + view->distance_offset
                                              : view->distance_scale / depth;
    const pixels at = place_in_view(view, tile, swatch);
    const floats spread = view->is_orthographic ? splat(1) : away;
    const floats x = at.x * spread, y = at.y * spread;

    const vec3 normal = swatch->smooth_normal;
    const floats per_facing = (1 / map->texels_per_unit) /
                              maximum(dot(normal, splat_vec3(frame->lighting.to_key)), splat(0.2f));
    const floats per_x = dot(normal, splat_vec3(map->rows[0])) * per_facing,
                 per_y = dot(normal, splat_vec3(map->rows[1])) * per_facing;
    return (receiver){apply_row(map->rows[0], x, y, -away),
                      apply_row(map->rows[1], x, y, -away),
                      apply_row(map->rows[2], x, y, -away),
                      per_x,
                      per_y,
                      mul_add(absolute(per_x) + absolute(per_y), splat(0.8f), splat(1))};
}

// How far what the light meets is above the receiver's plane, past what a curved surface explains.
INLINE floats blocker_height(const shadow_map *map, const receiver *receiver, const shadow_tap *tap,
                             floats radius)
{
    const floats x = radius * tap->x, y = radius * tap->y;
    const float last = (float)map->size - 0.5f;
    const ints texel = to_ints(clamp(receiver->y + y, 0, last)) * map->size +
                       to_ints(clamp(receiver->x + x, 0, last));
    const floats met = (floats)gather(map->distances, texel);
    const floats height = receiver->distance - met * map->texels_per_unit + receiver->per_x * x +
                          receiver->per_y * y -
                          mul_add(radius, splat(0.4f * tap->radius), receiver->allowance);
    return choose(less(splat(0), met), maximum(height, splat(0)), splat(0));
}

INLINE floats find_shadow(const shadow_map *map, const receiver *receiver)
{
    floats sum = splat(0), count = splat(0);
    for (int i = 0; i < SHADOW_SEARCH_TAPS; i++) {
        // A blocker that is low and far to the side hides no part of the light.
        const shadow_tap *tap = &map->search_taps[i];
        const floats height = blocker_height(map, receiver, tap, splat(map->widest));
        const floats weight = clamp(
            mul_add(height, splat(map->spread), splat(-0.5f * map->widest * tap->radius)), 0, 1);
        sum += weight * height;
        count += weight;
    }
    const floats radius = clamp(sum / maximum(count, splat(0.1f)) * map->spread, 1.5f, map->widest);
    floats hidden = splat(0);
    for (int i = 0; i < SHADOW_FILTER_TAPS; i++)
        hidden +=
            minimum(blocker_height(map, receiver, &map->filter_taps[i], radius) * 0.5f, splat(1));
    return hidden * (1.0f / SHADOW_FILTER_TAPS);
}

// The environment's maps include the key light, so a shadow takes its share back out.
INLINE void take_out_key_light(const lighting *lighting, swatch *swatch)
{
    const floats key = brightest(splat_vec3(lighting->environment->key.color)) *
                       maximum(dot(swatch->normal, splat_vec3(lighting->to_key)), splat(0));
    const floats hidden =
        swatch->shadow * key / maximum(brightest(swatch->diffuse_light), splat(1e-9f));
    const floats loss = minimum(hidden, splat(1)) * SHADOW_DEPTH;
    swatch->diffuse_light = scale(swatch->diffuse_light, 1 - loss);
    swatch->specular_light =
        scale(swatch->specular_light,
              reflection_in_shadow(lighting, swatch, swatch->normal, swatch->roughness, loss));
}

void cast_shadows(const frame *frame, const tile *tile, swatch *swatches, uint32_t count)
{
    for (swatch *swatch = swatches; swatch < swatches + count; swatch++) {
        const receiver receiver = find_receiver(frame, tile, swatch);
        swatch->shadow = find_shadow(frame->lighting.shadow_map, &receiver);
    }
    for (swatch *swatch = swatches; swatch < swatches + count; swatch++)
        take_out_key_light(&frame->lighting, swatch);
}
