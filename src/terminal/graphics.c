#include "terminal/graphics.h"

#include <chafa.h>
#include <string.h>

// Below this, kitty draws a picture under the backgrounds of cells as well as under their text.
enum { KITTY_LOWEST_LAYERS = INT32_MIN / 2 - 1 };

// libchafa 1.12 misplaces the last four bits of each chunk's base64, which leaves every 128th pixel
// slightly transparent. Correct base64 never has a P before its padding.
static void mend_base64(char *text)
{
    while ((text = strstr(text, "P=\033")))
        *text = '8';
}

static void write_canvas(FILE *stream, const tumble_image *image, ChafaPixelMode mode,
                         kitty_placement size, ChafaTermInfo *sequences)
{
    ChafaCanvasConfig *config = chafa_canvas_config_new();
    chafa_canvas_config_set_pixel_mode(config, mode);
    chafa_canvas_config_set_geometry(config, size.columns, size.rows);
    chafa_canvas_config_set_cell_geometry(config, size.cell_width, size.cell_height);
    ChafaCanvas *canvas = chafa_canvas_new(config);

    const ChafaPixelType layout = G_BYTE_ORDER == G_LITTLE_ENDIAN ? CHAFA_PIXEL_BGRA8_UNASSOCIATED
                                                                  : CHAFA_PIXEL_ARGB8_UNASSOCIATED;
    const size_t stride = image->stride ? image->stride : image->width;
    chafa_canvas_draw_all_pixels(canvas, layout, (const guint8 *)image->pixels, (int)image->width,
                                 (int)image->height, (int)(stride * sizeof *image->pixels));
    GString *bytes = chafa_canvas_print(canvas, sequences);
    if (mode == CHAFA_PIXEL_MODE_KITTY)
        mend_base64(bytes->str);
    fwrite(bytes->str, 1, bytes->len, stream);

    g_string_free(bytes, TRUE);
    chafa_canvas_unref(canvas);
    chafa_canvas_config_unref(config);
}

void graphics_write_sixel(FILE *stream, const tumble_image *image)
{
    // Sixel knows nothing of cells, and one large one keeps libchafa from resampling.
    const kitty_placement size = {1, 1, (int)image->width, (int)image->height, 0};
    write_canvas(stream, image, CHAFA_PIXEL_MODE_SIXELS, size, NULL);
}

void graphics_write_kitty(FILE *stream, const tumble_image *image, kitty_placement placement)
{
    // libchafa's own opening has no id, and so would pile up a picture for every frame.
    char opening[CHAFA_TERM_SEQ_LENGTH_MAX];
    snprintf(opening, sizeof opening,
             "\033_Ga=T,f=%%1,s=%%2,v=%%3,c=%%4,r=%%5,i=%u,z=%d,C=1,q=2,m=1\033\\", placement.id,
             KITTY_LOWEST_LAYERS);
    ChafaTermInfo *sequences = chafa_term_db_get_fallback_info(chafa_term_db_get_default());
    chafa_term_info_set_seq(sequences, CHAFA_TERM_SEQ_BEGIN_KITTY_IMMEDIATE_IMAGE_V1, opening,
                            NULL);
    write_canvas(stream, image, CHAFA_PIXEL_MODE_KITTY, placement, sequences);
    chafa_term_info_unref(sequences);
}
