// Windows measures a window in pixels, and each screen has a scale of its own.
#include "window/desktop.h"

const uint16_t DESKTOP_COMMAND_KEYS = KMOD_CTRL, DESKTOP_OWN_KEYS = KMOD_LALT | KMOD_GUI;

bool desktop_is_named(void)
{
    return true;
}

bool desktop_start(void)
{
    // Otherwise Windows would draw the window at 96 dots an inch, and stretch it.
    SDL(SetHint)(SDL_HINT_WINDOWS_DPI_AWARENESS, "permonitorv2");
    return SDL(Init)(SDL_INIT_VIDEO) == 0;
}

bool desktop_start_another(tumble_error *error)
{
    (void)error;
    return false;
}

bool desktop_shares_surfaces(void)
{
    return true;
}

// Here SDL gives the density that the user has chosen, and not the physical one.
double desktop_scale(int screen)
{
    float density;
    const bool is_known = SDL(GetDisplayDPI)(screen, NULL, &density, NULL) == 0;
    return is_known ? density / ORDINARY_DOTS_AN_INCH : 1;
}
