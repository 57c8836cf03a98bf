// A texture's holes must be known before depth is written, so they are tested while rasterising.
#pragma once

#include "render/passes/stages.h"

#define solid_pixels KERNEL(solid_pixels)
#define solid_fragments KERNEL(solid_fragments)

static inline bool element_has_holes(const raster *raster, uint32_t number)
{
    return raster->draw.elements[number] & ELEMENT_HAS_TEXCOORDS &&
           frame_material(raster->frame, &raster->draw, number)->has_holes;
}

// The lanes of the stamp at the tile's pixel (x, y) where an element with holes has none.
mask solid_pixels(const raster *raster, uint32_t number, int32_t x, int32_t y);

// The same for queued fragments, of any of the cluster's elements. Only `lanes` are looked at.
uint32_t solid_fragments(const raster *raster, uint32_t lanes, ints places);
