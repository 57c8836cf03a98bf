// Tells text STL from binary, and judges a binary header.
#include "load/stl/stl.h"

#include <SDL_endian.h>
#include <inttypes.h>
#include <string.h>

enum { COUNT_OFFSET = 80, SAMPLE_SIZE = 1024 };

static bool read_binary(reader *reader, const char *header, uint32_t claimed)
{
    const uint64_t held = (reader->source.size - STL_HEADER_SIZE) / STL_FACET_SIZE;
    if (claimed > held)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "the header claims %" PRIu32 " triangles, but the file holds %" PRIu64,
                           claimed, held);
    // A writer that streams may never go back to fill in the count.
    const uint64_t count = claimed ? claimed : held;
    if (claimed < held)
        reader_warn(reader, TUMBLE_WARNING_TRUNCATED, reader->source.path, 0,
                    "the header claims %" PRIu32 " triangles, but the file has room for %" PRIu64
                    "; read %" PRIu64,
                    claimed, held, count);
    return reader_check_count(reader, count, "triangles") &&
           stl_read_facets(reader, header, (uint32_t)count);
}

// Many binary headers start with "solid" too, so that tells nothing. Binary data soon has a zero
// byte; so has UTF-16, and a solid's name that was padded with them.
static bool looks_like_text(const char *sample, size_t size)
{
    return !memchr(sample, 0, size) || memmem(sample, size, "outer loop", 10) ||
           memcmp(sample, "\xff\xfe", 2) == 0 || memcmp(sample, "\xfe\xff", 2) == 0;
}

static uint32_t claimed_count(const char *start)
{
    uint32_t count;
    memcpy(&count, start + COUNT_OFFSET, sizeof count);
    return SDL_SwapLE32(count);
}

bool stl_has_binary_size(const char *start, uint64_t size)
{
    return claimed_count(start) &&
           size == STL_HEADER_SIZE + (uint64_t)claimed_count(start) * STL_FACET_SIZE;
}

bool stl_read(reader *reader)
{
    // The format has no axes, but every printer builds along z.
    reader->scene->metadata.frame.up = (vector){0, 0, 1};
    const uint64_t size = reader->source.size;
    char sample[SAMPLE_SIZE] = {0};
    const size_t sample_size = (size_t)SDL_min(size, sizeof sample);
    if (!source_read(&reader->source, 0, sample, sample_size))
        return source_fail(&reader->source, reader->error);
    if (!stl_has_binary_size(sample, size) && looks_like_text(sample, sample_size))
        return stl_read_text(reader);
    if (size < STL_HEADER_SIZE)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "the file ends inside its header");
    return read_binary(reader, sample, claimed_count(sample));
}
