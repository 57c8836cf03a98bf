#include "load/repair.h"

#include "base/sort.h"
#include "mesh/filter.h"
#include "mesh/normals.h"
#include "mesh/transform.h"
#include "os/memory.h"

#include <math.h>
#include <string.h>

// Vertices this many times further out than the rest shrink it to about a pixel.
#define DWARFING_DISTANCE 1e3

// A few that are this far out are mistakes.
#define STRAY_DISTANCE 1e4

// Three may be a ground plane, made huge on purpose.
enum { FEW_STRAYS = 2 };

enum { SAMPLE_COUNT = 255 };

// Where a mesh's usable positions are.
typedef struct region {
    const mesh *mesh;
    double center[3], radius;
} region;

static double distance_in(const region *region, const double position[3])
{
    double distance = 0;
    for (int axis = 0; axis < 3; axis++)
        distance += fabs(position[axis] - region->center[axis]);
    return distance;
}

static inline bool is_usable(const void *context, uint32_t index)
{
    const region *region = context;
    const double *position = region->mesh->positions[index];
    return fabs(position[0]) <= MESH_MAX_COORDINATE && fabs(position[1]) <= MESH_MAX_COORDINATE &&
           fabs(position[2]) <= MESH_MAX_COORDINATE &&
           distance_in(region, position) <= region->radius;
}

static uint32_t count_unusable(const region *region)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < region->mesh->position_count; i++)
        count += !is_usable(region, i);
    return count;
}

// Around the median vertex, as far as holds three quarters of them.
static region region_of_most(const region *everywhere)
{
    const mesh *mesh = everywhere->mesh;
    const double *samples[SAMPLE_COUNT];
    size_t count = 0;
    for (uint32_t i = 0; i < mesh->position_count; i += mesh->position_count / SAMPLE_COUNT + 1)
        if (is_usable(everywhere, i))
            samples[count++] = mesh->positions[i];
    if (count < 4)
        return *everywhere;
    region region = {.mesh = mesh};
    double values[SAMPLE_COUNT];
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < count; i++)
            values[i] = samples[i][axis];
        sort_doubles(values, count);
        region.center[axis] = values[count / 2];
    }
    for (size_t i = 0; i < count; i++)
        values[i] = distance_in(&region, samples[i]);
    sort_doubles(values, count);
    region.radius = values[(count - 1) * 3 / 4];
    return region.radius > 0 ? region : *everywhere;
}

static region widened(region region, double factor)
{
    region.radius *= factor;
    return region;
}

static bool has_element_outside(const region *region)
{
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const mesh_elements *elements = &region->mesh->elements[kind];
        for (size_t i = 0; i < (size_t)elements->count * corner_count(kind); i++)
            if (!is_usable(region, elements->positions[i]))
                return true;
    }
    return false;
}

static void warn_of_dwarfing(reader *reader, const region *most)
{
    const double *center = most->center, step = 2 * most->radius;
    reader_warn(reader, reader->source.path, 0,
                "most of the model is tiny beside its furthest vertices; to see it, use "
                "--target %.10g,%.10g,%.10g --eye %.10g,%.10g,%.10g",
                center[0], center[1], center[2], center[0] + step, center[1] + step,
                center[2] + step);
}

static void drop_elements_outside(reader *reader, const region *region)
{
    mesh *mesh = &reader->scene->mesh;
    static const char *const names[] = {"point", "line", "triangle"};
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const uint32_t count =
            filter_elements(mesh, kind, reader->smoothing_groups, is_usable, region);
        if (count)
            reader_warn(reader, reader->source.path, 0,
                        "skipped %u %s%s with a position that is not a number or is far beyond "
                        "the rest",
                        count, names[kind], count == 1 ? "" : "s");
    }
}

static void drop_unusable_elements(reader *reader)
{
    const mesh *mesh = &reader->scene->mesh;
    const region everywhere = {.mesh = mesh, .radius = INFINITY},
                 most = region_of_most(&everywhere);
    const region near = widened(most, DWARFING_DISTANCE), far = widened(most, STRAY_DISTANCE);
    if (count_unusable(&near) == 0)
        return;
    // Many far vertices are part of the scene.
    const uint32_t stray_count = count_unusable(&far) - count_unusable(&everywhere);
    const bool are_few = stray_count <= FEW_STRAYS + mesh->position_count / 10000;
    drop_elements_outside(reader, are_few ? &far : &everywhere);
    if (has_element_outside(&near))
        warn_of_dwarfing(reader, &most);
}

static void warn_of_crossed_polygons(reader *reader)
{
    const uint32_t count = reader->scene->mesh.crossed_polygon_count;
    if (count)
        reader_warn(reader, reader->source.path, 0,
                    "%u %s; drawn as triangles that may stray outside the outline", count,
                    count == 1 ? "polygon crosses itself" : "polygons cross themselves");
}

static bool has_elements(const mesh *mesh)
{
    return mesh->elements[POINTS].count || mesh->elements[LINES].count ||
           mesh->elements[TRIANGLES].count;
}

static bool make_point_cloud(scene *scene)
{
    // Any that are listed belonged to elements that were skipped.
    string_list_free(&scene->catalog.part_names);
    string_list_free(&scene->catalog.part_objects);
    string_list_free(&scene->catalog.material_names);
    mesh *mesh = &scene->mesh;
    mesh_elements *points = &mesh->elements[POINTS];
    free(points->positions);
    free(points->normals);
    free(points->texcoords);
    free(points->runs);
    *points = (mesh_elements){.positions = memory_allocate(mesh->position_count, sizeof(uint32_t))};
    if (!points->positions)
        return false;
    for (; points->count < mesh->position_count; points->count++)
        points->positions[points->count] = points->count;
    if (mesh->normal_count != mesh->position_count) {
        free(mesh->normals);
        mesh->normals = NULL;
        mesh->normal_count = 0;
    }
    return true;
}

static bool add_default_runs(reader *reader)
{
    const catalog *catalog = &reader->scene->catalog;
    const mesh_run run = {0, (uint32_t)catalog->material_names.count,
                          (uint32_t)catalog->part_names.count};
    bool is_needed = false;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &reader->scene->mesh.elements[kind];
        if (elements->count == 0 || elements->run_count)
            continue;
        free(elements->runs);
        elements->runs = malloc(sizeof run);
        if (!elements->runs)
            return false;
        elements->runs[elements->run_count++] = run;
        is_needed = true;
    }
    return !is_needed || (reader_add_default_part(reader) && reader_add_default_material(reader));
}

static bool is_usable_normal(const float normal[3])
{
    const float size = fabsf(normal[0]) + fabsf(normal[1]) + fabsf(normal[2]);
    return size > 0 && size < INFINITY;
}

static bool is_usable_texcoord(const float texcoord[2])
{
    return fabsf(texcoord[0]) + fabsf(texcoord[1]) < (float)MESH_MAX_COORDINATE;
}

// A scan has a few zero normals where its faces cancel out. There is no smooth surface to find
// there, so those are left for model_build(), which gives them their faces' normals.
static bool unlink_bad_normals(mesh *mesh)
{
    size_t bad_count = 0;
    for (size_t i = 0; i < mesh->normal_count; i++)
        bad_count += !is_usable_normal(mesh->normals[i]);
    const bool are_many = bad_count > mesh->normal_count / 1000;
    for (element_kind kind = 0; are_many && kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &mesh->elements[kind];
        const size_t count = (size_t)elements->count * corner_count(kind);
        const uint32_t *given = elements->normals ? elements->normals : elements->positions;
        if (!elements->normals)
            elements->normals = memory_allocate(count, sizeof *elements->normals);
        if (!elements->normals)
            return false;
        for (size_t i = 0; i < count; i++) {
            const bool is_good =
                given[i] != MESH_NO_INDEX && is_usable_normal(mesh->normals[given[i]]);
            elements->normals[i] = is_good ? given[i] : MESH_NO_INDEX;
        }
    }
    return true;
}

static void unlink_bad_texcoords(mesh *mesh)
{
    bool are_all_usable = true;
    for (size_t i = 0; i < mesh->texcoord_count; i++)
        are_all_usable &= is_usable_texcoord(mesh->texcoords[i]);
    for (element_kind kind = 0; !are_all_usable && kind < ELEMENT_KIND_COUNT; kind++) {
        uint32_t *indices = mesh->elements[kind].texcoords;
        for (size_t i = 0; indices && i < (size_t)mesh->elements[kind].count * corner_count(kind);
             i++)
            if (indices[i] != MESH_NO_INDEX && !is_usable_texcoord(mesh->texcoords[indices[i]]))
                indices[i] = MESH_NO_INDEX;
    }
}

// A warning would be lost with the scene, and the first one usually names the cause.
static bool fail_without_geometry(reader *reader)
{
    const string_list *warnings = &reader->scene->catalog.warnings;
    if (warnings->count == 0 || reader->scene->mesh.position_count == 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no geometry");
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no usable geometry (%s)",
                       warnings->items[0]);
}

bool repair_scene(reader *reader)
{
    mesh *mesh = &reader->scene->mesh;
    if ((!has_elements(mesh) && !make_point_cloud(reader->scene)) || !add_default_runs(reader))
        return reader_out_of_memory(reader);
    if (reader->options->transform)
        transform_mesh(mesh, reader->options->transform);
    drop_unusable_elements(reader);
    if (!has_elements(mesh))
        return fail_without_geometry(reader);
    warn_of_crossed_polygons(reader);
    unlink_bad_texcoords(mesh);
    return (unlink_bad_normals(mesh) &&
            normals_generate(mesh, reader->smoothing_groups, reader->pool)) ||
           reader_out_of_memory(reader);
}
