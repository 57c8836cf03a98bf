// The kinds of TGA that SDL2_image refuses: grey with alpha, and right to left.
#pragma once

#include <SDL_surface.h>

// As IMG_LoadTGA_RW(), to which it hands the file as a kind that has the same bytes.
SDL_Surface *tga_load(SDL_RWops *stream);
