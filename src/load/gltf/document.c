#include "load/gltf/document.h"

#include "load/text/json.h"
#include "os/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// The header is "glTF", a version and the file's size. Each chunk starts with its size and type.
enum { HEADER_SIZE = 12, CHUNK_HEADER_SIZE = 8 };

static bool read_json(gltf_container *container, reader *reader, uint64_t offset, uint64_t size)
{
    container->json = size < SIZE_MAX ? memory_allocate((size_t)size + 1, 1) : NULL;
    if (!container->json)
        return reader_out_of_memory(reader);
    container->json_size = (size_t)size;
    container->json[size] = '\0';
    return source_read(&reader->source, offset, container->json, (size_t)size) ||
           source_fail(&reader->source, reader->error);
}

// The binary chunk, if there is one, is the second. Any others are for extensions.
static void find_binary(gltf_container *container, const source *source, uint64_t offset)
{
    uint8_t header[CHUNK_HEADER_SIZE];
    if (source->size - offset < sizeof header ||
        !source_read(source, offset, header, sizeof header) || memcmp(header + 4, "BIN", 4) != 0)
        return;
    const uint64_t size = gltf_little_endian(header, 4), start = offset + sizeof header;
    container->has_binary = true;
    container->binary_offset = start;
    container->binary_size = size < source->size - start ? size : source->size - start;
}

static bool read_glb(gltf_container *container, reader *reader)
{
    const source *source = &reader->source;
    uint8_t header[HEADER_SIZE + CHUNK_HEADER_SIZE];
    if (source->size < sizeof header)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is cut short in its header");
    if (!source_read(source, 0, header, sizeof header))
        return source_fail(source, reader->error);
    container->version = gltf_little_endian(header + 4, 4);
    if (container->version == 1)
        return true;
    if (container->version != 2)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a GLB of version %u, not 2",
                           container->version);
    if (memcmp(header + HEADER_SIZE + 4, "JSON", 4) != 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a GLB whose first chunk is not JSON");
    const uint64_t stated_size = gltf_little_endian(header + 8, 4);
    const uint64_t json_size = gltf_little_endian(header + HEADER_SIZE, 4);
    container->missing_size = stated_size > source->size ? stated_size - source->size : 0;
    if (json_size > source->size - sizeof header)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is cut short: it has %" PRIu64 " of its JSON's %" PRIu64 " bytes",
                           source->size - sizeof header, json_size);
    find_binary(container, source, sizeof header + json_size);
    return read_json(container, reader, sizeof header, json_size);
}

bool gltf_container_read(gltf_container *container, reader *reader)
{
    *container = (gltf_container){0};
    source *source = &reader->source;
    char magic[4];
    if (source->size >= sizeof magic && source_read(source, 0, magic, sizeof magic) &&
        memcmp(magic, "glTF", sizeof magic) == 0)
        return read_glb(container, reader);
    uint64_t start;
    return source_begin_text(source, &start, reader->error) &&
           read_json(container, reader, start, source->size - start);
}

// Keeps a size times any stride, plus an offset, far from overflowing.
#define MAX_SIZE 0x1p48

static const char *const collection_names[GLTF_COLLECTION_COUNT] = {
    [GLTF_ACCESSORS] = "accessors", [GLTF_ANIMATIONS] = "animations",
    [GLTF_BUFFERS] = "buffers",     [GLTF_BUFFER_VIEWS] = "bufferViews",
    [GLTF_IMAGES] = "images",       [GLTF_MATERIALS] = "materials",
    [GLTF_MESHES] = "meshes",       [GLTF_NODES] = "nodes",
    [GLTF_SAMPLERS] = "samplers",   [GLTF_SCENES] = "scenes",
    [GLTF_SKINS] = "skins",         [GLTF_TEXTURES] = "textures",
};

// cJSON stops at the start of a string that never ends, and otherwise near the fault.
static bool fail_to_parse(reader *reader, const char *text, size_t size, const char *stop)
{
    size_t line = 1, column = 1;
    for (const char *at = text; at < stop; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + 1;
    }
    while (size > 0 && (unsigned char)text[size - 1] <= ' ')
        size--;
    if (stop >= text + size || text[size - 1] != '}')
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "its JSON is cut short or damaged, at line %zu, column %zu", line,
                           column);
    return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                       "its JSON is not valid at line %zu, column %zu: '%.20s'", line, column,
                       stop);
}

static bool index_collection(gltf_document *document, gltf_collection collection)
{
    const cJSON *list = gltf_member(gltf_root(document), collection_names[collection]).json;
    if (!list || !cJSON_IsArray(list))
        return true;
    const cJSON **items = memory_allocate((size_t)cJSON_GetArraySize(list), sizeof(cJSON *));
    document->items[collection] = items;
    for (const cJSON *item = list->child; items && item; item = item->next)
        items[document->counts[collection]++] = item;
    return items;
}

bool gltf_document_parse(gltf_document *document, reader *reader, const char *text, size_t size)
{
    *document = (gltf_document){.reader = reader};
    if (text[strspn(text, " \t\r\n")] != '{')
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is neither JSON nor a binary glTF");
    const char *stop;
    document->root = json_parse(text, size, &stop);
    if (!document->root)
        return stop ? fail_to_parse(reader, text, size, stop) : reader_out_of_memory(reader);
    for (gltf_collection collection = 0; collection < GLTF_COLLECTION_COUNT; collection++)
        if (!index_collection(document, collection))
            return reader_out_of_memory(reader);
    return true;
}

void gltf_document_free(gltf_document *document)
{
    cJSON_Delete(document->root);
    for (gltf_collection collection = 0; collection < GLTF_COLLECTION_COUNT; collection++)
        free(document->items[collection]);
}

gltf_value gltf_root(const gltf_document *document)
{
    return (gltf_value){.document = document, .json = document->root};
}

gltf_value gltf_item(const gltf_document *document, gltf_collection collection, uint32_t index)
{
    const cJSON *json =
        index < document->counts[collection] ? document->items[collection][index] : NULL;
    return (gltf_value){document, json, collection_names[collection], index};
}

// Some exporters write null for what they have not got.
gltf_value gltf_member(gltf_value object, const char *name)
{
    const cJSON *member =
        cJSON_IsObject(object.json) ? cJSON_GetObjectItemCaseSensitive(object.json, name) : NULL;
    object.json = cJSON_IsNull(member) ? NULL : member;
    return object;
}

gltf_value gltf_extension(gltf_value object, const char *name)
{
    return gltf_member(gltf_member(object, "extensions"), name);
}

gltf_value gltf_first(gltf_value container)
{
    container.json = container.json ? container.json->child : NULL;
    return container;
}

gltf_value gltf_next(gltf_value element)
{
    element.json = element.json ? element.json->next : NULL;
    return element;
}

const char *gltf_string(gltf_value object, const char *name, const char *otherwise)
{
    const char *string = cJSON_GetStringValue(gltf_member(object, name).json);
    return string ? string : otherwise;
}

double gltf_number(gltf_value object, const char *name, double otherwise)
{
    const double number = cJSON_GetNumberValue(gltf_member(object, name).json);
    return isfinite(number) ? number : otherwise;
}

bool gltf_boolean(gltf_value object, const char *name, bool otherwise)
{
    const cJSON *member = gltf_member(object, name).json;
    return cJSON_IsBool(member) ? cJSON_IsTrue(member) : otherwise;
}

bool gltf_numbers(gltf_value object, const char *name, double *numbers, int count)
{
    const gltf_value list = gltf_member(object, name);
    if (!list.json)
        return false;
    gltf_value element = gltf_first(list);
    int found = 0;
    for (; found < count && isfinite(cJSON_GetNumberValue(element.json)); found++)
        element = gltf_next(element);
    if (found < count) {
        GLTF_WARN(object, TUMBLE_WARNING_SYNTAX, "has a '%s' that is not %d numbers; it is ignored",
                  name, count);
        return false;
    }
    element = gltf_first(list);
    for (int i = 0; i < count; i++, element = gltf_next(element))
        numbers[i] = cJSON_GetNumberValue(element.json);
    return true;
}

static bool is_whole_below(double number, double limit)
{
    return number >= 0 && number < limit && number == floor(number);
}

bool gltf_size(gltf_value object, const char *name, uint64_t *size)
{
    const cJSON *member = gltf_member(object, name).json;
    const double number = cJSON_GetNumberValue(member);
    *size = is_whole_below(number, MAX_SIZE) ? (uint64_t)number : 0;
    if (!member)
        return gltf_fail(object, "has no '%s'", name);
    if (!cJSON_IsNumber(member))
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
    const double number = cJSON_GetNumberValue(reference.json);
    return gltf_item(reference.document, collection,
                     is_whole_below(number, UINT32_MAX) ? (uint32_t)number : UINT32_MAX);
}

bool gltf_follow(gltf_value reference, gltf_collection collection, gltf_value *item)
{
    *item = gltf_lookup(reference, collection);
    if (item->json)
        return true;
    if (!cJSON_IsNumber(reference.json))
        return gltf_fail(reference, "lacks an index into '%s'", item->collection);
    return gltf_fail(reference, "refers to %s[%.17g], but there are %u", item->collection,
                     reference.json->valuedouble, reference.document->counts[collection]);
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

// Nodes with several parents can double the walk at each level.
enum { MAX_REPEATED_NODES = 1 << 18 };

// The walk keeps its own stack, since a chain of nodes may be deeper than the thread's.
typedef struct walk {
    gltf_hierarchy *hierarchy;
    const gltf_document *document;
    // For each node.
    bool *is_child, *is_on_path;
    const cJSON **next_children;
} walk;

static bool read_matrix(gltf_value node, affine *matrix)
{
    double columns[16];
    if (!gltf_numbers(node, "matrix", columns, 16))
        return false;
    *matrix = (affine){vector_from(columns), vector_from(columns + 4), vector_from(columns + 8),
                       vector_from(columns + 12)};
    return true;
}

void gltf_read_trs(gltf_value node, double trs[TRS_SIZE])
{
    affine matrix = affine_identity();
    const bool has_matrix = read_matrix(node, &matrix);
    trs_from_affine(trs, &matrix);
    if (has_matrix)
        return;
    gltf_numbers(node, "translation", trs + TRS_TRANSLATION, 3);
    gltf_numbers(node, "rotation", trs + TRS_ROTATION, 4);
    gltf_numbers(node, "scale", trs + TRS_SCALE, 3);
}

static affine read_transform(gltf_value node)
{
    affine matrix;
    if (read_matrix(node, &matrix))
        return matrix;
    double trs[TRS_SIZE];
    gltf_read_trs(node, trs);
    return trs_to_affine(trs);
}

static bool place(walk *walk, gltf_value node, uint32_t parent, bool is_shown)
{
    gltf_hierarchy *hierarchy = walk->hierarchy;
    reader *reader = walk->document->reader;
    if (walk->is_on_path[node.index])
        return gltf_fail(node, "is its own ancestor, as a child of nodes[%u]",
                         hierarchy->placements[parent].node);
    if (hierarchy->count >= (size_t)walk->document->counts[GLTF_NODES] + MAX_REPEATED_NODES)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "its nodes have several parents each, and repeat over %d times",
                           MAX_REPEATED_NODES);
    gltf_placement *placements = memory_grow(hierarchy->placements, &hierarchy->capacity,
                                             hierarchy->count + 1, sizeof *placements);
    if (!placements)
        return reader_out_of_memory(reader);
    hierarchy->placements = placements;
    if (hierarchy->first_placements[node.index] == GLTF_NO_PLACEMENT)
        hierarchy->first_placements[node.index] = (uint32_t)hierarchy->count;
    placements[hierarchy->count++] = (gltf_placement){
        .node = node.index,
        .parent = parent,
        .is_shown =
            is_shown && gltf_boolean(gltf_extension(node, "KHR_node_visibility"), "visible", true),
        .local = read_transform(node),
    };
    walk->is_on_path[node.index] = true;
    walk->next_children[node.index] = gltf_first(gltf_member(node, "children")).json;
    return true;
}

static bool place_tree(walk *walk, gltf_value root, bool is_shown)
{
    const gltf_hierarchy *hierarchy = walk->hierarchy;
    if (!place(walk, root, GLTF_NO_PLACEMENT, is_shown))
        return false;
    for (uint32_t at = (uint32_t)hierarchy->count - 1; at != GLTF_NO_PLACEMENT;) {
        const gltf_placement *placement = &hierarchy->placements[at];
        gltf_value reference = gltf_item(walk->document, GLTF_NODES, placement->node), child;
        reference.json = walk->next_children[placement->node];
        if (!reference.json) {
            walk->is_on_path[placement->node] = false;
            at = placement->parent;
            continue;
        }
        walk->next_children[placement->node] = gltf_next(reference).json;
        if (!gltf_follow(reference, GLTF_NODES, &child) ||
            !place(walk, child, at, placement->is_shown))
            return false;
        at = (uint32_t)hierarchy->count - 1;
    }
    return true;
}

// The default scene, or else the first that has any nodes.
static gltf_value find_roots(const gltf_document *document)
{
    gltf_value scene = gltf_lookup(gltf_member(gltf_root(document), "scene"), GLTF_SCENES);
    for (uint32_t i = 0;
         i < document->counts[GLTF_SCENES] && !gltf_first(gltf_member(scene, "nodes")).json; i++)
        scene = gltf_item(document, GLTF_SCENES, i);
    return gltf_member(scene, "nodes");
}

static bool place_all(walk *walk)
{
    const gltf_document *document = walk->document;
    const uint32_t count = document->counts[GLTF_NODES];
    uint32_t *first_placements = walk->hierarchy->first_placements;
    for (uint32_t i = 0; i < count; i++) {
        first_placements[i] = GLTF_NO_PLACEMENT;
        GLTF_FOR_EACH (reference, gltf_member(gltf_item(document, GLTF_NODES, i), "children")) {
            const gltf_value child = gltf_lookup(reference, GLTF_NODES);
            if (child.json)
                walk->is_child[child.index] = true;
        }
    }
    gltf_value root;
    GLTF_FOR_EACH (reference, find_roots(document))
        if (!gltf_follow(reference, GLTF_NODES, &root) || !place_tree(walk, root, true))
            return false;
    // Without a scene, every tree is shown. What is left after the trees is on or under a cycle.
    const bool has_scene = walk->hierarchy->count > 0;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < count; i++)
            if (first_placements[i] == GLTF_NO_PLACEMENT && (pass == 1 || !walk->is_child[i]) &&
                !place_tree(walk, gltf_item(document, GLTF_NODES, i), !has_scene))
                return false;
    return true;
}

bool gltf_hierarchy_read(gltf_hierarchy *hierarchy, const gltf_document *document)
{
    const uint32_t count = document->counts[GLTF_NODES];
    *hierarchy = (gltf_hierarchy){.first_placements = memory_allocate(count, sizeof(uint32_t))};
    walk walk = {
        .hierarchy = hierarchy,
        .document = document,
        .is_child = memory_zeroed(count, sizeof(bool)),
        .is_on_path = memory_zeroed(count, sizeof(bool)),
        .next_children = memory_zeroed(count, sizeof(cJSON *)),
    };
    const bool is_read =
        hierarchy->first_placements && walk.is_child && walk.is_on_path && walk.next_children
            ? place_all(&walk)
            : reader_out_of_memory(document->reader);
    free(walk.is_child);
    free(walk.is_on_path);
    free(walk.next_children);
    return is_read;
}

void gltf_hierarchy_free(gltf_hierarchy *hierarchy)
{
    free(hierarchy->placements);
    free(hierarchy->first_placements);
}
