// Which pixels a triangle gets, exactly.
#include "render/world.h"

#include "support/random.h"

// Several tiles each way, the last ones cut short.
enum { WIDTH = 278, HEIGHT = 138, PIXELS = WIDTH * HEIGHT };

static const tumble_look flat = {TUMBLE_UNLIT, .draft = true};

// In 256ths of a pixel, from the centre of the top left one.
typedef struct point {
    int64_t x, y;
} point;

static bool is_inside_edge(point from, point to, point at)
{
    const int64_t value = (to.x - from.x) * (at.y - from.y) - (to.y - from.y) * (at.x - from.x);
    const bool is_top_or_left = to.y < from.y || (to.y == from.y && to.x > from.x);
    return value > 0 || (value == 0 && is_top_or_left);
}

static bool covers_clockwise(point a, point b, point c, point at)
{
    return is_inside_edge(a, b, at) && is_inside_edge(b, c, at) && is_inside_edge(c, a, at);
}

static vector position_of(point point)
{
    return (vector){(double)point.x / 256 + 0.5 - WIDTH / 2.0,
                    HEIGHT / 2.0 - 0.5 - (double)point.y / 256, 0};
}

// Half of them have their corners on pixel centres, so that their edges pass through many more.
static void choose_corners(point corners[3], uint32_t trial, uint64_t *seed)
{
    static const uint32_t sizes[] = {1, 2, 4, 12, 40, 300, 7000};
    const uint32_t reach = 256 * sizes[trial % 7];
    const int64_t grid = trial % 2 ? ~0 : ~255;
    const int64_t x = random_below(seed, WIDTH * 256), y = random_below(seed, HEIGHT * 256);
    for (int i = 0; i < 3; i++) {
        corners[i].x = (x + random_below(seed, 2 * reach) - reach) & grid;
        corners[i].y = (y + random_below(seed, 2 * reach) - reach) & grid;
    }
    if (trial % 3 == 0) // A sliver through the picture.
        corners[2] = (point){(2 * x - corners[0].x) & grid, (2 * y - corners[0].y) & grid};
    if (trial % 6 == 3)
        corners[1] = (point){corners[0].x + 300, corners[0].y - 200};
}

static void coverage_follows_the_top_left_rule(tumble_renderer *renderer)
{
    uint64_t seed = 1;
    uint32_t covered = 0;
    for (uint32_t trial = 0; trial < 420; trial++) {
        point p[3];
        choose_corners(p, trial, &seed);
        world *world = world_create();
        world_add(world, position_of(p[0]), position_of(p[1]), position_of(p[2]), 0);
        tumble_model *model = world_model(world);
        const tumble_image image =
            draw(renderer, model, camera_facing(HEIGHT, 1), flat, WIDTH, HEIGHT);
        for (int64_t i = 0; i < PIXELS; i++) {
            const point at = {i % WIDTH * 256, i / WIDTH * 256};
            const bool is_covered =
                covers_clockwise(p[0], p[1], p[2], at) || covers_clockwise(p[0], p[2], p[1], at);
            covered += is_covered;
            expect(image.pixels[i] == (is_covered ? 0xffcccccc : 0), "trial %u, pixel %d", trial,
                   (int)i);
        }
        free(image.pixels);
        tumble_model_destroy(model);
        world_destroy(world);
    }
    expect(covered > PIXELS, "%u", covered);
}

// A grid from `corner` along `across` and `up`. Its inner points are moved at random, and its
// parts chosen so that no two triangles of one part touch.
static void add_jittered_grid(world *world, vector corner, vector across, vector up, uint32_t cells,
                              uint64_t seed)
{
    vector *points = calloc((size_t)(cells + 1) * (cells + 1), sizeof *points);
    for (uint32_t i = 0; i < (cells + 1) * (cells + 1); i++) {
        const uint32_t x = i % (cells + 1), y = i / (cells + 1);
        const double jitter = x % cells && y % cells ? 0.22 : 0;
        const double u = (x + random_between(&seed, -jitter, jitter)) / cells;
        const double v = (y + random_between(&seed, -jitter, jitter)) / cells;
        points[i] = vector_add(corner, vector_add(vector_scale(across, u), vector_scale(up, v)));
    }
    for (uint32_t i = 0; i < cells * cells; i++) {
        const uint32_t x = i % cells, y = i / cells, part = x % 2 * 4 + y % 2 * 2;
        const vector *low = &points[y * (cells + 1) + x], *high = low + cells + 1;
        world_add(world, low[0], low[1], high[1], 0)->part = part;
        world_add(world, low[0], high[1], high[0], 0)->part = part + 1;
    }
    free(points);
}

// Draws each part alone. The rows named must be covered once, and the others not at all.
static void expect_one_hit_each(tumble_renderer *renderer, world *world, tumble_camera camera,
                                uint32_t first_row, uint32_t end_row)
{
    tumble_model *model = world_model(world);
    uint8_t hits[PIXELS] = {0};
    for (uint32_t shown = 0; shown < WORLD_PARTS; shown++) {
        bool hidden_parts[WORLD_PARTS];
        for (uint32_t part = 0; part < WORLD_PARTS; part++)
            hidden_parts[part] = part != shown;
        tumble_look look = flat;
        look.hidden_parts = hidden_parts;
        const tumble_image image = draw(renderer, model, camera, look, WIDTH, HEIGHT);
        for (uint32_t i = 0; i < PIXELS; i++)
            hits[i] += image.pixels[i] != 0;
        free(image.pixels);
    }
    for (uint32_t i = 0; i < PIXELS; i++)
        expect(hits[i] == (i / WIDTH >= first_row && i / WIDTH < end_row), "%d hits at %u,%u",
               hits[i], i % WIDTH, i / WIDTH);
    tumble_model_destroy(model);
    world_destroy(world);
}

static void a_jittered_mesh_covers_each_pixel_once(tumble_renderer *renderer)
{
    static const uint32_t cell_counts[] = {2, 9, 50, 220};
    for (uint32_t i = 0; i < 4; i++) {
        world *world = world_create();
        add_jittered_grid(world, (vector){-150, -75, 0}, (vector){300, 0, 40}, (vector){0, 150, 9},
                          cell_counts[i], i);
        expect_one_hit_each(renderer, world, camera_facing(HEIGHT, 1), 0, HEIGHT);
    }
}

// The floor passes under the eye and on behind it, and the eye looks down at it.
static void so_does_one_that_passes_the_eye(tumble_renderer *renderer)
{
    for (uint32_t trial = 0; trial < 8; trial++) {
        world *world = world_create();
        add_jittered_grid(world, (vector){-9, 0, 9}, (vector){18, 0, 0}, (vector){0, 0, -18},
                          3 + trial * 5, trial);
        const double height = trial % 2 ? 0.5 : 0.01;
        const tumble_camera camera =
            camera_between((vector){0, height, 0}, (vector){0.1 * trial, height - 1, -1}, 50);
        expect_one_hit_each(renderer, world, camera, 0, HEIGHT);
    }
}

// Here the near plane itself is in view: a ten-thousandth of the way to the target, it meets the
// floor 40 rows below the horizon.
static void and_one_that_the_near_plane_cuts(tumble_renderer *renderer)
{
    for (uint32_t trial = 0; trial < 4; trial++) {
        world *world = world_create();
        add_jittered_grid(world, (vector){-0.5, 0, 0.5}, (vector){1, 0, 0}, (vector){0, 0, -1}, 2,
                          trial);
        // The middle point is moved close before the eye, so that the edges from it are cut.
        for (size_t i = 0; i < 3 * world->count; i++) {
            vector *position = &world->faces[i / 3].corners[i % 3].position;
            if (fabs(position->x) < 0.4 && fabs(position->z) < 0.4)
                *position = (vector){(trial - 1.5) * 4e-5, 0, -2e-4};
        }
        const double height = 1e-4 * 40 / (HEIGHT / 2.0);
        expect_one_hit_each(renderer, world,
                            camera_between((vector){0, height, 0}, (vector){0, height, -1}, 90),
                            HEIGHT / 2, HEIGHT / 2 + 40);
    }
}

// The back's diagonal is the other one, so the two sides' depths are rounded differently.
static void a_front_face_wins_over_a_back_face_in_its_plane(tumble_renderer *renderer)
{
    uint64_t seed = 3;
    world *world = world_create();
    world_paint(world, 0, 1, 0, 0);
    world_paint(world, 1, 0, 1, 0);
    world_add_quad(world, (vector){1, -1, 0}, (vector){-2, 0, 0}, (vector){0, 2, 0}, 0);
    world_add_quad(world, (vector){-1, -1, 0}, (vector){2, 0, 0}, (vector){0, 2, 0}, 1);
    tumble_model *model = world_model(world);
    for (uint32_t trial = 0; trial < 30; trial++) {
        const double side = trial % 2 ? 1 : -1, x = random_between(&seed, -3, 3),
                     y = random_between(&seed, -3, 3);
        tumble_camera camera =
            camera_between((vector){x, y, side * random_between(&seed, 0.3, 3)}, (vector){0}, 60);
        camera.orthographic_height = trial % 3 ? 0 : 3;
        const tumble_image image = draw(renderer, model, camera, flat, WIDTH, HEIGHT);
        uint32_t covered = 0;
        for (uint32_t i = 0; i < PIXELS; i++) {
            covered += image.pixels[i] != 0;
            expect(!image.pixels[i] || image.pixels[i] == (side > 0 ? 0xff00ff00 : 0xffff0000),
                   "trial %u, pixel %u", trial, i);
        }
        expect(covered > 100, "%u", covered);
        free(image.pixels);
    }
    tumble_model_destroy(model);
    world_destroy(world);
}

const test coverage_tests[] = {
    {NAMED(coverage_follows_the_top_left_rule)},
    {NAMED(a_jittered_mesh_covers_each_pixel_once)},
    {NAMED(so_does_one_that_passes_the_eye)},
    {NAMED(and_one_that_the_near_plane_cuts)},
    {NAMED(a_front_face_wins_over_a_back_face_in_its_plane)},
    {0},
};
