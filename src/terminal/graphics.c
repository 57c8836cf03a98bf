#include "terminal/graphics.h"

#include "os/file.h"
#include "render/image.h"
#include "write/formats.h"

#include <chafa.h>
#include <string.h>

// The flat colour behind the model, kept out of libchafa's sight. libchafa shares out sixel's
// palette by area, so a backdrop takes most of it and leaves the model some fifty colours.

enum { LAST_REGISTER = 255 };

// Gives the pixel that fills most of the picture, or when none does, any of its pixels.
// Boyer and Moore's majority vote.
static uint32_t backdrop_find(const tumble_image *image)
{
    uint32_t leader = 0;
    size_t lead = 0;
    for (uint32_t y = 0; y < image->height; y++) {
        const uint32_t *row = image_row(image, y);
        for (uint32_t x = 0; x < image->width; x++) {
            if (lead == 0)
                leader = row[x];
            lead = row[x] == leader ? lead + 1 : lead - 1;
        }
    }
    return leader;
}

// Copies the picture, leaving the backdrop transparent. The copy's rows have no gaps between them.
static void backdrop_remove(const tumble_image *image, uint32_t backdrop, uint32_t *copy)
{
    for (uint32_t y = 0; y < image->height; y++) {
        const uint32_t *row = image_row(image, y);
        for (uint32_t x = 0; x < image->width; x++)
            *copy++ = row[x] == backdrop ? 0 : row[x];
    }
}

// libchafa keeps one colour register for transparency, and never defines it.
static int find_free_register(const char *sixel)
{
    int number = LAST_REGISTER;
    for (; number > 0; number--) {
        char definition[16];
        snprintf(definition, sizeof definition, "#%d;", number);
        if (!strstr(sixel, definition))
            break;
    }
    return number;
}

static unsigned percentage(uint32_t color, int shift)
{
    return ((color >> shift & 0xff) * 100 + 127) / 255;
}

// One character stands for a column of a band, with a bit for each pixel to be painted.
static char band_column(const tumble_image *image, uint32_t backdrop, uint32_t x, uint32_t top)
{
    int bits = 0;
    for (uint32_t i = 0; i < SIXEL_BAND_HEIGHT && top + i < image->height; i++)
        bits |= (image_row(image, top + i)[x] == backdrop) << i;
    return (char)('?' + bits);
}

static void write_band(FILE *stream, const tumble_image *image, uint32_t backdrop, uint32_t top)
{
    for (uint32_t x = 0, end; x < image->width; x = end) {
        const char column = band_column(image, backdrop, x, top);
        end = x + 1;
        while (end < image->width && band_column(image, backdrop, end, top) == column)
            end++;
        if (end - x > 1)
            fprintf(stream, "!%u", end - x);
        fputc(column, stream);
    }
}

// Writes `sixel`, which shows the picture without its backdrop, with the backdrop put back into
// each band.
static void backdrop_write_with_sixel(FILE *stream, const tumble_image *image, uint32_t backdrop,
                                      const char *sixel)
{
    const int number = find_free_register(sixel);
    for (uint32_t top = 0; top < image->height && *sixel; top += SIXEL_BAND_HEIGHT) {
        // A hyphen starts the next band, an escape ends the last, and $ goes back to the left.
        const size_t length = 1 + strcspn(sixel + 1, "-\033");
        fwrite(sixel, 1, length, stream);
        sixel += length;
        if (top == 0)
            fprintf(stream, "#%d;2;%u;%u;%u", number, percentage(backdrop, 16),
                    percentage(backdrop, 8), percentage(backdrop, 0));
        fprintf(stream, "$#%d", number);
        write_band(stream, image, backdrop, top);
    }
    fputs(sixel, stream);
}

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
            const uint32_t argb = image_row(image, y)[x];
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
    memory_stream png;
    if (!memory_stream_open(&png))
        return false;
    bool is_done = encode_png(image, png.stream);
    is_done &= memory_stream_close(&png);
    if (is_done) {
        fprintf(stream, "\033_Ga=T,f=100,c=%d,r=%d,i=%u,C=1,", columns, rows, id);
        write_kitty_chunks(stream, png.bytes, png.size);
    }
    free(png.bytes);
    return is_done;
}
