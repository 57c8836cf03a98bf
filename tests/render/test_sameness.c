// What must not change a picture.
#include "render/world.h"

#include "support/random.h"

#include <string.h>

enum { WIDTH = 261, HEIGHT = 135, PIXELS = WIDTH * HEIGHT };

// The program is linked with --wrap for these, which the library's allocations all go through.
// NOLINTBEGIN(bugprone-reserved-identifier)
static _Atomic uint32_t allocation_count;
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__real_malloc(size_t size);

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    allocation_count++;
    return __real_posix_memalign(memory, alignment, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    allocation_count++;
    return __real_realloc(memory, size);
}

void *__wrap_malloc(size_t size)
{
    allocation_count++;
    return __real_malloc(size);
}
// NOLINTEND(bugprone-reserved-identifier)

static void expect_alike(tumble_image a, tumble_image b, int32_t tolerance)
{
    for (uint32_t i = 0; i < PIXELS; i++) {
        expect(color_difference(a.pixels[i], b.pixels[i]) <= tolerance, "%08x and %08x at %u",
               a.pixels[i], b.pixels[i], i);
        expect(a.depth[i] == b.depth[i], "%.9g and %.9g at %u", a.depth[i], b.depth[i], i);
    }
    free(a.pixels);
    free(b.pixels);
}

static void compare_in_every_look(tumble_renderer *renderer, tumble_renderer_options options,
                                  int32_t tolerance)
{
    tumble_renderer *other = tumble_renderer_create(&options, NULL);
    for (uint32_t trial = 0; trial < 8; trial++) {
        world *world =
            trial % 2 ? world_at_random(trial, 60, 0.8) : world_at_random(trial, 6000, 0.03);
        world->line[0] = (vector){-1, -1, 3};
        tumble_model *model = world_model(world);
        const tumble_camera camera =
            camera_between((vector){0.5, 0.4, trial % 3 ? 2.5 : 0.7}, (vector){0}, 50);
        const tumble_look look = {trial % 2 ? TUMBLE_STUDIO : trial / 2,
                                  trial < 5 ? TUMBLE_SOLID : trial - 4, .background = 0xff102030,
                                  .draft = trial != 1};
        expect_alike(draw(renderer, model, camera, look, WIDTH, HEIGHT),
                     draw(other, model, camera, look, WIDTH, HEIGHT), tolerance);
        tumble_model_destroy(model);
        world_destroy(world);
    }
    tumble_renderer_destroy(other);
}

static void threads_change_nothing(tumble_renderer *renderer)
{
    const tumble_cpu cpu = tumble_renderer_cpu(renderer);
    compare_in_every_look(renderer, (tumble_renderer_options){.threads = 1, .cpu = cpu}, 0);
    compare_in_every_look(renderer, (tumble_renderer_options){.threads = 5, .cpu = cpu}, 0);
    // So many cut each tile into slices.
    compare_in_every_look(renderer, (tumble_renderer_options){.threads = 40, .cpu = cpu}, 0);
}

static void instruction_sets_cover_the_same_pixels(tumble_renderer *renderer)
{
    compare_in_every_look(renderer, (tumble_renderer_options){.cpu = TUMBLE_CPU_BASELINE}, 2);
}

// Seen square on, all its edges and corners are at one depth, and its neighbours differ in colour.
static void and_settle_ties_between_strokes_alike(tumble_renderer *renderer)
{
    tumble_renderer *other =
        tumble_renderer_create(&(tumble_renderer_options){.cpu = TUMBLE_CPU_BASELINE}, NULL);
    world *world = world_create();
    world_paint(world, 1, 1, 0, 0);
    world_paint(world, 2, 0, 0, 1);
    for (uint32_t row = 0; row < 20; row++)
        for (uint32_t column = 0; column < 20; column++)
            world_add_quad(world, (vector){column * 0.1 - 1, row * 0.1 - 1, 0},
                           (vector){0.1, 0.01, 0}, (vector){0, 0.1, 0}, (row + column) % 3);
    tumble_model *model = world_model(world);
    const tumble_camera camera = camera_facing(HEIGHT, 60);
    for (int i = 0; i < 2; i++) {
        const tumble_look look = {TUMBLE_UNLIT, i ? TUMBLE_POINTS : TUMBLE_WIREFRAME,
                                  .draft = true};
        expect_alike(draw(renderer, model, camera, look, WIDTH, HEIGHT),
                     draw(other, model, camera, look, WIDTH, HEIGHT), 2);
    }
    tumble_model_destroy(model);
    world_destroy(world);
    tumble_renderer_destroy(other);
}

// Steep quads cut through level ones just beside a column of pixel centres. There the two depths
// differ by less than a steep quad's tolerance, and by more than a level quad's.
static void and_ties_between_crossing_faces(tumble_renderer *renderer)
{
    const double pixel = 1.0 / 60;
    uint64_t seed = 5;
    world *world = world_create();
    world_paint(world, 1, 1, 0, 0);
    for (int32_t row = -3; row < 3; row++) {
        for (int32_t column = -5; column < 5; column++) {
            for (uint32_t is_steep = 0; is_steep < 2; is_steep++) {
                const double left = random_between(&seed, 3, 11) * pixel,
                             x = (24 * column + (row % 2 ? 0.003 : -0.003)) * pixel;
                world_add_quad(world,
                               (vector){x - left, (20 * row + random_between(&seed, 0, 8)) * pixel,
                                        -left * is_steep},
                               (vector){2 * left, 0, 2 * left * is_steep},
                               (vector){0, 11 * pixel, 0}, is_steep);
            }
        }
    }
    tumble_model *model = world_model(world);
    tumble_renderer *other =
        tumble_renderer_create(&(tumble_renderer_options){.cpu = TUMBLE_CPU_BASELINE}, NULL);
    const tumble_camera camera = camera_facing(HEIGHT, 60);
    const tumble_look look = {TUMBLE_UNLIT, .draft = true};
    expect_alike(draw(renderer, model, camera, look, WIDTH, HEIGHT),
                 draw(other, model, camera, look, WIDTH, HEIGHT), 0);
    tumble_model_destroy(model);
    world_destroy(world);
    tumble_renderer_destroy(other);
}

static tumble_image draw_moved(tumble_renderer *renderer, double size, vector place, bool has_stray)
{
    world *world = world_at_random(7, 50, 0.7);
    for (size_t i = 0; i < 3 * world->count; i++) {
        vector *position = &world->faces[i / 3].corners[i % 3].position;
        *position = vector_add(vector_scale(*position, size), place);
    }
    if (has_stray)
        world_add(world, (vector){1e14, 0, 0}, (vector){1e14, 1, 0}, (vector){1e14, 0, 1}, 0);
    tumble_model *model = world_model(world);
    const tumble_camera camera =
        camera_between(vector_add(place, (vector){size, size, 3 * size}), place, 45);
    const tumble_image image =
        draw(renderer, model, camera, (tumble_look){.draft = true}, WIDTH, HEIGHT);
    tumble_model_destroy(model);
    world_destroy(world);
    return image;
}

static void size_and_place_change_next_to_nothing(tumble_renderer *renderer)
{
    const tumble_image plain = draw_moved(renderer, 1, (vector){0}, false);
    const tumble_image others[] = {
        draw_moved(renderer, 1e-6, (vector){0}, false),
        draw_moved(renderer, 1e9, (vector){0}, false),
        draw_moved(renderer, 0.05, (vector){612345.67, 251, 5432109.87}, false),
        draw_moved(renderer, 1, (vector){0}, true),
    };
    for (int k = 0; k < 4; k++) {
        uint32_t unlike = 0;
        for (uint32_t i = 0; i < PIXELS; i++)
            unlike += color_difference(plain.pixels[i], others[k].pixels[i]) > 2;
        expect(unlike < 10, "%u pixels of picture %d", unlike, k);
        free(others[k].pixels);
    }
    free(plain.pixels);
}

static void steps_end_in_the_same_still_and_allocate_nothing(tumble_renderer *renderer)
{
    world *world = world_at_random(2, 30, 0.8);
    tumble_model *model = world_model(world);
    tumble_camera camera = camera_between((vector){1, 1, 3}, (vector){0}, 45);
    const tumble_look draft = {.draft = true};
    const tumble_image whole = draw(renderer, model, camera, (tumble_look){0}, WIDTH, HEIGHT);
    const tumble_image stepped = draw(renderer, model, camera, draft, WIDTH, HEIGHT);

    const uint32_t allocations_when_warm = allocation_count;
    expect(allocations_when_warm > 0, "allocations are not being counted");
    uint32_t step = 0, step_count = 0;
    tumble_render_step(renderer, model, &camera, NULL, &stepped, &step);
    // Other drawing interrupts it, so it must start again.
    tumble_camera moved = camera_between((vector){0, 0, 0.5}, (vector){0}, 90);
    tumble_render(renderer, model, &moved, &draft, &stepped);
    for (; step; step_count++)
        expect(tumble_render_step(renderer, model, &camera, NULL, &stepped, &step) == TUMBLE_OK,
               "step %u", step);
    expect(step_count == 8, "%u", step_count);
    expect(allocation_count == allocations_when_warm, "a warm frame allocated");
    expect_alike(whole, stepped, 0);
    tumble_model_destroy(model);
    world_destroy(world);
}

// Every face lies in a plane through the eye, so only rounding says which of its sides is seen.
static void faces_seen_edge_on_are_culled_alike(tumble_renderer *renderer)
{
    const vector eye = {0.3, 0.7, 3.1};
    world *world = world_at_random(6, 200, 0.3);
    for (face *face = world->faces; face < world->faces + world->count; face++)
        face->corners[2].position =
            vector_add(vector_scale(face->corners[0].position, 0.9), vector_scale(eye, 0.1));
    tumble_model *model = world_model(world);
    tumble_renderer *baseline =
        tumble_renderer_create(&(tumble_renderer_options){.cpu = TUMBLE_CPU_BASELINE}, NULL);
    const tumble_camera camera = camera_between(eye, (vector){0}, 45);
    const tumble_look look = {.style = TUMBLE_WIREFRAME, .draft = true, .cull = TUMBLE_CULL_BACK};
    expect_alike(draw(baseline, model, camera, look, WIDTH, HEIGHT),
                 draw(renderer, model, camera, look, WIDTH, HEIGHT), 2);
    tumble_renderer_destroy(baseline);
    tumble_model_destroy(model);
    world_destroy(world);
}

static bool refuses(void *last_fraction, double fraction)
{
    *(double *)last_fraction = fraction;
    return false;
}

// The picture grows until it is slow enough for its progress to be reported.
static void progress_cancels_a_long_drawing(tumble_renderer *renderer)
{
    double fraction = -1;
    tumble_renderer *watched = tumble_renderer_create(
        &(tumble_renderer_options){1, tumble_renderer_cpu(renderer), refuses, &fraction}, NULL);
    world *world = world_at_random(4, 60, 0.8);
    tumble_model *model = world_model(world);
    const tumble_camera camera = camera_between((vector){1, 1, 3}, (vector){0}, 45);
    tumble_status status = TUMBLE_OK;
    for (uint32_t side = 512; status == TUMBLE_OK; side *= 2) {
        const tumble_image image = {malloc(sizeof(uint32_t) * side * side), .width = side,
                                    .height = side};
        status = tumble_render(watched, model, &camera, NULL, &image);
        expect(status == (fraction < 0 ? TUMBLE_OK : TUMBLE_ERROR_CANCELLED) && fraction <= 1,
               "%d at %g", status, fraction);
        free(image.pixels);
    }
    tumble_renderer_destroy(watched);
    tumble_model_destroy(model);
    world_destroy(world);
}

static void a_stride_leaves_the_rest_of_each_row_alone(tumble_renderer *renderer)
{
    enum { INNER = 131 };
    world *world = world_at_random(2, 30, 0.8);
    tumble_model *model = world_model(world);
    const tumble_camera camera = camera_between((vector){1, 1, 3}, (vector){0}, 45);
    for (int is_draft = 0; is_draft < 2; is_draft++) {
        const tumble_look look = {.draft = is_draft};
        const tumble_image alone = draw(renderer, model, camera, look, INNER, HEIGHT);
        uint32_t *canvas = memset(malloc(sizeof(uint32_t[PIXELS])), 7, sizeof(uint32_t[PIXELS]));
        tumble_render(renderer, model, &camera, &look,
                      &(tumble_image){canvas, .width = INNER, .height = HEIGHT, .stride = WIDTH});
        for (uint32_t i = 0; i < PIXELS; i++)
            expect(canvas[i] == (i % WIDTH < INNER ? alone.pixels[i / WIDTH * INNER + i % WIDTH]
                                                   : 0x07070707),
                   "pixel %u", i);
        free(canvas);
        free(alone.pixels);
    }
    uint32_t pixel;
    expect(tumble_render(renderer, model, &camera, NULL, &(tumble_image){&pixel, .width = 1}) ==
               TUMBLE_ERROR_ARGUMENT,
           "no height");
    expect(tumble_render(renderer, model, &(tumble_camera){0}, NULL,
                         &(tumble_image){&pixel, .width = 1, .height = 1}) == TUMBLE_ERROR_ARGUMENT,
           "no camera");
    expect(tumble_render(renderer, model, &camera, &(tumble_look){.shading = TUMBLE_NORMALS + 1},
                         &(tumble_image){&pixel, .width = 1, .height = 1}) == TUMBLE_ERROR_ARGUMENT,
           "an unknown shading");
    tumble_model_destroy(model);
    world_destroy(world);
}

const test sameness_tests[] = {
    {NAMED(threads_change_nothing)},
    {NAMED(instruction_sets_cover_the_same_pixels)},
    {NAMED(and_settle_ties_between_strokes_alike)},
    {NAMED(and_ties_between_crossing_faces)},
    {NAMED(size_and_place_change_next_to_nothing)},
    {NAMED(steps_end_in_the_same_still_and_allocate_nothing)},
    {NAMED(faces_seen_edge_on_are_culled_alike)},
    {NAMED(progress_cancels_a_long_drawing)},
    {NAMED(a_stride_leaves_the_rest_of_each_row_alone)},
    {0},
};
