// libpng is called directly, because under SDL2_image it prints its warnings on standard error.
#include "load/image/png.h"

#include "base/error.h"

#include <png.h>
#include <string.h>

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

static void ignore_png_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static bool read_png(png_structp png, png_infop info, image *image, tumble_error *error)
{
    // A picture with a flaw is better than none, and the sums take time.
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
#ifdef PNG_IGNORE_ADLER32
    png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
    png_read_info(png, info);
    if (!image_allocate(image, png_get_image_width(png, info), png_get_image_height(png, info),
                        error))
        return false;
    image->has_alpha = png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA ||
                       png_get_valid(png, info, PNG_INFO_tRNS);
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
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

bool image_decode_png(image *image, byte_span file, tumble_error *error)
{
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, fail_png, ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    png_input input = {file.bytes, file.bytes + file.size};
    png_set_read_fn(png, &input, read_png_bytes);
    const bool is_read =
        info ? catch_png_errors(png, info, image, error) : error_out_of_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    return is_read;
}
