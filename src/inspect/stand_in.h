// A model that is drawn in another's place, to show something about it in colour.
#pragma once

#include "mesh/mesh.h"
#include "os/pool.h"

#include <tumble/model.h>

typedef struct stand_in_material {
    const char *name;
    uint32_t color; // 0xRRGGBB.
} stand_in_material;

// `mesh` is in the scene's coordinates, and its runs have the original's parts and these materials.
// It is used up, also on failure.
tumble_model *stand_in_create(const tumble_model *original, mesh *mesh,
                              const stand_in_material *materials, size_t material_count, pool *pool,
                              tumble_error *error);
