#include "load/assimp/scene.h"

#include "load/image/textures.h"
#include "load/materials.h"
#include "math/srgb.h"
#include "os/memory.h"

#include <assimp/material.h>
#include <math.h>
#include <string.h>

typedef struct material_import {
    reader *reader;
    const struct aiScene *imported;
    texture_request *requests;
    size_t request_count;
    string_list texture_names;
} material_import;

static void store_color(float rgb[3], struct aiColor4D color)
{
    rgb[0] = saturate(color.r);
    rgb[1] = saturate(color.g);
    rgb[2] = saturate(color.b);
}

uint32_t assimp_vertex_color(struct aiColor4D color)
{
    float rgb[3];
    store_color(rgb, color);
    uint32_t packed = 0xff;
    for (int i = 0; i < 3; i++)
        packed = packed << 8 | (uint32_t)lrintf(255 * rgb[i]);
    return packed;
}

static float get_number(const struct aiMaterial *from, const char *key, unsigned type,
                        unsigned index, float otherwise)
{
    float value;
    const bool is_there =
        aiGetMaterialFloatArray(from, key, type, index, &value, NULL) == AI_SUCCESS;
    return is_there && isfinite(value) ? value : otherwise;
}

static struct aiColor4D get_color(const struct aiMaterial *from, const char *key, unsigned type,
                                  unsigned index, float grey)
{
    struct aiColor4D color;
    const bool is_there = aiGetMaterialColor(from, key, type, index, &color) == AI_SUCCESS;
    return is_there ? color : (struct aiColor4D){grey, grey, grey, 1};
}

static material convert(const struct aiMaterial *from)
{
    material to = material_default();
    const struct aiColor4D base_color = get_color(from, AI_MATKEY_COLOR_DIFFUSE, 0.8f);
    store_color(to.base_color, base_color);
    to.opacity = saturate(get_number(from, AI_MATKEY_OPACITY, base_color.a));
    phong phong = {.shininess = fmaxf(get_number(from, AI_MATKEY_SHININESS, 0), 0)};
    store_color(phong.specular, get_color(from, AI_MATKEY_COLOR_SPECULAR, 0));
    store_color(to.pbr.emission, get_color(from, AI_MATKEY_COLOR_EMISSIVE, 0));
    const float strength = saturate(get_number(from, AI_MATKEY_SHININESS_STRENGTH, 1));
    for (int i = 0; i < 3; i++) {
        phong.specular[i] *= strength;
        to.pbr.emission[i] = srgb_to_linear(to.pbr.emission[i]);
    }
    pbr_from_phong(&to.pbr, &phong);
    // Assimp derives a roughness for any material, but only a physical one says how metallic it is.
    const float metallic = get_number(from, AI_MATKEY_METALLIC_FACTOR, -1);
    if (metallic >= 0) {
        to.pbr.metallic = saturate(metallic);
        to.pbr.roughness = saturate(get_number(from, AI_MATKEY_ROUGHNESS_FACTOR, to.pbr.roughness));
    }
    // Exporters disagree on which end of the scale is solid, and nobody means invisible.
    to.opacity = to.opacity > 0 ? to.opacity : 1;
    return to;
}

static const char *without_folders(const char *path)
{
    for (const char *slash; (slash = strpbrk(path, "/\\"));)
        path = slash + 1;
    return path;
}

// A material names one by "*" and its number, or by the name of the file that it once was.
static const struct aiTexture *find_embedded(const struct aiScene *imported, const char *name)
{
    if (name[0] == '*') {
        const unsigned long number = strtoul(name + 1, NULL, 10);
        return number < imported->mNumTextures ? imported->mTextures[number] : NULL;
    }
    const struct aiTexture *alike = NULL;
    for (uint32_t i = 0; i < imported->mNumTextures; i++) {
        const char *other = imported->mTextures[i]->mFilename.data;
        if (strcmp(other, name) == 0)
            return imported->mTextures[i];
        if (!alike && strcmp(without_folders(other), without_folders(name)) == 0)
            alike = imported->mTextures[i];
    }
    return alike;
}

static bool request_texture(material_import *import, const struct aiMaterial *from,
                            enum aiTextureType type, texture_request request)
{
    struct aiString name;
    if (aiGetMaterialString(from, AI_MATKEY_TEXTURE(type, 0), &name) != AI_SUCCESS || !name.length)
        return true;
    string_list *names = &import->texture_names;
    if (!string_list_add(names, name.data, name.length))
        return reader_out_of_memory(import->reader);
    request.name = names->items[names->count - 1];
    request.named_in = import->reader->source.path;
    const struct aiTexture *embedded = find_embedded(import->imported, name.data);
    if (embedded) {
        // With no height it is a file, and the width is its size.
        request.bytes = embedded->pcData;
        request.size = embedded->mWidth;
        request.width = embedded->mHeight ? embedded->mWidth : 0;
        request.height = embedded->mHeight;
    }
    import->requests[import->request_count++] = request;
    return true;
}

static texture_wrap wrap_of(float mode)
{
    if (mode == aiTextureMapMode_Mirror)
        return WRAP_MIRROR;
    return mode == aiTextureMapMode_Clamp ? WRAP_CLAMP : WRAP_REPEAT;
}

static void place_map(const struct aiMaterial *from, enum aiTextureType type, texture_map *map)
{
    float transform[5] = {0, 0, 1, 1, 0}; // As in aiUVTransform.
    unsigned count = COUNT_OF(transform);
    aiGetMaterialFloatArray(from, AI_MATKEY_UVTRANSFORM(type, 0), transform, &count);
    for (int i = 0; i < 2 && isfinite(transform[i] + transform[2 + i]); i++) {
        map->offset[i] = transform[i];
        map->scale[i] = transform[2 + i];
    }
    map->wrap[0] = wrap_of(get_number(from, AI_MATKEY_MAPPINGMODE_U(type, 0), 0));
    map->wrap[1] = wrap_of(get_number(from, AI_MATKEY_MAPPINGMODE_V(type, 0), 0));
}

static enum aiTextureType either(const struct aiMaterial *from, enum aiTextureType first,
                                 enum aiTextureType second)
{
    return aiGetMaterialTextureCount(from, first) ? first : second;
}

static bool add_material(material_import *import, const struct aiMaterial *from,
                         assimp_material *result)
{
    struct aiString name = {0};
    aiGetMaterialString(from, AI_MATKEY_NAME, &name);
    const enum aiTextureType color = either(from, aiTextureType_DIFFUSE, aiTextureType_BASE_COLOR);
    const enum aiTextureType normal =
        either(from, aiTextureType_NORMALS,
               either(from, aiTextureType_NORMAL_CAMERA, aiTextureType_HEIGHT));
    const float channel = get_number(from, AI_MATKEY_UVWSRC(color, 0), 0);
    result->number = (uint32_t)import->reader->scene->metadata.material_names.count;
    result->channel = (uint32_t)fminf(fmaxf(channel, 0), AI_MAX_NUMBER_OF_TEXTURECOORDS - 1);

    material to = convert(from);
    place_map(from, color, &to.maps[MAP_BASE_COLOR]);
    place_map(from, normal, &to.maps[MAP_NORMAL]);
    const char *shown = name.length ? name.data : DEFAULT_MATERIAL_NAME;
    const uint32_t number = result->number;
    to.is_colorless = strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) == 0;
    const enum aiTextureType pbr_types[MAP_COUNT] = {
        [MAP_OCCLUSION] = aiTextureType_AMBIENT_OCCLUSION,
        [MAP_ROUGHNESS] = aiTextureType_DIFFUSE_ROUGHNESS,
        [MAP_METALLIC] = aiTextureType_METALNESS,
        [MAP_EMISSION] = either(from, aiTextureType_EMISSIVE, aiTextureType_EMISSION_COLOR),
    };
    to.pbr.is_emission_mapped = aiGetMaterialTextureCount(from, pbr_types[MAP_EMISSION]);
    for (map_kind map = MAP_OCCLUSION; map <= MAP_EMISSION; map++) {
        place_map(from, pbr_types[map], &to.maps[map]);
        if (!request_texture(import, from, pbr_types[map], plain_map_request(number, map)))
            return false;
    }
    return reader_add_material(import->reader, shown, strlen(shown), to) &&
           request_texture(import, from, color, (texture_request){.material = number}) &&
           request_texture(import, from, aiTextureType_OPACITY,
                           (texture_request){.material = number, .role = TEXTURE_MASK}) &&
           request_texture(import, from, normal,
                           normal == aiTextureType_HEIGHT
                               ? (texture_request){.material = number, .role = TEXTURE_NORMAL}
                               : plain_map_request(number, MAP_NORMAL));
}

bool assimp_add_materials(reader *reader, const struct aiScene *imported,
                          assimp_material *materials)
{
    for (uint32_t i = 0; i < imported->mNumMeshes; i++)
        if (imported->mMeshes[i]->mMaterialIndex < imported->mNumMaterials)
            materials[imported->mMeshes[i]->mMaterialIndex].is_used = true;
    material_import import = {
        .reader = reader,
        .imported = imported,
        .requests = memory_allocate(imported->mNumMaterials,
                                    (TEXTURE_ROLE_COUNT + MAP_COUNT) * sizeof(texture_request)),
    };
    bool is_added = import.requests || reader_out_of_memory(reader);
    for (uint32_t i = 0; is_added && i < imported->mNumMaterials; i++)
        is_added =
            !materials[i].is_used || add_material(&import, imported->mMaterials[i], &materials[i]);
    is_added = is_added && textures_load(reader, import.requests, import.request_count);
    pbr_let_maps_replace(&reader->scene->metadata);
    free(import.requests);
    string_list_free(&import.texture_names);
    return is_added;
}
