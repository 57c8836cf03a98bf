#include "load/gltf/mesh.h"

#include "math/srgb.h"
#include "os/memory.h"

#include <stdio.h>
#include <string.h>

// A primitive, and the attributes that its material has a use for.
typedef struct piece {
    gltf_primitive primitive;
    const gltf_material *material;
    gltf_accessor texcoords, second_texcoords, colors;
    bool has_tangents;
} piece;

// What the pieces add up to.
typedef struct totals {
    uint64_t vertex_count, element_counts[ELEMENT_KIND_COUNT];
    bool has_normals, has_tangents, has_texcoords, has_second_texcoords, has_colors,
        has_flat_triangles;
} totals;

// The first set stands in for one that is missing.
static bool open_texcoords(const piece *piece, uint32_t slot, gltf_accessor *accessor)
{
    char name[32];
    snprintf(name, sizeof name, "TEXCOORD_%u", piece->material->uv_sets[slot]);
    if (!gltf_primitive_attribute(&piece->primitive, name, 2, accessor))
        return false;
    if (accessor->place.json)
        return true;
    if (slot < piece->material->uv_set_count)
        GLTF_WARN(piece->primitive.place, TUMBLE_WARNING_MATERIAL,
                  "lacks the %s that its material's textures need", name);
    return gltf_primitive_attribute(&piece->primitive, "TEXCOORD_0", 2, accessor);
}

static bool open_piece(piece *piece, gltf_storage *storage, const gltf_materials *materials,
                       gltf_value place, totals *totals)
{
    gltf_primitive *primitive = &piece->primitive;
    if (!gltf_primitive_open(primitive, storage, place))
        return false;
    if (primitive->element_count == 0)
        return true;
    piece->material = gltf_material_of(materials, place);
    gltf_accessor normals;
    if (!open_texcoords(piece, 0, &piece->texcoords) ||
        (piece->material->uv_set_count > 1 &&
         !open_texcoords(piece, 1, &piece->second_texcoords)) ||
        !gltf_primitive_attribute(primitive, "COLOR_0", 3, &piece->colors) ||
        !gltf_primitive_attribute(primitive, "NORMAL", 3, &normals))
        return false;
    const bool has_normals = normals.place.json;
    // Tangents mean nothing without the normals that they were made for.
    piece->has_tangents = has_normals && piece->material->has_normal_maps &&
                          piece->texcoords.place.json &&
                          gltf_member(gltf_member(place, "attributes"), "TANGENT").json;
    totals->has_tangents |= piece->has_tangents;
    totals->has_second_texcoords |=
        piece->texcoords.place.json && piece->second_texcoords.place.json;
    totals->vertex_count += primitive->vertices.count;
    totals->element_counts[primitive->kind] += primitive->element_count;
    totals->has_normals |= has_normals;
    totals->has_flat_triangles |= !has_normals && primitive->kind == TRIANGLES;
    totals->has_texcoords |= piece->texcoords.place.json != NULL;
    totals->has_colors |= piece->colors.place.json != NULL;
    reader *reader = place.document->reader;
    return reader_check_count(reader, totals->vertex_count, "vertices") &&
           reader_check_count(reader, totals->element_counts[primitive->kind], "elements");
}

static bool make_room(reader *reader, const totals *totals, uint32_t piece_count)
{
    mesh *mesh = reader->mesh;
    const uint32_t count = (uint32_t)totals->vertex_count;
    bool has_room = true;
    mesh->positions = memory_zeroed_if(true, count, sizeof *mesh->positions, &has_room);
    mesh->normals = memory_zeroed_if(totals->has_normals, count, sizeof *mesh->normals, &has_room);
    mesh->texcoords =
        memory_zeroed_if(totals->has_texcoords, count, sizeof *mesh->texcoords, &has_room);
    mesh->second_texcoords = memory_zeroed_if(totals->has_second_texcoords, count,
                                              sizeof *mesh->second_texcoords, &has_room);
    mesh->tangents =
        memory_zeroed_if(totals->has_tangents, count, sizeof *mesh->tangents, &has_room);
    mesh->colors = memory_zeroed_if(totals->has_colors, count, sizeof *mesh->colors, &has_room);
    mesh->normal_count = mesh->normals ? count : 0;
    mesh->texcoord_count = mesh->texcoords ? count : 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &mesh->elements[kind];
        const uint64_t corners = totals->element_counts[kind] * corner_count(kind);
        elements->positions = memory_zeroed_if(corners, corners, sizeof(uint32_t), &has_room);
        elements->texcoords =
            memory_zeroed_if(corners && mesh->texcoords, corners, sizeof(uint32_t), &has_room);
        elements->runs = memory_zeroed_if(corners, piece_count, sizeof(mesh_run), &has_room);
    }
    // Triangles without normals are flat, which is smoothing group 0.
    reader->smoothing_groups = memory_zeroed_if(
        totals->has_flat_triangles, totals->element_counts[TRIANGLES], sizeof(uint32_t), &has_room);
    return has_room || reader_out_of_memory(reader);
}

// glTF's v runs down the image.
static void read_texcoords(const gltf_accessor *accessor, gltf_selection vertices,
                           float (*texcoords)[2])
{
    gltf_accessor_read(accessor, vertices, texcoords[0], 2);
    for (uint32_t i = 0; i < vertices.count; i++)
        texcoords[i][1] = 1 - texcoords[i][1];
}

static bool read_tangents(const gltf_primitive *primitive, float (*tangents)[4])
{
    gltf_accessor accessor;
    if (!gltf_primitive_attribute(primitive, "TANGENT", 4, &accessor))
        return false;
    gltf_accessor_read(&accessor, primitive->vertices, tangents[0], 4);
    return true;
}

// Exporters write white where there are no colours, and then there is no need of any.
static bool read_colors(const piece *piece, material *material, uint32_t *colors)
{
    const gltf_selection vertices = piece->primitive.vertices;
    float(*linear)[4] = memory_allocate(vertices.count, sizeof *linear);
    if (!linear)
        return false;
    gltf_accessor_read(&piece->colors, vertices, linear[0], 4);
    const bool has_alpha = piece->colors.width > 3 && material->alpha_cutoff > 0;

    bool is_white = true;
    for (uint32_t i = 0; i < vertices.count; i++) {
        uint32_t color = has_alpha ? (uint32_t)lrintf(255 * saturate(linear[i][3])) : 255;
        is_white &= color == 255;
        material->has_vertex_holes |= color < 255 && !material->alpha_blend;
        for (int channel = 0; channel < 3; channel++) {
            is_white &= linear[i][channel] == 1;
            color = color << 8 | (uint32_t)lrintf(255 * srgb_from_linear(linear[i][channel]));
        }
        colors[i] = color ? color : 1; // Transparent black must not be taken for no colour.
    }
    if (is_white)
        memset(colors, 0, vertices.count * sizeof *colors);
    free(linear);
    return true;
}

static void add_elements(mesh *mesh, const piece *piece)
{
    const gltf_primitive *primitive = &piece->primitive;
    mesh_elements *elements = &mesh->elements[primitive->kind];
    const uint32_t material = piece->material->number, size = corner_count(primitive->kind);
    if (elements->run_count == 0 || elements->runs[elements->run_count - 1].material != material)
        elements->runs[elements->run_count++] = (mesh_run){elements->count, material, 0};
    const size_t start = (size_t)elements->count * size,
                 count = (size_t)primitive->element_count * size;
    for (size_t i = 0; i < count; i++) {
        const uint32_t vertex = mesh->position_count + primitive->corners[i];
        elements->positions[start + i] = vertex;
        if (elements->texcoords)
            elements->texcoords[start + i] = piece->texcoords.place.json ? vertex : MESH_NO_INDEX;
    }
    elements->count += primitive->element_count;
}

static bool add_piece(reader *reader, const piece *piece, gltf_bending bending, rigging *rigging)
{
    mesh *mesh = reader->mesh;
    const uint32_t first = mesh->position_count;
    if (!gltf_vertices_read(&piece->primitive, bending, rigging) ||
        (piece->has_tangents && !read_tangents(&piece->primitive, mesh->tangents + first)))
        return false;
    if (piece->texcoords.place.json)
        read_texcoords(&piece->texcoords, piece->primitive.vertices, mesh->texcoords + first);
    if (mesh->second_texcoords && piece->second_texcoords.place.json)
        read_texcoords(&piece->second_texcoords, piece->primitive.vertices,
                       mesh->second_texcoords + first);
    material *material = &reader->scene->metadata.materials[piece->material->number];
    if (piece->colors.place.json && !read_colors(piece, material, mesh->colors + first))
        return reader_out_of_memory(reader);
    add_elements(mesh, piece);
    mesh->position_count += piece->primitive.vertices.count;
    return true;
}

bool gltf_mesh_read(gltf_storage *storage, const gltf_materials *materials, gltf_value place,
                    gltf_bending bending)
{
    reader *reader = place.document->reader;
    const gltf_value primitives = gltf_member(place, "primitives");
    piece *pieces = memory_zeroed((size_t)cJSON_GetArraySize(primitives.json), sizeof *pieces);
    if (!pieces)
        return reader_out_of_memory(reader);
    totals totals = {0};
    rigging rigging = {0};
    uint32_t count = 0;
    bool is_read = true;
    GLTF_FOR_EACH (primitive, primitives)
        is_read = is_read && open_piece(&pieces[count++], storage, materials, primitive, &totals);
    is_read = is_read && (totals.vertex_count == 0 || make_room(reader, &totals, count));
    for (uint32_t i = 0; i < count; i++) {
        is_read = is_read && (pieces[i].primitive.element_count == 0 ||
                              add_piece(reader, &pieces[i], bending, &rigging));
        gltf_primitive_close(&pieces[i].primitive);
    }
    is_read = is_read && (totals.vertex_count == 0 ||
                          rigging_finish(&rigging, reader, bending.joint_count > 0));
    deformation *deformation = &reader->mesh->deformation;
    deformation->is_flat = !deformation_is_rigid(deformation) && !totals.has_normals;
    rigging_free(&rigging);
    free(pieces);
    return is_read;
}
