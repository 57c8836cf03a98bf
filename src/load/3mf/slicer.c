// PrusaSlicer 2 lists each object's volumes in an XML file, which Bambu Studio and OrcaSlicer have
// under other names. PrusaSlicer 3 lists them in JSON. Cura keeps its settings in the model file,
// except for its colours.
#include "load/3mf/document.h"

#include "load/text/json.h"

#include <stdio.h>

static volume_role role_named(const char *name)
{
    static const char *const modifiers[] = {"ParameterModifier", "SupportBlocker",
                                            "SupportEnforcer",   "modifier_part",
                                            "support_blocker",   "support_enforcer"};
    for (size_t i = 0; i < COUNT_OF(modifiers); i++)
        if (strcmp(name, modifiers[i]) == 0)
            return VOLUME_MODIFIER;
    return strcmp(name, "NegativeVolume") == 0 || strcmp(name, "negative_part") == 0
               ? VOLUME_NEGATIVE
               : VOLUME_SOLID;
}

static object *root_object(const document *document, uint32_t id)
{
    return document_object(document, resource_key_of(document->root, id));
}

// An object's volumes are added one after another.
static bool add_volume(document *document, object *object, volume volume)
{
    if (object->volumes.first + object->volumes.count != document->volumes.count)
        object->volumes = (span){.first = document->volumes.count};
    object->volumes.count++;
    return ARENA_ADD(document->arena, document->volumes, volume);
}

typedef bool text_reader(document *document, const char *text);

// An entry that the package lacks is passed over.
static bool read_text(document *document, uint32_t entry, text_reader *read)
{
    if (entry == NO_ENTRY)
        return true;
    size_t size;
    SCOPED_FREE char *text = package_read_all(&document->package, entry, &size);
    return text && read(document, text);
}

// What follows the first `key` in the text, or "".
static const char *after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) : "";
}

// An item that is not a colour leaves its filament as it was.
static void read_color_list(document *document, const char *list, const char *separators, char end)
{
    for (uint32_t filament = 1; filament <= MAX_FILAMENTS && *list; filament++) {
        uint32_t *color = &document->filament_colors[filament];
        *color = parse_hex_color(list + strspn(list, " :[\t\r\n"), *color);
        list += strcspn(list, separators);
        if (!*list || *list++ == end)
            return;
    }
}

// PrusaSlicer does not say which bed an item is on, so each item goes to the nearest.
static void assign_plates(document *document, const vector *bed_centers, uint32_t count)
{
    for (size_t i = 0; i < document->items.count; i++) {
        placement *item = &document->items.items[i];
        double least = INFINITY;
        for (uint32_t bed = 0; bed < count; bed++) {
            const vector offset = vector_subtract(item->transform.origin, bed_centers[bed]);
            if (vector_dot(offset, offset) < least) {
                least = vector_dot(offset, offset);
                item->plate = bed;
            }
        }
    }
}

// The XML of PrusaSlicer 2, Bambu Studio and OrcaSlicer

typedef struct parser {
    document *document;
    object *object; // NULL when the model has no object with the open element's id.
    // Bambu Studio's plates list instances, each as an object's id and the number of its item.
    uint32_t plate_count, object_id, instance;
    key_table plates; // Of the instances.
} parser;

static bool start_object(void *context, const xml_tag *tag)
{
    parser *parser = context;
    parser->object = root_object(parser->document, xml_index(tag, "id"));
    if (parser->object)
        parser->object->volumes = (span){0};
    return true;
}

static bool start_volume(void *context, const xml_tag *tag)
{
    const parser *parser = context;
    const volume added = {.settings.role = role_named(xml_attribute(tag, "subtype")),
                          .first_triangle = xml_index(tag, "firstid"),
                          .last_triangle = xml_index(tag, "lastid"),
                          .object_id = xml_index(tag, "id")};
    return !parser->object || add_volume(parser->document, parser->object, added);
}

enum { TOP, LEAF, CONFIG, OBJECT, VOLUME, PLATE, INSTANCE };

// The variant is OBJECT or VOLUME.
static bool apply_setting(void *context, const xml_tag *tag)
{
    const parser *parser = context;
    document *document = parser->document;
    if (!parser->object)
        return true;
    slicer_settings *settings =
        tag->variant == OBJECT ? &parser->object->settings
                               : &document->volumes.items[document->volumes.count - 1].settings;
    const char *key = xml_attribute(tag, "key"), *value = xml_attribute(tag, "value");
    if (strcmp(key, "name") == 0)
        document_keep(document, value, &settings->name);
    else if (strcmp(key, "extruder") == 0 && xml_parse_index(value) <= MAX_FILAMENTS)
        settings->filament = xml_parse_index(value);
    else if (strcmp(key, "volume_type") == 0 || strcmp(key, "part_type") == 0)
        settings->role = role_named(value);
    else if (strcmp(key, "modifier") == 0 && xml_parse_index(value) == 1 &&
             settings->role == VOLUME_SOLID)
        settings->role = VOLUME_MODIFIER;
    return true;
}

static bool end_plate(void *context, const xml_tag *tag)
{
    (void)tag;
    ((parser *)context)->plate_count++;
    return true;
}

static bool describe_instance(void *context, const xml_tag *tag)
{
    parser *parser = context;
    if (strcmp(xml_attribute(tag, "key"), "object_id") == 0)
        parser->object_id = xml_index(tag, "value");
    else if (strcmp(xml_attribute(tag, "key"), "instance_id") == 0)
        parser->instance = xml_index(tag, "value");
    return true;
}

static table_key instance_key(uint32_t object_id, uint32_t instance)
{
    return number_key((uint64_t)object_id << 32 | instance);
}

static bool end_instance(void *context, const xml_tag *tag)
{
    (void)tag;
    parser *parser = context;
    key_table_add(parser->document->arena, &parser->plates,
                  instance_key(parser->object_id, parser->instance), parser->plate_count);
    return true;
}

// An item that no plate lists has been put aside, and comes after them all.
static bool put_items_on_plates(const parser *parser)
{
    document *document = parser->document;
    uint32_t *item_counts =
        arena_zeroed(document->arena, document->objects.count, sizeof *item_counts);
    for (size_t i = 0; item_counts && i < document->items.count; i++) {
        placement *item = &document->items.items[i];
        const object *object = document_object(document, item->object);
        const uint32_t number = object ? item_counts[object - document->objects.items]++ : 0;
        item->plate = key_table_find(&parser->plates, instance_key((uint32_t)item->object, number));
    }
    return item_counts;
}

static bool read_model_settings(document *document)
{
    static const xml_rule rules[] = {
        {TOP, "config", .kind = CONFIG},
        {CONFIG, "object", OBJECT, .start = start_object},
        {OBJECT, "metadata", LEAF, apply_setting, .variant = OBJECT},
        {OBJECT, "volume", VOLUME, .start = start_volume},
        {OBJECT, "part", VOLUME, .start = start_volume},
        {VOLUME, "metadata", LEAF, apply_setting, .variant = VOLUME},
        {CONFIG, "plate", PLATE, .end = end_plate},
        {PLATE, "model_instance", INSTANCE, .end = end_instance},
        {INSTANCE, "metadata", LEAF, .start = describe_instance},
        {0},
    };
    const package *package = &document->package;
    uint32_t entry = package_find(package, "Metadata/model_settings.config");
    entry = entry == NO_ENTRY ? package_find(package, "Metadata/Slic3r_PE_model.config") : entry;
    parser parser = {.document = document};
    return entry == NO_ENTRY || (document_read_xml(document, entry, rules, &parser, 0, 0) &&
                                 (parser.plate_count < 2 || put_items_on_plates(&parser)));
}

// The file is JSON with hundreds of settings, of which one array matters.
static bool read_bambu_config(document *document, const char *text)
{
    read_color_list(document, after(text, "\"filament_colour\""), ",]", ']');
    return true;
}

static bool read_prusa_config(document *document, const char *text)
{
    // An extruder's colour, where it has one, is shown in place of its filament's.
    read_color_list(document, after(text, "; filament_colour ="), ";\n", '\n');
    read_color_list(document, after(text, "; extruder_colour ="), ";\n", '\n');

    // The bed is an outline, as in "0x0,250x0,250x210,0x210".
    tumble_bounds bed = bounds_empty();
    const char *outline = after(text, "; bed_shape = ");
    for (bool has_more = *outline; has_more; has_more = *outline++ == ',') {
        const size_t length = strcspn(outline, ",\n");
        char corner[64];
        snprintf(corner, sizeof corner, "%.*s", (int)MIN(length, 63), outline);
        char *times = strchr(corner, 'x');
        if (times)
            *times = ' ';
        const char *rest = corner;
        const double x = xml_next_number(&rest), y = xml_next_number(&rest);
        if (isfinite(x + y))
            bounds_add_vector(&bed, (vector){x, y, 0});
        outline += length;
    }
    if (!(bed.min[0] < bed.max[0]))
        return true;
    // From version 2.9 there are up to nine beds, which fill a square from its corner.
    static const uint8_t places[9][2] = {{0, 0}, {1, 0}, {0, 1}, {1, 1}, {2, 0},
                                         {2, 1}, {0, 2}, {1, 2}, {2, 2}};
    const vector size = bounds_size(bed);
    const double gap = fmin(100, 0.3 * vector_length(size));
    vector centers[COUNT_OF(places)];
    for (size_t i = 0; i < COUNT_OF(places); i++)
        centers[i] = vector_add(bounds_center(bed), (vector){places[i][0] * (size.x + gap),
                                                             places[i][1] * (size.y + gap), 0});
    assign_plates(document, centers, COUNT_OF(places));
    return true;
}

// The JSON of PrusaSlicer 3

static const char *text_of(const json_node *json)
{
    return json_is(json, JSON_STRING) ? json->string : "";
}

// Gives `fallback` unless the value is a number from 0 to `most`.
static uint32_t index_of(const json_node *json, uint32_t most, uint32_t fallback)
{
    const double value = json_number(json);
    return value >= 0 && value <= most ? (uint32_t)value : fallback;
}

static uint32_t filament_of(const json_node *json, const char *settings)
{
    return index_of(json_member(json_member(json, settings), "extruder"), MAX_FILAMENTS, 0);
}

// Returns NULL after a failure.
static const json_node *read_json(document *document, const char *text)
{
    json_fault fault;
    json_node *root = json_read_copy(text, strlen(text), &fault);
    if (root || !fault.at)
        return arena_keep(document->arena, root);
    reader_fail(document->reader, TUMBLE_ERROR_FORMAT, "the slicer's JSON is damaged");
    return NULL;
}

static void read_json_colors(document *document, const json_node *colors)
{
    uint32_t *color = document->filament_colors + 1;
    for (const json_node *item = json_first(colors);
         item && color <= document->filament_colors + MAX_FILAMENTS;
         item = json_next(item), color++)
        *color = parse_hex_color(text_of(item), *color);
}

// Each printer has a container, with its settings and its beds.
static void read_json_printers(document *document, const json_node *containers)
{
    enum { MAX_BEDS = 64, USUAL_HALF_BED = 110 };
    vector centers[MAX_BEDS];
    uint32_t count = 0;
    JSON_FOR_EACH (container, containers) {
        const json_node *settings = json_member(container, "configuration");
        if (container == json_first(containers)) {
            read_json_colors(document, json_member(json_member(settings, "filament_settings"),
                                                   "filament_colour"));
            read_json_colors(document, json_member(json_member(settings, "project_settings"),
                                                   "extruder_colour"));
        }
        tumble_bounds bed = bounds_empty();
        JSON_FOR_EACH (item, json_member(json_member(settings, "printer_settings"), "bed_shape"))
            bounds_add_vector(&bed, (vector){json_number(json_element(item, 0)),
                                             json_number(json_element(item, 1)), 0});
        const vector center = bed.min[0] < bed.max[0] ? bounds_center(bed)
                                                      : (vector){USUAL_HALF_BED, USUAL_HALF_BED, 0};
        JSON_FOR_EACH (item, json_member(container, "beds"))
            if (count < MAX_BEDS)
                centers[count++] =
                    vector_add(center, (vector){json_number(json_member(item, "position_x")),
                                                json_number(json_member(item, "position_y")), 0});
    }
    assign_plates(document, centers, count);
}

static bool read_prusa_project(document *document, const char *text)
{
    const json_node *project = read_json(document, text);
    JSON_FOR_EACH (listed, json_member(project, "objects")) {
        object *object = root_object(document, index_of(json_member(listed, "id"), NO_ID, NO_ID));
        if (!object)
            continue;
        object->settings.filament = filament_of(listed, "object_settings");
        JSON_FOR_EACH (item, json_member(listed, "volumes")) {
            const volume added = {
                .settings = {.filament = filament_of(item, "volume_settings"),
                             .role = role_named(text_of(json_member(item, "type")))},
                .first_triangle = NO_ID,
                .object_id = index_of(json_member(item, "id"), NO_ID, NO_ID)};
            if (!add_volume(document, object, added))
                return false;
        }
    }
    read_json_printers(document, json_member(project, "config_containers"));
    return project;
}

static bool read_prusa_paints(document *document, const char *text)
{
    const json_node *volumes = read_json(document, text);
    JSON_FOR_EACH (listed, volumes) {
        object *object = root_object(document, index_of(json_member(listed, "id"), NO_ID, NO_ID));
        if (!object || object->paints.count)
            continue;
        JSON_FOR_EACH (item, json_member(listed, "mmSegmentationFacets")) {
            const paint paint = {.triangle = index_of(json_member(item, "triangle"), NO_ID, NO_ID)};
            document_add_paint(document, object, paint, text_of(json_member(item, "dividing")));
        }
    }
    return volumes;
}

// Cura

// A material's id is its file's name, and then perhaps those of a printer and a nozzle.
static uint32_t find_cura_material(const package *package, const char *id)
{
    for (size_t length = strcspn(id, "\r\n") % 256; length > 0; length--) {
        char name[PATH_SIZE];
        snprintf(name, sizeof name, "Cura/%.*s.xml.fdm_material", (int)length, id);
        if (package_find(package, name) != NO_ENTRY)
            return package_find(package, name);
    }
    return NO_ENTRY;
}

// An extruder's file gives its position from 0, and numbers its containers, one of which is its
// material.
static bool read_cura_extruder(document *document, const char *text)
{
    package *package = &document->package;
    const uint32_t position = xml_parse_index(after(text, "\nposition = "));
    const char *containers = after(text, "[containers]");
    // The material's number is 4 in recent versions, and 3 in older ones.
    uint32_t entry = find_cura_material(package, after(containers, "\n4 = "));
    entry = entry == NO_ENTRY ? find_cura_material(package, after(containers, "\n3 = ")) : entry;
    if (entry == NO_ENTRY || position >= MAX_FILAMENTS)
        return true;
    size_t size;
    SCOPED_FREE char *material = package_read_all(package, entry, &size);
    if (!material)
        return false;
    document->filament_colors[position + 1] = parse_hex_color(after(material, "<color_code>"), 0);
    return true;
}

bool slicer_read_settings(document *document)
{
    static const struct {
        const char *name;
        text_reader *read;
    } files[] = {
        {"Metadata/Slic3r_PE.config", read_prusa_config},
        {"Metadata/project_settings.config", read_bambu_config},
        {"Metadata/PrusaSlicer3_project.json", read_prusa_project},
        {"Metadata/Slic3r_facets_annotation.json", read_prusa_paints},
    };
    const package *package = &document->package;
    bool is_read = true;
    for (size_t i = 0; is_read && i < COUNT_OF(files); i++)
        is_read = read_text(document, package_find(package, files[i].name), files[i].read);
    is_read = is_read && read_model_settings(document);
    for (uint32_t count = 0, entry = 0; is_read && count < MAX_FILAMENTS; count++, entry++) {
        entry = package_find_ending(package, ".extruder.cfg", entry);
        if (entry == NO_ENTRY)
            break;
        is_read = read_text(document, entry, read_cura_extruder);
    }
    return is_read || reader_forgive(document->reader, "names, colours or modifiers may be wrong");
}
