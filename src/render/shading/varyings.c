// The varyings, which are what changes across a triangle. The first half of this file sets up their
// planes, one visible triangle a lane.
#include "render/shading/stamp.h"

#include <float.h>

INLINE ints material_keys(const draw *draw, const triangles *triangles)
{
    ints materials = splat_int((int32_t)draw_material_number(draw, 0));
    if (draw->cluster->surface == MIXED_SURFACES) {
        const geometry *geometry = draw->instance->geometry;
        const ints surfaces =
            gather(geometry->element_surfaces + draw->cluster->first_element, triangles->numbers);
        const ints slots = gather(&geometry->surfaces->slot,
                                  surfaces * (int32_t)(sizeof(surface) / sizeof(uint32_t)));
        materials = gather(draw->instance->materials, slots);
    }
    const ints is_textured =
        value_where(has_bits(triangles->elements, ELEMENT_HAS_TEXCOORDS), KEY_IS_TEXTURED);
    return materials << 1 | is_textured | KEY_AS_FLOAT;
}

// Returns a sign bit in the lanes whose first corner's normal points away from the eye.
static ints normals_facing_away(const draw *draw, const triangles *triangles)
{
    const draw_instance *instance = draw->instance;
    const vec3 first = position_at(draw, &triangles->vertex_offsets[0]);
    return (ints)exact_dot(unpack_normal(triangles->packed_normals[0]),
                           direction_to_eye(instance, first));
}

// In the studio, the side that is seen is the side that is lit. Returns a sign bit in the lanes
// whose normals were flipped for that.
INLINE ints set_up_normals(planes *to, const frame *frame, const draw *draw,
                           const triangles *triangles, ints keys)
{
    const draw_instance *instance = draw->instance;
    vec3 normals[3];
#pragma GCC unroll 3
    for (int32_t i = 0; i < 3; i++) {
        normals[i] = rotate(instance->normal_rows, unpack_normal(triangles->packed_normals[i]));
        if (instance->is_stretched)
            normals[i] = normalize(normals[i]);
    }
    const barycentrics *at = &triangles->barycentrics;
    ints flips = splat_int(0);
    if (frame->look.shading == TUMBLE_STUDIO) {
        const ints is_back = (ints)-at->determinant ^ -instance->is_mirrored;
        const floats toward_eye = exact_dot(splat_vec3(instance->normal_rows[2]),
                                            unpack_normal(triangles->packed_normals[0]));
        flips = choose(at->is_thin, (ints)toward_eye, is_back ^ triangles->elements);
        // Merging vertices leaves some slivers standing on edge, whose backs would be dark specks.
        if (instance->geometry->is_patch)
            flips &= normals_facing_away(draw, triangles);
#pragma GCC unroll 3
        for (int32_t i = 0; i < 3; i++)
            normals[i] = scale(normals[i], flip_sign(splat(1), flips));
    }
    store_vector_planes(to, at, normals, level_plane((floats)keys));
    return flips;
}

INLINE void fetch_attributes(columns corners[3], const draw *draw, const triangles *triangles)
{
    const geometry *geometry = draw->instance->geometry;
    const uint32_t first = draw->cluster->first_vertex;
    if (geometry->kind == GEOMETRY_CLOUD) {
        columns point = {0};
        if (geometry->has_colors)
            point.z = (floats)gather(geometry->cloud.colors + first, triangles->numbers);
        corners[0] = corners[1] = corners[2] = point;
        return;
    }
    const vertex_attributes *attributes = geometry->mesh.attributes;
#pragma GCC unroll 3
    for (int32_t i = 0; i < 3; i++)
        corners[i] = attributes ? load_rows_at(attributes + first, &triangles->vertex_offsets[i])
                                : (columns){0};
}

// Texture coordinates are measured from the first corner's, so that a texture that repeats many
// times stays precise. `spare` fills the one place that they leave, the last plane's `at_origin`.
INLINE void set_up_uvs(planes *to, const barycentrics *at, const columns corners[3], floats spare)
{
    const columns first = corners[0];
    store_planes(to, plane_from_first(at, corners[1].x - first.x, corners[2].x - first.x),
                 plane_from_first(at, corners[1].y - first.y, corners[2].y - first.y), at->one,
                 (plane){spare, first.x, first.y});
}

static void set_up_second_uvs(planes *to, const draw *draw, const triangles *triangles)
{
    const geometry *geometry = draw->instance->geometry;
    const float(*all)[2] = geometry->kind == GEOMETRY_MESH ? geometry->mesh.second_texcoords : NULL;
    columns corners[3] = {0};
    for (int32_t i = 0; all && i < 3; i++) {
        const ints at = 2 * corner_of(triangles->elements, i);
        corners[i].x = (floats)gather(all + draw->cluster->first_vertex, at);
        corners[i].y = (floats)gather(all + draw->cluster->first_vertex, at + 1);
    }
    set_up_uvs(to, &triangles->barycentrics, corners, splat(0));
}

// An instance's scale is the root mean square of its scales along the three axes.
static void set_up_scale(planes *to, const draw_instance *instance)
{
    floats sum = splat(0);
    for (int32_t i = 0; i < 3; i++)
        sum += dot(splat_vec3(instance->tangent_rows[i]), splat_vec3(instance->tangent_rows[i]));
    const plane scale = level_plane(square_root(sum / 3));
    store_planes(to, scale, scale, scale, scale);
}

// Where the file gives no tangents, this solves edge = du x tangent + dv x bitangent for the
// triangle's two edges.
INLINE void set_up_tangents(planes *to, const draw_instance *instance, const triangles *triangles,
                            const columns corners[3], ints flips)
{
    const floats u[2] = {corners[1].x - corners[0].x, corners[2].x - corners[0].x};
    const floats v[2] = {corners[1].y - corners[0].y, corners[2].y - corners[0].y};
    const floats sign =
        flip_sign(choose(less(u[0] * v[1], u[1] * v[0]), splat(-1), splat(1)), flips);
    const vec3 tangent =
        rotate(instance->tangent_rows, subtract(scale(triangles->to_second, v[1] * sign),
                                                scale(triangles->to_third, v[0] * sign)));
    floats handedness = flip_sign(sign, triangles->elements ^ -instance->is_mirrored);
    if (!instance->geometry->has_tangents) {
        store_planes(to, level_plane(tangent.x), level_plane(tangent.y), level_plane(tangent.z),
                     level_plane(handedness));
        return;
    }
    const mask is_given = has_bits((ints)corners[0].w, INT32_MAX);
    vec3 own[3];
    for (int32_t i = 0; i < 3; i++)
        own[i] = choose_vec3(is_given,
                             rotate(instance->tangent_rows, scale(unpack_normal((ints)corners[i].w),
                                                                  flip_sign(splat(1), flips))),
                             tangent);
    handedness =
        choose(is_given, flip_sign(splat(1), (ints)corners[0].w ^ flips ^ -instance->is_mirrored),
               handedness);
    store_vector_planes(to, &triangles->barycentrics, own, level_plane(handedness));
}

// A corner without a colour of its own has its material's.
static void set_up_colors(shading_scratch *out, const frame *frame, const barycentrics *at,
                          const columns corners[3], ints keys)
{
    const ints base = base_colors(frame, keys), white = splat_int(-1);
    const ints given_tint = material_field(frame, keys, offsetof(draw_material, vertex_tint));
    const ints replaces = ~given_tint >> 31;
    const ints tint = given_tint | replaces, replaced = replaces & 0xffffff;
    const bool is_tinted = !all(equal(tint, white)), is_linear = look_is_physical(&frame->look);
    ints packed[3];
    vec3 colors[3];
    for (int32_t i = 0; i < 3; i++) {
        const mask is_bare = equal((ints)corners[i].z, splat_int(0));
        packed[i] = choose(is_bare, base, ((ints)corners[i].z & ~replaced) | (base & replaced));
        colors[i] = unpack_color(packed[i]);
        if (is_tinted) {
            const ints factor = choose(is_bare, white, tint);
            const vec3 product =
                multiply(decode_srgb(colors[i]), decode_srgb(unpack_color(factor)));
            colors[i] =
                choose_vec3(equal(factor, white), is_linear ? decode_srgb(colors[i]) : colors[i],
                            is_linear ? product : encode_srgb(product));
        } else if (is_linear) {
            colors[i] = decode_srgb(colors[i]);
        }
    }
    store_vector_planes(&out->planes[VARYING_COLOR][out->plane_count], at, colors, at->one);
    if (!is_varying_used(frame, VARYING_ALPHA))
        return;
    const plane alpha =
        plane_through(at, unpack_channel(packed[0], ALPHA), unpack_channel(packed[1], ALPHA),
                      unpack_channel(packed[2], ALPHA));
    store_planes(&out->planes[VARYING_ALPHA][out->plane_count], alpha, alpha, alpha, at->one);
}

// A corner's barycentric coordinate falls to 0 at the opposite edge. Where that edge is not to be
// drawn, the coordinate is made too large ever to reach 0.
static void set_up_edges(planes *to, const draw *draw, const triangles *triangles)
{
    const barycentrics *at = &triangles->barycentrics;
    plane corners[3] = {plane_through(at, splat(1), splat(0), splat(0)), at->second, at->third};
    const bool is_face = cluster_element_kind(draw->cluster) == TRIANGLES;
    const ints diagonals = is_face ? triangles->elements >> ELEMENT_DIAGONAL_SHIFT : splat_int(7);
    for (int32_t i = 0; i < 3; i++)
        corners[i].at_origin =
            choose(has_bits(diagonals, 1 << (i + 1) % 3), splat(FLT_MAX), corners[i].at_origin);
    store_planes(to, corners[0], corners[1], corners[2], at->one);
}

static void set_up_attributes(shading_scratch *out, const frame *frame, const draw *draw,
                              const triangles *triangles, ints keys, ints flips)
{
    columns corners[3];
    fetch_attributes(corners, draw, triangles);
    if (is_varying_used(frame, VARYING_UV))
        set_up_uvs(&out->planes[VARYING_UV][out->plane_count], &triangles->barycentrics, corners,
                   splat(0));
    if (is_varying_used(frame, VARYING_TANGENT))
        set_up_tangents(&out->planes[VARYING_TANGENT][out->plane_count], draw->instance, triangles,
                        corners, flips);
    if (is_varying_used(frame, VARYING_COLOR))
        set_up_colors(out, frame, &triangles->barycentrics, corners, keys);
}

void set_up_planes(const frame *frame, tile *tile, const draw *draw, int32_t *numbers,
                   uint32_t count, const void *context)
{
    (void)context;
    shading_scratch *out = &tile->shading;
    const uint32_t total = out->plane_count + count;
    assert(count > 0 && total <= MAX_VISIBLE);
    triangles all[MAX_VECTORS];
    const triangles *end = prepare_triangles(all, frame, tile, draw, numbers, count);

    const bool has_attributes =
        is_varying_used(frame, VARYING_UV) || is_varying_used(frame, VARYING_COLOR);
    for (const triangles *at = all; at < end; at++, out->plane_count += LANES) {
        const ints keys = material_keys(draw, at);
        const ints flips =
            set_up_normals(&out->planes[VARYING_NORMAL][out->plane_count], frame, draw, at, keys);
        if (has_attributes)
            set_up_attributes(out, frame, draw, at, keys, flips);
        if (is_varying_used(frame, VARYING_SECOND_UV))
            set_up_second_uvs(&out->planes[VARYING_SECOND_UV][out->plane_count], draw, at);
        if (is_varying_used(frame, VARYING_SCALE))
            set_up_scale(&out->planes[VARYING_SCALE][out->plane_count], draw->instance);
        if (is_varying_used(frame, VARYING_CHANNEL))
            set_up_channel(&out->planes[VARYING_CHANNEL][out->plane_count], frame, draw, at);
        if (is_varying_used(frame, VARYING_EDGES))
            set_up_edges(&out->planes[VARYING_EDGES][out->plane_count], draw, at);
    }
    out->plane_count = total;
}

void set_up_cutout_planes(const raster *raster, uint32_t first)
{
    const draw *draw = &raster->draw;
    triangles triangles;
    int32_t numbers[2 * LANES];
    store_ints(numbers, minimum(lane_numbers() + (int32_t)first,
                                splat_int(draw->cluster->element_count - 1)));
    prepare_triangles(&triangles, raster->frame, raster->tile, draw, numbers, LANES);
    columns corners[3];
    fetch_attributes(corners, draw, &triangles);
    raster_scratch *scratch = &raster->tile->scratch;
    set_up_uvs(scratch->cutout_planes + first, &triangles.barycentrics, corners,
               (floats)material_keys(draw, &triangles));
    if (!draw->instance->geometry->has_alphas)
        return;
    for (int32_t i = 0; i < 3; i++) {
        const ints color = (ints)corners[i].z;
        corners[i].x = choose(equal(color, splat_int(0)), splat(1), unpack_channel(color, ALPHA));
    }
    set_up_uvs(scratch->cutout_alphas + first, &triangles.barycentrics, corners, splat(0));
}

// The rest of this file evaluates the planes at each pixel. Every loop is compiled once for each
// kind of stamp, since the kinds differ in how each lane comes by its triangle's planes.

INLINE uv_gradients interpolate_uv(const tile *tile, varying set, const stamp *stamp, size_t index,
                                   stamp_kind kind)
{
    const pixel_centers at = centers_of(tile, index);
    return uv_at(planes_of(tile->shading.planes[set], stamp, kind), at.x, at.y);
}

// The normals are found while the texture coordinates wait for their division.
INLINE void interpolate_normals(batch *batch, stamp_kind kind, bool with_uvs)
{
    const tile *tile = batch->tile;
    const uint32_t id_count = ids_in_stamp(kind);
    const int32_t *ids = batch->ids;
    const uint16_t *indices = batch->indices;
    for (uint32_t i = 0, count = batch->count; i < count; i++, ids += id_count) {
        stamp *stamp = &batch->stamps[i];
        const size_t index = indices[i];
        find_planes(stamp, tile, ids, index, kind);
        const uv_gradients uv =
            with_uvs ? interpolate_uv(tile, VARYING_UV, stamp, index, kind) : (uv_gradients){0};
        const columns value = evaluate(tile, VARYING_NORMAL, stamp, index, kind);
        if (with_uvs)
            stamp->uv = uv;
        stamp->normal = (vec3){value.x, value.y, value.z};
        stamp->keys = (ints)value.w;
    }
}

INLINE void interpolate_second_uvs(batch *batch, stamp_kind kind)
{
    for (uint32_t i = 0; i < batch->count; i++)
        batch->stamps[i].second_uv = interpolate_uv(batch->tile, VARYING_SECOND_UV,
                                                    &batch->stamps[i], batch->indices[i], kind);
}

INLINE void interpolate_colors(batch *batch, stamp_kind kind)
{
    const tile *tile = batch->tile;
    const bool has_alpha = is_varying_used(batch->frame, VARYING_ALPHA);
    for (uint32_t i = 0; i < batch->count; i++) {
        stamp *stamp = &batch->stamps[i];
        const size_t index = batch->indices[i];
        const columns value = evaluate(tile, VARYING_COLOR, stamp, index, kind);
        const floats w = 1 / value.w;
        const floats alpha =
            has_alpha ? evaluate(tile, VARYING_ALPHA, stamp, index, kind).x * w : splat(1);
        const vec3 color = scale((vec3){value.x, value.y, value.z}, w);
        if (look_is_physical(&batch->frame->look))
            stamp->linear_color = (columns){color.x, color.y, color.z, alpha};
        else
            stamp->color = pack_color(color, alpha);
    }
}

INLINE void interpolate_tangents(batch *batch, stamp_kind kind)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        stamp *stamp = &batch->stamps[i];
        const columns value =
            evaluate(batch->tile, VARYING_TANGENT, stamp, batch->indices[i], kind);
        stamp->tangent = (vec3){value.x, value.y, value.z};
        stamp->handedness = value.w;
    }
}

INLINE void fetch_scales(batch *batch, stamp_kind kind)
{
    const planes *all = batch->tile->shading.planes[VARYING_SCALE];
    for (stamp *stamp = batch->stamps; stamp < batch->stamps + batch->count; stamp++)
        stamp->instance_scale = planes_of(all, stamp, kind).x.at_origin;
}

INLINE void interpolate_channel(batch *batch, stamp_kind kind)
{
    uint32_t guess = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        stamp *stamp = &batch->stamps[i];
        const columns value =
            evaluate(batch->tile, VARYING_CHANNEL, stamp, batch->indices[i], kind);
        stamp->channel = channel_value(&batch->frame->look, value, &guess);
    }
}

// Edges fade on triangles under this many line widths high, down to this opacity.
#define EDGE_FADE_HEIGHT 6.0f
#define FAINTEST_EDGE 0.25f

// A corner's coordinate divided by its slope is the distance from the opposite edge, in pixels.
// Edges drawn from that distance are smooth and even, and cannot fight with their faces. They fade
// as triangles shrink, or a dense mesh would be all edge.
INLINE floats edge_cover(plane corner, floats one, pixel_centers at, float line_width)
{
    const floats per_slope = inverse_length((vec3){corner.per_x, corner.per_y, splat(0)});
    const floats distance = light_plane_at(corner, at.x, at.y) * per_slope,
                 height = one * per_slope;
    return clamp(line_width / 2 + 0.5f - maximum(distance, splat(0)), 0, 1) *
           clamp(height * (1 / (EDGE_FADE_HEIGHT * line_width)), FAINTEST_EDGE, 1);
}

INLINE void find_edge_covers(batch *batch, stamp_kind kind)
{
    const planes *all = batch->tile->shading.planes[VARYING_EDGES];
    const float width = batch->frame->line_width;
    for (uint32_t i = 0; i < batch->count; i++) {
        stamp *stamp = &batch->stamps[i];
        const pixel_centers at = centers_of(batch->tile, batch->indices[i]);
        const plane_set planes = planes_of(all, stamp, kind);
        const floats one = light_plane_at(planes.w, at.x, at.y);
        stamp->edge_cover = maximum(
            edge_cover(planes.x, one, at, width),
            maximum(edge_cover(planes.y, one, at, width), edge_cover(planes.z, one, at, width)));
    }
}

INLINE void interpolate(batch *batch, stamp_kind kind)
{
    const frame *frame = batch->frame;
    if (is_varying_used(frame, VARYING_UV))
        interpolate_normals(batch, kind, true);
    else
        interpolate_normals(batch, kind, false);
    if (is_varying_used(frame, VARYING_SECOND_UV))
        interpolate_second_uvs(batch, kind);
    if (is_varying_used(frame, VARYING_COLOR))
        interpolate_colors(batch, kind);
    if (is_varying_used(frame, VARYING_TANGENT))
        interpolate_tangents(batch, kind);
    if (is_varying_used(frame, VARYING_SCALE))
        fetch_scales(batch, kind);
    if (is_varying_used(frame, VARYING_CHANNEL))
        interpolate_channel(batch, kind);
    if (is_varying_used(frame, VARYING_EDGES))
        find_edge_covers(batch, kind);
}

void interpolate_stamps(batch *batch)
{
    if (batch->kind == STAMP_UNIFORM)
        interpolate(batch, STAMP_UNIFORM);
    else if (batch->kind == STAMP_FEW)
        interpolate(batch, STAMP_FEW);
    else
        interpolate(batch, STAMP_MIXED);
}
