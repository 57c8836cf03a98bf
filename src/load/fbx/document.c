#include "load/fbx/document.h"

#include "load/text/number.h"

// Properties.

enum { MAX_PROPERTY_SIZE = 1024 }; // In bytes.

static uint32_t record_index(const fbx_document *document, const fbx_record *record)
{
    return (uint32_t)(record - document->tree.records.items);
}

// Returns the owner's list of properties, and enters those in the document's table.
static const fbx_record *index_properties(fbx_document *document, const fbx_record *owner)
{
    const fbx_record *list = fbx_child(owner, "Properties70");
    list = list ? list : fbx_child(owner, "Properties60");
    // Of two properties with one name, the later counts.
    for (uint32_t i = list ? list->extent - 1 : 0; i > 0; i--)
        key_table_add(document->arena, &document->properties,
                      fbx_key_of(record_index(document, list), fbx_first_string(list[i].values)),
                      record_index(document, list + i));
    return list;
}

static const fbx_record *find_record(const fbx_document *document, const key_table *table,
                                     table_key key)
{
    const uint32_t index = key_table_find(table, key);
    return index == NO_VALUE ? NULL : &document->tree.records.items[index];
}

static const fbx_record *find_property(const fbx_document *document, const fbx_record *list,
                                       fbx_string name)
{
    return list ? find_record(document, &document->properties,
                              fbx_key_of(record_index(document, list), name))
                : NULL;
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

// An object's values are its id, its name and its subtype. Before version 7 the name is the id.
static void add_object(fbx_document *document, const key_table *templates, const fbx_record *record)
{
    fbx_values values = record->values;
    fbx_value id;
    if (!fbx_next(&values, &id))
        return;
    fbx_object object = {.record = record};
    object.name =
        without_class(id.is_string ? id.string : fbx_next_string(&values), values.encoding);
    object.subtype = fbx_next_string(&values);
    object.kind = kind_of(record->name, object.subtype);
    object.number = document->counts[object.kind]++;
    object.defaults = find_record(document, templates, fbx_key_of(0, record->name));
    object.properties = object.kind == FBX_OTHER ? NULL : index_properties(document, record);
    key_table_add(document->arena, &document->objects_by_id, fbx_key_of(id.bits, id.string),
                  (uint32_t)document->objects.count);
    ARENA_ADD(document->arena, document->objects, object);
}

// The templates hold the defaults that a file's objects leave out, for each name of record.
static void add_objects(fbx_document *document)
{
    key_table templates = {0};
    FBX_FOR_EACH (type, fbx_child(document->tree.records.items, "Definitions")) {
        const fbx_record *list = index_properties(document, fbx_child(type, "PropertyTemplate"));
        if (list)
            key_table_add(document->arena, &templates,
                          fbx_key_of(0, fbx_first_string(type->values)),
                          record_index(document, list));
    }
    FBX_FOR_EACH (record, fbx_child(document->tree.records.items, "Objects"))
        add_object(document, &templates, record);
}

// Connections.

fbx_object *fbx_next_object(const fbx_document *document, fbx_values *values)
{
    fbx_value id;
    const uint32_t index = fbx_next(values, &id) ? key_table_find(&document->objects_by_id,
                                                                  fbx_key_of(id.bits, id.string))
                                                 : NO_VALUE;
    return index == NO_VALUE ? NULL : &document->objects.items[index];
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
    const uint32_t index = key_table_find(&document->links_by_property,
                                          text_key(fbx_index_of(document, object), property));
    return index == NO_VALUE ? NULL : document->links[index].source;
}

// A connection is "OO", source, target; or "OP", source, target, property. The scene's root is not
// among the objects, so a model that is connected to the root has no output.
static void add_link(fbx_document *document, fbx_values values, fbx_link *link)
{
    const fbx_string type = fbx_next_string(&values);
    if (!fbx_is(type, "OO") && !fbx_is(type, "OP"))
        return;
    fbx_object *source = fbx_next_object(document, &values);
    fbx_object *target = fbx_next_object(document, &values);
    if (!source || !target)
        return;
    *link = (fbx_link){.source = source, .target = target, .property = fbx_next_string(&values)};
    *(target->last_input ? &target->last_input->next : &target->first_input) = link;
    target->last_input = link;
    const bool has_property = link->property.length > 0;
    const bool is_output = source->kind == FBX_MODEL
                               ? target->kind == FBX_MODEL && !has_property
                               : source->kind == FBX_CURVE_NODE && has_property;
    if (is_output && !source->output)
        source->output = link;
    if (source->kind == FBX_TEXTURE && has_property)
        key_table_add(document->arena, &document->links_by_property,
                      fbx_key_of(fbx_index_of(document, target), link->property),
                      (uint32_t)(link - document->links));
}

static bool add_links(fbx_document *document)
{
    const fbx_record *connections = fbx_child(document->tree.records.items, "Connections");
    fbx_link *link = document->links =
        arena_allocate(document->arena, connections ? connections->extent : 0, sizeof *link);
    if (!link)
        return false;
    FBX_FOR_EACH (connection, connections)
        add_link(document, connection->values, link++);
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

static void identify_exporter(fbx_document *document)
{
    const fbx_record *root = document->tree.records.items,
                     *header = fbx_child(root, "FBXHeaderExtension");
    const fbx_object about = {.properties =
                                  index_properties(document, fbx_child(header, "SceneInfo"))};
    fbx_values program = fbx_property(document, &about, fbx_string_of("Original|ApplicationName"));
    document->blender_version = fmax(find_blender_version(root), find_blender_version(header));
    document->has_linear_colors =
        document->blender_version > 0 || fbx_is(fbx_next_string(&program), "Unreal Engine");
}

bool fbx_document_read(fbx_document *document, reader *reader)
{
    *document = (fbx_document){.reader = reader, .arena = reader->arena};
    if (!fbx_tree_read(&document->tree, reader))
        return false;
    const fbx_record *root = document->tree.records.items;

    // Version 6 has the settings among its objects.
    const fbx_record *settings = fbx_child(root, "GlobalSettings");
    settings = settings ? settings : fbx_child(fbx_child(root, "Objects"), "GlobalSettings");
    document->settings.properties = index_properties(document, settings);
    identify_exporter(document);
    add_objects(document);
    return add_links(document);
}
