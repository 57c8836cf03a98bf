// From file names to a model: reads each file into a scene, merges the scenes, and builds.
#include "load/load.h"

#include "base/error.h"
#include "base/sort.h"
#include "load/splats/splats.h"
#include "load/zip/archive.h"
#include "math/color.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// The reading's share of the whole load's progress. Building the model has the rest.
#define READING_SHARE 0.7

// What one model is made from: files, or the caller's arrays.
typedef struct load_inputs {
    // Reads items[index] into the reader's scene, and ends with reader_finish().
    bool (*read)(reader *reader, const void *items, size_t index);
    const void *items;
    size_t count;     // At least 1.
    const char *name; // For an error that concerns the whole model.
} load_inputs;

// Reading one file

// Replaces the options' memory files, if it has any, with a sorted copy in the arena.
static bool sort_memory_files(arena *arena, tumble_load_options *options)
{
    if (!options->memory_files)
        return true;
    tumble_memory_file *files = arena_keep(
        arena, memory_copy(options->memory_files, options->memory_file_count, sizeof *files));
    options->memory_files = files;
    return files && source_sort_memory_files(files, &options->memory_file_count);
}

static bool read_source(reader *reader)
{
    const char *path = reader->source.path;
    reader->finder = finder_create(reader->arena, path, reader->options);
    const bool is_read =
        reader->finder && reader_add_source_path(reader, path) && format_read(reader);
    return reader->arena->has_failed ? reader_out_of_memory(reader) : is_read;
}

#ifdef HAVE_ZIP
// The model sees the archive's files, and none on disk.
static bool read_unpacked(reader *reader, const archive *archive)
{
    const char *path = reader->source.path;
    const tumble_load_options *own = reader->options;
    tumble_load_options options = *own;
    options.memory_files = archive->files.items;
    options.memory_file_count = archive->files.count;
    if (!sort_memory_files(reader->arena, &options))
        return reader_out_of_memory(reader);
    reader->options = &options;
    source_close(&reader->source);
    const bool is_read = source_open(&reader->source, archive->model, &options, reader->error) &&
                         read_source(reader);
    reader->options = own;
    reader->source.path = path;
    string_list_free(&reader->scene->metadata.source_paths);
    return is_read && reader_add_source_path(reader, path);
}

static bool read_source_or_archive(reader *reader, const char *member)
{
    if (!member && !archive_is_zip(&reader->source))
        return read_source(reader);
    SCOPED(archive_free) archive archive = {0};
    return archive_unpack(&archive, reader, member) &&
           (archive.model ? read_unpacked(reader, &archive) : read_source(reader));
}

bool load_find_archive(const char *path, char archive[PATH_SIZE])
{
    for (const char *slash = path; (slash = strpbrk(slash, PATH_SEPARATORS)); slash++) {
        snprintf(archive, PATH_SIZE, "%.*s", (int)(slash - path), path);
        if (path_has_extension(archive, ".zip") && file_kind(archive) == ENTRY_FILE)
            return true;
    }
    return false;
}

bool load_list_archive(const char *path, folder_visitor *visit, void *context)
{
    tumble_error error;
    SCOPED(arena_free) arena arena = {0};
    reader reader = {.options = &(tumble_load_options){0}, .arena = &arena, .error = &error};
    const bool is_listed = !source_open(&reader.source, path, reader.options, &error) ||
                           archive_list(&reader, visit, context);
    source_close(&reader.source);
    return is_listed;
}
#else
#define read_source_or_archive(reader, member) read_source(reader)

bool load_find_archive(const char *path, char archive[PATH_SIZE])
{
    (void)path;
    *archive = '\0';
    return false;
}

bool load_list_archive(const char *path, folder_visitor *visit, void *context)
{
    (void)path, (void)visit, (void)context;
    return true;
}
#endif

static bool read_file(reader *reader, const void *paths, size_t index)
{
    const char *path = ((const char *const *)paths)[index];
    const tumble_load_options *own = reader->options;
    tumble_load_options options = *own;
    if (own->flags & TUMBLE_LOAD_OTHERS_FROM_DISK && source_probe(path, own) != ENTRY_FILE) {
        options.memory_files = NULL;
        options.memory_file_count = 0;
    }
    reader->options = &options;
    char archive[PATH_SIZE];
    const bool is_packed = !reader->options->memory_files && load_find_archive(path, archive);
    const bool is_read =
        source_open(&reader->source, is_packed ? archive : path, reader->options, reader->error) &&
        read_source_or_archive(reader, is_packed ? path + strlen(archive) + 1 : NULL);
    source_close(&reader->source);
    reader->source.path = path;
    reader->options = own;
    return is_read;
}

// Merging the files' scenes. Meshes and textures change hands whole, and only the numbers that
// refer to them are rewritten.

static bool allocate_merged(scene *merged, const scene *scenes, size_t count, tumble_error *error)
{
    size_t meshes = 0, nodes = 0, instances = 0, materials = 0, textures = 0;
    for (const scene *scene = scenes; scene < scenes + count; scene++) {
        meshes += scene->mesh_count;
        nodes += scene->node_count;
        instances += scene->instance_count;
        materials += scene->metadata.material_names.count;
        textures += scene->metadata.texture_count;
    }
    if (meshes > LOAD_MAX_INSTANCES || nodes > LOAD_MAX_INSTANCES || instances > LOAD_MAX_INSTANCES)
        return error_set(error, TUMBLE_ERROR_LIMIT,
                         "together the files are past the limit of %d meshes, nodes or instances",
                         LOAD_MAX_INSTANCES);
    merged->meshes = memory_allocate(meshes, sizeof *merged->meshes);
    merged->nodes = memory_allocate(nodes, sizeof *merged->nodes);
    merged->instances = memory_allocate(instances, sizeof *merged->instances);
    merged->metadata.materials = memory_allocate(materials, sizeof(material));
    merged->metadata.textures = memory_allocate(textures, sizeof(texture *));
    return (merged->meshes && merged->nodes && merged->instances && merged->metadata.materials &&
            merged->metadata.textures) ||
           error_out_of_memory(error);
}

static void append_instances(scene *all, const scene *added)
{
    for (uint32_t i = 0; i < added->instance_count; i++) {
        const instance *instance = &added->instances[i];
        all->instances[all->instance_count++] = (struct instance){
            .mesh = all->mesh_count + instance->mesh,
            .node = all->node_count + instance->node,
            .bindings = (uint32_t)all->bindings.count + instance->bindings,
            .first_part = (uint32_t)all->metadata.part_names.count + instance->first_part,
            .deformer =
                instance->deformer ? (uint32_t)all->rig.deformers.count + instance->deformer : 0,
            .is_ghost = instance->is_ghost,
            .is_aside = instance->is_aside,
        };
    }
}

static void append_nodes(scene *all, const scene *added)
{
    const uint32_t first = all->node_count;
    for (uint32_t i = 0; i < added->node_count; i++) {
        node *node = &all->nodes[all->node_count++];
        *node = added->nodes[i];
        if (node->parent != NO_NODE)
            node->parent += first;
        if (node->name)
            node->name += (uint32_t)all->metadata.node_names.count;
    }
}

static void append_meshes(scene *all, scene *added)
{
    for (uint32_t i = 0; i < added->mesh_count; i++)
        all->meshes[all->mesh_count++] = added->meshes[i];
    added->mesh_count = 0;
}

static bool append_bindings(scene *all, const scene *added)
{
    const uint32_t first_material = (uint32_t)all->metadata.material_names.count,
                   first_variant = (uint32_t)all->metadata.variant_names.count;
    if (added->variant)
        all->variant = first_variant + added->variant;
    for (size_t i = 0; i < added->variant_bindings.count; i++) {
        variant_binding binding = added->variant_bindings.items[i];
        binding.variant += first_variant;
        binding.bindings += (uint32_t)all->bindings.count;
        binding.material += first_material;
        if (!LIST_ADD(all->variant_bindings, binding))
            return false;
    }
    for (size_t i = 0; i < added->bindings.count; i++)
        if (!LIST_ADD(all->bindings, first_material + added->bindings.items[i]))
            return false;
    return true;
}

static bool append_metadata(metadata *all, metadata *added)
{
    for (size_t i = 0; i < added->material_names.count; i++)
        all->materials[all->material_names.count + i] = added->materials[i];
    for (size_t i = 0; i < added->texture_count; i++)
        all->textures[all->texture_count++] = added->textures[i];
    added->texture_count = 0;
    if (all->scene_names.count == 0)
        all->shown_scene = added->shown_scene;
    all->is_shape_partial |= added->is_shape_partial;
    all->scalars.has_survey_classes |= added->scalars.has_survey_classes;
    const tumble_warning_code *codes = added->warning_codes.items;
    for (size_t i = 0; i < added->warnings.count; i++)
        if (!metadata_add_warning(all, codes[i], added->warnings.items[i]))
            return false;
    const char *path = added->source_paths.count > 0 ? added->source_paths.items[0] : "";
    return string_list_add(&all->file_paths, path, strlen(path)) &&
           LIST_ADD(all->file_first_parts, (uint32_t)all->part_names.count) &&
           string_list_append(&all->missing_images, &added->missing_images) &&
           string_list_append(&all->material_names, &added->material_names) &&
           string_list_append(&all->part_names, &added->part_names) &&
           string_list_append(&all->part_objects, &added->part_objects) &&
           string_list_append(&all->variant_names, &added->variant_names) &&
           string_list_append(&all->scene_names, &added->scene_names) &&
           string_list_append(&all->node_names, &added->node_names) &&
           string_list_append(&all->ignored, &added->ignored) &&
           string_list_append(&all->source_paths, &added->source_paths);
}

// Makes one scene of several, in their order. The caller still frees them all.
static bool merge_scenes(scene *merged, scene *scenes, size_t count, tumble_error *error)
{
    if (count == 1) {
        *merged = scenes[0];
        scenes[0] = (scene){0};
        return true;
    }
    if (!allocate_merged(merged, scenes, count, error))
        return false;
    merged->metadata.frame = scenes[0].metadata.frame;
    // Each step numbers from the counts that the later steps then raise.
    for (scene *scene = scenes; scene < scenes + count; scene++) {
        file_frame_merge(&merged->metadata.frame, &scene->metadata.frame);
        if (!scene_bind_all(scene) ||
            !LIST_ADD(merged->metadata.file_first_nodes, merged->node_count))
            return error_out_of_memory(error);
        append_instances(merged, scene);
        if (!append_bindings(merged, scene) ||
            !rig_append(&merged->rig, &scene->rig, merged->mesh_count, merged->node_count,
                        (uint32_t)merged->metadata.material_names.count))
            return error_out_of_memory(error);
        append_nodes(merged, scene);
        append_meshes(merged, scene);
        if (!append_metadata(&merged->metadata, &scene->metadata))
            return error_out_of_memory(error);
    }
    return true;
}

// Intensities and classes

enum { SAMPLE_COUNT = 2000 };

// A few returns from reflectors are far brighter than the rest, so the scale leaves out a hundredth
// at each end.
static void find_intensity_range(point_scalars *scalars, const scene *scene)
{
    uint64_t total = 0;
    for (const mesh *mesh = scene->meshes; mesh < scene->meshes + scene->mesh_count; mesh++)
        total += mesh->attributes[ATTRIBUTE_INTENSITY] ? mesh->position_count : 0;
    double samples[SAMPLE_COUNT];
    size_t count = 0;
    const uint64_t step = total / SAMPLE_COUNT + 1;
    for (const mesh *mesh = scene->meshes; mesh < scene->meshes + scene->mesh_count; mesh++) {
        const float *values = mesh->attributes[ATTRIBUTE_INTENSITY];
        for (uint64_t i = 0; values && i < mesh->position_count; i += step)
            if (count < SAMPLE_COUNT && isfinite(values[i]))
                samples[count++] = values[i];
    }
    if (count == 0)
        return;
    sort_doubles(samples, count);
    scalars->has_intensities = true;
    scalars->intensity_range[0] = samples[count / 100];
    scalars->intensity_range[1] = samples[count - 1 - count / 100];
}

static void scale_intensities(float *values, uint32_t count, const double range[2])
{
    for (uint32_t i = 0; values && i < count; i++) {
        const double share =
            range[1] > range[0] ? (values[i] - range[0]) / (range[1] - range[0]) : 0.5;
        values[i] = isfinite(values[i]) ? (float)CLAMP(share, 0, 1) : -1;
    }
}

static void list_classes(float *values, uint32_t count, uint64_t classes[4])
{
    for (uint32_t i = 0; values && i < count; i++) {
        const int32_t class = values[i] >= 0 && values[i] < 256 ? (int32_t)values[i] : -1;
        values[i] = (float)class;
        if (class >= 0)
            classes[class / 64] |= (uint64_t)1 << class % 64;
    }
}

// A reader leaves the file's own numbers, with NaN for none. This puts them as mesh.h says, on one
// scale for all the files, and describes them in the metadata.
static void scalars_finish(scene *scene)
{
    point_scalars *scalars = &scene->metadata.scalars;
    find_intensity_range(scalars, scene);
    for (const mesh *mesh = scene->meshes; mesh < scene->meshes + scene->mesh_count; mesh++) {
        scale_intensities(mesh->attributes[ATTRIBUTE_INTENSITY], mesh->position_count,
                          scalars->intensity_range);
        list_classes(mesh->attributes[ATTRIBUTE_CLASS], mesh->position_count, scalars->classes);
    }
}

// Reading all the inputs

static void color_colorless_materials(metadata *metadata, uint32_t color)
{
    for (size_t i = 0; i < metadata->material_names.count; i++) {
        material *material = &metadata->materials[i];
        if (!material->is_colorless)
            continue;
        color_unpack(material->base_color, color);
        if (color_alpha(color) > 0)
            material->opacity = color_alpha(color);
    }
}

static bool read_inputs(scene *merged, load_inputs inputs, const tumble_load_options *options,
                        pool *pool, size_t chunk_size, tumble_error *error)
{
    SCOPED(arena_free) arena shared = {0};
    scene *scenes = arena_zeroed(&shared, inputs.count, sizeof *scenes);
    tumble_load_options sorted = *options;
    if (!scenes || !sort_memory_files(&shared, &sorted))
        return error_out_of_memory(error);
    tumble_error cause = {0};
    file_frame common_frame = {0};
    bool is_read = true;
    for (size_t i = 0; is_read && i < inputs.count; i++) {
        SCOPED(arena_free) arena arena = {0};
        reader reader = {
            .options = &sorted,
            .pool = pool,
            .arena = &arena,
            .scene = &scenes[i],
            .mesh = &(mesh){0},
            .error = &cause,
            .chunk_size = chunk_size,
            .common_frame = common_frame,
            .progress_start = READING_SHARE * (double)i / (double)inputs.count,
            .progress_span = READING_SHARE / (double)inputs.count,
        };
        is_read = inputs.read(&reader, inputs.items, i);
        if (arena.has_failed && cause.status != TUMBLE_ERROR_MEMORY)
            is_read = reader_out_of_memory(&reader);
        free(reader.smoothing_groups);
        mesh_free(reader.mesh);
        common_frame = reader.common_frame;
        if (options->colors && options->color_count)
            color_colorless_materials(&scenes[i].metadata,
                                      options->colors[i % options->color_count]);
    }
    is_read = is_read && merge_scenes(merged, scenes, inputs.count, &cause);
    if (is_read)
        scalars_finish(merged);
    else if (error)
        *error = cause;
    for (size_t i = 0; i < inputs.count; i++)
        scene_free(&scenes[i]);
    return is_read;
}

bool load_scene(scene *scene, const char *const *paths, size_t path_count,
                const tumble_load_options *options, pool *pool, size_t chunk_size,
                tumble_error *error)
{
    const load_inputs inputs = {read_file, paths, path_count, paths[0]};
    return read_inputs(scene, inputs, options, pool, chunk_size, error);
}

// Building the model

// The geometry keeps the file's numbers as floats, and their squares must not round to nothing.
#define MIN_DIAGONAL 1e-15

// A model that is one point is only centred.
static bool normalize(tumble_model *model, const double *rows, pool *pool, tumble_error *error)
{
    const tumble_bounds bounds = model->pose.bounds;
    const double diagonal = vector_length(bounds_size(bounds));
    if (diagonal > 0 && diagonal < MIN_DIAGONAL)
        return error_set(error, TUMBLE_ERROR_LIMIT, "is too small to normalize: under %g across",
                         MIN_DIAGONAL);
    const double scale = diagonal > 0 ? 1 / diagonal : 1;
    const affine fit = {
        {scale, 0, 0}, {0, scale, 0}, {0, 0, scale}, vector_scale(bounds_center(bounds), -scale)};
    const affine then = rows ? affine_from_rows(rows) : affine_identity();
    if (!(vector_length(then.x) + vector_length(then.y) + vector_length(then.z) +
              vector_length(then.origin) <=
          MESH_MAX_COORDINATE))
        return error_set(error, TUMBLE_ERROR_LIMIT, "the transform is not a number or is past %g",
                         MESH_MAX_COORDINATE);
    const affine transform = affine_multiply(&then, &fit);
    scene_transform(&model->scene, &transform);
    pose_free(&model->pose);
    return pose_create(&model->pose, &model->scene, model->geometries, pool) ||
           error_out_of_memory(error);
}

static tumble_model *build(scene *scene, const char *name, const tumble_load_options *options,
                           pool *pool, tumble_error *error)
{
    tumble_error cause;
    tumble_model *model = model_build(scene, pool, &cause);
    if (model &&
        (!(options->flags & TUMBLE_LOAD_SPREAD) || spread_files(model, pool) ||
         error_out_of_memory(&cause)) &&
        (!(options->flags & TUMBLE_LOAD_NORMALIZE) ||
         normalize(model, options->transform, pool, &cause)))
        return model;
    tumble_model_destroy(model);
    error_set(error, cause.status, "%s: %s", name, cause.message);
    return NULL;
}

static const char *find_fault(const tumble_load_options *options)
{
    const uint64_t for_textures =
        options->flags &
        ~(uint64_t)(TUMBLE_LOAD_FACES_ONLY | TUMBLE_LOAD_NORMALIZE | TUMBLE_LOAD_SKIP_SEWING |
                    TUMBLE_LOAD_ALL_MORPHS | TUMBLE_LOAD_SPREAD | TUMBLE_LOAD_OTHERS_FROM_DISK |
                    TUMBLE_LOAD_ROUGH_NORMALS);
    if (for_textures != 0 && for_textures != TUMBLE_LOAD_SKIP_TEXTURES &&
        for_textures != TUMBLE_LOAD_DECODE_TEXTURES)
        return "their flags are unknown, or contradict each other";
    for (size_t i = 0; i < options->memory_file_count; i++) {
        const tumble_memory_file *files = options->memory_files;
        if (!files || !files[i].name || (!files[i].bytes && files[i].size > 0))
            return "a memory file, its name or its bytes are NULL";
    }
    if (options->confine && file_kind(options->confine) == ENTRY_MISSING)
        return "the folder to confine the model to does not exist";
    return NULL;
}

// Checks the options, which may be NULL, reads the inputs and builds their model.
static tumble_model *load_model(load_inputs inputs, const tumble_load_options *options,
                                tumble_error *error)
{
    static const tumble_load_options defaults = {0};
    options = options ? options : &defaults;
    const char *fault = find_fault(options);
    if (fault) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "the load options cannot be used: %s", fault);
        return NULL;
    }
    pool *pool = pool_create(options->threads);
    scene scene = {0};
    tumble_model *model = NULL;
    if (!pool)
        error_out_of_memory(error);
    else if (read_inputs(&scene, inputs, options, pool, LOAD_CHUNK_SIZE, error))
        model = build(&scene, inputs.name, options, pool, error);
    scene_free(&scene);
    pool_destroy(pool);
    if (model && options->progress)
        options->progress(options->progress_context, 1);
    return model;
}

static bool check_paths(const char *const *paths, size_t path_count, tumble_error *error)
{
    bool are_given = paths && path_count;
    for (size_t i = 0; are_given && i < path_count; i++)
        are_given = paths[i];
    return are_given || error_set(error, TUMBLE_ERROR_ARGUMENT, "no file was named");
}

tumble_model *tumble_model_load_all(const char *const *paths, size_t path_count,
                                    const tumble_load_options *options, tumble_error *error)
{
    if (!check_paths(paths, path_count, error))
        return NULL;
    return load_model((load_inputs){read_file, paths, path_count, paths[0]}, options, error);
}

tumble_model *tumble_model_load(const char *path, const tumble_load_options *options,
                                tumble_error *error)
{
    return tumble_model_load_all(&path, 1, options, error);
}

tumble_model *tumble_model_from_arrays(const tumble_arrays *arrays,
                                       const tumble_load_options *options, tumble_error *error)
{
    return load_model((load_inputs){arrays_read, arrays, 1, "arrays"}, options, error);
}

tumble_model *tumble_model_from_splats(const tumble_splat_arrays *arrays,
                                       const tumble_load_options *options, tumble_error *error)
{
    return load_model((load_inputs){splats_read_arrays, arrays, 1, "splats"}, options, error);
}
