// Which face a pixel shows: ties, sides, and drawing for depth alone.
#include "render/world.h"

#include "support/random.h"

#include <string.h>

enum { WIDTH = 150, HEIGHT = 110, WALL = 0, DECAL = 1 };

// The plane is askew and away from the origin, so that no coordinate is exact.
static const vector middle = {3.1, -1.7, 0.9}, across = {0.36, 0.48, -0.8}, up = {-0.8, 0.6, 0};

static vector on_wall(double x, double y, double height)
{
    return vector_add(vector_add(middle, vector_scale(vector_cross(across, up), height)),
                      vector_add(vector_scale(across, x), vector_scale(up, y)));
}

static void add_grid(world *world, double half_side, int steps, uint32_t material)
{
    const double step = 2 * half_side / steps;
    for (int row = 0; row < steps; row++)
        for (int column = 0; column < steps; column++)
            world_add_quad(world, on_wall(column * step - half_side, row * step - half_side, 0),
                           vector_scale(across, step), vector_scale(up, step), material);
}

// A red wall and a green decal. With `has_wall` false, it shows where the decal alone would be.
static tumble_model *decal_model(bool has_wall, bool is_decal_first, int steps, float opacity)
{
    world *world = world_create();
    world_paint(world, WALL, 1, 0, 0);
    world_paint(world, DECAL, 0, 1, 0);
    world->materials[DECAL].opacity = opacity;
    if (is_decal_first)
        add_grid(world, 0.37, steps, DECAL);
    if (has_wall)
        add_grid(world, 2, 3, WALL);
    if (!is_decal_first)
        add_grid(world, 0.37, steps, DECAL);
    tumble_model *model = world_model(world);
    world_destroy(world);
    return model;
}

static void the_later_of_two_faces_in_a_plane_always_wins(tumble_renderer *renderer)
{
    uint64_t seed = 11;
    for (int kind = 0; kind < 6; kind++) {
        const int steps = kind % 2 ? 24 : 1;
        const bool is_decal_first = kind / 2 == 1;
        const float opacity = kind / 2 == 2 ? 0.6f : 1;
        const int32_t green = is_decal_first ? 0 : (int32_t)(255 * opacity);
        tumble_model *alone = decal_model(false, false, steps, 1);
        tumble_model *both = decal_model(true, is_decal_first, steps, opacity);
        uint32_t judged = 0;
        for (int trial = 0; trial < 16; trial++) {
            // From nearly touching to far off, from the front and the back, and at any slant.
            const double distance = exp(random_between(&seed, log(0.02), log(6)));
            const double x = random_between(&seed, -2, 2), y = random_between(&seed, -2, 2);
            const vector eye =
                on_wall(x * distance, y * distance, trial % 4 ? distance : -distance);
            tumble_camera camera = camera_between(eye, middle, 45);
            camera.orthographic_height = trial % 3 ? 0 : distance;
            const tumble_look look = {TUMBLE_UNLIT, .draft = true};
            const tumble_image decal = draw(renderer, alone, camera, look, WIDTH, HEIGHT);
            const tumble_image image = draw(renderer, both, camera, look, WIDTH, HEIGHT);
            for (uint32_t i = 0; i < WIDTH * HEIGHT; i++) {
                judged += decal.depth[i] != 0;
                expect(!decal.depth[i] || abs(channel_of(image.pixels[i], 1) - green) <= 2,
                       "%08x in pixel %u of trial %d of kind %d", image.pixels[i], i, trial, kind);
            }
            free(decal.pixels);
            free(image.pixels);
        }
        expect(judged > 20000, "only %u pixels", judged);
        tumble_model_destroy(alone);
        tumble_model_destroy(both);
    }
}

enum { SHEET_COUNT = 150 };

// Sheets of glass in the eight colours that have each channel full or empty. Returns the pixel that
// they make over black. With no `spacing` they lie in one plane, and the later sheet is in front.
static uint32_t add_sheets(world *world, double spacing, int steps, uint64_t *seed)
{
    const float opacity = 4.0f / 255;
    for (uint32_t i = 0; i < WORLD_MATERIALS; i++) {
        world_paint(world, i, (float)(i >> 2), (float)(i >> 1 & 1), (float)(i & 1));
        world->materials[i].opacity = opacity;
    }
    uint32_t colors[SHEET_COUNT];
    for (int i = 0; i < SHEET_COUNT; i++) {
        const int height = spacing > 0 ? i * 61 % SHEET_COUNT : i;
        const size_t first = world->count;
        add_grid(world, 1, steps, colors[height] = random_below(seed, WORLD_MATERIALS));
        for (size_t k = 3 * first; k < 3 * world->count; k++) {
            vector *position = &world->faces[k / 3].corners[k % 3].position;
            *position =
                vector_add(*position, vector_scale(vector_cross(across, up), height * spacing));
        }
    }
    uint32_t pixel = 0xff000000;
    for (int channel = 0; channel < 3; channel++) {
        double sum = 0;
        for (int i = 0; i < SHEET_COUNT; i++)
            sum += opacity * ((colors[i] >> channel & 1) - sum);
        pixel |= (uint32_t)lround(255 * sum) << 8 * channel;
    }
    return pixel;
}

// Takes the sheets' opacity from a texture, as of a surface that may be solid.
static void move_opacity_to_textures(world *world)
{
    for (uint32_t i = 0; i < WORLD_MATERIALS; i++) {
        material *material = &world->materials[i];
        for (int k = 0; k < IMAGE_SIDE * IMAGE_SIDE; k++)
            world->color_images[i][k] = (uint32_t)lroundf(255 * material->opacity) << 24 | 0xffffff;
        material->opacity = 1;
        material->alpha_cutoff = 1;
        material->alpha_blend = material->is_tinted = true;
    }
}

static void any_number_of_layers_blend_in_order(tumble_renderer *renderer)
{
    enum { SIDE = 24 };
    for (uint64_t trial = 0, seed = 5; trial < 8; trial++) {
        world *world = world_create();
        const uint32_t wanted =
            add_sheets(world, trial % 2 ? 0 : 0.002, trial / 2 % 2 ? 9 : 1, &seed);
        if (trial >= 4)
            move_opacity_to_textures(world);
        tumble_model *model = world_model(world);
        const tumble_image image =
            draw(renderer, model, camera_between(on_wall(0.7, 0.4, 4), middle, 18),
                 (tumble_look){TUMBLE_UNLIT, .background = 0xff000000, .draft = true}, SIDE, SIDE);
        for (int i = 0; i < SIDE * SIDE; i++)
            expect(color_difference(image.pixels[i], wanted) <= 1, "%08x for %08x in trial %d",
                   image.pixels[i], wanted, (int)trial);
        free(image.pixels);
        tumble_model_destroy(model);
        world_destroy(world);
    }
}

static void only_single_sided_materials_lose_their_backs(tumble_renderer *renderer)
{
    world *world = world_create();
    world->materials[0].is_single_sided = true;
    // Side by side, each a pixel: the front and the back of each material.
    for (int i = 0; i < 4; i++)
        world_add_quad(world, (vector){i - 2 + i % 2, -1, 0}, (vector){i % 2 ? -1 : 1, 0, 0},
                       (vector){0, 2, 0}, (uint32_t)i / 2);
    tumble_model *model = world_model(world);
    for (int culls = 0; culls < 2; culls++) {
        const tumble_look look = {TUMBLE_UNLIT, .draft = true,
                                  .cull = culls ? TUMBLE_CULL_AUTO : TUMBLE_CULL_NONE};
        const tumble_image image = draw(renderer, model, camera_facing(1, 1), look, 4, 1);
        for (int i = 0; i < 4; i++)
            expect((image.depth[i] == 0) == (culls && i == 1), "pixel %d", i);
        free(image.pixels);
    }
    tumble_model_destroy(model);
    world_destroy(world);
}

static void depth_alone_is_the_depth_of_the_picture(tumble_renderer *renderer)
{
    world *world = world_at_random(4, 200, 0.4);
    tumble_model *model = world_model(world);
    const tumble_camera camera = camera_between((vector){1, 1, 2.5}, (vector){0}, 50);
    const tumble_look look = {TUMBLE_HEADLIGHT, .section = {1, 0, 1, 0.8}};
    const tumble_image whole = draw(renderer, model, camera, look, WIDTH, HEIGHT);
    static float depths[WIDTH * HEIGHT];
    const tumble_image image = {.depth = depths, .width = WIDTH, .height = HEIGHT};
    expect(tumble_render(renderer, model, &camera, &look, &image) == TUMBLE_OK, "%s",
           tumble_renderer_error(renderer)->message);
    uint32_t drawn = 0;
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++) {
        drawn += depths[i] != 0;
        expect(depths[i] == whole.depth[i], "%g for %g in pixel %u", depths[i], whole.depth[i], i);
    }
    expect(drawn > 2000, "only %u pixels", drawn);
    free(whole.pixels);
    tumble_model_destroy(model);
    world_destroy(world);
}

const test depth_tests[] = {
    {NAMED(the_later_of_two_faces_in_a_plane_always_wins)},
    {NAMED(any_number_of_layers_blend_in_order)},
    {NAMED(only_single_sided_materials_lose_their_backs)},
    {NAMED(depth_alone_is_the_depth_of_the_picture)},
    {0},
};
