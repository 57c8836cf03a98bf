#include "load/obj/mtl.h"

#include "base/name_table.h"
#include "load/image/textures.h"
#include "load/materials.h"
#include "load/obj/mtl_parse.h"
#include "load/text/statement.h"
#include "os/memory.h"
#include "os/path.h"

#include <stdio.h>
#include <stdlib.h>

uint32_t mtl_names_add(mtl_names *names, const char *name, uint64_t line)
{
    const uint32_t number = name_table_add(&names->table, name);
    return number != names->lines.count || LIST_ADD(names->lines, line) ? number : NO_NAME;
}

void mtl_names_free(mtl_names *names)
{
    name_table_free(&names->table);
    free(names->lines.items);
}

// ---- Finding the libraries, each of which is parsed once

// Set `reader`, and zero the rest.
typedef struct library_set {
    reader *reader;
    name_table paths;    // The libraries that have been tried.
    mtl_library library; // The materials that they define.
    string_list images;  // The path of every image that they name.
    bool wants_namesake; // Set to read the library that has the model's own name.
    bool lacks_library;  // When set, an undefined material needs no warning of its own.
} library_set;

static bool find_images(library_set *set, size_t first, const char *library_path)
{
    const string_list *names = &set->library.map_names.names;
    char path[PATH_SIZE];
    for (size_t i = first; i < names->count; i++)
        if (finder_find(set->reader->finder, FIND_IMAGE, names->items[i], library_path, path) &&
            !string_list_add(&set->images, path, strlen(path)))
            return false;
    return true;
}

static bool read_library(library_set *set, const char *path, uint64_t line)
{
    reader *reader = set->reader;
    if (name_table_find(&set->paths, path) != NO_NAME)
        return true;
    const uint32_t number = name_table_add(&set->paths, path);
    if (number == NO_NAME || !reader_add_source_path(reader, path))
        return false;
    tumble_error error;
    size_t size;
    char *text = source_read_all(path, reader->options, true, &size, &error);
    if (!text) {
        reader_warn(reader, TUMBLE_WARNING_UNREADABLE_FILE, reader->source.path, line,
                    "material library '%.300s' %s; its materials are grey", path, error.message);
        set->lacks_library = true;
        return error.status != TUMBLE_ERROR_MEMORY;
    }
    const size_t known_images = set->library.map_names.names.count;
    const bool is_parsed =
        mtl_parse(&set->library, reader, set->paths.names.items[number], text, text + size);
    free(text);
    return is_parsed && find_images(set, known_images, path);
}

static bool find_library(library_set *set, span name, char path[PATH_SIZE])
{
    char text[NAME_SIZE];
    return finder_find(set->reader->finder, FIND_DATA, span_copy(text, span_without_quotes(name)),
                       set->reader->source.path, path);
}

// Renaming a model and its library does not change the name inside the model.
static bool find_namesake(library_set *set, char path[PATH_SIZE])
{
    const char *model = set->reader->source.path, *name = path_file_name(model);
    char namesake[PATH_SIZE];
    snprintf(namesake, sizeof namesake, "%.*s.mtl", (int)(path_extension(name) - name), name);
    return finder_find(set->reader->finder, FIND_BESIDE, namesake, model, path);
}

static void replace_missing_library(library_set *set, span name, uint64_t line)
{
    reader *reader = set->reader;
    char text[NAME_SIZE], path[PATH_SIZE];
    span_copy(text, span_without_quotes(name));
    if (find_namesake(set, path) && name_table_find(&set->paths, path) == NO_NAME) {
        reader_warn(reader, TUMBLE_WARNING_SUBSTITUTED_FILE, reader->source.path, line,
                    "material library '%.300s' was not found; %s is used instead", text, path);
        set->wants_namesake = true;
        return;
    }
    reader_warn(reader, TUMBLE_WARNING_MISSING_FILE, reader->source.path, line,
                "material library '%.300s' %s; its materials are grey", text,
                finder_not_found(reader->finder));
    set->lacks_library = true;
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

static bool read_statement(library_set *set, const char *text, uint64_t line)
{
    span list = file_name_without_comment((span){text, text + strlen(text)});
    char path[PATH_SIZE];
    if (list.start < list.end && !is_list_of_paths(list) && find_library(set, list, path))
        return read_library(set, path, line);
    while (list.start < list.end) {
        const span name = first_listed_name(list);
        if (!find_library(set, name, path))
            replace_missing_library(set, name, line);
        else if (!read_library(set, path, line))
            return false;
        list.start = name.end < list.end ? skip_blanks(name.end) : list.end;
    }
    return true;
}

// Adds the materials that the model defines in its own text. Returns false when out of memory.
static bool library_set_add_text(library_set *set, const mtl_text *text)
{
    const char *path = set->reader->source.path;
    char *start = text->items;
    return text->count == 0 ||
           (mtl_parse(&set->library, set->reader, path, start, start + text->count) &&
            find_images(set, 0, path));
}

// A library that is missing or unreadable is a warning. Returns false when out of memory.
static bool library_set_read(library_set *set, const mtl_names *libraries,
                             const mtl_names *materials)
{
    const uint64_t *lines = libraries->lines.items;
    for (size_t i = 0; i < libraries->lines.count; i++)
        if (!read_statement(set, libraries->table.names.items[i], lines[i]))
            return false;
    const size_t default_count = name_table_find(&materials->table, "") != NO_NAME;
    if (set->paths.names.count == 0 && materials->lines.count > default_count)
        set->wants_namesake = true;
    char path[PATH_SIZE];
    if (set->wants_namesake && find_namesake(set, path) && !read_library(set, path, 0))
        return false;
    return true;
}

static void library_set_free(library_set *set)
{
    name_table_free(&set->paths);
    mtl_library_free(&set->library);
    string_list_free(&set->images);
}

// ---- Matching the names that faces use to definitions

// The functions that take a loader return false when memory runs out.
typedef struct loader {
    reader *reader;
    library_set set;
    name_table canonical_names;
    LIST_OF(uint32_t) canonical_definitions; // The first definition with each canonical name.
    LIST_OF(texture_request) requests;
} loader;

static char *strip_name(char bare[NAME_SIZE], const char *name)
{
    return span_copy(bare,
                     span_without_quotes(name_without_comment((span){name, name + strlen(name)})));
}

// The name without what may differ between the OBJ and the MTL: quotes, a comment and letter case.
static char *canonical_name(char canonical[NAME_SIZE], const char *name)
{
    fold_name(strip_name(canonical, name));
    return canonical;
}

static bool index_canonical_names(loader *loader)
{
    const string_list *names = &loader->set.library.names.names;
    for (uint32_t i = 0; i < names->count; i++) {
        char canonical[NAME_SIZE];
        const uint32_t number =
            name_table_add(&loader->canonical_names, canonical_name(canonical, names->items[i]));
        if (number == NO_NAME || (number == loader->canonical_definitions.count &&
                                  !LIST_ADD(loader->canonical_definitions, i)))
            return false;
    }
    return true;
}

// Returns the definition's index, or NO_NAME.
static uint32_t find_definition(const loader *loader, const char *name, uint64_t line)
{
    uint32_t number = name_table_find(&loader->set.library.names, name);
    // A material without a name is for a `usemtl` without one, not for faces before any `usemtl`.
    if (line == 0)
        return NO_NAME;
    if (number != NO_NAME)
        return number;
    char canonical[NAME_SIZE];
    number = name_table_find(&loader->canonical_names, canonical_name(canonical, name));
    if (number != NO_NAME)
        return loader->canonical_definitions.items[number];
    const bool means_none = !*canonical || strcmp(canonical, "(null)") == 0 ||
                            strcmp(canonical, "none") == 0 || strcmp(canonical, "default") == 0;
    if (!means_none && !loader->set.lacks_library)
        reader_warn(loader->reader, TUMBLE_WARNING_MATERIAL, loader->reader->source.path, line,
                    "material '%.300s' is not defined; it is grey", name);
    return NO_NAME;
}

static bool request_map(loader *loader, const mtl_definition *definition, const mtl_map *map,
                        texture_role role, map_kind kind)
{
    if (!map->name)
        return true;
    texture_request *request = LIST_PUSH(loader->requests);
    if (!request)
        return false;
    *request = (texture_request){
        .material = (uint32_t)loader->reader->scene->metadata.material_names.count,
        .role = role,
        .name = map->name,
        .other_name = map->longer_name,
        .named_in = definition->path,
        .line = map->line,
        .map = kind,
        .placement = &map->placement,
    };
    return true;
}

static bool add_material(loader *loader, const char *name, const mtl_definition *definition)
{
    if (!*name)
        name = DEFAULT_MATERIAL_NAME;
    if (!definition)
        return reader_add_material(loader->reader, name, strlen(name), material_colorless());
    const mtl_map *maps = definition->maps;
    const mtl_map *color = &maps[MTL_COLOR];
    const mtl_map *normals = &maps[maps[MTL_NORMAL].name ? MTL_NORMAL : MTL_BUMP];
    material material = definition->material;
    if (color->name)
        material.maps[MAP_BASE_COLOR] = color->placement;
    if (normals->name) {
        material.maps[MAP_NORMAL] = normals->placement;
        material.normal_strength = normals->strength;
    }
    static const map_kind pbr_maps[] = {[MTL_ROUGHNESS] = MAP_ROUGHNESS,
                                        [MTL_METALLIC] = MAP_METALLIC,
                                        [MTL_EMISSION] = MAP_EMISSION};
    for (mtl_map_kind kind = MTL_ROUGHNESS; kind <= MTL_EMISSION; kind++) {
        if (maps[kind].name)
            material.maps[pbr_maps[kind]] = maps[kind].placement;
        if (!request_map(loader, definition, &maps[kind], TEXTURE_PLAIN, pbr_maps[kind]))
            return false;
    }
    return request_map(loader, definition, color, TEXTURE_COLOR, 0) &&
           request_map(loader, definition, &maps[MTL_MASK], TEXTURE_MASK, 0) &&
           request_map(loader, definition, normals,
                       maps[MTL_NORMAL].name ? TEXTURE_PLAIN : TEXTURE_NORMAL, MAP_NORMAL) &&
           reader_add_material(loader->reader, name, strlen(name), material);
}

// Names that mean one definition are one material, listed as the first of them. `listed` has each
// definition's number in the scene, or NO_NAME.
static uint32_t number_material(loader *loader, const char *name, uint64_t line, uint32_t *listed)
{
    const uint32_t next = (uint32_t)loader->reader->scene->metadata.material_names.count;
    const uint32_t found = find_definition(loader, name, line);
    if (found == NO_NAME)
        return add_material(loader, name, NULL) ? next : NO_NAME;
    if (listed[found] != NO_NAME)
        return listed[found];
    listed[found] = next;
    char bare[NAME_SIZE];
    if (name_table_find(&loader->set.library.names, name) == NO_NAME)
        name = strip_name(bare, name);
    const mtl_definition *definitions = loader->set.library.definitions.items;
    return add_material(loader, name, &definitions[found]) ? next : NO_NAME;
}

static bool add_materials(loader *loader, const mtl_names *materials)
{
    const size_t count = materials->lines.count,
                 defined_count = loader->set.library.definitions.count;
    uint32_t *numbers = memory_allocate(count + defined_count, sizeof *numbers);
    if (!numbers)
        return false;
    uint32_t *listed = memset(numbers + count, 0xff, defined_count * sizeof *listed);
    const uint64_t *lines = materials->lines.items;
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < count; i++) {
        numbers[i] = number_material(loader, materials->table.names.items[i], lines[i], listed);
        has_memory = numbers[i] != NO_NAME;
    }
    for (element_kind kind = 0; has_memory && kind < ELEMENT_KIND_COUNT; kind++) {
        const mesh_elements *elements = &loader->reader->mesh->elements[kind];
        for (uint32_t i = 0; i < elements->run_count; i++)
            elements->runs[i].material = numbers[elements->runs[i].material];
    }
    free(numbers);
    return has_memory;
}

static void warn_of_unused_textures(const loader *loader, const mtl_names *materials)
{
    reader *reader = loader->reader;
    const uint64_t *lines = materials->lines.items;
    if (materials->lines.count == 1 && lines[0] == 0 && loader->set.images.count > 0 &&
        reader->mesh->elements[TRIANGLES].texcoords)
        reader_warn(reader, TUMBLE_WARNING_MATERIAL, reader->source.path, 0,
                    "no face follows a usemtl, so the library's textures are not shown");
}

// An image that is not drawn still belongs to the model, and no output may replace it.
static bool list_undrawn_images(loader *loader)
{
    const string_list *sources = &loader->reader->scene->metadata.source_paths;
    name_table listed = {0};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < sources->count; i++)
        has_memory = name_table_add(&listed, sources->items[i]) != NO_NAME;
    for (size_t i = 0; has_memory && i < loader->set.images.count; i++)
        if (name_table_find(&listed, loader->set.images.items[i]) == NO_NAME)
            has_memory = reader_add_source_path(loader->reader, loader->set.images.items[i]);
    name_table_free(&listed);
    return has_memory || reader_out_of_memory(loader->reader);
}

bool mtl_load(reader *reader, const mtl_text *own_library, const mtl_names *libraries,
              const mtl_names *materials)
{
    loader loader = {.reader = reader, .set = {.reader = reader}};
    const bool has_memory = library_set_add_text(&loader.set, own_library) &&
                            library_set_read(&loader.set, libraries, materials) &&
                            index_canonical_names(&loader) && add_materials(&loader, materials);
    warn_of_unused_textures(&loader, materials);
    const bool is_loaded =
        has_memory ? textures_load(reader, loader.requests.items, loader.requests.count) &&
                         list_undrawn_images(&loader)
                   : reader_out_of_memory(reader);
    pbr_let_maps_replace(&reader->scene->metadata);
    library_set_free(&loader.set);
    name_table_free(&loader.canonical_names);
    free(loader.canonical_definitions.items);
    free(loader.requests.items);
    return is_loaded;
}
