#include "load/assimp/scene.h"

#include "base/array.h"
#include "math/vector.h"
#include "mesh/triangulate/triangulate.h"
#include "os/memory.h"

#include <string.h>

// Where a node's axes and origin are in the scene.
typedef struct placement {
    vector x, y, z, origin;
} placement;

// One use of a mesh.
typedef struct instance {
    const struct aiMesh *mesh;
    placement placement;
    uint32_t material, part;
} instance;

typedef struct geometry_import {
    reader *reader;
    const struct aiScene *imported;
    const assimp_material *materials;
    array instances;
    uint64_t vertex_count, element_counts[ELEMENT_KIND_COUNT];
    bool has_normals, has_texcoords, has_colors;
} geometry_import;

static vector place_direction(const placement *placement, vector v)
{
    return vector_add(vector_add(vector_scale(placement->x, v.x), vector_scale(placement->y, v.y)),
                      vector_scale(placement->z, v.z));
}

static vector place_point(const placement *placement, vector v)
{
    return vector_add(place_direction(placement, v), placement->origin);
}

static bool is_mirrored(const placement *placement)
{
    return vector_dot(vector_cross(placement->x, placement->y), placement->z) < 0;
}

// The inverse transpose, but for its scale.
static placement for_normals(const placement *points)
{
    const double sign = is_mirrored(points) ? -1 : 1;
    return (placement){
        .x = vector_scale(vector_cross(points->y, points->z), sign),
        .y = vector_scale(vector_cross(points->z, points->x), sign),
        .z = vector_scale(vector_cross(points->x, points->y), sign),
    };
}

// Exporters write white where there are no colours, and that would hide the material's.
static bool has_colors(const struct aiMesh *mesh)
{
    const struct aiColor4D *colors = mesh->mColors[0];
    for (uint32_t i = 0; colors && i < mesh->mNumVertices; i++)
        if (colors[i].r != 1 || colors[i].g != 1 || colors[i].b != 1)
            return true;
    return false;
}

static bool is_whole(const struct aiFace *face, const struct aiMesh *mesh)
{
    for (uint32_t i = 0; i < face->mNumIndices; i++)
        if (face->mIndices[i] >= mesh->mNumVertices)
            return false;
    return face->mNumIndices > 0;
}

static element_kind kind_of(const struct aiFace *face)
{
    return face->mNumIndices > 2 ? TRIANGLES : face->mNumIndices - 1;
}

static bool count_instance(geometry_import *import, const struct aiMesh *mesh)
{
    reader *reader = import->reader;
    import->vertex_count += mesh->mNumVertices;
    import->has_normals |= mesh->mNormals != NULL;
    import->has_texcoords |= mesh->mTextureCoords[0] != NULL;
    import->has_colors |= mesh->mColors[0] != NULL;
    uint64_t *counts = import->element_counts;
    for (uint32_t i = 0; i < mesh->mNumFaces; i++) {
        const struct aiFace *face = &mesh->mFaces[i];
        if (is_whole(face, mesh))
            counts[kind_of(face)] += face->mNumIndices - kind_of(face);
        else
            reader_warn(reader, reader->source.path, 0,
                        "a face of '%s' names a vertex that does not exist; skipped it",
                        mesh->mName.data);
    }
    return reader_check_count(reader, import->vertex_count, "vertices") &&
           reader_check_count(reader, counts[POINTS] + counts[LINES] + counts[TRIANGLES],
                              "elements");
}

static bool add_node(geometry_import *import, const struct aiNode *node, const placement *parent)
{
    const struct aiScene *imported = import->imported;
    const struct aiMatrix4x4 *matrix = &node->mTransformation;
    const placement own = {
        place_direction(parent, (vector){matrix->a1, matrix->b1, matrix->c1}),
        place_direction(parent, (vector){matrix->a2, matrix->b2, matrix->c2}),
        place_direction(parent, (vector){matrix->a3, matrix->b3, matrix->c3}),
        place_point(parent, (vector){matrix->a4, matrix->b4, matrix->c4}),
    };
    const uint32_t part = (uint32_t)import->reader->scene->catalog.part_names.count;
    const bool is_named = node->mName.length && !strstr(node->mName.data, "$ColladaAutoName$");
    const char *name = is_named ? node->mName.data : "default";
    if (node->mNumMeshes && !reader_add_part(import->reader, name, strlen(name)))
        return false;
    for (uint32_t i = 0; i < node->mNumMeshes; i++) {
        const uint32_t index = node->mMeshes[i];
        const struct aiMesh *mesh = index < imported->mNumMeshes ? imported->mMeshes[index] : NULL;
        if (!mesh || mesh->mMaterialIndex >= imported->mNumMaterials ||
            (mesh->mNumVertices && !mesh->mVertices))
            return reader_fail(import->reader, TUMBLE_ERROR_FORMAT,
                               "the mesh of '%s' is incomplete", name);
        instance *instance = array_push(&import->instances, sizeof *instance);
        if (!instance)
            return reader_out_of_memory(import->reader);
        *instance = (struct instance){mesh, own, mesh->mMaterialIndex, part};
        if (!count_instance(import, mesh))
            return false;
    }
    for (uint32_t i = 0; i < node->mNumChildren; i++)
        if (!add_node(import, node->mChildren[i], &own))
            return false;
    return true;
}

static bool make_room(const geometry_import *import, mesh *mesh)
{
    const size_t count = import->vertex_count;
    mesh->positions = memory_allocate(count, sizeof *mesh->positions);
    mesh->normals = import->has_normals ? memory_zeroed(count, sizeof *mesh->normals) : NULL;
    mesh->texcoords = import->has_texcoords ? memory_zeroed(count, sizeof *mesh->texcoords) : NULL;
    mesh->colors = import->has_colors ? memory_zeroed(count, sizeof *mesh->colors) : NULL;
    mesh->normal_count = mesh->normals ? (uint32_t)count : 0;
    mesh->texcoord_count = mesh->texcoords ? (uint32_t)count : 0;
    mesh->diagonals = memory_allocate(import->element_counts[TRIANGLES], 1);
    bool has_room = mesh->positions && mesh->diagonals && (mesh->normals || !import->has_normals) &&
                    (mesh->texcoords || !import->has_texcoords) &&
                    (mesh->colors || !import->has_colors);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &mesh->elements[kind];
        const size_t corners = import->element_counts[kind] * corner_count(kind);
        if (corners == 0)
            continue;
        elements->positions = memory_allocate(corners, sizeof(uint32_t));
        elements->texcoords = mesh->texcoords ? memory_allocate(corners, sizeof(uint32_t)) : NULL;
        elements->runs = memory_allocate(import->instances.count, sizeof(mesh_run));
        has_room &=
            elements->positions && elements->runs && (elements->texcoords || !mesh->texcoords);
    }
    return has_room;
}

static vector to_vector(struct aiVector3D v)
{
    return (vector){v.x, v.y, v.z};
}

static void add_vertices(mesh *mesh, const instance *instance, const assimp_material *material)
{
    const struct aiMesh *from = instance->mesh;
    const struct aiVector3D *texcoords = from->mTextureCoords[material->channel];
    texcoords = texcoords ? texcoords : from->mTextureCoords[0];
    const placement normals = for_normals(&instance->placement);
    const bool is_colored = has_colors(from);
    for (uint32_t i = 0; i < from->mNumVertices; i++) {
        const uint32_t vertex = mesh->position_count++;
        vector_store(mesh->positions[vertex],
                     place_point(&instance->placement, to_vector(from->mVertices[i])));
        if (from->mNormals)
            vector_store_floats(
                mesh->normals[vertex],
                vector_normalize(place_direction(&normals, to_vector(from->mNormals[i]))));
        if (from->mTextureCoords[0])
            memcpy(mesh->texcoords[vertex], &texcoords[i], sizeof *mesh->texcoords);
        if (is_colored)
            mesh->colors[vertex] = assimp_vertex_color(material, from->mColors[0][i]);
    }
}

// As a fan. A mirror would turn it inside out, so then it goes the other way round.
static void add_face(mesh *mesh, const instance *instance, const struct aiFace *face, mesh_run run)
{
    const element_kind kind = kind_of(face);
    mesh_elements *elements = &mesh->elements[kind];
    const mesh_run *end = elements->runs + elements->run_count;
    run.first = elements->count;
    if (elements->run_count == 0 || end[-1].material != run.material || end[-1].part != run.part)
        elements->runs[elements->run_count++] = run;

    const bool is_reversed = is_mirrored(&instance->placement);
    const uint32_t count = face->mNumIndices - kind;
    for (uint32_t i = 0; i < count; i++, elements->count++) {
        for (uint32_t corner = 0; corner < corner_count(kind); corner++) {
            const uint32_t onward = is_reversed ? face->mNumIndices - i - corner : i + corner;
            const uint32_t vertex = mesh->position_count + face->mIndices[corner ? onward : 0];
            const size_t at = (size_t)elements->count * corner_count(kind) + corner;
            elements->positions[at] = vertex;
            if (elements->texcoords)
                elements->texcoords[at] =
                    instance->mesh->mTextureCoords[0] ? vertex : MESH_NO_INDEX;
        }
        if (kind == TRIANGLES)
            mesh->diagonals[elements->count] = triangulate_fan_diagonals(i, count);
    }
}

static bool fill_mesh(const geometry_import *import, mesh *mesh)
{
    if (!make_room(import, mesh))
        return false;
    for (size_t i = 0; i < import->instances.count; i++) {
        const instance *instance = (const struct instance *)import->instances.items + i;
        const assimp_material *material = &import->materials[instance->material];
        const mesh_run run = {.material = material->number, .part = instance->part};
        for (uint32_t face = 0; face < instance->mesh->mNumFaces; face++)
            if (is_whole(&instance->mesh->mFaces[face], instance->mesh))
                add_face(mesh, instance, &instance->mesh->mFaces[face], run);
        add_vertices(mesh, instance, material);
    }
    return triangulate_concave(mesh, import->reader->pool);
}

bool assimp_add_geometry(reader *reader, const struct aiScene *imported,
                         const assimp_material *materials)
{
    geometry_import import = {.reader = reader, .imported = imported, .materials = materials};
    const placement identity = {.x.x = 1, .y.y = 1, .z.z = 1};
    const bool is_added =
        (!imported->mRootNode || add_node(&import, imported->mRootNode, &identity)) &&
        (fill_mesh(&import, reader->mesh) || reader_out_of_memory(reader));
    free(import.instances.items);
    return is_added;
}
