// Times the public C functions on one model: library FILE
#include "os/clock.h"
#include "os/memory.h"

#include <tumble/tumble.h>

#include <stdio.h>

enum { WIDTH = 1920, HEIGHT = 1080, SMALL = 256, REPEATS = 16 };

// Prints the mean time of `repeats` calls, after one to warm up. The call may use the count `i`.
#define TIME(name, repeats, call)                                                                  \
    do {                                                                                           \
        double start = 0;                                                                          \
        for (int i = 0; i <= (repeats); i++) {                                                     \
            start = i == 1 ? clock_seconds() : start;                                              \
            has_failed |= (call) != TUMBLE_OK;                                                     \
        }                                                                                          \
        printf("%8.3f ms  %s\n", 1000 * (clock_seconds() - start) / (repeats), name);              \
    } while (0)

int main(int word_count, char **words)
{
    tumble_model *model = word_count == 2 ? tumble_model_load(words[1], NULL, NULL) : NULL;
    if (!model)
        return 1;
    tumble_renderer *renderer = tumble_renderer_create(NULL, NULL);
    tumble_camera camera = tumble_camera_framing_model(model, 1.0 * WIDTH / HEIGHT);
    void *memory = memory_allocate(WIDTH * HEIGHT, 3 * sizeof(float));
    const tumble_image colors = {.pixels = memory, .width = WIDTH, .height = HEIGHT};
    const tumble_image normals = {.width = WIDTH, .height = HEIGHT, .normals = memory};
    const tumble_look draft = {.draft = true};
    tumble_camera cameras[REPEATS];
    tumble_image views[REPEATS];
    tumble_ray rays[REPEATS + 1];
    for (int i = 0; i <= REPEATS; i++)
        rays[i] = tumble_camera_ray(&camera, WIDTH, HEIGHT, 640 + 40 * i, HEIGHT / 2.0, 1);
    for (int i = 0; i < REPEATS; i++) {
        cameras[i] = camera;
        tumble_camera_orbit(&cameras[i], 20 * i, 0);
        views[i] = (tumble_image){
            .pixels = colors.pixels + i * SMALL * SMALL, .width = SMALL, .height = SMALL};
    }

    bool has_failed = false;
    TIME("frame", REPEATS, tumble_render(renderer, model, &camera, &draft, &colors));
    TIME("still", 1, tumble_render(renderer, model, &camera, NULL, &colors));
    TIME("normals", REPEATS, tumble_render(renderer, model, &camera, NULL, &normals));
    TIME("16 views", 1, tumble_render_views(renderer, model, cameras, &draft, views, REPEATS));
    TIME("pick", REPEATS, tumble_model_pick(model, NULL, &rays[i], &(tumble_hit){0}));
    TIME("framing", 1, (camera = tumble_camera_framing_model(model, 1), TUMBLE_OK));
    free(memory);
    tumble_renderer_destroy(renderer);
    tumble_model_destroy(model);
    return has_failed;
}
