#include "render/lighting/shadows.h"

#include "base/error.h"
#include "base/list.h"
#include "camera/camera.h"
#include "camera/subject.h"
#include "math/affine.h"
#include "math/quaternion.h"
#include "math/srgb.h"
#include "os/memory.h"

#include <assert.h>

// A border this wide stays empty, so that taps past the edge find nothing.
enum { LEAST_SIZE = 64, MOST_SIZE = 2048, BORDER = 4 };

// A wider light, or a wider penumbra than this share of the map, would need more taps than there
// are.
#define WIDEST_SPREAD 0.25f
#define SIZE_PER_PENUMBRA 32

// An orthographic view of a square of `side` about the middle of `bounds`, from outside them.
// `right` and `back` are perpendicular unit vectors.
static tumble_camera camera_outside(tumble_bounds bounds, vector right, vector back, double side)
{
    tumble_camera camera = {.distance = bounds_reach(bounds, back) + side / 16,
                            .orthographic_height = side};
    vector_store(camera.target, bounds_center(bounds));
    vector_store(camera.up, vector_cross(back, right));
    quaternion_store(camera.orientation,
                     quaternion_from_axes(right, vector_cross(back, right), back));
    return camera;
}

void shadows_set_rows(float rows[3][4], const tumble_camera *eye, const tumble_camera *other,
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

// Fits the map around `bounds`, with about as many texels as the frame has pixels, and sets the
// camera to draw the map with. Returns false when out of memory.
static bool shadow_map_aim(shadow_map *map, tumble_bounds bounds, const frame *frame,
                           tumble_camera *camera)
{
    const int32_t size =
        (int32_t)CLAMP(sqrt((double)frame->width * frame->height), LEAST_SIZE, MOST_SIZE);
    if (!ITEMS_RESERVE(map->distances, map->capacity, (size_t)size * (size_t)size))
        return false;
    float *distances = map->distances;
    const vector to_light = frame->lighting.to_key_in_scene;
    const vector right = vector_perpendicular(to_light), down = vector_cross(right, to_light);
    const double per_unit =
        (size / 2.0 - BORDER) / fmax(bounds_reach(bounds, right), bounds_reach(bounds, down));
    *camera = camera_outside(bounds, right, to_light, size / per_unit);
    map->distances = distances;
    map->size = size;
    map->texels_per_unit = (float)per_unit;
    map->spread = fminf(frame->lighting.environment->key.spread, WIDEST_SPREAD);
    map->widest = 2 + (float)size / SIZE_PER_PENUMBRA;
    shadows_set_rows(map->rows, &frame->camera, camera,
                     (vector[]){right, down, vector_scale(to_light, -1)}, per_unit,
                     (double[]){size / 2.0, size / 2.0, 0});
    return true;
}

// Each step has its share of the radii, at the golden angle from one another. The search's taps
// crowd toward the middle, so as to find thin blockers that are close.
static void shadow_map_choose_taps(shadow_map *map, uint32_t step, uint32_t step_count)
{
    for (uint32_t i = 0; i < SHADOW_SEARCH_TAPS + SHADOW_FILTER_TAPS; i++) {
        const bool is_search = i < SHADOW_SEARCH_TAPS;
        const uint32_t own = is_search ? i : i - SHADOW_SEARCH_TAPS,
                       count = is_search ? SHADOW_SEARCH_TAPS : SHADOW_FILTER_TAPS;
        const double radius =
            pow((own * step_count + step + 0.5) / (count * step_count), is_search ? 1.5 : 0.5);
        const double angle = (step * count + own) * GOLDEN_ANGLE;
        (is_search ? map->search_taps : map->filter_taps)[own] =
            (shadow_tap){(float)(radius * cos(angle)), (float)(radius * sin(angle)), (float)radius};
    }
}

// Each point of the ground looks along BEARINGS directions, and takes STRIDES ever longer steps
// along each, out to REACH texels.
enum { BEARINGS = 24, STRIDES = 12, REACH = 40, MARGIN = GROUND_SIZE / 2 };

// Higher than any model is, in texels.
#define EMPTY 1e6f

// The darkness where the model hides all of the sky.
#define DARKEST 0.7f

// Where the model comes within CONTACT_HEIGHT texels of the ground, a contact shadow counts as up
// to CONTACT_STRENGTH more skies hidden. The blur spreads that shadow out around a foot.
#define CONTACT_HEIGHT 2.0f
#define CONTACT_STRENGTH 1.0f
#define DARKEST_CONTACT 0.85f

// Sets the two cameras that the model's distances are to be drawn with.
static void ground_aim(ground *ground, tumble_bounds bounds, const tumble_camera *eye)
{
    const vector up = vector_from(eye->up);
    vector side, front;
    camera_ground_axes(eye, &side, &front);
    const double reach = fmax(bounds_reach(bounds, side), bounds_reach(bounds, front));
    const double width = 2 * (1.25 * reach + 0.5 * bounds_reach(bounds, up));
    ground->cameras[FROM_ABOVE] = camera_outside(bounds, side, up, width);
    ground->cameras[FROM_BELOW] = camera_outside(bounds, side, vector_scale(up, -1), width);
}

// `lowest` is the ground's distance from the lower camera, whose picture is upside down.
static void measure_heights(ground *ground, float lowest, float per_unit)
{
    const float upper_camera = (float)(2 * ground->cameras[FROM_ABOVE].distance) - lowest;
    for (int y = 0; y < GROUND_SIZE; y++) {
        for (int x = -MARGIN; x < GROUND_SIZE + MARGIN; x++) {
            const bool is_inside = x >= 0 && x < GROUND_SIZE;
            const float above = is_inside ? ground->distances[FROM_ABOVE][y][x] : 0;
            const float below =
                is_inside ? ground->distances[FROM_BELOW][GROUND_SIZE - 1 - y][x] : 0;
            ground->tops[y][MARGIN + x] = above > 0 ? (upper_camera - above) * per_unit : 0;
            ground->undersides[y][MARGIN + x] =
                below > 0 ? fmaxf(below - lowest, 0) * per_unit : EMPTY;
        }
    }
}

// The share of the sky's light that comes from below a slope: the sine's square, by Lambert's law.
static inline float sky_below(float slope)
{
    return slope * slope / (1 + slope * slope);
}

// Along one bearing, the model hides the sky between the lowest slope to its underside and the
// steepest slope to its top. A whole row takes the same steps, so the compiler makes vector code.
static void add_bearing(const ground *ground, int y, int bearing, float hidden[GROUND_SIZE])
{
    float highest[GROUND_SIZE], lowest[GROUND_SIZE];
    for (int x = 0; x < GROUND_SIZE; x++) {
        highest[x] = ground->tops[y][MARGIN + x] * 4;
        lowest[x] = ground->undersides[y][MARGIN + x] * 4;
    }
    const float angle = (float)bearing * (2 * (float)M_PI / BEARINGS), cosine = cosf(angle),
                sine = sinf(angle);
    for (int stride = 0; stride < STRIDES; stride++) {
        const float along = ((float)stride + (float)(bearing % 3 + 1) / 3) / STRIDES,
                    distance = 1 + (REACH - 1) * along * along;
        const int row = y + (int)lrintf(distance * sine),
                  shift = MARGIN + (int)lrintf(distance * cosine);
        if (row < 0 || row >= GROUND_SIZE)
            break;
        const float per_distance = 1 / distance;
        for (int x = 0; x < GROUND_SIZE; x++) {
            const float top = ground->tops[row][shift + x] * per_distance,
                        underside = ground->undersides[row][shift + x] * per_distance;
            highest[x] = MAX(top, highest[x]);
            lowest[x] = MIN(underside, lowest[x]);
        }
    }
    for (int x = 0; x < GROUND_SIZE; x++) {
        const float share = sky_below(highest[x]) - sky_below(lowest[x]);
        hidden[x] += MAX(share, 0);
    }
}

static void shade_row(void *context, uint32_t y, uint32_t worker)
{
    (void)worker;
    ground *ground = context;
    float hidden[GROUND_SIZE] = {0};
    for (int bearing = 0; bearing < BEARINGS; bearing++)
        add_bearing(ground, (int)y, bearing, hidden);
    for (int x = 0; x < GROUND_SIZE; x++) {
        const float contact = saturate(1 - ground->undersides[y][MARGIN + x] / CONTACT_HEIGHT);
        ground->darkness[y][x] = hidden[x] + BEARINGS * CONTACT_STRENGTH * contact;
    }
}

// Blurs away the steps, down the columns, and leaves the result transposed.
static void blur(float (*to)[GROUND_SIZE], float (*from)[GROUND_SIZE])
{
    for (int y = 0; y < GROUND_SIZE; y++)
        for (int x = 0; x < GROUND_SIZE; x++)
            to[x][y] = y < 2 || y >= GROUND_SIZE - 2
                           ? 0
                           : (from[y - 2][x] + from[y + 2][x] +
                              4 * (from[y - 1][x] + from[y + 1][x]) + 6 * from[y][x]) /
                                 16;
}

// Fades the shadow out before the square's edge.
static float fade(int place)
{
    const float inward = saturate((fminf((float)place, (float)(GROUND_SIZE - 1 - place)) - 1) /
                                  (GROUND_SIZE * 0.16f));
    return inward * inward * (3 - 2 * inward);
}

// Works out the shadow from the two views' distances. `level` is the ground's height along the
// eye's `up`. Returns false if the eye is under the ground.
static bool ground_shade(ground *ground, double level, const tumble_camera *eye, pool *pool)
{
    const tumble_camera *below = &ground->cameras[FROM_BELOW];
    const double per_unit = GROUND_SIZE / below->orthographic_height;
    const double lowest = level - vector_dot(vector_from(eye->up), camera_eye(below));
    measure_heights(ground, (float)lowest, (float)per_unit);
    vector axes[3] = {[2] = vector_from(eye->up)};
    camera_ground_axes(eye, &axes[0], &axes[1]);
    const double middle = (GROUND_SIZE - 1) / 2.0;
    shadows_set_rows(ground->rows, eye, below, axes, per_unit,
                     (double[]){middle, middle, -lowest * per_unit});
    if (!(ground->rows[2][3] > 0))
        return false;

    pool_run(pool, GROUND_SIZE, shade_row, ground);
    blur(ground->distances[0], ground->darkness);
    blur(ground->darkness, ground->distances[0]);
    float fades[GROUND_SIZE];
    for (int i = 0; i < GROUND_SIZE; i++)
        fades[i] = fade(i);
    for (int y = 0; y < GROUND_SIZE; y++)
        for (int x = 0; x < GROUND_SIZE; x++)
            ground->darkness[y][x] =
                fminf(ground->darkness[y][x] * (DARKEST / BEARINGS), DARKEST_CONTACT) * fades[x] *
                fades[y];
    return true;
}

bool shadows_draw_distances(pipeline *pipeline, const frame *shown, const tumble_camera *camera,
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

static bool draw_map(shadows *shadows, pipeline *pipeline, const frame *frame, tumble_bounds bounds)
{
    shadow_map *map = &shadows->map;
    tumble_camera camera;
    if (!shadow_map_aim(map, bounds, frame, &camera))
        return error_out_of_memory(&pipeline->error);
    const target target = {
        .distances = map->distances, .stride = (size_t)map->size, .skips_translucent = true};
    return shadows->has_map = shadows_draw_distances(pipeline, frame, &camera, target);
}

static bool draw_ground(shadows *shadows, pipeline *pipeline, const frame *frame,
                        const subject *subject, tumble_bounds bounds)
{
    ground *ground = shadows->ground =
        shadows->ground ? shadows->ground : memory_allocate(1, sizeof *ground);
    if (!ground)
        return error_out_of_memory(&pipeline->error);
    const tumble_camera *eye = &frame->camera;
    ground_aim(ground, bounds, eye);
    for (ground_view view = FROM_ABOVE; view <= FROM_BELOW; view++) {
        const target target = {.distances = (float *)ground->distances[view],
                               .stride = GROUND_SIZE};
        if (!shadows_draw_distances(pipeline, frame, &ground->cameras[view], target))
            return false;
    }
    const double level = -subject_reach_along(subject, vector_scale(vector_from(eye->up), -1));
    shadows->has_ground = ground_shade(ground, level, eye, pipeline->pool);
    return true;
}

// Lines and points have no shadows. Nor has a room that is seen from inside by the built-in light,
// which follows the camera and so would always be behind a wall.
bool shadows_draw(shadows *shadows, pipeline *pipeline, const frame *frame)
{
    const tumble_look *look = &frame->look;
    shadows->has_map = shadows->has_ground = false;
    if (!look_is_physical(look) || frame->pose->element_counts[TRIANGLES] == 0 ||
        (look->no_shadows && !look->ground_shadow))
        return true;
    const subject subject = subject_find(frame->pose, look->hidden_parts);
    const tumble_bounds bounds = subject_bounds(&subject);
    if (vector_length(bounds_size(bounds)) < 1e-20)
        return true;
    const vector eye = camera_eye(&frame->camera);
    const bool is_indoors =
        !look_has_fixed_light(look) && vector_equal(eye, bounds_clamp(bounds, eye));
    return (look->no_shadows || is_indoors || draw_map(shadows, pipeline, frame, bounds)) &&
           (!look->ground_shadow || draw_ground(shadows, pipeline, frame, &subject, bounds));
}

void shadows_apply(shadows *shadows, lighting *lighting, uint32_t step, uint32_t step_count)
{
    assert(step < step_count);
    shadow_map_choose_taps(&shadows->map, step, step_count);
    lighting->shadow_map = shadows->has_map ? &shadows->map : NULL;
    lighting->ground = shadows->has_ground ? shadows->ground : NULL;
}

void shadows_free(shadows *shadows)
{
    free(shadows->map.distances);
    free(shadows->ground);
}
