// Tells text STL from binary, and reads a binary one: its facets on all threads, with their corners
// welded into shared positions.
#include "load/stl/stl.h"

#include "base/bytes.h"
#include "math/color.h"
#include "mesh/split.h"
#include "mesh/weld.h"

#include <inttypes.h>

// ---- Colours

// Materialise Magics writes "COLOR=" and the whole object's RGBA in the header. A facet has its own
// colour, red lowest, when bit 15 is clear. VisCAM and SolidView write no such header, and a facet
// has a colour, blue lowest, when bit 15 is set.
enum { HEADER_TEXT_SIZE = 80, KEY_SIZE = 6, FLAG = 1 << 15 };

// Returns 0 when the header names no colour.
static uint32_t header_color(const char *header)
{
    const uint8_t *key = memmem(header, HEADER_TEXT_SIZE - 3, "COLOR=", KEY_SIZE);
    if (!key)
        return 0;
    const uint8_t *rgb = key + KEY_SIZE;
    return color_from_levels(rgb[0], rgb[1], rgb[2]);
}

static uint32_t five_bit_level(uint32_t attribute, uint32_t shift)
{
    return ((attribute >> shift & 31) * 255 + 15) / 31;
}

static uint32_t facet_color(uint32_t attribute, uint32_t object_color)
{
    if ((object_color != 0) == ((attribute & FLAG) != 0))
        return object_color;
    const uint32_t red_shift = object_color ? 0 : 10;
    return color_from_levels(five_bit_level(attribute, red_shift), five_bit_level(attribute, 5),
                             five_bit_level(attribute, 10 - red_shift));
}

// Colours the reader's mesh. `attributes` has each triangle's spare bytes, or is NULL when all of
// them are zero.
static bool add_colors(reader *reader, const char *header, const uint16_t *attributes)
{
    const uint32_t object_color = header_color(header);
    const size_t count = reader->mesh->elements[TRIANGLES].count;
    bool has_colors = object_color;
    for (size_t i = 0; attributes && !has_colors && i < count; i++)
        has_colors = attributes[i] & FLAG;
    if (!has_colors)
        return true;
    SCOPED_FREE uint32_t *colors = memory_allocate(count, sizeof *colors);
    // Programs that name a colour in the header and leave every facet zero do not mean black.
    for (size_t i = 0; colors && i < count; i++)
        colors[i] = attributes ? facet_color(attributes[i], object_color) : object_color;
    return (colors && split_by_face_colors(reader->mesh, colors)) || reader_out_of_memory(reader);
}

// ---- Facets

enum {
    CORNERS_OFFSET = 12,
    ATTRIBUTE_OFFSET = 48,
    JOB_FACETS = 4096,
    RECENT_BITS = 12,
    ROUND_JOBS = 32, // Between reports of progress.
};

// A vertex comes about six times, and mostly close together. Each job drops the repeats that it
// notices while they are in cache, which leaves far fewer for the weld of the whole file.
typedef struct batch {
    float corners[3 * JOB_FACETS][3];
    uint32_t count;
} batch;

typedef struct facets {
    const source *source;
    uint32_t count, first_job;
    batch *batches;      // One for each job of a round.
    float (*corners)[3]; // All the batches' corners.
    uint32_t corner_count;
    uint32_t *job_starts;    // Where each job's batch is in `corners`.
    uint32_t *indices;       // Three for each facet. They index its batch, and later the positions.
    uint32_t *job_positions; // How many positions have appeared before each job.
    uint16_t *attributes;    // Each facet's two spare bytes. Zeros are not written.
    atomic_bool has_attributes;
    const uint32_t *welded; // The position number of each of `corners`.
    double (*positions)[3];
    atomic_bool has_failed;
} facets;

typedef struct recent_corner {
    uint64_t xy;
    uint32_t z, number; // `number` is one more than the corner's place in the batch, or 0.
} recent_corner;

// Every corner is stored, but counted only if it is new. That way the loop needs no branch.
static void fill_batch(batch *batch, uint32_t *indices, const char *bytes, size_t facet_count)
{
    assert(facet_count <= JOB_FACETS);
    recent_corner recent[1 << RECENT_BITS] = {0};
    uint32_t count = 0;
    for (const char *facet = bytes; facet < bytes + facet_count * STL_FACET_SIZE;
         facet += STL_FACET_SIZE) {
        for (size_t corner = 0; corner < 3; corner++) {
            const char *position = facet + CORNERS_OFFSET + corner * sizeof(float[3]);
            uint64_t xy;
            uint32_t z;
            memcpy(&xy, position, sizeof xy);
            memcpy(&z, position + sizeof xy, sizeof z);
            const uint64_t hash = ((xy ^ xy >> 29) + z) * 0x9e3779b97f4a7c15u;
            recent_corner *seen = &recent[hash >> (64 - RECENT_BITS)];
            const uint32_t is_new = ((seen->xy ^ xy) | (seen->z ^ z) | !seen->number) != 0;
            memcpy(batch->corners[count], position, sizeof(float[3]));
            count += is_new;
            *seen = (recent_corner){xy, z, seen->number + ((count - seen->number) & -is_new)};
            *indices++ = seen->number - 1;
        }
    }
    batch->count = count;
    for (size_t i = 0; ORDER_NATIVE == ORDER_BIG_ENDIAN && i < 3 * (size_t)count; i++)
        batch->corners[i / 3][i % 3] =
            load_float(&batch->corners[i / 3][i % 3], ORDER_LITTLE_ENDIAN);
}

static void copy_attributes(facets *facets, job_range range, const char *bytes)
{
    for (size_t i = range.begin; i < range.end; i++, bytes += STL_FACET_SIZE) {
        const uint16_t attribute = load_le16(bytes + ATTRIBUTE_OFFSET);
        if (attribute) {
            facets->attributes[i] = attribute;
            atomic_store_explicit(&facets->has_attributes, true, memory_order_relaxed);
        }
    }
}

static void read_facets(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    facets *facets = context;
    const job_range range = job_range_of(facets->first_job + job, JOB_FACETS, facets->count);
    const size_t count = range.end - range.begin;
    char bytes[JOB_FACETS * STL_FACET_SIZE];
    if (!source_read(facets->source, STL_HEADER_SIZE + (uint64_t)range.begin * STL_FACET_SIZE,
                     bytes, count * STL_FACET_SIZE)) {
        facets->has_failed = true;
        return;
    }
    fill_batch(&facets->batches[job], facets->indices + 3 * range.begin, bytes, count);
    copy_attributes(facets, range, bytes);
}

static void store_batch(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const facets *facets = context;
    const batch *batch = &facets->batches[job];
    memcpy(facets->corners + facets->job_starts[facets->first_job + job], batch->corners,
           batch->count * sizeof *batch->corners);
}

static bool read_corners(reader *reader, facets *facets)
{
    const uint32_t job_count = job_count_for(facets->count, JOB_FACETS);
    while (facets->first_job < job_count) {
        const uint32_t count = MIN(job_count - facets->first_job, ROUND_JOBS);
        pool_run(reader->pool, count, read_facets, facets);
        if (facets->has_failed)
            return source_fail(facets->source, reader->error);
        for (uint32_t job = 0; job < count; job++) {
            facets->job_starts[facets->first_job + job] = facets->corner_count;
            facets->corner_count += facets->batches[job].count;
        }
        pool_run(reader->pool, count, store_batch, facets);
        facets->first_job += count;
        if (!reader_progress(reader, (double)facets->first_job / job_count))
            return false;
    }
    return true;
}

static void renumber_facets(void *context, job_range range)
{
    const facets *facets = context;
    const uint32_t *welded = facets->welded + facets->job_starts[range.job];
    for (size_t i = 3 * range.begin; i < 3 * range.end; i++)
        facets->indices[i] = welded[facets->indices[i]];

    // The job in which a position first appears is the one to store it.
    const uint32_t start = facets->job_starts[range.job],
                   count = facets->job_starts[range.job + 1] - start;
    double(*positions)[3] = facets->positions;
    double unwanted[3];
    for (uint32_t i = 0, next = facets->job_positions[range.job]; i < count; i++) {
        double *position = welded[i] == next ? positions[next] : unwanted;
        next += welded[i] == next;
        for (int axis = 0; axis < 3; axis++)
            position[axis] = facets->corners[start + i][axis];
    }
}

static bool weld_corners(reader *reader, facets *facets)
{
    mesh *mesh = reader->mesh;
    SCOPED_FREE uint32_t *welded =
        weld_floats(facets->corners[0], 3, facets->corner_count, reader->pool);
    if (!welded)
        return reader_out_of_memory(reader);
    mesh->position_count = weld_renumber(welded, facets->corner_count);
    mesh->positions = memory_allocate(mesh->position_count, sizeof *mesh->positions);
    const uint32_t job_count = job_count_for(facets->count, JOB_FACETS);
    facets->job_starts[job_count] = facets->corner_count;
    for (uint32_t job = 0, seen = 0; job < job_count; job++) {
        facets->job_positions[job] = seen;
        for (size_t i = facets->job_starts[job], end = facets->job_starts[job + 1]; i < end; i++)
            seen = welded[i] + 1 > seen ? welded[i] + 1 : seen;
    }
    facets->welded = welded;
    facets->positions = mesh->positions;
    if (mesh->positions)
        pool_run_ranges(reader->pool, facets->count, JOB_FACETS, renumber_facets, facets);
    return mesh->positions || reader_out_of_memory(reader);
}

static bool read_welded_facets(reader *reader, const char *header, uint32_t count)
{
    const uint32_t job_count = job_count_for(count, JOB_FACETS);
    SCOPED(arena_free) arena scratch = {.parent = reader->arena};
    facets facets = {
        .source = &reader->source,
        .count = count,
        .batches = arena_allocate(&scratch, MIN(job_count, ROUND_JOBS), sizeof(batch)),
        .corners = arena_allocate(&scratch, count, 3 * sizeof *facets.corners),
        .job_starts = arena_allocate(&scratch, job_count + 1, sizeof(uint32_t)),
        .job_positions = arena_allocate(&scratch, job_count, sizeof(uint32_t)),
        .indices = memory_allocate(count, 3 * sizeof(uint32_t)),
        .attributes = arena_keep(&scratch, calloc(count + 1, sizeof(uint16_t))),
    };
    reader->mesh->elements[TRIANGLES] =
        (mesh_elements){.count = count, .positions = facets.indices};
    if (!facets.indices || scratch.has_failed)
        return reader_out_of_memory(reader);
    if (!read_corners(reader, &facets) || !weld_corners(reader, &facets))
        return false;
    arena_drop(&scratch, facets.corners);
    return add_colors(reader, header, facets.has_attributes ? facets.attributes : NULL);
}

// ---- The file

enum { COUNT_OFFSET = 80, SAMPLE_SIZE = 1024 };

static bool read_binary(reader *reader, const char *header, uint32_t claimed)
{
    const uint64_t held = (reader->source.size - STL_HEADER_SIZE) / STL_FACET_SIZE;
    if (claimed > held)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "the header claims %" PRIu32 " triangles, but the file holds %" PRIu64,
                           claimed, held);
    // A writer that streams may never go back to fill in the count.
    const uint64_t count = claimed ? claimed : held;
    if (claimed < held)
        READER_WARN(reader, TUMBLE_WARNING_TRUNCATED,
                    "the header claims %" PRIu32 " triangles, but the file has room for %" PRIu64
                    "; read %" PRIu64,
                    claimed, held, count);
    return reader_check_count(reader, count, "triangles") &&
           read_welded_facets(reader, header, (uint32_t)count);
}

// Many binary headers start with "solid" too, so that tells nothing. Binary data soon has a zero
// byte; so has UTF-16, and a solid's name that was padded with them.
static bool looks_like_text(const char *sample, size_t size)
{
    return !memchr(sample, 0, size) || memmem(sample, size, "outer loop", 10) ||
           memcmp(sample, "\xff\xfe", 2) == 0 || memcmp(sample, "\xfe\xff", 2) == 0;
}

bool stl_has_binary_size(const char *start, uint64_t size)
{
    const uint64_t claimed = load_le32(start + COUNT_OFFSET);
    return claimed > 0 && size == STL_HEADER_SIZE + claimed * STL_FACET_SIZE;
}

bool stl_read(reader *reader)
{
    // The format has no axes, but every printer builds along z.
    reader->scene->metadata.frame.up = (vector){0, 0, 1};
    const uint64_t size = reader->source.size;
    char sample[SAMPLE_SIZE] = {0};
    const size_t sample_size = (size_t)MIN(size, sizeof sample);
    if (!source_read(&reader->source, 0, sample, sample_size))
        return source_fail(&reader->source, reader->error);
    if (!stl_has_binary_size(sample, size) && looks_like_text(sample, sample_size))
        return stl_read_text(reader) && reader_add_only_mesh(reader);
    if (size < STL_HEADER_SIZE)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "the file ends inside its header");
    return read_binary(reader, sample, load_le32(sample + COUNT_OFFSET)) &&
           reader_add_only_mesh(reader);
}
