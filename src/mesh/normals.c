// A vertex gets a normal for each smooth sector of the triangles around it: the mean of theirs,
// weighted by area, so that a plane stays flat beside a fillet, and by the angle at the vertex, so
// that it does not matter how polygons were cut into triangles.
#include "mesh/normals.h"

#include "math/vector.h"
#include "mesh/corners.h"
#include "mesh/facets.h"
#include "mesh/vertex_fan.h"
#include "os/memory.h"

#include <stdalign.h>
#include <string.h>

enum { JOB_SIZE = 1 << 13 };

// The cosines of the angles from which an edge is sharp. A designed shape has chamfers of 45
// degrees, and a coarse scan bends more than that where it is meant to be smooth. In a smoothing
// group only a fold is sharp, such as the one between the two sides of a doubled surface.
static const float DESIGN_CREASE = 0.766f, SCAN_CREASE = 0.342f, GROUP_CREASE = -0.5f;

// One job's vertices. Each has a place for one normal, and its further normals are kept here.
typedef struct block {
    alignas(CACHE_LINE) float (*extra_normals)[3];
    size_t extra_count, extra_capacity;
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

// The corners at some vertices that follow each other. A vertex with too many has none here.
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
        wedge *wedges = memory_grow(fan->wedges, &fan->capacity, fan->count + 1, sizeof *wedges);
        if (!wedges)
            return false;
        fan->wedges = wedges;
        const uint32_t triangle = corner / 3,
                       group = smoothing->groups ? smoothing->groups[triangle] : 1;
        facet facet;
        facets_measure(&facet, smoothing->mesh, &corner, 1);
        wedges[fan->count++] = (wedge){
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
        const wedge *wedge = &fan->wedges[i];
        if (wedge->sector != i) {
            indices[wedge->corner] = indices[fan->wedges[wedge->sector].corner];
            continue;
        }
        const vector normal = vector_normalize(vector_from_floats(wedge->sector_normal));
        if (i == 0) {
            indices[wedge->corner] = smoothing->first_normal + vertex;
            vector_store_floats(smoothing->mesh->normals[indices[wedge->corner]], normal);
            continue;
        }
        float(*extra_normals)[3] = memory_grow(block->extra_normals, &block->extra_capacity,
                                               block->extra_count + 1, sizeof *extra_normals);
        if (!extra_normals)
            return false;
        block->extra_normals = extra_normals;
        indices[wedge->corner] = smoothing->first_extra + (uint32_t)block->extra_count;
        vector_store_floats(extra_normals[block->extra_count++], normal);
    }
    return true;
}

static void smooth_block(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const smoothing *smoothing = context;
    block *block = &smoothing->blocks[job];
    const job_range range = job_range_of(job, JOB_SIZE, smoothing->mesh->position_count);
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
    free(fan.wedges);
}

static void renumber_extra_normals(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const smoothing *smoothing = context;
    uint32_t *indices = smoothing->triangles->normals;
    const job_range range = job_range_of(job, JOB_SIZE, smoothing->triangles->count);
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
        total += smoothing->blocks[i].extra_count;
    }
    if (total == 0)
        return true;
    if (!resize_normals(smoothing->mesh, smoothing->first_extra + total))
        return false;
    for (uint32_t i = 0; i < smoothing->block_count; i++) {
        const block *block = &smoothing->blocks[i];
        if (block->extra_count)
            memcpy(smoothing->mesh->normals + smoothing->first_extra + block->offset,
                   block->extra_normals, block->extra_count * sizeof *block->extra_normals);
    }
    pool_run(pool, job_count_for(smoothing->triangles->count, JOB_SIZE), renumber_extra_normals,
             smoothing);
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

static bool generate(smoothing *smoothing, pool *pool)
{
    mesh *mesh = smoothing->mesh;
    smoothing->corners.heads = memory_allocate(mesh->position_count, sizeof(corner_head));
    if (!smoothing->corners.heads || (mesh->normal_count == 0 && !add_normal_indices(mesh)) ||
        !resize_normals(mesh, (size_t)mesh->normal_count + mesh->position_count))
        return false;
    smoothing->first_extra = mesh->normal_count;
    smoothing->corners.links = smoothing->triangles->normals;

    corner_lists_link(&smoothing->corners, smoothing->first_normal == 0);
    if (!smoothing->groups && !corner_lists_close_seams(&smoothing->corners, pool))
        return false;
    if (!smoothing->groups)
        smoothing->crease_cosine =
            facets_look_scanned(&smoothing->corners) ? SCAN_CREASE : DESIGN_CREASE;
    pool_run(pool, smoothing->block_count, smooth_block, smoothing);
    free(smoothing->corners.heads);
    smoothing->corners.heads = NULL;
    return append_extra_normals(smoothing, pool);
}

bool normals_generate(mesh *mesh, const uint32_t *groups, pool *pool)
{
    if (!lacks_normals(mesh))
        return true;
    smoothing smoothing = {
        .mesh = mesh,
        .triangles = &mesh->elements[TRIANGLES],
        .groups = groups,
        .corners.mesh = mesh,
        .block_count = job_count_for(mesh->position_count, JOB_SIZE),
        .first_normal = mesh->normal_count,
        .crease_cosine = GROUP_CREASE,
    };
    smoothing.blocks = memory_zeroed(smoothing.block_count, sizeof(block));
    if (!smoothing.blocks)
        return false;
    const bool is_done = generate(&smoothing, pool);
    for (uint32_t i = 0; i < smoothing.block_count; i++)
        free(smoothing.blocks[i].extra_normals);
    free(smoothing.blocks);
    free(smoothing.corners.heads);
    free(smoothing.corners.vertices);
    return is_done;
}
