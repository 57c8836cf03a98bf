// How a rig's values set what is not a node: the numbers of materials, lamps and cameras.
#pragma once

#include "model/material.h"
#include "model/rig.h"

// Past any sensible brightness or density, and safe to multiply in floats.
#define MAX_FACTOR 1e6

// Sets the base colour and the opacity from linear red, green, blue and alpha, and a cutoff for
// that alpha times the colour map's. A material with `alpha_blend` takes no notice of the cutoff.
void material_set_color(material *material, const double values[5]);

// Places a map by glTF's KHR_texture_transform: the offset, the scale and the angle in radians.
void texture_map_place(texture_map *map, const double values[5]);

// Writes one drive's share of the rig's `values` to its owner, which is in one of the arrays.
void drive_apply(const drive *drive, const double *values, material *materials, lamp *lamps,
                 viewpoint *cameras);
