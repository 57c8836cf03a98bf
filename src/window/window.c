#include "window/window.h"

#include "base/error.h"
#include "base/string_list.h"
#include "os/clock.h"
#include "overlay/font.h"
#include "viewer/viewer.h"
#include "window/display.h"
#include "window/translate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double MINIMIZED_POLL_SECONDS = 0.25;

typedef struct window {
    display display;
    translator translator;
    font *font;
    viewer *viewer;
    string_list dropped;
    char title[OVERLAY_MAX_TEXT + 32];
    bool needs_fitting, is_closed;
    double next_refresh;
} window;

static void share_command(void *context, const char *command)
{
    (void)context;
    SDL_SetClipboardText(command);
    puts(command);
    fflush(stdout);
}

static void report(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "%s\n", message);
}

static void toggle_full_screen(void *context)
{
    display_toggle_full_screen(&((window *)context)->display);
}

static bool has_input(void *context)
{
    (void)context;
    SDL_PumpEvents();
    return SDL_HasEvents(SDL_QUIT, SDL_DROPCOMPLETE);
}

// Returns true when it is not the title that the window had.
static bool compose_title(window *window)
{
    char title[sizeof window->title];
    snprintf(title, sizeof title, "%s - tumble (H for help)", viewer_title(window->viewer));
    const bool is_new = strcmp(title, window->title) != 0;
    memcpy(window->title, title, sizeof title);
    return is_new;
}

static void drop(window *window, const SDL_DropEvent *event)
{
    string_list *dropped = &window->dropped;
    if (event->type == SDL_DROPFILE && !string_list_add(dropped, event->file, strlen(event->file)))
        viewer_announce(window->viewer, "Out of memory");
    if (event->type == SDL_DROPCOMPLETE) {
        viewer_open(window->viewer, (const char *const *)dropped->items, dropped->count);
        string_list_free(dropped);
    }
    SDL_free(event->file);
}

static void handle_event(window *window, const SDL_Event *event)
{
    input_event input;
    if (translate_event(&window->translator, event, window->display.pixels_per_point, &input)) {
        input.time = clock_seconds();
        viewer_handle(window->viewer, &input);
    } else if (event->type == SDL_WINDOWEVENT) {
        const SDL_WindowEventID what = event->window.event;
        if (what == SDL_WINDOWEVENT_SIZE_CHANGED || what == SDL_WINDOWEVENT_DISPLAY_CHANGED)
            window->needs_fitting = true;
        if (what == SDL_WINDOWEVENT_EXPOSED)
            viewer_request_frame(window->viewer);
    } else if (event->type >= SDL_DROPFILE && event->type <= SDL_DROPCOMPLETE) {
        drop(window, &event->drop);
    } else if (event->type == SDL_QUIT) {
        window->is_closed = true;
    }
}

static bool fit(window *window, tumble_error *error)
{
    display *display = &window->display;
    window->needs_fitting = false;
    if (!display_fit(display, error))
        return false;
    const text_metric metric = font_metric(window->font, display->scale);
    viewer_resize(window->viewer, display->width, display->height, &metric);
    return true;
}

static bool draw(window *window, tumble_error *error)
{
    size_t stride;
    uint32_t *pixels = display_begin_frame(&window->display, &stride, error);
    if (!pixels)
        return false;
    font_paint(window->font, viewer_draw(window->viewer, pixels, stride));
    display_end_frame(&window->display);
    return true;
}

// Draws if a frame is wanted and the display is ready for one. Gives the seconds that may be
// slept, or a negative number after a failure.
static double update(window *window, tumble_error *error)
{
    viewer *viewer = window->viewer;
    const double now = clock_seconds();
    if (window->needs_fitting && !fit(window, error))
        return -1;
    viewer_advance(viewer, now);
    if (compose_title(window))
        SDL_SetWindowTitle(window->display.window, window->title);

    if (SDL_GetWindowFlags(window->display.window) & SDL_WINDOW_MINIMIZED)
        return MINIMIZED_POLL_SECONDS;
    if (now >= window->next_refresh && viewer_needs_frame(viewer)) {
        if (!draw(window, error))
            return -1;
        // Counting from when this frame was due keeps the rate, though sleeps run over.
        const double period = viewer_is_refining(viewer) ? 0 : window->display.refresh_seconds;
        const bool is_on_time = now < window->next_refresh + period;
        window->next_refresh = (is_on_time ? window->next_refresh : now) + period;
    }
    return fmax(0, fmax(now + viewer_idle_time(viewer), window->next_refresh) - clock_seconds());
}

static bool has_ended(const window *window)
{
    return window->is_closed || viewer_has_ended(window->viewer);
}

static bool run(window *window, tumble_error *error)
{
    while (!has_ended(window)) {
        const double sleep = update(window, error);
        if (sleep < 0)
            return false;
        // Every queued event comes before the next frame, so that a drag never lags behind them.
        SDL_Event event;
        for (int has_event = SDL_WaitEventTimeout(&event, (int)ceil(1000 * sleep)); has_event;
             has_event = SDL_PollEvent(&event))
            handle_event(window, &event);
    }
    if (viewer_failure(window->viewer))
        *error = *viewer_failure(window->viewer);
    return !viewer_failure(window->viewer);
}

bool window_run(const arguments *arguments, const assets *assets, tumble_error *error)
{
    window window = {.font = font_create(), .needs_fitting = true};
    if (!window.font)
        return error_out_of_memory(error);
    const front_end front_end = {
        .context = &window,
        .share_command = share_command,
        .report = report,
        .toggle_full_screen = toggle_full_screen,
        .has_input = has_input,
        .reports_key_releases = true,
        .has_close_button = true,
        .follows_pointer = true,
        .background = BACKGROUND_OPAQUE,
    };
    // The viewer comes first, so that the model loads while the window opens.
    window.viewer = viewer_create(arguments, assets, &front_end, error);
    bool is_done = false;
    if (window.viewer) {
        compose_title(&window);
        is_done = display_open(&window.display, window.title, arguments->width, arguments->height,
                               arguments->has_size, error) &&
                  run(&window, error);
        // The window closes before the viewer, which waits for a load to notice that it is
        // cancelled.
        display_close(&window.display);
    }
    viewer_destroy(window.viewer);
    font_destroy(window.font);
    string_list_free(&window.dropped);
    return is_done;
}
