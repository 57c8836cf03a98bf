// A piece of the picture that fits in a core's cache, and the working memory to draw it.
#pragma once

#include "model/model.h"
#include "os/memory.h"

#include <stdalign.h>

enum { TILE_WIDTH = 128, TILE_HEIGHT = 64, TILE_PIXELS = TILE_WIDTH * TILE_HEIGHT };

// A tile's pixels are stored in blocks of 4x4, a cache line each. A vector holds one or more rows
// of a block: a shape that a small triangle fills better than it would a long row.
enum { BLOCK_SIZE = 4, BLOCK_PIXELS = BLOCK_SIZE * BLOCK_SIZE };

// Macros, to serve integers and vectors alike.
#define PIXEL_INDEX(x, y) (((y) & ~3) * TILE_WIDTH + (((x) & ~3) + ((y)&3)) * 4 + ((x)&3))
#define PIXEL_X(index) (((index) >> 2 & (TILE_WIDTH - 4)) | ((index)&3))
#define PIXEL_Y(index) ((index) / (4 * TILE_WIDTH) * 4 | ((index) >> 2 & 3))

// An id names an element: its cluster's number, and then CLUSTER_BITS of its own.
enum { NO_ID = INT32_MAX };

// The widest vector; arrays that vectors are appended to have this much room to spare.
enum { MAX_LANES = 16 };

// A vertex in the picture.
typedef struct projected_vertex {
    int32_t x, y; // In subpixels from the centre of the tile's first pixel.
    float depth;
    // Three bytes: the first column and the first row of the tile whose centres are not before the
    // vertex, and its outcode.
    int32_t cell;
} projected_vertex;

// Clipping makes up to one more corner for each plane.
enum { CLIP_PLANE_COUNT = 6, CLIPPED_MAX_CORNERS = 3 + CLIP_PLANE_COUNT };

// Enough for a cluster of tiny triangles, whose boxes are no larger than a block.
enum { MAX_FRAGMENTS = CLUSTER_MAX_ELEMENTS * BLOCK_PIXELS };

// The cluster being drawn.
typedef struct workbench {
    // Its vertices, and after them the corners of a clipped triangle.
    alignas(CACHE_LINE) projected_vertex vertices[CLUSTER_MAX_VERTICES + MAX_LANES];
    // Their cells again, side by side.
    int32_t cells[CLUSTER_MAX_VERTICES + MAX_LANES];
    // Before the division by w, kept only where there is clipping to do.
    float x[CLUSTER_MAX_VERTICES], y[CLUSTER_MAX_VERTICES];
    float z[CLUSTER_MAX_VERTICES], w[CLUSTER_MAX_VERTICES];
    float section_distances[CLUSTER_MAX_VERTICES];
    // Pixels of tiny triangles and of lines, waiting for their depth test.
    int32_t fragment_places[MAX_FRAGMENTS + MAX_LANES];
    int32_t fragment_depths[MAX_FRAGMENTS + MAX_LANES];
    uint32_t fragment_count;
} workbench;

// Translucent surfaces are peeled off one layer at a time, from the front.
typedef struct layers {
    alignas(CACHE_LINE) float opaque_depths[TILE_PIXELS];
    float nearest_depths[TILE_PIXELS];
    float ceilings[TILE_PIXELS]; // The next layer lies behind this.
    float red[TILE_PIXELS], green[TILE_PIXELS], blue[TILE_PIXELS]; // Premultiplied, so far.
    float transmittances[TILE_PIXELS];
    uint32_t colors[TILE_PIXELS];
} layers;

typedef struct tile {
    // The visibility buffer: what is nearest at each pixel.
    alignas(CACHE_LINE) float depths[TILE_PIXELS];
    int32_t ids[TILE_PIXELS];
    uint32_t colors[TILE_PIXELS];
    workbench bench;
    layers layers;

    int32_t x, y, width, height; // In the picture.

    // The clusters that touch the tile, in drawing order; the translucent ones are last.
    uint32_t *clusters;
    uint32_t cluster_count, opaque_count;
    uint32_t *unsorted_clusters, *sort_keys;
} tile;

enum { TILE_LISTS = 3 };

static inline void tile_use_lists(tile *tile, uint32_t *lists, size_t length)
{
    tile->clusters = lists;
    tile->unsorted_clusters = lists + length;
    tile->sort_keys = lists + 2 * length;
}
