#include "load/repair.h"

#include "mesh/filter.h"
#include "mesh/normals.h"
#include "os/memory.h"

#include <math.h>

static inline bool is_usable_position(const void *context, uint32_t index)
{
    const double *position = ((const mesh *)context)->positions[index];
    return fabs(position[0]) <= MESH_MAX_COORDINATE && fabs(position[1]) <= MESH_MAX_COORDINATE &&
           fabs(position[2]) <= MESH_MAX_COORDINATE;
}

static bool number_triangles(mesh *mesh)
{
    const uint32_t count = mesh->elements[TRIANGLES].count;
    mesh->triangle_numbers = memory_allocate(count, sizeof *mesh->triangle_numbers);
    for (uint32_t i = 0; mesh->triangle_numbers && i < count; i++)
        mesh->triangle_numbers[i] = i;
    return mesh->triangle_numbers;
}

static bool drop_unusable_elements(reader *reader)
{
    mesh *mesh = reader->mesh;
    bool are_all_usable = true;
    for (uint32_t i = 0; i < mesh->position_count; i++)
        are_all_usable &= is_usable_position(mesh, i);
    if (!are_all_usable &&
        (!number_triangles(mesh) || (mesh_is_cloud(mesh) && !mesh_index_points(mesh))))
        return false;
    static const char *const names[] = {"point", "line", "triangle"};
    for (element_kind kind = 0; !are_all_usable && kind < ELEMENT_KIND_COUNT; kind++) {
        const uint32_t count =
            filter_elements(mesh, kind, reader->smoothing_groups, is_usable_position, mesh);
        if (count)
            reader_warn(reader, TUMBLE_WARNING_BAD_GEOMETRY, reader->source.path, 0,
                        "skipped %u %s%s with a position that is not a number or is past %g", count,
                        names[kind], count == 1 ? "" : "s", MESH_MAX_COORDINATE);
    }
    return true;
}

static void warn_of_crossed_polygons(reader *reader)
{
    const uint32_t count = reader->mesh->crossed_polygon_count;
    if (count)
        reader_warn(reader, TUMBLE_WARNING_BAD_GEOMETRY, reader->source.path, 0,
                    "%u %s; drawn as triangles that may stray outside the outline", count,
                    count == 1 ? "polygon crosses itself" : "polygons cross themselves");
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
// there, so those are left for geometry_build(), which gives them their faces' normals.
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

bool repair_mesh(reader *reader)
{
    mesh *mesh = reader->mesh;
    if (!drop_unusable_elements(reader))
        return false;
    if (mesh_element_count(mesh) == 0)
        return true;
    warn_of_crossed_polygons(reader);
    unlink_bad_texcoords(mesh);
    return mesh->deformation.is_flat || mesh_is_cloud(mesh) ||
           (unlink_bad_normals(mesh) &&
            normals_generate(mesh, reader->smoothing_groups, reader->pool));
}
