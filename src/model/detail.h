// A tree of patches over each large geometry. A leaf is a subtree of the geometry's own BVH, and
// each node above it is its children made coarser, with about a quarter of their elements. A patch
// keeps its border exactly, so any choice of nodes that covers the leaves fits together without a
// crack.
#pragma once

#include "model/model.h"
#include "model/simplify.h"

#include <tumble/detail.h>

// Patches that follow each other.
typedef struct patch_range {
    uint32_t first, count;
} patch_range;

// The coarsest patches of one geometry. They are all empty when it has no levels.
typedef struct patch_roots {
    patch_range of_kind[ELEMENT_KIND_COUNT];
} patch_roots;

struct tumble_detail {
    const geometry_storage *geometries; // The model's.
    patch_roots *roots;                 // For each geometry, or NULL for a small model.
    LIST_OF(patch) patches;
};

typedef struct detail_limits {
    size_t least_elements;  // A model with fewer gets no levels.
    uint32_t leaf_clusters; // The most clusters in a leaf.
} detail_limits;

// As tumble_detail_create(), which has limits that suit real models.
tumble_detail *detail_create(const tumble_model *model, const tumble_detail_options *options,
                             detail_limits limits, tumble_error *error);
