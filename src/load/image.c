#include "load/image.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/vector.h"
#include "model/texture.h"

#include <SDL_image.h>
#include <png.h>
#include <threads.h>

static bool check_size(uint32_t width, uint32_t height, tumble_error *error)
{
    return (width <= TEXTURE_MAX_SIZE && height <= TEXTURE_MAX_SIZE) ||
           error_set(error, TUMBLE_ERROR_LIMIT, "is %ux%u, past the limit of %d a side", width,
                     height, TEXTURE_MAX_SIZE);
}

bool image_allocate(image *image, uint32_t width, uint32_t height, tumble_error *error)
{
    *image = (struct image){.width = width, .height = height};
    if (width == 0 || height == 0)
        return error_set(error, TUMBLE_ERROR_FORMAT, "has no pixels");
    if (!check_size(width, height, error))
        return false;
    image->pixels = memory_allocate((size_t)width * height, sizeof *image->pixels);
    return image->pixels || error_out_of_memory(error);
}

// PNG goes straight to libpng, which under SDL2_image prints its remarks on standard error.

typedef struct png_input {
    const uint8_t *next, *end;
} png_input;

static void read_png_bytes(png_structp png, png_bytep bytes, size_t count)
{
    png_input *input = png_get_io_ptr(png);
    if (count > (size_t)(input->end - input->next))
        png_error(png, "it is cut short");
    memcpy(bytes, input->next, count);
    input->next += count;
}

static void fail_png(png_structp png, png_const_charp message)
{
    error_set(png_get_error_ptr(png), TUMBLE_ERROR_FORMAT, "is a damaged PNG: %s", message);
    png_longjmp(png, 1);
}

static void ignore_png_remark(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static bool read_png(png_structp png, png_infop info, image *image, tumble_error *error)
{
    png_read_info(png, info);
    if (!image_allocate(image, png_get_image_width(png, info), png_get_image_height(png, info),
                        error))
        return false;
    image->has_alpha = png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA ||
                       png_get_valid(png, info, PNG_INFO_tRNS);
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
#if SDL_BYTEORDER == SDL_LIL_ENDIAN
    png_set_bgr(png);
    png_set_filler(png, 0xff, PNG_FILLER_AFTER);
#else
    png_set_swap_alpha(png);
    png_set_filler(png, 0xff, PNG_FILLER_BEFORE);
#endif
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
        for (size_t y = 0; y < image->height; y++)
            png_read_row(png, (png_bytep)&image->pixels[y * image->width], NULL);
    return true;
}

static bool catch_png_errors(png_structp png, png_infop info, image *image, tumble_error *error)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_png(png, info, image, error);
}

static bool decode_png(image *image, const uint8_t *bytes, size_t size, tumble_error *error)
{
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, fail_png, ignore_png_remark);
    png_infop info = png_create_info_struct(png);
    png_input input = {bytes, bytes + size};
    png_set_read_fn(png, &input, read_png_bytes);
    const bool is_read =
        info ? catch_png_errors(png, info, image, error) : error_out_of_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    return is_read;
}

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

// SDL2_image would allocate and clear whatever a header claims.
static bool check_claimed_size(const uint8_t *bytes, size_t size, tumble_error *error)
{
    if (is_tga(bytes, size))
        return check_size(little_16(bytes + 12), little_16(bytes + 14), error);
    if (size >= 10 && memcmp(bytes, "GIF8", 4) == 0)
        return check_size(little_16(bytes + 6), little_16(bytes + 8), error);
    if (size >= 26 && memcmp(bytes, "BM", 2) == 0 && bytes[14] >= 40) {
        const uint32_t width = little_16(bytes + 18) | little_16(bytes + 20) << 16;
        const uint32_t height = little_16(bytes + 22) | little_16(bytes + 24) << 16;
        return check_size(width, height >> 31 ? -height : height, error);
    }
    if (size >= 2 && big_16(bytes) == 0xffd8) {
        // The segments of a JPEG, up to its start of frame.
        for (size_t at = 2; at + 9 <= size && bytes[at] == 0xff; at += 2 + big_16(bytes + at + 2))
            if (bytes[at + 1] >= 0xc0 && bytes[at + 1] <= 0xc2)
                return check_size(big_16(bytes + at + 7), big_16(bytes + at + 5), error);
    }
    return true;
}

static void start_sdl_image(void)
{
    IMG_Init(IMG_INIT_JPG | IMG_INIT_TIF | IMG_INIT_WEBP);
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
    drop_empty_alpha(image);
    return true;
}

static bool decode_with_sdl(image *image, const uint8_t *bytes, size_t size, tumble_error *error)
{
    // Starting it is not safe on two threads at once, and several loads may be running.
    static once_flag started = ONCE_FLAG_INIT;
    call_once(&started, start_sdl_image);
    if (!check_claimed_size(bytes, size, error))
        return false;
    SDL_RWops *stream = SDL_RWFromConstMem(bytes, (int)size);
    if (!stream)
        return error_out_of_memory(error);
    SDL_Surface *surface = is_tga(bytes, size) ? IMG_LoadTGA_RW(stream) : IMG_Load_RW(stream, 0);
    SDL_RWclose(stream);
    if (!surface && strcmp(SDL_GetError(), "Out of memory") == 0)
        return error_out_of_memory(error);
    if (!surface)
        return error_set(error, TUMBLE_ERROR_FORMAT, "is not a readable image (%s)",
                         SDL_GetError());
    const bool is_copied = copy_surface(image, surface, error);
    SDL_FreeSurface(surface);
    return is_copied;
}

bool image_decode(image *image, const void *bytes, size_t size, tumble_error *error)
{
    *image = (struct image){0};
    if (size == 0 || size > INT32_MAX)
        return error_set(error, TUMBLE_ERROR_FORMAT, size ? "is too large" : "is empty");
    const bool is_png = size >= 8 && png_sig_cmp(bytes, 0, 8) == 0;
    if (is_png ? decode_png(image, bytes, size, error) : decode_with_sdl(image, bytes, size, error))
        return true;
    free(image->pixels);
    *image = (struct image){0};
    return false;
}

bool image_mask(image *masked, const image *color, const image *mask)
{
    const uint32_t width = color->width > mask->width ? color->width : mask->width;
    const uint32_t height = color->height > mask->height ? color->height : mask->height;
    if (!image_allocate(masked, width, height, NULL))
        return false;
    for (size_t y = 0; y < height; y++) {
        const uint32_t *colors = &color->pixels[y * color->height / height * color->width];
        const uint32_t *covers = &mask->pixels[y * mask->height / height * mask->width];
        for (uint32_t x = 0; x < width; x++) {
            const uint32_t cover = covers[x * mask->width / width];
            const uint32_t grey = ((cover >> 16 & 0xff) + (cover >> 8 & 0xff) + (cover & 0xff)) / 3;
            masked->pixels[y * width + x] = (mask->has_alpha ? cover >> 24 : grey) << 24 |
                                            (colors[x * color->width / width] & 0xffffff);
        }
    }
    return true;
}

// Normals have unit length, point out of the surface, and lean no way on the whole.
bool image_is_normal_map(const image *image)
{
    enum { SAMPLES_A_SIDE = 48 };
    uint32_t count = 0, unit_count = 0;
    vector sum = {0};
    for (size_t i = 0; i < SAMPLES_A_SIDE * SAMPLES_A_SIDE; i++) {
        const size_t x = i % SAMPLES_A_SIDE * image->width / SAMPLES_A_SIDE;
        const size_t y = i / SAMPLES_A_SIDE * image->height / SAMPLES_A_SIDE;
        const uint32_t pixel = image->pixels[y * image->width + x];
        // The unused parts of an atlas are often black.
        if ((pixel & 0xf0f0f0) == 0)
            continue;
        const vector normal = {(pixel >> 16 & 0xff) / 127.5 - 1, (pixel >> 8 & 0xff) / 127.5 - 1,
                               (pixel & 0xff) / 127.5 - 1};
        count++;
        unit_count += normal.z > 0 && fabs(vector_length(normal) - 1) < 0.25;
        sum = vector_add(sum, normal);
    }
    return unit_count > 0.75 * count && hypot(sum.x, sum.y) < 0.35 * sum.z;
}
