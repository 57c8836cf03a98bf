// The ASPRS's LAS, versions 1.0 to 1.4, with point formats 0 to 10. LAZ is LAS with its points
// compressed, which an importer decodes.
#include "base/importer_protocol.h"
#include "base/text.h"
#include "load/cloud/cloud.h"
#include "load/cloud/epsg_units.h"
#include "load/importer.h"
#include "math/quaternion.h"

#include <inttypes.h>
#include <math.h>

// Offsets and sizes in the header, in bytes.
enum {
    ENCODING_AT = 6,
    MINOR_VERSION_AT = 25,
    HEADER_SIZE_AT = 94,
    POINTS_START_AT = 96,
    VLR_COUNT_AT = 100,
    FORMAT_AT = 104,
    RECORD_SIZE_AT = 105,
    COUNT_AT = 107,
    SCALES_AT = 131,
    SHIFTS_AT = 155,
    LEAST_HEADER_SIZE = 227,
    WAVEFORMS_START_AT = 227, // From version 1.3 on.
    EVLR_START_AT = 235,      // This and the next two, from version 1.4 on.
    EVLR_COUNT_AT = 243,
    LONG_COUNT_AT = 247,
    HEADER_SIZE = 255,
};

enum { ENCODING_USES_WKT = 16, FORMAT_COMPRESSED = 0xc0, FIRST_WIDE_FORMAT = 6 };

// ---- Points

static const struct {
    uint8_t least_size, color_at;
} point_formats[] = {{20, 0}, {28, 0},  {26, 20}, {34, 28}, {57, 0}, {63, 28},
                     {30, 0}, {36, 30}, {38, 30}, {59, 0},  {67, 30}};

static double scale_of(const uint8_t *header, size_t axis)
{
    return load_double(header + SCALES_AT + 8 * axis, ORDER_LITTLE_ENDIAN);
}

static record_layout layout_of(const uint8_t *header, uint32_t format)
{
    record_layout layout = {.size = load_le16(header + RECORD_SIZE_AT)};
    const uint32_t color_at = point_formats[format].color_at;
    for (uint32_t i = 0; i < 3; i++) {
        layout.fields[CLOUD_X + i] =
            (record_field){4 * i, NUMBER_INT32, .scale = scale_of(header, i),
                           .shift = load_double(header + SHIFTS_AT + 8 * i, ORDER_LITTLE_ENDIAN)};
        if (color_at)
            layout.fields[CLOUD_RED + i] = (record_field){color_at + 2 * i, .type = NUMBER_UINT16};
    }
    layout.fields[CLOUD_INTENSITY] = (record_field){12, .type = NUMBER_UINT16};
    // A withheld point is a deleted one. The older formats keep that flag and two others in the
    // class's byte, except in version 1.0, which has no flags.
    const bool is_wide = format >= FIRST_WIDE_FORMAT, has_flags = header[MINOR_VERSION_AT] > 0;
    layout.fields[CLOUD_CLASS] = (record_field){is_wide ? 16 : 15, NUMBER_UINT8,
                                                .mask = is_wide || !has_flags ? 0xff : 0x1f};
    layout.deleted = (record_field){15, NUMBER_UINT8,
                                    .mask = is_wide     ? 0x04
                                            : has_flags ? 0x80
                                                        : 0};
    return layout;
}

static uint64_t claimed_count(const uint8_t *header)
{
    const uint64_t count = load_le64(header + LONG_COUNT_AT);
    return count ? count : load_le32(header + COUNT_AT);
}

static bool read_plain(cloud *cloud, const uint8_t *header, const record_layout *layout)
{
    reader *reader = cloud->reader;
    const source *source = &reader->source;
    const uint64_t start = load_le32(header + POINTS_START_AT);
    const uint64_t followers[] = {
        load_le64(header + WAVEFORMS_START_AT),
        load_le32(header + EVLR_COUNT_AT) ? load_le64(header + EVLR_START_AT) : 0};
    uint64_t end = source->size;
    for (size_t i = 0; i < COUNT_OF(followers); i++)
        end = followers[i] > start ? MIN(end, followers[i]) : end;
    const uint64_t held = start < end ? (end - start) / layout->size : 0;
    const uint64_t claimed = claimed_count(header);
    // A writer that streams may never go back to fill in the count.
    const uint64_t count = claimed ? claimed : held;
    if (claimed < held)
        reader_warn(reader, TUMBLE_WARNING_TRUNCATED, source->path, 0,
                    "the header claims %" PRIu64 " points, but the file has room for %" PRIu64
                    "; read %" PRIu64,
                    claimed, held, count);
    return cloud_read_records(cloud, layout, source, start, end, count);
}

typedef struct decoded_points {
    cloud *cloud;
    record_layout layout;
    uint64_t claimed_count;
} decoded_points;

static bool take_decoded(void *context, byte_span records)
{
    const decoded_points *points = context;
    return cloud_add_records(points->cloud, &points->layout, records, points->claimed_count);
}

// The importer's records have the file's numbers, in other places.
static bool read_compressed(cloud *cloud, const uint8_t *header, record_layout layout)
{
    _Static_assert(ORDER_NATIVE == ORDER_LITTLE_ENDIAN, "the records are read as they come");
    layout.size = sizeof(point_record);
    for (uint32_t i = 0; i < 3; i++)
        layout.fields[CLOUD_RED + i].offset = (uint32_t)offsetof(point_record, color) + 2 * i;
    layout.fields[CLOUD_CLASS].offset = offsetof(point_record, classification);
    layout.deleted = (record_field){offsetof(point_record, is_withheld), NUMBER_UINT8, .mask = 1};
    decoded_points points = {cloud, layout, claimed_count(header)};
    return reader_check_count(cloud->reader, points.claimed_count, "points") &&
           importer_read_points(cloud->reader, &laz_importer, take_decoded, &points);
}

static bool read_points(reader *reader, const uint8_t *header, const record_layout *layout)
{
    cloud cloud = {.reader = reader};
    if (!cloud_finish(&cloud, header[FORMAT_AT] & FORMAT_COMPRESSED
                                  ? read_compressed(&cloud, header, *layout)
                                  : read_plain(&cloud, header, layout)))
        return false;
    if (cloud.has_gaps && reader->mesh->position_count == 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "all its points are flagged as withheld");
    return !cloud.has_gaps || reader_ignore(reader, "withheld points");
}

// Zero is a system that says nothing.
typedef struct crs_units {
    bool is_geographic; // x is longitude and y is latitude, in degrees.
    double horizontal;  // The metres in a unit of x and y, or 0 if that is unknown.
    double vertical;    // The same for z.
} crs_units;

#define FOOT 0.3048

// ---- GeoTIFF's keys

enum {
    KEY_MODEL_TYPE = 1024,
    KEY_GEOGRAPHIC_SYSTEM = 2048,
    KEY_PROJECTED_SYSTEM = 3072,
    KEY_PROJECTED_UNIT = 3076,
    KEY_PROJECTED_UNIT_SIZE = 3077,
    KEY_VERTICAL_SYSTEM = 4096,
    KEY_VERTICAL_UNIT = 4099,
};

enum { MODEL_GEOGRAPHIC = 2, MODEL_GEOCENTRIC = 3, USER_DEFINED = 32767, DOUBLES_TAG = 34736 };

static bool is_in_runs(uint32_t code, const code_run *runs, size_t count)
{
    for (const code_run *run = runs; run < runs + count; run++)
        if (code >= run->first && code <= run->last && (code - run->first) % run->step == 0)
            return true;
    return false;
}

#define IS_IN_RUNS(code, runs) is_in_runs(code, runs, COUNT_OF(runs))

// The directory is rows of four 16-bit numbers. After its header, each row is a key, the tag that
// holds the key's value or 0, a count, and the value or its index. Returns the value, or one
// more than the index; or 0 for a missing key.
static uint32_t find_key(byte_span keys, uint32_t key, uint32_t tag)
{
    for (size_t at = 8; bytes_hold(keys, at, 8); at += 8)
        if (load_le16(keys.bytes + at) == key && load_le16(keys.bytes + at + 2) == tag)
            return load_le16(keys.bytes + at + 6) + (tag ? 1u : 0u);
    return 0;
}

// The metres in the unit with an EPSG code, or 0.
static double unit_size(uint32_t code)
{
    return code == 9001 ? 1 : code == 9002 ? FOOT : code == 9003 ? US_SURVEY_FOOT : 0;
}

static double usable_size(double meters)
{
    return meters >= 1e-6 && meters <= 1e4 ? meters : 0;
}

static double projected_unit_size(byte_span keys, byte_span doubles)
{
    const uint32_t unit = find_key(keys, KEY_PROJECTED_UNIT, 0);
    const uint32_t number = find_key(keys, KEY_PROJECTED_UNIT_SIZE, DOUBLES_TAG);
    if (unit == USER_DEFINED && number && bytes_hold(doubles, 8 * (number - 1), 8))
        return usable_size(load_double(doubles.bytes + 8 * (number - 1), ORDER_LITTLE_ENDIAN));
    if (unit)
        return unit_size(unit);
    // Many files give only the code of their system.
    const uint32_t system = find_key(keys, KEY_PROJECTED_SYSTEM, 0);
    return IS_IN_RUNS(system, projected_in_feet)            ? US_SURVEY_FOOT
           : IS_IN_RUNS(system, projected_in_unknown_units) ? 0
                                                            : 1;
}

static double vertical_unit_size(byte_span keys)
{
    const uint32_t unit = find_key(keys, KEY_VERTICAL_UNIT, 0);
    const uint32_t system = find_key(keys, KEY_VERTICAL_SYSTEM, 0);
    if (unit)
        return unit_size(unit);
    // GeoTIFF 1.0's codes, from 5001 to 5599, name a datum and no unit.
    const bool is_system = system && system != USER_DEFINED && (system < 5001 || system > 5599);
    return IS_IN_RUNS(system, vertical_in_feet) ? US_SURVEY_FOOT : is_system;
}

// `keys` is a little-endian GeoKeyDirectoryTag, and `doubles` its GeoDoubleParamsTag.
static crs_units crs_from_geokeys(byte_span keys, byte_span doubles)
{
    const uint32_t model = find_key(keys, KEY_MODEL_TYPE, 0);
    const bool is_projected = find_key(keys, KEY_PROJECTED_SYSTEM, 0);
    const bool is_geographic = model ? model == MODEL_GEOGRAPHIC
                                     : !is_projected && find_key(keys, KEY_GEOGRAPHIC_SYSTEM, 0);
    return (crs_units){
        .is_geographic = is_geographic,
        .horizontal = model == MODEL_GEOCENTRIC ? 1 : projected_unit_size(keys, doubles),
        .vertical = vertical_unit_size(keys),
    };
}

// ---- Well-known text

// WKT is a tree of nodes such as UNIT["metre",1]. A unit counts when it belongs to the first
// horizontal system or the first vertical one, or to one of their axes.
typedef enum wkt_node {
    WKT_OTHER,
    WKT_PLANAR,
    WKT_GEODETIC, // In degrees, or else in lengths from the Earth's centre.
    WKT_VERTICAL,
    WKT_AXIS,
    WKT_UNIT,
    WKT_LENGTH_UNIT,
    WKT_ANGLE_UNIT,
} wkt_node;

static wkt_node node_named(span keyword)
{
    static const char *const names[] = {
        [WKT_PLANAR] = "PROJCS PROJCRS PROJECTEDCRS GEOCCS LOCAL_CS ENGCRS ENGINEERINGCRS",
        [WKT_GEODETIC] = "GEOGCS GEOGCRS GEOGRAPHICCRS GEODCRS GEODETICCRS",
        [WKT_VERTICAL] = "VERT_CS VERTCS VERTCRS VERTICALCRS",
        [WKT_AXIS] = "AXIS",
        [WKT_UNIT] = "UNIT",
        [WKT_LENGTH_UNIT] = "LENGTHUNIT",
        [WKT_ANGLE_UNIT] = "ANGLEUNIT",
    };
    return span_look_up(keyword, names, COUNT_OF(names), WKT_OTHER);
}

// `text` points to an opening quote. Returns the place after the closing one.
static const char *skip_string(const char *text)
{
    const char *closing = strchr(text + 1, '"');
    return closing ? closing + 1 : text + strlen(text);
}

// `text` is the inside of a unit's brackets: its name, and its size in metres or radians.
static void apply_unit(crs_units *units, wkt_node system, wkt_node unit, const char *text)
{
    text += strcspn(text, "\",]");
    const char *name = text;
    while (*text == '"')
        text = skip_string(text);
    const bool is_foot = text - name > 5 && text_starts_caseless(text - 5, "foot\"");
    text += strspn(text, ", \t\r\n");
    char number[64] = "";
    memcpy(number, text, MIN(strcspn(text, ",])"), sizeof number - 17));
    double size = 0;
    number_parse_any(number, &size);
    // Some of ESRI's files give a foot the size 1.
    size = is_foot && size == 1 ? US_SURVEY_FOOT : usable_size(size);
    if (system == WKT_GEODETIC && (unit == WKT_ANGLE_UNIT || (unit == WKT_UNIT && size < 0.1)))
        units->is_geographic = true;
    else if (system == WKT_VERTICAL || (system == WKT_GEODETIC && units->is_geographic))
        units->vertical = size;
    else if (system != WKT_OTHER && unit != WKT_ANGLE_UNIT && units->horizontal == 0)
        units->horizontal = size;
}

// Either version of WKT, or ESRI's. The text ends in a zero, and 16 more bytes must be readable.
static crs_units crs_from_wkt(const char *text)
{
    enum { MAX_DEPTH = 16 };
    wkt_node systems[MAX_DEPTH] = {WKT_OTHER}; // For each open node, the system of its units.
    bool has_horizontal = false, has_vertical = false;
    crs_units units = {0};
    for (size_t depth = 0; *text && depth + 1 < MAX_DEPTH;) {
        const char *mark = text + strcspn(text, "\",[]()");
        if (*mark == '[' || *mark == '(') {
            text += strspn(text, " \t\r\n");
            const wkt_node node = node_named(span_trim((span){text, mark}));
            wkt_node system = node == WKT_AXIS ? systems[depth] : WKT_OTHER;
            if (node >= WKT_UNIT) {
                apply_unit(&units, systems[depth], node, mark + 1);
            } else if (node != WKT_OTHER && node != WKT_AXIS) {
                bool *is_taken = node == WKT_VERTICAL ? &has_vertical : &has_horizontal;
                system = *is_taken ? WKT_OTHER : node;
                *is_taken = true;
            }
            systems[++depth] = system;
        }
        depth -= depth > 0 && (*mark == ']' || *mark == ')');
        text = *mark == '"' ? skip_string(mark) : mark + (*mark != '\0');
    }
    return units;
}

// ---- The coordinate system

enum { MAX_VLRS = 1000, MAX_CRS_SIZE = 1 << 16, CRS_PADDING = 17 };

typedef enum crs_part { CRS_KEYS, CRS_DOUBLES, CRS_WKT, CRS_PART_COUNT } crs_part;

// Looks through `count` variable-length records (VLRs) from `at` on, for the parts of a coordinate
// system. A VLR's length has 2 bytes, and an extended VLR's 8. Returns false when out of memory.
static bool find_crs_parts(reader *reader, uint64_t at, uint32_t count, size_t length_size,
                           byte_span parts[CRS_PART_COUNT])
{
    enum { USER_AT = 2, ID_AT = 18, LENGTH_AT = 20, DESCRIPTION_SIZE = 32 };
    static const uint16_t ids[CRS_PART_COUNT] = {34735, 34736, 2112};
    const source *source = &reader->source;
    uint8_t head[LENGTH_AT + 8];
    for (uint32_t i = 0; i < MIN(count, MAX_VLRS); i++) {
        if (at >= source->size || !source_read(source, at, head, LENGTH_AT + length_size))
            break;
        const uint64_t size = load_unsigned(head + LENGTH_AT, length_size, ORDER_LITTLE_ENDIAN);
        at += LENGTH_AT + length_size + DESCRIPTION_SIZE;
        if (at > source->size || size > source->size - at)
            break;
        const bool is_crs = memcmp(head + USER_AT, "LASF_Projection", 15) == 0 ||
                            memcmp(head + USER_AT, "liblas", 6) == 0;
        for (crs_part part = 0; is_crs && part < CRS_PART_COUNT; part++) {
            if (load_le16(head + ID_AT) != ids[part] || size > MAX_CRS_SIZE)
                continue;
            uint8_t *bytes = arena_zeroed(reader->arena, size + CRS_PADDING, 1);
            if (!bytes)
                return false;
            arena_drop(reader->arena, (void *)parts[part].bytes);
            parts[part] = (byte_span){bytes, source_read(source, at, bytes, size) ? size : 0};
        }
        at += size;
    }
    return true;
}

// A file may have both kinds of system. The header says which counts, and the other fills its gaps.
static bool read_units(reader *reader, const uint8_t *header, crs_units *units)
{
    byte_span parts[CRS_PART_COUNT] = {0};
    const bool has_memory = find_crs_parts(reader, load_le16(header + HEADER_SIZE_AT),
                                           load_le32(header + VLR_COUNT_AT), 2, parts) &&
                            find_crs_parts(reader, load_le64(header + EVLR_START_AT),
                                           load_le32(header + EVLR_COUNT_AT), 8, parts);
    const crs_units both[] = {crs_from_geokeys(parts[CRS_KEYS], parts[CRS_DOUBLES]),
                              parts[CRS_WKT].size ? crs_from_wkt((const char *)parts[CRS_WKT].bytes)
                                                  : (crs_units){0}};
    const bool uses_wkt = header[ENCODING_AT] & ENCODING_USES_WKT;
    const crs_units first = both[uses_wkt], second = both[!uses_wkt];
    *units = first.is_geographic || first.horizontal != 0 ? first : second;
    units->vertical = first.vertical != 0 ? first.vertical : second.vertical;
    return has_memory || reader_out_of_memory(reader);
}

// Systems are often missing or wrong, so the numbers must agree. Steps of 10^-4 degrees are 11 m:
// only a file in degrees has steps far finer across than up, and none has coarse ones far apart.
static bool is_in_degrees(const reader *reader, const uint8_t *header, crs_units units,
                          tumble_bounds *bounds)
{
    const double step = fabs(scale_of(header, 0));
    const bool has_fine_steps = step <= 1e-6 && fabs(scale_of(header, 2)) >= 100 * step;
    if (!units.is_geographic && (units.horizontal != 0 || !has_fine_steps))
        return false;
    *bounds = cloud_bounds(reader->mesh, 1);
    const vector size = bounds_size(*bounds);
    const double width = fmax(size.x, size.y);
    return !bounds_is_empty(*bounds) && bounds->min[0] >= -180 && bounds->max[0] <= 360 &&
           bounds->min[1] >= -90 && bounds->max[1] <= 90 &&
           (units.is_geographic ? step < 1e-4 || width < 5 : size.z > 10 * width);
}

// Lays the points on a plane, with x east and y north of the centre of their bounds. Heights keep
// their zero. Tiles in one scene fit together, since all take the origin of the first.
static void project_degrees(reader *reader, tumble_bounds bounds, double height_scale)
{
    const mesh *mesh = reader->mesh;
    // Bounds that span most longitudes have points on both sides of the date line.
    const bool wraps = bounds_size(bounds).x > 180;
    geographic_origin *origin = &reader->scene->metadata.frame.geographic;
    *origin = reader->common_frame.geographic.is_set
                  ? reader->common_frame.geographic
                  : (geographic_origin){true, wraps ? bounds.max[0] : bounds_center(bounds).x,
                                        bounds_center(bounds).y};
    const vector meters = geographic_degree_size(*origin);
    for (uint32_t i = 0; i < mesh->position_count; i++) {
        double *position = mesh->positions[i];
        const double east = position[0] - origin->longitude;
        position[0] = (east + (east > 180 ? -360 : east < -180 ? 360 : 0)) * meters.x;
        position[1] = (position[1] - origin->latitude) * meters.y;
        position[2] *= height_scale;
    }
    reader->scene->metadata.frame.unit = TUMBLE_UNIT_METER;
    READER_WARN(reader, TUMBLE_WARNING_CONVERTED,
                "x and y are degrees; they are drawn in metres east and north of longitude %.7f, "
                "latitude %.7f",
                origin->longitude, origin->latitude);
}

// Leaves all three axes in one unit, so that the shape is true.
static void apply_units(reader *reader, const uint8_t *header, crs_units units)
{
    tumble_bounds bounds;
    if (is_in_degrees(reader, header, units, &bounds)) {
        project_degrees(reader, bounds, units.vertical != 0 ? units.vertical : 1);
        return;
    }
    if (units.horizontal == 0)
        return;
    reader->scene->metadata.frame.unit = unit_of_length(units.horizontal);
    reader->scene->metadata.frame.is_survey_foot = fabs(units.horizontal - US_SURVEY_FOOT) < 1e-7;
    // The two kinds of foot differ by two parts in a million, which changes no shape.
    const double ratio = units.vertical / units.horizontal;
    if (ratio == 0 || fabs(ratio - 1) < 1e-4)
        return;
    for (uint32_t i = 0; i < reader->mesh->position_count; i++)
        reader->mesh->positions[i][2] *= ratio;
    READER_WARN(reader, TUMBLE_WARNING_CONVERTED,
                "z has another unit than x and y; it is multiplied by %.7g to match them", ratio);
}

// ---- The file

// Fields that the file's version lacks are left as zeros.
static bool read_header(reader *reader, uint8_t header[HEADER_SIZE])
{
    const source *source = &reader->source;
    if (!source_read(source, 0, header, MIN(source->size, HEADER_SIZE)))
        return source_fail(source, reader->error);
    // Well logs, which are text, have the same extension.
    if (memcmp(header, "LASF", 4) != 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is not a LAS point cloud: it does not start with 'LASF'");
    if (source->size < LEAST_HEADER_SIZE)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is cut short in its header");
    const uint32_t version = header[MINOR_VERSION_AT];
    size_t size = version >= 4 ? HEADER_SIZE : version == 3 ? EVLR_START_AT : LEAST_HEADER_SIZE;
    size = load_le16(header + HEADER_SIZE_AT) < size ? LEAST_HEADER_SIZE : size;
    memset(header + size, 0, HEADER_SIZE - size);
    return true;
}

bool las_read(reader *reader)
{
    uint8_t header[HEADER_SIZE] = {0};
    if (!read_header(reader, header))
        return false;
    const uint32_t format = header[FORMAT_AT] & (uint8_t)~FORMAT_COMPRESSED;
    if (format >= COUNT_OF(point_formats))
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "has point format %u, and LAS 1.4 ends at 10", format);
    const record_layout layout = layout_of(header, format);
    if (layout.size < point_formats[format].least_size)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "its points have %u bytes, too few for format %u", layout.size, format);

    reader->scene->metadata.frame.up = (vector){0, 0, 1};
    reader->scene->metadata.scalars.has_survey_classes = true;
    crs_units units;
    if (!read_points(reader, header, &layout) || !read_units(reader, header, &units))
        return false;
    apply_units(reader, header, units);
    return reader_add_only_mesh(reader);
}
