// From a visibility buffer to what shading works on: lists of stamps, and their triangles' planes.
#pragma once

#include "render/passes/stages.h"

#define find_visible KERNEL(find_visible)

// Fills the tile's `shading`, and gives the stamps that show nothing their background.
void find_visible(const frame *frame, tile *tile, uint32_t background, uint32_t *colors);
