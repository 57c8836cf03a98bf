// Evaluates the triangles' planes at each pixel. Every loop is compiled twice: a uniform stamp
// repeats one triangle's planes in all its lanes, and a mixed one gathers each lane's own.
#include "render/shading/color.h"
#include "render/shading/stamp.h"

INLINE plane_set planes_of(const planes *all, const stamp *stamp, bool is_uniform)
{
    if (is_uniform)
        return repeat_planes(
            (const planes *)((const char *)all + (size_t)stamp->offsets.at[0] * 8));
    return gather_planes(all, &stamp->offsets);
}

INLINE floats light_plane_at(plane plane, floats x, floats y)
{
    return mul_add(plane.per_x, x, mul_add(plane.per_y, y, plane.at_origin));
}

// A stamp is four pixels wide, so rows that are joined for the transposition are all in one column.
// They are evaluated as they are, which leaves one transposition to do in place of three.
INLINE columns evaluate(const tile *tile, varying varying, const stamp *stamp, size_t index,
                        bool is_uniform)
{
    const planes *all = tile->shading.planes[varying];
    const pixels at = pixels_of(tile, index);
    if (is_uniform) {
        const plane_set planes = planes_of(all, stamp, true);
        return (columns){light_plane_at(planes.x, at.x, at.y), light_plane_at(planes.y, at.x, at.y),
                         light_plane_at(planes.z, at.x, at.y),
                         light_plane_at(planes.w, at.x, at.y)};
    }
    const float *xs = tile->xs + index % (TILE_WIDTH * BLOCK_SIZE);
    floats rows[STAMP_WIDTH];
#pragma GCC unroll 4
    for (int32_t i = 0; i < STAMP_WIDTH; i++) {
        const uint32_t *offsets = stamp->offsets.at + i;
        const plane joined = {join_quads(all->at_origin, offsets), join_quads(all->per_x, offsets),
                              join_quads(all->per_y, offsets)};
        rows[i] = light_plane_at(joined, splat(xs[i]), at.y);
    }
    return transpose(rows[0], rows[1], rows[2], rows[3]);
}

INLINE void interpolate_normals(batch *batch, bool is_uniform)
{
    const tile *tile = batch->tile;
    const uint32_t id_count = is_uniform ? 1 : LANES;
    const int32_t *ids = batch->ids;
    const uint16_t *indices = batch->indices;
    for (uint32_t i = 0, count = batch->count; i < count; i++, ids += id_count) {
        stamp *stamp = &batch->stamps[i];
#pragma GCC unroll 16
        for (uint32_t lane = 0; lane < id_count; lane++)
            stamp->offsets.at[lane] = (uint32_t)tile->shading.marks[ids[lane]] * ROW_OFFSET;
        const columns value = evaluate(tile, VARYING_NORMAL, stamp, indices[i], is_uniform);
        stamp->normal = (vec3){value.x, value.y, value.z};
        stamp->keys = (ints)value.w;
    }
}

INLINE void interpolate_uvs(batch *batch, varying set, bool is_uniform)
{
    const tile *tile = batch->tile;
    const planes *all = tile->shading.planes[set];
    const uint16_t *indices = batch->indices;
    for (uint32_t i = 0, count = batch->count; i < count; i++) {
        stamp *stamp = &batch->stamps[i];
        const pixels at = pixels_of(tile, indices[i]);
        *(set == VARYING_UV ? &stamp->uv : &stamp->second_uv) =
            uv_at(planes_of(all, stamp, is_uniform), at.x, at.y);
    }
}

INLINE void interpolate_colors(batch *batch, bool is_uniform)
{
    const tile *tile = batch->tile;
    const bool has_alpha = is_varying_used(batch->frame, VARYING_ALPHA);
    for (uint32_t i = 0; i < batch->count; i++) {
        stamp *stamp = &batch->stamps[i];
        const size_t index = batch->indices[i];
        const columns value = evaluate(tile, VARYING_COLOR, stamp, index, is_uniform);
        const floats w = 1 / value.w;
        const floats alpha =
            has_alpha ? evaluate(tile, VARYING_ALPHA, stamp, index, is_uniform).x * w : splat(1);
        const vec3 color = scale((vec3){value.x, value.y, value.z}, w);
        if (look_is_physical(&batch->frame->look))
            stamp->linear_color = (columns){color.x, color.y, color.z, alpha};
        else
            stamp->color = pack_color(color, alpha);
    }
}

INLINE void interpolate_tangents(batch *batch, bool is_uniform)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        stamp *stamp = &batch->stamps[i];
        const columns value =
            evaluate(batch->tile, VARYING_TANGENT, stamp, batch->indices[i], is_uniform);
        stamp->tangent = (vec3){value.x, value.y, value.z};
        stamp->handedness = value.w;
    }
}

INLINE void fetch_scales(batch *batch, bool is_uniform)
{
    const planes *all = batch->tile->shading.planes[VARYING_SCALE];
    for (stamp *stamp = batch->stamps; stamp < batch->stamps + batch->count; stamp++)
        stamp->instance_scale = planes_of(all, stamp, is_uniform).x.at_origin;
}

INLINE void interpolate_channel(batch *batch, bool is_uniform)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        stamp *stamp = &batch->stamps[i];
        const columns value =
            evaluate(batch->tile, VARYING_CHANNEL, stamp, batch->indices[i], is_uniform);
        stamp->channel = value.y + value.x / value.w;
    }
}

// A corner's coordinate over its slope is the distance from the opposite edge, in pixels. Drawn
// from this, edges are smooth, even, and cannot fight with their faces. They fade as triangles
// shrink, or a dense mesh would be all edge.
INLINE floats edge_cover(plane corner, floats one, pixels at, float line_width)
{
    const floats per_slope = inverse_length((vec3){corner.per_x, corner.per_y, splat(0)});
    const floats distance = light_plane_at(corner, at.x, at.y) * per_slope,
                 height = one * per_slope;
    return clamp(line_width / 2 + 0.5f - maximum(distance, splat(0)), 0, 1) *
           clamp(height * (1 / (6 * line_width)), 0.25f, 1);
}

INLINE void find_outlines(batch *batch, bool is_uniform)
{
    const planes *all = batch->tile->shading.planes[VARYING_EDGES];
    const float width = batch->frame->line_width;
    for (uint32_t i = 0; i < batch->count; i++) {
        stamp *stamp = &batch->stamps[i];
        const pixels at = pixels_of(batch->tile, batch->indices[i]);
        const plane_set planes = planes_of(all, stamp, is_uniform);
        const floats one = light_plane_at(planes.w, at.x, at.y);
        stamp->outline = maximum(
            edge_cover(planes.x, one, at, width),
            maximum(edge_cover(planes.y, one, at, width), edge_cover(planes.z, one, at, width)));
    }
}

INLINE void interpolate(batch *batch, bool is_uniform)
{
    const frame *frame = batch->frame;
    interpolate_normals(batch, is_uniform);
    if (is_varying_used(frame, VARYING_UV))
        interpolate_uvs(batch, VARYING_UV, is_uniform);
    if (is_varying_used(frame, VARYING_SECOND_UV))
        interpolate_uvs(batch, VARYING_SECOND_UV, is_uniform);
    if (is_varying_used(frame, VARYING_COLOR))
        interpolate_colors(batch, is_uniform);
    if (is_varying_used(frame, VARYING_TANGENT))
        interpolate_tangents(batch, is_uniform);
    if (is_varying_used(frame, VARYING_SCALE) && batch->tile->is_peeling)
        fetch_scales(batch, is_uniform);
    if (is_varying_used(frame, VARYING_CHANNEL))
        interpolate_channel(batch, is_uniform);
    if (is_varying_used(frame, VARYING_EDGES))
        find_outlines(batch, is_uniform);
}

void interpolate_stamps(batch *batch)
{
    if (batch->is_uniform)
        interpolate(batch, true);
    else
        interpolate(batch, false);
}
