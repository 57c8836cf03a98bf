// What a 3MF package says, as the package says it. The model files and the slicers' settings fill
// this in, in any order, and ids are looked up only when the scene is built.
#pragma once

#include "load/xml/xml.h"
#include "load/zip/package.h"

#define NO_ID XML_NO_INDEX

enum { MAX_FILAMENTS = 255 };

// Stands for a colour that cannot be read. It is the default material's grey.
#define DEFAULT_COLOR 0xffccccccu

// A model file's entry in the package, and an id in that file: each file has ids of its own.
typedef uint64_t resource_key;

static inline resource_key resource_key_of(uint32_t entry, uint32_t id)
{
    return (uint64_t)entry << 32 | id;
}

// The key of another resource in the same file.
static inline resource_key resource_beside(resource_key key, uint32_t id)
{
    return resource_key_of((uint32_t)(key >> 32), id);
}

// Consecutive items of one of the document's lists.
typedef struct span {
    size_t first, count;
} span;

// A triangle's or beam's pid, p1, p2 and p3, each of which may be NO_ID.
typedef struct property_reference {
    uint32_t group, indices[3];
} property_reference;

#define NO_PROPERTY ((property_reference){NO_ID, {NO_ID, NO_ID, NO_ID}})

// An object's triangles or beams.
typedef struct element_list {
    LIST_OF(uint32_t[3]) corners;           // Unchecked. A beam repeats its second vertex.
    LIST_OF(property_reference) properties; // Up to the last element that has a property.
} element_list;

// The filaments that a slicer's brush left on one triangle. painting.c explains the code.
typedef struct paint {
    uint32_t triangle; // Unchecked.
    bool is_bambu;     // The slicers differ in how they write filaments past the 16th.
    size_t code;       // The offset of a string in the document's `paint_codes`.
} paint;

typedef enum volume_role {
    VOLUME_SOLID,
    VOLUME_NEGATIVE, // Cut out of the solid when it is printed, and drawn as a ghost.
    VOLUME_MODIFIER, // Only changes how the solid is printed, and is not drawn.
} volume_role;

// A build item or a component.
typedef struct placement {
    resource_key object;
    affine transform;
    volume_role role; // Negative for what a boolean shape subtracts.
    uint32_t plate;   // The build plate that an item stands on. The lowest in use is framed.
} placement;

// What a slicer says of an object, or of one of the volumes that make up an object.
typedef struct slicer_settings {
    const char *name;  // Or NULL.
    uint32_t filament; // From 1; 0 inherits the parent's.
    volume_role role;
} slicer_settings;

// A volume of PrusaSlicer 2 is a range of a mesh's triangles. Other slicers' are components.
typedef struct volume {
    slicer_settings settings;
    uint32_t first_triangle, last_triangle; // Or NO_ID.
    uint32_t object_id;                     // The component's object, or NO_ID.
} volume;

typedef struct object {
    resource_key key;
    slicer_settings settings;
    uint32_t group, index; // The default property: its pid and pindex.
    LIST_OF(double[3]) positions;
    element_list elements[ELEMENT_KIND_COUNT];
    span components, volumes;
    span paints; // An object without a mesh paints the meshes of its components.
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
        uint32_t color;   // 0xAARRGGBB.
        const char *name; // A base material's.
    };
    float texcoord[2];
    span numbers; // A composite's shares, or a multiproperty's index into each layer.
} property;

// A resource that is not an object: a group of properties, or a texture.
typedef struct group {
    resource_key key;
    group_kind kind;
    span properties;
    uint32_t source_id; // The texture of coordinates, or the base materials of composites.
    span members;       // Numbers: the base materials that are mixed, or the ids of the layers.
    uint32_t multiplied_layers; // A bit for each layer that multiplies the layers beneath.

    // The rest describes a texture.
    const char *path;
    texture_map map;
    bool is_decal[2]; // Beyond 0 to 1 along u or v, the colour beneath shows.
} group;

// Set the reader and the arena, open the package, and zero the rest.
typedef struct document {
    reader *reader;
    arena *arena; // The reader's.
    package package;
    uint32_t root; // The entry of the model file that has the build.
    ARENA_LIST(object) objects;
    ARENA_LIST(group) groups;
    ARENA_LIST(placement) items;
    ARENA_LIST(placement) components;
    ARENA_LIST(volume) volumes;
    ARENA_LIST(property) properties;
    ARENA_LIST(double) numbers;
    ARENA_LIST(paint) paints;
    ARENA_LIST(char) paint_codes;
    uint32_t filament_colors[MAX_FILAMENTS + 1]; // From filament 1 on; 0 where none is stated.
} document;

// Every function here that returns false has set the reader's error, or has found the arena failed.

// Reads the root model file and each file that a placement names. `root` is left as NO_ENTRY when
// the package has no model file.
bool document_read(document *document);
// Adds what slicers keep beside the model to a document that has been read: names, volumes,
// filaments and plates. Damaged settings are only a warning.
bool slicer_read_settings(document *document);
void document_free(document *document);
void object_free_geometry(object *object);

// These find a resource of a document that has been read, or give NULL.
object *document_object(const document *document, resource_key key);
const group *document_group(const document *document, resource_key key);

// Streams an entry through the rules. Progress runs between the two fractions, unless they are
// equal.
bool document_read_xml(document *document, uint32_t entry, const xml_rule *rules, void *context,
                       double progress_start, double progress_end);

// Sets `*kept` to a copy that lasts as long as the document, unless the text is empty.
void document_keep(document *document, const char *text, const char **kept);

// An object's paints must be added one after another.
void document_add_paint(document *document, object *object, paint paint, const char *code);

#define WARN(document, ...) READER_WARN((document)->reader, __VA_ARGS__)

// Converts "#RRGGBB" or "#RRGGBBAA" to 0xAARRGGBB. Any other text gives `fallback`.
uint32_t parse_hex_color(const char *text, uint32_t fallback);
