// A model to a picture: picture MODEL > OUT.ppm
#include <tumble/tumble.h>

#include <stdio.h>

enum { WIDTH = 640, HEIGHT = 480 };
static uint32_t pixels[WIDTH * HEIGHT];

int main(int argc, char **argv)
{
    tumble_error error = {.message = "usage: picture MODEL > OUT.ppm"};
    tumble_model *model = argc == 2 ? tumble_model_load(argv[1], NULL, &error) : NULL;
    tumble_renderer *renderer = model ? tumble_renderer_create(NULL, &error) : NULL;
    if (!renderer) {
        fprintf(stderr, "%s\n", error.message);
        tumble_model_destroy(model);
        return 1;
    }
    tumble_camera camera = tumble_camera_framing(tumble_model_bounds(model), 1.0 * WIDTH / HEIGHT);
    tumble_image image = {.pixels = pixels, .width = WIDTH, .height = HEIGHT};
    tumble_status status =
        tumble_render(renderer, model, &camera, &(tumble_look){.background = 0xffffffff}, &image);

    printf("P6 %d %d 255\n", WIDTH, HEIGHT);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        printf("%c%c%c", (int)(pixels[i] >> 16), (int)(pixels[i] >> 8), (int)pixels[i]);
    tumble_renderer_destroy(renderer);
    tumble_model_destroy(model);
    return status != TUMBLE_OK;
}
