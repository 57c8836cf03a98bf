// What varies across a triangle, as planes over the picture. They are set up once for each triangle
// that is visible in a tile, and a pixel then needs only multiplications and additions.
#pragma once

#include "render/passes/stages.h"

// The distance from one triangle's planes to the next, for load_rows_at().
enum { PLANES_ROWS = sizeof(planes) / sizeof(quad), PLANES_OFFSET = PLANES_ROWS * ROW_OFFSET };

// A material's key is twice the material's number, plus 1 where the triangle has texture
// coordinates. KEY_AS_FLOAT makes the bits an ordinary float, which passes through a level plane
// unchanged.
enum { KEY_IS_TEXTURED = 1, KEY_AS_FLOAT = 1 << 30 };

static inline const draw_material *material_of_key(const frame *frame, int32_t key)
{
    assert(key >= KEY_AS_FLOAT && (size_t)(key - KEY_AS_FLOAT) >> 1 < frame->materials.count);
    return &frame->materials.items[(key - KEY_AS_FLOAT) >> 1];
}

// Returns the 32-bit field at `offset` in each lane's material.
INLINE ints material_field(const frame *frame, ints keys, size_t offset)
{
    if (all(equal(keys, splat_int(keys[0]))))
        return splat_int(
            *(const int32_t *)((const char *)material_of_key(frame, keys[0]) + offset));
    const int32_t stride = sizeof(draw_material) / sizeof(uint32_t);
    return gather((const char *)frame->materials.items + offset,
                  ((keys - KEY_AS_FLOAT) >> 1) * stride);
}

// Returns the base colour of each lane's material, as 0xffRRGGBB.
INLINE ints base_colors(const frame *frame, ints keys)
{
    return material_field(frame, keys, offsetof(draw_material, base_color));
}

// Whether the frame needs the varying at all.
static inline bool is_varying_used(const frame *frame, varying varying)
{
    const material_table *materials = &frame->materials;
    switch (varying) {
    case VARYING_UV:
        return materials->has_color_maps || materials->has_normal_maps || materials->has_pbr_maps ||
               frame->look.channel == TUMBLE_CHANNEL_UV;
    case VARYING_SECOND_UV:
        return materials->has_second_uvs;
    case VARYING_SCALE:
        return materials->has_volumes;
    case VARYING_COLOR:
        return frame->has_vertex_colors && !frame->look.channel;
    case VARYING_CHANNEL:
        return channel_is_of_corners(frame->look.channel);
    case VARYING_ALPHA:
        return frame->has_vertex_alphas;
    case VARYING_EDGES:
        return frame->look.style == TUMBLE_EDGES;
    case VARYING_TANGENT:
        return materials->has_normal_maps;
    default:
        return true;
    }
}

// One plane in each lane.
typedef struct plane {
    floats at_origin, per_x, per_y;
} plane;

// A `planes` in each lane.
typedef struct plane_set {
    plane x, y, z, w;
} plane_set;

// This is not fused, because every instruction set must find the same texels.
INLINE floats plane_at(plane plane, floats x, floats y)
{
    return plane.at_origin + plane.per_y * y + plane.per_x * x;
}

INLINE plane repeat_plane(const planes *from, int32_t field)
{
    return (plane){splat(from->at_origin[field]), splat(from->per_x[field]),
                   splat(from->per_y[field])};
}

INLINE plane_set repeat_planes(const planes *from)
{
    return (plane_set){repeat_plane(from, 0), repeat_plane(from, 1), repeat_plane(from, 2),
                       repeat_plane(from, 3)};
}

INLINE plane_set gather_planes(const planes *all, const lane_array *offsets)
{
    const columns a = load_rows_at(all->at_origin, offsets), x = load_rows_at(all->per_x, offsets),
                  y = load_rows_at(all->per_y, offsets);
    return (plane_set){{a.x, x.x, y.x}, {a.y, x.y, y.y}, {a.z, x.z, y.z}, {a.w, x.w, y.w}};
}

INLINE plane pick_plane(plane joined, ints choices, int32_t field)
{
    return (plane){pick_from_quads(joined.at_origin, choices, field),
                   pick_from_quads(joined.per_x, choices, field),
                   pick_from_quads(joined.per_y, choices, field)};
}

// Each run of four lanes holds the `planes` whose offset is in the first of those lanes.
INLINE plane join_planes(const planes *all, const uint32_t *offsets)
{
    return (plane){join_quads(all->at_origin, offsets), join_quads(all->per_x, offsets),
                   join_quads(all->per_y, offsets)};
}

// As gather_planes() in a quarter of the loads, where each lane chooses among the joined planes.
INLINE plane_set pick_planes(const planes *all, const lane_array *offsets, ints choices)
{
    const plane joined = join_planes(all, offsets->at);
    return (plane_set){pick_plane(joined, choices, 0), pick_plane(joined, choices, 1),
                       pick_plane(joined, choices, 2), pick_plane(joined, choices, 3)};
}

// A texture coordinate, and how it changes from one pixel to the next.
typedef struct uv_gradients {
    floats u, v;
    floats du_dx, dv_dx, du_dy, dv_dy;
} uv_gradients;

// The derivatives are the quotient rule's, so no neighbouring pixel is needed.
INLINE uv_gradients uv_at(plane_set planes, floats x, floats y)
{
    const plane u_plane = planes.x, v_plane = planes.y, one = planes.z;
    const floats w = 1 / plane_at(one, x, y);
    const floats u = plane_at(u_plane, x, y) * w, v = plane_at(v_plane, x, y) * w;
    return (uv_gradients){
        .u = planes.w.per_x + u,
        .v = planes.w.per_y + v,
        .du_dx = (u_plane.per_x - u * one.per_x) * w,
        .dv_dx = (v_plane.per_x - v * one.per_x) * w,
        .du_dy = (u_plane.per_y - u * one.per_y) * w,
        .dv_dy = (v_plane.per_y - v * one.per_y) * w,
    };
}

#define set_up_cutout_planes KERNEL(set_up_cutout_planes)

// Writes the tile's `cutout_planes` for one vector of consecutive elements, and their
// `cutout_alphas` if the geometry has alphas.
void set_up_cutout_planes(const raster *raster, uint32_t first);
