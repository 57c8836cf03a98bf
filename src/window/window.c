#include "window/window.h"

#include "base/error.h"
#include "base/string_list.h"
#include "os/clock.h"
#include "os/file.h"
#include "overlay/font.h"
#include "viewer/input.h"
#include "viewer/viewer.h"
#include "window/display.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What SDL's events do not each carry. Its own record of these is ahead of the events that are
// still queued. Zero is the start.
typedef struct translator {
    uint16_t modifiers;
    int x, y;
    int untyped_count; // The queued key presses that came before text input was on.
} translator;

// Gives the key that a US keyboard has in this place. The keypad's count as their twins.
static uint32_t key_in_place(SDL_Scancode place)
{
    static const uint32_t keys[SDL_NUM_SCANCODES] = {
        [SDL_SCANCODE_TAB] = INPUT_TAB,
        [SDL_SCANCODE_RETURN] = INPUT_ENTER,
        [SDL_SCANCODE_KP_ENTER] = INPUT_ENTER,
        [SDL_SCANCODE_ESCAPE] = INPUT_ESCAPE,
        [SDL_SCANCODE_SPACE] = ' ',
        [SDL_SCANCODE_MINUS] = '-',
        [SDL_SCANCODE_EQUALS] = '=',
        [SDL_SCANCODE_LEFTBRACKET] = '[',
        [SDL_SCANCODE_RIGHTBRACKET] = ']',
        [SDL_SCANCODE_COMMA] = ',',
        [SDL_SCANCODE_PERIOD] = '.',
        [SDL_SCANCODE_0] = '0',
        [SDL_SCANCODE_KP_MINUS] = '-',
        [SDL_SCANCODE_KP_PLUS] = '+',
        [SDL_SCANCODE_LEFT] = INPUT_LEFT,
        [SDL_SCANCODE_RIGHT] = INPUT_RIGHT,
        [SDL_SCANCODE_UP] = INPUT_UP,
        [SDL_SCANCODE_DOWN] = INPUT_DOWN,
        [SDL_SCANCODE_PAGEUP] = INPUT_PAGE_UP,
        [SDL_SCANCODE_PAGEDOWN] = INPUT_PAGE_DOWN,
        [SDL_SCANCODE_HOME] = INPUT_HOME,
        [SDL_SCANCODE_END] = INPUT_END,
        [SDL_SCANCODE_F2] = INPUT_F2,
        [SDL_SCANCODE_F5] = INPUT_F5,
        [SDL_SCANCODE_F11] = INPUT_F11,
        [SDL_SCANCODE_F12] = INPUT_F12,
    };
    if (place >= SDL_SCANCODE_A && place <= SDL_SCANCODE_Z)
        return 'a' + (place - SDL_SCANCODE_A);
    if (place >= SDL_SCANCODE_1 && place <= SDL_SCANCODE_9)
        return '1' + (place - SDL_SCANCODE_1);
    if (place >= SDL_SCANCODE_KP_1 && place <= SDL_SCANCODE_KP_9)
        return '1' + (place - SDL_SCANCODE_KP_1);
    return place < SDL_NUM_SCANCODES ? keys[place] : 0;
}

static void translate_key(const SDL_KeyboardEvent *event, input_event *input)
{
    const SDL_Keysym key = event->keysym;
    input->kind = event->state == SDL_PRESSED ? INPUT_KEY_DOWN : INPUT_KEY_UP;
    input->is_repeat = event->repeat;
    // Such a press is meant for the window manager: Alt+Tab is not Tab.
    if (input->kind == INPUT_KEY_DOWN && key.mod & DESKTOP_OWN_KEYS)
        return;
    input->place = key_in_place(key.scancode);
    input->key = key.sym & SDLK_SCANCODE_MASK ? input->place : (uint32_t)key.sym;
}

static void translate_button(const SDL_MouseButtonEvent *event, input_event *input)
{
    static const input_button buttons[] = {
        [SDL_BUTTON_LEFT] = INPUT_LEFT_BUTTON,
        [SDL_BUTTON_MIDDLE] = INPUT_MIDDLE_BUTTON,
        [SDL_BUTTON_RIGHT] = INPUT_RIGHT_BUTTON,
    };
    input->kind = event->state == SDL_PRESSED ? INPUT_BUTTON_DOWN : INPUT_BUTTON_UP;
    input->button = buttons[event->button];
}

// Fills in all but the time. Returns false when the event is not input.
static bool translate_event(translator *translator, const SDL_Event *event, double pixels_per_point,
                            input_event *input)
{
    *input = (input_event){0};
    switch (event->type) {
    case SDL_KEYDOWN:
    case SDL_KEYUP:
        translator->modifiers = event->key.keysym.mod;
        translate_key(&event->key, input);
        if (event->type == SDL_KEYDOWN && translator->untyped_count > 0) {
            translator->untyped_count--;
            if (input->key >= ' ' && input->key <= '~' &&
                !(translator->modifiers & DESKTOP_COMMAND_KEYS))
                input->text[0] = (char)input->key;
        }
        break;
    case SDL_TEXTINPUT:
        input->kind = INPUT_KEY_DOWN;
        snprintf(input->text, sizeof input->text, "%s", event->text.text);
        break;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
        if (event->button.button > SDL_BUTTON_RIGHT)
            return false;
        translator->x = event->button.x;
        translator->y = event->button.y;
        translate_button(&event->button, input);
        break;
    case SDL_MOUSEMOTION:
        translator->x = event->motion.x;
        translator->y = event->motion.y;
        input->kind = INPUT_MOTION;
        break;
    case SDL_MOUSEWHEEL:
        input->kind = INPUT_WHEEL;
        input->notches = event->wheel.preciseY;
        input->sideways_notches = event->wheel.preciseX;
        break;
    case SDL_WINDOWEVENT:
        input->kind = INPUT_POINTER_LEFT;
        if (event->window.event == SDL_WINDOWEVENT_LEAVE)
            break;
        if (event->window.event != SDL_WINDOWEVENT_FOCUS_LOST)
            return false;
        translator->modifiers = 0;
        input->kind = INPUT_FOCUS_LOST;
        break;
    default:
        return false;
    }
    input->shift = translator->modifiers & KMOD_SHIFT;
    input->control = translator->modifiers & DESKTOP_COMMAND_KEYS;
    input->x = (translator->x + 0.5) * pixels_per_point;
    input->y = (translator->y + 0.5) * pixels_per_point;
    return true;
}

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
    SDL(SetClipboardText)(command);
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
    SDL_Window *own = ((window *)context)->display.window;
    const bool is_full = SDL(GetWindowFlags)(own) & SDL_WINDOW_FULLSCREEN;
    SDL(SetWindowFullscreen)(own, is_full ? 0 : SDL_WINDOW_FULLSCREEN_DESKTOP);
}

static bool has_input(void *context)
{
    (void)context;
    SDL(PumpEvents)();
    return SDL(HasEvents)(SDL_QUIT, SDL_DROPCOMPLETE);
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
    // Under sdl2-compat the other two events have no valid pointer there.
    if (event->type == SDL_DROPFILE || event->type == SDL_DROPTEXT)
        SDL(free)(event->file);
}

// An input method takes the letter keys, so it is on only while there is somewhere to type.
static void follow_typing(window *window)
{
    const bool is_wanted = viewer_wants_text(window->viewer);
    if (is_wanted && !SDL(IsTextInputActive)()) {
        window->translator.untyped_count =
            SDL(PeepEvents)(NULL, 0, SDL_PEEKEVENT, SDL_KEYDOWN, SDL_KEYDOWN);
        SDL(StartTextInput)();
    } else if (!is_wanted && SDL(IsTextInputActive)()) {
        SDL(StopTextInput)();
    }
}

static void handle_event(window *window, const SDL_Event *event)
{
    input_event input;
    if (translate_event(&window->translator, event, window->display.pixels_per_point, &input)) {
        input.time = clock_seconds();
        viewer_handle(window->viewer, &input);
        follow_typing(window);
    } else if (event->type == SDL_WINDOWEVENT) {
        const SDL_WindowEventID what = event->window.event;
        if (what == SDL_WINDOWEVENT_SIZE_CHANGED || what == SDL_WINDOWEVENT_DISPLAY_CHANGED)
            window->needs_fitting = true;
        if (what == SDL_WINDOWEVENT_EXPOSED) {
            display_forget_frame(&window->display);
            viewer_request_frame(window->viewer);
        }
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
    // The font then loads while the model does, and not after it.
    metric.width(metric.context, " ");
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
    follow_typing(window);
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
        SDL(SetWindowTitle)(window->display.window, window->title);

    if (SDL(GetWindowFlags)(window->display.window) & SDL_WINDOW_MINIMIZED)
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

static bool run(window *window, tumble_error *error)
{
    while (!window->is_closed && !viewer_has_ended(window->viewer)) {
        const double sleep = update(window, error);
        if (sleep < 0)
            return false;
        // Every queued event comes before the next frame, so that a drag never lags behind them.
        SDL_Event event;
        for (int has_event = SDL(WaitEventTimeout)(&event, (int)ceil(1000 * sleep)); has_event;
             has_event = SDL(PollEvent)(&event))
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
        .shows_failure = !standard_error_has_reader(),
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
