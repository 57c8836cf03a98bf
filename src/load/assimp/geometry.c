// Each of Assimp's meshes is converted once, when a node first uses it.
#include "load/assimp/scene.h"

#include "load/assimp/clips.h"
#include "mesh/triangulate/triangulate.h"
#include "os/memory.h"

#include <string.h>

typedef struct geometry_import {
    reader *reader;
    const struct aiScene *imported;
    const assimp_material *materials;
    uint32_t *mesh_numbers; // One more than each mesh's number in the scene, or 0 until it has one.
    assimp_rig *rig;
} geometry_import;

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

static bool count_elements(reader *reader, const struct aiMesh *from,
                           uint64_t counts[ELEMENT_KIND_COUNT])
{
    for (uint32_t i = 0; i < from->mNumFaces; i++) {
        const struct aiFace *face = &from->mFaces[i];
        if (is_whole(face, from))
            counts[kind_of(face)] += face->mNumIndices - kind_of(face);
        else
            reader_warn(reader, TUMBLE_WARNING_BAD_INDEX, reader->source.path, 0,
                        "a face of '%s' names a vertex that does not exist; skipped it",
                        from->mName.data);
    }
    return reader_check_count(reader, from->mNumVertices, "vertices") &&
           reader_check_count(reader, counts[POINTS] + counts[LINES] + counts[TRIANGLES],
                              "elements");
}

static bool make_room(mesh *mesh, const struct aiMesh *from,
                      const uint64_t counts[ELEMENT_KIND_COUNT])
{
    bool has_room = true;
    const uint32_t count = mesh->position_count = from->mNumVertices;
    mesh->positions = memory_zeroed_if(true, count, sizeof *mesh->positions, &has_room);
    mesh->normals = memory_zeroed_if(from->mNormals, count, sizeof *mesh->normals, &has_room);
    mesh->texcoords =
        memory_zeroed_if(from->mTextureCoords[0], count, sizeof *mesh->texcoords, &has_room);
    mesh->colors = memory_zeroed_if(has_colors(from), count, sizeof *mesh->colors, &has_room);
    mesh->normal_count = mesh->normals ? count : 0;
    mesh->texcoord_count = mesh->texcoords ? count : 0;
    mesh->diagonals = memory_zeroed_if(true, counts[TRIANGLES], 1, &has_room);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &mesh->elements[kind];
        const size_t corners = counts[kind] * corner_count(kind);
        elements->positions = memory_zeroed_if(corners, corners, sizeof(uint32_t), &has_room);
        elements->texcoords =
            memory_zeroed_if(corners && mesh->texcoords, corners, sizeof(uint32_t), &has_room);
        elements->runs = memory_zeroed_if(corners, 1, sizeof(mesh_run), &has_room);
    }
    return has_room;
}

static void add_vertices(mesh *mesh, const struct aiMesh *from, const assimp_material *material)
{
    const struct aiVector3D *texcoords = from->mTextureCoords[material->channel];
    texcoords = texcoords ? texcoords : from->mTextureCoords[0];
    for (uint32_t i = 0; i < from->mNumVertices; i++) {
        const struct aiVector3D position = from->mVertices[i];
        vector_store(mesh->positions[i], (vector){position.x, position.y, position.z});
        if (mesh->normals)
            memcpy(mesh->normals[i], &from->mNormals[i], sizeof *mesh->normals);
        if (mesh->texcoords)
            memcpy(mesh->texcoords[i], &texcoords[i], sizeof *mesh->texcoords);
        if (mesh->colors)
            mesh->colors[i] = assimp_vertex_color(from->mColors[0][i]);
    }
}

// A polygon becomes a fan.
static void add_face(mesh *mesh, const struct aiFace *face, uint32_t material)
{
    const element_kind kind = kind_of(face);
    mesh_elements *elements = &mesh->elements[kind];
    elements->runs[0] = (mesh_run){.material = material};
    elements->run_count = 1;
    const uint32_t count = face->mNumIndices - kind;
    for (uint32_t i = 0; i < count; i++, elements->count++) {
        for (uint32_t corner = 0; corner < corner_count(kind); corner++) {
            const size_t at = (size_t)elements->count * corner_count(kind) + corner;
            elements->positions[at] = face->mIndices[corner ? i + corner : 0];
            if (elements->texcoords)
                elements->texcoords[at] = elements->positions[at];
        }
        if (kind == TRIANGLES)
            mesh->diagonals[elements->count] = triangulate_fan_diagonals(i, count);
    }
}

static bool add_mesh(const geometry_import *import, const struct aiMesh *from, uint32_t *index)
{
    reader *reader = import->reader;
    const assimp_material *material = &import->materials[from->mMaterialIndex];
    uint64_t counts[ELEMENT_KIND_COUNT] = {0};
    if (!count_elements(reader, from, counts))
        return false;
    if (!make_room(reader->mesh, from, counts))
        return reader_out_of_memory(reader);
    add_vertices(reader->mesh, from, material);
    for (uint32_t i = 0; i < from->mNumFaces; i++)
        if (is_whole(&from->mFaces[i], from))
            add_face(reader->mesh, &from->mFaces[i], material->number);
    return (triangulate_concave(reader->mesh, reader->pool) || reader_out_of_memory(reader)) &&
           assimp_rig_bend_mesh(import->rig, from) && reader_add_mesh(reader, index);
}

// It belongs to the part that was added last.
static bool add_instance(const geometry_import *import, uint32_t index, uint32_t node)
{
    reader *reader = import->reader;
    const struct aiScene *imported = import->imported;
    const string_list *parts = &reader->scene->metadata.part_names;
    const struct aiMesh *mesh = index < imported->mNumMeshes ? imported->mMeshes[index] : NULL;
    if (!mesh || mesh->mMaterialIndex >= imported->mNumMaterials ||
        (mesh->mNumVertices && !mesh->mVertices))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "the mesh of '%s' is incomplete",
                           parts->items[parts->count - 1]);
    uint32_t *number = &import->mesh_numbers[index];
    if (*number == 0) {
        if (!add_mesh(import, mesh, number))
            return false;
        ++*number;
    }
    instance instance = {*number - 1, node, .first_part = (uint32_t)parts->count - 1};
    return assimp_rig_deform(import->rig, mesh, &instance) && reader_place(reader, instance);
}

static bool has_faces(const struct aiScene *imported, uint32_t index)
{
    return index >= imported->mNumMeshes ||
           imported->mMeshes[index]->mPrimitiveTypes != aiPrimitiveType_LINE;
}

// Beside its meshes, an FBX's curves are the handles of a rig.
static bool is_handle(const geometry_import *import, const struct aiNode *node)
{
    if (!import->rig->fbx.is_fbx || has_faces(import->imported, node->mMeshes[0]))
        return false;
    for (uint32_t i = 0; i < import->imported->mNumMeshes; i++)
        if (has_faces(import->imported, i))
            return true;
    return false;
}

static bool show_node(const geometry_import *import, uint32_t node)
{
    const struct aiNode *from = import->rig->nodes.items[node].from;
    if (from->mNumMeshes == 0)
        return true;
    if (import->rig->nodes.items[node].is_hidden)
        return reader_ignore(import->reader, "hidden objects");
    if (is_handle(import, from))
        return reader_ignore(import->reader, "curves");
    const char *name = *assimp_node_name(from) ? assimp_node_name(from) : "default";
    bool is_shown = reader_add_part(import->reader, name, strlen(name));
    for (uint32_t i = 0; is_shown && i < from->mNumMeshes; i++)
        is_shown = add_instance(import, from->mMeshes[i], node);
    return is_shown;
}

bool assimp_add_geometry(reader *reader, const struct aiScene *imported,
                         const assimp_material *materials)
{
    assimp_rig rig;
    const geometry_import import = {reader, imported, materials,
                                    memory_zeroed(imported->mNumMeshes, sizeof(uint32_t)), &rig};
    if (!import.mesh_numbers)
        return reader_out_of_memory(reader);
    bool is_added = assimp_rig_open(&rig, reader, imported);
    for (uint32_t node = 1; is_added && node < rig.nodes.count; node++)
        is_added = show_node(&import, node);
    is_added = is_added && assimp_clips_read(&rig);
    assimp_rig_close(&rig);
    free(import.mesh_numbers);
    return is_added;
}
