// Huge models and pictures: levels of detail, clouds, and stills in bands or interrupted.
#include "render/world.h"

#include "base/hash.h"
#include "model/detail.h"

#include <string.h>

enum { SIDE = 96, ROWS = 90, COLUMNS = 2 * ROWS };

static corner ball_corner(int row, int column)
{
    const double across = 2 * M_PI * (column % COLUMNS) / COLUMNS, down = M_PI * row / ROWS;
    const double ring = row % ROWS ? sin(down) : 0;
    const vector out = {ring * cos(across), cos(down), ring * sin(across)};
    const double radius = 1 + 0.03 * sin(9 * out.x) * sin(7 * out.y + 5 * out.z);
    return (corner){vector_scale(out, radius), out, (double)column / COLUMNS, (double)row / ROWS,
                    0};
}

// A closed, bumpy ball with a seam in its texture, two materials, and a flat-shaded cap.
static world *ball(bool is_doubled)
{
    static const int steps[2][3][2] = {{{0, 0}, {0, 1}, {1, 1}}, {{0, 0}, {1, 1}, {1, 0}}};
    world *world = world_create();
    world_paint(world, 1, 1, 0, 0);
    for (int i = 0; i < IMAGE_SIDE * IMAGE_SIDE; i++)
        world->color_images[0][i] = 0xff000000u | (uint32_t)(i % IMAGE_SIDE * 0x0808);
    for (int i = 0; i < 2 * ROWS * COLUMNS; i++) {
        const int row = i / 2 / COLUMNS, column = i / 2 % COLUMNS;
        for (int side = 0; side <= (is_doubled && row > ROWS / 2); side++) {
            face *face =
                world_add(world, (vector){0}, (vector){0}, (vector){0}, row > 2 * ROWS / 3);
            face->is_textured = true;
            for (int k = 0; k < 3; k++) {
                corner *corner = &face->corners[side ? 2 - k : k];
                *corner = ball_corner(row + steps[i % 2][k][0], column + steps[i % 2][k][1]);
                corner->normal = row < ROWS / 6 ? (vector){0} : corner->normal;
            }
        }
    }
    return world;
}

static tumble_detail *levels_of(const tumble_model *model)
{
    tumble_detail *detail = detail_create(model, NULL, (detail_limits){0, 32}, NULL);
    expect(tumble_detail_has_levels(detail), "it has no levels");
    return detail;
}

// A hash of the open edges, each with its direction. An edge and its reverse cancel.
static uint64_t hash_border(const geometry *geometry)
{
    uint64_t sum = 0;
    const cluster_range range = geometry_clusters(geometry);
    for (const cluster *cluster = range.begin; cluster < range.end; cluster++)
        for (uint32_t i = 0; i < 3u * cluster->element_count; i++) {
            const uint32_t element = geometry->elements[cluster->first_element + i / 3];
            float ends[3][3];
            for (uint32_t k = 0; k < 9; k++) {
                const uint32_t corner = element_corner(element, (i + k / 3 % 2) % 3);
                ends[k / 3][k % 3] =
                    geometry->vertices[cluster->first_vertex + corner].position[k % 3] + 0.0f;
            }
            sum += hash_bytes(HASH_START, ends[0], sizeof(float[6])) -
                   hash_bytes(HASH_START, ends[1], sizeof(float[6]));
        }
    return sum;
}

// So any choice of levels has the same open edges as the whole mesh, which has none.
static void each_patch_has_the_border_of_its_children(tumble_renderer *renderer)
{
    (void)renderer;
    world *world = ball(false);
    tumble_model *model = world_model(world);
    tumble_detail *detail = levels_of(model);
    uint32_t bordered = 0;
    for (size_t i = 0; i < detail->patches.count; i++) {
        const patch *patch = &detail->patches.items[i];
        uint64_t theirs = 0;
        for (uint32_t k = 0; k < patch->child_count; k++)
            theirs += hash_border(&detail->patches.items[patch->first_child + k].geometry.view);
        expect(patch->child_count == 0 || hash_border(&patch->geometry.view) == theirs, "patch %zu",
               i);
        bordered += theirs != 0;
    }
    const patch_range roots = detail->roots[0].of_kind[TRIANGLES];
    const geometry *root = &detail->patches.items[roots.first].geometry.view;
    expect(bordered > 10 && roots.count == 1 && hash_border(root) == 0, "%u", bordered);
    expect(geometry_count_elements(root) < world->count / 20, "it is hardly coarser");
    tumble_detail_destroy(detail);
    tumble_model_destroy(model);
    world_destroy(world);
}

static void no_view_from_inside_finds_a_crack(tumble_renderer *renderer)
{
    for (int is_doubled = 0; is_doubled < 2; is_doubled++) {
        world *world = ball(is_doubled);
        tumble_model *model = world_model(world);
        tumble_detail *detail = levels_of(model);
        for (uint32_t view = 0; view < 24; view++) {
            const vector eye = {0.8 * sin(view), 0.5 * cos(3.0 * view), 0};
            const tumble_camera camera = camera_between(eye, (vector){0, sin(view), 0.3}, 140);
            const tumble_look look = {.shading = TUMBLE_UNLIT, .draft = true, .detail = detail};
            const uint32_t side = 16 + 5 * view;
            const tumble_image image = draw(renderer, model, camera, look, side, side);
            for (uint32_t i = 0; i < side * side; i++)
                expect(image.depth[i] > 0, "view %u, pixel %u", view, i);
            free(image.pixels);
        }
        tumble_detail_destroy(detail);
        tumble_model_destroy(model);
        world_destroy(world);
    }
}

// Gives the share of the drawn pixels that differ by more than `limit`.
static double share_unlike(tumble_renderer *renderer, const tumble_model *model,
                           tumble_camera camera, int32_t limit)
{
    tumble_look look = {.shading = TUMBLE_HEADLIGHT, .draft = true};
    const tumble_image full = draw(renderer, model, camera, look, SIDE, SIDE);
    tumble_detail *detail = levels_of(model);
    look.detail = detail;
    const tumble_image coarse = draw(renderer, model, camera, look, SIDE, SIDE);
    expect(memcmp((char *)full.depth, (char *)coarse.depth, sizeof(float[SIDE * SIDE])),
           "no level was used");
    double drawn = 0, unlike = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        drawn += full.depth[i] > 0;
        unlike += full.depth[i] > 0 && color_difference(full.pixels[i], coarse.pixels[i]) > limit;
    }
    tumble_detail_destroy(detail);
    free(full.pixels);
    free(coarse.pixels);
    return unlike / drawn;
}

static void a_level_keeps_normals_materials_and_seams(tumble_renderer *renderer)
{
    world *world = ball(false);
    tumble_model *model = world_model(world);
    const double share =
        share_unlike(renderer, model, camera_between((vector){5, 1, 0}, (vector){0}, 45), 24);
    expect(share < 0.04, "%g", share);
    tumble_model_destroy(model);
    world_destroy(world);
}

// One is mirrored and stretched, and one so near that it needs finer levels than the others.
static void each_instance_takes_its_own_levels(tumble_renderer *renderer)
{
    world *world = ball(false);
    scene scene = world_scene(world);
    scene_place(&scene, (affine){{-1, 0, 0}, {0, 1.5, 0}, {0, 0, 0.5}, {0, 0, 2.5}}, 0);
    scene_place(&scene, (affine){{0, 0.3, 0}, {0, 0, 0.3}, {0.3, 0, 0}, {7.4, 1, -0.3}}, 0);
    tumble_model *model = scene_model(scene);
    const double share =
        share_unlike(renderer, model, camera_between((vector){8, 1, 0}, (vector){0}, 45), 24);
    expect(share < 0.04, "%g", share);
    tumble_model_destroy(model);
    world_destroy(world);
}

static void a_level_has_normals_and_parts(tumble_renderer *renderer)
{
    static float depths[SIDE * SIDE], normals[SIDE * SIDE][3];
    static int32_t parts[SIDE * SIDE];
    world *world = ball(false);
    tumble_model *model = world_model(world);
    tumble_detail *detail = levels_of(model);
    const tumble_camera camera = camera_between((vector){6, 0, 0}, (vector){0}, 45);
    const tumble_image image = {
        .depth = depths, .normals = normals[0], .parts = parts, .width = SIDE, .height = SIDE};
    expect(tumble_render(renderer, model, &camera, &(tumble_look){.detail = detail}, &image) ==
               TUMBLE_OK,
           "it failed");
    for (int i = 0; i < SIDE * SIDE; i++)
        expect(parts[i] == (depths[i] > 0 ? 0 : -1), "pixel %d", i);
    expect(normals[SIDE * SIDE / 2 + SIDE / 2][0] > 0.99f, "the middle does not face the eye");
    tumble_detail_destroy(detail);
    tumble_model_destroy(model);
    world_destroy(world);
}

// Each sheet is a hundredth of a pixel thick, and red behind.
static void the_sides_of_a_thin_wall_stay_apart(tumble_renderer *renderer)
{
    enum { CELLS = 100 };
    world *world = world_create();
    world_paint(world, 1, 1, 0, 0);
    const vector across = {0.02, 0, 0}, up = {0, 0.02, 0};
    for (int row = 0; row < CELLS; row++)
        for (int column = 0; column < CELLS; column++)
            for (uint32_t side = 0; side < 2; side++) {
                face *pair =
                    world_add_quad(world, (vector){column * 0.02 - 1, row * 0.02 - 1, -5e-4 * side},
                                   side ? up : across, side ? across : up, side);
                pair[0].is_textured = pair[1].is_textured = false;
            }
    tumble_model *model = world_model(world);
    const double share =
        share_unlike(renderer, model, camera_between((vector){1, 1, 6}, (vector){0}, 45), 8);
    expect(share < 0.01, "%g", share);
    tumble_model_destroy(model);
    world_destroy(world);
}

enum { CLOUD_POINTS = 40000 };

static vector cloud_point(uint32_t number, vector center)
{
    const double y = 1 - 2 * (number + 0.5) / CLOUD_POINTS, turn = number * M_PI * (3 - sqrt(5));
    const vector point = {sqrt(1 - y * y) * cos(turn), y, sqrt(1 - y * y) * sin(turn)};
    return vector_add(center, vector_round_to_floats(point));
}

// A coloured ball of points. About any centre but zero, floats cannot hold them.
static tumble_model *cloud(vector center, bool has_indices, bool has_normals)
{
    world *world = world_create();
    world_add(world, (vector){0}, (vector){0}, (vector){0}, 0);
    const scene scene = world_scene(world);
    world_destroy(world);
    mesh *mesh = scene.meshes;
    mesh_free(mesh);
    mesh->position_count = CLOUD_POINTS;
    mesh->normal_count = has_normals ? CLOUD_POINTS : 0;
    mesh->positions = memory_allocate(CLOUD_POINTS, sizeof *mesh->positions);
    mesh->colors = memory_allocate(CLOUD_POINTS, sizeof *mesh->colors);
    mesh->normals = has_normals ? memory_allocate(CLOUD_POINTS, sizeof *mesh->normals) : NULL;
    mesh->elements[POINTS] =
        (mesh_elements){CLOUD_POINTS, .runs = memory_zeroed(1, sizeof(mesh_run)), .run_count = 1};
    for (uint32_t i = 0; i < CLOUD_POINTS; i++) {
        const vector out = cloud_point(i, (vector){0});
        vector_store(mesh->positions[i], cloud_point(i, center));
        mesh->colors[i] =
            0xff000000u | (uint32_t)(127 + 127 * out.z) | (uint32_t)(127 + 127 * out.x) << 8;
        if (has_normals)
            vector_store_floats(mesh->normals[i], out);
    }
    expect(!has_indices || mesh_index_points(mesh), "out of memory");
    return scene_model(scene);
}

static void a_cloud_stays_closed_and_keeps_its_colours(tumble_renderer *renderer)
{
    for (int i = 0; i < 4; i++) {
        tumble_model *model = cloud((vector){0}, i & 1, i & 2);
        const double share =
            share_unlike(renderer, model, camera_between((vector){0, 0, 5}, (vector){0}, 45), 40);
        expect(share < 0.04, "%d: %g", i, share);
        tumble_model_destroy(model);
    }
}

// The sum does not depend on the order of the points.
static uint64_t hash_points(const tumble_model *model)
{
    mesh flat;
    expect(pose_flatten(&flat, &model->pose), "out of memory");
    uint64_t sum = 0;
    for (uint32_t i = 0; i < flat.elements[POINTS].count; i++)
        sum += hash_bytes(HASH_START, flat.positions[flat.elements[POINTS].positions[i]],
                          sizeof(double[3]));
    mesh_free(&flat);
    return sum;
}

static void a_cloud_is_the_same_as_its_points_with_indices(tumble_renderer *renderer)
{
    for (int i = 0; i < 4; i++) {
        const vector center = i & 1 ? (vector){2600000.123, 1200000.456, 400} : (vector){0};
        const tumble_camera camera =
            camera_between(vector_add(center, (vector){1, 1, 3}), center, 45);
        tumble_image images[2];
        uint64_t hashes[2];
        for (int has_indices = 0; has_indices < 2; has_indices++) {
            tumble_model *model = cloud(center, has_indices, i & 2);
            expect(!model->geometries->positions == !(has_indices || i & 1), "doubles, in case %d",
                   i);
            images[has_indices] =
                draw(renderer, model, camera, (tumble_look){.draft = true}, SIDE, SIDE);
            hashes[has_indices] = hash_points(model);
            tumble_model_destroy(model);
        }
        expect(hashes[0] == hashes[1], "positions, in case %d", i);
        for (int k = 0; k < SIDE * SIDE; k++)
            expect(color_difference(images[0].pixels[k], images[1].pixels[k]) <= 2 &&
                       fabsf(images[0].depth[k] - images[1].depth[k]) < 1e-5f,
                   "case %d, pixel %d", i, k);
        free(images[0].pixels);
        free(images[1].pixels);
    }
}

static bool count_down(void *left)
{
    return --*(int *)left < 0;
}

static void an_interrupted_step_changes_nothing_and_can_be_tried_again(tumble_renderer *renderer)
{
    enum { WIDTH = 300, HEIGHT = 200 };
    static uint32_t before[WIDTH * HEIGHT];
    world *world = world_at_random(5, 60, 0.8);
    tumble_model *model = world_model(world);
    const tumble_camera camera = camera_between((vector){1, 1, 3}, (vector){0}, 30);
    const tumble_look look = {.ground_shadow = true};
    int left = 0, stop_count = 0;
    tumble_renderer_interrupt_steps(renderer, count_down, &left);
    const tumble_image whole = draw(renderer, model, camera, look, WIDTH, HEIGHT);
    const tumble_image image =
        draw(renderer, model, camera, (tumble_look){.draft = true}, WIDTH, HEIGHT);
    uint32_t step = 0;
    for (int patience = 0;;) {
        const uint32_t tried = step;
        memcpy(before, image.pixels, sizeof before);
        left = patience;
        if (tumble_render_step(renderer, model, &camera, &look, &image, &step) == TUMBLE_OK) {
            if (step == 0)
                break;
            patience = 0;
            continue;
        }
        expect(tumble_renderer_error(renderer)->status == TUMBLE_ERROR_CANCELLED && step == tried &&
                   memcmp(before, image.pixels, sizeof before) == 0,
               "step %u", tried);
        stop_count++;
        patience = 2 * patience + 1;
    }
    tumble_renderer_interrupt_steps(renderer, NULL, NULL);
    expect(stop_count > 0 && memcmp(whole.pixels, image.pixels, sizeof before) == 0, "%d",
           stop_count);
    free(whole.pixels);
    free(image.pixels);
    tumble_model_destroy(model);
    world_destroy(world);
}

static void a_still_in_bands_is_the_still_in_one_piece(tumble_renderer *renderer)
{
    enum { WIDTH = 40, HEIGHT = 2400 };
    world *world = world_at_random(5, 60, 0.8);
    tumble_model *model = world_model(world);
    const tumble_camera camera = camera_between((vector){1, 1, 3}, (vector){0}, 30);
    const tumble_look look = {.ground_shadow = true};
    const tumble_image banded = draw(renderer, model, camera, look, WIDTH, HEIGHT);
    const tumble_image whole =
        draw(renderer, model, camera, (tumble_look){.draft = true}, WIDTH, HEIGHT);
    uint32_t step = 0;
    do
        tumble_render_step(renderer, model, &camera, &look, &whole, &step);
    while (step);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        expect(banded.pixels[i] == whole.pixels[i] && banded.depth[i] == whole.depth[i], "row %d",
               i / WIDTH);
    free(banded.pixels);
    free(whole.pixels);
    tumble_model_destroy(model);
    world_destroy(world);
}

const test detail_tests[] = {
    {NAMED(each_patch_has_the_border_of_its_children)},
    {NAMED(no_view_from_inside_finds_a_crack)},
    {NAMED(a_level_keeps_normals_materials_and_seams)},
    {NAMED(each_instance_takes_its_own_levels)},
    {NAMED(a_level_has_normals_and_parts)},
    {NAMED(the_sides_of_a_thin_wall_stay_apart)},
    {NAMED(a_cloud_stays_closed_and_keeps_its_colours)},
    {NAMED(a_cloud_is_the_same_as_its_points_with_indices)},
    {NAMED(an_interrupted_step_changes_nothing_and_can_be_tried_again)},
    {NAMED(a_still_in_bands_is_the_still_in_one_piece)},
    {0},
};
