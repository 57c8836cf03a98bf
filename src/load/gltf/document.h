// A glTF's JSON: its container, its top-level arrays, the references between them, and messages
// that say where in the JSON something is wrong.
#pragma once

#include "base/bytes.h"
#include "load/reader.h"
#include "load/text/json.h"

// The extension in which an importer says what glTF cannot. docs/extending.md describes it.
#define GLTF_IMPORT "TUMBLE_import"

#define GLTF_LIGHTS_EXTENSION "KHR_lights_punctual"

typedef enum gltf_collection {
    GLTF_ACCESSORS,
    GLTF_ANIMATIONS,
    GLTF_BUFFERS,
    GLTF_BUFFER_VIEWS,
    GLTF_CAMERAS,
    GLTF_IMAGES,
    GLTF_LIGHTS, // These are in GLTF_LIGHTS_EXTENSION, and not at the top level.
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
    source *source; // The reader's source, or the GLB that an importer made from it.
    json_node *root;
    bool is_version_1; // Version 1 is another format, and nothing below is set for it.
    // JSON's arrays can only be walked, so the top-level ones are indexed once.
    const json_node **items[GLTF_COLLECTION_COUNT];
    uint32_t counts[GLTF_COLLECTION_COUNT];

    // A GLB's binary chunk, in bytes of the source.
    bool has_binary;
    uint64_t binary_offset, binary_size;
    uint64_t missing_size; // The bytes by which a GLB falls short of the size in its header.

    // For each item of the collection, its bytes once they are fetched: see buffers.h. A view has
    // bytes of its own only if it is compressed.
    byte_span *buffers, *views, *images;
    // Set in a helper reader's copy of the document, which fetches nothing. The helper fails
    // instead, and leaves one more than the index of the view here.
    uint32_t *missed_view;
} gltf_document;

// A JSON value, with the top-level item that it is in. Every function accepts an absent value.
typedef struct gltf_value {
    const gltf_document *document;
    const json_node *json;  // NULL when it is absent.
    const char *collection; // NULL outside the collections.
    uint32_t index;
} gltf_value;

// Reads the JSON of a .gltf or a GLB, and reports the extensions and objects that will not be
// shown. The document is in the reader's arena.
bool gltf_document_read(gltf_document *document, reader *reader, source *source);

// Gives a zeroed array in the reader's arena with an entry for each item of the collection, or
// NULL.
void *gltf_table(const gltf_document *document, gltf_collection collection, size_t entry_size);

gltf_value gltf_root(const gltf_document *document);
gltf_value gltf_item(const gltf_document *document, gltf_collection collection, uint32_t index);
gltf_value gltf_member(gltf_value object, const char *name);
gltf_value gltf_extension(gltf_value object, const char *name);

// The first element of an array or member of an object, and the element that follows another.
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

// The item that an index refers to. The item is absent if the index is bad.
gltf_value gltf_lookup(gltf_value reference, gltf_collection collection);

// Does the same, and fails if the index is bad.
bool gltf_follow(gltf_value reference, gltf_collection collection, gltf_value *item);

// Fails with TUMBLE_ERROR_FORMAT, and a message that reads on from the item: "nodes[3] is ...".
bool gltf_fail(gltf_value place, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Warns likewise. `format` is a literal, and takes at least one argument.
#define GLTF_WARN(place, code, format, ...)                                                        \
    READER_WARN((place).document->reader, code, "%s[%u] " format, (place).collection,              \
                (place).index, __VA_ARGS__)
