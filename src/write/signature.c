#include "write/signature.h"

#include "os/memory.h"

#include <stdio.h>
#include <string.h>

#define BYTES(literal) literal, sizeof(literal) - 1

// Each writer puts the signature at a fixed place. An editor may keep a file's text, but seldom
// leaves it in the same place.
static const struct {
    size_t offset;
    const char *bytes;
    size_t size;
} marks[] = {
    {37, BYTES("tEXtSoftware\0" SIGNATURE)}, // PNG: the chunk after the header.
    {800, BYTES("\x21\xfe\x06" SIGNATURE)},  // GIF: the block after the palette and the loop.
    {128 - sizeof NPY_SIGNATURE + 1, BYTES(NPY_SIGNATURE)}, // NPY: the end of the header.
    {0, BYTES("{\"software\":\"" SIGNATURE "\",")},         // A camera file: the first key.
};

bool signature_is_in_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    char start[1024] = {0};
    const size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (marks[i].offset + marks[i].size <= size &&
            memcmp(start + marks[i].offset, marks[i].bytes, marks[i].size) == 0)
            return true;
    return false;
}
