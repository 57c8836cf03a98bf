#include "model/drive.h"

#include "math/srgb.h"

#include <math.h>
#include <string.h>

static float within(double value, double least, double most)
{
    return (float)fmin(fmax(value, least), most);
}

void material_set_color(material *material, const double values[5])
{
    for (int i = 0; i < 3; i++)
        material->base_color[i] = srgb_from_linear(within(values[i], 0, 1));
    material->opacity = within(values[3], 0, 1);
    if (material->alpha_blend)
        return;
    const float cutoff = within(values[4], 0, 2);
    material->alpha_cutoff =
        cutoff > 0 ? (uint8_t)ceilf(255 * saturate(cutoff / material->opacity)) : 0;
    material->opacity = material->opacity < cutoff ? 0 : 1;
}

// The values are the colour of white light that has gone some distance, that distance or 0 for no
// absorption, and the thickness.
static void pbr_set_volume(pbr *pbr, const double values[5])
{
    pbr->thickness = within(values[4], 0, 1e15);
    const double lengths = values[3] > 0 ? fmin(pbr->thickness / values[3], MAX_FACTOR) : 0;
    for (int i = 0; i < 3; i++)
        pbr->absorption[i] =
            within(-log((double)within(values[i], 1e-9, 1)) * lengths, 0, MAX_FACTOR);
}

// The values are a tint and the index of refraction.
static void pbr_set_reflectance(pbr *pbr, const double values[4])
{
    const double ior = within(values[3], 0, MAX_FACTOR);
    pbr->ior = (float)fmax(ior, 1);
    for (int i = 0; i < 3; i++)
        pbr->reflectance[i] = within(values[i] * pow((ior - 1) / (ior + 1), 2), 0, MAX_FACTOR);
}

// The extension scales, rotates and then offsets coordinates whose v runs down the image. Ours runs
// up, so v becomes 1 - v before that and after it.
void texture_map_place(texture_map *map, const double values[5])
{
    const double *offset = values, *scale = values + 2, most = 1e9;
    const double cosine = cos(values[4]), sine = sin(values[4]);
    map->scale[0] = within(cosine * scale[0], -most, most);
    map->shear[0] = within(-sine * scale[1], -most, most);
    map->offset[0] = within(offset[0] + sine * scale[1], -most, most);
    map->scale[1] = within(cosine * scale[1], -most, most);
    map->shear[1] = within(sine * scale[0], -most, most);
    map->offset[1] = within(1 - offset[1] - cosine * scale[1], -most, most);
}

static void set_floats(void *owner, const drive *drive, const double *values)
{
    for (uint32_t i = 0; i < drive->count; i++) {
        const float value = within(values[i], drive->least, drive->most);
        memcpy((char *)owner + drive->field + i * sizeof value, &value, sizeof value);
    }
}

void drive_apply(const drive *drive, const double *values, material *materials, lamp *lamps,
                 viewpoint *cameras)
{
    values += drive->first_value;
    switch (drive->kind) {
    case DRIVE_LAMP:
        set_floats(&lamps[drive->owner], drive, values);
        break;
    case DRIVE_CAMERA:
        set_floats(&cameras[drive->owner], drive, values);
        break;
    case DRIVE_MATERIAL:
        set_floats(&materials[drive->owner], drive, values);
        break;
    case DRIVE_COLOR:
        material_set_color(&materials[drive->owner], values);
        break;
    case DRIVE_EMISSION:
        for (int i = 0; i < 3; i++)
            materials[drive->owner].pbr.emission[i] = within(values[i] * values[3], 0, MAX_FACTOR);
        break;
    case DRIVE_REFLECTANCE:
        pbr_set_reflectance(&materials[drive->owner].pbr, values);
        break;
    case DRIVE_VOLUME:
        pbr_set_volume(&materials[drive->owner].pbr, values);
        break;
    case DRIVE_MAPS:
        for (map_kind map = 0; map < MAP_COUNT; map++)
            if (drive->field >> map & 1)
                texture_map_place(&materials[drive->owner].maps[map], values);
        break;
    }
}
