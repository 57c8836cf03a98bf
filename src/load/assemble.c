// How a reader assembles its scene: parts and materials, meshes, nodes and instances.
#include "load/reader.h"

#include "mesh/normals.h"
#include "model/geometry.h"

#include <assert.h>
#include <stdio.h>

// Parts and materials

bool reader_add_group(reader *reader, const char *name, const char *object)
{
    metadata *metadata = &reader->scene->metadata;
    return (string_list_add(&metadata->part_names, name, strlen(name)) &&
            string_list_add(&metadata->part_objects, object, strlen(object))) ||
           reader_out_of_memory(reader);
}

bool reader_add_part(reader *reader, const char *name)
{
    return reader_add_group(reader, name, name);
}

bool reader_add_default_part(reader *reader)
{
    const char *name = path_file_name(reader->source.path);
    char stem[PATH_SIZE];
    snprintf(stem, sizeof stem, "%.*s", (int)(path_extension(name) - name), name);
    return reader_add_part(reader, stem);
}

bool reader_add_material(reader *reader, const char *name, material material)
{
    metadata *metadata = &reader->scene->metadata;
    const size_t count = metadata->material_names.count;
    if (!ITEMS_RESERVE(metadata->materials, reader->material_capacity, count + 1))
        return reader_out_of_memory(reader);
    metadata->materials[count] = material;
    return string_list_add(&metadata->material_names, name, strlen(name)) ||
           reader_out_of_memory(reader);
}

bool reader_add_default_material(reader *reader)
{
    return reader_add_material(reader, DEFAULT_MATERIAL_NAME, material_colorless());
}

// Repairing a mesh

static inline bool is_usable_position(const void *context, uint32_t index)
{
    const double *position = ((const mesh *)context)->positions[index];
    return fabs(position[0]) <= MESH_MAX_COORDINATE && fabs(position[1]) <= MESH_MAX_COORDINATE &&
           fabs(position[2]) <= MESH_MAX_COORDINATE;
}

static bool drop_unusable_elements(reader *reader)
{
    mesh *mesh = reader->mesh;
    bool are_all_usable = true;
    for (uint32_t i = 0; i < mesh->position_count; i++)
        are_all_usable &= is_usable_position(mesh, i);
    if (are_all_usable)
        return true;
    mesh->triangle_numbers = memory_sequence(mesh->elements[TRIANGLES].count);
    if (!mesh->triangle_numbers || (mesh_is_cloud(mesh) && !mesh_index_points(mesh)))
        return false;
    static const char *const names[] = {"point", "line", "triangle"};
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const uint32_t count =
            filter_elements(mesh, kind, reader->smoothing_groups, is_usable_position, mesh);
        if (count)
            READER_WARN(reader, TUMBLE_WARNING_BAD_GEOMETRY,
                        "skipped %u %s%s with a position that is not a number or is past %g", count,
                        names[kind], count == 1 ? "" : "s", MESH_MAX_COORDINATE);
    }
    return true;
}

static void warn_of_crossed_polygons(reader *reader)
{
    const uint32_t count = reader->mesh->crossed_polygon_count;
    if (count)
        READER_WARN(reader, TUMBLE_WARNING_BAD_GEOMETRY,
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

// Drops the elements whose positions cannot be drawn, and replaces the normals and texture
// coordinates that cannot be used. Returns false when out of memory.
static bool repair_mesh(reader *reader)
{
    mesh *mesh = reader->mesh;
    if (!drop_unusable_elements(reader))
        return false;
    if (mesh_element_count(mesh) == 0)
        return true;
    warn_of_crossed_polygons(reader);
    unlink_bad_texcoords(mesh);
    if (mesh->deformation.is_flat || mesh_is_cloud(mesh))
        return true;
    if (reader->options->flags & TUMBLE_LOAD_ROUGH_NORMALS && !mesh->normals &&
        !mesh->elements[TRIANGLES].normals) {
        // A vertex whose normal is zero takes that of one of its faces.
        mesh->normals = memory_zeroed(mesh->position_count, sizeof *mesh->normals);
        mesh->normal_count = mesh->normals ? mesh->position_count : 0;
        return mesh->normals;
    }
    return unlink_bad_normals(mesh) &&
           normals_generate(mesh, reader->smoothing_groups, reader->pool);
}

// Meshes, nodes and instances

static bool check_scene_count(reader *reader, uint32_t count)
{
    return count < LOAD_MAX_INSTANCES ||
           reader_fail(reader, TUMBLE_ERROR_LIMIT,
                       "is past the limit of %d meshes, nodes or instances", LOAD_MAX_INSTANCES);
}

// Makes room for one more of the scene's meshes, nodes or instances, or sets the reader's error.
#define RESERVE_ONE(reader, items, capacity, count)                                                \
    (check_scene_count(reader, count) &&                                                           \
     (ITEMS_RESERVE(items, capacity, (count) + 1) || reader_out_of_memory(reader)))

bool reader_repair_mesh(reader *reader)
{
    for (element_kind kind = 0;
         (reader->options->flags & TUMBLE_LOAD_FACES_ONLY) && kind < TRIANGLES; kind++)
        mesh_elements_free(&reader->mesh->elements[kind]);
    if (!repair_mesh(reader))
        return reader_out_of_memory(reader);
    free(reader->smoothing_groups);
    reader->smoothing_groups = NULL;
    return true;
}

bool reader_add_repaired_mesh(reader *reader, uint32_t *index)
{
    scene *scene = reader->scene;
    assert(!reader->is_helper);
    if (!RESERVE_ONE(reader, scene->meshes, reader->mesh_capacity, scene->mesh_count))
        return false;
    *index = scene->mesh_count++;
    scene->meshes[*index] = *reader->mesh;
    *reader->mesh = (mesh){0};
    return true;
}

bool reader_add_mesh(reader *reader, uint32_t *index)
{
    return reader_repair_mesh(reader) && reader_add_repaired_mesh(reader, index);
}

bool reader_add_node(reader *reader, uint32_t parent, const affine *transform, uint32_t *index)
{
    scene *scene = reader->scene;
    assert(parent == NO_NODE || parent < scene->node_count);
    if (!RESERVE_ONE(reader, scene->nodes, reader->node_capacity, scene->node_count))
        return false;
    *index = scene->node_count++;
    scene->nodes[*index] = (node){*transform, .parent = parent};
    return true;
}

bool reader_name_node(reader *reader, uint32_t node, const char *name)
{
    assert(node < reader->scene->node_count);
    string_list *names = &reader->scene->metadata.node_names;
    if (*name && !string_list_add(names, name, strlen(name)))
        return reader_out_of_memory(reader);
    reader->scene->nodes[node].name = *name ? (uint32_t)names->count : 0;
    return true;
}

bool reader_place(reader *reader, instance added)
{
    scene *scene = reader->scene;
    assert(added.mesh < scene->mesh_count && added.node < scene->node_count);
    assert(added.deformer <= scene->rig.deformers.count && added.bindings <= scene->bindings.count);
    if (!RESERVE_ONE(reader, scene->instances, reader->instance_capacity, scene->instance_count))
        return false;
    scene->instances[scene->instance_count++] = added;
    reader->instanced_element_count += mesh_element_count(&scene->meshes[added.mesh]);
    // The reader has already checked each kind of element in a single mesh.
    return scene->instance_count == 1 ||
           reader_check_count(reader, reader->instanced_element_count, "elements");
}

bool reader_add_bindings(reader *reader, const uint32_t *materials, uint32_t slot_count,
                         uint32_t *bindings)
{
    scene *scene = reader->scene;
    if (!reader_check_count(reader, scene->bindings.count + slot_count, "bound materials"))
        return false;
    *bindings = (uint32_t)scene->bindings.count + 1;
    return LIST_APPEND(scene->bindings, materials, slot_count) || reader_out_of_memory(reader);
}

static bool make_point_cloud(scene *scene, mesh *mesh)
{
    // Any parts and materials that are listed belonged to elements that were skipped.
    string_list_free(&scene->metadata.part_names);
    string_list_free(&scene->metadata.part_objects);
    string_list_free(&scene->metadata.material_names);
    mesh_elements *points = &mesh->elements[POINTS];
    mesh_elements_free(points);
    points->count = mesh->position_count;
    if (mesh->normal_count != mesh->position_count) {
        free(mesh->normals);
        mesh->normals = NULL;
        mesh->normal_count = 0;
    }
    // A cloud forgets the file's order, which shows where a few large dots overlap.
    return points->count >= LEAST_CLOUD_POINTS || mesh_index_points(mesh);
}

static bool add_default_runs(reader *reader)
{
    const metadata *metadata = &reader->scene->metadata;
    const mesh_run run = {0, (uint32_t)metadata->material_names.count,
                          (uint32_t)metadata->part_names.count};
    bool is_needed = false;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &reader->mesh->elements[kind];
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

bool reader_place_mesh(reader *reader, affine transform, uint32_t first_part)
{
    instance added = {.first_part = first_part};
    return reader_add_mesh(reader, &added.mesh) &&
           reader_add_node(reader, NO_NODE, &transform, &added.node) && reader_place(reader, added);
}

bool reader_add_only_mesh(reader *reader)
{
    assert(reader->scene->mesh_count == 0);
    if ((mesh_element_count(reader->mesh) == 0 && !make_point_cloud(reader->scene, reader->mesh)) ||
        !add_default_runs(reader))
        return reader_out_of_memory(reader);
    return reader_place_mesh(reader, affine_identity(), 0);
}
