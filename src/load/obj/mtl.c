#include "load/obj/mtl.h"

#include "base/text.h"
#include "load/image/textures.h"
#include "load/materials.h"
#include "load/text/statement.h"
#include "math/color.h"

#include <stdio.h>

typedef enum mtl_map_kind {
    MTL_COLOR,
    MTL_MASK,
    MTL_NORMAL,
    MTL_BUMP,
    MTL_ROUGHNESS,
    MTL_METALLIC,
    MTL_EMISSION,
    MTL_MAP_COUNT,
    MTL_UNDRAWN, // Any other map. Only its name is kept.
} mtl_map_kind;

typedef struct mtl_map {
    const char *name; // The image's name, or NULL when the material lacks the map.
    // The name with the number before it, which may not be an option's; or NULL.
    const char *longer_name;
    uint64_t line;
    texture_map placement;
    float strength; // From -bm.
} mtl_map;

typedef struct mtl_definition {
    const char *name, *path; // The path is its library's.
    material material;
    mtl_map maps[MTL_MAP_COUNT];
} mtl_definition;

// The materials of any number of files. A zeroed library is empty.
typedef struct mtl_library {
    key_table names; // The definition that has each name.
    ARENA_LIST(mtl_definition) definitions;
    key_table map_names;             // The name of every image, drawn or not.
    ARENA_LIST(const char *) images; // The path of each of those that was found.
} mtl_library;

typedef struct parser {
    mtl_library *library;
    reader *reader;
    const char *path;
    uint64_t line;
    // The material being read; NULL before the first, and in one that was defined before.
    mtl_definition *definition;
    phong phong;
    double roughness; // Negative unless it is given.
    bool has_dissolve, is_matte;
    bool is_linear; // The library says that Blender wrote it, so its colours are linear light.
} parser;

// Reads one to `capacity` finite numbers, or warns. A statement with no value means nothing.
static uint32_t parse_values(const parser *parser, span keyword, const char *text, double *values,
                             uint32_t capacity)
{
    const uint32_t count = statement_numbers(&text, values, capacity);
    bool is_good = count == capacity || is_statement_end(*text);
    for (uint32_t i = 0; i < count; i++)
        is_good &= fabs(values[i]) <= MESH_MAX_COORDINATE;
    if (is_good && count != 2)
        return count;
    char statement[NAME_SIZE];
    reader_warn(parser->reader, TUMBLE_WARNING_SYNTAX, parser->path, parser->line,
                "'%.60s' does not have the numbers it needs; it was skipped",
                span_copy(statement, statement_rest(keyword.start)));
    return 0;
}

// One number is a grey. A light may be brighter than 1; any other colour above 2 is out of 255.
static bool parse_color(const parser *parser, span keyword, float color[3], bool is_light)
{
    const span form = statement_keyword(keyword.end);
    double values[3];
    if (span_is_one_of(form, "spectral xyz"))
        return false;
    const uint32_t count = parse_values(parser, keyword, keyword.end, values, 3);
    if (count == 0)
        return false;
    if (count == 1)
        values[1] = values[2] = values[0];
    const float brightest = (float)fmax(values[0], fmax(values[1], values[2]));
    const float full_scale = is_light ? fmaxf(brightest, 1) : color_guess_full_scale(brightest);
    for (int i = 0; i < 3; i++)
        color[i] = is_light && parser->is_linear ? fmaxf((float)values[i], 0)
                                                 : saturate((float)values[i] / full_scale);
    return true;
}

static void parse_opacity(parser *parser, span keyword, bool is_dissolve)
{
    const span option = statement_keyword(keyword.end);
    double value;
    if (!parse_values(parser, keyword, span_is(option, "-halo") ? option.end : keyword.end, &value,
                      1))
        return;
    value = fmin(fmax(value, 0), 1);
    float *opacity = &parser->definition->material.opacity;
    if (is_dissolve)
        *opacity = (float)value;
    else if (!parser->has_dissolve)
        *opacity = value == 1 ? 1 : (float)(1 - value); // Some exporters write solid as Tr 1.
    parser->has_dissolve |= is_dissolve;
}

// Reads up to `capacity` words that are wholly numbers and end before `limit`.
static const char *parse_arguments(const char *text, const char *limit, float *values, int capacity)
{
    for (int i = 0; i < capacity; i++) {
        const span word = statement_keyword(text);
        double value;
        if (word.end > limit || number_parse(word.start, &value) != word.end ||
            !(fabs(value) <= MESH_MAX_COORDINATE))
            return i ? text : NULL;
        values[i] = (float)value;
        text = word.end;
    }
    return text;
}

// Applies the option that starts `text`, and returns its end; or NULL when there is none.
static const char *parse_option(span text, mtl_map *map)
{
    const span option = statement_keyword(text.start);
    if (option.end >= text.end || *option.start != '-')
        return NULL;
    const span word = statement_keyword(option.end);
    const bool is_off = span_is_one_of(word, "off 0");
    if (span_is(option, "-clamp"))
        map->placement.wrap[0] = map->placement.wrap[1] = is_off ? WRAP_REPEAT : WRAP_CLAMP;
    if (span_is_one_of(option, "-clamp -blendu -blendv -cc"))
        return is_off || span_is_one_of(word, "on 1") ? word.end : option.end;
    if (span_is_one_of(option, "-type -imfchan -boost -colorspace -texres"))
        return word.end;
    if (span_is(option, "-bm"))
        return parse_arguments(option.end, text.end, &map->strength, 1);

    const bool is_scale = span_is(option, "-s"), is_offset = span_is(option, "-o");
    if (!is_scale && !is_offset && !span_is_one_of(option, "-t -mm"))
        return NULL;
    float values[3] = {is_scale, is_scale};
    const char *end = parse_arguments(option.end, text.end, values, span_is(option, "-mm") ? 2 : 3);
    if (end && (is_scale || is_offset))
        memcpy(is_scale ? map->placement.scale : map->placement.offset, values, sizeof(float[2]));
    return end;
}

// Returns the text after the options that start it.
static const char *parse_options(span text, mtl_map *map)
{
    for (const char *end; (end = parse_option(text, map));)
        text.start = end;
    return skip_blanks(text.start);
}

// The name is what remains once options are taken from both ends.
static span parse_map_name(span text, mtl_map *map)
{
    text.start = parse_options(text, map);
    if (text.start >= text.end)
        return (span){text.end, text.end};
    const char *end = find_word_end(text.start);
    for (; end < text.end && end - text.start < NAME_SIZE; end = statement_keyword(end).end) {
        mtl_map trial = *map;
        if (parse_options((span){end, text.end}, &trial) >= text.end) {
            *map = trial;
            break;
        }
    }
    return span_without_quotes((span){text.start, end});
}

// In "-s 1 1 01 wall.png" the optional third number may be the name's first word. Returns that
// word, or NULL.
static const char *find_third_number(const char *text, const char *name)
{
    float values[3];
    for (span word = statement_keyword(text); word.end < name; word = statement_keyword(word.end)) {
        const char *second_end = parse_arguments(word.end, name, values, 2);
        const char *third_end = parse_arguments(word.end, name, values, 3);
        if (*word.start == '-' && third_end && third_end != second_end &&
            skip_blanks(third_end) == name)
            return skip_blanks(second_end);
    }
    return NULL;
}

// Returns a copy in the arena. The image is looked for when a library first names it.
static const char *keep_name(const parser *parser, const char *name)
{
    mtl_library *library = parser->library;
    arena *arena = parser->reader->arena;
    const uint32_t count = library->map_names.count;
    char path[PATH_SIZE];
    if (key_table_add(arena, &library->map_names, text_key(0, name), count) == count &&
        finder_find(parser->reader->finder, FIND_IMAGE, name, parser->path, path)) {
        const char *found = arena_text(arena, path, PATH_SIZE);
        ARENA_ADD(arena, library->images, found);
    }
    return arena_text(arena, name, NAME_SIZE);
}

static void parse_map(const parser *parser, span keyword, mtl_map_kind kind)
{
    mtl_map map = {.line = parser->line, .placement.scale = {1, 1}, .strength = 1};
    span text = file_name_without_comment(statement_rest(keyword.end));
    if (text.end - text.start > NAME_SIZE)
        text.end = text.start + NAME_SIZE;
    char name[NAME_SIZE];
    const span written = parse_map_name(text, &map);
    span_copy(name, written);
    // Blender writes a dot for an image that was never saved.
    if (!*name || strcmp(name, ".") == 0)
        return;
    map.name = keep_name(parser, name);
    const char *number = find_third_number(text.start, written.start);
    if (number)
        map.longer_name = keep_name(parser, span_copy(name, (span){number, written.end}));
    if (kind != MTL_UNDRAWN)
        parser->definition->maps[kind] = map;
}

static void finish_definition(parser *parser)
{
    if (!parser->definition)
        return;
    material *material = &parser->definition->material;
    pbr *pbr = &material->pbr;
    if (parser->roughness >= 0)
        pbr->roughness = (float)parser->roughness;
    else if (!parser->is_matte)
        pbr_from_phong(pbr, &parser->phong);
    for (int i = 0; i < 3; i++) {
        if (!parser->is_linear)
            pbr->emission[i] = srgb_to_linear(pbr->emission[i]);
        else if (!material->is_colorless)
            material->base_color[i] = srgb_from_linear(material->base_color[i]);
    }
    pbr->is_emission_mapped = parser->definition->maps[MTL_EMISSION].name;
    parser->definition = NULL;
    parser->phong = (phong){0};
    parser->roughness = -1;
    parser->has_dissolve = parser->is_matte = false;
}

static void begin_definition(parser *parser, span keyword)
{
    finish_definition(parser);
    mtl_library *library = parser->library;
    char name[NAME_SIZE];
    arena *arena = parser->reader->arena;
    span_copy(name, statement_rest(keyword.end));
    const uint32_t count = (uint32_t)library->definitions.count;
    if (key_table_add(arena, &library->names, text_key(0, name), count) != count)
        return;
    const mtl_definition added = {arena_text(arena, name, NAME_SIZE), parser->path,
                                  .material = material_colorless()};
    if (ARENA_ADD(arena, library->definitions, added))
        parser->definition = &library->definitions.items[count];
}

// Exporters have added many statements of their own, so an unknown one is no cause for a warning.
static void parse_property(parser *parser, span keyword)
{
    static const char *const maps[MTL_MAP_COUNT] = {
        [MTL_COLOR] = "map_Kd",
        [MTL_MASK] = "map_d map_opacity",
        [MTL_NORMAL] = "norm map_Kn map_norm map_normal",
        [MTL_BUMP] = "map_bump bump",
        [MTL_ROUGHNESS] = "map_Pr",
        [MTL_METALLIC] = "map_Pm",
        [MTL_EMISSION] = "map_Ke",
    };
    material *material = &parser->definition->material;
    double value;
    if (text_starts_caseless(keyword.start, "map_") ||
        span_is_one_of(keyword, "norm bump disp decal refl"))
        parse_map(parser, keyword, span_look_up(keyword, maps, MTL_MAP_COUNT, MTL_UNDRAWN));
    else if (span_is(keyword, "Kd"))
        material->is_colorless &= !parse_color(parser, keyword, material->base_color, false);
    else if (span_is(keyword, "Ks"))
        parse_color(parser, keyword, parser->phong.specular, false);
    else if (span_is(keyword, "Ke"))
        parse_color(parser, keyword, material->pbr.emission, true);
    else if (span_is_one_of(keyword, "d Tr"))
        parse_opacity(parser, keyword, span_is(keyword, "d"));
    else if (span_is(keyword, "Ns") && parse_values(parser, keyword, keyword.end, &value, 1))
        parser->phong.shininess = (float)fmin(fmax(value, 0), 1000);
    else if (span_is(keyword, "illum") && parse_values(parser, keyword, keyword.end, &value, 1))
        parser->is_matte = value < 2;
    else if (span_is(keyword, "Pr") && parse_values(parser, keyword, keyword.end, &value, 1))
        parser->roughness = saturate((float)value);
    else if (span_is(keyword, "Pm") && parse_values(parser, keyword, keyword.end, &value, 1))
        material->pbr.metallic = saturate((float)value);
}

// No one means a whole model to be invisible. Some exporters take `d` for the transparency.
static void show_if_all_invisible(const parser *parser, size_t first)
{
    mtl_definition *definitions = parser->library->definitions.items;
    const size_t end = parser->library->definitions.count;
    for (size_t i = first; i < end; i++)
        if (definitions[i].material.opacity > 0)
            return;
    for (size_t i = first; i < end; i++)
        definitions[i].material.opacity = 1;
    if (first < end)
        reader_warn(parser->reader, TUMBLE_WARNING_MATERIAL, parser->path, 0,
                    "every material says 'd 0', which is invisible; they are shown solid");
}

// Adds the materials whose names are new. The text ends with a line end and CHUNK_PADDING, and is
// changed; `path` must outlast the library.
static void mtl_parse(mtl_library *library, reader *reader, const char *path, char *text,
                      const char *end)
{
    parser parser = {
        .library = library, .reader = reader, .path = path, .line = 1, .roughness = -1};
    const size_t known_count = library->definitions.count;
    statement_join_lines(text, end);
    for (const char *line = text; line < end; line = find_next_line(line), parser.line++) {
        const span keyword = statement_keyword(line);
        // As in "# Blender 4.1.0 MTL File: 'None'".
        parser.is_linear |= !parser.definition && *keyword.start == '#' &&
                            text_starts_caseless(skip_blanks(keyword.start + 1), "Blender");
        if (span_is(keyword, "newmtl"))
            begin_definition(&parser, keyword);
        else if (parser.definition)
            parse_property(&parser, keyword);
    }
    finish_definition(&parser);
    show_if_all_invisible(&parser, known_count);
}

uint32_t mtl_names_add(arena *arena, mtl_names *names, const char *name, uint64_t line)
{
    const uint32_t number =
        key_table_add(arena, &names->numbers, text_key(0, name), names->numbers.count);
    const char *copy = number == names->list.count ? arena_text(arena, name, NAME_SIZE) : NULL;
    return number < names->list.count || ARENA_ADD(arena, names->list, (mtl_name){copy, line})
               ? number
               : NO_VALUE;
}

// ---- Finding the libraries, each of which is parsed once

// The functions that take a loader return false when memory runs out.
typedef struct loader {
    reader *reader;
    key_table paths;     // The libraries that have been tried.
    mtl_library library; // The materials that they define.
    bool wants_namesake; // Set to read the library that has the model's own name.
    bool lacks_library;  // When set, an undefined material needs no warning of its own.

    key_table canonical_names; // The first definition with each canonical name.
    ARENA_LIST(texture_request) requests;
} loader;

static bool read_library(loader *loader, const char *path, uint64_t line)
{
    reader *reader = loader->reader;
    const uint32_t count = loader->paths.count;
    if (key_table_add(reader->arena, &loader->paths, text_key(0, path), count) != count)
        return true;
    path = arena_text(reader->arena, path, PATH_SIZE);
    if (!path || !reader_add_source_path(reader, path))
        return false;
    tumble_error error;
    size_t size;
    SCOPED_FREE char *text = source_read_all(path, reader->options, true, &size, &error);
    if (!text) {
        reader_warn(reader, TUMBLE_WARNING_UNREADABLE_FILE, reader->source.path, line,
                    "material library '%.300s' %s; its materials are grey", path, error.message);
        loader->lacks_library = true;
        return error.status != TUMBLE_ERROR_MEMORY;
    }
    mtl_parse(&loader->library, reader, path, text, text + size);
    return true;
}

static bool find_library(loader *loader, span name, char path[PATH_SIZE])
{
    char text[NAME_SIZE];
    return finder_find(loader->reader->finder, FIND_DATA,
                       span_copy(text, span_without_quotes(name)), loader->reader->source.path,
                       path);
}

// Renaming a model and its library does not change the name inside the model.
static bool find_namesake(loader *loader, char path[PATH_SIZE])
{
    const char *model = loader->reader->source.path, *name = path_file_name(model);
    char namesake[PATH_SIZE];
    snprintf(namesake, sizeof namesake, "%.*s.mtl", (int)(path_extension(name) - name), name);
    return finder_find(loader->reader->finder, FIND_BESIDE, namesake, model, path);
}

static void replace_missing_library(loader *loader, span name, uint64_t line)
{
    reader *reader = loader->reader;
    char text[NAME_SIZE], path[PATH_SIZE];
    span_copy(text, span_without_quotes(name));
    if (find_namesake(loader, path) &&
        key_table_find(&loader->paths, text_key(0, path)) == NO_VALUE) {
        reader_warn(reader, TUMBLE_WARNING_SUBSTITUTED_FILE, reader->source.path, line,
                    "material library '%.300s' was not found; %s is used instead", text, path);
        loader->wants_namesake = true;
        return;
    }
    reader_warn(reader, TUMBLE_WARNING_MISSING_FILE, reader->source.path, line,
                "material library '%.300s' %s; its materials are grey", text,
                finder_not_found(reader->finder));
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

// A library that is missing or unreadable is a warning.
static bool read_libraries(loader *loader, const mtl_names *libraries, const mtl_names *materials)
{
    for (size_t i = 0; i < libraries->list.count; i++)
        if (!read_statement(loader, libraries->list.items[i].text, libraries->list.items[i].line))
            return false;
    const size_t default_count = key_table_find(&materials->numbers, text_key(0, "")) != NO_VALUE;
    if (loader->paths.count == 0 && materials->list.count > default_count)
        loader->wants_namesake = true;
    char path[PATH_SIZE];
    return !loader->wants_namesake || !find_namesake(loader, path) || read_library(loader, path, 0);
}

// ---- Matching the names that faces use to definitions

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
    for (uint32_t i = 0; i < loader->library.definitions.count; i++) {
        char canonical[NAME_SIZE];
        canonical_name(canonical, loader->library.definitions.items[i].name);
        key_table_add(loader->reader->arena, &loader->canonical_names, text_key(0, canonical), i);
    }
    return !loader->reader->arena->has_failed;
}

// Returns the definition's index, or NO_VALUE.
static uint32_t find_definition(const loader *loader, const char *name, uint64_t line)
{
    uint32_t number = key_table_find(&loader->library.names, text_key(0, name));
    // A material without a name is for a `usemtl` without one, not for faces before any `usemtl`.
    if (line == 0)
        return NO_VALUE;
    if (number != NO_VALUE)
        return number;
    char canonical[NAME_SIZE];
    number = key_table_find(&loader->canonical_names, text_key(0, canonical_name(canonical, name)));
    if (number != NO_VALUE)
        return number;
    const bool means_none = !*canonical || strcmp(canonical, "(null)") == 0 ||
                            strcmp(canonical, "none") == 0 || strcmp(canonical, "default") == 0;
    if (!means_none && !loader->lacks_library)
        reader_warn(loader->reader, TUMBLE_WARNING_MATERIAL, loader->reader->source.path, line,
                    "material '%.300s' is not defined; it is grey", name);
    return NO_VALUE;
}

static void request_map(loader *loader, const mtl_definition *definition, const mtl_map *map,
                        texture_role role, map_kind kind)
{
    const texture_request request = {
        .material = (uint32_t)loader->reader->scene->metadata.material_names.count,
        .role = role,
        .name = map->name,
        .other_name = map->longer_name,
        .named_in = definition->path,
        .line = map->line,
        .map = kind,
        .has_placement = true,
        .placement = map->placement,
    };
    if (map->name)
        ARENA_ADD(loader->reader->arena, loader->requests, request);
}

static bool add_material(loader *loader, const char *name, const mtl_definition *definition)
{
    if (!*name)
        name = DEFAULT_MATERIAL_NAME;
    if (!definition)
        return reader_add_material(loader->reader, name, material_colorless());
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
        request_map(loader, definition, &maps[kind], TEXTURE_PLAIN, pbr_maps[kind]);
    }
    request_map(loader, definition, color, TEXTURE_COLOR, 0);
    request_map(loader, definition, &maps[MTL_MASK], TEXTURE_MASK, 0);
    request_map(loader, definition, normals, maps[MTL_NORMAL].name ? TEXTURE_PLAIN : TEXTURE_NORMAL,
                MAP_NORMAL);
    return reader_add_material(loader->reader, name, material);
}

// Names that mean one definition are one material, listed as the first of them. `listed` has each
// definition's number in the scene, or NO_VALUE.
static uint32_t number_material(loader *loader, const char *name, uint64_t line, uint32_t *listed)
{
    const uint32_t next = (uint32_t)loader->reader->scene->metadata.material_names.count;
    const uint32_t found = find_definition(loader, name, line);
    if (found == NO_VALUE)
        return add_material(loader, name, NULL) ? next : NO_VALUE;
    if (listed[found] != NO_VALUE)
        return listed[found];
    listed[found] = next;
    char bare[NAME_SIZE];
    if (key_table_find(&loader->library.names, text_key(0, name)) == NO_VALUE)
        name = strip_name(bare, name);
    const mtl_definition *definitions = loader->library.definitions.items;
    return add_material(loader, name, &definitions[found]) ? next : NO_VALUE;
}

static bool add_materials(loader *loader, const mtl_names *materials)
{
    const size_t count = materials->list.count, defined_count = loader->library.definitions.count;
    uint32_t *numbers =
        arena_allocate(loader->reader->arena, count + defined_count, sizeof *numbers);
    if (!numbers)
        return false;
    uint32_t *listed = memset(numbers + count, 0xff, defined_count * sizeof *listed);
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < count; i++) {
        const mtl_name name = materials->list.items[i];
        numbers[i] = number_material(loader, name.text, name.line, listed);
        has_memory = numbers[i] != NO_VALUE;
    }
    for (element_kind kind = 0; has_memory && kind < ELEMENT_KIND_COUNT; kind++) {
        const mesh_elements *elements = &loader->reader->mesh->elements[kind];
        for (uint32_t i = 0; i < elements->run_count; i++)
            elements->runs[i].material = numbers[elements->runs[i].material];
    }
    return has_memory;
}

static void warn_of_unused_textures(const loader *loader, const mtl_names *materials)
{
    reader *reader = loader->reader;
    if (materials->list.count == 1 && materials->list.items->line == 0 &&
        loader->library.images.count > 0 && reader->mesh->elements[TRIANGLES].texcoords)
        READER_WARN(reader, TUMBLE_WARNING_MATERIAL,
                    "no face follows a usemtl, so the library's textures are not shown");
}

// An image that is not drawn still belongs to the model, and no output may replace it.
static bool list_undrawn_images(loader *loader)
{
    const string_list *sources = &loader->reader->scene->metadata.source_paths;
    key_table listed = {0};
    for (size_t i = 0; i < sources->count; i++)
        key_table_add(loader->reader->arena, &listed, text_key(0, sources->items[i]), 0);
    for (size_t i = 0; i < loader->library.images.count; i++) {
        const char *path = loader->library.images.items[i];
        if (key_table_find(&listed, text_key(0, path)) == NO_VALUE &&
            !reader_add_source_path(loader->reader, path))
            return false;
    }
    return true;
}

bool mtl_load(reader *reader, const mtl_text *own_library, const mtl_names *libraries,
              const mtl_names *materials)
{
    loader loader = {.reader = reader};
    if (own_library->count > 0)
        mtl_parse(&loader.library, reader, reader->source.path, own_library->items,
                  own_library->items + own_library->count);
    if (!read_libraries(&loader, libraries, materials) || !index_canonical_names(&loader) ||
        !add_materials(&loader, materials))
        return reader_out_of_memory(reader);
    warn_of_unused_textures(&loader, materials);
    return textures_load_replacing(reader, loader.requests.items, loader.requests.count) &&
           list_undrawn_images(&loader);
}
