#include "load/image/tga.h"

#include <SDL_image.h>
#include <stdbool.h>

// Places in the header, and their values.
enum { TYPE_AT = 2, DEPTH_AT = 16, FLAGS_AT = 17, HEADER_SIZE = 18 };
enum { TYPE_GREY = 3, TYPE_PACKED = 8, RIGHT_TO_LEFT = 0x10 };

// The surface was read as 16-bit colour. Its low bytes are really grey, and its high ones alpha.
static SDL_Surface *widen_grey(SDL_Surface *narrow)
{
    SDL_Surface *wide =
        SDL_CreateRGBSurfaceWithFormat(0, narrow->w, narrow->h, 32, SDL_PIXELFORMAT_ARGB8888);
    for (size_t y = 0; wide && y < (size_t)wide->h; y++) {
        const uint16_t *from = (const uint16_t *)narrow->pixels + y * (size_t)narrow->pitch / 2;
        uint32_t *to = (uint32_t *)wide->pixels + y * (size_t)wide->pitch / 4;
        for (int x = 0; x < wide->w; x++)
            to[x] = (uint32_t)(from[x] >> 8) << 24 | (from[x] & 0xffu) * 0x010101;
    }
    SDL_FreeSurface(narrow);
    return wide;
}

static void mirror(SDL_Surface *surface)
{
    const size_t size = surface->format->BytesPerPixel;
    for (size_t y = 0; y < (size_t)surface->h; y++) {
        uint8_t *left = (uint8_t *)surface->pixels + y * (size_t)surface->pitch;
        for (uint8_t *right = left + size * (size_t)(surface->w - 1); left < right;
             left += size, right -= size) {
            uint8_t pixel[4];
            SDL_memcpy(pixel, left, size);
            SDL_memcpy(left, right, size);
            SDL_memcpy(right, pixel, size);
        }
    }
}

SDL_Surface *tga_load(SDL_RWops *stream)
{
    size_t size;
    uint8_t *file = SDL_LoadFile_RW(stream, &size, 0);
    if (!file)
        return NULL;
    const bool is_whole = size >= HEADER_SIZE;
    const bool is_mirrored = is_whole && file[FLAGS_AT] & RIGHT_TO_LEFT;
    const bool has_grey_alpha =
        is_whole && (file[TYPE_AT] & ~TYPE_PACKED) == TYPE_GREY && file[DEPTH_AT] == 16;
    if (is_mirrored)
        file[FLAGS_AT] ^= RIGHT_TO_LEFT;
    if (has_grey_alpha)
        file[TYPE_AT]--;
    SDL_RWops *plain = SDL_RWFromConstMem(file, (int)size);
    SDL_Surface *surface = plain ? IMG_LoadTGA_RW(plain) : NULL;
    if (plain)
        SDL_RWclose(plain);
    SDL_free(file);
    if (surface && has_grey_alpha)
        surface = widen_grey(surface);
    if (surface && is_mirrored)
        mirror(surface);
    return surface;
}
