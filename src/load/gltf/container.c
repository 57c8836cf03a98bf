#include "load/gltf/container.h"

#include "os/memory.h"

#include <inttypes.h>
#include <string.h>

// The header is "glTF", a version and the file's size. Each chunk starts with its size and type.
enum { HEADER_SIZE = 12, CHUNK_HEADER_SIZE = 8 };

static bool read_json(gltf_container *container, reader *reader, uint64_t offset, uint64_t size)
{
    container->json = size < SIZE_MAX ? memory_allocate((size_t)size + 1, 1) : NULL;
    if (!container->json)
        return reader_out_of_memory(reader);
    container->json_size = (size_t)size;
    container->json[size] = '\0';
    return source_read(&reader->source, offset, container->json, (size_t)size) ||
           source_fail(&reader->source, reader->error);
}

// The binary chunk, if there is one, is the second. Any others are for extensions.
static void find_binary(gltf_container *container, const source *source, uint64_t offset)
{
    uint8_t header[CHUNK_HEADER_SIZE];
    if (source->size - offset < sizeof header ||
        !source_read(source, offset, header, sizeof header) || memcmp(header + 4, "BIN", 4) != 0)
        return;
    const uint64_t size = gltf_little_endian(header, 4), start = offset + sizeof header;
    container->has_binary = true;
    container->binary_offset = start;
    container->binary_size = size < source->size - start ? size : source->size - start;
}

static bool read_glb(gltf_container *container, reader *reader)
{
    const source *source = &reader->source;
    uint8_t header[HEADER_SIZE + CHUNK_HEADER_SIZE];
    if (source->size < sizeof header)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is cut short in its header");
    if (!source_read(source, 0, header, sizeof header))
        return source_fail(source, reader->error);
    container->version = gltf_little_endian(header + 4, 4);
    if (container->version == 1)
        return true;
    if (container->version != 2)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a GLB of version %u, not 2",
                           container->version);
    if (memcmp(header + HEADER_SIZE + 4, "JSON", 4) != 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a GLB whose first chunk is not JSON");
    const uint64_t stated_size = gltf_little_endian(header + 8, 4);
    const uint64_t json_size = gltf_little_endian(header + HEADER_SIZE, 4);
    container->missing_size = stated_size > source->size ? stated_size - source->size : 0;
    if (json_size > source->size - sizeof header)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is cut short: it has %" PRIu64 " of its JSON's %" PRIu64 " bytes",
                           source->size - sizeof header, json_size);
    find_binary(container, source, sizeof header + json_size);
    return read_json(container, reader, sizeof header, json_size);
}

bool gltf_container_read(gltf_container *container, reader *reader)
{
    *container = (gltf_container){0};
    source *source = &reader->source;
    char magic[4];
    if (source->size >= sizeof magic && source_read(source, 0, magic, sizeof magic) &&
        memcmp(magic, "glTF", sizeof magic) == 0)
        return read_glb(container, reader);
    uint64_t start;
    return source_begin_text(source, &start, reader->error) &&
           read_json(container, reader, start, source->size - start);
}
