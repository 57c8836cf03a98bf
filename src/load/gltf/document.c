#include "load/gltf/document.h"

#include "load/text/json.h"
#include "os/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
