// What the reader of a file format works with.
//
// A reader is `bool FORMAT_read(reader *)`. It fills `mesh` and the scene's metadata and gives
// true, or sets `error` and gives false; the caller frees both either way. A format with several
// meshes places them through instances.h. A reader must keep indices in range, and may leave the
// rest to what follows it, which:
// - makes a point cloud of a lone mesh with no elements, and refuses a scene with nothing to draw;
// - gives a lone mesh without runs a default part and material;
// - drops elements with a NaN, infinite or huge position, and non-finite texture coordinates;
// - generates the normals that are missing, zero or not finite;
// - applies the transform, and adds the file to the source paths.
//
// Only the loading thread may call these functions.
#pragma once

#include "load/finder.h"
#include "load/source.h"
#include "model/scene.h"
#include "os/pool.h"

enum {
    LOAD_MAX_ELEMENTS = 500 * 1000 * 1000, // Triangles; and lines, points and vertices likewise.
    LOAD_MAX_INSTANCES = 10 * 1000 * 1000, // And meshes and nodes likewise.
    LOAD_MAX_FACE_CORNERS = 4 * 1000 * 1000,
    LOAD_CHUNK_SIZE = 64 << 10,
    WARNING_KIND_COUNT = 48,
    WARNINGS_SHOWN = 5, // Of each kind.
};

#define DEFAULT_MATERIAL_NAME "default"

// Warnings with one format are alike.
typedef struct warning_kind {
    const char *format;
    size_t last_shown; // Its place among the scene's warnings.
    uint64_t count;
} warning_kind;

typedef struct reader {
    const tumble_load_options *options; // Never NULL.
    source source;
    finder *finder; // For the files that the model names.
    pool *pool;
    scene *scene;
    mesh *mesh; // The one being read.
    tumble_error *error;
    size_t chunk_size; // Bytes of text for one job. It never changes the result.

    // A reader may set this to a heap array with one for each triangle; 0 is a flat face.
    uint32_t *smoothing_groups;

    tumble_unit scene_unit; // The first unit that an earlier file of the scene stated, or none.
    double progress_start, progress_span;
    size_t material_capacity, mesh_capacity, node_capacity, instance_capacity;
    uint64_t instanced_element_count, deformed_element_count;
    warning_kind warning_kinds[WARNING_KIND_COUNT];
    bool lost_warning; // For want of memory, which fails the load.
} reader;

// Returns the options to use for the caller's, which may be NULL. Fails, with NULL, if they mean
// nothing.
const tumble_load_options *reader_check_options(const tumble_load_options *options,
                                                tumble_error *error);

// Adds "path:line: what, and what was done about it". Line 0 is left out. Of warnings with the same
// format, which must be a literal, a few are kept and the rest counted.
void reader_warn(reader *reader, tumble_warning_code code, const char *path, uint64_t line,
                 const char *format, ...) __attribute__((format(printf, 5, 6)));

// Appends the counts of the warnings that were not kept. False is out of memory.
bool reader_finish_warnings(reader *reader);

// Sets the error to "path: what", with the source's path. Gives false.
bool reader_fail(reader *reader, tumble_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool reader_out_of_memory(reader *reader);

// After a failure that the model can do without, turns the reader's error into a warning that ends
// with the consequence, if the error is only that the file is damaged. Returns whether it did.
bool reader_forgive(reader *reader, const char *consequence);

// Fails when `count` of `things` ("triangles") is past LOAD_MAX_ELEMENTS.
bool reader_check_count(reader *reader, uint64_t count, const char *things);

// Report the fraction of the file that is read, and then of its textures. Each fails when the
// caller cancels.
bool reader_progress(reader *reader, double fraction);
bool reader_texture_progress(reader *reader, double fraction);

// Each appends to the scene's metadata, or fails for want of memory.
bool reader_add_part(reader *reader, const char *name, size_t length);
bool reader_add_group(reader *reader, const char *name, size_t length, const char *object,
                      size_t object_length);
bool reader_add_default_part(reader *reader); // Named after the file.
bool reader_add_material(reader *reader, const char *name, size_t length, material material);
bool reader_add_default_material(reader *reader);
bool reader_add_source_path(reader *reader, const char *path);
// Notes something that the file has and nothing uses, such as "cameras", unless it is noted. A
// warning of TUMBLE_WARNING_UNSUPPORTED is noted by itself.
bool reader_ignore(reader *reader, const char *what);
