// Textures are decoded when a frame needs them. The reference is a model that decoded them at load.
#include "model/model.h"
#include "os/memory.h"
#include "os/thread.h"
#include "support/random.h"
#include "support/test.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <tumble/tumble.h>

enum { SIDE = 1024, PICTURE_SIDE = 64, HEADER_SIZE = 32 };
enum { SHOWN_COLOR, SHOWN_NORMALS, UNSEEN_COLOR };

typedef uint32_t picture[PICTURE_SIDE * PICTURE_SIDE];

// Two squares, of which the second is far out of view.
static const char OBJ[] =
    "mtllib a.mtl\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
    "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nusemtl shown\nf 1/1 2/2 3/3 4/4\n"
    "v 8 0 0\nv 9 0 0\nv 9 1 0\nv 8 1 0\nusemtl unseen\nf 5/1 6/2 7/3 8/4\n";
static const char MTL[] = "newmtl shown\nmap_Kd color\nbump normals\nnewmtl unseen\nmap_Kd other\n";

// The allocation after this many more fails, once; a negative number is never.
static _Atomic int allocations_left = -1;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names.
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t size);

static bool may_allocate(void)
{
    return allocations_left < 0 || allocations_left-- > 0;
}

void *__wrap_malloc(size_t size)
{
    return may_allocate() ? __real_malloc(size) : NULL;
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    return may_allocate() ? __real_posix_memalign(memory, alignment, size) : 1;
}
// NOLINTEND(bugprone-reserved-identifier)

// Noise in a PPM file: colours, or else normals that lean a little.
static tumble_memory_file make_noise(const char *name, bool holds_normals)
{
    char *bytes = memory_zeroed(HEADER_SIZE + 3 * SIDE * SIDE, 1);
    assert_non_null(bytes);
    size_t size = (size_t)snprintf(bytes, HEADER_SIZE, "P6 %d %d 255\n", SIDE, SIDE);
    uint64_t seed = 1;
    for (int i = 0; i < 3 * SIDE * SIDE; i++) {
        const uint32_t noise = random_below(&seed, 256);
        bytes[size++] = (char)(!holds_normals ? noise : i % 3 == 2 ? 240 : 96 + noise / 4);
    }
    return (tumble_memory_file){name, bytes, size};
}

// The images are freed before the model is drawn.
static tumble_model *load_with(uint64_t flags, bool has_true_normals)
{
    const tumble_memory_file color = make_noise("color", false);
    const tumble_memory_file normals = make_noise("normals", has_true_normals);
    const tumble_memory_file files[] = {
        {"a.obj", OBJ, sizeof OBJ - 1},
        {"a.mtl", MTL, sizeof MTL - 1},
        {"other", color.bytes, color.size},
        color,
        normals,
    };
    const tumble_load_options options = {
        .memory_files = files, .memory_file_count = COUNT_OF(files), .flags = flags};
    tumble_model *model = tumble_model_load("a.obj", &options, NULL);
    free((void *)color.bytes);
    free((void *)normals.bytes);
    assert_non_null(model);
    assert_int_equal(tumble_model_warning_count(model), 0);
    return model;
}

static tumble_model *load(uint64_t flags)
{
    return load_with(flags, true);
}

static uint32_t level_of(const tumble_model *model, size_t index)
{
    return texture_level(model->scene.metadata.textures[index]);
}

// The picture is `texels` of the texture across.
static tumble_status draw(tumble_renderer *renderer, const tumble_model *model, double texels,
                          tumble_shading shading, picture pixels)
{
    const tumble_camera camera = {
        .orientation = {0, 0, 0, 1},
        .distance = 5,
        .up = {0, 1, 0},
        .field_of_view = 30,
        .orthographic_height = 2 * texels / SIDE,
    };
    tumble_image image = {.width = PICTURE_SIDE, .height = PICTURE_SIDE};
    image.pixels = pixels;
    return tumble_render(renderer, model, &camera, &(tumble_look){.shading = shading}, &image);
}

static tumble_renderer *make_renderer(uint32_t threads)
{
    return tumble_renderer_create(&(tumble_renderer_options){.threads = threads}, NULL);
}

static void assert_finished(const picture seen, double texels, tumble_shading shading,
                            const tumble_model *whole)
{
    picture expected;
    tumble_renderer *renderer = make_renderer(1);
    assert_int_equal(draw(renderer, whole, texels, shading, expected), TUMBLE_OK);
    tumble_renderer_destroy(renderer);
    assert_memory_equal(seen, expected, sizeof expected);
}

static void assert_draws_as_whole(const tumble_model *model, double texels, tumble_shading shading,
                                  const tumble_model *whole)
{
    picture seen;
    tumble_renderer *renderer = make_renderer(3);
    assert_int_equal(draw(renderer, model, texels, shading, seen), TUMBLE_OK);
    tumble_renderer_destroy(renderer);
    assert_finished(seen, texels, shading, whole);
}

static void only_what_a_frame_needs_is_decoded(void **state)
{
    tumble_model *model = load(0);
    assert_draws_as_whole(model, SIDE, TUMBLE_NORMALS, *state);
    assert_int_equal(level_of(model, SHOWN_COLOR), TEXTURE_NOT_DECODED);
    assert_draws_as_whole(model, SIDE, TUMBLE_HEADLIGHT, *state);
    assert_int_equal(level_of(model, SHOWN_COLOR), 2);
    assert_int_equal(level_of(model, SHOWN_NORMALS), TEXTURE_NOT_DECODED);
    assert_draws_as_whole(model, SIDE, TUMBLE_STUDIO, *state);
    assert_int_equal(level_of(model, SHOWN_NORMALS), 2);
    assert_draws_as_whole(model, PICTURE_SIDE, TUMBLE_STUDIO, *state);
    assert_int_equal(level_of(model, SHOWN_COLOR), 0);
    assert_draws_as_whole(model, SIDE, TUMBLE_STUDIO, *state);
    assert_int_equal(level_of(model, UNSEEN_COLOR), TEXTURE_NOT_DECODED);
    tumble_model_destroy(model);
}

// In perspective and at a slant, a few pixels at the near edge often want a finer level than the
// rest. The seeded views are stills and drafts, from near and far.
static void draw_view(tumble_renderer *renderer, const tumble_model *model, uint64_t seed,
                      picture pixels)
{
    tumble_camera camera = {.orientation = {0, 0, 0, 1}, .up = {0, 1, 0}, .field_of_view = 60};
    const double half_slant = random_below(&seed, 600) / 1000.0;
    camera.orientation[0] = sin(half_slant);
    camera.orientation[3] = cos(half_slant);
    camera.distance = 0.1 + random_below(&seed, 400) / 1000.0;
    const tumble_look look = {.shading = random_below(&seed, 2) ? TUMBLE_STUDIO : TUMBLE_UNLIT,
                              .draft = random_below(&seed, 2)};
    tumble_image image = {.width = PICTURE_SIDE, .height = PICTURE_SIDE};
    image.pixels = pixels;
    assert_int_equal(tumble_render(renderer, model, &camera, &look, &image), TUMBLE_OK);
}

static void a_picture_does_not_depend_on_those_before_it(void **state)
{
    (void)state;
    tumble_model *used = load(0);
    tumble_renderer *renderer = make_renderer(2);
    for (uint64_t seed = 1; seed <= 40; seed++) {
        tumble_model *fresh = load(0);
        picture seen, expected;
        draw_view(renderer, fresh, seed, expected);
        draw_view(renderer, used, seed, seen);
        assert_memory_equal(seen, expected, sizeof expected);
        tumble_model_destroy(fresh);
    }
    tumble_renderer_destroy(renderer);
    tumble_model_destroy(used);
}

static void a_bump_map_that_holds_no_normals_changes_nothing(void **state)
{
    (void)state;
    tumble_model *model = load_with(0, false),
                 *whole = load_with(TUMBLE_LOAD_DECODE_TEXTURES, false);
    assert_int_equal(tumble_model_texture_count(whole), 2);
    assert_draws_as_whole(model, PICTURE_SIDE, TUMBLE_STUDIO, whole);
    assert_null(tumble_model_texture(model, SHOWN_NORMALS).problem);
    tumble_model_destroy(model);
    tumble_model_destroy(whole);
}

static void skipped_textures_are_listed_and_never_decoded(void **state)
{
    (void)state;
    tumble_model *model = load(TUMBLE_LOAD_SKIP_TEXTURES);
    const tumble_texture texture = tumble_model_texture(model, UNSEEN_COLOR);
    assert_string_equal(texture.name, "other");
    assert_int_equal(texture.width, SIDE);
    picture seen;
    tumble_renderer *renderer = make_renderer(1);
    assert_int_equal(draw(renderer, model, SIDE, TUMBLE_UNLIT, seen), TUMBLE_OK);
    assert_int_equal(level_of(model, SHOWN_COLOR), TEXTURE_NOT_DECODED);
    tumble_renderer_destroy(renderer);
    tumble_model_destroy(model);
}

static tumble_texture_state wait_for_textures(const tumble_renderer *renderer)
{
    tumble_texture_state state;
    while ((state = tumble_renderer_texture_state(renderer)) == TUMBLE_TEXTURES_PENDING)
        sched_yield();
    return state;
}

static void a_streaming_renderer_arrives_at_the_same_picture(void **state)
{
    tumble_model *model = load(0);
    tumble_renderer *renderer = make_renderer(3);
    tumble_renderer_stream_textures(renderer, true);
    picture seen;
    for (int texels = SIDE; texels >= PICTURE_SIDE; texels /= 16) {
        int frame_count = 0;
        do {
            assert_int_equal(draw(renderer, model, texels, TUMBLE_STUDIO, seen), TUMBLE_OK);
            frame_count++;
        } while (wait_for_textures(renderer) == TUMBLE_TEXTURES_ARRIVED);
        assert_in_range(frame_count, 2, 5);
        assert_finished(seen, texels, TUMBLE_STUDIO, *state);
    }
    tumble_model_destroy(model);

    // Under AddressSanitizer, this shows that either may go while textures are on their way.
    model = load(0);
    assert_int_equal(draw(renderer, model, PICTURE_SIDE, TUMBLE_STUDIO, seen), TUMBLE_OK);
    tumble_model_destroy(model);
    tumble_renderer_destroy(renderer);
}

typedef struct viewer {
    const tumble_model *model;
    double texels;
    picture seen;
} viewer;

static void view(void *context)
{
    viewer *viewer = context;
    tumble_renderer *renderer = make_renderer(2);
    draw(renderer, viewer->model, viewer->texels, TUMBLE_STUDIO, viewer->seen);
    tumble_renderer_destroy(renderer);
}

static void threads_share_a_model_while_it_is_decoded(void **state)
{
    tumble_model *model = load(0);
    viewer viewers[] = {{model, SIDE, {0}}, {model, PICTURE_SIDE, {0}}, {model, SIDE, {0}}};
    thread threads[COUNT_OF(viewers)];
    for (size_t i = 0; i < COUNT_OF(viewers); i++)
        assert_true(thread_start(&threads[i], view, &viewers[i]));
    for (size_t i = 0; i < COUNT_OF(viewers); i++) {
        thread_join(&threads[i]);
        assert_finished(viewers[i].seen, viewers[i].texels, TUMBLE_STUDIO, *state);
    }
    tumble_model_destroy(model);
}

static void running_out_of_memory_is_an_error_that_does_not_last(void **state)
{
    tumble_model *model = load(0);
    tumble_renderer *renderer = make_renderer(1);
    picture seen;
    assert_int_equal(draw(renderer, *state, SIDE, TUMBLE_UNLIT, seen), TUMBLE_OK);
    int allowed = 0;
    for (tumble_status status = TUMBLE_ERROR_MEMORY; status != TUMBLE_OK; allowed++) {
        assert_int_equal(status, TUMBLE_ERROR_MEMORY);
        allocations_left = allowed;
        status = draw(renderer, model, SIDE, TUMBLE_UNLIT, seen);
        allocations_left = -1;
    }
    assert_true(allowed > 2);
    assert_finished(seen, SIDE, TUMBLE_UNLIT, *state);
    tumble_renderer_destroy(renderer);
    tumble_model_destroy(model);
}

static int load_whole(void **state)
{
    *state = load(TUMBLE_LOAD_DECODE_TEXTURES);
    return 0;
}

static int destroy_whole(void **state)
{
    tumble_model_destroy(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_a_frame_needs_is_decoded),
        cmocka_unit_test(a_picture_does_not_depend_on_those_before_it),
        cmocka_unit_test(a_bump_map_that_holds_no_normals_changes_nothing),
        cmocka_unit_test(skipped_textures_are_listed_and_never_decoded),
        cmocka_unit_test(a_streaming_renderer_arrives_at_the_same_picture),
        cmocka_unit_test(threads_share_a_model_while_it_is_decoded),
        cmocka_unit_test(running_out_of_memory_is_an_error_that_does_not_last),
    };
    return cmocka_run_group_tests(tests, load_whole, destroy_whole);
}
