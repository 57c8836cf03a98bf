// A queue of texture lookups. They go through each step of sampling together, so that the branches
// of one step never wait on the arithmetic of the one before, and the cache misses overlap.
#pragma once

#include "render/shading/stamp.h"

// The four texels around a point in one mip level.
typedef struct texel_square {
    lane_array first;   // The index of the upper left texel.
    words across, down; // The point's place among the four, in TEXEL_STEPS.
} texel_square;

// Blends from `a` toward `b` by `fraction` / 32768.
INLINE channel_pairs blend_channels(channel_pairs a, channel_pairs b, words fraction)
{
    return (channel_pairs){
        a.red_blue + multiply_fractions(b.red_blue - a.red_blue, (shorts)fraction),
        a.alpha_green + multiply_fractions(b.alpha_green - a.alpha_green, (shorts)fraction)};
}

// Returns each channel times -TEXEL_STEPS. Each row is two vectors, as join_pairs() leaves them.
INLINE channel_pairs blend_square(const floats upper[2], const floats lower[2],
                                  const texel_square *square)
{
    return blend_channels(blend_pairs(upper[0], upper[1], square->across),
                          blend_pairs(lower[0], lower[1], square->across),
                          square->down << (15 - TEXEL_BITS));
}

// Fetches the texels for blend_square(). The lower row is `stride` texels after the upper row.
INLINE channel_pairs sample_square(const uint32_t *texels, size_t stride,
                                   const texel_square *square)
{
    // Half of the lanes at a time, whose indices then fit in the general registers.
    floats rows[2][2];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        rows[i % 2][i / 2] = join_pairs(texels + i % 2 * stride, square->first.at + i / 2 * 2);
        keep_in_register(rows[i % 2][i / 2]);
    }
    return blend_square(rows[0], rows[1], square);
}

// The level of detail (LOD) has this many bits of fraction.
enum { LOD_BITS = 8, LOD_STEPS = 1 << LOD_BITS };

// Where a vector of pixels falls on a texture.
typedef struct footprint {
    floats across, down; // From 0 to TEXEL_STEPS over the whole image.
    ints lod;            // Negative where the texture is magnified.
} footprint;

// A batch of these and its texels only just fit in the fastest cache, so the squares take the place
// of what they are found from.
typedef struct lookup {
    union {
        struct {
            lane_array levels; // The offset of each lane's finer mip_level.
            footprint footprint;
        };
        struct {
            texel_square coarser, finer;
        };
    };
    words lod_fraction; // The coarser level's share, in 32768ths.
    const mipmap *mipmap;
    uint32_t coarser_lanes;    // A bit for each lane that takes a share of the coarser level.
    uint32_t same_level_lanes; // A bit for each lane whose finer level is the first lane's.
} lookup;

#define paint_run KERNEL(paint_run)
#define make_lookups KERNEL(make_lookups)

typedef enum lookup_flags {
    LOOKUP_ONE_LEVEL = 1, // Only the nearest mip level is filtered.
    LOOKUP_PRODUCT = 2,   // The colour is multiplied by what the result holds.
    // The result is `columns` of linear light and alpha, and every lane is written.
    LOOKUP_LINEAR = 4,
    // The lanes are not neighbouring pixels. A queue has only such lookups, or none.
    LOOKUP_SCATTERED = 8,
} lookup_flags;

typedef struct request {
    mask lanes;
    const sampler *sampler;
    const uv_gradients *uv;
    void *result;
    lookup_flags flags;
    lookup lookup;
} request;

enum { MAX_REQUESTS = 256 / LANES };

// The count must be set to 0 before the first request.
typedef struct lookup_queue {
    request requests[MAX_REQUESTS];
    uint32_t count;
} lookup_queue;

// Writes each request's colour into its lanes of its result: `ints` of 0xAARRGGBB, unless the flags
// say otherwise. Empties the queue.
void make_lookups(lookup_queue *queue);

// `uv` and `result` must last until the lookups are made.
INLINE void request_lookup(lookup_queue *queue, const sampler *sampler, const uv_gradients *uv,
                           mask lanes, lookup_flags flags, void *result)
{
    assert(sampler->mipmap && queue->count < MAX_REQUESTS);
    request *request = &queue->requests[queue->count];
    request->lanes = lanes;
    request->sampler = sampler;
    request->uv = uv;
    request->result = result;
    request->flags = flags;
    if (++queue->count == MAX_REQUESTS)
        make_lookups(queue);
}

// Sets the whole `color` of consecutive stamps from one simple map. It takes the queue's steps,
// with the sampler in registers and no requests to write and read.
void paint_run(const sampler *color_map, stamp *stamps, uint32_t count);
