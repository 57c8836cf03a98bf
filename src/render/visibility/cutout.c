#include "render/visibility/cutout.h"

#include "render/shading/plane_setup.h"
#include "render/shading/sample.h"

// Most of a cluster's triangles never pass the depth test in a tile, so planes are set up on
// demand.
INLINE void prepare_planes(const raster *raster, uint32_t number)
{
    raster_scratch *scratch = &raster->tile->scratch;
    const uint32_t first = number & -(uint32_t)LANES, bit = 1u << number / LANES;
    if (!(scratch->ready_cutouts & bit))
        set_up_uv_planes(raster, first, scratch->cutout_planes + first);
    scratch->ready_cutouts |= bit;
}

INLINE mask is_solid(const draw_material *material, const uv_gradients *at)
{
    lookup lookup;
    plan_trilinear(&lookup, &material->color_map, at, mask_from_bits(0));
    const ints alpha = (ints)sample(&lookup).alpha_green >> 16;
    return less(splat_int(material->source->alpha_cutoff - 1), alpha);
}

mask solid_pixels(const raster *raster, uint32_t number, int32_t x, int32_t y)
{
    prepare_planes(raster, number);
    const uv_gradients at = uv_at(repeat_planes(&raster->tile->scratch.cutout_planes[number]),
                                  to_floats(stamp_x() + x), to_floats(stamp_y() + y));
    return is_solid(frame_material(raster->frame, &raster->draw, number), &at);
}

uint32_t solid_fragments(const raster *raster, uint32_t lanes, ints places)
{
    const ints index = places >> CLUSTER_BITS;
    ints numbers = places & (CLUSTER_MAX_ELEMENTS - 1), materials = splat_int(-1);
    uint32_t remaining = 0;
    while (lanes) {
        const uint32_t lane = next_lane(&lanes), number = (uint32_t)numbers[lane];
        if (!element_has_holes(raster, number))
            continue;
        prepare_planes(raster, number);
        materials[lane] = (int32_t)draw_surface(&raster->draw, number)->material;
        remaining |= 1u << lane;
    }
    if (!remaining)
        return ALL_LANES;
    numbers =
        choose(mask_from_bits(remaining), numbers, splat_int(numbers[__builtin_ctz(remaining)]));
    struct lanes offsets;
    spill_into(&offsets, numbers * PLANES_OFFSET);
    const uv_gradients at = uv_at(gather_planes(raster->tile->scratch.cutout_planes, &offsets),
                                  to_floats(PIXEL_X(index)), to_floats(PIXEL_Y(index)));
    uint32_t holes = 0;
    while (remaining) {
        mask same;
        const int32_t material = next_value(&materials, &remaining, &same);
        holes |= mask_bits(same & negate(is_solid(&raster->frame->materials.items[material], &at)));
    }
    return ~holes;
}
