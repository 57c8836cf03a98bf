#include "load/gltf/meshes.h"

#include "base/clear.h"
#include "base/sort.h"
#include "load/gltf/draco.h"
#include "load/rigging.h"
#include "math/color.h"
#include "mesh/triangulate/triangulate.h"

#include <inttypes.h>
#include <stdio.h>

// One primitive: its points, lines or triangles, and the vertices that they use

typedef struct gltf_primitive {
    gltf_value place;
    draco_mesh *draco; // NULL unless it is compressed.

    element_kind kind;
    uint32_t element_count;
    uint32_t *corners; // Places in `vertices`. Strips, fans and loops have been taken apart.

    // Primitives may share huge accessors, so each reads only the vertices that it needs.
    gltf_selection vertices;
    uint32_t stored_count; // Of the vertices in its accessors.
} gltf_primitive;

typedef enum primitive_mode {
    MODE_POINTS,
    MODE_LINES,
    MODE_LINE_LOOP,
    MODE_LINE_STRIP,
    MODE_TRIANGLES,
    MODE_TRIANGLE_STRIP,
    MODE_TRIANGLE_FAN,
} primitive_mode;

static gltf_value positions_of(gltf_value primitive)
{
    return gltf_lookup(gltf_member(gltf_member(primitive, "attributes"), "POSITION"),
                       GLTF_ACCESSORS);
}

static gltf_value draco_extension(const gltf_primitive *primitive)
{
    return gltf_extension(primitive->place, "KHR_draco_mesh_compression");
}

#ifdef HAVE_DRACO

static bool decompress(gltf_primitive *primitive)
{
    gltf_value view;
    byte_span bytes;
    if (!gltf_follow(gltf_member(draco_extension(primitive), "bufferView"), GLTF_BUFFER_VIEWS,
                     &view) ||
        !gltf_view_bytes(view, &bytes))
        return false;
    const draco_result result = draco_decode(&primitive->draco, bytes.bytes, bytes.size);
    if (result == DRACO_OUT_OF_MEMORY)
        return reader_out_of_memory(view.document->reader);
    return result == DRACO_OK || gltf_fail(view, "has damaged Draco data");
}

// The accessor then says only whether the numbers are normalised. A NULL name is the indices.
static bool use_decompressed(const gltf_primitive *primitive, const char *name,
                             uint32_t least_width, gltf_accessor *accessor)
{
    if (!primitive->draco)
        return true;
    draco_array array = draco_indices(primitive->draco);
    if (name) {
        const double id =
            gltf_number(gltf_member(draco_extension(primitive), "attributes"), name, -1);
        if (id < 0 || !accessor->place.json)
            return true;
        if (id > UINT32_MAX || !draco_attribute(primitive->draco, (uint32_t)id, &array) ||
            array.width < least_width)
            return gltf_fail(primitive->place, "has Draco data that lacks its %s", name);
    } else if (array.count == 0) {
        return true;
    }
    *accessor = (gltf_accessor){
        .place = name ? accessor->place : primitive->place,
        .start = array.start,
        .stride = array.width * gltf_component_size(array.component),
        .count = array.count,
        .width = array.width,
        .component = array.component,
        .is_normalized = accessor->is_normalized,
    };
    return true;
}

#else

// A file may hold the primitive uncompressed as well.
static bool decompress(gltf_primitive *primitive)
{
    return gltf_member(positions_of(primitive->place), "bufferView").json ||
           reader_fail(primitive->place.document->reader, TUMBLE_ERROR_UNSUPPORTED,
                       "needs Draco, and this build is without it (-Ddraco=enabled)");
}

#define use_decompressed(primitive, name, least_width, accessor) true
#define draco_destroy(mesh)

#endif

// Opens an attribute such as "NORMAL", with an element for every vertex; or finds it absent.
static bool open_attribute(const gltf_primitive *primitive, const char *name, uint32_t least_width,
                           gltf_accessor *accessor)
{
    const gltf_value reference = gltf_member(gltf_member(primitive->place, "attributes"), name);
    return gltf_accessor_open(accessor, reference, least_width) &&
           use_decompressed(primitive, name, least_width, accessor) &&
           gltf_accessor_cover(accessor, primitive->stored_count);
}

static uint32_t count_elements(primitive_mode mode, element_kind kind, uint32_t index_count)
{
    if (index_count < corner_count(kind))
        return 0;
    if (mode == MODE_LINES || mode == MODE_TRIANGLES)
        return index_count / corner_count(kind);
    return mode == MODE_LINE_LOOP ? index_count : index_count - kind;
}

// Which of the indices is a corner of an element. Every other triangle of a strip is turned over.
static size_t place_of_corner(primitive_mode mode, size_t element, uint32_t corner,
                              uint32_t index_count)
{
    switch (mode) {
    case MODE_LINES:
        return 2 * element + corner;
    case MODE_TRIANGLES:
        return 3 * element + corner;
    case MODE_LINE_LOOP:
        return (element + corner) % index_count;
    case MODE_TRIANGLE_STRIP:
        return element + (element % 2 && corner ? 3 - corner : corner);
    case MODE_TRIANGLE_FAN:
        return corner == 2 ? 0 : element + corner + 1;
    default:
        return element + corner;
    }
}

// `indices` is NULL for a primitive that takes its vertices in order.
static void assemble(gltf_primitive *primitive, primitive_mode mode, const uint32_t *indices,
                     uint32_t index_count)
{
    const uint32_t count = primitive->element_count, size = corner_count(primitive->kind);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *corners = primitive->corners + (size_t)kept * size;
        bool is_whole = true;
        for (uint32_t corner = 0; corner < size; corner++) {
            const size_t place = place_of_corner(mode, i, corner, index_count);
            corners[corner] = indices ? indices[place] : (uint32_t)place;
            is_whole &= corners[corner] < primitive->stored_count;
        }
        kept += is_whole;
    }
    if (kept < count)
        GLTF_WARN(primitive->place, TUMBLE_WARNING_BAD_INDEX,
                  "has indices past its %u vertices; skipped %u of %u elements",
                  primitive->stored_count, count - kept, count);
    primitive->element_count = kept;
}

// The work on one primitive's vertices or corners is shared out in jobs of this many.
enum { JOB_SIZE = 1 << 16, MOST_SPAN_JOBS = 64 };

typedef struct index_span {
    uint32_t least, most;
} index_span;

typedef struct span_search {
    const uint32_t *indices;
    index_span *spans; // For each job.
} span_search;

static void find_span(void *context, job_range range)
{
    const span_search *search = context;
    uint32_t least = UINT32_MAX, most = 0;
    for (size_t i = range.begin; i < range.end; i++) {
        least = MIN(least, search->indices[i]);
        most = MAX(most, search->indices[i]);
    }
    search->spans[range.job] = (index_span){least, most};
}

static index_span span_of(const uint32_t *indices, size_t count, pool *pool)
{
    const size_t job_size = MAX(count / MOST_SPAN_JOBS + 1, JOB_SIZE);
    index_span spans[MOST_SPAN_JOBS], all = {UINT32_MAX, 0};
    pool_run_ranges(pool, count, job_size, find_span, &(span_search){indices, spans});
    for (uint32_t i = 0; i < job_count_for(count, job_size); i++)
        all = (index_span){MIN(all.least, spans[i].least), MAX(all.most, spans[i].most)};
    return all;
}

static bool read_elements(gltf_primitive *primitive, primitive_mode mode)
{
    reader *reader = primitive->place.document->reader;
    gltf_accessor accessor;
    if (!gltf_accessor_open(&accessor, gltf_member(primitive->place, "indices"), 1) ||
        !use_decompressed(primitive, NULL, 1, &accessor) || !gltf_accessor_check_indices(&accessor))
        return false;
    const bool is_indexed = accessor.place.json;
    const uint32_t index_count = is_indexed ? accessor.count : primitive->stored_count;
    primitive->kind = mode == MODE_POINTS ? POINTS : mode < MODE_TRIANGLES ? LINES : TRIANGLES;
    primitive->element_count = count_elements(mode, primitive->kind, index_count);
    if (!reader_check_count(reader, primitive->element_count, "elements"))
        return false;
    uint32_t *indices = is_indexed ? memory_allocate(index_count, sizeof *indices) : NULL;
    if (is_indexed && !indices)
        return reader_out_of_memory(reader);
    if (indices)
        gltf_accessor_read_indices(&accessor, indices);
    // The indices of a plain list are its corners already, unless some are out of range.
    const bool is_list = indices && (mode == MODE_TRIANGLES || mode <= MODE_LINES);
    const uint32_t highest = is_list ? span_of(indices, index_count, reader->pool).most : 0;
    primitive->corners = is_list
                             ? indices
                             : memory_allocate(primitive->element_count,
                                               corner_count(primitive->kind) * sizeof(uint32_t));
    if (primitive->corners && !(is_list && highest < primitive->stored_count))
        assemble(primitive, mode, indices, index_count);
    if (!is_list)
        free(indices);
    return primitive->corners || reader_out_of_memory(reader);
}

static void select_scattered(gltf_primitive *primitive, size_t count)
{
    gltf_selection *vertices = &primitive->vertices;
    memcpy(vertices->indices, primitive->corners, count * sizeof(uint32_t));
    sort_integers(vertices->indices, count);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || vertices->indices[i] != vertices->indices[vertices->count - 1])
            vertices->indices[vertices->count++] = vertices->indices[i];
    for (size_t i = 0; i < count; i++)
        primitive->corners[i] = gltf_selection_find(*vertices, primitive->corners[i]);
}

// Selects the range that the corners span, unless that is more vertices than there are corners.
static bool select_vertices(gltf_primitive *primitive)
{
    const size_t count = (size_t)primitive->element_count * corner_count(primitive->kind);
    reader *reader = primitive->place.document->reader;
    uint32_t *corners = primitive->corners;
    const index_span span = span_of(corners, count, reader->pool);
    const uint32_t least = span.least, range = span.most - least + 1;
    gltf_selection *vertices = &primitive->vertices;
    vertices->indices = memory_allocate(MIN(range, count), sizeof(uint32_t));
    if (!vertices->indices)
        return reader_out_of_memory(reader);
    if (range > count) {
        select_scattered(primitive, count);
        return true;
    }
    for (uint32_t i = 0, *indices = vertices->indices; i < range; i++)
        indices[i] = least + i;
    vertices->count = range;
    for (size_t i = 0; least > 0 && i < count; i++)
        corners[i] -= least;
    return true;
}

// A primitive that cannot be drawn has no elements. The caller closes the result even after a
// failure.
static bool open_primitive(gltf_primitive *primitive, gltf_value place)
{
    *primitive = (gltf_primitive){.place = place};
    uint64_t mode = MODE_TRIANGLES;
    gltf_accessor positions;
    if ((gltf_member(place, "mode").json && !gltf_size(place, "mode", &mode)) ||
        (draco_extension(primitive).json && !decompress(primitive)) ||
        !open_attribute(primitive, "POSITION", 3, &positions) ||
        !gltf_accessor_check_backed(&positions))
        return false;
    if (mode > MODE_TRIANGLE_FAN)
        return gltf_fail(place, "has a primitive of the unknown mode %" PRIu64, mode);
    if (!positions.start && !positions.sparse_count) {
        GLTF_WARN(place, TUMBLE_WARNING_BAD_GEOMETRY, "has a primitive with no %s; skipped it",
                  "positions");
        return true;
    }
    // Draco gives triangles one by one, even where they were a strip.
    if (primitive->draco && mode > MODE_TRIANGLES)
        mode = MODE_TRIANGLES;
    primitive->stored_count = positions.count;
    return read_elements(primitive, (primitive_mode)mode) &&
           (primitive->element_count == 0 || select_vertices(primitive));
}

static void close_primitive(gltf_primitive *primitive)
{
    draco_destroy(primitive->draco);
    free(primitive->corners);
    free(primitive->vertices.indices);
}

// Positions and normals, and the morph targets and joints that move them

// A vertex has this many joints in each of its sets of them.
enum { SET_SIZE = 4, MAX_SETS = 8 };

typedef struct vertex_reader {
    const gltf_primitive *primitive;
    reader *reader;
    // Two attributes of each vertex are read at a time.
    float (*first)[4], (*second)[4];
} vertex_reader;

static void widen_positions(void *context, job_range range)
{
    const vertex_reader *in = context;
    const mesh *mesh = in->reader->mesh;
    for (size_t i = range.begin; i < range.end; i++)
        vector_store(mesh->positions[mesh->position_count + i], vector_from_floats(in->first[i]));
}

static bool read_shape(const vertex_reader *in)
{
    const gltf_selection vertices = in->primitive->vertices;
    const mesh *mesh = in->reader->mesh;
    gltf_accessor positions, normals;
    if (!open_attribute(in->primitive, "POSITION", 3, &positions) ||
        !open_attribute(in->primitive, "NORMAL", 3, &normals))
        return false;
    gltf_accessor_read(&positions, vertices, in->first[0], 4);
    pool_run_ranges(in->reader->pool, vertices.count, JOB_SIZE, widen_positions, (void *)in);
    if (normals.place.json)
        gltf_accessor_read(&normals, vertices, mesh->normals[mesh->position_count], 3);
    return true;
}

// An attribute that the target lacks is zeros.
static bool read_deltas(const gltf_primitive *primitive, gltf_value target, const char *name,
                        float (*deltas)[4])
{
    gltf_accessor accessor;
    if (!gltf_accessor_open(&accessor, gltf_member(target, name), 3) ||
        !gltf_accessor_cover(&accessor, primitive->stored_count))
        return false;
    accessor.width = accessor.place.json ? accessor.width : 3;
    gltf_accessor_read(&accessor, primitive->vertices, deltas[0], 4);
    return true;
}

static bool read_targets(const vertex_reader *in)
{
    const gltf_primitive *primitive = in->primitive;
    const uint32_t start = in->reader->mesh->position_count;
    const gltf_value targets = gltf_member(primitive->place, "targets");
    if (!reader_check_count(in->reader,
                            (uint64_t)json_count(targets.json) * primitive->vertices.count,
                            "morphed vertices"))
        return false;
    uint32_t number = 0;
    GLTF_FOR_EACH (target, targets) {
        if (!read_deltas(primitive, target, "POSITION", in->first) ||
            !read_deltas(primitive, target, "NORMAL", in->second))
            return false;
        for (uint32_t i = 0; i < primitive->vertices.count; i++)
            if (!rigging_add_offset(in->reader, start + i, number, in->first[i], in->second[i]))
                return false;
        number++;
    }
    return true;
}

static bool add_weights(const vertex_reader *in, uint32_t joint_count)
{
    const uint32_t start = in->reader->mesh->position_count;
    bool has_bad_joint = false;
    for (uint32_t i = 0; i < in->primitive->vertices.count; i++) {
        for (int k = 0; k < SET_SIZE; k++) {
            const double joint = in->first[i][k];
            const float weight = in->second[i][k];
            if (!(joint >= 0 && joint < joint_count))
                has_bad_joint |= weight > 0;
            else if (!rigging_add_weight(in->reader, start + i, (uint32_t)joint, weight))
                return false;
        }
    }
    if (has_bad_joint)
        GLTF_WARN(in->primitive->place, TUMBLE_WARNING_BAD_INDEX,
                  "names joints past its skin's %u; they are ignored", joint_count);
    return true;
}

static bool read_influences(const vertex_reader *in, uint32_t joint_count)
{
    const gltf_primitive *primitive = in->primitive;
    for (int set = 0; set < MAX_SETS; set++) {
        char joints_name[32], weights_name[32];
        snprintf(joints_name, sizeof joints_name, "JOINTS_%d", set);
        snprintf(weights_name, sizeof weights_name, "WEIGHTS_%d", set);
        gltf_accessor joints, weights;
        if (!open_attribute(primitive, joints_name, 1, &joints) ||
            !open_attribute(primitive, weights_name, 1, &weights))
            return false;
        if (!joints.place.json || !weights.place.json)
            break;
        memset(in->first, 0, 2 * (size_t)primitive->vertices.count * sizeof *in->first);
        gltf_accessor_read(&joints, primitive->vertices, in->first[0], SET_SIZE);
        gltf_accessor_read(&weights, primitive->vertices, in->second[0], SET_SIZE);
        if (!add_weights(in, joint_count))
            return false;
    }
    return true;
}

// Writes the selected vertices after the last position of the reader's mesh, which has room for
// them. Its normals are left alone if the primitive has none.
static bool read_vertices(const gltf_primitive *primitive, gltf_bending bending)
{
    reader *reader = primitive->place.document->reader;
    const size_t count = primitive->vertices.count;
    const bool is_rigid = !bending.is_morphed && bending.joint_count == 0;
    SCOPED_FREE float(*scratch)[4] = memory_allocate(count, (is_rigid ? 1 : 2) * sizeof *scratch);
    if (!scratch)
        return reader_out_of_memory(reader);
    const vertex_reader in = {primitive, reader, scratch, scratch + count};
    return read_shape(&in) && (!bending.is_morphed || read_targets(&in)) &&
           (bending.joint_count == 0 || read_influences(&in, bending.joint_count));
}

// Joining primitives into a mesh

// A primitive, and the attributes that its materials have a use for.
typedef struct piece {
    gltf_primitive primitive;
    gltf_needs needs;
    gltf_accessor texcoords, second_texcoords, colors;
    bool has_tangents;
} piece;

// What the pieces add up to.
typedef struct totals {
    mesh_plan plan;
    bool has_flat_triangles;
} totals;

// The first set stands in for one that is missing.
static bool open_texcoords(const piece *piece, uint32_t slot, gltf_accessor *accessor)
{
    char name[32];
    snprintf(name, sizeof name, "TEXCOORD_%u", piece->needs.uv_sets[slot]);
    if (!open_attribute(&piece->primitive, name, 2, accessor))
        return false;
    if (accessor->place.json)
        return true;
    if (slot < piece->needs.uv_set_count)
        GLTF_WARN(piece->primitive.place, TUMBLE_WARNING_MATERIAL,
                  "lacks the %s that its material's textures need", name);
    return open_attribute(&piece->primitive, "TEXCOORD_0", 2, accessor);
}

static bool open_piece(piece *piece, const gltf_materials *materials, gltf_value place,
                       totals *totals)
{
    gltf_primitive *primitive = &piece->primitive;
    if (!open_primitive(primitive, place))
        return false;
    if (primitive->element_count == 0)
        return true;
    piece->needs = gltf_materials_needs(materials, place);
    gltf_accessor normals;
    if (!open_texcoords(piece, 0, &piece->texcoords) ||
        (piece->needs.uv_set_count > 1 && !open_texcoords(piece, 1, &piece->second_texcoords)) ||
        !open_attribute(primitive, "COLOR_0", 3, &piece->colors) ||
        !open_attribute(primitive, "NORMAL", 3, &normals))
        return false;
    const bool has_normals = normals.place.json;
    // Tangents mean nothing without the normals that they were made for.
    piece->has_tangents = has_normals && piece->needs.tangents &&
                          gltf_member(gltf_member(place, "attributes"), "TANGENT").json;
    totals->plan.has_tangents |= piece->has_tangents;
    totals->plan.has_second_texcoords |=
        piece->texcoords.place.json && piece->second_texcoords.place.json;
    totals->plan.vertex_count += primitive->vertices.count;
    totals->plan.element_counts[primitive->kind] += primitive->element_count;
    totals->plan.has_normals |= has_normals;
    totals->has_flat_triangles |= !has_normals && primitive->kind == TRIANGLES;
    totals->plan.has_texcoords |= piece->texcoords.place.json != NULL;
    totals->plan.has_colors |= piece->colors.place.json != NULL;
    reader *reader = place.document->reader;
    return reader_check_count(reader, totals->plan.vertex_count, "vertices") &&
           reader_check_count(reader, totals->plan.element_counts[primitive->kind], "elements");
}

static bool allocate_mesh(reader *reader, const totals *totals)
{
    const mesh *mesh = reader->mesh;
    bool has_room = mesh_allocate(reader->mesh, &totals->plan);
    const size_t count = totals->plan.vertex_count;
    clear_in_parallel(mesh->normals, count, sizeof *mesh->normals, reader->pool);
    clear_in_parallel(mesh->texcoords, count, sizeof *mesh->texcoords, reader->pool);
    clear_in_parallel(mesh->second_texcoords, count, sizeof *mesh->second_texcoords, reader->pool);
    clear_in_parallel(mesh->tangents, count, sizeof *mesh->tangents, reader->pool);
    clear_in_parallel(mesh->colors, count, sizeof *mesh->colors, reader->pool);
    // Triangles without normals are flat, which is smoothing group 0.
    reader->smoothing_groups =
        memory_zeroed_if(totals->has_flat_triangles, totals->plan.element_counts[TRIANGLES],
                         sizeof(uint32_t), &has_room);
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

// Exporters write white where there are no colours, and then there is no need of any.
static bool read_colors(const piece *piece, uint32_t *colors, bool *has_alphas)
{
    const gltf_selection vertices = piece->primitive.vertices;
    SCOPED_FREE float(*linear)[4] = memory_allocate(vertices.count, sizeof *linear);
    if (!linear)
        return false;
    gltf_accessor_read(&piece->colors, vertices, linear[0], 4);
    const bool has_alpha = piece->colors.width > 3 && piece->needs.alpha;
    bool is_white = true;
    for (uint32_t i = 0; i < vertices.count; i++) {
        const uint32_t color =
            color_with_alpha(color_pack_linear(linear[i]), has_alpha ? linear[i][3] : 1);
        is_white &= color == UINT32_MAX;
        *has_alphas |= color < COLOR_OPAQUE;
        colors[i] = color ? color : 1; // Transparent black must not be taken for no colour.
    }
    if (is_white)
        memset(colors, 0, vertices.count * sizeof *colors);
    return true;
}

typedef struct corner_copy {
    const mesh *mesh;
    const piece *piece;
} corner_copy;

static void copy_corners(void *context, job_range range)
{
    const corner_copy *copy = context;
    const gltf_primitive *primitive = &copy->piece->primitive;
    const mesh_elements *elements = &copy->mesh->elements[primitive->kind];
    const size_t start = (size_t)elements->count * corner_count(primitive->kind);
    const uint32_t first = copy->mesh->position_count;
    const uint32_t absent = copy->piece->texcoords.place.json ? 0 : MESH_NO_INDEX;
    for (size_t i = range.begin; i < range.end; i++)
        elements->positions[start + i] = first + primitive->corners[i];
    for (size_t i = range.begin; elements->texcoords && i < range.end; i++)
        elements->texcoords[start + i] = elements->positions[start + i] | absent;
}

static void add_elements(mesh *mesh, const piece *piece, uint32_t slot, pool *pool)
{
    const gltf_primitive *primitive = &piece->primitive;
    mesh_elements *elements = &mesh->elements[primitive->kind];
    elements->runs[elements->run_count++] = (mesh_run){elements->count, slot, 0};
    pool_run_ranges(pool, (size_t)primitive->element_count * corner_count(primitive->kind),
                    JOB_SIZE, copy_corners, &(corner_copy){mesh, piece});
    elements->count += primitive->element_count;
}

static bool add_piece(reader *reader, const piece *piece, uint32_t slot, gltf_bending bending,
                      bool *has_alphas)
{
    mesh *mesh = reader->mesh;
    const uint32_t first = mesh->position_count;
    gltf_accessor tangents;
    if (!read_vertices(&piece->primitive, bending) ||
        (piece->has_tangents && !open_attribute(&piece->primitive, "TANGENT", 4, &tangents)))
        return false;
    if (piece->has_tangents)
        gltf_accessor_read(&tangents, piece->primitive.vertices, mesh->tangents[first], 4);
    if (piece->texcoords.place.json)
        read_texcoords(&piece->texcoords, piece->primitive.vertices, mesh->texcoords + first);
    if (mesh->second_texcoords && piece->second_texcoords.place.json)
        read_texcoords(&piece->second_texcoords, piece->primitive.vertices,
                       mesh->second_texcoords + first);

    if (piece->colors.place.json && !read_colors(piece, mesh->colors + first, has_alphas))
        return reader_out_of_memory(reader);
    add_elements(mesh, piece, slot, reader->pool);
    mesh->position_count += piece->primitive.vertices.count;
    return true;
}

static bool continues_fan(const uint32_t previous[3], const uint32_t corners[3])
{
    return corners[0] == previous[0] && corners[1] == previous[2];
}

// An importer sends each polygon as a fan. Its normals are generated as for any other format.
static bool restore_polygons(reader *reader)
{
    mesh *mesh = reader->mesh;
    free(reader->smoothing_groups);
    reader->smoothing_groups = NULL;
    const uint32_t *corners = mesh->elements[TRIANGLES].positions;
    const size_t count = mesh->elements[TRIANGLES].count;
    mesh->diagonals = memory_zeroed(count, sizeof *mesh->diagonals);
    for (size_t i = 1; mesh->diagonals && i < count; i++) {
        if (continues_fan(corners + 3 * (i - 1), corners + 3 * i)) {
            mesh->diagonals[i - 1] |= DIAGONAL_TO_NEXT;
            mesh->diagonals[i] |= DIAGONAL_TO_PREVIOUS;
        }
    }
    return (mesh->diagonals && triangulate_concave(mesh, reader->pool)) ||
           reader_out_of_memory(reader);
}

// Joins `count` primitives into the reader's mesh, which stays empty if none can be drawn.
static bool join_primitives(const gltf_meshes *meshes, gltf_value primitive, uint32_t count,
                            gltf_bending bending, bool *has_alphas)
{
    reader *reader = primitive.document->reader;
    SCOPED_FREE piece *pieces = memory_zeroed(count, sizeof *pieces);
    if (!pieces)
        return reader_out_of_memory(reader);
    totals totals = {.plan = {.run_count = count}};

    bool is_read = true;
    for (uint32_t i = 0; is_read && i < count; i++, primitive = gltf_next(primitive))
        is_read = open_piece(&pieces[i], meshes->materials, primitive, &totals);
    is_read = is_read && (totals.plan.vertex_count == 0 || allocate_mesh(reader, &totals));
    for (uint32_t i = 0; i < count; i++) {
        is_read = is_read && (pieces[i].primitive.element_count == 0 ||
                              add_piece(reader, &pieces[i], i, bending, has_alphas));
        close_primitive(&pieces[i].primitive);
    }
    is_read = is_read &&
              (totals.plan.vertex_count == 0 || rigging_finish(reader, bending.joint_count > 0));
    is_read = is_read && (!meshes->has_polygons || restore_polygons(reader));
    reader->mesh->is_split_at_edges = meshes->is_split_at_edges;
    deformation *deformation = &reader->mesh->deformation;
    deformation->is_flat =
        !deformation_is_rigid(deformation) && !totals.plan.has_normals && !meshes->has_polygons;
    return is_read;
}

// Sharing

// A primitive with fewer corners is not worth an instance of its own.
enum { LEAST_SPLIT_CORNERS = 3000 };

static gltf_value indices_of(gltf_value primitive)
{
    return gltf_lookup(gltf_member(primitive, "indices"), GLTF_ACCESSORS);
}

static void count_use(const gltf_meshes *meshes, gltf_value accessor)
{
    if (accessor.json && meshes->accessor_uses[accessor.index] < 2)
        meshes->accessor_uses[accessor.index]++;
}

bool gltf_meshes_open(gltf_meshes *meshes, gltf_materials *materials)
{
    const gltf_document *document = materials->document;
    *meshes = (gltf_meshes){document, materials,
                            .accessor_uses = gltf_table(document, GLTF_ACCESSORS, 1)};
    const gltf_value about = gltf_extension(gltf_root(document), GLTF_IMPORT);
    meshes->has_polygons = gltf_boolean(about, "polygons", false);
    meshes->is_split_at_edges = gltf_boolean(about, "splitAtEdges", false);
    if (!meshes->accessor_uses)
        return false;
    for (uint32_t i = 0; i < document->counts[GLTF_MESHES]; i++) {
        GLTF_FOR_EACH (primitive, gltf_member(gltf_item(document, GLTF_MESHES, i), "primitives")) {
            count_use(meshes, positions_of(primitive));
            count_use(meshes, indices_of(primitive));
        }
    }
    return true;
}

static bool may_be_shared(const gltf_meshes *meshes, gltf_value primitive)
{
    const gltf_value positions = positions_of(primitive), indices = indices_of(primitive);
    return positions.json && meshes->accessor_uses[positions.index] > 1 &&
           (!indices.json || meshes->accessor_uses[indices.index] > 1);
}

// Splats are a cloud, and another mesh may have a large primitive among different neighbours.
static bool stands_alone(const gltf_meshes *meshes, gltf_value primitive)
{
    const gltf_value indices = indices_of(primitive);
    if (gltf_is_splats(primitive))
        return true;
    return may_be_shared(meshes, primitive) &&
           gltf_number(indices.json ? indices : positions_of(primitive), "count", 0) >=
               LEAST_SPLIT_CORNERS;
}

static void add_to_key(gltf_meshes *meshes, const void *bytes, size_t size)
{
    ARENA_APPEND(meshes->document->reader->arena, meshes->key, bytes, size);
}

// A string follows its length, so no two values have one key.
static void add_json_to_key(gltf_meshes *meshes, gltf_value value)
{
    const json_node *json = value.json;
    const char *name = json && json->name ? json->name : "";
    const char *string = json_is(json, JSON_STRING) ? json->string : "";
    const double numbers[] = {(double)json_count(json), (double)strlen(name),
                              (double)strlen(string), json_number(json)};
    add_to_key(meshes, numbers, sizeof numbers);
    add_to_key(meshes, name, strlen(name));
    add_to_key(meshes, string, strlen(string));
    GLTF_FOR_EACH (child, value)
        add_json_to_key(meshes, child);
}

static void add_primitive_to_key(gltf_meshes *meshes, gltf_value primitive)
{
    const gltf_needs needs = gltf_materials_needs(meshes->materials, primitive);
    const gltf_value attributes = gltf_member(primitive, "attributes");
    const bool has_tangents = needs.tangents && gltf_member(attributes, "TANGENT").json,
               has_alpha = needs.alpha && gltf_member(attributes, "COLOR_0").json;
    const uint32_t numbers[] = {needs.uv_sets[0], needs.uv_sets[needs.uv_set_count > 1],
                                2u * has_tangents + has_alpha};
    add_to_key(meshes, numbers, sizeof numbers);
    add_json_to_key(meshes, attributes);
    add_json_to_key(meshes, gltf_member(primitive, "indices"));
    add_json_to_key(meshes, gltf_member(primitive, "mode"));
    add_json_to_key(meshes, gltf_member(primitive, "targets"));
    add_json_to_key(meshes, gltf_extension(primitive, "KHR_draco_mesh_compression"));
}

// Primitives that no other mesh can have are known by their place in the file, which is quicker.
static table_key write_key(gltf_meshes *meshes, gltf_value first, uint32_t place, uint32_t count,
                           gltf_bending bending)
{
    bool is_shared = true;
    gltf_value primitive = first;
    for (uint32_t i = 0; is_shared && i < count; i++, primitive = gltf_next(primitive))
        is_shared = may_be_shared(meshes, primitive);
    meshes->key.count = 0;
    if (!is_shared)
        add_to_key(meshes, (uint32_t[]){first.index, place, count}, sizeof(uint32_t[3]));
    for (uint32_t i = 0; is_shared && i < count; i++, first = gltf_next(first))
        add_primitive_to_key(meshes, first);
    return (table_key){(uint64_t)bending.joint_count << 2 | 2u * bending.is_morphed | is_shared,
                       meshes->key.items, meshes->key.count};
}

// `first` is the primitive at `place` in its mesh.
static bool add_submesh(gltf_meshes *meshes, gltf_value first, uint32_t place, uint32_t count,
                        gltf_bending bending)
{
    arena *arena = first.document->reader->arena;
    const table_key key = write_key(meshes, first, place, count, bending);
    const uint32_t next = (uint32_t)meshes->stored.count;
    const gltf_submesh submesh = {key_table_add(arena, &meshes->keys, key, next), first, count, 0};
    if (submesh.stored == next)
        ARENA_ADD(arena, meshes->stored, (gltf_stored_mesh){submesh, bending, .number = 0});
    return ARENA_ADD(arena, meshes->submeshes, submesh);
}

bool gltf_meshes_add(gltf_meshes *meshes, gltf_value mesh, gltf_bending bending)
{
    GLTF_FOR_EACH (primitive, gltf_member(mesh, "primitives"))
        if (!gltf_materials_use(meshes->materials, primitive))
            return false;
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

// Reading the stored meshes, on all threads

// Helpers read this many meshes before the loading thread adds them, reports and may be cancelled.
enum { WAVE_SIZE = 2048, MOST_MESHES_PER_JOB = 32 };

// A larger mesh is repaired on the loading thread, which has every thread make its normals.
enum { MOST_HELPER_ELEMENTS = 1 << 16 };

// What a helper has made of one mesh.
typedef struct attempt {
    mesh mesh;
    uint32_t *smoothing_groups;
    bool is_read, is_repaired, is_given_up;
    uint32_t missed_view; // As in the document.
} attempt;

typedef struct wave {
    const gltf_meshes *meshes;
    gltf_stored_mesh *stored;
    attempt *attempts;
} wave;

static void forget_attempt(attempt *attempt)
{
    mesh_free(&attempt->mesh);
    free(attempt->smoothing_groups);
    attempt->smoothing_groups = NULL;
}

static void attempt_meshes(void *context, job_range range)
{
    const wave *wave = context;
    tumble_error error;
    SCOPED(arena_free) arena arena = {0};
    gltf_document document = *wave->meshes->document;
    reader helper = reader_helper(document.reader, &arena, NULL, &error);
    document.reader = &helper;
    for (size_t i = range.begin; i < range.end; i++) {
        attempt *attempt = &wave->attempts[i];
        gltf_stored_mesh *stored = &wave->stored[i];
        gltf_value first = stored->source.first;
        if (attempt->is_read || attempt->is_given_up || gltf_is_splats(first))
            continue;
        first.document = &document;
        helper.mesh = &attempt->mesh;
        helper.lost_warning = false;
        error.status = TUMBLE_OK;
        helper.weights.count = helper.offsets.count = attempt->missed_view = 0;
        document.missed_view = &attempt->missed_view;
        const bool is_joined = join_primitives(wave->meshes, first, stored->source.count,
                                               stored->bending, &stored->has_alphas);
        attempt->is_repaired = mesh_element_count(helper.mesh) <= MOST_HELPER_ELEMENTS;
        attempt->is_read = is_joined && (!attempt->is_repaired || reader_repair_mesh(&helper)) &&
                           !helper.lost_warning;
        attempt->smoothing_groups = helper.smoothing_groups;
        helper.smoothing_groups = NULL;
        attempt->is_given_up = !attempt->is_read && !attempt->missed_view;
        if (!attempt->is_read)
            forget_attempt(attempt);
    }
}

// Between the rounds, the loading thread fetches the bytes that the helpers missed.
static bool attempt_wave(const wave *wave, size_t count)
{
    enum { MOST_ROUNDS = 5, JOBS_PER_WORKER = 8 };
    const gltf_document *document = wave->meshes->document;
    pool *pool = document->reader->pool;
    const size_t job_size =
        CLAMP(count / JOBS_PER_WORKER / pool_worker_count(pool), 1, MOST_MESHES_PER_JOB);
    bool has_missed = count > 1 && pool_worker_count(pool) > 1;
    for (int round = 0; has_missed && round < MOST_ROUNDS; round++) {
        pool_run_ranges(pool, count, job_size, attempt_meshes, (void *)wave);
        has_missed = false;
        for (size_t i = 0; i < count; i++) {
            const uint32_t view = wave->attempts[i].missed_view;
            has_missed |= view > 0;
            if (view &&
                !gltf_view_bytes(gltf_item(document, GLTF_BUFFER_VIEWS, view - 1), &(byte_span){0}))
                return false;
        }
    }
    return true;
}

static bool add_stored(const gltf_meshes *meshes, gltf_stored_mesh *stored, attempt *attempt)
{
    const gltf_value first = stored->source.first;
    reader *reader = first.document->reader;
    if (attempt->is_read) {
        mesh_free(reader->mesh);
        free(reader->smoothing_groups);
        *reader->mesh = attempt->mesh;
        reader->smoothing_groups = attempt->smoothing_groups;
        attempt->mesh = (mesh){0};
        attempt->smoothing_groups = NULL;
    } else if (!(gltf_is_splats(first) ? gltf_read_splats(first)
                                       : join_primitives(meshes, first, stored->source.count,
                                                         stored->bending, &stored->has_alphas))) {
        return false;
    }
    stored->is_empty = reader->mesh->position_count == 0;
    return stored->is_empty ||
           (((attempt->is_read && attempt->is_repaired) || reader_repair_mesh(reader)) &&
            reader_add_repaired_mesh(reader, &stored->number));
}

bool gltf_meshes_read(gltf_meshes *meshes)
{
    reader *reader = meshes->document->reader;
    const size_t total = meshes->stored.count;
    attempt *attempts = arena_allocate(reader->arena, MIN(total, WAVE_SIZE), sizeof *attempts);
    bool is_read = attempts;
    for (size_t first = 0; is_read && first < total; first += WAVE_SIZE) {
        const size_t count = MIN(total - first, WAVE_SIZE);
        const wave wave = {meshes, meshes->stored.items + first,
                           memset(attempts, 0, count * sizeof *attempts)};
        is_read = attempt_wave(&wave, count);
        for (size_t i = 0; i < count; i++) {
            is_read = is_read && add_stored(meshes, &wave.stored[i], &attempts[i]) &&
                      reader_progress(reader, (double)(first + i + 1) / (double)total);
            forget_attempt(&attempts[i]);
        }
    }
    return is_read;
}
