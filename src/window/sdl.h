// SDL, which is loaded and not linked.
#pragma once

#include "os/library.h"

#include <SDL.h>

// SDL brings in some fifty libraries, which would double the time of a run that needs no window. So
// display_open() loads it, and SDL_Init(x) is written SDL(Init)(x).
extern library *sdl_library;
#define SDL(name) LIBRARY_FUNCTION(sdl_library, SDL_##name)
