// The units of a coordinate reference system, from GeoTIFF's keys or from well-known text (WKT).
#pragma once

#include "base/bytes.h"

// Zero is a system that says nothing.
typedef struct crs_units {
    bool is_geographic; // x is longitude and y is latitude, in degrees.
    double horizontal;  // The metres in a unit of x and y, or 0 if that is unknown.
    double vertical;    // The same for z.
} crs_units;

// `keys` is a little-endian GeoKeyDirectoryTag, and `doubles` its GeoDoubleParamsTag.
crs_units crs_from_geokeys(byte_span keys, byte_span doubles);

// Either version of WKT, or ESRI's. The text ends in a zero, and 16 more bytes must be readable.
crs_units crs_from_wkt(const char *text);
