#include "load/gltf/appearance.h"

#include "math/srgb.h"

#include <string.h>

static float read_fraction(gltf_value object, const char *name, double otherwise)
{
    return saturate((float)gltf_number(object, name, otherwise));
}

static void read_alpha_mode(material *material, gltf_value place)
{
    const char *mode = gltf_string(place, "alphaMode", "OPAQUE");
    if (strcmp(mode, "BLEND") == 0) {
        material->alpha_blend = true;
        material->alpha_cutoff = 1;
        return;
    }
    // The file's cutoff is for the texture's alpha times the opacity.
    const float cutoff =
        strcmp(mode, "MASK") == 0 ? (float)gltf_number(place, "alphaCutoff", 0.5) : 0;
    material->alpha_cutoff =
        cutoff > 0 ? (uint8_t)ceilf(255 * saturate(cutoff / material->opacity)) : 0;
    material->opacity = material->opacity < cutoff ? 0 : 1;
}

// The nearest that Phong's model comes to a metal of some roughness, and glass to opacity.
static void read_finish(material *material, gltf_value place, gltf_value glossy)
{
    const gltf_value pbr = gltf_member(place, "pbrMetallicRoughness");
    const float roughness = glossy.json ? 1 - read_fraction(glossy, "glossinessFactor", 1)
                                        : read_fraction(pbr, "roughnessFactor", 1);
    const float metal = glossy.json ? 0 : read_fraction(pbr, "metallicFactor", 1);
    material->shininess = 2 / fmaxf(powf(roughness, 4), 0.002f) - 2;
    // Emission that a texture was to confine would light up the whole surface.
    double emission[3] = {0};
    if (!gltf_member(place, "emissiveTexture").json)
        gltf_numbers(place, "emissiveFactor", emission, 3);
    const double strength = gltf_number(gltf_extension(place, "KHR_materials_emissive_strength"),
                                        "emissiveStrength", 1);
    for (int i = 0; i < 3; i++) {
        material->specular[i] = (1 - roughness) * (0.5f + metal * (material->diffuse[i] - 0.5f));
        material->emission[i] = srgb_from_linear((float)(emission[i] * strength));
    }
    material->opacity *=
        1 - 0.75f * read_fraction(gltf_extension(place, "KHR_materials_transmission"),
                                  "transmissionFactor", 0);
}

bool gltf_appearance_read(material *material, gltf_material *item, gltf_textures *textures,
                          gltf_value place)
{
    const gltf_value glossy = gltf_extension(place, "KHR_materials_pbrSpecularGlossiness");
    const gltf_value base = glossy.json ? glossy : gltf_member(place, "pbrMetallicRoughness");
    double color[4] = {1, 1, 1, 1};
    gltf_numbers(base, glossy.json ? "diffuseFactor" : "baseColorFactor", color, 4);
    *material = material_default();
    for (int i = 0; i < 3; i++) {
        item->base_color[i] = saturate((float)color[i]);
        material->diffuse[i] = srgb_from_linear(item->base_color[i]);
    }
    material->opacity = saturate((float)color[3]);
    material->is_tinted = true;
    material->is_single_sided = !gltf_boolean(place, "doubleSided", false);
    read_alpha_mode(material, place);
    read_finish(material, place, glossy);

    const gltf_value color_info =
        gltf_member(base, glossy.json ? "diffuseTexture" : "baseColorTexture");
    const gltf_value normal_info = gltf_member(place, "normalTexture");
    material->normal_strength = (float)gltf_number(normal_info, "scale", 1);
    item->is_blended = material->alpha_blend;
    item->is_textured = color_info.json || normal_info.json;
    item->uv_set = gltf_uv_set(color_info.json ? color_info : normal_info);
    const uint32_t number = item->number;
    return gltf_textures_request(textures, color_info, &material->color_map,
                                 (texture_request){.material = number}) &&
           gltf_textures_request(
               textures, normal_info, &material->normal_map,
               (texture_request){.material = number,
                                 .role = TEXTURE_PLAIN,
                                 .map_offset = offsetof(struct material, normal_map)});
}
