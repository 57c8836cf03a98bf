// JPEG, TGA, BMP, GIF, TIFF, WebP, PNM and QOI, through SDL2_image.
#include "load/image/decoders.h"

#include "base/error.h"
#include "os/thread.h"

#include <SDL_image.h>
#include <math.h>
#ifdef HAVE_TIFF
#include <tiffio.h>
#endif

static uint32_t little_16(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

static uint32_t big_16(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

// TGA has no signature, but few values are valid for its colour map and image types.
static bool is_tga(const uint8_t *bytes, size_t size)
{
    if (size < 18)
        return false;
    const int type = bytes[2] & ~8, depth = bytes[16];
    return bytes[1] <= 1 && type >= 1 && type <= 3 && depth >= 8 && depth <= 32;
}

static bool is_jpeg(const uint8_t *bytes, size_t size)
{
    return size >= 2 && big_16(bytes) == 0xffd8;
}

// SDL2_image would allocate and clear whatever a header claims.
static bool check_claimed_size(const uint8_t *bytes, size_t size, tumble_error *error)
{
    const double bits = 8 * (double)size;
    if (is_tga(bytes, size)) {
        const int longest_run = bytes[2] & 8 ? 128 : 1;
        return image_check_size(little_16(bytes + 12), little_16(bytes + 14),
                                bits / bytes[16] * longest_run, error);
    }
    if (size >= 10 && memcmp(bytes, "GIF8", 4) == 0)
        return image_check_size(little_16(bytes + 6), little_16(bytes + 8), INFINITY, error);
    if (size >= 34 && memcmp(bytes, "BM", 2) == 0 && bytes[14] >= 40) {
        const uint32_t width = little_16(bytes + 18) | little_16(bytes + 20) << 16;
        const uint32_t height = little_16(bytes + 22) | little_16(bytes + 24) << 16;
        const bool is_packed = bytes[30] == 1 || bytes[30] == 2 || bytes[28] == 0;
        return image_check_size(width, height >> 31 ? -height : height,
                                is_packed ? INFINITY : bits / bytes[28], error);
    }
    // The segments up to the start of frame. Huffman coding spends a bit or more on each 8x8 block.
    for (size_t at = 2; is_jpeg(bytes, size) && at + 9 <= size && bytes[at] == 0xff;
         at += 2 + big_16(bytes + at + 2))
        if (bytes[at + 1] >= 0xc0 && bytes[at + 1] <= 0xc2)
            return image_check_size(big_16(bytes + at + 7), big_16(bytes + at + 5), bits * 64,
                                    error);
    return true;
}

static void start_sdl_image(void)
{
    IMG_Init(IMG_INIT_JPG | IMG_INIT_TIF | IMG_INIT_WEBP);
#ifdef HAVE_TIFF
    // Under SDL2_image, libtiff prints a remark on each tag that it does not know.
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

// Its other formats are not used for textures, and some can be made to take very long.
static bool has_known_signature(SDL_RWops *stream)
{
    return IMG_isJPG(stream) || IMG_isBMP(stream) || IMG_isGIF(stream) || IMG_isTIF(stream) ||
           IMG_isWEBP(stream) || IMG_isPNM(stream) || IMG_isQOI(stream);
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

bool image_decode_sdl(image *image, const uint8_t *bytes, size_t size, tumble_error *error)
{
    // Starting it is not safe on two threads at once, and several loads may be running.
    static once started = ONCE_INITIALIZER;
    once_run(&started, start_sdl_image);
    if (!check_claimed_size(bytes, size, error))
        return false;
    SDL_RWops *stream = SDL_RWFromConstMem(bytes, (int)size);
    if (!stream)
        return error_out_of_memory(error);
    const bool is_known = is_tga(bytes, size) || has_known_signature(stream);
    SDL_Surface *surface = NULL;
    if (is_known)
        surface = is_tga(bytes, size) ? IMG_LoadTGA_RW(stream) : IMG_Load_RW(stream, 0);
    SDL_RWclose(stream);
    if (!is_known)
        return error_set(error, TUMBLE_ERROR_FORMAT,
                         "is not a PNG, JPEG, TGA, BMP, GIF, TIFF, WebP, PNM or QOI image");
    if (!surface && strcmp(SDL_GetError(), "Out of memory") == 0)
        return error_out_of_memory(error);
    if (!surface)
        return error_set(error, TUMBLE_ERROR_FORMAT, "is not a readable image (%s)",
                         SDL_GetError());
    const bool is_copied = copy_surface(image, surface, error);
    SDL_FreeSurface(surface);
    if (is_copied && image->has_alpha && is_jpeg(bytes, size))
        convert_inks(image);
    else if (is_copied && image->has_alpha && is_tga(bytes, size))
        drop_empty_alpha(image);
    return is_copied;
}
