// Xlib is found at run time, as SDL finds it, so that tumble builds and starts without it.
#include "window/x11_scale.h"

#include <SDL_loadso.h>
#include <math.h>
#include <stdlib.h>

static const double ORDINARY_DOTS_AN_INCH = 96;

double x11_scale(void)
{
    void *xlib = SDL_LoadObject("libX11.so.6");
    if (!xlib)
        return 1;
    void *(*open_display)(const char *) = SDL_LoadFunction(xlib, "XOpenDisplay");
    char *(*resource)(void *, const char *, const char *) = SDL_LoadFunction(xlib, "XGetDefault");
    int (*close_display)(void *) = SDL_LoadFunction(xlib, "XCloseDisplay");
    void *connection = open_display && resource && close_display ? open_display(NULL) : NULL;
    const char *density = connection ? resource(connection, "Xft", "dpi") : NULL;
    const double scale = density ? strtod(density, NULL) / ORDINARY_DOTS_AN_INCH : 1;
    if (connection)
        close_display(connection);
    SDL_UnloadObject(xlib);
    return fmin(4, fmax(1, round(4 * scale) / 4));
}
