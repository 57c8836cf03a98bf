// The kernels are the loops over clusters, vertices and pixels. They are the files in passes/,
// visibility/ and shading/, and two in splats/, which are compiled once for each instruction set.
#pragma once

#include "render/behind.h"
#include "render/specks.h"

// Works on the rectangle of the target that `tile` has been placed on.
typedef void tile_kernel(const frame *frame, const target *target, tile *tile);

// Tests an instance's clusters from `begin` up to `end`, and adds the clusters that may show to the
// draw list, starting at `next_entry`. Returns the first entry that is still free. `number` is the
// instance's place in the list.
typedef uint32_t cluster_kernel(const frame *frame, const draw_instance *instance, uint32_t number,
                                uint32_t begin, uint32_t end, uint32_t next_entry);

struct splat_pass;
struct splat_batch;
struct splat_key;

// Fills the batch's footprints, and sets its count.
typedef void splat_projector(const struct splat_pass *pass, struct splat_batch *batch);

// Draws the bin that the tile has been placed on, from keys that run from near to far.
typedef void splat_blender(const struct splat_pass *pass, tile *tile, const struct splat_key *keys,
                           uint32_t count);

typedef struct kernels {
    // Finds which placements may show, from `begin` up to `end` in the order of the pose's tree.
    void (*sight)(const frame *frame, uint32_t begin, uint32_t end, sightings *out);
    speck_kernel *find_hits;
    cluster_kernel *cull;
    // Draws the draw list into all that the target has.
    tile_kernel *draw;
    // Ends a step of a still, once all its tiles are drawn: adds the step's occlusion to the
    // accumulator, and writes the picture so far if the target has pixels.
    tile_kernel *finish_step;
    // Fills a row of one level of the picture behind glass, from the level before it.
    void (*shrink_behind)(const behind_level *level, int32_t y);
    splat_projector *project_splats;
    splat_blender *blend_splats;
} kernels;

extern const kernels kernels_baseline, kernels_avx2, kernels_avx512;
