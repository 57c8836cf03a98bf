// Times the window's longest stall while the model loads and is refined, and then each part of its
// frame while the model spins, beside a bare SDL loop:
//
//     xvfb-run -s '-screen 0 1920x1080x24' build/tests/bench/window_frame FILE --size 1920x1080
//
// It takes tumble's flags. The two loops take turns, so that a busy machine slows both alike.
#include "options/parse.h"
#include "os/clock.h"
#include "overlay/font.h"
#include "viewer/state.h"
#include "viewer/viewer.h"
#include "window/display.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 40 };
enum { DRAW, TEXT, PRESENT, BARE_PRESENT, PART_COUNT };

static double milliseconds[PART_COUNT][FRAMES];

// Since the last call.
static double lap(void)
{
    static uint64_t last;
    const uint64_t start = last;
    last = SDL_GetPerformanceCounter();
    return 1000.0 * (double)(last - start) / (double)SDL_GetPerformanceFrequency();
}

static double longest_stall; // In milliseconds between two looks at the input.

static bool look_at_input(void *context)
{
    (void)context;
    longest_stall = fmax(longest_stall, lap());
    return false;
}

// Runs the window's loop until the model is on show and nothing more is due.
static void time_loading(display *display, viewer *viewer, font *font)
{
    const double start = clock_seconds();
    lap();
    for (double last_frame = start;
         !viewer_has_ended(viewer) && (!viewer->files.model || viewer->frames.awaits_textures ||
                                       clock_seconds() < last_frame + 0.2);
         look_at_input(NULL)) {
        viewer_advance(viewer, clock_seconds());
        if (!viewer_needs_frame(viewer)) {
            SDL_Delay(1);
            continue;
        }
        size_t stride;
        uint32_t *pixels = display_begin_frame(display, &stride, NULL);
        font_paint(font, viewer_draw(viewer, pixels, stride));
        display_end_frame(display);
        last_frame = clock_seconds();
    }
    printf("%6.2f ms  longest stall\n", longest_stall);
}

static void time_viewer(display *display, viewer *viewer, font *font, int frame)
{
    viewer_advance(viewer, viewer->now + 12.0 / FRAMES); // One whole turn.
    size_t stride;
    lap();
    uint32_t *pixels = display_begin_frame(display, &stride, NULL);
    const double locking = lap();
    const overlay *overlay = viewer_draw(viewer, pixels, stride);
    milliseconds[DRAW][frame] = lap();
    font_paint(font, overlay);
    milliseconds[TEXT][frame] = lap();
    display_end_frame(display);
    milliseconds[PRESENT][frame] = locking + lap();
}

// The least that any program with a streaming texture does. Filling it is not counted.
static void time_bare_loop(SDL_Renderer *renderer, SDL_Texture *texture, uint32_t height, int frame)
{
    void *pixels;
    int pitch;
    SDL_LockTexture(texture, NULL, &pixels, &pitch);
    SDL_memset(pixels, frame, (size_t)pitch * height);
    lap();
    SDL_UnlockTexture(texture);
    SDL_RenderCopy(renderer, texture, NULL, NULL);
    SDL_RenderPresent(renderer);
    milliseconds[BARE_PRESENT][frame] = lap();
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_medians(void)
{
    static const char *const names[] = {"model and line overlays", "text", "upload and present",
                                        "bare SDL upload and present"};
    for (int part = 0; part < PART_COUNT; part++) {
        qsort(milliseconds[part], FRAMES, sizeof(double), compare);
        printf("%6.2f ms  %s\n", milliseconds[part][FRAMES / 2], names[part]);
    }
}

static bool measure(display *display, viewer *viewer, font *font, tumble_error *error)
{
    const text_metric metric = font_metric(font, display->scale);
    metric.width(metric.context, " "); // As in the window, the font loads before the model does.
    viewer_resize(viewer, display->width, display->height, &metric);
    time_loading(display, viewer, font);
    viewer->workspace.stage.settings.is_spinning = true;
    if (viewer_failure(viewer)) {
        *error = *viewer_failure(viewer);
        return false;
    }

    const int width = (int)display->width, height = (int)display->height;
    SDL_Window *window = SDL_CreateWindow("bare", 0, 0, width, height, 0);
    SDL_Renderer *renderer = SDL_CreateRenderer(window, -1, SDL_RENDERER_SOFTWARE);
    SDL_Texture *texture = SDL_CreateTexture(renderer, SDL_PIXELFORMAT_XRGB8888,
                                             SDL_TEXTUREACCESS_STREAMING, width, height);
    // A covered window costs the X server nothing, so each is raised for its turns.
    enum { TURN = 20 };
    for (int first = 0; first < FRAMES; first += TURN) {
        SDL_RaiseWindow(display->window);
        for (int frame = first; frame < first + TURN; frame++)
            time_viewer(display, viewer, font, frame);
        SDL_RaiseWindow(window);
        for (int frame = first; frame < first + TURN; frame++)
            time_bare_loop(renderer, texture, display->height, frame);
    }
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    print_medians();
    return true;
}

int main(int word_count, char **words)
{
    arguments arguments;
    tumble_error error = {.message = "name a model"};
    display display = {0};
    font *font = font_create();
    viewer *viewer = NULL;
    if (arguments_parse(&arguments, word_count, words, &error) && arguments.files.count > 0)
        viewer = viewer_create(&arguments, &(assets){0}, &(front_end){.has_input = look_at_input},
                               &error);
    const bool is_done =
        viewer &&
        display_open(&display, "tumble", arguments.width, arguments.height, true, &error) &&
        measure(&display, viewer, font, &error);
    if (!is_done)
        fprintf(stderr, "%s\n", error.message);
    display_close(&display);
    viewer_destroy(viewer);
    font_destroy(font);
    arguments_free(&arguments);
    return !is_done;
}
