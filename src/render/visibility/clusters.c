// The visibility pass, which finds the nearest element at each pixel of a tile. This file takes
// whole clusters: it finds and orders them, skips hidden ones, projects their vertices and clips.
#include "render/passes/stages.h"
#include "render/visibility/layers.h"

#include <float.h>
#include <math.h>

// Each tile finds its own clusters, by scanning the bundles' rectangles and then the entries'
// rectangles in each bundle that touches the tile. No thread writes to another thread's list, and
// nothing is serial.

// Near clusters go first, to hide far clusters. A rough order does that as well as an exact order.
enum { DEPTH_BUCKETS = 32 };

INLINE mask touches(const tile *tile, const rectangles *rectangles, uint32_t first)
{
    return less(load_ints(rectangles->left + first), splat_int(tile->x + tile->width)) &
           less(splat_int(tile->x), load_ints(rectangles->right + first)) &
           less(load_ints(rectangles->top + first), splat_int(tile->y + tile->height)) &
           less(splat_int(tile->y), load_ints(rectangles->bottom + first));
}

static uint32_t find_clusters(const frame *frame, const tile *tile, uint32_t *found)
{
    const draw_list *list = &frame->list;
    const uint32_t bundle_count = list->bundle_count;
    uint32_t count = 0;
    for (uint32_t first_bundle = 0; first_bundle < bundle_count; first_bundle += LANES) {
        uint32_t bundles = mask_bits(touches(tile, &list->bundle_rectangles, first_bundle) &
                                     first_lanes(bundle_count - first_bundle));
        while (bundles) {
            const uint32_t begin = (first_bundle + next_lane(&bundles)) * BUNDLE_SIZE;
            for (uint32_t first = begin; first < begin + BUNDLE_SIZE; first += LANES)
                count += store_selected(found + count, lane_numbers() + (int32_t)first,
                                        mask_bits(touches(tile, &list->entry_rectangles, first)));
        }
    }
    return count;
}

// A float's bits are close to its logarithm, which spreads a deep interior over all the buckets.
// An orthographic depth is a plain distance, and may be negative.
static float sort_depth(const frame *frame, uint32_t entry)
{
    const float depth = frame->list.entries[entry].farthest;
    int32_t bits;
    memcpy(&bits, &depth, sizeof bits);
    return frame->view.is_orthographic ? depth : (float)bits;
}

// A counting sort.
void bin_clusters(const frame *frame, tile *tile)
{
    const uint32_t *found = tile->unsorted_draws;
    const uint32_t count = find_clusters(frame, tile, tile->unsorted_draws);
    tile->draw_count = tile->opaque_count = count;
    if (count == 0)
        return;

    float nearest = -FLT_MAX, farthest = FLT_MAX;
    for (uint32_t i = 0; i < count; i++) {
        const float depth = sort_depth(frame, found[i]);
        nearest = MAX(depth, nearest);
        farthest = MIN(depth, farthest);
    }
    const float buckets_per_unit = DEPTH_BUCKETS / (nearest - farthest);
    uint32_t places[PHASE_COUNT * DEPTH_BUCKETS + 1] = {0};
    for (uint32_t i = 0; i < count; i++) {
        const float bucket = (nearest - sort_depth(frame, found[i])) * buckets_per_unit;
        // Written so that a NaN goes last.
        tile->sort_keys[i] = (uint32_t)frame->list.entries[found[i]].phase * DEPTH_BUCKETS +
                             (bucket < DEPTH_BUCKETS ? (uint32_t)bucket : DEPTH_BUCKETS - 1);
        places[tile->sort_keys[i] + 1]++;
    }
    for (uint32_t key = 1; key < COUNT_OF(places); key++)
        places[key] += places[key - 1];
    tile->opaque_count = places[PHASE_TRANSLUCENT * DEPTH_BUCKETS];
    for (uint32_t i = 0; i < count; i++)
        tile->draws[places[tile->sort_keys[i]]++] = found[i];
}

// A cluster is hidden when everything already drawn in its rectangle is nearer than the cluster can
// be. The tile's depths are in cache, and a row of blocks is contiguous, so reading the depths
// outright is cheaper than keeping a pyramid up to date.

// A tie is never wider than this beyond rounding. So a hidden cluster could not have won a tie, and
// skipping it changes nothing: a slice may skip a cluster that the whole tile would have drawn.
static float widest_tie(const draw_entry *entry)
{
    return (entry->nearest - entry->farthest) * (1.0f / 64);
}

static bool is_occluded(const frame *frame, const tile *tile, uint32_t entry)
{
    const rectangles *rectangles = &frame->list.entry_rectangles;
    const int32_t left = CLAMP(rectangles->left[entry] - tile->x, 0, tile->width);
    const int32_t right = CLAMP(rectangles->right[entry] - tile->x, 0, tile->width);
    const int32_t top = MAX(rectangles->top[entry] - tile->y, tile->slice_top);
    const int32_t bottom = MIN(rectangles->bottom[entry] - tile->y, tile->slice_bottom);
    const draw_entry *box = &frame->list.entries[entry];
    const floats nearest = splat(box->nearest + widest_tie(box));
    const int32_t begin = left / BLOCK_SIZE * BLOCK_PIXELS;
    const int32_t end = (right + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_PIXELS;

    for (int32_t y = top & -BLOCK_SIZE; y < bottom; y += BLOCK_SIZE) {
        const float *row = tile->depths + y * TILE_WIDTH;
        floats farthest = load_floats(row + begin);
        for (int32_t i = begin + LANES; i < end; i += LANES)
            farthest = minimum(farthest, load_floats(row + i));
        if (!all(less(nearest, farthest)))
            return false;
    }
    return true;
}

// Projects a cluster's vertices, one a lane, and snaps them to the tile's subpixel grid. A cluster
// that touches several tiles is transformed in each, which is cheaper than sharing the results.

// Consecutive vertices need no gathering: four vectors of them are transposed as they lie. The
// lanes then hold the vertices out of order, which the transposition on the way out undoes.
INLINE columns load_vertices(const vertex *vertices)
{
    enum { STEP = LANES / 4 };
    return transpose(load_floats(vertices), load_floats(vertices + STEP),
                     load_floats(vertices + 2 * STEP), load_floats(vertices + 3 * STEP));
}

INLINE void store_vertices(projected_vertex *vertices, ints x, ints y, floats depth, ints code)
{
    enum { STEP = LANES / 4 };
    const columns rows = transpose((floats)x, (floats)y, depth, (floats)code);
    store_floats(vertices, rows.x);
    store_floats(vertices + STEP, rows.y);
    store_floats(vertices + 2 * STEP, rows.z);
    store_floats(vertices + 3 * STEP, rows.w);
}

// Each plane is tested before the division by w, where the test holds for vertices behind the eye
// too.
INLINE ints find_outcodes(const frame *frame, const tile *tile, columns clip, floats section)
{
    const float margin = frame->largest_point_size + 1;
    const float left = (float)tile->x - (float)frame->view.axis_x / SUBPIXELS;
    const float top = (float)tile->y - (float)frame->view.axis_y / SUBPIXELS;
    const floats guard = clip.w * (float)GUARD_BAND;
    return value_where(less(clip.w, splat(NEAR_W)) | less(splat(frame->view.near_z), clip.z),
                       OUTSIDE_NEAR) |
           value_where(less(splat(0), section), OUTSIDE_SECTION) |
           value_where(negate(less(absolute(clip.x), guard) & less(absolute(clip.y), guard)),
                       OUTSIDE_GUARD_BAND) |
           value_where(less(clip.x, clip.w * (left - margin)), OUTSIDE_TILE_LEFT) |
           value_where(less(clip.w * (left + TILE_WIDTH + margin), clip.x), OUTSIDE_TILE_RIGHT) |
           value_where(less(clip.y, clip.w * (top - margin)), OUTSIDE_TILE_TOP) |
           value_where(less(clip.w * (top + TILE_HEIGHT + margin), clip.y), OUTSIDE_TILE_BOTTOM);
}

// A cluster that needs no clipping is within the guard band already.
INLINE ints snap_lanes(floats subpixels, int32_t origin, bool needs_clipping)
{
    const float limit = GUARD_BAND * SUBPIXELS;
    return (
        ints)((uints)round_to_ints(needs_clipping ? clamp(subpixels, -limit, limit) : subpixels) +
              (uint32_t)origin);
}

// In perspective, z is the same at every point.
INLINE void transform(const raster *raster, bool needs_clipping, bool has_level_z)
{
    const frame *frame = raster->frame;
    tile *tile = raster->tile;
    // A copy, which the compiler knows that no store can change.
    const draw_instance instance = *raster->draw.instance;
    const vertex *vertices = raster->draw.vertices;
    const int32_t axis_x = frame->view.axis_x - tile->x * SUBPIXELS;
    const int32_t axis_y = frame->view.axis_y - tile->y * SUBPIXELS;
    const int32_t width = tile->width, height = tile->height;
    raster_scratch *scratch = &tile->scratch;

    for (uint32_t i = 0, count = raster->draw.cluster->vertex_count; i < count; i += LANES) {
        const columns position = load_vertices(vertices + i);
        const floats x = position.x - instance.pivot[0], y = position.y - instance.pivot[1],
                     z = position.z - instance.pivot[2];
        const columns clip = {apply_row(instance.x, x, y, z), apply_row(instance.y, x, y, z),
                              has_level_z ? splat(instance.z[3]) : apply_row(instance.z, x, y, z),
                              apply_row(instance.w, x, y, z)};
        const floats inverse_w = 1 / clip.w;
        const floats scale = inverse_w * (float)SUBPIXELS;
        const ints snapped_x = snap_lanes(clip.x * scale, axis_x, needs_clipping);
        const ints snapped_y = snap_lanes(clip.y * scale, axis_y, needs_clipping);
        ints code = pixel_code_of(snapped_x, snapped_y, width, height);
        if (needs_clipping) {
            const floats section = apply_row(instance.section, position.x, position.y, position.z);
            code |= find_outcodes(frame, tile, clip, section) << OUTCODE_SHIFT;
            store_floats(scratch->x + i, in_row_order(clip.x));
            store_floats(scratch->y + i, in_row_order(clip.y));
            store_floats(scratch->z + i, in_row_order(clip.z));
            store_floats(scratch->w + i, in_row_order(clip.w));
            store_floats(scratch->section_distances + i, in_row_order(section));
        }
        store_vertices(scratch->vertices + i, snapped_x, snapped_y, clip.z * inverse_w, code);
        store_floats(scratch->codes + i, in_row_order((floats)code));
    }
}

// Puts the cluster's vertices in the tile's scratch.
static void transform_vertices(const raster *raster)
{
    assert(raster->draw.cluster->vertex_count <= CLUSTER_MAX_VERTICES);
    if (raster->draw.needs_clipping)
        transform(raster, true, false);
    else if (raster->frame->view.is_orthographic)
        transform(raster, false, false);
    else
        transform(raster, false, true);
}

// Clipping follows Sutherland and Hodgman, "Reentrant Polygon Clipping" (1974), before the division
// by w. Few triangles need it, since the guard band reaches far beyond the picture's edges.

typedef struct clip_vertex {
    double x, y, z, w;
    double section, near; // How far past the section, and how far inside the near plane.
    int32_t original;     // The vertex's number in the scratch, or -1 if clipping made the vertex.
} clip_vertex;

static clip_vertex vertex_from(const view *view, const raster_scratch *scratch, uint32_t number)
{
    const double near = view->is_orthographic ? (double)view->near_z - scratch->z[number]
                                              : (double)scratch->w[number] - NEAR_W;
    return (clip_vertex){scratch->x[number],
                         scratch->y[number],
                         scratch->z[number],
                         scratch->w[number],
                         scratch->section_distances[number],
                         near,
                         (int32_t)number};
}

// Returns a negative distance outside the plane.
static double distance_inside(const clip_vertex *vertex, uint32_t plane)
{
    const double guard = vertex->w * GUARD_BAND;
    const double distances[CLIP_PLANE_COUNT] = {
        -vertex->section,  vertex->near,      guard - vertex->x,
        guard + vertex->x, guard - vertex->y, guard + vertex->y,
    };
    return distances[plane];
}

// This always starts from the inside vertex, so that both triangles on an edge get the very same
// point.
static clip_vertex crossing(const clip_vertex *inside, const clip_vertex *outside, uint32_t plane)
{
    const double from = distance_inside(inside, plane);
    const double t = from / (from - distance_inside(outside, plane));
    return (clip_vertex){
        inside->x + t * (outside->x - inside->x),
        inside->y + t * (outside->y - inside->y),
        inside->z + t * (outside->z - inside->z),
        inside->w + t * (outside->w - inside->w),
        inside->section + t * (outside->section - inside->section),
        inside->near + t * (outside->near - inside->near),
        .original = -1,
    };
}

static int32_t snap(double pixels)
{
    // Written so that a NaN is caught too.
    const double limited = MAX(pixels, -GUARD_BAND);
    return (int32_t)lrint((limited < GUARD_BAND ? limited : GUARD_BAND) * SUBPIXELS);
}

static projected_vertex project(const frame *frame, const tile *tile, const clip_vertex *vertex)
{
    // Unclipped neighbours share this vertex, and rounding it afresh could open a crack.
    if (vertex->original >= 0)
        return tile->scratch.vertices[vertex->original];
    projected_vertex projected = {
        .x = snap(vertex->x / vertex->w) + frame->view.axis_x - tile->x * SUBPIXELS,
        .y = snap(vertex->y / vertex->w) + frame->view.axis_y - tile->y * SUBPIXELS,
        .depth = (float)(vertex->z / vertex->w),
    };
    projected.code =
        pixel_code_of(splat_int(projected.x), splat_int(projected.y), tile->width, tile->height)[0];
    return projected;
}

static uint32_t clip_to_plane(clip_vertex *polygon, uint32_t count, uint32_t plane)
{
    bool is_inside[CLIPPED_MAX_CORNERS], is_all_inside = true;
    for (uint32_t i = 0; i < count; i++)
        is_all_inside &= is_inside[i] = distance_inside(&polygon[i], plane) >= 0;
    if (is_all_inside)
        return count;

    clip_vertex kept[2 * CLIPPED_MAX_CORNERS];
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t next = i + 1 < count ? i + 1 : 0;
        if (is_inside[i])
            kept[kept_count++] = polygon[i];
        if (is_inside[i] != is_inside[next])
            kept[kept_count++] = is_inside[i] ? crossing(&polygon[i], &polygon[next], plane)
                                              : crossing(&polygon[next], &polygon[i], plane);
    }
    // Only a sliver that rounding has made concave can gain more corners than there are planes.
    if (kept_count > CLIPPED_MAX_CORNERS)
        return 0;
    memcpy(polygon, kept, kept_count * sizeof *kept);
    return kept_count;
}

uint32_t clip_triangle(const frame *frame, const tile *tile, uint32_t element,
                       projected_vertex corners[CLIPPED_MAX_CORNERS])
{
    clip_vertex polygon[CLIPPED_MAX_CORNERS];
    uint32_t count = 3;
    for (uint32_t i = 0; i < count; i++)
        polygon[i] = vertex_from(&frame->view, &tile->scratch, element_corner(element, i));
    for (uint32_t plane = 0; plane < CLIP_PLANE_COUNT; plane++)
        count = clip_to_plane(polygon, count, plane);
    for (uint32_t i = 0; i < count; i++)
        corners[i] = project(frame, tile, &polygon[i]);
    return count;
}

uint32_t clip_line(const frame *frame, const tile *tile, uint32_t from, uint32_t to,
                   projected_vertex ends[2])
{
    clip_vertex a = vertex_from(&frame->view, &tile->scratch, from);
    clip_vertex b = vertex_from(&frame->view, &tile->scratch, to);
    for (uint32_t plane = 0; plane < CLIP_PLANE_COUNT; plane++) {
        const bool keeps_a = distance_inside(&a, plane) >= 0;
        const bool keeps_b = distance_inside(&b, plane) >= 0;
        if (!keeps_a && !keeps_b)
            return 0;
        if (!keeps_a)
            a = crossing(&b, &a, plane);
        if (!keeps_b)
            b = crossing(&a, &b, plane);
    }
    ends[0] = project(frame, tile, &a);
    ends[1] = project(frame, tile, &b);
    return 2;
}

// A large model's clusters come from main memory, so the next cluster is fetched while one is
// drawn.
PREFETCHER void prefetch_cluster(const frame *frame, uint32_t entry)
{
    const draw_list *list = &frame->list;
    const draw_entry *next = &list->entries[entry];
    prefetch_bytes(&list->instances[next->instance], sizeof(draw_instance));
    __builtin_prefetch(next->cluster);
    __builtin_prefetch(&frame->materials.items[next->material]);
    prefetch_bytes(next->vertices, next->vertex_count * sizeof(vertex));
    prefetch_bytes(next->elements, next->element_count * sizeof(uint32_t));
}

static uint32_t skip_hidden(const frame *frame, const tile *tile, uint32_t place, uint32_t end)
{
    while (place < end && (is_before_ceilings(frame, tile, tile->draws[place]) ||
                           is_occluded(frame, tile, tile->draws[place])))
        place++;
    return place;
}

void draw_clusters(const frame *frame, tile *tile, uint32_t begin, uint32_t end)
{
    assert(begin <= end && end <= tile->draw_count);
    for (uint32_t i, next = begin; (i = skip_hidden(frame, tile, next, end)) < end;) {
        const raster raster = {frame, tile, draw_list_get(&frame->list, tile->draws[i]),
                               .first_id = (int32_t)(i << CLUSTER_BITS),
                               .widest_tie = widest_tie(&frame->list.entries[tile->draws[i]])};
        tile->scratch.ready_cutouts = 0;
        transform_vertices(&raster);
        fill_blanks(tile, 1);
        next = skip_hidden(frame, tile, i + 1, end);
        if (next < end)
            prefetch_cluster(frame, tile->draws[next]);
        if (is_style_filled(frame) && cluster_element_kind(raster.draw.cluster) == TRIANGLES)
            rasterize_triangles(&raster);
        else
            rasterize_lines_and_points(&raster);
        assert(tile->scratch.fragment_count == 0);
    }
}
