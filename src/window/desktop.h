// What each system's desktop does in its own way. linux.c, macos.c and windows.c each define these.
#pragma once

#include "os/library.h"

#include <SDL.h>
#include <tumble/common.h>

// SDL brings in some fifty libraries, which would double the time of a run that needs no window. So
// display_open() loads it, and SDL_Init(x) is written SDL(Init)(x).
extern library *sdl_library;
#define SDL(name) LIBRARY_FUNCTION(sdl_library, SDL_##name)

static const double ORDINARY_DOTS_AN_INCH = 96;

// The keys that are held for a command such as Ctrl+S, and for the desktop's own such as Alt+Tab.
extern const uint16_t DESKTOP_COMMAND_KEYS, DESKTOP_OWN_KEYS;

// Tells whether the environment names a display, which may still not answer.
bool desktop_is_named(void);

// Starts SDL's video.
bool desktop_start(void);

// After no window could be opened, starts SDL's video in another way if there is one. If there is
// none it returns false, and may give a better reason.
bool desktop_start_another(tumble_error *error);

// Tells whether a window's surface is memory that the screen reads, so that a texture would only
// add a copy.
bool desktop_shares_surfaces(void);

// Gives the scale that the user has chosen for a screen, where SDL's points do not include it.
double desktop_scale(int screen);
