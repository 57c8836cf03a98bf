// The gallery's threads, asked for pictures as its frames ask. This also runs under
// ThreadSanitizer.
#include "support/viewing.h"

enum { SIDE = 48, SCREEN = 12, BACKGROUND = 0x102030 };

static const char *name_of(char name[32], int number)
{
    snprintf(name, 32, "m%d.obj", number);
    return name;
}

// Every fifth model is broken.
static thumbnails *start(viewing *viewing, int count)
{
    char name[32];
    for (int i = 0; i < count; i++)
        write_file(name_of(name, i), i % 5 ? CUBE_OBJ : "not a model\n");
    viewing->arguments = arguments_default();
    viewing->arguments.renderer.threads = 2;
    thumbnails *thumbnails = thumbnails_create(&viewing->arguments, 0xff000000 | BACKGROUND);
    assert_non_null(thumbnails);
    return thumbnails;
}

// Asks for a screenful, checks the pictures that have come, and tells whether all have.
static bool show_screen(thumbnails *thumbnails, int first, uint32_t side)
{
    char name[32];
    thumbnail shown[SCREEN];
    thumbnails_begin(thumbnails, side);
    for (int i = 0; i < SCREEN; i++)
        shown[i] = thumbnails_get(thumbnails, name_of(name, first + i));
    const bool is_waiting = thumbnails_end(thumbnails);
    for (int i = 0; i < SCREEN; i++) {
        const uint32_t *pixels = shown[i].pixels;
        assert_true(is_waiting || pixels || shown[i].failure);
        assert_null((first + i) % 5 ? (const void *)shown[i].failure : pixels);
        if (pixels)
            assert_true((pixels[0] & 0xffffff) == BACKGROUND &&
                        pixels[side * (side + 1) / 2] != pixels[0]);
    }
    return !is_waiting;
}

static void scrolling_past_thousands_keeps_a_bounded_number(void **state)
{
    enum { COUNT = 1500 };
    thumbnails *thumbnails = start(*state, COUNT);
    VIEWING_UNTIL (show_screen(thumbnails, 0, SIDE))
        continue;
    assert_true(show_screen(thumbnails, 0, SIDE));
    for (int first = 0; first + SCREEN <= COUNT; first += 3) {
        show_screen(thumbnails, first, SIDE);
        thread_yield();
    }
    VIEWING_UNTIL (show_screen(thumbnails, COUNT - SCREEN, SIDE))
        continue;
    assert_false(show_screen(thumbnails, 0, SIDE)); // The first pictures have been dropped.
    assert_false(show_screen(thumbnails, SCREEN, 2 * SIDE));
    thumbnails_destroy(thumbnails); // Its threads are still at work.
}

static bool has_turned(thumbnails *thumbnails, const char *name)
{
    thumbnails_begin(thumbnails, SIDE);
    const uint32_t *still = thumbnails_get(thumbnails, name).pixels;
    const uint32_t *turned = thumbnails_get_turned(thumbnails, name, 30);
    thumbnails_end(thumbnails);
    return still && turned && memcmp(still, turned, sizeof(uint32_t[SIDE][SIDE])) != 0;
}

static void the_turning_model_changes_while_it_is_drawn(void **state)
{
    thumbnails *thumbnails = start(*state, 5);
    for (int i = 0; i < 200; i++) {
        has_turned(thumbnails, i / 7 % 2 ? "m1.obj" : "m0.obj");
        thread_yield();
    }
    VIEWING_UNTIL (has_turned(thumbnails, "m2.obj"))
        continue;
    thumbnails_destroy(thumbnails);
}

static bool has_picture(thumbnails *thumbnails, const char *name)
{
    thumbnails_begin(thumbnails, SIDE);
    const bool has = thumbnails_get(thumbnails, name).pixels;
    thumbnails_end(thumbnails);
    return has;
}

static void a_mended_file_is_drawn_after_a_refresh(void **state)
{
    thumbnails *thumbnails = start(*state, SCREEN);
    VIEWING_UNTIL (show_screen(thumbnails, 0, SIDE))
        continue;
    write_file("m0.obj", CUBE_OBJ);
    assert_false(has_picture(thumbnails, "m0.obj"));
    thumbnails_refresh(thumbnails);
    VIEWING_UNTIL (has_picture(thumbnails, "m0.obj"))
        continue;
    thumbnails_destroy(thumbnails);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        viewing_test(scrolling_past_thousands_keeps_a_bounded_number),
        viewing_test(the_turning_model_changes_while_it_is_drawn),
        viewing_test(a_mended_file_is_drawn_after_a_refresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
