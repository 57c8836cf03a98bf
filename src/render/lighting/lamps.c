#include "render/lighting/lamps.h"

#include "base/sort.h"
#include "camera/camera.h"
#include "math/quaternion.h"
#include "math/srgb.h"
#include "render/lighting/shadows.h"

#include <assert.h>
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
    sort_doubles(totals, count);
    return count ? totals[(size_t)((double)count * UNBURNT_SHARE)] : 0;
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

// Shadows

enum {
    LEAST_MAP_SIZE = 256,
    LEAST_ROOM_MAP_SIZE = 1024,
    MOST_MAP_SIZE = 1536,
    MOST_CUBE_SIZE = 512
};

// A spot with a wider cone than this, in radians from its axis, needs a cube.
#define WIDEST_SINGLE_FACE 1.1f

// `place` has the map's axes and origin, and `reach` is any length of the model's order of size.
static tumble_camera face_camera(const affine *place, int32_t face, double reach)
{
    const vector axes[3] = {place->x, place->y, place->z};
    const vector right = axes[(face / 2 + 1) % 3],
                 back = vector_scale(axes[face / 2], face % 2 ? -1 : 1);
    const vector up = vector_cross(back, right);
    tumble_camera camera = {.distance = reach};
    vector_store(camera.target, vector_subtract(place->origin, vector_scale(back, reach)));
    vector_store(camera.up, up);
    quaternion_store(camera.orientation, quaternion_from_axes(right, up, back));
    return camera;
}

static bool draw_shadow(lamp_shadow *shadow, const lit_lamp *lamp, pipeline *pipeline,
                        const frame *frame)
{
    enum { ALONG_MINUS_Z = 4 };
    const bool is_directional = lamp->kind == LAMP_DIRECTIONAL;
    const bool is_cube = lamp->kind == LAMP_POINT || lamp->outer_angle > WIDEST_SINGLE_FACE;
    shadow->face_count = is_cube ? CUBE_FACES : 1;
    // A room is only a small part of its building, all of which the map must hold.
    const double least_size =
        is_directional && frame->lighting.room.is_indoors ? LEAST_ROOM_MAP_SIZE : LEAST_MAP_SIZE;
    const double size = CLAMP(sqrt((double)frame->width * frame->height), least_size,
                              is_cube ? MOST_CUBE_SIZE : MOST_MAP_SIZE);
    shadow->size = (int32_t)size / 2 * 2;
    const size_t texel_count = (size_t)shadow->size * (size_t)shadow->size;
    if (!ARENA_ITEMS_RESERVE(&pipeline->memory, shadow->distances, shadow->capacity,
                             texel_count * (size_t)shadow->face_count))
        return false;

    const tumble_bounds bounds = frame->pose->bounds;
    const double reach = vector_length(bounds_size(bounds));
    affine place = lamp->place;
    double half_side = is_cube ? 1 : tan(fmax(lamp->outer_angle, 0.01));
    if (is_directional) {
        place.origin = vector_add(bounds_center(bounds), vector_scale(place.z, reach));
        half_side =
            fmax(fmax(bounds_reach(bounds, place.x), bounds_reach(bounds, place.y)), reach / 100);
    }
    shadow->focal_length = (float)(shadow->size / (2 * half_side));
    const tumble_camera ahead = face_camera(&place, ALONG_MINUS_Z, reach);
    shadows_set_rows(shadow->rows, &frame->camera, &ahead, (vector[]){place.x, place.y, place.z}, 1,
                     (double[3]){0});

    // A lamp is often inside a bulb, of which it sees only the back faces.
    struct frame shown = *frame;
    shown.look.cull = is_directional ? TUMBLE_CULL_NONE : TUMBLE_CULL_BACK;
    for (int32_t face = 0; face < shadow->face_count; face++) {
        tumble_camera camera = is_cube ? face_camera(&place, face, reach) : ahead;
        camera.field_of_view = is_directional ? 45 : degrees(2 * atan(half_side));
        camera.orthographic_height = is_directional ? 2 * half_side : 0;
        const target target = {.distances = shadow->distances + (size_t)face * texel_count,
                               .stride = (size_t)shadow->size,
                               .skips_translucent = true};
        if (!shadows_draw_distances(pipeline, &shown, &camera, target))
            return false;
    }
    return true;
}

bool lamps_draw_shadows(lamps *lamps, pipeline *pipeline, const frame *frame)
{
    if (!frame->lamps || frame->look.no_shadows || frame->pose->element_counts[TRIANGLES] == 0 ||
        vector_length(bounds_size(frame->pose->bounds)) < 1e-20)
        return true;
    for (size_t i = 0; i < MIN(lamps->lit.count, MAX_SHADOWED_LAMPS); i++) {
        lit_lamp *chosen = NULL;
        for (lit_lamp *lamp = lamps->lit.items; lamp < lamps->lit.items + lamps->lit.count; lamp++)
            if (!lamp->shadow && (!chosen || lamp->importance > chosen->importance))
                chosen = lamp;
        assert(chosen);
        if (!draw_shadow(&lamps->shadows[i], chosen, pipeline, frame))
            return false;
        chosen->shadow = &lamps->shadows[i];
    }
    return true;
}
