#include "load/cloud/scalars.h"

#include "base/sort.h"

#include <math.h>

enum { SAMPLE_COUNT = 2000 };

// A few returns from reflectors are far brighter than the rest, so the scale leaves out a hundredth
// at each end.
static void find_intensity_range(point_scalars *scalars, const scene *scene)
{
    uint64_t total = 0;
    for (const mesh *mesh = scene->meshes; mesh < scene->meshes + scene->mesh_count; mesh++)
        total += mesh->attributes[ATTRIBUTE_INTENSITY] ? mesh->position_count : 0;
    double samples[SAMPLE_COUNT];
    size_t count = 0;
    const uint64_t step = total / SAMPLE_COUNT + 1;
    for (const mesh *mesh = scene->meshes; mesh < scene->meshes + scene->mesh_count; mesh++) {
        const float *values = mesh->attributes[ATTRIBUTE_INTENSITY];
        for (uint64_t i = 0; values && i < mesh->position_count; i += step)
            if (count < SAMPLE_COUNT && isfinite(values[i]))
                samples[count++] = values[i];
    }
    if (count == 0)
        return;
    sort_doubles(samples, count);
    scalars->has_intensities = true;
    scalars->intensity_range[0] = samples[count / 100];
    scalars->intensity_range[1] = samples[count - 1 - count / 100];
}

static void scale_intensities(float *values, uint32_t count, const double range[2])
{
    for (uint32_t i = 0; values && i < count; i++) {
        const double share =
            range[1] > range[0] ? (values[i] - range[0]) / (range[1] - range[0]) : 0.5;
        values[i] = isfinite(values[i]) ? (float)CLAMP(share, 0, 1) : -1;
    }
}

static void list_classes(float *values, uint32_t count, uint64_t classes[4])
{
    for (uint32_t i = 0; values && i < count; i++) {
        const int32_t class = values[i] >= 0 && values[i] < 256 ? (int32_t)values[i] : -1;
        values[i] = (float)class;
        if (class >= 0)
            classes[class / 64] |= (uint64_t)1 << class % 64;
    }
}

void scalars_finish(scene *scene)
{
    point_scalars *scalars = &scene->metadata.scalars;
    find_intensity_range(scalars, scene);
    for (const mesh *mesh = scene->meshes; mesh < scene->meshes + scene->mesh_count; mesh++) {
        scale_intensities(mesh->attributes[ATTRIBUTE_INTENSITY], mesh->position_count,
                          scalars->intensity_range);
        list_classes(mesh->attributes[ATTRIBUTE_CLASS], mesh->position_count, scalars->classes);
    }
}
