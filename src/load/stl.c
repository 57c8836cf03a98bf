// Binary STL is 80 bytes of anything, a count, and for each triangle a normal, three corners and
// two spare bytes. All of it is little-endian.
#include "load/stl.h"

#include "base/memory.h"
#include "mesh/weld.h"

#include <SDL_endian.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

enum {
    COUNT_OFFSET = 80,
    HEADER_SIZE = 84,
    FACET_SIZE = 50,
    CORNERS_OFFSET = 12,
    SAMPLE_SIZE = 1024,
    JOB_FACETS = 1024,
    ROUND_JOBS = 256, // Between reports of progress.
};

typedef struct facets {
    const source *source;
    float (*corners)[3];
    uint32_t count, first_job;
    atomic_bool has_failed;
} facets;

static void read_facets(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    facets *facets = context;
    const size_t first = (size_t)(facets->first_job + job) * JOB_FACETS;
    const size_t count = SDL_min(facets->count - first, JOB_FACETS);
    char bytes[JOB_FACETS][FACET_SIZE];
    if (!source_read(facets->source, HEADER_SIZE + (uint64_t)first * FACET_SIZE, bytes,
                     count * FACET_SIZE)) {
        facets->has_failed = true;
        return;
    }
    float(*corners)[3] = facets->corners + 3 * first;
    for (size_t i = 0; i < count; i++)
        memcpy(corners + 3 * i, bytes[i] + CORNERS_OFFSET, 3 * sizeof *corners);
    for (size_t i = 0; SDL_BYTEORDER == SDL_BIG_ENDIAN && i < 9 * count; i++)
        corners[i / 3][i % 3] = SDL_SwapFloatLE(corners[i / 3][i % 3]);
}

static bool read_corners(reader *reader, facets *facets)
{
    const uint32_t job_count = job_count_for(facets->count, JOB_FACETS);
    while (facets->first_job < job_count) {
        const uint32_t count = SDL_min(job_count - facets->first_job, ROUND_JOBS);
        pool_run(reader->pool, count, read_facets, facets);
        facets->first_job += count;
        if (facets->has_failed)
            return source_fail(facets->source, reader->error);
        if (!reader_progress(reader, (double)facets->first_job / job_count))
            return false;
    }
    return true;
}

static bool weld_corners(reader *reader, const facets *facets)
{
    mesh *mesh = &reader->scene->mesh;
    const uint32_t corner_count = 3 * facets->count;
    uint32_t *indices = weld_floats(facets->corners[0], 3, corner_count, reader->pool);
    if (!indices)
        return reader_out_of_memory(reader);
    mesh->elements[TRIANGLES] = (mesh_elements){.count = facets->count, .positions = indices};
    mesh->position_count = weld_renumber(indices, corner_count);
    mesh->positions = memory_allocate(mesh->position_count, sizeof *mesh->positions);
    if (!mesh->positions)
        return reader_out_of_memory(reader);
    for (uint32_t corner = 0; corner < corner_count; corner++)
        for (int axis = 0; axis < 3; axis++)
            mesh->positions[indices[corner]][axis] = facets->corners[corner][axis];
    return true;
}

static bool read_binary(reader *reader, uint32_t claimed)
{
    const uint64_t held = (reader->source.size - HEADER_SIZE) / FACET_SIZE;
    if (claimed > held)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "the header claims %" PRIu32 " triangles, but the file holds %" PRIu64,
                           claimed, held);
    // A writer that streams may never go back to fill in the count.
    const uint64_t count = claimed ? claimed : held;
    if (claimed < held)
        reader_warn(reader, reader->source.path, 0,
                    "the header claims %" PRIu32 " triangles, but the file has room for %" PRIu64
                    "; read %" PRIu64,
                    claimed, held, count);
    if (!reader_check_count(reader, count, "triangles"))
        return false;
    facets facets = {
        .source = &reader->source,
        .corners = memory_allocate(3 * count, sizeof *facets.corners),
        .count = (uint32_t)count,
    };
    if (!facets.corners)
        return reader_out_of_memory(reader);
    const bool is_read = read_corners(reader, &facets) && weld_corners(reader, &facets);
    free(facets.corners);
    return is_read;
}

// Many binary headers start with "solid" too, so that tells nothing. Binary data soon has a zero
// byte; so has UTF-16, and a solid's name that was padded with them.
static bool looks_like_text(const char *sample, size_t size)
{
    return !memchr(sample, 0, size) || memmem(sample, size, "outer loop", 10) ||
           memcmp(sample, "\xff\xfe", 2) == 0 || memcmp(sample, "\xfe\xff", 2) == 0;
}

bool stl_read(reader *reader)
{
    const uint64_t size = reader->source.size;
    char sample[SAMPLE_SIZE] = {0};
    const size_t sample_size = (size_t)SDL_min(size, sizeof sample);
    if (!source_read(&reader->source, 0, sample, sample_size))
        return source_fail(&reader->source, reader->error);
    uint32_t claimed;
    memcpy(&claimed, sample + COUNT_OFFSET, sizeof claimed);
    claimed = SDL_SwapLE32(claimed);

    if (size != HEADER_SIZE + (uint64_t)claimed * FACET_SIZE &&
        looks_like_text(sample, sample_size))
        return stl_read_text(reader);
    if (size < HEADER_SIZE)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "the file ends inside its header");
    return read_binary(reader, claimed);
}
