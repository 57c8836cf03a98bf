// Instances and poses, against the same faces written out one by one.
#include "render/world.h"

#include "model/model.h"
#include "support/random.h"

#include <string.h>

enum { WIDTH = 160, HEIGHT = 120, PARTS_EACH = 2 };

static const affine placements[WORLD_PARTS / PARTS_EACH] = {
    {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}},
    {{0.36, 0.48, -0.8}, {-0.8, 0.6, 0}, {0.48, 0.64, 0.6}, {1, 0.2, -1}}, // Turned.
    {{-0.7, 0, 0}, {0, 0.7, 0}, {0, 0, 0.7}, {-1.2, 0, 0.3}},              // Mirrored.
    {{0, 0.3, 0}, {1.5, 0, 0.2}, {0, 0.1, 0.8}, {0, -1, 0.5}},             // Sheared and mirrored.
};

static void add_copy(world *to, const world *from, const affine *map, uint32_t first_part)
{
    const affine for_normals = affine_for_normals(map);
    for (const face *source = from->faces; source < from->faces + from->count; source++) {
        face *copy = world_add(to, (vector){0}, (vector){0}, (vector){0}, 0);
        *copy = *source;
        copy->part += first_part;
        for (int i = 0; i < 3; i++) {
            corner *corner = &copy->corners[i];
            *corner = source->corners[affine_determinant(map) < 0 ? (3 - i) % 3 : i];
            corner->position = affine_point(map, corner->position);
            corner->normal = vector_normalize(affine_direction(&for_normals, corner->normal));
        }
    }
}

static uint32_t first_part_of(size_t copy)
{
    return (uint32_t)(copy * PARTS_EACH % WORLD_PARTS);
}

static tumble_model *baked(const world *source, const affine *maps, size_t count)
{
    world *all = world_create();
    *all = *source;
    all->faces = NULL;
    all->count = all->capacity = 0;
    for (size_t i = 0; i < count; i++)
        add_copy(all, source, &maps[i], first_part_of(i));
    tumble_model *model = world_model(all);
    world_destroy(all);
    return model;
}

static tumble_model *instanced(const world *source, const affine *maps, size_t count)
{
    scene scene = world_scene(source);
    scene.nodes[0].transform = maps[0];
    for (size_t i = 1; i < count; i++)
        scene_place(&scene, maps[i], first_part_of(i));
    return scene_model(scene);
}

// Its normals are near their faces' own, or the reverse, so a shear cannot change their side.
static world *small_world(void)
{
    world *world = world_at_random(3, 60, 0.35);
    for (size_t i = 0; i < world->count; i++) {
        corner *corners = world->faces[i].corners;
        const vector normal = vector_normalize(
            vector_cross(vector_subtract(corners[1].position, corners[0].position),
                         vector_subtract(corners[2].position, corners[0].position)));
        for (int k = 0; k < 3; k++)
            corners[k].normal = vector_normalize(
                vector_add(corners[k].normal, vector_scale(normal, i % 4 ? 8 : -8)));
        world->faces[i].part %= PARTS_EACH;
    }
    return world;
}

// The two round differently, so a few pixels on edges may differ. Frees both.
static void expect_alike(tumble_image a, tumble_image b)
{
    uint32_t drawn = 0, different = 0;
    for (uint32_t i = 0; i < a.width * a.height; i++) {
        drawn += b.depth[i] != 0;
        different += color_difference(a.pixels[i], b.pixels[i]) > 5 ||
                     fabsf(a.depth[i] - b.depth[i]) > 1e-3f * b.depth[i];
    }
    expect(drawn > 500 && different < drawn / 100, "%u of %u pixels differ", different, drawn);
    free(a.pixels);
    free(b.pixels);
}

static void instances_look_like_copies(tumble_renderer *renderer)
{
    world *world = small_world();
    tumble_model *ours = instanced(world, placements, COUNT_OF(placements));
    tumble_model *copies = baked(world, placements, COUNT_OF(placements));
    const tumble_look looks[] = {
        {.shading = TUMBLE_NORMALS},
        {.shading = TUMBLE_STUDIO},
        {TUMBLE_HEADLIGHT, .cull = TUMBLE_CULL_BACK},
        {TUMBLE_UNLIT, .hidden_parts = (bool[WORLD_PARTS]){[1] = true, [4] = true, [5] = true}},
        {TUMBLE_HEADLIGHT, .section = {1, 0.5, 0, 0.1}},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(looks); i++) {
        tumble_camera camera = camera_between((vector){1, 1.5, 4}, (vector){0}, 50);
        camera.orthographic_height = i % 2 ? 4 : 0;
        tumble_look look = looks[i / 2];
        look.draft = true;
        expect_alike(draw(renderer, ours, camera, look, WIDTH, HEIGHT),
                     draw(renderer, copies, camera, look, WIDTH, HEIGHT));
    }
    tumble_model_destroy(ours);
    tumble_model_destroy(copies);
    world_destroy(world);
}

// Each pixel of one tile has a triangle to itself, and the first rows have a second behind it.
static void a_tile_may_have_more_clusters_than_pixels(tumble_renderer *renderer)
{
    enum { SIDE = 128, COUNT = SIDE * SIDE + 8 * SIDE };
    world *world = world_create();
    world_add(world, (vector){-0.4, -0.4, 0}, (vector){0.4, -0.4, 0}, (vector){0, 0.4, 0}, 0);
    affine *maps = memory_allocate(COUNT, sizeof *maps);
    for (int32_t i = 0; i < COUNT; i++) {
        const int32_t row = i / SIDE % SIDE, layer = i / (SIDE * SIDE);
        maps[i] = affine_translation(
            (vector){i % SIDE - (SIDE - 1) / 2.0, (SIDE - 1) / 2.0 - row, -5.0 * layer});
        maps[i].x.z = i % 3 - 1; // One of three slopes.
    }
    tumble_model *model = instanced(world, maps, COUNT);
    const tumble_image image = draw(renderer, model, camera_facing(SIDE, 1),
                                    (tumble_look){TUMBLE_NORMALS, .draft = true}, SIDE, SIDE);
    for (int32_t i = 0; i < SIDE * SIDE; i++)
        expect(abs(channel_of(image.pixels[i], 2) - (218 - 90 * (i % 3))) <= 2 &&
                   fabsf(image.depth[i] - 100) < 0.1f,
               "%08x at depth %g in pixel %d", image.pixels[i], image.depth[i], i);
    free(image.pixels);
    free(maps);
    tumble_model_destroy(model);
    world_destroy(world);
}

static void a_far_instance_keeps_its_shape(tumble_renderer *renderer)
{
    const vector far = {1e7, -3e6, 2e7}, eye = {1, 1.5, 4};
    world *world = small_world();
    tumble_model *alone = instanced(world, placements, 1);
    tumble_model *both = instanced(world, (affine[]){placements[0], affine_translation(far)}, 2);
    const tumble_look look = {TUMBLE_HEADLIGHT, .draft = true};
    for (int i = 0; i < 4; i++) {
        const vector target = i % 2 ? far : (vector){0};
        tumble_camera there = camera_between(vector_add(target, eye), target, 40);
        tumble_camera here = camera_between(eye, (vector){0}, 40);
        there.orthographic_height = here.orthographic_height = i / 2 ? 3 : 0;
        expect_alike(draw(renderer, both, there, look, WIDTH, HEIGHT),
                     draw(renderer, alone, here, look, WIDTH, HEIGHT));
    }
    tumble_model_destroy(alone);
    tumble_model_destroy(both);
    world_destroy(world);
}

static affine random_speck(uint64_t *seed, double size)
{
    affine map = placements[random_below(seed, COUNT_OF(placements))];
    const double scale = random_between(seed, size / 4, size * 1.5);
    const affine shrink = {{scale, 0, 0}, {0, 0, scale}, {0, -scale, 0}, {0, 0, 0}};
    map = affine_multiply(&shrink, &map);
    map.origin = (vector){random_between(seed, -1.5, 1.5), random_between(seed, -1, 1),
                          random_between(seed, -0.5, 0.5)};
    return map;
}

// Returns the parts, followed by the faces.
static int32_t *draw_masks(tumble_renderer *renderer, const tumble_model *model,
                           const tumble_camera *camera, const tumble_look *look)
{
    int32_t *masks = memory_allocate(2 * WIDTH * HEIGHT, sizeof *masks);
    const tumble_image image = {.width = WIDTH, HEIGHT, .parts = masks, masks + WIDTH * HEIGHT};
    expect(tumble_render(renderer, model, camera, look, &image) == TUMBLE_OK, "masks");
    return masks;
}

static void expect_crowd_like_copies(tumble_renderer *renderer, double size,
                                     uint32_t most_different)
{
    enum { COUNT = 8000 };
    world *world = small_world();
    for (size_t i = 0; i < WORLD_MATERIALS; i++) {
        world->materials[i].opacity = 1;
        world->materials[i].alpha_blend = false;
        world->materials[i].pbr.transmission = 0;
    }
    for (size_t i = 0; i < 3 * world->count; i++)
        if (world->faces[i / 3].corners[i % 3].color)
            world->faces[i / 3].corners[i % 3].color |= 0xff000000;
    world->line[0] = world->line[1];
    uint64_t seed = 8;
    affine *maps = memory_allocate(COUNT, sizeof *maps);
    for (size_t i = 0; i < COUNT; i++) {
        // On the left, the copies are all turned alike, and mirrored.
        maps[i] = random_speck(&seed, size);
        if (maps[i].origin.x < 0.1)
            maps[i] = (affine){{0, size, 0}, {size, 0, 0}, {0, 0, size}, maps[i].origin};
    }
    tumble_model *ours = instanced(world, maps, COUNT), *copies = baked(world, maps, COUNT);
    const tumble_look looks[] = {
        {.shading = TUMBLE_NORMALS, .draft = true},
        {TUMBLE_HEADLIGHT, .cull = TUMBLE_CULL_BACK, .draft = true},
        {TUMBLE_STUDIO, .draft = true, .hidden_parts = (bool[WORLD_PARTS]){[1] = true}},
        {TUMBLE_UNLIT, .draft = true, .section = {1, 0.5, 0, 0.8}},
    };
    for (size_t i = 0; i < COUNT_OF(looks); i++) {
        tumble_camera camera = camera_between((vector){1, 1.5, 3}, (vector){0}, 50);
        camera.orthographic_height = i % 2 ? 3 : 0;
        expect_alike(draw(renderer, ours, camera, looks[i], WIDTH, HEIGHT),
                     draw(renderer, copies, camera, looks[i], WIDTH, HEIGHT));
        int32_t *a = draw_masks(renderer, ours, &camera, &looks[i]);
        int32_t *b = draw_masks(renderer, copies, &camera, &looks[i]);
        uint32_t different = 0;
        for (size_t k = 0; k < 2 * WIDTH * HEIGHT; k++)
            different += a[k] != b[k];
        expect(different < most_different, "%u numbers in the masks differ", different);
        free(a);
        free(b);
    }
    tumble_model_destroy(ours);
    tumble_model_destroy(copies);
    free(maps);
    world_destroy(world);
}

// Most of these cover no pixel centre, or one.
static void specks_look_like_copies(tumble_renderer *renderer)
{
    expect_crowd_like_copies(renderer, 0.008, 12);
}

// Each of these is several pixels wide, and most are hidden.
static void swarms_look_like_copies(tumble_renderer *renderer)
{
    expect_crowd_like_copies(renderer, 0.08, 24);
}

const test instance_tests[] = {
    {NAMED(instances_look_like_copies)},     {NAMED(specks_look_like_copies)},
    {NAMED(swarms_look_like_copies)},        {NAMED(a_tile_may_have_more_clusters_than_pixels)},
    {NAMED(a_far_instance_keeps_its_shape)}, {0},
};
