#include "load/fbx/document.h"

#include "base/hash.h"
#include "load/text/number.h"

// The map has open addressing, and is never more than half full.

typedef struct fbx_map_entry {
    uint64_t number;
    const char *string;
    uint32_t length;
    uint32_t value_after; // One more than the value, or 0 in an unused entry.
} fbx_map_entry;

static fbx_map_entry *find_entry(const fbx_map *map, uint64_t number, fbx_string string)
{
    const uint64_t words[3] = {number, hash_bytes(HASH_START, string.start, string.length)};
    for (size_t at = (size_t)(hash_coordinates(words) >> 32);; at++) {
        fbx_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->value_after == 0 ||
            (entry->number == number &&
             fbx_equal(string, (fbx_string){entry->string, entry->length})))
            return entry;
    }
}

uint32_t fbx_map_find(const fbx_map *map, uint64_t number, fbx_string string)
{
    return map->count ? find_entry(map, number, string)->value_after - 1 : FBX_ABSENT;
}

static bool grow_map(fbx_map *map)
{
    const size_t capacity = map->capacity ? 2 * map->capacity : 64;
    const fbx_map grown = {memory_zeroed(capacity, sizeof(fbx_map_entry)), map->count, capacity};
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const fbx_map_entry entry = map->entries[i];
        if (entry.value_after)
            *find_entry(&grown, entry.number, (fbx_string){entry.string, entry.length}) = entry;
    }
    free(map->entries);
    *map = grown;
    return true;
}

uint32_t fbx_map_add(fbx_map *map, uint64_t number, fbx_string string, uint32_t value)
{
    assert(value != FBX_ABSENT);
    if (2 * map->count >= map->capacity && !grow_map(map))
        return FBX_ABSENT;
    fbx_map_entry *entry = find_entry(map, number, string);
    if (entry->value_after == 0) {
        *entry = (fbx_map_entry){number, string.start, (uint32_t)string.length, value + 1};
        map->count++;
    }
    return entry->value_after - 1;
}

// Properties.

enum { MAX_PROPERTY_SIZE = 1024 }; // In bytes.

static uint32_t record_index(const fbx_document *document, const fbx_record *record)
{
    return (uint32_t)(record - document->tree.records.items);
}

// Sets `*list` to the owner's list of properties, and enters those in the document's map.
static bool index_properties(fbx_document *document, const fbx_record *owner,
                             const fbx_record **list)
{
    *list = fbx_child(owner, "Properties70");
    *list = *list ? *list : fbx_child(owner, "Properties60");
    // Of two properties with one name, the later counts.
    for (uint32_t i = *list ? (*list)->extent - 1 : 0; i > 0; i--) {
        const fbx_record *property = *list + i;
        if (fbx_map_add(&document->properties, record_index(document, *list),
                        fbx_first_string(property->values),
                        record_index(document, property)) == FBX_ABSENT)
            return false;
    }
    return true;
}

static const fbx_record *find_property(const fbx_document *document, const fbx_record *list,
                                       fbx_string name)
{
    const uint32_t index =
        list ? fbx_map_find(&document->properties, record_index(document, list), name) : FBX_ABSENT;
    return index == FBX_ABSENT ? NULL : &document->tree.records.items[index];
}

// A property's values follow its name, its type, a label that version 6 lacks, and its flags.
fbx_values fbx_property(const fbx_document *document, const fbx_object *object, fbx_string name)
{
    const fbx_record *property = find_property(document, object->properties, name);
    property = property ? property : find_property(document, object->defaults, name);
    fbx_values values = fbx_values_of(property);
    // Every object may read a default, so a long one must not cost its length each time.
    if (property && values.end - values.at > MAX_PROPERTY_SIZE)
        values.end = values.at + MAX_PROPERTY_SIZE;
    for (int i = 0; property && i < (fbx_is(property->name, "P") ? 4 : 3); i++)
        fbx_next_string(&values);
    return values;
}

bool fbx_has_property(const fbx_document *document, const fbx_object *object, const char *name)
{
    return find_property(document, object->properties, fbx_string_of(name));
}

double fbx_number(const fbx_document *document, const fbx_object *object, const char *name,
                  double otherwise)
{
    fbx_values values = fbx_property(document, object, fbx_string_of(name));
    return fbx_next_number(&values, otherwise);
}

vector fbx_vector(const fbx_document *document, const fbx_object *object, const char *name,
                  double otherwise)
{
    fbx_values values = fbx_property(document, object, fbx_string_of(name));
    const double x = fbx_next_number(&values, otherwise), y = fbx_next_number(&values, x);
    return (vector){x, y, fbx_next_number(&values, x)};
}

// A text file writes a quotation mark as "&quot;".
fbx_name fbx_name_of(fbx_string string)
{
    static const char quote[] = "&quot;";
    fbx_name name;
    size_t length = 0;
    for (size_t i = 0; i < string.length && length + 1 < sizeof name.text; i++) {
        const bool is_quote = string.length - i >= strlen(quote) &&
                              memcmp(string.start + i, quote, strlen(quote)) == 0;
        name.text[length++] = *(is_quote ? "\"" : string.start + i);
        i += is_quote ? strlen(quote) - 1 : 0;
    }
    name.text[length] = '\0';
    return name;
}

// Objects.

static fbx_kind kind_of(fbx_string name, fbx_string subtype)
{
    static const struct {
        const char *name, *subtype; // NULL is any subtype.
        fbx_kind kind;
    } kinds[] = {
        {"AnimationCurve", NULL, FBX_CURVE},
        {"AnimationCurveNode", NULL, FBX_CURVE_NODE},
        {"AnimationLayer", NULL, FBX_LAYER},
        {"AnimationStack", NULL, FBX_STACK},
        {"Model", NULL, FBX_MODEL},
        {"Geometry", "Mesh", FBX_MESH},
        {"Geometry", "Shape", FBX_SHAPE},
        {"NodeAttribute", "Camera", FBX_LENS},
        {"Material", NULL, FBX_MATERIAL},
        {"Texture", NULL, FBX_TEXTURE},
        {"LayeredTexture", NULL, FBX_TEXTURE},
        {"Video", NULL, FBX_VIDEO},
        {"Deformer", "Skin", FBX_SKIN},
        {"Deformer", "Cluster", FBX_CLUSTER},
        {"Deformer", "BlendShape", FBX_BLEND_SHAPE},
        {"Deformer", "BlendShapeChannel", FBX_BLEND_CHANNEL},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (fbx_is(name, kinds[i].name) && (!kinds[i].subtype || fbx_is(subtype, kinds[i].subtype)))
            return kinds[i].kind;
    return FBX_OTHER;
}

// A name is "Model::door" in a text file. In a binary file it is "door", 0, 1 and "Model".
static fbx_string without_class(fbx_string name, fbx_encoding encoding)
{
    for (size_t i = 0; i + 1 < name.length; i++) {
        if (encoding == FBX_TEXT && memcmp(name.start + i, "::", 2) == 0)
            return (fbx_string){name.start + i + 2, name.length - i - 2};
        if (encoding != FBX_TEXT && name.start[i] == '\0')
            return (fbx_string){name.start, i};
    }
    return name;
}

// The templates hold the defaults that a file's objects leave out, for each name of record.
static bool index_templates(fbx_document *document, fbx_map *templates)
{
    FBX_FOR_EACH (type, fbx_child(document->tree.records.items, "Definitions")) {
        const fbx_record *list;
        if (!index_properties(document, fbx_child(type, "PropertyTemplate"), &list) ||
            (list && fbx_map_add(templates, 0, fbx_first_string(type->values),
                                 record_index(document, list)) == FBX_ABSENT))
            return false;
    }
    return true;
}

// An object's values are its id, its name and its subtype. Before version 7 the name is the id.
static bool add_object(fbx_document *document, const fbx_map *templates, const fbx_record *record)
{
    fbx_values values = record->values;
    fbx_value id;
    if (!fbx_next(&values, &id))
        return true;
    fbx_object object = {.record = record};
    object.name =
        without_class(id.is_string ? id.string : fbx_next_string(&values), values.encoding);
    object.subtype = fbx_next_string(&values);
    object.kind = kind_of(record->name, object.subtype);
    object.number = document->counts[object.kind]++;
    const uint32_t defaults = fbx_map_find(templates, 0, record->name);
    object.defaults = defaults == FBX_ABSENT ? NULL : &document->tree.records.items[defaults];
    return (object.kind == FBX_OTHER || index_properties(document, record, &object.properties)) &&
           fbx_map_add(&document->objects_by_id, id.bits, id.string,
                       (uint32_t)document->objects.count) != FBX_ABSENT &&
           LIST_ADD(document->objects, object);
}

static bool add_objects(fbx_document *document)
{
    fbx_map templates = {0};
    bool has_memory = index_templates(document, &templates);
    FBX_FOR_EACH (record, fbx_child(document->tree.records.items, "Objects"))
        has_memory = has_memory && add_object(document, &templates, record);
    free(templates.entries);
    return has_memory;
}

// Connections.

fbx_object *fbx_next_object(const fbx_document *document, fbx_values *values)
{
    fbx_value id;
    const uint32_t index = fbx_next(values, &id)
                               ? fbx_map_find(&document->objects_by_id, id.bits, id.string)
                               : FBX_ABSENT;
    return index == FBX_ABSENT ? NULL : &document->objects.items[index];
}

fbx_object *fbx_first_input(const fbx_object *object, fbx_kind kind)
{
    FBX_FOR_EACH_INPUT (link, object, kind)
        return link->source;
    return NULL;
}

fbx_object *fbx_property_texture(const fbx_document *document, const fbx_object *object,
                                 const char *property)
{
    const uint32_t index = fbx_map_find(&document->links_by_property,
                                        fbx_index_of(document, object), fbx_string_of(property));
    return index == FBX_ABSENT ? NULL : document->links[index].source;
}

// A connection is "OO", source, target; or "OP", source, target, property. The scene's root is not
// among the objects, so a model that is connected to the root has no output.
static bool add_link(fbx_document *document, fbx_values values, fbx_link *link)
{
    const fbx_string type = fbx_next_string(&values);
    if (!fbx_is(type, "OO") && !fbx_is(type, "OP"))
        return true;
    fbx_object *source = fbx_next_object(document, &values);
    fbx_object *target = fbx_next_object(document, &values);
    if (!source || !target)
        return true;
    *link = (fbx_link){.source = source, .target = target, .property = fbx_next_string(&values)};
    *(target->last_input ? &target->last_input->next : &target->first_input) = link;
    target->last_input = link;
    const bool has_property = link->property.length > 0;
    const bool is_output = source->kind == FBX_MODEL
                               ? target->kind == FBX_MODEL && !has_property
                               : source->kind == FBX_CURVE_NODE && has_property;
    if (is_output && !source->output)
        source->output = link;
    return source->kind != FBX_TEXTURE || !has_property ||
           fbx_map_add(&document->links_by_property, fbx_index_of(document, target), link->property,
                       (uint32_t)(link - document->links)) != FBX_ABSENT;
}

static bool add_links(fbx_document *document)
{
    const fbx_record *connections = fbx_child(document->tree.records.items, "Connections");
    fbx_link *link = document->links =
        memory_allocate(connections ? connections->extent : 0, sizeof *link);
    if (!link)
        return false;
    FBX_FOR_EACH (connection, connections)
        if (!add_link(document, connection->values, link++))
            return false;
    return true;
}

// Blender's creator reads "Blender (stable FBX IO) - 2.79 (sub 0)". With no number it is the
// latest.
static double find_blender_version(const fbx_record *parent)
{
    fbx_string creator = fbx_child_string(parent, "Creator");
    creator.length = MIN(creator.length, 200);
    char text[256] = ""; // The number's parser reads past the end.
    memcpy(text, creator.start, creator.length);
    if (!strstr(text, "Blender"))
        return 0;
    double version;
    return number_parse_any(text + strcspn(text, "123456789"), &version) ? version : INFINITY;
}

static bool identify_exporter(fbx_document *document)
{
    const fbx_record *root = document->tree.records.items,
                     *header = fbx_child(root, "FBXHeaderExtension");
    fbx_object about = {0};
    if (!index_properties(document, fbx_child(header, "SceneInfo"), &about.properties))
        return false;
    fbx_values program = fbx_property(document, &about, fbx_string_of("Original|ApplicationName"));
    document->blender_version = fmax(find_blender_version(root), find_blender_version(header));
    document->has_linear_colors =
        document->blender_version > 0 || fbx_is(fbx_next_string(&program), "Unreal Engine");
    return true;
}

bool fbx_document_read(fbx_document *document, reader *reader)
{
    *document = (fbx_document){.reader = reader};
    if (!fbx_tree_read(&document->tree, reader))
        return false;
    const fbx_record *root = document->tree.records.items;

    // Version 6 has the settings among its objects.
    const fbx_record *settings = fbx_child(root, "GlobalSettings");
    settings = settings ? settings : fbx_child(fbx_child(root, "Objects"), "GlobalSettings");
    return (identify_exporter(document) &&
            index_properties(document, settings, &document->settings.properties) &&
            add_objects(document) && add_links(document)) ||
           reader_out_of_memory(reader);
}

void fbx_document_free(fbx_document *document)
{
    free(document->objects_by_id.entries);
    free(document->properties.entries);
    free(document->links_by_property.entries);
    free(document->links);
    LIST_FREE(document->objects);
    fbx_tree_free(&document->tree);
}
