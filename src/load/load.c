// From file names to a model: read each file, repair it, merge them and build.
#include "load/load.h"

#include "base/error.h"
#include "load/3mf/3mf.h"
#include "load/assimp/assimp.h"
#include "load/cloud/formats.h"
#include "load/cloud/scalars.h"
#include "load/gltf/gltf.h"
#include "load/image/decode.h"
#include "load/instances.h"
#include "load/merge.h"
#include "load/normalize.h"
#include "load/obj/obj.h"
#include "load/ply/ply.h"
#include "load/skeleton.h"
#include "load/stl/stl.h"
#include "load/text/scan.h"
#include "load/zip/archive.h"
#include "mesh/transform.h"
#include "os/memory.h"
#include "os/path.h"

#include <SDL_stdinc.h>

// Of the whole load's progress; building the model is the rest.
#define READING_SHARE 0.7

typedef struct format {
    const char *extension;
    bool (*read)(reader *reader); // NULL: this build lacks it.
} format;

#ifndef HAVE_3MF
#define three_mf_read NULL
#endif
#ifndef HAVE_ASSIMP
#define assimp_read NULL
#endif

static const format formats[] = {
    {".obj", obj_read},    {".stl", stl_read},    {".ply", ply_read},    {".gltf", gltf_read},
    {".glb", gltf_read},   {".fbx", assimp_read}, {".dae", assimp_read}, {".3mf", three_mf_read},
    {".3ds", assimp_read}, {".off", off_read},    {".xyz", xyz_read},    {".pts", xyz_read},
    {".pcd", pcd_read},    {".las", las_read},
};

static const format *find_format(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (path_has_extension(path, formats[i].extension))
            return &formats[i];
    return NULL;
}

bool load_knows_extension(const char *path)
{
    const format *format = find_format(path);
    return format && format->read;
}

bool load_image_size(const char *name, const char *named_in, const tumble_load_options *options,
                     uint32_t *width, uint32_t *height)
{
    finder *finder = finder_create(named_in, options);
    char path[PATH_SIZE], *bytes = NULL;
    size_t size;
    if (finder && finder_find(finder, FIND_IMAGE, name, named_in, path))
        bytes = source_read_all(path, options, false, &size, NULL);
    finder_destroy(finder);
    image_file header = {0};
    const bool is_image =
        bytes && image_read_header(&header, (byte_span){(uint8_t *)bytes, size}, NULL);
    free(bytes);
    *width = header.width;
    *height = header.height;
    return is_image;
}

char *load_whole_text(const char *path, tumble_error *error)
{
    size_t size;
    tumble_error cause;
    char *text = source_read_all(path, &(tumble_load_options){0}, true, &size, &cause);
    if (!text)
        error_set(error, cause.status, "%s: %s", path, cause.message);
    return text;
}

// A file's first bytes, and then zeros.
typedef char file_start[128];

// Names the cause for the files that most often stand in for a model.
static bool read_start(reader *reader, file_start start)
{
    const size_t size = (size_t)SDL_min(reader->source.size, sizeof(file_start) - 1);
    if (size == 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is empty");
    if (!source_read(&reader->source, 0, start, size))
        return source_fail(&reader->source, reader->error);
    if (source_is_lfs_pointer(start, size))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, SOURCE_LFS_MESSAGE);
    const char *markup = start + strspn(start, " \r\n");
    if (SDL_strncasecmp(markup, "<!DOCTYPE html", 14) == 0 ||
        SDL_strncasecmp(markup, "<html", 5) == 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a web page, not a model");
    if (strncmp(start, "ASTM-E57", 8) == 0)
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "is E57, which tumble does not read; 'pdal translate FILE out.las' or "
                           "CloudCompare converts it");
    if (strncmp(markup, "ISO-10303-21", 12) == 0)
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "is STEP, which has curved surfaces and no triangles; FreeCAD or the "
                           "program that made it can export it as STL or glTF");
    return true;
}

// Downloads lose their extensions, and scripts save one format under another's name.
static const format *recognize_format(const file_start start, uint64_t size, const format *named)
{
    if (stl_has_binary_size(start, size) ||
        (strncmp(start, "solid", 5) == 0 && strstr(start, "facet")))
        return find_format(".stl");
    if (strncmp(start, "ply", 3) == 0 && is_line_end(start[3]))
        return find_format(".ply");
    if (strncmp(start, "glTF", 4) == 0 && start[5] == 0)
        return find_format(".glb");
    if (strncmp(start, "LASF", 4) == 0)
        return find_format(".las");
    if (!named && strncmp(start, "PK\3\4", 4) == 0)
        return find_format(".3mf");
    return named;
}

static bool fail_on_extension(reader *reader)
{
    char known[128] = "";
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!formats[i].read)
            continue;
        SDL_strlcat(known, " ", sizeof known);
        SDL_strlcat(known, formats[i].extension, sizeof known);
    }
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is not in a format that this build reads:%s",
                       known);
}

static bool read_format(reader *reader, const format *format)
{
    // A file with any other name may still be an XYZ or an OBJ, such as "scan.txt" or "ship.obj.1".
    bool is_xyz = false;
    if (!format)
        return xyz_recognize(reader, &is_xyz) && (is_xyz ? xyz_read : obj_read)(reader);
    const bool is_3mf = format == find_format(".3mf");
    if (!format->read)
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "%s files need %s, and this build is without it (-D%s=enabled)",
                           format->extension, is_3mf ? "libzip with expat" : "Assimp",
                           is_3mf ? "3mf" : "assimp");
    return format->read(reader);
}

// Scales the file's scene to the first unit that any file of the whole scene states.
static void convert_unit(reader *reader)
{
    scene *scene = reader->scene;
    const tumble_unit unit = scene->metadata.frame.unit;
    if (reader->scene_unit == TUMBLE_UNIT_NONE)
        reader->scene_unit = unit;
    const double scale = unit_ratio(unit, reader->scene_unit);
    if (scale == 1)
        return;
    const double rows[12] = {[0] = scale, [5] = scale, [10] = scale};
    const affine transform = affine_from_rows(rows);
    scene_transform(scene, &transform);
    transform_mesh(reader->mesh, rows);
    scene->metadata.frame.unit = reader->scene_unit;
}

// Reads the source, which is open, and closes it.
static bool read_model(reader *reader)
{
    const char *path = reader->source.path;
    file_start start = "";
    reader->finder = finder_create(path, reader->options);
    bool is_read = (reader->finder || reader_out_of_memory(reader)) && read_start(reader, start);
    const format *format = recognize_format(start, reader->source.size, find_format(path));
    is_read = is_read && reader_add_source_path(reader, path) && read_format(reader, format);
    source_close(&reader->source);
    if (reader->finder && finder_is_out_of_memory(reader->finder))
        is_read = reader_out_of_memory(reader);
    finder_destroy(reader->finder);
    if (is_read)
        convert_unit(reader);
    is_read = is_read && reader_finish_skeleton(reader) && reader_finish_scene(reader) &&
              reader_finish_warnings(reader) && reader_texture_progress(reader, 1);
    free(reader->smoothing_groups);
    mesh_free(reader->mesh);
    if (!is_read && !format && reader->error->status == TUMBLE_ERROR_FORMAT)
        return fail_on_extension(reader);
    return is_read;
}

// Replaces the options' memory files, if it has any, with a sorted copy that the caller frees.
// Returns false when out of memory.
static bool sort_memory_files(tumble_load_options *options)
{
    if (!options->memory_files)
        return true;
    tumble_memory_file *files = memory_allocate(options->memory_file_count, sizeof *files);
    if (files)
        memcpy(files, options->memory_files, options->memory_file_count * sizeof *files);
    if (!files || !source_sort_memory_files(files, &options->memory_file_count)) {
        free(files);
        return false;
    }
    options->memory_files = files;
    return true;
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
    if (!sort_memory_files(&options))
        return reader_out_of_memory(reader);
    reader->options = &options;
    source_close(&reader->source);
    const bool is_read =
        source_open(&reader->source, archive->model, &options, reader->error) && read_model(reader);
    free((void *)options.memory_files);
    reader->options = own;
    reader->source.path = path;
    string_list_free(&reader->scene->metadata.source_paths);
    return is_read && reader_add_source_path(reader, path);
}

static bool read_archive(reader *reader)
{
    archive archive = {0};
    const bool is_read = archive_unpack(&archive, reader) &&
                         (archive.model ? read_unpacked(reader, &archive) : read_model(reader));
    source_close(&reader->source);
    archive_free(&archive);
    return is_read;
}
#endif

static bool read_file(reader *reader, const char *path)
{
    if (!source_open(&reader->source, path, reader->options, reader->error))
        return false;
#ifdef HAVE_ZIP
    char magic[4];
    if (!find_format(path) && source_read(&reader->source, 0, magic, sizeof magic) &&
        memcmp(magic, "PK\3\4", sizeof magic) == 0)
        return read_archive(reader);
#endif
    return read_model(reader);
}

static void apply_color(metadata *metadata, uint32_t color)
{
    for (size_t i = 0; i < metadata->material_names.count; i++) {
        material *material = &metadata->materials[i];
        for (int channel = 0; material->is_colorless && channel < 3; channel++)
            material->base_color[channel] = (float)(color >> (16 - 8 * channel) & 255) / 255;
    }
}

bool load_scene(scene *scene, const char *const *paths, size_t path_count,
                const tumble_load_options *options, pool *pool, size_t chunk_size,
                tumble_error *error)
{
    tumble_error unwanted;
    struct scene *scenes = memory_zeroed(path_count, sizeof *scenes);
    tumble_load_options sorted = *options;
    if (!scenes || !sort_memory_files(&sorted)) {
        free(scenes);
        return error_out_of_memory(error);
    }
    bool is_loaded = true;
    tumble_unit unit = TUMBLE_UNIT_NONE;
    for (size_t i = 0; is_loaded && i < path_count; i++) {
        reader reader = {
            .options = &sorted,
            .pool = pool,
            .scene = &scenes[i],
            .mesh = &(mesh){0},
            .error = error ? error : &unwanted,
            .chunk_size = chunk_size,
            .scene_unit = unit,
            .progress_start = READING_SHARE * (double)i / (double)path_count,
            .progress_span = READING_SHARE / (double)path_count,
        };
        if (i > 0)
            scenes[i].metadata.frame.geographic = scenes[i - 1].metadata.frame.geographic;
        is_loaded = read_file(&reader, paths[i]);
        unit = reader.scene_unit;
        if (options->colors && options->color_count)
            apply_color(&scenes[i].metadata, options->colors[i % options->color_count]);
    }
    is_loaded = is_loaded && merge_scenes(scene, scenes, path_count, error);
    if (is_loaded)
        scalars_finish(scene);
    for (size_t i = 0; i < path_count; i++)
        scene_free(&scenes[i]);
    free(scenes);
    free((void *)sorted.memory_files);
    return is_loaded;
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
    options = reader_check_options(options, error);
    if (!options || !check_paths(paths, path_count, error))
        return NULL;
    pool *pool = pool_create(options->threads);
    if (!pool) {
        error_out_of_memory(error);
        return NULL;
    }
    scene scene = {0};
    tumble_model *model = NULL;
    if (load_scene(&scene, paths, path_count, options, pool, LOAD_CHUNK_SIZE, error)) {
        tumble_error cause;
        model = normalize_build(&scene, options, pool, &cause);
        if (!model)
            error_set(error, cause.status, "%s: %s", paths[0], cause.message);
    }
    scene_free(&scene);
    pool_destroy(pool);
    if (model && options->progress)
        options->progress(options->progress_context, 1);
    return model;
}

tumble_model *tumble_model_load(const char *path, const tumble_load_options *options,
                                tumble_error *error)
{
    return tumble_model_load_all(&path, 1, options, error);
}
