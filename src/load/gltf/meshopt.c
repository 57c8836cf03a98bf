#include "load/gltf/meshopt.h"

#ifdef HAVE_MESHOPT

#include "os/memory.h"

#include <inttypes.h>
#include <meshoptimizer.h>
#include <string.h>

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
    return strcmp(name, "EXPONENTIAL") == 0 && stride % 4 == 0 ? meshopt_decodeFilterExp : NULL;
}

static bool fail_as_too_new(gltf_value compression)
{
    return reader_fail(compression.document->reader, TUMBLE_ERROR_UNSUPPORTED,
                       "bufferViews[%u] has a newer meshopt compression than this build reads; "
                       "export it with EXT_meshopt_compression",
                       compression.index);
}

bool gltf_meshopt_decode(gltf_value compression, gltf_bytes encoded, gltf_bytes *decoded)
{
    uint64_t count, stride;
    if (!gltf_size(compression, "count", &count) || !gltf_size(compression, "byteStride", &stride))
        return false;
    const char *mode = gltf_string(compression, "mode", "");
    const char *filter_name = gltf_string(compression, "filter", "NONE");
    decode_function *decode = find_decoder(mode, count, stride);
    filter_function *filter = find_filter(filter_name, stride);
    if (strcmp(filter_name, "COLOR") == 0)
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
    uint8_t *bytes = memory_allocate((size_t)count, (size_t)stride);
    if (!bytes)
        return reader_out_of_memory(compression.document->reader);
    const int result = decode(bytes, (size_t)count, (size_t)stride, encoded.start, encoded.size);
    if (result != 0) {
        free(bytes);
        return result == UNKNOWN_HEADER && (encoded.start[0] & 0xf0) == ATTRIBUTES_HEADER
                   ? fail_as_too_new(compression)
                   : gltf_fail(compression, "has damaged meshopt data");
    }
    if (filter)
        filter(bytes, (size_t)count, (size_t)stride);
    *decoded = (gltf_bytes){bytes, (size_t)(count * stride)};
    return true;
}

#else

bool gltf_meshopt_decode(gltf_value compression, gltf_bytes encoded, gltf_bytes *decoded)
{
    (void)encoded, (void)decoded;
    return reader_fail(compression.document->reader, TUMBLE_ERROR_UNSUPPORTED,
                       "needs meshoptimizer, and this build is without it (-Dmeshopt=enabled)");
}

#endif
