// Reads a package's model files: the core specification, with the materials, production and beam
// lattice extensions.
#include "load/3mf/document.h"

#include "base/text.h"
#include "math/color.h"

#include <assert.h>
#include <stdio.h>

// The document

void document_keep(document *document, const char *text, const char **kept)
{
    const char *copy = *text ? arena_text(document->arena, text, PATH_SIZE - 1) : NULL;
    *kept = copy ? copy : *kept;
}

void document_add_paint(document *document, object *object, paint paint, const char *code)
{
    if (object->paints.count == 0)
        object->paints.first = document->paints.count;
    assert(object->paints.first + object->paints.count == document->paints.count);
    const size_t size = strlen(code) + 1;
    paint.code = document->paint_codes.count;
    ARENA_APPEND(document->arena, document->paint_codes, code, size);
    if (ARENA_ADD(document->arena, document->paints, paint))
        object->paints.count++;
}

uint32_t parse_hex_color(const char *text, uint32_t fallback)
{
    text += strspn(text, " \"");
    text += *text == '#';
    uint32_t value = 0, length = 0;
    for (; length < 8 && hex_digit(text[length]) >= 0; length++)
        value = value << 4 | (uint32_t)hex_digit(text[length]);
    return length == 6 ? COLOR_OPAQUE | value : length == 8 ? value >> 8 | value << 24 : fallback;
}

bool document_read_xml(document *document, uint32_t entry, const xml_rule *rules, void *context,
                       double progress_start, double progress_end)
{
    SCOPED(entry_close) entry_stream stream;
    if (!entry_open(&stream, &document->package, entry))
        return false;
    const xml_input input = {.reader = document->reader,
                             .name = package_name(&document->package, entry),
                             .size = stream.size,
                             .read = entry_read,
                             .fail = entry_fail,
                             .context = &stream,
                             .reads_ahead = true,
                             .progress_start = progress_start,
                             .progress_end = progress_end};
    return xml_read(&input, rules, context);
}

// Objects and groups both start with their keys.
static int compare_keys(const void *first, const void *second)
{
    const resource_key a = *(const resource_key *)first, b = *(const resource_key *)second;
    return (a > b) - (a < b);
}

static void *find(void *items, size_t count, size_t size, resource_key key)
{
    return count ? bsearch(&key, items, count, size, compare_keys) : NULL;
}

object *document_object(const document *document, resource_key key)
{
    return find(document->objects.items, document->objects.count, sizeof(object), key);
}

const group *document_group(const document *document, resource_key key)
{
    return find(document->groups.items, document->groups.count, sizeof(group), key);
}

void object_free_geometry(object *object)
{
    LIST_FREE(object->positions);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        LIST_FREE(object->elements[kind].corners);
        LIST_FREE(object->elements[kind].properties);
    }
}

void document_free(document *document)
{
    for (size_t i = 0; i < document->objects.count; i++)
        object_free_geometry(&document->objects.items[i]);
    package_close(&document->package);
}

// Objects and their meshes

// Of the file's progress; building its meshes is the rest.
#define PARSING_SHARE 0.8

typedef struct parser {
    document *document;
    uint32_t entry;               // The model file being read.
    ARENA_LIST(uint32_t) entries; // The model files to be read, in order.
    bool *is_listed;              // For each of the package's entries.

    // These describe the elements that are open.
    object *object;
    group *group;
    property_reference lattice_property;
    double shortest_beam;
    volume_role operand_role;
    char setting[64];

    bool has_beams, has_display_properties;
} parser;

// The triangles are not the whole solid, so no volume can be given.
static void mark_shape_partial(const parser *parser)
{
    parser->document->reader->scene->metadata.is_shape_partial = true;
}

static bool is_understood(const char *namespace)
{
    static const char *const known[] = {"/core/",        "/material/",     "/production/",
                                        "/beamlattice/", "/trianglesets/", "/slice/"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(namespace, known[i]))
            return true;
    return false;
}

static void check_extensions(parser *parser, const xml_tag *tag)
{
    const char *prefixes = xml_attribute(tag, "requiredextensions");
    for (int count = 0; count < 16 && *(prefixes += strspn(prefixes, " ")); count++) {
        const size_t length = strcspn(prefixes, " ");
        char name[64];
        snprintf(name, sizeof name, "xmlns:%.*s", (int)MIN(length, 50), prefixes);
        const char *namespace = xml_attribute(tag, name);
        if (*namespace && !is_understood(namespace)) {
            WARN(parser->document, TUMBLE_WARNING_UNSUPPORTED,
                 "it needs the extension %.200s, which is not read; the shape may be wrong",
                 namespace);
            mark_shape_partial(parser);
        }
        prefixes += length;
    }
}

static bool start_model(void *context, const xml_tag *tag)
{
    parser *parser = context;
    document *document = parser->document;
    if (parser->entry != document->root)
        return true;
    const char *name = xml_attribute(tag, "unit");
    tumble_unit *stated = &document->reader->scene->metadata.frame.unit;
    *stated = *name ? TUMBLE_UNIT_NONE : TUMBLE_UNIT_MILLIMETER;
    for (tumble_unit unit = TUMBLE_UNIT_MICRON; unit <= TUMBLE_UNIT_FOOT; unit++)
        if (text_equals_caseless(name, tumble_unit_name(unit)))
            *stated = unit;
    check_extensions(parser, tag);
    return true;
}

static bool start_object(void *context, const xml_tag *tag)
{
    parser *parser = context;
    document *document = parser->document;
    const object added = {.key = resource_key_of(parser->entry, xml_index(tag, "id")),
                          .group = xml_index(tag, "pid"),
                          .index = xml_index(tag, "pindex"),
                          .components.first = document->components.count};
    if (!ARENA_ADD(document->arena, document->objects, added))
        return false;
    parser->object = &document->objects.items[document->objects.count - 1];
    const char *name = xml_attribute(tag, "name");
    document_keep(document, *name ? name : xml_attribute(tag, "partnumber"),
                  &parser->object->settings.name);
    return true;
}

static bool add_vertex(void *context, const xml_tag *tag)
{
    const parser *parser = context;
    double(*position)[3] = LIST_PUSH(parser->object->positions);
    if (!position)
        return reader_out_of_memory(parser->document->reader);
    (*position)[0] = (*position)[1] = (*position)[2] = NAN;
    for (const char *const *pair = tag->attributes; *pair; pair += 2) {
        const unsigned axis = (unsigned)(pair[0][0] - 'x');
        if (axis < 3 && !pair[0][1])
            (*position)[axis] = xml_parse_number(pair[1]);
    }
    return true;
}

// A triangle or a beam.
typedef struct element {
    uint32_t corners[3];
    property_reference property;
    const char *const *paint; // The attribute's name and value, or NULL.
} element;

// A mesh has millions of elements, so their attributes are gone through only once.
static inline element parse_element(const xml_tag *tag)
{
    element element = {{NO_ID, NO_ID, NO_ID}, NO_PROPERTY, NULL};
    for (const char *const *pair = tag->attributes; *pair; pair += 2) {
        const char *name = pair[0];
        const unsigned corner = (unsigned)(name[1] - '1');
        if (name[0] == 'v' && corner < 3 && !name[2])
            element.corners[corner] = xml_parse_index(pair[1]);
        else if (name[0] == 'p' && corner < 3 && !name[2])
            element.property.indices[corner] = xml_parse_index(pair[1]);
        else if (strcmp(name, "pid") == 0)
            element.property.group = xml_parse_index(pair[1]);
        else if (strcmp(name, "paint_color") == 0 ||
                 strcmp(xml_local_name(name), "mmu_segmentation") == 0)
            element.paint = pair;
    }
    return element;
}

static inline bool add_element(const parser *parser, element_kind kind, const element *element)
{
    element_list *list = &parser->object->elements[kind];
    bool has_memory = LIST_APPEND(list->corners, element->corners, 1);
    if (element->property.group != NO_ID || element->property.indices[0] != NO_ID) {
        while (has_memory && list->properties.count + 1 < list->corners.count)
            has_memory = LIST_ADD(list->properties, NO_PROPERTY);
        has_memory = has_memory && LIST_ADD(list->properties, element->property);
    }
    return has_memory || reader_out_of_memory(parser->document->reader);
}

static bool add_triangle(void *context, const xml_tag *tag)
{
    const parser *parser = context;
    const element triangle = parse_element(tag);
    if (triangle.paint) {
        const paint paint = {(uint32_t)parser->object->elements[TRIANGLES].corners.count,
                             .is_bambu = strcmp(triangle.paint[0], "paint_color") == 0};
        document_add_paint(parser->document, parser->object, paint, triangle.paint[1]);
    }
    return add_element(parser, TRIANGLES, &triangle);
}

static bool start_lattice(void *context, const xml_tag *tag)
{
    parser *parser = context;
    parser->lattice_property =
        (property_reference){xml_index(tag, "pid"), {xml_index(tag, "pindex")}};
    parser->shortest_beam = xml_parse_number(xml_attribute(tag, "minlength"));
    return true;
}

static bool add_beam(void *context, const xml_tag *tag)
{
    parser *parser = context;
    element beam = parse_element(tag);
    double(*positions)[3] = parser->object->positions.items;
    const uint32_t from = beam.corners[0], to = beam.corners[2] = beam.corners[1];
    if (MAX(from, to) < parser->object->positions.count &&
        vector_length(vector_subtract(vector_from(positions[from]), vector_from(positions[to]))) <
            parser->shortest_beam)
        return true;
    if (beam.property.group == NO_ID)
        beam.property.group = parser->lattice_property.group;
    if (beam.property.indices[0] == NO_ID)
        beam.property.indices[0] = parser->lattice_property.indices[0];
    beam.property.indices[2] = beam.property.indices[1];
    parser->has_beams = true;
    return add_element(parser, LINES, &beam);
}

// Components and build items

static bool list_entry(parser *parser, uint32_t entry)
{
    if (parser->is_listed[entry])
        return true;
    parser->is_listed[entry] = true;
    return ARENA_ADD(parser->document->arena, parser->entries, entry);
}

// 3MF multiplies row vectors, so each of its four rows is a column of the result.
static affine parse_transform(document *document, const char *text)
{
    double rows[4][3];
    const char *rest = text;
    for (int i = 0; i < 12; i++) {
        rows[i / 3][i % 3] = xml_next_number(&rest);
        if (isfinite(rows[i / 3][i % 3]))
            continue;
        if (text[strspn(text, " ")])
            WARN(document, TUMBLE_WARNING_SYNTAX,
                 "the transform '%.200s' is not twelve numbers; it is left out", text);
        return affine_identity();
    }
    return (affine){vector_from(rows[0]), vector_from(rows[1]), vector_from(rows[2]),
                    vector_from(rows[3])};
}

enum { AS_ITEM, AS_COMPONENT, AS_OPERAND };

static bool add_placement(void *context, const xml_tag *tag)
{
    parser *parser = context;
    document *document = parser->document;
    if (tag->variant == AS_ITEM && parser->entry != document->root)
        return true;
    const char *path = xml_attribute(tag, "path");
    const uint32_t entry = *path ? package_find(&document->package, path) : parser->entry;
    if (entry == NO_ENTRY) {
        WARN(document, TUMBLE_WARNING_MISSING_FILE,
             "the package lacks %.300s; its object is left out", path);
        return true;
    }
    const placement added = {
        .object = resource_key_of(entry, xml_index(tag, "objectid")),
        .transform = parse_transform(document, xml_attribute(tag, "transform")),
        .role = tag->variant == AS_OPERAND ? parser->operand_role : VOLUME_SOLID};
    if (tag->variant == AS_ITEM)
        return ARENA_ADD(document->arena, document->items, added) && list_entry(parser, entry);
    parser->object->components.count++;
    return ARENA_ADD(document->arena, document->components, added) && list_entry(parser, entry);
}

// The operation is not carried out. A union's operands are drawn as solids, and others as ghosts.
static bool start_boolean_shape(void *context, const xml_tag *tag)
{
    parser *parser = context;
    const char *operation = xml_attribute(tag, "operation");
    parser->operand_role =
        !*operation || strcmp(operation, "union") == 0 ? VOLUME_SOLID : VOLUME_NEGATIVE;
    mark_shape_partial(parser);
    return add_placement(context, tag);
}

// Cura keeps an object's settings as its metadata, and older versions as `setting` elements.
static bool start_setting(void *context, const xml_tag *tag)
{
    parser *parser = context;
    const char *name = xml_attribute(tag, "name");
    snprintf(parser->setting, sizeof parser->setting, "%.63s",
             xml_local_name(*name ? name : xml_attribute(tag, "key")));
    return true;
}

static bool end_setting(void *context, const xml_tag *tag)
{
    const parser *parser = context;
    static const char *const modifiers[] = {"anti_overhang_mesh", "cutting_mesh", "infill_mesh"};
    for (size_t i = 0; i < COUNT_OF(modifiers); i++)
        if (strcmp(parser->setting, modifiers[i]) == 0 && text_starts_caseless(tag->text, "true"))
            parser->object->settings.role = VOLUME_MODIFIER;
    if (strcmp(parser->setting, "extruder_nr") == 0 && xml_parse_index(tag->text) < MAX_FILAMENTS)
        parser->object->settings.filament = xml_parse_index(tag->text) + 1;
    return true;
}

// Groups of properties

static void add_numbers(document *document, span *numbers, const char *text)
{
    *numbers = (span){.first = document->numbers.count};
    for (double value; (value = xml_next_number(&text)) >= 0; numbers->count++)
        ARENA_ADD(document->arena, document->numbers, fmin(value, NO_ID));
}

static void describe_texture(document *document, group *texture, const xml_tag *tag)
{
    texture->map = material_default().maps[MAP_BASE_COLOR];
    texture->map.is_nearest = strcmp(xml_attribute(tag, "filter"), "nearest") == 0;
    for (int axis = 0; axis < 2; axis++) {
        const char *style = xml_attribute(tag, axis ? "tilestylev" : "tilestyleu");
        texture->is_decal[axis] = strcmp(style, "none") == 0;
        if (texture->is_decal[axis] || strcmp(style, "clamp") == 0)
            texture->map.wrap[axis] = WRAP_CLAMP;
        else if (strcmp(style, "mirror") == 0)
            texture->map.wrap[axis] = WRAP_MIRROR;
    }
    texture->path = "";
    document_keep(document, xml_attribute(tag, "path"), &texture->path);
}

static void describe_layers(document *document, group *group, const xml_tag *tag)
{
    // The first layer has nothing to be blended with, and so no method.
    const char *methods = xml_attribute(tag, "blendmethods");
    for (uint32_t layer = 1; layer < 32 && *(methods += strspn(methods, " ")); layer++) {
        group->multiplied_layers |= (uint32_t)(strncmp(methods, "multiply", 8) == 0) << layer;
        methods += strcspn(methods, " ");
    }
    add_numbers(document, &group->members, xml_attribute(tag, "pids"));
}

// The variant is a group_kind.
static bool start_group(void *context, const xml_tag *tag)
{
    parser *parser = context;
    document *document = parser->document;
    const group added = {.key = resource_key_of(parser->entry, xml_index(tag, "id")),
                         .kind = (group_kind)tag->variant,
                         .properties.first = document->properties.count,
                         .source_id =
                             xml_index(tag, tag->variant == COMPOSITES ? "matid" : "texid")};
    if (!ARENA_ADD(document->arena, document->groups, added))
        return false;
    group *group = parser->group = &document->groups.items[document->groups.count - 1];
    parser->has_display_properties |= *xml_attribute(tag, "displaypropertiesid") != 0;
    if (group->kind == TEXTURE)
        describe_texture(document, group, tag);
    else if (group->kind == MULTIPROPERTIES)
        describe_layers(document, group, tag);
    else
        add_numbers(document, &group->members, xml_attribute(tag, "matindices"));
    return true;
}

static bool add_property(void *context, const xml_tag *tag)
{
    const parser *parser = context;
    document *document = parser->document;
    property added = {.name = ""};
    switch (parser->group->kind) {
    case BASE_MATERIALS:
        added.color = parse_hex_color(xml_attribute(tag, "displaycolor"), DEFAULT_COLOR);
        // SolidWorks writes an alpha of zero, and no material is meant to be invisible.
        added.color |= added.color >> 24 ? 0 : COLOR_OPAQUE;
        document_keep(document, xml_attribute(tag, "name"), &added.name);
        break;
    case COLORS:
        added.color = parse_hex_color(xml_attribute(tag, "color"), DEFAULT_COLOR);
        break;
    case TEXTURE_COORDINATES:
        for (int axis = 0; axis < 2; axis++) {
            const double value = xml_parse_number(xml_attribute(tag, axis ? "v" : "u"));
            added.texcoord[axis] = fabs(value) < MESH_MAX_COORDINATE ? (float)value : NAN;
        }
        break;
    default:
        add_numbers(document, &added.numbers,
                    xml_attribute(tag, parser->group->kind == COMPOSITES ? "values" : "pindices"));
    }
    parser->group->properties.count++;
    return ARENA_ADD(document->arena, document->properties, added);
}

// The model files

// clang-format off
enum {
    TOP, LEAF, MODEL, RESOURCES, BUILD, OBJECT, MESH, VERTEX_LIST, TRIANGLE_LIST, LATTICE, BEAM_LIST,
    COMPONENT_LIST, OPERAND_LIST, SETTING_LIST, PROPERTY_LIST,
};
// clang-format on

static const xml_rule model_rules[] = {
    {TOP, "model", MODEL, .start = start_model},
    {MODEL, "resources", .kind = RESOURCES},
    {MODEL, "build", .kind = BUILD},
    {BUILD, "item", LEAF, add_placement, .variant = AS_ITEM},

    {RESOURCES, "object", OBJECT, .start = start_object},
    {OBJECT, "mesh", .kind = MESH},
    {OBJECT, "displacementmesh", .kind = MESH}, // Only the surface that is displaced is read.
    {MESH, "vertices", .kind = VERTEX_LIST},
    {VERTEX_LIST, "vertex", LEAF, .start = add_vertex},
    {MESH, "triangles", .kind = TRIANGLE_LIST},
    {TRIANGLE_LIST, "triangle", LEAF, .start = add_triangle},
    {MESH, "beamlattice", LATTICE, .start = start_lattice},
    {LATTICE, "beams", .kind = BEAM_LIST},
    {BEAM_LIST, "beam", LEAF, .start = add_beam},
    {OBJECT, "components", .kind = COMPONENT_LIST},
    {COMPONENT_LIST, "component", LEAF, add_placement, .variant = AS_COMPONENT},
    {OBJECT, "booleanshape", OPERAND_LIST, start_boolean_shape, .variant = AS_COMPONENT},
    {OPERAND_LIST, "boolean", LEAF, add_placement, .variant = AS_OPERAND},
    {OBJECT, "metadatagroup", .kind = SETTING_LIST},
    {OBJECT, "settings", .kind = SETTING_LIST},
    {SETTING_LIST, "metadata", LEAF, start_setting, .end = end_setting},
    {SETTING_LIST, "setting", LEAF, start_setting, .end = end_setting},

    {RESOURCES, "basematerials", PROPERTY_LIST, start_group, .variant = BASE_MATERIALS},
    {RESOURCES, "colorgroup", PROPERTY_LIST, start_group, .variant = COLORS},
    {RESOURCES, "texture2dgroup", PROPERTY_LIST, start_group, .variant = TEXTURE_COORDINATES},
    {RESOURCES, "compositematerials", PROPERTY_LIST, start_group, .variant = COMPOSITES},
    {RESOURCES, "multiproperties", PROPERTY_LIST, start_group, .variant = MULTIPROPERTIES},
    {RESOURCES, "texture2d", LEAF, start_group, .variant = TEXTURE},
    {PROPERTY_LIST, "base", LEAF, .start = add_property},
    {PROPERTY_LIST, "color", LEAF, .start = add_property},
    {PROPERTY_LIST, "tex2coord", LEAF, .start = add_property},
    {PROPERTY_LIST, "composite", LEAF, .start = add_property},
    {PROPERTY_LIST, "multi", LEAF, .start = add_property},
    {0},
};

static bool read_model_files(parser *parser)
{
    document *document = parser->document;
    if (!list_entry(parser, document->root))
        return false;
    // Which files will be read is not known yet, so progress goes by the whole archive's bytes.
    const double scale = PARSING_SHARE / (double)document->reader->source.size;
    double progress = 0;
    for (size_t i = 0; i < parser->entries.count; i++) {
        parser->entry = parser->entries.items[i];
        const double start = progress;
        progress += scale * (double)package_packed_size(&document->package, parser->entry);
        progress = fmin(progress, PARSING_SHARE);
        if (!document_read_xml(document, parser->entry, model_rules, parser, start, progress))
            return false;
    }
    if (parser->has_beams) {
        WARN(document, TUMBLE_WARNING_UNSUPPORTED,
             "its beam lattice is drawn as lines, without thickness, balls or clipping");
        mark_shape_partial(parser);
    }
    if (parser->has_display_properties)
        WARN(document, TUMBLE_WARNING_UNSUPPORTED,
             "its display properties, such as metal or translucency, are not shown");
    return reader_progress(document->reader, PARSING_SHARE);
}

static bool note_relationship(void *context, const xml_tag *tag)
{
    document *document = context;
    const char *type = strrchr(xml_attribute(tag, "Type"), '/');
    if (document->root == NO_ENTRY && type && strcmp(type, "/3dmodel") == 0)
        document->root = package_find(&document->package, xml_attribute(tag, "Target"));
    return true;
}

static bool find_root(document *document)
{
    enum { RELATIONSHIPS = LEAF + 1 };
    static const xml_rule rules[] = {
        {TOP, "Relationships", .kind = RELATIONSHIPS},
        {RELATIONSHIPS, "Relationship", LEAF, .start = note_relationship},
        {0},
    };
    const package *package = &document->package;
    document->root = NO_ENTRY;
    const uint32_t entry = package_find(package, "_rels/.rels");
    if (entry != NO_ENTRY && !document_read_xml(document, entry, rules, document, 0, 0) &&
        !reader_forgive(document->reader, "the model is looked for by its name"))
        return false;
    if (document->root == NO_ENTRY)
        document->root = package_find(package, "3D/3dmodel.model");
    if (document->root == NO_ENTRY)
        document->root = package_find_ending(package, ".model", 0);
    return true;
}

bool document_read(document *document)
{
    if (!find_root(document))
        return false;
    if (document->root == NO_ENTRY)
        return true;
    parser parser = {.document = document};
    parser.is_listed = arena_zeroed(document->arena, document->package.entry_count, sizeof(bool));
    if (!parser.is_listed || !read_model_files(&parser))
        return false;
    if (document->objects.count)
        qsort(document->objects.items, document->objects.count, sizeof(object), compare_keys);
    if (document->groups.count)
        qsort(document->groups.items, document->groups.count, sizeof(group), compare_keys);
    return true;
}
