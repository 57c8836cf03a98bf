#include "importers/glb.h"

#include "base/bytes.h"
#include "os/thread.h"

#include <math.h>
#include <stdio.h>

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

static void *add_empty_view(glb *glb, size_t size, uint32_t *index)
{
    cJSON *view;
    *index = glb_add(glb, GLB_BUFFER_VIEWS, &view);
    cJSON_AddNumberToObject(view, "buffer", 0);
    cJSON_AddNumberToObject(view, "byteOffset", (double)glb->binary_size);
    cJSON_AddNumberToObject(view, "byteLength", (double)size);
    const size_t padded = (size + 3) / 4 * 4;
    char *bytes = memory_allocate(padded, 1);
    OR_EXIT(bytes && LIST_ADD(glb->views, (host_file){bytes, padded}));
    memset(bytes + size, 0, padded - size);
    glb->binary_size += padded;
    return bytes;
}

uint32_t glb_add_view(glb *glb, const void *bytes, size_t size)
{
    uint32_t index;
    memcpy(add_empty_view(glb, size, &index), bytes, size);
    return index;
}

void *glb_add_accessor(glb *glb, cJSON *owner, const char *name, size_t count, uint32_t width,
                       glb_component component)
{
    _Static_assert(ORDER_NATIVE == ORDER_LITTLE_ENDIAN, "the values are sent as they are");
    static const char *const types[] = {NULL, "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    static mutex accessors_mutex = MUTEX_INITIALIZER;
    assert(width < COUNT_OF(types) && types[width]);
    cJSON *accessor;
    uint32_t view;
    mutex_lock(&accessors_mutex);
    const uint32_t index = glb_add(glb, GLB_ACCESSORS, &accessor);
    void *values = add_empty_view(glb, count * width * 4, &view);
    mutex_unlock(&accessors_mutex);
    cJSON_AddNumberToObject(owner, name, index);
    cJSON_AddNumberToObject(accessor, "bufferView", view);
    cJSON_AddNumberToObject(accessor, "componentType", component);
    cJSON_AddNumberToObject(accessor, "count", (double)count);
    cJSON_AddStringToObject(accessor, "type", types[width]);
    return values;
}

void glb_set_floats(glb *glb, cJSON *owner, const char *name, const void *values, size_t count,
                    uint32_t width)
{
    memcpy(glb_add_accessor(glb, owner, name, count, width, GLB_FLOAT), values,
           count * width * sizeof(float));
}

cJSON *glb_add_primitive(glb *glb, cJSON *primitives, uint32_t **indices, size_t count,
                         uint32_t size)
{
    assert(size >= 1 && size <= 3);
    cJSON *primitive = json_push_object(primitives);
    cJSON_AddNumberToObject(primitive, "mode", size == 3 ? 4 : size - 1);
    *indices = glb_add_accessor(glb, primitive, "indices", count, 1, GLB_UINT32);
    return primitive;
}

void glb_use_primitive(cJSON *mesh, const cJSON *primitive, uint32_t material)
{
    cJSON *copy = cJSON_Duplicate(primitive, true);
    cJSON_AddItemToArray(json_array_in(mesh, "primitives"), copy);
    if (material != GLB_NONE)
        cJSON_AddNumberToObject(copy, "material", material);
}

cJSON *glb_add_texture(glb *glb, cJSON *owner, const char *member, uint32_t image, glb_wrap across,
                       glb_wrap down)
{
    cJSON *info = json_object_in(owner, member), *texture, *sampler;
    cJSON_AddNumberToObject(info, "index", glb_add(glb, GLB_TEXTURES, &texture));
    cJSON_AddNumberToObject(texture, "source", image);
    cJSON_AddNumberToObject(texture, "sampler", glb_add(glb, GLB_SAMPLERS, &sampler));
    cJSON_AddNumberToObject(sampler, "wrapS", across);
    cJSON_AddNumberToObject(sampler, "wrapT", down);
    return info;
}

// cJSON would print each number, scan it and print it again, which is slow for many nodes.
static void set_matrix(cJSON *node, const double matrix[16])
{
    char text[16 * sizeof ",-1.2345678901234567e-308"], *end = text;
    for (int i = 0; i < 16; i++) {
        const double value = isfinite(matrix[i]) ? matrix[i] : 1e300; // The library refuses both.
        *end++ = i ? ',' : '[';
        if (value == 0 || value == 1)
            *end++ = (char)('0' + value);
        else
            end += snprintf(end, (size_t)(text + sizeof text - end), "%.17g", value);
    }
    memcpy(end, "]", 2);
    cJSON_AddRawToObject(node, "matrix", text);
}

uint32_t glb_add_node(glb *glb, uint32_t parent, const char *name, const double matrix[16],
                      cJSON **node)
{
    const uint32_t index = glb_add(glb, GLB_NODES, node);
    if (*name)
        cJSON_AddStringToObject(*node, "name", name);
    if (matrix)
        set_matrix(*node, matrix);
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
                            (double)glb->binary_size);
    const char *json = cJSON_PrintUnformatted(glb->root);
    OR_EXIT(json);
    const size_t length = strlen(json), padded = (length + 3) / 4 * 4;
    const size_t size = 28 + padded + glb->binary_size;
    if (size > UINT32_MAX)
        host_fail("converts to more than the 4 GiB that a GLB can hold");
    // The three tags are "glTF", "JSON" and "BIN".
    const uint32_t start[] = {0x46546c67, 2, (uint32_t)size, (uint32_t)padded, 0x4e4f534a};
    const uint32_t middle[] = {(uint32_t)glb->binary_size, 0x004e4942};
    const host_file pieces[] = {
        {(const char *)start, sizeof start},
        {json, length},
        {"   ", padded - length},
        {(const char *)middle, sizeof middle},
    };
    LIST_OF(host_file) all = {0};
    OR_EXIT(LIST_APPEND(all, pieces, COUNT_OF(pieces)) &&
            LIST_APPEND(all, glb->views.items, glb->views.count));
    host_send_scene(all.items, all.count);
}
