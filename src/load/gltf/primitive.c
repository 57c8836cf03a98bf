#include "load/gltf/primitive.h"

#include "os/memory.h"

#include <inttypes.h>
#include <string.h>

typedef enum primitive_mode {
    MODE_POINTS,
    MODE_LINES,
    MODE_LINE_LOOP,
    MODE_LINE_STRIP,
    MODE_TRIANGLES,
    MODE_TRIANGLE_STRIP,
    MODE_TRIANGLE_FAN,
} primitive_mode;

static gltf_value draco_extension(const gltf_primitive *primitive)
{
    return gltf_extension(primitive->place, "KHR_draco_mesh_compression");
}

#ifdef HAVE_DRACO

static bool decompress(gltf_primitive *primitive)
{
    gltf_value view;
    gltf_bytes bytes;
    if (!gltf_follow(gltf_member(draco_extension(primitive), "bufferView"), GLTF_BUFFER_VIEWS,
                     &view) ||
        !gltf_view_bytes(primitive->storage, view, &bytes))
        return false;
    const draco_result result = draco_decode(&primitive->draco, bytes.start, bytes.size);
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
    const gltf_value positions =
        gltf_member(gltf_member(primitive->place, "attributes"), "POSITION");
    return gltf_member(gltf_lookup(positions, GLTF_ACCESSORS), "bufferView").json ||
           reader_fail(positions.document->reader, TUMBLE_ERROR_UNSUPPORTED,
                       "needs Draco, and this build is without it (-Ddraco=enabled)");
}

#define use_decompressed(primitive, name, least_width, accessor) true
#define draco_destroy(mesh)

#endif

bool gltf_primitive_attribute(const gltf_primitive *primitive, const char *name,
                              uint32_t least_width, gltf_accessor *accessor)
{
    const gltf_value reference = gltf_member(gltf_member(primitive->place, "attributes"), name);
    return gltf_accessor_open(accessor, primitive->storage, reference, least_width) &&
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

static bool read_elements(gltf_primitive *primitive, primitive_mode mode)
{
    reader *reader = primitive->place.document->reader;
    gltf_accessor accessor;
    if (!gltf_accessor_open(&accessor, primitive->storage, gltf_member(primitive->place, "indices"),
                            1) ||
        !use_decompressed(primitive, NULL, 1, &accessor) || !gltf_accessor_check_backed(&accessor))
        return false;
    const bool is_indexed = accessor.place.json;
    if (is_indexed && (accessor.component == GLTF_FLOAT || accessor.width != 1))
        return gltf_fail(accessor.place, "holds indices, but not as single integers");
    const uint32_t index_count = is_indexed ? accessor.count : primitive->stored_count;
    primitive->kind = mode == MODE_POINTS ? POINTS : mode < MODE_TRIANGLES ? LINES : TRIANGLES;
    primitive->element_count = count_elements(mode, primitive->kind, index_count);
    if (!reader_check_count(reader, primitive->element_count, "elements"))
        return false;
    primitive->corners =
        memory_allocate(primitive->element_count, corner_count(primitive->kind) * sizeof(uint32_t));
    uint32_t *indices = is_indexed ? memory_allocate(index_count, sizeof *indices) : NULL;
    const bool has_room = primitive->corners && (indices || !is_indexed);
    if (has_room && indices)
        gltf_accessor_read_indices(&accessor, indices);
    if (has_room)
        assemble(primitive, mode, indices, index_count);
    free(indices);
    return has_room || reader_out_of_memory(reader);
}

static int compare_indices(const void *a, const void *b)
{
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void select_scattered(gltf_primitive *primitive, size_t count)
{
    gltf_selection *vertices = &primitive->vertices;
    memcpy(vertices->indices, primitive->corners, count * sizeof(uint32_t));
    qsort(vertices->indices, count, sizeof(uint32_t), compare_indices);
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
    uint32_t *corners = primitive->corners, least = UINT32_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = corners[i] < least ? corners[i] : least;
        most = corners[i] > most ? corners[i] : most;
    }
    const uint32_t range = most - least + 1;
    gltf_selection *vertices = &primitive->vertices;
    vertices->indices = memory_allocate(range < count ? range : count, sizeof(uint32_t));
    if (!vertices->indices)
        return reader_out_of_memory(primitive->place.document->reader);
    if (range > count) {
        select_scattered(primitive, count);
        return true;
    }
    for (; vertices->count < range; vertices->count++)
        vertices->indices[vertices->count] = least + vertices->count;
    for (size_t i = 0; i < count; i++)
        corners[i] -= least;
    return true;
}

bool gltf_primitive_open(gltf_primitive *primitive, gltf_storage *storage, gltf_value place)
{
    *primitive = (gltf_primitive){.storage = storage, .place = place};
    uint64_t mode = MODE_TRIANGLES;
    gltf_accessor positions;
    if ((gltf_member(place, "mode").json && !gltf_size(place, "mode", &mode)) ||
        (draco_extension(primitive).json && !decompress(primitive)) ||
        !gltf_primitive_attribute(primitive, "POSITION", 3, &positions) ||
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

void gltf_primitive_close(gltf_primitive *primitive)
{
    draco_destroy(primitive->draco);
    free(primitive->corners);
    free(primitive->vertices.indices);
}
