#include "model/edges.h"

#include "base/arena.h"
#include "mesh/weld.h"
#include "model/info.h"
#include "model/model.h"

#include <assert.h>
#include <stdatomic.h>

// The cosines of two angles between faces. Past the first, an edge is a crease if its vertices'
// normals differ there. Past the second, it is one however it is shaded.
#define CREASE_COSINE 0.86
#define SHARP_COSINE 0.45

#define NO_PARTNER UINT32_MAX
#define MANY_PARTNERS (UINT32_MAX - 1)
#define NOT_LISTED (UINT32_MAX - 2)

enum { CLUSTERS_PER_JOB = 64 };

// Side 3t + k runs from corner k of the geometry's triangle t.
typedef struct finder {
    const geometry *geometry;
    uint32_t cluster_count; // Of the clusters of triangles, which come first.
    const uint32_t *places; // For each vertex, a number that those at the same place share.
    uint32_t *corners;      // For each side, the geometry's vertex that it runs from.
    float (*keys)[3];       // For each side, its two places, in floats that hold them exactly.
    // For each side, the other side on its edge, or one of the three marks above. In the end it is
    // the edge's `far_apex`, or NOT_LISTED.
    uint32_t *partners;
} finder;

static inline size_t next_side(size_t side)
{
    return side % 3 == 2 ? side - 2 : side + 1;
}

static inline uint32_t place_of(const finder *finder, size_t side)
{
    return finder->places[finder->corners[side]];
}

static inline uint32_t apex_place(const finder *finder, size_t side)
{
    return place_of(finder, next_side(next_side(side)));
}

// Whether the side's triangle has two corners at one place, and so has no edges.
static inline bool is_collapsed(const finder *finder, size_t side)
{
    const uint32_t a = place_of(finder, side), b = place_of(finder, next_side(side)),
                   c = apex_place(finder, side);
    return a == b || b == c || c == a;
}

static void list_sides(void *context, job_range range)
{
    const finder *finder = context;
    const geometry *geometry = finder->geometry;
    for (const cluster *cluster = geometry->clusters + range.begin;
         cluster < geometry->clusters + range.end; cluster++) {
        const size_t first = 3 * (size_t)cluster->first_element;
        const size_t end = first + 3 * (size_t)cluster->element_count;
        for (size_t i = first; i < end; i++)
            finder->corners[i] = cluster->first_vertex +
                                 element_corner(geometry->elements[i / 3], (uint32_t)(i % 3));
        for (size_t i = first; i < end; i++) {
            const uint32_t a = place_of(finder, i), b = place_of(finder, next_side(i));
            const uint64_t both =
                is_collapsed(finder, i) ? 0 : (uint64_t)MIN(a, b) << 32 | MAX(a, b);
            for (int k = 0; k < 3; k++)
                finder->keys[i][k] = (float)(both >> 22 * k & 0x3fffff);
        }
    }
}

// Turns each side's first side on its edge into its partner. A repeated face, such as the back of
// a two-sided sheet, is left out.
static void pair_sides(const finder *finder, size_t side_count)
{
    uint32_t *partners = finder->partners;
    for (uint32_t side = 0; side < side_count; side++) {
        const uint32_t first = partners[side];
        partners[side] = is_collapsed(finder, side) ? NOT_LISTED : NO_PARTNER;
        if (first == side || partners[side] == NOT_LISTED)
            continue;
        const uint32_t second = partners[first], apex = apex_place(finder, side);
        if (apex == apex_place(finder, first) ||
            (second < NOT_LISTED && apex == apex_place(finder, second))) {
            partners[side] = NOT_LISTED;
        } else if (second == NO_PARTNER) {
            partners[first] = side;
            partners[side] = first;
        } else {
            partners[first] = partners[side] = MANY_PARTNERS;
            if (second < NOT_LISTED)
                partners[second] = MANY_PARTNERS;
        }
    }
}

static inline const vertex *vertex_of(const finder *finder, size_t side)
{
    return &finder->geometry->vertices[finder->corners[side]];
}

static inline vector position_of(const finder *finder, size_t side)
{
    return vector_from_floats(vertex_of(finder, side)->position);
}

static uint32_t part_of(const geometry *geometry, size_t side)
{
    return geometry->surfaces[geometry->element_surfaces ? geometry->element_surfaces[side / 3] : 0]
        .part;
}

// An edge is listed at the first of its two sides, or at both if either may be hidden by itself.
static uint32_t judge_side(const finder *finder, size_t side)
{
    const geometry *geometry = finder->geometry;
    const size_t other = finder->partners[side], end = next_side(side);
    if (other >= NOT_LISTED)
        return other == NOT_LISTED ? NOT_LISTED : ALWAYS_DRAWN;
    if (other < side && part_of(geometry, other) == part_of(geometry, side))
        return NOT_LISTED;
    const size_t far_apex = next_side(next_side(other));
    const vector start = position_of(finder, side);
    const vector along = vector_subtract(position_of(finder, end), start);
    const vector own =
        vector_cross(along, vector_subtract(position_of(finder, next_side(end)), start));
    const vector beyond =
        vector_cross(vector_subtract(position_of(finder, far_apex), start), along);
    const double lengths = sqrt(vector_dot(own, own) * vector_dot(beyond, beyond));
    const double cosine = lengths > 0 ? vector_dot(own, beyond) / lengths : 1;
    if (cosine > 1 - 1e-12 && deformation_is_rigid(&geometry->original->deformation))
        return NOT_LISTED;
    const bool is_diagonal =
        geometry->elements[side / 3] >> (ELEMENT_DIAGONAL_SHIFT + side % 3) & 1;
    // The sums are the same whichever way the other side runs.
    const bool is_smooth =
        vertex_of(finder, side)->normal + vertex_of(finder, end)->normal ==
        vertex_of(finder, other)->normal + vertex_of(finder, next_side(other))->normal;
    const bool is_crease = cosine < (is_smooth ? SHARP_COSINE : CREASE_COSINE);
    return is_crease && !is_diagonal && !geometry->file.is_split_at_edges
               ? ALWAYS_DRAWN
               : finder->corners[far_apex];
}

static void judge_sides(void *context, job_range range)
{
    const finder *finder = context;
    for (size_t side = range.begin; side < range.end; side++)
        finder->partners[side] = judge_side(finder, side);
}

static edge_list *gather_edges(const finder *finder, size_t side_count)
{
    const geometry *geometry = finder->geometry;
    size_t count = 0;
    for (size_t side = 0; side < side_count; side++)
        count += finder->partners[side] != NOT_LISTED;
    const size_t start_count = 2 * (size_t)geometry->cluster_count + 1;
    edge_list *list =
        malloc(sizeof *list + start_count * sizeof(uint32_t) + (count + 1) * sizeof(outline_edge));
    if (!list)
        return NULL;
    outline_edge *edges = (outline_edge *)(list->starts + start_count);
    list->edges = edges;
    uint32_t listed = 0;
    for (size_t i = 0; i + 1 < start_count; i++) {
        const cluster *cluster = &geometry->clusters[i / 2];
        list->starts[i] = listed;
        for (uint32_t k = 0; cluster->kind == TRIANGLES && k < 3u * cluster->element_count; k++) {
            const uint32_t apex = finder->partners[3 * (size_t)cluster->first_element + k];
            edges[listed] = (outline_edge){apex, (uint8_t)(k / 3), (uint8_t)(k % 3)};
            listed += i % 2 ? apex < NOT_LISTED : apex == ALWAYS_DRAWN;
        }
    }
    list->starts[start_count - 1] = listed;
    return list;
}

// A CAD model's faces have vertices of their own, so its edges are the borders that are left when
// equal positions are not joined.
static edge_list *find_edges(const geometry *geometry, pool *pool)
{
    const size_t side_count = 3 * (size_t)geometry->element_counts[TRIANGLES];
    SCOPED_FREE uint32_t *welded =
        geometry->file.is_split_at_edges && geometry->file.vertex_sources
            ? memory_copy(geometry->file.vertex_sources, geometry->vertex_count, sizeof *welded)
            : weld_floats(geometry->vertices->position, sizeof(vertex) / sizeof(float),
                          geometry->vertex_count, pool);
    SCOPED_FREE uint32_t *corners = memory_allocate(side_count, sizeof *corners);
    finder finder = {geometry, .places = welded, corners,
                     memory_allocate(side_count, sizeof(float[3]))};
    while (finder.cluster_count < geometry->cluster_count &&
           geometry->clusters[finder.cluster_count].kind == TRIANGLES)
        finder.cluster_count++;
    if (welded && finder.corners && finder.keys) {
        pool_run_ranges(pool, finder.cluster_count, CLUSTERS_PER_JOB, list_sides, &finder);
        finder.partners = weld_floats(finder.keys[0], 3, (uint32_t)side_count, pool);
    }
    free(finder.keys);
    if (!finder.partners)
        return NULL;
    pair_sides(&finder, side_count);
    pool_run_ranges(pool, side_count, 3 * CLUSTERS_PER_JOB * CLUSTER_MAX_ELEMENTS, judge_sides,
                    &finder);
    edge_list *list = gather_edges(&finder, side_count);
    free(finder.partners);
    return list;
}

const edge_list *geometry_edges(const geometry *geometry, pool *pool)
{
    assert(geometry->element_counts[TRIANGLES] > 0 && !geometry->is_patch);
    // A pose's bent copy of a mesh has the edges of the mesh as the file gave it.
    geometry_storage *original = geometry->original;
    edge_list *kept = original->edges;
    if (kept)
        return kept;
    edge_list *found = find_edges(&original->view, pool);
    if (!found || atomic_compare_exchange_strong(&original->edges, &kept, found))
        return found;
    free(found);
    return kept;
}

bool pose_find_edges(const pose *pose, pool *pool)
{
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        const geometry *geometry = pose->placements[i].geometry;
        if (geometry->element_counts[TRIANGLES] > 0 && !geometry_edges(geometry, pool))
            return false;
    }
    return true;
}

void model_prepare_outline(const tumble_model *model, uint32_t threads)
{
    pool *pool = pool_create(threads);
    pose_find_edges(&model->pose, pool);
    pool_destroy(pool);
}
