// The ASPRS's LAS, versions 1.0 to 1.4, with point formats 0 to 10.
#include "load/cloud/formats.h"
#include "load/cloud/records.h"
#include "os/memory.h"

#include <SDL_stdinc.h>
#include <string.h>

// Places in the header.
enum {
    MINOR_VERSION_AT = 25,
    POINTS_START_AT = 96,
    FORMAT_AT = 104,
    RECORD_SIZE_AT = 105,
    COUNT_AT = 107,
    SCALES_AT = 131,
    SHIFTS_AT = 155,
    LEAST_HEADER_SIZE = 227,
    LONG_COUNT_AT = 247,
    HEADER_SIZE = 255,
};

enum { COMPRESSED = 0x80, FIRST_WIDE_FORMAT = 6 };

static const struct {
    uint8_t least_size, color_at;
} POINT_FORMATS[] = {{20, 0}, {28, 0},  {26, 20}, {34, 28}, {57, 0}, {63, 28},
                     {30, 0}, {36, 30}, {38, 30}, {59, 0},  {67, 30}};

static record_layout layout_of(const uint8_t *header, uint32_t format)
{
    record_layout layout = {.size = (uint32_t)read_little_endian(header + RECORD_SIZE_AT, 2)};
    const uint32_t color_at = POINT_FORMATS[format].color_at;
    for (uint32_t i = 0; i < 3; i++) {
        layout.fields[CLOUD_X + i] = (record_field){
            4 * i, 4, NUMBER_SIGNED, .scale = read_real(header + SCALES_AT + 8 * i, 8),
            .shift = read_real(header + SHIFTS_AT + 8 * i, 8)};
        if (color_at)
            layout.fields[CLOUD_RED + i] =
                (record_field){color_at + 2 * i, 2, .kind = NUMBER_UNSIGNED};
    }
    layout.fields[CLOUD_INTENSITY] = (record_field){12, 2, .kind = NUMBER_UNSIGNED};
    // The older formats keep three flags in the class's byte.
    layout.fields[CLOUD_CLASS] = format < FIRST_WIDE_FORMAT
                                     ? (record_field){15, 1, NUMBER_UNSIGNED, .ignored_bits = 0xe0}
                                     : (record_field){16, 1, .kind = NUMBER_UNSIGNED};
    return layout;
}

bool las_read(reader *reader)
{
    const source *source = &reader->source;
    uint8_t header[HEADER_SIZE] = {0};
    if (!source_read(source, 0, header, SDL_min(source->size, sizeof header)))
        return source_fail(source, reader->error);
    // Well logs, which are text, have the same extension.
    if (memcmp(header, "LASF", 4) != 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is not a LAS point cloud: it does not start with 'LASF'");
    if (source->size < LEAST_HEADER_SIZE)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is cut short in its header");
    const uint32_t format = header[FORMAT_AT];
    if (format & COMPRESSED)
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "is LAZ, which tumble does not read; 'laszip -i FILE -o out.las' or "
                           "'pdal translate FILE out.las' unpacks it");
    if (format >= COUNT_OF(POINT_FORMATS))
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "has point format %u, and LAS 1.4 ends at 10", format);
    const record_layout layout = layout_of(header, format);
    if (layout.size < POINT_FORMATS[format].least_size)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "its points have %u bytes, too few for format %u", layout.size, format);
    uint64_t count = read_little_endian(header + COUNT_AT, 4);
    if (count == 0 && header[MINOR_VERSION_AT] >= 4)
        count = read_little_endian(header + LONG_COUNT_AT, 8);

    reader->scene->metadata.frame.up = (vector){0, 0, 1};
    reader->scene->metadata.scalars.has_survey_classes = true;
    cloud cloud = {.reader = reader};
    const uint64_t start = read_little_endian(header + POINTS_START_AT, 4);
    return cloud_finish(&cloud, records_read(&cloud, &layout, source, start, count));
}
