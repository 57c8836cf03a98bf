#include "load/formats.h"

#include "base/error.h"
#include "base/text.h"
#include "load/image/decode.h"
#include "load/importer.h"
#include "load/splats/splats.h"
#include "load/stl/stl.h"

#include <stdio.h>

// What a format is recognised by.
typedef struct file_start {
    char bytes[128];  // The file's first bytes, followed by at least one zero.
    const char *text; // The first of `bytes` that is not a blank or a line end.
    const char *path;
    uint64_t file_size;
    bool has_known_extension;
} file_start;

typedef struct format {
    const char *name;
    const char *extensions[3]; // In lower case.
    const char *media_type; // For the desktop's files, which data/make_desktop.py makes; or NULL.
    bool (*read)(reader *reader); // It is NULL when the build lacks `feature`.
    // Either of these marks a file as the format's, whatever the file's name. Both may be NULL.
    const char *magic;
    bool (*has_signature)(const file_start *start);
    const importer *importer; // The program that reads the format, in place of `read`; or NULL.
    const char *feature;      // The Meson feature that the reader needs, or NULL.
    bool has_includes;        // A file may be put together from others in the same format.
} format;

// Gives `function` if the build defines `macro` as 1, and otherwise NULL.
#define IF_DEFINED(macro, function) SECOND_OF_(IS_ONE_, macro, function)
#define SECOND_OF_(prefix, value, function) SECOND_OF_PASTED_(prefix, value, function)
#define SECOND_OF_PASTED_(prefix, value, function) SECOND_(prefix##value function, NULL, )
#define SECOND_(...) PICK_(__VA_ARGS__)
#define PICK_(first, second, ...) second
#define IS_ONE_1 ,

static bool is_glb(const file_start *start)
{
    return strncmp(start->bytes, "glTF", 4) == 0 && start->bytes[5] == 0;
}

// Other formats are ZIP archives too, so this signature yields to an extension.
static bool is_unnamed_zip(const file_start *start)
{
    return !start->has_known_extension && strncmp(start->bytes, "PK\3\4", 4) == 0;
}

static bool is_collada(const file_start *start)
{
    return *start->text == '<' && strstr(start->text, "<COLLADA");
}

static bool is_text_fbx(const file_start *start)
{
    return strncmp(start->text, "; FBX ", 6) == 0;
}

static bool is_text_usd(const file_start *start)
{
    return strncmp(start->bytes, "#usda ", 6) == 0;
}

// Each line of 80 columns ends in its section's letter and its number.
static bool is_iges(const file_start *start)
{
    return strncmp(start->bytes + 72, "S      1", 8) == 0 ||
           strncmp(start->bytes + 72, "S0000001", 8) == 0;
}

// The next four are guesses, for a file such as a pipe whose name says nothing.
static bool is_unnamed(const file_start *start)
{
    return !strchr(path_file_name(start->path), '.');
}

static bool is_unnamed_json(const file_start *start)
{
    return is_unnamed(start) && *start->text == '{';
}

static bool is_unnamed_gzip(const file_start *start)
{
    return is_unnamed(start) && strncmp(start->bytes, "\x1f\x8b", 2) == 0;
}

// The first line that is not a comment.
static const char *first_statement(const file_start *start)
{
    const char *line = start->text;
    while (*line == '#') {
        line += strcspn(line, "\n");
        line += strspn(line, " \r\n");
    }
    return line;
}

static bool is_unnamed_off(const file_start *start)
{
    const char *line = first_statement(start);
    return !start->has_known_extension && strncmp(line + strspn(line, "STCN4n"), "OFF", 3) == 0;
}

static bool is_unnamed_pcd(const file_start *start)
{
    const char *line = first_statement(start);
    return !start->has_known_extension &&
           (strncmp(line, "VERSION", 7) == 0 || strncmp(line, "FIELDS", 6) == 0);
}

static bool is_ply(const file_start *start)
{
    return strncmp(start->bytes, "ply\n", 4) == 0 || strncmp(start->bytes, "ply\r", 4) == 0;
}

// Other JSON is no model, so the extension is not the format's.
static bool is_loose_sog(const file_start *start)
{
    const char *name = path_file_name(start->path);
    return text_starts_caseless(name, "meta.json") || text_starts_caseless(name, "lod-meta.json");
}

static bool is_stl(const file_start *start)
{
    return stl_has_binary_size(start->bytes, start->file_size) ||
           (strncmp(start->bytes, "solid", 5) == 0 && strstr(start->bytes, "facet"));
}

static bool is_web_page(const file_start *start)
{
    return text_starts_caseless(start->text, "<!DOCTYPE html") ||
           text_starts_caseless(start->text, "<html");
}

// The formats that keep the most of a model come first, and a ZIP archive's model is chosen in this
// order.
static const format formats[] = {
    {"GLB", {".glb", ".vrm"}, "model/gltf-binary", gltf_read, .has_signature = is_glb},
    {"glTF", {".gltf"}, "model/gltf+json", gltf_read, .has_signature = is_unnamed_json},
    {"OBJ", {".obj"}, "model/obj", .read = obj_read},
    {"FBX",
     {".fbx"},
     "model/x-fbx",
     fbx_read,
     .magic = "Kaydara FBX Binary",
     .has_signature = is_text_fbx},
    {"Collada",
     {".dae"},
     "model/vnd.collada+xml",
     IF_DEFINED(HAVE_COLLADA, collada_read),
     .has_signature = is_collada,
     .feature = "collada"},
    {"3MF",
     {".3mf"},
     "model/3mf",
     IF_DEFINED(HAVE_3MF, three_mf_read),
     .has_signature = is_unnamed_zip,
     .feature = "3mf"},
    {"USDZ", {".usdz"}, "model/vnd.usdz+zip", .importer = &usd_importer},
    {"USD",
     {".usd", ".usda", ".usdc"},
     "model/x-usd",
     .magic = "PXR-USDC",
     .has_signature = is_text_usd,
     .importer = &usd_importer,
     .has_includes = true},
    {"STEP",
     {".step", ".stp", ".p21"},
     "model/step",
     .magic = "ISO-10303-21",
     .importer = &step_importer,
     .has_includes = true},
    {"IGES", {".iges", ".igs"}, "model/iges", .has_signature = is_iges, .importer = &step_importer},
    {"PLY", {".ply"}, "model/x-ply", ply_read, .has_signature = is_ply},
    {"SPZ", {".spz"}, "model/x-spz", spz_read, .magic = "NGSP", .has_signature = is_unnamed_gzip},
    {"SOG", {".sog"}, "model/x-sog", sog_read, .has_signature = is_loose_sog},
    {"splat", {".splat"}, "model/x-splat", .read = dot_splat_read},
    {"3DS", {".3ds"}, "image/x-3ds", .importer = &assimp_importer},
    {"DirectX", {".x"}, .magic = "xof 03", .importer = &assimp_importer},
    {"LightWave", {".lwo"}, .importer = &assimp_importer},
    {"MD5", {".md5mesh"}, .importer = &assimp_importer},
    {"MD2", {".md2"}, .magic = "IDP2", .importer = &assimp_importer},
    {"AMF", {".amf"}, .importer = &assimp_importer},
    {"STL", {".stl"}, "model/stl", stl_read, .has_signature = is_stl},
    {"OFF", {".off"}, .read = off_read, .has_signature = is_unnamed_off},
    {"LAS", {".las", ".laz"}, .read = las_read, .magic = "LASF"},
    {"E57",
     {".e57"},
     "model/e57",
     IF_DEFINED(HAVE_E57, e57_read),
     .magic = "ASTM-E57",
     .feature = "e57"},
    {"PCD", {".pcd"}, .read = pcd_read, .has_signature = is_unnamed_pcd},
    {"XYZ", {".xyz", ".pts"}, .read = xyz_read},
};

static const format *find_by_extension(const char *path)
{
    for (const format *format = formats; format < formats + COUNT_OF(formats); format++)
        for (size_t i = 0; i < COUNT_OF(format->extensions) && format->extensions[i]; i++)
            if (path_has_extension(path, format->extensions[i]))
                return format;
    return NULL;
}

// Downloads lose their extensions, and scripts save one format under another's name.
static const format *find_by_content(const file_start *start)
{
    for (const format *format = formats; format < formats + COUNT_OF(formats); format++)
        if ((format->magic && strncmp(start->text, format->magic, strlen(format->magic)) == 0) ||
            (format->has_signature && format->has_signature(start)))
            return format;
    return NULL;
}

const char *load_extension(size_t index)
{
    for (const format *format = formats; format < formats + COUNT_OF(formats); format++)
        for (size_t i = 0; i < COUNT_OF(format->extensions) && format->extensions[i]; i++)
            if (load_knows_extension(format->extensions[i]) && index-- == 0)
                return format->extensions[i];
    return NULL;
}

bool load_knows_extension(const char *path)
{
    const format *format = find_by_extension(path);
    return format && (format->read || format->importer);
}

int format_rank(const char *path)
{
    const format *format = find_by_extension(path);
    return format ? (int)(format - formats) : NO_FORMAT;
}

bool format_may_include(const char *path, const char *other)
{
    const format *format = find_by_extension(path);
    return format && format->has_includes && format == find_by_extension(other);
}

// Also names the cause for the files that most often stand in for a model.
static bool read_start(reader *reader, file_start *start)
{
    const source *source = &reader->source;
    *start = (file_start){.path = source->path,
                          .file_size = source->size,
                          .has_known_extension = find_by_extension(source->path)};
    const size_t size = (size_t)MIN(source->size, sizeof start->bytes - 1);
    const bool is_read = source_read(source, 0, start->bytes, size);
    start->text = start->bytes + strspn(start->bytes, " \r\n");
    if (!is_read)
        return source_fail(source, reader->error);
    if (size == 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is empty");
    if (source_is_lfs_pointer(start->bytes, size))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, SOURCE_LFS_MESSAGE);
    return !is_web_page(start) ||
           reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a web page, not a model");
}

// A file with any other name may still be an XYZ or an OBJ, such as "scan.txt" or "ship.obj.1".
static bool read_unknown(reader *reader)
{
    bool is_xyz = false;
    if (xyz_recognize(reader, &is_xyz) && (is_xyz ? xyz_read : obj_read)(reader) &&
        reader_finish(reader))
        return true;
    if (reader->error->status != TUMBLE_ERROR_FORMAT)
        return false;
    char known[256] = "";
    for (size_t i = 0, length = 0; load_extension(i) && length < sizeof known; i++)
        length += (size_t)snprintf(known + length, sizeof known - length, " %s", load_extension(i));
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is not in a format that this build reads:%s",
                       known);
}

bool format_read(reader *reader)
{
    file_start start;
    if (!read_start(reader, &start))
        return false;
    const format *format = find_by_content(&start);
    if (!format)
        format = find_by_extension(reader->source.path);
    if (!format)
        return read_unknown(reader);
    if (format->importer)
        return gltf_read_imported(reader, format->importer) && reader_finish(reader);
    if (!format->read)
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "is %s, and this build is without the '%s' feature (-D%s=enabled)",
                           format->name, format->feature, format->feature);
    return format->read(reader) && reader_finish(reader);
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

bool load_image_size(const char *name, const char *named_in, const tumble_load_options *options,
                     uint32_t *width, uint32_t *height)
{
    SCOPED(arena_free) arena arena = {0};
    finder *finder = finder_create(&arena, named_in, options);
    char path[PATH_SIZE];
    size_t size;
    SCOPED_FREE char *bytes = finder && finder_find(finder, FIND_IMAGE, name, named_in, path)
                                  ? source_read_all(path, options, false, &size, NULL)
                                  : NULL;
    image_file header = {0};
    const bool is_image =
        bytes && image_read_header(&header, (byte_span){(uint8_t *)bytes, size}, NULL);
    *width = header.width;
    *height = header.height;
    return is_image;
}

void load_find_missing_images(const string_list *searches, size_t limit,
                              const tumble_load_options *options, string_list *found)
{
    SCOPED(arena_free) arena arena = {0};
    finder *finder = NULL;
    for (size_t i = 0; i < limit && 3 * i + 2 < searches->count; i++) {
        char *const *search = searches->items + 3 * i, path[PATH_SIZE];
        if (i == 0 || strcmp(search[0], search[-3]) != 0)
            finder = finder_create(&arena, search[0], options);
        if (finder && finder_find(finder, FIND_IMAGE, search[2], search[1], path) &&
            !string_list_add(found, path, strlen(path)))
            break;
    }
}
