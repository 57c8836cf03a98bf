// A PLY header, which says what records follow and what is in each. An OFF file's is read as one.
#pragma once

#include "base/bytes.h"
#include "load/image/textures.h"

// What a property means here.
typedef enum ply_field {
    PLY_IGNORED,
    PLY_X,
    PLY_Y,
    PLY_Z,
    PLY_NORMAL_X,
    PLY_NORMAL_Y,
    PLY_NORMAL_Z,
    PLY_RED,
    PLY_GREEN,
    PLY_BLUE,
    PLY_U,
    PLY_V,
    PLY_INTENSITY,
    PLY_CLASS,
    PLY_TEXTURE_NUMBER,
    PLY_EDGE_START,
    PLY_EDGE_END,
    PLY_CORNERS, // This and the next are lists.
    PLY_CORNER_TEXCOORDS,
} ply_field;

typedef struct ply_property {
    number_type type;
    number_type length_type; // NUMBER_NONE unless the property is a list.
    ply_field field;
    char name[24];
} ply_property;

typedef enum ply_role { PLY_OTHER, PLY_VERTEX, PLY_FACE, PLY_STRIP, PLY_EDGE } ply_role;

typedef struct ply_element {
    char name[32];
    ply_role role; // No two elements have the same role, except PLY_OTHER.
    uint64_t count;
    ARENA_LIST(ply_property) properties;
    uint32_t fields; // A bit for each ply_field that the records have.
    bool has_lists, has_real_colors;
    bool has_splat_colors;    // The colours are the first terms of spherical harmonics.
    bool has_optional_colors; // A record may end before its colour.
    size_t min_size;          // The bytes in a binary record whose lists are empty.
} ply_element;

typedef enum ply_encoding { PLY_TEXT, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN } ply_encoding;

// A zeroed header is empty.
typedef struct ply_header {
    ply_encoding encoding;
    ARENA_LIST(ply_element) elements;     // Only those that have records.
    ARENA_LIST(texture_request) textures; // Each is for the material of the same number.
    uint64_t body_offset;                 // In bytes from the start of the source.
    vector up;           // Zero unless a comment gives it, as some trainers of splats do.
    bool is_antialiased; // A comment says that the splats were trained that way.
    uint32_t line_count; // Of the header.
} ply_header;

// Both refuse a header that claims more than the file can hold.
bool ply_header_read(reader *reader, ply_header *header);
bool off_header_read(reader *reader, ply_header *header);

// Returns the element with that role, or NULL.
const ply_element *ply_header_find(const ply_header *header, ply_role role);

// Whether the element, which may be NULL, has all the fields from `first` to `last`.
static inline bool ply_has(const ply_element *element, ply_field first, ply_field last)
{
    const uint32_t wanted = (2u << last) - (1u << first);
    return element && (element->fields & wanted) == wanted;
}

// Sets the error for a file that ends after `held` of the element's records. Returns false.
bool ply_fail_short(reader *reader, const ply_element *element, uint64_t held);

// Whether the file's vertices are Gaussian splats, and nothing else is drawn.
bool ply_has_splats(const ply_header *header);
// Reads such a file's body, and adds its mesh to the scene.
bool ply_read_splats(reader *reader, const ply_header *header);
