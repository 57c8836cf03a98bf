// Builds a cloud from any source of splats, and reads the two simplest: a .splat file, and arrays.
#include "load/splats/splats.h"

#include "base/bytes.h"
#include "load/finish.h"
#include "math/color.h"

#include <stdatomic.h>

enum { SPLATS_PER_JOB = 64 * SPLATS_PER_DECODING, JOBS_PER_REPORT = 64 };

typedef struct filling {
    const splat_source *source;
    const mesh *mesh;
    uint32_t first_job;
    atomic_bool has_failed;
} filling;

// A meaningless splat is marked by having no colour.
static void fill_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    filling *filling = context;
    const splat_source *source = filling->source;
    const mesh *mesh = filling->mesh;
    const job_range range = job_range_of(filling->first_job + job, SPLATS_PER_JOB, source->count);
    gaussian splats[SPLATS_PER_DECODING] = {0};
    for (size_t first = range.begin; first < range.end; first += SPLATS_PER_DECODING) {
        const size_t count = MIN(range.end - first, SPLATS_PER_DECODING);
        if (!source->decode(source->context, first, count, splats)) {
            filling->has_failed = true;
            return;
        }
        for (size_t i = 0; i < count; i++) {
            float color[3];
            for (int k = 0; k < 3; k++) {
                mesh->positions[first + i][k] = splats[i].position[k];
                color[k] = 0.5f + CONSTANT_HARMONIC * splats[i].harmonics[0][k];
            }
            mesh->colors[first + i] =
                splats_store(&mesh->splats, first + i, &splats[i]) ? color_pack(color) : 0;
        }
    }
}

// Returns how many splats are left.
static uint32_t drop_meaningless(const mesh *mesh, uint32_t count)
{
    const splat_table *table = &mesh->splats;
    for (uint32_t i = 0; i < count;) {
        if (mesh->colors[i]) {
            i++;
            continue;
        }
        mesh->colors[i] = mesh->colors[--count];
        memmove(mesh->positions[i], mesh->positions[count], sizeof *mesh->positions);
        for (uint32_t column = 0; column < splat_column_count(table->degree); column++)
            *splat_word(table, column, i) = *splat_word(table, column, count);
    }
    return count;
}

bool splats_read_mesh(reader *reader, const splat_source *source)
{
    if (!reader_check_count(reader, source->count, "splats"))
        return false;
    mesh *mesh = reader->mesh;
    mesh_elements *points = &mesh->elements[POINTS];
    if (!mesh_allocate(mesh, &(mesh_plan){.vertex_count = source->count, .has_colors = true}) ||
        !splats_allocate(&mesh->splats, source->count, source->degree) ||
        !(points->runs = memory_zeroed(1, sizeof *points->runs)))
        return reader_out_of_memory(reader);
    mesh->splats.is_antialiased = source->is_antialiased;
    filling filling = {source, mesh, .first_job = 0};
    const uint32_t job_count = job_count_for(source->count, SPLATS_PER_JOB);
    for (; filling.first_job < job_count; filling.first_job += JOBS_PER_REPORT) {
        if (!reader_progress(reader, (double)filling.first_job / job_count))
            return false;
        pool_run(reader->pool, MIN(job_count - filling.first_job, JOBS_PER_REPORT), fill_job,
                 &filling);
        if (filling.has_failed)
            return source_fail(&reader->source, reader->error);
    }
    points->count = mesh->position_count = drop_meaningless(mesh, (uint32_t)source->count);
    points->run_count = 1;
    const uint32_t dropped = (uint32_t)source->count - points->count;
    if (dropped)
        reader_warn(reader, TUMBLE_WARNING_BAD_GEOMETRY, reader->source.path, 0,
                    "skipped %u splat%s with no rotation, or a value that is huge or not a number",
                    dropped, dropped == 1 ? "" : "s");
    if (points->count == 0)
        mesh_free(mesh);
    return true;
}

bool splats_read_scene(reader *reader, const splat_source *source, vector up)
{
    reader->scene->metadata.frame.up = up;
    return splats_read_mesh(reader, source) && reader_add_default_part(reader) &&
           reader_add_default_material(reader) && reader_add_only_mesh(reader);
}

void splats_complete_rotation(float rotation[4], const float smallest[3], uint32_t place)
{
    float rest = 1;
    for (uint32_t i = 0; i < 3; i++) {
        rotation[i + (i >= place)] = smallest[i];
        rest -= smallest[i] * smallest[i];
    }
    rotation[place] = sqrtf(MAX(rest, 0));
}

// A .splat file has no header. Each row is a position and a scale as floats, and then a colour, an
// opacity and a rotation as bytes.

enum { ROW_SIZE = 32 };

static bool decode_rows(const void *source, size_t first, size_t count, gaussian *splats)
{
    uint8_t rows[SPLATS_PER_DECODING][ROW_SIZE];
    if (!source_read(source, (uint64_t)first * ROW_SIZE, rows, count * ROW_SIZE))
        return false;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < 3; k++) {
            splats[i].position[k] = load_float(rows[i] + 4 * k, ORDER_LITTLE_ENDIAN);
            splats[i].scale[k] = load_float(rows[i] + 12 + 4 * k, ORDER_LITTLE_ENDIAN);
            splats[i].harmonics[0][k] = harmonic_of_color((float)rows[i][24 + k] / 255.0f);
        }
        splats[i].opacity = (float)rows[i][27] / 255.0f;
        for (size_t k = 0; k < 4; k++)
            splats[i].rotation[k] = (float)rows[i][28 + k] - 128.0f;
    }
    return true;
}

bool dot_splat_read(reader *reader)
{
    if (reader->source.size % ROW_SIZE)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is cut short, or is not a .splat: its size is not a multiple of %d",
                           ROW_SIZE);
    const splat_source source = {reader->source.size / ROW_SIZE, .decode = decode_rows,
                                 .context = &reader->source};
    return splats_read_scene(reader, &source, TRAINERS_UP);
}

// The caller's arrays

static bool decode_arrays(const void *context, size_t first, size_t count, gaussian *splats)
{
    const tumble_splat_arrays *arrays = context;
    const size_t width = 3 * (size_t)harmonic_count(arrays->degree);
    for (size_t i = first; i < first + count; i++, splats++) {
        memcpy(splats->position, arrays->positions + 3 * i, sizeof splats->position);
        memcpy(splats->scale, arrays->scales + 3 * i, sizeof splats->scale);
        memcpy(splats->rotation, arrays->rotations + 4 * i, sizeof splats->rotation);
        memcpy(splats->harmonics, arrays->harmonics + width * i, width * sizeof(float));
        splats->opacity = arrays->opacities[i];
    }
    return true;
}

bool splats_read_arrays(reader *reader, const void *items, size_t index)
{
    (void)index;
    const tumble_splat_arrays *arrays = items;
    reader->source.path = "splats";
    if (!arrays || !arrays->count || !arrays->positions || !arrays->scales || !arrays->rotations ||
        !arrays->opacities || !arrays->harmonics)
        return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "an array is missing or empty");
    if (arrays->degree > SPLAT_MAX_DEGREE)
        return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "the degree is not from 0 to %d",
                           SPLAT_MAX_DEGREE);
    const splat_source source = {arrays->count, arrays->degree, arrays->is_antialiased,
                                 decode_arrays, arrays};
    return splats_read_scene(reader, &source, TRAINERS_UP) && reader_finish(reader);
}
