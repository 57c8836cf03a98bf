#include "model/rig.h"

#include "base/search.h"
#include "math/quaternion.h"
#include "math/srgb.h"

// Keyframe interpolation, as the glTF 2.0 specification's appendix C defines it.

static quaternion unit_quaternion(const float xyzw[4])
{
    return quaternion_normalize((quaternion){vector_from_floats(xyzw), xyzw[3]});
}

static void interpolate_linearly(double *values, const track *track, const float *from, double t)
{
    const float *to = from + track->width;
    if (track->node != NO_NODE && track->offset == TRS_ROTATION) {
        const quaternion turn = quaternion_slerp(unit_quaternion(from), unit_quaternion(to), t);
        vector_store(values, turn.v);
        values[3] = turn.w;
        return;
    }
    for (uint32_t i = 0; i < track->width; i++)
        values[i] = from[i] + t * ((double)to[i] - from[i]);
}

// A cubic Hermite spline. Its tangents are for each second, and the two keys are `span` apart.
static void interpolate_cubically(double *values, size_t width, const float *from, double t,
                                  double span)
{
    const float *leaving = from + width, *arriving = leaving + width, *to = arriving + width;
    const double ease = t * t * (3 - 2 * t);
    for (size_t i = 0; i < width; i++)
        values[i] = (1 - ease) * from[i] + ease * to[i] +
                    span * t * (1 - t) * ((1 - t) * leaving[i] - t * arriving[i]);
}

static void sample_track(const track *track, const float *keys, double seconds, double *values)
{
    // Times are compared as floats, so that asking for 0.1 finds a step that the file put at 0.1.
    const float *times = keys + track->first_time;
    const size_t key =
        search_keys(times, NUMBER_FLOAT32, sizeof *times, track->key_count, (float)seconds);
    const bool is_cubic = track->interpolation == INTERPOLATION_CUBIC;
    const float *from = keys + track->first_output + (is_cubic ? 3 * key + 1 : key) * track->width;
    const double span = key + 1 < track->key_count ? (double)times[key + 1] - times[key] : 0;
    const double t = span > 0 ? fmin((seconds - times[key]) / span, 1) : 0;
    if (t <= 0 || track->interpolation == INTERPOLATION_STEP)
        for (uint32_t i = 0; i < track->width; i++)
            values[i] = from[i];
    else if (is_cubic)
        interpolate_cubically(values, track->width, from, t, span);
    else
        interpolate_linearly(values, track, from, t);
}

void rig_sample(const rig *rig, const animation_clip *clip, double seconds, double *values,
                affine *transforms)
{
    seconds = fmin(fmax(seconds, 0), clip->seconds);
    for (uint32_t i = 0; i < clip->track_count; i++) {
        const track *track = &rig->tracks.items[clip->first_track + i];
        sample_track(track, rig->keys.items, seconds, values + track->first_value + track->offset);
        // A node's tracks usually follow each other, and then only the last need compose them.
        if (track->node != NO_NODE && (i + 1 == clip->track_count || track[1].node != track->node))
            transforms[track->node] = trs_to_affine(values + track->first_value);
    }
}

// Drives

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

// Building a rig

#define APPEND(list, added) LIST_APPEND(list, (added).items, (added).count)

static void renumber(rig *all, const rig *before, uint32_t first_mesh, uint32_t first_node,
                     uint32_t first_material)
{
    for (size_t i = before->tracks.count; i < all->tracks.count; i++) {
        track *track = &all->tracks.items[i];
        track->node += track->node == NO_NODE ? 0 : first_node;
        track->first_value += (uint32_t)before->values.count;
        track->first_time += (uint32_t)before->keys.count;
        track->first_output += (uint32_t)before->keys.count;
    }
    for (size_t i = before->clips.count; i < all->clips.count; i++)
        all->clips.items[i].first_track += (uint32_t)before->tracks.count;
    for (size_t i = before->joints.count; i < all->joints.count; i++)
        all->joints.items[i].node += first_node;
    for (size_t i = before->deformers.count; i < all->deformers.count; i++) {
        deformer *deformer = &all->deformers.items[i];
        deformer->mesh += first_mesh;
        deformer->first_joint += (uint32_t)before->joints.count;
        deformer->first_weight += (uint32_t)before->values.count;
    }
    for (size_t i = before->bones.count; i < all->bones.count; i++) {
        all->bones.items[i].parent += first_node;
        all->bones.items[i].child += first_node;
    }
    for (size_t i = before->lamps.count; i < all->lamps.count; i++)
        all->lamps.items[i].node += first_node;
    for (size_t i = before->cameras.count; i < all->cameras.count; i++) {
        viewpoint *camera = &all->cameras.items[i];
        camera->node += first_node;
        camera->target += camera->target ? first_node : 0;
    }
    for (size_t i = before->drives.count; i < all->drives.count; i++) {
        drive *drive = &all->drives.items[i];
        drive->first_value += (uint32_t)before->values.count;
        drive->owner += drive->kind == DRIVE_LAMP     ? (uint32_t)before->lamps.count
                        : drive->kind == DRIVE_CAMERA ? (uint32_t)before->cameras.count
                                                      : first_material;
    }
}

bool rig_add_morph(rig *rig, uint32_t value, const char *name)
{
    return string_list_add(&rig->morph_names, name, strlen(name)) && LIST_ADD(rig->morphs, value);
}

bool rig_append(rig *all, const rig *added, uint32_t first_mesh, uint32_t first_node,
                uint32_t first_material)
{
    const rig before = *all; // Only its counts stay valid.
    if (all->keys.count + added->keys.count > UINT32_MAX || !APPEND(all->values, added->values) ||
        !APPEND(all->keys, added->keys) || !APPEND(all->tracks, added->tracks) ||
        !APPEND(all->clips, added->clips) || !APPEND(all->joints, added->joints) ||
        !APPEND(all->deformers, added->deformers) || !APPEND(all->bones, added->bones) ||
        !APPEND(all->drives, added->drives) || !APPEND(all->lamps, added->lamps) ||
        !APPEND(all->cameras, added->cameras))
        return false;
    renumber(all, &before, first_mesh, first_node, first_material);
    for (size_t i = 0; i < added->morphs.count; i++)
        if (!rig_add_morph(all, (uint32_t)before.values.count + added->morphs.items[i],
                           added->morph_names.items[i]))
            return false;
    return string_list_append(&all->clip_names, &added->clip_names) &&
           string_list_append(&all->lamp_names, &added->lamp_names) &&
           string_list_append(&all->camera_names, &added->camera_names);
}

void rig_free(rig *rig)
{
    free(rig->values.items);
    free(rig->keys.items);
    free(rig->tracks.items);
    free(rig->clips.items);
    string_list_free(&rig->clip_names);
    free(rig->joints.items);
    free(rig->deformers.items);
    LIST_FREE(rig->bones);
    LIST_FREE(rig->morphs);
    string_list_free(&rig->morph_names);
    free(rig->drives.items);
    free(rig->lamps.items);
    free(rig->cameras.items);
    string_list_free(&rig->lamp_names);
    string_list_free(&rig->camera_names);
    *rig = (struct rig){0};
}
