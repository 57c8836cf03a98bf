#include "load/materials.h"

static float brightest(const float color[3])
{
    return fmaxf(color[0], fmaxf(color[1], color[2]));
}

// Blinn's lobe is as wide as GGX's with alpha^2 = 2 / (exponent + 2), and a specular colour of 0.5
// is what exporters write for ordinary plastic. Without one, the defaults stay.
void pbr_from_phong(pbr *pbr, const phong *phong)
{
    if (brightest(phong->specular) < 0.05f)
        return;
    // The formula is too rough for its hundredths to matter, and tenths are quicker to light.
    pbr->roughness = roundf(10 * powf(2 / (phong->shininess + 2), 0.25f)) / 10;
    for (int i = 0; i < 3; i++)
        pbr->reflectance[i] = 0.02f + 0.04f * phong->specular[i];
}

texture_request plain_map_request(uint32_t material, map_kind map)
{
    return (texture_request){.material = material, .role = TEXTURE_PLAIN, .map = map};
}

// An emission colour that is given still tints its map.
bool textures_load_replacing(reader *reader, const texture_request *requests, size_t count)
{
    if (!textures_load(reader, requests, count))
        return false;
    const metadata *metadata = &reader->scene->metadata;
    for (size_t i = 0; i < metadata->material_names.count; i++) {
        material *material = &metadata->materials[i];
        pbr *pbr = &material->pbr;
        if (material->maps[MAP_ROUGHNESS].texture)
            pbr->roughness = 1;
        if (material->maps[MAP_METALLIC].texture)
            pbr->metallic = 1;
        if (material->maps[MAP_EMISSION].texture && brightest(pbr->emission) == 0)
            pbr->emission[0] = pbr->emission[1] = pbr->emission[2] = 1;
    }
    return true;
}
