// Finds and reads the images that a scene's materials name.
#pragma once

#include "load/image/swizzle.h"
#include "load/reader.h"

typedef enum texture_role {
    TEXTURE_COLOR,
    TEXTURE_MASK,   // Its alpha, or else its grey, becomes the colour texture's alpha.
    TEXTURE_NORMAL, // Used only if it looks like a tangent-space normal map.
    TEXTURE_PLAIN,  // Goes as it is into `map`. A material may have several.
} texture_role;

// How a reader asks for an image in one of a material's maps.
typedef struct texture_request {
    uint32_t material; // In the scene's metadata.
    texture_role role;
    const char *name;       // As its author wrote it; for an embedded image, what messages call it.
    const char *other_name; // Tried if `name` is not found; or NULL.
    const char *named_in;   // The path of the file that names it,
    uint64_t line;          // and the line, or 0.

    // An embedded image, known by its address: a PNG, JPEG or other file of `size` bytes, or, when
    // `width` is not 0, 0xAARRGGBB pixels with the top row first. NULL looks for a file.
    const void *bytes;
    size_t size;
    uint32_t width, height;

    map_kind map;       // For TEXTURE_PLAIN.
    swizzle swizzle;    // For TEXTURE_PLAIN.
    bool has_placement; // For a mask. Without a placement, the mask lies on the colour texture.
    texture_map placement;
} texture_request;

// Reads each image once, on all threads, and sets the `texture` of the materials' maps. One that is
// missing or unreadable is a warning. The materials' other fields must be final, since they decide
// what can be decoded later. Call it once for a scene.
bool textures_load(reader *reader, const texture_request *requests, size_t count);
