#include "render/lighting/shadows.h"

#include "camera/camera.h"
#include "camera/subject.h"
#include "math/affine.h"
#include "math/quaternion.h"

#include <assert.h>

// A border this wide stays empty, so that taps past the edge find nothing.
enum { LEAST_SIZE = 64, MOST_SIZE = 2048, BORDER = 4 };

// A wider light, or a wider penumbra than this share of the map, would need more taps than there
// are.
#define WIDEST_SPREAD 0.25f
#define SIZE_PER_PENUMBRA 32

// A camera at `eye`, whose target is `distance` ahead. `right` and `back` are perpendicular unit
// vectors. The caller chooses the projection.
static tumble_camera camera_at(vector eye, vector right, vector back, double distance)
{
    const vector up = vector_cross(back, right);
    tumble_camera camera = {.distance = distance};
    vector_store(camera.target, vector_subtract(eye, vector_scale(back, distance)));
    vector_store(camera.up, up);
    quaternion_store(camera.orientation, quaternion_from_axes(right, up, back));
    return camera;
}

// An orthographic view of a square of `side` about the middle of `bounds`, from outside them.
static tumble_camera camera_outside(tumble_bounds bounds, vector right, vector back, double side)
{
    tumble_camera camera = camera_at(bounds_center(bounds), right, back, 0);
    camera.distance = bounds_reach(bounds, back) + side / 16;
    camera.orthographic_height = side;
    return camera;
}

// Sets the rows that take a point, in the eye's axes and measured from the eye, to its place along
// each of `axes` from the `other` camera's eye, times `per_unit`, plus `origin`.
static void set_rows(float rows[3][4], const tumble_camera *eye, const tumble_camera *other,
                     const vector axes[3], double per_unit, const double origin[3])
{
    affine view = {0};
    camera_axes(eye, &view.x, &view.y, &view.z);
    const vector offset = vector_subtract(camera_eye(eye), camera_eye(other));
    for (int i = 0; i < 3; i++) {
        vector_store_floats(rows[i], affine_transposed(&view, vector_scale(axes[i], per_unit)));
        rows[i][3] = (float)(vector_dot(axes[i], offset) * per_unit + origin[i]);
    }
}

// Draws the distances alone of what `shown` shows, from another camera, into a square.
static bool draw_distances(pipeline *pipeline, const frame *shown, const tumble_camera *camera,
                           target target)
{
    tumble_look look = shown->look;
    look.shading = TUMBLE_NORMALS; // This shading reads textures only for their holes.
    look.style = TUMBLE_SOLID;
    look.line_width = 1;
    look.channel = TUMBLE_CHANNEL_NONE;
    const uint32_t size = (uint32_t)target.stride;
    frame frame;
    if (!frame_create(&frame, shown->pose, camera, &look, size, size, &pipeline->error))
        return false;
    frame.line_lift = 0; // No line needs to show clear of the face that it lies on.
    target.rows = (row_range){0, frame.height};
    return pipeline_draw(pipeline, &frame, &target);
}

// Fits the map around `bounds`, with about as many texels as the frame has pixels.
static bool draw_map(shadows *shadows, pipeline *pipeline, const frame *frame, tumble_bounds bounds)
{
    shadow_map *map = &shadows->map;
    const int32_t size =
        (int32_t)CLAMP(sqrt((double)frame->width * frame->height), LEAST_SIZE, MOST_SIZE);
    if (!ARENA_ITEMS_RESERVE(&pipeline->memory, map->distances, map->capacity,
                             (size_t)size * (size_t)size))
        return false;
    const vector to_light = frame->lighting.to_key_in_scene;
    const vector right = vector_perpendicular(to_light), down = vector_cross(right, to_light);
    const double per_unit =
        (size / 2.0 - BORDER) / fmax(bounds_reach(bounds, right), bounds_reach(bounds, down));
    const tumble_camera camera = camera_outside(bounds, right, to_light, size / per_unit);
    map->size = size;
    map->texels_per_unit = (float)per_unit;
    map->spread = fminf(frame->lighting.environment->key.spread, WIDEST_SPREAD);
    map->widest = 2 + (float)size / SIZE_PER_PENUMBRA;
    set_rows(map->rows, &frame->camera, &camera,
             (vector[]){right, down, vector_scale(to_light, -1)}, per_unit,
             (double[]){size / 2.0, size / 2.0, 0});
    const target target = {
        .distances = map->distances, .stride = (size_t)size, .skips_translucent = true};
    return shadows->has_map = draw_distances(pipeline, frame, &camera, target);
}

// Each of `share_count` steps has its share of the radii, at the golden angle from one another.
// With a `power` above a half, the taps crowd toward the middle.
static void place_taps(shadow_tap *taps, uint32_t count, uint32_t share, uint32_t share_count,
                       double power)
{
    for (uint32_t i = 0; i < count; i++) {
        const double radius = pow((i * share_count + share + 0.5) / (count * share_count), power);
        const double angle = (share * count + i) * GOLDEN_ANGLE;
        taps[i] =
            (shadow_tap){(float)(radius * cos(angle)), (float)(radius * sin(angle)), (float)radius};
    }
}

static bool draw_ground_views(ground *ground, pipeline *pipeline, const frame *frame,
                              tumble_bounds bounds, bool skips_glass)
{
    vector side, front, eyes[2];
    camera_ground_axes(&frame->camera, &side, &front);
    for (ground_view view = FROM_ABOVE; view <= FROM_BELOW; view++) {
        const vector back =
            vector_scale(vector_from(frame->camera.up), view == FROM_ABOVE ? 1 : -1);
        const tumble_camera camera = camera_outside(bounds, side, back, ground->width);
        const target target = {.distances = (float *)ground->distances[view],
                               .stride = GROUND_SIZE,
                               .skips_glass = skips_glass};
        if (!draw_distances(pipeline, frame, &camera, target))
            return false;
        eyes[view] = camera_eye(&camera);
    }
    ground_measure(ground, eyes[FROM_ABOVE], eyes[FROM_BELOW]);
    return true;
}

static bool draw_ground(shadows *shadows, pipeline *pipeline, const frame *frame,
                        const subject *subject, tumble_bounds bounds)
{
    ground *ground = shadows->ground =
        shadows->ground ? shadows->ground : arena_allocate(&pipeline->memory, 1, sizeof *ground);
    if (!ground)
        return false;
    if (!ground_place(ground, frame, subject, bounds))
        return true;
    bool has_glass = false;
    for (size_t i = 0; i < frame->pose->scene->metadata.material_names.count; i++)
        has_glass |= material_is_glass(&frame->pose->materials[i]);
    // The first round leaves glass out, and the second adds its lighter shadow.
    for (int round = 0; round <= has_glass; round++) {
        const bool skips_glass = has_glass && round == 0;
        if (frame->look.draft)
            ground_sketch(ground, frame, skips_glass);
        else if (!draw_ground_views(ground, pipeline, frame, bounds, skips_glass))
            return false;
        ground_shade(ground, pipeline->pool, round == 1);
    }
    return shadows->has_ground = true;
}

// Lamps

enum {
    LEAST_MAP_SIZE = 256,
    LEAST_ROOM_MAP_SIZE = 1024,
    MOST_MAP_SIZE = 1536,
    MOST_CUBE_SIZE = 512
};

// A spot with a wider cone than this, in radians from its axis, needs a cube.
#define WIDEST_SINGLE_FACE 1.1f

static bool draw_lamp_map(lamp_shadow *shadow, const lit_lamp *lamp, pipeline *pipeline,
                          const frame *frame)
{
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
    const tumble_camera ahead = camera_at(place.origin, place.x, place.z, reach);
    const vector axes[3] = {place.x, place.y, place.z};
    set_rows(shadow->rows, &frame->camera, &ahead, axes, 1, (double[3]){0});

    // A lamp is often inside a bulb, of which it sees only the back faces.
    struct frame shown = *frame;
    shown.look.cull = is_directional ? TUMBLE_CULL_NONE : TUMBLE_CULL_BACK;
    for (int32_t face = 0; face < shadow->face_count; face++) {
        const vector right = axes[(face / 2 + 1) % 3],
                     back = vector_scale(axes[face / 2], face % 2 ? -1 : 1);
        tumble_camera camera = is_cube ? camera_at(place.origin, right, back, reach) : ahead;
        camera.field_of_view = is_directional ? 45 : degrees(2 * atan(half_side));
        camera.orthographic_height = is_directional ? 2 * half_side : 0;
        const target target = {.distances = shadow->distances + (size_t)face * texel_count,
                               .stride = (size_t)shadow->size,
                               .skips_translucent = true};
        if (!draw_distances(pipeline, &shown, &camera, target))
            return false;
    }
    return true;
}

bool shadows_draw_for_lamps(lamps *lamps, pipeline *pipeline, const frame *frame)
{
    if (!frame->lamps || frame->look.no_shadows || frame->pose->element_counts[TRIANGLES] == 0 ||
        vector_length(bounds_size(frame->pose->bounds)) < 1e-20)
        return true;
    for (size_t i = 0; i < MAX_SHADOWED_LAMPS; i++) {
        lit_lamp *chosen = NULL;
        for (lit_lamp *lamp = lamps->lit.items; lamp < lamps->lit.items + lamps->lit.count; lamp++)
            if (!lamp->shadow && (!chosen || lamp->importance > chosen->importance))
                chosen = lamp;
        if (!chosen)
            break;
        if (!draw_lamp_map(&lamps->shadows[i], chosen, pipeline, frame))
            return false;
        chosen->shadow = &lamps->shadows[i];
    }
    return true;
}

// Rooms

// The eye is indoors if surfaces fill this share of the views to its four sides.
#define WALLED_SHARE 0.75

enum { SIDE_COUNT = 4, SIDE_VIEW_SIZE = 20, SIDE_VIEW_PIXELS = SIDE_VIEW_SIZE * SIDE_VIEW_SIZE };

// A point that one of those views shows, measured from the eye.
typedef struct probe {
    vector point;
    vector normal; // Of any length. It is 0 where the view shows too little to tell.
} probe;

typedef struct probes {
    probe items[SIDE_COUNT * SIDE_VIEW_PIXELS];
    uint32_t count;
} probes;

static vector point_in_side_view(const float *distances, int column, int row)
{
    const vector ray = {(2 * column + 1.0) / SIDE_VIEW_SIZE - 1,
                        1 - (2 * row + 1.0) / SIDE_VIEW_SIZE, -1};
    return vector_scale(ray, distances[row * SIDE_VIEW_SIZE + column]);
}

static void add_probes(probes *probes, const float *distances, const affine *axes)
{
    for (int i = 0; i < SIDE_VIEW_PIXELS; i++) {
        if (distances[i] == 0)
            continue;
        const int column = i % SIDE_VIEW_SIZE, row = i / SIDE_VIEW_SIZE;
        const vector point = point_in_side_view(distances, column, row);
        vector normal = {0};
        if (column > 0 && row > 0 && distances[i - 1] > 0 && distances[i - SIDE_VIEW_SIZE] > 0)
            normal = vector_cross(
                vector_subtract(point_in_side_view(distances, column, row - 1), point),
                vector_subtract(point_in_side_view(distances, column - 1, row), point));
        probes->items[probes->count++] =
            (probe){affine_direction(axes, point), affine_direction(axes, normal)};
    }
}

static bool look_around(probes *probes, pipeline *pipeline, const frame *frame)
{
    const vector eye = camera_eye(&frame->camera), up = vector_from(frame->camera.up);
    vector right, back;
    camera_ground_axes(&frame->camera, &right, &back);
    probes->count = 0;
    for (int side = 0; side < SIDE_COUNT; side++, back = right, right = vector_cross(up, back)) {
        tumble_camera camera = camera_at(eye, right, back, frame->camera.distance);
        camera.field_of_view = 90;
        float distances[SIDE_VIEW_PIXELS];
        if (!draw_distances(pipeline, frame, &camera,
                            (target){.distances = distances, .stride = SIDE_VIEW_SIZE}))
            return false;
        add_probes(probes, distances, &(affine){.x = right, .y = up, .z = back});
    }
    return true;
}

// Counts the probes that a sun would light, by a small shadow map around the eye. Each probe is
// drawn this share of the way toward the eye, so that it does not shadow itself.
#define PROBE_INSET 0.08

static bool count_sunlit(uint32_t *count, vector to_sun, const probes *probes, pipeline *pipeline,
                         const frame *frame)
{
    enum { SIZE = 128 };
    double mean_distance = 0;
    for (uint32_t i = 0; i < probes->count; i++)
        mean_distance += vector_length(probes->items[i].point) / probes->count;
    const vector eye = camera_eye(&frame->camera);
    const vector right = vector_perpendicular(to_sun), down = vector_cross(right, to_sun);
    const double width = 5 * mean_distance;
    tumble_camera camera = camera_outside(frame->pose->bounds, right, to_sun, width);
    vector_store(camera.target, eye);
    camera.distance *= 2;
    float distances[SIZE][SIZE];
    const target target = {
        .distances = (float *)distances, .stride = SIZE, .skips_translucent = true};
    if (!draw_distances(pipeline, frame, &camera, target))
        return false;
    *count = 0;
    for (uint32_t i = 0; i < probes->count; i++) {
        const vector point = vector_scale(probes->items[i].point, 1 - PROBE_INSET);
        const double x = (vector_dot(point, right) / width + 0.5) * SIZE,
                     y = (vector_dot(point, down) / width + 0.5) * SIZE;
        if (!(x >= 0 && x < SIZE && y >= 0 && y < SIZE) ||
            vector_dot(probes->items[i].normal, to_sun) <= 0)
            continue;
        const float met = distances[(int)y][(int)x];
        *count += met == 0 || met > camera.distance - vector_dot(point, to_sun);
    }
    return true;
}

// The places that the sun may have, in degrees: above the horizon, and round from the building's
// longer side. The first reaches the floor of a narrow court or street, and is taken if it lights
// ENOUGH_SUN of the probes. The others shine in at windows. Otherwise the place that lights most is
// taken.
static const struct {
    double elevation, bearing;
} sun_places[] = {{70, 22}, {32, 60}, {32, 150}, {32, 240}, {32, 330}};

#define ENOUGH_SUN 0.05

static bool place_sun(room *room, const probes *probes, pipeline *pipeline, const frame *frame)
{
    const vector up = vector_from(frame->camera.up);
    const tumble_bounds bounds = frame->pose->bounds;
    vector side, front;
    camera_ground_axes(&frame->camera, &side, &front);
    const vector along = bounds_reach(bounds, side) >= bounds_reach(bounds, front) ? side : front;
    uint32_t most = 0;
    for (size_t i = 0; i < COUNT_OF(sun_places); i++) {
        const vector raised = quaternion_rotate(
            quaternion_about(vector_cross(along, up), sun_places[i].elevation), along);
        const vector to_sun =
            quaternion_rotate(quaternion_about(up, sun_places[i].bearing), raised);
        uint32_t count;
        if (!count_sunlit(&count, to_sun, probes, pipeline, frame))
            return false;
        if (count > most) {
            most = count;
            room->to_sun = quaternion_rotate(quaternion_about(up, frame->look.light_angle), to_sun);
        }
        if (i == 0 && count >= ENOUGH_SUN * probes->count)
            break;
    }
    room->has_sun = most > 0;
    return true;
}

// The studio's light comes from all around the camera, which leaves a room flat. So a room that has
// no lamps gets a sun, through whatever openings it has.
bool shadows_find_room(room *room, pipeline *pipeline, const frame *frame)
{
    const tumble_look *look = &frame->look;
    const pose *pose = frame->pose;
    const vector eye = camera_eye(&frame->camera);
    *room = (struct room){0};
    if (look->draft || frame->view.is_orthographic || pose->element_counts[TRIANGLES] == 0 ||
        !vector_equal(eye, bounds_clamp(pose->bounds, eye)))
        return true;
    struct frame shown = *frame;
    shown.look.cull = TUMBLE_CULL_NONE;
    probes probes;
    if (!look_around(&probes, pipeline, &shown))
        return false;
    room->is_indoors = probes.count >= WALLED_SHARE * SIDE_COUNT * SIDE_VIEW_PIXELS;
    const bool has_own_light = look->lights == TUMBLE_LIGHTS_ONLY ||
                               (look->lights != TUMBLE_LIGHTS_OFF && pose->scene->rig.lamps.count);
    return !room->is_indoors || look->no_shadows || look_has_fixed_light(look) || has_own_light ||
           place_sun(room, &probes, pipeline, &shown);
}

// Lines and points have no shadows. Indoors, the studio's key light casts none, since it follows
// the camera and so would always be behind a wall.
bool shadows_draw(shadows *shadows, pipeline *pipeline, const frame *frame)
{
    const tumble_look *look = &frame->look;
    const bool is_indoors = frame->lighting.room.is_indoors;
    const bool wants_map =
        !look->draft && !look->no_shadows && (look_has_fixed_light(look) || !is_indoors);
    const bool wants_ground = look->ground_shadow && !is_indoors;
    shadows->has_map = shadows->has_ground = false;
    if (!look_is_physical(look) || frame->pose->element_counts[TRIANGLES] == 0 ||
        (!wants_map && !wants_ground))
        return true;
    // Finding the subject takes time for each instance, so among many a draft keeps any strays.
    enum { MOST_SIFTED_PLACEMENTS = 4096 };
    const bool takes_all =
        look->draft && !look->hidden_parts && frame->pose->placement_count > MOST_SIFTED_PLACEMENTS;
    const subject subject = takes_all ? (struct subject){.pose = frame->pose}
                                      : subject_find(frame->pose, look->hidden_parts);
    const tumble_bounds bounds = subject_bounds(&subject);
    if (vector_length(bounds_size(bounds)) < 1e-20)
        return true;
    return (!wants_map || draw_map(shadows, pipeline, frame, bounds)) &&
           (!wants_ground || draw_ground(shadows, pipeline, frame, &subject, bounds));
}

// The search's taps crowd, so as to find thin blockers that are close.
void shadows_apply(shadows *shadows, lighting *lighting, uint32_t step, uint32_t step_count)
{
    assert(step < step_count);
    shadow_map *map = &shadows->map;
    lighting->shadow_map = shadows->has_map ? map : NULL;
    lighting->ground = shadows->has_ground ? shadows->ground : NULL;
    if (!shadows->has_map)
        return;
    const uint32_t share = step ? step - 1 : 0, share_count = step ? step_count - 1 : 1;
    map->search_count = step ? 5 : MOST_SEARCH_TAPS;
    map->filter_count = step ? 6 : MOST_FILTER_TAPS;
    map->narrow_count = step ? 1 : MOST_NARROW_TAPS;
    place_taps(map->search_taps, map->search_count, share, share_count, 1.5);
    place_taps(map->filter_taps, map->filter_count, share, share_count, 0.5);
    place_taps(map->narrow_taps, map->narrow_count, share, share_count, 0.5);
}
