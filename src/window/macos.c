// macOS measures a window in points, and SDL's renderer has the pixels of a Retina screen.
#include "window/desktop.h"

#include <stdlib.h>

const uint16_t DESKTOP_COMMAND_KEYS = KMOD_CTRL | KMOD_GUI, DESKTOP_OWN_KEYS = KMOD_NONE;

// Over ssh a window would open on a screen that the user cannot see.
bool desktop_is_named(void)
{
    return !getenv("SSH_CONNECTION") || getenv("SDL_VIDEODRIVER");
}

bool desktop_start(void)
{
    return SDL(Init)(SDL_INIT_VIDEO) == 0;
}

bool desktop_start_another(tumble_error *error)
{
    (void)error;
    return false;
}

bool desktop_shares_surfaces(void)
{
    return false;
}

double desktop_scale(int screen)
{
    (void)screen;
    return 1;
}
