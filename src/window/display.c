#include "window/display.h"

#include "base/error.h"
#include "base/hash.h"
#include "os/clock.h"
#include "os/memory.h"

#include <tumble/render.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

library *sdl_library;

// From 1 to 4, in quarters.
static double scale_of_screen(int screen)
{
    return fmin(4, fmax(1, round(4 * desktop_scale(screen)) / 4));
}

static bool fail(tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_UNSUPPORTED, "cannot use the display: %s",
                     SDL(GetError)());
}

// Some of the screen is left for the window's frame and title bar.
static void choose_size(uint32_t *width, uint32_t *height, double factor)
{
    SDL_Rect screen;
    const bool knows_screen = SDL(GetDisplayUsableBounds)(0, &screen) == 0;
    *width = (uint32_t)fmin(*width * factor, knows_screen ? 0.96 * screen.w : INFINITY);
    *height = (uint32_t)fmin(*height * factor, knows_screen ? 0.9 * screen.h : INFINITY);
}

// The surface is not asked for its format, since a window that has a surface gets no renderer.
static bool can_draw_directly(SDL_Window *window)
{
    return desktop_shares_surfaces() &&
           SDL(GetWindowPixelFormat)(window) == SDL_PIXELFORMAT_XRGB8888;
}

static bool open_window(display *display, const char *title, uint32_t width, uint32_t height,
                        bool is_size_exact, tumble_error *error)
{
    if (is_size_exact) {
        display->exact_width = (int)width;
        display->exact_height = (int)height;
    }
    // With no GPU, SDL's default would present through an OpenGL that is itself software.
    if (desktop_shares_surfaces())
        SDL(SetHint)(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    if (!is_size_exact)
        choose_size(&width, &height, scale_of_screen(0));
    display->window =
        SDL(CreateWindow)(title, SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, (int)width,
                          (int)height, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (!display->window)
        return fail(error);
    SDL(StopTextInput)(); // Otherwise an input method would take the letter keys.
    if (can_draw_directly(display->window))
        return display_fit(display, error);
    display->renderer = SDL(CreateRenderer)(display->window, -1,
                                            desktop_shares_surfaces() ? SDL_RENDERER_SOFTWARE : 0);
    return display->renderer ? display_fit(display, error) : fail(error);
}

bool display_open(display *display, const char *title, uint32_t width, uint32_t height,
                  bool is_size_exact, tumble_error *error)
{
    *display = (struct display){0};
    sdl_library = library_open(SDL_SONAME);
    if (!sdl_library)
        return error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                         "a window needs " SDL_SONAME
                         ", which is not installed; use --terminal or --output");
    // SDL's defaults suit a game.
    SDL(SetHint)(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL(SetHint)(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    if (!desktop_start())
        return getenv("SDL_VIDEODRIVER")
                   ? fail(error)
                   : error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                               "cannot open the display; use --terminal or --output");
    if (open_window(display, title, width, height, is_size_exact, error))
        return true;
    if (!desktop_start_another(error))
        return false;
    *display = (struct display){0};
    return open_window(display, title, width, height, is_size_exact, error);
}

void display_close(display *display)
{
    // A window is only hidden, and goes with the process. SDL wakes its event loop through a second
    // X connection, and Xlib exits with an error if that message finds the window destroyed.
    if (display->window)
        SDL(HideWindow)(display->window);
    else if (sdl_library)
        SDL(QuitSubSystem)(SDL_INIT_VIDEO);
    LIST_FREE(display->block_hashes);
    *display = (struct display){0};
}

// A window is asked for in points, and learns how many pixels a point has only once it is on show.
static void keep_exact_size(display *display)
{
    int points[2], pixels[2];
    SDL(GetWindowSize)(display->window, &points[0], &points[1]);
    if (points[0] != display->exact_width || points[1] != display->exact_height ||
        SDL(GetRendererOutputSize)(display->renderer, &pixels[0], &pixels[1]) != 0 ||
        pixels[0] <= points[0])
        return;
    display->exact_width = display->exact_height = 0;
    SDL(SetWindowSize)
    (display->window, MAX(1, points[0] * points[0] / pixels[0]),
     MAX(1, points[1] * points[1] / pixels[1]));
}

bool display_fit(display *display, tumble_error *error)
{
    if (display->renderer)
        keep_exact_size(display);
    display_forget_frame(display);
    int points, width, height;
    SDL(GetWindowSize)(display->window, &points, NULL);
    if (display->renderer) {
        if (SDL(GetRendererOutputSize)(display->renderer, &width, &height) != 0)
            return fail(error);
    } else {
        display->surface = SDL(GetWindowSurface)(display->window);
        if (!display->surface)
            return fail(error);
        width = display->surface->w;
        height = display->surface->h;
    }
    width = CLAMP(width, 1, TUMBLE_MAX_IMAGE_SIZE);
    height = CLAMP(height, 1, TUMBLE_MAX_IMAGE_SIZE);

    const int screen = SDL(GetWindowDisplayIndex)(display->window);
    SDL_DisplayMode mode;
    const bool knows_rate = SDL(GetCurrentDisplayMode)(screen, &mode) == 0 && mode.refresh_rate > 0;
    display->refresh_seconds = 1.0 / (knows_rate ? mode.refresh_rate : 60);
    display->pixels_per_point = (double)width / MAX(points, 1);
    display->scale = fmax(1, round(4 * display->pixels_per_point) / 4) * scale_of_screen(screen);
    if ((uint32_t)width == display->width && (uint32_t)height == display->height)
        return true;

    display->width = (uint32_t)width;
    display->height = (uint32_t)height;
    if (display->surface)
        return true;
    if (display->texture)
        SDL(DestroyTexture)(display->texture);
    // Without alpha it has the window's own format, and presenting it is a plain copy.
    display->texture = SDL(CreateTexture)(display->renderer, SDL_PIXELFORMAT_XRGB8888,
                                          SDL_TEXTUREACCESS_STREAMING, width, height);
    return display->texture || fail(error);
}

uint32_t *display_begin_frame(display *display, size_t *stride, tumble_error *error)
{
    if (display->surface) {
        *stride = (size_t)display->surface->pitch / sizeof(uint32_t);
        return display->surface->pixels;
    }
    void *pixels;
    int pitch;
    if (SDL(LockTexture)(display->texture, NULL, &pixels, &pitch) != 0) {
        fail(error);
        return NULL;
    }
    *stride = (size_t)pitch / sizeof(uint32_t);
    return pixels;
}

enum { BLOCK_WIDTH = 128, BLOCK_HEIGHT = 64, MAX_BANDS = TUMBLE_MAX_IMAGE_SIZE / BLOCK_HEIGHT };

// Comparing takes under a nanosecond a pixel. Presenting takes a third of that through memory that
// the X server shares, and far longer through a socket, as over SSH.
static const double QUICK_SECONDS_A_PIXEL = 1.2e-9;
enum { TIMED_FRAMES = 4 };

// Each column has a hash of its own, Jenkins's one-at-a-time, so that the loop can be vectorised.
static uint64_t hash_block(const SDL_Surface *surface, int left, int top, int height)
{
    uint32_t columns[BLOCK_WIDTH] = {0};
    const int width = MIN(BLOCK_WIDTH, surface->w - left);
    for (int y = top; y < top + height; y++) {
        const uint32_t *row =
            (const uint32_t *)surface->pixels + (size_t)y * (size_t)(surface->pitch / 4) + left;
        for (int x = 0; x < width; x++) {
            const uint32_t mixed = columns[x] + row[x], spread = mixed + (mixed << 10);
            columns[x] = spread ^ spread >> 6;
        }
    }
    uint64_t hash = HASH_START;
    for (int x = 0; x < width; x++)
        hash = hash_step(hash, columns[x]);
    return hash;
}

// Gives one rectangle for each band of blocks that has changed, and counts them.
static int find_changes(display *display, SDL_Rect changes[MAX_BANDS], bool knows_screen)
{
    const int width = (int)display->width, height = (int)display->height;
    uint64_t *known = display->block_hashes.items;
    int count = 0;
    for (int top = 0; top < height; top += BLOCK_HEIGHT) {
        SDL_Rect band = {.y = top, .h = MIN(BLOCK_HEIGHT, height - top)};
        for (int left = 0; left < width; left += BLOCK_WIDTH, known++) {
            const uint64_t hash = hash_block(display->surface, left, top, band.h);
            if (knows_screen && hash == *known)
                continue;
            *known = hash;
            band.x = band.w ? band.x : left;
            band.w = MIN(left + BLOCK_WIDTH, width) - band.x;
        }
        if (band.w > 0)
            changes[count++] = band;
    }
    return count;
}

void display_forget_frame(display *display)
{
    display->block_hashes.count = 0;
}

static void present_surface(display *display)
{
    const bool knows_screen = display->block_hashes.count > 0;
    const size_t block_count =
        (size_t)(display->width / BLOCK_WIDTH + 1) * (display->height / BLOCK_HEIGHT + 1);
    if (display->is_quick || display->timed_count < TIMED_FRAMES ||
        !LIST_PAD(display->block_hashes, block_count, 0)) {
        const double start = clock_seconds();
        SDL(UpdateWindowSurface)(display->window);
        display->is_quick |=
            clock_seconds() - start < QUICK_SECONDS_A_PIXEL * display->width * display->height;
        display->timed_count = MIN(display->timed_count + 1, TIMED_FRAMES);
        return;
    }
    SDL_Rect changes[MAX_BANDS];
    const int count = find_changes(display, changes, knows_screen);
    if (count > 0)
        SDL(UpdateWindowSurfaceRects)(display->window, changes, count);
}

void display_end_frame(display *display)
{
    if (display->surface) {
        present_surface(display);
        return;
    }
    SDL(UnlockTexture)(display->texture);
    SDL(RenderCopy)(display->renderer, display->texture, NULL, NULL);
    SDL(RenderPresent)(display->renderer);
}
