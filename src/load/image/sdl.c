#include "load/image/sdl.h"

#include "base/error.h"
#include "load/image/tga.h"
#include "os/thread.h"

#include <SDL_image.h>
#ifdef HAVE_TIFF
#include <tiffio.h>
#endif

static void start_sdl_image(void)
{
    IMG_Init(IMG_INIT_JPG | IMG_INIT_TIF | IMG_INIT_WEBP);
#ifdef HAVE_TIFF
    // Under SDL2_image, libtiff prints a warning on each tag that it does not know.
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandler(NULL);
#endif
}

// Many writers of TGA leave the fourth byte zero, and mean nothing by it.
static void drop_empty_alpha(image *image)
{
    const size_t count = (size_t)image->width * image->height;
    for (size_t i = 0; i < count; i++)
        if (image->pixels[i] >> 24)
            return;
    for (size_t i = 0; i < count; i++)
        image->pixels[i] |= 0xff000000u;
    image->has_alpha = false;
}

// SDL2_image passes a CMYK JPEG's inverted inks on as blue, green, red and alpha.
static void convert_inks(image *image)
{
    for (size_t i = 0; i < (size_t)image->width * image->height; i++) {
        const uint32_t inks = image->pixels[i];
        uint32_t color = 0xff;
        for (int shift = 0; shift < 24; shift += 8)
            color = color << 8 | (inks >> shift & 0xff) * (inks >> 24) / 255;
        image->pixels[i] = color;
    }
    image->has_alpha = false;
}

// libtiff premultiplies the colours by the alpha.
static void unpremultiply(image *image)
{
    for (size_t i = 0; i < (size_t)image->width * image->height; i++) {
        const uint32_t pixel = image->pixels[i], alpha = pixel >> 24;
        if (alpha == 0 || alpha == 0xff)
            continue;
        uint32_t color = alpha;
        for (int shift = 16; shift >= 0; shift -= 8)
            color = color << 8 | SDL_min(((pixel >> shift & 0xff) * 255 + alpha / 2) / alpha, 255);
        image->pixels[i] = color;
    }
}

static void correct_alpha(image *image, const image_header *header)
{
    if (header->format == IMAGE_JPEG)
        convert_inks(image);
    else if (!header->may_have_alpha)
        image->has_alpha = false;
    else if (header->format == IMAGE_TGA)
        drop_empty_alpha(image);
    else if (header->format == IMAGE_TIFF)
        unpremultiply(image);
}

static bool copy_surface(image *image, SDL_Surface *surface, tumble_error *error)
{
    if (!image_allocate(image, (uint32_t)surface->w, (uint32_t)surface->h, error))
        return false;
    SDL_Surface *converted = SDL_ConvertSurfaceFormat(surface, SDL_PIXELFORMAT_ARGB8888, 0);
    if (!converted)
        return error_out_of_memory(error);
    for (size_t y = 0; y < image->height; y++)
        memcpy(&image->pixels[y * image->width],
               (const char *)converted->pixels + y * (size_t)converted->pitch,
               image->width * sizeof *image->pixels);
    SDL_FreeSurface(converted);
    image->has_alpha = surface->format->Amask || SDL_HasColorKey(surface);
    return true;
}

bool image_decode_sdl(image *image, const image_header *header, byte_span file, tumble_error *error)
{
    // Starting it is not safe on two threads at once, and several loads may be running.
    static once started = ONCE_INITIALIZER;
    once_run(&started, start_sdl_image);
    static SDL_Surface *(*const loaders[IMAGE_FORMAT_COUNT])(SDL_RWops *) = {
        [IMAGE_PNG] = IMG_LoadPNG_RW,   [IMAGE_JPEG] = IMG_LoadJPG_RW,
        [IMAGE_TGA] = tga_load,         [IMAGE_BMP] = IMG_LoadBMP_RW,
        [IMAGE_GIF] = IMG_LoadGIF_RW,   [IMAGE_TIFF] = IMG_LoadTIF_RW,
        [IMAGE_WEBP] = IMG_LoadWEBP_RW, [IMAGE_PNM] = IMG_LoadPNM_RW,
        [IMAGE_QOI] = IMG_LoadQOI_RW,
    };
    SDL_RWops *stream = SDL_RWFromConstMem(file.bytes, (int)file.size);
    if (!stream)
        return error_out_of_memory(error);
    SDL_Surface *surface = loaders[header->format](stream);
    SDL_RWclose(stream);
    if (!surface && strcmp(SDL_GetError(), "Out of memory") == 0)
        return error_out_of_memory(error);
    if (!surface)
        return error_set(error, TUMBLE_ERROR_FORMAT, "is not a readable image (%s)",
                         SDL_GetError());
    const bool is_copied = copy_surface(image, surface, error);
    SDL_FreeSurface(surface);
    if (is_copied && image->has_alpha)
        correct_alpha(image, header);
    return is_copied;
}
