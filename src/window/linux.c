// X11 and Wayland.
#include "window/desktop.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

const uint16_t DESKTOP_COMMAND_KEYS = KMOD_CTRL, DESKTOP_OWN_KEYS = KMOD_LALT | KMOD_GUI;

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

static bool is_driver(const char *name)
{
    return strcmp(SDL(GetCurrentVideoDriver)(), name) == 0;
}

static bool start(const char *drivers)
{
    SDL(SetHintWithPriority)(SDL_HINT_VIDEODRIVER, drivers, SDL_HINT_OVERRIDE);
    return SDL(Init)(SDL_INIT_VIDEO) == 0;
}

bool desktop_is_named(void)
{
    return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") || is_set("SDL_VIDEODRIVER");
}

// Left to itself SDL tries every driver: Wayland's library prints when it has no folder for its
// socket, and the last driver opens a window that nobody can see.
bool desktop_start(void)
{
    SDL(SetHint)(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    if (is_set("SDL_VIDEODRIVER"))
        return SDL(Init)(SDL_INIT_VIDEO) == 0;
    const bool has_x11 = is_set("DISPLAY");
    const char *wayland = getenv("WAYLAND_DISPLAY");
    const bool has_wayland = wayland && *wayland && (*wayland == '/' || is_set("XDG_RUNTIME_DIR"));
    return (has_x11 || has_wayland) && start(!has_wayland ? "x11"
                                             : has_x11    ? "x11,wayland"
                                                          : "wayland");
}

// SDL 2 cannot show a Wayland window without EGL, which XWayland does not need.
bool desktop_start_another(tumble_error *error)
{
    if (!is_driver("wayland"))
        return false;
    SDL(QuitSubSystem)(SDL_INIT_VIDEO);
    return (is_set("DISPLAY") && start("x11")) ||
           error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                     "a window on Wayland needs XWayland or EGL; use --terminal or --output");
}

bool desktop_shares_surfaces(void)
{
    return is_driver("x11");
}

// These three are Xlib's, declared here so that tumble builds without its headers.
void *XOpenDisplay(const char *name);
char *XGetDefault(void *connection, const char *program, const char *option);
int XCloseDisplay(void *connection);

// SDL knows only a screen's physical density, which VMs and televisions get wrong. Xlib is found at
// run time, as SDL finds it.
static double read_x11_scale(void)
{
    library *xlib = library_open("libX11.so.6");
    void *connection = xlib ? LIBRARY_FUNCTION(xlib, XOpenDisplay)(NULL) : NULL;
    if (!connection)
        return 1;
    const char *density = LIBRARY_FUNCTION(xlib, XGetDefault)(connection, "Xft", "dpi");
    const double scale = density ? strtod(density, NULL) / ORDINARY_DOTS_AN_INCH : 1;
    LIBRARY_FUNCTION(xlib, XCloseDisplay)(connection);
    return scale;
}

// X11 has one scale for all screens.
double desktop_scale(int screen)
{
    (void)screen;
    static double scale;
    if (scale == 0 && is_driver("x11"))
        scale = read_x11_scale();
    return is_driver("x11") ? scale : 1;
}
