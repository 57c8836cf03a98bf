// The kernels against plain scalar code.
#include "render/oracle.h"

#include "render/oracle_light.h"
#include "support/random.h"

// The renderer has 8-bit weights, 10-bit normals and a mip level that is good to 0.05.
enum { WIDTH = 150, HEIGHT = 75, COLOR_TOLERANCE = 4 };

static void compare(tumble_renderer *renderer, const oracle *oracle, uint64_t seed)
{
    tumble_model *model = world_model(oracle->world);
    const tumble_image image = draw(renderer, model, oracle->camera, oracle->look, WIDTH, HEIGHT);
    uint32_t judged = 0;
    for (uint32_t i = seed % 5; i < WIDTH * HEIGHT; i += 1 + random_below(&seed, 9)) {
        const verdict verdict = oracle_judge(oracle, i % WIDTH, i / WIDTH);
        if (!verdict.is_certain)
            continue;
        judged += verdict.distance != 0;
        expect(color_difference(image.pixels[i], verdict.color) <= COLOR_TOLERANCE,
               "%08x for %08x at %u,%u", image.pixels[i], verdict.color, i % WIDTH, i / WIDTH);
        expect(fabs(image.depth[i] - verdict.distance) <= verdict.slack, "%g for %g at %u,%u",
               image.depth[i], verdict.distance, i % WIDTH, i / WIDTH);
    }
    expect(judged > 100, "only %u drawn pixels could be judged", judged);
    free(image.pixels);
    tumble_model_destroy(model);
}

static void crossing_triangles_match_the_oracle(tumble_renderer *renderer)
{
    const bool hidden_parts[WORLD_PARTS] = {[1] = true, [4] = true};
    for (uint32_t trial = 0; trial < 12; trial++) {
        world *world =
            trial % 2 ? world_at_random(trial, 40, 1.2) : world_at_random(trial, 400, 0.2);
        // Every third eye is among the triangles, so that many are clipped.
        const vector eye = trial % 3 == 2 ? (vector){0.3, 0.1, 0.4} : (vector){1.5, 1, 2.5};
        oracle oracle = {
            world,
            camera_between(eye, (vector){0, 0.1, 0}, 50),
            .look = {.shading = TUMBLE_HEADLIGHT + trial / 4,
                     .background = 0xff203040,
                     .draft = true,
                     .cull = trial % 5 == 0 ? TUMBLE_CULL_BACK : TUMBLE_CULL_NONE,
                     .hidden_parts = trial % 5 == 1 ? hidden_parts : NULL},
            .width = WIDTH,
            .height = HEIGHT,
        };
        if (trial % 6 == 1 || trial == 8)
            oracle.camera.orthographic_height = 2;
        if (trial % 5 == 3)
            oracle.look.section[0] = oracle.look.section[2] = oracle.look.section[3] = 1;
        compare(renderer, &oracle, trial);
        world_destroy(world);
    }
}

static void tiny_triangles_match_it_too(tumble_renderer *renderer)
{
    world *world = world_at_random(5, 2500, 0.07);
    // Little of a texture falls on each, so that its holes are not blurred away.
    for (size_t i = 0; i < world->count; i++) {
        corner *corners = world->faces[i].corners;
        corners[1].u = corners[0].u + 0.05;
        corners[2].u = corners[0].u;
        corners[1].v = corners[0].v;
        corners[2].v = corners[0].v + 0.05;
    }
    const oracle oracle = {world,
                           camera_between((vector){0.5, 0.3, 3}, (vector){0}, 50),
                           {TUMBLE_HEADLIGHT, .background = 0xff203040, .draft = true},
                           WIDTH,
                           HEIGHT};
    compare(renderer, &oracle, 1);
    world_destroy(world);
}

// Faces turn toward the eye's side and have their own normals, since a surface that is seen edge on
// is too sensitive to the rounding of its normal.
static world *world_for_studio(uint64_t seed, uint32_t face_count)
{
    world *world = world_at_random(seed, face_count, 0.8);
    world->normal_images[2][0] = 0;
    for (int i = 0; i < WORLD_MATERIALS; i++)
        world->materials[i].is_opacity_coverage = true;
    for (face *face = world->faces; face < world->faces + world->count; face++) {
        corner *corners = face->corners;
        corners[1].position.z = corners[2].position.z = corners[0].position.z;
        const vector front =
            vector_cross(vector_subtract(corners[1].position, corners[0].position),
                         vector_subtract(corners[2].position, corners[0].position));
        for (int i = 0; i < 3; i++)
            corners[i].normal = vector_normalize(
                (vector){corners[i].normal.x, corners[i].normal.y, copysign(1, front.z)});
    }
    return world;
}

// Destroys the world.
static void compare_in_studio(tumble_renderer *renderer, world *world, uint64_t trial,
                              float exposure)
{
    tumble_environment *sky = oracle_sky();
    oracle oracle = {
        world,
        camera_between((vector){0.8 - 0.8 * (double)(trial % 3), 0.5, 3}, (vector){0}, 40),
        {.background = 0xff203040,
         .draft = true,
         .environment = sky,
         .exposure = exposure,
         .lights = TUMBLE_LIGHTS_ON},
        WIDTH,
        HEIGHT};
    if (trial == 3)
        oracle.camera.orthographic_height = 2;
    compare(renderer, &oracle, trial);
    world_destroy(world);
    tumble_environment_destroy(sky);
}

static void the_studio_matches_the_oracle(tumble_renderer *renderer)
{
    for (uint64_t trial = 0, seed = 9; trial < 3; trial++) {
        world *world = world_for_studio(trial, 30);
        for (int i = 0; i < WORLD_MATERIALS; i++) {
            pbr *pbr = &world->materials[i].pbr;
            pbr->metallic = (float)random_below(&seed, 3) / 2;
            pbr->roughness = (float)random_between(&seed, 0.05, 1);
            pbr->emission[random_below(&seed, 3)] = random_below(&seed, 4) ? 0 : 0.5f;
            pbr->clearcoat = random_below(&seed, 3) == 0 ? 1.0f : 0.0f;
            pbr->clearcoat_roughness = 0.2f;
            pbr->diffuse_transmission = (float)(i % 3) / 2;
            pbr->diffuse_transmission_color[trial] = 0.8f;
        }
        compare_in_studio(renderer, world, trial, (float)trial - 1);
    }
}

// Two lamps of each kind, of which one is behind the faces.
static void add_lamps(world *world, uint64_t *seed)
{
    for (uint32_t i = 0; i < 6; i++) {
        const double x = random_between(seed, -2, 2), y = random_between(seed, -2, 2);
        const vector position = {x, y, i < 3 ? 2 : -2};
        world->lamps[world->lamp_count++] =
            (placed_lamp){{.kind = (lamp_kind[]){LAMP_DIRECTIONAL, LAMP_POINT, LAMP_SPOT}[i % 3],
                           .color = {1, (float)i / 6, 0.7f},
                           .intensity = i % 3 ? 9 : 1,
                           .range = i % 2 ? 4 : 0,
                           .inner_angle = 0.1f,
                           .outer_angle = 0.4f},
                          position,
                          vector_normalize(position)};
    }
}

// The later trials have lamps as well as the sky.
static void films_grain_and_lamps_match_the_oracle(tumble_renderer *renderer)
{
    for (uint64_t trial = 0, seed = 4; trial < 4; trial++) {
        world *world = world_for_studio(trial + 10, 24);
        for (uint64_t i = 0; i < WORLD_MATERIALS; i++) {
            pbr *pbr = &world->materials[i].pbr;
            pbr->metallic = (float)random_below(&seed, 2);
            pbr->roughness = (float)random_between(&seed, 0.35, 0.8);
            pbr->iridescence = (float)((i + trial) % 3) / 2;
            pbr->film_ior = (float)random_between(&seed, 1.2, 2.2);
            pbr->film_thickness[0] = pbr->film_thickness[1] =
                (float)random_between(&seed, 100, 600);
            pbr->anisotropy = random_below(&seed, 3) ? (float)random_between(&seed, 0.3, 1) : 0;
            pbr->anisotropy_angle = (float)random_between(&seed, -3, 3);
            pbr->clearcoat = i == trial ? 1.0f : 0.0f;
            pbr->clearcoat_roughness = 0.4f;
            pbr->diffuse_transmission = i % 2 ? 0.6f : 0;
            pbr->diffuse_transmission_color[1] = 0.8f;
        }
        if (trial > 0)
            add_lamps(world, &seed);
        compare_in_studio(renderer, world, trial, -1);
    }
}

// An unlit wall with a wave in each channel, which a wrong shift moves and a wrong blur fades.
static void add_wavy_wall(world *world, uint32_t material)
{
    world->materials[material].pbr.is_unlit = true;
    for (int i = 0; i < IMAGE_SIDE * IMAGE_SIDE; i++) {
        const int x = i % IMAGE_SIDE, y = i / IMAGE_SIDE;
        world->color_images[material][i] = 0xff000000;
        for (int channel = 0; channel < 3; channel++)
            world->color_images[material][i] |=
                (uint32_t)(160 + 60 * sin((int[]){x, y, x + y}[channel] * M_PI / 8)) << 8 * channel;
    }
    float *scale = world->materials[material].maps[MAP_BASE_COLOR].scale;
    scale[0] = scale[1] = 4;
    world_add_quad(world, (vector){-8, -8, -2}, (vector){16, 0, 0}, (vector){0, 16, 0}, material);
}

// The trials are of clear glass, frosted glass, both, and both again.
static void glass_matches_the_oracle(tumble_renderer *renderer)
{
    for (uint64_t trial = 0, seed = 7; trial < 4; trial++) {
        world *world = world_for_studio(trial + 20, 7);
        for (uint64_t i = 0; i < WORLD_MATERIALS - 1; i++) {
            material *material = &world->materials[i];
            world->color_images[i][0] = 0;
            world_paint(world, (uint32_t)i, 1, 0.9f, 0.95f);
            material->opacity = 1;
            material->pbr.metallic = 0;
            material->pbr.transmission = i % 3 ? 1 : 0.8f;
            material->pbr.ior = (float)random_between(&seed, 1.4, 2);
            material->pbr.thickness = i == trial ? 0 : (float)random_between(&seed, 0.3, 1);
            material->pbr.absorption[i % 3] = 0.3f;
            material->pbr.dispersion = (i + trial) % 2 ? 20 : 0;
            const bool is_frosted = trial == 1 || (trial > 1 && i / 2 % 2);
            material->pbr.roughness = is_frosted ? (float)random_between(&seed, 0.4, 0.6) : 0;
        }
        add_wavy_wall(world, WORLD_MATERIALS - 1);
        compare_in_studio(renderer, world, trial, 0);
    }
}

static void crossing_quads_meet_where_their_depths_do(tumble_renderer *renderer)
{
    world *world = world_create();
    world_paint(world, 0, 1, 0, 0);
    world_paint(world, 1, 0, 1, 0);
    world_add_quad(world, (vector){-100, -100, -110}, (vector){200, 0, 200}, (vector){0, 200, 0},
                   0);
    world_add_quad(world, (vector){-100, -100, 0}, (vector){200, 0, 0}, (vector){0, 200, 0}, 1);
    tumble_model *model = world_model(world);
    const tumble_image image = draw(renderer, model, camera_facing(HEIGHT, 1),
                                    (tumble_look){TUMBLE_UNLIT, .draft = true}, WIDTH, HEIGHT);
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
        expect(image.pixels[i] == (i % WIDTH < WIDTH / 2 + 10 ? 0xff00ff00 : 0xffff0000),
               "pixel %u", i);
    free(image.pixels);
    tumble_model_destroy(model);
    world_destroy(world);
}

// Two triangles, a unit below the eye and starting behind it. A square is two units wide.
static void a_checkerboard_floor_is_perspective_correct(tumble_renderer *renderer)
{
    enum { SIDE = 200 };
    world *world = world_create();
    for (int i = 0; i < IMAGE_SIDE * IMAGE_SIDE; i++)
        world->color_images[0][i] = (i / 16 + i / (16 * IMAGE_SIDE)) % 2 ? 0xffffffff : 0xff000000;
    world->materials[0].maps[MAP_BASE_COLOR].scale[0] =
        world->materials[0].maps[MAP_BASE_COLOR].scale[1] = 8;
    world_add_quad(world, (vector){-16, -1, 4}, (vector){32, 0, 0}, (vector){0, 0, -32}, 0);
    tumble_model *model = world_model(world);
    const tumble_image image =
        draw(renderer, model, camera_between((vector){0}, (vector){0, 0, -1}, 90),
             (tumble_look){TUMBLE_UNLIT, .draft = true}, SIDE, SIDE);
    uint32_t counts[2] = {0};
    for (int i = SIDE * 114; i < SIDE * SIDE; i++) {
        const int row = i / SIDE;
        const double ahead = SIDE / 2.0 / (row + 0.5 - SIDE / 2.0);
        const double x = ahead * (i % SIDE + 0.5 - SIDE / 2.0) / (SIDE / 2.0);
        if (fabs(remainder(x, 2)) < 0.7 || fabs(remainder(ahead, 2)) < 0.7)
            continue;
        const int is_white = ((int)floor(x / 2) + (int)floor(ahead / 2) + 1) & 1;
        counts[is_white]++;
        expect(abs(channel_of(image.pixels[i], 1) - 255 * is_white) < 40, "%08x at %d",
               image.pixels[i], i);
        expect(fabs(image.depth[i] - ahead) < 1e-3 * ahead, "%g for %g", image.depth[i], ahead);
    }
    expect(counts[0] > 200 && counts[1] > 200, "%u and %u", counts[0], counts[1]);
    free(image.pixels);
    tumble_model_destroy(model);
    world_destroy(world);
}

const test oracle_tests[] = {
    {NAMED(crossing_triangles_match_the_oracle)},
    {NAMED(tiny_triangles_match_it_too)},
    {NAMED(the_studio_matches_the_oracle)},
    {NAMED(films_grain_and_lamps_match_the_oracle)},
    {NAMED(glass_matches_the_oracle)},
    {NAMED(crossing_quads_meet_where_their_depths_do)},
    {NAMED(a_checkerboard_floor_is_perspective_correct)},
    {0},
};
