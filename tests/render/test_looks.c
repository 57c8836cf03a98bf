// Styles, the studio's light, and refinement.
#include "render/world.h"

enum { SIDE = 160, MIDDLE = SIDE / 2 * SIDE + SIDE / 2 };

// One unit is one pixel. Destroys the world.
static tumble_image draw_facing(tumble_renderer *renderer, world *world, tumble_look look)
{
    tumble_model *model = world_model(world);
    const tumble_image image = draw(renderer, model, camera_facing(SIDE, 1), look, SIDE, SIDE);
    tumble_model_destroy(model);
    world_destroy(world);
    return image;
}

// Its sides pass through the centres of columns and rows 30 and 130.
static world *square(void)
{
    world *world = world_create();
    world_add_quad(world, (vector){-49.5, -50.5, 0}, (vector){100, 0, 0}, (vector){0, 100, 0}, 0);
    return world;
}

static uint32_t middle_pixel(tumble_renderer *renderer, world *world)
{
    const tumble_image image = draw_facing(renderer, world, (tumble_look){.draft = true});
    const uint32_t pixel = image.pixels[MIDDLE];
    free(image.pixels);
    return pixel;
}

static void styles_show_a_polygon_without_its_diagonal(tumble_renderer *renderer)
{
    const tumble_image wires = draw_facing(
        renderer, square(),
        (tumble_look){.shading = TUMBLE_UNLIT, .style = TUMBLE_WIREFRAME, .draft = true});
    const tumble_image edges =
        draw_facing(renderer, square(),
                    (tumble_look){.shading = TUMBLE_UNLIT, .style = TUMBLE_EDGES, .draft = true});
    const tumble_image dots =
        draw_facing(renderer, square(),
                    (tumble_look){.shading = TUMBLE_UNLIT, .style = TUMBLE_POINTS, .draft = true});
    for (int i = 0; i < SIDE * SIDE; i++) {
        const int x = abs(i % SIDE - 80), y = abs(i / SIDE - 80), out = x > y ? x : y;
        expect(wires.pixels[i] == (out == 50 ? 0xffcccccc : 0), "pixel %d", i);
        expect(dots.pixels[i] == (abs(x - 50) <= 1 && abs(y - 50) <= 1 ? 0xffcccccc : 0),
               "pixel %d", i);
        if (out < 50)
            expect(edges.pixels[i] == 0xffcccccc, "pixel %d", i);
        else
            expect(channel_of(edges.pixels[i], 1) < 0x40, "pixel %d", i);
    }
    expect(channel_of(edges.pixels[80 * SIDE + 30], 3) == 255, "the left edge is not drawn");
    free(wires.pixels);
    free(edges.pixels);
    free(dots.pixels);
}

static void studio_wires_stand_out_from_the_background(tumble_renderer *renderer)
{
    for (uint32_t level = 0; level <= 255; level += 255) {
        world *world = square();
        world_paint(world, 0, (float)level / 255, (float)level / 255, (float)level / 255);
        const tumble_look look = {
            .style = TUMBLE_WIREFRAME, .background = 0xff000000 | level * 0x010101, .draft = true};
        const tumble_image image = draw_facing(renderer, world, look);
        expect(color_difference(image.pixels[80 * SIDE + 30], look.background) > 70, "on %u",
               level);
        free(image.pixels);
    }
}

static void lines_are_as_wide_at_every_angle(tumble_renderer *renderer)
{
    for (int degrees = 0; degrees < 180; degrees += 15) {
        world *world = world_create();
        world->line[0] =
            (vector){70 * cos(degrees * M_PI / 180), 70 * sin(degrees * M_PI / 180), 0};
        world->line[1] = vector_scale(world->line[0], -1);
        const tumble_image image = draw_facing(renderer, world, (tumble_look){.line_width = 2});
        double area = 0;
        for (int i = 0; i < SIDE * SIDE; i++)
            area += channel_of(image.pixels[i], 3) / 255.0;
        expect(fabs(area / 142 - 2) < 0.1, "%g wide at %d degrees", area / 142, degrees);
        free(image.pixels);
    }
}

// It starts behind the eye, lies on the floor, and passes behind a wall.
static void a_line_shows_on_a_surface_and_not_through_one(tumble_renderer *renderer)
{
    world *world = world_create();
    world_paint(world, WORLD_MATERIALS - 1, 1, 0, 0);
    world_add_quad(world, (vector){-9, -1, 9}, (vector){18, 0, 0}, (vector){0, 0, -18}, 0);
    world_add_quad(world, (vector){-9, -1, -4}, (vector){18, 0, 0}, (vector){0, 5, 0}, 0);
    world->line[0] = (vector){0.9, -1, 5};
    world->line[1] = (vector){-1, -1, -8};
    tumble_model *model = world_model(world);
    const tumble_image image =
        draw(renderer, model, camera_between((vector){0}, (vector){0, 0, -1}, 90),
             (tumble_look){.draft = true}, SIDE, SIDE);
    for (int y = 0; y < SIDE; y++) {
        int red = 0;
        for (int x = 0; x < SIDE; x++)
            red += image.pixels[y * SIDE + x] == 0xffff0000;
        // The foot of the wall is at row 100.
        expect(y > 97 && y < 101 ? red <= 1 : red == (y > 100), "%d in row %d", red, y);
    }
    free(image.pixels);
    tumble_model_destroy(model);
    world_destroy(world);
}

static void a_still_has_smooth_edges_with_no_fringe(tumble_renderer *renderer)
{
    world *world = world_create();
    world_paint(world, 0, 1, 0.4f, 0);
    world_add_quad(world, (vector){-49.25, -50, 0}, (vector){100, 0, 0}, (vector){0, 100, 0}, 0);
    const tumble_image image = draw_facing(renderer, world, (tumble_look){.shading = TUMBLE_UNLIT});
    const uint32_t *row = image.pixels + 80 * SIDE;
    expect(row[29] == 0 && row[30] == 0x40ff6600 && row[31] == 0xffff6600, "%08x", row[30]);
    expect(row[130] == 0xbfff6600 && row[131] == 0, "%08x", row[130]);
    expect(image.pixels[29 * SIDE + 80] == 0 && image.pixels[30 * SIDE + 80] == 0xffff6600,
           "the top edge");
    expect(image.depth[80 * SIDE + 30] == 0 && fabs(image.depth[80 * SIDE + 130] - 100.0) < 1e-3,
           "depth is not antialiased");
    free(image.pixels);
}

static world *valley(void)
{
    world *world = world_create();
    world_add_quad(world, (vector){-70, -70, 70}, (vector){70, 0, -70}, (vector){0, 140, 0}, 0);
    world_add_quad(world, (vector){0, -70, 0}, (vector){70, 0, 70}, (vector){0, 140, 0}, 0);
    return world;
}

static void occlusion_darkens_a_crease_and_not_a_plane(tumble_renderer *renderer)
{
    const tumble_image still = draw_facing(renderer, valley(), (tumble_look){.no_shadows = true});
    const tumble_image draft = draw_facing(renderer, valley(), (tumble_look){.draft = true});
    for (int x = 11; x < 60; x++)
        expect(still.pixels[80 * SIDE + x] == draft.pixels[80 * SIDE + x], "column %d", x);
    expect(channel_of(still.pixels[MIDDLE - 2], 1) < channel_of(draft.pixels[MIDDLE - 2], 1) - 15,
           "%08x", still.pixels[MIDDLE - 2]);
    free(still.pixels);
    free(draft.pixels);
}

static world *square_with_normal(vector normal)
{
    world *world = square();
    for (int i = 0; i < 6; i++)
        world->faces[i / 3].corners[i % 3].normal = normal;
    return world;
}

static void the_studio_lights_whichever_side_is_seen(tumble_renderer *renderer)
{
    const uint32_t front = middle_pixel(renderer, square());
    world *back = world_create();
    world_add_quad(back, (vector){50, -50, 0}, (vector){-100, 0, 0}, (vector){0, 100, 0}, 0);
    expect(channel_of(front, 1) > 160, "%08x", front);
    expect(color_difference(middle_pixel(renderer, back), front) <= 1, "a back face");
    expect(color_difference(middle_pixel(renderer, square_with_normal((vector){0, 0, -1})),
                            front) <= 1,
           "normals against the winding");
}

static void a_normal_map_tilts_the_normal(tumble_renderer *renderer)
{
    for (int mirror = -1; mirror <= 1; mirror += 2) {
        world *mapped = square();
        for (int i = 0; i < IMAGE_SIDE * IMAGE_SIDE; i++)
            mapped->normal_images[0][i] = 0xff2040d0;
        for (int i = 0; i < 6; i++)
            mapped->faces[i / 3].corners[i % 3].u *= mirror;
        const vector normal = {(0x20 - 127.5) * mirror, 0x40 - 127.5, 0xd0 - 127.5};
        const uint32_t expected = middle_pixel(renderer, square_with_normal(normal));
        expect(color_difference(middle_pixel(renderer, mapped), expected) <= 1, "mirror %d",
               mirror);
        expect(color_difference(middle_pixel(renderer, square()), expected) > 5,
               "the tilt does not show");
    }
}

static void an_invisible_face_leaves_no_colour_and_no_depth(tumble_renderer *renderer)
{
    world *world = square();
    world->materials[0].opacity = 0;
    const tumble_image image = draw_facing(renderer, world, (tumble_look){0});
    expect(image.pixels[MIDDLE] == 0 && image.depth[MIDDLE] == 0, "%08x", image.pixels[MIDDLE]);
    free(image.pixels);
}

const test look_tests[] = {
    {NAMED(styles_show_a_polygon_without_its_diagonal)},
    {NAMED(studio_wires_stand_out_from_the_background)},
    {NAMED(lines_are_as_wide_at_every_angle)},
    {NAMED(a_line_shows_on_a_surface_and_not_through_one)},
    {NAMED(a_still_has_smooth_edges_with_no_fringe)},
    {NAMED(occlusion_darkens_a_crease_and_not_a_plane)},
    {NAMED(the_studio_lights_whichever_side_is_seen)},
    {NAMED(a_normal_map_tilts_the_normal)},
    {NAMED(an_invisible_face_leaves_no_colour_and_no_depth)},
    {0},
};
