// The caller's arrays, read like one more format.
#include "load/finish.h"
#include "load/image/textures.h"
#include "load/load.h"
#include "os/memory.h"

#include <inttypes.h>
#include <string.h>

static bool check_arrays(reader *reader, const tumble_arrays *arrays)
{
    if (!arrays || (!arrays->positions && !arrays->double_positions) || arrays->vertex_count == 0)
        return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "there are no positions");
    if (!reader_check_count(reader, arrays->vertex_count, "vertices") ||
        !reader_check_count(reader, arrays->triangle_count, "triangles"))
        return false;
    if (!arrays->indices && arrays->triangle_count)
        return reader_fail(reader, TUMBLE_ERROR_ARGUMENT, "the triangles have no indices");
    for (size_t i = 0; i < 3 * arrays->triangle_count; i++)
        if (arrays->indices[i] >= arrays->vertex_count)
            return reader_fail(reader, TUMBLE_ERROR_ARGUMENT,
                               "triangle %zu names vertex %" PRIu32 ", and there are only %zu",
                               i / 3, arrays->indices[i], arrays->vertex_count);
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
    void *copied = items ? memory_allocate(count, size) : NULL;
    *has_failed |= items && !copied;
    return copied ? memcpy(copied, items, count * size) : NULL;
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

static bool read_arrays(reader *reader, const void *items, size_t index)
{
    (void)index;
    const tumble_arrays *arrays = items;
    reader->source.path = "arrays";
    if (!check_arrays(reader, arrays))
        return false;
    if (!copy_mesh(reader->mesh, arrays))
        return reader_out_of_memory(reader);
    const bool is_translucent =
        arrays->colors && settle_alphas(reader->mesh->colors, arrays->vertex_count);
    if (!reader_add_only_mesh(reader))
        return false;
    reader->scene->metadata.materials[0].alpha_blend = is_translucent;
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

tumble_model *tumble_model_from_arrays(const tumble_arrays *arrays,
                                       const tumble_load_options *options, tumble_error *error)
{
    return load_model((load_inputs){read_arrays, arrays, 1, "arrays"}, options, error);
}
