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
        total += mesh->has_scalars ? mesh->texcoord_count : 0;
    double samples[SAMPLE_COUNT];
    size_t count = 0;
    const uint64_t step = total / SAMPLE_COUNT + 1;
    for (const mesh *mesh = scene->meshes; mesh < scene->meshes + scene->mesh_count; mesh++)
        for (uint64_t i = 0; mesh->has_scalars && i < mesh->texcoord_count; i += step)
            if (count < SAMPLE_COUNT && isfinite(mesh->texcoords[i][0]))
                samples[count++] = mesh->texcoords[i][0];
    if (count == 0)
        return;
    sort_doubles(samples, count);
    scalars->has_intensities = true;
    scalars->intensity_range[0] = samples[count / 100];
    scalars->intensity_range[1] = samples[count - 1 - count / 100];
}

static void finish_point(float point[2], point_scalars *scalars)
{
    const double *range = scalars->intensity_range;
    const double share = range[1] > range[0] ? (point[0] - range[0]) / (range[1] - range[0]) : 0.5;
    point[0] = !isfinite(point[0]) ? -1 : (float)(share < 0 ? 0 : share > 1 ? 1 : share);
    const int32_t class = point[1] >= 0 && point[1] < 256 ? (int32_t)point[1] : -1;
    point[1] = (float)class;
    if (class >= 0)
        scalars->classes[class / 64] |= (uint64_t)1 << class % 64;
}

void scalars_finish(scene *scene)
{
    find_intensity_range(&scene->metadata.scalars, scene);
    for (const mesh *mesh = scene->meshes; mesh < scene->meshes + scene->mesh_count; mesh++)
        for (uint32_t i = 0; mesh->has_scalars && i < mesh->texcoord_count; i++)
            finish_point(mesh->texcoords[i], &scene->metadata.scalars);
}
