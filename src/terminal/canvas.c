#include "terminal/canvas.h"

#include "math/blend.h"
#include "terminal/characters.h"
#include "terminal/graphics.h"

enum {
    // In the cell modes this is enough to antialias a half block, and to see which way a line runs.
    PIXELS_ACROSS_A_CELL = 4,
    USUAL_CELL_WIDTH = 10,
    USUAL_CELL_HEIGHT = 20,
    LARGEST_IMAGE = 8000,
};

static double measure_text(void *context, const char *text)
{
    const canvas *canvas = context;
    return cells_text_width(text, canvas->has_unicode) * canvas->metric.cell_width;
}

static bool is_plausible_cell(int width, int height)
{
    return width >= 2 && height >= width && height <= 4 * width && height <= 500;
}

static text_metric choose_metric(terminal_mode mode, const capabilities *capabilities,
                                 console_size size)
{
    double width = USUAL_CELL_WIDTH, height = USUAL_CELL_HEIGHT;
    // The device's figures come first because they follow a change of font.
    if (is_plausible_cell(size.cell_width, size.cell_height)) {
        width = size.cell_width;
        height = size.cell_height;
    } else if (is_plausible_cell(capabilities->cell_width, capabilities->cell_height)) {
        width = capabilities->cell_width;
        height = capabilities->cell_height;
    }
    if (mode == TERMINAL_SIXEL || mode == TERMINAL_KITTY)
        return (text_metric){
            .cell_width = width, .line_height = height, .scale = fmax(1, floor(height / 16))};
    return (text_metric){.cell_width = PIXELS_ACROSS_A_CELL,
                         .line_height = PIXELS_ACROSS_A_CELL * height / width,
                         .scale = mode == TERMINAL_ASCII ? 1 : PIXELS_ACROSS_A_CELL - 1};
}

static int cells_that_fit(int wanted, double cell_size, int limit)
{
    const int pixels = limit > 0 && limit < LARGEST_IMAGE ? limit : LARGEST_IMAGE;
    return MAX(1, MIN(wanted, (int)(pixels / cell_size)));
}

static bool resize_image(canvas *canvas)
{
    const uint32_t width = (uint32_t)(canvas->columns * canvas->metric.cell_width);
    uint32_t height = (uint32_t)lround(canvas->rows * canvas->metric.line_height);
    if (canvas->mode == TERMINAL_SIXEL)
        height = MAX(1, height / SIXEL_BAND_HEIGHT) * SIXEL_BAND_HEIGHT;
    free(canvas->image.pixels);
    canvas->image = (tumble_image){
        .pixels = memory_zeroed((size_t)width * height, sizeof(uint32_t)),
        .width = width,
        .height = height,
    };
    return canvas->image.pixels != NULL;
}

bool canvas_arrange(canvas *canvas, const arguments *arguments, const capabilities *capabilities,
                    console_size size, int spare_rows)
{
    canvas->mode = capabilities_mode(capabilities, arguments->terminal_mode);
    canvas->color_depth = capabilities_color_depth(capabilities, canvas->mode);
    canvas->has_unicode = capabilities->has_unicode;
    canvas->paper = arguments->has_background && arguments->settings.look.background >> 24
                        ? arguments->settings.look.background
                        : capabilities->background;
    canvas->metric = choose_metric(canvas->mode, capabilities, size);
    canvas->metric.width = measure_text;
    canvas->metric.context = canvas;
    canvas->metric.is_ascii = !canvas->has_unicode;
    canvas->metric.line_width = canvas->metric.scale;

    const bool is_sixel = canvas->mode == TERMINAL_SIXEL;
    canvas->columns = cells_that_fit(size.columns, canvas->metric.cell_width,
                                     is_sixel ? capabilities->sixel_width : 0);
    canvas->rows = cells_that_fit(size.rows - spare_rows, canvas->metric.line_height,
                                  is_sixel ? capabilities->sixel_height : 0);
    return resize_image(canvas) &&
           cells_reset(&canvas->cells, canvas->columns, canvas->rows + spare_rows);
}

void canvas_free(canvas *canvas)
{
    free(canvas->image.pixels);
    cells_free(&canvas->cells);
}

// Unlike footprint_of_grid() this holds under sixel, whose image ends a few pixels short.
static footprint footprint_of_cell(const canvas *canvas, int column, int row)
{
    const double width = canvas->metric.cell_width, height = canvas->metric.line_height;
    return (footprint){
        .left = (uint32_t)(column * width),
        .right = (uint32_t)((column + 1) * width),
        .top = (uint32_t)(row * height),
        .bottom = MIN((uint32_t)((row + 1) * height), canvas->image.height),
    };
}

static int nearest_boundary(double pixels, double cell_size, int low, int high)
{
    return (int)fmin(fmax(round(pixels / cell_size), low), high);
}

// A plate hides the model, or its text would be sent again with every frame.
static void put_plate(const canvas *canvas, cell *target, uint32_t color)
{
    uint32_t plate = target->plate;
    blend_pixel(&plate, color, plate ? color >> 24 : 255);
    const ink background = ink_nearest(plate, canvas->color_depth);
    // A highlight that the palette cannot tell from its panel is shown in reverse video.
    const bool is_lost = target->plate && background == target->style.background &&
                         (plate & 0xe0e0e0) != (target->plate & 0xe0e0e0);
    *target = (cell){" ", {.background = background, .reverse = is_lost}, plate};
}

static void put_box(canvas *canvas, const overlay_item *box)
{
    const rectangle area = box->area;
    const double width = canvas->metric.cell_width, height = canvas->metric.line_height;
    const int left = nearest_boundary(area.x, width, 0, canvas->columns);
    const int right = nearest_boundary(area.x + area.width, width, 0, canvas->columns);
    const int top = nearest_boundary(area.y, height, 0, canvas->rows);
    const int bottom = nearest_boundary(area.y + area.height, height, 0, canvas->rows);
    for (int row = top; row < bottom; row++) {
        for (int column = left; column < right; column++) {
            cells_split_wide_characters(&canvas->cells, column, row, 1);
            put_plate(canvas, cells_at(&canvas->cells, column, row), box->color);
        }
    }
}

static cell_style style_under_text(const canvas *canvas, int column, int row)
{
    const cell *under = cells_at(&canvas->cells, column, row);
    if (under->plate || canvas->mode == TERMINAL_ASCII)
        return under->style;
    const uint32_t color =
        footprint_average(&canvas->image, footprint_of_cell(canvas, column, row));
    return (cell_style){.background = color >> 31 ? ink_nearest(color, canvas->color_depth) : 0};
}

static void put_text(canvas *canvas, const overlay_item *item)
{
    const int column = nearest_boundary(item->area.x, canvas->metric.cell_width, -OVERLAY_MAX_TEXT,
                                        canvas->columns);
    const int row = nearest_boundary(item->area.y, canvas->metric.line_height, -1, canvas->rows);
    if (column == canvas->columns || row < 0 || row == canvas->rows)
        return;
    cell_style style = style_under_text(canvas, MAX(column, 0), row);
    style.foreground = ink_nearest(item->color, canvas->color_depth);
    cells_put_text(&canvas->cells, column, row, item->text, style, canvas->has_unicode);
}

void canvas_compose(canvas *canvas, const overlay *overlay)
{
    cells_reset(&canvas->cells, canvas->cells.columns, canvas->cells.rows);
    if (canvas->mode == TERMINAL_ASCII)
        ascii_draw(&canvas->cells, canvas->rows, &canvas->image, canvas->color_depth,
                   canvas->paper);
    else if (canvas->mode == TERMINAL_BLOCKS)
        blocks_draw(&canvas->cells, canvas->rows, &canvas->image, canvas->color_depth);
    for (size_t i = 0; i < overlay->items.count; i++) {
        if (overlay->items.items[i].text[0])
            put_text(canvas, &overlay->items.items[i]);
        else
            put_box(canvas, &overlay->items.items[i]);
    }
}

void canvas_cut_out_text(canvas *canvas)
{
    for (int row = 0; row < canvas->rows; row++) {
        for (int column = 0; column < canvas->columns; column++) {
            if (cell_is_blank(cells_at(&canvas->cells, column, row)))
                continue;
            const footprint footprint = footprint_of_cell(canvas, column, row);
            for (uint32_t y = footprint.top; y < footprint.bottom; y++)
                for (uint32_t x = footprint.left; x < footprint.right; x++)
                    canvas->image.pixels[(size_t)y * canvas->image.width + x] = 0;
        }
    }
}
