// The pass that draws Gaussian splats, over whatever else the frame shows. It is three rounds of
// jobs: project the splats, list them in the bins that they touch, and sort and blend each bin.
#pragma once

#include "render/pipeline.h"

// A bin is a square of the picture, with this many pixels a side.
enum { BIN_BITS = 6, BIN_SIZE = 1 << BIN_BITS };
_Static_assert(TUMBLE_MAX_IMAGE_SIZE / BIN_SIZE <= 256, "a bin's column and row are a byte each");

// Beyond this many half pictures from the middle, a splat is stretched no further by perspective.
#define WIDEST_SLANT 1.3f

// Keeps rough_sqrt() of a size that may be 0 a number.
#define LEAST_SQUARE 1e-20f

// A splat in the picture. At (dx, dy) pixels from its centre, the logarithm of its alpha is
//     log_opacity - (a dx + b dy)^2 - (c dy)^2
// The kernels load this as two rows of four fields.
typedef struct footprint {
    float x, y, a, b;
    float c, log_opacity;
    uint32_t red_green; // In units of 1 / SPLAT_UNIT, with red in the low half.
    float blue;
} footprint;

// A splat in a bin's list. The bits of a positive float sort as the float does.
typedef struct splat_key {
    uint32_t distance, footprint;
} splat_key;

enum { SPLAT_VIEW_SIDES = 5 };

// The keys are sorted on their highest bits only, and two distances whose bits differ by less than
// this may be out of order.
enum { SPLAT_SORT_SLACK = 1 << 11 };

// A placement of splats that may show.
typedef struct splat_instance {
    draw_instance drawn;
    float distance[4]; // The row that gives the distance along the view axis, in the scene's unit.
    float near;        // Splats at no more than this distance are left out.
    uint32_t part;
    // Each side of the frustum is a row, followed by the most that a unit of radius adds to it.
    float sides[SPLAT_VIEW_SIDES][5];
    patch_range roots; // The coarsest patches of its levels of detail, if it has any.
    double pixel_size; // In the geometry's unit: at a distance of 1, or at any when orthographic.
} splat_instance;

// Whether splats may show that lie within a sphere: a centre in the geometry's floats, and a
// radius.
static inline bool splat_instance_sees(const splat_instance *instance, const float sphere[4])
{
    const float *pivot = instance->drawn.pivot;
    const float x = sphere[0] - pivot[0], y = sphere[1] - pivot[1], z = sphere[2] - pivot[2];
    bool is_hidden = false;
    for (int side = 0; side < SPLAT_VIEW_SIDES; side++) {
        const float *row = instance->sides[side];
        is_hidden |= row[0] * x + row[1] * y + row[2] * z + row[3] < -sphere[3] * row[4];
    }
    return !is_hidden;
}

// One job of projecting: some of an instance's splats, and the footprints that they gave.
typedef struct splat_batch {
    const splat_instance *instance;
    const geometry *geometry; // The instance's own, or a patch of its levels of detail.
    uint32_t begin, end;      // Among the geometry's splats.
    uint32_t first, count;    // Among the footprints.
} splat_batch;

// A zeroed pass is ready. Its arrays grow to suit the largest frame so far.
typedef struct splat_pass {
    const frame *frame;
    const target *target;
    arena *memory;
    const kernels *kernels;
    // What lies behind the splats is already in the target, and at these distances, where 0 is
    // nothing. With NULL the pass starts from the background.
    const float *underlay;
    // If the underlay may show translucent meshes, this is their frame, culled.
    bool has_veils;
    frame meshes;
    tile *tiles;            // For each worker.
    uint32_t columns, rows; // Of bins.
    bool is_linear;         // All the splats are of linear light, and are blended as that.

    ARENA_LIST(splat_instance) instances;
    ARENA_LIST(splat_batch) batches;
    // Each footprint has its distance, and its first and last bin's column and row, a byte each.
    ARENA_LIST(footprint) footprints;
    ARENA_LIST(uint32_t) distances, bin_boxes;

    // A slice is a run of batches. For each slice and bin, `cursors` counts the footprints, and
    // then says where the next key goes.
    uint32_t slice_count;
    ARENA_LIST(uint32_t) cursors;
    row_range band;                  // The rows of bins whose keys are listed.
    ARENA_LIST(uint32_t) bin_starts; // For each of the band's bins, and one more.
    ARENA_LIST(splat_key) keys, spare_keys;
    size_t longest_bin;

    // For the caller to draw the underlay's distances in. A still keeps them from its first step.
    ARENA_LIST(float) mesh_distances;
} splat_pass;

// Draws the frame's splats into all of the target's arrays. Without an underlay the target may
// have only pixels and distances. An underlay is the last thing that the pipeline drew. Returns
// false when out of memory.
bool splat_pass_draw(splat_pass *pass, pipeline *pipeline, const frame *frame, const target *target,
                     const float *underlay);

// The scene's part that a footprint belongs to.
uint32_t splat_pass_part(const splat_pass *pass, uint32_t footprint);
