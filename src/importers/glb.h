// Builds the GLB that an importer sends. Running out of memory ends the importer, also in cJSON.
#pragma once

#include "base/list.h"

#include <cJSON.h>

typedef enum glb_collection {
    GLB_ACCESSORS,
    GLB_ANIMATIONS,
    GLB_BUFFER_VIEWS,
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
    LIST_OF(uint8_t) binary;
} glb;

// These are glTF's numbers.
typedef enum glb_component { GLB_UINT16 = 5123, GLB_UINT32 = 5125, GLB_FLOAT = 5126 } glb_component;

void glb_begin(glb *glb);

// Appends an empty object to a top-level array, and returns its index.
uint32_t glb_add(glb *glb, glb_collection collection, cJSON **item);

// Each copies its data into the binary chunk, and returns the new item's index. An accessor has
// `count` elements of `width` components, and the width is 1, 2, 3, 4 or 16.
uint32_t glb_add_view(glb *glb, const void *bytes, size_t size);
uint32_t glb_add_accessor(glb *glb, const void *values, size_t count, uint32_t width,
                          glb_component component);

// Returns the object's member of that name, which is made an empty object or array if it is new.
cJSON *json_object_in(cJSON *object, const char *name);
cJSON *json_array_in(cJSON *object, const char *name);

// Appends an empty object to an array, and returns it.
cJSON *json_push_object(cJSON *array);
void json_set_floats(cJSON *object, const char *name, const float *values, int count);

// Returns the object's TUMBLE_import extension, for what glTF cannot say.
cJSON *glb_import_extension(cJSON *object);

_Noreturn void glb_send(glb *glb);
