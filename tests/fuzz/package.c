// Writes a ZIP archive with no compression, and without the allocations that a test may be failing.
#include "fuzz/package.h"

#include "os/memory.h"

#include <libdeflate.h>
#include <string.h>

enum { MAX_TEXT_SIZE = 1 << 15 };

static const char *const names[] = {
    "3D/3dmodel.model",
    "b",
    "Metadata/model_settings.config",
    "Metadata/project_settings.config",
    "Metadata/Slic3r_PE.config",
    "Cura/e.extruder.cfg",
    "Cura/m.xml.fdm_material",
    "Metadata/PrusaSlicer3_project.json",
    "Metadata/Slic3r_facets_annotation.json",
};

typedef struct archive {
    uint8_t bytes[MAX_TEXT_SIZE + 4096], index[2048];
    uint8_t *end, *index_end;
    uint32_t entry_count;
} archive;

static void put(uint8_t **end, uint64_t number, int size)
{
    for (int i = 0; i < size; i++, number >>= 8)
        *(*end)++ = (uint8_t)number;
}

static void put_bytes(uint8_t **end, const void *bytes, size_t size)
{
    *end = (uint8_t *)memcpy(*end, bytes, size) + size;
}

// What an entry's own header and its line in the index share.
static void put_description(uint8_t **end, const char *name, packed file)
{
    put(end, 10, 10); // The version that it needs, and no flags, method or time.
    put(end, libdeflate_crc32(0, file.bytes, file.size), 4);
    put(end, file.size, 4);
    put(end, file.size, 4);
    put(end, strlen(name), 4);
}

static void add_entry(archive *archive, const char *name, packed file)
{
    put(&archive->index_end, 0x02014b50, 6);
    put_description(&archive->index_end, name, file);
    put(&archive->index_end, 0, 10);
    put(&archive->index_end, (uint64_t)(archive->end - archive->bytes), 4);
    put_bytes(&archive->index_end, name, strlen(name));
    put(&archive->end, 0x04034b50, 4);
    put_description(&archive->end, name, file);
    put_bytes(&archive->end, name, strlen(name));
    put_bytes(&archive->end, file.bytes, file.size);
    archive->entry_count++;
}

packed package_text(const char *text, size_t size, packed texture)
{
    static _Thread_local archive archive;
    archive.end = archive.bytes;
    archive.index_end = archive.index;
    archive.entry_count = 0;
    add_entry(&archive, "t", texture);
    size = MIN(size, MAX_TEXT_SIZE);
    for (size_t i = 0, start = 0; i < COUNT_OF(names) && start < size; i++) {
        const char *tilde = memchr(text + start, '~', size - start);
        const size_t end = tilde ? (size_t)(tilde - text) : size;
        add_entry(&archive, names[i], (packed){text + start, end - start});
        start = end + 1;
    }
    const size_t index_start = (size_t)(archive.end - archive.bytes);
    const size_t index_size = (size_t)(archive.index_end - archive.index);
    put_bytes(&archive.end, archive.index, index_size);
    put(&archive.end, 0x06054b50, 8);
    put(&archive.end, archive.entry_count, 2);
    put(&archive.end, archive.entry_count, 2);
    put(&archive.end, index_size, 4);
    put(&archive.end, index_start, 6);
    return (packed){archive.bytes, (size_t)(archive.end - archive.bytes)};
}
