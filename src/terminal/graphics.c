#include "terminal/graphics.h"

#include "render/image.h"
#include "terminal/backdrop.h"
#include "write/png.h"

#include <chafa.h>
#include <string.h>

// This many bytes make the 4096 characters of base64 that kitty takes at once, with no padding.
enum { KITTY_CHUNK = 3072 };

// Sixel knows nothing of cells, and one large one keeps libchafa from resampling.
static GString *encode_sixel(const tumble_image *image)
{
    ChafaCanvasConfig *config = chafa_canvas_config_new();
    chafa_canvas_config_set_pixel_mode(config, CHAFA_PIXEL_MODE_SIXELS);
    chafa_canvas_config_set_geometry(config, 1, 1);
    chafa_canvas_config_set_cell_geometry(config, (int)image->width, (int)image->height);
    ChafaCanvas *canvas = chafa_canvas_new(config);

    const ChafaPixelType layout = G_BYTE_ORDER == G_LITTLE_ENDIAN ? CHAFA_PIXEL_BGRA8_UNASSOCIATED
                                                                  : CHAFA_PIXEL_ARGB8_UNASSOCIATED;
    const size_t stride = image_stride(image);
    chafa_canvas_draw_all_pixels(canvas, layout, (const guint8 *)image->pixels, (int)image->width,
                                 (int)image->height, (int)(stride * sizeof *image->pixels));
    GString *bytes = chafa_canvas_print(canvas, NULL);

    chafa_canvas_unref(canvas);
    chafa_canvas_config_unref(config);
    return bytes;
}

void graphics_write_sixel(FILE *stream, const tumble_image *image)
{
    const uint32_t backdrop = backdrop_find(image);
    const bool has_backdrop = backdrop >> 24 == 0xff;
    tumble_image rest = *image;
    if (has_backdrop) {
        rest.stride = image->width;
        rest.pixels = g_new(uint32_t, rest.stride * rest.height);
        backdrop_remove(image, backdrop, rest.pixels);
    }
    GString *sixel = encode_sixel(&rest);
    if (has_backdrop) {
        backdrop_write_with_sixel(stream, image, backdrop, sixel->str);
        g_free(rest.pixels);
    } else {
        fputs(sixel->str, stream);
    }
    g_string_free(sixel, TRUE);
}

static void write_kitty_chunks(FILE *stream, const char *bytes, size_t count)
{
    for (size_t start = 0; start < count; start += KITTY_CHUNK) {
        const size_t size = MIN(count - start, KITTY_CHUNK);
        char *encoded = g_base64_encode((const guchar *)bytes + start, size);
        fprintf(stream, "%sq=2,m=%d;%s\033\\", start > 0 ? "\033_G" : "", start + size < count,
                encoded);
        g_free(encoded);
    }
}

void graphics_write_kitty(FILE *stream, const tumble_image *image, int columns, int rows)
{
    const size_t size = (size_t)image->width * image->height * 4;
    char *bytes = g_malloc(size), *next = bytes;
    for (size_t y = 0; y < image->height; y++) {
        for (size_t x = 0; x < image->width; x++) {
            const uint32_t argb = image->pixels[y * image_stride(image) + x];
            const uint32_t rgba = GUINT32_TO_BE(argb << 8 | argb >> 24);
            next = (char *)memcpy(next, &rgba, sizeof rgba) + sizeof rgba;
        }
    }
    fprintf(stream, "\033_Ga=T,f=32,s=%u,v=%u,c=%d,r=%d,", image->width, image->height, columns,
            rows);
    write_kitty_chunks(stream, bytes, size);
    g_free(bytes);
}

// A frame goes as a PNG, since raw pixels come to 10 MB on a large screen.
bool graphics_write_kitty_frame(FILE *stream, const tumble_image *image, int columns, int rows,
                                unsigned id)
{
    char *bytes = NULL;
    size_t count = 0;
    FILE *png = open_memstream(&bytes, &count);
    if (!png)
        return false;
    bool is_done = encode_png(image, png);
    is_done &= fclose(png) == 0;
    if (is_done) {
        fprintf(stream, "\033_Ga=T,f=100,c=%d,r=%d,i=%u,C=1,", columns, rows, id);
        write_kitty_chunks(stream, bytes, count);
    }
    free(bytes);
    return is_done;
}
