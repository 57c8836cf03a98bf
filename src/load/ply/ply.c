// Turns a PLY file's records into a scene.
#include "load/ply/ply.h"

#include "load/image/textures.h"
#include "load/ply/body.h"
#include "load/text/chunks.h"
#include "mesh/triangulate/triangulate.h"
#include "mesh/weld.h"

static bool is_cloud(const ply_header *header)
{
    return !ply_header_find(header, PLY_FACE) && !ply_header_find(header, PLY_STRIP) &&
           !ply_header_find(header, PLY_EDGE);
}

static bool make_room(ply_file *file)
{
    mesh *mesh = file->reader->mesh;
    const ply_element *vertices = ply_header_find(&file->header, PLY_VERTEX);
    const ply_element *faces = ply_header_find(&file->header, PLY_FACE);
    const uint32_t count = (uint32_t)vertices->count;
    const bool has_colors = ply_has(vertices, PLY_RED, PLY_BLUE);
    bool *uses = file->uses;
    uses[PLY_TRIANGLE_CORNERS] = uses[PLY_TRIANGLE_DIAGONALS] = uses[PLY_LINE_CORNERS] = true;
    uses[PLY_TRIANGLE_TEXCOORDS] = ply_has(faces, PLY_CORNER_TEXCOORDS, PLY_CORNER_TEXCOORDS);
    uses[PLY_TRIANGLE_COLORS] = ply_has(faces, PLY_RED, PLY_BLUE) && !has_colors;
    uses[PLY_TRIANGLE_TEXTURES] = ply_has(faces, PLY_TEXTURE_NUMBER, PLY_TEXTURE_NUMBER);

    mesh->position_count = count;
    mesh->normal_count = ply_has(vertices, PLY_NORMAL_X, PLY_NORMAL_Z) ? count : 0;
    mesh->has_scalars =
        is_cloud(&file->header) && (ply_has(vertices, PLY_INTENSITY, PLY_INTENSITY) ||
                                    ply_has(vertices, PLY_CLASS, PLY_CLASS));
    const bool has_texcoords = ply_has(vertices, PLY_U, PLY_V) && !uses[PLY_TRIANGLE_TEXCOORDS];
    mesh->texcoord_count = has_texcoords || mesh->has_scalars ? count : 0;
    file->batches = memory_zeroed(chunks_slot_count(file->reader), sizeof(ply_batch));
    mesh->positions = memory_allocate(count, sizeof *mesh->positions);
    mesh->normals = mesh->normal_count ? memory_allocate(count, sizeof *mesh->normals) : NULL;
    mesh->texcoords = mesh->texcoord_count ? memory_allocate(count, sizeof *mesh->texcoords) : NULL;
    file->vertex_colors = has_colors ? memory_allocate(count, sizeof(ply_color)) : NULL;
    return file->batches && mesh->positions && (mesh->normals || !mesh->normal_count) &&
           (mesh->texcoords || !mesh->texcoord_count) && (file->vertex_colors || !has_colors);
}

// Real colours are 0 to 1, and whole ones 0 to 255, unless some go well past that: then they are
// 0 to 255, and 0 to 65535. The result takes over the memory of `channels`.
static uint32_t *pack_colors(uint16_t *channels, size_t count, const ply_element *element)
{
    uint16_t highest = 0;
    for (size_t i = 0; i < 3 * count; i++)
        highest = SDL_max(highest, channels[i]);
    const float wide_scale = element->has_real_colors ? 1.0f / 255 : 1.0f / 257;
    const float scale = highest > 2 * 255 ? wide_scale : 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t color = 0xff;
        for (size_t channel = 3 * i; channel < 3 * i + 3; channel++) {
            const uint32_t value = (uint32_t)lrintf((float)channels[channel] * scale);
            color = color << 8 | SDL_min(value, 255);
        }
        memcpy(channels + 2 * i, &color, sizeof color);
    }
    return memory_trim(channels, count, sizeof(uint32_t));
}

static uint32_t *copy_corners(const mesh_elements *triangles)
{
    uint32_t *copy = memory_allocate(triangles->count, sizeof(uint32_t[3]));
    return copy ? memcpy(copy, triangles->positions, triangles->count * sizeof(uint32_t[3])) : NULL;
}

// Colours belong to positions, so each corner of a coloured face gets a position of its own.
static bool apply_face_colors(mesh *mesh, const uint32_t *face_colors)
{
    mesh_elements *triangles = &mesh->elements[TRIANGLES];
    const uint32_t first = mesh->position_count, count = first + 3 * triangles->count;
    if (mesh->normals && !(triangles->normals = copy_corners(triangles)))
        return false;
    mesh->colors = memory_zeroed(count, sizeof *mesh->colors);
    double(*positions)[3] =
        mesh->colors ? realloc(mesh->positions, count * sizeof *positions) : NULL;
    if (!positions)
        return false;
    mesh->positions = positions;
    mesh->position_count = count;
    for (uint32_t corner = 0; corner < 3 * triangles->count; corner++) {
        memcpy(positions[first + corner], positions[triangles->positions[corner]],
               sizeof *positions);
        mesh->colors[first + corner] = face_colors[corner / 3];
        triangles->positions[corner] = first + corner;
    }
    return true;
}

static bool add_colors(ply_file *file)
{
    mesh *mesh = file->reader->mesh;
    if (file->vertex_colors && mesh->position_count > 0) {
        mesh->colors = pack_colors(file->vertex_colors[0], mesh->position_count,
                                   ply_header_find(&file->header, PLY_VERTEX));
        file->vertex_colors = NULL;
        return true;
    }
    array *faces = &file->streams[PLY_TRIANGLE_COLORS];
    if (faces->count == 0)
        return true;
    uint32_t *colors =
        pack_colors(faces->items, faces->count, ply_header_find(&file->header, PLY_FACE));
    *faces = (array){0};
    const bool is_painted = apply_face_colors(mesh, colors);
    free(colors);
    return is_painted;
}

// Faces list their corners' texture coordinates in full, which welding shares out again.
static bool add_texcoords(const ply_file *file)
{
    mesh *mesh = file->reader->mesh;
    mesh_elements *triangles = &mesh->elements[TRIANGLES];
    if (triangles->count && mesh->texcoords)
        return (triangles->texcoords = copy_corners(triangles)) != NULL;
    const float *listed = file->streams[PLY_TRIANGLE_TEXCOORDS].items;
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
    const uint32_t *textures = file->streams[PLY_TRIANGLE_TEXTURES].items;
    size_t capacity = 0;
    for (uint32_t i = 0; i < (textures ? triangles->count : 1); i++) {
        const mesh_run run = {.first = i, .material = textures ? textures[i] : 0};
        if (!mesh_continue_run(triangles, &capacity, run))
            return reader_out_of_memory(file->reader);
        *has_untextured |= textures && textures[i] == file->header.texture_names.count;
    }
    return true;
}

// Lines are in the triangles' part, and have no texture.
static bool add_line_run(const ply_file *file, bool *has_untextured)
{
    mesh_elements *lines = &file->reader->mesh->elements[LINES];
    if (lines->count == 0)
        return true;
    lines->runs = memory_zeroed(1, sizeof *lines->runs);
    if (!lines->runs)
        return reader_out_of_memory(file->reader);
    lines->runs[lines->run_count++].material = (uint32_t)file->header.texture_names.count;
    *has_untextured = true;
    return true;
}

static bool add_materials(const ply_file *file)
{
    reader *reader = file->reader;
    const string_list *names = &file->header.texture_names;
    if (names->count == 0 || !reader->mesh->elements[TRIANGLES].texcoords)
        return true;
    texture_request *requests = memory_allocate(names->count, sizeof *requests);
    if (!requests)
        return reader_out_of_memory(reader);
    bool has_untextured = false;
    bool is_added = add_runs(file, &has_untextured) && add_line_run(file, &has_untextured) &&
                    reader_add_default_part(reader);
    for (uint32_t i = 0; is_added && i < names->count; i++) {
        const char *name = names->items[i];
        requests[i] = (texture_request){
            .material = i,
            .name = name,
            .named_in = reader->source.path,
            .line = ((const uint32_t *)file->header.texture_lines.items)[i],
        };
        is_added = reader_add_material(reader, name, strlen(name), material_default());
    }
    is_added = is_added && (!has_untextured || reader_add_default_material(reader)) &&
               textures_load(reader, requests, names->count);
    free(requests);
    return is_added;
}

static void take_elements(ply_file *file)
{
    mesh *mesh = file->reader->mesh;
    array *streams = file->streams;
    mesh->elements[LINES].count = (uint32_t)streams[PLY_LINE_CORNERS].count;
    mesh->elements[LINES].positions = array_take(&streams[PLY_LINE_CORNERS], sizeof(uint32_t[2]));
    mesh->elements[TRIANGLES].count = (uint32_t)streams[PLY_TRIANGLE_CORNERS].count;
    mesh->elements[TRIANGLES].positions =
        array_take(&streams[PLY_TRIANGLE_CORNERS], sizeof(uint32_t[3]));
    mesh->diagonals = array_take(&streams[PLY_TRIANGLE_DIAGONALS], sizeof(uint8_t));
}

static bool read_scene(ply_file *file)
{
    reader *reader = file->reader;
    const ply_element *vertices = ply_header_find(&file->header, PLY_VERTEX);
    if (!vertices)
        return true;
    if (!ply_has(vertices, PLY_X, PLY_Y))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "its vertices have no x and y properties");
    if (!make_room(file))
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
    const bool is_read = read_header(reader, &file.header) && read_scene(&file);
    for (uint32_t slot = 0; file.batches && slot < chunks_slot_count(reader); slot++) {
        for (ply_stream i = 0; i < PLY_STREAM_COUNT; i++)
            free(file.batches[slot].streams[i].items);
        free(file.batches[slot].problems.items);
    }
    for (ply_stream i = 0; i < PLY_STREAM_COUNT; i++)
        free(file.streams[i].items);
    free(file.batches);
    free(file.vertex_colors);
    ply_header_free(&file.header);
    return is_read;
}

bool ply_read(reader *reader)
{
    return read_file(reader, ply_header_read);
}

bool off_read(reader *reader)
{
    return read_file(reader, off_header_read);
}
