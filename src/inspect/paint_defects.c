// Each kind of finding is a material. A partly thin triangle is replaced by its pieces.
#include "base/array.h"
#include "base/error.h"
#include "inspect/check.h"
#include "inspect/stand_in.h"
#include "os/memory.h"

#include <string.h>

enum { SOUND, INVERTED, OVERHANG, THIN };

static const stand_in_material materials[] = {
    [SOUND] = {"sound", 0xcccccc},
    [INVERTED] = {"inverted", TUMBLE_COLOR_INVERTED},
    [OVERHANG] = {"overhang", TUMBLE_COLOR_OVERHANG},
    [THIN] = {"thin", TUMBLE_COLOR_THIN},
};

typedef struct painter {
    const inspection *inspection;
    mesh *mesh;
    array runs;
    uint32_t source_run;
} painter;

static bool add_triangle(painter *painter, const uint32_t corners[3], uint32_t source, bool is_thin)
{
    const inspection *inspection = painter->inspection;
    const mesh_elements *sources = &inspection->mesh.elements[TRIANGLES];
    mesh_elements *triangles = &painter->mesh->elements[TRIANGLES];
    painter->source_run = mesh_find_run(sources, source, painter->source_run);
    const mesh_run run = {
        .first = triangles->count++,
        .material = is_thin                                                  ? THIN
                    : inspection->overhangs && inspection->overhangs[source] ? OVERHANG
                    : shells_facing(&inspection->shells, source) < 0         ? INVERTED
                                                                             : SOUND,
        .part = sources->runs[painter->source_run].part,
    };
    memcpy(triangles->positions + 3 * (size_t)run.first, corners, sizeof(uint32_t[3]));
    mesh_run *last =
        painter->runs.count ? (mesh_run *)painter->runs.items + painter->runs.count - 1 : NULL;
    if (last && last->material == run.material && last->part == run.part)
        return true;
    last = array_push(&painter->runs, sizeof run);
    if (last)
        *last = run;
    return last;
}

static bool paint_triangles(mesh *mesh, const inspection *inspection)
{
    const mesh_elements *sources = &inspection->mesh.elements[TRIANGLES];
    const walls *walls = &inspection->walls;
    mesh_elements *triangles = &mesh->elements[TRIANGLES];
    triangles->positions =
        memory_allocate(sources->count + walls->piece_count, sizeof(uint32_t[3]));
    painter painter = {.inspection = inspection, .mesh = mesh};
    bool has_memory = triangles->positions;
    for (uint32_t i = 0; has_memory && i < sources->count; i++) {
        const thinness thinness = walls->thinness ? walls->thinness[i] : NOT_THIN;
        if (thinness != PARTLY_THIN)
            has_memory =
                add_triangle(&painter, sources->positions + 3 * (size_t)i, i, thinness == ALL_THIN);
    }
    for (size_t i = 0; has_memory && i < walls->piece_count; i++) {
        const wall_piece *piece = &walls->pieces[i];
        uint32_t corners[3];
        for (int k = 0; k < 3; k++) {
            corners[k] = mesh->position_count++;
            vector_store(mesh->positions[corners[k]], piece->corners[k]);
        }
        has_memory = add_triangle(&painter, corners, piece->triangle, piece->is_thin);
    }
    triangles->run_count = (uint32_t)painter.runs.count;
    triangles->runs = array_take(&painter.runs, sizeof(mesh_run));
    return has_memory;
}

static bool copy_plain(mesh_elements *copy, const mesh_elements *elements, element_kind kind)
{
    const size_t size = corner_count(kind) * sizeof(uint32_t);
    *copy = (mesh_elements){.count = elements->count,
                            .positions = memory_allocate(elements->count, size),
                            .runs = memory_allocate(elements->run_count, sizeof(mesh_run)),
                            .run_count = elements->run_count};
    if (!copy->positions || !copy->runs)
        return false;
    memcpy(copy->positions, elements->positions, elements->count * size);
    for (uint32_t i = 0; i < elements->run_count; i++)
        copy->runs[i] = (mesh_run){elements->runs[i].first, SOUND, elements->runs[i].part};
    return true;
}

static bool paint_mesh(mesh *mesh, const inspection *inspection)
{
    const struct mesh *source = &inspection->mesh;
    mesh->positions = memory_allocate(source->position_count + 3 * inspection->walls.piece_count,
                                      sizeof *mesh->positions);
    if (!mesh->positions)
        return false;
    mesh->position_count = source->position_count;
    memcpy(mesh->positions, source->positions, source->position_count * sizeof *mesh->positions);
    return copy_plain(&mesh->elements[POINTS], &source->elements[POINTS], POINTS) &&
           copy_plain(&mesh->elements[LINES], &source->elements[LINES], LINES) &&
           paint_triangles(mesh, inspection);
}

tumble_model *inspection_paint(const inspection *inspection, const tumble_model *model,
                               uint32_t threads, tumble_error *error)
{
    mesh mesh = {0};
    tumble_model *painted = NULL;
    pool *pool = pool_create(threads);
    if (pool && paint_mesh(&mesh, inspection))
        painted = stand_in_create(model, &mesh, materials, COUNT_OF(materials), pool, error);
    else
        error_out_of_memory(error);
    mesh_free(&mesh);
    pool_destroy(pool);
    return painted;
}

tumble_model *tumble_model_paint_defects(const tumble_model *model,
                                         const tumble_check_options *options, tumble_error *error)
{
    if (!model || !check_options_are_valid(options)) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "the model is NULL, or an option is out of range");
        return NULL;
    }
    inspection inspection;
    if (!inspection_run(&inspection, model, options)) {
        error_out_of_memory(error);
        return NULL;
    }
    tumble_model *painted =
        inspection_paint(&inspection, model, options ? options->threads : 0, error);
    inspection_free(&inspection);
    return painted;
}
