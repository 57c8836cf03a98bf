#pragma once

#include "load/reader.h"
#include "math/trs.h"

#include <cJSON.h>

typedef struct gltf_bytes {
    const uint8_t *start;
    size_t size;
} gltf_bytes;

typedef struct gltf_container {
    uint32_t version; // Of a GLB's header. It is 0 for a file that is only JSON.
    char *json;       // Followed by a zero. free() releases it.
    size_t json_size;
    bool has_binary;
    uint64_t binary_offset, binary_size;
    uint64_t missing_size; // How far the file falls short of what its header says.
} gltf_container;

// Reads the JSON, except from a GLB of version 1.
bool gltf_container_read(gltf_container *container, reader *reader);

// glTF's binary data is little-endian, and need not be aligned.
static inline uint32_t gltf_little_endian(const uint8_t *bytes, size_t size)
{
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint32_t)bytes[i] << 8 * i;
    return value;
}

typedef enum gltf_collection {
    GLTF_ACCESSORS,
    GLTF_ANIMATIONS,
    GLTF_BUFFERS,
    GLTF_BUFFER_VIEWS,
    GLTF_IMAGES,
    GLTF_MATERIALS,
    GLTF_MESHES,
    GLTF_NODES,
    GLTF_SAMPLERS,
    GLTF_SCENES,
    GLTF_SKINS,
    GLTF_TEXTURES,
    GLTF_COLLECTION_COUNT,
} gltf_collection;

typedef struct gltf_document {
    reader *reader;
    cJSON *root;
    // cJSON's arrays are linked lists, so the top-level ones are indexed once.
    const cJSON **items[GLTF_COLLECTION_COUNT];
    uint32_t counts[GLTF_COLLECTION_COUNT];
} gltf_document;

// A JSON value, with the top-level item that it is in. Every function takes one that is absent.
typedef struct gltf_value {
    const gltf_document *document;
    const cJSON *json;      // NULL when it is absent.
    const char *collection; // NULL outside the collections.
    uint32_t index;
} gltf_value;

// Parses `size` bytes that are followed by a zero. Free the document even after a failure.
bool gltf_document_parse(gltf_document *document, reader *reader, const char *text, size_t size);
void gltf_document_free(gltf_document *document);

gltf_value gltf_root(const gltf_document *document);
gltf_value gltf_item(const gltf_document *document, gltf_collection collection, uint32_t index);
gltf_value gltf_member(gltf_value object, const char *name);
gltf_value gltf_extension(gltf_value object, const char *name);

// The first element of an array or member of an object, and the one after an element.
gltf_value gltf_first(gltf_value container);
gltf_value gltf_next(gltf_value element);

#define GLTF_FOR_EACH(element, container)                                                          \
    for (gltf_value element = gltf_first(container); (element).json; (element) = gltf_next(element))

// Each gives `otherwise` for a member that is absent or of another type.
const char *gltf_string(gltf_value object, const char *name, const char *otherwise);
double gltf_number(gltf_value object, const char *name, double otherwise);
bool gltf_boolean(gltf_value object, const char *name, bool otherwise);

// Overwrites `numbers` if the member is an array of `count` numbers. Anything else is a warning.
bool gltf_numbers(gltf_value object, const char *name, double *numbers, int count);

// Reads a count or an offset, which fails unless it is a whole number. If the member is absent,
// gltf_size() fails and gltf_optional_size() gives 0.
bool gltf_size(gltf_value object, const char *name, uint64_t *size);
bool gltf_optional_size(gltf_value object, const char *name, uint64_t *size);

// The item that an index refers to. It is absent if there is none.
gltf_value gltf_lookup(gltf_value reference, gltf_collection collection);

// The same, but having none is a failure.
bool gltf_follow(gltf_value reference, gltf_collection collection, gltf_value *item);

// Fails with TUMBLE_ERROR_FORMAT, and a message that reads on from the item: "nodes[3] is ...".
bool gltf_fail(gltf_value place, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Warns likewise. `format` is a literal, and takes at least one argument.
#define GLTF_WARN(place, code, format, ...)                                                        \
    reader_warn((place).document->reader, code, (place).document->reader->source.path, 0,          \
                "%s[%u] " format, (place).collection, (place).index, __VA_ARGS__)

#define GLTF_NO_PLACEMENT UINT32_MAX

// A node where the walk met it. The format allows a node only one parent, but some files give it
// several, and then it has a placement under each.
typedef struct gltf_placement {
    uint32_t node;
    uint32_t parent; // An earlier placement, or GLTF_NO_PLACEMENT.
    bool is_shown;   // It is in the default scene, and visible.
    affine local;
} gltf_placement;

typedef struct gltf_hierarchy {
    gltf_placement *placements;
    size_t count, capacity;
    uint32_t *first_placements; // For each node. Those outside the scene may still be joints.
} gltf_hierarchy;

// Fails on a cycle. Free it even after a failure.
bool gltf_hierarchy_read(gltf_hierarchy *hierarchy, const gltf_document *document);
void gltf_hierarchy_free(gltf_hierarchy *hierarchy);

// Gives a node's transform at rest, also if the file has it as a matrix.
void gltf_read_trs(gltf_value node, double trs[TRS_SIZE]);
