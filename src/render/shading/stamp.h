// Shading takes a batch of stamps through several short loops, rather than each stamp through one
// long loop. Each step waits on loads and divisions, and only in a short loop can the processor see
// far enough ahead to get on with the next stamp meanwhile.
#pragma once

#include "render/shading/barycentrics.h"
#include "render/shading/color.h"

#define find_visible KERNEL(find_visible)
#define set_up_planes KERNEL(set_up_planes)
#define interpolate_stamps KERNEL(interpolate_stamps)
#define paint_stamps KERNEL(paint_stamps)
#define set_up_channel KERNEL(set_up_channel)
#define channel_value KERNEL(channel_value)
#define paint_channel KERNEL(paint_channel)
#define light_in_studio KERNEL(light_in_studio)
#define light_stamps KERNEL(light_stamps)

// What is known of the surface at one vector of pixels.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that they are filled in.
typedef struct stamp {
    // From interpolate_stamps().
    lane_array offsets; // Where the planes of the stamp's ids are, spread evenly over the lanes.
    ints choices;       // For STAMP_FEW, the lane of `offsets` that each lane's planes are at.
    vec3 normal;        // Of any length, in the axes of the instance's `normal_rows`.
    ints keys;          // The materials' keys, as in planes.h.
    ints color; // 0xAARRGGBB: the vertices' colour, and after paint_stamps() the base colour.
    columns linear_color; // In the studio, the vertices' colour and alpha are here instead.
    uv_gradients uv, second_uv;
    vec3 tangent;      // Along increasing u.
    floats handedness; // -1 where the texture is mirrored.
    floats instance_scale, channel;
    floats edge_cover; // How much of the pixel an edge covers.
} stamp;

INLINE const uv_gradients *stamp_uv(const stamp *stamp, const sampler *sampler)
{
    return sampler->map->is_on_second_set ? &stamp->second_uv : &stamp->uv;
}

static inline uint32_t ids_in_stamp(stamp_kind kind)
{
    return kind == STAMP_UNIFORM ? 1 : kind == STAMP_FEW ? QUADS : LANES;
}

INLINE plane_set planes_of(const planes *all, const stamp *stamp, stamp_kind kind)
{
    const lane_array *offsets = &stamp->offsets;
    if (kind == STAMP_UNIFORM)
        return repeat_planes((const planes *)((const char *)all + (size_t)offsets->at[0] * 8));
    if (kind == STAMP_FEW)
        return pick_planes(all, offsets, stamp->choices);
    return gather_planes(all, offsets);
}

INLINE floats light_plane_at(plane plane, floats x, floats y)
{
    return mul_add(plane.per_x, x, mul_add(plane.per_y, y, plane.at_origin));
}

// A stamp is four pixels wide, so the four-lane rows that are joined for a transposition all belong
// to one column of pixels. For a mixed stamp, evaluating the rows first leaves one transposition to
// do in place of three. A packed stamp has no such columns.
INLINE columns evaluate(const tile *tile, varying varying, const stamp *stamp, size_t index,
                        stamp_kind kind)
{
    const planes *all = tile->shading.planes[varying];
    const pixel_centers at = centers_of(tile, index);
    if (kind != STAMP_MIXED || tile->is_packed) {
        const plane_set planes = planes_of(all, stamp, kind);
        const bool ends_level = varying == VARYING_NORMAL || varying == VARYING_TANGENT;
        return (columns){light_plane_at(planes.x, at.x, at.y), light_plane_at(planes.y, at.x, at.y),
                         light_plane_at(planes.z, at.x, at.y),
                         ends_level ? planes.w.at_origin : light_plane_at(planes.w, at.x, at.y)};
    }
    const float *xs = tile->xs + index % (TILE_WIDTH * BLOCK_SIZE);
    floats rows[STAMP_WIDTH];
#pragma GCC unroll 4
    for (int32_t column = 0; column < STAMP_WIDTH; column++)
        rows[column] =
            light_plane_at(join_planes(all, stamp->offsets.at + column), splat(xs[column]), at.y);
    return transpose(rows[0], rows[1], rows[2], rows[3]);
}

// Returns four times the place of each lane's id among the `few`. An empty lane takes the first.
INLINE ints choose_among(const int32_t *few, ints ids)
{
    ints choices = splat_int(0);
#pragma GCC unroll 3
    for (int32_t k = 1; k < QUADS; k++)
        choices = choose(equal(ids, splat_int(few[k])), splat_int(4 * k), choices);
    return choices;
}

// Sets the `offsets` and `choices` of the stamp at `index`, from its `ids` in a stamp_list.
INLINE void find_planes(stamp *stamp, const tile *tile, const int32_t *ids, size_t index,
                        stamp_kind kind)
{
    const uint32_t id_count = ids_in_stamp(kind);
#pragma GCC unroll 16
    for (uint32_t k = 0; k < id_count; k++)
        stamp->offsets.at[k * (LANES / id_count)] =
            (uint32_t)tile->shading.marks[ids[k]] * ROW_OFFSET;
    if (kind == STAMP_FEW)
        stamp->choices = choose_among(ids, load_ints(tile->ids + index));
}

// Appends the planes of `count` of a cluster's elements to the tile's planes. `numbers` is as for
// prepare_triangles().
typedef void visible_cluster(const frame *frame, tile *tile, const draw *draw, int32_t *numbers,
                             uint32_t count, const void *context);

// Lists the tile's stamps by their kinds, and calls `set_up` for each cluster that shows. With
// TO_COLORS, the stamps that show nothing get their background.
void find_visible(const frame *frame, tile *tile, destination destination, visible_cluster *set_up,
                  const void *context);

// The planes that shading needs. It takes no context.
visible_cluster set_up_planes;

enum { BATCH_SIZE = 256 / LANES };

typedef struct batch {
    const frame *frame;
    tile *tile;
    const uint16_t *indices; // Each stamp's first pixel in the tile's buffers.
    const int32_t *ids;      // As in a stamp_list.
    uint32_t count;
    stamp_kind kind;
    destination destination;
    stamp stamps[BATCH_SIZE];
} batch;

// Fills in each stamp from its triangles' planes.
void interpolate_stamps(batch *batch);

// Sets each stamp's `color` from its materials and textures. The studio does not use this.
void paint_stamps(batch *batch);

// Writes the VARYING_CHANNEL planes of a vector of triangles.
void set_up_channel(planes *to, const frame *frame, const draw *draw, const triangles *triangles);

// Takes VARYING_CHANNEL at a stamp's pixels to values from 0 to 1. `guess` starts at 0, and
// speeds the search for the next stamp's defects.
floats channel_value(const tumble_look *look, columns varying, uint32_t *guess);

// Sets each stamp's `color` from the look's channel.
void paint_channel(batch *batch);

// Both light the stamps and write them to the batch's destination: the first for the simple
// shadings, once the stamps are painted, and the second for the studio.
void light_stamps(const batch *batch);
void light_in_studio(batch *batch);

// Edges are drawn in dark ink, which turns light on surfaces that are nearly black.
#define DARK_INK 0.04f
#define LIGHT_INK 0.55f
#define INK_OPACITY 0.8f
#define LIGHT_INK_BELOW 0.16f
#define DARK_INK_ABOVE 0.2f

// All the colours are stored values.
INLINE vec3 ink_edges(vec3 base, vec3 color, floats edge_cover)
{
    const floats ink =
        LIGHT_INK + (DARK_INK - LIGHT_INK) * ramp(brightest(base), LIGHT_INK_BELOW, DARK_INK_ABOVE);
    return mix(color, gray(ink), edge_cover * INK_OPACITY);
}

// A line or a point may have no normal, and is then not lit.
INLINE mask lacks_normal(const stamp *stamp)
{
    return less(dot(stamp->normal, stamp->normal), splat(LEAST_SQUARED_LENGTH / 2));
}
