#include "load/finish.h"

#include <math.h>

static float brightest(const float color[3])
{
    return fmaxf(color[0], fmaxf(color[1], color[2]));
}

// Blinn's lobe is as wide as GGX's with alpha^2 = 2 / (exponent + 2), and a specular colour of 0.5
// is what exporters write for ordinary plastic. Without one, the default finish stays.
void finish_from_phong(finish *finish, const phong *phong)
{
    if (brightest(phong->specular) < 0.05f)
        return;
    // The formula is too rough for its hundredths to matter, and tenths are quicker to light.
    finish->roughness = roundf(10 * powf(2 / (phong->shininess + 2), 0.25f)) / 10;
    for (int i = 0; i < 3; i++)
        finish->reflectance[i] = 0.02f + 0.04f * phong->specular[i];
}

texture_request finish_map_request(uint32_t material, finish_map map)
{
    return (texture_request){
        .material = material, .role = TEXTURE_PLAIN, .map_offset = finish_map_offset(map)};
}

texture_request normal_map_request(uint32_t material)
{
    return (texture_request){.material = material,
                             .role = TEXTURE_PLAIN,
                             .map_offset = offsetof(struct material, normal_map)};
}

// An emission colour that is given still tints its map.
void finish_let_maps_replace(catalog *catalog)
{
    for (size_t i = 0; i < catalog->material_names.count; i++) {
        finish *finish = &catalog->materials[i].finish;
        if (finish->maps[MAP_ROUGHNESS].texture)
            finish->roughness = 1;
        if (finish->maps[MAP_METALLIC].texture)
            finish->metallic = 1;
        if (finish->maps[MAP_EMISSION].texture && brightest(finish->emission) == 0)
            finish->emission[0] = finish->emission[1] = finish->emission[2] = 1;
    }
}
