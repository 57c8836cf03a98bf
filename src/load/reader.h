// The contract of a file format's reader.
//
// A reader is `bool FORMAT_read(reader *)`, and has a row in the table in formats.c. It reads
// `source` and builds a scene: materials and parts, meshes, a tree of nodes, and instances that put
// a mesh at a node. It returns true, or sets `error` and returns false. Either way the caller frees
// `scene` and `mesh`.
//
// What a reader needs only while it reads goes in `arena`, which the caller frees too. If the arena
// fails, the load fails for want of memory, whatever the reader returns and with no error set.
//
// A reader keeps the file's own numbers, and must keep every index in range. It may leave the rest
// to the functions here, which drop what cannot be drawn and generate the missing normals, and to
// reader_finish(). Textures are in image/textures.h, and skins and clips in rigging.h.
//
// Only the loading thread may call these functions, but see reader_helper(). Each function that
// returns false has set the reader's error, or has found the arena failed.
#pragma once

#include "base/key_table.h"
#include "load/finder.h"
#include "load/source.h"
#include "model/scene.h"
#include "os/pool.h"

enum {
    LOAD_MAX_ELEMENTS = 500 * 1000 * 1000, // Each of triangles, lines, points and vertices.
    LOAD_MAX_INSTANCES = 10 * 1000 * 1000, // Each of instances, meshes and nodes.
    LOAD_MAX_FACE_CORNERS = 4 * 1000 * 1000,
    LOAD_CHUNK_SIZE = 64 << 10,
    WARNING_KIND_COUNT = 48,
    WARNINGS_SHOWN = 5, // The most of each kind.
};

#define DEFAULT_MATERIAL_NAME "default"

// Warnings that have the same format string are of one kind.
typedef struct warning_kind {
    const char *format;
    size_t last_shown; // The index, among the scene's warnings, of the last that was kept.
    uint64_t count;
} warning_kind;

typedef struct reader {
    const tumble_load_options *options; // Never NULL.
    source source;
    finder *finder; // For the files that the model names.
    pool *pool;
    arena *arena;
    scene *scene;
    mesh *mesh; // The mesh that is being read. It starts empty.
    tumble_error *error;
    size_t chunk_size; // Bytes of text for one job. It never changes the result.

    // NULL, or a heap array with a group for each of the mesh's triangles. Group 0 is flat.
    uint32_t *smoothing_groups;
    // What bends the mesh, in any order: see rigging.h.
    ARENA_LIST(struct skin_weight) weights;
    ARENA_LIST(struct morph_offset) offsets;

    // The rest is not for a format's reader.
    file_frame common_frame; // The first unit, and centre in degrees, of the scene's earlier files.
    double progress_start, progress_span;
    size_t material_capacity, mesh_capacity, node_capacity, instance_capacity;
    uint64_t instanced_element_count, deformed_element_count;
    warning_kind warning_kinds[WARNING_KIND_COUNT];
    bool lost_warning; // A helper has met something to warn of.
    bool is_helper;
} reader;

// Gives a reader with which a job of the pool can read and repair one mesh. A helper must not
// change the scene or open files. It keeps no warning, and only sets `lost_warning`: the loading
// thread then reads that mesh again, as after an error, so the messages never depend on the
// threads.
reader reader_helper(const reader *reader, arena *arena, mesh *mesh, tumble_error *error);

// As source_read(), on all threads.
bool reader_read_range(reader *reader, const source *source, uint64_t offset, void *bytes,
                       size_t size);

// As source_read_whole() for the reader's own source, into the arena. A failure gives NULL.
char *reader_read_whole(reader *reader, bool is_text, size_t *size);

// Reports

// Adds "path:line: what, and what was done about it". Line 0 is left out. Of warnings with the same
// format, which must be a literal, a few are kept and the rest counted.
void reader_warn(reader *reader, tumble_warning_code code, const char *path, uint64_t line,
                 const char *format, ...) __attribute__((format(printf, 5, 6)));

// The same for the source as a whole.
#define READER_WARN(reader, code, ...)                                                             \
    reader_warn(reader, code, (reader)->source.path, 0, __VA_ARGS__)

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
// caller cancels, or the arena has failed.
bool reader_progress(reader *reader, double fraction);
bool reader_texture_progress(reader *reader, double fraction);
// For a second stage of reading: later reports run from 0 again, within what `fraction` leaves.
void reader_restart_progress(reader *reader, double fraction);

// Notes a file that the model was read from, so that a change to the file reloads the model.
bool reader_add_source_path(reader *reader, const char *path);

// Notes, once, something that the file has and tumble does not use, such as "cameras". A warning of
// TUMBLE_WARNING_UNSUPPORTED is noted without this call.
bool reader_ignore(reader *reader, const char *what);

// Parts and materials, which are numbered from 0 in the order of these calls

bool reader_add_part(reader *reader, const char *name);
// Adds a part that is a group within a named object, as in OBJ.
bool reader_add_group(reader *reader, const char *name, const char *object);
// Adds a part that is named after the file.
bool reader_add_default_part(reader *reader);
bool reader_add_material(reader *reader, const char *name, material material);
// Adds the colourless material, for surfaces that the file gives none.
bool reader_add_default_material(reader *reader);

// Meshes, nodes and instances

// Repairs the reader's mesh and moves it into the scene, which leaves `mesh` and `smoothing_groups`
// empty for the next. Every element must be in a run, whose `material` is a slot: see
// reader_add_bindings().
bool reader_add_mesh(reader *reader, uint32_t *index);
// The two halves of that. A helper may do the first.
bool reader_repair_mesh(reader *reader);
bool reader_add_repaired_mesh(reader *reader, uint32_t *index);

// The parent is an earlier node, or NO_NODE.
bool reader_add_node(reader *reader, uint32_t parent, const affine *transform, uint32_t *index);

// An empty name leaves the node unnamed.
bool reader_name_node(reader *reader, uint32_t node, const char *name);

// The instance may have bindings, and a deformer from rigging.h.
bool reader_place(reader *reader, instance added);

// Adds a table with the scene's material for each slot of a mesh, and gives the number for an
// instance's `bindings`. Instances may share a table. An instance without a table takes each slot
// to be the material of the same number.
bool reader_add_bindings(reader *reader, const uint32_t *materials, uint32_t slot_count,
                         uint32_t *bindings);

// Adds the reader's mesh, and shows it at a new root. The parts in the mesh's runs count from
// `first_part`.
bool reader_place_mesh(reader *reader, affine transform, uint32_t first_part);

// Does the same for a format that holds a single mesh. Positions
// with no elements become a point cloud, and elements with no runs get the default part and
// material.
bool reader_add_only_mesh(reader *reader);

// Follows every reader. Lists the skeleton's bones, converts the unit, applies the options'
// transform, drops the instances that cannot be drawn, and completes the warnings. Fails if nothing
// is left to draw.
bool reader_finish(reader *reader);

// The readers, each in its format's folder. STL's and the splats' have headers of their own.

struct importer;

bool gltf_read(reader *reader);
// Has the importer convert the reader's source, and reads the GLB that results.
bool gltf_read_imported(reader *reader, const struct importer *importer);
bool obj_read(reader *reader);
bool fbx_read(reader *reader);
bool collada_read(reader *reader);
bool three_mf_read(reader *reader);
bool ply_read(reader *reader);
bool off_read(reader *reader);
bool las_read(reader *reader); // And LAZ.
bool e57_read(reader *reader);
bool pcd_read(reader *reader);
bool xyz_read(reader *reader); // And PTS.
// For a file under another name, such as "scan.txt": finds whether most of its first lines are
// points.
bool xyz_recognize(reader *reader, bool *is_xyz);
