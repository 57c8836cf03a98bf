// A vertex gets a normal for each smooth sector of the triangles around it: the mean of theirs,
// weighted by area, so that a plane stays flat beside a fillet, and by the angle at the vertex, so
// that it does not matter how polygons were cut into triangles.
#include "mesh/normals.h"

#include "base/arena.h"
#include "math/vector.h"
#include "mesh/weld.h"

#include <assert.h>
#include <float.h>
#include <stdalign.h>
#include <string.h>

// Corner lists: for each vertex, the triangles' corners there that have no normal yet

typedef struct corner_head {
    uint32_t first;
    // The sum of each corner's next position, less its previous. Around a closed ring of triangles
    // that cancels, so it is not 0 only at a border or a seam.
    uint32_t imbalance;
} corner_head;

// A corner's index is 3 * triangle + (0, 1 or 2). MESH_NO_INDEX ends a list.
typedef struct corner_lists {
    const mesh *mesh;
    uint32_t *links; // Each listed corner's next. This is the triangles' array of normal indices.
    corner_head *heads; // For each position.
    uint32_t *vertices; // Maps each position to the owner of its list. NULL is the identity.
} corner_lists;

static inline uint32_t corner_lists_vertex(const corner_lists *lists, uint32_t corner)
{
    const uint32_t position = lists->mesh->elements[TRIANGLES].positions[corner];
    return lists->vertices ? lists->vertices[position] : position;
}

// Fills in `links` and `heads`, with every corner or with those whose link is MESH_NO_INDEX.
static void corner_lists_link(const corner_lists *lists, bool takes_all)
{
    const mesh_elements triangles = lists->mesh->elements[TRIANGLES];
    corner_head *heads = lists->heads;
    uint32_t *links = lists->links;
    for (uint32_t i = 0; i < lists->mesh->position_count; i++)
        heads[i] = (corner_head){.first = MESH_NO_INDEX};
    for (uint32_t first = 0; first < 3 * triangles.count; first += 3) {
        uint32_t positions[3];
        memcpy(positions, &triangles.positions[first], sizeof positions);
        for (uint32_t i = 0; i < 3; i++) {
            if (!takes_all && links[first + i] != MESH_NO_INDEX)
                continue;
            corner_head *head = &heads[positions[i]];
            links[first + i] = head->first;
            head->first = first + i;
            head->imbalance += positions[(i + 1) % 3] - positions[(i + 2) % 3];
        }
    }
}

static bool move_list(corner_lists *lists, uint32_t from, uint32_t to)
{
    if (!lists->vertices)
        lists->vertices = memory_sequence(lists->mesh->position_count);
    if (!lists->vertices)
        return false;
    lists->vertices[from] = to;
    uint32_t last = lists->heads[from].first;
    while (lists->links[last] != MESH_NO_INDEX)
        last = lists->links[last];
    lists->links[last] = lists->heads[to].first;
    lists->heads[to].first = lists->heads[from].first;
    lists->heads[from].first = MESH_NO_INDEX;
    return true;
}

// Joins the lists of equal positions on either side of a seam. Returns false when out of memory.
static bool corner_lists_close_seams(corner_lists *lists, pool *pool)
{
    const mesh *mesh = lists->mesh;
    uint32_t count = 0;
    for (uint32_t i = 0; i < mesh->position_count; i++)
        count += lists->heads[i].imbalance != 0;
    SCOPED_FREE uint32_t *borders = memory_allocate(count, sizeof *borders);
    SCOPED_FREE double(*positions)[3] = borders ? memory_allocate(count, sizeof *positions) : NULL;
    for (uint32_t i = 0, found = 0; positions && found < count; i++) {
        if (lists->heads[i].imbalance) {
            memcpy(positions[found], mesh->positions[i], sizeof *positions);
            borders[found++] = i;
        }
    }
    SCOPED_FREE uint32_t *firsts = positions ? weld_doubles(positions[0], 3, count, pool) : NULL;
    bool is_closed = firsts != NULL;
    for (uint32_t i = 0; is_closed && i < count; i++)
        is_closed = firsts[i] == i || move_list(lists, borders[i], borders[firsts[i]]);
    return is_closed;
}

// Facets

// What a triangle adds to the normal at one of its corners; all zero when the triangle has no area.
// Facets are measured where they are needed, since a table of them would be the largest array of a
// load.
typedef struct facet {
    float normal[3];
    float weight; // The area times the angle at the corner.
} facet;

enum { MAX_FACETS = 512 };

// For up to MAX_FACETS corners. Many at once are quicker, as their loads overlap.
static void facets_measure(facet *facets, const mesh *mesh, const uint32_t *corners, uint32_t count)
{
    assert(count <= MAX_FACETS);
    static const uint8_t around[5] = {0, 1, 2, 0, 1};
    uint32_t ends[MAX_FACETS][3];
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t place = corners[i] % 3;
        const uint32_t *triangle = mesh->elements[TRIANGLES].positions + (corners[i] - place);
        for (uint32_t k = 0; k < 3; k++)
            ends[i][k] = triangle[around[place + k]];
    }
    double x[MAX_FACETS], y[MAX_FACETS], z[MAX_FACETS], dots[MAX_FACETS];
    for (uint32_t i = 0; i < count; i++) {
        const vector tip = vector_from(mesh->positions[ends[i][0]]);
        const vector out = vector_subtract(vector_from(mesh->positions[ends[i][1]]), tip);
        const vector in = vector_subtract(tip, vector_from(mesh->positions[ends[i][2]]));
        const vector cross = vector_cross(in, out);
        x[i] = cross.x;
        y[i] = cross.y;
        z[i] = cross.z;
        dots[i] = vector_dot(in, out);
    }
    // Without a branch, the compiler does several at once.
    for (uint32_t i = 0; i < count; i++) {
        const double area = sqrt(x[i] * x[i] + y[i] * y[i] + z[i] * z[i]);
        const double scale = 1 / (area + DBL_MIN);
        // Close to the angle in right angles, and exact for two that make up a right angle.
        const double angle = 1 + dots[i] / (fabs(dots[i]) + area + DBL_MIN);
        facets[i] = (facet){{(float)(x[i] * scale), (float)(y[i] * scale), (float)(z[i] * scale)},
                            (float)(area * angle)};
    }
}

static bool has_coplanar_facets(const corner_lists *corners, uint32_t corner)
{
    facet first, other;
    facets_measure(&first, corners->mesh, &corner, 1);
    while ((corner = corners->links[corner]) != MESH_NO_INDEX) {
        facets_measure(&other, corners->mesh, &corner, 1);
        if (vector_length(vector_subtract(vector_from_floats(first.normal),
                                          vector_from_floats(other.normal))) < 1e-3)
            return true;
    }
    return false;
}

// Guesses whether the mesh is a scan. A designed shape is made of flat polygons, whereas hardly two
// triangles of a scan are coplanar.
static bool facets_look_scanned(const corner_lists *corners)
{
    enum { MIN_SAMPLES = 50, MAX_SAMPLES = 1000 };
    const uint32_t vertex_count = corners->mesh->position_count;
    uint32_t sample_count = 0, flat_count = 0;
    for (size_t vertex = 0; vertex < vertex_count; vertex += vertex_count / MAX_SAMPLES + 1) {
        const uint32_t corner = corners->heads[vertex].first;
        if (corner != MESH_NO_INDEX) {
            sample_count++;
            flat_count += has_coplanar_facets(corners, corner);
        }
    }
    return sample_count >= MIN_SAMPLES && flat_count < sample_count / 8;
}

// Sectors: the triangles around one vertex that are smooth with one another there

// One triangle, as the vertex sees it.
typedef struct wedge {
    float normal[3], weight; // A unit vector; or zero, when the triangle has no area.
    uint32_t corner;
    uint32_t next, previous; // The triangle's other two vertices.
    uint32_t group;          // The smoothing group. Group 0 is flat.

    // A sector is a set of wedges that share one normal. This is the index of its first wedge.
    uint32_t sector;
    float sector_normal[3]; // Set in that first wedge only, and not of unit length.

    uint32_t bucket, next_in_bucket; // A hash table of the wedges by `next`.
} wedge;

typedef LIST_OF(wedge) vertex_fan;

#define NO_WEDGE UINT32_MAX

// An edge usually has one triangle on its far side, and a few where surfaces meet or are doubled.
// Looking no further than this keeps a heap of coincident triangles from taking quadratic time.
enum { MAX_CANDIDATES = 16 };

static uint32_t *bucket_of(const vertex_fan *fan, uint32_t vertex)
{
    return &fan->items[(uint64_t)(vertex * 0x9e3779b9u) * fan->count >> 32].bucket;
}

static void fill_buckets(vertex_fan *fan)
{
    for (uint32_t i = 0; i < fan->count; i++)
        fan->items[i].bucket = NO_WEDGE;
    for (uint32_t i = 0; i < fan->count; i++) {
        uint32_t *bucket = bucket_of(fan, fan->items[i].next);
        fan->items[i].next_in_bucket = *bucket;
        *bucket = i;
    }
}

// Union-find, with path halving.
static uint32_t find_sector(wedge *wedges, uint32_t index)
{
    while (wedges[index].sector != index) {
        wedges[index].sector = wedges[wedges[index].sector].sector;
        index = wedges[index].sector;
    }
    return index;
}

static void join(wedge *wedges, uint32_t a, uint32_t b)
{
    a = find_sector(wedges, a);
    b = find_sector(wedges, b);
    wedges[a > b ? a : b].sector = a > b ? b : a;
}

static bool is_smooth_edge(const wedge *a, const wedge *b, float crease_cosine)
{
    const float cosine =
        a->normal[0] * b->normal[0] + a->normal[1] * b->normal[1] + a->normal[2] * b->normal[2];
    return a->previous == b->next && a->group && a->group == b->group && cosine > crease_cosine;
}

static void sum_normals(vertex_fan *fan)
{
    for (uint32_t i = 0; i < fan->count; i++) {
        wedge *wedge = &fan->items[i];
        wedge->sector = find_sector(fan->items, i);
        float *sum = fan->items[wedge->sector].sector_normal;
        for (int axis = 0; axis < 3; axis++)
            sum[axis] = (wedge->sector == i ? 0 : sum[axis]) + wedge->weight * wedge->normal[axis];
    }
}

// Joins wedges that share an edge and a group, and whose normals have a dot product above
// `crease_cosine`. Takes linear time.
static void vertex_fan_find_sectors(vertex_fan *fan, float crease_cosine)
{
    wedge *wedges = fan->items;
    fill_buckets(fan);
    for (uint32_t i = 0; i < fan->count; i++)
        wedges[i].sector = i;
    for (uint32_t i = 0; i < fan->count; i++) {
        uint32_t other = *bucket_of(fan, wedges[i].previous);
        for (int tried = 0; tried < MAX_CANDIDATES && other != NO_WEDGE; tried++) {
            if (is_smooth_edge(&wedges[i], &wedges[other], crease_cosine))
                join(wedges, i, other);
            other = wedges[other].next_in_bucket;
        }
    }
    sum_normals(fan);
}

// All the vertices, on all threads

enum { JOB_SIZE = 1 << 13 };

// The cosines of the angles from which an edge is sharp. A designed shape has chamfers of 45
// degrees, and a coarse scan bends more than that where it is meant to be smooth. In a smoothing
// group only a fold is sharp, such as the one between the two sides of a doubled surface.
static const float DESIGN_CREASE = 0.766f, SCAN_CREASE = 0.342f, GROUP_CREASE = -0.5f;

// One job's vertices. The mesh has a place for each vertex's first normal, and the rest wait here.
typedef struct block {
    alignas(CACHE_LINE) LIST_OF(float[3]) extra_normals;
    uint32_t offset;
    bool has_failed;
} block;

typedef struct smoothing {
    mesh *mesh;
    const mesh_elements *triangles;
    const uint32_t *groups;
    corner_lists corners;
    block *blocks;
    uint32_t block_count;
    uint32_t first_normal, first_extra;
    float crease_cosine;
} smoothing;

enum { MAX_CORNERS = 16, BATCH_VERTICES = MAX_FACETS / MAX_CORNERS };

_Static_assert(JOB_SIZE % BATCH_VERTICES == 0, "a job starts with a batch");

// The corners at some vertices that follow each other. A vertex with over MAX_CORNERS is left out.
typedef struct batch {
    uint32_t corners[MAX_FACETS], starts[BATCH_VERTICES + 1];
    facet facets[MAX_FACETS];
} batch;

static void gather_batch(batch *batch, const smoothing *smoothing, uint32_t first, uint32_t count)
{
    const uint32_t *links = smoothing->corners.links;
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t start = batch->starts[i] = total;
        uint32_t corner = smoothing->corners.heads[first + i].first;
        for (; corner != MESH_NO_INDEX && total < start + MAX_CORNERS; corner = links[corner]) {
            __builtin_prefetch(smoothing->triangles->positions + corner);
            batch->corners[total++] = corner;
        }
        total = corner == MESH_NO_INDEX ? total : start;
    }
    batch->starts[count] = total;
    facets_measure(batch->facets, smoothing->mesh, batch->corners, total);
}

// Most vertices need no sectors: all their faces are within half the crease angle of the mean.
static bool try_one_normal(const smoothing *smoothing, uint32_t vertex, const uint32_t *corners,
                           const facet *facets, uint32_t count)
{
    const uint32_t *groups = smoothing->groups;
    for (uint32_t i = 0; groups && i < count; i++)
        if (groups[corners[i] / 3] == 0 || groups[corners[i] / 3] != groups[corners[0] / 3])
            return false;
    vector sum = {0};
    for (uint32_t i = 0; i < count; i++)
        sum = vector_add(sum, vector_scale(vector_from_floats(facets[i].normal), facets[i].weight));
    const vector mean = vector_normalize(sum);
    const float limit = sqrtf((1 + smoothing->crease_cosine) / 2);
    for (uint32_t i = 0; i < count; i++)
        if (!(vector_dot(mean, vector_from_floats(facets[i].normal)) > limit))
            return false;
    vector_store_floats(smoothing->mesh->normals[smoothing->first_normal + vertex], mean);
    for (uint32_t i = 0; i < count; i++)
        smoothing->corners.links[corners[i]] = smoothing->first_normal + vertex;
    return count > 0 || smoothing->corners.heads[vertex].first == MESH_NO_INDEX;
}

static bool gather_fan(const smoothing *smoothing, uint32_t vertex, vertex_fan *fan)
{
    fan->count = 0;
    for (uint32_t corner = smoothing->corners.heads[vertex].first; corner != MESH_NO_INDEX;
         corner = smoothing->corners.links[corner]) {
        if (!LIST_RESERVE(*fan, 1))
            return false;
        const uint32_t triangle = corner / 3,
                       group = smoothing->groups ? smoothing->groups[triangle] : 1;
        facet facet;
        facets_measure(&facet, smoothing->mesh, &corner, 1);
        fan->items[fan->count++] = (wedge){
            .normal = {facet.normal[0], facet.normal[1], facet.normal[2]},
            .weight = facet.weight,
            .corner = corner,
            .next = corner_lists_vertex(&smoothing->corners, 3 * triangle + (corner + 1) % 3),
            .previous = corner_lists_vertex(&smoothing->corners, 3 * triangle + (corner + 2) % 3),
            .group = group,
        };
    }
    return true;
}

// The first sector takes the vertex's own place, and the rest are numbered within the block.
static bool store_sectors(const smoothing *smoothing, uint32_t vertex, const vertex_fan *fan,
                          block *block)
{
    uint32_t *indices = smoothing->triangles->normals;
    for (uint32_t i = 0; i < fan->count; i++) {
        const wedge *wedge = &fan->items[i];
        if (wedge->sector != i) {
            indices[wedge->corner] = indices[fan->items[wedge->sector].corner];
            continue;
        }
        const vector normal = vector_normalize(vector_from_floats(wedge->sector_normal));
        if (i == 0) {
            indices[wedge->corner] = smoothing->first_normal + vertex;
            vector_store_floats(smoothing->mesh->normals[indices[wedge->corner]], normal);
            continue;
        }
        indices[wedge->corner] = smoothing->first_extra + (uint32_t)block->extra_normals.count;
        float(*extra)[3] = LIST_PUSH(block->extra_normals);
        if (!extra)
            return false;
        vector_store_floats(*extra, normal);
    }
    return true;
}

static void smooth_block(void *context, job_range range)
{
    const smoothing *smoothing = context;
    block *block = &smoothing->blocks[range.job];
    vertex_fan fan = {0};
    batch batch = {0};
    for (uint32_t vertex = (uint32_t)range.begin; vertex < range.end && !block->has_failed;
         vertex++) {
        const uint32_t place = vertex % BATCH_VERTICES, left = (uint32_t)range.end - vertex;
        if (place == 0)
            gather_batch(&batch, smoothing, vertex, left < BATCH_VERTICES ? left : BATCH_VERTICES);
        const uint32_t start = batch.starts[place];
        if (try_one_normal(smoothing, vertex, batch.corners + start, batch.facets + start,
                           batch.starts[place + 1] - start))
            continue;
        block->has_failed = !gather_fan(smoothing, vertex, &fan);
        if (block->has_failed)
            break;
        vertex_fan_find_sectors(&fan, smoothing->crease_cosine);
        block->has_failed = !store_sectors(smoothing, vertex, &fan, block);
    }
    free(fan.items);
}

static void renumber_extra_normals(void *context, job_range range)
{
    const smoothing *smoothing = context;
    uint32_t *indices = smoothing->triangles->normals;
    for (uint32_t corner = 3 * (uint32_t)range.begin; corner < 3 * range.end; corner++)
        if (indices[corner] >= smoothing->first_extra)
            indices[corner] +=
                smoothing->blocks[corner_lists_vertex(&smoothing->corners, corner) / JOB_SIZE]
                    .offset;
}

static bool resize_normals(mesh *mesh, size_t count)
{
    if (count >= MESH_NO_INDEX)
        return false;
    // Growing a large array moves its pages, and so takes no second copy.
    float(*normals)[3] = mesh->normals ? realloc(mesh->normals, count * sizeof *normals)
                                       : memory_allocate(count, sizeof *normals);
    if (!normals)
        return false;
    mesh->normals = normals;
    mesh->normal_count = (uint32_t)count;
    return true;
}

static bool append_extra_normals(smoothing *smoothing, pool *pool)
{
    size_t total = 0;
    for (uint32_t i = 0; i < smoothing->block_count; i++) {
        if (smoothing->blocks[i].has_failed)
            return false;
        smoothing->blocks[i].offset = (uint32_t)total;
        total += smoothing->blocks[i].extra_normals.count;
    }
    if (total == 0)
        return true;
    if (!resize_normals(smoothing->mesh, smoothing->first_extra + total))
        return false;
    for (uint32_t i = 0; i < smoothing->block_count; i++) {
        const block *block = &smoothing->blocks[i];
        if (block->extra_normals.count)
            memcpy(smoothing->mesh->normals + smoothing->first_extra + block->offset,
                   block->extra_normals.items, block->extra_normals.count * sizeof(float[3]));
    }
    pool_run_ranges(pool, smoothing->triangles->count, JOB_SIZE, renumber_extra_normals, smoothing);
    return true;
}

static bool lacks_normals(const mesh *mesh)
{
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    if (mesh->normal_count == 0)
        return triangles->count > 0;
    for (size_t i = 0; triangles->normals && i < 3 * (size_t)triangles->count; i++)
        if (triangles->normals[i] == MESH_NO_INDEX)
            return true;
    return false;
}

// Gives index arrays to a mesh that had no normals. Lines and points get MESH_NO_INDEX.
static bool add_normal_indices(mesh *mesh)
{
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &mesh->elements[kind];
        const size_t count = (size_t)elements->count * corner_count(kind);
        if (elements->normals || count == 0)
            continue;
        elements->normals = memory_allocate(count, sizeof *elements->normals);
        if (!elements->normals)
            return false;
        if (kind != TRIANGLES)
            memset(elements->normals, 0xff, count * sizeof *elements->normals);
    }
    return true;
}

// Lists the corners at each vertex, and gives them their normals or their places in the blocks.
static bool smooth_vertices(smoothing *smoothing, pool *pool)
{
    mesh *mesh = smoothing->mesh;
    SCOPED_FREE corner_head *heads = memory_allocate(mesh->position_count, sizeof *heads);
    if (!heads || (mesh->normal_count == 0 && !add_normal_indices(mesh)) ||
        !resize_normals(mesh, (size_t)mesh->normal_count + mesh->position_count))
        return false;
    smoothing->first_extra = mesh->normal_count;
    smoothing->corners = (corner_lists){mesh, smoothing->triangles->normals, .heads = heads};

    corner_lists_link(&smoothing->corners, smoothing->first_normal == 0);
    if (!smoothing->groups && !corner_lists_close_seams(&smoothing->corners, pool))
        return false;
    smoothing->crease_cosine = smoothing->groups                          ? GROUP_CREASE
                               : facets_look_scanned(&smoothing->corners) ? SCAN_CREASE
                                                                          : DESIGN_CREASE;
    pool_run_ranges(pool, mesh->position_count, JOB_SIZE, smooth_block, smoothing);
    return true;
}

bool normals_generate(mesh *mesh, const uint32_t *groups, pool *pool)
{
    if (!lacks_normals(mesh))
        return true;
    const uint32_t block_count = job_count_for(mesh->position_count, JOB_SIZE);
    SCOPED_FREE block *blocks = memory_zeroed(block_count, sizeof *blocks);
    if (!blocks)
        return false;
    smoothing smoothing = {mesh,
                           &mesh->elements[TRIANGLES],
                           groups,
                           .blocks = blocks,
                           .block_count = block_count,
                           .first_normal = mesh->normal_count};
    const bool is_done =
        smooth_vertices(&smoothing, pool) && append_extra_normals(&smoothing, pool);
    for (uint32_t i = 0; i < block_count; i++)
        free(blocks[i].extra_normals.items);
    free(smoothing.corners.vertices);
    return is_done;
}
