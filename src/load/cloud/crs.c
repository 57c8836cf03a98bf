#include "load/cloud/crs.h"

#include "base/text.h"
#include "load/cloud/epsg_units.h"
#include "load/text/statement.h"
#include "model/file_frame.h"
#include "os/memory.h"

#include <math.h>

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

static bool is_in_ranges(uint32_t code, const uint16_t *ranges, size_t count)
{
    for (size_t i = 0; i < count; i += 2)
        if (code >= ranges[i] && code <= ranges[i + 1])
            return true;
    return false;
}

#define IS_IN_RANGES(code, ranges) is_in_ranges(code, ranges, COUNT_OF(ranges))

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
    return IS_IN_RANGES(system, projected_in_feet)            ? US_SURVEY_FOOT
           : IS_IN_RANGES(system, projected_in_unknown_units) ? 0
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
    return IS_IN_RANGES(system, vertical_in_feet) ? US_SURVEY_FOOT : is_system;
}

crs_units crs_from_geokeys(byte_span keys, byte_span doubles)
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

crs_units crs_from_wkt(const char *text)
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
