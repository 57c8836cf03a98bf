// Turns the glTF materials that primitives use into the scene's, with their textures and variants.
// The table of their numbers is also that of what a clip may drive.
#pragma once

#include "load/gltf/buffers.h"
#include "load/image/textures.h"

// Some numbers of a material, a light or a camera. The properties that one drive combines follow
// each other, in the order of the drive's values.
typedef struct gltf_property {
    const char *path; // From the material, the light or the camera.
    uint32_t width;
    double otherwise; // Each number's default.
    drive drive;      // Only the first of a drive's properties has a `count`.
} gltf_property;

typedef struct gltf_property_list {
    const gltf_property *items;
    size_t count;
} gltf_property_list;

// Empty for the collections that have no such properties.
extern const gltf_property_list gltf_properties[GLTF_COLLECTION_COUNT];

// Reads the values at rest of the drive that starts with that property.
void gltf_read_drive(double *values, gltf_value owner, const gltf_property *first);

// Sets all of a lamp's numbers.
void gltf_read_light(lamp *lamp, gltf_value light);

// The vertex attributes that a material has a use for.
typedef struct gltf_needs {
    uint32_t uv_sets[2], uv_set_count; // The n of each TEXCOORD_n that the material's maps are on.
    bool tangents, alpha;
} gltf_needs;

typedef struct gltf_material {
    bool is_added;
    uint32_t number; // In the scene's metadata.
    gltf_needs needs;
} gltf_material;

typedef struct gltf_materials {
    const gltf_document *document;
    gltf_material *items; // One for each of the file's materials, and then the default.
    ARENA_LIST(texture_request) requests; // For textures_load(), once every mesh is read.
    bool may_be_driven;                   // The file uses KHR_animation_pointer.
} gltf_materials;

bool gltf_materials_open(gltf_materials *materials, const gltf_document *document);

// Adds to the scene those of the primitive's materials, in every variant, that are not there yet.
bool gltf_materials_use(gltf_materials *materials, gltf_value primitive);

// Returns what the materials of a used primitive need of its vertices, in all variants together.
gltf_needs gltf_materials_needs(const gltf_materials *materials, gltf_value primitive);

// Adds a table of bindings with a slot for each of `count` primitives, from `first` on, and what
// the variants put in those slots. `has_alphas` says that some vertex is not opaque.
bool gltf_materials_bind(const gltf_materials *materials, gltf_value first, uint32_t count,
                         bool has_alphas, uint32_t *bindings);
