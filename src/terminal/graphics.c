#include "terminal/graphics.h"

#include "render/image.h"
#include "terminal/backdrop.h"
#include "write/png.h"

#include <chafa.h>
#include <string.h>

// Bytes that make the 4096 characters of base64 which kitty takes at once.
enum { KITTY_CHUNK = 3072 };

// libchafa 1.12 misplaces the last four bits of each chunk's base64, which leaves every 128th pixel
// slightly transparent. Correct base64 never has a P before its padding.
static void mend_base64(char *text)
{
    while ((text = strstr(text, "P=\033")))
        *text = '8';
}

static GString *encode(const tumble_image *image, ChafaPixelMode mode, int columns, int rows)
{
    ChafaCanvasConfig *config = chafa_canvas_config_new();
    chafa_canvas_config_set_pixel_mode(config, mode);
    chafa_canvas_config_set_geometry(config, columns, rows);
    chafa_canvas_config_set_cell_geometry(config, (int)image->width / columns,
                                          (int)image->height / rows);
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
    // Sixel knows nothing of cells, and one large one keeps libchafa from resampling.
    GString *sixel = encode(&rest, CHAFA_PIXEL_MODE_SIXELS, 1, 1);
    if (has_backdrop) {
        backdrop_write_with_sixel(stream, image, backdrop, sixel->str);
        g_free(rest.pixels);
    } else {
        fputs(sixel->str, stream);
    }
    g_string_free(sixel, TRUE);
}

void graphics_write_kitty(FILE *stream, const tumble_image *image, int columns, int rows)
{
    GString *kitty = encode(image, CHAFA_PIXEL_MODE_KITTY, columns, rows);
    mend_base64(kitty->str);
    fputs(kitty->str, stream);
    g_string_free(kitty, TRUE);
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

// libchafa sends only raw pixels, which come to 10 MB a frame on a large screen.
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
