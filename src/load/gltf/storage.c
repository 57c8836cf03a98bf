#include "load/gltf/storage.h"

#include "load/gltf/meshopt.h"
#include "load/text/base64.h"
#include "os/memory.h"

#include <inttypes.h>
#include <string.h>

bool gltf_storage_open(gltf_storage *storage, const gltf_document *document,
                       const gltf_container *container)
{
    *storage = (gltf_storage){
        .document = document,
        .container = container,
        .buffers = memory_zeroed(document->counts[GLTF_BUFFERS], sizeof(gltf_bytes)),
        .views = memory_zeroed(document->counts[GLTF_BUFFER_VIEWS], sizeof(gltf_bytes)),
        .images = memory_zeroed(document->counts[GLTF_IMAGES], sizeof(gltf_bytes)),
    };
    return (storage->buffers && storage->views && storage->images) ||
           reader_out_of_memory(document->reader);
}

static void free_all(gltf_bytes *items, uint32_t count)
{
    for (uint32_t i = 0; items && i < count; i++)
        free((void *)items[i].start);
    free(items);
}

void gltf_storage_close(gltf_storage *storage)
{
    const uint32_t *counts = storage->document->counts;
    free_all(storage->buffers, counts[GLTF_BUFFERS]);
    free_all(storage->views, counts[GLTF_BUFFER_VIEWS]);
    free_all(storage->images, counts[GLTF_IMAGES]);
}

static bool is_data_uri(const char *uri)
{
    return strncmp(uri, "data:", 5) == 0;
}

static bool read_data_uri(gltf_value owner, const char *uri, gltf_bytes *bytes)
{
    const char *text = strstr(uri, "base64,");
    if (!text)
        return gltf_fail(owner, "has a data URI that is not in base64");
    text += strlen("base64,");
    uint8_t *decoded = memory_allocate(strlen(text) / 4 + 1, 3);
    if (!decoded)
        return reader_out_of_memory(owner.document->reader);
    size_t size;
    const char *stop = base64_decode(text, decoded, &size);
    if (*stop && *stop != '=') {
        free(decoded);
        return gltf_fail(owner, "has a data URI that is not base64 at character %td",
                         stop - uri + 1);
    }
    *bytes = (gltf_bytes){decoded, size};
    return true;
}

static bool read_range(reader *reader, const source *source, uint64_t offset, uint64_t size,
                       gltf_bytes *bytes)
{
    uint8_t *copy = size < SIZE_MAX ? memory_allocate((size_t)size, 1) : NULL;
    if (!copy)
        return reader_out_of_memory(reader);
    if (!source_read(source, offset, copy, (size_t)size)) {
        free(copy);
        return source_fail(source, reader->error);
    }
    *bytes = (gltf_bytes){copy, (size_t)size};
    return true;
}

static bool read_file(gltf_storage *storage, gltf_value buffer, const char *uri, gltf_bytes *bytes)
{
    reader *reader = storage->document->reader;
    char path[PATH_SIZE];
    if (!finder_find(reader->finder, FIND_DATA, uri, reader->source.path, path))
        return gltf_fail(buffer, "is in '%.300s', which %s", uri, finder_not_found(reader->finder));
    source source;
    tumble_error cause;
    if (!source_open(&source, path, reader->options, &cause))
        return gltf_fail(buffer, "cannot be read: %s", cause.message);
    const bool is_read =
        reader_add_source_path(reader, path) && read_range(reader, &source, 0, source.size, bytes);
    source_close(&source);
    return is_read && (!source_is_lfs_pointer((const char *)bytes->start, bytes->size) ||
                       gltf_fail(buffer, "is in '%.300s', which " SOURCE_LFS_MESSAGE, uri));
}

static bool fail_as_cut_short(const gltf_storage *storage)
{
    reader *reader = storage->document->reader;
    return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                       "is cut short: it has %" PRIu64 " of its %" PRIu64 " bytes",
                       reader->source.size, reader->source.size + storage->container->missing_size);
}

static bool fetch_buffer(gltf_storage *storage, gltf_value buffer, gltf_bytes *bytes)
{
    const char *uri = gltf_string(buffer, "uri", NULL);
    if (uri)
        return is_data_uri(uri) ? read_data_uri(buffer, uri, bytes)
                                : read_file(storage, buffer, uri, bytes);
    reader *reader = storage->document->reader;
    const gltf_container *container = storage->container;
    if (buffer.index == 0 && container->has_binary)
        return read_range(reader, &reader->source, container->binary_offset, container->binary_size,
                          bytes);
    if (container->missing_size)
        return fail_as_cut_short(storage);
    return gltf_fail(buffer, "has no 'uri', and is not a GLB's binary chunk");
}

// The part of a buffer that a view names, or that its compression extension does.
static bool slice_buffer(gltf_storage *storage, gltf_value slice, gltf_bytes *bytes)
{
    gltf_value buffer;
    uint64_t offset, size;
    if (!gltf_follow(gltf_member(slice, "buffer"), GLTF_BUFFERS, &buffer) ||
        !gltf_optional_size(slice, "byteOffset", &offset) || !gltf_size(slice, "byteLength", &size))
        return false;
    gltf_bytes *whole = &storage->buffers[buffer.index];
    if (!whole->start && !fetch_buffer(storage, buffer, whole))
        return false;
    if (offset + size <= whole->size) {
        *bytes = (gltf_bytes){whole->start + offset, (size_t)size};
        return true;
    }
    if (storage->container->missing_size)
        return fail_as_cut_short(storage);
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

bool gltf_view_bytes(gltf_storage *storage, gltf_value view, gltf_bytes *bytes)
{
    gltf_value compression = gltf_extension(view, "EXT_meshopt_compression");
    if (!compression.json)
        compression = gltf_extension(view, "KHR_meshopt_compression");
    if (!compression.json)
        return slice_buffer(storage, view, bytes);
    gltf_bytes *decoded = &storage->views[view.index], encoded = {0};
    if (decoded->start || (slice_buffer(storage, compression, &encoded) &&
                           gltf_meshopt_decode(compression, encoded, decoded))) {
        *bytes = *decoded;
        return true;
    }
    tumble_error *error = storage->document->reader->error;
    if (error->status != TUMBLE_ERROR_UNSUPPORTED || !has_fallback(view))
        return false;
    *error = (tumble_error){0};
    return slice_buffer(storage, view, bytes);
}

bool gltf_image_bytes(gltf_storage *storage, gltf_value image, gltf_bytes *bytes)
{
    const char *uri = gltf_string(image, "uri", NULL);
    gltf_value view;
    if (!uri)
        return gltf_follow(gltf_member(image, "bufferView"), GLTF_BUFFER_VIEWS, &view) &&
               gltf_view_bytes(storage, view, bytes);
    gltf_bytes *decoded = &storage->images[image.index];
    if (is_data_uri(uri) && !decoded->start && !read_data_uri(image, uri, decoded))
        return false;
    *bytes = *decoded;
    return true;
}
