// Parses the text of an MTL material library.
#pragma once

#include "base/list.h"
#include "base/name_table.h"
#include "load/reader.h"

typedef enum mtl_map_kind {
    MTL_COLOR,
    MTL_MASK,
    MTL_NORMAL,
    MTL_BUMP,
    MTL_ROUGHNESS,
    MTL_METALLIC,
    MTL_EMISSION,
    MTL_MAP_COUNT,
    MTL_UNDRAWN, // Any other map. Only its name is kept.
} mtl_map_kind;

typedef struct mtl_map {
    const char *name; // The image's name, or NULL when the material lacks the map.
    const char
        *longer_name; // The name with the number before it, which may not be an option's; or NULL.
    uint64_t line;
    texture_map placement;
    float strength; // From -bm.
} mtl_map;

typedef struct mtl_definition {
    const char *path; // The path of its library.
    material material;
    mtl_map maps[MTL_MAP_COUNT];
} mtl_definition;

// The materials of any number of files. A zeroed library is empty.
typedef struct mtl_library {
    name_table names;
    LIST_OF(mtl_definition) definitions; // One for each name.
    name_table map_names;                // The name of every image, drawn or not.
} mtl_library;

// Adds the materials whose names are new. The text ends with a line end and CHUNK_PADDING, and is
// changed; `path` must outlast the library. Returns false when out of memory.
bool mtl_parse(mtl_library *library, reader *reader, const char *path, char *text, const char *end);

void mtl_library_free(mtl_library *library);
