// The picture of a cut model, against picking: one fills loops on the screen, and the other counts
// their winding in the plane.
#include "camera/camera.h"
#include "inspect/pick.h"
#include "support/random.h"
#include "support/shapes.h"

enum { WIDTH = 150, HEIGHT = 100, PIXELS = WIDTH * HEIGHT };

typedef struct picture {
    uint32_t pixels[PIXELS];
    float depth[PIXELS];
} picture;

// False when this processor cannot.
static bool draw(const tumble_model *model, const tumble_camera *camera, const tumble_look *look,
                 tumble_renderer_options options, picture *picture)
{
    tumble_renderer *renderer = tumble_renderer_create(&options, NULL);
    if (!renderer)
        return false;
    const tumble_image image = {picture->pixels, picture->depth, WIDTH, .height = HEIGHT};
    assert_int_equal(tumble_render(renderer, model, camera, look, &image), TUMBLE_OK);
    tumble_renderer_destroy(renderer);
    return true;
}

// A ring through a hollow box.
static tumble_model *solids(void)
{
    shape shape = {0};
    shape_box(&shape, (vector){-2.5, -2.5, -2.5}, (vector){2.5, 2.5, 2.5});
    shape_box(&shape, (vector){-1, -1, -1}, (vector){1, 1, 1});
    shape_flip(&shape, 12, 24);
    shape_torus(&shape, 3, 1, 16, 8);
    return shape_model(&shape);
}

// Every third is orthographic. Half are so near that the cap passes behind the eye.
static tumble_camera random_camera(const tumble_model *model, uint64_t *seed, int round)
{
    tumble_camera camera = tumble_camera_framing(tumble_model_bounds(model), 1.5);
    camera_set_angles(&camera,
                      (camera_angles){random_between(seed, 0, 360), random_between(seed, -80, 80),
                                      random_between(seed, 0, 360)});
    camera_set_orthographic(&camera, round % 3 == 1);
    if (round % 3 == 2 || round % 6 == 4) {
        camera.distance = random_between(seed, 1, 2.4);
        camera.field_of_view = 110;
    }
    return camera;
}

static tumble_look random_look(uint64_t *seed)
{
    tumble_look look = {.shading = TUMBLE_UNLIT, .draft = true};
    for (int i = 0; i < 4; i++)
        look.section[i] = random_between(seed, -1, 1);
    look.cull = random_below(seed, 4) == 0 ? TUMBLE_CULL_BACK : TUMBLE_CULL_NONE;
    return look;
}

static void the_cap_is_where_rays_find_it(void **state)
{
    (void)state;
    tumble_model *model = solids();
    static picture picture;
    uint64_t seed = 3;
    int cap_count = 0, disagreements = 0;
    for (int round = 0; round < 60; round++) {
        const tumble_camera camera = random_camera(model, &seed, round);
        const tumble_look look = random_look(&seed);
        assert_true(draw(model, &camera, &look, (tumble_renderer_options){.threads = 1}, &picture));
        picker picker;
        assert_true(picker_open(&picker, model, &look));
        for (int i = round % 7; i < PIXELS; i += 7) {
            const int column = i % WIDTH, row = i / WIDTH;
            const tumble_ray ray =
                tumble_camera_ray(&camera, WIDTH, HEIGHT, column + 0.5, row + 0.5, 0);
            pick_hit hit;
            const bool is_cap = picker_cast(&picker, &ray, &hit) && hit.is_cap;
            const bool looks_like_cap = picture.pixels[i] && picture.pixels[i] != 0xffcccccc;
            cap_count += is_cap;
            disagreements += is_cap != looks_like_cap;
            // An orthographic depth is no more exact for being close to the eye.
            if (is_cap && looks_like_cap)
                assert_near(picture.depth[i] * vector_length(vector_from(ray.direction)),
                            hit.distance,
                            0.01 * fmax(hit.distance, camera.orthographic_height / 2));
        }
        picker_close(&picker);
    }
    // Only a centre within the subpixel grid's step of a rim can differ.
    assert_true(cap_count > 10000);
    assert_in_range(disagreements, 0, cap_count / 1000);
    tumble_model_destroy(model);
}

static void the_cap_is_the_same_on_any_threads_and_cpu(void **state)
{
    (void)state;
    tumble_model *model = solids();
    static picture first, other;
    uint64_t seed = 4;
    for (int round = 0; round < 9; round++) {
        const tumble_camera camera = random_camera(model, &seed, round);
        const tumble_look look = random_look(&seed);
        assert_true(draw(model, &camera, &look, (tumble_renderer_options){.threads = 1}, &first));
        for (tumble_cpu cpu = TUMBLE_CPU_BASELINE; cpu <= TUMBLE_CPU_AVX512; cpu++)
            if (draw(model, &camera, &look, (tumble_renderer_options){3, .cpu = cpu}, &other))
                assert_memory_equal(first.pixels, other.pixels, sizeof first.pixels);
    }
    tumble_model_destroy(model);
}

// Neither speckles, from a fight between the face and a cap, nor a hole where both are gone.
static void a_face_in_the_plane_is_all_face_or_all_cap(void **state)
{
    (void)state;
    static picture picture;
    uint64_t seed = 5;
    for (int round = 0; round < 40; round++) {
        const double low = random_between(&seed, -3, 3), high = low + random_between(&seed, 1, 3);
        shape shape = {0};
        shape_box(&shape, (vector){-40, -40, low}, (vector){40, 40, high});
        tumble_model *model = shape_model(&shape);
        tumble_camera camera = tumble_camera_framing(tumble_model_bounds(model), 1.5);
        camera.distance = 4;
        camera_set_angles(&camera, (camera_angles){.azimuth = round, .elevation = 10});
        camera_set_orthographic(&camera, round % 4 < 2);
        const tumble_look look = {TUMBLE_UNLIT, .draft = true,
                                  .cull = round % 2 ? TUMBLE_CULL_BACK : TUMBLE_CULL_NONE,
                                  .section = {0, 0, 1, round % 2 ? high : low}};
        assert_true(draw(model, &camera, &look, (tumble_renderer_options){.threads = 1}, &picture));
        assert_true(picture.pixels[0] && (picture.pixels[0] == 0xffcccccc) == round % 2);
        for (int i = 0; i < PIXELS; i++)
            assert_int_equal(picture.pixels[i], picture.pixels[0]);
        tumble_model_destroy(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cap_is_where_rays_find_it),
        cmocka_unit_test(the_cap_is_the_same_on_any_threads_and_cpu),
        cmocka_unit_test(a_face_in_the_plane_is_all_face_or_all_cap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
