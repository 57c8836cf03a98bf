// Turns a PLY file's records into a scene.
#include "load/reader.h"

#include "load/ply/records.h"
#include "load/text/chunks.h"
#include "math/color.h"
#include "mesh/split.h"
#include "mesh/triangulate/triangulate.h"
#include "mesh/weld.h"

static bool is_cloud(const ply_header *header)
{
    return !ply_header_find(header, PLY_FACE) && !ply_header_find(header, PLY_STRIP) &&
           !ply_header_find(header, PLY_EDGE);
}

static bool allocate_vertices(ply_file *file)
{
    mesh *mesh = file->reader->mesh;
    const ply_element *vertices = ply_header_find(&file->header, PLY_VERTEX);
    const ply_element *faces = ply_header_find(&file->header, PLY_FACE);
    const uint32_t count = (uint32_t)vertices->count;
    const bool has_colors = ply_has(vertices, PLY_RED, PLY_BLUE);
    file->has_face_texcoords = ply_has(faces, PLY_CORNER_TEXCOORDS, PLY_CORNER_TEXCOORDS);
    file->has_face_colors = ply_has(faces, PLY_RED, PLY_BLUE) && !has_colors;
    file->has_face_textures = ply_has(faces, PLY_TEXTURE_NUMBER, PLY_TEXTURE_NUMBER);

    mesh_plan plan = {
        .vertex_count = count,
        .has_normals = ply_has(vertices, PLY_NORMAL_X, PLY_NORMAL_Z),
        .has_texcoords = ply_has(vertices, PLY_U, PLY_V) && !file->has_face_texcoords,
    };
    for (ply_field i = 0; is_cloud(&file->header) && i < (ply_field)MESH_ATTRIBUTE_COUNT; i++)
        plan.has_attributes[i] = ply_has(vertices, PLY_INTENSITY + i, PLY_INTENSITY + i);
    mesh->position_count = count;
    file->batches =
        arena_zeroed(file->reader->arena, chunks_slot_count(file->reader), sizeof(ply_batch));
    file->vertex_colors = has_colors ? memory_allocate(count, sizeof(ply_color)) : NULL;
    return file->batches && (file->vertex_colors || !has_colors) && mesh_allocate(mesh, &plan);
}

// Real colours may run up to 1, but whole ones never do. The result takes over the memory of
// `channels`.
static uint32_t *pack_colors(uint16_t *channels, size_t count, const ply_element *element)
{
    // PLY_NO_COLOR wraps round to 0, and so is never the highest.
    uint16_t above_highest = 1;
    for (size_t i = 0; i < 3 * count; i++)
        above_highest = MAX(above_highest, (uint16_t)(channels[i] + 1));
    const float unit = element->has_real_colors ? 255 : 1;
    const float full_scale =
        fmaxf(unit * color_guess_full_scale((float)(above_highest - 1) / unit), 255);
    for (size_t i = 0; i < count; i++) {
        const uint16_t *rgb = &channels[3 * i];
        const uint32_t color =
            rgb[0] == PLY_NO_COLOR
                ? 0
                : color_pack_scaled((float[]){rgb[0], rgb[1], rgb[2]}, full_scale);
        memcpy(channels + 2 * i, &color, sizeof color);
    }
    return memory_trim(channels, count, sizeof(uint32_t));
}

static bool add_colors(ply_file *file)
{
    mesh *mesh = file->reader->mesh;
    if (file->vertex_colors) {
        mesh->colors = pack_colors(file->vertex_colors[0], mesh->position_count,
                                   ply_header_find(&file->header, PLY_VERTEX));
        file->vertex_colors = NULL;
    }
    const size_t count = file->faces.colors.count;
    if (count == 0)
        return true;
    SCOPED_FREE uint32_t *face_colors = pack_colors(
        (uint16_t *)LIST_TAKE(file->faces.colors), count, ply_header_find(&file->header, PLY_FACE));
    return split_by_face_colors(mesh, face_colors);
}

// Faces list their corners' texture coordinates in full, which welding shares out again.
static bool add_texcoords(const ply_file *file)
{
    mesh *mesh = file->reader->mesh;
    mesh_elements *triangles = &mesh->elements[TRIANGLES];
    if (triangles->count && mesh->texcoords) {
        triangles->texcoords =
            memory_copy(triangles->positions, triangles->count, sizeof(uint32_t[3]));
        return triangles->texcoords;
    }
    const float *listed = (const float *)file->faces.texcoords.items;
    if (!listed)
        return true;
    uint32_t *indices = weld_floats(listed, 3, 3 * triangles->count, file->reader->pool);
    if (!indices)
        return false;
    triangles->texcoords = indices;
    mesh->texcoord_count = weld_renumber(indices, 3 * triangles->count);
    mesh->texcoords = memory_zeroed(mesh->texcoord_count, sizeof *mesh->texcoords);
    if (!mesh->texcoords)
        return false;
    for (size_t corner = 0; corner < 3 * (size_t)triangles->count; corner++) {
        if (isnan(listed[3 * corner + 1]))
            indices[corner] = MESH_NO_INDEX;
        else
            memcpy(mesh->texcoords[indices[corner]], &listed[3 * corner], sizeof *mesh->texcoords);
    }
    return true;
}

// A face's material is the number of its texture, or the one after the last.
static bool add_runs(const ply_file *file, bool *has_untextured)
{
    mesh_elements *triangles = &file->reader->mesh->elements[TRIANGLES];
    const uint32_t *textures = file->faces.textures.items;
    size_t capacity = 0;
    for (uint32_t i = 0; i < (textures ? triangles->count : 1); i++) {
        const mesh_run run = {.first = i, .material = textures ? textures[i] : 0};
        if (!mesh_continue_run(triangles, &capacity, run))
            return reader_out_of_memory(file->reader);
        *has_untextured |= textures && textures[i] == file->header.textures.count;
    }
    // Lines are in the triangles' part, and have no texture.
    mesh_elements *lines = &file->reader->mesh->elements[LINES];
    const mesh_run untextured = {.material = (uint32_t)file->header.textures.count};
    *has_untextured |= lines->count > 0;
    return lines->count == 0 || mesh_continue_run(lines, &(size_t){0}, untextured) ||
           reader_out_of_memory(file->reader);
}

static bool add_materials(const ply_file *file)
{
    reader *reader = file->reader;
    const texture_request *requests = file->header.textures.items;
    const size_t count = file->header.textures.count;
    if (count == 0 || !reader->mesh->elements[TRIANGLES].texcoords)
        return true;
    bool has_untextured = false;
    bool is_added = add_runs(file, &has_untextured) && reader_add_default_part(reader);
    for (size_t i = 0; is_added && i < count; i++)
        is_added = reader_add_material(reader, requests[i].name, material_default());
    return is_added && (!has_untextured || reader_add_default_material(reader)) &&
           textures_load(reader, requests, count);
}

static void take_elements(ply_file *file)
{
    mesh *mesh = file->reader->mesh;
    ply_faces *faces = &file->faces;
    mesh->elements[LINES].count = (uint32_t)faces->lines.count;
    mesh->elements[LINES].positions = (uint32_t *)LIST_TAKE(faces->lines);
    mesh->elements[TRIANGLES].count = (uint32_t)faces->corners.count;
    mesh->elements[TRIANGLES].positions = (uint32_t *)LIST_TAKE(faces->corners);
    mesh->diagonals = LIST_TAKE(faces->diagonals);
}

static bool read_scene(ply_file *file)
{
    reader *reader = file->reader;
    const ply_element *vertices = ply_header_find(&file->header, PLY_VERTEX);
    if (!vertices)
        return true;
    if (!ply_has(vertices, PLY_X, PLY_Y))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "its vertices have no x and y properties");
    if (!allocate_vertices(file))
        return reader_out_of_memory(reader);
    if (!(file->header.encoding == PLY_TEXT ? ply_read_text(file) : ply_read_binary(file)))
        return false;
    take_elements(file);
    if (!add_texcoords(file) || !add_colors(file) ||
        !triangulate_concave(reader->mesh, reader->pool))
        return reader_out_of_memory(reader);
    return add_materials(file) &&
           (!vertices->has_splat_colors ||
            reader_ignore(reader,
                          "the size and opacity of Gaussian splats, which are shown as points"));
}

static bool read_file(reader *reader, bool (*read_header)(struct reader *, ply_header *))
{
    ply_file file = {.reader = reader};
    bool is_read = read_header(reader, &file.header);
    const bool has_splats = is_read && ply_has_splats(&file.header);
    is_read = is_read && (has_splats ? ply_read_splats(reader, &file.header) : read_scene(&file));
    for (uint32_t slot = 0; file.batches && slot < chunks_slot_count(reader); slot++) {
        ply_faces_free(&file.batches[slot].faces);
        free(file.batches[slot].problems.items);
    }
    ply_faces_free(&file.faces);
    free(file.vertex_colors);
    return is_read && (has_splats || reader_add_only_mesh(reader));
}

bool ply_read(reader *reader)
{
    return read_file(reader, ply_header_read);
}

bool off_read(reader *reader)
{
    return read_file(reader, off_header_read);
}
