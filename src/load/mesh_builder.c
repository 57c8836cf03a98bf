#include "load/mesh_builder.h"

#include "math/color.h"
#include "mesh/split.h"
#include "mesh/triangulate/triangulate.h"

// The numbers in one value.
static const uint8_t widths[CORNER_PROPERTY_COUNT] = {3, 3, 2, 2, 3};

static size_t value_count(const mesh_builder *builder, corner_property property)
{
    return property == CORNER_POSITION ? builder->positions.count
                                       : builder->values[property].count / widths[property];
}

bool mesh_builder_add_values(mesh_builder *builder, corner_property property,
                             const number_array *numbers, size_t stride, value_range *range)
{
    assert(stride > 0);
    const size_t width = widths[property], given = stride < width ? stride : width;
    const size_t first = value_count(builder, property);
    const size_t count = numbers->count < given ? 0 : (numbers->count - given) / stride + 1;
    if (!reader_check_count(builder->reader, first + count, "vertices"))
        return false;
    if (!(property == CORNER_POSITION ? LIST_EXTEND(builder->positions, count, 0)
                                      : LIST_EXTEND(builder->values[property], count * width, 0)))
        return reader_out_of_memory(builder->reader);
    const number_array from = *numbers;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < width; k++) {
            const double value = k < given ? number_array_at(&from, i * stride + k) : 0;
            if (property == CORNER_POSITION)
                builder->positions.items[first + i][k] = value;
            else
                builder->values[property].items[(first + i) * width + k] = (float)value;
        }
    }
    builder->reader->mesh->position_count = (uint32_t)builder->positions.count;
    *range = (value_range){(uint32_t)first, (uint32_t)count};
    return true;
}

// One polygon of a batch, and the elements that it becomes.
typedef struct polygon {
    size_t number, first_corner;
    uint32_t size;
    element_kind kind;
    uint32_t element_count;
} polygon;

// Returns the entry's value, counted within the input's range, or MESH_NO_INDEX.
static inline uint32_t look_up(const corner_input *input, size_t entry)
{
    size_t index = entry;
    if (input->indices) {
        const size_t at = entry * (input->stride ? input->stride : 1);
        index = at < input->index_count ? (uint32_t)input->indices[at] : SIZE_MAX;
    }
    return index < input->values.count ? (uint32_t)index : MESH_NO_INDEX;
}

// Returns the builder's number for the value at a corner of the polygon, or MESH_NO_INDEX.
static inline uint32_t corner_value(const polygon_batch *batch, const corner_input *input,
                                    const polygon *polygon, uint32_t corner)
{
    size_t entry = polygon->first_corner + corner;
    if (input->mapping == PER_POSITION)
        entry = look_up(&batch->inputs[CORNER_POSITION], entry);
    else if (input->mapping != PER_CORNER)
        entry = input->mapping == PER_POLYGON ? polygon->number : 0;
    const uint32_t index = look_up(input, entry);
    return index == MESH_NO_INDEX ? index : input->values.first + index;
}

// Appends the indices of one property for all of the polygon's elements. The list has room.
static inline void add_corners(index_list *indices, const polygon_batch *batch,
                               const corner_input *input, const polygon *polygon)
{
    const uint32_t width = corner_count(polygon->kind);
    uint32_t *added = indices->items + indices->count;
    indices->count += (size_t)polygon->element_count * width;
    for (uint32_t i = 0; i < width; i++)
        added[i] = corner_value(batch, input, polygon, i);
    // Each later element shares all but its last corner with the element before.
    for (uint32_t i = 1; i < polygon->element_count; i++, added += width) {
        uint32_t *next = added + width;
        if (polygon->kind == LINES) {
            next[0] = added[1];
        } else {
            // A strip keeps its winding by replacing its first and its second corner in turn.
            const bool keeps_first = batch->shape != SHAPE_TRIANGLE_STRIP || i % 2 == 0;
            next[0] = added[keeps_first ? 0 : 2];
            next[1] = added[keeps_first ? 2 : 1];
        }
        next[width - 1] = corner_value(batch, input, polygon, i + width - 1);
    }
}

static bool add_triangle_notes(mesh_builder *builder, const polygon_batch *batch,
                               const polygon *polygon, size_t repeats)
{
    const uint32_t count = polygon->element_count;
    index_list *groups = &builder->smoothing_groups;
    if (!LIST_RESERVE_AHEAD(builder->diagonals, count, repeats) ||
        (batch->smoothing_groups && !LIST_RESERVE_AHEAD(*groups, count, repeats)))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        builder->diagonals.items[builder->diagonals.count++] =
            batch->shape == SHAPE_POLYGON ? triangulate_fan_diagonals(i, count) : 0;
        if (batch->smoothing_groups)
            groups->items[groups->count++] = batch->smoothing_groups[polygon->number];
    }
    return true;
}

// About `repeats` more such polygons will follow. Returns false when out of memory.
static bool add_polygon(mesh_builder *builder, const polygon_batch *batch, const polygon *polygon,
                        size_t repeats)
{
    const element_kind kind = polygon->kind;
    index_list *lists = builder->corners[kind];
    const size_t first = lists[CORNER_POSITION].count;
    const size_t added = (size_t)polygon->element_count * corner_count(kind);
    for (corner_property property = 0; property < CORNER_PROPERTY_COUNT; property++) {
        if (batch->inputs[property].values.count == 0)
            continue;
        // Corners of earlier batches that lacked the property get MESH_NO_INDEX.
        if (!LIST_PAD(lists[property], first, 0xff) ||
            !LIST_RESERVE_AHEAD(lists[property], added, repeats))
            return false;
        add_corners(&lists[property], batch, &batch->inputs[property], polygon);
    }
    const uint32_t material =
        batch->materials ? batch->materials[polygon->number] : batch->material;
    const mesh_run run = {(uint32_t)(first / corner_count(kind)), material, batch->part};
    return mesh_continue_run(&builder->reader->mesh->elements[kind], &builder->run_capacities[kind],
                             run) &&
           (kind != TRIANGLES || add_triangle_notes(builder, batch, polygon, repeats));
}

static bool has_positions(const polygon_batch *batch, const polygon *polygon)
{
    for (uint32_t i = 0; i < polygon->size; i++)
        if (look_up(&batch->inputs[CORNER_POSITION], polygon->first_corner + i) == MESH_NO_INDEX)
            return false;
    return true;
}

bool mesh_builder_add_polygons(mesh_builder *builder, const polygon_batch *batch)
{
    reader *reader = builder->reader;
    const corner_input *positions = &batch->inputs[CORNER_POSITION];
    assert(positions->mapping == PER_CORNER);
    const size_t stride = positions->stride ? positions->stride : 1;
    const size_t corner_total = positions->indices ? (positions->index_count + stride - 1) / stride
                                                   : positions->values.count;
    for (polygon polygon = {0}; polygon.number < batch->count;
         polygon.number++, polygon.first_corner += polygon.size) {
        polygon.size = batch->sizes ? (uint32_t)batch->sizes[polygon.number] : batch->size;
        const size_t corners_left = corner_total - polygon.first_corner;
        if (polygon.size > corners_left || (polygon.size == 0 && !batch->sizes)) {
            builder->skipped_count += batch->count - polygon.number;
            break;
        }
        if (polygon.size > LOAD_MAX_FACE_CORNERS && batch->shape == SHAPE_POLYGON)
            return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                               "a face of '%s' is past the limit of %d corners", builder->name,
                               LOAD_MAX_FACE_CORNERS);
        polygon.kind = batch->shape == SHAPE_LINE_STRIP                     ? LINES
                       : batch->shape == SHAPE_POLYGON && polygon.size == 1 ? POINTS
                       : batch->shape == SHAPE_POLYGON && polygon.size == 2 ? LINES
                                                                            : TRIANGLES;
        if (polygon.size < corner_count(polygon.kind))
            continue;
        polygon.element_count = polygon.size - polygon.kind;
        if (!has_positions(batch, &polygon))
            builder->skipped_count++;
        else if (!add_polygon(builder, batch, &polygon, corners_left / polygon.size - 1))
            return reader_out_of_memory(reader);
    }
    size_t element_count = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        element_count += builder->corners[kind][CORNER_POSITION].count / corner_count(kind);
    return reader_check_count(reader, element_count, "elements");
}

static bool is_used(const mesh_builder *builder, corner_property property)
{
    return builder->corners[POINTS][property].count || builder->corners[LINES][property].count ||
           builder->corners[TRIANGLES][property].count;
}

// Returns false when out of memory.
static bool move_into_mesh(mesh_builder *builder, mesh *mesh)
{
    for (corner_property property = CORNER_NORMAL; property < CORNER_PROPERTY_COUNT; property++) {
        if (!is_used(builder, property))
            LIST_FREE(builder->values[property]);
        for (element_kind kind = 0; builder->values[property].count && kind <= TRIANGLES; kind++)
            if (!LIST_PAD(builder->corners[kind][property],
                          builder->corners[kind][CORNER_POSITION].count, 0xff))
                return false;
    }
    mesh->normal_count = (uint32_t)value_count(builder, CORNER_NORMAL);
    mesh->texcoord_count = (uint32_t)value_count(builder, CORNER_TEXCOORD);
    mesh->positions = LIST_TAKE(builder->positions);
    mesh->normals = (float(*)[3])LIST_TAKE(builder->values[CORNER_NORMAL]);
    mesh->texcoords = (float(*)[2])LIST_TAKE(builder->values[CORNER_TEXCOORD]);
    mesh->diagonals = LIST_TAKE(builder->diagonals);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        index_list *lists = builder->corners[kind];
        mesh_elements *elements = &mesh->elements[kind];
        elements->count = (uint32_t)(lists[CORNER_POSITION].count / corner_count(kind));
        elements->positions = LIST_TAKE(lists[CORNER_POSITION]);
        elements->normals = LIST_TAKE(lists[CORNER_NORMAL]);
        elements->texcoords = LIST_TAKE(lists[CORNER_TEXCOORD]);
    }
    assert(builder->smoothing_groups.count == 0 ||
           builder->smoothing_groups.count == mesh->elements[TRIANGLES].count);
    builder->reader->smoothing_groups = LIST_TAKE(builder->smoothing_groups);
    return true;
}

// Returns false when out of memory.
static bool apply_colors(mesh_builder *builder, mesh *mesh)
{
    const float *channels = builder->values[CORNER_COLOR].items;
    const size_t count = value_count(builder, CORNER_COLOR);
    SCOPED_FREE uint32_t *palette = memory_allocate(count, sizeof *palette);
    if (!palette)
        return false;
    const float full_scale = color_guess_full_scale(color_highest(channels, 3 * count));
    bool are_white = true;
    for (size_t i = 0; i < count; i++, channels += 3) {
        palette[i] = builder->has_linear_colors && full_scale == 1
                         ? color_pack_linear(channels)
                         : color_pack_scaled(channels, full_scale);
        are_white &= palette[i] == UINT32_MAX;
    }
    uint32_t *colors[ELEMENT_KIND_COUNT];
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        colors[kind] = builder->corners[kind][CORNER_COLOR].items;
        for (size_t i = 0; i < builder->corners[kind][CORNER_COLOR].count; i++)
            colors[kind][i] = colors[kind][i] == MESH_NO_INDEX ? 0 : palette[colors[kind][i]];
    }
    return are_white || split_by_colors(mesh, colors);
}

// Returns false when out of memory.
static bool apply_second_texcoords(mesh_builder *builder, mesh *mesh)
{
    uint32_t *indices[ELEMENT_KIND_COUNT];
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        indices[kind] = builder->corners[kind][CORNER_SECOND_TEXCOORD].items;
    SCOPED_FREE uint32_t *keys = split_positions(mesh, indices, MESH_NO_INDEX);
    if (!keys)
        return false;
    mesh->second_texcoords = memory_zeroed(mesh->position_count, sizeof *mesh->second_texcoords);
    const float *values = builder->values[CORNER_SECOND_TEXCOORD].items;
    for (uint32_t i = 0; mesh->second_texcoords && i < mesh->position_count; i++)
        for (size_t k = 0; keys[i] != MESH_NO_INDEX && k < 2; k++) {
            const float value = values[2 * (size_t)keys[i] + k];
            mesh->second_texcoords[i][k] = isfinite(value) ? value : 0;
        }
    return mesh->second_texcoords;
}

bool mesh_builder_finish(mesh_builder *builder)
{
    reader *reader = builder->reader;
    mesh *mesh = reader->mesh;
    assert(!mesh->positions && !reader->smoothing_groups);
    if (builder->skipped_count)
        READER_WARN(reader, TUMBLE_WARNING_BAD_INDEX,
                    "skipped %zu of the faces of '%s', which name a vertex that does not exist",
                    builder->skipped_count, builder->name);
    // Concave polygons are cut last, since that reorders the corners.
    return (move_into_mesh(builder, mesh) &&
            (!is_used(builder, CORNER_COLOR) || apply_colors(builder, mesh)) &&
            (!is_used(builder, CORNER_SECOND_TEXCOORD) || apply_second_texcoords(builder, mesh)) &&
            triangulate_concave(mesh, reader->pool)) ||
           reader_out_of_memory(reader);
}

void mesh_builder_free(mesh_builder *builder)
{
    LIST_FREE(builder->positions);
    LIST_FREE(builder->diagonals);
    LIST_FREE(builder->smoothing_groups);
    for (corner_property property = 0; property < CORNER_PROPERTY_COUNT; property++) {
        LIST_FREE(builder->values[property]);
        for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
            LIST_FREE(builder->corners[kind][property]);
    }
}
