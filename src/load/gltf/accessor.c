#include "load/gltf/accessor.h"

#include "os/memory.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_STRIDE = 1 << 14, MAX_UNBACKED_COUNT = 1 << 16 };

size_t gltf_component_size(gltf_component component)
{
    return component <= GLTF_UINT8 ? 1 : component <= GLTF_UINT16 ? 2 : 4;
}

static size_t element_size(const gltf_accessor *accessor)
{
    return accessor->width * gltf_component_size(accessor->component);
}

static bool read_component_type(gltf_value object, gltf_component *component)
{
    uint64_t number;
    if (!gltf_size(object, "componentType", &number))
        return false;
    if (number < GLTF_INT8 || number > GLTF_FLOAT)
        return gltf_fail(object, "has the unknown 'componentType' %" PRIu64, number);
    *component = (gltf_component)number;
    return true;
}

// The columns of small matrices are padded, but no property that is read here may be one of those.
static bool read_width(gltf_accessor *accessor, uint32_t least_width)
{
    static const struct {
        const char *name;
        uint32_t width;
    } types[] = {{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
    const char *name = gltf_string(accessor->place, "type", "");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(name, types[i].name) == 0)
            accessor->width = types[i].width;
    return accessor->width >= least_width ||
           gltf_fail(accessor->place, "has the type '%.20s', where %u numbers are needed", name,
                     least_width);
}

// Finds `count` elements of `size` bytes in the view that `object` names.
static bool locate(gltf_storage *storage, gltf_value object, uint32_t count, size_t size,
                   size_t *stride, const uint8_t **start)
{
    gltf_value view;
    gltf_bytes bytes;
    uint64_t offset, step = 0;
    if (!gltf_follow(gltf_member(object, "bufferView"), GLTF_BUFFER_VIEWS, &view) ||
        !gltf_optional_size(object, "byteOffset", &offset) ||
        (stride && !gltf_optional_size(view, "byteStride", &step)) ||
        !gltf_view_bytes(storage, view, &bytes))
        return false;
    step = step ? step : size;
    if (step < size || step > MAX_STRIDE)
        return gltf_fail(object,
                         "has elements of %zu bytes, but bufferViews[%u] has a stride of %" PRIu64,
                         size, view.index, step);
    const uint64_t end = offset + (count ? (count - 1) * step + size : 0);
    if (end > bytes.size)
        return gltf_fail(object, "ends at byte %" PRIu64 " of bufferViews[%u], which has %zu", end,
                         view.index, bytes.size);
    *start = bytes.start + offset;
    if (stride)
        *stride = (size_t)step;
    return true;
}

static uint32_t read_unsigned(const uint8_t *bytes, gltf_component component)
{
    const size_t size = gltf_component_size(component);
    return size == 1   ? *bytes
           : size == 2 ? gltf_little_endian(bytes, 2)
                       : gltf_little_endian(bytes, 4);
}

static uint32_t sparse_index(const gltf_accessor *accessor, uint32_t i)
{
    const gltf_component component = accessor->sparse_component;
    return read_unsigned(accessor->sparse_indices + i * gltf_component_size(component), component);
}

static bool open_sparse(gltf_accessor *accessor, gltf_storage *storage, gltf_value sparse)
{
    const gltf_value indices = gltf_member(sparse, "indices");
    uint64_t count;
    if (!gltf_size(sparse, "count", &count) ||
        !read_component_type(indices, &accessor->sparse_component))
        return false;
    if (count > accessor->count)
        return gltf_fail(sparse, "replaces %" PRIu64 " of its %u elements", count, accessor->count);
    accessor->sparse_count = (uint32_t)count;
    if (!locate(storage, indices, accessor->sparse_count,
                gltf_component_size(accessor->sparse_component), NULL, &accessor->sparse_indices) ||
        !locate(storage, gltf_member(sparse, "values"), accessor->sparse_count,
                element_size(accessor), NULL, &accessor->sparse_values))
        return false;
    for (uint32_t i = 0; i < accessor->sparse_count; i++)
        if (sparse_index(accessor, i) >= accessor->count)
            return gltf_fail(sparse, "replaces element %u, but has only %u",
                             sparse_index(accessor, i), accessor->count);
    return true;
}

bool gltf_accessor_open(gltf_accessor *accessor, gltf_storage *storage, gltf_value reference,
                        uint32_t least_width)
{
    *accessor = (gltf_accessor){0};
    if (!reference.json)
        return true;
    uint64_t count;
    if (!gltf_follow(reference, GLTF_ACCESSORS, &accessor->place) ||
        !gltf_size(accessor->place, "count", &count) ||
        !read_component_type(accessor->place, &accessor->component) ||
        !read_width(accessor, least_width))
        return false;
    const gltf_value place = accessor->place, sparse = gltf_member(place, "sparse");
    if (count > 3 * (uint64_t)LOAD_MAX_ELEMENTS)
        return reader_fail(place.document->reader, TUMBLE_ERROR_LIMIT,
                           "accessors[%u] has %" PRIu64 " elements, which is past the limit",
                           place.index, count);
    accessor->count = (uint32_t)count;
    accessor->is_normalized = gltf_boolean(place, "normalized", false);
    if (count == 0)
        return true;
    if (gltf_member(place, "bufferView").json &&
        !locate(storage, place, accessor->count, element_size(accessor), &accessor->stride,
                &accessor->start))
        return false;
    return !sparse.json || open_sparse(accessor, storage, sparse);
}

bool gltf_accessor_require(const gltf_accessor *accessor, uint32_t count)
{
    return !accessor->place.json || accessor->count >= count ||
           gltf_fail(accessor->place, "has %u elements, where %u are needed", accessor->count,
                     count);
}

bool gltf_accessor_cover(gltf_accessor *accessor, uint32_t vertex_count)
{
    if (accessor->count == 0)
        *accessor = (gltf_accessor){0};
    return gltf_accessor_require(accessor, vertex_count);
}

bool gltf_accessor_check_backed(const gltf_accessor *accessor)
{
    return accessor->start || accessor->count - accessor->sparse_count <= MAX_UNBACKED_COUNT ||
           gltf_fail(accessor->place, "has %u elements, and no 'bufferView' to hold them",
                     accessor->count);
}

// The most negative integer of a normalised type is -1, as is the one after it.
static float read_integer(const uint8_t *bytes, gltf_component component, bool is_normalized)
{
    const uint32_t bits = read_unsigned(bytes, component);
    const int64_t range = (int64_t)1 << 8 * gltf_component_size(component);
    const bool is_signed =
        component == GLTF_INT8 || component == GLTF_INT16 || component == GLTF_INT32;
    const int64_t value = is_signed && bits >= range / 2 ? bits - range : bits;
    const int64_t most = (is_signed ? range / 2 : range) - 1;
    if (!is_normalized)
        return (float)value;
    return value < -most ? -1 : (float)value / (float)most;
}

static inline void read_element(const gltf_accessor *accessor, const uint8_t *bytes, float *values,
                                uint32_t count)
{
    const gltf_component component = accessor->component;
    for (uint32_t i = 0; i < count; i++, bytes += gltf_component_size(component)) {
        if (component == GLTF_FLOAT) {
            const uint32_t bits = gltf_little_endian(bytes, 4);
            memcpy(&values[i], &bits, sizeof bits);
        } else {
            values[i] = read_integer(bytes, component, accessor->is_normalized);
        }
    }
}

uint32_t gltf_selection_find(gltf_selection selection, uint32_t index)
{
    if (!selection.indices)
        return index < selection.count ? index : selection.count;
    uint32_t low = 0, high = selection.count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (selection.indices[middle] < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low < selection.count && selection.indices[low] == index ? low : selection.count;
}

void gltf_accessor_read(const gltf_accessor *accessor, gltf_selection selection, float *values,
                        uint32_t width)
{
    const uint32_t count = accessor->width < width ? accessor->width : width;
    for (size_t i = 0; i < selection.count; i++) {
        const size_t index = selection.indices ? selection.indices[i] : i;
        if (accessor->start)
            read_element(accessor, accessor->start + index * accessor->stride, values + i * width,
                         count);
        else
            memset(values + i * width, 0, count * sizeof *values);
    }
    for (uint32_t i = 0; i < accessor->sparse_count; i++) {
        const size_t at = gltf_selection_find(selection, sparse_index(accessor, i));
        if (at < selection.count)
            read_element(accessor, accessor->sparse_values + i * element_size(accessor),
                         values + at * width, count);
    }
}

void gltf_accessor_read_indices(const gltf_accessor *accessor, uint32_t *indices)
{
    const gltf_component component = accessor->component;
    for (size_t i = 0; i < accessor->count; i++)
        indices[i] =
            accessor->start ? read_unsigned(accessor->start + i * accessor->stride, component) : 0;
    for (uint32_t i = 0; i < accessor->sparse_count; i++)
        indices[sparse_index(accessor, i)] =
            read_unsigned(accessor->sparse_values + i * element_size(accessor), component);
}
