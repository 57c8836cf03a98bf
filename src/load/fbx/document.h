// An FBX's objects, their properties, and the connections that join the objects into a scene.
#pragma once

#include "load/fbx/tree.h"

typedef enum fbx_kind {
    FBX_OTHER,
    FBX_MODEL, // A node of the scene. Before version 7 it also holds its mesh.
    FBX_MESH,
    FBX_LENS, // What a camera's model has besides its place.
    FBX_MATERIAL,
    FBX_TEXTURE, // An image's placement, or a stack or a graph of other textures.
    FBX_VIDEO,   // An image file, which may be embedded.
    FBX_SKIN,
    FBX_CLUSTER, // The vertices that one joint of a skin moves.
    FBX_BLEND_SHAPE,
    FBX_BLEND_CHANNEL, // One slider of a blend shape, with its in-between shapes and its full one.
    FBX_SHAPE,
    FBX_STACK, // A clip, which is a stack of layers.
    FBX_LAYER,
    FBX_CURVE_NODE, // The curves that drive one property in one layer.
    FBX_CURVE,
    FBX_KIND_COUNT,
} fbx_kind;

// A connection from a source to a target, or to one of the target's properties.
typedef struct fbx_link {
    struct fbx_object *source, *target;
    fbx_string property;   // Empty for a connection to the target itself.
    struct fbx_link *next; // The target's next input, in the file's order.
} fbx_link;

typedef struct fbx_object {
    const fbx_record *record;
    const fbx_record *properties, *defaults; // Either may be NULL.
    fbx_string name, subtype;                // As "door" and "Mesh".
    fbx_kind kind;
    uint32_t number; // Among the objects of its kind.
    fbx_link *first_input, *last_input;
    // A model's connection to its parent, or a curve node's to the property that it drives; or
    // NULL.
    const fbx_link *output;
    bool is_claimed;
} fbx_object;

typedef struct fbx_document {
    reader *reader;
    arena *arena; // The reader's.
    fbx_tree tree;
    ARENA_LIST(fbx_object) objects;
    uint32_t counts[FBX_KIND_COUNT];
    fbx_link *links;
    key_table objects_by_id, properties, links_by_property;
    fbx_object settings;    // The file's global settings.
    double blender_version; // As 2.79, or 0 when Blender did not write the file.
    bool has_linear_colors; // Otherwise its Lambert and Phong materials are in sRGB.
} fbx_document;

bool fbx_document_read(fbx_document *document, reader *reader);

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare.
#define FBX_FOR_EACH_OBJECT(object, document, wanted)                                              \
    for (fbx_object *object = (document)->objects.items;                                           \
         (object) && (object) < (document)->objects.items + (document)->objects.count; (object)++) \
        if ((object)->kind == (wanted))

#define FBX_FOR_EACH_INPUT(link, object, wanted)                                                   \
    for (const fbx_link *link = (object)->first_input; link; (link) = (link)->next)                \
        if ((link)->source->kind == (wanted))

// NOLINTEND(bugprone-macro-parentheses)

static inline uint32_t fbx_index_of(const fbx_document *document, const fbx_object *object)
{
    return (uint32_t)(object - document->objects.items);
}

// Returns true only once for each object. Exporters give a curve, a cluster or a shape one user,
// and holding every file to that keeps the work in proportion to the file's size.
static inline bool fbx_claim(fbx_object *object)
{
    const bool was_free = !object->is_claimed;
    object->is_claimed = true;
    return was_free;
}

// Each of these three returns NULL if there is no such object.

// Reads an id, which before version 7 is a name, and returns its object.
fbx_object *fbx_next_object(const fbx_document *document, fbx_values *values);
fbx_object *fbx_first_input(const fbx_object *object, fbx_kind kind);
fbx_object *fbx_property_texture(const fbx_document *document, const fbx_object *object,
                                 const char *property);

// Returns a property's values, or else its default's. With neither, no values are left.
fbx_values fbx_property(const fbx_document *document, const fbx_object *object, fbx_string name);

// Whether the object states the property itself.
bool fbx_has_property(const fbx_document *document, const fbx_object *object, const char *name);

double fbx_number(const fbx_document *document, const fbx_object *object, const char *name,
                  double otherwise);

// A property with only one number gives that number three times.
vector fbx_vector(const fbx_document *document, const fbx_object *object, const char *name,
                  double otherwise);

// A name or a path that ends in a zero, and may have been cut to fit.
typedef struct fbx_name {
    char text[1024];
} fbx_name;

fbx_name fbx_name_of(fbx_string string);

// Warns of an object. `format` is a literal that reads on from the object's name.
#define FBX_WARN(document, object, code, format, ...)                                              \
    READER_WARN((document)->reader, code, "'%.200s' " format, fbx_name_of((object)->name).text,    \
                __VA_ARGS__)
