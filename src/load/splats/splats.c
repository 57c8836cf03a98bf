// Builds a cloud from any source of splats, and reads the two simplest: a .splat file, and arrays.
#include "load/splats/splats.h"

#include "base/bytes.h"
#include "base/sort.h"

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
            gaussian *splat = &splats[i];
            splat->opacity = splat->opacity > 1 ? 1 : splat->opacity;
            vector_store(mesh->positions[first + i], vector_from_floats(splat->position));
            mesh->colors[first + i] = splats_store(&mesh->splats, first + i, splat)
                                          ? splats_point_color(&mesh->splats, splat)
                                          : 0;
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
    mesh->splats.is_linear = source->is_linear;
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
        READER_WARN(reader, TUMBLE_WARNING_BAD_GEOMETRY,
                    "skipped %u splat%s with no rotation, or a value that is huge or not a number",
                    dropped, dropped == 1 ? "" : "s");
    if (points->count == 0)
        mesh_free(mesh);
    return true;
}

bool splats_add_cloud(reader *reader, const splat_source *source)
{
    return splats_read_mesh(reader, source) && reader_place_mesh(reader, affine_identity(), 0);
}

// Many captures lie another way than their format says. A capture that is much thinner along one
// axis than along the others has its ground across that axis. `up` is y or -y.
static vector find_up(const scene *scene, vector up)
{
    enum { SAMPLES = 1000 };
    // A relief is as thin as a survey, but is smaller than this, or lies in front of its origin.
    static const double LEAST_SURVEY_WIDTH = 3;
    size_t total = 0, count = 0, next = 0;
    for (uint32_t i = 0; i < scene->mesh_count; i++)
        total += scene->meshes[i].position_count;
    if (total < SAMPLES)
        return up;
    double values[3][SAMPLES], spreads[3];
    for (const mesh *mesh = scene->meshes; count < SAMPLES; next -= mesh++->position_count)
        for (; next < mesh->position_count && count < SAMPLES; next += total / SAMPLES, count++)
            for (int axis = 0; axis < 3; axis++)
                values[axis][count] = mesh->positions[next][axis];
    for (int axis = 0; axis < 3; axis++) {
        sort_doubles(values[axis], SAMPLES);
        spreads[axis] = values[axis][SAMPLES * 3 / 4] - values[axis][SAMPLES / 4];
    }
    const double width = fmin(spreads[0], spreads[1]);
    if (spreads[2] < width / 2 && width > LEAST_SURVEY_WIDTH && values[2][SAMPLES / 100] <= 0 &&
        values[2][SAMPLES * 99 / 100] >= 0)
        return (vector){0, 0, 1};
    // Things stand on the ground, and nothing is seen beneath it.
    const double *heights = values[1], ground = heights[SAMPLES / 2];
    const double above = heights[SAMPLES * 19 / 20] - ground,
                 below = ground - heights[SAMPLES / 20];
    const double breadth = fmin(spreads[0], spreads[2]);
    const bool has_ground = spreads[1] < breadth / 2 &&
                            fmax(above, below) > 4 * fmin(above, below) &&
                            fmax(above, below) > breadth / 8;
    return has_ground ? (vector){0, above > below ? 1 : -1, 0} : up;
}

bool splats_finish_scene(reader *reader, vector up)
{
    file_frame *frame = &reader->scene->metadata.frame;
    if (vector_length(frame->up) == 0)
        frame->up = find_up(reader->scene, up);
    return reader_add_default_part(reader) && reader_add_default_material(reader);
}

bool splats_read_scene(reader *reader, const splat_source *source, vector up)
{
    return splats_add_cloud(reader, source) && splats_finish_scene(reader, up);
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
                                 decode_arrays, .context = arrays};
    reader->scene->metadata.frame.up = TRAINERS_UP;
    return splats_read_scene(reader, &source, TRAINERS_UP) && reader_finish(reader);
}
