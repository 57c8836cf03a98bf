// tumble-import-assimp: has Assimp parse a model, and writes Assimp's scene as a GLB.
//
// Little is checked here. The library checks every index in the GLB, and a crash is only an error.
#include "base/bytes.h"
#include "base/name_table.h"
#include "importers/glb.h"
#include "importers/host.h"
#include "math/srgb.h"
#include "os/path.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/material.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stdio.h>

typedef struct converter {
    const char *model_name;
    char stem[256]; // The model's name without its extension.
    const struct aiScene *scene;
    glb glb;
    LIST_OF(const struct aiNode *) nodes; // In the GLB's order.
    // Bones and channels name their nodes. `named_nodes` has the first node of each name.
    name_table node_names;
    LIST_OF(uint32_t) named_nodes;
    name_table image_names; // In the GLB's order.
    cJSON **primitives;     // For each of Assimp's meshes, an array of them; NULL until needed.
} converter;

// Parsing

static host_job job;

// Assimp knows the model by its file name alone. The bytes are NULL if the file is missing.
static byte_span fetch(const char *name)
{
    const char *path =
        strcmp(name, path_file_name(job.path)) == 0 ? job.path : host_find(name, job.path);
    const host_file file = path ? host_open(path) : (host_file){0};
    return (byte_span){(const uint8_t *)file.bytes, file.size};
}

typedef struct open_file {
    struct aiFile file; // It comes first, so that a pointer to it is a pointer to the whole.
    byte_span content;
    size_t offset;
} open_file;

static size_t tell_offset(struct aiFile *file)
{
    return ((open_file *)file)->offset;
}

static size_t tell_size(struct aiFile *file)
{
    return ((open_file *)file)->content.size;
}

static size_t read_file(struct aiFile *file, char *bytes, size_t size, size_t count)
{
    open_file *open = (open_file *)file;
    count = MIN(count, size ? (open->content.size - open->offset) / size : 0);
    memcpy(bytes, open->content.bytes + open->offset, count * size);
    open->offset += count * size;
    return count;
}

// A step back arrives as a huge offset, which wraps around.
static enum aiReturn seek_file(struct aiFile *file, size_t offset, enum aiOrigin origin)
{
    if (origin != aiOrigin_SET)
        offset += origin == aiOrigin_CUR ? tell_offset(file) : tell_size(file);
    if (offset > tell_size(file))
        return aiReturn_FAILURE;
    ((open_file *)file)->offset = offset;
    return aiReturn_SUCCESS;
}

static struct aiFile *open_path(struct aiFileIO *interface, const char *path, const char *mode)
{
    (void)interface, (void)mode;
    const byte_span content = fetch(path);
    if (!content.bytes)
        return NULL;
    open_file *open = host_allocate(1, sizeof *open);
    *open = (open_file){{.ReadProc = read_file,
                         .TellProc = tell_offset,
                         .FileSizeProc = tell_size,
                         .SeekProc = seek_file},
                        .content = content};
    return &open->file;
}

static void close_file(struct aiFileIO *interface, struct aiFile *file)
{
    (void)interface;
    free(file);
}

// The frame matters only for MD2.
static const struct aiScene *parse(const char *name, int frame)
{
    struct aiPropertyStore *properties = aiCreatePropertyStore();
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_MD2_KEYFRAME, frame);
    // LightWave projects textures onto planes, cylinders and spheres, which need coordinates.
    const struct aiScene *scene = aiImportFileExWithProperties(
        name, aiProcess_GenUVCoords, &(struct aiFileIO){open_path, close_file, NULL}, properties);
    aiReleasePropertyStore(properties);
    if (!scene && strstr(aiGetErrorString(), "bad_alloc"))
        host_out_of_memory();
    if (!scene && bytes_match(fetch(name), 8, "LWOB"))
        host_fail("is in LightWave 5's format, on which this Assimp fails; save it as LWO2");
    if (!scene)
        host_fail("Assimp cannot read it: %s", aiGetErrorString());
    return scene;
}

// Materials

static float get_number(const struct aiMaterial *material, const char *key, unsigned type,
                        unsigned index, float otherwise)
{
    float value;
    const bool is_there =
        aiGetMaterialFloatArray(material, key, type, index, &value, NULL) == AI_SUCCESS;
    return is_there && isfinite(value) ? value : otherwise;
}

static struct aiColor4D get_color(const struct aiMaterial *material, const char *key, unsigned type,
                                  unsigned index, float grey)
{
    struct aiColor4D color;
    const bool is_there = aiGetMaterialColor(material, key, type, index, &color) == AI_SUCCESS;
    return is_there ? color : (struct aiColor4D){grey, grey, grey, 1};
}

// The formats' colours are sRGB, and glTF's are linear.
static void store_linear(float linear[3], struct aiColor4D color)
{
    linear[0] = srgb_to_linear(color.r);
    linear[1] = srgb_to_linear(color.g);
    linear[2] = srgb_to_linear(color.b);
}

// Writes bare texels as a TGA file. AMF's have only the channels that the hint lists with a depth,
// as in "rgba8880". Any other format's are blue, green, red and alpha, as a TGA's are.
static uint32_t add_texels(glb *glb, const struct aiTexture *texture)
{
    enum { HEADER_SIZE = 18 };
    const uint32_t width = texture->mWidth, height = texture->mHeight;
    if (width > UINT16_MAX || height > UINT16_MAX)
        host_fail("has a texture of %u by %u pixels", width, height);
    const size_t size = HEADER_SIZE + (size_t)width * height * 4;
    uint8_t *tga = host_allocate(size, 1);
    // True colour, 32 bits with 8 of alpha, and the top row first.
    const uint8_t header[HEADER_SIZE] = {[2] = 2,
                                         [12] = (uint8_t)width,
                                         (uint8_t)(width >> 8),
                                         (uint8_t)height,
                                         (uint8_t)(height >> 8),
                                         32,
                                         0x28};
    memcpy(tga, header, sizeof header);
    const char *hint = texture->achFormatHint;
    const uint8_t *from = (const uint8_t *)texture->pcData;
    const bool is_rgba = strncmp(hint, "rgba", 4) == 0;
    for (uint8_t *texel = tga + HEADER_SIZE; texel < tga + size; texel += 4)
        for (int i = 0; i < 4; i++)
            texel[is_rgba && i < 3 ? 2 - i : i] = !is_rgba || hint[4 + i] == '8' ? *from++
                                                  : i == 3                       ? 255
                                                                                 : 0;
    const uint32_t view = glb_add_view(glb, tga, size);
    free(tga);
    return view;
}

// A name is a file's, which the library then looks for, or "*" and an embedded texture's number.
static uint32_t add_image(converter *out, const char *name)
{
    const uint32_t index = name_table_add(&out->image_names, name);
    OR_EXIT(index != NO_NAME);
    if (index < out->glb.items[GLB_IMAGES].count)
        return index;
    cJSON *image;
    glb_add(&out->glb, GLB_IMAGES, &image);
    const unsigned long number = name[0] == '*' ? strtoul(name + 1, NULL, 10) : UINT32_MAX;
    if (number >= out->scene->mNumTextures) {
        cJSON_AddStringToObject(image, "uri", name);
        return index;
    }
    // With no height the texture is a file, and the width is the file's size.
    const struct aiTexture *texture = out->scene->mTextures[number];
    cJSON_AddNumberToObject(image, "bufferView",
                            texture->mHeight
                                ? add_texels(&out->glb, texture)
                                : glb_add_view(&out->glb, texture->pcData, texture->mWidth));
    return index;
}

// Many an MD2 names no skin, because the game chose one. Assimp then invents a name, and the image
// that is named after the model is taken instead, if there is one.
static bool find_skin(const converter *out, struct aiString *name)
{
    static const char *const extensions[] = {"png", "tga", "jpg", "bmp", "pcx"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        snprintf(name->data, sizeof name->data, "%s.%s", out->stem, extensions[i]);
        if (fetch(name->data).bytes)
            return true;
    }
    return false;
}

static glb_wrap wrap_of(float mode)
{
    return mode == aiTextureMapMode_Mirror  ? GLB_MIRROR
           : mode == aiTextureMapMode_Clamp ? GLB_CLAMP
                                            : GLB_REPEAT;
}

// Gives `owner` a textureInfo called `member`, if the material has such a texture.
static bool add_texture(converter *out, const struct aiMaterial *material, enum aiTextureType type,
                        cJSON *owner, const char *member)
{
    struct aiString name;
    if (aiGetMaterialString(material, AI_MATKEY_TEXTURE(type, 0), &name) != AI_SUCCESS ||
        name.length == 0 ||
        (strcmp(name.data, "$texture_dummy.bmp") == 0 && !find_skin(out, &name)))
        return false;
    cJSON *info =
        glb_add_texture(&out->glb, owner, member, add_image(out, name.data),
                        wrap_of(get_number(material, AI_MATKEY_MAPPINGMODE_U(type, 0), 0)),
                        wrap_of(get_number(material, AI_MATKEY_MAPPINGMODE_V(type, 0), 0)));
    // An offset, a scale and a rotation, for coordinates whose v runs upward. glTF's runs down.
    float placed[5] = {0, 0, 1, 1, 0};
    aiGetMaterialFloatArray(material, AI_MATKEY_UVTRANSFORM(type, 0), placed,
                            &(unsigned){COUNT_OF(placed)});
    cJSON *transform = json_object_in(json_object_in(info, "extensions"), "KHR_texture_transform");
    json_set_floats(transform, "offset", (float[]){placed[0], 1 - placed[1] - placed[3]}, 2);
    json_set_floats(transform, "scale", placed + 2, 2);
    return true;
}

static void add_material(converter *out, const struct aiMaterial *from)
{
    cJSON *material;
    glb_add(&out->glb, GLB_MATERIALS, &material);
    struct aiString name = {0};
    aiGetMaterialString(from, AI_MATKEY_NAME, &name);
    cJSON_AddStringToObject(material, "name", name.data);
    cJSON_AddTrueToObject(material, "doubleSided");
    cJSON *base = json_object_in(material, "pbrMetallicRoughness");
    cJSON *classic = glb_import_extension(material);

    const struct aiColor4D diffuse = get_color(from, AI_MATKEY_COLOR_DIFFUSE, 0.8f);
    // Exporters disagree on which end of the scale is solid, and nobody means invisible.
    const float opacity = saturate(get_number(from, AI_MATKEY_OPACITY, diffuse.a));
    float color[4] = {[3] = opacity > 0 ? opacity : 1};
    store_linear(color, diffuse);
    json_set_floats(base, "baseColorFactor", color, 4);

    const struct aiColor4D specular = get_color(from, AI_MATKEY_COLOR_SPECULAR, 0);
    const float strength = saturate(get_number(from, AI_MATKEY_SHININESS_STRENGTH, 1));
    json_set_floats(classic, "specular",
                    (float[]){specular.r * strength, specular.g * strength, specular.b * strength},
                    3);
    cJSON_AddNumberToObject(classic, "shininess", get_number(from, AI_MATKEY_SHININESS, 0));

    add_texture(out, from, aiTextureType_DIFFUSE, base, "baseColorTexture");
    add_texture(out, from, aiTextureType_OPACITY, classic, "opacityTexture");
    if (!add_texture(out, from, aiTextureType_NORMALS, material, "normalTexture"))
        add_texture(out, from, aiTextureType_HEIGHT, classic, "bumpTexture");
    store_linear(color, get_color(from, AI_MATKEY_COLOR_EMISSIVE, 0));
    const bool glows = color[0] + color[1] + color[2] > 0;
    const bool has_map =
        add_texture(out, from, aiTextureType_EMISSIVE, material, "emissiveTexture");
    if (has_map && !glows)
        color[0] = color[1] = color[2] = 1;
    // In the renderers that these formats were made for, the colour map multiplies the emission.
    if (!has_map && glows)
        add_texture(out, from, aiTextureType_DIFFUSE, material, "emissiveTexture");
    json_set_floats(material, "emissiveFactor", color, 3);
}

// Assimp invents a dark grey material for surfaces that have none, where tumble has its own. For an
// X file that material has no name.
static bool is_invented(const converter *out, uint32_t index)
{
    const cJSON *material = out->glb.items[GLB_MATERIALS].items[index];
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(material, "name"));
    const struct aiColor4D color =
        get_color(out->scene->mMaterials[index], AI_MATKEY_COLOR_DIFFUSE, 0);
    return !cJSON_HasObjectItem(cJSON_GetObjectItem(material, "pbrMetallicRoughness"),
                                "baseColorTexture") &&
           (strcmp(name, AI_DEFAULT_MATERIAL_NAME) == 0 || strcmp(name, "%%%DEFAULT") == 0 ||
            (!*name && color.r == 0.5f && color.g == 0.5f && color.b == 0.5f));
}

// Meshes

static cJSON *convert_vertices(converter *out, const struct aiMesh *mesh)
{
    cJSON *attributes = cJSON_CreateObject();
    const size_t count = mesh->mNumVertices;
    glb_set_floats(&out->glb, attributes, "POSITION", mesh->mVertices, count, 3);
    if (mesh->mNormals)
        glb_set_floats(&out->glb, attributes, "NORMAL", mesh->mNormals, count, 3);
    const float wanted = get_number(out->scene->mMaterials[mesh->mMaterialIndex],
                                    AI_MATKEY_UVWSRC(aiTextureType_DIFFUSE, 0), 0);
    const int set = (int)CLAMP(wanted, 0, AI_MAX_NUMBER_OF_TEXTURECOORDS - 1);
    const struct aiVector3D *texcoords = mesh->mTextureCoords[mesh->mTextureCoords[set] ? set : 0];
    float *values = host_allocate(count, 3 * sizeof *values);
    for (size_t i = 0; texcoords && i < count; i++) {
        values[2 * i] = texcoords[i].x;
        values[2 * i + 1] = 1 - texcoords[i].y;
    }
    if (texcoords)
        glb_set_floats(&out->glb, attributes, "TEXCOORD_0", values, count, 2);
    // Assimp gives an AMF without colours transparent black ones.
    bool has_colors = false;
    for (size_t i = 0; mesh->mColors[0] && i < count; i++) {
        const struct aiColor4D color = mesh->mColors[0][i];
        has_colors |= color.r + color.g + color.b + color.a > 0;
        store_linear(values + 3 * i, color);
    }
    if (has_colors)
        glb_set_floats(&out->glb, attributes, "COLOR_0", values, count, 3);
    free(values);
    return attributes;
}

// Adds the mesh's points, lines or polygons, as `size` is 1, 2 or 3. A polygon becomes a fan, which
// starts at another vertex than the fan before it so that the library can tell the two apart.
static void add_primitive(converter *out, cJSON *primitives, const struct aiMesh *mesh,
                          const cJSON *attributes, uint32_t size)
{
    LIST_OF(uint32_t) indices = {0};
    for (const struct aiFace *face = mesh->mFaces; face < mesh->mFaces + mesh->mNumFaces; face++) {
        const uint32_t count = face->mNumIndices;
        if (MIN(count, 3) != size)
            continue;
        const uint32_t hub =
            size == 3 && indices.count && indices.items[indices.count - 3] == face->mIndices[0];
        for (uint32_t i = 0; i + size <= count; i++)
            for (uint32_t corner = 0; corner < size; corner++)
                OR_EXIT(
                    LIST_ADD(indices, face->mIndices[(hub + (corner ? i + corner : 0)) % count]));
    }
    if (indices.count == 0)
        return;
    uint32_t *sent;
    cJSON *primitive = glb_add_primitive(&out->glb, primitives, &sent, indices.count, size);
    memcpy(sent, indices.items, indices.count * sizeof *sent);
    cJSON_AddItemToObject(primitive, "attributes", cJSON_Duplicate(attributes, true));
    if (!is_invented(out, mesh->mMaterialIndex))
        cJSON_AddNumberToObject(primitive, "material", mesh->mMaterialIndex);
    LIST_FREE(indices);
}

static const cJSON *primitives_of(converter *out, uint32_t index)
{
    if (!out->primitives[index]) {
        const struct aiMesh *mesh = out->scene->mMeshes[index];
        const cJSON *attributes = convert_vertices(out, mesh);
        out->primitives[index] = cJSON_CreateArray();
        for (uint32_t size = 1; size <= 3; size++)
            add_primitive(out, out->primitives[index], mesh, attributes, size);
    }
    return out->primitives[index];
}

// Nodes and skins

// Assimp's matrices are stored by rows, and glTF's by columns.
static struct aiMatrix4x4 by_columns(struct aiMatrix4x4 matrix)
{
    aiTransposeMatrix4(&matrix);
    return matrix;
}

static uint32_t add_node(converter *out, const struct aiNode *from)
{
    cJSON *node;
    const uint32_t index = glb_add(&out->glb, GLB_NODES, &node);
    const char *name = from->mName.data;
    const uint32_t number = name_table_add(&out->node_names, name);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers.
    OR_EXIT(number != NO_NAME && LIST_ADD(out->nodes, from) &&
            (number < out->named_nodes.count || LIST_ADD(out->named_nodes, index)));
    // The names that Assimp invents are like "<MD5_Mesh>" and "$dummy_root".
    const bool is_named = *name && *name != '<' && *name != '$';
    if (is_named || from->mNumMeshes)
        cJSON_AddStringToObject(node, "name", is_named ? name : out->stem);
    const struct aiMatrix4x4 matrix = by_columns(from->mTransformation);
    float numbers[16];
    memcpy(numbers, &matrix, sizeof numbers);
    json_set_floats(node, "matrix", numbers, 16);
    for (uint32_t i = 0; i < from->mNumChildren; i++)
        cJSON_AddItemToArray(json_array_in(node, "children"),
                             cJSON_CreateNumber(add_node(out, from->mChildren[i])));
    return index;
}

static uint32_t find_node(const converter *out, const struct aiString *name)
{
    const uint32_t number = name_table_find(&out->node_names, name->data);
    return number == NO_NAME ? NO_NAME : out->named_nodes.items[number];
}

// Adds as many sets of four joints and weights as the mesh's busiest vertex needs. The mesh's bone
// i is joint `first_joint` + i.
static void add_weights(converter *out, cJSON *attributes, const struct aiMesh *mesh,
                        size_t first_joint)
{
    enum { MAX_SETS = 8 };
    const size_t count = mesh->mNumVertices;
    uint8_t *used = host_allocate(count, 1);
    float(*joints[MAX_SETS])[4] = {0}, (*weights[MAX_SETS])[4] = {0};
    for (uint32_t i = 0; i < mesh->mNumBones; i++) {
        for (uint32_t k = 0; k < mesh->mBones[i]->mNumWeights; k++) {
            const struct aiVertexWeight weight = mesh->mBones[i]->mWeights[k];
            if (weight.mVertexId >= count || used[weight.mVertexId] == 4 * MAX_SETS)
                continue;
            const int set = used[weight.mVertexId] / 4, slot = used[weight.mVertexId]++ % 4;
            if (!joints[set]) {
                char name[32];
                snprintf(name, sizeof name, "JOINTS_%d", set);
                joints[set] = glb_add_accessor(&out->glb, attributes, name, count, 4, GLB_FLOAT);
                snprintf(name, sizeof name, "WEIGHTS_%d", set);
                weights[set] = glb_add_accessor(&out->glb, attributes, name, count, 4, GLB_FLOAT);
                memset(joints[set], 0, count * sizeof **joints);
                memset(weights[set], 0, count * sizeof **weights);
            }
            joints[set][weight.mVertexId][slot] = (float)(first_joint + i);
            weights[set][weight.mVertexId][slot] = weight.mWeight;
        }
    }
    free(used);
}

// A node's meshes become one glTF mesh, and their bones one skin. The skin's first joint is the
// node itself, which keeps the vertices that no bone moves. A bone with no node stays with it too.
static void add_meshes_of_node(converter *out, uint32_t index)
{
    const struct aiNode *from = out->nodes.items[index];
    cJSON *node = out->glb.items[GLB_NODES].items[index], *mesh, *skin;
    cJSON_AddNumberToObject(node, "mesh", glb_add(&out->glb, GLB_MESHES, &mesh));
    const struct aiMatrix4x4 identity = {.a1 = 1, .b2 = 1, .c3 = 1, .d4 = 1};
    LIST_OF(int) joints = {0};
    LIST_OF(struct aiMatrix4x4) inverse_binds = {0};
    OR_EXIT(LIST_ADD(joints, (int)index) && LIST_ADD(inverse_binds, identity));
    for (uint32_t i = 0; i < from->mNumMeshes; i++) {
        const struct aiMesh *piece = out->scene->mMeshes[from->mMeshes[i]];
        for (const cJSON *at = primitives_of(out, from->mMeshes[i])->child; at; at = at->next) {
            cJSON *primitive = cJSON_Duplicate(at, true);
            cJSON_AddItemToArray(json_array_in(mesh, "primitives"), primitive);
            if (piece->mNumBones)
                add_weights(out, json_object_in(primitive, "attributes"), piece, joints.count);
        }
        for (uint32_t k = 0; k < piece->mNumBones; k++) {
            const struct aiBone *bone = piece->mBones[k];
            const uint32_t joint = find_node(out, &bone->mName);
            OR_EXIT(LIST_ADD(joints, (int)(joint == NO_NAME ? index : joint)) &&
                    LIST_ADD(inverse_binds,
                             joint == NO_NAME ? identity : by_columns(bone->mOffsetMatrix)));
        }
    }
    if (joints.count > UINT16_MAX)
        host_fail("has a mesh with more than %d bones", UINT16_MAX);
    if (joints.count > 1) {
        cJSON_AddNumberToObject(node, "skin", glb_add(&out->glb, GLB_SKINS, &skin));
        cJSON_AddItemToObject(skin, "joints",
                              cJSON_CreateIntArray(joints.items, (int)joints.count));
        glb_set_floats(&out->glb, skin, "inverseBindMatrices", inverse_binds.items, joints.count,
                       16);
    }
    LIST_FREE(joints);
    LIST_FREE(inverse_binds);
}

// Clips

typedef struct clip {
    glb_clip written;
    // The keys of the channel that is being gathered.
    LIST_OF(float) seconds, values;
} clip;

static clip begin_clip(converter *out, const char *name)
{
    clip clip = {0};
    glb_add(&out->glb, GLB_ANIMATIONS, &clip.written.json);
    cJSON_AddStringToObject(clip.written.json, "name", name);
    return clip;
}

static void add_key(clip *clip, double seconds, const float *values, size_t count)
{
    OR_EXIT(LIST_ADD(clip->seconds, (float)seconds) && LIST_APPEND(clip->values, values, count));
}

// Uses up the gathered keys, if there are any. `width` is that of the output's elements.
static void add_channel(converter *out, clip *clip, uint32_t node, const char *path, uint32_t width)
{
    if (clip->seconds.count == 0)
        return;
    glb_add_channel(&out->glb, &clip->written, node, path,
                    (glb_keys){clip->seconds.items, clip->values.items, clip->seconds.count,
                               clip->values.count, width});
    LIST_FREE(clip->seconds);
    LIST_FREE(clip->values);
}

static void add_vector_keys(clip *clip, const struct aiVectorKey *keys, uint32_t count, double rate)
{
    for (uint32_t i = 0; i < count; i++)
        add_key(clip, keys[i].mTime / rate,
                (float[]){keys[i].mValue.x, keys[i].mValue.y, keys[i].mValue.z}, 3);
}

static void add_animation(converter *out, const struct aiAnimation *animation)
{
    enum { USUAL_TICKS_PER_SECOND = 25 };
    const double rate =
        animation->mTicksPerSecond > 0 ? animation->mTicksPerSecond : USUAL_TICKS_PER_SECOND;
    clip clip = begin_clip(out, animation->mName.data);
    for (uint32_t i = 0; i < animation->mNumChannels; i++) {
        const struct aiNodeAnim *channel = animation->mChannels[i];
        const uint32_t node = find_node(out, &channel->mNodeName);
        if (node == NO_NAME)
            continue;
        add_vector_keys(&clip, channel->mPositionKeys, channel->mNumPositionKeys, rate);
        add_channel(out, &clip, node, "translation", 3);
        for (uint32_t k = 0; k < channel->mNumRotationKeys; k++) {
            const struct aiQuatKey key = channel->mRotationKeys[k];
            add_key(&clip, key.mTime / rate,
                    (float[]){key.mValue.x, key.mValue.y, key.mValue.z, key.mValue.w}, 4);
        }
        add_channel(out, &clip, node, "rotation", 4);
        add_vector_keys(&clip, channel->mScalingKeys, channel->mNumScalingKeys, rate);
        add_channel(out, &clip, node, "scale", 3);
    }
}

// What Assimp leaves out

static void add_differences(converter *out, cJSON *target, const char *name,
                            struct aiVector3D *moved, const struct aiVector3D *rest, size_t count)
{
    for (size_t i = 0; i < count; i++)
        aiVector3Subtract(&moved[i], &rest[i]);
    glb_set_floats(&out->glb, target, name, moved, count, 3);
}

// A frame's name is its clip's name and a number: "run4", "run004", or "pain203" of "pain2".
static void name_md2_clip(char name[17], byte_span file, uint32_t frame)
{
    enum { FRAME_SIZE_AT = 16, FRAMES_AT = 56, NAME_IN_FRAME = 24, NAME_SIZE = 16 };
    const size_t start = bytes_little_endian(file, FRAMES_AT, 4) + NAME_IN_FRAME +
                         (size_t)frame * bytes_little_endian(file, FRAME_SIZE_AT, 4);
    memset(name, 0, NAME_SIZE + 1);
    size_t length = 0;
    while (length < NAME_SIZE && (name[length] = (char)bytes_at(file, start + length)))
        length++;
    for (int i = 0;
         length > 0 && name[length - 1] >= '0' && name[length - 1] <= (i < 2 ? '9' : '0'); i++)
        name[--length] = '\0';
}

// An MD2 stores every vertex for every frame, and Assimp gives one frame at a time. Each frame
// becomes a morph target, and each run of frames with one name becomes a clip.
static void add_md2_frames(converter *out, byte_span file)
{
    enum { FRAME_COUNT_AT = 40, FRAMES_PER_SECOND = 10 };
    const uint32_t count = bytes_little_endian(file, FRAME_COUNT_AT, 4);
    if (count < 2 || out->glb.items[GLB_MESHES].count != 1)
        return;
    const struct aiMesh *rest = out->scene->mMeshes[0];
    cJSON *primitive = json_array_in(out->glb.items[GLB_MESHES].items[0], "primitives")->child;
    for (uint32_t frame = 0; frame < count; frame++) {
        const struct aiScene *posed = parse(out->model_name, (int)frame);
        const struct aiMesh *mesh = posed->mMeshes[0];
        cJSON *target = json_push_object(json_array_in(primitive, "targets"));
        add_differences(out, target, "POSITION", mesh->mVertices, rest->mVertices,
                        rest->mNumVertices);
        add_differences(out, target, "NORMAL", mesh->mNormals, rest->mNormals, rest->mNumVertices);
        aiReleaseImport(posed);
    }
    uint32_t node = 0;
    while (out->nodes.items[node]->mNumMeshes == 0)
        node++;
    float *weights = host_allocate(count, sizeof *weights);
    char name[17], next[17];
    name_md2_clip(next, file, 0);
    for (uint32_t frame = 0; frame < count;) {
        memcpy(name, next, sizeof name);
        clip clip = begin_clip(out, name);
        for (; frame < count && strcmp(name, next) == 0; name_md2_clip(next, file, ++frame)) {
            weights[frame] = 1;
            add_key(&clip, (double)clip.seconds.count / FRAMES_PER_SECOND, weights, count);
            weights[frame] = 0;
        }
        add_channel(out, &clip, node, "weights", 1);
    }
    free(weights);
}

// Returns the length in metres of the unit that the root element of an AMF states.
static double read_amf_unit(byte_span file)
{
    static const struct {
        const char *name;
        double meters;
    } units[] = {{"inch", 0.0254}, {"feet", 0.3048}, {"meter", 1}, {"micron", 1e-6}};
    const char *tag = strstr((const char *)file.bytes, "<amf");
    const char *unit = tag ? strstr(tag, "unit") : NULL;
    if (unit && unit < tag + strcspn(tag, ">")) {
        unit += strlen("unit") + strspn(unit + strlen("unit"), " =\"'");
        for (size_t i = 0; i < COUNT_OF(units); i++)
            if (strncmp(unit, units[i].name, strlen(units[i].name)) == 0)
                return units[i].meters;
    }
    return 1e-3;
}

// Assimp turns every format but AMF to have y up.
static void begin_scene(converter *out, byte_span file)
{
    const bool is_amf = path_has_extension(out->model_name, ".amf");
    glb_begin(&out->glb, is_amf ? "z" : "y", is_amf ? read_amf_unit(file) : 0);
    cJSON_AddTrueToObject(glb_import_extension(out->glb.root), "polygons");
    if (out->scene->mNumCameras)
        glb_ignore(&out->glb, "cameras");
    if (out->scene->mNumLights)
        glb_ignore(&out->glb, "lights");
}

int main(int argc, char **argv)
{
    static converter out;
    job = host_begin(argc, argv);
    host_seal();
    out.model_name = path_file_name(job.path);
    snprintf(out.stem, sizeof out.stem, "%.*s",
             (int)(path_extension(out.model_name) - out.model_name), out.model_name);
    const struct aiScene *scene = out.scene = parse(out.model_name, 0);
    const byte_span file = {(const uint8_t *)job.model.bytes, job.model.size};
    out.primitives = host_allocate(scene->mNumMeshes, sizeof(cJSON *));
    begin_scene(&out, file);
    for (uint32_t i = 0; i < scene->mNumMaterials; i++)
        add_material(&out, scene->mMaterials[i]);
    if (scene->mRootNode)
        add_node(&out, scene->mRootNode);
    for (uint32_t i = 0; i < out.nodes.count; i++)
        if (out.nodes.items[i]->mNumMeshes)
            add_meshes_of_node(&out, i);
    for (uint32_t i = 0; i < scene->mNumAnimations; i++)
        add_animation(&out, scene->mAnimations[i]);
    if (bytes_match(file, 0, "IDP2"))
        add_md2_frames(&out, file);
    glb_send(&out.glb);
}
