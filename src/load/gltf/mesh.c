#include "load/gltf/mesh.h"

#include "math/srgb.h"
#include "os/memory.h"

#include <stdio.h>
#include <string.h>

// A primitive, and the attributes that its materials have a use for.
typedef struct piece {
    gltf_primitive primitive;
    gltf_needs needs;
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
    snprintf(name, sizeof name, "TEXCOORD_%u", piece->needs.uv_sets[slot]);
    if (!gltf_primitive_attribute(&piece->primitive, name, 2, accessor))
        return false;
    if (accessor->place.json)
        return true;
    if (slot < piece->needs.uv_set_count)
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
    piece->needs = gltf_materials_needs(materials, place);
    gltf_accessor normals;
    if (!open_texcoords(piece, 0, &piece->texcoords) ||
        (piece->needs.uv_set_count > 1 && !open_texcoords(piece, 1, &piece->second_texcoords)) ||
        !gltf_primitive_attribute(primitive, "COLOR_0", 3, &piece->colors) ||
        !gltf_primitive_attribute(primitive, "NORMAL", 3, &normals))
        return false;
    const bool has_normals = normals.place.json;
    // Tangents mean nothing without the normals that they were made for.
    piece->has_tangents = has_normals && piece->needs.tangents && piece->texcoords.place.json &&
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
static bool read_colors(const piece *piece, uint32_t *colors, bool *has_alphas)
{
    const gltf_selection vertices = piece->primitive.vertices;
    float(*linear)[4] = memory_allocate(vertices.count, sizeof *linear);
    if (!linear)
        return false;
    gltf_accessor_read(&piece->colors, vertices, linear[0], 4);
    const bool has_alpha = piece->colors.width > 3 && piece->needs.alpha;

    bool is_white = true;
    for (uint32_t i = 0; i < vertices.count; i++) {
        uint32_t color = has_alpha ? (uint32_t)lrintf(255 * saturate(linear[i][3])) : 255;
        is_white &= color == 255;
        *has_alphas |= color < 255;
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

static void add_elements(mesh *mesh, const piece *piece, uint32_t slot)
{
    const gltf_primitive *primitive = &piece->primitive;
    mesh_elements *elements = &mesh->elements[primitive->kind];
    const uint32_t size = corner_count(primitive->kind);
    elements->runs[elements->run_count++] = (mesh_run){elements->count, slot, 0};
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

static bool add_piece(reader *reader, const piece *piece, uint32_t slot, gltf_bending bending,
                      rigging *rigging, bool *has_alphas)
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

    if (piece->colors.place.json && !read_colors(piece, mesh->colors + first, has_alphas))
        return reader_out_of_memory(reader);
    add_elements(mesh, piece, slot);
    mesh->position_count += piece->primitive.vertices.count;
    return true;
}

// Joins `count` primitives into the reader's mesh, which stays empty if none can be drawn.
static bool join_primitives(const gltf_meshes *meshes, gltf_value primitive, uint32_t count,
                            gltf_bending bending, bool *has_alphas)
{
    reader *reader = primitive.document->reader;
    piece *pieces = memory_zeroed(count, sizeof *pieces);
    if (!pieces)
        return reader_out_of_memory(reader);
    totals totals = {0};
    rigging rigging = {0};

    bool is_read = true;
    for (uint32_t i = 0; is_read && i < count; i++, primitive = gltf_next(primitive))
        is_read = open_piece(&pieces[i], meshes->storage, meshes->materials, primitive, &totals);
    is_read = is_read && (totals.vertex_count == 0 || make_room(reader, &totals, count));
    for (uint32_t i = 0; i < count; i++) {
        is_read = is_read && (pieces[i].primitive.element_count == 0 ||
                              add_piece(reader, &pieces[i], i, bending, &rigging, has_alphas));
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

// Sharing

// A primitive with fewer corners is not worth an instance of its own.
enum { LEAST_SPLIT_CORNERS = 3000 };

static gltf_value positions_of(gltf_value primitive)
{
    return gltf_lookup(gltf_member(gltf_member(primitive, "attributes"), "POSITION"),
                       GLTF_ACCESSORS);
}

static gltf_value indices_of(gltf_value primitive)
{
    return gltf_lookup(gltf_member(primitive, "indices"), GLTF_ACCESSORS);
}

static void count_use(const gltf_meshes *meshes, gltf_value accessor)
{
    if (accessor.json && meshes->accessor_uses[accessor.index] < 2)
        meshes->accessor_uses[accessor.index]++;
}

bool gltf_meshes_open(gltf_meshes *meshes, gltf_storage *storage, const gltf_materials *materials)
{
    const gltf_document *document = storage->document;
    *meshes = (gltf_meshes){storage, materials,
                            .accessor_uses = memory_zeroed(document->counts[GLTF_ACCESSORS], 1)};
    if (!meshes->accessor_uses)
        return reader_out_of_memory(document->reader);
    for (uint32_t i = 0; i < document->counts[GLTF_MESHES]; i++) {
        GLTF_FOR_EACH (primitive, gltf_member(gltf_item(document, GLTF_MESHES, i), "primitives")) {
            count_use(meshes, positions_of(primitive));
            count_use(meshes, indices_of(primitive));
        }
    }
    return true;
}

void gltf_meshes_close(gltf_meshes *meshes)
{
    free(meshes->accessor_uses);
    name_table_free(&meshes->keys);
    LIST_FREE(meshes->stored);
    LIST_FREE(meshes->submeshes);
    LIST_FREE(meshes->key);
}

static bool may_be_shared(const gltf_meshes *meshes, gltf_value primitive)
{
    const gltf_value positions = positions_of(primitive), indices = indices_of(primitive);
    return positions.json && meshes->accessor_uses[positions.index] > 1 &&
           (!indices.json || meshes->accessor_uses[indices.index] > 1);
}

// Another mesh may have this primitive among different neighbours.
static bool stands_alone(const gltf_meshes *meshes, gltf_value primitive)
{
    const gltf_value indices = indices_of(primitive);
    return may_be_shared(meshes, primitive) &&
           gltf_number(indices.json ? indices : positions_of(primitive), "count", 0) >=
               LEAST_SPLIT_CORNERS;
}

static bool add_json_to_key(gltf_meshes *meshes, gltf_value value)
{
    char *text = value.json ? cJSON_PrintUnformatted(value.json) : NULL;
    const size_t length = text ? strlen(text) : 0;
    const bool is_added = (text || !value.json) && LIST_APPEND(meshes->key, text, length) &&
                          LIST_ADD(meshes->key, ';');
    cJSON_free(text);
    return is_added;
}

static bool add_numbers_to_key(gltf_meshes *meshes, uint32_t a, uint32_t b, uint32_t c)
{
    char text[48];
    const size_t length = (size_t)snprintf(text, sizeof text, "%u,%u,%u;", a, b, c);
    return LIST_APPEND(meshes->key, text, length);
}

static bool add_primitive_to_key(gltf_meshes *meshes, gltf_value primitive)
{
    const gltf_needs needs = gltf_materials_needs(meshes->materials, primitive);
    const gltf_value attributes = gltf_member(primitive, "attributes");
    const bool has_tangents = needs.tangents && gltf_member(attributes, "TANGENT").json,
               has_alpha = needs.alpha && gltf_member(attributes, "COLOR_0").json;
    return add_numbers_to_key(meshes, needs.uv_sets[0], needs.uv_sets[needs.uv_set_count > 1],
                              2u * has_tangents + has_alpha) &&
           add_json_to_key(meshes, attributes) &&
           add_json_to_key(meshes, gltf_member(primitive, "indices")) &&
           add_json_to_key(meshes, gltf_member(primitive, "mode")) &&
           add_json_to_key(meshes, gltf_member(primitive, "targets")) &&
           add_json_to_key(meshes, gltf_extension(primitive, "KHR_draco_mesh_compression"));
}

// Primitives that no other mesh can have are known by their place in the file, which is quicker.
static bool write_key(gltf_meshes *meshes, gltf_value first, uint32_t place, uint32_t count,
                      gltf_bending bending)
{
    bool is_shared = true;
    gltf_value primitive = first;
    for (uint32_t i = 0; is_shared && i < count; i++, primitive = gltf_next(primitive))
        is_shared = may_be_shared(meshes, primitive);
    meshes->key.count = 0;
    bool is_written =
        add_numbers_to_key(meshes, bending.joint_count, bending.is_morphed, is_shared) &&
        (is_shared || add_numbers_to_key(meshes, first.index, place, count));
    for (uint32_t i = 0; is_written && is_shared && i < count; i++, first = gltf_next(first))
        is_written = add_primitive_to_key(meshes, first);
    return is_written && LIST_ADD(meshes->key, '\0');
}

// `first` is the primitive at `place` in its mesh.
static bool add_submesh(gltf_meshes *meshes, gltf_value first, uint32_t place, uint32_t count,
                        gltf_bending bending)
{
    reader *reader = first.document->reader;
    gltf_submesh submesh = {.stored = write_key(meshes, first, place, count, bending)
                                          ? name_table_add(&meshes->keys, meshes->key.items)
                                          : NO_NAME};
    const bool is_new = submesh.stored == meshes->stored.count;
    if (submesh.stored == NO_NAME || (is_new && !LIST_ADD(meshes->stored, (gltf_stored_mesh){0})))
        return reader_out_of_memory(reader);
    gltf_stored_mesh *stored = &meshes->stored.items[submesh.stored];
    if (is_new) {
        if (!join_primitives(meshes, first, count, bending, &stored->has_alphas))
            return false;
        stored->is_empty = reader->mesh->position_count == 0;
        if (!stored->is_empty && !reader_add_mesh(reader, &stored->number))
            return false;
    }
    return stored->is_empty ||
           (gltf_materials_bind(meshes->materials, first, count, stored->has_alphas,
                                &submesh.bindings) &&
            (LIST_ADD(meshes->submeshes, submesh) || reader_out_of_memory(reader)));
}

bool gltf_meshes_add(gltf_meshes *meshes, gltf_value mesh, gltf_bending bending)
{
    gltf_value first = gltf_first(gltf_member(mesh, "primitives"));
    for (uint32_t place = 0; first.json;) {
        gltf_value next = gltf_next(first);
        uint32_t count = 1;
        if (next.json && !stands_alone(meshes, first))
            for (; next.json && !stands_alone(meshes, next); next = gltf_next(next))
                count++;
        if (!add_submesh(meshes, first, place, count, bending))
            return false;
        first = next;
        place += count;
    }
    return true;
}
