#include "render/lighting/ground.h"

#include "camera/camera.h"
#include "math/affine.h"
#include "math/srgb.h"
#include "render/lighting/shadow_map.h"

#include <string.h>

// Each point looks this many ways, and takes this many ever longer steps, out to REACH texels.
enum { BEARINGS = 24, STRIDES = 12, REACH = 40, MARGIN = GROUND_SIZE / 2 };

// Higher than any model is, in texels.
#define EMPTY 1e6f

// The darkness where the model hides all of the sky.
#define DARKEST 0.7f

void ground_aim(ground *ground, tumble_bounds bounds, const tumble_camera *eye)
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

// Along one bearing, the model hides the sky from the lowest slope to its underside up to the
// steepest to its top. A whole row takes the same steps, which the compiler makes vector code.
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
            highest[x] = top > highest[x] ? top : highest[x];
            lowest[x] = underside < lowest[x] ? underside : lowest[x];
        }
    }
    for (int x = 0; x < GROUND_SIZE; x++) {
        const float share = sky_below(highest[x]) - sky_below(lowest[x]);
        hidden[x] += share > 0 ? share : 0;
    }
}

static void shade_row(void *context, uint32_t y, uint32_t worker)
{
    (void)worker;
    ground *ground = context;
    float hidden[GROUND_SIZE] = {0};
    for (int bearing = 0; bearing < BEARINGS; bearing++)
        add_bearing(ground, (int)y, bearing, hidden);
    memcpy(ground->darkness[y], hidden, sizeof hidden);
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

// The square has an edge, and the shadow must not.
static float fade(int place)
{
    const float inward = saturate((fminf((float)place, (float)(GROUND_SIZE - 1 - place)) - 1) /
                                  (GROUND_SIZE * 0.16f));
    return inward * inward * (3 - 2 * inward);
}

bool ground_shade(ground *ground, double level, const tumble_camera *eye, pool *pool)
{
    const tumble_camera *below = &ground->cameras[FROM_BELOW];
    const double per_unit = GROUND_SIZE / below->orthographic_height;
    const double lowest = level - vector_dot(vector_from(eye->up), camera_eye(below));
    measure_heights(ground, (float)lowest, (float)per_unit);
    affine view = {0};
    camera_axes(eye, &view.x, &view.y, &view.z);
    vector axes[3] = {[2] = vector_from(eye->up)};
    camera_ground_axes(eye, &axes[0], &axes[1]);
    const vector offset = vector_subtract(camera_eye(eye), camera_eye(below));
    for (int i = 0; i < 3; i++) {
        vector_store_floats(ground->rows[i],
                            affine_transposed(&view, vector_scale(axes[i], per_unit)));
        ground->rows[i][3] = (float)(vector_dot(axes[i], offset) * per_unit +
                                     (i < 2 ? (GROUND_SIZE - 1) / 2.0 : -lowest * per_unit));
    }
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
            ground->darkness[y][x] *= DARKEST / BEARINGS * fades[x] * fades[y];
    return true;
}
