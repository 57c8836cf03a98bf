#include "load/mtl.h"

#include "base/path.h"
#include "load/finder.h"
#include "load/fold.h"
#include "load/mtl_parse.h"
#include "load/textures.h"

#include <stdio.h>
#include <stdlib.h>

// Its functions give false when memory runs out.
typedef struct loader {
    reader *reader;
    finder finder;
    name_table paths; // Of the libraries tried.
    mtl_library library;
    name_table loose_names;
    column loose_definitions; // For each of those, the number of the first definition with it.
    column requests;
    string_list images; // The path of every one that the libraries name.
    bool wants_namesake;
    bool lacks_library; // Which explains any undefined material.
} loader;

uint32_t mtl_names_add(mtl_names *names, const char *name, uint64_t line)
{
    const uint32_t number = name_table_add(&names->table, name);
    if (number != names->lines.count)
        return number;
    uint64_t *added = column_push(&names->lines, sizeof line);
    if (!added)
        return NO_NAME;
    *added = line;
    return number;
}

void mtl_names_free(mtl_names *names)
{
    name_table_free(&names->table);
    free(names->lines.items);
}

static bool find_images(loader *loader, size_t first, const char *library_path)
{
    const string_list *names = &loader->library.map_names.names;
    char path[PATH_SIZE];
    for (size_t i = first; i < names->count; i++)
        if (finder_find(&loader->finder, names->items[i], library_path, path) &&
            !string_list_add(&loader->images, path, strlen(path)))
            return false;
    return true;
}

static bool read_library(loader *loader, const char *path, uint64_t line)
{
    reader *reader = loader->reader;
    if (name_table_find(&loader->paths, path) != NO_NAME)
        return true;
    const uint32_t number = name_table_add(&loader->paths, path);
    if (number == NO_NAME || !reader_add_source_path(reader, path))
        return false;
    tumble_error error;
    size_t size;
    char *text = source_read_all(path, reader->options, true, &size, &error);
    if (!text) {
        reader_warn(reader, reader->source.path, line,
                    "material library '%.300s' %s; its materials are grey", path, error.message);
        loader->lacks_library = true;
        return error.status != TUMBLE_ERROR_MEMORY;
    }
    const size_t known_images = loader->library.map_names.names.count;
    const bool is_parsed =
        mtl_parse(&loader->library, reader, loader->paths.names.items[number], text, text + size);
    free(text);
    return is_parsed && find_images(loader, known_images, path);
}

static bool find_library(loader *loader, span name, char path[PATH_SIZE])
{
    char text[NAME_SIZE];
    return finder_find(&loader->finder, span_copy(text, span_without_quotes(name)),
                       loader->reader->source.path, path);
}

// Renaming a model and its library does not change the name inside the model.
static bool find_namesake(loader *loader, char path[PATH_SIZE])
{
    const char *model = loader->reader->source.path, *name = path_file_name(model);
    char namesake[PATH_SIZE];
    snprintf(namesake, sizeof namesake, "%.*s.mtl", (int)(path_extension(name) - name), name);
    return finder_find_beside(&loader->finder, namesake, model, path);
}

static void replace_missing_library(loader *loader, span name, uint64_t line)
{
    reader *reader = loader->reader;
    char text[NAME_SIZE], path[PATH_SIZE];
    span_copy(text, span_without_quotes(name));
    if (find_namesake(loader, path) && name_table_find(&loader->paths, path) == NO_NAME) {
        reader_warn(reader, reader->source.path, line,
                    "material library '%.300s' was not found; %s is used instead", text, path);
        loader->wants_namesake = true;
        return;
    }
    finder_describe(&loader->finder, reader->source.path, path);
    reader_warn(reader, reader->source.path, line,
                "material library '%.300s' was not found in %s or the folders near it; its "
                "materials are grey",
                text, path);
    loader->lacks_library = true;
}

static bool ends_in_mtl(span name)
{
    return name.end - name.start >= 4 && span_is((span){name.end - 4, name.end}, ".mtl");
}

// In a list, a name ends at its closing quote, or after ".mtl", or failing those at a blank.
static span first_listed_name(span list)
{
    const char *quote = memchr(list.start + 1, '"', (size_t)(list.end - list.start - 1));
    if (*list.start == '"' && quote)
        return (span){list.start, quote + 1};
    for (const char *end = list.start; end < list.end;) {
        end = find_word_end(skip_blanks(end));
        if (ends_in_mtl((span){list.start, end}))
            return (span){list.start, end};
    }
    return (span){list.start, find_word_end(list.start)};
}

// Tried as one name, "./a.mtl ./b.mtl" would be found by its tail, and the first file lost.
static bool is_list_of_paths(span list)
{
    const span first = first_listed_name(list);
    const size_t rest = (size_t)(list.end - first.end);
    return (*first.start == '"' || ends_in_mtl(first)) &&
           (memchr(first.end, '/', rest) || memchr(first.end, '\\', rest));
}

static bool read_statement(loader *loader, const char *text, uint64_t line)
{
    span list = file_name_without_comment((span){text, text + strlen(text)});
    char path[PATH_SIZE];
    if (list.start < list.end && !is_list_of_paths(list) && find_library(loader, list, path))
        return read_library(loader, path, line);
    while (list.start < list.end) {
        const span name = first_listed_name(list);
        if (!find_library(loader, name, path))
            replace_missing_library(loader, name, line);
        else if (!read_library(loader, path, line))
            return false;
        list.start = name.end < list.end ? skip_blanks(name.end) : list.end;
    }
    return true;
}

static bool read_libraries(loader *loader, const mtl_names *libraries, const mtl_names *materials)
{
    const uint64_t *lines = libraries->lines.items;
    for (size_t i = 0; i < libraries->lines.count; i++)
        if (!read_statement(loader, libraries->table.names.items[i], lines[i]))
            return false;
    const size_t default_count = name_table_find(&materials->table, "") != NO_NAME;
    if (loader->paths.names.count == 0 && materials->lines.count > default_count)
        loader->wants_namesake = true;
    char path[PATH_SIZE];
    if (loader->wants_namesake && find_namesake(loader, path) && !read_library(loader, path, 0))
        return false;
    return !loader->finder.is_out_of_memory;
}

// The name without what may differ between its two files: quotes, a comment and letter case.
static char *loosen(char loose[NAME_SIZE], const char *name)
{
    span_copy(loose, span_without_quotes(name_without_comment((span){name, name + strlen(name)})));
    fold_name(loose);
    return loose;
}

static bool index_loose_names(loader *loader)
{
    const string_list *names = &loader->library.names.names;
    for (uint32_t i = 0; i < names->count; i++) {
        char loose[NAME_SIZE];
        const uint32_t number =
            name_table_add(&loader->loose_names, loosen(loose, names->items[i]));
        if (number == NO_NAME)
            return false;
        if (number < loader->loose_definitions.count)
            continue;
        uint32_t *definition = column_push(&loader->loose_definitions, sizeof *definition);
        if (!definition)
            return false;
        *definition = i;
    }
    return true;
}

static const mtl_definition *find_definition(const loader *loader, const char *name, uint64_t line)
{
    const mtl_definition *definitions = loader->library.definitions.items;
    uint32_t number = name_table_find(&loader->library.names, name);
    // A material without a name is for a `usemtl` without one, not for faces before any `usemtl`.
    if (line == 0)
        return NULL;
    if (number != NO_NAME)
        return &definitions[number];
    char loose[NAME_SIZE];
    number = name_table_find(&loader->loose_names, loosen(loose, name));
    if (number != NO_NAME)
        return &definitions[((const uint32_t *)loader->loose_definitions.items)[number]];
    const bool means_none = !*loose || strcmp(loose, "(null)") == 0 || strcmp(loose, "none") == 0 ||
                            strcmp(loose, "default") == 0;
    if (!means_none && !loader->lacks_library)
        reader_warn(loader->reader, loader->reader->source.path, line,
                    "material '%.300s' is not defined; it is grey", name);
    return NULL;
}

static bool request_map(loader *loader, const mtl_definition *definition, const mtl_map *map,
                        texture_role role)
{
    if (!map->name)
        return true;
    texture_request *request = column_push(&loader->requests, sizeof *request);
    if (!request)
        return false;
    *request = (texture_request){
        .material = (uint32_t)loader->reader->scene->catalog.material_names.count,
        .role = role,
        .name = map->name,
        .other_name = map->longer_name,
        .named_in = definition->path,
        .line = map->line,
        .placement = &map->placement,
    };
    return true;
}

static bool add_material(loader *loader, const char *name, uint64_t line)
{
    const mtl_definition *definition = find_definition(loader, name, line);
    if (!*name)
        name = DEFAULT_MATERIAL_NAME;
    if (!definition)
        return reader_add_material(loader->reader, name, strlen(name), material_default());
    const mtl_map *maps = definition->maps;
    const mtl_map *color = &maps[MTL_COLOR];
    const mtl_map *normals = &maps[maps[MTL_NORMAL].name ? MTL_NORMAL : MTL_BUMP];
    material material = definition->material;
    if (color->name)
        material.color_map = color->placement;
    if (normals->name) {
        material.normal_map = normals->placement;
        material.normal_strength = normals->strength;
    }
    return request_map(loader, definition, color, TEXTURE_COLOR) &&
           request_map(loader, definition, &maps[MTL_MASK], TEXTURE_MASK) &&
           request_map(loader, definition, normals, TEXTURE_NORMAL) &&
           reader_add_material(loader->reader, name, strlen(name), material);
}

// An image that is not drawn still belongs to the model, and no output may replace it.
static bool list_undrawn_images(loader *loader)
{
    const string_list *sources = &loader->reader->scene->catalog.source_paths;
    name_table listed = {0};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < sources->count; i++)
        has_memory = name_table_add(&listed, sources->items[i]) != NO_NAME;
    for (size_t i = 0; has_memory && i < loader->images.count; i++)
        if (name_table_find(&listed, loader->images.items[i]) == NO_NAME)
            has_memory = reader_add_source_path(loader->reader, loader->images.items[i]);
    name_table_free(&listed);
    return has_memory || reader_out_of_memory(loader->reader);
}

bool mtl_load(reader *reader, const mtl_names *libraries, const mtl_names *materials)
{
    loader loader = {.reader = reader, .finder.reader = reader};
    bool has_memory = read_libraries(&loader, libraries, materials) && index_loose_names(&loader);
    const uint64_t *lines = materials->lines.items;
    for (size_t i = 0; has_memory && i < materials->lines.count; i++)
        has_memory = add_material(&loader, materials->table.names.items[i], lines[i]);
    const bool is_loaded =
        has_memory ? textures_load(reader, loader.requests.items, loader.requests.count) &&
                         list_undrawn_images(&loader)
                   : reader_out_of_memory(reader);
    finder_free(&loader.finder);
    name_table_free(&loader.paths);
    mtl_library_free(&loader.library);
    name_table_free(&loader.loose_names);
    free(loader.loose_definitions.items);
    free(loader.requests.items);
    string_list_free(&loader.images);
    return is_loaded;
}
