// A piece of the picture that fits in a core's cache, and the working memory to draw it.
#pragma once

#include "base/arena.h"
#include "model/geometry.h"
#include "os/memory.h"

#include <stdalign.h>

enum { TILE_WIDTH = 128, TILE_HEIGHT = 128, TILE_PIXELS = TILE_WIDTH * TILE_HEIGHT };

// A tile's pixels are stored in blocks of 4x4, a cache line each. A vector holds one or more rows
// of a block: a shape that a small triangle fills better than it would a long row.
enum { BLOCK_SIZE = 4, BLOCK_PIXELS = BLOCK_SIZE * BLOCK_SIZE };

// These are macros so as to serve integers and vectors alike.
#define PIXEL_INDEX(x, y) (((y) & ~3) * TILE_WIDTH + (((x) & ~3) + ((y)&3)) * 4 + ((x)&3))
#define PIXEL_X(index) (((index) >> 2 & (TILE_WIDTH - 4)) | ((index)&3))
#define PIXEL_Y(index) ((index) / (4 * TILE_WIDTH) * 4 | ((index) >> 2 & 3))

// An id names an element. Its high bits are the cluster's place in the tile's `draws`, and its low
// CLUSTER_BITS are the element's number within the cluster.
enum { NO_ID = INT32_MAX };

// The lanes in the widest vector. An array that vectors are appended to has this much room to
// spare.
enum { MAX_LANES = 16 };

// A vertex in the picture, snapped to subpixels.
typedef struct projected_vertex {
    int32_t x, y; // In subpixels from the centre of the tile's first pixel.
    float depth;
    // Three bytes, from the lowest: the tile's first column and first row whose centres are at or
    // past the vertex, and the vertex's outcode.
    int32_t code;
} projected_vertex;

// Clipping makes up to one more corner for each plane.
enum { CLIP_PLANE_COUNT = 6, CLIPPED_MAX_CORNERS = 3 + CLIP_PLANE_COUNT };

// The box of a tiny triangle is no larger than a block, and that of a middling one is at most this
// many blocks a side. There is room for the fragments of a cluster of the first, and a vector of
// the second.
enum { MIDDLING_BLOCKS = 7 };
enum {
    MAX_FRAGMENTS =
        (CLUSTER_MAX_ELEMENTS + MAX_LANES * MIDDLING_BLOCKS * MIDDLING_BLOCKS) * BLOCK_PIXELS
};

// Four quantities across one triangle. Each is a plane over the picture: at_origin + x per_x +
// y per_y, at the tile's pixel (x, y).
typedef struct planes {
    float at_origin[4], per_x[4], per_y[4];
} planes;

// What is interpolated across a triangle, four planes at a time. Whatever is not constant is
// divided by w, the distance from the eye, which makes a plane of it. A 1 thus gives the plane of
// 1/w. A name that ends in 0 is the constant value at the first corner.
typedef enum varying {
    VARYING_NORMAL,    // {x, y, z, the material's constant key}
    VARYING_UV,        // {u - u0, v - v0, 1, a plane whose two slopes hold u0 and v0}
    VARYING_COLOR,     // {red, green, blue, 1}
    VARYING_ALPHA,     // {alpha, unused, unused, 1}
    VARYING_EDGES,     // {b0, b1, b2, 1}, the barycentric coordinates
    VARYING_TANGENT,   // {x, y, z, the constant handedness}
    VARYING_SECOND_UV, // As VARYING_UV.
    VARYING_SCALE,     // {the instance's constant scale, unused, unused, unused}
    VARYING_CHANNEL,   // {value - value0, value0, unused, 1}; for defects, {u, value, v, 1}.
    VARYING_IDS,       // For the maps, the bits of two constant integers: {part, face, unused...}.
    VARYING_COUNT,
} varying;

// A stamp that has passed the depth test, and waits for its texture's holes to be looked up.
typedef struct cutout_stamp {
    float depths[MAX_LANES], tolerance;
    uint32_t index, lanes;
    int32_t id;
} cutout_stamp;

enum { MAX_CUTOUT_STAMPS = 16 };

// Working memory for the cluster being rasterised.
typedef struct raster_scratch {
    // The cluster's vertices, and after them the corners of a clipped triangle.
    alignas(CACHE_LINE) projected_vertex vertices[CLUSTER_MAX_VERTICES + MAX_LANES];
    // Each vertex's `code` again, side by side for gathering.
    int32_t codes[CLUSTER_MAX_VERTICES + MAX_LANES];
    // Each vertex before the division by w. These are kept only for a cluster that needs clipping.
    float x[CLUSTER_MAX_VERTICES], y[CLUSTER_MAX_VERTICES];
    float z[CLUSTER_MAX_VERTICES], w[CLUSTER_MAX_VERTICES];
    float section_distances[CLUSTER_MAX_VERTICES];
    // Fragments, which are single pixels of tiny triangles and of lines, waiting for their depth
    // test. A place is the pixel's index, followed by CLUSTER_BITS of the element's number.
    int32_t fragment_places[MAX_FRAGMENTS + MAX_LANES];
    float fragment_depths[MAX_FRAGMENTS + MAX_LANES];
    float fragment_tolerances[MAX_FRAGMENTS + MAX_LANES];
    uint32_t fragment_count;
    // The triangles that are being filled: each one's number within the cluster, and its tolerance.
    int32_t listed_numbers[CLUSTER_MAX_ELEMENTS];
    float listed_tolerances[CLUSTER_MAX_ELEMENTS];
    uint32_t listed_count;
    // Each element's planes of texture coordinates, for looking up holes. `ready_cutouts` has a bit
    // for each vector of elements whose planes are set up.
    planes cutout_planes[CLUSTER_MAX_ELEMENTS];
    planes cutout_alphas[CLUSTER_MAX_ELEMENTS]; // The same, with alpha in place of u.
    uint32_t ready_cutouts;
    cutout_stamp cutouts[MAX_CUTOUT_STAMPS];
    uint32_t cutout_count;
} raster_scratch;

// The floats that each pixel has in a `pixel_light`, a `layer_stack` and a `bend`. Those types are
// made of vectors, so only the kernels know their layout.
enum { PIXEL_LIGHT_FLOATS = 7, LAYER_STACK_FLOATS = 10, BEND_FLOATS = 7 };

// Padding that keeps a pixel's depth, id and colour in different sets of the cache.
enum { STAGGER = 17 * BLOCK_PIXELS };

// One fragment of each pixel's list. A depth within the tolerance of the fragment's is a tie.
typedef struct layer {
    alignas(CACHE_LINE) float depths[TILE_PIXELS + STAGGER];
    float tolerances[TILE_PIXELS + STAGGER];
    int32_t ids[TILE_PIXELS + STAGGER];
} layer;

// A list that reaches MAX_LAYERS is cut to KEPT_LAYERS, and the rest wait for another round.
enum { MAX_LAYERS = 32, KEPT_LAYERS = 26 };

// The translucent surfaces at each pixel.
typedef struct layers {
    alignas(CACHE_LINE) float opaque_depths[TILE_PIXELS];
    int32_t opaque_ids[TILE_PIXELS];
    float nearest_depths[TILE_PIXELS]; // Of any surface, opaque or not.
    // A `layer_stack` for each stamp, and then one of no layers.
    float stacks[LAYER_STACK_FLOATS * (TILE_PIXELS + MAX_LANES)];
    int32_t counts[TILE_PIXELS + STAGGER]; // The length of each pixel's list.
    layer lists[MAX_LAYERS];

    // A later round takes what lies behind the ceiling, or ties with it and comes earlier in the
    // file. A pixel without a ceiling has NO_ID.
    float ceilings[TILE_PIXELS];
    int32_t ceiling_ids[TILE_PIXELS];
    float nearest_ceiling;
    bool has_ceilings;
    bool has_more; // The last round left fragments for another.

    bool keeps_emitted; // Only occlusion needs the stacks' `emitted`, so a draft leaves that out.
    // For each stamp: whether it shows any layer, and whether its stack and its bend are written
    // yet.
    bool has_stacks[TILE_PIXELS / BLOCK_SIZE];
    bool is_stacked[TILE_PIXELS / BLOCK_SIZE], is_bent[TILE_PIXELS / BLOCK_SIZE];

    // The stamps that may have more layers to shade, each by its first pixel's index.
    uint32_t stamp_count;
    uint16_t stamps[TILE_PIXELS / BLOCK_SIZE];
} layers;

// The fewer triangles a stamp shows, the cheaper it is to shade.
typedef enum stamp_kind {
    STAMP_UNIFORM, // One triangle fills the stamp, which has one id in its list.
    STAMP_FEW,     // The stamp has an id for every four lanes, and shows no other triangles.
    STAMP_MIXED,   // The stamp has an id for each lane.
    STAMP_KIND_COUNT,
} stamp_kind;

// The tile's stamps of one kind, each by its first pixel's index.
typedef struct stamp_list {
    alignas(CACHE_LINE) int32_t ids[TILE_PIXELS + MAX_LANES];
    uint16_t indices[TILE_PIXELS / BLOCK_SIZE + 1];
    uint32_t count;
} stamp_list;

// No more triangles than pixels can be visible, and so no more clusters.
enum { MAX_VISIBLE = TILE_PIXELS };

// What shading has found out about the visible triangles. Commonly only the start of each array is
// used, so little of this memory takes room in the cache.
typedef struct shading_scratch {
    uint32_t plane_count;
    uint32_t cleared_count; // How many clusters' marks have ever been initialised.
    stamp_list lists[STAMP_KIND_COUNT];
    // For each visible id: SEEN until its planes are set up, and then their place, in rows of 16
    // bytes.
    alignas(CACHE_LINE) uint16_t marks[MAX_VISIBLE * CLUSTER_MAX_ELEMENTS];
    uint32_t renumbered[MAX_VISIBLE]; // Stands in for `draws` in a tile with too many for `marks`.
    alignas(CACHE_LINE) planes planes[VARYING_COUNT][MAX_VISIBLE + MAX_LANES];
} shading_scratch;

// What the target wants besides colours, in the tile's order of pixels.
typedef struct maps {
    alignas(CACHE_LINE) int32_t parts[TILE_PIXELS + STAGGER];
    int32_t faces[TILE_PIXELS + STAGGER];
    float distances[TILE_PIXELS + STAGGER];
    float normals[3 * TILE_PIXELS]; // As a tile three times as wide, with a pixel's x, y and z in a
                                    // row.
} maps;

// Writing the background only waits for memory, and in a light frame is a tenth of the time.
// So empty tiles wait here, and their rows are streamed out a few at a time amid the next tile's
// arithmetic.
enum { MAX_BLANKS = 8 };
typedef struct blanks {
    uint32_t
        *tops[3 * MAX_BLANKS]; // The first word of each whole tile. A tile of normals is three.
    uint32_t row_count;        // The rows still to write, which are taken from the last.
    uint32_t color;
    size_t stride;
} blanks;

typedef struct tile {
    int32_t x, y, width, height; // In the picture's pixels.

    // A slow tile is shared among threads in *slices*. This thread draws the tile's rows from
    // `slice_top` up to `slice_bottom`, which are multiples of 16. All else is as for the whole
    // tile, so that nothing is rounded differently.
    int32_t slice_top, slice_bottom;
    bool has_successor; // This thread will draw another tile of the target before its job ends.
    blanks blanks;

    // The draw list's entries that touch the tile, in drawing order. Translucent entries are last.
    uint32_t *draws;
    uint32_t draw_count, opaque_count;
    uint32_t *unsorted_draws, *sort_keys;
    size_t lists_capacity;      // Of one block that holds all three lists, and starts at `draws`.
    struct tile_culler *culler; // NULL until the first swarm.
    arena memory;               // Owns the lists and the culler.
    bool is_peeling;            // The visibility buffer takes the nearest translucent surface.
    bool is_layering; // Fragments go to the lists in `layers`, and not to the visibility buffer.
    // A still's later step shades few pixels. They may be moved to the start of the visibility
    // buffer, so that no lane is idle, and `places` then holds the index that each came from.
    bool is_packed;
    uint32_t packed_count;

    // PIXEL_X() for a row of blocks, and PIXEL_Y() for a column of them, to be loaded as vectors.
    alignas(CACHE_LINE) float xs[TILE_WIDTH * BLOCK_SIZE];
    float ys[TILE_HEIGHT * BLOCK_SIZE];

    // The visibility buffer: what is nearest at each pixel.
    alignas(CACHE_LINE) float depths[TILE_PIXELS + STAGGER];
    int32_t ids[TILE_PIXELS + STAGGER];
    uint32_t colors[TILE_PIXELS]; // 0xAARRGGBB, in sRGB.
    raster_scratch scratch;
    shading_scratch shading;

    // These come last, since a draft with nothing translucent never touches their pages.
    alignas(CACHE_LINE) float opaque_light[PIXEL_LIGHT_FLOATS *
                                           TILE_PIXELS]; // A `pixel_light` for each stamp.
    layers layers;
    alignas(CACHE_LINE) float bends[BEND_FLOATS * TILE_PIXELS]; // A `bend` for each stamp.
    int32_t places[TILE_PIXELS + MAX_LANES];
    maps maps;
} tile;

// Most of a tile's memory is seldom touched, so this clears only what must start cleared.
static inline void tile_initialize(tile *tile)
{
    tile->draws = NULL;
    tile->lists_capacity = 0;
    tile->culler = NULL;
    tile->memory = (arena){0};
    tile->is_peeling = tile->is_layering = tile->is_packed = false;
    tile->blanks.row_count = 0;
    tile->scratch.fragment_count = tile->scratch.cutout_count = tile->shading.cleared_count = 0;
    for (int32_t i = 0; i < TILE_WIDTH * BLOCK_SIZE; i++)
        tile->xs[i] = (float)PIXEL_X(i);
    for (int32_t i = 0; i < TILE_HEIGHT * BLOCK_SIZE; i++)
        tile->ys[i] = (float)(i >> 2);
}

// Puts the tile, all in one slice, on a rectangle of the picture.
static inline void tile_place(tile *tile, int32_t x, int32_t y, int32_t width, int32_t height)
{
    tile->x = x;
    tile->y = y;
    tile->width = width;
    tile->height = height;
    tile->slice_top = 0;
    tile->slice_bottom = TILE_HEIGHT;
    tile->has_successor = false;
}

// The slice's pixels are at the indices from the first of these up to the second.
static inline size_t slice_begin(const tile *tile)
{
    return (size_t)tile->slice_top * TILE_WIDTH;
}

static inline size_t slice_end(const tile *tile)
{
    return (size_t)tile->slice_bottom * TILE_WIDTH;
}

static inline bool has_translucent_draws(const tile *tile)
{
    return tile->opaque_count < tile->draw_count;
}
