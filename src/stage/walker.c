// The walker feels its way with rays: several ahead for walls, and one or two down for the floor.
#include "stage/walker.h"

#include "math/bounds.h"
#include "math/quaternion.h"
#include "os/memory.h"

static const double EYE_METERS = 1.6;
// In heights of the eye.
static const double HIGHEST_STEP = 0.3, BODY_RADIUS = 0.15, HEADROOM = 1.15, LONGEST_FALL = 1.5;
static const double FLOOR_COSINE = 0.6; // A surface whose normal is nearer to level is a wall.
static const double SETTLE_SECONDS = 0.08;
// In degrees. A room needs a wider lens than the default, which is for an object.
static const double OBJECT_FIELD_OF_VIEW = 45, ROOM_FIELD_OF_VIEW = 60;

// What shows of the model, with both sides of every face solid. It must not move once it is open.
typedef struct terrain {
    tumble_look look;
    picker picker;
    bool is_open;
    vector up;
} terrain;

static void terrain_open(terrain *terrain, const stage *stage, const tumble_camera *camera)
{
    terrain->look = stage_look(stage);
    terrain->look.cull = TUMBLE_CULL_NONE;
    terrain->up = camera_up(camera);
    terrain->is_open = picker_open(&terrain->picker, stage->model, &terrain->look);
}

static vector along(vector point, vector direction, double distance)
{
    return vector_add(point, vector_scale(direction, distance));
}

// A line or a point has no normal, and gives `otherwise`.
static vector normal_of(const pick_hit *hit, vector otherwise)
{
    if (hit->corner_count < 3)
        return otherwise;
    return vector_normalize(vector_cross(vector_subtract(hit->corners[1], hit->corners[0]),
                                         vector_subtract(hit->corners[2], hit->corners[0])));
}

// Gives the distance to the first surface, or infinity. Its `normal` faces the origin.
static double cast(const terrain *terrain, vector origin, vector direction, vector *normal)
{
    tumble_ray ray = {0};
    vector_store(ray.origin, origin);
    vector_store(ray.direction, direction);
    pick_hit hit;
    if (!terrain->is_open || !picker_cast(&terrain->picker, &ray, &hit))
        return INFINITY;
    if (normal) {
        *normal = normal_of(&hit, direction);
        *normal = vector_scale(*normal, vector_dot(*normal, direction) > 0 ? -1 : 1);
    }
    return hit.distance;
}

static double drop_from(const terrain *terrain, vector point)
{
    return cast(terrain, point, vector_scale(terrain->up, -1), NULL);
}

// A file that states no unit is taken to be in metres, or in the tenths, hundredths or thousandths
// that its size suggests and that leave a person room to stand. A miniature gets a walker to its
// scale.
static double person_height(const stage *stage)
{
    static const double METERS[] = {
        [TUMBLE_UNIT_MICRON] = 1e-6,     [TUMBLE_UNIT_MILLIMETER] = 1e-3,
        [TUMBLE_UNIT_CENTIMETER] = 0.01, [TUMBLE_UNIT_METER] = 1,
        [TUMBLE_UNIT_INCH] = 0.0254,     [TUMBLE_UNIT_FOOT] = 0.3048};
    const tumble_unit unit = tumble_model_unit(stage->model);
    const double size = vector_length(bounds_size(stage->subject));
    const double tallness =
        vector_box_reach(vector_from(stage->settings.view.up), bounds_size(stage->subject));
    double guess = size < 200 ? 1 : size < 1000 ? 0.1 : size < 10000 ? 0.01 : 0.001;
    if (size >= 400 && size < 1000 && tallness > 200)
        guess = 0.01; // One room.
    while (guess < 0.5 && tallness * guess < HEADROOM * EYE_METERS)
        guess *= 10;
    const double height = EYE_METERS / (unit == TUMBLE_UNIT_NONE ? guess : METERS[unit]);
    return size > 2.5 * height || !(size > 0) ? height : size / 20;
}

bool walker_is_standing(const stage *stage, const tumble_camera *camera)
{
    terrain terrain;
    terrain_open(&terrain, stage, camera);
    const double share = drop_from(&terrain, camera_eye(camera)) / person_height(stage);
    picker_close(&terrain.picker);
    return !camera_is_orthographic(camera) && share > 0.4 && share < 1.6;
}

static void place(tumble_camera *camera, vector eye, vector heading, double height)
{
    if (camera->field_of_view == OBJECT_FIELD_OF_VIEW)
        camera->field_of_view = ROOM_FIELD_OF_VIEW;
    camera->orthographic_height = 0;
    double from[3], to[3];
    vector_store(from, eye);
    vector_store(to, along(eye, heading, 2 * height));
    tumble_camera_look_at(camera, from, to);
}

// Gives the level direction that the camera faces, even when it looks straight down.
static vector heading_of(const tumble_camera *camera)
{
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    const vector level = along(back, camera_up(camera), -vector_dot(back, camera_up(camera)));
    return vector_normalize(vector_length(level) > 1e-6 ? vector_scale(level, -1)
                                                        : vector_cross(camera_up(camera), right));
}

// Climbs from `point`, which is under the model, to the first floor with room to stand on it.
static bool find_lowest_floor(const terrain *terrain, vector *point, double height)
{
    enum { MAX_SURFACES = 16 };
    double gap = cast(terrain, *point, terrain->up, NULL);
    for (int i = 0; i < MAX_SURFACES && isfinite(gap); i++) {
        *point = along(*point, terrain->up, gap + 1e-3 * height);
        gap = cast(terrain, *point, terrain->up, NULL);
        if (gap > HEADROOM * height)
            return true;
    }
    return false;
}

// Rates a place by its longest view of the model, and gives that view's direction. A place that is
// cramped, or is inside a pillar, rates low.
static double rate_outlook(const terrain *terrain, vector eye, vector front, double height,
                           vector *heading)
{
    double nearest = INFINITY, farthest = 0;
    for (int i = 0; i < 8; i++) {
        const vector direction = quaternion_rotate(quaternion_about(terrain->up, 45 * i), front);
        const double distance = cast(terrain, eye, direction, NULL);
        nearest = fmin(nearest, distance);
        if (isfinite(distance) && distance > farthest) {
            farthest = distance;
            *heading = direction;
        }
    }
    return (farthest + height) * fmin(nearest / height, 2);
}

void walker_enter(const stage *stage, tumble_camera *camera)
{
    enum { REACH = 4 }; // Places are tried on a grid, this many each way from the middle.
    terrain terrain;
    terrain_open(&terrain, stage, camera);
    const double height = person_height(stage);
    const vector size = bounds_size(stage->subject), up = terrain.up;
    vector side, front;
    camera_ground_axes(camera, &side, &front);
    const vector base = along(bounds_center(stage->subject), up, -vector_box_reach(up, size) / 2);
    // A model with no floor is seen from the ground in front of it.
    vector best_eye = along(along(base, up, height), front, vector_length(size));
    vector best_heading = vector_scale(front, -1);
    double best_rating = 0;
    for (int row = -REACH; row <= REACH; row++) {
        for (int column = -REACH; column <= REACH; column++) {
            vector point = along(base, up, -height), heading = vector_scale(front, -1);
            point = along(point, front, vector_box_reach(front, size) * row / (2 * REACH + 2));
            point = along(point, side, vector_box_reach(side, size) * column / (2 * REACH + 2));
            if (!find_lowest_floor(&terrain, &point, height))
                continue;
            // Low places near the middle are preferred, since the gap inside an outer wall also
            // has a long view.
            const vector eye = along(point, up, height);
            const double storey = vector_dot(vector_subtract(point, base), up) / height;
            const double rating = rate_outlook(&terrain, eye, front, height, &heading) /
                                  fmax(1, storey) / (1 + 0.5 * hypot(row, column));
            if (rating > best_rating) {
                best_rating = rating;
                best_eye = eye;
                best_heading = heading;
            }
        }
    }
    picker_close(&terrain.picker);
    place(camera, best_eye, best_heading, height);
}

tumble_camera walker_first_camera(const stage *stage, double aspect)
{
    tumble_camera camera = stage_camera(stage, aspect);
    if (stage->settings.is_walking && !stage->settings.view.eye.is_set)
        walker_enter(stage, &camera);
    return camera;
}

bool walker_stand_on(walker *walker, const stage *stage, tumble_camera *camera,
                     const pick_hit *floor)
{
    const vector up = camera_up(camera);
    const bool is_from_above =
        vector_dot(vector_subtract(camera_eye(camera), floor->point), up) > 0;
    if (!is_from_above || fabs(vector_dot(normal_of(floor, up), up)) < FLOOR_COSINE)
        return false;
    const double height = person_height(stage);
    place(camera, along(floor->point, up, height), heading_of(camera), height);
    *walker = (struct walker){height, .eye = camera_eye(camera)};
    return true;
}

// Looks for a wall that `stride` would bring too near, and gives its level normal.
static bool meets_wall(const terrain *terrain, vector feet, vector stride, double height,
                       vector *normal)
{
    static const double LEVELS[] = {0.31, 0.45, 0.6, 0.8, 1}; // In heights of the eye.
    const double length = vector_length(stride), radius = BODY_RADIUS * height;
    const vector direction = vector_scale(stride, 1 / length);
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++) {
        const double distance =
            cast(terrain, along(feet, terrain->up, LEVELS[i] * height), direction, normal);
        if (!(distance <= 4 * radius))
            continue;
        const double rise = vector_dot(*normal, terrain->up);
        *normal = vector_normalize(along(*normal, terrain->up, -rise));
        if (rise < FLOOR_COSINE && (distance - length) * -vector_dot(*normal, direction) < radius)
            return true;
    }
    return false;
}

// Takes one short stride, sliding along a wall, and stopping in a corner or at a brink. Feet that
// had no floor under them keep their level until they find one.
static vector take_stride(const terrain *terrain, vector feet, vector stride, double height)
{
    vector normal = {0};
    if (meets_wall(terrain, feet, stride, height, &normal)) {
        stride = along(stride, normal, -vector_dot(stride, normal));
        if (vector_length(stride) < 1e-6 * height ||
            meets_wall(terrain, feet, stride, height, &normal))
            return feet;
    }
    // The foot is long enough to bridge a crack.
    const vector next = vector_add(feet, stride),
                 knee = along(next, terrain->up, HIGHEST_STEP * height);
    const vector toe = along(knee, vector_normalize(stride), BODY_RADIUS * height / 3);
    double drop = drop_from(terrain, knee);
    if (drop > 2 * HIGHEST_STEP * height)
        drop = fmin(drop, drop_from(terrain, toe));
    if (drop < LONGEST_FALL * height)
        return along(knee, terrain->up, -drop);
    const vector last_knee = vector_subtract(knee, stride);
    return drop_from(terrain, last_knee) < LONGEST_FALL * height ? feet : next;
}

static bool has_eye(const walker *walker, const tumble_camera *camera)
{
    return vector_length(vector_subtract(camera_eye(camera), walker->eye)) < 1e-4 * walker->height;
}

static void move_eye(walker *walker, tumble_camera *camera, vector offset)
{
    vector_store(camera->target, vector_add(vector_from(camera->target), offset));
    walker->eye = camera_eye(camera);
}

void walker_move(walker *walker, const stage *stage, tumble_camera *camera, double right,
                 double forward, double taller)
{
    enum { MAX_STRIDES = 64 };
    terrain terrain;
    terrain_open(&terrain, stage, camera);
    const vector up = terrain.up, eye = camera_eye(camera), heading = heading_of(camera);
    if (!has_eye(walker, camera)) {
        const double drop = drop_from(&terrain, eye);
        *walker =
            (struct walker){.height = isfinite(drop) && drop > 0 ? drop : person_height(stage)};
    }
    const double height = walker->height;
    const vector start = along(eye, up, -height - walker->lag);
    const vector way = along(vector_scale(heading, forward), vector_cross(heading, up), right);
    const double stride_count = ceil(vector_length(way) / BODY_RADIUS);
    vector feet = start;
    for (int i = 0; i < fmin(stride_count, MAX_STRIDES); i++)
        feet = take_stride(&terrain, feet, vector_scale(way, height / stride_count), height);

    double growth = height * expm1(taller);
    if (growth > 0 && cast(&terrain, eye, up, NULL) < growth + BODY_RADIUS * height)
        growth = 0;
    picker_close(&terrain.picker);
    const double climb = vector_dot(vector_subtract(feet, start), up);
    walker->height += growth;
    walker->lag -= climb;
    move_eye(walker, camera, along(vector_subtract(feet, start), up, growth - climb));
}

void walker_settle(walker *walker, tumble_camera *camera, double seconds)
{
    double left = walker->lag * exp(-seconds / SETTLE_SECONDS);
    if (fabs(left) < 1e-3 * walker->height)
        left = 0;
    if (has_eye(walker, camera))
        move_eye(walker, camera, vector_scale(camera_up(camera), left - walker->lag));
    walker->lag = left;
}
