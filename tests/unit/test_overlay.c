// Lines, the grid, the axes and text, drawn over frames made by hand.
#include "support/random.h"
#include "support/test.h"

#include "math/blend.h"
#include "overlay/font.h"
#include "overlay/guides.h"
#include "overlay/segment.h"

#include <string.h>

enum { SIZE = 200 };

#define BLACK 0xff000000u
#define WHITE 0xffffffffu

static uint32_t pixels[SIZE][SIZE];
static float depths[SIZE][SIZE];
static pane test_pane;
static overlay test_overlay;

static double eight_a_byte(void *context, const char *text)
{
    (void)context;
    return 8.0 * (double)strlen(text);
}

// A black frame seen from `eye`, 10 units high at the origin when orthographic.
static overlay *begin(vector eye, bool is_orthographic)
{
    for (int i = 0; i < SIZE * SIZE; i++) {
        pixels[i / SIZE][i % SIZE] = BLACK;
        depths[i / SIZE][i % SIZE] = 0;
    }
    test_pane = (pane){{0, 0, SIZE, SIZE}, {.up = {0, 1, 0}, .field_of_view = 90}};
    tumble_camera_look_at(&test_pane.camera, (double[]){eye.x, eye.y, eye.z}, (double[3]){0});
    test_pane.camera.orthographic_height = is_orthographic ? 10 : 0;
    const tumble_image frame = {&pixels[0][0], &depths[0][0], SIZE, .height = SIZE};
    overlay_begin(&test_overlay, &frame,
                  &(text_metric){eight_a_byte, .line_height = 16, .scale = 1});
    test_overlay.pane = &test_pane;
    return &test_overlay;
}

// In whole white pixels, within these columns and rows.
static double ink(int left, int top, int right, int bottom)
{
    double sum = 0;
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++)
            sum += (pixels[y][x] >> 8 & 255) / 255.0;
    return sum;
}

static const vector FRONT = {0, 0, 5};

static void a_line_has_the_same_ink_at_every_angle(void **state)
{
    (void)state;
    for (int degrees = 0; degrees < 360; degrees += 15) {
        const vector tip = {4 * cos(degrees * M_PI / 180), 4 * sin(degrees * M_PI / 180), 0};
        overlay_line(begin(FRONT, true), (vector){0.01, 0.02, 0}, tip, (pen){WHITE, .width = 2});
        assert_near(ink(0, 0, SIZE, SIZE), 80 * 2 + M_PI, 7);
    }
}

static void the_model_hides_a_line_by_its_true_depth(void **state)
{
    (void)state;
    // The line's depth goes from 1 to 9, and is 5 in the middle of the scene but not of its image.
    overlay *overlay = begin(FRONT, false);
    for (int i = 0; i < SIZE * SIZE; i++)
        depths[i / SIZE][i % SIZE] = 5;
    overlay_line(overlay, (vector){-0.9, 0, 4}, (vector){0.9, 0, -4}, (pen){WHITE, 2, 0.25});
    assert_near(ink(20, 0, 100, SIZE), 2 * 80, 1);
    assert_near(ink(103, 0, 109, SIZE), 2 * 6 * 0.25, 0.1);
}

static void a_line_past_the_eye_is_cut_and_not_mirrored(void **state)
{
    (void)state;
    overlay_line(begin(FRONT, false), (vector){1, 0, 0}, (vector){1, 0, 50},
                 (pen){WHITE, .width = 2});
    assert_near(ink(0, 0, 118, SIZE), 0, 0);
    assert_near(ink(121, 0, SIZE, SIZE), 2 * 79, 1);
}

static void nothing_is_drawn_outside_the_pane(void **state)
{
    (void)state;
    uint64_t seed = 1;
    overlay *overlay = begin((vector){3, 4, 5}, false);
    test_pane.area = (rectangle){50, 60, 70, 80};
    for (int i = 0; i < 2000; i++) {
        double ends[6];
        for (int j = 0; j < 6; j++)
            ends[j] = random_between(&seed, -1, 1) * pow(10, random_between(&seed, -2, i % 300));
        overlay_line(overlay, vector_from(ends), vector_from(ends + 3), (pen){WHITE, 9, 1});
    }
    grid_draw(overlay, (tumble_bounds){{-1, -1, -1}, {1, 1, 1}});
    axes_draw(overlay);
    assert_true(ink(50, 60, 120, 140) > 1000);
    assert_near(ink(0, 0, SIZE, SIZE), ink(50, 60, 120, 140), 0);
}

static void grid_lines_fall_on_multiples_of_their_spacing(void **state)
{
    (void)state;
    overlay *overlay = begin((vector){0, 5, 0}, true);
    test_pane.camera.target[0] = 4e6 + 0.275;
    test_pane.camera.target[2] = 0.5;
    assert_near(grid_draw(overlay, (tumble_bounds){0}), 1, 0);
    // A unit is 20 pixels, so x = 4e6 is at 100 - 5.5.
    for (int x = 0; x < SIZE; x++)
        assert_int_equal(pixels[100][x] != BLACK, x % 20 == 14);
}

static void the_grid_lies_under_the_model_and_fades(void **state)
{
    (void)state;
    const tumble_bounds bounds = {{-1, -2, -1}, {1, 2, 1}};
    overlay *overlay = begin(FRONT, false);
    // A wall at z = 0 on the left. It meets the ground 40 pixels under the horizon.
    for (int i = 0; i < SIZE * SIZE; i++)
        depths[i / SIZE][i % SIZE] = i % SIZE < 100 ? 5 : 0;
    grid_draw(overlay, bounds);
    assert_near(ink(0, 0, SIZE, 108), 0, 0);
    assert_near(ink(0, 0, 100, 140), 0, 0);
    assert_true(ink(100, 110, SIZE, 140) > 10);
    assert_near(ink(0, 142, 100, SIZE) / ink(100, 142, SIZE, SIZE), 1, 0.05);
}

static void the_axes_point_where_the_scene_does(void **state)
{
    (void)state;
    const double height = axes_draw(begin((vector){5, 0, 0}, true));
    // From +x, z is to the left and y is up. Beside each letter is its disc.
    const int center = 50, x = center, y = SIZE - center - 1;
    assert_int_equal(pixels[y][x - 32 + 6], axis_color(2));
    assert_int_equal(pixels[y - 32][x + 6], axis_color(1));
    assert_int_equal(pixels[y][x + 6], axis_color(0));
    assert_near(ink(0, 0, SIZE, SIZE - (int)ceil(height)), 0, 0);
}

static void blending_over_nothing_keeps_the_color(void **state)
{
    (void)state;
    uint32_t pixel = 0x00123456;
    blend_pixel(&pixel, 0xff8040, 64);
    assert_int_equal(pixel, 0x40ff8040);
    blend_pixel(&pixel, 0x102030, 255);
    assert_int_equal(pixel, 0xff102030);
}

static void text_is_made_printable_and_cut_between_characters(void **state)
{
    (void)state;
    overlay *overlay = begin(FRONT, false);
    overlay_text(overlay, 0, 0, 1000, WHITE, "a\033[2J\xff");
    overlay_text(overlay, 0, 0, 8 * 10, WHITE, "日本語の名前です");
    assert_string_equal(overlay->items.items[0].text, "a\\x1b[2J\\xff");
    assert_string_equal(overlay->items.items[1].text, "日本...");
}

static void labels_and_panels_stay_in_the_frame_and_apart(void **state)
{
    (void)state;
    overlay *overlay = begin(FRONT, false);
    overlay_label(overlay, (vector){0, 0, 6}, WHITE, "behind the eye");
    overlay_label(overlay, (vector){6, 0, 0}, WHITE, "out of view");
    assert_int_equal(overlay->items.count, 0);
    overlay_label(overlay, (vector){4.9, 4.9, 0}, WHITE, "in the corner");

    overlay->pane = NULL;
    panel_row rows[20];
    for (int i = 0; i < 20; i++)
        rows[i] = (panel_row){"a row that is far too long for so small a frame", .value = "42"};
    const rectangle first = overlay_panel(overlay, OVERLAY_BOTTOM_LEFT, rows, 2);
    const rectangle second = overlay_panel(overlay, OVERLAY_BOTTOM_LEFT, rows, 20);
    assert_true(second.height > 0 && second.y + second.height < first.y);
    for (size_t i = 0; i < overlay->items.count; i++) {
        const rectangle area = overlay->items.items[i].area;
        assert_true(area.x >= 0 && area.x + area.width <= SIZE);
        assert_true(area.y >= 0 && area.y + area.height <= SIZE);
    }
}

static void painted_text_fills_its_measure_at_each_scale(void **state)
{
    (void)state;
    font *font = font_create();
    double widths[2];
    bool is_painted = true;
    for (int i = 0; i < 2 && is_painted; i++) {
        overlay *overlay = begin(FRONT, false);
        overlay->metric = font_metric(font, i + 1);
        const rectangle area = overlay_text(overlay, 10, 20, SIZE, WHITE, "Żółw Ωμέγα");
        is_painted = font_paint(font, overlay);
        widths[i] = area.width;
        const int right = 10 + (int)area.width;
        assert_near(ink(10, 20, right, 20 + (int)area.height), ink(0, 0, SIZE, SIZE), 1e-6);
        assert_true(!is_painted || ink(right - 6, 0, right, SIZE) > 3);
    }
    font_destroy(font);
    if (!is_painted)
        skip();
    else
        assert_near(widths[1] / widths[0], 2, 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_has_the_same_ink_at_every_angle),
        cmocka_unit_test(the_model_hides_a_line_by_its_true_depth),
        cmocka_unit_test(a_line_past_the_eye_is_cut_and_not_mirrored),
        cmocka_unit_test(nothing_is_drawn_outside_the_pane),
        cmocka_unit_test(grid_lines_fall_on_multiples_of_their_spacing),
        cmocka_unit_test(the_grid_lies_under_the_model_and_fades),
        cmocka_unit_test(the_axes_point_where_the_scene_does),
        cmocka_unit_test(blending_over_nothing_keeps_the_color),
        cmocka_unit_test(text_is_made_printable_and_cut_between_characters),
        cmocka_unit_test(labels_and_panels_stay_in_the_frame_and_apart),
        cmocka_unit_test(painted_text_fills_its_measure_at_each_scale),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    overlay_free(&test_overlay);
    return failures;
}
