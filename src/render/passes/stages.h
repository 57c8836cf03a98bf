// What the kernels share: helpers for stamps and depths, and then the stages of a tile, in order.
#pragma once

#include "render/simd/vec3.h"
#include "render/still.h"

#include <assert.h>

// Each instruction set has its own copy of the kernels, so their symbols carry the set's name.
#if defined(KERNELS_AVX512)
#define KERNEL(name) name##_avx512
#elif defined(KERNELS_AVX2)
#define KERNEL(name) name##_avx2
#else
#define KERNEL(name) name##_baseline
#endif
#define sight_placements KERNEL(sight_placements)
#define find_speck_hits KERNEL(find_speck_hits)
#define cull_clusters KERNEL(cull_clusters)
#define project_splats KERNEL(project_splats)
#define blend_splats KERNEL(blend_splats)
#define draw_swarms KERNEL(draw_swarms)
#define bin_clusters KERNEL(bin_clusters)
#define clip_triangle KERNEL(clip_triangle)
#define clip_line KERNEL(clip_line)
#define rasterize_triangles KERNEL(rasterize_triangles)
#define rasterize_lines_and_points KERNEL(rasterize_lines_and_points)
#define draw_clusters KERNEL(draw_clusters)
#define find_opaque_surfaces KERNEL(find_opaque_surfaces)
#define resolve_maps KERNEL(resolve_maps)
#define shade_pixels KERNEL(shade_pixels)
#define find_translucent_layers KERNEL(find_translucent_layers)
#define stack_translucent_layers KERNEL(stack_translucent_layers)
#define look_behind KERNEL(look_behind)
#define shrink_behind KERNEL(shrink_behind)
#define find_backdrop KERNEL(find_backdrop)
#define lay_backdrop KERNEL(lay_backdrop)
#define develop_draft KERNEL(develop_draft)
#define add_to_still KERNEL(add_to_still)
#define choose_samples KERNEL(choose_samples)
#define survey_tile KERNEL(survey_tile)
#define settle_first_step KERNEL(settle_first_step)
#define develop_still KERNEL(develop_still)

// A stamp is the pixels that one vector holds: a block's width, and this many of its rows.
enum { STAMP_WIDTH = BLOCK_SIZE, STAMP_HEIGHT = LANES / BLOCK_SIZE };

// The centres of a stamp's pixels.
typedef struct pixel_centers {
    floats x, y;
} pixel_centers;

// Returns the centres of the stamp at `index`, in pixels from the tile's first centre.
INLINE pixel_centers grid_centers(const tile *tile, size_t index)
{
    enum { ROW_SIZE = TILE_WIDTH * BLOCK_SIZE };
    return (pixel_centers){
        load_floats(tile->xs + index % ROW_SIZE),
        load_floats(tile->ys + (index / ROW_SIZE * BLOCK_PIXELS + index % BLOCK_PIXELS))};
}

// The same once the visibility pass is over, when the tile may be packed.
INLINE pixel_centers centers_of(const tile *tile, size_t index)
{
    if (__builtin_expect(!tile->is_packed, 1))
        return grid_centers(tile, index);
    const ints places = load_ints(tile->places + index);
    return (pixel_centers){to_floats(PIXEL_X(places)), to_floats(PIXEL_Y(places))};
}

// Loads the stamp at `index` from plain rows, each of `width` 32-bit values.
INLINE floats load_stamp(const void *rows, uint32_t width, size_t index)
{
    const uint32_t row = width / BLOCK_SIZE * ROW_OFFSET;
    const uint32_t rows_down[MAX_LANES] = {[4] = row, [8] = 2 * row, [12] = 3 * row};
    return join_quads((const uint32_t *)rows + PIXEL_Y(index) * width + PIXEL_X(index), rows_down);
}

// Where points of the tile are, right of the view axis and above it, in the scene's unit: at
// a distance of 1, or at any distance when orthographic.
INLINE pixel_centers place_of_centers(const view *view, const tile *tile, pixel_centers at)
{
    const float axis_x = (float)view->axis_x / SUBPIXELS + view->principal_x;
    const float axis_y = (float)view->axis_y / SUBPIXELS + view->principal_y;
    return (pixel_centers){(at.x + (float)tile->x - axis_x) * view->pixel_width,
                           (axis_y - (at.y + (float)tile->y)) * view->pixel_height};
}

INLINE pixel_centers place_in_view(const view *view, const tile *tile, size_t index)
{
    return place_of_centers(view, tile, centers_of(tile, index));
}

// Writes up to `count` rows of the empty tiles that are waiting.
static inline void fill_blanks(tile *tile, uint32_t count)
{
    blanks *blanks = &tile->blanks;
    for (; count > 0 && blanks->row_count > 0; count--) {
        const uint32_t number = --blanks->row_count;
        uint32_t *row = blanks->tops[number / TILE_HEIGHT] + number % TILE_HEIGHT * blanks->stride;
        const floats color = (floats)splat_int((int32_t)blanks->color);
        for (size_t x = 0; x < TILE_WIDTH; x += LANES)
            stream_floats(row + x, color);
    }
}

// The stamp's pixels that show an element. A section's cap is no element.
INLINE mask is_covered(const tile *tile, size_t index)
{
    return less(load_ints(tile->ids + index), splat_int(NO_ID));
}

INLINE mask is_drawn(floats depth)
{
    return less(splat(NO_DEPTH), depth);
}

// Returns the distance along the view axis, in the scene's unit.
INLINE floats distance_at_depth(const view *view, floats depth)
{
    return view->is_orthographic ? depth * view->distance_scale + view->distance_offset
                                 : view->distance_scale / depth;
}

// The surface that the visibility buffer holds, in the camera's axes and measured from the eye.
INLINE vec3 position_in_view(const view *view, const tile *tile, size_t index)
{
    const floats away = distance_at_depth(view, load_floats(tile->depths + index));
    const pixel_centers at = place_in_view(view, tile, index);
    const floats spread = view->is_orthographic ? splat(1) : away;
    return (vec3){at.x * spread, at.y * spread, -away};
}

// How many times larger an object looks at `depth` than at a depth of 1.
INLINE floats depth_scale(const view *view, floats depth)
{
    return view->is_orthographic ? splat(1) : depth;
}

// The side of one of the instance's points, in pixels.
INLINE floats point_size_at(const frame *frame, const draw_instance *instance, floats depth)
{
    return clamp(instance->point_size * depth_scale(&frame->view, depth), frame->point_size,
                 frame->largest_point_size);
}

// From a point of the instance's geometry toward the eye, in the geometry's axes and of any length.
// It is not fused, since the side of a face that the eye is on must not depend on the processor.
INLINE vec3 direction_to_eye(const draw_instance *instance, vec3 position)
{
    const vec3 from_pivot = subtract(position, splat_vec3(instance->pivot));
    return subtract(splat_vec3(instance->eye), scale(from_pivot, splat(instance->eye[3])));
}

// One row of a matrix, times a point.
INLINE floats apply_row(const float row[4], floats x, floats y, floats z)
{
    return (x * row[0] + y * row[1]) + (z * row[2] + row[3]);
}

// How far rounding can have moved one of the instance's depths.
INLINE floats depth_rounding(const draw_instance *instance, floats depth)
{
    const floats size = absolute(depth);
    return (size * instance->depth_errors[1] + DEPTH_ROUNDING) * size + instance->depth_errors[0];
}

// A bit for each plane that a vertex is outside of.
typedef enum outcode {
    // An element that crosses one of these three must be clipped.
    OUTSIDE_NEAR = 1,
    OUTSIDE_SECTION = 2,
    OUTSIDE_GUARD_BAND = 4,
    OUTSIDE_CLIP_VOLUME = 7,
    // The tile's sides serve only to reject an element that is wholly outside one side.
    OUTSIDE_TILE_LEFT = 8,
    OUTSIDE_TILE_RIGHT = 16,
    OUTSIDE_TILE_TOP = 32,
    OUTSIDE_TILE_BOTTOM = 64,
    OUTSIDE_ONE_PLANE = 127 & ~OUTSIDE_GUARD_BAND,
} outcode;

enum { OUTCODE_SHIFT = 16 };

// Returns the column and the row of a vertex's `code`. A triangle can cover the pixels from the
// least of its corners' columns up to, but not including, the greatest, and likewise for rows: a
// centre exactly on a right or a bottom edge belongs to a neighbour.
INLINE ints pixel_code_of(ints x, ints y, int32_t width, int32_t height)
{
    return clamp((x + (SUBPIXELS - 1)) >> SUBPIXEL_BITS, 0, width) |
           clamp((y + (SUBPIXELS - 1)) >> SUBPIXEL_BITS, 0, height) << 8;
}

// These are described in kernels.h.
void sight_placements(const frame *frame, uint32_t begin, uint32_t end, sightings *out);
speck_kernel find_speck_hits;
cluster_kernel cull_clusters;
splat_projector project_splats;
splat_blender blend_splats;

// Lists the draw list's entries that touch the tile.
void bin_clusters(const frame *frame, tile *tile);

// A number that is larger for an element that comes later in the files.
static inline uint64_t file_order(const frame *frame, const tile *tile, int32_t id)
{
    assert((uint32_t)(id >> CLUSTER_BITS) < tile->draw_count);
    return draw_list_file_order(&frame->list, tile->draws[id >> CLUSTER_BITS],
                                (uint32_t)id % CLUSTER_MAX_ELEMENTS);
}

// One cluster on its way into a tile's visibility buffer.
typedef struct raster {
    const frame *frame;
    tile *tile;
    draw draw;
    int32_t first_id;
    float widest_tie; // The most of a tolerance that a triangle's slope may account for.
} raster;

// Each writes the corners of what is left of an element after clipping, and returns their count.
uint32_t clip_triangle(const frame *frame, const tile *tile, uint32_t element,
                       projected_vertex corners[CLIPPED_MAX_CORNERS]);
uint32_t clip_line(const frame *frame, const tile *tile, uint32_t from, uint32_t to,
                   projected_vertex ends[2]);

// The vectors that a cluster's elements fill.
enum { MAX_VECTORS = CLUSTER_MAX_ELEMENTS / LANES };

INLINE ints corner_of(ints elements, int32_t corner)
{
    return elements >> corner * CORNER_BITS & CORNER_MASK;
}

// The positions of the cluster's vertices at the offsets that store_corners() left.
INLINE vec3 position_at(const draw *draw, const lane_array *offsets)
{
    const columns at = load_rows_at(draw->vertices, offsets);
    return (vec3){at.x, at.y, at.z};
}

// Stores the three corners of a vector of elements, each times `scale`.
INLINE void store_corners(lane_array corners[3], ints elements, int32_t scale)
{
#pragma GCC unroll 3
    for (int32_t i = 0; i < 3; i++)
        store_ints(&corners[i], corner_of(elements, i) * scale);
}

// Returns a bit for each element of a hidden part, in the vector of elements that starts at
// `first`.
static inline uint32_t hidden_lanes(const draw *draw, uint32_t first)
{
    uint32_t hidden = 0;
    for (uint32_t i = first; i < first + LANES && i < draw->cluster->element_count; i++)
        hidden |= (uint32_t)draw_hides(draw, i) << (i - first);
    return hidden;
}

// Each puts a projected cluster into the visibility buffer.
void rasterize_triangles(const raster *raster);
void rasterize_lines_and_points(const raster *raster);

// The visibility pass, for the tile's draws from `begin` up to `end`.
void draw_clusters(const frame *frame, tile *tile, uint32_t begin, uint32_t end);

// Fills the visibility buffer afresh, with the section's cap and the tile's opaque draws.
void find_opaque_surfaces(const frame *frame, tile *tile);

// Adds the swarms to that. `frame` is the tile's own copy, and gets the tile's own draw list.
void draw_swarms(frame *frame, tile *tile);

// Where the colour pass puts what it has shaded.
typedef enum destination {
    TO_COLORS,       // The tile's `colors`, finished. The other pixels get the background.
    TO_OPAQUE_LIGHT, // The tile's `opaque_light`. Only the studio has it.
    TO_LAYER_STACK,  // Behind the translucent layers so far.
    TO_MAPS,         // For resolve_maps(), which shades nothing.
} destination;

// The colour pass: shades what the visibility buffer holds. It may renumber the buffer's ids.
void shade_pixels(const frame *frame, tile *tile, destination destination);

// The depths of lines and points are raised above the faces', so their distances are a map too.
static inline bool has_lifted_distances(const frame *frame, const target *target)
{
    return target->distances && frame->has_lines && frame->line_lift > 0;
}

// Fills the tile's map of distances. `is_lifted` takes the lift off lines and points, which are the
// elements that have no face in the map of faces.
INLINE void find_distances(const frame *frame, tile *tile, bool is_lifted)
{
    const view *view = &frame->view;
    for (size_t i = slice_begin(tile), end = slice_end(tile); i < end; i += LANES) {
        const floats depth = load_floats(tile->depths + i);
        floats lift = splat(0);
        if (is_lifted)
            lift =
                choose(is_covered(tile, i) & equal(load_ints(tile->maps.faces + i), splat_int(-1)),
                       splat(frame->line_lift), lift);
        const floats distance = view->is_orthographic ? distance_at_depth(view, depth - lift)
                                                      : view->distance_scale * (1 + lift) / depth;
        store_floats(tile->maps.distances + i, choose(is_drawn(depth), distance, splat(0)));
    }
}

// Fills the tile's `maps` from the visibility buffer. It too may renumber the buffer's ids.
void resolve_maps(const frame *frame, const target *target, tile *tile);

// Lists the first round of translucent fragments, and starts a stack for each stamp that has any.
// This overwrites the visibility buffer, and leaves the opaque surfaces' in the tile's `layers`.
void find_translucent_layers(const frame *frame, tile *tile);

// Fills those stacks. Unless it is NULL, `before_layer` is called when each layer is in the
// visibility buffer and is not yet in the stacks.
void stack_translucent_layers(const frame *frame, tile *tile, void (*before_layer)(void *context),
                              void *context);

INLINE bool has_stack(const tile *tile, size_t index)
{
    return has_translucent_draws(tile) && tile->layers.has_stacks[index / LANES];
}

// Where glass bends or blurs, adds the frame's picture `behind` to the stack, and takes the pixel's
// own opaque surface away.
void look_behind(const frame *frame, tile *tile);

void shrink_behind(const behind_level *level, int32_t y);

// Finds what a stamp shows where nothing is drawn, as 0xAARRGGBB.
void find_backdrop(ints *colors, const frame *frame, const tile *tile, size_t index);

// Puts that in the tile's `colors` wherever nothing is drawn, which in an empty tile is everywhere.
// Returns false, and writes nothing, if that is the plain background.
bool lay_backdrop(const frame *frame, tile *tile, bool is_empty);

// These develop a shaded tile: the first into its `colors`, and the second into a still's sums.
void develop_draft(const frame *frame, tile *tile);
void add_to_still(const frame *frame, accumulator *band, tile *tile);

// In a later step of the studio's still, leaves out the pixels that need no shading, and may pack
// the rest. It keeps its choices in the tile's `colors`, for add_to_still(). In the first step it
// only notes what each pixel shows.
void choose_samples(const frame *frame, accumulator *band, tile *tile);

// Once all of the first step is drawn, these put a tile's guides in its `colors`, row after row,
// and then start its sums.
void survey_tile(const frame *frame, const accumulator *band, tile *tile);
void settle_first_step(const accumulator *band, const tile *tile, tile_sums *sums);

// Lays the still, as its steps so far make it, over the backdrop in the tile's `colors`, or
// else over the plain background.
void develop_still(const frame *frame, const tile_sums *sums, tile *tile, bool has_backdrop);
