#include "load/gltf/appearance.h"

#include "load/materials.h"
#include "math/srgb.h"

#include <string.h>

// Past any sensible brightness or density, and safe to multiply in floats.
#define MAX_FACTOR 1e6

#define GLOSSY "KHR_materials_pbrSpecularGlossiness"
#define SPECULAR "KHR_materials_specular"
#define CLEARCOAT "KHR_materials_clearcoat"
#define SHEEN "KHR_materials_sheen"
#define TRANSMISSION "KHR_materials_transmission"
#define VOLUME "KHR_materials_volume"

static float read_fraction(gltf_value object, const char *name, double otherwise)
{
    return (float)fmin(fmax(gltf_number(object, name, otherwise), 0), 1);
}

static float read_scale(gltf_value info)
{
    return (float)fmin(fmax(gltf_number(info, "scale", 1), -MAX_FACTOR), MAX_FACTOR);
}

static void read_color(float color[3], gltf_value object, const char *name, double otherwise,
                       double factor, double most)
{
    double given[3] = {otherwise, otherwise, otherwise};
    gltf_numbers(object, name, given, 3);
    for (int i = 0; i < 3; i++)
        color[i] = (float)fmin(fmax(given[i] * factor, 0), most);
}

static void read_alpha_mode(material *material, gltf_value place)
{
    material->is_opacity_coverage = true;
    const char *mode = gltf_string(place, "alphaMode", "OPAQUE");
    if (strcmp(mode, "BLEND") == 0) {
        material->alpha_blend = true;
        material->alpha_cutoff = 1;
        return;
    }
    // The file's cutoff is for the texture's alpha times the opacity.
    const float cutoff =
        strcmp(mode, "MASK") == 0 ? (float)fmin(gltf_number(place, "alphaCutoff", 0.5), 2) : 0;
    material->alpha_cutoff =
        cutoff > 0 ? (uint8_t)ceilf(255 * saturate(cutoff / material->opacity)) : 0;
    material->opacity = material->opacity < cutoff ? 0 : 1;
}

// Specular-glossiness is a material that is never metal, and may reflect any colour.
static void read_reflection(pbr *pbr, gltf_value place)
{
    const gltf_value glossy = gltf_extension(place, GLOSSY),
                     specular = gltf_extension(place, SPECULAR);
    if (glossy.json) {
        pbr->roughness = 1 - read_fraction(glossy, "glossinessFactor", 1);
        read_color(pbr->reflectance, glossy, "specularFactor", 1, 1, 1);
        return;
    }
    const gltf_value base = gltf_member(place, "pbrMetallicRoughness");
    pbr->metallic = read_fraction(base, "metallicFactor", 1);
    pbr->roughness = read_fraction(base, "roughnessFactor", 1);
    const double ior = fmax(gltf_number(gltf_extension(place, "KHR_materials_ior"), "ior", 1.5), 0);
    read_color(pbr->reflectance, specular, "specularColorFactor", 1, pow((ior - 1) / (ior + 1), 2),
               MAX_FACTOR);
    pbr->specular = read_fraction(specular, "specularFactor", 1);
}

static void read_layers(pbr *pbr, gltf_value place)
{
    const gltf_value coat = gltf_extension(place, CLEARCOAT), sheen = gltf_extension(place, SHEEN);
    pbr->clearcoat = read_fraction(coat, "clearcoatFactor", 0);
    pbr->clearcoat_roughness = read_fraction(coat, "clearcoatRoughnessFactor", 0);
    pbr->clearcoat_normal_strength = read_scale(gltf_member(coat, "clearcoatNormalTexture"));
    read_color(pbr->sheen, sheen, "sheenColorFactor", 0, 1, 1);
    pbr->sheen_roughness = read_fraction(sheen, "sheenRoughnessFactor", 0);
}

// Light is absorbed once, where it leaves a volume for the eye, so the far side is not drawn.
static void read_glass(material *material, gltf_value place)
{
    pbr *pbr = &material->pbr;
    const gltf_value volume = gltf_extension(place, VOLUME);
    const double thickness = gltf_number(volume, "thicknessFactor", 0),
                 distance = gltf_number(volume, "attenuationDistance", 0);
    pbr->transmission = read_fraction(gltf_extension(place, TRANSMISSION), "transmissionFactor", 0);
    material->is_single_sided |= pbr->transmission > 0 && thickness > 0;
    const bool is_frosted =
        pbr->roughness > 0.3f &&
        !gltf_member(gltf_member(place, "pbrMetallicRoughness"), "metallicRoughnessTexture").json;
    if (pbr->transmission > 0 && (thickness > 0 || is_frosted))
        GLTF_WARN(place, TUMBLE_WARNING_UNSUPPORTED,
                  "is %s glass; what is behind it is shown unbent and sharp",
                  thickness > 0 ? "thick" : "frosted");
    float color[3];
    read_color(color, volume, "attenuationColor", 1, 1, 1);
    for (int i = 0; i < 3 && thickness > 0 && distance > 0; i++)
        pbr->absorption[i] = (float)fmin(
            -log(fmax(color[i], 1e-9)) * fmin(thickness / distance, MAX_FACTOR), MAX_FACTOR);
}

// Finds the textureInfo of each map that would make a difference.
static void find_pbr_maps(gltf_value infos[MAP_COUNT], const pbr *pbr, gltf_value place)
{
    const gltf_value glossy = gltf_extension(place, GLOSSY),
                     specular = gltf_extension(place, SPECULAR);
    infos[MAP_OCCLUSION] = gltf_member(place, "occlusionTexture");
    if (glossy.json) {
        infos[MAP_REFLECTANCE] = infos[MAP_GLOSSINESS] =
            gltf_member(glossy, "specularGlossinessTexture");
    } else {
        infos[MAP_ROUGHNESS] = infos[MAP_METALLIC] =
            gltf_member(gltf_member(place, "pbrMetallicRoughness"), "metallicRoughnessTexture");
        infos[MAP_SPECULAR] = gltf_member(specular, "specularTexture");
        infos[MAP_REFLECTANCE] = gltf_member(specular, "specularColorTexture");
    }
    if (pbr->emission[0] + pbr->emission[1] + pbr->emission[2] > 0)
        infos[MAP_EMISSION] = gltf_member(place, "emissiveTexture");
    if (pbr->clearcoat > 0) {
        const gltf_value coat = gltf_extension(place, CLEARCOAT);
        infos[MAP_CLEARCOAT] = gltf_member(coat, "clearcoatTexture");
        infos[MAP_CLEARCOAT_ROUGHNESS] = gltf_member(coat, "clearcoatRoughnessTexture");
        infos[MAP_CLEARCOAT_NORMAL] = gltf_member(coat, "clearcoatNormalTexture");
    }
    if (pbr_has_sheen(pbr)) {
        infos[MAP_SHEEN] = gltf_member(gltf_extension(place, SHEEN), "sheenColorTexture");
        infos[MAP_SHEEN_ROUGHNESS] =
            gltf_member(gltf_extension(place, SHEEN), "sheenRoughnessTexture");
    }
    if (pbr->transmission > 0) {
        infos[MAP_TRANSMISSION] =
            gltf_member(gltf_extension(place, TRANSMISSION), "transmissionTexture");
        infos[MAP_THICKNESS] = gltf_member(gltf_extension(place, VOLUME), "thicknessTexture");
    }
}

// The first two sets of texture coordinates that a material's maps ask for become its mesh's two.
static bool request_map(gltf_material *item, gltf_textures *textures, gltf_value info,
                        texture_map *map, texture_request request)
{
    if (!info.json)
        return true;
    gltf_needs *needs = &item->needs;
    const uint32_t set = gltf_uv_set(info);
    // A mesh's variants share its two sets, so there the first set is kept for a base colour map.
    if (needs->uv_set_count == 0 && request.role == TEXTURE_PLAIN &&
        info.document->reader->scene->metadata.variant_names.count > 0)
        needs->uv_sets[needs->uv_set_count++] = 0;
    if (needs->uv_set_count == 0 || (needs->uv_set_count == 1 && set != needs->uv_sets[0]))
        needs->uv_sets[needs->uv_set_count++] = set;
    map->is_on_second_set = set != needs->uv_sets[0];
    if (!map->is_on_second_set || set == needs->uv_sets[1])
        return gltf_textures_request(textures, info, map, request);
    GLTF_WARN(info, TUMBLE_WARNING_UNSUPPORTED,
              "has its %s on a third set of texture coordinates; it is left out",
              info.json->string);
    return true;
}

static bool read_finish(material *material, gltf_material *item, gltf_textures *textures,
                        gltf_value place)
{
    pbr *pbr = &material->pbr;
    const gltf_value strength = gltf_extension(place, "KHR_materials_emissive_strength");
    read_color(pbr->emission, place, "emissiveFactor", 0,
               gltf_number(strength, "emissiveStrength", 1), MAX_FACTOR);
    pbr->occlusion_strength = read_fraction(gltf_member(place, "occlusionTexture"), "strength", 1);
    read_reflection(pbr, place);
    read_layers(pbr, place);
    read_glass(material, place);

    const gltf_value normal_info = gltf_member(place, "normalTexture");
    material->normal_strength = read_scale(normal_info);
    bool is_read = request_map(item, textures, normal_info, &material->maps[MAP_NORMAL],
                               plain_map_request(item->number, MAP_NORMAL));
    gltf_value infos[MAP_COUNT] = {0};
    find_pbr_maps(infos, pbr, place);
    for (map_kind map = FIRST_PBR_MAP; is_read && map < MAP_COUNT; map++)
        is_read = request_map(item, textures, infos[map], &material->maps[map],
                              plain_map_request(item->number, map));
    pbr->is_emission_mapped = infos[MAP_EMISSION].json;
    item->needs.tangents = normal_info.json || infos[MAP_CLEARCOAT_NORMAL].json;
    return is_read;
}

bool gltf_appearance_read(material *material, gltf_material *item, gltf_textures *textures,
                          gltf_value place)
{
    const gltf_value glossy = gltf_extension(place, GLOSSY);
    const gltf_value base = glossy.json ? glossy : gltf_member(place, "pbrMetallicRoughness");
    double color[4] = {1, 1, 1, 1};
    gltf_numbers(base, glossy.json ? "diffuseFactor" : "baseColorFactor", color, 4);
    *material = material_default();
    for (int i = 0; i < 3; i++)
        material->base_color[i] = srgb_from_linear((float)fmin(fmax(color[i], 0), 1));
    material->opacity = (float)fmin(fmax(color[3], 0), 1);
    material->is_tinted = true;
    material->is_colorless = !place.json;
    material->is_single_sided = !gltf_boolean(place, "doubleSided", false);
    material->pbr.is_unlit = gltf_extension(place, "KHR_materials_unlit").json;
    read_alpha_mode(material, place);
    item->needs.alpha = material->alpha_cutoff > 0;
    const gltf_value info = gltf_member(base, glossy.json ? "diffuseTexture" : "baseColorTexture");
    return request_map(item, textures, info, &material->maps[MAP_BASE_COLOR],
                       (texture_request){.material = item->number}) &&
           (material->pbr.is_unlit || read_finish(material, item, textures, place));
}
