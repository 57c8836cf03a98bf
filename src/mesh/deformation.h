// How a mesh's vertices follow the joints of a skin and the weights of morph targets.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct influence {
    uint32_t joint;
    float weight;
} influence;

// How far one morph target, at a weight of 1, moves one vertex and its normal.
typedef struct morph_delta {
    float position[4], normal[4]; // The last of each is 0.
    uint32_t target;
} morph_delta;

// Owns its arrays. Zero is a rigid mesh.
typedef struct deformation {
    // Each position has `influence_count` of these, whose weights add up to 1; or it is NULL.
    influence *influences;
    uint32_t influence_count;
    // Those of position i run from `first_deltas[i]` up to the next position's; or both are NULL.
    morph_delta *deltas;
    uint32_t *first_deltas;
    bool is_flat; // The mesh has no normals, so each triangle takes its own as it moves.
} deformation;

static inline bool deformation_is_rigid(const deformation *deformation)
{
    return !deformation->influences && !deformation->deltas;
}

void deformation_free(deformation *deformation);
