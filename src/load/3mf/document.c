#include "load/3mf/document.h"

#include "os/path.h"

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
