// A scene, read from files or made from arrays. Any number of threads may use it at once.
#ifndef TUMBLE_MODEL_H
#define TUMBLE_MODEL_H

#include "common.h"

typedef struct tumble_model tumble_model;

typedef struct tumble_bounds {
    double min[3], max[3];
} tumble_bounds;

// A file that is already in memory.
typedef struct tumble_memory_file {
    const char *name;
    const void *bytes;
    size_t size;
} tumble_memory_file;

// Without the first two flags, a model keeps its image files' bytes, and each is decoded when a
// frame first needs it, at the size that it needs.
enum {
    // For a model that will not be drawn. Textures are found, checked and listed, but not kept.
    TUMBLE_LOAD_SKIP_TEXTURES = 1,
    // Decodes every texture in full while loading, so that no frame waits for one.
    TUMBLE_LOAD_DECODE_TEXTURES = 2,
    // Leaves out lines and points, also from the bounds. Parts keep their indices.
    TUMBLE_LOAD_FACES_ONLY = 4,
    // Centres the bounds at rest on the origin and scales their diagonal to 1, before `transform`.
    TUMBLE_LOAD_NORMALIZE = 8,
    // Keeps even the glTF morph targets that have no weight and that no clip drives.
    TUMBLE_LOAD_ALL_MORPHS = 16,
    // A model that is not among the memory files is read from disk, with all that it names.
    TUMBLE_LOAD_OTHERS_FROM_DISK = 32,
    // For a model that will only be measured. A mesh without normals gets rough ones, quickly.
    TUMBLE_LOAD_ROUGH_NORMALS = 64,
    // Moves several files apart, into rows on the ground. TUMBLE_LOAD_NORMALIZE comes after that.
    TUMBLE_LOAD_SPREAD = 128,
    // For a model that will not be checked or cut: an IGES file's loose faces are not sewn
    // together.
    TUMBLE_LOAD_SKIP_SEWING = 256,
};

// A name that is not found as it is spelled makes a load list its folder. With one of these, many
// loads on any threads list each folder once. A file that comes later is found only by its exact
// name.
typedef struct tumble_folder_cache tumble_folder_cache;

// Returns NULL when out of memory.
TUMBLE_API tumble_folder_cache *tumble_folder_cache_create(void);
// NULL is allowed.
TUMBLE_API void tumble_folder_cache_destroy(tumble_folder_cache *cache);

typedef struct tumble_load_options {
    // 0 is one for each core that the process may use.
    uint32_t threads;
    // Twelve numbers, the rows of a 3x4 matrix that is applied to every position.
    const double *transform;
    // Called now and then on the loading thread, with a fraction from 0 to 1. False cancels.
    bool (*progress)(void *context, double fraction);
    void *progress_context;
    // When given, models, materials and textures are looked for here and never on disk.
    const tumble_memory_file *memory_files;
    size_t memory_file_count;
    // Any of the TUMBLE_LOAD_ flags, or 0.
    uint64_t flags;
    // The name of a glTF material variant, or NULL. A glTF that lacks it gets a warning.
    const char *variant;
    // 0xRRGGBB or 0xAARRGGBB for surfaces and points with no colour of their own: one for each file
    // in order, and from the first again if they run out. With none, those are light grey.
    const uint32_t *colors;
    size_t color_count;
    // With NULL, a model may read its own folder and below, and images from the usual folders of
    // textures beside that folder. A folder here, or a file that stands for its folder, replaces
    // that rule. Links are followed first, and any other file counts as missing.
    const char *confine;
    tumble_folder_cache *folder_cache; // Or NULL.
    // One of a glTF's scenes, by its name or as "#2", or NULL for the default. A glTF that lacks
    // the scene fails to load.
    const char *scene;
    // How far the triangles of a STEP or IGES surface may stray from the surface, as a share of the
    // model's diagonal: from 1e-6 to 0.1, or 0 for 2e-4.
    double quality;
} tumble_load_options;

// Reads a model with its materials and textures. What cannot be read is skipped with a warning;
// only a file with no geometry fails, which gives NULL. `options` may be NULL.
TUMBLE_API tumble_model *tumble_model_load(const char *path, const tumble_load_options *options,
                                           tumble_error *error);

// The same, with several files in one scene. Files that state a unit are scaled to the first's.
TUMBLE_API tumble_model *tumble_model_load_all(const char *const *paths, size_t path_count,
                                               const tumble_load_options *options,
                                               tumble_error *error);

// glTF's metallic-roughness values. A mesh that is given none is a non-metal of roughness 0.6.
typedef struct tumble_material {
    uint32_t color; // 0xAARRGGBB or 0xRRGGBB, which multiplies the mesh's other colours; or 0.
    float metallic, roughness, transmission; // Each from 0 to 1.
    float emission[3];                       // Linear red, green and blue.
} tumble_material;

// An indexed triangle mesh in the caller's memory.
typedef struct tumble_arrays {
    const float *positions; // x, y, z for each vertex.
    const float *normals;   // x, y, z for each vertex; NULL generates them.
    const uint32_t *colors; // For each vertex, 0xAARRGGBB or throughout 0xRRGGBB; or NULL.
    const float *texcoords; // u, v for each vertex, with v upward; or NULL.
    size_t vertex_count;
    const uint32_t *indices; // Three a triangle, anticlockwise. No elements make a point cloud.
    size_t triangle_count;
    const uint32_t *texture; // 0xAARRGGBB, the top row first; or NULL.
    uint32_t texture_width, texture_height;
    const double *double_positions; // In place of `positions`, for coordinates that need them.
    // For each triangle, in place of `colors`; or NULL. A vertex is repeated where colours meet.
    const uint32_t *face_colors;
    const uint32_t *line_indices; // Two a line.
    size_t line_count;
    const tumble_material *material; // Or NULL.
} tumble_arrays;

// Copies what it needs from `arrays`.
TUMBLE_API tumble_model *tumble_model_from_arrays(const tumble_arrays *arrays,
                                                  const tumble_load_options *options,
                                                  tumble_error *error);

// Gaussian splats in the caller's memory, as a trainer has them after its activations.
typedef struct tumble_splat_arrays {
    size_t count;
    const float *positions; // x, y, z for each splat. As in a trainer's file, -y is up.
    const float *scales;    // Three standard deviations for each, and not their logarithms.
    const float *rotations; // w, x, y, z for each: a quaternion of any length but 0.
    const float *opacities; // From 0 to 1.
    // For each splat, red, green and blue for each of (degree + 1)^2 spherical harmonics.
    const float *harmonics;
    uint32_t degree;     // From 0 to 3.
    bool is_antialiased; // Whether the splats were trained in the antialiased mode.
} tumble_splat_arrays;

// Copies what it needs from `arrays`.
TUMBLE_API tumble_model *tumble_model_from_splats(const tumble_splat_arrays *arrays,
                                                  const tumble_load_options *options,
                                                  tumble_error *error);

// NULL is allowed.
TUMBLE_API void tumble_model_destroy(tumble_model *model);

// What follows takes a NULL model to be an empty one.

// The box around every vertex that a triangle, line or point uses.
TUMBLE_API tumble_bounds tumble_model_bounds(const tumble_model *model);

TUMBLE_API size_t tumble_model_triangle_count(const tumble_model *model);
TUMBLE_API size_t tumble_model_line_count(const tumble_model *model);
TUMBLE_API size_t tumble_model_point_count(const tumble_model *model);

// The model as one mesh, with each instance in its place. The faces are in the order of an image's
// `faces`, and a triangle that could not be drawn is 0, 0, 0.
TUMBLE_API size_t tumble_model_vertex_count(const tumble_model *model);
TUMBLE_API size_t tumble_model_face_count(const tumble_model *model);
// Writes three numbers for each vertex and for each face. Either array may be NULL. Fails only with
// TUMBLE_ERROR_LIMIT, when the indices would not fit.
TUMBLE_API tumble_status tumble_model_copy_arrays(const tumble_model *model, double *vertices,
                                                  uint32_t *faces);

// How many of the points are Gaussian splats, and the highest degree of their harmonics.
TUMBLE_API size_t tumble_model_splat_count(const tumble_model *model);
TUMBLE_API uint32_t tumble_model_splat_degree(const tumble_model *model);

// A part or a material. The name is the file's own bytes, which need not be UTF-8 or printable,
// and lasts as long as the model.
typedef struct tumble_group {
    const char *name;
    size_t triangle_count;
} tumble_group;

// Here and below, an `index` that is not less than the count gives zeros and an empty string.
TUMBLE_API size_t tumble_model_part_count(const tumble_model *model);
TUMBLE_API tumble_group tumble_model_part(const tumble_model *model, size_t index);
TUMBLE_API size_t tumble_model_material_count(const tumble_model *model);
TUMBLE_API tumble_group tumble_model_material(const tumble_model *model, size_t index);

typedef struct tumble_texture {
    const char *name; // As the file gives it, and like a tumble_group's.
    uint32_t width, height;
    // NULL, unless the image passed the checks at load and then failed when a frame needed it. This
    // then follows the name in a message, as in "is a damaged PNG", and the map is left out.
    const char *problem;
} tumble_texture;

// The images that the materials use.
TUMBLE_API size_t tumble_model_texture_count(const tumble_model *model);
TUMBLE_API tumble_texture tumble_model_texture(const tumble_model *model, size_t index);

// The names of glTF material variants, which the load options choose from.
TUMBLE_API size_t tumble_model_variant_count(const tumble_model *model);
TUMBLE_API const char *tumble_model_variant(const tumble_model *model, size_t index);

// The names of the cameras and the lights in the scene that was loaded, any of which may be "". See
// tumble_camera_from_model(), and the look's `lights`.
TUMBLE_API size_t tumble_model_camera_count(const tumble_model *model);
TUMBLE_API const char *tumble_model_camera(const tumble_model *model, size_t index);
TUMBLE_API size_t tumble_model_light_count(const tumble_model *model);
TUMBLE_API const char *tumble_model_light(const tumble_model *model, size_t index);

// The names of a glTF's scenes, which the load options choose from, and the index of the choice.
TUMBLE_API size_t tumble_model_scene_count(const tumble_model *model);
TUMBLE_API const char *tumble_model_scene(const tumble_model *model, size_t index);
TUMBLE_API size_t tumble_model_shown_scene(const tumble_model *model);

// What the files have and tumble does not use, in words for people, such as "curves". Whatever
// would change the picture is a warning too.
TUMBLE_API size_t tumble_model_ignored_count(const tumble_model *model);
TUMBLE_API const char *tumble_model_ignored(const tumble_model *model, size_t index);

// The kinds of warning. Later releases may add more.
typedef enum tumble_warning_code {
    TUMBLE_WARNING_NONE,             // There is no such warning.
    TUMBLE_WARNING_SYNTAX,           // A line or a value could not be understood.
    TUMBLE_WARNING_TRUNCATED,        // The file holds less than it claims, or more.
    TUMBLE_WARNING_BAD_INDEX,        // Something refers to an item that does not exist.
    TUMBLE_WARNING_BAD_GEOMETRY,     // A face or a position cannot be drawn as it is.
    TUMBLE_WARNING_MISSING_FILE,     // A texture or another file that it names was not found.
    TUMBLE_WARNING_SUBSTITUTED_FILE, // Such a file was not found, and a similar one is used.
    TUMBLE_WARNING_UNREADABLE_FILE,  // Such a file or an embedded image could not be used.
    TUMBLE_WARNING_MATERIAL,         // A material is undefined, unused or implausible.
    TUMBLE_WARNING_UNSUPPORTED,      // The file uses a feature that is not shown.
    TUMBLE_WARNING_CONVERTED,        // Coordinates were converted, and are no longer the file's.
} tumble_warning_code;

// What was wrong with the files and what was done about it, each like tumble_error's message.
TUMBLE_API size_t tumble_model_warning_count(const tumble_model *model);
TUMBLE_API const char *tumble_model_warning(const tumble_model *model, size_t index);
TUMBLE_API tumble_warning_code tumble_model_warning_code(const tumble_model *model, size_t index);

#endif
