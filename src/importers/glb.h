// Builds the GLB that an importer sends. Running out of memory ends the importer, also in cJSON.
#pragma once

#include "base/list.h"
#include "importers/host.h"

#include <cJSON.h>

typedef enum glb_collection {
    GLB_ACCESSORS,
    GLB_ANIMATIONS,
    GLB_BUFFER_VIEWS,
    GLB_CAMERAS,
    GLB_IMAGES,
    GLB_MATERIALS,
    GLB_MESHES,
    GLB_NODES,
    GLB_SAMPLERS,
    GLB_SKINS,
    GLB_TEXTURES,
    GLB_COLLECTION_COUNT,
} glb_collection;

typedef struct glb {
    cJSON *root;
    LIST_OF(cJSON *) items[GLB_COLLECTION_COUNT];
    LIST_OF(host_file) views; // The binary chunk's pieces, each padded to four bytes.
    size_t binary_size;
} glb;

// These are glTF's numbers.
typedef enum glb_component { GLB_UINT32 = 5125, GLB_FLOAT = 5126 } glb_component;

// In place of an item's index.
#define GLB_NONE UINT32_MAX

// `up` is "y" or "z". A format without a unit gives 0.
void glb_begin(glb *glb, const char *up, double meters_per_unit);

// Appends an empty object to a top-level array, and returns its index.
uint32_t glb_add(glb *glb, glb_collection collection, cJSON **item);

// Copies the bytes into the binary chunk, and returns the new view's index.
uint32_t glb_add_view(glb *glb, const void *bytes, size_t size);

// Adds an accessor of `count` elements of `width` components, and makes its index the member `name`
// of `owner`. The width is 1, 2, 3, 4 or 16. Returns the elements, for the caller to fill.
// Several threads may add accessors at once.
void *glb_add_accessor(glb *glb, cJSON *owner, const char *name, size_t count, uint32_t width,
                       glb_component component);

// Does the same with a copy of some floats.
void glb_set_floats(glb *glb, cJSON *owner, const char *name, const void *values, size_t count,
                    uint32_t width);

// Appends points, lines or triangles, as `size` is 1, 2 or 3, to an array. The primitive that is
// returned has no attributes yet, and `count` indices for the caller to fill.
cJSON *glb_add_primitive(glb *glb, cJSON *primitives, uint32_t **indices, size_t count,
                         uint32_t size);

// Gives a mesh a copy of a primitive, with a material or GLB_NONE. Meshes that have the same
// accessors are stored once by the library.
void glb_use_primitive(cJSON *mesh, const cJSON *primitive, uint32_t material);

// These are glTF's numbers too.
typedef enum glb_wrap { GLB_REPEAT = 10497, GLB_CLAMP = 33071, GLB_MIRROR = 33648 } glb_wrap;

// Gives `owner` a textureInfo called `member`, and returns that.
cJSON *glb_add_texture(glb *glb, cJSON *owner, const char *member, uint32_t image, glb_wrap across,
                       glb_wrap down);

// The parent may be GLB_NONE, and the name empty. The matrix is by columns, or NULL.
uint32_t glb_add_node(glb *glb, uint32_t parent, const char *name, const double matrix[16],
                      cJSON **node);

typedef struct glb_clip {
    cJSON *json; // An item of GLB_ANIMATIONS.
    uint32_t channel_count;
} glb_clip;

typedef struct glb_keys {
    const float *seconds, *values;
    size_t count, value_count; // Of `seconds`, and of `values`.
    uint32_t width;            // Of the output's elements.
} glb_keys;

// `path` is "translation", "rotation", "scale" or "weights".
void glb_add_channel(glb *glb, glb_clip *clip, uint32_t node, const char *path, glb_keys keys);

// Notes something that the file has and the GLB lacks, such as "lights".
void glb_ignore(glb *glb, const char *what);

// Returns the object's member of that name, which is made an empty object or array if it is new.
cJSON *json_object_in(cJSON *object, const char *name);
cJSON *json_array_in(cJSON *object, const char *name);

// Appends an empty object to an array, and returns it.
cJSON *json_push_object(cJSON *array);
void json_set_floats(cJSON *object, const char *name, const float *values, int count);

// Returns the object's TUMBLE_import extension, for what glTF cannot say.
cJSON *glb_import_extension(cJSON *object);

void glb_send(glb *glb) __attribute__((noreturn));
