#include "render/shading/texture.h"

// Returns true if any of the textures is lazy.
OUTLINE bool find_footprints(request *request, const struct request *end)
{
    bool has_lazy = false;
    for (; request < end; request++) {
        const sampler *sampler = request->sampler;
        const bool blends_levels = !(request->flags & LOOKUP_ONE_LEVEL);
        if (__builtin_expect(sampler->is_plain, 1))
            find_footprint(&request->lookup, sampler, request->uv, blends_levels, true);
        else
            find_footprint(&request->lookup, sampler, request->uv, blends_levels, false);
        has_lazy |= sampler->demand != NULL;
    }
    return has_lazy;
}

OUTLINE void count_demands(const request *request, const struct request *end)
{
    for (; request < end; request++)
        count_demand(request->sampler, &request->lookup.footprint, request->lanes);
}

// The ends of the stamp's rows stand for all of it.
INLINE void prefetch_square(const uint32_t *texels, const square *square)
{
#pragma GCC unroll 4
    for (int32_t row = 0; row < LANES; row += STAMP_WIDTH) {
        __builtin_prefetch(texels + square->first.at[row]);
        __builtin_prefetch(texels + square->first.at[row + STAMP_WIDTH - 1] + STRIP_STRIDE);
    }
    __builtin_prefetch(texels + square->first.at[LANES - STAMP_WIDTH] + STRIP_STRIDE);
    __builtin_prefetch(texels + square->first.at[STAMP_WIDTH - 1]);
}

INLINE void prefetch_texels(const lookup *lookup)
{
    prefetch_square(lookup->mipmap->texels, &lookup->finer);
    if (lookup->has_coarser)
        prefetch_square(lookup->mipmap->texels, &lookup->coarser);
}

// Addresses that were only just stored are slow to read back, so prefetching lags a little.
OUTLINE void plan_lookups(request *first, const request *end)
{
    enum { LAG = 3 };
    for (request *request = first; request < end; request++) {
        if (__builtin_expect(request->sampler->is_plain, 1))
            plan_lookup(&request->lookup, request->sampler, true);
        else
            plan_lookup(&request->lookup, request->sampler, false);
        if (request - first >= LAG)
            prefetch_texels(&request[-LAG].lookup);
    }
    for (const request *request = end - first > LAG ? end - LAG : first; request < end; request++)
        prefetch_texels(&request->lookup);
}

// a x b / 255, rounded.
INLINE shorts multiply_bytes(shorts a, shorts b)
{
    const words product = (words)a * (words)b + 128;
    return (shorts)((product + (product >> 8)) >> 8);
}

INLINE void fetch_stored(const request *request, ints *result)
{
    channels color = sample(&request->lookup);
    if (request->flags & LOOKUP_PRODUCT) {
        const channels beneath = split_channels(*result);
        color = (channels){multiply_bytes(color.red_blue, beneath.red_blue),
                           multiply_bytes(color.alpha_green, beneath.alpha_green)};
    }
    *result = choose(request->lanes, join_channels(color), *result);
}

OUTLINE void fetch_linear(const request *request, columns *result)
{
    const columns color = sample_linear(&request->lookup);
    *result = request->flags & LOOKUP_PRODUCT ? (columns){color.x * result->x, color.y * result->y,
                                                          color.z * result->z, color.w * result->w}
                                              : color;
}

OUTLINE void fetch_texels(const request *request, const struct request *end)
{
    for (; request < end; request++) {
        if (request->flags & LOOKUP_LINEAR)
            fetch_linear(request, request->result);
        else
            fetch_stored(request, request->result);
    }
}

void make_lookups(lookup_queue *queue)
{
    request *requests = queue->requests, *end = requests + queue->count;
    if (find_footprints(requests, end))
        count_demands(requests, end);
    plan_lookups(requests, end);
    fetch_texels(requests, end);
    queue->count = 0;
}
