// Holds the kernels for Gaussian splats to the equations, worked plainly for each pixel in doubles.
#include "model/detail.h"
#include "render/world.h"
#include "support/random.h"

enum { WIDTH = 101, HEIGHT = 75, COUNT = 600 };

typedef struct cloud {
    float positions[COUNT][3], scales[COUNT][3], rotations[COUNT][4], opacities[COUNT];
    float harmonics[COUNT * 16 * 3];
    tumble_splat_arrays arrays;
} cloud;

// Some of the splats are needles or discs, and some are behind the eye or beside the picture.
static cloud *cloud_at_random(uint64_t seed, uint32_t degree, bool is_antialiased)
{
    cloud *made = calloc(1, sizeof *made);
    for (size_t i = 0; i < COUNT; i++) {
        for (int k = 0; k < 3; k++) {
            made->positions[i][k] = (float)random_between(&seed, -1, 1) * (i % 8 ? 1.0f : 4.0f);
            made->scales[i][k] = (float)exp(random_between(&seed, -7, -1.5));
        }
        for (int k = 0; k < 4; k++)
            made->rotations[i][k] = (float)random_between(&seed, -2, 2);
        made->opacities[i] = (float)fmin(random_between(&seed, 0, 1.3), 1);
    }
    for (size_t i = 0; i < sizeof made->harmonics / sizeof(float); i++)
        made->harmonics[i] = (float)random_between(&seed, -0.4, 0.4);
    made->arrays = (tumble_splat_arrays){
        COUNT,           made->positions[0], made->scales[0], made->rotations[0],
        made->opacities, made->harmonics,    degree,          is_antialiased};
    return made;
}

static vector turned(const double xyzw[4], vector point)
{
    const vector axis = vector_from(xyzw);
    const double twice = 2 / (vector_dot(axis, axis) + xyzw[3] * xyzw[3]);
    const vector side = vector_scale(vector_cross(axis, point), twice);
    return vector_add(point, vector_add(vector_scale(side, xyzw[3]), vector_cross(axis, side)));
}

// A real spherical harmonic, by the recurrence of the associated Legendre polynomials.
static double harmonic(int degree, int order, vector direction)
{
    const int m = abs(order);
    const double z = direction.z, angle = m * atan2(direction.y, direction.x);
    double value = 1, before = 0, weight = (2 * degree + 1) / (m ? 2 * M_PI : 4 * M_PI);
    for (int i = 1; i <= m; i++)
        value *= (1 - 2 * i) * sqrt(1 - z * z);
    for (int l = m + 1; l <= degree; l++) {
        const double next = ((2 * l - 1) * z * value - (l + m - 1) * before) / (l - m);
        before = value;
        value = next;
    }
    for (int i = degree - m + 1; i <= degree + m; i++)
        weight /= i;
    return sqrt(weight) * value * (order < 0 ? sin(angle) : cos(angle));
}

typedef struct blob {
    double distance, x, y, xx, xy, yy, opacity, color[3];
} blob;

static blob project(const cloud *cloud, size_t i, const tumble_camera *camera)
{
    const vector right = turned(camera->orientation, (vector){1, 0, 0}),
                 down = turned(camera->orientation, (vector){0, -1, 0}),
                 ahead = turned(camera->orientation, (vector){0, 0, -1});
    const vector offset = vector_add(
        vector_subtract(vector_from_floats(cloud->positions[i]), vector_from(camera->target)),
        vector_scale(ahead, camera->distance));
    const bool is_flat = camera->orthographic_height > 0;
    blob blob = {vector_dot(offset, ahead), .opacity = cloud->opacities[i]};
    const double zoom =
        is_flat ? HEIGHT / camera->orthographic_height
                : HEIGHT / 2.0 / tan(camera->field_of_view * M_PI / 360) / blob.distance;
    blob.x = zoom * vector_dot(offset, right);
    blob.y = zoom * vector_dot(offset, down);
    const float *q = cloud->rotations[i];
    for (int k = 0; k < 3; k++) {
        const vector axis = vector_scale(
            turned((double[]){q[1], q[2], q[3], q[0]}, (vector){k == 0, k == 1, k == 2}),
            cloud->scales[i][k]);
        const double away = is_flat ? 0 : vector_dot(axis, ahead) / blob.distance;
        const double x =
            zoom * vector_dot(axis, right) - away * fmax(fmin(blob.x, 0.65 * WIDTH), -0.65 * WIDTH);
        const double y = zoom * vector_dot(axis, down) -
                         away * fmax(fmin(blob.y, 0.65 * HEIGHT), -0.65 * HEIGHT);
        blob.xx += x * x;
        blob.xy += x * y;
        blob.yy += y * y;
    }
    const double bare = fmax(blob.xx * blob.yy - blob.xy * blob.xy, 0);
    blob.xx += 0.3;
    blob.yy += 0.3;
    if (cloud->arrays.is_antialiased)
        blob.opacity *= sqrt(bare / (blob.xx * blob.yy - blob.xy * blob.xy));
    if (blob.distance <= (is_flat ? 0 : 0.2))
        blob.opacity = 0;
    const int bands = (int)cloud->arrays.degree + 1;
    const float *next = cloud->harmonics + i * 3 * (size_t)(bands * bands);
    for (int degree = 0; degree < bands; degree++)
        for (int order = -degree; order <= degree; order++)
            for (int k = 0; k < 3; k++)
                blob.color[k] +=
                    *next++ * harmonic(degree, order, is_flat ? ahead : vector_normalize(offset));
    return blob;
}

static int nearer_first(const void *a, const void *b)
{
    return ((const blob *)a)->distance < ((const blob *)b)->distance ? -1 : 1;
}

// Gives the colour over black, and returns the distance at which half of the light is gone, or 0.
static double blend(const blob *blobs, size_t count, double x, double y, double color[3])
{
    double clear = 1, median = 0;
    for (const blob *b = blobs; b < blobs + count; b++) {
        const double dx = x - b->x, dy = y - b->y;
        const double square = (b->yy * dx * dx - 2 * b->xy * dx * dy + b->xx * dy * dy) /
                              (b->xx * b->yy - b->xy * b->xy);
        const double alpha = square < 12 ? fmin(0.99, b->opacity * exp(-square / 2)) : 0;
        if (alpha < 1.0 / 255)
            continue;
        for (int k = 0; k < 3; k++)
            color[k] += clear * alpha * fmax(0.5 + b->color[k], 0);
        median = clear > 0.5 ? b->distance : median;
        clear *= 1 - alpha;
    }
    return clear <= 0.5 ? median : 0;
}

static void compare(const tumble_image *image, const blob *blobs)
{
    double squares = 0;
    int wrong_depths = 0, depths = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int column = i % WIDTH, row = i / WIDTH;
        double color[3] = {0};
        const double depth =
            blend(blobs, COUNT, column + 0.5 - WIDTH / 2.0, row + 0.5 - HEIGHT / 2.0, color);
        for (int k = 0; k < 3; k++) {
            const double error = channel_of(image->pixels[i], 2 - k) - 255 * fmin(color[k], 1);
            expect(fabs(error) < 2.5, "pixel %d is off by %g", i, error);
            squares += error * error;
        }
        depths += depth > 0;
        wrong_depths += fabs(image->depth[i] - depth) > 1e-4;
    }
    expect(squares / (3 * WIDTH * HEIGHT) < 0.15, "%g", squares / (3 * WIDTH * HEIGHT));
    // A pixel whose light is all but exactly half may take the next splat.
    expect(depths > 200 && wrong_depths <= depths / 100 + 2, "%d of %d", wrong_depths, depths);
}

// These tests link no reader, so that they also run on another processor in an emulator.
static void fill_with_splats(mesh *mesh, const tumble_splat_arrays *arrays)
{
    const uint32_t count = (uint32_t)arrays->count;
    expect(mesh_allocate(mesh, &(mesh_plan){.vertex_count = count, .has_colors = true}) &&
               splats_allocate(&mesh->splats, count, arrays->degree),
           "out of memory");
    mesh->splats.is_antialiased = arrays->is_antialiased;
    mesh->position_count = count;
    mesh->elements[POINTS] =
        (mesh_elements){count, .runs = memory_zeroed(1, sizeof(mesh_run)), .run_count = 1};
    const size_t width = 3 * (size_t)harmonic_count(arrays->degree);
    for (size_t i = 0; i < count; i++) {
        gaussian splat = {.opacity = arrays->opacities[i]};
        memcpy(splat.position, arrays->positions + 3 * i, sizeof splat.position);
        memcpy(splat.scale, arrays->scales + 3 * i, sizeof splat.scale);
        memcpy(splat.rotation, arrays->rotations + 4 * i, sizeof splat.rotation);
        memcpy(splat.harmonics, arrays->harmonics + width * i, width * sizeof(float));
        expect(splats_store(&mesh->splats, i, &splat), "splat %zu is meaningless", i);
        vector_store(mesh->positions[i], vector_from_floats(splat.position));
        mesh->colors[i] = UINT32_MAX;
    }
}

static tumble_model *splats_model(const tumble_splat_arrays *arrays)
{
    world *world = world_create();
    world_add(world, (vector){0}, (vector){0}, (vector){0}, 0);
    scene scene = world_scene(world);
    world_destroy(world);
    mesh_free(scene.meshes);
    fill_with_splats(scene.meshes, arrays);
    return scene_model(scene);
}

static void splats_follow_the_equations(tumble_renderer *renderer)
{
    for (uint32_t trial = 0; trial < 8; trial++) {
        cloud *cloud = cloud_at_random(trial, trial % 4, trial % 3 == 2);
        tumble_camera camera = camera_between((vector){1.5, 0.2 * trial, 2}, (vector){0}, 60);
        camera.orthographic_height = trial == 7 ? 3 : 0;
        tumble_look look = {.background = 0xff000000};
        look.section[0] = trial == 6;
        static blob blobs[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            blobs[i] = project(cloud, i, &camera);
            blobs[i].opacity *= look.section[0] * cloud->positions[i][0] <= 0;
        }
        qsort(blobs, COUNT, sizeof *blobs, nearer_first);
        tumble_model *model = splats_model(&cloud->arrays);
        const tumble_image image = draw(renderer, model, camera, look, WIDTH, HEIGHT);
        compare(&image, blobs);
        free(image.pixels);
        tumble_model_destroy(model);
        free(cloud);
    }
}

enum { SHEETS = 40 };

// Sheets that fill the picture, of which the last is opaque and leaves the top clear. Seen along
// -z, each is at a z of `heights` plus `slopes` times x.
typedef struct sheets {
    double heights[SHEETS], slopes[SHEETS];
    material materials[SHEETS];
} sheets;

static tumble_model *veiled_model(const cloud *cloud, sheets *sheets, uint64_t seed)
{
    world *world = world_create();
    for (uint32_t i = 0; i < WORLD_MATERIALS; i++) {
        world_paint(world, i, (float)(i >> 2), (float)(i >> 1 & 1), (float)(i & 1));
        world->materials[i].opacity = i == 7 ? 1 : i == 1 ? 0.4f : 0.02f;
    }
    for (uint32_t i = 0; i < SHEETS; i++) {
        const bool is_last = i == SHEETS - 1;
        const uint32_t number = is_last ? 7 : i < 2 ? 1 : 2 + i % 5;
        const double height = sheets->heights[i] = is_last ? -0.8 : random_between(&seed, -1, 0.7);
        const double slope = sheets->slopes[i] = random_between(&seed, -0.3, 0.3);
        sheets->materials[i] = world->materials[number];
        world_add_quad(world, (vector){-2, -2, height - 2 * slope}, (vector){4, 0, 4 * slope},
                       (vector){0, is_last ? 2.02 : 4, 0}, number);
    }
    scene scene = world_scene(world);
    world_destroy(world);
    mesh *meshes = memory_zeroed(++scene.mesh_count, sizeof *meshes);
    meshes[0] = scene.meshes[0];
    free(scene.meshes);
    scene.meshes = meshes;
    fill_with_splats(&meshes[1], &cloud->arrays);
    scene_place(&scene, affine_identity(), 0);
    scene.instances[1].mesh = 1;
    return scene_model(scene);
}

// At one pixel a sheet is like a splat that has no end. So many sheets take two rounds of layers.
static void splats_and_translucent_meshes_mix_by_depth(tumble_renderer *renderer)
{
    cloud *cloud = cloud_at_random(3, 0, false);
    sheets sheets;
    tumble_model *model = veiled_model(cloud, &sheets, 2);
    tumble_camera camera = camera_between((vector){0, 0, 5}, (vector){0}, 60);
    camera.orthographic_height = 2.5;
    const tumble_image image =
        draw(renderer, model, camera,
             (tumble_look){TUMBLE_UNLIT, .background = 0xff000000, .draft = true}, WIDTH, HEIGHT);
    static blob blobs[COUNT + SHEETS];
    int wrong_count = 0;
    for (int column = 0; column < WIDTH; column += 4) {
        const double x = column + 0.5 - WIDTH / 2.0;
        for (int is_low = 0; is_low < 2; is_low++) {
            for (size_t i = 0; i < COUNT; i++)
                blobs[i] = project(cloud, i, &camera);
            for (int i = 0; i < SHEETS; i++) {
                const float *rgb = sheets.materials[i].base_color;
                blobs[COUNT + i] =
                    (blob){5 - sheets.heights[i] - sheets.slopes[i] * x * 2.5 / HEIGHT, .xx = 1e20,
                           .yy = 1e20,
                           .opacity = i < SHEETS - 1 || is_low ? sheets.materials[i].opacity : 0,
                           .color = {rgb[0] - 0.5, rgb[1] - 0.5, rgb[2] - 0.5}};
            }
            qsort(blobs, COUNT + SHEETS, sizeof *blobs, nearer_first);
            for (int row = is_low * (HEIGHT / 2 + 1); row < (is_low ? HEIGHT : HEIGHT / 2); row++) {
                double color[3] = {0};
                blend(blobs, COUNT + SHEETS, x, row + 0.5 - HEIGHT / 2.0, color);
                for (int k = 0; k < 3; k++)
                    wrong_count += fabs(channel_of(image.pixels[row * WIDTH + column], 2 - k) -
                                        255 * color[k]) > 3;
            }
        }
    }
    expect(wrong_count == 0, "%d channels are wrong", wrong_count);
    free(image.pixels);
    tumble_model_destroy(model);
    free(cloud);
}

// So many splats in every bin are drawn in bands, and only the first few of each are blended.
static void enormous_splats_fill_the_picture_and_are_picked(tumble_renderer *renderer)
{
    enum { MANY = 20000, SIDE = 1024 };
    static float positions[MANY][3], fours[MANY][4], ones[MANY][3];
    for (size_t i = 0; i < MANY; i++) {
        positions[i][2] = -(float)i / MANY;
        fours[i][0] = fours[i][1] = fours[i][2] = fours[i][3] = 1000;
        ones[i][0] = ones[i][1] = ones[i][2] = 1;
    }
    const tumble_splat_arrays arrays = {MANY,    positions[0], fours[0],   fours[0],
                                        ones[0], ones[0],      .degree = 0};
    tumble_model *model = splats_model(&arrays);
    const tumble_image image =
        draw(renderer, model, camera_between((vector){0, 0, 2}, (vector){0}, 45), (tumble_look){0},
             SIDE, SIDE);
    for (int i = 0; i < SIDE * SIDE; i++)
        expect(image.pixels[i] == 0xffc7c7c7 && fabsf(image.depth[i] - 2) < 1e-5, "%08x at %g",
               image.pixels[i], image.depth[i]);
    tumble_hit hit;
    tumble_model_pick(model, NULL, &(tumble_ray){{0, 0, 2}, .direction = {0, 0, -1}}, &hit);
    expect(hit.is_hit && fabs(hit.distance - 2) < 1e-6, "%g", hit.distance);
    free(image.pixels);
    tumble_model_destroy(model);
}

// Two like splats side by side have the variance of either, and that of their offsets too.
static void a_merged_splat_keeps_the_mean_and_the_covariance(tumble_renderer *renderer)
{
    (void)renderer;
    splat_table table = {0};
    const gaussian ball = {{0}, {0.5f, 0.5f, 0.5f}, {1, 2, 3, 4}, 0.25f, {{1}, {0, 0.5f}}};
    expect(splats_allocate(&table, 1, 1) && splats_store(&table, 0, &ball), "out of memory");
    splat_sum sum = {0};
    splat_sum_add(&sum, &table, 0, (vector){1, 1, 1}, 1e-6);
    splat_sum_add(&sum, &table, 0, (vector){3, 5, -3}, 1e-6);
    const gaussian merged = splat_sum_merge(&sum, 1e-6);
    expect(vector_equal(vector_from_floats(merged.position), (vector){2, 3, -1}), "it has moved");
    const float *q = merged.rotation;
    for (int i = 0; i < 3; i++) {
        const vector axis =
            turned((double[]){q[1], q[2], q[3], q[0]}, (vector){i == 0, i == 1, i == 2});
        const double along = vector_dot(axis, (vector){1, 2, -2});
        expect(fabs(merged.scale[i] - sqrt(0.25 + along * along)) < 1e-3 &&
                   (fabs(along) < 1e-3 || fabs(fabs(along) - 3) < 1e-3),
               "axis %d has the scale %g", i, merged.scale[i]);
    }
    const double opacity = 2 * 0.25 * sqrt(3 * 0.25 * 0.25 / (2 * 9.25 * 0.25 + 0.25 * 0.25));
    expect(fabs(merged.opacity - opacity) < 1e-3, "%g", merged.opacity);
    expect(fabs(merged.harmonics[0][0] - 1.0) + fabs(merged.harmonics[1][1] - 0.5) < 0.01,
           "colour");
    splats_free(&table);
}

// The ground has eight splats for each pixel, so that a draft must merge them.
static void levels_of_detail_look_like_the_splats(tumble_renderer *renderer)
{
    enum { MANY = 8 * WIDTH * HEIGHT };
    static float positions[MANY][3], scales[MANY][3], turns[MANY][4], opacities[MANY],
        colors[MANY][3];
    uint64_t seed = 1;
    for (size_t i = 0; i < MANY; i++) {
        for (int k = 0; k < 3; k++) {
            positions[i][k] = (float)random_between(&seed, -1, 1) * (k == 1 ? 0.01f : 1);
            scales[i][k] = (float)exp(random_between(&seed, -6, i % 1000 ? -4 : -2));
            turns[i][k] = (float)random_between(&seed, -1, 1);
            colors[i][k] = sinf(5 * positions[i][k]);
        }
        opacities[i] = (float)random_between(&seed, 0, 1);
    }
    tumble_model *model = splats_model(&(tumble_splat_arrays){
        MANY, positions[0], scales[0], turns[0], opacities, colors[0], .degree = 0});
    tumble_detail *detail = detail_create(model, NULL, (detail_limits){0, 128}, NULL);
    expect(tumble_detail_has_levels(detail), "it has no levels");
    for (int is_within = 0; is_within < 2; is_within++) {
        const tumble_camera camera =
            camera_between((vector){0.2, 0.8, is_within ? 0.5 : 2}, (vector){0}, 60);
        tumble_look look = {.background = 0xff000000};
        const tumble_image full = draw(renderer, model, camera, look, WIDTH, HEIGHT);
        look.detail = detail;
        const tumble_image draft = draw(renderer, model, camera, look, WIDTH, HEIGHT);
        double error = 0;
        for (int i = 0; i < 3 * WIDTH * HEIGHT; i++)
            error += fabs((double)channel_of(full.pixels[i / 3], i % 3) -
                          channel_of(draft.pixels[i / 3], i % 3));
        error /= 3 * WIDTH * HEIGHT;
        expect(error > 0.01 && error < 3, "the mean error is %g", error);
        free(full.pixels);
        free(draft.pixels);
    }
    tumble_detail_destroy(detail);
    tumble_model_destroy(model);
}

const test splat_tests[] = {
    {NAMED(splats_follow_the_equations)},
    {NAMED(splats_and_translucent_meshes_mix_by_depth)},
    {NAMED(enormous_splats_fill_the_picture_and_are_picked)},
    {NAMED(a_merged_splat_keeps_the_mean_and_the_covariance)},
    {NAMED(levels_of_detail_look_like_the_splats)},
    {0},
};
