#include "load/3mf/document.h"

#include "load/3mf/painting.h"
#include "load/3mf/xml.h"
#include "os/memory.h"
#include "os/path.h"

#include <SDL_stdinc.h>
#include <stdlib.h>
#include <string.h>

void *document_push(document *document, array *array, size_t size)
{
    void *item = array_push(array, size);
    if (!item)
        reader_out_of_memory(document->reader);
    return item ? memset(item, 0, size) : NULL;
}

const char *document_keep(document *document, const char *text)
{
    string_list *strings = &document->strings;
    if (string_list_add(strings, text, strnlen(text, PATH_SIZE - 1)))
        return strings->items[strings->count - 1];
    reader_out_of_memory(document->reader);
    return NULL;
}

bool document_forgive(document *document, const char *consequence)
{
    const reader *reader = document->reader;
    tumble_error *error = reader->error;
    if (error->status != TUMBLE_ERROR_FORMAT)
        return false;
    // The warning will start with the path, as the message does.
    const size_t skipped = strnlen(error->message, strlen(reader->source.path) + 2);
    WARN(document, TUMBLE_WARNING_UNREADABLE_FILE, "%.600s; %s", error->message + skipped,
         consequence);
    *error = (tumble_error){0};
    return true;
}

// Objects and groups both start with their keys.
static int compare_keys(const void *first, const void *second)
{
    const resource_key a = *(const resource_key *)first, b = *(const resource_key *)second;
    return (a > b) - (a < b);
}

void document_index(document *document)
{
    if (document->objects.count)
        qsort(document->objects.items, document->objects.count, sizeof(object), compare_keys);
    if (document->groups.count)
        qsort(document->groups.items, document->groups.count, sizeof(group), compare_keys);
}

static void *find(const array *array, size_t size, resource_key key)
{
    return array->count ? bsearch(&key, array->items, array->count, size, compare_keys) : NULL;
}

object *document_object(const document *document, resource_key key)
{
    return find(&document->objects, sizeof(object), key);
}

const group *document_group(const document *document, resource_key key)
{
    return find(&document->groups, sizeof(group), key);
}

void object_free_geometry(object *object)
{
    array_free(&object->positions);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        array_free(&object->elements[kind].corners);
        array_free(&object->elements[kind].properties);
    }
}

void document_free(document *document)
{
    for (size_t i = 0; i < document->objects.count; i++)
        object_free_geometry((object *)document->objects.items + i);
    array_free(&document->objects);
    array_free(&document->groups);
    array_free(&document->items);
    array_free(&document->components);
    array_free(&document->volumes);
    array_free(&document->properties);
    array_free(&document->numbers);
    string_list_free(&document->strings);
    package_close(&document->package);
}

// The core specification, with the materials, production and beam lattice extensions.

// Of the file's progress; building its meshes is the rest.
#define PARSING_SHARE 0.8

typedef struct parser {
    document *document;
    uint32_t entry;
    array entries;   // Those to be read, in order.
    bool *is_listed; // For each of the package's.

    // The last of the document's, while their elements are open.
    object *object;
    group *group;
    property_reference lattice;
    double shortest_beam;
    char setting[64];

    size_t mixed_triangle_count, beam_count;
    bool has_display_properties;
} parser;

static bool is_understood(const char *namespace)
{
    static const char *const known[] = {"/core/",        "/material/",     "/production/",
                                        "/beamlattice/", "/trianglesets/", "/slice/"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(namespace, known[i]))
            return true;
    return false;
}

static void check_extensions(parser *parser, attribute_list attributes)
{
    const char *prefixes = attribute_text(attributes, "requiredextensions");
    for (int count = 0; count < 16 && *(prefixes += strspn(prefixes, " ")); count++) {
        const size_t length = strcspn(prefixes, " ");
        char name[64];
        SDL_snprintf(name, sizeof name, "xmlns:%.*s", (int)SDL_min(length, sizeof name), prefixes);
        const char *namespace = attribute_text(attributes, name);
        if (*namespace && !is_understood(namespace))
            WARN(parser->document, TUMBLE_WARNING_UNSUPPORTED,
                 "it needs the extension %.200s, which is not read; the shape may be wrong",
                 namespace);
        prefixes += length;
    }
}

static bool start_model(void *context, attribute_list attributes)
{
    parser *parser = context;
    document *document = parser->document;
    if (parser->entry != document->root)
        return true;
    const char *name = attribute_text(attributes, "unit");
    document->unit = *name ? TUMBLE_UNIT_NONE : TUMBLE_UNIT_MILLIMETER;
    for (tumble_unit unit = TUMBLE_UNIT_MICRON; unit <= TUMBLE_UNIT_FOOT; unit++)
        if (SDL_strcasecmp(name, tumble_unit_name(unit)) == 0)
            document->unit = unit;
    check_extensions(parser, attributes);
    return true;
}

static bool start_object(void *context, attribute_list attributes)
{
    parser *parser = context;
    document *document = parser->document;
    object *object = parser->object = document_push(document, &document->objects, sizeof *object);
    if (!object)
        return false;
    object->key = resource_key_of(parser->entry, attribute_index(attributes, "id"));
    object->group = attribute_index(attributes, "pid");
    object->index = attribute_index(attributes, "pindex");
    object->components.first = document->components.count;
    const char *name = attribute_text(attributes, "name");
    name = *name ? name : attribute_text(attributes, "partnumber");
    if (*name)
        object->settings.name = document_keep(document, name);
    return !*name || object->settings.name;
}

static bool add_vertex(void *context, attribute_list attributes)
{
    const parser *parser = context;
    double *position = array_push(&parser->object->positions, sizeof(double[3]));
    if (!position)
        return reader_out_of_memory(parser->document->reader);
    position[0] = position[1] = position[2] = NAN;
    for (; *attributes; attributes += 2) {
        const unsigned axis = (unsigned)(attributes[0][0] - 'x');
        if (axis < 3 && !attributes[0][1])
            position[axis] = parse_number(attributes[1]);
    }
    return true;
}

// A triangle or a beam.
typedef struct element {
    uint32_t corners[3];
    property_reference property;
    const char *paint;
} element;

// There are millions of these, so their attributes are gone through only once.
static inline element parse_element(attribute_list attributes)
{
    element element = {{NO_ID, NO_ID, NO_ID}, {NO_ID, {NO_ID, NO_ID, NO_ID}}, NULL};
    for (; *attributes; attributes += 2) {
        const char *name = attributes[0];
        const unsigned corner = (unsigned)(name[1] - '1');
        if (name[0] == 'v' && corner < 3 && !name[2])
            element.corners[corner] = parse_index(attributes[1]);
        else if (name[0] == 'p' && corner < 3 && !name[2])
            element.property.indices[corner] = parse_index(attributes[1]);
        else if (strcmp(name, "pid") == 0)
            element.property.group = parse_index(attributes[1]);
        else if (strcmp(name, "paint_color") == 0 ||
                 strcmp(local_name(name), "mmu_segmentation") == 0)
            element.paint = attributes[1];
    }
    return element;
}

static inline bool add_element(const parser *parser, element_kind kind, const element *element)
{
    element_list *list = &parser->object->elements[kind];
    const size_t size = corner_count(kind) * sizeof(uint32_t);
    uint32_t *corners = array_push(&list->corners, size);
    if (!corners)
        return reader_out_of_memory(parser->document->reader);
    memcpy(corners, element->corners, size);
    if (element->property.group == NO_ID && element->property.indices[0] == NO_ID)
        return true;
    const size_t first = list->properties.count, count = list->corners.count;
    if (!array_extend(&list->properties, count - first, sizeof(property_reference), 0))
        return reader_out_of_memory(parser->document->reader);
    property_reference *properties = list->properties.items;
    for (size_t i = first; i + 1 < count; i++)
        properties[i] = (property_reference){NO_ID, {NO_ID, NO_ID, NO_ID}};
    properties[count - 1] = element->property;
    return true;
}

static bool add_triangle(void *context, attribute_list attributes)
{
    parser *parser = context;
    element triangle = parse_element(attributes);
    if (triangle.paint) {
        const painting painting = painting_decode(triangle.paint);
        parser->mixed_triangle_count += painting.is_mixed;
        if (painting.filament)
            triangle.property = (property_reference){PAINTED, {painting.filament, NO_ID, NO_ID}};
    }
    return add_element(parser, TRIANGLES, &triangle);
}

static bool start_lattice(void *context, attribute_list attributes)
{
    parser *parser = context;
    parser->lattice = (property_reference){attribute_index(attributes, "pid"),
                                           {attribute_index(attributes, "pindex")}};
    parser->shortest_beam = parse_number(attribute_text(attributes, "minlength"));
    return true;
}

static bool add_beam(void *context, attribute_list attributes)
{
    parser *parser = context;
    element beam = parse_element(attributes);
    const array *positions = &parser->object->positions;
    const double(*at)[3] = positions->items;
    if (beam.corners[0] < positions->count && beam.corners[1] < positions->count &&
        vector_length(vector_subtract(vector_from(at[beam.corners[0]]),
                                      vector_from(at[beam.corners[1]]))) < parser->shortest_beam)
        return true;
    if (beam.property.group == NO_ID)
        beam.property.group = parser->lattice.group;
    if (beam.property.indices[0] == NO_ID)
        beam.property.indices[0] = parser->lattice.indices[0];
    beam.property.indices[2] = beam.property.indices[1];
    parser->beam_count++;
    return add_element(parser, LINES, &beam);
}

static bool list_entry(parser *parser, uint32_t entry)
{
    if (parser->is_listed[entry])
        return true;
    parser->is_listed[entry] = true;
    uint32_t *listed = document_push(parser->document, &parser->entries, sizeof *listed);
    if (listed)
        *listed = entry;
    return listed;
}

static bool add_placement(parser *parser, array *placements, attribute_list attributes)
{
    document *document = parser->document;
    const char *path = attribute_text(attributes, "path");
    const uint32_t entry = *path ? package_find(&document->package, path) : parser->entry;
    if (entry == NO_ENTRY) {
        WARN(parser->document, TUMBLE_WARNING_MISSING_FILE,
             "the package lacks %.300s; its object is left out", path);
        return true;
    }
    placement *placement = document_push(document, placements, sizeof *placement);
    if (!placement)
        return false;
    placement->object = resource_key_of(entry, attribute_index(attributes, "objectid"));
    const char *transform = attribute_text(attributes, "transform");
    if (!parse_transform(&placement->transform, transform))
        WARN(parser->document, TUMBLE_WARNING_SYNTAX,
             "the transform '%.200s' is not twelve numbers; it is left out", transform);
    return list_entry(parser, entry);
}

static bool add_component(void *context, attribute_list attributes)
{
    parser *parser = context;
    array *components = &parser->document->components;
    const bool is_added = add_placement(parser, components, attributes);
    parser->object->components.count = components->count - parser->object->components.first;
    return is_added;
}

static bool add_item(void *context, attribute_list attributes)
{
    parser *parser = context;
    return parser->entry != parser->document->root ||
           add_placement(parser, &parser->document->items, attributes);
}

// Cura keeps an object's settings as its metadata, and older versions as `setting` elements.
static bool start_setting(void *context, attribute_list attributes)
{
    parser *parser = context;
    const char *name = attribute_text(attributes, "name");
    SDL_strlcpy(parser->setting, local_name(*name ? name : attribute_text(attributes, "key")),
                sizeof parser->setting);
    return true;
}

static bool end_setting(void *context, const char *text)
{
    const parser *parser = context;
    static const char *const modifiers[] = {"anti_overhang_mesh", "cutting_mesh", "infill_mesh"};
    for (size_t i = 0; i < COUNT_OF(modifiers); i++)
        if (strcmp(parser->setting, modifiers[i]) == 0 && SDL_strncasecmp(text, "true", 4) == 0)
            parser->object->settings.role = VOLUME_MODIFIER;
    if (strcmp(parser->setting, "extruder_nr") == 0 && parse_index(text) < MAX_FILAMENTS)
        parser->object->settings.filament = parse_index(text) + 1;
    return true;
}

static group *start_group(parser *parser, group_kind kind, attribute_list attributes)
{
    document *document = parser->document;
    group *group = parser->group = document_push(document, &document->groups, sizeof *group);
    if (group)
        *group =
            (struct group){.key = resource_key_of(parser->entry, attribute_index(attributes, "id")),
                           .kind = kind,
                           .properties.first = document->properties.count};
    parser->has_display_properties |= *attribute_text(attributes, "displaypropertiesid") != 0;
    return group;
}

static property *add_property(const parser *parser)
{
    parser->group->properties.count++;
    return document_push(parser->document, &parser->document->properties, sizeof(property));
}

static bool add_numbers(document *document, span *numbers, const char *text)
{
    *numbers = (span){.first = document->numbers.count};
    for (double value; (value = next_number(&text)) >= 0; numbers->count++) {
        double *added = document_push(document, &document->numbers, sizeof *added);
        if (!added)
            return false;
        *added = fmin(value, NO_ID);
    }
    return true;
}

static bool start_base_materials(void *context, attribute_list attributes)
{
    return start_group(context, BASE_MATERIALS, attributes);
}

static bool add_base_material(void *context, attribute_list attributes)
{
    const parser *parser = context;
    property *base = add_property(parser);
    if (!base)
        return false;
    // SolidWorks writes an alpha of zero, and no material is meant to be invisible.
    if (!parse_color(&base->color, attribute_text(attributes, "displaycolor")))
        base->color = DEFAULT_COLOR;
    else if (base->color >> 24 == 0)
        base->color |= 0xff000000;
    base->name = document_keep(parser->document, attribute_text(attributes, "name"));
    return base->name;
}

static bool start_colors(void *context, attribute_list attributes)
{
    return start_group(context, COLORS, attributes);
}

static bool add_color(void *context, attribute_list attributes)
{
    property *color = add_property(context);
    if (color && !parse_color(&color->color, attribute_text(attributes, "color")))
        color->color = DEFAULT_COLOR;
    return color;
}

static bool add_texture(void *context, attribute_list attributes)
{
    parser *parser = context;
    group *texture = start_group(parser, TEXTURE, attributes);
    if (!texture)
        return false;
    texture->map = material_default().maps[MAP_BASE_COLOR];
    texture->map.is_nearest = strcmp(attribute_text(attributes, "filter"), "nearest") == 0;
    for (int axis = 0; axis < 2; axis++) {
        const char *style = attribute_text(attributes, axis ? "tilestylev" : "tilestyleu");
        texture->is_decal[axis] = strcmp(style, "none") == 0;
        if (texture->is_decal[axis] || strcmp(style, "clamp") == 0)
            texture->map.wrap[axis] = WRAP_CLAMP;
        else if (strcmp(style, "mirror") == 0)
            texture->map.wrap[axis] = WRAP_MIRROR;
    }
    texture->path = document_keep(parser->document, attribute_text(attributes, "path"));
    return texture->path;
}

static bool start_texcoords(void *context, attribute_list attributes)
{
    group *group = start_group(context, TEXTURE_COORDINATES, attributes);
    if (group)
        group->source_id = attribute_index(attributes, "texid");
    return group;
}

static bool add_texcoord(void *context, attribute_list attributes)
{
    property *added = add_property(context);
    for (int axis = 0; added && axis < 2; axis++) {
        const double value = parse_number(attribute_text(attributes, axis ? "v" : "u"));
        added->texcoord[axis] = fabs(value) < MESH_MAX_COORDINATE ? (float)value : NAN;
    }
    return added;
}

static bool start_composites(void *context, attribute_list attributes)
{
    parser *parser = context;
    group *group = start_group(parser, COMPOSITES, attributes);
    if (!group)
        return false;
    group->source_id = attribute_index(attributes, "matid");
    return add_numbers(parser->document, &group->members, attribute_text(attributes, "matindices"));
}

static bool add_composite(void *context, attribute_list attributes)
{
    const parser *parser = context;
    property *added = add_property(parser);
    return added &&
           add_numbers(parser->document, &added->numbers, attribute_text(attributes, "values"));
}

static bool start_multiproperties(void *context, attribute_list attributes)
{
    parser *parser = context;
    group *group = start_group(parser, MULTIPROPERTIES, attributes);
    if (!group)
        return false;
    // The first layer has nothing to be blended with, and so no method.
    const char *methods = attribute_text(attributes, "blendmethods");
    for (uint32_t layer = 1; layer < 32 && *(methods += strspn(methods, " ")); layer++) {
        group->multiplied_layers |= (uint32_t)(strncmp(methods, "multiply", 8) == 0) << layer;
        methods += strcspn(methods, " ");
    }
    return add_numbers(parser->document, &group->members, attribute_text(attributes, "pids"));
}

static bool add_multiproperty(void *context, attribute_list attributes)
{
    const parser *parser = context;
    property *added = add_property(parser);
    return added &&
           add_numbers(parser->document, &added->numbers, attribute_text(attributes, "pindices"));
}

enum {
    TOP,
    LEAF,
    MODEL,
    RESOURCES,
    BUILD,
    OBJECT,
    MESH,
    VERTEX_LIST,
    TRIANGLE_LIST,
    LATTICE,
    BEAM_LIST,
    COMPONENT_LIST,
    SETTING_LIST,
    BASE_LIST,
    COLOR_LIST,
    TEXCOORD_LIST,
    COMPOSITE_LIST,
    MULTI_LIST,
};

static const xml_rule rules[] = {
    {TOP, "model", MODEL, start_model, NULL},
    {MODEL, "resources", RESOURCES, NULL, NULL},
    {MODEL, "build", BUILD, NULL, NULL},
    {BUILD, "item", LEAF, add_item, NULL},

    {RESOURCES, "object", OBJECT, start_object, NULL},
    {OBJECT, "mesh", MESH, NULL, NULL},
    {MESH, "vertices", VERTEX_LIST, NULL, NULL},
    {VERTEX_LIST, "vertex", LEAF, add_vertex, NULL},
    {MESH, "triangles", TRIANGLE_LIST, NULL, NULL},
    {TRIANGLE_LIST, "triangle", LEAF, add_triangle, NULL},
    {MESH, "beamlattice", LATTICE, start_lattice, NULL},
    {LATTICE, "beams", BEAM_LIST, NULL, NULL},
    {BEAM_LIST, "beam", LEAF, add_beam, NULL},
    {OBJECT, "components", COMPONENT_LIST, NULL, NULL},
    {COMPONENT_LIST, "component", LEAF, add_component, NULL},
    {OBJECT, "metadatagroup", SETTING_LIST, NULL, NULL},
    {OBJECT, "settings", SETTING_LIST, NULL, NULL},
    {SETTING_LIST, "metadata", LEAF, start_setting, end_setting},
    {SETTING_LIST, "setting", LEAF, start_setting, end_setting},
    // Of two extensions that are not read, the shape that they start from is still shown.
    {OBJECT, "displacementmesh", MESH, NULL, NULL},
    {OBJECT, "booleanshape", LEAF, add_component, NULL},

    {RESOURCES, "basematerials", BASE_LIST, start_base_materials, NULL},
    {BASE_LIST, "base", LEAF, add_base_material, NULL},
    {RESOURCES, "colorgroup", COLOR_LIST, start_colors, NULL},
    {COLOR_LIST, "color", LEAF, add_color, NULL},
    {RESOURCES, "texture2d", LEAF, add_texture, NULL},
    {RESOURCES, "texture2dgroup", TEXCOORD_LIST, start_texcoords, NULL},
    {TEXCOORD_LIST, "tex2coord", LEAF, add_texcoord, NULL},
    {RESOURCES, "compositematerials", COMPOSITE_LIST, start_composites, NULL},
    {COMPOSITE_LIST, "composite", LEAF, add_composite, NULL},
    {RESOURCES, "multiproperties", MULTI_LIST, start_multiproperties, NULL},
    {MULTI_LIST, "multi", LEAF, add_multiproperty, NULL},
    {0},
};

static void warn_of_what_is_simplified(parser *parser)
{
    if (parser->beam_count)
        WARN(parser->document, TUMBLE_WARNING_UNSUPPORTED,
             "its beam lattice is drawn as lines, without thickness, balls or clipping");
    if (parser->mixed_triangle_count)
        WARN(parser->document, TUMBLE_WARNING_UNSUPPORTED,
             "%zu painted triangle%s more than one filament; each shows the one that covers most "
             "of it",
             parser->mixed_triangle_count, parser->mixed_triangle_count == 1 ? " has" : "s have");
    if (parser->has_display_properties)
        WARN(parser->document, TUMBLE_WARNING_UNSUPPORTED,
             "its display properties, such as metal or translucency, are not shown");
}

bool model_files_read(document *document)
{
    package *package = &document->package;
    parser parser = {.document = document,
                     .is_listed = memory_zeroed(package->entry_count, sizeof(bool))};
    if (!parser.is_listed)
        return reader_out_of_memory(document->reader);
    bool is_read = list_entry(&parser, document->root);
    // Which files will be read is not known yet, so progress goes by the whole archive's bytes.
    const double scale = PARSING_SHARE / (double)document->reader->source.size;
    double progress[2] = {0};
    for (size_t i = 0; is_read && i < parser.entries.count; i++) {
        parser.entry = ((const uint32_t *)parser.entries.items)[i];
        progress[0] = progress[1];
        progress[1] = fmin(progress[0] + scale * (double)package_packed_size(package, parser.entry),
                           PARSING_SHARE);
        is_read = xml_read(package, parser.entry, rules, &parser, progress);
    }
    warn_of_what_is_simplified(&parser);
    array_free(&parser.entries);
    free(parser.is_listed);
    return is_read && reader_progress(document->reader, PARSING_SHARE);
}
