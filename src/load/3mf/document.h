// What a package says, as it says it. The files fill this in, in any order, and ids are looked up
// only when the scene is built from it.
#pragma once

#include "load/3mf/xml.h"
#include "load/zip/package.h"

enum { MAX_FILAMENTS = 256 };

// In place of a colour that cannot be read. It is the default material's.
#define DEFAULT_COLOR 0xffccccccu

// Each model file has ids of its own.
typedef uint64_t resource_key;

static inline resource_key resource_key_of(uint32_t entry, uint32_t id)
{
    return (uint64_t)entry << 32 | id;
}

// Another resource in the same file.
static inline resource_key resource_beside(resource_key key, uint32_t id)
{
    return resource_key_of((uint32_t)(key >> 32), id);
}

// Some neighbouring items of one of the document's arrays.
typedef struct span {
    size_t first, count;
} span;

// A triangle's or beam's pid, p1, p2 and p3, each of which may be NO_ID.
typedef struct property_reference {
    uint32_t group, indices[3];
} property_reference;

// As the `group`: a slicer's user painted the triangle with the filament in indices[0].
#define PAINTED (NO_ID - 1)

typedef struct element_list {
    array corners;    // Of uint32_t, unchecked.
    array properties; // Of property_reference, up to the last element that has any.
} element_list;

// A build item or a component.
typedef struct placement {
    resource_key object;
    affine transform;
} placement;

typedef enum volume_role { VOLUME_SOLID, VOLUME_MODIFIER, VOLUME_NEGATIVE } volume_role;

// What a slicer says of an object, or of one of the volumes that it is made of.
typedef struct slicer_settings {
    const char *name;  // Or NULL.
    uint32_t filament; // From 1; 0 inherits.
    volume_role role;
} slicer_settings;

// PrusaSlicer's volumes are ranges of a mesh's triangles, and Bambu Studio's are components.
typedef struct volume {
    slicer_settings settings;
    uint32_t first_triangle, last_triangle; // Or NO_ID.
    uint32_t object_id;                     // Or NO_ID.
} volume;

typedef struct object {
    resource_key key;
    slicer_settings settings;
    uint32_t group, index; // Its pid and pindex.
    array positions;       // Of double[3].
    element_list elements[ELEMENT_KIND_COUNT];
    span components, volumes;
} object;

typedef enum group_kind {
    BASE_MATERIALS,
    COLORS,
    TEXTURE_COORDINATES,
    COMPOSITES,
    MULTIPROPERTIES,
    TEXTURE,
} group_kind;

typedef union property {
    struct {
        uint32_t color; // 0xAARRGGBB.
        const char *name;
    };
    float texcoord[2];
    span numbers; // A composite's shares, or the index into each layer of a multiproperty.
} property;

// A resource that is not an object: a group of properties, or a texture.
typedef struct group {
    resource_key key;
    group_kind kind;
    span properties;
    uint32_t source_id; // The texture of coordinates, or the base materials of composites.
    span members;       // Numbers: the base materials that are mixed, or the ids of the layers.
    uint32_t multiplied_layers; // A bit for each.

    const char *path; // This and what follows are a texture's.
    texture_map map;
    bool is_decal[2]; // Beyond 0 to 1 along that axis, what is beneath shows.
} group;

typedef struct document {
    reader *reader;
    package package;
    uint32_t root; // The entry with the build.
    tumble_unit unit;
    array objects, groups;
    array items, components; // Of placement.
    array volumes, properties;
    array numbers; // Of double.
    string_list strings;
    uint32_t filament_colors[MAX_FILAMENTS + 1]; // From 1; 0 is not stated.
} document;

// Appends a zeroed item to one of the arrays. This and the next return NULL with the reader's
// error.
void *document_push(document *document, array *array, size_t size);

// A copy that lasts as long as the document.
const char *document_keep(document *document, const char *text);

#define WARN(document, code, ...)                                                                  \
    reader_warn((document)->reader, code, (document)->reader->source.path, 0, __VA_ARGS__)

// After a failure to read an entry that the model can do without, turns the reader's error into a
// warning if it is only that the entry is damaged. Returns whether it did.
bool document_forgive(document *document, const char *consequence);

// Sorts the objects and groups, after which these find them, or return NULL.
void document_index(document *document);
object *document_object(const document *document, resource_key key);
const group *document_group(const document *document, resource_key key);

// Reads the root model file into the document, and then each file that a placement names.
bool model_files_read(document *document);

void object_free_geometry(object *object);
void document_free(document *document);
