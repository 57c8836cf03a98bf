// The built-in environment: a grey room with softboxes, painted as an equirectangular picture.
// It is in the camera's axes, with x to the right, y up and z toward the viewer.
#include "render/lighting/environment.h"

#include "math/srgb.h"
#include "os/memory.h"
#include "os/thread.h"

enum { WIDTH = 320, HEIGHT = 160 };

typedef struct softbox {
    vector direction;
    float half_width, half_height; // At a distance of 1.
    rgb radiance;
} softbox;

// A warm key from the upper left shows form, and a cool fill keeps the far side readable. The two
// rim lights behind the model part even a black one from a dark background.
static const softbox softboxes[] = {
    {{-0.48, 0.60, 0.64}, 0.36f, 0.30f, {7.6f, 7.4f, 7.0f}},
    {{0.77, -0.05, 0.63}, 0.40f, 0.65f, {0.62f, 0.68f, 0.78f}},
    {{0.66, 0.42, -0.62}, 0.22f, 0.60f, {3.0f, 3.15f, 3.4f}},
    {{-0.72, 0.10, -0.69}, 0.16f, 0.60f, {1.7f, 1.75f, 1.85f}},
};

// Rises from 0 to 1 as `value` goes from -1 to 1, with no corner at either end.
static float smooth_step(float value)
{
    const float along = saturate(0.5f * value + 0.5f);
    return along * along * (3 - 2 * along);
}

// The floor is darker than the walls, which gives polished metal a horizon to reflect.
static float room(float height)
{
    return 0.13f + 0.04f * height + smooth_step(5 * height + 0.8f) * (0.10f + 0.06f * height);
}

static void paint_softbox(float (*row)[3], const softbox *box, float y, float radius,
                          float (*bearings)[2])
{
    const vector forward = vector_normalize(box->direction);
    const vector right = vector_normalize(vector_cross((vector){.y = 1}, forward)),
                 up = vector_cross(forward, right);
    for (int column = 0; column < WIDTH; column++) {
        const vector ray = {radius * bearings[column][0], y, radius * bearings[column][1]};
        const float along = (float)vector_dot(ray, forward);
        if (along < 0.7f)
            continue;
        const float across = fabsf((float)vector_dot(ray, right)) / along,
                    down = fabsf((float)vector_dot(ray, up)) / along;
        const float cover = smooth_step(16 * (box->half_width - across)) *
                            smooth_step(16 * (box->half_height - down));
        for (int channel = 0; channel < 3; channel++)
            row[column][channel] += cover * box->radiance[channel];
    }
}

static tumble_environment *create_studio(void)
{
    float(*picture)[WIDTH][3] = memory_allocate(HEIGHT, sizeof *picture);
    if (!picture)
        return NULL;
    float bearings[WIDTH][2];
    for (int column = 0; column < WIDTH; column++)
        sphere_map_bearing(bearings[column], (column + 0.5) / WIDTH);
    for (int row = 0; row < HEIGHT; row++) {
        const double from_top = M_PI * (row + 0.5) / HEIGHT;
        const float y = (float)cos(from_top), grey = room(y);
        for (int column = 0; column < WIDTH; column++)
            picture[row][column][0] = picture[row][column][1] = picture[row][column][2] = grey;
        for (size_t i = 0; i < COUNT_OF(softboxes); i++)
            paint_softbox(picture[row], &softboxes[i], y, (float)sin(from_top), bearings);
    }
    tumble_environment *environment = environment_create((const float *)picture, WIDTH, HEIGHT, 1);
    free(picture);
    return environment;
}

const tumble_environment *environment_studio(void)
{
    static mutex making = MUTEX_INITIALIZER;
    static const tumble_environment *studio;
    mutex_lock(&making);
    studio = studio ? studio : create_studio();
    const tumble_environment *made = studio;
    mutex_unlock(&making);
    return made;
}
