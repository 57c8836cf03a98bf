// A texture's holes must be known before depth is written, so they are tested while rasterising.
// That comes after the depth test, which spares the lookups for hidden pixels.
#pragma once

#include "render/passes/stages.h"

#define queue_cutout KERNEL(queue_cutout)
#define test_queued_cutouts KERNEL(test_queued_cutouts)
#define solid_fragments KERNEL(solid_fragments)

static inline bool element_has_holes(const raster *raster, uint32_t number)
{
    const draw_material *material = frame_material(raster->frame, &raster->draw, number);
    return material->has_holes && (raster->draw.elements[number] & ELEMENT_HAS_TEXCOORDS ||
                                   material->source->has_vertex_holes);
}

// Sets aside the lanes of a stamp that have passed the other tests.
void queue_cutout(const raster *raster, size_t index, mask passes, floats depth, floats tolerance,
                  int32_t id);

// Keeps those of them that are solid, and empties the queue.
void test_queued_cutouts(const raster *raster);

// For queued fragments, of any of the cluster's elements: those of `lanes` that are solid.
uint32_t solid_fragments(const raster *raster, uint32_t lanes, ints places);
