// A speck is an instance whose box holds at most a few pixel centres. Setting up such an instance
// would cost many times more than the triangle or two of it that show. So the copies of a mesh are
// tested together, one a lane, and only their triangles that may cover a centre are kept. Those are
// baked into a small geometry of this frame's own, which is then drawn as any instance is.
#pragma once

#include "math/float4.h"
#include "render/frame.h"

enum { MOST_SPECK_CENTERS = 4 };

// The placements of one job that may show. The arrays have room for a vector more.
enum { PLACEMENTS_PER_JOB = 2048 };
typedef struct sightings {
    uint32_t count;
    int32_t places[PLACEMENTS_PER_JOB + MAX_LANES];  // In the pose's `placement_order`.
    int32_t corners[PLACEMENTS_PER_JOB + MAX_LANES]; // The first centre: top << 16 | left.
    // 0 unless the placement is a speck. The low 16 bits are then the width of its rectangle, and
    // the rest has a bit for each centre in that, row by row, that sees its box.
    int32_t centers[PLACEMENTS_PER_JOB + MAX_LANES];
} sightings;

// One of the view's rows as floats, for a point's offset from `origin`.
static inline void view_row_at(float row[4], const view *view, const view_row *from, vector origin)
{
    vector_store_floats(row, from->gradient);
    row[3] = (float)view_apply(view, from, origin);
}

// One pixel centre of one speck.
typedef struct speck {
    // The columns of the map from the geometry's floats to the baked coordinates. The first three
    // end with the centre's x and y in pixels from the view's axis, and with -1 for a mirror or 1.
    float4 columns[4];
    const placement *placement;
    uint32_t group;
} speck;

// Up to SPECKS_PER_TEST specks of one geometry, against one of its clusters.
enum { SPECKS_PER_TEST = 64 };
typedef struct speck_test {
    float rows[3][4]; // The view's x, y and w, for the baked coordinates.
    bool keeps_backs;
    const speck *specks;
    const uint32_t
        *numbers; // Of the specks to test. A vector more can be read, and are specks too.
    uint32_t count;
    const geometry *geometry;
    uint32_t cluster;
    uint32_t elements[CLUSTER_MAX_ELEMENTS], element_count; // Those that may show.
} speck_test;

// Lists each triangle that may cover a speck's centre, as the speck's number followed by
// CLUSTER_BITS of its place in the test's `elements`. Returns their count.
typedef uint32_t speck_kernel(const speck_test *test, int32_t *hits);

// One thread's working memory.
typedef struct speck_scratch {
    sightings sightings;
    speck specks[MOST_SPECK_CENTERS * PLACEMENTS_PER_JOB];
    uint32_t sorted[MOST_SPECK_CENTERS * PLACEMENTS_PER_JOB + MAX_LANES];
    int32_t hits[SPECKS_PER_TEST * CLUSTER_MAX_ELEMENTS + MAX_LANES];
} speck_scratch;

// The kept triangles of one job's specks, each with three vertices of its own. Zero is ready.
typedef struct baked_specks {
    arena memory;        // Owns the arrays, which grow on whichever thread takes the job.
    placement placement; // Of `geometry`, which has no clusters if nothing was kept.
    geometry geometry;
    bvh_node root; // There is no tree below it.
    ARENA_LIST(cluster) clusters;
    ARENA_LIST(cluster_bounds) cluster_bounds;
    ARENA_LIST(surface) surfaces;
    ARENA_LIST(uint32_t) materials; // Each surface has a slot of its own.
    // These have room for `capacity` triangles.
    size_t capacity;
    vertex *vertices;
    vertex_attributes *attributes;
    float (*second_texcoords)[2];
    uint32_t *elements, *element_surfaces, *triangle_numbers, *element_instances;
} baked_specks;

// Bakes what it can of the scratch's sightings, which lie within `box`, and marks the placements of
// the rest in `is_whole`. The result means nothing if its `memory` has failed.
void specks_bake(baked_specks *baked, speck_scratch *scratch, const frame *frame, tumble_bounds box,
                 speck_kernel *find_hits, bool *is_whole);
