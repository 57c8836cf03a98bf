// The filaments that a user of PrusaSlicer, Bambu Studio or OrcaSlicer painted on a triangle.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct painting {
    uint32_t filament; // The one that covers most of it, from 1; 0 is unpainted.
    bool is_mixed;     // There are others.
} painting;

// From the `paint_color` or `mmu_segmentation` attribute. A damaged code is read as far as it goes.
painting painting_decode(const char *code);
