#include "load/gltf/buffers.h"

#include "load/text/base64.h"

#include <inttypes.h>

// EXT_meshopt_compression, as gltfpack writes it

#ifdef HAVE_MESHOPT

#include <meshoptimizer.h>

// No version of the format shrinks anything by more than this.
enum { MAX_RATIO = 1024 };

// What the decoders give for a header that is not theirs, and the first byte of attributes.
enum { UNKNOWN_HEADER = -1, ATTRIBUTES_HEADER = 0xa0 };

typedef int decode_function(void *decoded, size_t count, size_t stride,
                            const unsigned char *encoded, size_t size);
typedef void filter_function(void *decoded, size_t count, size_t stride);

// The library asserts what the extension requires of a count and a stride, so both of these check
// it first. They give NULL for what is not allowed.
static decode_function *find_decoder(const char *mode, uint64_t count, uint64_t stride)
{
    if (strcmp(mode, "ATTRIBUTES") == 0 && stride > 0 && stride % 4 == 0 && stride <= 256)
        return meshopt_decodeVertexBuffer;
    if (stride != 2 && stride != 4)
        return NULL;
    if (strcmp(mode, "TRIANGLES") == 0 && count % 3 == 0)
        return meshopt_decodeIndexBuffer;
    return strcmp(mode, "INDICES") == 0 ? meshopt_decodeIndexSequence : NULL;
}

static filter_function *find_filter(const char *name, uint64_t stride)
{
    if (strcmp(name, "OCTAHEDRAL") == 0 && (stride == 4 || stride == 8))
        return meshopt_decodeFilterOct;
    if (strcmp(name, "QUATERNION") == 0 && stride == 8)
        return meshopt_decodeFilterQuat;
#if MESHOPTIMIZER_VERSION >= 1000
    if (strcmp(name, "COLOR") == 0 && (stride == 4 || stride == 8))
        return meshopt_decodeFilterColor;
#endif
    return strcmp(name, "EXPONENTIAL") == 0 && stride % 4 == 0 ? meshopt_decodeFilterExp : NULL;
}

static bool fail_as_too_new(gltf_value compression)
{
    return reader_fail(compression.document->reader, TUMBLE_ERROR_UNSUPPORTED,
                       "bufferViews[%u] has a newer meshopt compression than this build reads; "
                       "export it with EXT_meshopt_compression",
                       compression.index);
}

// `compression` is the view's extension object. Fails with
// TUMBLE_ERROR_UNSUPPORTED if this build cannot decode it.
static bool decode_meshopt(gltf_value compression, byte_span encoded, byte_span *decoded)
{
    assert(encoded.bytes);
    uint64_t count, stride;
    if (!gltf_size(compression, "count", &count) || !gltf_size(compression, "byteStride", &stride))
        return false;
    const char *mode = gltf_string(compression, "mode", "");
    const char *filter_name = gltf_string(compression, "filter", "NONE");
    decode_function *decode = find_decoder(mode, count, stride);
    filter_function *filter = find_filter(filter_name, stride);
    if (MESHOPTIMIZER_VERSION < 1000 && strcmp(filter_name, "COLOR") == 0)
        return fail_as_too_new(compression);
    if (!decode || (!filter && strcmp(filter_name, "NONE") != 0))
        return gltf_fail(
            compression,
            "has meshopt mode '%.20s' and filter '%.20s', which do not go with %" PRIu64
            " elements of %" PRIu64 " bytes",
            mode, filter_name, count, stride);
    if (count * stride / MAX_RATIO >= encoded.size)
        return gltf_fail(compression, "cannot hold %" PRIu64 " elements in %zu compressed bytes",
                         count, encoded.size);
    arena *arena = compression.document->reader->arena;
    uint8_t *bytes = arena_allocate(arena, (size_t)count, (size_t)stride);
    if (!bytes)
        return false;
    const int result = decode(bytes, (size_t)count, (size_t)stride, encoded.bytes, encoded.size);
    if (result != 0) {
        arena_drop(arena, bytes);
        return result == UNKNOWN_HEADER && (bytes_at(encoded, 0) & 0xf0) == ATTRIBUTES_HEADER
                   ? fail_as_too_new(compression)
                   : gltf_fail(compression, "has damaged meshopt data");
    }
    if (filter)
        filter(bytes, (size_t)count, (size_t)stride);
    *decoded = (byte_span){bytes, (size_t)(count * stride)};
    return true;
}

#else

static bool decode_meshopt(gltf_value compression, byte_span encoded, byte_span *decoded)
{
    (void)encoded, (void)decoded;
    return reader_fail(compression.document->reader, TUMBLE_ERROR_UNSUPPORTED,
                       "needs meshoptimizer, and this build is without it (-Dmeshopt=enabled)");
}

#endif

// Buffers and views

static bool is_data_uri(const char *uri)
{
    return strncmp(uri, "data:", 5) == 0;
}

static bool read_data_uri(gltf_value owner, const char *uri, byte_span *bytes)
{
    const char *text = strstr(uri, "base64,");
    if (!text)
        return gltf_fail(owner, "has a data URI that is not in base64");
    text += strlen("base64,");
    arena *arena = owner.document->reader->arena;
    uint8_t *decoded = arena_allocate(arena, strlen(text) / 4 + 1, 3);
    if (!decoded)
        return false;
    size_t size;
    const char *stop = base64_decode(text, decoded, &size);
    if (*stop && *stop != '=') {
        arena_drop(arena, decoded);
        return gltf_fail(owner, "has a data URI that is not base64 at character %td",
                         stop - uri + 1);
    }
    *bytes = (byte_span){decoded, size};
    return true;
}

static bool read_range(reader *reader, const source *source, uint64_t offset, uint64_t size,
                       byte_span *bytes)
{
    uint8_t *copy = arena_allocate(reader->arena, (size_t)MIN(size, SIZE_MAX), 1);
    if (!copy || !reader_read_range(reader, source, offset, copy, (size_t)size))
        return false;
    *bytes = (byte_span){copy, (size_t)size};
    return true;
}

static bool read_file(gltf_value buffer, const char *uri, byte_span *bytes)
{
    reader *reader = buffer.document->reader;
    char path[PATH_SIZE];
    if (!finder_find(reader->finder, FIND_DATA, uri, reader->source.path, path))
        return gltf_fail(buffer, "is in '%.300s', which %s", uri, finder_not_found(reader->finder));
    SCOPED(source_close) source source;
    tumble_error cause;
    if (!source_open(&source, path, reader->options, &cause))
        return gltf_fail(buffer, "cannot be read: %s", cause.message);
    return reader_add_source_path(reader, path) &&
           read_range(reader, &source, 0, source.size, bytes) &&
           (!source_is_lfs_pointer((const char *)bytes->bytes, bytes->size) ||
            gltf_fail(buffer, "is in '%.300s', which " SOURCE_LFS_MESSAGE, uri));
}

static bool fail_as_cut_short(const gltf_document *document)
{
    const uint64_t size = document->source->size;
    return reader_fail(document->reader, TUMBLE_ERROR_FORMAT,
                       "is cut short: it has %" PRIu64 " of its %" PRIu64 " bytes", size,
                       size + document->missing_size);
}

static bool fetch_buffer(gltf_value buffer, byte_span *bytes)
{
    const char *uri = gltf_string(buffer, "uri", NULL);
    if (uri)
        return is_data_uri(uri) ? read_data_uri(buffer, uri, bytes) : read_file(buffer, uri, bytes);
    const gltf_document *document = buffer.document;
    if (buffer.index == 0 && document->has_binary)
        return read_range(document->reader, document->source, document->binary_offset,
                          document->binary_size, bytes);
    if (document->missing_size)
        return fail_as_cut_short(document);
    return gltf_fail(buffer, "has no 'uri', and is not a GLB's binary chunk");
}

static bool may_fetch(gltf_value view)
{
    if (view.document->missed_view)
        *view.document->missed_view = view.index + 1;
    return !view.document->missed_view;
}

// The part of a buffer that a view names, or that its compression extension does.
static bool slice_buffer(gltf_value slice, byte_span *bytes)
{
    gltf_value buffer;
    uint64_t offset, size;
    if (!gltf_follow(gltf_member(slice, "buffer"), GLTF_BUFFERS, &buffer) ||
        !gltf_optional_size(slice, "byteOffset", &offset) || !gltf_size(slice, "byteLength", &size))
        return false;
    byte_span *whole = &slice.document->buffers[buffer.index];
    if (!whole->bytes && !(may_fetch(slice) && fetch_buffer(buffer, whole)))
        return false;
    if (offset + size <= whole->size) {
        *bytes = (byte_span){whole->bytes + offset, (size_t)size};
        return true;
    }
    if (slice.document->missing_size)
        return fail_as_cut_short(slice.document);
    const double stated_size = gltf_number(buffer, "byteLength", 0);
    if ((double)(offset + size) <= stated_size)
        return gltf_fail(buffer, "is cut short: it has %zu of its %.17g bytes", whole->size,
                         stated_size);
    return gltf_fail(slice, "ends at byte %" PRIu64 " of buffers[%u], which has %zu", offset + size,
                     buffer.index, whole->size);
}

// A file may hold each compressed view uncompressed as well, for readers without the extension.
static bool has_fallback(gltf_value view)
{
    return gltf_string(gltf_lookup(gltf_member(view, "buffer"), GLTF_BUFFERS), "uri", NULL);
}

bool gltf_view_bytes(gltf_value view, byte_span *bytes)
{
    gltf_value compression = gltf_extension(view, "EXT_meshopt_compression");
    if (!compression.json)
        compression = gltf_extension(view, "KHR_meshopt_compression");
    if (!compression.json)
        return slice_buffer(view, bytes);
    byte_span *decoded = &view.document->views[view.index], encoded = {0};
    if (decoded->bytes || (may_fetch(view) && slice_buffer(compression, &encoded) &&
                           decode_meshopt(compression, encoded, decoded))) {
        *bytes = *decoded;
        return true;
    }
    tumble_error *error = view.document->reader->error;
    if (error->status != TUMBLE_ERROR_UNSUPPORTED || !has_fallback(view))
        return false;
    *error = (tumble_error){0};
    return slice_buffer(view, bytes);
}

bool gltf_image_bytes(gltf_value image, byte_span *bytes)
{
    const char *uri = gltf_string(image, "uri", NULL);
    gltf_value view;
    if (!uri)
        return gltf_follow(gltf_member(image, "bufferView"), GLTF_BUFFER_VIEWS, &view) &&
               gltf_view_bytes(view, bytes);
    byte_span *decoded = &image.document->images[image.index];
    if (is_data_uri(uri) && !decoded->bytes && !read_data_uri(image, uri, decoded))
        return false;
    *bytes = *decoded;
    return true;
}

// Accessors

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

// The columns of small matrices are padded, but no property that is read here may be such a matrix.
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
static bool locate(gltf_value object, uint32_t count, size_t size, size_t *stride,
                   const uint8_t **start)
{
    gltf_value view;
    byte_span bytes = {0};
    uint64_t offset, step = 0;
    if (!gltf_follow(gltf_member(object, "bufferView"), GLTF_BUFFER_VIEWS, &view) ||
        !gltf_optional_size(object, "byteOffset", &offset) ||
        (stride && !gltf_optional_size(view, "byteStride", &step)) ||
        !gltf_view_bytes(view, &bytes))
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
    *start = bytes.bytes + offset;
    if (stride)
        *stride = (size_t)step;
    return true;
}

static uint32_t read_unsigned(const uint8_t *bytes, gltf_component component)
{
    return (uint32_t)load_unsigned(bytes, gltf_component_size(component), ORDER_LITTLE_ENDIAN);
}

static uint32_t sparse_index(const gltf_accessor *accessor, uint32_t i)
{
    const gltf_component component = accessor->sparse_component;
    return read_unsigned(accessor->sparse_indices + i * gltf_component_size(component), component);
}

static bool open_sparse(gltf_accessor *accessor, gltf_value sparse)
{
    const gltf_value indices = gltf_member(sparse, "indices");
    uint64_t count;
    if (!gltf_size(sparse, "count", &count) ||
        !read_component_type(indices, &accessor->sparse_component))
        return false;
    if (count > accessor->count)
        return gltf_fail(sparse, "replaces %" PRIu64 " of its %u elements", count, accessor->count);
    accessor->sparse_count = (uint32_t)count;
    if (!locate(indices, accessor->sparse_count, gltf_component_size(accessor->sparse_component),
                NULL, &accessor->sparse_indices) ||
        !locate(gltf_member(sparse, "values"), accessor->sparse_count, element_size(accessor), NULL,
                &accessor->sparse_values))
        return false;
    for (uint32_t i = 0; i < accessor->sparse_count; i++)
        if (sparse_index(accessor, i) >= accessor->count)
            return gltf_fail(sparse, "replaces element %u, but has only %u",
                             sparse_index(accessor, i), accessor->count);
    return true;
}

bool gltf_accessor_open(gltf_accessor *accessor, gltf_value reference, uint32_t least_width)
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
        !locate(place, accessor->count, element_size(accessor), &accessor->stride,
                &accessor->start))
        return false;
    return !sparse.json || open_sparse(accessor, sparse);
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

bool gltf_accessor_check_indices(const gltf_accessor *accessor)
{
    return gltf_accessor_check_backed(accessor) &&
           (!accessor->place.json || (accessor->component != GLTF_FLOAT && accessor->width == 1) ||
            gltf_fail(accessor->place, "holds indices, but not as single integers"));
}

// The most negative integer of a normalised type is -1, as is the integer after it.
static float read_integer(const uint8_t *bytes, gltf_component component, bool is_normalized)
{
    static const float highest[] = {INT8_MAX,   UINT8_MAX,        INT16_MAX,
                                    UINT16_MAX, (float)INT32_MAX, (float)UINT32_MAX};
    assert(component >= GLTF_INT8 && component < GLTF_FLOAT);
    // glTF numbers its integer types in the same order as number_type.
    const number_type type = (number_type)(NUMBER_INT8 + (component - GLTF_INT8));
    const float value = (float)load_number(bytes, type, ORDER_LITTLE_ENDIAN);
    return is_normalized ? MAX(value / highest[component - GLTF_INT8], -1) : value;
}

static inline void read_element(const gltf_accessor *accessor, const uint8_t *bytes, float *values,
                                uint32_t count)
{
    const gltf_component component = accessor->component;
    for (uint32_t i = 0; i < count; i++, bytes += gltf_component_size(component))
        values[i] = component == GLTF_FLOAT
                        ? load_float(bytes, ORDER_LITTLE_ENDIAN)
                        : read_integer(bytes, component, accessor->is_normalized);
}

uint32_t gltf_selection_find(gltf_selection selection, uint32_t index)
{
    if (!selection.indices)
        return index < selection.count ? index : selection.count;
    const uint32_t place = (uint32_t)search_keys(selection.indices, NUMBER_UINT32, sizeof index,
                                                 selection.count, index);
    return place < selection.count && selection.indices[place] == index ? place : selection.count;
}

enum { ELEMENTS_PER_JOB = 1 << 16 };

typedef struct reading {
    const gltf_accessor *accessor;
    gltf_selection selection;
    void *values;
    uint32_t width;
} reading;

// An accessor that is absent has no document.
static pool *pool_of(const gltf_accessor *accessor)
{
    return accessor->place.document ? accessor->place.document->reader->pool : NULL;
}

static void read_floats(void *context, job_range range)
{
    const reading in = *(const reading *)context;
    const gltf_accessor accessor = *in.accessor;
    const uint32_t count = MIN(accessor.width, in.width);
    for (size_t i = range.begin; i < range.end; i++) {
        const size_t index = in.selection.indices ? in.selection.indices[i] : i;
        float *values = (float *)in.values + i * in.width;
        if (accessor.start)
            read_element(&accessor, accessor.start + index * accessor.stride, values, count);
        else
            memset(values, 0, count * sizeof *values);
    }
}

static void read_indices(void *context, job_range range)
{
    const gltf_accessor accessor = *((const reading *)context)->accessor;
    uint32_t *indices = ((const reading *)context)->values;
    for (size_t i = range.begin; i < range.end; i++)
        indices[i] = accessor.start
                         ? read_unsigned(accessor.start + i * accessor.stride, accessor.component)
                         : 0;
}

void gltf_accessor_read(const gltf_accessor *accessor, gltf_selection selection, float *values,
                        uint32_t width)
{
    assert(!accessor->start || selection.count == 0 ||
           (selection.indices ? selection.indices[selection.count - 1] : selection.count - 1) <
               accessor->count);
    const uint32_t count = MIN(accessor->width, width);
    pool_run_ranges(pool_of(accessor), selection.count, ELEMENTS_PER_JOB, read_floats,
                    &(reading){accessor, selection, values, width});
    for (uint32_t i = 0; i < accessor->sparse_count; i++) {
        const size_t at = gltf_selection_find(selection, sparse_index(accessor, i));
        if (at < selection.count)
            read_element(accessor, accessor->sparse_values + i * element_size(accessor),
                         values + at * width, count);
    }
}

void gltf_accessor_read_indices(const gltf_accessor *accessor, uint32_t *indices)
{
    assert(accessor->width == 1 && accessor->component != GLTF_FLOAT);
    const gltf_component component = accessor->component;
    pool_run_ranges(pool_of(accessor), accessor->count, ELEMENTS_PER_JOB, read_indices,
                    &(reading){accessor, .values = indices});
    for (uint32_t i = 0; i < accessor->sparse_count; i++)
        indices[sparse_index(accessor, i)] =
            read_unsigned(accessor->sparse_values + i * element_size(accessor), component);
}
