#include "load/obj/mtl_parse.h"

#include "base/text.h"
#include "load/materials.h"
#include "load/text/statement.h"
#include "math/color.h"
#include "os/memory.h"

#include <math.h>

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

// A copy that lasts as long as the library. Returns NULL when out of memory.
static const char *keep_name(mtl_library *library, const char *name)
{
    const uint32_t number = name_table_add(&library->map_names, name);
    return number == NO_NAME ? NULL : library->map_names.names.items[number];
}

static bool parse_map(const parser *parser, span keyword, mtl_map_kind kind)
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
        return true;
    map.name = keep_name(parser->library, name);
    const char *number = find_third_number(text.start, written.start);
    if (number)
        map.longer_name = keep_name(parser->library, span_copy(name, (span){number, written.end}));
    if (kind != MTL_UNDRAWN)
        parser->definition->maps[kind] = map;
    return map.name && (!number || map.longer_name);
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

static bool begin_definition(parser *parser, span keyword)
{
    finish_definition(parser);
    mtl_library *library = parser->library;
    char name[NAME_SIZE];
    const uint32_t number =
        name_table_add(&library->names, span_copy(name, statement_rest(keyword.end)));
    if (number != library->definitions.count)
        return number != NO_NAME;
    parser->definition = LIST_PUSH(library->definitions);
    if (parser->definition)
        *parser->definition =
            (mtl_definition){.path = parser->path, .material = material_colorless()};
    return parser->definition;
}

// Exporters have added many statements of their own, so an unknown one is no cause for a warning.
static bool parse_property(parser *parser, span keyword)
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
    if (text_starts_caseless(keyword.start, "map_") ||
        span_is_one_of(keyword, "norm bump disp decal refl"))
        return parse_map(parser, keyword, span_look_up(keyword, maps, MTL_MAP_COUNT, MTL_UNDRAWN));

    material *material = &parser->definition->material;
    double value;
    if (span_is(keyword, "Kd"))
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
    return true;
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

bool mtl_parse(mtl_library *library, reader *reader, const char *path, char *text, const char *end)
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
        if (span_is(keyword, "newmtl") ? !begin_definition(&parser, keyword)
                                       : parser.definition && !parse_property(&parser, keyword))
            return false;
    }
    finish_definition(&parser);
    show_if_all_invisible(&parser, known_count);
    return true;
}

void mtl_library_free(mtl_library *library)
{
    name_table_free(&library->names);
    name_table_free(&library->map_names);
    free(library->definitions.items);
}
