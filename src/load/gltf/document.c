#include "load/gltf/document.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

// Keeps a size times any stride, plus an offset, far from overflowing.
#define MAX_SIZE 0x1p48

static const char *const collection_names[GLTF_COLLECTION_COUNT] = {
    [GLTF_ACCESSORS] = "accessors", [GLTF_ANIMATIONS] = "animations",
    [GLTF_BUFFERS] = "buffers",     [GLTF_BUFFER_VIEWS] = "bufferViews",
    [GLTF_IMAGES] = "images",       [GLTF_MATERIALS] = "materials",
    [GLTF_MESHES] = "meshes",       [GLTF_NODES] = "nodes",
    [GLTF_SAMPLERS] = "samplers",   [GLTF_SCENES] = "scenes",
    [GLTF_SKINS] = "skins",         [GLTF_TEXTURES] = "textures",
    [GLTF_CAMERAS] = "cameras",     [GLTF_LIGHTS] = "lights",
};

// Values

void *gltf_table(const gltf_document *document, gltf_collection collection, size_t entry_size)
{
    return arena_zeroed(document->reader->arena, document->counts[collection], entry_size);
}

gltf_value gltf_root(const gltf_document *document)
{
    return (gltf_value){.document = document, .json = document->root};
}

gltf_value gltf_item(const gltf_document *document, gltf_collection collection, uint32_t index)
{
    const json_node *json =
        index < document->counts[collection] ? document->items[collection][index] : NULL;
    return (gltf_value){document, json, collection_names[collection], index};
}

// Some exporters write null for what they have not got.
gltf_value gltf_member(gltf_value object, const char *name)
{
    const json_node *member = json_member(object.json, name);
    object.json = json_is(member, JSON_NULL) ? NULL : member;
    return object;
}

gltf_value gltf_extension(gltf_value object, const char *name)
{
    return gltf_member(gltf_member(object, "extensions"), name);
}

gltf_value gltf_first(gltf_value container)
{
    container.json = json_first(container.json);
    return container;
}

gltf_value gltf_next(gltf_value element)
{
    element.json = json_next(element.json);
    return element;
}

const char *gltf_string(gltf_value object, const char *name, const char *otherwise)
{
    const char *string = json_string(gltf_member(object, name).json);
    return string ? string : otherwise;
}

double gltf_number(gltf_value object, const char *name, double otherwise)
{
    const double number = json_number(gltf_member(object, name).json);
    return isfinite(number) ? number : otherwise;
}

bool gltf_boolean(gltf_value object, const char *name, bool otherwise)
{
    const json_node *member = gltf_member(object, name).json;
    return json_is(member, JSON_TRUE) || (otherwise && !json_is(member, JSON_FALSE));
}

bool gltf_numbers(gltf_value object, const char *name, double *numbers, int count)
{
    const gltf_value list = gltf_member(object, name);
    if (!list.json)
        return false;
    gltf_value element = gltf_first(list);
    int found = 0;
    for (; found < count && isfinite(json_number(element.json)); found++)
        element = gltf_next(element);
    if (found < count) {
        GLTF_WARN(object, TUMBLE_WARNING_SYNTAX, "has a '%s' that is not %d numbers; it is ignored",
                  name, count);
        return false;
    }
    element = gltf_first(list);
    for (int i = 0; i < count; i++, element = gltf_next(element))
        numbers[i] = json_number(element.json);
    return true;
}

static bool is_whole_below(double number, double limit)
{
    return number >= 0 && number < limit && number == floor(number);
}

bool gltf_size(gltf_value object, const char *name, uint64_t *size)
{
    const json_node *member = gltf_member(object, name).json;
    const double number = json_number(member);
    *size = is_whole_below(number, MAX_SIZE) ? (uint64_t)number : 0;
    if (!member)
        return gltf_fail(object, "has no '%s'", name);
    if (!json_is(member, JSON_NUMBER))
        return gltf_fail(object, "has a '%s' that is not a number", name);
    return is_whole_below(number, MAX_SIZE) ||
           gltf_fail(object, "has an impossible '%s' of %.17g", name, number);
}

bool gltf_optional_size(gltf_value object, const char *name, uint64_t *size)
{
    *size = 0;
    return !gltf_member(object, name).json || gltf_size(object, name, size);
}

gltf_value gltf_lookup(gltf_value reference, gltf_collection collection)
{
    const double number = json_number(reference.json);
    return gltf_item(reference.document, collection,
                     is_whole_below(number, UINT32_MAX) ? (uint32_t)number : UINT32_MAX);
}

bool gltf_follow(gltf_value reference, gltf_collection collection, gltf_value *item)
{
    *item = gltf_lookup(reference, collection);
    if (item->json)
        return true;
    if (!json_is(reference.json, JSON_NUMBER))
        return gltf_fail(reference, "lacks an index into '%s'", item->collection);
    return gltf_fail(reference, "refers to %s[%.17g], but there are %u", item->collection,
                     reference.json->number, reference.document->counts[collection]);
}

bool gltf_fail(gltf_value place, const char *format, ...)
{
    reader *reader = place.document->reader;
    char what[sizeof reader->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    if (!place.collection)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "%s", what);
    return reader_fail(reader, TUMBLE_ERROR_FORMAT, "%s[%u] %s", place.collection, place.index,
                       what);
}

// What is not shown

// Each of these is read, or is reported where it is met, or has no bearing on the model at rest.
static bool is_handled(const char *extension)
{
    static const char *const prefixes[] = {
        "EXT_mesh_gpu_instancing",
        "EXT_meshopt_compression",
        "EXT_texture_",
        "KHR_animation_pointer",
        "KHR_draco_mesh_compression",
        "KHR_lights_punctual",
        "KHR_materials_anisotropy",
        "KHR_materials_clearcoat",
        "KHR_materials_diffuse_transmission",
        "KHR_materials_dispersion",
        "KHR_materials_iridescence",
        "KHR_materials_ior",
        "KHR_materials_sheen",
        "KHR_materials_specular",
        "KHR_materials_unlit",
        "KHR_materials_volume",
        "KHR_materials_emissive_strength",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_materials_transmission",
        "KHR_materials_variants",
        "KHR_mesh_quantization",
        "KHR_meshopt_compression",
        "KHR_node_visibility",
        "KHR_texture_basisu",
        "KHR_texture_transform",
        "KHR_gaussian_splatting",
        "KHR_xmp",
        "MSFT_texture_dds",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(extension, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

// Most optional extensions are metadata, sound, physics or behaviour.
static bool affects_picture(const char *extension)
{
    static const char *const words[] = {"_materials_", "_technique",  "_displacement",
                                        "_blend",      "_primitive_", "_RTC"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(extension, words[i]))
            return true;
    return false;
}

static void warn_of_extensions(const gltf_document *document)
{
    reader *reader = document->reader;
    for (int is_required = 0; is_required < 2; is_required++) {
        GLTF_FOR_EACH (item, gltf_member(gltf_root(document),
                                         is_required ? "extensionsRequired" : "extensionsUsed")) {
            // A required extension is listed as used too, and gets only one warning.
            const char *name = json_string(item.json);
            if (name && !is_handled(name) && affects_picture(name) != is_required)
                READER_WARN(reader, TUMBLE_WARNING_UNSUPPORTED,
                            "the extension %.100s is not supported; the model is shown without it",
                            name);
        }
    }
}

// Notes what the file has that is no cause for a warning.
static bool note_ignored(const gltf_document *document)
{
    reader *reader = document->reader;
    const gltf_value root = gltf_root(document);
    GLTF_FOR_EACH (item, gltf_member(root, "extensionsUsed")) {
        const char *name = json_string(item.json);
        if (!name || is_handled(name) || affects_picture(name))
            continue;
        char words[128];
        snprintf(words, sizeof words, "the extension %.100s", name);
        if (!reader_ignore(reader, words))
            return false;
    }
    return true;
}

// Reading

static bool fail_to_parse(reader *reader, const char *text, size_t size, json_fault fault)
{
    while (size > 0 && (unsigned char)text[size - 1] <= ' ')
        size--;
    if (fault.at >= text + size || text[size - 1] != '}')
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "its JSON is cut short or damaged, at line %zu, column %zu", fault.line,
                           fault.column);
    return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                       "its JSON is not valid at line %zu, column %zu: '%.20s'", fault.line,
                       fault.column, fault.at);
}

static void index_collection(gltf_document *document, gltf_collection collection)
{
    const gltf_value root = gltf_root(document),
                     holder = collection == GLTF_LIGHTS
                                  ? gltf_extension(root, GLTF_LIGHTS_EXTENSION)
                                  : root;
    const json_node *list = gltf_member(holder, collection_names[collection]).json;
    if (!json_is(list, JSON_ARRAY))
        return;
    const json_node **items =
        arena_allocate(document->reader->arena, json_count(list), sizeof(json_node *));
    document->items[collection] = items;
    for (const json_node *item = json_first(list); items && item; item = json_next(item))
        items[document->counts[collection]++] = item;
}

static bool parse(gltf_document *document, char *text, size_t size)
{
    reader *reader = document->reader;
    if (text[strspn(text, " \t\r\n")] != '{')
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is neither JSON nor a binary glTF");
    json_fault fault;
    document->root = json_read(text, size, &fault);
    if (!document->root && fault.at)
        return fail_to_parse(reader, text, size, fault);
    if (!arena_keep(reader->arena, document->root))
        return false;
    for (gltf_collection collection = 0; collection < GLTF_COLLECTION_COUNT; collection++)
        index_collection(document, collection);
    document->buffers = gltf_table(document, GLTF_BUFFERS, sizeof(byte_span));
    document->views = gltf_table(document, GLTF_BUFFER_VIEWS, sizeof(byte_span));
    document->images = gltf_table(document, GLTF_IMAGES, sizeof(byte_span));
    if (reader->arena->has_failed)
        return false;
    const gltf_value root = gltf_root(document), asset = gltf_member(root, "asset");
    const char *version = gltf_string(asset, "version", "2.0");
    document->is_version_1 =
        version[0] == '1' || json_is(gltf_member(root, "meshes").json, JSON_OBJECT);
    if (document->is_version_1)
        return true;
    if (version[0] != '2')
        return gltf_fail(root, "is glTF of version '%.20s', not 2", version);
    if (!asset.json && document->counts[GLTF_MESHES] == 0)
        return gltf_fail(root, "is JSON, but not glTF: it has no 'asset' and no 'meshes'");
    warn_of_extensions(document);
    return note_ignored(document);
}

static bool read_json(gltf_document *document, uint64_t offset, uint64_t size)
{
    reader *reader = document->reader;
    char *text = arena_allocate(reader->arena, (size_t)MIN(size, SIZE_MAX / 2) + JSON_PADDING, 1);
    if (!text)
        return false;
    memset(text + size, 0, JSON_PADDING);
    return reader_read_range(reader, document->source, offset, text, (size_t)size) &&
           parse(document, text, (size_t)size);
}

// A GLB's header is "glTF", a version and the file's size. Each chunk starts with its size and
// type.
enum { HEADER_SIZE = 12, CHUNK_HEADER_SIZE = 8 };

// The binary chunk, if there is one, is the second. Any others are for extensions.
static void find_binary(gltf_document *document, uint64_t offset)
{
    const source *source = document->source;
    uint8_t header[CHUNK_HEADER_SIZE];
    if (source->size - offset < sizeof header ||
        !source_read(source, offset, header, sizeof header) || memcmp(header + 4, "BIN", 4) != 0)
        return;
    const uint64_t size = load_le32(header), start = offset + sizeof header;
    document->has_binary = true;
    document->binary_offset = start;
    document->binary_size = MIN(size, source->size - start);
}

static bool read_glb(gltf_document *document)
{
    reader *reader = document->reader;
    const source *source = document->source;
    uint8_t header[HEADER_SIZE + CHUNK_HEADER_SIZE];
    if (source->size < sizeof header)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is cut short in its header");
    if (!source_read(source, 0, header, sizeof header))
        return source_fail(source, reader->error);
    const uint32_t version = load_le32(header + 4);
    document->is_version_1 = version == 1;
    if (document->is_version_1)
        return true;
    if (version != 2)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a GLB of version %u, not 2", version);
    if (memcmp(header + HEADER_SIZE + 4, "JSON", 4) != 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a GLB whose first chunk is not JSON");
    const uint64_t stated_size = load_le32(header + 8);
    const uint64_t json_size = load_le32(header + HEADER_SIZE);
    document->missing_size = stated_size > source->size ? stated_size - source->size : 0;
    if (json_size > source->size - sizeof header)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is cut short: it has %" PRIu64 " of its JSON's %" PRIu64 " bytes",
                           source->size - sizeof header, json_size);
    find_binary(document, sizeof header + json_size);
    return read_json(document, sizeof header, json_size);
}

bool gltf_document_read(gltf_document *document, reader *reader, source *source)
{
    *document = (gltf_document){.reader = reader, .source = source};
    char magic[4];
    if (source_read(source, 0, magic, sizeof magic) && memcmp(magic, "glTF", sizeof magic) == 0)
        return read_glb(document);
    uint64_t start;
    return source_begin_text(source, &start, reader->error) &&
           read_json(document, start, source->size - start);
}
