#include "load/assimp/gltf_mend.h"

#include "os/memory.h"
#include "os/path.h"

#include <SDL_endian.h>
#include <cJSON.h>
#include <string.h>

enum { GLTF_FLOAT = 5126 };

// A GLB's own header, and that of its first chunk, which is the JSON. All are little-endian.
typedef struct glb_header {
    char magic[4];
    uint32_t version, file_size, json_size, chunk_type;
} glb_header;

typedef struct mender {
    reader *reader;
    cJSON *document;
    bool *is_quantized; // For each accessor.
    int accessor_count;
    bool has_changed;
} mender;

static cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static cJSON *first_in(const cJSON *object, const char *name)
{
    const cJSON *list = member(object, name);
    return list ? list->child : NULL;
}

static void remove_member(mender *mender, cJSON *object, cJSON *removed)
{
    mender->has_changed |= removed != NULL;
    cJSON_Delete(cJSON_DetachItemViaPointer(object, removed));
}

// They are not drawn, and one without bind matrices crashes Assimp 5.2.
static void remove_skins(mender *mender)
{
    for (cJSON *node = first_in(mender->document, "nodes"); node; node = node->next)
        remove_member(mender, node, member(node, "skin"));
}

// An image in WebP or KTX is named by an extension, which Assimp does not look in.
static bool expose_images(mender *mender)
{
    for (cJSON *texture = first_in(mender->document, "textures"); texture;
         texture = texture->next) {
        const cJSON *source = member(first_in(texture, "extensions"), "source");
        if (member(texture, "source") || !cJSON_IsNumber(source))
            continue;
        mender->has_changed = true;
        if (!cJSON_AddNumberToObject(texture, "source", source->valueint))
            return reader_out_of_memory(mender->reader);
    }
    return true;
}

static bool list_quantized(mender *mender)
{
    mender->accessor_count = cJSON_GetArraySize(member(mender->document, "accessors"));
    mender->is_quantized = memory_zeroed((size_t)mender->accessor_count, sizeof(bool));
    const cJSON *accessor = first_in(mender->document, "accessors");
    for (int i = 0; mender->is_quantized && accessor; accessor = accessor->next, i++) {
        const cJSON *type = member(accessor, "componentType");
        mender->is_quantized[i] = type && type->valueint != GLTF_FLOAT;
    }
    return mender->is_quantized || reader_out_of_memory(mender->reader);
}

// Assimp takes their whole numbers for floats.
static bool remove_quantized(mender *mender, cJSON *attributes)
{
    reader *reader = mender->reader;
    for (cJSON *next = cJSON_IsObject(attributes) ? attributes->child : NULL; next;) {
        cJSON *attribute = next;
        next = next->next;
        const int accessor = cJSON_IsNumber(attribute) ? attribute->valueint : -1;
        if (accessor < 0 || accessor >= mender->accessor_count || !mender->is_quantized[accessor])
            continue;
        const char *name = attribute->string;
        if (strcmp(name, "POSITION") == 0)
            return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                               "has quantised positions, which Assimp cannot read; export it "
                               "without quantisation (in gltfpack, -noq)");
        if (strcmp(name, "TEXCOORD_0") == 0)
            reader_warn(reader, reader->source.path, 0,
                        "Assimp cannot read quantised texture coordinates; a mesh is untextured");
        if (strcmp(name, "NORMAL") == 0 || strstr(name, "TEXCOORD_") == name)
            remove_member(mender, attributes, attribute);
    }
    return true;
}

static bool mend_document(mender *mender)
{
    for (const cJSON *name = first_in(mender->document, "extensionsRequired"); name;
         name = name->next)
        if (cJSON_IsString(name) && strstr(name->valuestring, "_meshopt_compression"))
            return reader_fail(mender->reader, TUMBLE_ERROR_UNSUPPORTED,
                               "needs %s, which Assimp cannot read; export it uncompressed",
                               name->valuestring);
    remove_skins(mender);
    if (!expose_images(mender) || !list_quantized(mender))
        return false;
    for (const cJSON *mesh = first_in(mender->document, "meshes"); mesh; mesh = mesh->next)
        for (const cJSON *piece = first_in(mesh, "primitives"); piece; piece = piece->next)
            if (!remove_quantized(mender, member(piece, "attributes")))
                return false;
    return true;
}

// `header` is NULL for a file that is only JSON. False is out of memory.
static bool fill_patch(file_patch *patch, const char *json, glb_header *header, uint64_t old_size)
{
    const size_t start = header ? sizeof *header : 0, length = strlen(json);
    const size_t size = start + (length + 3) / 4 * 4;
    patch->bytes = memory_allocate(size, 1);
    if (!patch->bytes)
        return false;
    patch->size = size;
    memset(patch->bytes, ' ', size);
    memcpy(patch->bytes + start, json, length);
    if (header) {
        header->file_size = SDL_SwapLE32((uint32_t)(old_size - patch->replaced_size + size));
        header->json_size = SDL_SwapLE32((uint32_t)(size - start));
        memcpy(patch->bytes, header, start);
    }
    return true;
}

bool gltf_mend(reader *reader, file_patch *patch)
{
    const source *source = &reader->source;
    glb_header header;
    const bool is_glb = source_read(source, 0, &header, sizeof header) &&
                        memcmp(header.magic, "glTF", 4) == 0 && SDL_SwapLE32(header.version) == 2;
    const size_t start = is_glb ? sizeof header : 0;
    const size_t size = is_glb ? SDL_SwapLE32(header.json_size) : (size_t)source->size;
    if (size > source->size - start || (!is_glb && !path_has_extension(source->path, ".gltf")))
        return true;
    char *json = memory_allocate(size, 1);
    if (!json)
        return reader_out_of_memory(reader);
    mender mender = {.reader = reader};
    if (source_read(source, start, json, size))
        mender.document = cJSON_ParseWithLength(json, size);
    free(json);

    // JSON that cannot be parsed has nothing to mend, and Assimp will say what is wrong with it.
    bool is_mended = mend_document(&mender);
    if (is_mended && mender.has_changed) {
        patch->replaced_size = start + size;
        char *mended = cJSON_PrintUnformatted(mender.document);
        is_mended = (mended && fill_patch(patch, mended, is_glb ? &header : NULL, source->size)) ||
                    reader_out_of_memory(reader);
        cJSON_free(mended);
    }
    cJSON_Delete(mender.document);
    free(mender.is_quantized);
    return is_mended;
}
