#include "write/png.h"

#include "render/image.h"
#include "write/output.h"

#include <png.h>
#include <zlib.h>

static bool is_opaque(const tumble_image *image)
{
    uint32_t common = UINT32_MAX;
    for (uint32_t y = 0; y < image->height; y++)
        for (uint32_t x = 0; x < image->width; x++)
            common &= image_row(image, y)[x];
    return common >> 24 == 0xff;
}

static void encode(png_struct *png, png_info *info, const tumble_image *image)
{
    const bool has_alpha = !is_opaque(image);
    png_set_IHDR(png, info, image->width, image->height, 8,
                 has_alpha ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // Trying each filter and searching for matches take longer than drawing, and save little.
    png_set_filter(png, 0, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    char key[] = "Software", text[] = SIGNATURE;
    const png_text software = {PNG_TEXT_COMPRESSION_NONE, .key = key, .text = text};
    png_set_text(png, info, &software, 1);
    png_write_info(png, info);

    // 0xAARRGGBB, as it lies in memory.
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    png_set_bgr(png);
    if (!has_alpha)
        png_set_filler(png, 0, PNG_FILLER_AFTER);
#else
    png_set_swap_alpha(png);
    if (!has_alpha)
        png_set_filler(png, 0, PNG_FILLER_BEFORE);
#endif
    for (uint32_t y = 0; y < image->height; y++)
        png_write_row(png, (const png_byte *)image_row(image, y));
    png_write_end(png, NULL);
}

// This replaces libpng's own handler, which prints.
static void fail_quietly(png_struct *png, const char *message)
{
    (void)message;
    png_longjmp(png, 1);
}

static bool try_to_encode(png_struct *png, png_info *info, const tumble_image *image, FILE *stream)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, stream);
    encode(png, info, image);
    return true;
}

bool encode_png(const tumble_image *image, FILE *stream)
{
    png_struct *png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, fail_quietly, NULL);
    png_info *info = png_create_info_struct(png);
    const bool is_complete = info && try_to_encode(png, info, image, stream);
    png_destroy_write_struct(&png, &info);
    return is_complete;
}

bool save_png(const tumble_image *image, const char *path, tumble_error *error)
{
    output output;
    return output_begin(&output, error) &&
           output_save(&output, encode_png(image, output.stream), path, error);
}
