#include "render/lighting/lamps.h"

#include "base/sort.h"
#include "camera/camera.h"
#include "math/srgb.h"

#include <float.h>

// A lamp's range ends where it would add less than this to a white surface.
#define FAINTEST_LIGHT 2e-4

// Lamps that are dimmed add no more than this to a white surface, over this share of what they
// light.
#define BRIGHTEST_LIGHT 0.6
#define UNBURNT_SHARE 0.9

// Past any light that the tone curve can tell apart, and safe to multiply in floats.
#define MOST_LIGHT 1e25

static lit_lamp light_lamp(const lamp *lamp, const affine *node, const affine *eye)
{
    lit_lamp lit = {.kind = lamp->kind, .place = affine_rigid(node), .cone_offset = 1};
    vector_store_floats(lit.position,
                        affine_transposed(eye, vector_subtract(node->origin, eye->origin)));
    vector_store_floats(lit.back, affine_transposed(eye, lit.place.z));
    const bool is_directional = lamp->kind == LAMP_DIRECTIONAL;
    const double strength =
        lamp->intensity / M_PI * (is_directional ? 1 : lamp->metre * lamp->metre);
    for (int i = 0; i < 3; i++)
        lit.color[i] = (float)fmin(lamp->color[i] * strength, MOST_LIGHT);
    lit.range = lamp->range > 0 && !is_directional ? (float)fmin(lamp->range * lamp->metre, FLT_MAX)
                                                   : FLT_MAX;
    if (lamp->kind == LAMP_SPOT) {
        lit.outer_angle = lamp->outer_angle;
        lit.cone_scale = 1 / fmaxf(cosf(lamp->inner_angle) - cosf(lamp->outer_angle), 0.001f);
        lit.cone_offset = -cosf(lamp->outer_angle) * lit.cone_scale;
    }
    return lit;
}

static double strength_of(const lit_lamp *lamp)
{
    return fmaxf(lamp->color[0], fmaxf(lamp->color[1], lamp->color[2]));
}

// What the lamp adds to a white surface that faces it, at a point of the scene.
static double light_at(const lit_lamp *lamp, vector point)
{
    if (lamp->kind == LAMP_DIRECTIONAL)
        return strength_of(lamp);
    const vector to_lamp = vector_subtract(lamp->place.origin, point);
    const double distance = fmax(vector_length(to_lamp), FLT_MIN);
    const double cone =
        saturate((float)(vector_dot(to_lamp, lamp->place.z) / distance) * lamp->cone_scale +
                 lamp->cone_offset);
    return distance < lamp->range ? strength_of(lamp) * cone * cone / (distance * distance) : 0;
}

enum { PROBE_COUNT = 128 };

// The probes are spread evenly over the clusters, and within their boxes by Roberts's R3 sequence.
static vector place_probe(const pose *pose, uint32_t number, const placement **placement)
{
    const uint32_t cluster = (uint32_t)((uint64_t)pose->cluster_count * number / PROBE_COUNT);
    while (cluster >= (*placement)->first_cluster + (*placement)->geometry->cluster_count)
        ++*placement;
    const cluster_bounds *box =
        &(*placement)->geometry->cluster_bounds[cluster - (*placement)->first_cluster];
    static const double strides[3] = {0.8191725134, 0.6710436067, 0.5497004779};
    double point[3];
    for (int i = 0; i < 3; i++)
        point[i] = box->center[i] + box->half_size[i] * 2 * remainder(number * strides[i], 1);
    const affine map = placement_from_floats(*placement);
    return affine_point(&map, vector_from(point));
}

// Sets each lamp's importance, and returns the light that most of the lit surfaces stay below. The
// camera plays no part, so the light stays steady as the camera moves.
static double meter_light(lamps *lamps, const pose *pose)
{
    double totals[PROBE_COUNT];
    size_t count = 0;
    const placement *placement = pose->placements;
    for (uint32_t i = 0; i < PROBE_COUNT; i++) {
        const vector probe = place_probe(pose, i, &placement);
        totals[count] = 0;
        for (size_t k = 0; k < lamps->lit.count; k++) {
            const double light = light_at(&lamps->lit.items[k], probe);
            lamps->lit.items[k].importance += sqrt(light);
            totals[count] += light;
        }
        count += totals[count] > 0;
    }
    return count ? select_double(totals, count, (size_t)((double)count * UNBURNT_SHARE)) : 0;
}

static bool add_sun(lamps *lamps, arena *memory, const frame *frame, const affine *eye)
{
    static const lamp sun = {.kind = LAMP_DIRECTIONAL, .color = {1, 0.9f, 0.72f}, .intensity = 7};
    affine place = {.z = frame->lighting.room.to_sun};
    place.x = vector_normalize(vector_cross(vector_from(frame->camera.up), place.z));
    place.y = vector_cross(place.z, place.x);
    lit_lamp lit = light_lamp(&sun, &place, eye);
    for (int i = 0; i < 3; i++)
        lit.color[i] *= frame->lighting.gain;
    return ARENA_ADD(memory, lamps->lit, lit);
}

bool lamps_light(lamps *lamps, arena *memory, const frame *frame)
{
    const pose *pose = frame->pose;
    const tumble_look *look = &frame->look;
    const bool is_automatic = look->lights == TUMBLE_LIGHTS_AUTO;
    const size_t count = pose->scene->rig.lamps.count;
    affine eye = {.origin = camera_eye(&frame->camera)};
    camera_axes(&frame->camera, &eye.x, &eye.y, &eye.z);
    lamps->lit.count = 0;
    if (count == 0 || look->lights == TUMBLE_LIGHTS_OFF ||
        (is_automatic && look_has_fixed_light(look)))
        return !frame->lighting.room.has_sun || add_sun(lamps, memory, frame, &eye);
    for (const lamp *lamp = pose->lamps; lamp < pose->lamps + count; lamp++) {
        const affine node = transform_or_nothing(pose->nodes[lamp->node]);
        const lit_lamp lit = light_lamp(lamp, &node, &eye);
        if (strength_of(&lit) > 0 && !ARENA_ADD(memory, lamps->lit, lit))
            return false;
    }
    const double light = meter_light(lamps, pose);
    const double gain = exp2f(look->exposure) *
                        (is_automatic && light > BRIGHTEST_LIGHT ? BRIGHTEST_LIGHT / light : 1);
    for (size_t i = 0; i < lamps->lit.count; i++) {
        lit_lamp *lamp = &lamps->lit.items[i];
        for (int k = 0; k < 3; k++)
            lamp->color[k] = (float)(lamp->color[k] * gain);
        if (lamp->kind != LAMP_DIRECTIONAL)
            lamp->range = fminf(lamp->range, (float)sqrt(strength_of(lamp) / FAINTEST_LIGHT));
    }
    return true;
}
