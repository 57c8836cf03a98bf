// Materialise Magics writes "COLOR=" and the whole object's RGBA in the header. A facet has its own
// colour, red lowest, when bit 15 is clear. VisCAM and SolidView write no such header, and a facet
// has a colour, blue lowest, when bit 15 is set.
#include "load/stl/colors.h"

#include "mesh/split.h"
#include "os/memory.h"

#include <string.h>

enum { HEADER_TEXT_SIZE = 80, KEY_SIZE = 6, FLAG = 1 << 15 };

// It is 0 when the header has none.
static uint32_t header_color(const char *header)
{
    const uint8_t *key = memmem(header, HEADER_TEXT_SIZE - 3, "COLOR=", KEY_SIZE);
    if (!key)
        return 0;
    const uint8_t *rgb = key + KEY_SIZE;
    return 0xff000000 | (uint32_t)rgb[0] << 16 | (uint32_t)rgb[1] << 8 | rgb[2];
}

static uint32_t channel(uint32_t attribute, uint32_t shift)
{
    return ((attribute >> shift & 31) * 255 + 15) / 31;
}

static uint32_t facet_color(uint32_t attribute, uint32_t object_color)
{
    if ((object_color != 0) == ((attribute & FLAG) != 0))
        return object_color;
    const uint32_t red_shift = object_color ? 0 : 10;
    return 0xff000000 | channel(attribute, red_shift) << 16 | channel(attribute, 5) << 8 |
           channel(attribute, 10 - red_shift);
}

bool stl_add_colors(reader *reader, const char *header, const uint16_t *attributes)
{
    const uint32_t object_color = header_color(header);
    const size_t count = reader->mesh->elements[TRIANGLES].count;
    bool has_colors = object_color;
    for (size_t i = 0; attributes && !has_colors && i < count; i++)
        has_colors = attributes[i] & FLAG;
    if (!has_colors)
        return true;
    uint32_t *colors[ELEMENT_KIND_COUNT] = {[TRIANGLES] =
                                                memory_allocate(count, sizeof(uint32_t[3]))};
    // Programs that name a colour in the header and leave every facet zero do not mean black.
    for (size_t i = 0; colors[TRIANGLES] && i < 3 * count; i++)
        colors[TRIANGLES][i] =
            attributes ? facet_color(attributes[i / 3], object_color) : object_color;
    const bool has_memory = colors[TRIANGLES] && split_by_colors(reader->mesh, colors);
    free(colors[TRIANGLES]);
    return has_memory || reader_out_of_memory(reader);
}
