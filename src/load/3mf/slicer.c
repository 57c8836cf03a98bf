// PrusaSlicer and its forks list each object's volumes in an XML file. Bambu Studio and OrcaSlicer
// have the same file under other names. Cura's settings are in the model itself, but for its
// colours.
#include "load/3mf/slicer.h"

#include "load/3mf/xml.h"
#include "os/memory.h"
#include "os/path.h"

#include <stdio.h>
#include <string.h>

typedef struct parser {
    document *document;
    object *object; // NULL when the model has none with that id.
    volume *volume; // The last of the document's, while its element is open.
} parser;

static bool start_object(void *context, attribute_list attributes)
{
    parser *parser = context;
    const document *document = parser->document;
    parser->object = document_object(
        document, resource_key_of(document->root, attribute_index(attributes, "id")));
    if (parser->object)
        parser->object->volumes = (span){.first = document->volumes.count};
    return true;
}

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

static bool start_volume(void *context, attribute_list attributes)
{
    parser *parser = context;
    if (!parser->object)
        return true;
    parser->volume = document_push(parser->document, &parser->document->volumes, sizeof(volume));
    if (!parser->volume)
        return false;
    *parser->volume = (volume){
        .settings.role = role_named(attribute_text(attributes, "subtype")),
        .first_triangle = attribute_index(attributes, "firstid"),
        .last_triangle = attribute_index(attributes, "lastid"),
        .object_id = attribute_index(attributes, "id"),
    };
    parser->object->volumes.count++;
    return true;
}

static bool apply_setting(document *document, slicer_settings *settings, attribute_list attributes)
{
    const char *key = attribute_text(attributes, "key"),
               *value = attribute_text(attributes, "value");
    if (strcmp(key, "name") == 0 && *value) {
        settings->name = document_keep(document, value);
        return settings->name;
    }
    if (strcmp(key, "extruder") == 0 && parse_index(value) <= MAX_FILAMENTS)
        settings->filament = parse_index(value);
    else if (strcmp(key, "volume_type") == 0 || strcmp(key, "part_type") == 0)
        settings->role = role_named(value);
    else if (strcmp(key, "modifier") == 0 && parse_index(value) == 1 &&
             settings->role == VOLUME_SOLID)
        settings->role = VOLUME_MODIFIER;
    return true;
}

static bool set_on_object(void *context, attribute_list attributes)
{
    const parser *parser = context;
    return !parser->object ||
           apply_setting(parser->document, &parser->object->settings, attributes);
}

static bool set_on_volume(void *context, attribute_list attributes)
{
    const parser *parser = context;
    return !parser->object ||
           apply_setting(parser->document, &parser->volume->settings, attributes);
}

enum { TOP, LEAF, CONFIG, OBJECT, VOLUME };

static const xml_rule rules[] = {
    {TOP, "config", CONFIG, NULL, NULL},
    {CONFIG, "object", OBJECT, start_object, NULL},
    {OBJECT, "metadata", LEAF, set_on_object, NULL},
    {OBJECT, "volume", VOLUME, start_volume, NULL},
    {OBJECT, "part", VOLUME, start_volume, NULL},
    {VOLUME, "metadata", LEAF, set_on_volume, NULL},
    {0},
};

static bool read_volumes(document *document)
{
    package *package = &document->package;
    uint32_t entry = package_find(package, "Metadata/model_settings.config");
    entry = entry == NO_ENTRY ? package_find(package, "Metadata/Slic3r_PE_model.config") : entry;
    parser parser = {.document = document};
    return entry == NO_ENTRY || xml_read(package, entry, rules, &parser, NULL);
}

// What follows the first `key` in the text, or "".
static const char *after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) : "";
}

// An item that is not a colour leaves that filament as it was.
static void read_color_list(document *document, const char *list, const char *separators, char end)
{
    for (uint32_t filament = 1; filament <= MAX_FILAMENTS && *list; filament++) {
        parse_color(&document->filament_colors[filament], list + strspn(list, " :[\t\r\n"));
        list += strcspn(list, separators);
        if (!*list || *list++ == end)
            return;
    }
}

// It is JSON with a line for each of hundreds of settings, and one array of them is all that
// matters.
static void read_bambu_colors(document *document, const char *text)
{
    read_color_list(document, after(text, "\"filament_colour\""), ",]", ']');
}

// An extruder's colour, where it has one, is shown in place of its filament's.
static void read_prusa_colors(document *document, const char *text)
{
    read_color_list(document, after(text, "; filament_colour ="), ";\n", '\n');
    read_color_list(document, after(text, "; extruder_colour ="), ";\n", '\n');
}

static bool read_colors(document *document, const char *name,
                        void (*read)(struct document *document, const char *text))
{
    const uint32_t entry = package_find(&document->package, name);
    if (entry == NO_ENTRY)
        return true;
    size_t size;
    char *text = package_read_all(&document->package, entry, &size);
    if (!text)
        return false;
    read(document, text);
    free(text);
    return true;
}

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
static bool read_cura_extruder(document *document, uint32_t entry)
{
    package *package = &document->package;
    size_t size;
    char *text = package_read_all(package, entry, &size);
    if (!text)
        return false;
    const uint32_t position = parse_index(after(text, "\nposition = "));
    const char *containers = after(text, "[containers]");
    // Its number is 4 in recent versions, and 3 in older ones.
    entry = find_cura_material(package, after(containers, "\n4 = "));
    entry = entry == NO_ENTRY ? find_cura_material(package, after(containers, "\n3 = ")) : entry;
    free(text);
    if (entry == NO_ENTRY || position >= MAX_FILAMENTS)
        return true;
    text = package_read_all(package, entry, &size);
    if (!text)
        return false;
    parse_color(&document->filament_colors[position + 1], after(text, "<color_code>"));
    free(text);
    return true;
}

static bool read_cura_colors(document *document)
{
    uint32_t entry = 0;
    for (int count = 0; count < MAX_FILAMENTS; count++) {
        entry = package_find_ending(&document->package, ".extruder.cfg", entry);
        if (entry == NO_ENTRY)
            break;
        if (!read_cura_extruder(document, entry++))
            return false;
    }
    return true;
}

bool slicer_read_settings(document *document)
{
    if (read_volumes(document) &&
        read_colors(document, "Metadata/Slic3r_PE.config", read_prusa_colors) &&
        read_colors(document, "Metadata/project_settings.config", read_bambu_colors) &&
        read_cura_colors(document))
        return true;
    return document_forgive(document, "names, colours or modifiers may be wrong");
}
