#include "load/load.h"

#include "load/image/textures.h"
#include "math/color.h"
#include "mesh/split.h"

#include <inttypes.h>

static bool check_indices(reader *reader, const uint32_t *indices, size_t count, element_kind kind,
                          size_t vertex_count)
{
    const char *name = kind == LINES ? "line" : "triangle";
    if (!reader_check_count(reader, count, kind == LINES ? "lines" : "triangles"))
        return false;
    if (!indices && count)
        return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "the %ss have no indices", name);
    for (size_t i = 0; i < corner_count(kind) * count; i++)
        if (indices[i] >= vertex_count)
            return reader_fail(reader, TUMBLE_ERROR_ARGUMENT,
                               "%s %zu names vertex %" PRIu32 ", and there are only %zu", name,
                               i / corner_count(kind), indices[i], vertex_count);
    return true;
}

static bool is_material_in_range(const tumble_material *given)
{
    bool is_right = given->metallic >= 0 && given->metallic <= 1 && given->roughness >= 0 &&
                    given->roughness <= 1 && given->transmission >= 0 && given->transmission <= 1;
    for (int i = 0; i < 3; i++)
        is_right &= given->emission[i] >= 0 && given->emission[i] <= MAX_FIXTURE_NUMBER;
    return is_right;
}

static bool check_arrays(reader *reader, const tumble_arrays *arrays)
{
    if (!arrays || (!arrays->positions && !arrays->double_positions) || arrays->vertex_count == 0)
        return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "there are no positions");
    const size_t count = arrays->vertex_count;
    if (!reader_check_count(reader, count, "vertices") ||
        !check_indices(reader, arrays->indices, arrays->triangle_count, TRIANGLES, count) ||
        !check_indices(reader, arrays->line_indices, arrays->line_count, LINES, count))
        return false;
    if (arrays->face_colors && (arrays->colors || arrays->triangle_count == 0))
        return reader_fail(reader, TUMBLE_ERROR_ARGUMENT,
                           "face colours need triangles, and no vertex colours");
    if (arrays->material && !is_material_in_range(arrays->material))
        return reader_fail(reader, TUMBLE_ERROR_ARGUMENT,
                           "metallic, roughness and transmission are from 0 to 1, and emission "
                           "is from 0");
    const uint32_t width = arrays->texture_width, height = arrays->texture_height;
    if (arrays->texture && (width == 0 || height == 0))
        return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "the texture has no size");
    if (arrays->texture && (width > IMAGE_MAX_SIZE || height > IMAGE_MAX_SIZE))
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "the texture is past the limit of %d texels a side", IMAGE_MAX_SIZE);
    return true;
}

// NULL gives NULL.
static void *copy(const void *items, size_t count, size_t size, bool *has_failed)
{
    void *copied = items ? memory_copy(items, count, size) : NULL;
    *has_failed |= items && !copied;
    return copied;
}

static bool copy_mesh(mesh *mesh, const tumble_arrays *arrays)
{
    const uint32_t count = (uint32_t)arrays->vertex_count;
    bool has_failed = false;
    *mesh = (struct mesh){
        .positions = memory_allocate(count, sizeof *mesh->positions),
        .colors = copy(arrays->colors, count, sizeof *mesh->colors, &has_failed),
        .normals = copy(arrays->normals, count, sizeof *mesh->normals, &has_failed),
        .texcoords = copy(arrays->texcoords, count, sizeof *mesh->texcoords, &has_failed),
        .position_count = count,
        .normal_count = arrays->normals ? count : 0,
        .texcoord_count = arrays->texcoords ? count : 0,
    };
    const size_t triangle_count = arrays->triangle_count;
    const uint32_t *indices = triangle_count ? arrays->indices : NULL;
    mesh->elements[TRIANGLES] = (mesh_elements){
        .count = (uint32_t)triangle_count,
        .positions = copy(indices, triangle_count, sizeof(uint32_t[3]), &has_failed),
        .texcoords = copy(arrays->texcoords ? indices : NULL, triangle_count, sizeof(uint32_t[3]),
                          &has_failed),
    };
    mesh->elements[LINES] = (mesh_elements){
        .count = (uint32_t)arrays->line_count,
        .positions = copy(arrays->line_count ? arrays->line_indices : NULL, arrays->line_count,
                          sizeof(uint32_t[2]), &has_failed),
    };
    if (has_failed || !mesh->positions)
        return false;
    for (size_t i = 0; i < 3 * (size_t)count; i++)
        mesh->positions[i / 3][i % 3] =
            arrays->positions ? arrays->positions[i] : arrays->double_positions[i];
    return true;
}

// Colours that have no alpha at all are opaque. Returns whether any colour is translucent.
static bool settle_alphas(uint32_t *colors, size_t count)
{
    uint32_t in_any = 0, in_all = UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        in_any |= colors[i];
    for (size_t i = 0; i < count; i++) {
        colors[i] |= in_any >> 24 ? 0 : 0xff000000;
        colors[i] = MAX(colors[i], 1); // To a mesh, 0 is no colour.
        in_all &= colors[i];
    }
    return in_all >> 24 < 255;
}

// The lines keep the material's colour. Returns false when out of memory.
static bool color_faces(mesh *mesh, const uint32_t *face_colors, bool *is_translucent)
{
    const size_t count = mesh->elements[TRIANGLES].count;
    SCOPED_FREE uint32_t *colors = memory_copy(face_colors, count, sizeof *colors);
    *is_translucent = colors && settle_alphas(colors, count);
    return colors && split_by_face_colors(mesh, colors);
}

static void set_material(material *material, const tumble_material *given)
{
    if (given->color) {
        color_unpack(material->base_color, given->color);
        material->opacity = color_alpha(given->color) > 0 ? color_alpha(given->color) : 1;
        material->is_colorless = false;
        material->is_tinted = true;
    }
    material->pbr.metallic = given->metallic;
    material->pbr.roughness = given->roughness;
    material->pbr.transmission = given->transmission;
    material->is_opacity_coverage = given->transmission > 0; // Only glTF's kind of glass transmits.
    memcpy(material->pbr.emission, given->emission, sizeof given->emission);
}

bool arrays_read(reader *reader, const void *items, size_t index)
{
    (void)index;
    const tumble_arrays *arrays = items;
    reader->source.path = "arrays";
    if (!check_arrays(reader, arrays))
        return false;
    if (!copy_mesh(reader->mesh, arrays))
        return reader_out_of_memory(reader);
    bool is_translucent =
        arrays->colors && settle_alphas(reader->mesh->colors, arrays->vertex_count);
    if (arrays->face_colors && !color_faces(reader->mesh, arrays->face_colors, &is_translucent))
        return reader_out_of_memory(reader);
    if (!reader_add_only_mesh(reader))
        return false;
    reader->scene->metadata.materials[0].alpha_blend = is_translucent;
    if (arrays->material)
        set_material(reader->scene->metadata.materials, arrays->material);
    // The texture is for the default material, which comes with the mesh.
    const texture_request request = {
        .name = "texture",
        .named_in = reader->source.path,
        .bytes = arrays->texture,
        .width = arrays->texture_width,
        .height = arrays->texture_height,
    };
    return textures_load(reader, &request, arrays->texture ? 1 : 0) && reader_finish(reader);
}
