#include "importers/glb.h"

#include "base/bytes.h"
#include "importers/host.h"

static void *allocate_json(size_t size)
{
    return host_allocate(size, 1);
}

void glb_begin(glb *glb, const char *up, double meters_per_unit)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate_json, free});
    *glb = (struct glb){.root = cJSON_CreateObject()};
    cJSON_AddStringToObject(json_object_in(glb->root, "asset"), "version", "2.0");
    cJSON_AddStringToObject(glb_import_extension(glb->root), "up", up);
    cJSON_AddNumberToObject(glb_import_extension(glb->root), "metersPerUnit", meters_per_unit);
}

cJSON *json_object_in(cJSON *object, const char *name)
{
    cJSON *member = cJSON_GetObjectItemCaseSensitive(object, name);
    return member ? member : cJSON_AddObjectToObject(object, name);
}

cJSON *json_array_in(cJSON *object, const char *name)
{
    cJSON *member = cJSON_GetObjectItemCaseSensitive(object, name);
    return member ? member : cJSON_AddArrayToObject(object, name);
}

cJSON *json_push_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

void json_set_floats(cJSON *object, const char *name, const float *values, int count)
{
    cJSON_AddItemToObject(object, name, cJSON_CreateFloatArray(values, count));
}

cJSON *glb_import_extension(cJSON *object)
{
    return json_object_in(json_object_in(object, "extensions"), "TUMBLE_import");
}

uint32_t glb_add(glb *glb, glb_collection collection, cJSON **item)
{
    static const char *const names[GLB_COLLECTION_COUNT] = {
        "accessors", "animations", "bufferViews", "cameras", "images",  "materials",
        "meshes",    "nodes",      "samplers",    "skins",   "textures"};
    *item = json_push_object(json_array_in(glb->root, names[collection]));
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers.
    OR_EXIT(LIST_ADD(glb->items[collection], *item));
    return (uint32_t)glb->items[collection].count - 1;
}

uint32_t glb_add_view(glb *glb, const void *bytes, size_t size)
{
    cJSON *view;
    const uint32_t index = glb_add(glb, GLB_BUFFER_VIEWS, &view);
    cJSON_AddNumberToObject(view, "buffer", 0);
    cJSON_AddNumberToObject(view, "byteOffset", (double)glb->binary.count);
    cJSON_AddNumberToObject(view, "byteLength", (double)size);
    OR_EXIT(LIST_APPEND(glb->binary, bytes, size));
    while (glb->binary.count % 4)
        OR_EXIT(LIST_ADD(glb->binary, 0));
    return index;
}

uint32_t glb_add_accessor(glb *glb, const void *values, size_t count, uint32_t width,
                          glb_component component)
{
    _Static_assert(ORDER_NATIVE == ORDER_LITTLE_ENDIAN, "the values are copied as they are");
    static const char *const types[] = {NULL, "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    assert(width < COUNT_OF(types) && types[width]);
    cJSON *accessor;
    const uint32_t index = glb_add(glb, GLB_ACCESSORS, &accessor);
    const size_t size = count * width * (component == GLB_UINT16 ? 2 : 4);
    cJSON_AddNumberToObject(accessor, "bufferView", glb_add_view(glb, values, size));
    cJSON_AddNumberToObject(accessor, "componentType", component);
    cJSON_AddNumberToObject(accessor, "count", (double)count);
    cJSON_AddStringToObject(accessor, "type", types[width]);
    return index;
}

void glb_set_floats(glb *glb, cJSON *owner, const char *name, const void *values, size_t count,
                    uint32_t width)
{
    cJSON_AddNumberToObject(owner, name, glb_add_accessor(glb, values, count, width, GLB_FLOAT));
}

cJSON *glb_add_primitive(glb *glb, cJSON *primitives, const uint32_t *indices, size_t count,
                         uint32_t size)
{
    assert(size >= 1 && size <= 3);
    cJSON *primitive = json_push_object(primitives);
    cJSON_AddNumberToObject(primitive, "mode", size == 3 ? 4 : size - 1);
    cJSON_AddNumberToObject(primitive, "indices",
                            glb_add_accessor(glb, indices, count, 1, GLB_UINT32));
    return primitive;
}

uint32_t glb_add_node(glb *glb, uint32_t parent, const char *name, const double matrix[16],
                      cJSON **node)
{
    const uint32_t index = glb_add(glb, GLB_NODES, node);
    if (*name)
        cJSON_AddStringToObject(*node, "name", name);
    if (matrix)
        cJSON_AddItemToObject(*node, "matrix", cJSON_CreateDoubleArray(matrix, 16));
    if (parent != GLB_NONE)
        cJSON_AddItemToArray(json_array_in(glb->items[GLB_NODES].items[parent], "children"),
                             cJSON_CreateNumber(index));
    return index;
}

void glb_add_channel(glb *glb, glb_clip *clip, uint32_t node, const char *path, glb_keys keys)
{
    cJSON *sampler = json_push_object(json_array_in(clip->json, "samplers"));
    glb_set_floats(glb, sampler, "input", keys.seconds, keys.count, 1);
    glb_set_floats(glb, sampler, "output", keys.values, keys.value_count / keys.width, keys.width);
    cJSON *channel = json_push_object(json_array_in(clip->json, "channels"));
    cJSON_AddNumberToObject(channel, "sampler", clip->channel_count++);
    cJSON_AddNumberToObject(json_object_in(channel, "target"), "node", node);
    cJSON_AddStringToObject(json_object_in(channel, "target"), "path", path);
}

void glb_ignore(glb *glb, const char *what)
{
    cJSON_AddItemToArray(json_array_in(glb_import_extension(glb->root), "ignored"),
                         cJSON_CreateString(what));
}

void glb_send(glb *glb)
{
    cJSON_AddNumberToObject(json_push_object(json_array_in(glb->root, "buffers")), "byteLength",
                            (double)glb->binary.count);
    const char *json = cJSON_PrintUnformatted(glb->root);
    OR_EXIT(json);
    const size_t length = strlen(json), padded = (length + 3) / 4 * 4;
    const size_t size = 28 + padded + glb->binary.count;
    if (size > UINT32_MAX)
        host_fail("converts to more than the 4 GiB that a GLB can hold");
    // The three tags are "glTF", "JSON" and "BIN".
    const uint32_t start[] = {0x46546c67, 2, (uint32_t)size, (uint32_t)padded, 0x4e4f534a};
    const uint32_t middle[] = {(uint32_t)glb->binary.count, 0x004e4942};
    const host_file pieces[] = {
        {(const char *)start, sizeof start},
        {json, length},
        {"   ", padded - length},
        {(const char *)middle, sizeof middle},
        {(const char *)glb->binary.items, glb->binary.count},
    };
    host_send_scene(pieces, COUNT_OF(pieces));
}
