// Shading takes a batch of stamps through several short loops, rather than each stamp through one
// long loop. Each step waits on loads and divisions, and only in a short loop can the processor see
// far enough ahead to get on with the next stamp meanwhile.
#pragma once

#include "render/shading/barycentrics.h"
#include "render/shading/color.h"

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
